"""Cells as 64-bit hashes, by which ids are counted and rows are matched."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa

from reportgen.table import cells
from reportgen.table.part import Chunk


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


def id_hashes(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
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


def combined(hashes: Sequence[np.ndarray], rows: int) -> np.ndarray:
    return reduce(lambda total, own: mixed(total + np.uint64(1)) ^ own, hashes, np.zeros(rows, np.uint64))


def hashed(chunk: Chunk, columns: Sequence[str]) -> np.ndarray:
    """One hash for each row's cells in these columns."""
    return combined([_cell_hashes(cells.plain(chunk.cells[name])) for name in columns], len(chunk.rows))


def _cell_hashes(column: pa.Array) -> np.ndarray:
    if column.type.num_fields or pa.types.is_null(column.type) or len(column[:1000].unique()) > 100:
        return id_hashes(column)[0]
    encoded = column.dictionary_encode(null_encoding="encode")
    return id_hashes(encoded.dictionary)[0].take(cells.to_numpy(encoded.indices))
