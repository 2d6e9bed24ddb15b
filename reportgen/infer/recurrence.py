"""Whether blocks of rows hold the same examples: matched by id, or else by their order within each block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.table.hashing import combined, mixed
from reportgen.table.matching import occurrences

MOST_ROWS = 1 << 18
_FIRST_ROWS = 1 << 14  # of each block
_FEWEST_ROWS = 10
_MOST_DISAGREEING = 0.1
_NESTED = 0.8
_STRETCH = 16  # runs of one class. So many do not agree by chance


@dataclass(frozen=True)
class Recurrence:
    shared: float = 0  # the share of rows whose example is in another block too
    is_complete: bool = False  # every example is in every block
    is_nested: bool = False  # most rows of the smaller blocks recur, each once, as where some models lack rows
    agrees: bool = False  # on the truth
    is_telling: bool = False  # so much that chance and a regular design are ruled out
    may_be_shuffled: bool = False  # each block has as many rows of each class, and not by a balanced design

    @property
    def holds(self) -> bool:
        return self.shared > 0 and self.agrees and (self.is_complete or self.is_nested)


@dataclass(frozen=True)
class Excerpt:
    """Hashes of a bounded set of rows that shows the same blocks as all rows do.

    With ids, it has all rows of those whose hash ends in `halvings` zero bits. Without, each block's first rows.
    """

    positions: np.ndarray
    truth: np.ndarray
    ids: np.ndarray | None
    columns: dict[str, np.ndarray]
    halvings: int = 0

    def __add__(self, other: Self) -> Self:
        both = type(self)(
            np.append(self.positions, other.positions),
            np.append(self.truth, other.truth),
            None if self.ids is None or other.ids is None else np.append(self.ids, other.ids),
            {name: np.append(own, other.columns[name]) for name, own in self.columns.items()},
            max(self.halvings, other.halvings),
        )
        return both.rows(np.argsort(both.positions, kind="stable")).bounded()

    def rows(self, kept: np.ndarray) -> Self:
        columns = {name: own[kept] for name, own in self.columns.items()}
        ids = None if self.ids is None else self.ids[kept]
        return type(self)(self.positions[kept], self.truth[kept], ids, columns, self.halvings)

    def bounded(self) -> Self:
        draws = occurrences(self._key(list(self.columns))) if self.ids is None else self.ids
        for halvings in range(self.halvings, 63):
            kept = draws < _FIRST_ROWS >> halvings if self.ids is None else draws % (1 << halvings) == 0
            if np.count_nonzero(kept) <= MOST_ROWS:
                break
        return replace(self.rows(kept), halvings=halvings)

    def _key(self, columns: Sequence[str]) -> np.ndarray:
        return combined([self.columns[name] for name in columns], len(self.truth))

    def count(self, *columns: str) -> int:
        """Of their different values, or combinations of values."""
        return len(np.unique(self._key(columns)))

    def recurrence(self, over: Sequence[str], given: Sequence[str] = ()) -> Recurrence:
        """Of the examples over the blocks of `over`. Rows that differ in a `given` column are different examples."""
        blocks, identities, truth = self._key(over), self._key(given), self.truth
        if self.ids is None:
            first = occurrences(self._key([*over, *given])) < _FIRST_ROWS >> self.halvings
            blocks, identities, truth = blocks[first], identities[first], truth[first]
        else:
            identities = combined([identities, self.ids], len(truth))
        if not len(truth):
            return Recurrence()
        turns = occurrences(combined([identities, blocks], len(truth)))
        _, first_rows, example, sizes = np.unique(combined([identities, turns], len(truth)), True, True, True)
        _, block = np.unique(blocks, return_inverse=True)
        _, label = np.unique(truth, return_inverse=True)
        count, is_shared = int(block.max()) + 1, sizes > 1
        differs = np.bincount(example, label != label[first_rows][example]) > 0
        # Rows of the largest class agree by chance.
        telling = int((is_shared & (np.bincount(example, label != np.bincount(label).argmax()) > 0)).sum())
        if self.ids is None:
            agrees = not differs.any() and telling > 0 and is_shared.sum() >= _FEWEST_ROWS
        else:
            agrees = differs.sum() <= _MOST_DISAGREEING * telling
        is_once = self.ids is None or not turns.any()
        pairs = np.unique(label * count + block, return_counts=True)[1]
        are_alike = len(pairs) == count * (label.max() + 1) and not np.ptp(pairs.reshape(-1, count), 1).any()
        return Recurrence(
            shared=float(is_shared[example].mean()),
            is_complete=bool((sizes == count).all()),
            is_nested=bool(is_once and _is_nested(block, is_shared[example])),
            agrees=bool(agrees),
            is_telling=telling >= _FEWEST_ROWS and _is_irregular(label[block == 0]),
            may_be_shuffled=bool(are_alike and np.ptp(pairs) and telling >= _FEWEST_ROWS),
        )

    def is_once_in(self, columns: Sequence[str]) -> bool:
        """Whether nearly every id occurs only once under each combination of their values."""
        assert self.ids is not None
        return len(np.unique(combined([self._key(columns), self.ids], len(self.ids)))) >= 0.95 * len(self.ids)

    def ids_are_unrelated(self, given: Sequence[str]) -> bool:
        """Whether rows that share an id differ in their truth about as often as any two rows."""
        assert self.ids is not None
        _, first_rows, example = np.unique(combined([self._key(given), self.ids], len(self.ids)), True, True)
        by_chance = 1 - ((np.unique(self.truth, return_counts=True)[1] / len(self.truth)) ** 2).sum()
        differing = np.count_nonzero(self.truth != self.truth[first_rows][example])
        return bool(differing > 0.75 * by_chance * (len(self.ids) - len(first_rows)))

    def share_stretches(self, over: Sequence[str]) -> bool:
        """Whether two blocks have long stretches of truths in common, as copies do of which some rows were lost."""
        blocks = self._key(over)
        values, sizes = np.unique(blocks, return_counts=True)
        if len(values) < 2:
            return False
        first, second = (_stretches(self.truth[blocks == value]) for value in values[np.argsort(-sizes)[:2]])
        is_irregular = len(np.unique(first)) > len(first) / 4
        return is_irregular and len(np.intersect1d(first, second)) >= max(_FEWEST_ROWS, len(second) / 20)


def _stretches(truth: np.ndarray) -> np.ndarray:
    starts = np.flatnonzero(np.append(True, truth[1:] != truth[:-1]))
    runs = mixed(truth[starts] + np.diff(starts, append=len(truth)).astype(np.uint64))
    size = max(0, len(runs) - _STRETCH + 1)
    return combined([runs[at : at + size] for at in range(_STRETCH)], size)


def _is_nested(block: np.ndarray, is_shared: np.ndarray) -> bool:
    others = block != np.bincount(block).argmax()
    return bool(others.any() and is_shared[others].mean() >= _NESTED)


def _is_irregular(labels: np.ndarray) -> bool:
    """Neither sorted nor in turns, as the blocks of a balanced design are."""
    labels = labels[:2000]
    steps = (step for step in range(1, len(labels) // 2 + 1) if np.array_equal(labels[step:], labels[:-step]))
    labels = labels[: next(steps, None)]  # a block of a grid holds the same rows several times
    return int(np.count_nonzero(np.diff(labels))) >= max(_FEWEST_ROWS, 2 * len(np.unique(labels)))
