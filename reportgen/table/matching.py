"""Finding each row's counterpart among other rows, for joined files and for stacked models alike."""

from dataclasses import dataclass

import numpy as np

from reportgen.table.hashing import combined


def occurrences(keys: np.ndarray) -> np.ndarray:
    """For each row, how many earlier ones have its key."""
    order = np.argsort(keys, kind="stable")
    in_order, at = keys[order], np.arange(len(keys))
    is_first = np.append(True, in_order[1:] != in_order[:-1])[: len(keys)]
    found = np.empty(len(keys), np.uint64)
    found[order] = at - np.maximum.accumulate(np.where(is_first, at, 0))
    return found


@dataclass(frozen=True)
class Match:
    rows: np.ndarray  # for each of our rows theirs, or -1
    spare: np.ndarray  # their rows that are left over

    @property
    def lacking(self) -> np.ndarray:
        return np.flatnonzero(self.rows < 0)


def matched(ours: np.ndarray, theirs: np.ndarray) -> Match:
    """By the hashes of their ids. Rows that share an id are matched in their order."""
    if np.array_equal(ours, theirs):
        return Match(np.arange(len(ours)), np.empty(0, np.intp))
    first, second = (combined([ids, occurrences(ids)], len(ids)) for ids in (ours, theirs))
    _, own, other = np.intersect1d(first, second, assume_unique=True, return_indices=True)
    rows, is_spare = np.full(len(ours), -1), np.ones(len(theirs), bool)
    rows[own], is_spare[other] = other, False
    return Match(rows, np.flatnonzero(is_spare))
