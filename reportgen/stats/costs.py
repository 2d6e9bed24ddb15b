"""What the errors cost at each threshold."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.stats.ranking import Ranked

# The cheapest threshold was picked from many, so its lead must be this many standard errors.
_ERRORS_OF_A_PICK = 3


def scaled(amounts: np.ndarray, factor: float | np.ndarray) -> np.ndarray:
    """The amounts with every weight multiplied by `factor`."""
    return np.stack([amounts[0] * factor, amounts[-1] * np.square(factor)])


def class_factors(share: float, prevalence: float | None) -> tuple[float, float]:
    """What the weights of negative and of positive rows are multiplied by, to make their `share` the prevalence."""
    return ((1 - prevalence) / (1 - share), prevalence / share) if prevalence and 0 < share < 1 else (1.0, 1.0)


@dataclass(frozen=True)
class CostCurve:
    """By the bins of a `Ranked`: amounts whose weights are multiplied by the cost of getting the row wrong."""

    if_flagged: np.ndarray  # of the negative rows
    if_missed: np.ndarray  # of the positive rows
    rows: float
    factors: tuple[float, float] = 1.0, 1.0  # see `class_factors`

    @classmethod
    def of(cls, ranked: Ranked, if_flagged: np.ndarray, if_missed: np.ndarray, prevalence: float | None) -> Self:
        rows = float(ranked.tp[-1] + ranked.fp[-1])
        return cls(if_flagged, if_missed, rows, class_factors(ranked.tp[-1] / rows, prevalence))

    @cached_property
    def _totals(self) -> tuple[np.ndarray, np.ndarray]:
        """From flagging nothing to flagging every bin."""
        missed = np.cumsum(self.if_missed[0, ::-1])[::-1]
        return np.append(0, np.cumsum(self.if_flagged[0])), np.append(missed, 0)

    def totals(self, index: int) -> tuple[float, float]:
        """Of the false positives and of the false negatives, on these rows as they are."""
        return float(self._totals[0][index + 1]), float(self._totals[1][index + 1])

    def per_row(self, index: np.ndarray | int | None = None) -> np.ndarray:
        """At the prevalence, if there is one. By default at every threshold; -1 flags nothing."""
        at = slice(1, None) if index is None else index + 1
        return (self._totals[0][at] * self.factors[0] + self._totals[1][at] * self.factors[1]) / self.rows

    @property
    def by_cut(self) -> tuple[np.ndarray, np.ndarray]:
        """Per row and at the prevalence, of the false flags and of the misses, from flagging no bin to all."""
        return self._totals[0] * self.factors[0] / self.rows, self._totals[1] * self.factors[1] / self.rows

    def standard_errors(self, inflation: float = 1) -> np.ndarray:
        """Of `per_row` at every threshold, taking the errors as a compound Poisson sum: √Σ (w · cost)² / rows."""
        missed = np.append(np.cumsum(self.if_missed[-1, :0:-1])[::-1], 0)
        squares = np.cumsum(self.if_flagged[-1]) * self.factors[0] ** 2 + missed * self.factors[1] ** 2
        return np.sqrt(squares * inflation) / self.rows

    def saves(self, old: int, new: int, inflation: float = 1) -> bool:
        """Whether the threshold `new`, picked for being cheap, is cheaper beyond noise.

        Only the rows between the two differ. Their costs are a compound Poisson sum, with the variance Σ (w · cost)².
        """
        between = slice(min(old, new) + 1, max(old, new) + 1)
        parts = zip((self.if_flagged, self.if_missed), self.factors, strict=True)
        variance = sum(amounts[-1, between].sum() * factor**2 for amounts, factor in parts) / self.rows**2
        return bool(self.per_row(old) - self.per_row(new) > _ERRORS_OF_A_PICK * math.sqrt(variance * inflation))
