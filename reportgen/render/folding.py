"""Wide tables on a phone. The stylesheet folds each row onto several lines, and needs every cell to name its column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup, escape

# The letters that the narrowest phone holds in its width, and in a third of it.
_WHOLE, _THIRD = 38, 13
_GUTTER = 2
_FEW_COLUMNS = 4
_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.DOTALL)
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_INTERVAL = re.compile(r'(?=<span class="bounds)')  # a phone sets it on a line of its own

Cell = re.Match[str]


@dataclass(frozen=True)
class _Column:
    label: str
    letters: int  # of its longest line
    fold: str  # decides, wide, or empty for a third of the width


def folding(table: str) -> Markup:
    """A table's <thead> and rows, with `data-label` and `data-fold` on the cells. A narrow table stays as it is.

    A heading with the class "decides" marks the column that goes beside the row's name, and one with `data-label`
    gives a label other than its text.
    """
    head, end, body = str(escape(table)).partition("</thead>")
    rows = [dict(_placed(row)) for row in _ROW.findall(body)]
    columns = {
        place: _column(heading, [row[place] for row in rows if place in row and _span(row[place]) == 1])
        for place, heading in _placed("".join(_ROW.findall(head)[-1:]))
    }
    fits = len(columns) <= _FEW_COLUMNS and sum(one.letters + _GUTTER for one in columns.values()) <= _WHOLE
    if fits or len(columns) <= 2 or not rows or "<thead>" not in head:
        return Markup(head + end + body)
    head = head.replace("<thead>", '<thead class="folds">', 1)
    return Markup(head + end + _ROW.sub(lambda row: _labelled(row[0], columns), body))


def _placed(row: str) -> Iterator[tuple[int, Cell]]:
    place = 0
    for cell in _CELL.finditer(row):
        yield place, cell
        place += _span(cell)


def _column(heading: Cell, cells: list[Cell]) -> _Column:
    given = re.search(r'data-label="([^"]*)"', heading[0])
    label = _text(given[1] if given else heading[3])
    letters = max((len(_text(line)) for cell in cells for line in _INTERVAL.split(cell[3])), default=0)
    is_text = any(_has_class(cell, "text") and not _has_class(cell, "range") for cell in cells)
    fold = "decides" if _has_class(heading, "decides") else "wide" if is_text and letters > _THIRD else ""
    return _Column(label, max([letters, *map(len, label.split())]), fold)


def _labelled(row: str, columns: dict[int, _Column]) -> str:
    for place, cell in reversed(list(_placed(row))[1:]):
        column = columns.get(place)
        if not _text(cell[3]) and "<div" not in cell[3] and "<svg" not in cell[3]:
            marks = {"fold": "empty"}
        elif column is None or _span(cell) > 1:
            marks = {"fold": "wide"}
        else:
            marks = {"label": column.label, "fold": column.fold}
        attributes = "".join(f' data-{name}="{escape(value)}"' for name, value in marks.items() if value)
        row = row[: cell.end(2)] + attributes + row[cell.end(2) :]
    return row


def _text(html: str) -> str:
    return Markup(html).striptags()


def _span(cell: Cell) -> int:
    span = re.search(r'colspan="(\d+)"', cell[2])
    return int(span[1]) if span else 1


def _has_class(cell: Cell, name: str) -> bool:
    classes = re.search(r'class="([^"]*)"', cell[2])
    return classes is not None and name in classes[1].split()
