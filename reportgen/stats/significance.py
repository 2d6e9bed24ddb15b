"""p-values."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from reportgen.stats.tally import unit_weight
from reportgen.stats.variance import Design

_INDEPENDENT = Design()


def sign_test(wins: np.ndarray, losses: np.ndarray, inflation: float = 1) -> float:
    """Exact, one-sided: P(at least this many wins) under Binomial(wins + losses, ½), on the effective counts."""
    unit = unit_weight(wins + losses) * inflation
    return float(scipy.special.betainc(wins[0] / unit, losses[0] / unit + 1, 0.5)) if wins[0] > 0 else 1.0


def mcnemar(wins: np.ndarray, losses: np.ndarray, inflation: float = 1) -> float:
    """McNemar's exact test: the two-sided sign test on the rows where two models differ."""
    return min(1.0, 2 * min(sign_test(wins, losses, inflation), sign_test(losses, wins, inflation)))


def weighted_mcnemar(gains: np.ndarray) -> float:
    """One-sided, on each row's weighted gain: z = Σ gain / √Σ gain²."""
    return below_zero(-float(gains.sum()), float(gains @ gains))


def below_zero(value: float, variance: float, design: Design = _INDEPENDENT) -> float:
    """One-sided, from z = value / √variance. Without any variance there is no evidence to weigh."""
    return design.p_below(value / math.sqrt(variance)) if variance > 0 else 1.0


def holds_over_repeats(leads: np.ndarray, alpha: float) -> bool:
    """An interval over rows takes the runs as given. A lead holds if no run loses it, or by their paired t-test."""
    if leads.min() >= 0:
        return True
    variance = float(leads.var(ddof=1)) / len(leads)
    return 2 * below_zero(-float(leads.mean()), variance, Design(1, len(leads) - 1)) < alpha


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down adjustment: the i-th smallest of m is multiplied by m − i + 1, and order is kept."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


def all_alike(values: np.ndarray, variances: np.ndarray) -> float:
    """Cochran's (1954) test that independent estimates share one value: Σ (x − x̄)² / v is χ² with k − 1 degrees.

    x̄ is their mean, weighted by 1 / v.
    """
    scatter = ((values - np.average(values, weights=1 / variances)) ** 2 / variances).sum()
    return float(scipy.special.chdtrc(len(values) - 1, scatter))
