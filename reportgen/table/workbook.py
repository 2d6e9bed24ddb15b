"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.cells import cell_text
from reportgen.table.header import HEAD_ROWS, extra_headers, find_header, role_cells, without_strays
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk, table_of
from reportgen.table.source_file import LoadedFile, SourceFile
from reportgen.table.sparse_sheets import compacted

SHEET = "sheet"


@dataclass(frozen=True)
class Sheet(LoadedFile):
    """Rows are numbered as the spreadsheet shows them."""

    extra_headers: tuple[int, ...] = ()
    untyped = "delimited"

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        for chunk in without_strays([Chunk(self.cells, self.rows)], self.extra_headers, keep_blank):
            yield chunk.select(columns)


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _grids(stored: SourceFile, copy: IO[bytes] | None) -> dict[str, list[list[str]]]:
    import python_calamine as calamine

    try:
        with copy or stored.path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in shown
            }
    except calamine.CalamineError as error:
        raise ReportgenError(
            f"Cannot read {stored.name} as a workbook ({error}). Save it again, without a password, or as CSV."
        ) from error
    return {name: [[*map(_text, row)] for row in rows] for name, rows in sheets.items()}


def open_workbook(stored: SourceFile) -> dict[str, Sheet]:
    """The sheet with the data, and any that have the same header, by title."""
    copy, row_numbers = compacted(stored) or (None, None)
    grids = _grids(stored, copy)
    heads = {name: [[*map(cell_text, row)] for row in grid[:HEAD_ROWS]] for name, grid in grids.items()}
    headers = {name: at for name, head in heads.items() if (at := find_header(head)) is not None}
    if not headers:
        raise ReportgenError(f"{stored.name} is empty.")
    # Notes and summaries are shorter than the data, and name fewer roles.
    title = max(headers, key=lambda name: (min(2, role_cells(heads[name][headers[name]])), len(grids[name])))
    header = heads[title][headers[title]]
    twins = [name for name, at in headers.items() if heads[name][at] == header]
    note = f"Of the sheets in {stored.name}, {cited(title)} was read."
    if len(twins) > 1:
        note = f"The sheets {cited_list(twins)} of {stored.name} are read as one table, with the column '{SHEET}'."
    sheets: dict[str, Sheet] = {}
    for name in twins:
        body, rows = grids[name][headers[name] + 1 :], np.arange(headers[name] + 1, len(grids[name]))
        rows = rows + 1 if row_numbers is None else row_numbers[rows]
        columns = (pa.array([row[index] for row in body], pa.string()) for index in range(len(header)))
        unit = f"sheet {cited(name)}, row" if len(twins) > 1 else "row"
        notes = (note,) if len(headers) > 1 and not sheets else ()
        extra = tuple(int(rows[at]) for at in extra_headers(heads[name][headers[name] + 1 :]))
        sheets[name] = Sheet(stored, table_of(header, columns, stored.name), rows, unit, notes, extra)
    return sheets
