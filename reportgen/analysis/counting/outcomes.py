"""The second pass: what each model got right and wrong, on all rows and in each slice."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from reportgen.analysis.counting.census import truth_of, units_of
from reportgen.analysis.counting.mistakes import MistakeTally, count_got_instead, count_mistakes
from reportgen.analysis.counting.plan import ModelPlan, Plan, needing
from reportgen.analysis.counting.rule import NATURAL_THRESHOLD
from reportgen.rows.predictions import Batch
from reportgen.stats.answers import EPSILON, Answers, one_against_rest
from reportgen.stats.forecasts import FORECAST_KEYS
from reportgen.stats.metrics.metric import Metric
from reportgen.stats.scores import EXACT_SCORES, BinRanges, ScoreTally, locate
from reportgen.stats.tally import Additive, Cells, Moments, amounts_by, row_amounts


@dataclass(frozen=True)
class Outcomes(Additive):
    """All that metrics are derived from, for each group of one column. All rows together are a single group."""

    cells: Cells
    means: dict[str, Moments]
    bins: tuple[np.ndarray, ...]  # per ranked class: amounts by group, score bin and membership
    forecasts: Cells | None = None


@dataclass(frozen=True)
class ModelTally(Additive):
    overall: Outcomes
    slices: tuple[Outcomes | None, ...]
    bin_ranges: tuple[BinRanges, ...]
    mistakes: MistakeTally
    clipped_rows: float
    confidence: ScoreTally | None  # multiclass: right and wrong rows by the predicted class's score
    scores_by_prediction: BinRanges | None  # binary, where a column holds the predictions
    against_majority: np.ndarray | None  # multilabel: by 2 × the baseline is right + the model is right
    got_instead: Any  # multilabel: see `count_got_instead`
    error_costs: np.ndarray  # in total, of the false positives and of the false negatives
    deferred: np.ndarray | None  # by true class, the weight of the rows that go to a person


@dataclass(frozen=True)
class Tallies(Additive):
    models: tuple[ModelTally, ...]
    group_rows: tuple[np.ndarray, ...]  # per slice column: by group, the rows that are not and are positive


def count_outcomes(plan: Plan, batch: Batch) -> Tallies:
    description = plan.description
    groups = [column.astype(np.int64) for column in batch.groups[: len(description.slice_columns)]]
    positive = truth_of(batch, description) if description.task == "binary" else 0
    return Tallies(
        models=tuple(_count_model(plan, model, batch, groups) for model in plan.models),
        group_rows=tuple(
            amounts_by(index * 2 + positive, 2 * len(column.values), row_amounts(None, batch.count)).reshape(-1, 2)
            for index, column in zip(groups, description.slice_columns, strict=True)
        ),
    )


def _count_model(plan: Plan, model: ModelPlan, batch: Batch, groups: list[np.ndarray]) -> ModelTally:
    answers, rows = plan.answers(model, batch), row_amounts(batch.weight, batch.count)
    counter = _Counter(answers, rows, model)
    bins, ranges = [], []
    for index, edges in enumerate(model.class_edges):
        scores, is_member = one_against_rest(answers.truth, answers.scores, index)
        located = locate(edges, scores)
        bins.append(amounts_by(located * 2 + is_member, 2 * len(edges), rows).reshape(-1, 1, len(edges), 2))
        ranges.append(BinRanges.count(located, len(edges), scores))

    confidence = scores_by_prediction = against_majority = None
    if answers.task == "multiclass" and model.info.scale:
        probabilities = model.info.scale in ("probability", "confidence")
        confidence = ScoreTally.count(answers.confidence, answers.correct, rows, probabilities, EXACT_SCORES)
    if answers.task == "binary" and model.info.scale and model.rule.by == "prediction":
        scores_by_prediction = BinRanges.count(answers.predicted.astype(np.int64), 2, answers.scores)
    if answers.task == "multilabel":
        baseline_right = (answers.truth == plan.majority_labels).all(axis=1)
        against_majority = units_of(batch, plan.description).amounts_by(2 * baseline_right + answers.correct, 4)
    error_costs: np.ndarray = np.zeros(2)
    if plan.costs.given:
        error_costs = _by_class(answers, plan.costs.of_rows(batch, answers.truth) * ~answers.correct, rows)
    cut = NATURAL_THRESHOLD.get(model.info.scale or "", 0) if model.rule.threshold is None else model.rule.threshold
    reference = (
        plan.answers(plan.models[plan.pair[0]], batch) if plan.pair and plan.pair[1] == model.rule.model else None
    )
    return ModelTally(
        overall=counter.outcomes(model.metrics, None, 1, bins),
        slices=tuple(
            counter.by_group(metrics, index, len(column.values)) if metrics else None
            for metrics, index, column in zip(model.slices, groups, plan.description.slice_columns, strict=True)
        ),
        bin_ranges=tuple(ranges),
        mistakes=count_mistakes(answers, batch, cut, reference),
        clipped_rows=_clipped_rows(answers, batch.count) if "log_loss" in model.metrics else 0,
        confidence=confidence,
        scores_by_prediction=scores_by_prediction,
        against_majority=against_majority,
        got_instead=count_got_instead(answers, rows) if answers.task == "multilabel" else None,
        error_costs=error_costs,
        deferred=None if answers.deferred is None else _by_class(answers, answers.deferred, rows),
    )


def _by_class(answers: Answers, values: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    return np.bincount(answers.truth, values * (1.0 if rows is None else rows[0]), answers.classes)


def _clipped_rows(answers: Answers, count: np.ndarray | None) -> float:
    """Only a clip from below changes a loss by anything that could be seen."""
    clipped = (answers.score_of_truth < EPSILON).reshape(len(answers.truth), -1).any(axis=1)
    return float(clipped.sum() if count is None else count[clipped].sum())


class _Counter:
    """Counts one model's batch by any grouping, working out each row's values only once."""

    def __init__(self, answers: Answers, rows: np.ndarray | None, model: ModelPlan) -> None:
        self.answers, self.rows, self.slice_edges, self.grid = answers, rows, model.slice_edges, model.logit_grid
        self.values = cache(lambda formula: formula.row_values(answers))

    def cells(self, groups: np.ndarray | None, size: int) -> Cells:
        keys, rows, classes = self.answers.cells, self.rows, self.answers.classes
        per_group = classes * (4 if keys.ndim == 2 else classes)
        if groups is not None:
            keys = (keys.T + groups * per_group).T
        if keys.ndim == 2 and rows is not None:
            rows = np.repeat(rows, classes, axis=1)
        return Cells.count(keys.ravel(), size * per_group, rows)

    def outcomes(
        self, metrics: dict[str, Metric], groups: np.ndarray | None, size: int, bins: list[np.ndarray]
    ) -> Outcomes:
        moments = cache(lambda formula: Moments.count(self.values(formula), groups, size, self.rows))
        means = {name: moments(metric.formula) for name, metric in needing(metrics, "moments").items()}
        forecasts = None
        if needing(metrics, "forecasts"):
            keys, terms = self._forecast_rows
            keys = keys if groups is None else keys + groups * FORECAST_KEYS
            forecasts = Cells.count(keys, size * FORECAST_KEYS, terms)
        return Outcomes(self.cells(groups, size), means, tuple(bins), forecasts)

    def by_group(self, metrics: dict[str, Metric], groups: np.ndarray, size: int) -> Outcomes:
        bins = []
        if needing(metrics, "ranking"):
            for edges, keys in zip(self.slice_edges, self._slice_keys, strict=True):
                per_group = 2 * len(edges)
                amounts = amounts_by(groups * per_group + keys, size * per_group, self.rows)
                bins.append(amounts.reshape(-1, size, len(edges), 2))
        return self.outcomes(metrics, groups, size, bins)

    @cached_property
    def _forecast_rows(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.grid
        return self.grid.rows(self.answers.scores, self.answers.truth, self.rows)

    @cached_property
    def _slice_keys(self) -> list[np.ndarray]:
        columns = (one_against_rest(self.answers.truth, self.answers.scores, k) for k in range(len(self.slice_edges)))
        return [
            locate(edges, scores) * 2 + is_member
            for edges, (scores, is_member) in zip(self.slice_edges, columns, strict=True)
        ]
