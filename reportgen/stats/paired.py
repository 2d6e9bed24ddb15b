"""Differences between two figures, with their intervals and tests."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.result.base import CLUSTERED, Estimate
from reportgen.stats import intervals
from reportgen.stats.significance import below_zero
from reportgen.stats.variance import Design, Variance, Z, variance_of_share, weighted_sum

# A figure with its interval for independent rows, and its variance.
Side = tuple[Estimate, Variance]


@dataclass(frozen=True)
class Difference:
    """New minus old."""

    of_rows: Estimate  # as if the rows were independent
    variance: Variance
    widest: float = math.inf  # what the difference can be, either way

    @property
    def design(self) -> Design:
        # The variance of a difference is an estimate even where clusters are copies, so Student's t always applies.
        return replace(self.variance.design, if_copies=math.inf)

    @property
    def estimate(self) -> Estimate:
        if not self.variance.clusters:
            return self.of_rows
        method = f"{self.of_rows.method}{CLUSTERED}"
        return intervals.widened(self.of_rows, math.sqrt(self.design.inflation), method, (-self.widest, self.widest))

    def p_beyond(self, limit: float, side: int) -> float:
        """One-sided, that the difference is above (`side` 1) or below (-1) the limit.

        The standard error is the margin of error that faces the limit, over z, so that test and interval agree.
        """
        if self.of_rows.value is None:
            return 1.0
        margin = intervals.margins(self.of_rows)[side < 0]
        return below_zero(side * (limit - self.of_rows.value), (margin / Z) ** 2, self.design)

    @property
    def p_value(self) -> float | None:
        """Two-sided, and below 0.05 exactly when the interval leaves out zero."""
        value = self.of_rows.value
        return None if value is None else min(1.0, 2 * self.p_beyond(0, 1 if value >= 0 else -1))


def difference(
    new: Side, old: Side, covariance: float | None, widest: float = 1, wald: str | None = None
) -> Difference:
    """Returns new minus old, whose variance is V(old) + V(new) − 2 · covariance. Different rows have no `covariance`.

    `wald` names the method where a normal interval on that suits the figure; for the AUC it is DeLong's test.
    Otherwise, and where the rows show no variance, Newcombe's (1998) square-and-add takes the two intervals and their
    correlation. For two rates on different rows, that is his hybrid score interval.
    """
    (before, own_before), (after, own_after), shared = old, new, covariance or 0
    variance = weighted_sum([(1, own_after), (-1, own_before)], -2 * shared)
    if wald and variance.of_rows and before.value is not None and after.value is not None:
        found = intervals.normal(after.value - before.value, variance.of_rows, wald, (-widest, widest))
        return Difference(found, variance, widest)
    product = own_before.of_rows * own_after.of_rows
    correlation = min(max(shared / math.sqrt(product), -1), 1) if product > 0 else 0.0
    method = "Newcombe" if covariance is None else "paired Newcombe"
    return Difference(intervals.difference(after, before, correlation, method), variance, widest)


def paired_shares(neither: np.ndarray, only_new: np.ndarray, only_old: np.ndarray, both: np.ndarray) -> Difference:
    """Of the rows that each of two answers gets right, from the amounts of their two-by-two table."""
    total = (neither + only_new + only_old + both)[0]
    old, new = (only_old + both)[0] / total, (only_new + both)[0] / total
    squares = np.array([[neither[-1], only_new[-1]], [only_old[-1], both[-1]]])
    covariance = float(np.array([-old, 1 - old]) @ squares @ [-new, 1 - new]) / total**2

    def share(hits: np.ndarray, misses: np.ndarray) -> Side:
        return intervals.proportion(hits[[0, -1]], misses[[0, -1]]), variance_of_share(hits, misses)

    return difference(
        share(only_new + both, neither + only_old), share(only_old + both, neither + only_new), covariance
    )
