"""One model's figures."""

from typing import Literal

from reportgen.result.base import Count, Estimate, Record, Scale, SliceTest
from reportgen.result.charts import Calibration, ConfusionExcerpt, Coverage, Curves, NetBenefit
from reportgen.result.input import RowReference
from reportgen.result.rules import Abstention, ReviewBand

Aim = Literal["cost", "f1", "recall", "precision"]
DecidedBy = Literal["default", "option", "operating-point", "f1-peak", "prediction", "largest-score"]


class Restated(Record, frozen=True):
    """An operating point at the share of positives given by --prevalence."""

    precision: Estimate
    npv: Estimate
    flagged_share: float
    cost_per_row: float | None = None


class OperatingPoint(Record, frozen=True):
    """What one threshold does. Where a floor cannot be met, all is null and `reason` says why."""

    threshold: float | None
    precision: Estimate
    recall: Estimate
    f1: Estimate
    fpr: Estimate
    threshold_text: str | None = None  # the fewest digits that flag the same rows
    tp: Count | None = None
    fp: Count | None = None
    fn: Count | None = None
    tn: Count | None = None
    flagged_share: float | None = None
    target: float | None = None  # the floor or budget that was asked for
    reason: str | None = None
    cost_per_row: float | None = None  # where costs were given
    restated: Restated | None = None
    expected_f1: Estimate | None = None  # F1 peak only: on new data, without the optimism of choosing here
    as_good_range: tuple[float, float] | None = None  # F1 peak only: thresholds that do about as well
    cost_of_fp: float | None = None  # in total on these rows, where costs were given
    cost_of_fn: float | None = None
    safe_threshold: float | None = None  # floors only: meets the floor on new data nine times in ten
    safe: "OperatingPoint | None" = None  # what that threshold does; all null, with the reason, where none is safe
    least_saving: float | None = None  # expected_cost only: flags where p · cost_fn − (1 − p) · cost_fp reaches this
    saving: Estimate | None = None  # per row, of that against the cheapest threshold, where it may matter
    saves: bool = False  # beyond noise, and by enough to matter

    def merit(self, aim: Aim) -> float:
        """Higher is better. Cost and precision are at the prevalence, if there is one."""
        if aim == "cost":
            return -((self.restated or self).cost_per_row or 0.0)
        return getattr(self.restated if self.restated and aim == "precision" else self, aim).value or 0.0


class Recommendation(Record, frozen=True):
    """The one threshold to use, given all that was asked for."""

    point: OperatingPoint | None  # null where no threshold meets it all
    objective: Aim  # what it is best on, among those that meet the rest
    floors: tuple[str, ...] = ()  # names of operating points: met safely or, for the budget, as it is
    gates: tuple[str, ...] = ()  # the rules that a threshold bears on
    changes: bool = False  # it differs from the threshold in use
    gains: bool = False  # on the objective: beyond noise, and by enough to matter
    unsafe: tuple[str, ...] = ()  # floors that it meets on these rows alone, as no threshold is safe
    failing: tuple[str, ...] = ()  # the gates that the threshold in use does not meet
    approximate: bool = False  # a gate's margin of error was taken to stay as it is
    advice: str | None = None  # in words; absent where the scores are not fit to take any threshold


class Retuned(Record, frozen=True):
    """The models with scores, each at its best threshold among those that meet the floors and the budget."""

    objective: Aim
    floors: tuple[str, ...]
    points: dict[str, OperatingPoint | None]  # by model, the best first; null where no threshold meets them
    short: tuple[str, ...]  # models whose threshold, chosen on the validation rows, misses a target on the test rows
    leaders: tuple[str, ...]  # those that no other clearly beats there; without floors, all
    judgement: Literal["better", "worse"] | None  # of the candidate, where there are floors and the gap is clear


class ClassResult(Record, frozen=True):
    """One class against the rest, or one label."""

    support: Count
    tp: Count
    fp: Count
    fn: Count
    tn: Count
    precision: Estimate
    recall: Estimate
    f1: Estimate
    specificity: Estimate
    roc_auc: Estimate | None = None
    average_precision: Estimate | None = None
    best_f1: OperatingPoint | None = None
    differences: dict[str, Estimate] = {}  # the candidate's: minus the reference, by metric
    regression: SliceTest | None = None  # the candidate's, among three or more classes or labels
    # Multilabel, of the rows where this label was missed: the wrong labels that most got, and those that got no label.
    got_instead: dict[str, Count] = {}
    got_nothing: Count = 0


class ConfusedPair(Record, frozen=True):
    true: str
    predicted: str
    count: Count
    share_of_class: float
    share_of_errors: float


class Mistake(Record, frozen=True):
    kind: Literal["false-positive", "false-negative", "confusion"]
    row: RowReference
    true: str
    predicted: str
    # Binary: the positive class's. Multiclass: the predicted class's. Multilabel: that of `label`.
    score: float | None = None
    label: str | None = None  # multilabel: the label that is wrong
    count: Count | None = None  # with --count: the cases that the row stands for


class Examples(Record, frozen=True):
    """The most confident mistakes of one kind."""

    of: Literal["pair", "class", "broken"]  # "broken" are rows that only the reference gets right
    mistakes: tuple[Mistake, ...]
    true: str | None = None
    predicted: str | None = None


class BaselineTest(Record, frozen=True):
    """Accuracy minus that of always guessing the majority, on the same rows."""

    difference: Estimate
    p_value: float  # one-sided
    beaten: bool


class ScoreProfile(Record, frozen=True):
    """The scores without regard to truth: the positive class's, or else each row's largest."""

    lowest: float
    highest: float
    distinct: int  # at least this many, where scores were binned
    quantiles: tuple[float, ...]  # observed scores, ascending
    cumulative: tuple[float, ...]  # share of rows at or below each
    design_effect: float = 1.0  # what clusters divide the sample size by


class Binning(Record, frozen=True):
    """Present where there were too many distinct scores to keep each."""

    bins: int
    auc_error_bound: float


class Training(Record, frozen=True):
    """A supplied model on the rows that the table marks as its training rows."""

    rows: int
    metric: str  # roc_auc or accuracy
    estimate: Estimate
    metrics: dict[str, Estimate] = {}


class MetricSpread(Record, frozen=True):
    mean: float
    sd: float  # with n − 1
    values: tuple[float, ...]  # of the folds in which it is defined


class FoldSpread(Record, frozen=True):
    """How the figures vary from fold to fold. Folds share training rows, so this is no standard error."""

    over: Literal["folds", "repeats"]  # with both, each fold of each repeat
    count: int
    metrics: dict[str, MetricSpread]


class Misgraded(Record, frozen=True):
    share: Estimate  # of all rows
    mean_steps: float | None  # of these rows; null where there are none
    by_steps: tuple[Count, ...]  # one step off, two steps off, and so on


class Grading(Record, frozen=True):
    """The errors between ordered classes."""

    too_low: Misgraded
    too_high: Misgraded


class ModelOutputs(Record, frozen=True, kw_only=True):
    """What is known of a model without the truth."""

    name: str
    threshold: float | None  # null without scores, with several classes, or where no threshold gives the predictions
    decided_by: DecidedBy
    metrics: dict[str, Estimate]
    scale: Scale | None = None  # null without scores
    threshold_text: str | None = None
    threshold_point: str | None = None  # the operating point that gave the threshold in use
    least_saving: float | None = None  # where that is expected_cost: as in `OperatingPoint`
    lower_is_positive: bool = False  # a row is then flagged at or below a threshold
    scores: ScoreProfile | None = None


class ModelResult(ModelOutputs, frozen=True, kw_only=True):
    per_class: dict[str, ClassResult]
    baseline_test: BaselineTest
    confusion: tuple[tuple[Count, ...], ...] | None = None  # up to 100 classes; not for multilabel
    confusion_cells: tuple[tuple[int, int, Count], ...] | None = None  # above that: true, predicted, count
    confusion_excerpt: ConfusionExcerpt | None = None  # from 15 classes on
    confused_pairs: tuple[ConfusedPair, ...] = ()  # most frequent first
    worst_classes: tuple[str, ...] = ()  # worst first, by the upper end of recall (of F1 for labels)
    # in_use, best_f1, youden, min_cost, expected_cost, min_precision, min_recall, min_specificity, budget; binary only
    operating_points: dict[str, OperatingPoint] = {}
    curves: dict[str, Curves] = {}  # the positive class; or each class, below 15
    net_benefit: NetBenefit | None = None
    calibration: Calibration | None = None
    coverage: Coverage | None = None
    mistakes: tuple[Mistake, ...] = ()  # most confident first
    examples: tuple[Examples, ...] = ()
    binning: Binning | None = None
    clipped_rows: int = 0  # rows whose probability log loss had to clip
    unnormalised_rows: int = 0  # rows whose per-class probabilities miss a sum of 1
    grading: Grading | None = None  # with ordered classes
    training: Training | None = None
    spread: FoldSpread | None = None
    thresholds: dict[str, float] = {}  # where each label has its own
    abstention: Abstention | None = None
    review_band: ReviewBand | None = None
