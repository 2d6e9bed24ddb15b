"""Findings about the groups of a --fairness column. They say what differs and for whom, and never what is fair."""

from collections.abc import Sequence

from reportgen.result.document import Result
from reportgen.result.fairness import BASE_RATE, Disparity
from reportgen.result.review import KeyFigure
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import capitalised, metric_name, named
from reportgen.review.standing import BROKEN, defined, exceeds
from reportgen.wording import listing, number, percent, points, quoted, shortened, signed

# Errors first, since somebody bears them. The words for a higher and for a lower figure follow a group's name.
_RATES = {
    "fpr": ("wrongly flagged more often", "wrongly flagged less often"),
    "fnr": ("missed more often", "missed less often"),
    "precision": ("flagged with more precision", "flagged with less precision"),
    "selection_rate": ("flagged more often", "flagged less often"),
    "oe_ratio": ("scored lower for its true risk", "scored higher for its true risk"),
}
# A report of several classes has these for each class only, and so not in its glossary.
_NAMES = {"fpr": "false-positive rate", "fnr": "false-negative rate", "selection_rate": "selection rate"}


def disparities(result: Result) -> list[list[Disparity]]:
    """The candidate's flagged gaps by group, the group where most rows are affected first."""
    rows = {(each.column, each.value): each.rows for each in result.slices}
    groups: dict[tuple[str, str], list[Disparity]] = {}
    for each in result.fairness:
        if each.flagged and each.model == result.candidate and each.metric in _RATES:
            groups.setdefault((each.column, each.value), []).append(each)
    for gaps in groups.values():
        # Of several classes, the one with the widest gap speaks for the group.
        widest = max(gaps, key=_size).of_class
        gaps.sort(key=lambda each: (each.of_class != widest, list(_RATES).index(each.metric)))
    return sorted(groups.values(), key=lambda gaps: -rows[gaps[0].column, gaps[0].value] * max(map(_size, gaps)))


def _borne_gap(gaps: Sequence[Disparity]) -> Disparity:
    """The first, unless it is fewer false flags, which would read as a favour to a group that is missed more."""
    first = gaps[0]
    higher = (each for each in gaps if each.of_class == first.of_class and _is_higher(each))
    return next((each for each in higher if each.metric in ("fpr", "fnr")), first)


def _size(gap: Disparity) -> float:
    return abs(defined(gap.difference.value))


def _is_higher(gap: Disparity) -> bool:
    return exceeds(gap.difference.value, 0)


def _beside(result: Result, gap: Disparity, metric: str, model: str | None = None) -> Disparity | None:
    wanted = gap.column, gap.value, gap.of_class, model or gap.model, metric
    return next((e for e in result.fairness if (e.column, e.value, e.of_class, e.model, e.metric) == wanted), None)


def _name(result: Result, gap: Disparity) -> str:
    return _NAMES.get(gap.metric) or metric_name(result, gap.metric)


def _values(gap: Disparity) -> list[str]:
    return [(number if gap.metric == "oe_ratio" else percent)(each.value) for each in (gap.figure, gap.against)]


def _both(gap: Disparity) -> str:
    return " against ".join(_values(gap))


def _in_words(result: Result, gap: Disparity) -> str:
    of_class, (own, other) = f" for {named(result, gap.of_class)}" if gap.of_class else "", _values(gap)
    return (
        f"{capitalised(('' if gap.metric == 'oe_ratio' else 'the ') + _name(result, gap))}{of_class} is {own} in "
        f"{shortened(gap.column, 32)} {quoted(gap.value)}, against {other} in {quoted(gap.reference)}"
    )


def worst_disparity(result: Result) -> str:
    return f"{_in_words(result, _borne_gap(disparities(result)[0]))}."


def _message(result: Result, gaps: Sequence[Disparity]) -> str:
    first, *own = (each for each in gaps if each.of_class == gaps[0].of_class)
    shown, unit = (signed, "") if first.metric == "oe_ratio" else (points, " points")
    low, high = (shown(defined(each)) for each in (first.difference.low, first.difference.high))
    said = [f"{_in_words(result, first)} (gap {low} to {high}{unit})."]
    if before := result.reference and _beside(result, first, first.metric, result.reference):
        said.append(f"For {named(result, result.reference)} it is {_both(before)}.")
    if own:
        said.append(f"Also apart: {listing([f'{_name(result, each)} ({_both(each)})' for each in own])}.")
    if (precision := _beside(result, first, "precision")) and precision.judged and not precision.flagged:
        said.append(f"{capitalised(_name(result, precision))} is {_both(precision)}, which raises no finding.")
    if classes := [named(result, name) for name in dict.fromkeys(each.of_class for each in gaps)][1:]:
        said.append(f"Rates also differ for {listing(classes, 3)}.")
    return " ".join(said)


def _advice(result: Result, gap: Disparity) -> str:
    if gap.metric == "oe_ratio":
        return "The same score means another risk in each group. Recalibrate by group, or add what the model lacks."
    if (base := _beside(result, gap, BASE_RATE)) and base.flagged:
        return (
            f"The labels’ base rates differ too ({_both(base)}), so equal error rates and equal precision cannot all "
            "hold. Decide which matters for this use, and check whether the labels mean the same in each group."
        )
    return "Decide whether this gap is acceptable for this use, and look for its cause in the inputs and the labels."


@check(
    "group-disparity",
    "fairness",
    "No group is shown to differ from the reference group by enough to matter.",
    BROKEN,
    needs="two groups that are large enough to compare",
)
def group_disparity(result: Result) -> Outcome:
    if not any(each.p_adjusted is not None and each.metric in _RATES for each in result.fairness):
        return None
    raised: list[Raised] = []
    for gaps in disparities(result):
        first, borne = gaps[0], _borne_gap(gaps)
        how = _RATES[first.metric][not _is_higher(first)]
        title = f"{shortened(first.column, 32)} {quoted(first.value)} is {how} than {quoted(first.reference)}"
        title += ", but missed more" * (borne is not first)
        title = capitalised(title) + (f", for {named(result, first.of_class)}" if first.of_class else "")
        # A page runs the messages of one code together, so only the first goes into detail.
        message = f"{_in_words(result, first)}." if raised else _message(result, gaps)
        advice = _advice(result, first)
        figure = KeyFigure(borne.metric, borne.column, borne.value, False, borne.figure.value, borne.against.value)
        raised.append(Raised("warning", title, message, advice, first.model, first.column, first.value, figure=figure))
    return raised
