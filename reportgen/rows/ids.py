"""Counting different ids, and their repeats, in bounded memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MAX_IDS = 1 << 22
ALONE = np.uint64(1 << 63)  # marks the key of a row without an id


@dataclass(frozen=True)
class IdSketch:
    """Every key with its rows; or, past the cap, those that end in `halvings` zero bits."""

    keys: np.ndarray  # ascending
    rows: np.ndarray
    alone: int  # rows without an id
    halvings: int = 0

    @classmethod
    def of(cls, keys: np.ndarray) -> Self:
        distinct, rows = np.unique(keys, return_counts=True)
        return cls(distinct, rows, int(np.count_nonzero(keys >= ALONE)))

    def _halved(self, halvings: int) -> Self:
        kept = self.keys % (1 << halvings) == 0 if halvings > self.halvings else slice(None)
        return type(self)(self.keys[kept], self.rows[kept], self.alone, halvings)

    def __add__(self, other: Self) -> Self:
        halvings = max(self.halvings, other.halvings)
        first, second = self._halved(halvings), other._halved(halvings)
        keys, rows = np.append(first.keys, second.keys), np.append(first.rows, second.rows)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))[: len(keys)]
        total = type(self)(keys[starts], np.add.reduceat(rows[order], starts), self.alone + other.alone, halvings)
        while len(total.keys) > MAX_IDS:
            total = total._halved(total.halvings + 1)
        return total

    @property
    def count(self) -> int:
        return len(self.keys) << self.halvings

    @property
    def repeats(self) -> int:
        """The rows beyond the first of each id."""
        return int(self.rows.sum() - len(self.keys)) << self.halvings
