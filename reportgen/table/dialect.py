"""How a delimited file is written, judged by its first lines."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from reportgen.errors import ReportgenError
from reportgen.table.cells import cell_text
from reportgen.table.header import HEAD_ROWS, extra_headers, find_header, holds_names, is_headless
from reportgen.table.source_file import SourceFile

MAX_CELL_BYTES = 4 << 20
MAX_HEADER_BYTES = 32 << 20
# How much to read, and how many lines of it are enough.
_HEADS = {1 << 16: HEAD_ROWS, 2 << 20: 3, 8 << 20: 3, MAX_HEADER_BYTES: 0}
# On a tie the earlier wins: commas are also decimal marks, and bars also separate labels.
_DELIMITERS = "\t;,|"


class EmptyFile(ReportgenError):
    """Not even a header. Among the parts of a table this is no fault."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: tuple[str, ...]
    header_lines: int  # up to and including the header
    title_lines: int  # above the header, and not blank
    extra_headers: tuple[int, ...]  # their numbers among the records below the header
    row_bytes: int
    padded: bool  # with spaces that matter, as in 'a, "b, c"' or in aligned columns
    quoted: bool  # false where a quote is a character like any other


class _DialectScore(NamedTuple):
    """How well a delimiter suits a file, the weightiest sign first."""

    splits_rows: bool
    splits_header: bool
    has_names: bool
    evenness: float
    earliness: int  # of the header


@dataclass(frozen=True)
class _Candidate:
    delimiter: str
    quoted: bool
    grid: list[list[str]]
    line_ends: list[int]
    header: int

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.grid[self.header + 1 :] if any(row)]

    @property
    def usual_width(self) -> tuple[int, float]:
        """The commonest number of cells in a row, and the share of rows that have it."""
        rows = self.body or [self.grid[self.header]]
        width, times = Counter(map(len, rows)).most_common(1)[0]
        return width, times / len(rows)

    def score(self) -> _DialectScore:
        (width, share), named = self.usual_width, len(self.grid[self.header])
        return _DialectScore(min(width, named) > 1, named > 1, holds_names(self.grid, self.header), share, -self.header)


def head_text(stored: SourceFile) -> str:
    """The first whole lines."""
    for size, lines in _HEADS.items():
        head = stored.head(size)
        if len(head) < size or max(head.count(b"\n"), head.count(b"\r")) >= lines:
            break
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(head)
    except UnicodeDecodeError:
        text = None
    # A few NULs below the first line are some cell's content.
    if text is None or "\0" in text.partition("\n")[0] or text.count("\0") > len(text) / 20:
        if b"\0" in head:
            raise ReportgenError(
                f"{stored.name} holds NUL bytes, so it is binary, not UTF-8 text. reportgen reads CSV, "
                "TSV, JSON Lines, Parquet, Arrow, ARFF, NumPy and Excel. If it is text in another encoding, "
                "name it, such as --encoding utf-16."
            )
        raise stored.undecodable()
    if len(head) == size:
        return text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or text
    return text


def csv_rows(lines: Iterable[str], delimiter: str, skip_spaces: bool, quoted: bool = True, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=skip_spaces, quoting=quoting, strict=strict)


def stray_quote(lines: Iterable[str], delimiter: str, skip_spaces: bool) -> int | None:
    """The line of the first quote that swallows later lines and is not closed at the end of a cell."""
    reader, line = csv_rows(lines, delimiter, skip_spaces, strict=True), 1
    while True:
        try:
            for _ in reader:
                line = reader.line_num + 1
        except csv.Error:
            if reader.line_num > line:
                return line
            line = reader.line_num + 1
        else:
            return None


def _is_quoted(text: str, delimiter: str) -> bool:
    """Text is often joined with tabs as it is, so that a cell may begin with a quote that never closes."""
    if delimiter != "\t" or len({line.count("\t") for line in text.split("\n") if line.strip()}) > 1:
        return True
    return stray_quote(io.StringIO(text, newline=""), delimiter, False) is None


def _parsed_with(text: str, delimiter: str) -> _Candidate | None:
    quoted = _is_quoted(text, delimiter)
    reader = csv_rows(io.StringIO(text, newline=""), delimiter, True, quoted)
    grid, line_ends, cells = [], [], 0
    with suppress(csv.Error):  # a cell past the limit: not this delimiter, or a fault that reading will report
        for row in islice(reader, HEAD_ROWS):
            grid.append([cell_text(cell) for cell in row])
            line_ends.append(reader.line_num)
            if (cells := cells + len(row)) > 20_000 and len(grid) > 5:
                break
    header = find_header(grid)
    return None if header is None else _Candidate(delimiter, quoted, grid, line_ends, header)


def _best_candidate(text: str) -> _Candidate | None:
    """Spaces separate only where nothing else does, and every row has as many."""
    candidates = [
        candidate for delimiter in _DELIMITERS if delimiter in text and (candidate := _parsed_with(text, delimiter))
    ]
    best = max(candidates, key=_Candidate.score, default=None)
    if best and best.score().splits_header and (best.score().splits_rows or not best.header):
        return best
    spaced = _parsed_with(text, " ")
    is_spaced = spaced and spaced.score().splits_rows and spaced.usual_width[1] == 1 and not spaced.header
    return spaced if is_spaced else _parsed_with(text, ",")


def sniff(stored: SourceFile, text: str) -> Dialect:
    if "\n" not in text and "\r" not in text and len(text.encode()) > MAX_HEADER_BYTES - 8:
        raise ReportgenError(
            f"{stored.name}, line 1: the header is longer than the limit of {MAX_HEADER_BYTES >> 20} MB. "
            "Export only the columns to evaluate."
        )
    best = _best_candidate(text)
    if best is None and len(text) > MAX_CELL_BYTES and text.strip():
        raise ReportgenError(
            f"{stored.name}: a cell of the header is longer than the limit of {MAX_CELL_BYTES >> 20} MB. "
            "Look for a quote that is never closed, or shorten the cell."
        )
    if best is None or not text.strip(_DELIMITERS + ' \r\n"'):
        raise EmptyFile(f"{stored.name} is empty.")
    header_lines = best.line_ends[best.header]
    if is_headless(best.grid[best.header]):
        raise ReportgenError(
            f"{stored.name}, line {header_lines}: there are numbers where the column names should be. "
            "Add a header row, such as: y_true,y_score"
        )
    return Dialect(
        delimiter=best.delimiter,
        header=_fitted_header(best),
        header_lines=header_lines,
        title_lines=sum(map(any, best.grid[: best.header])),
        extra_headers=extra_headers(best.grid[best.header + 1 :]),
        row_bytes=len(text) // (text.count("\n") + text.count("\r") + 1),
        padded=_is_padded(text, best.delimiter),
        quoted=best.quoted,
    )


def _is_padded(text: str, delimiter: str) -> bool:
    if delimiter == " ":
        return re.search(r"(?m)^ |  ", text) is not None
    if f'{delimiter} "' not in text:
        return False
    rows = csv_rows(io.StringIO(text, newline=""), delimiter, False)
    with suppress(csv.Error):
        return any(cell.startswith(' "') for row in rows for cell in row[1:])
    return False


def _fitted_header(candidate: _Candidate) -> tuple[str, ...]:
    """The header, made as wide as the rows where the reason for a difference is evident."""
    header, body = candidate.grid[candidate.header], candidate.body
    width, share = candidate.usual_width
    if share == 1 and width == len(header) - 1 and header[0] == "#":
        return tuple(header[1:])  # numpy's savetxt
    if share == 1 and width < len(header) and not any(header[width:]):
        return tuple(header[:width])
    if share == 1 and width > len(header) and not any(any(row[len(header) :]) for row in body):
        return (*header, *[""] * (width - len(header)))
    if share == 1 and width == len(header) + 1 and len({row[0] for row in body}) == len(body) > 3:
        return ("", *header)  # R's write.table gives its row names no heading
    return tuple(header)
