"""Amounts of positive and negative rows by score: the tally behind every curve."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.stats.tally import amounts_by

EXACT_SCORES = 1 << 20
# With more edges than this, sorting the scores is quicker than searching for each.
_FEW_EDGES = 1 << 8


@dataclass(frozen=True)
class ScoreTally:
    """One bin per distinct score, ascending.

    Past `cap` bins, neighbours merge by dropping the fewest low bits of an order-preserving key. That number
    depends on the set of scores alone, so neither row order nor batching changes the outcome.
    """

    lowest: np.ndarray
    highest: np.ndarray
    positive: np.ndarray
    negative: np.ndarray
    probabilities: bool = False
    cap: int = EXACT_SCORES
    dropped_bits: int = 0

    @classmethod
    def count(
        cls, scores: np.ndarray, is_positive: np.ndarray, rows: np.ndarray | None, probabilities: bool, cap: int
    ) -> Self:
        # Adding zero turns -0.0 into 0.0.
        ordered = np.sort(scores) + 0.0
        starts = np.flatnonzero(_is_new(ordered))
        distinct = ordered[starts]
        if rows is None:
            positive = amounts_by(np.searchsorted(distinct, np.sort(scores[is_positive])), len(distinct), None)
            negative = np.diff(starts, append=len(ordered)) - positive
        else:
            both = amounts_by(locate(distinct, scores) * 2 + is_positive, 2 * len(distinct), rows)
            negative, positive = both[:, 0::2], both[:, 1::2]
        tally = cls(distinct, distinct, positive, negative, probabilities, cap)
        return tally._merged() if len(distinct) > cap else tally

    def __add__(self, other: Self) -> Self:
        lowest = np.concatenate([self.lowest, other.lowest])
        order = np.argsort(lowest, kind="stable")  # merges the two runs in linear time
        return replace(
            self,
            lowest=lowest[order],
            highest=np.concatenate([self.highest, other.highest])[order],
            positive=np.hstack([self.positive, other.positive]).take(order, axis=1),
            negative=np.hstack([self.negative, other.negative]).take(order, axis=1),
            dropped_bits=max(self.dropped_bits, other.dropped_bits),
        )._merged()

    def _merged(self) -> Self:
        bits = self.dropped_bits
        is_new = _is_new(self._keys() >> bits if bits else self.lowest)
        if np.count_nonzero(is_new) > self.cap:
            keys = self._keys()
            steps = (keys[1:] ^ keys[:-1]).view(np.uint64)
            bits = max(int(np.partition(steps, -self.cap)[-self.cap]).bit_length(), 1)
            is_new = _is_new(keys >> bits)
        if not len(is_new):
            return self
        starts, index = np.flatnonzero(is_new), np.cumsum(is_new) - 1
        return replace(
            self,
            lowest=self.lowest.take(starts),
            highest=np.maximum.accumulate(self.highest).take(np.append(starts[1:], 0) - 1),
            positive=amounts_by(index, len(starts), self.positive),
            negative=amounts_by(index, len(starts), self.negative),
            dropped_bits=bits,
        )

    def _keys(self) -> np.ndarray:
        if not self.probabilities:
            bits = self.lowest.view(np.int64)
            return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
        # Floats are dense near 0 and sparse near 1. Mirrored about a half, saturated scores stay apart.
        scores = np.clip(self.lowest, 0, 1)
        middle = np.searchsorted(scores, 0.5, side="right")
        return np.concatenate([scores[:middle].view(np.int64), _MIRROR - (1 - scores[middle:]).view(np.int64)])

    def edges_around_positives(self, most: int | None = None) -> np.ndarray:
        """Bins that lose nothing of a ranking: one per positive score, and one for all between two of them."""
        held = self.positive[0] > 0
        edges = np.concatenate([[-np.inf], self.lowest[held], np.nextafter(self.highest[held], np.inf)])
        edges = np.unique(edges)
        return edges if most is None else edges[:: -(-len(edges) // most)]


_MIRROR = 2 * np.float64(0.5).view(np.int64)


def _is_new(ordered: np.ndarray) -> np.ndarray:
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return is_new


def locate(edges: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The index of the last edge at or below each score."""
    if len(edges) <= _FEW_EDGES:
        return np.searchsorted(edges, scores, side="right") - 1
    order = np.argsort(scores)
    index = np.empty(len(scores), np.int64)
    firsts = np.searchsorted(scores.take(order), edges)
    index[order] = np.cumsum(np.bincount(firsts, minlength=len(scores) + 1)[:-1]) - 1
    return index


@dataclass(frozen=True)
class BinRanges:
    """The lowest and highest score seen in each of a fixed set of bins."""

    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def count(cls, index: np.ndarray, size: int, scores: np.ndarray) -> Self:
        lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
        scores = scores.view(np.float64)  # an unpickled dtype would send ufunc.at down a path 25 times slower
        np.minimum.at(lowest, index, scores)
        np.maximum.at(highest, index, scores)
        return cls(lowest, highest)

    def __add__(self, other: Self) -> Self:
        return type(self)(np.minimum(self.lowest, other.lowest), np.maximum(self.highest, other.highest))
