"""Findings about scores. A broken reference would make any candidate look good, so most apply to every model."""

from collections.abc import Callable

from reportgen.result.base import Estimate
from reportgen.result.document import Result
from reportgen.result.model import ModelResult
from reportgen.result.review import Severity
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.findings.data import has_one_class
from reportgen.review.phrases import capitalised, named, with_interval
from reportgen.wording import counted, number, percent

_ALPHA = 0.01
# Calibration error beyond noise that matters: this much, or this share of a rare class's rate.
_ECE_MATTERS, _ECE_OF_RATE = 0.03, 0.3
_NO_AUC = Estimate.undefined("there are no scores")


def auc_of(model: ModelResult) -> Estimate:
    return model.metrics.get("roc_auc", _NO_AUC)


def _each_scored(
    result: Result,
    severity: Severity,
    title: str,
    advice: str,
    evidence: Callable[[ModelResult], str | None],
) -> Outcome:
    # Fitted here, scores cannot have been exported wrongly; and cross-validation puts a useless model below 0.5.
    scored = [model for model in result.models if model.scores and not result.dataset]
    raised = [
        Raised(
            "warning" if severity == "critical" and model.name != result.candidate else severity,
            title,
            f"For {named(result, model.name)}, {message}" if len(result.models) > 1 else capitalised(message),
            advice,
            model.name,
        )
        for model in scored
        if (message := evidence(model))
    ]
    return raised if scored else None


def _is_constant(model: ModelResult) -> bool:
    return bool(model.scores and model.scores.distinct == 1 and auc_of(model).value in (None, 0.5))


@check("reversed-scores", "ranking", "Scores point the right way.")
def reversed_scores(result: Result) -> Outcome:
    if auc_of(result.model()).value is None and len(result.models) == 1:
        return None

    def evidence(model: ModelResult) -> str | None:
        auc = auc_of(model)
        if auc.high is None or auc.high >= 0.5:
            return None
        return f"rows of a class score lower for it than other rows do ({with_interval(result, 'roc_auc', auc)})."

    advice = (
        f"If they are not the scores of {named(result, result.positive_class)}, name the other class with --positive."
        if result.positive_class
        else "Check which column belongs to which class (--class-score), and that larger means more likely."
    )
    return _each_scored(result, "critical", "The scores are the wrong way round", advice, evidence)


@check("constant-scores", "ranking", "Scores vary from row to row.")
def constant_scores(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        if not model.scores or not _is_constant(model) or result.input.rows < 2:
            return None
        return f"all {counted(result.input.rows, 'row')} score {number(model.scores.lowest)}, so they rank nothing."

    advice = "Check that the right column was exported, and that the model was fitted and gets its features."
    return _each_scored(result, "critical", "Every row has the same score", advice, evidence)


@check("hard-scores", "ranking")
def hard_scores(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        if not model.scores or _is_constant(model) or model.scores.distinct > 2:
            return None
        is_hard = {model.scores.lowest, model.scores.highest} <= {0, 1}
        return "every score is 0 or 1, so the curves have one point and there is no threshold to choose." * is_hard

    advice = "Export probabilities or margins (predict_proba, not predict)."
    return _each_scored(result, "warning", "The scores are only labels", advice, evidence)


@check("probabilities-not-normalised", "ranking")
def not_normalised(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        rows = counted(model.unnormalised_rows, "row")
        message = f"the scores of {rows} miss a sum of 1. They are ranked as they are, without log loss or calibration."
        return message if model.unnormalised_rows else None

    advice = "Check that no class’s column is missing; normalise the rows if they are meant as probabilities."
    return _each_scored(result, "warning", "Per-class scores do not sum to 1", advice, evidence)


@check("suspiciously-perfect", "classes", "The results are not too good to be true.", ("label-giveaway",))
def suspiciously_perfect(result: Result) -> Outcome:
    if has_one_class(result) or (result.dataset and result.dataset.credit):
        return None
    metrics = result.model().metrics
    auc, balanced = auc_of(result.model()), metrics["balanced_accuracy"]
    if result.task != "multiclass" and (auc.value or 0) >= 0.999 and (auc.low or 0) >= 0.95:
        name = "roc_auc"
    elif (balanced.value or 0) >= 0.998 and (balanced.low or 0) >= 0.93 and metrics["mcc"].value is not None:
        name = "balanced_accuracy"
    else:
        return []
    return [
        Raised(
            "warning",
            "The results look too good",
            f"The model is all but flawless on {counted(result.input.rows, 'row')} "
            f"({with_interval(result, name, metrics[name])}), which real tasks rarely allow.",
            "Check that no feature gives the label away, and that these rows were not trained on.",
            result.candidate,
        )
    ]


@check(
    "miscalibrated",
    "calibration",
    "Probabilities match the observed rates closely enough.",
    ("reversed-scores", "constant-scores", "hard-scores", "one-class"),
)
def miscalibrated(result: Result) -> Outcome:
    if not (found := result.model().calibration):
        return None
    matters = _ECE_MATTERS
    if found.of != "top-label":
        matters = min(matters, _ECE_OF_RATE * min(found.observed, 1 - found.observed))
    if found.p_value >= _ALPHA or found.ece - found.ece_if_calibrated < matters:
        return []
    worst = max(found.bins, key=lambda each: abs(each.mean_score - (each.observed.value or 0)) * each.rows)
    outcome = "are right" if found.of == "top-label" else "are positive"
    return [
        Raised(
            "warning",
            "The probabilities cannot be taken at face value",
            f"Where the model says {percent(worst.mean_score)}, {percent(worst.observed.value)} {outcome}. The "
            f"calibration error is {number(found.ece)}, against {number(found.ece_if_calibrated)} from noise alone.",
            "Recalibrate on held-out rows (Platt, isotonic or temperature scaling) before using them as risks.",
            result.candidate,
        )
    ]
