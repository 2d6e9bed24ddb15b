"""Mix or model: a figure that has got worse, restated at the earlier shares of one column."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np

from reportgen.analysis.analyse import Analysis
from reportgen.analysis.counting.influences import with_influences
from reportgen.analysis.counting.passes import recount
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
_LEFT_OVER = 0.05  # the level at which a fall remains, for each column tried: the more are, the less is excused
_MOST_LOST = 0.05  # of the earlier rows, in groups that have no rows now


def explanations(result: Result, analysis: Analysis, dataset: Dataset) -> tuple[Explanation, ...]:
    drops = [
        each for each in (result.trend.shifts if result.trend else ()) if each.code == "metric-drop" and each.flagged
    ]
    if not drops or not (tried := _worth_trying(result.drift)):
        return ()
    restated = [(each, _at_earlier_mix(each, [drop.subject for drop in drops], analysis, dataset)) for each in tried]
    found = []
    for drop in drops:
        metric = analysis.plan.metrics[drop.subject]
        if known := [(each, own) for each, figures in restated if (own := figures[drop.subject]).low is not None]:
            column, figure = max(known, key=lambda each: metric.info.gain(each[1].value or 0, drop.value))
            found.append((drop, column, figure, *_left(drop, figure, metric, _LEFT_OVER * len(tried) / len(drops))))
    # One figure's share is too noisy to judge by itself, and they all rest on the same rows.
    is_mostly_mix = 2 * sum(share for *_, share, _ in found) <= len(found)
    return tuple(
        Explanation(
            drop.subject,
            column.column,
            figure,
            column.p_adjusted < _MOVED and is_mostly_mix and not remains,
            remains,
            *_most_grown(column),
        )
        for drop, column, figure, _, remains in found
    )


def _worth_trying(columns: Sequence[Drift]) -> list[Drift]:
    """Those whose mix has moved most; or else one, to show that it explains nothing."""
    usable = sorted(filter(_can_be_weighted, columns), key=lambda each: -(each.stability_index or 0))
    return [each for each in usable if each.p_adjusted < _MOVED][:_MOST_COLUMNS] or usable[:1]


def _can_be_weighted(column: Drift) -> bool:
    """A broken input is no change of population, and no weight brings back a group that is gone."""
    if not column.earlier or column.change in BREAKS:
        return False
    return float(np.array(column.earlier.shares) @ (np.array(column.shares) == 0)) <= _MOST_LOST


def _left(drop: Shift, figure: Estimate, metric: Metric, alpha: float) -> tuple[float, bool]:
    """The share of the fall that is left at the earlier mix, if it matters; and whether that is beyond noise."""
    assert figure.value is not None
    left, fall = (-metric.info.gain(value, drop.reference) for value in (figure.value, drop.value))
    if left < metric.least_change("runs", drop.reference):
        return 0, False
    variance = (margins(figure)[figure.value < drop.reference] / Z) ** 2 + (drop.reference_error or 0) ** 2
    return left / fall, below_zero(-left, variance) < alpha


def _most_grown(column: Drift) -> tuple[str, float, float]:
    assert column.earlier
    at = int(np.argmax(np.subtract(column.shares, column.earlier.shares)))
    return column.earlier.titles[at], column.shares[at], column.earlier.shares[at]


def _at_earlier_mix(column: Drift, names: Sequence[str], analysis: Analysis, dataset: Dataset) -> dict[str, Estimate]:
    assert column.earlier
    factors = np.maximum(ratio(np.array(column.earlier.shares), np.array(column.shares), 0), 1e-9)
    rows = with_batches(dataset.grouped({column.column: grouping_of(column.earlier)}), partial(_weighted, factors))
    plan = dataclasses.replace(analysis.plan, pair=None)
    own = with_influences(rows, recount(rows, plan, names)).of(analysis.candidate)
    return {name: own.estimate(name) for name in names}


def _weighted(factors: np.ndarray, batch: Batch) -> Batch:
    weight = factors[batch.groups[0]]
    return dataclasses.replace(batch, weight=weight if batch.weight is None else weight * batch.weight)
