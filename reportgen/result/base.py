"""The records that all others are built from."""

from typing import Literal

from msgspec import Struct

Task = Literal["binary", "multiclass", "multilabel"]
# "confidence" is the probability of the predicted class alone; "other" has no natural threshold.
Scale = Literal["probability", "margin", "other", "confidence"]
Better = Literal["higher", "lower", "nearer", "neither"]
# Rows are whole numbers; sums of weights need not be.
Count = int | float
CLUSTERED = ", by cluster"  # ends the name of an interval's method


class Record(Struct, frozen=True, omit_defaults=True):
    """Immutable, and written to JSON without the keys that do not apply."""


class Estimate(Record, frozen=True):
    """A figure with its 95% interval, or null with a reason."""

    value: float | None
    low: float | None
    high: float | None
    method: str | None = None
    reason: str | None = None
    standard_error: float | None = None

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(None, None, None, reason=reason)


class MetricInfo(Record, frozen=True):
    title: str
    meaning: str
    better: Better
    is_share: bool  # reads naturally as a percentage
    target: float | None = None  # where nearer is better
    is_measure: bool = False  # the mean of a column, in the user's unit

    @property
    def style(self) -> bool | str:
        """What the filters for figures take: true for a share, or "measure"."""
        return "measure" if self.is_measure else self.is_share

    def gain(self, new: float, old: float) -> float:
        """Above 0 where `new` is the better value."""
        if self.target is not None:
            return abs(old - self.target) - abs(new - self.target)
        return {"higher": new - old, "lower": old - new}.get(self.better, 0.0)


class SliceTest(Record, frozen=True):
    """A slice against the other rows, or the candidate against the reference within a slice or a class."""

    metric: str
    value: float
    against: float
    difference: Estimate
    p_value: float  # one-sided
    p_adjusted: float  # Holm, across all slices tried
    flagged: bool  # worse beyond noise, and by enough to matter
