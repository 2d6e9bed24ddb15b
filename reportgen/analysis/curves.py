"""A bounded number of points for each chart, from tallies of any size."""

from collections.abc import Iterable

import numpy as np

from reportgen.result.charts import Coverage, Curves, Histogram, NetBenefit
from reportgen.result.model import ScoreProfile
from reportgen.rows.predictions import ModelInfo
from reportgen.stats.costs import CostCurve
from reportgen.stats.metrics.rates import PRECISION, SELECTION_RATE
from reportgen.stats.ranking import Ranked
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import as_count, ratio
from reportgen.stats.threshold_grid import ThresholdGrid
from reportgen.stats.thresholds import f1_objective, threshold_text_at

CURVE_CLASSES = 14
_STEPS = 50
_HISTOGRAM_BINS = 25
_PROFILE_POINTS = 200


def histogram_edges(model: ModelInfo) -> np.ndarray:
    lowest, highest = model.score_range or (0, 1)
    if model.scale == "probability" and (highest - lowest > 0.5 or highest == lowest):
        return np.arange(_HISTOGRAM_BINS + 1) / _HISTOGRAM_BINS
    padding = 0 if highest > lowest else max(abs(lowest) / 2, 0.5)
    return np.linspace(lowest - padding, highest + padding, _HISTOGRAM_BINS + 1)


def curves(ranked: Ranked, model: ModelInfo, marked: Iterable[float], costs: CostCurve | None) -> Curves:
    """`marked` thresholds are always among the points."""
    index = _spread_points(ranked, marked)
    tp, fp, positives, negatives = ranked.tp[index], ranked.fp[index], ranked.tp[-1], ranked.fp[-1]
    precision, rows = tp / (tp + fp), positives + negatives
    return Curves(
        positives=as_count(positives),
        negatives=as_count(negatives),
        thresholds=_floats(ranked.lowest[index]),
        threshold_texts=tuple(threshold_text_at(each, ranked) for each in ranked.lowest[index]),
        tp=tuple(map(as_count, tp)),
        fp=tuple(map(as_count, fp)),
        recall=_floats(tp / positives),
        fpr=_floats(fp / negatives),
        precision=_floats(precision),
        f1=_floats(f1_objective(tp, fp, positives, negatives)),
        flagged_share=_floats((tp + fp) / rows),
        lift=_floats(precision / (positives / rows)),
        histogram=_histogram(ranked, histogram_edges(model)),
        cost_per_row=_floats(costs.per_row(index)) if costs else (),
    )


def _spread_points(ranked: Ranked, marked: Iterable[float]) -> np.ndarray:
    """Evenly along each axis that some chart uses, and densely among the top scores."""
    size = len(ranked.lowest)
    if size <= 4 * _STEPS:
        return np.arange(size)
    steps = np.linspace(0, 1, _STEPS + 1)
    thresholds = np.append(ranked.lowest[-1] + steps * (ranked.lowest[0] - ranked.lowest[-1]), list(marked))
    points = [
        np.searchsorted(ranked.tp, np.linspace(0, 1, 2 * _STEPS + 1) * ranked.tp[-1]),
        np.searchsorted(ranked.fp, steps[::2] * ranked.fp[-1]),
        ranked.last_flagged(thresholds),
        np.geomspace(1, size, _STEPS // 2).astype(np.int64) - 1,
        np.array([size - 1]),
    ]
    return np.unique(np.clip(np.concatenate(points), 0, size - 1))


def _histogram(ranked: Ranked, edges: np.ndarray) -> Histogram:
    index = ranked.last_flagged(edges[1:-1])

    def shares(flagged: np.ndarray) -> tuple[float, ...]:
        above = np.concatenate([flagged[-1:], np.where(index < 0, 0, flagged[index]), [0]])
        return _floats(ratio(above[:-1] - above[1:], flagged[-1], 0))

    return Histogram(_floats(edges), shares(ranked.tp), shares(ranked.fp))


def net_benefit(ranked: Ranked) -> NetBenefit:
    thresholds = np.arange(1, 100) / 100
    index, odds = ranked.last_flagged(thresholds), thresholds / (1 - thresholds)
    rows = ranked.tp[-1] + ranked.fp[-1]
    model = np.where(index < 0, 0, ranked.tp[index] - ranked.fp[index] * odds) / rows
    return NetBenefit(_floats(thresholds), _floats(model), _floats((ranked.tp[-1] - ranked.fp[-1] * odds) / rows))


def coverage(confidence: ScoreTally, grid: ThresholdGrid | None) -> Coverage:
    ranked = Ranked.of(confidence)
    answered = ranked.tp + ranked.fp
    index = np.unique(np.searchsorted(answered, answered[-1] * np.arange(1, 21) / 20 * (1 - 1e-12)))
    accuracy = tuple(
        PRECISION.estimate(ranked.amounts_at(at), PRECISION.inflation(grid.near(ranked.lowest[at])) if grid else 1)
        for at in index
    )
    return Coverage(_floats(answered[index] / answered[-1]), _floats(ranked.lowest[index]), accuracy)


def score_profile(tally: ScoreTally, grid: ThresholdGrid | None) -> ScoreProfile:
    rows = np.cumsum(tally.positive[0] + tally.negative[0])
    reached = np.searchsorted(rows, np.linspace(0, 1, _PROFILE_POINTS + 1) * rows[-1] * (1 - 1e-12))
    index = np.unique(reached)
    # The distance between two distributions is widest near their middle.
    quartiles = tally.lowest[reached[_PROFILE_POINTS // 4 : -1 : _PROFILE_POINTS // 4]]
    return ScoreProfile(
        lowest=float(tally.lowest[0]),
        highest=float(tally.highest[-1]),
        distinct=len(rows),
        quantiles=_floats(tally.highest[index]),
        cumulative=_floats(rows[index] / rows[-1]),
        design_effect=max(SELECTION_RATE.inflation(grid.near(each)) for each in quartiles) if grid else 1.0,
    )


def _floats(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.tolist())
