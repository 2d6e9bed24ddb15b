"""The groups of rows worth showing."""

import math
from dataclasses import dataclass

from reportgen.result.breakdown import Gap, Slice, SliceScan
from reportgen.result.document import Result

_FEW_GROUPS = 12


@dataclass(frozen=True)
class NamedColumn:
    name: str
    groups: list[Slice]
    by_concern: bool  # many groups are ordered by concern, and a few by name
    gaps: list[Gap]
    track: tuple[float, float]  # the ends of its graphic


@dataclass(frozen=True)
class SliceView:
    weak: list[Slice]  # the largest shortfall first
    regressed: list[Slice]
    shifted: list[Slice]
    named: list[NamedColumn]
    miscalibrated: list[Slice]
    calibrated: dict[str, list[Slice]]  # by column, the groups whose calibration is shown


def slice_view(result: Result) -> SliceView | None:
    scan = result.slice_scan
    if scan is None or not scan.groups:
        return None
    own = _own(result)
    # Fairness and time have sections of their own.
    elsewhere = {each.column for each in result.fairness_columns if result.task == "binary"}
    elsewhere |= {result.timeline.column} if result.timeline else set()
    named = [_named(result, scan, column) for column in scan.named if column not in elsewhere]
    off = _miscalibrated(result)
    asked = [column.name for column in named if "oe_ratio" in result.headline_metrics]
    calibrated = {name: _with_peers(name, own, off) for name in (*(group.column for group in off), *asked)}
    tested = _flagged(own, "weakness"), _flagged(own, "regression"), _flagged(own, "shift")
    return SliceView(*tested, named, off, calibrated)


def _own(result: Result) -> list[Slice]:
    return [group for group in result.slices if group.model == result.candidate]


def _miscalibrated(result: Result) -> list[Slice]:
    raised = {(each.column, each.value) for each in result.findings if each.code == "miscalibrated-slice"}
    return [group for group in _own(result) if (group.column, group.value) in raised]


def _named(result: Result, scan: SliceScan, column: str) -> NamedColumn:
    groups = [group for group in _own(result) if group.column == column]
    if by_concern := len(groups) > _FEW_GROUPS:
        sign = 1 if result.glossary[scan.metric].better == "higher" else -1
        groups.sort(key=lambda group: _concern(group, scan.metric, sign))
    gaps = [gap for gap in scan.gaps if gap.column == column and gap.model == result.candidate]
    return NamedColumn(column, groups, by_concern, gaps, _track(result, groups, scan.metric))


def _with_peers(column: str, groups: list[Slice], flagged: list[Slice]) -> list[Slice]:
    """A column's groups in their order. Of many, the flagged and then the largest."""
    own = [group for group in groups if group.column == column]
    kept = sorted(own, key=lambda group: (group not in flagged, -group.rows))[: 2 * _FEW_GROUPS]
    return [group for group in own if group in kept]


def failing_slice(result: Result) -> tuple[Slice, str] | None:
    """The group and metric that the verdict rests on, or else where the candidate falls furthest behind."""
    own, key = _own(result), result.verdict.figure
    deciding = [(group, key.metric) for group in own if key and (key.column, key.value) == (group.column, group.value)]
    tests = "regression", "weakness", "shift"
    behind = [(group, getattr(group, test).metric) for test in tests for group in _flagged(own, test)]
    off = [(group, each.metric) for group in _miscalibrated(result) for each in group.departures if each.flagged]
    found = deciding + (off + behind if result.verdict.rests_on == "miscalibrated-slice" else behind + off)
    return next(((group, metric) for group, metric in found if metric in group.metrics), None)


def _track(result: Result, groups: list[Slice], metric: str) -> tuple[float, float]:
    """The tenths that enclose every judged group: from 0 to 1, their differences would not show."""
    estimates = [result.model().metrics[metric], *(one.metrics.get(metric) for one in groups if one.judged)]
    ends = [end for one in estimates if one for end in (one.value, one.low, one.high) if end is not None] or [0, 1]
    low, high = math.floor(10 * min(ends)) / 10, math.ceil(10 * max(ends)) / 10
    return (low, high) if low < high else (0, max(1, high))


def _flagged(groups: list[Slice], test: str) -> list[Slice]:
    flagged = [group for group in groups if getattr(group, test) and getattr(group, test).flagged]
    return sorted(flagged, key=lambda group: -abs(getattr(group, test).difference.value or 0))


def _concern(group: Slice, metric: str, sign: int) -> tuple[bool, bool, float]:
    """Flagged groups first, then the judged from the weakest, then the rest from the largest."""
    flagged = any(test and test.flagged for test in (group.weakness, group.regression))
    value = group.metrics[metric].value if group.judged and metric in group.metrics else None
    return not flagged, value is None, -group.rows if value is None else sign * value
