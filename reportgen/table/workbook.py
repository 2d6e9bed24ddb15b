"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.cells import cell_text
from reportgen.table.header import HEAD_ROWS, extra_headers, find_header, role_cells, without_strays
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk, column_names
from reportgen.table.sparse_sheets import closed_up
from reportgen.table.stored import FilePart, Stored

SHEET = "sheet"


@dataclass(frozen=True)
class Sheet(FilePart):
    """Rows are numbered as the spreadsheet shows them."""

    stored: Stored
    content: Chunk
    extra_headers: tuple[int, ...]
    note: str | None
    title: str | None  # where it is one of several

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.content.cells.column_names)

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"sheet {cited(self.title)}, row {row}" if self.title else f"row {row}" for row in rows]

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        for chunk in without_strays([self.content], self.extra_headers, keep_blank):
            yield replace(chunk, cells=chunk.cells.select(columns))


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else cell_text(value)


def _grids(stored: Stored, copy: IO[bytes] | None) -> dict[str, list[list[str]]]:
    import python_calamine as calamine

    try:
        with copy or stored.path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
            sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in shown}
    except calamine.CalamineError as error:
        raise ReportgenError(
            f"Cannot read {stored.name} as a workbook ({error}). Save it again, without a password, or as CSV."
        ) from error
    return {
        name: [["" if cell == "" else _text(cell) for cell in row] for row in rows] for name, rows in sheets.items()
    }


def open_workbook(stored: Stored) -> list[Sheet]:
    """The sheet with the data, and any that have the same header."""
    copy, row_numbers = closed_up(stored.path, stored.name)
    grids = _grids(stored, copy)
    headers = {name: at for name, grid in grids.items() if (at := find_header(grid[:HEAD_ROWS])) is not None}
    if not headers:
        raise ReportgenError(f"{stored.name} is empty.")
    # Notes and summaries are shorter than the data, and name fewer roles.
    title = max(headers, key=lambda name: (min(2, role_cells(grids[name][headers[name]])), len(grids[name])))
    header = grids[title][headers[title]]
    twins = [name for name, at in headers.items() if grids[name][at] == header]
    note = None
    if len(twins) > 1:
        note = f"The sheets {cited_list(twins)} of {stored.name} are read as one table, with the column '{SHEET}'."
    elif len(headers) > 1:
        note = f"Of the sheets in {stored.name}, {cited(title)} was read."
    sheets: list[Sheet] = []
    for name in twins:
        body = grids[name][headers[name] + 1 :]
        columns = [pa.array([row[index] for row in body], pa.string()) for index in range(len(header))]
        rows = row_numbers.get(name, np.arange(len(grids[name])) + 1)[headers[name] + 1 : len(grids[name])]
        sheets.append(
            Sheet(
                stored,
                Chunk(pa.table(columns, names=column_names(header, stored.name)), rows),
                extra_headers=tuple(int(rows[at]) for at in extra_headers(body[:HEAD_ROWS])),
                note=None if sheets else note,
                title=name if len(twins) > 1 else None,
            )
        )
    return sheets
