"""Slices by several columns at once, worked out from each batch's groups."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.result.input import RowReference
from reportgen.rows.predictions import Batch, Description, Predictions, SliceColumn, T
from reportgen.table.names import cited

MAX_CROSSED_GROUPS = 1000


def crossed_column(columns: Sequence[SliceColumn], parts: Sequence[int], *, named: bool) -> SliceColumn:
    """Its groups run through the last part's fastest."""
    name, own = "+".join(columns[at].name for at in parts), [columns[at] for at in parts]
    if (groups := math.prod(len(each.values) for each in own)) > MAX_CROSSED_GROUPS:
        raise ReportgenError(
            f"{cited(name)} makes {groups:,} groups, and the limit is {MAX_CROSSED_GROUPS:,}. Cross coarser columns."
        )
    values = tuple(map("+".join, product(*(each.values for each in own))))
    return SliceColumn(name, values, named, parts=tuple(parts), are_ranges=any(each.are_ranges for each in own))


def crossed_groups(columns: Sequence[SliceColumn], parts: Sequence[int], batch: Batch) -> np.ndarray:
    index = batch.groups[parts[0]].astype(np.intp, copy=False)
    for at in parts[1:]:
        index = index * len(columns[at].values) + batch.groups[at]
    return index


@dataclass(frozen=True)
class _Crossed:
    description: Description
    source: Predictions

    def reduce(self, count: Callable[[Batch], T]) -> T:
        return self.source.reduce(partial(_count_crossed, self.description.slice_columns, count))

    def cite(self, positions: Sequence[int]) -> list[RowReference]:
        return self.source.cite(positions)

    def own_position(self, model: int, position: int) -> int:
        return self.source.own_position(model, position)


def _count_crossed(columns: Sequence[SliceColumn], count: Callable[[Batch], T], batch: Batch) -> T:
    more = (crossed_groups(columns, each.parts, batch) for each in columns[len(batch.groups) :])
    return count(replace(batch, groups=(*batch.groups, *more)))


def with_columns(predictions: Predictions, crossed: Sequence[SliceColumn]) -> Predictions:
    description = predictions.description
    if not crossed:
        return predictions
    return _Crossed(replace(description, slice_columns=(*description.slice_columns, *crossed)), predictions)


def with_named_crossings(predictions: Predictions) -> Predictions:
    columns = predictions.description.slice_columns
    index = {each.name: at for at, each in enumerate(columns)}
    crossed = [
        replace(crossed_column(columns, [index[name] for name in each.columns], named=True), fairness=each.fairness)
        for column in columns
        for each in column.crossings
    ]
    return with_columns(predictions, crossed)
