"""The headline figures: those on the first page, which a history also watches."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.result.base import Task
from reportgen.result.model import ModelResult
from reportgen.stats.metrics.catalogue import BUILT_IN
from reportgen.stats.metrics.metric import Metric, MetricSet
from reportgen.wording import listing, quoted

_MOST = 8
# A figure that is chosen by its clinical name goes by that name throughout the report.
_CLINICAL = {"sensitivity": ("recall", "Sensitivity"), "ppv": ("precision", "Positive predictive value")}
# The first six of these that have a value.
_HEADLINES: dict[Task, tuple[str, ...]] = {
    "binary": ("roc_auc", "average_precision", "precision", "recall", "f1", "accuracy", "balanced_accuracy", "mcc"),
    "multiclass": (
        "accuracy",
        "top_5_accuracy",
        "balanced_accuracy",
        "macro_f1",
        "no_answer_rate",
        "mcc",
        "roc_auc",
        "log_loss",
    ),
    "multilabel": ("micro_f1", "macro_f1", "accuracy", "hamming_loss", "roc_auc", "average_precision"),
}
# Precision and F1 say nothing where every row has the same class.
_OF_ONE_CLASS = "accuracy", "recall", "specificity", "fnr", "fpr", "log_loss", "brier"


def chosen_headlines(typed: Sequence[str], metrics: MetricSet) -> tuple[tuple[str, ...], MetricSet]:
    """The names that the key `headline` gives, and the run's metrics under the titles that it implies."""
    words = [word for each in typed for word in each.replace(",", " ").split()]
    known = {each.name: each for each in metrics}
    names = []
    for word in words:
        name, title = _CLINICAL.get(word.lower(), (word if word in known else word.lower(), None))
        if name not in known:
            hint = did_you_mean({"auc": "roc_auc"}.get(name, name), [*known, *_CLINICAL])
            raise ReportgenError(f"headline: '{word}' is not a metric.{hint}")
        names.append(name)
        metrics = metrics.including(replace(known[name], title=title)) if title else metrics
    if len(set(names)) > _MOST:
        raise ReportgenError(f"headline names {len(set(names))} figures, and the first page has room for {_MOST}.")
    return tuple(dict.fromkeys(names)), metrics


def headlines(task: Task, model: ModelResult, metrics: dict[str, Metric], chosen: tuple[str, ...]) -> tuple[str, ...]:
    if lacking := [name for name in chosen if name not in model.metrics]:
        raise ReportgenError(
            f"headline: {quoted(model.name)} has no {listing(lacking)} in this {task} task. "
            f"Choose from {listing(list(model.metrics), len(model.metrics))}."
        )
    return chosen or _usual(task, model, metrics)


def _usual(task: Task, model: ModelResult, metrics: dict[str, Metric]) -> tuple[str, ...]:
    """What decides, and what the user brought, come first."""
    has_one_class = task == "binary" and not all(each.support for each in model.per_class.values())
    built_in = {each.name for each in BUILT_IN}
    leading = [name for name, each in metrics.items() if each.decides or each.is_measure or name not in built_in][:3]
    usual = _OF_ONE_CLASS if has_one_class else _HEADLINES[task]
    leading += ["mean_absolute_error"] if model.grading else []
    if any(metrics[name].is_measure for name in leading):  # a price means little before the figure that it buys
        leading.insert(sum(metrics[name].decides for name in leading), usual[0])
    present = [name for name in dict.fromkeys((*leading, *usual)) if name in model.metrics]
    defined = [name for name in present if model.metrics[name].value is not None]
    return tuple(defined[:6] if len(defined) >= 3 else present[:4])
