"""Counts by cluster at a few thresholds.

To count every threshold by cluster would take memory in proportion to the rows. So a rate at any threshold borrows the
design effect of the nearest cut.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.stats.confusion import Counts
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import Units

# Of each class's scores. Thresholds in use lie mostly among the positives and in the negatives' upper tail.
_OF_POSITIVES = np.array([0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
_OF_NEGATIVES = np.array([0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.997])


def quantile_cuts(tally: ScoreTally) -> np.ndarray:
    sides = (np.cumsum(tally.positive[0]), _OF_POSITIVES), (np.cumsum(tally.negative[0]), _OF_NEGATIVES)
    reached = [np.searchsorted(rows, shares * rows[-1] * (1 - 1e-9)) for rows, shares in sides]
    return tally.lowest[np.unique(np.concatenate([[0], *reached]))]


@dataclass(frozen=True)
class ThresholdGrid:
    cuts: np.ndarray  # ascending; the first is the lowest score
    amounts: np.ndarray  # clustered, by the cut at or below a row's score, and by whether the row is positive

    @classmethod
    def count(cls, cuts: np.ndarray, scores: np.ndarray, is_positive: np.ndarray, units: Units) -> Self:
        keys = np.maximum(np.searchsorted(cuts, scores, side="right") - 1, 0) * 2 + is_positive
        return cls(cuts, units.amounts_by(keys, 2 * len(cuts)).reshape(-1, len(cuts), 2))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.cuts, self.amounts + other.amounts)

    def near(self, threshold: float) -> Counts:
        """The clustered amounts at the nearest cut."""
        cut = int(np.abs(self.cuts - threshold).argmin())
        passed, flagged = self.amounts[:, :cut].sum(axis=1), self.amounts[:, cut:].sum(axis=1)
        return Counts(tp=flagged[:, 1], fp=flagged[:, 0], fn=passed[:, 1], tn=passed[:, 0])

    def between(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positive and negative amounts from each of some cuts up to the next of them."""
        merged = np.add.reduceat(self.amounts, np.searchsorted(self.cuts, edges), axis=1)
        return merged[..., 1], merged[..., 0]
