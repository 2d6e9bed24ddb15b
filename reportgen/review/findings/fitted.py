"""Findings about models that reportgen fitted itself, and about overfitting."""

from reportgen.result.dataset import FittedModel
from reportgen.result.document import Result
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.findings.stacked import pooling_loss
from reportgen.review.phrases import metric_name, metric_value, named
from reportgen.review.standing import concern, defined
from reportgen.wording import count, counted, listing, percent, quoted, requoted

_FITTED = "models that reportgen fits"


@check(
    "evaluated-on-training-data", "data", "Every figure is from rows that the model was not fitted to.", needs=_FITTED
)
def evaluated_on_training_data(result: Result) -> Outcome:
    if result.dataset is None:
        return None
    if result.dataset.protocol.validation != "training":
        return []
    return [
        Raised(
            "warning",
            "Nothing was held out",
            f"All figures are from the {counted(result.input.rows, 'row')} that were also used for fitting, so they "
            "reward memory and overstate what new data will give.",
            "Leave out --validate training to cross-validate.",
        )
    ]


@check("label-giveaway", "data", needs=_FITTED)
def label_giveaway(result: Result) -> Outcome:
    if result.dataset is None:
        return None
    return [
        Raised(
            "critical",
            "A feature gives the label away",
            f"{quoted(found.column)} alone gets {percent(found.accuracy)} of held-out rows right, where guessing the "
            f"majority gets {percent(found.majority_share)}.",
            "If it is only known once the label is, remove the column, or name the others with --feature.",
            column=found.column,
        )
        for found in result.dataset.profile.giveaways
    ]


@check("split-leakage", "data", needs=_FITTED)
def split_leakage(result: Result) -> Outcome:
    if not (message := concern(result, "leakage")):
        return [] if result.dataset else None
    is_marked = result.dataset is not None and result.dataset.protocol.validation == "split"
    split = (
        "Redraw the split so that each case stays on one side"
        if is_marked
        else "Mark a split that keeps each case on one side (--split)"
    )
    advice = f"{split}, or keep one row per case."
    return [Raised("warning", "The models have seen some of their held-out cases", requoted(message), advice)]


@check("model-failed", "data", needs=_FITTED)
def model_failed(result: Result) -> Outcome:
    if result.dataset is None:
        return None
    return [
        Raised(
            "warning",
            "A model could not be fitted",
            f"{quoted(failed.name)} is missing from the results: {failed.reason}.",
            "Change its parameters, as in --model NAME:key=value.",
            failed.name,
        )
        for failed in result.dataset.failed
    ]


@check("not-converged", "data", "Every fit converged.", needs=_FITTED)
def not_converged(result: Result) -> Outcome:
    if result.dataset is None:
        return None
    stopped = [model for model in result.dataset.models if model.unconverged_fits]
    if not stopped:
        return []
    fits = [
        f"{quoted(model.name)} in {count(model.unconverged_fits)} of {counted(model.fits, 'fit')}" for model in stopped
    ]
    remedy = "Leave out --no-scale, or raise" if not result.dataset.protocol.scaled else "Raise"
    return [
        Raised(
            "warning",
            f"{counted(len(stopped), 'model')} did not converge" if len(stopped) > 1 else "A model did not converge",
            f"The solver stopped before it had settled, for {listing(fits, 3)}. The figures may understate what "
            f"{'it' if len(stopped) == 1 else 'they'} can do.",
            f"{remedy} the limit on iterations, as in --model logistic:max_iter=10000.",
            stopped[0].name if len(stopped) == 1 else None,
        )
    ]


@check(
    "overfit",
    "data",
    "No model is held back by doing far better on its training rows than on held-out ones.",
    ("baseline-not-beaten",),
    needs="both training rows and held-out ones",
)
def overfit(result: Result) -> Outcome:
    if result.dataset is None:
        return _supplied_overfit(result)
    if result.dataset.protocol.validation == "training":
        return None
    # A forest always knows its training rows, which is no fault while it keeps up with the leader.
    keeping_up = result.ranking.leaders[result.ranking.metric].tied if result.ranking else ()
    memorisers = [each for each in result.dataset.models if each.name not in keeping_up and _memorises(result, each)]
    if not memorisers:
        return []
    worst = max(
        memorisers, key=lambda model: (model.name == result.candidate, model.training - defined(model.held_out))
    )
    training, held_out = (metric_value(result, worst.metric, value) for value in (worst.training, worst.held_out))
    others = [quoted(model.name) for model in memorisers if model is not worst]
    return [
        Raised(
            "warning" if worst.name == result.candidate else "note",
            f"{quoted(worst.name)} memorises its training rows",
            f"Its {metric_name(result, worst.metric)} is {training} on them and {held_out} on held-out rows."
            + (f" The same goes for {listing(others, 3)}." if others else ""),
            "The held-out figures already allow for this. More rows or stronger regularisation may raise them.",
            worst.name,
        )
    ]


def _supplied_overfit(result: Result) -> Outcome:
    trained = [(model, model.training) for model in result.models if model.training]
    raised = []
    for model, training in trained:
        own, judged = training.estimate, model.metrics.get(training.metric)
        if not judged or own.value is None or own.low is None or judged.value is None or judged.high is None:
            continue
        lift = pooling_loss(result, model) if training.metric == "roc_auc" else 0
        if own.value - judged.value - lift >= levels.OVERFIT and own.value > judged.high and own.low > judged.value:
            there, here = (metric_value(result, training.metric, value) for value in (own.value, judged.value))
            who = named(result, model.name) if result.models[1:] else "The model"
            raised.append(
                Raised(
                    "warning" if model.name == result.candidate else "note",
                    f"{who} does far better on its training rows",
                    f"Its {metric_name(result, training.metric)} is {there} on the "
                    f"{counted(training.rows, 'training row')} and {here} on the {result.input.split} rows.",
                    "The figures here leave the training rows out. More rows or stronger regularisation may raise "
                    "them, unless the two sets differ in kind.",
                    model.name,
                )
            )
    return sorted(raised, key=lambda each: each.model != result.candidate)[:3] if trained else None


def _memorises(result: Result, model: FittedModel) -> bool:
    """By enough to matter, and beyond the noise of the held-out figure."""
    held_out = result.model(model.name).metrics.get(model.metric)
    if model.held_out is None or held_out is None or held_out.high is None:
        return False
    # Cross-validation puts a model that learns nothing below chance, which is no sign of memory.
    chance = 0.5 if model.metric == "roc_auc" else defined(result.baseline.accuracy.value)
    # Pooling folds whose scores differ in scale lowers the AUC, which is no sign of memory either.
    lift = pooling_loss(result, result.model(model.name)) if model.metric == "roc_auc" else 0
    return (
        model.training - max(model.held_out + lift, chance) >= levels.OVERFIT and model.training > held_out.high + lift
    )
