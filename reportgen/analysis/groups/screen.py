"""The unasked scan of pairs of columns. A coarse pass looks at every cell, and only suspects are measured exactly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import scipy

from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.groups.crossed_cells import ALPHA
from reportgen.rows.crossing import MAX_CROSSED_GROUPS, crossed_column, crossed_groups
from reportgen.rows.predictions import Batch, Description, Predictions, SliceColumn
from reportgen.stats import groups, screening
from reportgen.stats.answers import Answers
from reportgen.stats.estimates import FEWEST_PER_CLASS, FEWEST_ROWS
from reportgen.stats.tally import Additive, amounts_by, at_least, effective_size, ratio, row_amounts

_MOST_PAIRS, _MOST_CELLS, _MOST_MEASURED = 45, 5000, 3
_SCORE_BINS = 24
# Coarse figures are blunt, so a suspect needs only this many standard errors, and this share of a gap that matters.
_SUSPECT_ERRORS, _SUSPECT_SHARE = 2.5, 0.6
# Of many cells, some always get that far. One must then come this near to what the exact test takes to flag it.
_BLUNTNESS = 0.3


@dataclass(frozen=True)
class Screen:
    suspects: tuple[SliceColumn, ...] = ()
    pairs: int = 0
    left_out: int = 0
    cells: int = 0  # large enough to judge


@dataclass(frozen=True)
class _Coarse(Additive):
    amounts: dict[tuple[int, int], np.ndarray]  # by model and pair: amounts by cell, level and side


def screen_pairs(predictions: Predictions, plan: Plan, census: Census) -> Screen:
    columns = predictions.description.slice_columns
    pairs, left_out = _pairs(columns)
    if not pairs:
        return Screen(left_out=left_out)
    edges = {at: _edges(plan, census, at) for at in plan.pair or range(len(plan.models))}
    counted = predictions.reduce(partial(_count, plan, columns, pairs, edges)).amounts
    errors, cells = np.zeros(len(pairs)), np.zeros(len(pairs), int)
    for index, pair in enumerate(pairs):
        shape = tuple(len(columns[at].values) for at in pair)
        figures = {at: _figures(plan.description, counted[at, index], shape) for at in edges}
        cells[index] = np.count_nonzero(next(iter(figures.values()))[2])
        for at in plan.pair[1:] if plan.pair else figures:
            metric = plan.metrics[plan.decision_metric if edges[at] is None else "roc_auc"]
            least = _SUSPECT_SHARE * metric.least_change("groups")
            errors[index] = max(errors[index], screening.largest_z(*figures[at], least))
            if plan.pair:
                (old, old_variance, _), (new, variance, rows) = (figures[each] for each in plan.pair)
                change = new - old, screening.variance_of_change(old_variance, variance), rows
                least = _SUSPECT_SHARE * metric.least_change("regression")
                errors[index] = max(errors[index], screening.largest_z(*change, least))
    to_flag = -scipy.special.ndtri(ALPHA / max(cells.sum(), 1))
    is_suspect = errors >= np.where(cells < screening.MANY_CELLS, _SUSPECT_ERRORS, to_flag - _BLUNTNESS)
    worst = [at for at in np.argsort(-errors, kind="stable") if is_suspect[at]][:_MOST_MEASURED]
    suspects = tuple(crossed_column(columns, pairs[at], named=False) for at in worst)
    return Screen(suspects, len(pairs), left_out, int(cells.sum()))


def _pairs(columns: Sequence[SliceColumn]) -> tuple[list[tuple[int, int]], int]:
    """Those with the fewest cells, each in the file's order; and how many are left out."""

    def cells(pair: tuple[int, int]) -> int:
        return len(columns[pair[0]].values) * len(columns[pair[1]].values)

    asked = [set(each.parts) for each in columns if each.parts]
    single = sorted((at for at, each in enumerate(columns) if not each.parts), key=lambda at: columns[at].position)
    pairs = [pair for pair in combinations(single, 2) if set(pair) not in asked]
    pairs = [pair for pair in pairs if not all(columns[at].named for at in pair)]
    pairs.sort(key=lambda pair: (cells(pair), sorted(columns[at].name for at in pair)))
    totals = np.cumsum([cells(pair) for pair in pairs])
    fitting = (pair for pair, total in zip(pairs, totals, strict=True) if total <= _MOST_CELLS)
    chosen = [pair for pair in fitting if cells(pair) <= MAX_CROSSED_GROUPS][:_MOST_PAIRS]
    return chosen, len(pairs) - len(chosen)


def _edges(plan: Plan, census: Census, model: int) -> np.ndarray | None:
    """Between a binary model's score bins, which follow both classes however rare one is."""
    scores = census.models[model].pooled
    if plan.description.task != "binary" or not scores:
        return None
    shares = sum(ratio(side[0], side[0].sum(), 0) for side in (scores.positive, scores.negative))
    return scores.lowest[groups.quantile_starts(np.asarray(shares), _SCORE_BINS)[1:]]


def _count(
    plan: Plan,
    columns: Sequence[SliceColumn],
    pairs: Sequence[tuple[int, int]],
    edges: dict[int, np.ndarray | None],
    batch: Batch,
) -> _Coarse:
    rows = row_amounts(batch.weight, batch.count)
    keyed = {at: _keys(plan.answers(plan.models[at], batch), each) for at, each in edges.items()}
    amounts = {}
    for index, pair in enumerate(pairs):
        cell, cells = crossed_groups(columns, pair, batch), math.prod(len(columns[at].values) for at in pair)
        for at, (keys, size) in keyed.items():
            amounts[at, index] = amounts_by(cell * size + keys, cells * size, rows).reshape(-1, cells, size // 2, 2)
    return _Coarse(amounts)


def _keys(answers: Answers, edges: np.ndarray | None) -> tuple[np.ndarray, int]:
    """Of two classes, twice a row's score bin or prediction, plus its class. Else twice the number of its errors."""
    if answers.task == "binary":
        level = answers.predicted.astype(np.uint8) if edges is None else np.zeros(len(answers.truth), np.uint8)
        for edge in () if edges is None else edges:
            level += answers.scores >= edge
        return 2 * level + answers.truth, 4 if edges is None else 2 * len(edges) + 2
    wrong = answers.truth != answers.predicted
    if wrong.ndim == 1:
        return 2 * wrong, 4
    return 2 * np.minimum(wrong.sum(axis=1), _SCORE_BINS), 2 * min(answers.classes, _SCORE_BINS) + 2


def _figures(
    description: Description, amounts: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By cell: a figure of which more is better, its variance, and its rows, which are 0 where it cannot be judged."""
    sizes, rows = effective_size(amounts.sum(axis=2)), amounts[0].sum(axis=(1, 2))
    if description.task == "binary":
        judged = at_least(sizes.min(axis=1), FEWEST_PER_CLASS)
        values, variances = screening.aucs(amounts[0], sizes, rows * judged)
    else:
        judged = at_least(sizes[:, 0], FEWEST_ROWS)
        labels = len(description.classes) if description.task == "multilabel" else 1
        values, variances = screening.shares_right(amounts[0, :, :, 0], sizes[:, 0], labels)
    return values.reshape(shape), variances.reshape(shape), (rows * judged).reshape(shape)
