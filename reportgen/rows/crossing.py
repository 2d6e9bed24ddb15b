"""Slices by several columns at once or by fold, worked out from each batch's groups."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.result.input import RowReference
from reportgen.rows.predictions import Batch, Description, Predictions, Resampling, SliceColumn, T
from reportgen.table.names import cited

MAX_CROSSED_GROUPS = 1000


def crossed_column(columns: Sequence[SliceColumn], parts: Sequence[int], *, named: bool) -> SliceColumn:
    """Its groups run through the last part's fastest."""
    name, own = "+".join(columns[at].name for at in parts), [columns[at] for at in parts]
    if (groups := math.prod(len(each.values) for each in own)) > MAX_CROSSED_GROUPS:
        raise ReportgenError(
            f"{cited(name)} makes {groups:,} groups, and the limit is {MAX_CROSSED_GROUPS:,}. Cross coarser columns."
        )
    # Without brackets, '65+' and 'F' would read '65++F', and two groups could get one name.
    spelled = ([f"({value})" if "+" in value else value for value in each.values] for each in own)
    values = tuple(map("+".join, product(*spelled)))
    return SliceColumn(name, values, named, parts=tuple(parts), are_ranges=any(each.are_ranges for each in own))


def crossed_groups(columns: Sequence[SliceColumn], parts: Sequence[int], batch: Batch) -> np.ndarray:
    index = batch.groups[parts[0]].astype(np.intp, copy=False)
    for at in parts[1:]:
        index = index * len(columns[at].values) + batch.groups[at]
    return index


@dataclass(frozen=True)
class _Regrouped:
    description: Description
    source: Predictions
    regroup: Callable[[Batch], Batch]

    def reduce(self, count: Callable[[Batch], T]) -> T:
        return self.source.reduce(partial(_count_regrouped, self.regroup, count))

    def cite(self, positions: Sequence[int]) -> list[RowReference]:
        return self.source.cite(positions)

    def own_position(self, model: int, position: int) -> int:
        return self.source.own_position(model, position)


def _count_regrouped(regroup: Callable[[Batch], Batch], count: Callable[[Batch], T], batch: Batch) -> T:
    return count(regroup(batch))


def _with_crossed(columns: Sequence[SliceColumn], batch: Batch) -> Batch:
    more = (crossed_groups(columns, each.parts, batch) for each in columns[len(batch.groups) :])
    return replace(batch, groups=(*batch.groups, *more))


def with_columns(predictions: Predictions, crossed: Sequence[SliceColumn]) -> Predictions:
    columns = (*predictions.description.slice_columns, *crossed)
    description = replace(predictions.description, slice_columns=columns)
    return _Regrouped(description, predictions, partial(_with_crossed, columns)) if crossed else predictions


def with_batches(predictions: Predictions, change: Callable[[Batch], Batch]) -> Predictions:
    """`change` can be pickled."""
    return _Regrouped(predictions.description, predictions, change)


def _by_fold(batch: Batch) -> Batch:
    assert batch.fold is not None
    return replace(batch, groups=(batch.fold,), cluster=None)


def by_folds(predictions: Predictions, resampling: Resampling) -> Predictions:
    """Returns the rows with their folds as the only slice column, and without clusters."""
    folds = SliceColumn(resampling.over, tuple(map(str, range(resampling.count))), named=True)
    return _Regrouped(replace(predictions.description, slice_columns=(folds,), clusters=0), predictions, _by_fold)


def with_named_crossings(predictions: Predictions) -> Predictions:
    columns = predictions.description.slice_columns
    index = {each.name: at for at, each in enumerate(columns)}
    crossed = [
        replace(crossed_column(columns, [index[name] for name in each.columns], named=True), fairness=each.fairness)
        for column in columns
        for each in column.crossings
    ]
    return with_columns(predictions, crossed)
