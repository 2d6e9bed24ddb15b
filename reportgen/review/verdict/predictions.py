"""What the candidate's predictions do, class by class."""

from reportgen.result.document import Result
from reportgen.result.model import Grading
from reportgen.review import levels
from reportgen.review.advice import effect
from reportgen.review.findings.classes import lagging_classes
from reportgen.review.phrases import named
from reportgen.review.standing import defined, has_finding, has_validation_rows, ignores_threshold, occurring
from reportgen.wording import class_nouns, in_sentence, number, percent


def in_words(result: Result, subject: str) -> str | None:
    model = result.model()
    if result.task != "binary":
        return _grading(model.grading, subject) if model.grading else _class_range(result)
    if ignores_threshold(result) or model.threshold_point == "expected_cost":  # the rule's advice says it
        return None
    if model.threshold_text and not has_finding(result, "hard-scores"):
        is_optimistic = model.threshold_point and not has_validation_rows(result)
        chosen = ", chosen on this data," if is_optimistic else ""
        subject = f"At the threshold of {model.threshold_text}{chosen} {in_sentence(subject)}"
    return f"{subject} {effect(result, model.operating_points['in_use'])}."


def _grading(found: Grading, subject: str) -> str:
    sides = [
        f"{percent(side.share.value)} {way}"
        + (f" (by {side.mean_steps:.1f} steps on average)" if side.by_steps else "")
        for way, side in (("of rows too low", found.too_low), ("too high", found.too_high))
    ]
    return f"{subject} grades {' and '.join(sides)}."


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
    recalls = [defined(model.per_class[name].recall.value) for name in names]
    lowest, highest = percent(min(recalls)), percent(max(recalls))
    if lowest == highest:
        return f"{macro}, and recall is {lowest} throughout."
    small = sum(result.class_balance[name].rows < levels.VERY_FEW_ROWS for name in names)
    few = f", {'all' if small == len(names) else f'{small:,}'} of them too small to judge" if small else ""
    return f"{macro}; recall runs from {lowest} to {highest} across the {kind}{few}."
