"""Which columns to break the results down by, and whether as categories, numbers or dates."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.infer.columns import Column
from reportgen.infer.reading import Field, Model, Slicing
from reportgen.privacy import is_personal
from reportgen.table import cells, dates, money, names
from reportgen.table.names import cited_list

MAX_SCANNED_COLUMNS = 20
MAX_SCANNED_GROUPS = 50
MAX_LISTED_NUMBERS = 12  # more are cut into ranges
_DATE_WORDS = frozenset(["date", "timestamp", "stamp", "created", "updated", "datum", "fecha"])
_CODE_WORDS = frozenset(["code", "zip", "postcode", "version"])
# Nobody works these out from a score, so where they match it the model has learnt them.
_PLACE_WORDS = frozenset(["site", "hospital", "clinic", "centre", "center", "scanner", "store", "region", "country"])
_OUTPUT_WORDS = names.PREDICTION | names.PROBABILITY | names.LOGIT | names.TRUTH


def slicing_of(column: Column, *, named: bool) -> Slicing:
    sample, field = column.sample, column.field
    is_called_a_day = column.has(_DATE_WORDS) or column.words == ("day",)
    is_day_number = is_called_a_day and column.is_numeric and dates.are_day_numbers(column.finite)
    if dates.is_typed(sample) or (_is_spelled(column) and dates.are_dates(sample)) or is_day_number:
        return Slicing(field, "date", named)
    are_places = column.has(_PLACE_WORDS)
    if names.is_some_id(column.header) or column.has(_CODE_WORDS) or pa.types.is_boolean(sample.type):
        return Slicing(field, "category", named, are_places=are_places)
    field = amount_field(column)
    return Slicing(field, "number" if _are_quantities(column, field) else "category", named, are_places=are_places)


def amount_field(column: Column) -> Field:
    has_commas = _is_spelled(column) and money.has_decimal_commas(column.sample)
    return replace(column.field, decimal_comma=True) if has_commas else column.field


def _is_spelled(column: Column) -> bool:
    """Text that mostly has digits, and is not all plain numbers."""
    if not cells.is_text(column.sample) or len(column.finite) == column.filled:
        return False
    return bool(cells.matches(column.sample, "[0-9]").sum() > column.filled / 2)


def _finite(column: Column, field: Field) -> np.ndarray:
    values = _amounts(column, field)
    return values[np.isfinite(values)]


def _amounts(column: Column, field: Field) -> np.ndarray:
    return money.amounts(column.sample, field.decimal_comma) if _is_spelled(column) else column.numbers


def _are_quantities(column: Column, field: Field) -> bool:
    """Codes have leading zeros, or recur with more digits than a float keeps. Amounts share one currency."""
    sample, values = column.sample, _finite(column, field)
    if not len(values) or len(values) < 0.98 * column.filled:
        return False
    if cells.is_text(sample) and cells.matches(sample, r"^\s*0[0-9]").any():
        return False
    if _is_spelled(column) and len(money.currencies(sample)) > 1:
        return False
    is_long = np.abs(values).max() >= 2**53 and not pa.types.is_floating(sample.type)
    return not (is_long and len(column.counts) <= column.filled / 2)


def scanned_slices(
    spare: Sequence[Column], truth: Column, models: Sequence[Model], by_name: dict[str, Column]
) -> tuple[list[Slicing], list[str]]:
    """The columns to scan, whatever their order in the table, and a note on those left out for the limit."""
    orders = [order for model in models[-3:] for order in _outcome_orders(truth, model, by_name)]
    found = [slicing_of(column, named=False) for column in spare[:2000] if _may_be_scanned(column)]
    found.sort(key=lambda slicing: (slicing.kind == "number", slicing.field.column))
    chosen: list[Slicing] = []
    for at, slicing in enumerate(found):
        if len(chosen) == MAX_SCANNED_COLUMNS:
            left_out = cited_list((later.field.column for later in found[at:]), 3)
            return chosen, [f"The scan stops at {MAX_SCANNED_COLUMNS} columns and left out {left_out} (--slice)."]
        column = by_name[slicing.field.column]
        if _has_groups(column, slicing) and (slicing.are_places or not _is_derived(column, slicing, orders)):
            chosen.append(slicing)
    return chosen, []


def _may_be_scanned(column: Column) -> bool:
    if names.is_row_number(column.header) or names.is_id(column.header) or column.sample.type.num_fields:
        return False
    is_output = column.has(names.SCORE) and column.is_probability
    return not (is_output or column.has(names.DERIVED | names.RESAMPLING | _OUTPUT_WORDS))


def _has_groups(column: Column, slicing: Slicing) -> bool:
    if slicing.kind == "number" and not (names.is_unit(column.header) and _identifies_people(column)):
        values = np.sort(_finite(column, slicing.field))
        steps = np.diff(values)
        is_serial = (steps == 1).all() or (steps.all() and column.has(frozenset(["number", "no", "nr", "key"])))
        return not (len(values) > 20 and is_serial)
    distinct = len(column.counts)
    are_few = distinct <= MAX_SCANNED_GROUPS and distinct <= max(2, column.filled / 2)
    return slicing.kind == "date" or (are_few and not _identifies_people(column))


def _identifies_people(column: Column) -> bool:
    """A 'device' may be 'ios' or 'D17', and a 'member' 0 or 1."""
    is_unit = names.is_unit(column.header) or names.is_short_for_unit(column.header)
    are_codes = len(column.counts) > 2 and all(re.search("[0-9]", value) for value in column.counts)
    return (is_unit and (are_codes or names.is_some_id(column.header))) or is_personal(column.counts)


def _outcome_orders(truth: Column, model: Model, by_name: dict[str, Column]) -> list[np.ndarray]:
    """The sample's rows sorted by true class, then by what the model said. Ties fall at random."""
    said = [by_name[model.prediction.column].labels.codes] if model.prediction else []
    if model.scores and model.scores[0].element is not None:
        matrix = by_name[model.scores[0].column].matrix
    elif model.scores:
        matrix = np.column_stack([by_name[field.column].numbers for field in model.scores])
    if model.scores:
        said += [matrix[:, -1]] if matrix.shape[1] <= 2 else [matrix.argmax(axis=1), matrix.max(axis=1)]
    ties = np.random.default_rng(0).random(len(truth.sample))
    return [np.lexsort((ties, values, truth.labels.codes)) for values in said]


def _is_derived(column: Column, slicing: Slicing, orders: Sequence[np.ndarray]) -> bool:
    """A residual, a risk band or 'TP' and 'FP' hardly changes between rows of like truth and output."""
    if slicing.kind == "number" and len(np.unique(finite := _finite(column, slicing.field))) > 10:
        codes = np.searchsorted(np.quantile(finite, [0.2, 0.4, 0.6, 0.8]), _amounts(column, slicing.field))
    else:
        codes = column.labels.codes
    by_chance = len(codes) * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum())
    return any(np.count_nonzero(np.diff(codes[order].astype(np.int64))) < by_chance / 4 for order in orders)
