"""The models' figures on each fold and on the training rows, at the thresholds in use."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis.counting.passes import count, recount, take_census
from reportgen.analysis.counting.plan import Plan
from reportgen.result.model import FoldSpread, MetricSpread, Training
from reportgen.rows.crossing import by_folds
from reportgen.rows.predictions import Predictions


def spreads(plan: Plan, predictions: Predictions) -> Iterator[FoldSpread | None]:
    """Yields each model's, or None without folds or repeats."""
    if not (resampling := predictions.description.resampling):
        yield from [None] * len(plan.models)
        return
    folds = by_folds(predictions, resampling)
    census = take_census(folds, plan.options)
    own = replace(plan.beside(folds.description, census), gates=()).by_groups(folds.description, census)
    figures = count(folds, own, census)
    for model in range(len(plan.models)):
        by_fold = [figures.of(model, group) for group in figures.groups(0).values()]
        found = {name: _spread([each.value(name) for each in by_fold]) for name in by_fold[0].metrics}
        yield FoldSpread(resampling.over, len(by_fold), {name: each for name, each in found.items() if each})


def _spread(values: list[float | None]) -> MetricSpread | None:
    defined = [float(value) for value in values if value is not None and math.isfinite(value)]
    if len(defined) < 2:
        return None
    return MetricSpread(float(np.mean(defined)), float(np.std(defined, ddof=1)), tuple(defined))


def on_training_rows(plan: Plan, training: Predictions | None) -> Iterator[Training | None]:
    """Yields each model's figures; None without such rows."""
    if not training:
        yield from [None] * len(plan.models)
        return
    figures = recount(training, plan)
    for own in map(figures.of, range(len(plan.models))):
        name = "accuracy" if own.value("roc_auc") is None else "roc_auc"
        yield Training(training.description.input.rows, name, own.estimate(name), own.of_metrics())
