"""Parquet and Arrow files, of which only the columns in use are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.data.tables.part import Chunk, block_rows, column_names
from reportgen.data.tables.stored import FilePart, Stored, reading
from reportgen.errors import ReportgenError

WHOLE_GROUP_CELLS = 1 << 26


@dataclass(frozen=True)
class Columnar(FilePart):
    stored: Stored
    fields: dict[str, str]  # by column
    is_parquet: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.fields)

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"row {row + 1}" for row in rows]

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        fields, done = [self.fields[name] for name in columns], 0
        with _opened(self.stored) as file:
            for batch in (_parquet_batches if self.is_parquet else _arrow_batches)(file, fields):
                batch.validate(full=True)
                cells = pa.Table.from_batches([batch.select(fields).rename_columns(columns)])
                yield Chunk(cells, np.arange(done, done := done + len(batch)))


@contextmanager
def _opened(stored: Stored) -> Iterator[pa.NativeFile]:
    try:
        with reading(stored.name), pa.OSFile(bytes(stored.path)) as file:
            yield file
    except UnicodeDecodeError as error:
        raise ReportgenError(f"Cannot read {stored.name}: its column names are damaged. Export it again.") from error


def _parquet_batches(file: pa.NativeFile, fields: list[str]) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet

    # Without a buffer, or with read-ahead, Arrow holds whole row groups or even the whole file in memory.
    parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
    for group in range(parquet.num_row_groups):
        cells = parquet.metadata.row_group(group).num_rows * len(fields)
        # Streaming holds a page and a dictionary of every column at once: for wide data, more than the rows take.
        if len(fields) > 100 and cells <= WHOLE_GROUP_CELLS:
            yield from parquet.read_row_group(group, fields).to_batches(2 * block_rows(len(fields)))
        else:
            yield from parquet.iter_batches(block_rows(len(fields)), [group], fields)


def _arrow_batches(file: pa.NativeFile, fields: list[str]) -> Iterator[pa.RecordBatch]:
    schema = pa.ipc.open_file(file).schema
    options = pa.ipc.IpcReadOptions(included_fields=sorted(map(schema.get_field_index, fields)))
    reader = pa.ipc.open_file(file, options=options)
    return map(reader.get_batch, range(reader.num_record_batches))


def open_columnar(stored: Stored, is_parquet: bool) -> Columnar:
    import pyarrow.parquet

    with _opened(stored) as file:
        fields = (pyarrow.parquet.ParquetFile(file).schema_arrow if is_parquet else pa.ipc.open_file(file).schema).names
    return Columnar(stored, dict(zip(column_names(fields, stored.name), fields, strict=True)), is_parquet)
