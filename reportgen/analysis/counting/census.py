"""The first pass: class sizes and scores, which thresholds and bins are then chosen from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.thresholds.costs import Costs
from reportgen.errors import ReportgenError
from reportgen.rows.predictions import Batch, Description, ModelInfo
from reportgen.stats.answers import one_against_rest
from reportgen.stats.costs import scaled
from reportgen.stats.ranking import Ranked
from reportgen.stats.scores import EXACT_SCORES, ScoreTally
from reportgen.stats.tally import Additive, Units, amounts_by, row_amounts

# However many classes share the budget of distinct scores, each keeps this many of its own rows' apart.
_EXACT_PER_CLASS = 1 << 14
# A comparison multiplies two variances, and so takes weights to the eighth power.
_LIGHTEST_CLASS = 1e-30


@dataclass(frozen=True)
class ModelScores(Additive):
    pooled: ScoreTally | None  # binary; or multilabel, all labels together
    # Per class, the scores of its own rows alone. The next pass counts the other rows between them,
    # which is as exact as keeping every score and takes rows, not rows × classes.
    members: tuple[ScoreTally, ...] = ()
    costs: ScoreTally | None = None  # where they vary: `pooled`, with each weight times the row's cost

    @cached_property
    def ranked(self) -> Ranked:
        assert self.pooled
        return Ranked.of(self.pooled)


@dataclass(frozen=True)
class Census(Additive):
    total: np.ndarray
    classes: np.ndarray
    class_rows: np.ndarray
    models: tuple[ModelScores, ...]
    stakes: np.ndarray  # binary: Σ w · cost to the powers 1 to 3 by class, if every row were wrong
    validation: "Census | None" = None  # of the rows that choose thresholds, where those are others

    @property
    def shares(self) -> np.ndarray:
        return self.classes[0] / self.total[0]


def truth_of(batch: Batch, description: Description) -> np.ndarray:
    return batch.truth == description.positive if description.task == "binary" else batch.truth


def units_of(batch: Batch, description: Description, most: int | None = None) -> Units:
    """With more clusters than `most`, several count as one."""
    clusters = most or description.clusters
    cluster = batch.cluster if batch.cluster is None or clusters == description.clusters else batch.cluster % clusters
    return Units(row_amounts(batch.weight, batch.count), cluster, clusters)


def count_census(description: Description, costs: Costs, batch: Batch) -> Census:
    truth, rows = truth_of(batch, description), row_amounts(batch.weight, batch.count)
    models = tuple(
        _count_scores(model, outputs.scores, truth, rows)
        for model, outputs in zip(description.models, batch.outputs, strict=True)
    )
    stakes = np.zeros((3, 2))
    if costs.given:
        each = costs.of_rows(batch, truth)
        at_stake = scaled(np.ones((1, 1)) if rows is None else rows, each)
        stakes = amounts_by(truth, 2, np.stack([at_stake[0] * each**power for power in range(3)]))
        if costs.vary:
            models = tuple(
                replace(own, costs=_count_scores(model, outputs.scores, truth, at_stake).pooled)
                for own, model, outputs in zip(models, description.models, batch.outputs, strict=True)
            )

    def by_class(amounts: np.ndarray | None) -> np.ndarray:
        if truth.ndim == 1:
            return amounts_by(truth, len(description.classes), amounts)
        return truth.sum(axis=0, dtype=float)[np.newaxis] if amounts is None else amounts @ truth

    return Census(
        total=np.array([float(len(truth))]) if rows is None else rows.sum(axis=1),
        classes=by_class(rows),
        class_rows=by_class(row_amounts(None, batch.count))[0],
        models=models,
        stakes=stakes,
    )


def check_weights(census: Census) -> None:
    """Single rows may weigh far less, as old ones do under a decay. A whole class may not."""
    if ((census.class_rows > 0) & (census.classes[0] < _LIGHTEST_CLASS)).any():
        raise ReportgenError(
            f"The weights of a class sum to less than {_LIGHTEST_CLASS:g}, which is too small to compute with. "
            "Only their ratios matter, so divide the weight column by its largest value."
        )


def _count_scores(
    model: ModelInfo, scores: np.ndarray | None, truth: np.ndarray, rows: np.ndarray | None
) -> ModelScores:
    if scores is None or model.scale == "confidence":
        return ModelScores(None)
    probabilities = model.scale == "probability"
    if scores.ndim == 1:
        return ModelScores(ScoreTally.count(scores, truth, rows, probabilities, EXACT_SCORES))
    classes = scores.shape[1]
    cap = max(EXACT_SCORES // classes, _EXACT_PER_CLASS)
    members = []
    for index in range(classes):
        column, is_member = one_against_rest(truth, scores, index)
        own = np.flatnonzero(is_member)
        members.append(ScoreTally.count(column[own], np.ones(len(own), bool), None, probabilities, cap))
    pooled = None
    if truth.ndim == 2:
        cells = None if rows is None else np.tile(rows, classes)
        pooled = ScoreTally.count(scores.ravel("F"), truth.ravel("F"), cells, probabilities, EXACT_SCORES)
    return ModelScores(pooled, tuple(members))
