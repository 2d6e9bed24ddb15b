"""Closes the gaps in .xlsx sheets that have a cell far from the others.

calamine allocates the whole rectangle around a sheet's cells: gigabytes, for one stray cell at CV990000.
"""

import io
import re
import zipfile
from itertools import product
from string import ascii_uppercase

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.table.source_file import SourceFile

MAX_EMPTY_CELLS = 20_000_000
_KEPT_GAP = 100  # blank rows may be examples without labels
# The opening tag of a cell that has content, around its column and row.
_CELL = re.compile(rb"""(<(?:\w+:)?c\s[^<>]*?\br=["'])([A-Z]{1,3})([0-9]{1,7})(?=["'][^<>]*(?<!/)>\s*<[^/])""")


def compacted(stored: SourceFile) -> tuple[io.BytesIO, np.ndarray] | None:
    """A copy of the workbook if it needs one, and the number that each of the copy's rows had."""
    if not zipfile.is_zipfile(stored.path):
        return None
    with zipfile.ZipFile(stored.path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheets = {name: found for name in members if "worksheets/" in name and (found := _extent(members[name]))}
    letters = ["".join(own).encode() for size in (1, 2, 3) for own in product(ascii_uppercase, repeat=size)]
    if all((letters.index(own[-1]) + 1) * max(rows) <= 2 * cells + 200_000 for own, rows, cells in sheets.values()):
        return None
    rows = np.unique([row for _, own, _ in sheets.values() for row in own])
    moved = np.minimum(np.diff(rows, prepend=0), _KEPT_GAP).cumsum()
    new_rows = dict(zip(rows.tolist(), moved.tolist(), strict=True))
    for name, (columns, own, cells) in sheets.items():
        if len(columns) * new_rows[max(own)] - cells > MAX_EMPTY_CELLS:
            raise ReportgenError(
                f"{stored.name}: a sheet's cells are scattered as far as {columns[-1].decode()}{max(own)}, among over "
                f"{MAX_EMPTY_CELLS:,} empty ones, which is the limit. Delete what lies outside the table."
            )
        members[name] = _moved(members[name], dict(zip(columns, letters, strict=False)), new_rows)
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
        for name, content in members.items():
            written.writestr(name, content)
    copy.seek(0)
    every = np.arange(1, moved[-1] + 1)
    return copy, every + (rows - moved)[np.searchsorted(moved, every)]


def _extent(sheet: bytes) -> tuple[list[bytes], set[int], int] | None:
    """The columns in order and the rows that have content, and the number of such cells."""
    columns, rows, cells = set(), set(), 0
    for match in _CELL.finditer(sheet):
        columns.add(match[2])
        rows.add(int(match[3]))
        cells += 1
    return (sorted(columns, key=lambda letters: (len(letters), letters)), rows, cells) if cells else None


def _moved(sheet: bytes, columns: dict[bytes, bytes], rows: dict[int, int]) -> bytes:
    return _CELL.sub(lambda cell: b"%s%s%d" % (cell[1], columns[cell[2]], rows[int(cell[3])]), sheet)
