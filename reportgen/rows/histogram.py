"""A mergeable picture of a numeric column, from which come the edges of its groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

MAX_BINS = 4096
_SIGN = np.uint64(1 << 63)


def _keys(values: np.ndarray) -> np.ndarray:
    """Integers in the order of the floats."""
    bits = (values + 0.0).view(np.int64)
    bits ^= (bits >> 63) | np.iinfo(np.int64).min
    return bits.view(np.uint64)


def _values(keys: np.ndarray) -> np.ndarray:
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


@dataclass(frozen=True)
class Histogram:
    """Exact up to MAX_BINS values. Past that, keys lose the fewest low bits that will do, whatever the row order."""

    keys: np.ndarray
    rows: np.ndarray
    lost_bits: int
    missing: bool
    other: bool  # infinite, or text

    @classmethod
    def of(cls, values: np.ndarray, count: np.ndarray | None) -> Self:
        finite = np.isfinite(values)
        flags = bool(np.isnan(values).any()), bool(np.isinf(values).any())
        if count is None:
            return cls._binned(_keys(np.sort(values[finite])), np.ones(np.count_nonzero(finite)), 0, *flags)
        order = np.argsort(values[finite])
        return cls._binned(_keys(values[finite][order]), count[finite][order], 0, *flags)

    @classmethod
    def _binned(cls, keys: np.ndarray, rows: np.ndarray, lost_bits: int, missing: bool, other: bool) -> Self:
        steps = keys[1:] ^ keys[:-1]
        if np.count_nonzero(steps) >= MAX_BINS:
            # Among many zeros, `partition` is a hundred times slower.
            lost_bits = max(lost_bits, int(np.partition(steps[steps > 0], -MAX_BINS)[-MAX_BINS]).bit_length())
        shift = np.uint64(lost_bits)
        starts = np.flatnonzero(np.append(True, steps >> shift > 0))[: len(keys)]
        return cls(keys[starts] >> shift << shift, np.add.reduceat(rows, starts), lost_bits, missing, other)

    def __add__(self, more: Self) -> Self:
        keys, rows = np.append(self.keys, more.keys), np.append(self.rows, more.rows)
        order = np.argsort(keys)
        flags = self.missing or more.missing, self.other or more.other
        return self._binned(keys[order], rows[order], max(self.lost_bits, more.lost_bits), *flags)

    @property
    def values(self) -> np.ndarray:
        """The lower end of each bin."""
        return _values(self.keys)

    @property
    def ends(self) -> np.ndarray:
        """The first number past each bin."""
        return _values(self.keys + (np.uint64(1) << np.uint64(self.lost_bits)))

    def edges(self, shares: Iterable[float]) -> list[float]:
        """Near the quantiles, with as few digits as keep each within two points of its share, and in a tail less."""
        values = self.values
        below = np.append(0, self.rows.cumsum()) / self.rows.sum()
        found: dict[int, float] = {}
        for share in shares:
            at = 1 + int(np.abs(below[1:-1] - share).argmin())
            for digits in range(1, 18):
                edge = float(f"{values[at]:.{digits}g}")
                moved = int(np.searchsorted(values, edge))
                if 0 < moved < len(values) and abs(below[moved] - below[at]) <= min(0.02, share / 4, (1 - share) / 4):
                    found.setdefault(moved, edge)
                    break
        return sorted(found.values())
