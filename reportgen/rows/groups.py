"""A slice column's groups: its categories, ranges of its numbers, or periods of its dates."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.reading import Slicing
from reportgen.infer.slices import MAX_LISTED_NUMBERS, MAX_SCANNED_GROUPS
from reportgen.privacy import FEWEST_TO_NAME
from reportgen.rows.histogram import Histogram
from reportgen.rows.periods import UNITS, periods, time_values
from reportgen.rows.predictions import SliceColumn
from reportgen.stats.estimates import FEWEST_PER_CLASS
from reportgen.table import cells, dates, money
from reportgen.table.cells import Coded, is_gap
from reportgen.table.labels import class_name, is_number, ordered
from reportgen.table.names import cited, cited_list
from reportgen.wording import MINUS, counted

MAX_GROUP_VALUES = 20_000
MAX_NAMED_GROUPS = 100
MAX_GATED_GROUPS = 2000
MAX_PERIODS = 15
QUANTILES = 4
MISSING = "(missing)"
OTHER = "(other)"


@dataclass(frozen=True)
class NumberCounts:
    """A numeric column's values; and their texts while they are few, since 1.1 and 1.10 may be two versions."""

    histogram: Histogram
    texts: Counter[str] | None

    def __add__(self, other: Self) -> Self:
        texts = None if self.texts is None or other.texts is None else self.texts + other.texts
        return type(self)(self.histogram + other.histogram, None if len(texts or ()) > MAX_NAMED_GROUPS else texts)


# None where a column has too many values.
GroupValues = Coded[str] | np.ndarray | None
ValueCounts = Counter[str] | NumberCounts | None


@dataclass(frozen=True)
class Grouping:
    column: SliceColumn
    by_value: dict[str, int]  # for categories and dates
    edges: tuple[float, ...] = ()  # for numbers
    note: str | None = None

    def indices(self, values: Coded[str] | np.ndarray) -> np.ndarray:
        if isinstance(values, Coded) and self.by_value:
            return values.lookup(lambda value: self.by_value.get(value, 0), np.intp)
        if isinstance(values, Coded):
            return self.indices(np.array([_number(text) for text in values.values])).take(values.codes)
        found = np.zeros(len(values), np.uint8)
        for edge in self.edges:
            found += values >= edge
        if MISSING in self.column.values:
            found[~np.isfinite(values)] = self.column.values.index(MISSING)
        if OTHER in self.column.values:
            found[np.isinf(values)] = self.column.values.index(OTHER)
        return found.astype(np.intp)


def group_values(column: pa.Array, slicing: Slicing) -> GroupValues:
    if slicing.kind == "number":
        return _numbers(column, slicing.field.decimal_comma)
    if slicing.timing:
        coded = time_values(column, slicing)
    else:
        coded = dates.days(column) if slicing.kind == "date" else cells.coded(column, class_name)
    return coded if len(coded.values) <= 2 * MAX_GROUP_VALUES else None


def _numbers(column: pa.Array, decimal_comma: bool) -> Coded[str] | np.ndarray:
    """As texts while they are few. Twice the limit leaves room for spellings such as ' 1' and '1.0'."""
    most = 2 * MAX_NAMED_GROUPS
    if not pa.types.is_floating(column.type) and not column.type.num_fields and len(column[:2000].unique()) <= most:
        encoded = column.dictionary_encode(null_encoding="encode")
        if len(written := encoded.dictionary) <= most:
            values = _floats(written, decimal_comma).tolist()
            texts = money.bare(cells.as_text(written)).to_pylist()
            spelled = [_spelled(cells.cell_text(text), value) for text, value in zip(texts, values, strict=True)]
            return Coded(cells.to_numpy(encoded.indices).astype(np.uint8), spelled)
    return _floats(column, decimal_comma)


def _floats(column: pa.Array, decimal_comma: bool) -> np.ndarray:
    values = money.amounts(column, decimal_comma)
    if cells.is_text(column) and len(gaps := np.flatnonzero(np.isnan(values))):
        # Text among the numbers is not missing: infinity stands for "other".
        is_missing = cells.coded(column.take(cells.to_arrow(gaps)), is_gap).lookup(bool, bool)
        values[gaps[~is_missing]] = np.inf
    return values


def _spelled(text: str, value: float) -> str:
    """With the digits that it was written with, where those are plain."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else OTHER
    text = text.replace(",", ".")
    return class_name(text if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) and float(text) == value else repr(value))


def _number(spelled: str) -> float:
    return math.inf if spelled == OTHER else float(spelled or "nan")


def value_counts(values: GroupValues, slicing: Slicing, count: np.ndarray | None) -> ValueCounts:
    if not isinstance(values, Coded):
        return None if values is None else NumberCounts(Histogram.of(values, count), None)
    rows = Counter(values.totals(count))
    if slicing.kind != "number":
        return rows if len(rows) <= MAX_GROUP_VALUES else None
    histogram = Histogram.of(np.array([_number(text) for text in rows]), np.array(list(rows.values()), float))
    return NumberCounts(histogram, rows if len(rows) <= MAX_NAMED_GROUPS else None)


def grouping(slicing: Slicing, seen: ValueCounts, unlabelled: ValueCounts = None) -> Grouping | None:
    """None where a scanned column turns out to have one group, or too many."""
    name = slicing.field.column
    if slicing.is_only_watched:
        return None
    if seen is None:
        if slicing.named:
            raise ReportgenError(
                f"{cited(name)} has over {MAX_GROUP_VALUES:,} different values, too many to make groups of. "
                "Add a coarser column."
            )
        return None
    if not isinstance(seen, NumberCounts):
        pending = unlabelled if isinstance(unlabelled, Counter) else Counter[str]()
        found = _along_time(slicing, seen, pending) if slicing.timing else _categories(slicing, seen)
    elif seen.texts and _are_listed(seen.texts, seen.histogram):
        found = _categories(slicing, seen.texts) or _ranges(slicing, seen.histogram)
    else:
        found = _ranges(slicing, seen.histogram)
    if not found or not (slicing.named or len(found.column.values) > 1):
        return None
    column = replace(
        found.column,
        named=slicing.named and slicing.alone,
        position=slicing.position,
        are_places=slicing.are_places,
        fairness=slicing.fairness,
        crossings=slicing.crossings,
    )
    return replace(found, column=column)


def _along_time(slicing: Slicing, rows: Counter[str], unlabelled: Counter[str]) -> Grouping:
    titles, calendar = periods(slicing, rows, unlabelled)
    titles |= {text: MISSING if is_gap(text) else OTHER for text in sorted(rows) if text not in titles}
    index = {title: at for at, title in enumerate(dict.fromkeys(titles.values()))}
    column = SliceColumn(slicing.field.column, tuple(index), True, calendar=calendar)
    return Grouping(column, {text: index[title] for text, title in titles.items()})


def _are_listed(texts: Counter[str], histogram: Histogram) -> bool:
    """Few numbers get a group each. So do texts that a float would merge, which are no quantities."""
    written = len(texts.keys() - {"", OTHER})
    return written <= MAX_LISTED_NUMBERS or written > len(histogram.keys)


def _written(number: float) -> str:
    return f"{number:.15g}".replace("-", MINUS, number < 0)


def _ranges(slicing: Slicing, histogram: Histogram) -> Grouping:
    if len(histogram.keys) <= MAX_LISTED_NUMBERS and not histogram.lost_bits:
        values = histogram.values.tolist()
        edges, titles = values[1:], [repr(value).removesuffix(".0") for value in values]
    else:
        edges = histogram.edges(np.arange(1, QUANTILES) / QUANTILES)
        ends = list(map(_written, edges))
        titles = [f"< {ends[0]}", *(f"{low} to < {high}" for low, high in pairwise(ends)), f"≥ {ends[-1]}"]
    titles += [OTHER] * histogram.other + [MISSING] * histogram.missing
    column = SliceColumn(slicing.field.column, tuple(titles), slicing.named, are_ranges=True)
    return Grouping(column, {}, tuple(edges))


def _categories(slicing: Slicing, rows: Counter[str]) -> Grouping | None:
    name, notes = slicing.field.column, []
    titles = _periods(rows) if slicing.kind == "date" else None
    if titles is None:
        if slicing.kind == "date":
            notes.append(f"The dates in {cited(name)} may put the day or the month first, so each is its own group.")
        by_size = sorted(rows.keys() - {""}, key=lambda value: (-rows[value], value))
        if not slicing.named and len(by_size) > MAX_SCANNED_GROUPS:
            return None
        kept = _apart(slicing, by_size, rows)
        titles = dict.fromkeys(by_size, OTHER) | {value: value for value in kept}
        notes += _category_notes(name, kept, len(by_size) - len(kept) if slicing.named else 0)
    titles |= {"": MISSING} if "" in rows else {}
    present = set(titles.values())
    values = (*ordered(present - {OTHER, MISSING}), *(title for title in (OTHER, MISSING) if title in present))
    index = {title: at for at, title in enumerate(values)}
    by_value = {value: index[title] for value, title in titles.items()}
    return Grouping(SliceColumn(name, values, slicing.named), by_value, note=" ".join(notes) or None)


def _apart(slicing: Slicing, by_size: list[str], rows: Counter[str]) -> list[str]:
    """The values that get a group of their own. The rest form one."""
    if not slicing.named:
        return [value for value in by_size if rows[value] >= FEWEST_TO_NAME]
    if len(by_size) <= MAX_NAMED_GROUPS:
        return by_size
    if not slicing.is_gated:
        return by_size[: MAX_NAMED_GROUPS - 1]
    large = [value for value in by_size if rows[value] >= FEWEST_PER_CLASS]
    if len(large) > MAX_GATED_GROUPS:
        raise ReportgenError(
            f"{cited(slicing.field.column)} has {len(large):,} groups for a gate to judge, and the limit is "
            f"{MAX_GATED_GROUPS:,}. Gate by a coarser column."
        )
    return large


def _category_notes(name: str, kept: list[str], merged: int) -> list[str]:
    notes = [f"The {merged:,} rarest values of {cited(name)} form the one group {OTHER}."] * bool(merged)
    if alike := _lookalikes(kept):
        more = f", like {counted(len(alike) - 1, 'more such set')}" if len(alike) > 1 else ""
        notes.append(f"{cited_list(alike[0], 3)} in {cited(name)} look alike, but are kept apart as groups{more}.")
    return notes


def _lookalikes(values: Iterable[str]) -> list[list[str]]:
    """Sets that differ only in letter case, a full stop or trailing zeros."""
    spellings = defaultdict(list)
    for value in values:
        folded = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        spellings[folded.rstrip("0") if "." in folded and is_number(folded) else folded].append(value)
    return [alike for alike in spellings.values() if len(alike) > 1]


def _periods(texts: Collection[str]) -> dict[str, str] | None:
    """The finest period that gives few enough groups; None where day and month cannot be told apart."""
    days, *other_reading = dates.readings(texts)
    if other_reading:
        return None
    period = next((p for p in UNITS.values() if len(set(map(p, days.values()))) <= MAX_PERIODS), UNITS["decade"])
    return {text: period(days[text]) if text in days else MISSING if is_gap(text) else OTHER for text in texts}
