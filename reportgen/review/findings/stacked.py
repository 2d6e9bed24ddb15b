"""Findings about folds, and about raw answers."""

from statistics import fmean, median

from reportgen.result.document import Result
from reportgen.result.model import MetricSpread, ModelResult
from reportgen.result.review import Severity
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import metric_name, metric_value, named
from reportgen.review.standing import auc_of, defined, key_figure
from reportgen.stats.intervals import error_of_mean, margins
from reportgen.wording import counted, listing, percent, quoted


def _fold_aucs(model: ModelResult) -> MetricSpread | None:
    return model.spread.metrics.get("roc_auc") if model.spread else None


def pooling_loss(result: Result, model: ModelResult) -> float:
    """By how much the mean AUC of the folds exceeds that of their pooled rows."""
    within, pooled = _fold_aucs(model), auc_of(model).value
    if not within or pooled is None or (result.dataset and result.dataset.protocol.validation != "cv"):
        return 0.0
    # A fitted model's figures pool only the first repeat.
    folds = max(1, len(within.values) // (result.dataset.protocol.repeats if result.dataset else 1))
    return max(0.0, min(within.mean, fmean(within.values[:folds])) - pooled)


def _is_lowered(result: Result, model: ModelResult, within: MetricSpread) -> bool:
    """On one scale, both estimate the same from the same rows, and differ by less than the mean's own noise."""
    noise = error_of_mean(within.sd, len(within.values))
    return pooling_loss(result, model) >= max(levels.POOLING_LOSS, noise) and within.mean > 0.5 + 2 * noise


@check("pooling-lowers-auc", "data", needs="scores in folds or repeats")
def pooling_lowers_auc(result: Result) -> Outcome:
    lowered = [
        (model, model.spread, within)
        for model in result.models
        if model.spread and (within := _fold_aucs(model)) and _is_lowered(result, model, within)
    ]
    if not lowered:
        return [] if result.model().spread and result.model().scores else None
    model, spread, within = max(lowered, key=lambda each: (each[0].name == result.candidate, each[2].mean))
    pooled, mean = (metric_value(result, "roc_auc", value) for value in (model.metrics["roc_auc"].value, within.mean))
    whose = f"The AUC of {named(result, model.name)}" if result.models[1:] else "The AUC"
    others = [named(result, each.name) for each, _, _ in lowered if each is not model]
    own = _fold_aucs(result.model())
    return [
        Raised(
            "warning" if model.name == result.candidate or (own and within.mean > own.mean) else "note",
            f"Pooling the {spread.over} lowers the AUC",
            f"{whose} is {mean} on average within the {spread.count} {spread.over}, but {pooled} over all their rows, "
            "because each scores on a scale of its own."
            + (f" The same goes for {listing(others, 3)}." if others else ""),
            "Go by the mean for how well one fitted model ranks. No one threshold suits them all.",
            model.name,
        )
    ]


@check("marked-as-training", "data", needs="a column that marks a split")
def marked_as_training(result: Result) -> Outcome:
    if result.input.split != "training":
        return [] if result.input.split else None
    column = result.input.columns["split"][0]
    message = f"{quoted(column)} marks them all so. If the model was fitted to them, the figures flatter it."
    advice = "Evaluate on rows that were held out. If these were, drop that column or mute this finding."
    return [Raised("warning", "These rows are marked as training rows", message, advice)]


@check("unstable-repeats", "data", "No repeat is far behind the others.", needs="repeats")
def unstable_repeats(result: Result) -> Outcome:
    model = result.model()
    name = "roc_auc" if "roc_auc" in model.metrics else "accuracy"
    if not (spread := model.spread) or spread.over != "repeats" or not (found := spread.metrics.get(name)):
        return None
    (worst, *others), noise = sorted(found.values), max(margins(model.metrics[name])) * spread.count**0.5
    # One repeat's margin of error is at most that of all, times the root of their number.
    if max(median(others) - worst, others[-1] - median([worst, *others[:-1]])) < max(levels.UNSTABLE_REPEAT, 2 * noise):
        return []
    lowest, highest = (metric_value(result, name, each) for each in (worst, others[-1]))
    message = f"Over the {spread.count} repeats, its {metric_name(result, name)} runs from {lowest} to {highest}."
    advice = "The pooled figures describe no one run. Find out why the runs differ, and judge the one that you ship."
    return [Raised("warning", "The repeats differ widely", message, advice, model.name)]


@check("no-answer", "classes", "Every answer matches a class.", needs="raw answers (--free-text)")
def no_answer(result: Result) -> Outcome:
    """Of every model, since answers that could not be read make any of them look worse than it is."""
    rates = {each.name: defined(found.value) for each in result.models if (found := each.metrics.get("no_answer_rate"))}
    if not (answers := result.input.answers) or not rates:
        return None
    wrong = "as wrong" if result.task != "binary" else "as the wrong one of the two classes"
    columns = result.input.columns.get("prediction", ("COL",))
    column_of, raised = dict(zip((each.name for each in result.models), columns, strict=False)), []
    for model in sorted(filter(rates.get, rates), key=lambda name: -rates[name]):
        whose = f" of {named(result, model)}" if len(result.models) > 1 else ""
        given = f"{counted(result.input.rows, 'answer')}{whose}"
        message = f"Of the {given}, {percent(rates[model])} spell no class, and count {wrong}."
        advice = "Constrain the output, or map a recurring answer with --relabel."
        advice += "" if answers.unmatched else f" To list them, add --show {column_of.get(model, columns[-1])}."
        severity: Severity = "warning" if rates[model] >= levels.MANY_UNANSWERED else "note"
        figure = key_figure(result, "no_answer_rate", model=model)
        raised.append(Raised(severity, f"Some answers{whose} match no class", message, advice, model, figure=figure))
    return raised
