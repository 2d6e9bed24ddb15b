"""What all rows show of the few columns whose meaning a sample cannot settle. It takes one pass, and merges."""

import zlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from reportgen.infer.reading import Matching
from reportgen.infer.recurrence import Excerpt, Recurrence
from reportgen.table import cells
from reportgen.table.hashing import combined, hashed, mixed
from reportgen.table.labels import MAX_CLASSES, class_name
from reportgen.table.part import Chunk

# Adds up what a function makes of each chunk of these columns.
Scan = Callable[[Sequence[str], Callable[[Chunk], "Overview"]], "Overview"]


@dataclass(frozen=True)
class Overview:
    values: dict[str, Counter[str]]  # rows by column and value
    excerpts: dict[str | None, Excerpt]  # by the key that matches the rows, or None for their order

    def __add__(self, other: Self) -> Self:
        values = {name: _capped(own + other.values[name]) for name, own in self.values.items()}
        return type(self)(values, {key: own + other.excerpts[key] for key, own in self.excerpts.items()})

    @property
    def in_order(self) -> Excerpt:
        return self.excerpts[None]

    def among(self, column: str, values: Collection[str]) -> Self:
        """With the excerpts cut to the rows that have one of these values."""
        wanted = [_value_hash(value) for value in values]
        return replace(
            self, excerpts={k: own.rows(np.isin(own.columns[column], wanted)) for k, own in self.excerpts.items()}
        )

    def recurrence(self, matching: Matching) -> Recurrence:
        return self.excerpts[matching.key].recurrence(matching.over, matching.given)

    def varies(self, column: str, within: Sequence[str] = ()) -> bool:
        return self.in_order.count(*within, column) > self.in_order.count(*within)


def overview(
    scan: Scan, counted: Sequence[str], blocks: Sequence[str], keys: Sequence[str], truth: Sequence[str]
) -> Overview:
    """The values of the `counted` columns, and excerpts of the `blocks`."""
    if not (counted or blocks):
        return Overview({}, {})
    columns = list(dict.fromkeys([*counted, *blocks, *keys, *truth]))
    return scan(columns, partial(_of_chunk, counted, list(dict.fromkeys(blocks)), keys, truth))


def _of_chunk(
    counted: Sequence[str], blocks: Sequence[str], keys: Sequence[str], truth: Sequence[str], chunk: Chunk
) -> Overview:
    coded = {name: cells.coded(cells.plain(chunk.cells[name]), class_name) for name in {*counted, *blocks, *truth}}
    values = {name: _capped(Counter({k: int(rows) for k, rows in coded[name].totals().items()})) for name in counted}
    if not blocks:
        return Overview(values, {})
    hashes = {name: coded[name].lookup(_value_hash, np.uint64) for name in (*blocks, *truth)}
    is_labelled = np.any([hashes[name] != 0 for name in truth], axis=0)
    true = combined([hashes[name] for name in truth], len(chunk.rows)) * is_labelled
    in_order = Excerpt(chunk.rows, true, None, {name: hashes[name] for name in blocks})
    ids = {key: None if key is None else mixed(hashed(chunk, [key])) for key in (None, *keys)}
    return Overview(values, {key: replace(in_order, ids=own).bounded() for key, own in ids.items()})


def _value_hash(value: str) -> int:
    """0 for a missing value."""
    return 0 if cells.is_gap(value) else 1 + zlib.crc32(value.encode(errors="replace"))


def _capped(values: Counter[str]) -> Counter[str]:
    return values if len(values) <= MAX_CLASSES else Counter(dict(values.most_common(MAX_CLASSES + 1)))
