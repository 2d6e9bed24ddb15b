"""Calendar periods: of any column of dates, and of the one that --time names."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from datetime import date, timedelta
from statistics import median

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.reading import Slicing
from reportgen.rows.predictions import Calendar
from reportgen.table import cells, dates
from reportgen.table.cells import Coded
from reportgen.table.names import cited, cited_list

UNITS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: day.isoformat()[:7],
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year}",
    "decade": lambda day: f"{day.year // 10}0s",
}
# Along --time: at most so many periods. They are made longer to hold so many rows, while so many periods are left.
_MOST_PERIODS, _ENOUGH_ROWS, _FEWEST_PERIODS = 24, 200, 4
_UNIX_EPOCH, _EARLIEST_UNIX_TIME = date(1970, 1, 1), 3e8
_LATEST_UNIX_DAY = 47_482  # in 2100; a later one is some other kind of number


def time_values(column: pa.Array, slicing: Slicing) -> Coded[str]:
    """Days; or whole numbers, where the column counts steps."""
    assert slicing.timing
    if not slicing.timing.is_numeric:
        return dates.days(column)
    values = cells.numbers(column, slicing.field.decimal_comma)
    values = np.where(np.abs(values) < 1e19, values, np.nan)
    # Unix time in seconds, or in thousandths, millionths or billionths of one.
    is_unix = values >= _EARLIEST_UNIX_TIME
    per_day = 86400 * 1000.0 ** np.floor(np.log10(np.where(is_unix, values / _EARLIEST_UNIX_TIME, 1)) / 3)
    whole, codes = np.unique(np.where(is_unix, np.floor(values / per_day) + 0.5, np.floor(values)), return_inverse=True)
    return Coded(codes, [_spelled(each) for each in whole.tolist()])


def _spelled(number: float) -> str:
    """A half marks a day of Unix time."""
    if math.isnan(number):
        return ""
    if number.is_integer():
        return f"{number:.0f}"
    return str(_UNIX_EPOCH + timedelta(int(number))) if number < _LATEST_UNIX_DAY else ""


def periods(slicing: Slicing, labelled: Counter[str], unlabelled: Counter[str]) -> tuple[dict[str, str], Calendar]:
    """The period of each text that has one, earliest first."""
    rows = labelled + unlabelled
    days, finest = _days(slicing, rows)
    if days:
        unit = _unit(days, rows, finest)
        titles = {text: UNITS[unit](days[text]) for text in sorted(days, key=days.__getitem__)}
        evaluated = [day for text, day in days.items() if text in labelled]
        span = (min(evaluated).isoformat(), max(evaluated).isoformat()) if evaluated and finest == "day" else None
    else:
        unit, titles, span = "period", _steps(rows), None
    unread = Counter({text: count for text, count in rows.items() if text not in titles and not cells.is_gap(text)})
    if not titles or unread.total() > rows.total() / 10:
        seen = f"has values such as {cited_list(sorted(unread), 3)}, which are no dates" if unread else "is empty"
        raise ReportgenError(
            f"--time: {cited(slicing.field.column)} {seen}. Give a column of dates, such as 2026-03-05, or of numbers."
        )
    lacking = dict.fromkeys(titles.values(), 0)
    for text, title in titles.items():
        lacking[title] += round(unlabelled[text])
    if span is None:
        span = next(iter(lacking)), next(reversed(lacking))
    return titles, Calendar(unit, span, tuple(lacking.values()))


def _days(slicing: Slicing, texts: Collection[str]) -> tuple[dict[str, date], str]:
    """Also the finest unit that the texts have."""
    assert slicing.timing
    if (day_first := slicing.timing.day_first) is not None:
        days = {text: day for text in texts if (day := dates.read_date(text, day_first=day_first))}
    else:
        days, *other = dates.readings(texts)
        if other:
            text, name = min(text for text in days if days[text] != other[0].get(text)), slicing.field.column
            raise ReportgenError(
                f"--time: the dates in {cited(name)}, such as {cited(text)}, may put the day or the month first. "
                f"Say which with --time '{name}=day-first' or --time '{name}=month-first'."
            )
    if days:
        return days, "day"
    starts = {text: found for text in texts if (found := _start(text))}
    if 2 * len(starts) <= len(texts):
        return {}, "day"
    finest = max((unit for _, unit in starts.values()), key=list(UNITS).index)
    return {text: day for text, (day, _) in starts.items()}, finest


def _start(text: str) -> tuple[date, str] | None:
    """Of a period as people write it: 2026-03, 03/2026, Mar 2026, 2026-Q1, Q1 2026 or 2026-W10."""
    parts = re.findall(r"(?:19|20)[0-9]{2}|[qw]?[0-9]{1,2}|[^\W\d_]+|[^-/. ]", text.casefold())
    year, part = sorted(parts, key=lambda each: not re.fullmatch("[0-9]{4}", each)) if len(parts) == 2 else ("", "")
    if not re.fullmatch("[0-9]{4}", year):
        return None
    try:
        if re.fullmatch("q[1-4]", part):
            return date(int(year), 3 * int(part[1]) - 2, 1), "quarter"
        if re.fullmatch("w[0-9]+", part):
            return date.fromisocalendar(int(year), int(part[1:]), 1), "week"
    except ValueError:
        return None
    day = dates.read_date(f"{year}-{part}-1", day_first=True) if len(text) > 5 else None
    return (day, "month") if day else None


def _unit(days: dict[str, date], rows: Counter[str], finest: str) -> str:
    chosen = None
    for unit in list(UNITS)[list(UNITS).index(finest) :]:
        sizes: Counter[str] = Counter()
        for text, day in days.items():
            sizes[UNITS[unit](day)] += rows[text]
        if chosen and len(sizes) < _FEWEST_PERIODS:
            break
        if len(sizes) <= _MOST_PERIODS:
            chosen = unit
            if median(sizes.values()) >= _ENOUGH_ROWS:
                break
    return chosen or "decade"


def _steps(texts: Collection[str]) -> dict[str, str]:
    """Whole numbers, such as years or days since launch: one period each, or else runs of equal length."""
    numbers = sorted(int(text) for text in texts if re.fullmatch("-?[0-9]{1,18}", text))
    if len(numbers) <= _MOST_PERIODS:
        return {str(each): str(each) for each in numbers}
    first, last = numbers[0], numbers[-1]
    width = math.ceil((last - first + 1) / (_MOST_PERIODS // 2))
    starts = {each: each - (each - first) % width for each in numbers}
    return {str(each): f"{start} to {min(start + width - 1, last)}" for each, start in starts.items()}
