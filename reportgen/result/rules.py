"""Rules from a model's outputs to an action."""

from typing import Literal

from reportgen.result.base import Estimate, Record

RuleKind = Literal["threshold", "expected-cost", "review-band", "abstention", "per-label"]


class Abstention(Record, frozen=True):
    """Answering only from some confidence upwards. The metric `coverage` is the share answered at the safe one."""

    target: float  # the accuracy that was asked for
    threshold: float | None  # the lowest confidence that just meets it
    coverage: Estimate
    accuracy: Estimate
    safe_threshold: float | None  # meets it on new data nine times in ten
    safe_accuracy: Estimate
    threshold_text: str | None = None
    safe_threshold_text: str | None = None
    is_validated: bool = False  # other rows than the judged ones chose both
    passed_on: dict[str, float] = {}  # by true class, the share that goes to a person; the largest first
    is_given: bool = False  # --threshold gave `threshold`, which is also the safe one unless it clearly misses


class ReviewBand(Record, frozen=True):
    """Scores between `low` and `high` go to a person, who is taken to be right. A null end is open."""

    low: float | None
    high: float | None
    share: float  # of the rows, reviewed
    cost_per_row: float
    flagged_share: float  # without a review
    cost_of_review: float
    single_cost_per_row: float  # at the cheapest single threshold
    saving: Estimate  # per row, against that
    saves: bool  # beyond noise, and by enough to matter
    low_text: str | None = None
    high_text: str | None = None
    budget: float | None = None


class DecisionRule(Record, frozen=True):
    """The one rule to deploy for the candidate. Scores are on the user's scale."""

    kind: RuleKind
    changes: bool  # it is not the rule that the figures are judged at
    threshold: float | None = None  # of the score; with abstention, of the confidence
    low: float | None = None  # of a review band
    high: float | None = None
    least_saving: float | None = None  # flag where p · cost_fn − (1 − p) · cost_fp reaches this
    thresholds: dict[str, float] = {}  # by label
    micro_f1: Estimate | None = None  # to expect from those on new data, where they are a change
    text: str | None = None  # the rule in words; absent where the scores are not fit to take one
    advice: str | None = None  # what it does, unless `Recommendation.advice` says that
