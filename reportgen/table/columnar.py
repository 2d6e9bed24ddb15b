"""Parquet and Arrow files, of which only the columns in use are read."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.table.arrow_types import normalised
from reportgen.table.cells import plain, to_arrow
from reportgen.table.names import cited
from reportgen.table.part import UNNAMED_INDEX, Chunk, Part, block_rows, column_names, prefixed
from reportgen.table.source_file import FilePart, SourceFile, reading

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

WHOLE_GROUP_CELLS = 1 << 26

Container = Literal["parquet", "arrow", "arrow stream"]


@dataclass(frozen=True)
class Columnar(FilePart):
    stored: SourceFile
    fields: dict[str, str]  # by column
    container: Container
    index: dict[str, range]  # by column; see `range_index`

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.fields, *self.index)

    def places(self, rows: np.ndarray) -> pa.Array:
        return prefixed("row ", rows + 1)

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        stored = [name for name in columns if name in self.fields] or list(self.fields)[:1]
        fields, done = [self.fields[name] for name in stored], 0
        with _opened(self.stored) as file:
            for batch in _batches(file, self.container, fields):
                batch.validate(full=True)
                cells = normalised(pa.Table.from_batches([batch]).select(fields)).rename_columns(stored)
                rows = np.arange(done, done := done + len(batch))
                for name, index in self.index.items():
                    cells = cells.append_column(name, to_arrow(index.start + index.step * rows))
                yield Chunk(cells.select(columns), rows)


def container_of(magic: bytes) -> Container | None:
    if magic.startswith(b"PAR1") and not magic[4:6].decode("latin-1").isprintable():
        return "parquet"
    return "arrow" if magic.startswith(b"ARROW1") else "arrow stream" if magic.startswith(b"\xff" * 4) else None


def open_columnar(stored: SourceFile, container: Container, *, joins: bool) -> Columnar:
    with _opened(stored) as file:
        if container == "parquet":
            parquet, _ = _parquet_file(file)
            schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
        else:
            schema = _ipc_reader(file, container).schema
            is_indexed = schema.names and b"pandas" in (schema.metadata or {})
            rows = sum(map(len, _batches(file, container, schema.names[:1]))) if is_indexed else 0
    if not schema.names:
        raise ReportgenError(f"{stored.name} is empty.")
    fields = dict(zip(column_names(schema.names, stored.name), schema.names, strict=True))
    return Columnar(stored, fields, container, range_index(schema, rows, keep_unnamed=joins))


def range_index(schema: pa.Schema, rows: int, *, keep_unnamed: bool) -> dict[str, range]:
    """pandas stores an index of evenly spaced numbers in the metadata alone. Without a name, only a join needs it."""
    with suppress(KeyError, TypeError, ValueError):
        (stored,) = schema.pandas_metadata["index_columns"]
        index = range(stored["start"], stored["stop"], stored["step"])
        name = UNNAMED_INDEX if stored["name"] is None else str(stored["name"])
        # The metadata outlives a filter by another tool, and then says nothing about the rows.
        if len(index) == rows and name not in schema.names and (keep_unnamed or name != UNNAMED_INDEX):
            return {name: index}
    return {}


def refuse_range_index(part: Part, column: str) -> None:
    """For a key that nobody named. pyarrow's `sort_by` keeps the metadata, and only the rows' order shows that."""
    if not (isinstance(part, Columnar) and column in part.index):
        return
    if by := next((name for name in part.fields if _is_sorted_by(part, name)), None):
        raise ReportgenError(
            f"{part.name} is sorted by {cited(by)}, and holds its index, {cited(column)}, only as a range in its "
            "metadata, which is wrong if another tool than pandas did the sorting. Write it as a column, with "
            f"to_parquet(index=True). If the rows are as pandas wrote them, add:\n  --id {shlex.quote(column)}"
        )


def _is_sorted_by(part: Part, name: str) -> bool:
    cells = plain(pa.concat_tables(chunk.cells for chunk in part.chunks([name], True))[name])
    if cells.type.num_fields or len(cells.unique()) < 2:
        return False
    orders = (pc.array_sort_indices(cells, order=order).to_numpy() for order in ("ascending", "descending"))
    return any((order[1:] > order[:-1]).all() for order in orders)


@contextmanager
def _opened(stored: SourceFile) -> Iterator[pa.NativeFile]:
    try:
        with reading(stored.name), pa.OSFile(bytes(stored.path)) as file:
            yield file
    except UnicodeDecodeError as error:
        raise ReportgenError(f"Cannot read {stored.name}: its column names are damaged. Export it again.") from error


def _batches(file: pa.NativeFile, container: Container, fields: list[str]) -> Iterator[pa.RecordBatch]:
    if container == "parquet":
        parquet, has_int128 = _parquet_file(file)
        batches = _parquet_batches(parquet, fields)
        return map(_int128_as_text, batches) if has_int128 else batches
    schema = _ipc_reader(file, container).schema
    options = pa.ipc.IpcReadOptions(included_fields=sorted(map(schema.get_field_index, fields)))
    reader = _ipc_reader(file, container, options)
    return map(reader.get_batch, range(reader.num_record_batches)) if container == "arrow" else iter(reader)


def _ipc_reader(
    file: pa.NativeFile, container: Container, options: pa.ipc.IpcReadOptions | None = None
) -> pa.ipc.RecordBatchFileReader | pa.ipc.RecordBatchStreamReader:
    file.seek(0)
    return (pa.ipc.open_file if container == "arrow" else pa.ipc.open_stream)(file, options=options)


def _parquet_file(file: pa.NativeFile) -> tuple["ParquetFile", bool]:
    """Also whether it has Polars' Int128, which Arrow reads as bytes once it is kept from the writer's own schema."""
    from pyarrow.parquet import ParquetFile, read_metadata

    # Without a buffer, or with read-ahead, Arrow holds whole row groups or even the whole file in memory.
    opened = partial(ParquetFile, file, buffer_size=1 << 16, pre_buffer=False)
    with suppress(pa.ArrowNotImplementedError):
        return opened(), False
    length = int.from_bytes(file.read_at(4, file.size() - 8), "little") + 8
    footer = file.read_at(length, file.size() - length).replace(b"ARROW:schema", b"other:schema")
    return opened(metadata=read_metadata(pa.BufferReader(b"PAR1" + footer))), True


def _int128_as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    def digits(column: pa.Array) -> pa.Array:
        texts = [cell and str(int.from_bytes(cell, "little", signed=True)) for cell in column.to_pylist()]
        return pa.array(texts, pa.string())

    columns = [digits(column) if column.type == pa.binary(16) else column for column in batch.columns]
    return pa.record_batch(columns, names=batch.schema.names)


def _parquet_batches(parquet: "ParquetFile", fields: list[str]) -> Iterator[pa.RecordBatch]:
    share = len(fields) / len(parquet.schema_arrow)
    for group in range(parquet.num_row_groups):
        sizes = parquet.metadata.row_group(group)
        # Streaming holds a page and a dictionary of every column at once: for wide data, more than the rows take.
        if len(fields) > 100 and sizes.num_rows * len(fields) <= WHOLE_GROUP_CELLS:
            yield from parquet.read_row_group(group, fields).to_batches(2 * block_rows(len(fields)))
        else:
            row_bytes = share * sizes.total_byte_size / max(1, sizes.num_rows)
            yield from parquet.iter_batches(block_rows(len(fields), row_bytes), [group], fields)
