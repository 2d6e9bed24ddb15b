"""Models against each other, and groups of rows against the rest."""

from reportgen.result.base import Count, Estimate, Record
from reportgen.result.model import ClassResult


class Comparison(Record, frozen=True):
    reference: str
    candidate: str
    metric: str
    difference: Estimate  # candidate minus reference
    p_value: float | None
    p_adjusted: float | None  # Holm, across the pairs compared on this metric
    fixed: Count | None = None  # accuracy only: rows that only the candidate gets right
    broken: Count | None = None


class Leader(Record, frozen=True):
    model: str
    tied: tuple[str, ...]  # not significantly behind


class Ranking(Record, frozen=True):
    metric: str  # what the order is by
    order: tuple[str, ...]  # best first
    leaders: dict[str, Leader]  # by metric


class SliceTest(Record, frozen=True):
    """A slice against the other rows, or the candidate against the reference within a slice."""

    metric: str
    value: float
    against: float
    difference: Estimate
    p_value: float  # one-sided
    p_adjusted: float  # Holm, across all slices tried
    flagged: bool  # worse beyond noise, and by enough to matter


class Slice(Record, frozen=True):
    column: str
    value: str
    rows: int
    model: str
    metrics: dict[str, Estimate]
    judged: bool  # false: too few to judge
    positives: int | None = None  # binary only
    selection_rate: Estimate | None = None  # binary only
    per_class: dict[str, ClassResult] = {}  # named slices, up to 100 classes
    weakness: SliceTest | None = None
    regression: SliceTest | None = None  # on the candidate's slices


class Gap(Record, frozen=True):
    """The widest gap between two judged groups of a named column."""

    column: str
    model: str
    metric: str  # selection_rate, recall or fpr
    highest: str
    lowest: str
    difference: Estimate  # widened for having picked the extremes


class SliceScan(Record, frozen=True):
    metric: str  # the one to show slices by
    named: tuple[str, ...]  # columns to show whole
    scanned: tuple[str, ...]  # columns scanned unasked, of which only flagged groups matter
    groups: int
    groups_judged: int
    gaps: tuple[Gap, ...] = ()
