"""CSV, TSV and their kin, streamed with every cell as text so that nothing is guessed.

Arrow reads them fast, but knows no line numbers and stops at a line of spaces. Python's `csv` takes over from there.
(Arrow's own hook for such rows holds a Python object on its threads, which can abort the process at exit.)
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from reportgen.data.tables.dialect import MAX_CELL_BYTES, Dialect, csv_rows
from reportgen.data.tables.header import blank_rows, without, without_strays
from reportgen.data.tables.part import Chunk, block_rows
from reportgen.data.tables.stored import FilePart, Stored, reading
from reportgen.errors import ReportgenError
from reportgen.wording import counted, shortened


@dataclass
class Delimited(FilePart):
    """Rows are numbered by record from 0 below the header, blank ones included."""

    stored: Stored
    dialect: Dialect
    columns: tuple[str, ...]
    one_line_rows: int = 0  # how many of the first records are known to hold no line break

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        with reading(self.name):
            # Arrow cannot tell an empty line from a row of bare separators, and takes a quote after a space as text.
            chunks = self._closed(self._by_python(0) if keep_blank or self.dialect.spaced_quotes else self._by_arrow())
            if not keep_blank:
                chunks = (without(chunk, blank_rows(chunk.cells)) for chunk in chunks)
            for chunk in without_strays(chunks, self.dialect.second_header):
                yield replace(chunk, cells=chunk.cells.select(columns))

    def places(self, rows: Sequence[int]) -> list[str]:
        lines = {row: row + self.dialect.header_lines + 1 for row in rows}
        last = max(rows, default=0)
        with reading(self.name):
            if last > self.one_line_rows and any(b'"' in block for block in self.stored.blocks()):
                for row, line, _ in self._records(self.one_line_rows):
                    if row in lines:
                        lines[row] = line
                    if row == last:
                        break
        return [f"line {lines[row]}" for row in rows]

    def _by_arrow(self) -> Iterator[Chunk]:
        read = pyarrow.csv.ReadOptions(
            use_threads=False,  # they gain nothing on a stream
            block_size=min(32 << 20, max(1 << 20, 500 * self.dialect.row_bytes)),
            skip_rows=self.dialect.header_lines,
            column_names=self.columns,
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.delimiter, newlines_in_values=True, ignore_empty_lines=False
        )
        convert = pyarrow.csv.ConvertOptions(default_column_type=pa.string())
        done = 0
        try:
            with pyarrow.csv.open_csv(self.stored.open(), read, parse, convert) as reader:
                for batch in reader:
                    if done <= self.one_line_rows < done + len(batch) and not any(map(_has_breaks, batch.columns)):
                        self.one_line_rows = done + len(batch)
                    yield Chunk(pa.Table.from_batches([batch]), np.arange(done, done := done + len(batch)))
        except pa.ArrowInvalid:
            yield from self._by_python(done)

    def _by_python(self, first: int) -> Iterator[Chunk]:
        width = len(self.columns)

        def filled() -> Iterator[tuple[int, list[str]]]:
            for row, line, cells in self._records(first):
                if len(cells) == width:
                    yield row, cells
                elif "".join(cells).strip(" \t\x1a\xa0"):
                    raise self._ragged(line, cells)

        records = filled()
        while block := list(islice(records, block_rows(8 * width))):
            rows, cells = zip(*block, strict=True)
            arrays = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
            yield Chunk(pa.table(arrays, names=self.columns), np.array(rows))

    def _records(self, first: int) -> Iterator[tuple[int, int, list[str]]]:
        """From record `first` on: its number, its first line and its cells."""
        skipped = min(first, self.one_line_rows)
        above = self.dialect.header_lines + skipped
        line = above + 1
        try:
            with self.stored.text() as text:
                reader = csv_rows(islice(text, above, None), self.dialect.delimiter, self.dialect.spaced_quotes)
                for row, cells in enumerate(reader, skipped):
                    if row >= first:
                        yield row, line, cells
                    line = above + reader.line_num + 1
        except UnicodeDecodeError as error:
            raise self.stored.undecodable() from error
        except csv.Error as error:
            raise ReportgenError(
                f"{self.name}, line {line}: a cell is longer than the limit of {MAX_CELL_BYTES >> 20} MB. "
                "Look for a quote that is never closed, or shorten the cell."
            ) from error

    def _ragged(self, line: int, cells: list[str]) -> ReportgenError:
        text = self.dialect.delimiter.join(cells)
        if "\n" in cells[-1] or "\r" in cells[-1]:
            advice = "A quote seems never to be closed."
        elif len(cells) < len(self.columns):
            advice = "Complete or delete the line; if it is the last, the file may be truncated."
        else:
            advice = f"Put quotes around cells that contain {self.dialect.delimiter!r}."
        return ReportgenError(
            f"{self.name}, line {line}: {counted(len(cells), 'cell')} where the header has {len(self.columns):,}: "
            f"'{shortened(text, 80)}'. {advice}"
        )

    def _closed(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Both readers let an open quote in the last column swallow the rest of the file."""
        last_row, last_cell = -1, ""
        for chunk in chunks:
            if len(chunk.rows):
                last_row, last_cell = int(chunk.rows[-1]), chunk.cells.column(-1)[-1].as_py()
            yield chunk
        if "\n" in last_cell or "\r" in last_cell:
            end, padding = b"", f" \t\r\n{self.dialect.delimiter}".encode()
            for block in self.stored.blocks():
                end = block.rstrip(padding)[-1:] or end
            if end != b'"':
                raise ReportgenError(
                    f"{self.name}, {self.places([last_row])[0]}: a quote opens and is never closed. Close or remove it."
                )


def _has_breaks(column: pa.Array) -> bool:
    content = bytes(column.buffers()[2] or b"")
    return b"\n" in content or b"\r" in content
