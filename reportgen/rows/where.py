"""--where: the conditions that a row must meet to be read at all."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.table import cells, dates, money, names
from reportgen.table.labels import class_name, is_number, ordered, truth_value
from reportgen.table.names import cited, cited_list
from reportgen.table.table import Table, no_rows

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.eq,  # negated afterwards, so that an empty cell meets it
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_OPERATOR = re.compile("|".join(_OPERATORS))
_MOST_LISTED = 10_000


@dataclass(frozen=True)
class Condition:
    column: str
    operator: str
    value: str | float | date | datetime
    typed: str
    decimal_comma: bool = False
    day_first: bool = False

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.typed or repr('')}"

    def keeps(self, column: pa.Array) -> np.ndarray:
        compare, value = _OPERATORS[self.operator], self.value
        if isinstance(value, float):
            met = compare(money.amounts(column, self.decimal_comma), value)
        else:
            is_day = isinstance(value, date) and not isinstance(value, datetime)
            texts = dates.days(column) if is_day else cells.coded(column, str)
            met = texts.lookup(lambda text: (own := self._read(text)) is not None and compare(own, value), bool)
        return ~met if self.operator == "!=" else met

    def _read(self, text: str) -> str | date | None:
        if isinstance(self.value, datetime):
            return _moment(text)
        if isinstance(self.value, date):
            return dates.read_date(text, day_first=self.day_first)
        if self.operator in ("=", "!="):
            is_flag = self.value in ("true", "false") and truth_value(class_name(text)) is not None
            return str(truth_value(class_name(text))).lower() if is_flag else class_name(text)
        return text or None


def filtered(table: Table, typed: Sequence[str]) -> Table:
    """It reads on until each condition has shown its effect, which is seldom far."""
    if not typed:
        return table
    conditions = [_condition(text, table) for text in typed]
    idle, unmet, is_empty = set(conditions), set(conditions), True
    for chunk in table.chunks(list(dict.fromkeys(each.column for each in conditions))):
        kept = {each: each.keeps(cells.plain(chunk.cells[each.column])) for each in conditions}
        idle -= {each for each, mask in kept.items() if not mask.all()}
        unmet -= {each for each, mask in kept.items() if mask.any()}
        is_empty = is_empty and not np.logical_and.reduce(list(kept.values())).any()
        if not (is_empty or idle):
            break
    if is_empty:
        raise _nothing_left(table, conditions, next(filter(unmet.__contains__, conditions), None))
    notes = [
        f"Every row meets {cited(str(each))}, so it left none out (--where)." for each in conditions if each in idle
    ]
    return replace(
        table, filters=(*table.filters, *conditions), where=tuple(map(str, conditions)), notes=(*table.notes, *notes)
    )


def _nothing_left(table: Table, conditions: Sequence[Condition], condition: Condition | None) -> ReportgenError:
    """`condition` is one that no row meets."""
    if condition is None:
        return ReportgenError(
            f"--where: no row of {table.name} meets {cited_list(map(str, conditions))} at once. A row must meet every "
            "condition; to keep several values of a column, exclude the others with !=."
        )
    values: set[str] = set()
    for chunk in table.chunks([condition.column]):
        values.update(cells.coded(cells.plain(chunk.cells[0]), str).totals())
        if len(values) >= _MOST_LISTED:
            break
    if not values:
        return no_rows(table)
    seen = [text for text in values if not cells.is_gap(text)] or ["empty cells"]
    held = cited_list(in_order := ordered(seen), 12)
    if len(seen) > 12 and not isinstance(condition.value, str):
        in_order = tuple(sorted(seen, key=lambda text: str(condition._read(text)))) if condition.day_first else in_order
        held = (
            f"values {'such as' if len(seen) >= _MOST_LISTED else 'from'} {cited(in_order[0])} to {cited(in_order[-1])}"
        )
    hint = did_you_mean(condition.typed, seen) if isinstance(condition.value, str) else ""
    return ReportgenError(
        f"--where: no row of {table.name} meets {cited(str(condition))}.{hint} {cited(condition.column)} holds {held}."
    )


def _condition(text: str, table: Table) -> Condition:
    """Both the column's name and the value may contain an operator, as in 'income = <=50K'."""
    cuts = [cut for cut in _OPERATOR.finditer(text) if text[: cut.start()].strip()]
    if not cuts:
        raise ReportgenError(
            f"--where takes 'COL OP VALUE', such as 'model = forest', not {cited(text)}. OP is =, !=, <, <=, > or >=."
        )
    cut = next((cut for cut in cuts if names.matching(_unquoted(text[: cut.start()]), table.columns)), cuts[0])
    column = names.find(_unquoted(text[: cut.start()]), table.columns, "--where", table.name)
    typed, sign = cells.cell_text(_unquoted(text[cut.end() :])), "=" if cut[0] == "==" else cut[0]
    filled = (cells.plain(chunk.cells[column]) for chunk in table.chunks([column]))
    sample = next((own[:20_000] for own in filled if own.null_count < len(own)), pa.nulls(0))
    value = typed.lower() if typed.lower() in ("true", "false") else class_name(typed)
    return _typed(Condition(column, sign, value, typed), sample, table)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def _typed(condition: Condition, sample: pa.Array, table: Table) -> Condition:
    """The column says whether the value is a date, a number or text."""
    typed, is_order = condition.typed, condition.operator[0] in "<>"
    if pa.types.is_null(sample.type) or sample.type.num_fields or not (typed or is_order):
        return condition
    decimal_comma = cells.is_text(sample) and money.has_decimal_commas(sample)
    numbers = np.empty(0) if pa.types.is_temporal(sample.type) else money.amounts(sample, decimal_comma)
    numbers = numbers[np.isfinite(numbers)]
    if dates.are_dates(sample) or (dates.readings([typed])[0] and dates.are_day_numbers(numbers)):
        return _dated(condition, sample, table)
    are_numbers = len(numbers) > cells.coded(sample, cells.is_gap).totals().get(False, 0) / 2
    number = typed.replace("−", "-").replace(",", "." if decimal_comma else ",")
    if is_number(number) and (is_order or (are_numbers and not _is_code(number, numbers))):
        if not len(numbers):
            raise ReportgenError(f"--where: {cited(condition.column)} holds no numbers to compare with {typed}.")
        return replace(condition, value=float(number), decimal_comma=decimal_comma)
    if is_order and (are_numbers or not typed):
        raise ReportgenError(f"--where: {cited(str(condition))} needs a number, such as 1250.5, to compare with.")
    return condition


def _is_code(typed: str, numbers: np.ndarray) -> bool:
    """Whole numbers are equal only as text, which keeps '007' and long ids apart."""
    return typed.isdigit() and bool((numbers == np.round(numbers)).all())


def _dated(condition: Condition, sample: pa.Array, table: Table) -> Condition:
    typed = condition.typed
    if ":" in typed and (moment := _moment(typed)) and any(map(_moment, cells.coded(sample[:200], str).values)):
        return replace(condition, value=moment)
    days, *other = dates.readings([typed])
    if other or not days:
        raise ReportgenError(
            f"--where: {cited(condition.column)} holds dates, so write {cited(typed)} as a day such as 2025-07-01."
        )
    return replace(condition, value=days[typed], day_first=_is_day_first(condition.column, table))


def _moment(text: str) -> datetime | None:
    """A time without a zone is taken as UTC."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _is_day_first(column: str, table: Table) -> bool:
    seen: set[str] = set()
    for chunk in table.chunks([column]):
        seen.update(dates.days(cells.plain(chunk.cells[column])).values)
        first, *other = dates.readings(seen)
        by_day = {text: day for text in seen if (day := dates.read_date(text, day_first=True))}
        if first and not other and not any(re.match(r"[0-9]{1,2}[-/][0-9]", text) for text in first):
            return False
        if not other and any(dates.read_date(text, day_first=False) != by_day.get(text) for text in first):
            return first == by_day
    if len(found := dates.readings(seen)) > 1:
        raise ReportgenError(
            f"--where: in {cited(column)}, a date such as {cited(min(found[0]))} may have its day or its month first. "
            "Write the dates as 2025-07-01."
        )
    return False
