"""One file or frame of a table."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.table.arrays import to_column
from reportgen.table.arrow_types import normalised
from reportgen.table.cells import cell_text, to_arrow
from reportgen.table.names import cited, cited_list

MAX_COLUMNS = 50_000
BLOCK_CELLS = 1 << 21
BLOCK_BYTES = 16 << 20
UNNAMED_INDEX = "__index_level_0__"  # as pandas stores it


@dataclass(frozen=True)
class Chunk:
    cells: pa.Table
    rows: np.ndarray  # ascending numbers, by which each row can be found again
    strays: tuple[tuple[str, int], ...] = ()  # rows that are no data and were left out: why, and their number

    def where(self, kept: np.ndarray) -> "Chunk":
        return Chunk(self.cells.filter(to_arrow(kept)), self.rows[kept], self.strays)

    def select(self, columns: Sequence[str]) -> "Chunk":
        return Chunk(self.cells.select(columns), self.rows, self.strays)


class Part(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def columns(self) -> tuple[str, ...]: ...

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        """The rows in order. `keep_blank` keeps rows whose cells are all empty."""

    def places(self, rows: np.ndarray) -> pa.Array:
        """Such as 'line 17', for ascending rows."""

    def digest(self) -> str:
        """SHA-256."""


def column_names(header: Iterable[object], where: str) -> tuple[str, ...]:
    texts = [cell_text(cell).encode(errors="backslashreplace").decode() for cell in header]
    texts = [UNNAMED_INDEX if text == "__null_dask_index__" else text for text in texts]
    taken = set(texts)
    # Saved twice by pandas, a table has both a nameless column and an 'Unnamed: 0'.
    names = tuple(text or f"Unnamed: {at}" + ".0" * (f"Unnamed: {at}" in taken) for at, text in enumerate(texts))
    if len(names) > MAX_COLUMNS:
        raise ReportgenError(
            f"{where} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}. Export only the ones to evaluate."
        )
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ReportgenError(
            f"{where} has duplicate columns: the header names {cited_list(repeated)} more than once. "
            "Give each column its own name."
        )
    return names


def table_of(header: Iterable[object], columns: Iterable[Any], where: str) -> pa.Table:
    names = column_names(header, where)
    arrays = [to_column(values, name) for name, values in zip(names, columns, strict=True)]
    if not arrays:
        raise ReportgenError(f"{where} is empty.")
    for name, array in zip(names, arrays, strict=True):
        if len(array) != len(arrays[0]):
            raise ReportgenError(
                f"The columns of {where} differ in length: {cited(names[0])} has {len(arrays[0]):,} rows "
                f"and {cited(name)} has {len(array):,}."
            )
    return pa.table(arrays, names=names)


def prefixed(prefix: str, values: np.ndarray | pa.Array) -> pa.Array:
    texts = to_arrow(values).cast(pa.string()) if isinstance(values, np.ndarray) else values
    return pc.binary_replace_slice(texts, 0, 0, prefix)


def block_rows(columns: int, row_bytes: float = 1) -> int:
    """How many rows to read at a time."""
    return max(256, min(1 << 17, BLOCK_CELLS // max(1, columns), int(BLOCK_BYTES / max(1, row_bytes))))


@dataclass(frozen=True)
class Frame:
    """A table that is already in memory."""

    name: str
    cells: pa.Table

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells.column_names)

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        for start, block in self._blocks(columns):
            yield Chunk(normalised(block), np.arange(start, start + len(block)))

    def _blocks(self, columns: Sequence[str]) -> Iterator[tuple[int, pa.Table]]:
        cells, step = self.cells.select(columns), block_rows(len(columns))
        return ((start, cells.slice(start, step)) for start in range(0, len(cells), step))

    def places(self, rows: np.ndarray) -> pa.Array:
        return prefixed("row ", rows + 1)

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.columns).encode())
        for _, block in self._blocks(self.columns):
            for batch in block.combine_chunks().to_batches():
                digest.update(batch.serialize())
        return digest.hexdigest()
