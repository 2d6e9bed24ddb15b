"""95% intervals for shares, means and differences. docs/methods.md gives their measured coverage."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import scipy

from reportgen.result.base import Estimate
from reportgen.stats.tally import Moments, effective_size, remainder

Z = NormalDist().inv_cdf(0.975)
Bounds = tuple[float, float]


def estimate(value: float, low: float, high: float, method: str, bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    """An interval that holds its value and stays within what the figure can be."""
    value = min(max(value, bounds[0]), bounds[1])
    low, high = max(min(low, value), bounds[0]), min(max(high, value), bounds[1])
    return Estimate(float(value), float(low), float(high), method)


def wilson(share: float, size: float) -> Bounds:
    pull = Z * Z / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(max(pull * share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - reach), (1.0 if share == 1 else centre + reach)


def proportion(hits: np.ndarray, misses: np.ndarray, if_empty: str = "there are no such rows") -> Estimate:
    total = hits[0] + misses[0]
    if total <= 0:
        return Estimate.undefined(if_empty)
    share = float(hits[0] / total)
    if len(hits) == 1:
        return estimate(share, *wilson(share, total), "Wilson", (0, 1))
    size = float(effective_size(hits + misses))
    if 0 < share < 1:
        # Kish's size is too generous where the heavy rows are the rare outcome, as in case-control samples.
        variance = (hits[-1] * (1 - share) ** 2 + misses[-1] * share**2) / total**2
        size = min(size, share * (1 - share) / variance)
    return estimate(share, *wilson(share, size), "Wilson, effective sample size", (0, 1))


def dice(jaccard: Estimate) -> Estimate:
    """F1 from TP / (TP + FP + FN), which is a proportion."""
    if jaccard.value is None or jaccard.low is None or jaccard.high is None:
        return jaccard
    value, low, high = (2 * share / (1 + share) for share in (jaccard.value, jaccard.low, jaccard.high))
    return estimate(value, low, high, f"{jaccard.method} on the Jaccard index", (0, 1))


def share_of_rows(moments: Moments) -> Estimate:
    """The mean of a yes or no."""
    return proportion(moments.powers[1], remainder(moments.powers[0], moments.powers[1]))


def bounded_mean(moments: Moments) -> Estimate:
    """The mean of values from 0 to 1."""
    mean, variance = min(moments.mean, 1), moments.variance
    size = mean * (1 - mean) / variance if variance > 1e-24 and 0 < mean < 1 else moments.size
    return estimate(mean, *wilson(mean, size), "Wilson, from the variance between rows", (0, 1))


def mean_loss(moments: Moments, bad_row: float) -> Estimate:
    """A gamma interval, because a few rows carry most of a loss.

    The upper end allows for one more costly row than was seen: as costly as those seen, or else `bad_row`.
    """
    mean, variance = moments.mean, moments.variance
    second, third = moments.powers[2:, -1]
    step = max(third / second if second > 0 else 0, bad_row, mean) / (moments.size + 1)
    unseen = step - mean / (moments.size + 1)
    low = _gamma_quantile(mean, variance, 0.025)
    high = _gamma_quantile(mean + unseen / 2, variance + unseen**2 / 2, 0.975)
    return estimate(mean, low, high, "gamma", (0, math.inf))


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    if mean <= 0 or variance <= 1e-20 * mean**2:
        return mean
    return float(scipy.special.gammaincinv(mean * mean / variance, share)) * variance / mean


def score_type(value: float, variance: float, biases: Sequence[float], down: float, up: float) -> Bounds:
    """Wilson's construction for any figure.

    `down` and `up` are how far z² more rows of the worst and of the best kind would move it. They keep the
    interval open where no error was seen. Each end moves out by the largest bias that points away from it.
    """
    centre = value + (up - down) / 2
    reach = math.sqrt(Z * Z * variance + ((up + down) / 2) ** 2)
    return centre - reach - max([0, *biases]), centre + reach - min([0, *biases])


def difference(one: Estimate, other: Estimate, correlation: float, method: str) -> Estimate:
    """`one - other` from their own intervals: Newcombe's square-and-add, which suits small counts."""
    if one.value is None or other.value is None:
        return Estimate.undefined(one.reason or other.reason or "undefined")

    def combined(first: float, second: float) -> float:
        return math.sqrt(max(first * first + second * second - 2 * correlation * first * second, 0))

    (one_down, one_up), (other_down, other_up) = reaches(one), reaches(other)
    value = one.value - other.value
    return estimate(value, value - combined(one_down, other_up), value + combined(one_up, other_down), method)


def normal(value: float, variance: float, method: str, bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    reach = Z * math.sqrt(variance)
    return estimate(value, value - reach, value + reach, method, bounds)


def reaches(figure: Estimate) -> Bounds:
    """How far the interval extends below and above the value."""
    assert figure.value is not None and figure.low is not None and figure.high is not None
    return figure.value - figure.low, figure.high - figure.value
