"""The ratio between two groups' figures, and how far apart they are."""

import math

import numpy as np

from reportgen.result.base import CLUSTERED, Estimate
from reportgen.stats import intervals
from reportgen.stats.paired import Difference, Side
from reportgen.stats.variance import Z, weighted_sum


def ratio(group: Side, reference: Side, are_shares: bool) -> Estimate:
    """Clusters enter through the variance of top − ratio · bottom."""
    (top, own), (bottom, other) = group, reference
    if top.value is None or bottom.value is None:
        return Estimate.undefined(top.reason or bottom.reason or "undefined")
    if bottom.value <= 0 or top.value < 0:
        return Estimate.undefined("the reference group’s figure is 0" if not bottom.value else "a figure is negative")
    value = top.value / bottom.value
    variance = weighted_sum([(1, own), (-(value or 1), other)])
    inflation, suffix = Difference(top, variance).design.inflation, CLUSTERED * bool(variance.clusters)
    if are_shares:
        sizes = (intervals.implied_size(each) / inflation for each in (top, bottom))
        return intervals.estimate(
            value, *_koopman(top.value, bottom.value, *sizes), f"Koopman’s score interval{suffix}"
        )
    if not top.low or not bottom.low or min(top.low, bottom.low) < 0:
        return Estimate(value, None, None, reason="an interval reaches 0")
    logs = intervals.difference(intervals.mapped(top, math.log), intervals.mapped(bottom, math.log), 0, "")
    down, up = (math.exp(min(margin * math.sqrt(inflation), 100)) for margin in intervals.margins(logs))
    return intervals.estimate(value, value / down, value * up, f"Newcombe, on logarithms{suffix}")


def apart(signed: np.ndarray, as_ratio: bool) -> np.ndarray:
    """Returns the absolute gap of a difference, or the smaller over the larger of a ratio.

    The first axis has the value, the low end and the high end. An interval that holds equality reaches it.
    """
    with np.errstate(divide="ignore"):
        folded, equal = (np.minimum(signed, 1 / signed), 1.0) if as_ratio else (abs(signed), 0.0)
    ends = np.stack([*folded[1:], np.where((signed[1] <= equal) & (equal <= signed[2]), equal, folded[1])])
    return np.stack([folded[0], ends.min(axis=0), ends.max(axis=0)])


def square_and_add(one: np.ndarray, other: np.ndarray, as_ratio: bool) -> np.ndarray:
    """Returns Newcombe's difference or, on logarithms, ratio of many figures at once, laid out as for `apart`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        one, other = (np.log(np.maximum(each, 0)) if as_ratio else each for each in (one, other))
        down, up = np.hypot(one[0] - one[1], other[2] - other[0]), np.hypot(one[2] - one[0], other[0] - other[1])
        signed = one[0] - other[0] + np.stack([np.zeros_like(down), -down, up])
    return np.exp(signed) if as_ratio else signed


def _koopman(top: float, bottom: float, rows: float, other_rows: float) -> tuple[float, float]:
    """Koopman's (1984) interval: every r with (top − r · bottom)² ≤ z² · (p(1 − p)/m + r² · q(1 − q)/n).

    q and p = r · q are the most likely shares that have that ratio.
    """

    def is_inside(r: float) -> bool:
        a, b = (rows + other_rows) * r, rows * (r + top) + other_rows * (1 + r * bottom)
        c = rows * top + other_rows * bottom
        q = 2 * c / (b + math.sqrt(max(b * b - 4 * a * c, 0)))
        return (top - r * bottom) ** 2 <= Z * Z * (r * q * (1 - r * q) / rows + r * r * q * (1 - q) / other_rows)

    def bound(inside: float, outside: float) -> float:
        for _ in range(50):
            middle = math.sqrt(inside * outside)
            inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
        return inside

    value = top / bottom
    return bound(value, 1e-20) if top else 0.0, bound(value or 1e-20, 1e20)
