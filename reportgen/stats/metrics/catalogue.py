"""The built-in metrics, in the order that reports list them. A new one is one entry in `BUILT_IN`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from reportgen.result.base import Scale, Task
from reportgen.stats import intervals, no_skill
from reportgen.stats.answers import EPSILON, Answers
from reportgen.stats.confusion import Counts
from reportgen.stats.metrics.calibration import LogisticCalibration, ObservedOverExpected
from reportgen.stats.metrics.cells import ClassSum
from reportgen.stats.metrics.coverage import ChosenCoverage
from reportgen.stats.metrics.likelihood import LikelihoodRatio
from reportgen.stats.metrics.means import PAIRED_DIFFERENCES, RowMean
from reportgen.stats.metrics.metric import Metric, MetricSet
from reportgen.stats.metrics.ordinal import QuadraticKappa, steps_from_median, steps_off
from reportgen.stats.metrics.ranks import CalibrationError, KolmogorovSmirnov, RankMean
from reportgen.stats.metrics.rates import F1, FNR, FPR, NPV, PASS_RATE, PRECISION, RECALL, SELECTION_RATE, SPECIFICITY
from reportgen.stats.no_skill import FLAGGING_ALL, FLAGGING_AT_RANDOM, GUESSING, Known
from reportgen.stats.ranking import average_precision, gini, partial_auc, roc_auc
from reportgen.stats.tally import ratio


def _mean_over_classes(per_class: Callable[[Counts], Any], weight: Callable[[Counts], Any] | None = None) -> ClassSum:
    """Over the classes that occur in the truth. Where one's own figure is undefined, it counts as 0."""

    def terms(counts: Counts) -> list[np.ndarray]:
        weights = weight(counts) if weight else counts.true > 0
        return [weights * np.nan_to_num(per_class(counts)), weights]

    return ClassSum(terms, ratio)


def _class_f1(counts: Counts) -> Any:
    return ratio(2 * counts.tp, counts.true + counts.predicted)


def _agreement_terms(counts: Counts) -> list[np.ndarray]:
    true, predicted = counts.true, counts.predicted
    return [counts.tp, true, predicted, true * predicted, true * true, predicted * predicted]


def _spread(total: Any, squares: Any) -> Any:
    """Zero, rounding aside, where all rows are in one class."""
    spread = total * total - squares
    return np.where(spread > 1e-13 * squares, spread, 0)


def _mcc(right: Any, true: Any, predicted: Any, chance: Any, true_squares: Any, predicted_squares: Any) -> Any:
    spread = np.sqrt(_spread(true, true_squares)) * np.sqrt(_spread(predicted, predicted_squares))
    return np.round(ratio(right * true - chance, spread), 15)


def _kappa(right: Any, true: Any, predicted: Any, chance: Any, *_: Any) -> Any:
    return np.round(ratio(right * true - chance, _spread(true, chance)), 15)


def _label_mcc(c: Counts) -> Any:
    return ratio(c.tp * c.tn - c.fp * c.fn, np.sqrt(c.true * c.predicted * (c.tn + c.fp) * (c.tn + c.fn)))


def _label_kappa(c: Counts) -> Any:
    return ratio(2 * (c.tp * c.tn - c.fp * c.fn), c.predicted * (c.fp + c.tn) + c.true * (c.fn + c.tn))


def _label_balance(c: Counts) -> Any:
    recall = ratio(c.tp, c.true, 0)
    return np.where(c.fp + c.tn > 0, (recall + ratio(c.tn, c.fp + c.tn, 0)) / 2, recall)


def _over_labels(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=1) if values.ndim == 2 else values


def _wrong_labels(answers: Answers) -> np.ndarray:
    return _over_labels(answers.truth != answers.predicted)


def _log_loss(answers: Answers) -> np.ndarray:
    return _over_labels(-np.log(np.clip(answers.score_of_truth, EPSILON, 1 - EPSILON)))


def _brier(answers: Answers) -> np.ndarray:
    if answers.task == "multiclass":
        squares = np.einsum("ij,ij->i", answers.scores, answers.scores)
        return np.maximum(squares - 2 * answers.score_of_truth + 1, 0)
    return _over_labels((answers.scores - answers.truth) ** 2)


def _row_overlap(size: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> RowMean:
    """Labels that are right, as a share of `size(true, predicted)`. A row with neither kind is right."""

    def values(answers: Answers) -> np.ndarray:
        true, predicted = answers.truth.sum(axis=1), answers.predicted.sum(axis=1)
        shared = (answers.truth & answers.predicted).sum(axis=1)
        return np.where(answers.correct, 1.0, ratio(shared, size(true, predicted), 0))

    return RowMean(values, intervals.bounded_mean, PAIRED_DIFFERENCES)


def _loss(values: Callable[[Answers], np.ndarray], bad_row: float, chance: float = 0.5) -> RowMean:
    return RowMean(values, partial(intervals.mean_loss, bad_row=bad_row, chance=chance), PAIRED_DIFFERENCES)


def _top(k: int) -> Metric:
    return Metric(
        f"top_{k}_accuracy",
        f"Top-{k} accuracy",
        f"Share of rows whose true class is among the {k} highest scores.",
        RowMean(lambda answers: answers.classes_ahead < k),
        Known(f"always naming the {k} largest classes", lambda shares: float(np.sort(shares)[-k:].sum())),
        tasks=("multiclass",),
        scales=_RANKS,
        is_share=True,
        fewest_classes=6,
    )


def cost_metric(bad_row: float = 0, without_model: float = 0, at_prevalence: bool = False) -> Metric:
    """`bad_row` is what a costly error would cost, and `without_model` the cheaper of flagging no row and all."""
    return Metric(
        "cost",
        "Cost per row",
        "Mean cost of the errors" + (", at the share of positives in production." if at_prevalence else "."),
        # Amounts have a longer tail than losses do. benchmarks/shipping.py shows the coverage.
        _loss(lambda answers: answers.costs * ~answers.correct, bad_row, chance=1),
        Known("flagging no row or every row, whichever is cheaper", lambda shares: without_model),
        _BINARY,
        better="lower",
        bounds=(0, math.inf),
        on_request=True,
        decides=True,
        negligible=lambda reference: _NEGLIGIBLE_COST * reference,
    )


_NEGLIGIBLE_COST = 0.03  # of the reference's
_BINARY: tuple[Task, ...] = ("binary",)
_MULTICLASS: tuple[Task, ...] = ("multiclass",)
_ONE_LABEL: tuple[Task, ...] = ("binary", "multiclass")
_MULTILABEL: tuple[Task, ...] = ("multilabel",)
_SEVERAL: tuple[Task, ...] = ("multiclass", "multilabel")
_RANKS: tuple[Scale, ...] = ("probability", "margin", "other")
_PROBABILITY_LOSS: dict[str, Any] = {"scales": ("probability",), "better": "lower"}
_MARGIN_LOSS: dict[str, Any] = {"tasks": _BINARY, "scales": ("margin",), "better": "lower", "bounds": (0, math.inf)}
_OF_CALIBRATION: dict[str, Any] = {
    "tasks": _BINARY,
    "scales": ("probability",),
    "better": "nearer",
    "negligible": lambda reference: 0.05,
}
_BINARY_SHARE: dict[str, Any] = {"no_skill": FLAGGING_AT_RANDOM, "tasks": _BINARY, "is_share": True}
_CORRECT = RowMean(lambda answers: answers.correct, is_accuracy=True)
_MACRO_RECALL = _mean_over_classes(lambda counts: ratio(counts.tp, counts.true))
_AUC = RankMean(roc_auc, "paired DeLong")
_COIN = Known(no_skill.RANDOM_ORDER, lambda shares: 0.5)

_LIKELIHOOD: dict[str, Any] = {
    "no_skill": Known(FLAGGING_AT_RANDOM.rule, lambda shares: 1.0),
    "tasks": _BINARY,
    "bounds": (0, math.inf),
    "negligible": lambda reference: 0.05 * reference,
}

# fmt: off
OF_ORDERED_CLASSES = (
    Metric("quadratic_kappa", "Quadratic kappa", "Agreement beyond chance; two steps off count four times one.",
           QuadraticKappa(), Known(GUESSING.rule, lambda shares: 0.0),
           _ONE_LABEL, bounds=(-1, 1), on_request=True, decides=True),
    Metric("mean_absolute_error", "Mean absolute error", "Steps between the true and the predicted class.",
           _loss(steps_off, 1), Known("always guessing the median class", steps_from_median),
           _ONE_LABEL, better="lower", bounds=(0, math.inf), on_request=True),
)
COVERAGE = Metric("coverage", "Coverage", "Share of rows that it can answer, safely, at the accuracy asked for.",
                  ChosenCoverage(), tasks=_ONE_LABEL, is_share=True, on_request=True, decides=True)

BUILT_IN = MetricSet((
    COVERAGE,
    cost_metric(),
    *OF_ORDERED_CLASSES,
    Metric("accuracy", "Accuracy", "Share of rows predicted correctly.",
           _CORRECT, tasks=_ONE_LABEL, is_share=True, regression=0.03),
    Metric("accuracy", "Exact match", "Share of rows with every label right.",
           _CORRECT, tasks=_MULTILABEL, is_share=True),
    Metric("balanced_accuracy", "Balanced accuracy", "Mean recall of the classes, however rare each is.",
           _MACRO_RECALL, GUESSING, _ONE_LABEL, is_share=True),
    Metric("balanced_accuracy", "Balanced accuracy (macro)", "Mean of recall and specificity, averaged over labels.",
           _mean_over_classes(_label_balance), GUESSING, _MULTILABEL, is_share=True),
    Metric("precision", "Precision", "Share of flagged rows that are positive.", PRECISION, **_BINARY_SHARE),
    Metric("recall", "Recall", "Share of positive rows that are flagged.", RECALL, **_BINARY_SHARE),
    Metric("f1", "F1", "Harmonic mean of precision and recall.", F1, FLAGGING_ALL, _BINARY),
    Metric("specificity", "Specificity", "Share of negative rows that are left alone.", SPECIFICITY, **_BINARY_SHARE),
    Metric("npv", "Negative predictive value", "Share of unflagged rows that are negative.", NPV, **_BINARY_SHARE),
    Metric("fpr", "False-positive rate", "Share of negative rows that are flagged.",
           FPR, better="lower", **_BINARY_SHARE),
    Metric("fnr", "False-negative rate", "Share of positive rows that are missed.",
           FNR, better="lower", **_BINARY_SHARE),
    Metric("lr_positive", "Positive likelihood ratio", "What a flag multiplies the odds of a positive by.",
           LikelihoodRatio(RECALL, FPR, "no negative row is flagged"), **_LIKELIHOOD),
    Metric("lr_negative", "Negative likelihood ratio", "What the lack of a flag multiplies those odds by.",
           LikelihoodRatio(FNR, SPECIFICITY, "every negative row is flagged"), better="lower", **_LIKELIHOOD),
    Metric("selection_rate", "Share flagged", "Share of all rows that are flagged: the selection rate.",
           SELECTION_RATE, tasks=_BINARY, better="neither", is_share=True),
    Metric("pass_rate", "Pass rate", "Share of all rows that are not flagged.",
           PASS_RATE, tasks=_BINARY, better="neither", is_share=True),
    Metric("no_answer_rate", "No answer", "Share of answers that match no class.",
           RowMean(lambda answers: answers.lacks_answer), tasks=_ONE_LABEL, better="lower", is_share=True,
           on_request=True),
    Metric("mcc", "MCC", "Correlation of predictions with the truth: 0 is chance, 1 is perfect.",
           ClassSum(_agreement_terms, _mcc, "the truth or the predictions hold only one class"),
           GUESSING, _ONE_LABEL, bounds=(-1, 1)),
    Metric("mcc", "MCC (macro)", "Correlation of predictions with the truth, averaged over labels.",
           _mean_over_classes(_label_mcc), GUESSING, _MULTILABEL, bounds=(-1, 1)),
    Metric("kappa", "Cohen’s kappa", "Agreement with the truth beyond chance: 0 is none, 1 is perfect.",
           ClassSum(_agreement_terms, _kappa, "the truth and the predictions hold the same single class"),
           GUESSING, _ONE_LABEL, bounds=(-1, 1)),
    Metric("kappa", "Cohen’s kappa (macro)", "Agreement with the truth beyond chance, averaged over labels.",
           _mean_over_classes(_label_kappa), GUESSING, _MULTILABEL, bounds=(-1, 1)),
    Metric("macro_precision", "Macro precision", "Mean precision of the classes; one never predicted counts as 0.",
           _mean_over_classes(lambda counts: ratio(counts.tp, counts.predicted)), GUESSING, is_share=True),
    Metric("macro_recall", "Macro recall", "Mean recall of the classes.", _MACRO_RECALL, GUESSING, is_share=True),
    Metric("macro_f1", "Macro F1", "Mean F1 of the classes.", _mean_over_classes(_class_f1), GUESSING),
    Metric("weighted_precision", "Weighted precision", "Mean precision of the classes, weighted by their rows.",
           _mean_over_classes(lambda counts: ratio(counts.tp, counts.predicted), lambda counts: counts.true),
           GUESSING, is_share=True),
    Metric("weighted_recall", "Weighted recall", "Mean recall of the classes, weighted by their rows: the accuracy.",
           _CORRECT, tasks=_ONE_LABEL, is_share=True),
    Metric("weighted_recall", "Weighted recall", "Share of all true labels that are found; also the micro recall.",
           ClassSum(lambda counts: [counts.tp, counts.true], ratio), GUESSING, _MULTILABEL, is_share=True),
    Metric("weighted_f1", "Weighted F1", "Mean F1 of the classes, weighted by their rows.",
           _mean_over_classes(_class_f1, lambda counts: counts.true), GUESSING),
    Metric("micro_precision", "Micro precision", "Share of all predicted labels that are right.",
           ClassSum(lambda counts: [counts.tp, counts.predicted], ratio, "no label is predicted"),
           GUESSING, _MULTILABEL, is_share=True),
    Metric("micro_recall", "Micro recall", "Share of all true labels that are found.",
           ClassSum(lambda counts: [counts.tp, counts.true], ratio), GUESSING, _MULTILABEL, is_share=True),
    Metric("micro_f1", "Micro F1", "F1 of all classes’ counts together: with one class a row, the accuracy.",
           _CORRECT, tasks=_MULTICLASS),
    Metric("micro_f1", "Micro F1", "F1 of all labels’ counts together.",
           ClassSum(lambda counts: [2 * counts.tp, counts.true + counts.predicted], ratio), GUESSING, _MULTILABEL),
    Metric("samples_precision", "Per-row precision", "Share of a row’s predicted labels that are right, on average.",
           _row_overlap(lambda true, predicted: predicted), tasks=_MULTILABEL, is_share=True),
    Metric("samples_recall", "Per-row recall", "Share of a row’s true labels that are found, on average.",
           _row_overlap(lambda true, predicted: true), tasks=_MULTILABEL, is_share=True),
    Metric("samples_f1", "Per-row F1", "Mean F1 of the rows; one rightly left without labels counts as 1.",
           _row_overlap(lambda true, predicted: (true + predicted) / 2), tasks=_MULTILABEL),
    Metric("hamming_loss", "Hamming loss", "Share of rows predicted wrongly.",
           RowMean(lambda answers: ~answers.correct),
           Known("always guessing the largest class", lambda shares: float(1 - shares.max())),
           _MULTICLASS, better="lower", is_share=True),
    Metric("hamming_loss", "Hamming loss", "Share of all yes-or-no label decisions that are wrong.",
           RowMean(_wrong_labels, intervals.bounded_mean, PAIRED_DIFFERENCES),
           Known("always guessing each label’s majority", lambda shares: float(np.minimum(shares, 1 - shares).mean())),
           _MULTILABEL, better="lower", is_share=True, group_gap=0.02, regression=0.01),
    _top(3),
    _top(5),
    Metric("roc_auc", "ROC AUC", "Chance that a positive row scores above a negative one.",
           _AUC, _COIN, _BINARY, _RANKS, regression=0.03),
    Metric("roc_auc", "Macro ROC AUC", "Chance that a row of a class outscores another row, averaged over classes.",
           _AUC, _COIN, _SEVERAL, _RANKS),
    Metric("gini", "Gini coefficient", "Twice the ROC AUC less 1: 0 is chance, 1 is perfect.",
           RankMean(gini, _AUC.wald), Known(no_skill.RANDOM_ORDER, lambda shares: 0.0), _BINARY, _RANKS,
           bounds=(-1, 1), negligible=lambda reference: min(0.02, 0.1 * (1 - reference))),
    Metric("partial_auc", "Partial AUC", "ROC AUC up to 10% false positives, rescaled so that 0.5 is chance.",
           RankMean(partial_auc), _COIN, _BINARY, _RANKS),
    Metric("average_precision", "Average precision", "Precision averaged over all levels of recall.",
           RankMean(average_precision), Known(no_skill.RANDOM_ORDER, lambda shares: float(shares[1])), _BINARY, _RANKS),
    Metric("average_precision", "Macro average precision", "Precision averaged over levels of recall and classes.",
           RankMean(average_precision), Known(no_skill.RANDOM_ORDER, lambda shares: float(shares[shares > 0].mean())),
           _SEVERAL, _RANKS),
    Metric("ks", "KS statistic", "Widest gap between the two classes’ cumulative score distributions.",
           KolmogorovSmirnov(), Known(no_skill.RANDOM_ORDER, lambda shares: 0.0), _BINARY, _RANKS),
    Metric("log_loss", "Log loss", "Mean surprise at the truth; a confident mistake costs the most.",
           _loss(_log_loss, 3), Known(no_skill.CLASS_SHARES, no_skill.entropy),
           _ONE_LABEL, bounds=(0, math.inf), **_PROBABILITY_LOSS),
    Metric("log_loss", "Log loss", "Mean surprise at the truth, averaged over labels.",
           _loss(_log_loss, 1),
           Known(no_skill.CLASS_SHARES, lambda shares: no_skill.entropy(np.hstack([shares, 1 - shares])) / len(shares)),
           _MULTILABEL, bounds=(0, math.inf), **_PROBABILITY_LOSS),
    Metric("brier", "Brier score", "Mean squared error of the probabilities.",
           _loss(_brier, 0.8), Known(no_skill.CLASS_SHARES, lambda shares: float((shares * (1 - shares)).mean())),
           ("binary", "multilabel"), **_PROBABILITY_LOSS),
    Metric("brier", "Brier score", "Mean squared error of the probabilities, summed over classes.",
           _loss(_brier, 1.5), Known(no_skill.CLASS_SHARES, lambda shares: float(shares @ (1 - shares))),
           _MULTICLASS, bounds=(0, 2), **_PROBABILITY_LOSS),
    Metric("ece", "Calibration error (ECE)", "Mean gap between stated and observed rates, in ten equal groups of rows.",
           CalibrationError(), scales=("probability", "confidence"), better="lower"),
    Metric("oe_ratio", "Observed over expected", "Positives that occurred, over those that the probabilities expect.",
           ObservedOverExpected(), bounds=(0, math.inf), ideal=1, **_OF_CALIBRATION),
    Metric("calibration_intercept", "Calibration intercept", "Log odds that scores lack: above 0, they are too low.",
           LogisticCalibration(of_slope=False), bounds=(-math.inf, math.inf), ideal=0, **_OF_CALIBRATION),
    Metric("calibration_slope", "Calibration slope", "Below 1 the probabilities are too extreme, above 1 too timid.",
           LogisticCalibration(of_slope=True), bounds=(-math.inf, math.inf), ideal=1, **_OF_CALIBRATION),
    Metric("hinge_loss", "Hinge loss", "Mean shortfall from a margin of 1 on the right side.",
           _loss(lambda answers: np.maximum(1 - answers.margin, 0), 2), **_MARGIN_LOSS),
    Metric("perceptron_loss", "Perceptron loss", "Mean distance on the wrong side of 0.",
           _loss(lambda answers: np.maximum(-answers.margin, 0), 2), **_MARGIN_LOSS),
))
# fmt: on
