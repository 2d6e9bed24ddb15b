"""Closes the gaps in .xlsx sheets that have a cell far from the others.

calamine allocates the whole rectangle around a sheet's cells: gigabytes, for one stray cell at CV990000.
"""

import io
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.table.names import cited

MAX_EMPTY_CELLS = 20_000_000
_HARMLESS_EMPTY_CELLS = 200_000
_KEPT_GAP = 100  # blank rows may be examples without labels
# The opening tag of a cell that has content, around its column and row.
_CELL = re.compile(rb"""(<(?:\w+:)?c\s[^<>]*?\br=["'])([A-Z]{1,3})([0-9]{1,7})(?=["'][^<>]*(?<!/)>\s*<[^/])""")


def closed_up(path: Path, name: str) -> tuple[io.BytesIO | None, dict[str, np.ndarray]]:
    """A copy of the workbook if it needs one; and by sheet, the number that each of the copy's rows had."""
    if not zipfile.is_zipfile(path):
        return None, {}
    with zipfile.ZipFile(path) as archive:
        members = _sheet_members(archive)
        closed = {
            title: found
            for title, member in members.items()
            if (found := _closed_sheet(archive.read(member), f"{name}, sheet {cited(title)}"))
        }
        if not closed:
            return None, {}
        changed = {members[title]: content for title, (content, _) in closed.items()}
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
            for member in dict.fromkeys(archive.namelist()):
                written.writestr(member, changed.get(member) or archive.read(member))
    copy.seek(0)
    return copy, {title: numbers for title, (_, numbers) in closed.items()}


def _sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """The visible sheets' files, by title. None in other kinds of workbook, or in one that calamine will refuse."""
    try:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): "xl/" + link.attrib["Target"].lstrip("/").removeprefix("xl/") for link in links}
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        return {
            sheet.attrib["name"]: targets[link]
            for sheet in sheets
            for key, link in sheet.items()
            if key.endswith("}id") and sheet.get("state", "visible") == "visible"
            if targets[link] in archive.namelist()
        }
    except (KeyError, ElementTree.ParseError):
        return {}


def _closed_sheet(content: bytes, where: str) -> tuple[bytes, np.ndarray] | None:
    letters, digits, cells = set(), set(), 0
    for match in _CELL.finditer(content):
        letters.add(match[2])
        digits.add(match[3])
        cells += 1
    columns, rows = sorted(letters, key=_column_number), np.unique([int(row) for row in digits])
    if not cells or _column_number(columns[-1]) * rows[-1] <= 2 * cells + _HARMLESS_EMPTY_CELLS:
        return None
    moved = np.minimum(np.diff(rows, prepend=0), _KEPT_GAP).cumsum()
    if len(columns) * moved[-1] - cells > MAX_EMPTY_CELLS:
        raise ReportgenError(
            f"{where}: its cells are scattered as far as {columns[-1].decode()}{rows[-1]}, among over "
            f"{MAX_EMPTY_CELLS:,} empty ones, which is the limit. Delete what lies outside the table."
        )
    new_rows = dict(zip(rows.tolist(), moved.tolist(), strict=True))
    new_columns = {column: _column_letters(number) for number, column in enumerate(columns, 1)}
    content = _CELL.sub(lambda cell: b"%s%s%d" % (cell[1], new_columns[cell[2]], new_rows[int(cell[3])]), content)
    every = np.arange(1, moved[-1] + 1)
    return content, every + (rows - moved)[np.searchsorted(moved, every)]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    before, last = divmod(number - 1, 26)
    return (_column_letters(before) if before else b"") + bytes([ord("A") + last])
