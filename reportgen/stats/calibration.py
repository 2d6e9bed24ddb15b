"""Whether probabilities come true as often as they say."""

from typing import Any

import numpy as np

from reportgen.result.base import Estimate
from reportgen.result.charts import Calibration, CalibrationBin, CalibrationOf
from reportgen.stats.intervals import mapped, proportion
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import amounts_by, as_count, effective_size, ratio
from reportgen.stats.threshold_grid import ThresholdGrid

_BINS, _DRAWS = 10, 2000
FEWEST_ROWS = 50  # to be judged: five a bin
_AS_THEY_ARE = 1.0, 1.0


def at_prevalence(share: Any, factors: tuple[float, float]) -> Any:
    """A share of positives, once the weights of negative and positive rows are multiplied by the `factors`."""
    return share if factors == _AS_THEY_ARE else share * factors[1] / (share * factors[1] + (1 - share) * factors[0])


def on_these_rows(share: Any, factors: tuple[float, float]) -> Any:
    return at_prevalence(share, factors[::-1])


def restated_rate(rate: Estimate, factors: tuple[float, float]) -> Estimate:
    return mapped(rate, lambda share: at_prevalence(share, factors))


def _bin_of_scores(tally: ScoreTally) -> np.ndarray:
    """Ten bins of equal count. Equal scores share a bin, so that row order has no say."""
    rows = tally.positive[0] + tally.negative[0]
    return np.minimum((np.cumsum(rows) - rows / 2) * _BINS / rows.sum() + 1e-9, _BINS - 1).astype(np.int64)


def bin_edges(tally: ScoreTally) -> np.ndarray:
    """The lowest score of each bin."""
    return tally.lowest[np.unique(_bin_of_scores(tally), return_index=True)[1]]


def calibration(
    tally: ScoreTally, of: CalibrationOf, grid: ThresholdGrid | None = None, factors: tuple[float, float] = _AS_THEY_ARE
) -> Calibration:
    """The expected calibration error, Σ |observed − stated| · share of rows over the bins, and its test by simulation.

    With clusters, the `grid` has a cut at each bin's edge. The `factors` reweight the classes, in the same bins.
    """
    scores = np.clip((tally.lowest + tally.highest) / 2, 0, 1)
    (of_negative, of_positive), chances = factors, on_these_rows(scores, factors)
    rows, index = tally.positive + tally.negative, _bin_of_scores(tally)
    used = np.flatnonzero(np.bincount(index))

    def by_bin(amounts: np.ndarray) -> np.ndarray:
        return amounts_by(index, _BINS, amounts)[:, used]

    positive, negative = by_bin(tally.positive), by_bin(tally.negative)
    size, mass = positive + negative, positive[0] * of_positive + negative[0] * of_negative
    stated = by_bin(rows[:1] * scores)[0]
    mean_chance, noise = np.clip(stated / size[0], 0, 1), scores * (1 - scores)
    if factors != _AS_THEY_ARE:
        stated = by_bin((tally.positive[:1] * of_positive + tally.negative[:1] * of_negative) * scores)[0]
        mean_chance = np.clip(by_bin(rows[:1] * chances)[0] / size[0], 0, 1)
        noise = chances * (of_positive * (1 - scores)) ** 2 + (1 - chances) * (of_negative * scores) ** 2
    total, mean_score = mass.sum(), np.clip(stated / mass, 0, 1)
    ece = float(np.abs(positive[0] * of_positive - stated).sum() / total)

    # What a calibrated model would show: binomial draws, scaled to the spread that these very scores imply.
    trials = np.maximum(np.round(effective_size(size)), 1).astype(np.int64)
    drawn = np.random.default_rng(0).binomial(trials, mean_chance, (_DRAWS, len(used))) / trials
    scale = np.sqrt(ratio(by_bin(rows[-1:] * noise)[0], mean_chance * (1 - mean_chance) / trials, 0))
    chance = np.abs(drawn - mean_chance) @ (scale / total)
    if grid:
        positive, negative = grid.between(bin_edges(tally))
        # The wild cluster bootstrap: each cluster's residuals keep their size, and take a random sign together.
        residuals = (positive * of_positive * (1 - mean_score) - negative * of_negative * mean_score)[1:-1]
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (_DRAWS, len(residuals)))
        chance = np.maximum(np.sort(chance), np.sort(np.abs(signs @ residuals).sum(axis=1) / total))
    return Calibration(
        of=of,
        bins=tuple(
            CalibrationBin(
                float(score), restated_rate(proportion(hits, misses), factors), as_count(hits[0] + misses[0])
            )
            for score, hits, misses in zip(mean_score, positive.T, negative.T, strict=True)
        ),
        ece=ece,
        ece_if_calibrated=float(chance.mean()),
        p_value=(1 + int((chance >= ece - 1e-12).sum())) / (1 + _DRAWS),
        mean_score=float(stated.sum() / total),
        observed=float(positive[0].sum() * of_positive / total),
    )
