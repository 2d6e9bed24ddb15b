"""Where the table is among rows that a person or a spreadsheet laid out: titles above it, totals below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.table import names
from reportgen.table.cells import cell_text, has_decimal_commas, is_gap, numbers, plain, to_arrow, to_numpy
from reportgen.table.part import Chunk

Grid = Sequence[Sequence[str]]

HEAD_ROWS = 100
_TITLE_ROWS = 30
_NUMERIC = re.compile(r"[+\-−]?[.,]*[0-9][0-9.,]*([eE][+-]?[0-9]+)? ?%?")
_TOTAL = re.compile(
    r"((grand|sub) ?)?totals?( \w+)?|sum|average|mean|overall|(overall )?accuracy|precision|recall|f1([ -]score)?|auc|"
    r"summe|gesamt(ergebnis)?|mittelwert|somme|moyenne|suma|promedio|totale|totaal|итого|合計|合计|总计",
    re.IGNORECASE,
)


def role_cells(row: Sequence[str]) -> int:
    return sum(len(cell) < 40 and cell.count(" ") < 4 and names.has(cell, names.ROLES) for cell in row[:200])


def _is_unique(grid: Grid, at: int) -> bool:
    """Whether no cell of this row recurs in its column, as a class would."""
    row = grid[at]
    others = (other for other in grid if other != row)
    return not any(cell and cell == twin for other in others for cell, twin in zip(row[:200], other, strict=False))


def holds_names(grid: Grid, at: int) -> bool:
    numeric = [cell for cell in grid[at] if _NUMERIC.fullmatch(cell)]
    # Score columns may be named after the classes 0, 1, 2.
    classes = len(numeric) > 1 and all(map(str.isdigit, numeric)) and role_cells(grid[at]) > 0
    return (not numeric or classes) and _is_unique(grid, at)


def find_header(grid: Grid) -> int | None:
    """The first row that is no title; or a later row of names that has more of them, or more telling ones."""
    filled = [at for at, row in enumerate(grid) if any(row)]
    if not filled:
        return None
    narrow = all(sum(map(bool, row)) < 2 for row in grid)
    header = next((at for at in filled if narrow or any(grid[at][1:])), filled[0])
    for at in filled[:_TITLE_ROWS]:
        if at <= header or at == filled[-1]:
            continue
        # The first cell does not count: an index column has no name.
        more_names = sum(map(bool, grid[at][1:])) - sum(map(bool, grid[header][1:]))
        more_roles = role_cells(grid[at]) - role_cells(grid[header])
        # One role word may as well stand in a line of text.
        is_telling = more_roles > 0 and (role_cells(grid[at]) > 1 or not any(grid[at - 1]))
        if (more_names > 0 or (more_names == 0 and is_telling)) and holds_names(grid, at):
            header = at
    return header


def is_headless(header: Sequence[str]) -> bool:
    numeric = [cell for cell in header if _NUMERIC.fullmatch(cell)]
    fractions = any(re.search(r"[.,][0-9]*[1-9]", cell) for cell in numeric)
    return fractions and not role_cells([cell for cell in header if cell.casefold() != "true"]) and len(header) < 50


def extra_headers(below: Grid) -> tuple[int, ...]:
    """Which of the rows below the header belong to it."""
    filled = [at for at, row in enumerate(below) if any(row)]
    body = [below[at] for at in filled]
    if len(body) > 2 and "meta" in body[1] and {"continuous", "discrete", "string"} & set(body[0]):
        return tuple(filled[:2])  # Orange writes each column's type and role
    is_rule = bool(body) and all(re.fullmatch(r"|:?-{3,}:?", cell) for cell in body[0])
    return tuple(filled[:1]) if is_rule or _starts_with_units(body) else ()


def _starts_with_units(body: Grid) -> bool:
    """Whether the first row holds units or descriptions: words over columns of numbers, and nothing that recurs."""
    if len(body) < 4 or any(_NUMERIC.fullmatch(cell) for cell in body[0]) or not _is_unique(body, 0):
        return False
    below = [[cell for cell in column if not is_gap(cell)] for column in zip(*body[1:], strict=False)]
    are_numbers = [column and all(map(_NUMERIC.fullmatch, column)) for column in below]
    words = [cell for cell in compress(body[0], are_numbers) if not is_gap(cell)]
    is_one_class = len(words) > 1 and len(set(words)) == 1 and words[0].isalpha()
    return (bool(words) and not is_one_class) or (len(body) > 20 and _is_in_brackets(body))


def _is_in_brackets(body: Grid) -> bool:
    """Whether the first row is such as '(class)' and '[0 to 1]', above cells that are no lists."""
    has_lists = any(cell.startswith(("[", "(")) for row in body[1:] for cell in row)
    return all(re.fullmatch(r"-|[(\[].*[)\]]", cell) for cell in body[0]) and not has_lists


def _blank_rows(cells: pa.Table) -> np.ndarray:
    found = np.arange(len(cells))
    for index in range(cells.num_columns):
        column = plain(cells.column(index).take(to_arrow(found)) if index else cells.column(0))
        found = found[(to_numpy(pc.binary_length(column)) == 0) | to_numpy(pc.ascii_is_space(column))]
        if not len(found):
            break
    return found


def without(chunk: Chunk, indices: np.ndarray, reason: str | None = None) -> Chunk:
    if not len(indices):
        return chunk
    kept = np.ones(len(chunk.rows), bool)
    kept[indices] = False
    strays = tuple((reason, int(row)) for row in chunk.rows[indices]) if reason else ()
    return Chunk(chunk.cells, chunk.rows, chunk.strays + strays).where(kept)


def without_strays(chunks: Iterable[Chunk], headers: Sequence[int], keep_blank: bool) -> Iterator[Chunk]:
    """Leaves out blank rows; and, naming them, further `headers`, repeats of the header and totals at the end."""
    before = last = None
    for chunk in chunks:
        if not keep_blank:
            chunk = without(chunk, _blank_rows(chunk.cells))
        if headers:
            chunk = without(chunk, np.flatnonzero(np.isin(chunk.rows, headers)), "held a second header")
        chunk = without(chunk, _header_repeats(chunk.cells), "repeated the header")
        if len(chunk.rows) or chunk.strays:
            if last:
                yield last
            before, last = last, chunk
    if last:
        yield without(last, _totals(last.cells, before.cells if before else None), "held totals")


def _row(cells: pa.Table, index: int) -> list[str]:
    return [cell_text(column[index].as_py()) for column in cells.columns]


def _header_repeats(cells: pa.Table) -> np.ndarray:
    header = ["" if name.startswith("Unnamed: ") else name for name in cells.column_names]
    longest = max(range(len(header)), key=lambda index: (index > 0 or len(header) == 1, len(header[index])))
    column = plain(cells.column(longest))
    if not header[longest] or not len(column):
        return np.empty(0, int)
    begins = pc.or_(pc.starts_with(column, header[longest]), pc.starts_with(column, " " + header[longest]))
    suspects = np.flatnonzero(to_numpy(begins))[:1000]
    return np.array([index for index in suspects.tolist() if _row(cells, index) == header], int)


def _sums_the_rest(cells: pa.Table) -> bool:
    """Whether the last row is one of sums that nobody labelled."""
    for column in (plain(column) for column in cells.columns if cell_text(column[-1].as_py())):
        values = numbers(column, has_decimal_commas(column))
        above = values[:-1][np.isfinite(values[:-1])]
        with np.errstate(over="ignore", invalid="ignore"):
            if np.count_nonzero(above) < 5 or above.min() < 0 or not np.isclose(values[-1], above.sum(), 1e-3, 0):
                return False
    return any(_row(cells, len(cells) - 1))


def _totals(cells: pa.Table, earlier: pa.Table | None) -> np.ndarray:
    found: list[int] = []
    for index in range(len(cells) - 1, 1 if earlier is None else -1, -1):
        at, word = next(((at, cell) for at, cell in enumerate(_row(cells, index)) if cell), (0, ""))
        if earlier is None and not found and _sums_the_rest(cells):
            return np.array([index])
        if not _TOTAL.fullmatch(word.rstrip(":")):
            break
        # A word that recurs in its column is a class or a category.
        seen = [cell for table in (earlier, cells) if table is not None for cell in table.column(at).to_pylist()]
        if sum(cell.strip() == word for cell in seen) > 1:
            break
        found.append(index)
    return np.array(found[::-1], int)
