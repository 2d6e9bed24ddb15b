"""The points of every chart, bounded in number whatever the row count."""

from typing import Literal

from reportgen.result.base import Count, Estimate, Record

CalibrationOf = Literal["positive-class", "top-label", "all-labels"]


class Histogram(Record, frozen=True):
    """Shares of the rows in and outside a class, per score bin. Each side sums to 1, or to 0 if it is empty."""

    edges: tuple[float, ...]
    positive: tuple[float, ...]
    negative: tuple[float, ...]


class Curves(Record, frozen=True):
    """Exact counts and rates at a bounded set of thresholds, strictest first. The last one flags every row."""

    positives: Count
    negatives: Count
    thresholds: tuple[float, ...]
    threshold_texts: tuple[str, ...]  # the fewest digits that flag the same rows
    tp: tuple[Count, ...]
    fp: tuple[Count, ...]
    recall: tuple[float, ...]
    fpr: tuple[float, ...]
    precision: tuple[float, ...]
    f1: tuple[float, ...]
    flagged_share: tuple[float, ...]  # against recall, this is the gains curve
    lift: tuple[float, ...]
    histogram: Histogram
    cost_per_row: tuple[float, ...] = ()  # binary only; at the Result's `decision` costs and prevalence


class NetBenefit(Record, frozen=True):
    """Decision curve: true positives per row, less false ones at the odds of the threshold."""

    thresholds: tuple[float, ...]
    model: tuple[float, ...]
    flag_all: tuple[float, ...]


class CalibrationBin(Record, frozen=True):
    mean_score: float
    observed: Estimate
    rows: Count


class SmoothCurve(Record, frozen=True):
    """The share positive as a smooth function of the probability, with a pointwise 95% band."""

    scores: tuple[float, ...]
    observed: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


class Grade(Record, frozen=True):
    """The rows that have one probability. With sampling weights, counts are sums of weights."""

    score: float
    rows: Count
    positives: Count
    expected: float  # among these rows, if the score held
    observed: Estimate  # the share positive; at the prevalence, if there is one
    p_value: float | None  # Jeffreys', one-sided, that the score understates the risk; null for a score of 0 or 1
    p_adjusted: float  # exact and two-sided; Holm, across the grades
    flagged: bool  # off by a factor of two, and beyond noise


class CalibrationTest(Record, frozen=True):
    """The test of `oe_ratio` or `calibration_slope` against 1."""

    metric: str
    p_value: float  # two-sided
    p_adjusted: float  # Holm: across the two, or across all named slices
    flagged: bool  # beyond noise, and outside 0.8 to 1.25


class Calibration(Record, frozen=True):
    of: CalibrationOf
    bins: tuple[CalibrationBin, ...]
    ece: float
    ece_if_calibrated: float  # what sampling noise alone would give
    p_value: float  # of an ECE this large from a calibrated model
    mean_score: float
    observed: float
    # Binary only. The keys above are of the rows as they are; these four are at the prevalence, if there is one.
    restated: "Calibration | None" = None  # the keys above, there
    curve: SmoothCurve | None = None
    grades: tuple[Grade, ...] = ()  # up to 30 different scores
    departures: tuple[CalibrationTest, ...] = ()
    certain_rows: Count = 0  # scored exactly 0 or 1, which the intercept, the slope and the curve leave out
    certain_and_wrong: Count = 0


class Coverage(Record, frozen=True):
    """Accuracy when only the most confident rows are answered, from few rows to all."""

    answered_share: tuple[float, ...]
    confidence: tuple[float, ...]
    accuracy: tuple[Estimate, ...]


class ConfusionExcerpt(Record, frozen=True):
    """The matrix of the most confused classes. Row shares are of each class's whole `support`."""

    classes: tuple[str, ...]
    counts: tuple[tuple[Count, ...], ...]
