"""CSV, TSV and their kin, streamed with every cell as text so that nothing is guessed."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.data.cells import plain, to_numpy
from reportgen.data.tables.dialect import MAX_ROW_BYTES, Dialect, sniff
from reportgen.data.tables.header import blank_rows, without, without_strays
from reportgen.data.tables.part import Chunk, column_names
from reportgen.data.tables.stored import Stored, reading, scratch_file
from reportgen.errors import ReportgenError
from reportgen.wording import counted, shortened

_LINE_END = r"\r\n|\r|\n"


@dataclass
class Delimited:
    """Rows are numbered by record from 0 below the header, blank ones included."""

    stored: Stored
    dialect: Dialect
    columns: tuple[str, ...]
    one_line_rows: int = 0  # how many of the first records are known to hold no line break

    @property
    def name(self) -> str:
        return self.stored.name

    def digest(self) -> str:
        return self.stored.digest()

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        with reading(self.name):
            if keep_blank:
                empty = self._empty_lines()
                filled = (without(chunk, np.flatnonzero(np.isin(chunk.rows, empty))) for chunk in self._checked())
            else:
                filled = (without(chunk, blank_rows(chunk.cells)) for chunk in self._checked())
            for chunk in without_strays(filled, self.dialect.second_header):
                yield replace(chunk, cells=chunk.cells.select(columns))

    def places(self, rows: Sequence[int]) -> list[str]:
        wanted = np.array(rows, np.int64)
        lines = wanted + self.dialect.header_lines + 1
        with reading(self.name):
            if wanted.max(initial=0) > self.one_line_rows and any(b'"' in block for block in self.stored.blocks()):
                lines += self._quoted_breaks_above(wanted)
        return [f"line {line}" for line in lines]

    def _records(self, on_ragged: Callable[[pyarrow.csv.InvalidRow], str], check_utf8: bool) -> Iterator[Chunk]:
        if not self.dialect.has_rows:
            return
        skipped: list[int] = []

        def handle(row: pyarrow.csv.InvalidRow) -> str:
            verdict = on_ragged(row) if row.text.strip(self.dialect.delimiter + " \t\x1a\xa0") else "skip"
            if verdict == "skip":
                skipped.append(row.number - self.dialect.header_lines - 1 - len(skipped))
            return verdict

        # Arrow knows a ragged row's number only without threads, which gain nothing on a stream anyway.
        read = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=max(MAX_ROW_BYTES // 2, min(8 * MAX_ROW_BYTES, 500 * self.dialect.row_bytes)),
            skip_rows=self.dialect.header_lines,
            column_names=self.columns,
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=handle,
        )
        convert = pyarrow.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=check_utf8)
        done = 0
        with pyarrow.csv.open_csv(self.stored.open(), read, parse, convert) as reader:
            for batch in reader:
                rows = np.arange(done, done := done + len(batch))
                if skipped:
                    rows += np.searchsorted(skipped, rows, "right")
                yield Chunk(pa.Table.from_batches([batch]), rows)

    def _checked(self) -> Iterator[Chunk]:
        ragged: list[pyarrow.csv.InvalidRow] = []

        def refuse(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(row)
            return "error"

        last_row, last_cell, is_plain = -1, "", True
        try:
            for chunk in self._records(refuse, check_utf8=True):
                if len(chunk.rows):
                    last_row, last_cell = int(chunk.rows[-1]), chunk.cells.column(-1)[-1].as_py()
                if is_plain := is_plain and not any(map(_has_line_breaks, chunk.cells.columns)):
                    self.one_line_rows = max(self.one_line_rows, last_row + 1)
                yield chunk
        except pa.ArrowInvalid as error:
            if ragged:
                raise self._ragged(ragged[0]) from error
            if "UTF8" in str(error) or "Expected" in str(error):  # a ragged row that could not even be decoded
                raise self.stored.undecodable() from error
            if "straddl" in str(error):
                raise ReportgenError(
                    f"{self.name}: a row below line {last_row + self.dialect.header_lines + 1} is longer than the "
                    f"limit of {MAX_ROW_BYTES >> 21} MB. Look for a quote that is never closed, or shorten the cell."
                ) from error
            raise
        # Arrow lets an open quote in the last column swallow the rest of the file.
        if re.search(_LINE_END, last_cell) and not self._ends_with_quote():
            raise ReportgenError(
                f"{self.name}, {self.places([last_row])[0]}: a quote opens and is never closed. Close or remove it."
            )

    def _ragged(self, row: pyarrow.csv.InvalidRow) -> ReportgenError:
        place = self.places([row.number - self.dialect.header_lines - 1])[0]
        if row.text.count('"') % 2:
            advice = "A quote seems never to be closed."
        elif row.actual_columns < row.expected_columns:
            advice = "Complete or delete the line; if it is the last, the file may be truncated."
        else:
            advice = f"Put quotes around cells that contain {self.dialect.delimiter!r}."
        return ReportgenError(
            f"{self.name}, {place}: {counted(row.actual_columns, 'cell')} where the header has "
            f"{row.expected_columns:,}: '{shortened(row.text, 80)}'. {advice}"
        )

    def _ends_with_quote(self) -> bool:
        end = b""
        for block in self.stored.blocks():
            end = block.rstrip()[-1:] or end
        return end == b'"'

    def _quoted_breaks_above(self, wanted: np.ndarray) -> np.ndarray:
        breaks = np.zeros(len(wanted), np.int64)
        try:
            for chunk in self._records(lambda _: "skip", check_utf8=False):
                for column in filter(_has_line_breaks, chunk.cells.columns):
                    counts = to_numpy(pc.count_substring_regex(plain(column.cast(pa.binary())), _LINE_END))
                    breaks += np.append(0, counts.cumsum())[np.searchsorted(chunk.rows, wanted)]
                if len(chunk.rows) and chunk.rows[-1] >= wanted.max(initial=0):
                    break
        except pa.ArrowInvalid:
            pass  # damage further down must not hide the fault that is being placed
        return breaks

    def _empty_lines(self) -> list[int]:
        """Arrow reads them just like rows of bare separators."""
        try:
            with self.stored.text() as text:
                for _ in range(self.dialect.header_lines):
                    text.readline()
                return [
                    index for index, row in enumerate(csv.reader(text, delimiter=self.dialect.delimiter)) if not row
                ]
        except UnicodeDecodeError as error:
            raise self.stored.undecodable() from error
        except csv.Error as error:
            raise ReportgenError(f"Cannot read {self.name}: {error}. Look for a quote that is never closed.") from error


def _has_line_breaks(column: pa.ChunkedArray) -> bool:
    content = b"".join(piece.buffers()[2] or b"" for piece in column.chunks)
    return b"\n" in content or b"\r" in content


def open_delimited(stored: Stored, head: str, cleanup: ExitStack) -> Delimited:
    dialect = sniff(stored, head)
    if dialect.spaced_quotes:
        stored = _without_spaces_before_quotes(stored, dialect.delimiter, cleanup)
    return Delimited(stored, dialect, column_names(dialect.header, stored.name))


def _without_spaces_before_quotes(stored: Stored, delimiter: str, cleanup: ExitStack) -> Stored:
    """Arrow takes a quote after a space as text."""
    path = scratch_file(cleanup)
    try:
        with stored.text() as text, path.open("w", encoding="utf-8", newline="") as copy:
            rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
            csv.writer(copy, delimiter=delimiter).writerows(rows)
    except UnicodeDecodeError as error:
        raise stored.undecodable() from error
    except csv.Error as error:
        raise ReportgenError(f"{stored.name}, line {rows.line_num}: {error}. Check the quotes there.") from error
    return replace(stored, path=path, compression=None, temporary=True)
