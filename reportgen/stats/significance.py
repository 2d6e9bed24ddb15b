"""p-values."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from reportgen.result.base import Estimate
from reportgen.stats.intervals import Z, reaches
from reportgen.stats.tally import unit_weight


def sign_test(wins: np.ndarray, losses: np.ndarray) -> float:
    """Exact, one-sided: the chance of at least this many wins if a win and a loss were equally likely."""
    unit = unit_weight(wins + losses)
    return float(scipy.special.betainc(wins[0] / unit, losses[0] / unit + 1, 0.5)) if wins[0] > 0 else 1.0


def mcnemar(wins: np.ndarray, losses: np.ndarray) -> float:
    return min(1.0, 2 * min(sign_test(wins, losses), sign_test(losses, wins)))


def below_zero(value: float, variance: float) -> float:
    """One-sided. Without any variance there is no evidence to weigh."""
    return float(scipy.special.ndtr(value / math.sqrt(variance))) if variance > 0 else 1.0


def differs_from_zero(difference: Estimate) -> float | None:
    """Two-sided, and below 0.05 exactly when the interval leaves out zero."""
    if difference.value is None:
        return None
    towards_zero = reaches(difference)[difference.value < 0]
    return min(1.0, 2 * below_zero(-abs(difference.value), (towards_zero / Z) ** 2))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()
