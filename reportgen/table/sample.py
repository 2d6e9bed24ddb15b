"""The bounded sample of rows on which column roles are decided."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.table.cells import to_arrow
from reportgen.table.part import Chunk
from reportgen.table.table import Table, concatenated, no_rows

SAMPLE_ROWS = 20_000
SAMPLE_PARTS = 64
SAMPLE_BYTES = 8 << 20


@dataclass(frozen=True)
class Sample:
    cells: pa.Table
    is_whole: bool


def _room(chunk: Chunk) -> int:
    return min(SAMPLE_ROWS, max(200, SAMPLE_BYTES * len(chunk.rows) // max(1, chunk.cells.nbytes)))


def first_rows(table: Table) -> Sample:
    chunks: list[Chunk] = []
    rows = 0
    for chunk in table.chunks(table.columns):
        if len(chunk.rows):
            chunks.append(chunk)
            rows += len(chunk.rows)
            if rows > (room := _room(chunks[0])):
                # A slice would keep all that was read with it alive.
                return Sample(concatenated(chunks).cells.take(to_arrow(np.arange(room))), is_whole=False)
    if not rows:
        raise no_rows(table)
    return Sample(concatenated(chunks).cells, is_whole=True)


def spread_rows(table: Table) -> pa.Table:
    """Rows drawn from the whole table, for one that is sorted. It costs a pass."""
    random = np.random.default_rng(0)
    kept: Chunk | None = None
    draws, room = np.empty(0), 0
    for chunk in table.chunks(table.columns, table.members[:: -(-len(table.members) // SAMPLE_PARTS)]):
        if not len(chunk.rows):
            continue
        room = room or _room(chunk)
        fresh = random.random(len(chunk.rows))
        draws = np.concatenate([draws, fresh])
        limit = np.partition(draws, room)[room] if len(draws) > room else 1
        pieces = [_subset(chunk, fresh < limit)]
        if kept:
            pieces.insert(0, _subset(kept, draws[: len(kept.rows)] < limit))
        kept, draws = concatenated(pieces), draws[draws < limit]
    if kept is None:
        raise no_rows(table)
    return kept.cells


def _subset(chunk: Chunk, mask: np.ndarray) -> Chunk:
    return Chunk(chunk.cells.filter(to_arrow(mask)).combine_chunks(), chunk.rows[mask])
