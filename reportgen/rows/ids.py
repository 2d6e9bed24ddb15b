"""Finding repeated ids in bounded memory, by their 64-bit hashes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from reportgen.result.input import Duplicates
from reportgen.table import cells
from reportgen.table.table import Table

MAX_IDS = 1 << 21
Hashed = tuple[np.ndarray, np.ndarray]


def mixed(values: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)


def _hashes(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Of each string, eight bytes at a time; and the strings' lengths.

    Arrow has no hash to call. pandas' needs a Python object for each id, takes 1.6 to 4 times as long, and costs the
    import besides (benchmarks/conversions.py).
    """
    _, offset_buffer, content = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[text.offset : text.offset + len(text) + 1]
    padded = np.concatenate([np.frombuffer(content or b"", np.uint8)[: offsets[-1]], np.zeros(8, np.uint8)])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    lengths = np.diff(offsets)
    hashes = lengths.astype(np.uint64)
    for done in range(0, int(lengths.max(initial=0)), 8):
        rows = slice(None) if lengths.min() > done else np.flatnonzero(lengths > done)
        beyond = (8 * np.maximum(0, done + 8 - lengths[rows])).astype(np.uint64)
        hashes[rows] = mixed(mixed(hashes[rows]) ^ (words[offsets[:-1][rows] + done] << beyond))
    return hashes, lengths


def id_hashes(column: pa.Array) -> Hashed:
    """Of each id as text, in whatever type it is stored; and whether the row has one."""
    hashes, lengths = _hashes(text := cells.id_text(column))
    return hashes, (lengths > 0) & cells.to_numpy(text.is_valid())


def _gap_hashes() -> np.ndarray:
    words = [spell(word) for word in ("NA", "N/A", "NaN", "None", "null", "<NA>", "#N/A") for spell in _CASES]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, words)], dtype=np.int64))
    content = pa.py_buffer("".join(words).encode())
    return _hashes(pa.Array.from_buffers(pa.large_string(), len(words), [None, offsets, content]))[0]


_CASES = str, str.lower, str.upper
GAP_HASHES = _gap_hashes()


@dataclass(frozen=True)
class Ids:
    """All rows; or, past the cap, those whose hash begins with `halvings` zero bits. An id's rows stay together."""

    hashes: np.ndarray
    positions: np.ndarray
    halvings: int = 0

    @classmethod
    def of(cls, ids: Hashed, positions: np.ndarray) -> Self:
        hashes, present = ids
        return cls(hashes[present], positions[present])

    def _halved(self, halvings: int) -> Self:
        if halvings == self.halvings:
            return self
        kept = self.hashes >> np.uint64(64 - halvings) == 0
        return type(self)(self.hashes[kept], self.positions[kept], halvings)

    def __add__(self, other: Self) -> Self:
        halvings = max(self.halvings, other.halvings)
        first, second = self._halved(halvings), other._halved(halvings)
        total = type(self)(
            np.append(first.hashes, second.hashes), np.append(first.positions, second.positions), halvings
        )
        while len(total.hashes) > MAX_IDS and total.halvings < 63:
            total = total._halved(total.halvings + 1)
        return total

    @cached_property
    def repeats(self) -> np.ndarray:
        """The hashes of the rows beyond the first of each id."""
        in_order = np.sort(self.hashes)
        return in_order[1:][in_order[1:] == in_order[:-1]]

    def duplicates(self, column: str, table: Table) -> Duplicates | None:
        if not len(repeats := self.repeats):
            return None
        first = [int(self.positions[self.hashes == value].min()) for value in np.unique(repeats)[:3]]
        examples = sorted(row[column] for row in table.texts(first, [column]))
        return Duplicates(
            column, len(repeats) << self.halvings, (len(self.hashes) - len(repeats)) << self.halvings, tuple(examples)
        )
