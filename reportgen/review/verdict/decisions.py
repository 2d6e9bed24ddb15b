"""What the candidate's predictions do, class by class."""

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.review.findings.classes import lagging_classes
from reportgen.review.findings.thresholds import better_threshold, cost_of
from reportgen.review.phrases import in_mid_sentence, named
from reportgen.review.standing import VERY_FEW_ROWS, occurring
from reportgen.wording import class_nouns, number, percent

_TARGETS = {
    "min_precision": "For a precision of {} or more",
    "min_recall": "For a recall of {} or more",
    "budget": "To flag at most {} of rows",
}


def decisions(result: Result, codes: set[str], subject: str) -> str:
    if result.task != "binary":
        return _class_range(result)
    model = result.model()
    now = model.operating_points["in_use"]
    if model.threshold_text and "hard-scores" not in codes:
        chosen = ", chosen on this data," if model.decided_by == "f1-peak" else ""
        subject = f"At the threshold of {model.threshold_text}{chosen} {in_mid_sentence(subject)}"
    sentence = f"{subject} {_effect(result, now)}"
    if "threshold-suboptimal" not in codes or not (better := better_threshold(result)):
        return sentence + "."
    if better.expected_f1:
        gain = f"raise F1 from {number(now.f1.value)} to about {number(better.expected_f1.value)}"
    else:
        gain = f"cut the cost on this data by {percent(1 - cost_of(better) / cost_of(now))}"
    return f"{sentence}; a threshold of {better.threshold_text} would {gain}."


def target_in_words(result: Result) -> str | None:
    """The answer to the first floor or budget that was asked for."""
    for name, point in result.model().operating_points.items():
        if point.target and point.threshold_text:
            aim = _TARGETS[name].format(f"{100 * point.target:g}%")
            return f"{aim}, use a threshold of {point.threshold_text}: it then {_effect(result, point)}."
    return None


def _effect(result: Result, point: OperatingPoint) -> str:
    positive = result.positive_class or ""
    is_nameless = positive.casefold() in ("1", "true", "yes", "positive")
    targets = "positives" if is_nameless else f"{named(result, positive)} rows"
    if point.precision.value is None:
        return f"flags no row, and so finds none of the {targets}"
    if not point.tp:
        return f"finds none of the {targets}, so all its flags are wrong"
    found = f"finds {percent(point.recall.value)} of the {targets}" if point.fn or point.tn else "flags every row"
    effect = f"{found}, and {percent(point.precision.value)} of its flags are right"
    if point.restated and result.decision and result.decision.prevalence:
        effect += (
            f" ({percent(point.restated.precision.value)} at a prevalence of {100 * result.decision.prevalence:g}%)"
        )
    return effect


def _class_range(result: Result) -> str:
    model, names, kind = result.model(), occurring(result), class_nouns(result.task)[1]
    macro = f"Macro F1 is {number(model.metrics['macro_f1'].value)}"
    answers = [name for name, each in model.per_class.items() if each.precision.value is not None]
    if result.task == "multiclass" and len(answers) == 1:
        return f"It answers {named(result, answers[0])} for every row."
    if lagging := lagging_classes(result)[0]:
        worst, name = model.per_class[lagging[0]], named(result, lagging[0])
        by_f1 = result.task == "multilabel"
        figure = f"F1 {number(worst.f1.value)}" if by_f1 else f"recall {percent(worst.recall.value)}"
        if len(lagging) == 1:
            return f"{macro}, and {name} lags far behind the rest ({figure})."
        return f"{macro}, and {len(lagging):,} {kind} lag far behind, most clearly {name} ({figure})."
    recalls = [model.per_class[name].recall.value or 0 for name in names]
    lowest, highest = percent(min(recalls)), percent(max(recalls))
    if lowest == highest:
        return f"{macro}, and recall is {lowest} throughout."
    small = sum(result.class_balance[name].rows < VERY_FEW_ROWS for name in names)
    few = f", {'all' if small == len(names) else f'{small:,}'} of them too small to judge" if small else ""
    return f"{macro}; recall runs from {lowest} to {highest} across the {kind}{few}."
