"""The records that all others are built from."""

from typing import Literal

from msgspec import Struct

Task = Literal["binary", "multiclass", "multilabel"]
# "confidence" is the probability of the predicted class alone; "other" has no natural threshold.
Scale = Literal["probability", "margin", "other", "confidence"]
# Rows are whole numbers; sums of weights need not be.
Count = int | float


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
    better: Literal["higher", "lower"]
    is_share: bool  # reads naturally as a percentage
