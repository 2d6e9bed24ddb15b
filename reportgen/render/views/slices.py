"""The groups of rows worth showing."""

from dataclasses import dataclass

from reportgen.result.breakdown import Gap, Slice
from reportgen.result.document import Result

_FEW_GROUPS = 30


@dataclass(frozen=True)
class NamedColumn:
    name: str
    groups: list[Slice]  # where there are many, by concern
    gaps: list[Gap]


@dataclass(frozen=True)
class SliceView:
    weak: list[Slice]  # the largest shortfall first
    regressed: list[Slice]
    named: list[NamedColumn]


def slice_view(result: Result) -> SliceView | None:
    scan = result.slice_scan
    if scan is None or not scan.groups:
        return None
    own = [group for group in result.slices if group.model == result.candidate]
    named = []
    for column in scan.named:
        groups = [group for group in own if group.column == column]
        if len(groups) > _FEW_GROUPS:
            sign = 1 if result.glossary[scan.metric].better == "higher" else -1
            groups.sort(key=lambda group: _concern(group, scan.metric, sign))
        gaps = [gap for gap in scan.gaps if gap.column == column and gap.model == result.candidate]
        named.append(NamedColumn(column, groups, gaps))
    return SliceView(_flagged(own, "weakness"), _flagged(own, "regression"), named)


def _flagged(groups: list[Slice], test: str) -> list[Slice]:
    flagged = [group for group in groups if getattr(group, test) and getattr(group, test).flagged]
    return sorted(flagged, key=lambda group: -abs(getattr(group, test).difference.value or 0))


def _concern(group: Slice, metric: str, sign: int) -> tuple[bool, bool, float]:
    """Flagged groups first, then the judged from the weakest, then the rest from the largest."""
    flagged = any(test and test.flagged for test in (group.weakness, group.regression))
    value = group.metrics[metric].value if group.judged and metric in group.metrics else None
    return not flagged, value is None, -group.rows if value is None else sign * value
