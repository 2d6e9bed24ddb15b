"""The full suite of metrics, each figure once."""

from reportgen.result.document import Result

# With one class a row, each of these equals another by definition.
_SAME_AS = {"macro_recall": "balanced_accuracy", "weighted_recall": "accuracy", "micro_f1": "accuracy"}


def metric_suite(result: Result) -> dict[str, list[str]]:
    """The candidate's metrics, each with the others that are the same figure."""
    names = [name for name in result.glossary if name in result.model().metrics]
    same = {name: _SAME_AS[name] for name in names if result.task != "multilabel" and _SAME_AS.get(name) in names}
    return {name: [other for other in same if same[other] == name] for name in names if name not in same}
