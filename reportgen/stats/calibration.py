"""Whether probabilities come true as often as they say."""

from typing import Literal

import numpy as np

from reportgen.result.charts import Calibration, CalibrationBin
from reportgen.stats.intervals import proportion
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import amounts_by, as_count, effective_size, ratio

_BINS, _DRAWS = 10, 2000


def calibration(tally: ScoreTally, of: Literal["positive-class", "top-label", "all-labels"]) -> Calibration:
    """Ten bins of equal count. Equal scores share a bin, so that row order has no say."""
    scores = np.clip((tally.lowest + tally.highest) / 2, 0, 1)
    rows = tally.positive + tally.negative
    total = rows[0].sum()
    index = np.minimum((np.cumsum(rows[0]) - rows[0] / 2) * _BINS / total + 1e-9, _BINS - 1).astype(np.int64)
    used = np.flatnonzero(np.bincount(index))
    positive, negative, stated, noise = (
        amounts_by(index, _BINS, part)[:, used]
        for part in (tally.positive, tally.negative, rows * scores, rows * (scores * (1 - scores)))
    )
    size = positive + negative
    mean_score = np.clip(stated[0] / size[0], 0, 1)
    ece = float(np.abs(positive[0] - stated[0]).sum() / total)

    # What a calibrated model would show: binomial draws, scaled to the spread that these very scores imply.
    trials = np.maximum(np.round(effective_size(size)), 1).astype(np.int64)
    drawn = np.random.default_rng(0).binomial(trials, mean_score, (_DRAWS, len(used))) / trials
    scale = np.sqrt(ratio(noise[-1] / size[0] ** 2, mean_score * (1 - mean_score) / trials, 0))
    chance = np.abs(drawn - mean_score) @ (scale * size[0] / total)
    return Calibration(
        of=of,
        bins=tuple(
            CalibrationBin(float(score), proportion(hits, misses), as_count(hits[0] + misses[0]))
            for score, hits, misses in zip(mean_score, positive.T, negative.T, strict=True)
        ),
        ece=ece,
        ece_if_calibrated=float(chance.mean()),
        p_value=(1 + int((chance >= ece - 1e-12).sum())) / (1 + _DRAWS),
        mean_score=float(stated[0].sum() / total),
        observed=float(positive[0].sum() / total),
    )
