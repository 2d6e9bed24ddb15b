"""How a run's columns are distributed, how that differs from earlier, and what it explains."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from reportgen.result.base import Estimate, Record
from reportgen.result.review import Streak
from reportgen.wording import MINUS

OTHER, BLANK = "(other)", "(blank)"
Change = Literal["shifted", "new-category", "stuck", "blank", "gone"]
BREAKS = "stuck", "blank", "gone"  # no change of population does that


class Spike(Record, frozen=True):
    """One common value of a numeric column, with the two edges that enclose it."""

    value: float
    low: float
    high: float


class ColumnProfile(Record, frozen=True):
    """The rows' shares: in each range of numbers, or else in the rare categories and each named one; last, blank."""

    column: str
    shares: tuple[float, ...]
    is_numeric: bool = False
    edges: tuple[float, ...] = ()  # a range begins at each
    spikes: tuple[Spike, ...] = ()
    commonest_other: float = 0.0  # no number outside the spikes has a larger share
    values: tuple[str, ...] = ()

    @property
    def titles(self) -> list[str]:
        if not self.is_numeric:
            return [OTHER, *self.values, BLANK]
        if not self.edges:
            return [OTHER, BLANK]
        values = {edge: each.value for each in self.spikes for edge in (each.low, each.high)}
        ends = [f"{values.get(edge, edge):.6g}".replace("-", MINUS, edge < 0) for edge in self.edges]
        between = (low if low == high else f"{low} to {high}" for low, high in pairwise(ends))
        return [f"below {ends[0]}", *between, f"{ends[-1]} and up", BLANK]


class Profile(Record, frozen=True):
    size: float  # as many independent, equal rows as these are worth at least
    columns: tuple[ColumnProfile, ...] = ()
    scores: ColumnProfile | None = None  # the candidate's
    predictions: ColumnProfile | None = None

    def part(self, of: str, column: str) -> ColumnProfile | None:
        return (
            next((each for each in self.columns if each.column == column), None)
            if of == "column"
            else getattr(self, of)
        )


class Drift(Record, frozen=True):
    """One column against the earlier runs, or against the earlier periods."""

    column: str
    stability_index: float | None  # over the earlier groups; null where the column is gone
    p_adjusted: float  # of the group that has moved most surely; Bonferroni, across all groups and columns
    change: Change | None = None  # absent unless it is beyond noise, and large enough to matter
    group: str | None = None  # the one that shows it best
    share: float | None = None
    earlier_share: float | None = None
    is_bound: bool = False  # the earlier share was at most that
    of: Literal["column", "scores", "predictions"] = "column"
    earlier: ColumnProfile | None = None  # only where it has changed
    shares: tuple[float, ...] = ()  # this run's, in the same groups
    moves_with: str | None = None  # a column that has changed in the same rows, and by more
    period: str | None = None
    streak: Streak | None = None


class Explanation(Record, frozen=True):
    """A figure that has got worse, with the rows weighted to the earlier shares of one column."""

    metric: str
    column: str  # the one that explains most
    at_earlier_mix: Estimate
    explains: bool  # what is left of the fall is too small to matter, or within noise and the smaller part
    remains: bool  # what is left is beyond noise, and matters
    group: str  # the one whose share has grown most
    share: float
    earlier_share: float


class Against(Record, frozen=True):
    """The saved result of --against."""

    file: str
    name: str  # of its input
    rows: int
    created: str
    metrics: dict[str, Estimate]
    has_profile: bool
    period: tuple[str, str] | None = None
    threshold_text: str | None = None


def worst_first(found: Iterable[Drift]) -> list[Drift]:
    return sorted(found, key=lambda each: (not each.change, each.change not in BREAKS, -(each.stability_index or 0)))
