"""The models' figures on each fold and on the training rows, at the thresholds in use."""

import math
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from reportgen.analysis.census import count_census
from reportgen.analysis.outcomes import Tallies, count_outcomes
from reportgen.analysis.plan import Plan, plan_beside
from reportgen.analysis.samples import subsets_of
from reportgen.result.model import FoldSpread, MetricSpread, ModelResult, Training
from reportgen.rows.predictions import Batch, Predictions, SliceColumn


def with_other_rows(
    models: list[ModelResult], plan: Plan, training: Predictions | None, resampled: Predictions
) -> list[ModelResult]:
    trained = _training(plan, training) if training else [None] * len(models)
    spreads = _spreads(plan, resampled) if resampled.description.resampling else [None] * len(models)
    return [
        msgspec.structs.replace(model, training=own, spread=spread)
        for model, own, spread in zip(models, trained, spreads, strict=True)
    ]


def _count_folds(plan: Plan, batch: Batch) -> Tallies:
    assert batch.fold is not None
    return count_outcomes(plan, replace(batch, groups=(batch.fold,), cluster=None))


def _spreads(plan: Plan, predictions: Predictions) -> list[FoldSpread | None]:
    """The folds are the groups of one slice column."""
    resampling = predictions.description.resampling
    assert resampling
    folds = SliceColumn(resampling.over, tuple(map(str, range(resampling.count))), named=True)
    description = replace(predictions.description, slice_columns=(folds,), clusters=0)
    census = predictions.reduce(partial(count_census, description, plan.costs))
    own = plan_beside(plan, description, census)
    subsets = subsets_of(own, census, predictions.reduce(partial(_count_folds, own)))
    spreads: list[FoldSpread | None] = []
    for model in range(len(plan.models)):
        by_fold = [subset.of(model) for place, subset in subsets.items() if place]
        values = {name: [figures.fit(name).value for figures in by_fold] for name in by_fold[0].metrics}
        metrics = {name: found for name, each in values.items() if (found := _spread(each))}
        spreads.append(FoldSpread(resampling.over, len(by_fold), metrics))
    return spreads


def _spread(values: list[float | None]) -> MetricSpread | None:
    defined = [float(value) for value in values if value is not None and math.isfinite(value)]
    if len(defined) < 2:
        return None
    return MetricSpread(float(np.mean(defined)), float(np.std(defined, ddof=1)), tuple(defined))


def _training(plan: Plan, training: Predictions) -> list[Training | None]:
    """For each model its AUC, or else its accuracy."""
    metrics = {name: metric for name, metric in plan.metrics.items() if name in ("roc_auc", "accuracy")}
    census = training.reduce(partial(count_census, training.description, plan.costs))
    own = plan_beside(replace(plan, metrics=metrics), training.description, census)
    overall = subsets_of(own, census, training.reduce(partial(count_outcomes, own)))[None]
    found: list[Training | None] = []
    for figures in map(overall.of, range(len(plan.models))):
        name = "roc_auc" if "roc_auc" in figures.metrics and figures.fit("roc_auc").value is not None else "accuracy"
        found.append(Training(training.description.input.rows, name, figures.estimate(name)))
    return found
