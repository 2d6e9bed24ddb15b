"""Mix or model: a figure that has got worse, restated at the earlier shares of one column."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np

from reportgen.analysis.analyse import Analysis
from reportgen.analysis.counting.influences import with_influences
from reportgen.analysis.counting.passes import count, take_census
from reportgen.analysis.drift.groups import grouping_of
from reportgen.result.base import Estimate
from reportgen.result.document import Result
from reportgen.result.drift import BREAKS, Drift, Explanation
from reportgen.result.review import Shift
from reportgen.rows.crossing import with_batches
from reportgen.rows.dataset import Dataset
from reportgen.rows.predictions import Batch
from reportgen.stats.intervals import margins
from reportgen.stats.metrics.metric import Metric
from reportgen.stats.significance import below_zero
from reportgen.stats.tally import ratio
from reportgen.stats.variance import Z

_MOST_COLUMNS = 5
_MOVED = 0.05  # the level at which a column's mix must have moved to excuse anything
_LEFT_OVER = 0.01  # the level at which a fall remains, for each column tried: the more are, the less is excused
_MOST_LOST = 0.05  # of the earlier rows, in groups that have no rows now


def explanations(result: Result, analysis: Analysis, dataset: Dataset) -> tuple[Explanation, ...]:
    drops = [
        each for each in (result.trend.shifts if result.trend else ()) if each.code == "metric-drop" and each.flagged
    ]
    usable = sorted(filter(_can_be_weighted, result.drift), key=lambda each: -(each.stability_index or 0))
    tried = [each for each in usable if each.p_adjusted < _MOVED][:_MOST_COLUMNS] or usable[:1]
    if not drops or not tried:
        return ()
    restated = [(each, _at_earlier_mix(each, [drop.subject for drop in drops], analysis, dataset)) for each in tried]
    found = []
    for drop in drops:
        metric = analysis.plan.metrics[drop.subject]
        known = [(each, own) for each, figures in restated if (own := figures[drop.subject]).low is not None]
        if not known:
            continue
        column, figure = max(known, key=lambda each: metric.info.gain(each[1].value or 0, drop.value))
        explains = column.p_adjusted < _MOVED and _is_explained(
            drop, figure, metric, _LEFT_OVER * len(tried) / len(drops)
        )
        found.append(Explanation(drop.subject, column.column, figure, explains, *_most_grown(column)))
    return tuple(found)


def _can_be_weighted(column: Drift) -> bool:
    """A broken input is no change of population, and no weight brings back a group that is gone."""
    if not column.earlier or column.change in BREAKS:
        return False
    return float(np.array(column.earlier.shares) @ (np.array(column.shares) == 0)) <= _MOST_LOST


def _is_explained(drop: Shift, figure: Estimate, metric: Metric, alpha: float) -> bool:
    """What is left must be too small to matter; or within noise, and the smaller part of the fall."""
    assert figure.value is not None
    left, fall = (-metric.info.gain(value, drop.reference) for value in (figure.value, drop.value))
    variance = (margins(figure)[figure.value < drop.reference] / Z) ** 2 + (drop.reference_error or 0) ** 2
    return left < metric.least_change("runs", drop.reference) or (
        left <= fall / 2 and below_zero(-left, variance) >= alpha
    )


def _most_grown(column: Drift) -> tuple[str, float, float]:
    assert column.earlier
    at = int(np.argmax(np.subtract(column.shares, column.earlier.shares)))
    return column.earlier.titles[at], column.shares[at], column.earlier.shares[at]


def _at_earlier_mix(column: Drift, names: Sequence[str], analysis: Analysis, dataset: Dataset) -> dict[str, Estimate]:
    assert column.earlier
    factors = np.maximum(ratio(np.array(column.earlier.shares), np.array(column.shares), 0), 1e-9)
    rows = with_batches(dataset.grouped({column.column: grouping_of(column.earlier)}), partial(_weighted, factors))
    census = take_census(rows, analysis.plan.options)
    plan = dataclasses.replace(analysis.plan, gates=(), pair=None).beside(dataset.description, census, names)
    own = with_influences(rows, count(rows, plan, census)).of(analysis.candidate)
    return {name: own.estimate(name) for name in names}


def _weighted(factors: np.ndarray, batch: Batch) -> Batch:
    weight = factors[batch.groups[0]]
    return dataclasses.replace(batch, weight=weight if batch.weight is None else weight * batch.weight)
