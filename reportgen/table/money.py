"""Amounts as people write them: '$1,207.60', '1.207,60 €', 'CHF 1'207.60' or '(12.50)'."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.table import cells

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|KRW|SGD|HKD|ZAR"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES}|kr\.?|zł|Kč|円|元)"
_SPACES = r"[\s\p{Z}]*"


def currencies(column: pa.Array) -> set[str]:
    marked = column.filter(cells.to_arrow(cells.matches(column, _CURRENCY)))
    return set(pc.unique(pc.replace_substring_regex(marked, f"(?s)^.*?({_CURRENCY}).*$", r"\1")).to_pylist())


def bare(column: pa.Array) -> pa.Array:
    """Text without a currency at either end, and with a leading minus for an accountant's '(5)' and '5-'."""
    column = pc.replace_substring_regex(column, rf"^{_SPACES}([-+−(]?){_CURRENCY}{_SPACES}", r"\1")
    column = pc.replace_substring_regex(column, rf"{_SPACES}{_CURRENCY}(\)?){_SPACES}$", r"\1")
    return pc.replace_substring_regex(column, r"^\s*(?:\(([0-9][0-9.,]*)\)|([0-9][0-9.,]*)-)\s*$", r"-\1\2")


def has_decimal_commas(column: pa.Array) -> bool:
    """As for plain numbers; but '1.250 €' beside '950 €' is a thousand, since prices are written alike."""
    text = bare(column)
    marked, dotted = cells.matches(text, "[.,]"), cells.matches(text, r"^-?[1-9][0-9]{0,2}(\.[0-9]{3})+$")
    are_whole = marked.any() and (marked == dotted).all() and cells.matches(text, "^-?[1-9][0-9]+$").any()
    return cells.has_decimal_commas(text) or bool(are_whole and currencies(column))


def amounts(column: pa.Array, decimal_comma: bool) -> np.ndarray:
    """float64, with NaN where a cell holds no amount. The mark that is not the decimal one groups thousands."""
    if not cells.is_text(column):
        return cells.numbers(column, decimal_comma)
    usual = cells.matches(column[:100], r"^[-0-9.,]*$").mean() > 0.5 if len(column) else True
    values = cells.numbers(column, decimal_comma).copy() if usual else np.full(len(column), np.nan)
    if (unread := np.isnan(values)).any():
        text, mark = bare(column.filter(cells.to_arrow(unread))), "[.]" if decimal_comma else ","
        grouped = rf"^([-+−]?[1-9][0-9]{{0,2}}){mark}([0-9]{{3}})(?:{mark}([0-9]{{3}}))?((?:[.,][0-9]{{1,2}})?)$"
        values[unread] = cells.numbers(pc.replace_substring_regex(text, grouped, r"\1\2\3\4"), decimal_comma)
    return values
