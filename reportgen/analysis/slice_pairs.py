"""The fourth pass: the candidate against the reference within each slice, row by row."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.analysis.figures import Figures
from reportgen.analysis.plan import ModelPlan, Plan
from reportgen.analysis.slice_tests import MATTERS, Shortfall, can_judge, decision_metric
from reportgen.data.predictions import Batch, Predictions
from reportgen.stats.answers import Answers
from reportgen.stats.confusion import ClassSum
from reportgen.stats.scores import locate
from reportgen.stats.tally import Additive, amounts_by, ratio, row_amounts

# A step back from a model in use matters sooner than a gap between groups.
_MATTERS = MATTERS | {"roc_auc": 0.03, "accuracy": 0.03, "hamming_loss": 0.01}

Sliced = list[dict[int, Figures]]  # per column, by group


@dataclass(frozen=True)
class _Variances(Additive):
    """Per column and group, of the difference between the two models."""

    ranking: tuple[np.ndarray, ...]
    decisions: tuple[np.ndarray, ...]


def regressions(
    predictions: Predictions, plan: Plan, overall: tuple[Figures, Figures], old: Sliced, new: Sliced
) -> list[list[Shortfall]]:
    """The tests for every group of every column, between the first model and the last."""
    binary, columns = plan.description.task == "binary", plan.description.slice_columns
    models = plan.models[0], plan.models[-1]
    auc_pulls = []
    if binary and all(model.slice_edges for model in models):
        auc_pulls = [
            [_auc_pulls(groups, model, len(column.values)) for groups, column in zip(sliced, columns, strict=True)]
            for model, sliced in zip(models, (old, new), strict=True)
        ]
    row_pulls = [_row_pulls(groups, len(column.values), binary) for groups, column in zip(new, columns, strict=True)]
    variances = predictions.reduce(partial(_count, plan, auc_pulls, row_pulls))

    tested = {decision_metric(overall[0].confusion, binary): variances.decisions}
    if auc_pulls:
        tested = {"roc_auc": variances.ranking, **tested}
    return [
        [
            _shortfall(metric, old[column][group], figures, overall, float(variance[column][group]))
            for metric, variance in tested.items()
            if can_judge(figures.confusion.amounts, binary)
        ]
        for column, groups in enumerate(new)
        for group, figures in groups.items()
    ]


def _shortfall(metric: str, old: Figures, new: Figures, overall: tuple[Figures, Figures], variance: float) -> Shortfall:
    # A candidate that is worse everywhere is the verdict's business, not that of every slice.
    allowance = min(_value(metric, overall[1]) - _value(metric, overall[0]), 0)
    value, against = _value(metric, new), _value(metric, old)
    matters = against + allowance - value >= _MATTERS[metric]
    return Shortfall(metric, value, against, variance, matters, allowance)


def _value(metric: str, figures: Figures) -> float:
    formula = figures.metrics[metric].formula
    if isinstance(formula, ClassSum):
        return formula.value(figures.confusion.counts)
    if metric == "roc_auc":
        return next(fit.value for fit in figures.fits(metric) if fit)
    mean = figures.means[metric].mean
    return 1 - mean if metric == "hamming_loss" else mean


def _auc_pulls(groups: dict[int, Figures], model: ModelPlan, size: int) -> np.ndarray:
    edges = model.slice_edges[0]
    table = np.zeros((size, len(edges), 2))
    for group, figures in groups.items():
        if fit := figures.fits("roc_auc")[0]:
            table[group, np.searchsorted(edges, figures.rankings[0].lowest)] = fit.pull
    return table.reshape(size, -1)


def _row_pulls(groups: dict[int, Figures], size: int, binary: bool) -> np.ndarray:
    """By group and binary class: what one more right row adds to the decision metric."""
    table = np.zeros((size, 2))
    for group, figures in groups.items():
        counts = figures.confusion.counts
        table[group] = ratio(0.5, counts.true, 0) if binary else 1 / counts.rows[0]
    return table


def _count(plan: Plan, auc_pulls: list[list[np.ndarray]], row_pulls: list[np.ndarray], batch: Batch) -> _Variances:
    models, rows = (plan.models[0], plan.models[-1]), row_amounts(batch.weight, batch.count)
    old, new = (model.rule.answers(plan.description, batch) for model in models)
    stratum = old.truth.astype(np.int64) if old.task == "binary" else 0
    gained = _rightness(new) - _rightness(old)
    keys = [
        locate(model.slice_edges[0], answers.scores) * 2 + stratum
        for model, answers in (zip(models, (old, new), strict=True) if auc_pulls else ())
    ]

    def squares(pulls: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
        return amounts_by(groups, size, (pulls * pulls * (1 if rows is None else rows[-1]))[np.newaxis])[0]

    ranking, decisions = [], []
    for column, table in enumerate(row_pulls):
        groups = batch.groups[column].astype(np.int64)
        decisions.append(squares(gained * _look_up(table, groups, stratum), groups, len(table)))
        if auc_pulls:
            before, after = (_look_up(tables[column], groups, at) for tables, at in zip(auc_pulls, keys, strict=True))
            ranking.append(squares(after - before, groups, len(table)))
    return _Variances(tuple(ranking), tuple(decisions))


def _look_up(table: np.ndarray, groups: np.ndarray, keys: np.ndarray | int) -> np.ndarray:
    return table.take(groups * table.shape[1] + keys)


def _rightness(answers: Answers) -> np.ndarray:
    return (answers.truth == answers.predicted).reshape(len(answers.truth), -1).mean(axis=1)
