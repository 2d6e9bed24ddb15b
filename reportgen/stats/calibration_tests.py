"""Whether probabilities depart from what happened: beyond noise, and by enough to matter."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from reportgen.result.base import Estimate
from reportgen.result.charts import CalibrationTest, Grade
from reportgen.stats.calibration import at_prevalence, on_these_rows, restated_rate
from reportgen.stats.estimates import Estimates
from reportgen.stats.intervals import implied_size, margins, proportion, size_of_share
from reportgen.stats.scores import ScoreTally
from reportgen.stats.significance import holm
from reportgen.stats.tally import as_count
from reportgen.stats.threshold_grid import ThresholdGrid
from reportgen.stats.variance import Design, Z, variance_of_share

MOST_GRADES = 30
# Two-sided, for each family: the ratio and the slope; the grades; the named slices.
_ALPHA = 0.01
_TOLERATED = 0.8, 1.25
_GRADE_FACTOR = 2
_FEWEST_FOR_SLOPE = 10  # rows of the smaller class, below which Wald's test means little


def binomial_p(rate: float, size: float, stated: float, design: Design) -> float:
    """Twice the nearer exact tail, at the effective size. Few clusters give it the heavier tails of Student's t."""
    size /= max(design.effect, 1)
    hits, misses = rate * size, (1 - rate) * size
    above = scipy.special.betainc(hits, misses + 1, stated) if hits > 0 else 1.0
    below = scipy.special.betainc(misses, hits + 1, 1 - stated) if misses > 0 else 1.0
    z = float(scipy.special.ndtri(np.clip(min(above, below), 1e-300, 0.5)))
    return 2 * Design(degrees=design.degrees).p_below(z)


def _p_values(figures: Estimates) -> dict[str, float]:
    """That the ratio and the slope are 1, as far as they can be tested."""
    points, found = figures.sample.forecasts, {}
    assert points

    ratio, slope = figures.unclustered("oe_ratio"), figures.unclustered("calibration_slope")
    if ratio.value is not None and ratio.low is not None and ratio.high is not None:
        negative, positive = points.classes.T
        stated = min(points.expected / (negative[0] + positive[0]), 1)
        rate, low, high = (min(stated * each, 1) for each in (ratio.value, ratio.low, ratio.high))
        size = implied_size(Estimate(rate, low, high)) if low < rate < high else size_of_share(positive, negative)
        found["oe_ratio"] = binomial_p(rate, size, stated, figures.variance("oe_ratio").design)
    if slope.value is not None and points.uncertain.fewest >= _FEWEST_FOR_SLOPE:
        z = -abs(slope.value - 1) * Z / max(margins(slope)[0], 1e-300)
        found["calibration_slope"] = 2 * figures.variance("calibration_slope").design.p_below(z)
    return found


def departures(family: Sequence[Estimates]) -> list[tuple[CalibrationTest, ...]]:
    """The ratio's and the slope's for each set of rows, with Holm's correction over all of them."""
    tested = [_p_values(figures) for figures in family]
    adjusted = iter(holm([p_value for each in tested for p_value in each.values()]))

    def departure(figures: Estimates, name: str, p_value: float, p_adjusted: float) -> CalibrationTest:
        matters = not _TOLERATED[0] <= (figures.fit(name).value or 0) <= _TOLERATED[1]
        return CalibrationTest(name, p_value, p_adjusted, matters and p_adjusted < _ALPHA)

    return [
        tuple(departure(figures, name, p_value, next(adjusted)) for name, p_value in own.items())
        for figures, own in zip(family, tested, strict=True)
    ]


def grades(tally: ScoreTally, grid: ThresholdGrid | None, factors: tuple[float, float]) -> tuple[Grade, ...]:
    """Each score with Jeffreys' test: the Beta(d + ½, n − d + ½) distribution function at the stated probability.

    d and n are effective counts. A grade is flagged on the exact test, since Jeffreys' is too ready where less than
    one positive is expected. With clusters, the `grid` has a cut at each score.
    """
    if len(tally.lowest) > MOST_GRADES:
        return ()
    scores = np.clip(tally.lowest, 0, 1)
    sides = grid.between(tally.lowest) if grid else (tally.positive, tally.negative)
    counts = list(zip(sides[0].T, sides[1].T, strict=True))
    rates = [float(hits[0] / (hits[0] + misses[0])) for hits, misses in counts]
    claims = [_claim(scores, at, float(at_prevalence(rate, factors))) for at, rate in enumerate(rates)]
    exact = [
        binomial_p(
            rate,
            size_of_share(hits[[0, -1]], misses[[0, -1]]),
            float(on_these_rows(claim, factors)),
            variance_of_share(hits, misses).design,
        )
        for rate, claim, (hits, misses) in zip(rates, claims, counts, strict=True)
    ]

    def grade(at: int, p_adjusted: float) -> Grade:
        (hits, misses), rate, stated = counts[at], rates[at], float(on_these_rows(scores[at], factors))
        size, rows = size_of_share(hits, misses), hits[0] + misses[0]
        jeffreys = float(scipy.special.betainc(rate * size + 0.5, (1 - rate) * size + 0.5, stated))
        observed = restated_rate(proportion(hits, misses), factors)
        return Grade(
            score=float(scores[at]),
            rows=as_count(rows),
            positives=as_count(hits[0]),
            expected=float(rows * stated),
            observed=observed,
            p_value=jeffreys if 0 < stated < 1 else None,
            p_adjusted=p_adjusted,
            flagged=p_adjusted < _ALPHA and _factor_off(observed.value or 0, claims[at]) >= _GRADE_FACTOR - 1e-9,
        )

    return tuple(grade(at, p_adjusted) for at, p_adjusted in enumerate(holm(exact)))


def _claim(scores: np.ndarray, at: int, rate: float) -> float:
    """A score of 0 or 1 may be rounded, so it claims no more than to be nearer the rate than the next score is."""
    if 0 < scores[at] < 1 or len(scores) == 1:
        return float(scores[at])
    return float(np.clip(rate, *sorted([scores[at], (scores[at] + scores[1 if at == 0 else at - 1]) / 2])))


def _factor_off(rate: float, stated: float) -> float:
    """In the outcome that the score calls the rarer."""
    less, more = sorted((rate, stated) if stated <= 0.5 else (1 - rate, 1 - stated))
    return more / less if less > 0 else math.inf
