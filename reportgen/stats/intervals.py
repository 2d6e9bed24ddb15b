"""95% intervals for shares, means and differences. docs/methods.md gives their measured coverage.

`inflation` is the factor by which clusters divide the sample size: see `variance.Design`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from reportgen.result.base import CLUSTERED, Estimate
from reportgen.stats.tally import Moments, effective_size, is_clustered, remainder
from reportgen.stats.variance import Z, variance_of_share

Bounds = tuple[float, float]


def estimate(value: float, low: float, high: float, method: str, bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    """An interval that holds its value and stays within what the figure can be."""
    value = min(max(value, bounds[0]), bounds[1])
    low, high = max(min(low, value), bounds[0]), min(max(high, value), bounds[1])
    return Estimate(float(value), float(low), float(high), method)


def mapped(figure: Estimate, increasing: Callable[[float], float]) -> Estimate:
    """With its value and both ends put through an increasing function."""
    if figure.value is None or figure.low is None or figure.high is None:
        return figure
    return estimate(increasing(figure.value), increasing(figure.low), increasing(figure.high), figure.method or "")


def with_doubt(variance: float, modelled: float, rows: float, doubt: float) -> float:
    """A variance below the `modelled` one is believed as far as there are `rows` to show it: by half at `doubt`."""
    return variance + max(modelled - variance, 0) * doubt / (doubt + rows)


def wilson(share: Any, size: Any) -> tuple[Any, Any]:
    """Wilson's (1927) score interval: every p with (share − p)² ≤ z² · p(1 − p) / size. Of numbers, or of arrays."""
    shrinkage = Z * Z / size
    reach = shrinkage / 2 + abs(shrinkage * share * (1 - share) + shrinkage * shrinkage / 4) ** 0.5
    # In this form of the quadratic's roots, no digits cancel near 0, and the ends are exact at a share of 0 and of 1.
    return share * share / (share + reach), 1 - (1 - share) ** 2 / (1 - share + reach)


def implied_size(share: Estimate) -> float:
    """The sample size behind Wilson's interval, whose ends satisfy (share − end)² = z² · end · (1 − end) / size."""
    assert share.value is not None and share.low is not None and share.high is not None
    end = share.low if share.value > 0.5 else share.high
    return max(Z * Z * end * (1 - end) / (share.value - end) ** 2, 1e-9)  # an interval from 0 to 1 implies none


def size_of_share(hits: np.ndarray, misses: np.ndarray) -> float:
    """The effective sample size of hits / (hits + misses): Kish's or p(1 − p) / variance, whichever is smaller."""
    total = hits[0] + misses[0]
    if len(hits) == 1:
        return float(total)
    share, size = hits[0] / total, float(effective_size(hits + misses))
    variance = variance_of_share(hits, misses)
    if 0 < share < 1 and variance.of_rows > 0:
        # Kish's size is too generous where the heavy rows are the rare outcome, as in case-control samples.
        size = min(size, share * (1 - share) / variance.of_rows)
    return float(size / variance.design.inflation)


def proportion(
    hits: np.ndarray,
    misses: np.ndarray,
    if_empty: str = "there are no such rows",
    inflation: float = 1,
    method: str = "Wilson",
) -> Estimate:
    """Wilson's interval at the effective sample size. Clustered amounts bring their own inflation."""
    total = hits[0] + misses[0]
    if total <= 0:
        return Estimate.undefined(if_empty)
    share = float(hits[0] / total)
    if is_clustered(hits) or inflation > 1:
        method += CLUSTERED
    elif hits[-1] + misses[-1] != total:
        method += ", effective sample size"
    return estimate(share, *wilson(share, size_of_share(hits, misses) / inflation), method, (0, 1))


def share_of_rows(moments: Moments, inflation: float = 1) -> Estimate:
    """The mean of a yes or no."""
    return proportion(moments.powers[1], remainder(moments.powers[0], moments.powers[1]), inflation=inflation)


def bounded_mean(moments: Moments, inflation: float = 1) -> Estimate:
    """The mean m of values from 0 to 1: Wilson's interval at the size m(1 − m) / variance."""
    mean, variance = min(moments.mean, 1), moments.variance
    size = mean * (1 - mean) / variance if variance > 1e-24 and 0 < mean < 1 else moments.size
    return estimate(mean, *wilson(mean, size / inflation), "Wilson, from the variance between rows", (0, 1))


def mean_loss(moments: Moments, inflation: float = 1, *, bad_row: float, chance: float = 0.5) -> Estimate:
    """Quantiles of the gamma distribution with the mean's own mean and variance, as a few rows carry most of a loss.

    As in Fay and Feuer (1997), the upper end allows for a costly row that was not seen, with that `chance`.
    It costs Σx³ / Σx², like the rows that make the variance, and at least `bad_row`.
    """
    mean, variance, size = moments.mean, moments.variance * inflation, moments.size / inflation
    second, third = moments.powers[2:, -1]
    unseen = (max(third / second if second > 0 else 0, bad_row, mean) - mean) / (size + 1)
    low = _gamma_quantile(mean, variance, 0.025)
    high = _gamma_quantile(mean + unseen * chance, variance + unseen**2 * chance, 0.975)
    return estimate(mean, low, high, "gamma", (0, math.inf))


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    if mean <= 0 or variance <= 1e-20 * mean**2:
        return mean
    return float(scipy.special.gammaincinv(mean * mean / variance, share)) * variance / mean


def score_type(value: float, variance: float, biases: Sequence[float], down: float, up: float) -> Bounds:
    """Wilson's construction for any figure: value + (up − down)/2 ± √(z² · variance + ((up + down)/2)²).

    `down` and `up` are how far z² more rows of the worst and of the best kind would move it. They keep the
    interval open where no error was seen. Each end moves out by the largest bias that points away from it.
    """
    centre = value + (up - down) / 2
    margin = math.sqrt(Z * Z * variance + ((up + down) / 2) ** 2)
    return centre - margin - max([0, *biases]), centre + margin - min([0, *biases])


def difference(one: Estimate, other: Estimate, correlation: float, method: str) -> Estimate:
    """`one - other` by Newcombe's (1998) square-and-add, which suits small counts.

    Each margin of error is √(a² + b² − 2 · correlation · a · b), of the two margins that point that way.
    """
    if one.value is None or other.value is None:
        return Estimate.undefined(one.reason or other.reason or "undefined")

    def combined(first: float, second: float) -> float:
        return math.sqrt(max(first * first + second * second - 2 * correlation * first * second, 0))

    (one_down, one_up), (other_down, other_up) = margins(one), margins(other)
    value = one.value - other.value
    return estimate(value, value - combined(one_down, other_up), value + combined(one_up, other_down), method)


def lowest_ratio(top: Estimate, bottom: Estimate) -> float:
    """The lower end for a ratio of independent figures a / b, by MOVER (Donner and Zou, 2012).

    It is the R at which the square-and-add interval of a − R · b ends at 0: with A = low · (2a − low) and
    B = high · (2b − high), R = A / (ab + √((ab)² − AB)). The upper end is the inverse of the lower end for b / a.
    """
    a, low, b, high = top.value or 0, top.low or 0, bottom.value or 0, bottom.high or 0
    of_top, of_bottom = low * (2 * a - low), high * (2 * b - high)
    denominator = a * b + math.sqrt(max((a * b) ** 2 - of_top * of_bottom, 0))
    return of_top / denominator if denominator > 0 else 0.0


def normal(value: float, variance: float, method: str, bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    """Wald's interval, value ± z · √variance."""
    margin = Z * math.sqrt(variance)
    return estimate(value, value - margin, value + margin, method, bounds)


def margins(figure: Estimate) -> Bounds:
    """The margins of error: how far the interval extends below and above the value."""
    assert figure.value is not None and figure.low is not None and figure.high is not None
    return figure.value - figure.low, figure.high - figure.value


def standard_error(figure: Estimate) -> float:
    """The one that its interval implies: the mean margin of error over z."""
    return sum(margins(figure)) / 2 / Z


def error_of_mean(sd: float, size: int) -> float:
    """sd / √size, for independent values."""
    return sd / math.sqrt(size)


def widened(figure: Estimate, factor: float, method: str, bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    """With both margins of error multiplied by `factor`."""
    if figure.value is None:
        return figure
    down, up = margins(figure)
    return estimate(figure.value, figure.value - factor * down, figure.value + factor * up, method, bounds)


def simultaneous(figure: Estimate, among: int, method: str = "", bounds: Bounds = (-math.inf, math.inf)) -> Estimate:
    """Bonferroni's interval for one of `among` figures: z(1 − 0.025 / among) takes the place of z(0.975)."""
    return widened(figure, float(scipy.special.ndtri(1 - 0.025 / among)) / Z, method, bounds)
