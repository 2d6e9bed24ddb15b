"""Judgements, and what people said about the model."""

from typing import Literal

from reportgen.result.base import Estimate, Record
from reportgen.result.timeline import Course

Severity = Literal["critical", "warning", "note"]
Outcome = Literal["better", "worse", "trade-off", "same", "unclear"]
Section = Literal["data", "comparison", "classes", "ranking", "threshold", "calibration", "slices", "fairness", "trend"]

Action = Literal[
    "stop",  # a gate did not pass
    "check-data",
    "label-more",
    "investigate",
    "do-not-use",
    "keep-reference",
    "weigh-trade-off",
    "choose-another",
    "move-threshold",
    "recalibrate",
    "use-with-care",
    "switch",
    "either",
    "use",
]


class KeyFigure(Record, frozen=True):
    """A figure of the candidate's that a judgement rests on."""

    metric: str
    column: str | None = None  # with `value`, a group of rows
    value: str | None = None  # without `column`, a class
    at_targets: bool = False  # with each model at its best threshold for the floors and the budget
    observed: float | None = None
    against: float | None = None  # the reference's, the other rows', the earlier runs', or a gate's limit

    @property
    def is_overall(self) -> bool:
        """Whether it is of all rows and classes, at the threshold in use."""
        return self.value is None and not self.at_targets


class Finding(Record, frozen=True):
    code: str
    severity: Severity
    title: str
    message: str  # the evidence, in numbers
    advice: str
    section: Section  # where the evidence is
    model: str | None = None
    column: str | None = None
    value: str | None = None
    # The code of a finding with the same cause. A page shows one entry for both, and for all of one code.
    follows_from: str | None = None
    figure: KeyFigure | None = None  # the one that shows it best
    grades: tuple[float, ...] = ()  # the scores of the grades that it names as understated or overstated


class MutedFinding(Record, frozen=True):
    finding: Finding
    reason: str


class Verdict(Record, frozen=True):
    headline: str  # a few words
    sentences: tuple[str, ...]
    outcome: Outcome | None = None  # of the candidate against the reference
    gains: tuple[KeyFigure, ...] = ()  # that the outcome rests on, the weightiest first
    losses: tuple[KeyFigure, ...] = ()
    rests_on: str | None = None  # the code of the finding that the headline is about, if any
    decision: Action | None = None
    reason: str | None = None  # the code of the row of the table of decisions that gave it
    figure: KeyFigure | None = None  # that the decision rests on; the headline or a sentence quotes it
    accepted: KeyFigure | None = None  # a large loss against the reference that the outcome does not weigh


class Streak(Record, frozen=True):
    """Of a failure that the run before had too."""

    since: str  # when the first of them was created
    runs: int  # in a row, this one included


class GateGroup(Record, frozen=True):
    value: str
    observed: float | None
    passed: bool | None  # null: too small to judge, and skipped


class Gate(Record, frozen=True):
    rule: str
    passed: bool
    detail: str  # what was observed, in words, with enough digits to see why it passed or not
    observed: float | None = None  # with `by`, the worst judged group's
    groups: tuple[GateGroup, ...] = ()
    limit: float | None = None  # the number in the rule
    metric: str | None = None  # the one that it is about
    on_value: bool = False  # whether it observes that metric's own value: no class, bound or group
    contrast: str | None = None  # diff, gap or ratio
    applies: bool = True  # false: it passed only because this run gave it nothing to check
    skipped: bool = False  # the history is still too short to check it; the exit code is left alone
    streak: Streak | None = None


class GateOutcome(Record, frozen=True):
    rule: str
    passed: bool
    observed: float | None = None
    skipped: bool = False


class TrendRun(Record, frozen=True):
    created: str
    name: str  # of the input
    rows: int
    metrics: dict[str, Estimate]  # the watched ones
    class_shares: dict[str, float]  # of the largest classes
    score_quantiles: tuple[float, ...] = ()  # at 5%, 25%, 50%, 75% and 95%
    alerts: tuple[str, ...] = ()  # codes that this run raised against its history
    gates: tuple[GateOutcome, ...] = ()  # as that run judged them
    labelled: bool = True


class SetApart(Record, frozen=True):
    reason: str  # completes "3 runs …", such as "used another threshold (0.4)"
    runs: int
    partly: bool = False  # only for the figures that depend on that setting


class Shift(Record, frozen=True):
    """This run against the reference runs, on one watched quantity."""

    code: Literal["metric-drop", "score-drift", "class-mix-shift", "volume-shift"]
    subject: str  # a metric's name, a class, "scores" or "rows"
    value: float  # for scores: the largest gap between the two cumulative distributions
    reference: float
    p_adjusted: float
    flagged: bool
    stability_index: float | None = None  # for scores: the population stability index, which decides nothing
    reference_error: float | None = None  # for a metric: the standard error of `reference`
    groups: tuple[KeyFigure, ...] | None = None  # for a drop: where it lies; empty if in no group more than in the rest
    streak: Streak | None = None


class Trend(Record, frozen=True):
    runs: tuple[TrendRun, ...]  # oldest first, ending with this run
    reference_runs: int
    shifts: tuple[Shift, ...] = ()
    set_apart: tuple[SetApart, ...] = ()
    unreadable: tuple[str, ...] = ()  # names of damaged files, which were skipped
    courses: tuple[Course, ...] = ()


class About(Record, frozen=True):
    model_name: str | None = None
    model_version: str | None = None
    owner: str | None = None
    intended_use: str | None = None
    limits: str | None = None
    notes: str | None = None
    sign_off: tuple[str, ...] = ()
    page_size: Literal["A4", "letter"] = "A4"
    logo: str | None = None  # a data: URI, so that the result renders anywhere
