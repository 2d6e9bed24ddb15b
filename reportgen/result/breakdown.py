"""Models against each other, and groups of rows against the rest."""

from typing import Literal

from reportgen.result.base import Count, Estimate, Record, SliceTest
from reportgen.result.charts import CalibrationTest
from reportgen.result.model import ClassResult

# Better and worse are beyond noise and by enough to matter. Equivalent: the whole interval is too near 0 to matter.
Judgement = Literal["better", "worse", "equivalent", "unclear"]


class Comparison(Record, frozen=True):
    reference: str
    candidate: str
    metric: str
    difference: Estimate  # candidate minus reference
    p_value: float | None
    p_adjusted: float | None  # Holm, across the pairs compared on this metric
    fixed: Count | None = None  # accuracy only: rows that only the candidate gets right
    broken: Count | None = None
    judgement: Judgement | None = None  # of the candidate; absent where neither way is better
    repeats_agreeing: int | None = None  # only where the rows show a difference that the repeats do not bear out


class Leader(Record, frozen=True):
    model: str
    tied: tuple[str, ...]  # not judged worse


class Cheaper(Record, frozen=True):
    """A model that is not behind the leader, and clearly lower on a --measure."""

    model: str
    than: str
    metric: str


class Ranking(Record, frozen=True):
    metric: str  # what the order is by
    order: tuple[str, ...]  # best first
    leaders: dict[str, Leader]  # by metric
    watched: tuple[str, ...] = ()  # the other metrics that the outcome weighs
    has_reference: bool = True  # false in a fitted line-up, where the runner-up stands in for one
    decides: bool = False  # gains on other metrics do not make up for a loss on this one
    settled_by: float | None = None  # where it is unclear: how many times this sample would probably settle it
    by_order: bool = False  # only their order made the models reference and candidate
    cheaper: Cheaper | None = None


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
    differences: dict[str, Estimate] = {}  # on the candidate's named slices: minus the reference, by metric
    departures: tuple[CalibrationTest, ...] = ()  # from calibration, in named slices
    shift: SliceTest | None = None  # of its decisions, where it ranks as well as the others at like odds
    parts: tuple[tuple[str, str], ...] = ()  # of a crossed slice: each column, with its value


class Gap(Record, frozen=True):
    """The widest gap between two judged groups of a named column."""

    column: str
    model: str
    metric: str  # selection_rate, recall or fpr
    highest: str
    lowest: str
    difference: Estimate  # widened for having picked the extremes


class Pooling(Record, frozen=True):
    """The candidate's AUC on all rows, and the mean of those within a column's groups."""

    column: str
    pooled: float
    within: Estimate
    flagged: bool  # most of the skill is in telling the groups apart, and little is left within them


class SliceScan(Record, frozen=True):
    metric: str  # the one to show slices by
    named: tuple[str, ...]  # columns to show whole
    scanned: tuple[str, ...]  # columns scanned unasked, of which only flagged groups matter
    groups: int
    groups_judged: int
    gaps: tuple[Gap, ...] = ()
    pooling: tuple[Pooling, ...] = ()
    pairs: int = 0  # of columns, tried unasked
    pairs_left_out: int = 0  # for the limit on the work
    cells_judged: int = 0  # in those pairs
    found_pairs: tuple[str, ...] = ()  # whose slices are only the flagged cells and their neighbours
