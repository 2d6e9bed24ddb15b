"""The first pass: class sizes and scores, which thresholds and bins are then chosen from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.counting.costs import Costs
from reportgen.errors import ReportgenError
from reportgen.options.decision import has_targets
from reportgen.options.groups import DecisionOptions
from reportgen.rows.predictions import Batch, Description, ModelInfo
from reportgen.stats.answers import one_against_rest
from reportgen.stats.costs import scaled
from reportgen.stats.ranking import Ranked
from reportgen.stats.scores import EXACT_SCORES, ScoreTally
from reportgen.stats.tally import Additive, Units, amounts_by, ratio, row_amounts

# However many classes share the budget of distinct scores, each keeps this many of its own rows' apart.
_EXACT_PER_CLASS = 1 << 14
# A comparison multiplies two variances, and so takes weights to the eighth power.
_LIGHTEST_CLASS = 1e-30
_MORE_COSTLESS = 0.1  # of a class's rows


@dataclass(frozen=True)
class ModelScores(Additive):
    pooled: ScoreTally | None  # binary; or multilabel, all labels together
    # Per class, the scores of its own rows alone. The next pass counts the other rows between them,
    # which is as exact as keeping every score and takes rows, not rows × classes.
    members: tuple[ScoreTally, ...] = ()
    costs: ScoreTally | None = None  # where they vary: `pooled`, with each weight times the row's cost
    by_saving: "ModelScores | None" = None  # with probabilities too: the same, by the expected saving of a flag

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
    costless: np.ndarray  # binary: rows with a cost of 0, by kind of error and class
    validation: "Census | None" = None  # of the rows that choose thresholds, where those are others

    @property
    def shares(self) -> np.ndarray:
        return self.classes[0] / self.total[0]

    @property
    def costs_betray_the_truth(self) -> bool:
        """Whether a column has its cost mainly where that error can happen, as a loss that only frauds have."""
        of_fp, of_fn = ratio(self.costless, self.class_rows)
        return bool(max(of_fp[1] - of_fp[0], of_fn[0] - of_fn[1]) > _MORE_COSTLESS)


def truth_of(batch: Batch, description: Description) -> np.ndarray:
    return batch.truth == description.positive if description.task == "binary" else batch.truth


def units_of(batch: Batch, description: Description, most: int | None = None) -> Units:
    """With more clusters than `most`, several count as one."""
    clusters = most or description.clusters
    cluster = batch.cluster if batch.cluster is None or clusters == description.clusters else batch.cluster % clusters
    return Units(row_amounts(batch.weight, batch.count), cluster, clusters)


def count_census(description: Description, options: DecisionOptions, batch: Batch) -> Census:
    truth, rows = truth_of(batch, description), row_amounts(batch.weight, batch.count)
    models = tuple(
        _count_scores(model, outputs.scores, truth, rows)
        for model, outputs in zip(description.models, batch.outputs, strict=True)
    )
    stakes, costless, costs = np.zeros((3, 2)), np.zeros((2, 2)), Costs.of(options)
    if costs.given:
        each = costs.of_rows(batch, truth)
        at_stake = scaled(np.ones((1, 1)) if rows is None else rows, each)
        stakes = amounts_by(truth, 2, np.stack([at_stake[0] * each**power for power in range(3)]))
        if costs.vary:
            counts = np.ones(len(truth)) if batch.count is None else batch.count
            costless = np.stack([np.bincount(truth, (cost == 0) * counts, 2) for cost in costs.of_errors(batch)])
            models = tuple(
                _with_costs(own, model, outputs.scores, batch, truth, (rows, at_stake), options)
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
        costless=costless,
    )


def _with_costs(
    own: ModelScores,
    model: ModelInfo,
    scores: np.ndarray | None,
    batch: Batch,
    truth: np.ndarray,
    amounts: tuple[np.ndarray | None, np.ndarray],
    options: DecisionOptions,
) -> ModelScores:
    """`amounts` are those of the rows, and the same times their costs."""
    own = replace(own, costs=_count_scores(model, scores, truth, amounts[1]).pooled)
    if scores is None or model.scale != "probability":
        return own
    savings = Costs.of(options).expected_saving(batch, scores)
    savings = savings if has_targets(options) else np.sign(savings)  # only a target moves the cut from 0
    pooled, costs = (ScoreTally.count(savings, truth, each, False, EXACT_SCORES) for each in amounts)
    return replace(own, by_saving=ModelScores(pooled, costs=costs))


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
