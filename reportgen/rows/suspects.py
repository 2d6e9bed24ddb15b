"""Columns whose values suggest stacked rows, whatever they are called. All rows then decide (design.py)."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from reportgen.infer.columns import Column, Sampled
from reportgen.infer.models import MAX_MODELS
from reportgen.infer.record import Layout
from reportgen.rows.groups import SeenNumbers
from reportgen.rows.signs import comes_in_blocks
from reportgen.rows.survey import Survey

_MOST_SUSPECTS = 4
_MOST_KEYS = 3  # each is hashed in every row
_FEWEST_ROWS = 20  # in a block under a name that says nothing
_FEWEST_EXAMPLES = 10


def suspected_blocks(layout: Layout, sample: Sampled, survey: Survey) -> list[Column]:
    """Columns with a few values that all have the same number of rows, or nearly. The surest come first."""
    blocks, sizes = layout.blocks, dict[Column, list[float]]()
    others = {column.name: column for column in sample.columns if column.name in blocks.others}
    if sample.is_whole:
        few = (column for column in others.values() if len(column.sample[:500].unique()) <= MAX_MODELS)
        sizes = {column: list(column.labels.totals().values()) for column in few}
    else:
        sizes = {others[name]: own for name, own in _sizes(layout, survey).items() if name in others}
    sizes = {column: own for column, own in sizes.items() if 1 < len(own) <= MAX_MODELS and min(own) >= _FEWEST_ROWS}
    keys = cache(lambda: _possible_keys(layout, sample, [*filter(None, [blocks.item]), *blocks.keys]))

    def may_lack_rows(column: Column) -> bool:
        """Or, in a grid, whole cells."""
        own = sizes[column]
        if blocks.models and math.gcd(*map(int, own)) >= _FEWEST_ROWS:
            return True
        if min(own) < 0.9 * max(own):
            return False
        return comes_in_blocks(column) or any(_recurs_only_across(key, column) for key in keys())

    even = [column for column, own in sizes.items() if max(own) == min(own)]
    return [*even, *(column for column in sizes if column not in even and may_lack_rows(column))][:_MOST_SUSPECTS]


def _sizes(layout: Layout, survey: Survey) -> dict[str, list[float]]:
    """The rows under each value of the columns that the survey counted as slices."""
    counted = (seen.texts if isinstance(seen, SeenNumbers) else seen for seen in survey.slices)
    pairs = zip(layout.slices, counted, strict=True)
    return {slicing.field.column: list(rows.values()) for slicing, rows in pairs if isinstance(rows, Counter)}


def suspected_keys(layout: Layout, sample: Sampled, survey: Survey, over: Sequence[str]) -> list[Column]:
    """Columns that may identify an example, as a file's name or a question does. Those that recur come first."""
    constant = [name for name, own in _sizes(layout, survey).items() if len(own) == 1]
    varying = [column for column in sample.columns if column.name in over and column.name not in constant]
    found = _possible_keys(layout, sample, layout.blocks.keys) if varying else []
    if not any(map(comes_in_blocks, varying)):  # else the sample may hold the first block alone
        found = [column for column in found if len(column.counts) < column.filled]
    return sorted(found, key=lambda c: (len(c.counts) == c.filled, -len(c.counts)))[:_MOST_KEYS]


def _possible_keys(layout: Layout, sample: Sampled, among: Sequence[str]) -> list[Column]:
    """They have many values, and each has one truth."""
    by_name = {column.name: column for column in sample.columns}
    truth = by_name[layout.truth.column]
    rows = len(truth.sample)
    fewest, most = max(_FEWEST_EXAMPLES, rows / 500), rows - sample.is_whole
    many = (by_name[name] for name in among if not by_name[name].is_fractional)
    many = (column for column in many if fewest <= len(column.sample.unique()) <= most)
    return [column for column in many if column.pairs_with(truth) <= 1.1 * len(column.labels.values)]


def _recurs_only_across(key: Column, column: Column) -> bool:
    return len(key.labels.values) < 0.95 * len(key.sample) <= key.pairs_with(column)


def counts_rows(key: Column) -> bool:
    return key.is_numeric and bool((np.diff(key.numbers) == 1).mean() > 0.5)
