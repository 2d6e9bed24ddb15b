"""The third pass: the rows' influence on the figures that the first two found.

It is needed where models are compared, where rows come in clusters, and for means over classes that share their rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.analysis.census import Census, units_of
from reportgen.analysis.confusion_views import DENSE_CLASSES
from reportgen.analysis.outcomes import Tallies
from reportgen.analysis.plan import ModelPlan, Plan
from reportgen.analysis.samples import Place, profiled_scores, reliability
from reportgen.analysis.slice_tests import tested_metrics
from reportgen.rows.predictions import Batch, Predictions
from reportgen.stats.calibration import bin_edges
from reportgen.stats.confusion import Counts, count_agreement, count_by_class
from reportgen.stats.departures import MOST_GRADES
from reportgen.stats.figures import Figures, Key, Subset
from reportgen.stats.influence import Influence, Joint, Rows
from reportgen.stats.ladder import Ladder, quantile_rungs
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import Additive, Units

# Sums by cluster, of all figures together. Past that, clusters are merged into fewer, though never below a floor.
_MOST_SUMS, _FEWEST_MERGED = 1 << 22, 256


@dataclass(frozen=True)
class _Request:
    """What to count in one subset of the rows."""

    influences: dict[Key, tuple[Influence | None, ...]]  # by model
    with_products: set[Key]
    by_class: tuple[int, ...]  # the models whose classes are counted by cluster
    agreement: bool

    def sums(self, classes: int) -> int:
        strata = sum(each.strata for models in self.influences.values() for each in models if each)
        return 2 * strata + 4 * classes * len(self.by_class)


@dataclass(frozen=True)
class _Counted(Additive):
    joints: dict[Key, Joint]
    by_class: dict[int, Counts]
    agreed: np.ndarray | None


@dataclass(frozen=True)
class _Tally(Additive):
    subsets: dict[Place, _Counted]
    ladders: dict[int, Ladder]
    both_right: np.ndarray


@dataclass(frozen=True)
class Measured:
    subsets: dict[Place, Subset]
    ladders: dict[int, Ladder]  # by model, with clusters
    both_right: np.ndarray  # amounts, models × models


def measure(
    predictions: Predictions, plan: Plan, census: Census, tallies: Tallies, subsets: dict[Place, Subset]
) -> Measured:
    description = plan.description
    requests = {place: found for place, subset in subsets.items() if (found := _request(plan, place, subset))}
    profiled = [profiled_scores(*pair) for pair in zip(census.models, tallies.models, strict=True)]
    rungs = {
        at: _rungs(plan.models[at], scores) for at, scores in enumerate(profiled) if scores and description.clusters
    }
    counted = _Tally({}, {}, np.zeros((1, 1, 1)))
    if requests:
        sums = sum(request.sums(len(description.classes)) for request in requests.values())
        clusters = min(description.clusters, max(_MOST_SUMS // max(sums, 1), _FEWEST_MERGED))
        counted = predictions.reduce(partial(_count, plan, requests, rungs, clusters))
    measured = {place: _with(subset, counted.subsets.get(place)) for place, subset in subsets.items()}

    overall = [measured[None].of(at) for at in range(len(plan.models))]
    for at, ladder in counted.ladders.items():
        retested = reliability(description, plan.models[at], profiled[at], ladder)
        overall[at] = replace(overall[at], sample=replace(overall[at].sample, calibration=retested))
    sharing = [figures.shared_variance() for figures in overall]
    for place, subset in measured.items():
        sliced = [each and replace(each, sharing=own) for each, own in zip(subset.models, sharing, strict=True)]
        measured[place] = replace(subset, models=sliced if place else overall)
    return Measured(measured, counted.ladders, counted.both_right)


def _request(plan: Plan, place: Place, subset: Subset) -> _Request | None:
    description = plan.description
    is_whole = place is None or description.slice_columns[place[0]].named
    has_classes = is_whole and (place is None or len(description.classes) <= DENSE_CLASSES)
    compared = range(len(plan.models)) if place is None and len(plan.models) > 1 else plan.pair or ()
    tested = tested_metrics(description)

    def is_compared(model: int, name: str, of_class: int | None) -> bool:
        if of_class is not None:
            return model in (plan.pair or ()) and has_classes and len(description.classes) <= DENSE_CLASSES
        return model in compared and (is_whole or name in tested)

    influences: dict[Key, list[Influence | None]] = {}
    with_products = set()
    for model, figures in enumerate(subset.models):
        for key in _keys(figures, has_classes) if figures else ():
            fit = subset.of(model).fit(*key)
            needs_products = is_compared(model, *key) or (fit.shares_rows and (place is None or description.clusters))
            if fit.influence and (needs_products or description.clusters):
                influences.setdefault(key, [None] * len(subset.models))[model] = fit.influence()
                with_products |= {key} if needs_products else set()
    needs_classes = description.clusters and has_classes
    by_class = tuple(model for model, figures in enumerate(subset.models) if figures and needs_classes)
    request = _Request(
        {key: tuple(each) for key, each in influences.items()}, with_products, by_class, bool(plan.pair and has_classes)
    )
    return request if influences else None


def _keys(figures: Figures, with_classes: bool) -> Iterator[Key]:
    for name in figures.metrics:
        yield name, None
        yield from ((name, of_class) for of_class in figures.fit(name).by_class if with_classes)


def _rungs(plan: ModelPlan, scores: ScoreTally) -> np.ndarray:
    in_use = [] if plan.rule.threshold is None else [max(plan.rule.threshold, scores.lowest[0])]
    if len(scores.lowest) <= MOST_GRADES:
        return np.union1d(scores.lowest, in_use)
    return np.unique(np.concatenate([quantile_rungs(scores), bin_edges(scores), in_use]))


def _with(subset: Subset, counted: _Counted | None) -> Subset:
    if not counted:
        return subset

    def measured(model: int, figures: Figures) -> Figures:
        variances = {
            key: joint.variance(model, figures.fit(*key).variance)
            for key, joint in counted.joints.items()
            if key[0] in figures.metrics and joint.has(model)
        }
        return replace(figures, variances=variances, clustered=counted.by_class.get(model))

    covariances = {key: joint.products for key, joint in counted.joints.items() if joint.products is not None}
    return Subset([each and measured(at, each) for at, each in enumerate(subset.models)], covariances, counted.agreed)


def _count(
    plan: Plan, requests: dict[Place, _Request], rungs: dict[int, np.ndarray], clusters: int, batch: Batch
) -> _Tally:
    units = units_of(batch, plan.description, clusters)
    whole = [Rows(plan.answers(model, batch), units) for model in plan.models]
    subsets = {}
    for place, index in _members(batch, list(requests)):
        own = units if index is None else units.take(index)
        rows = whole if index is None else [each.subset(index, own) for each in whole]
        subsets[place] = _count_subset(plan, requests[place], rows, own)
    ladders = {at: _count_ladder(each, whole[at]) for at, each in rungs.items()}
    right = np.stack([each.answers.correct for each in whole]).astype(float) if len(whole) > 1 else np.zeros((1, 1))
    weights = [1] if units.rows is None or len(whole) == 1 else units.rows
    return _Tally(subsets, ladders, np.stack([(right * each) @ right.T for each in weights]))


def _members(batch: Batch, places: Sequence[Place]) -> Iterator[tuple[Place, np.ndarray | None]]:
    """The batch's rows in each place that has any."""
    if None in places:
        yield None, None
    for column in dict.fromkeys(place[0] for place in places if place):
        groups = batch.groups[column]
        # NumPy sorts 16-bit keys by radix, in linear time.
        order = np.argsort(groups.astype(np.uint16) if groups.max() < 1 << 16 else groups, kind="stable")
        for group, index in enumerate(np.split(order, np.cumsum(np.bincount(groups))[:-1])):
            if len(index) and (column, group) in places:
                yield (column, group), index


def _count_subset(plan: Plan, request: _Request, rows: Sequence[Rows], units: Units) -> _Counted:
    classes = len(plan.description.classes)
    joints = {key: Joint.count(each, rows, key in request.with_products) for key, each in request.influences.items()}
    by_class = {at: count_by_class(rows[at].truth, rows[at].predicted, classes, units) for at in request.by_class}
    agreed = None
    if request.agreement and plan.pair:
        old, new = (rows[at] for at in plan.pair)
        agreed = count_agreement(old.truth, old.predicted, new.predicted, classes, units)
    return _Counted(joints, by_class, agreed)


def _count_ladder(rungs: np.ndarray, rows: Rows) -> Ladder:
    answers = rows.answers
    if answers.task == "multiclass":
        return Ladder.count(rungs, answers.confidence, answers.correct, rows.units)
    units = rows.units.repeated(answers.classes) if answers.task == "multilabel" else rows.units
    return Ladder.count(rungs, answers.scores.ravel(), answers.truth.ravel(), units)
