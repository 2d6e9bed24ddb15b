"""Whether blocks of rows hold the same examples: matched by id, or else by their order within each block."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import pyarrow as pa

from reportgen.rows.ids import id_hashes, mixed
from reportgen.table import cells
from reportgen.table.part import Chunk

MOST_ROWS = 1 << 18
_FIRST_ROWS = 1 << 14  # of each block
_FEWEST_ROWS = 10
_MOST_DISAGREEING = 0.1
_NESTED = 0.8
_STRETCH = 16  # runs of one class. So many do not agree by chance


def combined(hashes: Sequence[np.ndarray], rows: int) -> np.ndarray:
    return reduce(lambda total, own: mixed(total + np.uint64(1)) ^ own, hashes, np.zeros(rows, np.uint64))


def hashed(chunk: Chunk, columns: Sequence[str]) -> np.ndarray:
    """One hash for each row's cells in these columns."""
    return combined([_hashes(cells.plain(chunk.cells[name])) for name in columns], len(chunk.rows))


def _hashes(column: pa.Array) -> np.ndarray:
    if column.type.num_fields or pa.types.is_null(column.type) or len(column[:1000].unique()) > 100:
        return id_hashes(column)[0]
    encoded = column.dictionary_encode(null_encoding="encode")
    return id_hashes(encoded.dictionary)[0].take(cells.to_numpy(encoded.indices))


def occurrences(keys: np.ndarray) -> np.ndarray:
    """For each row, how many earlier ones have its key."""
    order = np.argsort(keys, kind="stable")
    in_order, at = keys[order], np.arange(len(keys))
    is_first = np.append(True, in_order[1:] != in_order[:-1])[: len(keys)]
    found = np.empty(len(keys), np.uint64)
    found[order] = at - np.maximum.accumulate(np.where(is_first, at, 0))
    return found


def example_keys(identities: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Equal for the rows that are one example: the n-th with that identity in each block."""
    rows = len(identities)
    return combined([identities, occurrences(combined([identities, blocks], rows))], rows)


@dataclass(frozen=True)
class Recurrence:
    blocks: int
    shared: float  # the share of rows whose example is in another block too
    is_complete: bool  # every example is in every block
    is_nested: bool  # most rows of the smaller blocks recur, each once, as where some models lack rows
    agrees: bool  # on the truth
    is_telling: bool  # so much that chance and a regular design are ruled out
    has_equal_classes: bool  # as shuffled copies have
    is_balanced: bool  # all classes have one size, so that equal blocks may be by design

    @property
    def holds(self) -> bool:
        return self.blocks > 1 and self.agrees and (self.is_complete or self.is_nested)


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

    @classmethod
    def of(cls, chunk: Chunk, truth: Sequence[str], item: str | None, columns: Sequence[str]) -> Self:
        ids = mixed(hashed(chunk, [item])) if item else None
        return cls(chunk.rows, hashed(chunk, truth), ids, {name: hashed(chunk, [name]) for name in columns})._bounded()

    def __add__(self, other: Self) -> Self:
        both = type(self)(
            np.append(self.positions, other.positions),
            np.append(self.truth, other.truth),
            None if self.ids is None or other.ids is None else np.append(self.ids, other.ids),
            {name: np.append(own, other.columns[name]) for name, own in self.columns.items()},
            max(self.halvings, other.halvings),
        )
        return both._rows(np.argsort(both.positions, kind="stable"), both.halvings)._bounded()

    def _rows(self, rows: np.ndarray, halvings: int) -> Self:
        columns = {name: own[rows] for name, own in self.columns.items()}
        ids = None if self.ids is None else self.ids[rows]
        return type(self)(self.positions[rows], self.truth[rows], ids, columns, halvings)

    def _bounded(self) -> Self:
        draws = occurrences(self._key(list(self.columns))) if self.ids is None else self.ids
        for halvings in range(self.halvings, 63):
            kept = draws < _FIRST_ROWS >> halvings if self.ids is None else draws % (1 << halvings) == 0
            if np.count_nonzero(kept) <= MOST_ROWS:
                break
        return self._rows(kept, halvings)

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
            return Recurrence(0, 0, False, False, False, False, False, False)
        _, first_rows, example, sizes = np.unique(example_keys(identities, blocks), True, True, True)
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
        is_once = self.ids is None or not occurrences(combined([identities, blocks], len(truth))).any()
        pairs = np.unique(label * count + block, return_counts=True)[1]
        return Recurrence(
            blocks=count,
            shared=float(is_shared[example].mean()),
            is_complete=bool((sizes == count).all()),
            is_nested=bool(is_once and _is_nested(block, is_shared[example])),
            agrees=bool(agrees),
            is_telling=telling >= _FEWEST_ROWS and _is_irregular(label[block == 0]),
            has_equal_classes=len(pairs) == count * (label.max() + 1) and not np.ptp(pairs.reshape(-1, count), 1).any(),
            is_balanced=not np.ptp(pairs),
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
