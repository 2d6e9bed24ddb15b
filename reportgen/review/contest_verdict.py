"""The verdict on several models: better, worse, a trade-off, or no telling."""

from reportgen.result.breakdown import Comparison
from reportgen.result.document import Result
from reportgen.review.findings.breakdown import direction, flagged_slices, gap_in_words, versus_reference
from reportgen.review.phrases import change, group_name, metric_name, metric_value, named
from reportgen.wording import count, counted, listing

# Beside the metric that ranks the models: what else must not get worse.
_ALSO_WATCHED = {
    "binary": ("f1", "average_precision", "accuracy"),
    "multiclass": ("macro_f1", "balanced_accuracy"),
    "multilabel": ("macro_f1", "micro_f1"),
}
_EQUIVALENT, _MUCH = 0.01, 0.1


def contest_verdict(result: Result) -> tuple[str, list[str]]:
    assert result.ranking
    headline, sentence = _candidate_against_reference(result, result.ranking.metric)
    return headline, [sentence, leader_in_words(result) if len(result.models) > 2 else _rows_changed(result)]


def _candidate_against_reference(result: Result, metric: str) -> tuple[str, str]:
    new, old = named(result, result.candidate), named(result, result.reference)
    main = versus_reference(result, metric)
    assert main
    overall, evidence = direction(result, main), change(result, metric, main.difference)
    others = [
        each for name in _ALSO_WATCHED[result.task] if name != metric and (each := versus_reference(result, name))
    ]
    gains = [_differs(result, each, "better") for each in others if direction(result, each) > 0]
    losses = [
        *_regression(result),
        *(_differs(result, each, "worse") for each in others if direction(result, each) < 0),
    ]
    verb = "ranks" if metric == "roc_auc" else "does"

    if overall:
        opening = f"{new} {verb} {'better' if overall > 0 else 'worse'} than {old} ({evidence})"
        if against := losses if overall > 0 else gains:
            return "A trade-off: better in one way, worse in another", f"{opening}, but {against[0]}."
        return f"The candidate is {'better' if overall > 0 else 'worse'}", f"{opening}."
    is_level = max(abs(main.difference.low or 0), abs(main.difference.high or 0)) < _EQUIVALENT
    if gains or losses:
        opening = (
            f"{new} {verb} {'as well as' if is_level else 'neither clearly better nor worse than'} {old} ({evidence})"
        )
        if gains and losses:
            return "A trade-off: better in one way, worse in another", f"{opening}; it {gains[0]}, but {losses[0]}."
        return (
            f"The candidate is {'better' if gains else 'worse'} in one respect",
            f"{opening}, but {(gains or losses)[0]}.",
        )
    if is_level:
        return "The two are practically the same", f"{new} and {old} differ by too little to matter ({evidence})."
    return "This data cannot tell which is better", f"This data cannot tell {new} from {old} ({evidence})."


def _differs(result: Result, comparison: Comparison, how: str) -> str:
    name = comparison.metric
    new, old = (metric_value(result, name, result.model(each).metrics[name].value) for each in (None, result.reference))
    return f"is {how} on {metric_name(result, name)} ({new} against {old})"


def _regression(result: Result) -> list[str]:
    is_raised = any(finding.code == "slice-regression" for finding in result.findings)
    if not is_raised or not (flagged := flagged_slices(result, lambda each: each.regression)):
        return []
    group, test = flagged[0]
    degree = "much worse" if abs(test.value - test.against) >= _MUCH else "worse"
    more = f" and in {counted(len(flagged) - 1, 'other group')}" if flagged[1:] else ""
    return [f"is {degree} in {group_name(group)} ({gap_in_words(result, test)}){more}"]


def _rows_changed(result: Result) -> str:
    accuracy = versus_reference(result, "accuracy")
    assert accuracy and accuracy.fixed is not None and accuracy.broken is not None
    if not accuracy.fixed and not accuracy.broken:
        return "Both get the same rows right."
    weighted = ", by weight" if result.input.effective_rows else ""
    fixed, broken = counted(accuracy.fixed, "row"), count(accuracy.broken)
    return f"It fixes {fixed} that the reference gets wrong, and breaks {broken}{weighted}."


def leader_in_words(result: Result) -> str:
    ranking = result.ranking
    assert ranking
    leader = ranking.leaders[ranking.metric]
    value = metric_value(result, ranking.metric, result.model(leader.model).metrics[ranking.metric].value)
    kind = "baselines fitted" if result.dataset else "models"
    metric = metric_name(result, ranking.metric)
    opening = f"Of the {len(result.models)} {kind}, {named(result, leader.model)} leads on {metric} ({value})"
    if not leader.tied:
        return f"{opening}, clearly ahead of the rest."
    rivals = (
        "the others"
        if len(leader.tied) == len(result.models) - 1 > 1
        else listing([named(result, each) for each in leader.tied], 2)
    )
    return f"{opening}, though this data cannot tell it from {rivals}."
