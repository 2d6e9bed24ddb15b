"""Whether a figure is lower in one group of rows than in the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.result.base import Estimate, SliceTest
from reportgen.stats import intervals
from reportgen.stats.paired import Difference
from reportgen.stats.significance import below_zero, holm
from reportgen.stats.tally import ratio
from reportgen.stats.variance import Design, Variance, weighted_sum

# One-sided, for all that a family tries. Weakness and regression each get this, so together they stay below 5%.
ALPHA = 0.02
_RISK_BINS = 32


@dataclass(frozen=True)
class Shortfall:
    """The evidence that `value` is worse than `against`."""

    metric: str
    value: float
    against: float
    difference: Estimate
    p_value: float  # one-sided
    matters: bool


@dataclass(frozen=True)
class Contrast:
    """A group's figure and the mean of its peers' own, where higher is better."""

    value: float
    against: float
    variance: float  # of their difference, if the rows were independent
    design: Design

    def shortfall(self, metric: str, matters: bool, allowance: float = 0, of_complement: bool = False) -> Shortfall:
        """A z-test. `allowance` is the part of the shortfall that a true model could have too."""
        p_value = below_zero(self.value + allowance - self.against, self.variance, self.design)
        value, against = (1 - self.value, 1 - self.against) if of_complement else (self.value, self.against)
        difference = intervals.normal(value - against, self.variance * self.design.inflation, "normal", (-1, 1))
        return Shortfall(metric, value, against, difference, p_value, matters)


def against_peers(own: Variance, peers: Sequence[Variance], weights: np.ndarray) -> Design:
    """What clusters do to a group's figure less the weighted mean of its peers' figures.

    Either side may rest on a few clusters, so the degrees of freedom are those of the side with fewer.
    """
    if not own.clusters:
        return Design()
    others = weighted_sum(list(zip(weights / weights.sum(), peers, strict=True)))
    both = weighted_sum([(1, own), (-1, others)]).design
    return Design(both.effect, min(both.degrees, own.design.degrees, others.design.degrees))


def least_auc_variance(auc: Any, positives: Any, negatives: Any) -> Any:
    """A(1 − A) / 3 · (1/m + 1/n): exact at chance, and near the binormal variance above it.

    It is a floor, since by chance a small group may show less variance than its size implies.
    """
    return auc * (1 - auc) / 3 * (1 / positives + 1 / negatives)


def variance_of_auc_gap(aucs: np.ndarray, variances: np.ndarray, sizes: np.ndarray, rows: np.ndarray) -> float:
    """Of the first group's AUC less the mean of the others' by rows: V₀ + Σ weight² · V, for independent rows.

    No V is less than `least_auc_variance` at the mean of all. `sizes` are effective, by group and class.
    """
    floored = np.maximum(variances, least_auc_variance(np.average(aucs, weights=rows), *sizes.T))
    return float(floored[0] + (rows[1:] / rows[1:].sum()) ** 2 @ floored[1:])


def within_auc(aucs: np.ndarray, variances: Sequence[Variance], sizes: np.ndarray) -> Estimate:
    """The mean of the groups' AUCs, weighted by m · n / (m + n), which is about inverse to their variances.

    Wald's interval on Σ weight² · V, and on no less than `least_auc_variance` gives for V.
    """
    weights = sizes.prod(axis=1) / sizes.sum(axis=1)
    weights /= weights.sum()
    value, total = float(weights @ aucs), weighted_sum(list(zip(weights, variances, strict=True)))
    variance = max(total.of_rows, float(weights**2 @ least_auc_variance(value, *sizes.T)))
    return intervals.normal(value, variance * total.design.inflation, "normal", (0, 1))


def auc_of_bins(bins: np.ndarray) -> Any:
    """Of weights by ascending score bin and by class, on the last two axes. NaN without both classes."""
    negative, positive = bins[..., 0], bins[..., 1]
    beaten = np.cumsum(negative, axis=-1) - negative / 2
    return ratio((positive * beaten).sum(axis=-1), positive.sum(axis=-1) * negative.sum(axis=-1))


def quantile_starts(rows: np.ndarray, most: int) -> np.ndarray:
    """Where to cut ascending bins into at most so many runs of about equal weight. Few bins stay as they are."""
    occupied = np.flatnonzero(rows)
    before = (np.cumsum(rows) - rows / 2)[occupied] / rows.sum()
    firsts = occupied if len(occupied) <= most else occupied[np.unique(np.floor(before * most), return_index=True)[1]]
    return np.append(0, firsts[1:])


def expected_aucs(bins: np.ndarray) -> np.ndarray:
    """Each group's AUC if a score meant the same risk in all groups. It differs only by how their scores spread."""
    coarse = np.add.reduceat(bins, quantile_starts(bins.sum(axis=(0, 2)), _RISK_BINS), axis=1)
    pooled = coarse.sum(axis=0)
    return auc_of_bins(coarse.sum(axis=2, keepdims=True) * ratio(pooled, pooled.sum(axis=1, keepdims=True), 0))


def hit_rates(
    rates: np.ndarray, sizes: np.ndarray, weights: np.ndarray, shares: np.ndarray, dispersed: float
) -> tuple[float, float, float]:
    """A group's hit rate and its peers', directly standardised to the same `shares`, and their difference's variance.

    `rates` and effective `sizes` are by group and stratum, the group itself first. `weights` are the peers', and sum
    to 1 in each stratum. The variance is Σ share² · p(1 − p) · (1/n + Σ weight²/m) at the pooled p, and no less than
    the group's own rates give. Where strata share their rows, as labels do, `dispersed` is what the group's rows show.
    """
    total = sizes.sum(axis=0)
    pooled = (rates * sizes).sum(axis=0) / total
    if_equal = pooled * (1 - pooled) * total / np.maximum(total - 1, 1)
    observed = shares**2 @ (rates[0] * (1 - rates[0]) / sizes[0])
    of_peers = shares**2 @ (if_equal * ratio(weights**2, sizes[1:], 0).sum(axis=0))
    variance = max(shares**2 @ (if_equal / sizes[0]), observed) + of_peers
    variance *= max(dispersed / observed, 1) if observed > 0 else 1
    return float(shares @ rates[0]), float(shares @ (weights * rates[1:]).sum(axis=0)), float(variance)


def regression(
    metric: str, old: float, new: float, difference: Difference, worse: int, overall: float, matters: float
) -> Shortfall:
    """A candidate against the reference in part of the rows. `worse` is the sign of a difference for the worse.

    A candidate that is worse everywhere is the verdict's business, so an `overall` loss is allowed for.
    """
    allowance = overall if overall * worse > 0 else 0.0
    is_large = (new - old - allowance) * worse >= matters
    return Shortfall(metric, new, old, difference.estimate, difference.p_beyond(allowance, worse), is_large)


def judge(evidence: Sequence[Sequence[Shortfall]], untold: int = 0, alpha: float = ALPHA) -> list[SliceTest | None]:
    """Holm's correction over all that was tried, of which `untold` tests were too unpromising to be worked out.

    Each part keeps its first flagged test, or else its first.
    """
    adjusted = iter(holm([*(each.p_value for tried in evidence for each in tried), *[1.0] * untold]))
    tests = [[_test(each, next(adjusted), alpha) for each in tried] for tried in evidence]
    return [max(tried, key=lambda test: test.flagged, default=None) for tried in tests]


def _test(found: Shortfall, p_adjusted: float, alpha: float) -> SliceTest:
    flagged = found.matters and p_adjusted < alpha
    return SliceTest(found.metric, found.value, found.against, found.difference, found.p_value, p_adjusted, flagged)
