"""The fairness section: each column's groups, and what each criterion shows."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from reportgen.result.base import Estimate
from reportgen.result.document import Result
from reportgen.result.fairness import BASE_RATE, Disparity, FairnessColumn

_CRITERIA = {
    "selection_rate": "Demographic parity",
    "fpr": "Equalised odds, among negatives",
    "fnr": "Equalised odds, among positives",
    "precision": "Predictive parity",
    "oe_ratio": "Calibration within groups",
    "calibration_slope": "Calibration within groups",
    "roc_auc": "Ranking within groups",
}
_OF_SCORES = "roc_auc", "oe_ratio", "calibration_slope"
_MOST_GROUPS, _MOST_GAPS = 20, 15


@dataclass(frozen=True)
class Group:
    value: str
    rows: int
    figures: dict[str, Estimate]
    gaps: dict[str, Disparity]  # none for the reference group
    before: dict[str, Disparity]  # the reference model's

    @property
    def judged(self) -> bool:
        return any(self.gaps[name].judged for name in _CRITERIA if name in self.gaps)


@dataclass(frozen=True)
class Criterion:
    metric: str
    name: str
    higher: list[str]  # groups
    lower: list[str]
    example: Disparity | None  # of the largest group with a clear gap, or else the largest that was judged


@dataclass(frozen=True)
class FairnessView:
    column: FairnessColumn
    groups: list[Group]  # the reference group, then those with a clear gap, then the others; each from the largest
    left_out: int
    small: list[str]  # too small to judge on any rate
    criteria: list[Criterion]
    of_scores: list[str]  # metrics
    other_base_rates: list[Disparity]
    by_class: list[Disparity]  # with several classes: the clearest gaps
    flagged: int


def fairness_views(result: Result) -> list[FairnessView]:
    return [_view(result, column) for column in result.fairness_columns]


def _view(result: Result, column: FairnessColumn) -> FairnessView:
    rows = {e.value: e.rows for e in result.slices if (e.column, e.model) == (column.column, result.candidate)}
    tested = _tested(result, column, _CRITERIA, rows)
    apart, judged = {each.value for each in tested if each.flagged}, {each.value for each in tested}
    values = sorted(rows, key=lambda value: (value != column.reference, value not in apart, -rows[value]))
    groups = [_group(result, column, value, rows[value]) for value in values[:_MOST_GROUPS]]
    return FairnessView(
        column=column,
        groups=groups,
        left_out=len(values) - len(groups),
        small=[value for value in values[1:] if value not in judged],
        criteria=list(_criteria(tested)) if result.task == "binary" else [],
        of_scores=[name for name in _OF_SCORES if name in groups[0].figures.keys() & result.glossary.keys()],
        other_base_rates=[each for each in _tested(result, column, [BASE_RATE], rows) if each.flagged],
        by_class=sorted(tested, key=lambda each: (not each.flagged, each.p_value or 0))[:_MOST_GAPS],
        flagged=sum(each.flagged for each in tested),
    )


def _tested(result: Result, column: FairnessColumn, metrics: Container[str], rows: dict[str, int]) -> list[Disparity]:
    """The candidate's gaps in these metrics: the clear ones first, each from the largest group."""
    own = [each for each in result.fairness if (each.column, each.model) == (column.column, result.candidate)]
    tested = [each for each in own if each.metric in metrics and (each.flagged or each.p_adjusted is not None)]
    return sorted(tested, key=lambda each: (not each.flagged, -rows[each.value]))


def _group(result: Result, column: FairnessColumn, value: str, rows: int) -> Group:
    gaps = [each for each in result.fairness if each.column == column.column and each.of_class is None]
    own, before = (
        {each.metric: each for each in gaps if (each.value, each.model) == (value, model)}
        for model in (result.candidate, result.reference)
    )
    if value == column.reference:
        return Group(value, rows, {e.metric: e.against for e in gaps if e.model == result.candidate}, {}, {})
    return Group(value, rows, {name: each.figure for name, each in own.items()}, own, before)


def _criteria(tested: Sequence[Disparity]) -> Iterator[Criterion]:
    """Those of the rates, and those of the scores that were tested."""
    for metric, name in _CRITERIA.items():
        own = [each for each in tested if each.metric == metric]
        higher = [each.value for each in own if each.flagged and (each.difference.value or 0) > 0]
        lower = [each.value for each in own if each.flagged and (each.difference.value or 0) < 0]
        if own or metric not in _OF_SCORES:
            yield Criterion(metric, name, higher, lower, own[0] if own else None)
