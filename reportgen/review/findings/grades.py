"""Findings about ordered classes: errors that go one way, and errors that go far."""

from reportgen.result.document import Result
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import named
from reportgen.review.standing import BROKEN, defined, shows_order, shows_skill
from reportgen.stats.intervals import implied_size, wilson
from reportgen.wording import counted, percent


@check(
    "one-sided-grades",
    "classes",
    "The grades do not err mostly one way.",
    BROKEN,
    needs="ordered classes that the model follows",
)
def one_sided_grades(result: Result) -> Outcome:
    if not (found := result.model().grading) or not shows_order(result):
        return None
    sides = {"low": found.too_low.share, "high": found.too_high.share}
    (other, fewer), (way, more) = sorted(sides.items(), key=lambda each: defined(each[1].value))
    if defined(more.low) < max(levels.ONE_WAY_SHARE, levels.ONE_WAY_RATIO * defined(fewer.high)):
        return []
    message = f"It grades {percent(more.value)} of rows too {way}, and {percent(fewer.value)} too {other}."
    advice = "Move its cut-offs between grades, and check that both columns use the same scale."
    return [Raised("warning", f"The grades are too {way}", message, advice, result.candidate)]


@check(
    "far-off-grades",
    "classes",
    "No grade is often put at the far end of the scale.",
    (*BROKEN, "baseline-not-beaten"),
    needs="three ordered classes, and a model that beats chance",
)
def far_off_grades(result: Result) -> Outcome:
    model, names = result.model(), result.classes
    if not model.grading or not model.confusion or len(names) < 3 or not shows_skill(model):
        return None
    found = []
    for true, row in enumerate(model.confusion):
        far = {at: rows for at, rows in enumerate(row) if abs(at - true) > (len(names) - 1) / 2 and rows}
        share = sum(far.values()) / sum(row) if far else 0
        if far and wilson(share, implied_size(model.per_class[names[true]].recall))[0] >= levels.FAR_OFF_SHARE:
            found.append((share, true, max(far, key=far.__getitem__)))
    return [
        Raised(
            "warning",
            f"The grade {named(result, names[true])} is often put far too {'low' if given < true else 'high'}",
            f"Of its {counted(result.class_balance[names[true]].rows, 'row')}, {percent(share)} are off by more than "
            f"half the scale, most often as {named(result, names[given])}.",
            "Look at those mistakes for wrong labels or a missing feature.",
            result.candidate,
            value=names[true],
        )
        for share, true, given in sorted(found, reverse=True)
    ]
