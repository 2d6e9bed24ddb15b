"""Findings about groups of rows."""

from reportgen.result.base import SliceTest
from reportgen.result.breakdown import Slice
from reportgen.result.document import Result
from reportgen.result.review import KeyFigure, Severity
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.gains import is_large
from reportgen.review.phrases import interval, named, side_by_side, where
from reportgen.review.standing import BROKEN, decline_behind, defined, flagged_slices, is_past, is_under, tested_figure
from reportgen.wording import counted, number, p_value, quoted

_GROUPS = "groups that are large enough to compare"


def _in_group(result: Result, group: Slice, test: SliceTest, title: str, against: str, advice: str) -> Raised:
    """`title` is completed by which group it is, and `against` says whose the second figure is."""
    there, figure = where(result, group.column, group.value), tested_figure(test, group)
    message = (
        f"On the {counted(group.rows, 'row')} {there}, it has {side_by_side(result, figure)} {against} "
        f"({p_value(test.p_adjusted)}, allowing for all groups tried)."
    )
    is_regression = test is group.regression
    severity: Severity = "critical" if is_regression and is_large(figure) else "warning"
    cause = None if is_regression else decline_behind(result, group)
    return Raised(severity, f"{title} {there}", message, advice, group.model, group.column, group.value, cause, figure)


@check(
    "slice-regression",
    "slices",
    "The candidate is not shown to be worse than the reference in any group.",
    needs=f"a reference model, and {_GROUPS}",
)
def slice_regression(result: Result) -> Outcome:
    if (flagged := flagged_slices(result, "regression")) is None:
        return None
    title, against = "The candidate falls behind", f"for {named(result, result.reference)}"
    advice = "Find out what changed for this group before switching, or keep the reference there."
    return [_in_group(result, group, test, title, against, advice) for group, test in flagged]


def is_unusable(group: Slice) -> bool:
    """Whether the model is poor there, and not only less good than elsewhere."""
    if (auc := group.metrics.get("roc_auc")) and auc.value is not None:
        return auc.value < levels.USABLE_AUC
    return "mcc" in group.metrics and is_under(group.metrics["mcc"].value, levels.CLEAR_SKILL)


def _weakness(result: Result, group: Slice, test: SliceTest) -> Raised:
    how, advice = "is weaker", "Check this group’s inputs, and its share of the training data."
    if is_past(result, group):
        how, advice = "was weaker", "It has done as usual since. Find out what happened then, lest it recur."
    elif is_unusable(group):
        auc = group.metrics.get("roc_auc")
        how = "ranks below chance" if auc and is_under(auc.high, 0.5) else "is weak"
        advice += " Until then, do not rely on the model there."
    is_cell = result.slice_scan and group.column in result.slice_scan.found_pairs
    peers = "or more in the groups that share one of its two values" if is_cell else "elsewhere"
    peers += " at the same class mix" * (test.metric in ("accuracy", "hamming_loss"))
    return _in_group(result, group, test, f"The model {how}", peers, advice)


@check(
    "pooling-flatters",
    "slices",
    "The ranking holds within groups, not only between them.",
    BROKEN,
    needs=f"scores of two classes, and {_GROUPS}",
)
def pooling_flatters(result: Result) -> Outcome:
    if not result.slice_scan or not result.slice_scan.pooling:
        return None
    return [
        Raised(
            "warning",
            f"The scores mostly tell the groups of {quoted(each.column)} apart",
            f"The AUC is {number(each.pooled)} on all rows together, but {number(each.within.value)} within a group "
            f"({interval(each.within)}).",
            f"Where decisions are made within one group, go by the lower figure. Check whether the model has learnt "
            f"{quoted(each.column)} in place of what it should detect.",
            result.candidate,
            each.column,
            figure=KeyFigure("roc_auc", each.column, observed=each.within.value, against=each.pooled),
        )
        for each in sorted(result.slice_scan.pooling, key=lambda each: defined(each.within.value))
        if each.flagged
    ]


@check(
    "weak-slice", "slices", "No group of rows is clearly weaker than the rest.", ("slice-regression",), needs=_GROUPS
)
def weak_slice(result: Result) -> Outcome:
    flagged = flagged_slices(result, "weakness")
    return None if flagged is None else [_weakness(result, *each) for each in flagged]


@check(
    "shifted-slice", "slices", causes=("slice-regression", "weak-slice"), needs=f"scores of two classes, and {_GROUPS}"
)
def shifted_slice(result: Result) -> Outcome:
    if result.task != "binary" or not result.model().scores or flagged_slices(result, "weakness") is None:
        return None
    peers = "in groups that rank as well and have as many positives"
    advice = "The scores sit higher or lower there. Check this group’s inputs, or recalibrate it."
    flagged = flagged_slices(result, "shift") or ()
    return [_in_group(result, *each, "The threshold does not suit the rows", peers, advice) for each in flagged]
