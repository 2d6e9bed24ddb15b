"""CSV, TSV and their kin, streamed with every cell as text so that nothing is guessed.

Unused columns are kept until a block has been checked: blank rows, totals, bad bytes and stray quotes show in them.
Arrow reads fast, but knows no line numbers and stops at a line of spaces. Python's `csv` takes over from there.
(Arrow's own hook for such rows holds a Python object on its threads, which can abort the process at exit.)
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from reportgen.errors import ReportgenError
from reportgen.table.dialect import MAX_CELL_BYTES, Dialect, csv_rows, sniff, stray_quote
from reportgen.table.header import without_strays
from reportgen.table.part import Chunk, block_rows, column_names, prefixed
from reportgen.table.source_file import FilePart, SourceFile, reading
from reportgen.wording import counted, shortened

# Blank lines, and what a database's shell or Markdown puts around a table.
_NO_DATA = re.compile(r"[ \t\x1a\xa0]*|[-+=`]{3,}|\([0-9]+ rows?( affected)?\)")


@dataclass
class Delimited(FilePart):
    """Rows are numbered by record from 0 below the header, blank ones included."""

    stored: SourceFile
    dialect: Dialect
    columns: tuple[str, ...]
    notes: tuple[str, ...] = ()
    untyped = "delimited"
    one_line_rows: int = 0  # how many of the first records are known to hold no line break
    has_breaks: bool = False  # in some cell that has been read
    quotes_are_closed: bool = False

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        with reading(self.name):
            # Arrow cannot tell an empty line from a row of bare separators, and takes a quote after a space as text.
            chunks = self._by_python(0) if keep_blank or self.dialect.padded else self._by_arrow()
            for chunk in without_strays(chunks, self.dialect.extra_headers, keep_blank):
                yield chunk.select(columns)
            if self.has_breaks and not self.quotes_are_closed:
                self._refuse_stray_quote()

    def places(self, rows: np.ndarray) -> pa.Array:
        lines = rows + self.dialect.header_lines + 1
        with reading(self.name):
            if rows[-1] > self.one_line_rows and any(b'"' in block for block in self.stored.blocks()):
                records = islice(self._records(self.one_line_rows), rows[-1] - self.one_line_rows + 1)
                found, later = np.fromiter((line for _, line, _ in records), np.int64), rows >= self.one_line_rows
                lines[later] = found[rows[later] - self.one_line_rows]
        return prefixed("line ", lines)

    def _by_arrow(self) -> Iterator[Chunk]:
        read = pyarrow.csv.ReadOptions(
            use_threads=False,  # they gain nothing on a stream
            block_size=min(32 << 20, max(1 << 20, 500 * self.dialect.row_bytes)),
            skip_rows=self.dialect.header_lines,
            column_names=self.columns,
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.delimiter,
            quote_char='"' if self.dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
        )
        convert = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(self.columns, pa.string()))
        done = 0
        try:
            with pyarrow.csv.open_csv(self.stored.open(), read, parse, convert) as reader:
                for batch in reader:
                    if not self.has_breaks and self.one_line_rows < done + len(batch):
                        self.has_breaks = any(map(_has_breaks, batch.columns))
                        self.one_line_rows = self.one_line_rows if self.has_breaks else done + len(batch)
                    yield Chunk(pa.Table.from_batches([batch]), np.arange(done, done := done + len(batch)))
        except pa.ArrowInvalid:
            yield from self._by_python(done)

    def _by_python(self, first: int) -> Iterator[Chunk]:
        width = len(self.columns)

        def filled() -> Iterator[tuple[int, list[str]]]:
            for row, line, cells in self._records(first):
                if len(cells) == width:
                    yield row, cells
                elif not _NO_DATA.fullmatch("".join(cells)):
                    raise self._ragged(line, cells)

        records = filled()
        while block := list(islice(records, block_rows(8 * width, self.dialect.row_bytes))):
            rows, cells = zip(*block, strict=True)
            arrays = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
            self.has_breaks = self.has_breaks or any(map(_has_breaks, arrays))
            yield Chunk(pa.table(arrays, names=self.columns), np.array(rows))

    def _records(self, first: int) -> Iterator[tuple[int, int, list[str]]]:
        """From record `first` on: its number, its first line and its cells."""
        skipped = min(first, self.one_line_rows)
        above = self.dialect.header_lines + skipped
        line = above + 1
        try:
            with self.stored.text() as text:
                lines = islice(text, above, None)
                reader = csv_rows(lines, self.dialect.delimiter, self.dialect.padded, self.dialect.quoted)
                for row, cells in enumerate(reader, skipped):
                    if row >= first:
                        yield row, line, cells
                    line = above + reader.line_num + 1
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

    def _refuse_stray_quote(self) -> None:
        """Both readers let a quote swallow the lines up to the next one, or the rest of the file."""
        with self.stored.text() as text:
            lines = islice(text, self.dialect.header_lines, None)
            line = stray_quote(lines, self.dialect.delimiter, self.dialect.padded)
        if line:
            raise ReportgenError(
                f"{self.name}, line {self.dialect.header_lines + line}: a quote opens and is never closed at the end "
                "of a cell, so later lines would be lost in it. Close or remove it."
            )
        self.quotes_are_closed = True


def open_delimited(stored: SourceFile, head: str) -> Delimited:
    dialect = sniff(stored, head)
    titles, line = dialect.title_lines, dialect.header_lines
    note = f"The header of {stored.name} is on line {line}; the text above it ({counted(titles, 'line')}) was skipped."
    return Delimited(stored, dialect, column_names(dialect.header, stored.name), (note,) if titles else ())


def _has_breaks(column: pa.Array) -> bool:
    content = bytes(column.buffers()[2] or b"")
    return b"\n" in content or b"\r" in content
