"""The models' figures on each fold and on the training rows, at the thresholds in use."""

import math

import numpy as np

from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.passes import count, take_census
from reportgen.analysis.counting.plan import Plan
from reportgen.result.model import FoldSpread, MetricSpread, Training
from reportgen.rows.crossing import by_folds
from reportgen.rows.predictions import Predictions


def spreads(plan: Plan, predictions: Predictions) -> dict[int, FoldSpread]:
    """Returns each model's, where there are folds or repeats."""
    if not (resampling := predictions.description.resampling):
        return {}
    folds = by_folds(predictions, resampling)
    census = take_census(folds, plan.options)
    own = plan.beside(folds.description, census).by_groups(folds.description, census)
    figures, by_model = count(folds, own, census), {}
    for model in range(len(plan.models)):
        by_fold = [figures.of(model, group) for group in figures.groups(0).values()]
        found = {name: _spread([each.value(name) for each in by_fold]) for name in by_fold[0].metrics}
        defined = {name: each for name, each in found.items() if each}
        by_model[model] = FoldSpread(resampling.over, len(by_fold), defined)
    return by_model


def _spread(values: list[float | None]) -> MetricSpread | None:
    defined = [float(value) for value in values if value is not None and math.isfinite(value)]
    if len(defined) < 2:
        return None
    return MetricSpread(float(np.mean(defined)), float(np.std(defined, ddof=1)), tuple(defined))


def on_training_rows(training: Figures, model: int) -> Training:
    own = training.of(model)
    name = "accuracy" if own.value("roc_auc") is None else "roc_auc"
    return Training(training.description.input.rows, name, own.estimate(name), own.of_metrics())
