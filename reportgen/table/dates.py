"""Dates as people write them. Whether 01/02/2026 is in January is settled by a whole column, never by one cell."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.table import cells

# In English, German, French, Spanish, Portuguese, Italian and Dutch. Any beginning of three letters or more will do.
_MONTH_NAMES = """
    january januar jänner janvier enero janeiro gennaio januari
    february februar février febrero fevereiro febbraio februari
    march märz mrz mars marzo março maart mrt
    april avril abril aprile
    may mai mayo maio maggio mei
    june juni juin junio junho giugno
    july juli juillet julio julho luglio
    august août agosto augustus
    september septembre septiembre setembro settembre
    october oktober octobre octubre outubro ottobre
    november novembre noviembre novembro
    december dezember décembre diciembre dezembro dicembre
"""
_MONTHS = {
    name[:letters]: number
    for number, line in enumerate(_MONTH_NAMES.strip().splitlines(), 1)
    for name in line.split()
    for letters in range(3, len(name) + 1)
    if name[:letters] != "jui"  # juin or juillet
}
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_TIME = r"(T|:|,? +(at )?)[0-9]{1,2}:[0-9]{2}.*"
_COMPACT_DAY = r"((?:19|20)[0-9]{2})(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])"
_COMPACT_TIME = r"(?:[01][0-9]|2[0-3])(?:[0-5][0-9](?:[0-5][0-9](?:[.]?[0-9]{3,9})?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_NAME = r"(?P<month>[^\W\d_]{3,})"
_GAP = r"(?:[-/., ]+(?:(?:de|of) )?)"
_FORMS = [
    re.compile(_WEEKDAY + form)
    for form in (
        rf"(?P<year>[0-9]{{4}})[-/.年년] ?(?P<month>[0-9]{{1,2}}|[^\W\d_]{{3,}})[-/.月월] ?{_DAY}[.日일]?",
        rf"{_DAY}{_GAP}?{_NAME}{_GAP}?{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
        # Nobody writes month.day.year. With a short year, 1.2.10 is rather a version.
        rf"(?!.{{5,7}}$){_DAY}\. ?(?P<month>[0-9]{{1,2}})\. ?{_YEAR}",
    )
]
_EITHER_ORDER = re.compile(rf"{_WEEKDAY}([0-9]{{1,2}})[-/]([0-9]{{1,2}})[-/]([0-9]{{4}}|(?<=/)[0-9]{{2}})")


def is_typed(column: pa.Array) -> bool:
    return pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)


def are_day_numbers(values: np.ndarray) -> bool:
    """Whether all can be days, as 20260305, 20260305080000 or a spreadsheet's 46086 can. Only a name can tell."""
    return len(values) > 0 and all(_numbered_day(f"{value:.0f}") for value in np.floor(np.unique(values[:200])))


def _numbered_day(text: str) -> str | None:
    if match := re.fullmatch(rf"{_COMPACT_DAY}(?:{_COMPACT_TIME})?(?:\.0)?", text):
        return "-".join(match.groups())
    if re.fullmatch(r"[34][0-9]{4}", text.removesuffix(".0")):  # 1982 to 2036
        return str(_SPREADSHEET_EPOCH + timedelta(int(text[:5])))
    return None


def days(column: pa.Array) -> cells.Coded[str]:
    """The cells of a column of dates without their time of day, for `readings`."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.date32(), safe=False)
    elif cells.is_text(column):
        column = _without_time(pc.replace_substring_regex(column, r"^([0-9]{5})[.,][0-9]+$", r"\1"))
    elif pa.types.is_floating(column.type):
        column = pc.floor(column)
    return cells.coded(column, lambda text: _numbered_day(text) or text)


def _without_time(column: pa.Array) -> pa.Array:
    """Also gives the first day of a week as pandas writes it: '2026-03-02/2026-03-08'."""
    column = pc.replace_substring_regex(column, rf"^{_COMPACT_DAY}[T_ -]{_COMPACT_TIME}(Z|[+-][0-9:]+)?$", r"\1-\2-\3")
    return pc.replace_substring_regex(column, rf"{_TIME}|/[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}$", "")


def read_date(text: str, *, day_first: bool) -> date | None:
    """None for what is no date, such as '31/02/2026'."""
    text = text.casefold() if len(text) < 50 else ""
    if match := _EITHER_ORDER.fullmatch(text):
        day, month, year = match.group(1, 2, 3) if day_first else match.group(2, 1, 3)
    elif match := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None):
        day, month, year = match.group("day", "month", "year")
    else:
        return None
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000  # as POSIX has it
    try:
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None


def readings(texts: Iterable[str]) -> list[dict[str, date]]:
    """The date of each text that is one. Two readings, day first and month first, where the texts allow both."""
    texts = list(texts)
    by_day, by_month = (
        {text: day for text in texts if (day := read_date(text, day_first=day_first))} for day_first in (True, False)
    )
    if by_day != by_month and len(by_day) == len(by_month):
        return [by_day, by_month]
    return [max(by_day, by_month, key=len)]


def are_dates(column: pa.Array) -> bool:
    """Whether nine in ten of its first cells with digits are dates, not counting plain numbers."""
    if not cells.is_text(column):
        return is_typed(column)
    first = column.filter(cells.to_arrow(cells.matches(column, "[0-9]")))[:200]
    rows = cells.coded(_without_time(first), str).totals()
    return sum(rows[text] for text in readings(rows)[0]) > 0.9 * len(first)
