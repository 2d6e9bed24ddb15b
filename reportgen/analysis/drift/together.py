"""Which changed columns have changed in the same rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.drift.groups import grouping_of
from reportgen.result.drift import Drift
from reportgen.rows.dataset import Dataset
from reportgen.rows.predictions import Batch
from reportgen.stats.tally import row_amounts

_TOGETHER = 0.2  # a correlation


def with_companions(found: Sequence[Drift], rows: Dataset) -> tuple[Drift, ...]:
    """For each column, a row gets the log of the factor by which its group has grown. Companions' logs correlate."""
    counted = {
        each.field.column
        for each, seen in zip(rows.encoding.reading.slices, rows.surveys[rows.subset].slices, strict=True)
        if seen
    }
    changed = {each.column: each for each in found if each.change and each.of == "column" and each.column in counted}
    if len(changed) < 2:
        return tuple(found)
    earlier = {name: each.earlier for name, each in changed.items() if each.earlier}
    grouped = rows.grouped({name: grouping_of(each) for name, each in earlier.items()})
    names = [each.name for each in grouped.description.slice_columns]
    logs = [np.log(np.maximum(changed[name].shares, 1e-3) / np.maximum(earlier[name].shares, 1e-3)) for name in names]
    products = grouped.reduce(partial(_products, logs))
    means = products[0, 1:] / products[0, 0]
    covariance = products[1:, 1:] / products[0, 0] - np.outer(means, means)
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    is_even = spread < 1e-6  # a change in every row has no spread, and is in the same rows as another such

    def are_together(one: int, other: int) -> bool:
        if is_even[one] or is_even[other]:
            return bool(is_even[one] and is_even[other])
        return bool(covariance[one, other] >= _TOGETHER * spread[one] * spread[other])

    leads: dict[str, str | None] = {}
    for name in changed:  # the worst first
        alike = (lead for lead, its in leads.items() if not its and are_together(names.index(lead), names.index(name)))
        leads[name] = next(alike, None)
    return tuple(replace(each, moves_with=leads.get(each.column)) if each.of == "column" else each for each in found)


def _products(logs: Sequence[np.ndarray], batch: Batch) -> np.ndarray:
    values = np.stack(
        [np.ones(len(batch.positions)), *(own[codes] for own, codes in zip(logs, batch.groups, strict=True))]
    )
    rows = row_amounts(batch.weight, batch.count)
    return (values if rows is None else values * rows[0]) @ values.T
