"""Findings about models' outputs. A broken reference would make any candidate look good, so most apply to all."""

import math
from collections.abc import Callable

from reportgen.result.document import Result
from reportgen.result.model import ModelResult
from reportgen.result.review import Severity
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import capitalised, named, with_interval
from reportgen.review.standing import (
    agreement_of,
    auc_of,
    ceiling,
    defined,
    exceeds,
    is_under,
    occurring,
    reaches,
    taken_for_another,
)
from reportgen.wording import counted, listing, number, percent


def _is_reversed(model: ModelResult) -> bool:
    return is_under(auc_of(model).high, 0.5)


def _ranks_at_chance(model: ModelResult) -> bool:
    auc = auc_of(model)
    return is_under(auc.low, 0.5) and is_under(auc.high, levels.NEAR_CHANCE_AUC)


def _is_constant(model: ModelResult) -> bool:
    return bool(model.scores and model.scores.distinct == 1 and auc_of(model).value in (None, 0.5))


def _each_model(
    result: Result,
    severity: Severity,
    title: str,
    advice: str,
    evidence: Callable[[ModelResult], str | None],
    applies: Callable[[ModelResult], object] = lambda model: model.scores,
) -> list[Raised] | None:
    # Fitted here, outputs cannot have been exported wrongly; and cross-validation puts a useless model below chance.
    models = [model for model in result.models if applies(model) and not result.dataset]
    raised = [
        Raised(
            "warning" if severity == "critical" and model.name != result.candidate else severity,
            title,
            f"For {named(result, model.name)}, {message}" if len(result.models) > 1 else capitalised(message),
            advice,
            model.name,
        )
        for model in models
        if (message := evidence(model))
    ]
    return raised if models else None


@check("reversed-scores", "ranking", "Scores point the right way.", needs="scores that you supply, and two classes")
def reversed_scores(result: Result) -> Outcome:
    def overall(model: ModelResult) -> str | None:
        lower = "rows of a class score lower for it than other rows do"
        if result.positive_class:
            way = "higher" if model.lower_is_positive else "lower"
            lower = f"{named(result, result.positive_class)} rows score {way} than the others"
        are_right = result.positive_class and model.decided_by == "prediction" and exceeds(model.metrics["mcc"].low, 0)
        hint = " Its predictions point the right way, so these may be the other class’s scores." * bool(are_right)
        return f"{lower} ({with_interval(result, 'roc_auc', auc_of(model))}).{hint}" if _is_reversed(model) else None

    def in_part(model: ModelResult) -> str | None:
        aucs = {name: auc for name, each in model.per_class.items() if (auc := each.roc_auc) and auc.value is not None}
        names = [name for name, auc in aucs.items() if ceiling(auc, len(aucs)) < 0.5]
        if _is_reversed(model):
            return None
        if not names:
            return _swapped(result, model)
        shown = [f"{named(result, name)} ({number(aucs[name].value)})" for name in names]
        return f"the AUC is clearly below 0.5 for {listing(shown, 3)}."

    def ranks(model: ModelResult) -> bool:
        return auc_of(model).value is not None

    advice = (
        f"If a lower score means {named(result, result.positive_class)}, add --lower-is-positive. "
        "If they are the other class’s scores, name that one with --positive."
        if result.positive_class
        else "Check which column belongs to which class (--class-score), and that larger means more likely."
    )
    if any(model.lower_is_positive for model in result.models):
        advice = "Leave out --lower-is-positive, or name the other class with --positive."
    whole = _each_model(result, "critical", "The scores are the wrong way round", advice, overall, ranks)
    parts = _each_model(result, "warning", "Some scores are the wrong way round", advice, in_part, ranks)
    return None if whole is None else whole + (parts or [])


def _swapped(result: Result, model: ModelResult) -> str | None:
    """Alike classes rank each other's rows above chance, so only the predictions show a swap of their columns."""
    shares = taken_for_another(result, model) if result.task == "multiclass" else {}
    for (true, said), share in shares.items():
        if min(share, back := shares.get((said, true), 0)) > levels.SWAPPED:
            return (
                f"the classes {named(result, true)} and {named(result, said)} look swapped: each is taken for the "
                f"other, in {percent(share)} and {percent(back)} of its rows."
            )
    return None


@check(
    "mismatched-predictions",
    "classes",
    "Predicted labels point the right way.",
    ("one-class", "reversed-scores"),
    needs="a column of predictions",
)
def mismatched_predictions(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        mcc, auc = model.metrics[name := agreement_of(model)], auc_of(model)
        if mcc.high is None or _is_reversed(model):
            return None
        figures = with_interval(result, name, mcc)
        if mcc.high < 0 and mcc.value is not None and mcc.value <= -0.1:
            return f"the predicted labels are wrong more often than chance would make them ({figures})."
        # Any threshold on scores this good would leave some correlation.
        if result.task == "binary" and model.threshold is None and exceeds(auc.low, 0.75) and mcc.high < 0.1:
            return (
                f"the scores rank well (AUC {number(auc.value)}), but the predicted labels do not follow ({figures})."
            )
        return None

    title = "The predictions do not match the truth"
    advice = "Check that both columns code the classes alike, and that their rows are in the same order."
    return _each_model(result, "critical", title, advice, evidence, lambda model: model.decided_by == "prediction")


@check("mismatched-scores", "ranking", causes=("constant-scores",), needs="scores of two classes beside predictions")
def mismatched_scores(result: Result) -> Outcome:
    """Scores that some threshold turns into these predictions have an AUC of at least recall times specificity."""

    def evidence(model: ModelResult) -> str | None:
        auc, rates = auc_of(model), [model.metrics[name].low for name in ("recall", "specificity")]
        if None in rates or _is_reversed(model) or not is_under(auc.high, math.prod(map(defined, rates))):
            return None
        figures = [with_interval(result, name, model.metrics[name]) for name in ("balanced_accuracy", "roc_auc")]
        return "the predictions are good ({}), but the scores rank too poorly to have given them ({}).".format(*figures)

    def has_both(model: ModelResult) -> bool:
        return result.task == "binary" and bool(model.scores) and model.decided_by in ("prediction", "largest-score")

    advice = "Check that the scores are this model’s, and comparable between rows. Export its probabilities."
    return _each_model(result, "warning", "The scores do not match the predictions", advice, evidence, has_both)


@check("constant-scores", "ranking", "Scores vary from row to row.", needs="scores that you supply", needs_labels=False)
def constant_scores(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        if not model.scores or not _is_constant(model) or result.input.rows < 2:
            return None
        return f"all {counted(result.input.rows, 'row')} score {number(model.scores.lowest)}, so they rank nothing."

    advice = "Check that the right column was exported, and that the model was fitted and gets its features."
    return _each_model(result, "critical", "Every row has the same score", advice, evidence)


@check("hard-scores", "ranking", needs="scores that you supply")
def hard_scores(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        if not model.scores or _is_constant(model) or model.scores.distinct > 2:
            return None
        is_hard = {model.scores.lowest, model.scores.highest} <= {0, 1}
        return "every score is 0 or 1, so the curves have one point and there is no threshold to choose." * is_hard

    advice = "Export probabilities or margins (predict_proba, not predict)."
    return _each_model(result, "warning", "The scores are only labels", advice, evidence)


@check("probabilities-not-normalised", "ranking", needs="scores that you supply")
def not_normalised(result: Result) -> Outcome:
    def evidence(model: ModelResult) -> str | None:
        rows = counted(model.unnormalised_rows, "row")
        message = f"the scores of {rows} miss a sum of 1. They are ranked as they are, without log loss or calibration."
        return message if model.unnormalised_rows else None

    advice = "Check that no class’s column is missing; normalise the rows if they are meant as probabilities."
    return _each_model(result, "warning", "Per-class scores do not sum to 1", advice, evidence)


@check(
    "suspiciously-perfect",
    "classes",
    "The results are not too good to be true.",
    ("label-giveaway", "split-leakage", "evaluated-on-training-data"),
    needs="two classes in data of your own",
)
def suspiciously_perfect(result: Result) -> Outcome:
    if len(occurring(result)) < (1 if result.task == "multilabel" else 2) or (result.dataset and result.dataset.credit):
        return None
    return [
        Raised(
            "warning",
            "The results look too good",
            f"{named(result, model.name) if len(result.models) > 1 else 'The model'} is all but flawless on "
            f"{counted(result.input.rows, 'row')} ({with_interval(result, name, model.metrics[name])}), "
            "which real tasks rarely allow.",
            "Check that no feature gives the label away, and that these rows were not trained on.",
            model.name,
        )
        for model in ([result.model()] if result.dataset else result.models)
        if (name := _flawless_metric(result, model))
    ]


def _flawless_metric(result: Result, model: ModelResult) -> str | None:
    def is_flawless(metric: str, value: float, low: float) -> bool:
        figure = model.metrics.get(metric)
        return bool(figure and reaches(figure.value, value) and reaches(figure.low, low))

    if result.task != "multiclass" and is_flawless("roc_auc", *levels.FLAWLESS_AUC):
        return "roc_auc"
    if is_flawless("balanced_accuracy", *levels.FLAWLESS_BALANCED_ACCURACY) and model.metrics["mcc"].value is not None:
        return "balanced_accuracy"
    return None


# What makes a reference unfit to measure against.
_UNFIT = (
    (reversed_scores, "the reference’s scores are the wrong way round"),
    (constant_scores, "the reference gives every row the same score"),
    (mismatched_predictions, "the reference’s predictions do not match the truth"),
    (suspiciously_perfect, "the reference’s results look too good to be true"),
)


def fault_of_reference(result: Result) -> str | None:
    """One that the candidate does not share."""
    for test, fault in _UNFIT:
        models = {each.model for each in test.run(result) or ()}
        if result.reference in models and result.candidate not in models:
            return fault
    at_chance = {model.name for model in result.models if not result.dataset and _ranks_at_chance(model)}
    is_unfit = result.reference in at_chance and result.candidate not in at_chance
    return "the reference’s scores rank no better than chance, as if they were of other rows" if is_unfit else None
