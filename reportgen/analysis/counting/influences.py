"""The third pass: the rows' influence on the figures that the first two found.

It is needed where models are compared, where rows come in clusters, and for means over classes that share their rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.analysis.counting.census import units_of
from reportgen.analysis.counting.figures import Figures, Subset
from reportgen.analysis.counting.plan import Plan
from reportgen.rows.predictions import Batch, Predictions
from reportgen.stats.calibration import bin_edges
from reportgen.stats.calibration_tests import MOST_GRADES
from reportgen.stats.confusion import Counts, count_agreement, count_by_class
from reportgen.stats.estimates import Key
from reportgen.stats.influence import Influence, Joint, Rows
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import Additive
from reportgen.stats.threshold_grid import ThresholdGrid, quantile_cuts

# Sums by cluster, of all figures together. Past that, clusters are merged into fewer, though never below a floor.
_MOST_SUMS, _FEWEST_MERGED = 1 << 22, 256


@dataclass(frozen=True)
class _Request:
    """What to count in one subset of the rows."""

    influences: dict[Key, list[Influence | None]]  # by model
    with_products: set[Key]
    by_class: tuple[int, ...]  # the models whose classes are counted by cluster
    agreement: bool

    def sums(self, classes: int) -> int:
        strata = sum(each.strata for models in self.influences.values() for each in models if each)
        return 2 * strata + 4 * classes * len(self.by_class)


@dataclass(frozen=True)
class _Tally(Additive):
    joints: dict[Subset, dict[Key, Joint]]
    by_class: dict[tuple[int, Subset], Counts]
    agreed: dict[Subset, np.ndarray]
    threshold_grids: dict[int, ThresholdGrid]
    both_right: np.ndarray


def with_influences(predictions: Predictions, figures: Figures) -> Figures:
    """Returns the figures with their covariances between models, and their variances by cluster."""
    plan, description = figures.plan, figures.description
    subsets = dict.fromkeys(subset for _, subset in figures.estimates)
    requests = {subset: found for subset in subsets if (found := _request(figures, subset)).influences}
    if not requests:
        return figures
    scored = {at: scores for at in range(len(plan.models)) if description.clusters and (scores := figures.scores(at))}
    cuts = {at: _cuts(plan.models[at].rule.threshold, scores) for at, scores in scored.items()}
    sums = sum(request.sums(len(description.classes)) for request in requests.values())
    clusters = min(description.clusters, max(_MOST_SUMS // max(sums, 1), _FEWEST_MERGED))
    return _with(figures, predictions.reduce(partial(_count, plan, requests, cuts, clusters)))


def _request(figures: Figures, subset: Subset) -> _Request:
    plan, clusters = figures.plan, figures.description.clusters
    models = [model for model in range(len(plan.models)) if (model, subset) in figures.estimates]
    has_classes = not subset or plan.has_classes(subset.column)
    influences: dict[Key, list[Influence | None]] = {}
    with_products = set()
    for model in models:
        for key, needs_products in _keys(figures, model, subset, has_classes):
            if (needs_products or clusters) and (influence := figures.of(model, subset).fit(*key).influence):
                influences.setdefault(key, [None] * len(plan.models))[model] = influence()
                with_products |= {key} if needs_products else set()
    return _Request(influences, with_products, tuple(models) if clusters and has_classes else (), has_classes)


def _keys(figures: Figures, model: int, subset: Subset, has_classes: bool) -> Iterator[tuple[Key, bool]]:
    """Yields the figures that may need influence values, each with whether it needs their products between models."""
    plan, own = figures.plan, figures.of(model, subset)
    is_paired = model in (plan.pair or ())
    if not subset:
        compared = set(own.metrics) if len(plan.models) > 1 else set()
    elif figures.description.slice_columns[subset.column].named:
        compared = set(own.metrics) if is_paired else set()
    else:
        compared = set(plan.tested_metrics) if is_paired and own.can_judge() else set()
    for name in own.metrics:
        if name in compared or not subset or figures.description.clusters:
            fit = own.fit(name)
            yield (name, None), name in compared or (fit.shares_rows and bool(not subset or plan.description.clusters))
            yield from (((name, at), is_paired and plan.is_dense) for at in fit.by_class if has_classes)


def _cuts(threshold: float | None, scores: ScoreTally) -> np.ndarray:
    in_use = [] if threshold is None else [max(threshold, scores.lowest[0])]
    if len(scores.lowest) <= MOST_GRADES:
        return np.union1d(scores.lowest, in_use)
    return np.unique(np.concatenate([quantile_cuts(scores), bin_edges(scores), in_use]))


def _with(figures: Figures, counted: _Tally) -> Figures:
    covariances = {
        (subset, key): joint.products
        for subset, joints in counted.joints.items()
        for key, joint in joints.items()
        if joint.products is not None
    }
    figures = replace(
        figures,
        covariances=covariances,
        agreed=counted.agreed,
        threshold_grids=counted.threshold_grids,
        both_right=counted.both_right,
    )
    estimates, sharing = {}, {}
    for (model, subset), own in figures.estimates.items():  # all rows come first
        joints = counted.joints.get(subset, {}).items()
        variances = {key: joint.variance(model, own.fit(*key).variance) for key, joint in joints if joint.has(model)}
        own = replace(own, variances=variances, clustered=counted.by_class.get((model, subset)))
        if not subset:
            sharing[model] = own.shared_variance()
        if not subset and model in counted.threshold_grids:
            own = replace(own, sample=replace(own.sample, calibration=figures.reliability(model)))
        estimates[model, subset] = replace(own, sharing=sharing[model]) if subset else own
    return replace(figures, estimates=estimates)


def _count(
    plan: Plan, requests: dict[Subset, _Request], cuts: dict[int, np.ndarray], clusters: int, batch: Batch
) -> _Tally:
    units, classes = units_of(batch, plan.description, clusters), len(plan.description.classes)
    whole = [Rows(plan.answers(model, batch), units) for model in plan.models]
    right = np.stack([each.answers.correct for each in whole]).astype(float) if len(whole) > 1 else np.zeros((1, 1))
    weights = [1] if units.rows is None or len(whole) == 1 else units.rows
    threshold_grids = {at: _count_grid(each, whole[at]) for at, each in cuts.items()}
    tally = _Tally({}, {}, {}, threshold_grids, np.stack([(right * each) @ right.T for each in weights]))
    for subset, index in _members(batch, list(requests)):
        request, own = requests[subset], units if index is None else units.take(index)
        rows = whole if index is None else [each.subset(index, own) for each in whole]
        tally.joints[subset] = {
            key: Joint.count(each, rows, key in request.with_products) for key, each in request.influences.items()
        }
        for at in request.by_class:
            tally.by_class[at, subset] = count_by_class(rows[at].truth, rows[at].predicted, classes, own)
        if request.agreement and plan.pair:
            old, new = (rows[at] for at in plan.pair)
            tally.agreed[subset] = count_agreement(old.truth, old.predicted, new.predicted, classes, own)
    return tally


def _members(batch: Batch, subsets: Sequence[Subset]) -> Iterator[tuple[Subset, np.ndarray | None]]:
    """Yields the batch's rows in each subset that has any."""
    if None in subsets:
        yield None, None
    groups = [each for each in subsets if each]
    for column in dict.fromkeys(each.column for each in groups):
        codes = batch.groups[column]
        # NumPy sorts 16-bit keys by radix, in linear time.
        order = np.argsort(codes.astype(np.uint16) if codes.max() < 1 << 16 else codes, kind="stable")
        by_code = np.split(order, np.cumsum(np.bincount(codes))[:-1])
        for group in (each for each in groups if each.column == column):
            if len(index := np.concatenate([order[:0], *(by_code[at] for at in group.codes if at < len(by_code))])):
                yield group, index


def _count_grid(cuts: np.ndarray, rows: Rows) -> ThresholdGrid:
    answers = rows.answers
    if answers.task == "multiclass":
        return ThresholdGrid.count(cuts, answers.confidence, answers.correct, rows.units)
    units = rows.units.repeated(answers.classes) if answers.task == "multilabel" else rows.units
    return ThresholdGrid.count(cuts, answers.scores.ravel(), answers.truth.ravel(), units)
