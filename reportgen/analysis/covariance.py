"""The third pass: how figures that rest on the same rows vary together.

Each row pulls a figure up or down a little. Summed products of those pulls are the covariance between models, which
for the AUC is DeLong's. They also give the variance of a mean over classes, whose rankings share their rows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.analysis.figures import Figures
from reportgen.analysis.plan import Plan
from reportgen.data.predictions import Batch, Predictions
from reportgen.stats.answers import Answers, one_against_rest
from reportgen.stats.confusion import ClassSum, Rate
from reportgen.stats.metrics import RowMean
from reportgen.stats.ranking import RankMean, macro_variance
from reportgen.stats.scores import locate
from reportgen.stats.tally import Additive, bessel, places, row_amounts


@dataclass(frozen=True)
class Covariances(Additive):
    by_metric: dict[str, np.ndarray]  # models × models
    both_right: np.ndarray  # amounts, models × models

    def design_effects(self, model: int, figures: Figures) -> dict[str, float]:
        effects = {}
        for name in _share_rows(figures):
            formula = figures.metrics[name].formula
            if isinstance(formula, ClassSum):
                independent = formula.jackknife(figures.confusion).variance
            else:
                independent = macro_variance(figures.fits(name))
            effects[name] = float(self.by_metric[name][model, model] / independent) if independent > 1e-30 else 1.0
        return effects


def covariances(predictions: Predictions, plan: Plan, figures: Sequence[Figures]) -> Covariances:
    several = len(figures) > 1
    wanted = [list(each.metrics) if several else _share_rows(each) for each in figures]
    if not any(wanted):
        return Covariances({}, np.zeros((1, 1, 1)))
    pulls = [_Pulls.of(each, names) for each, names in zip(figures, wanted, strict=True)]
    return predictions.reduce(partial(_count, plan, pulls))


def _share_rows(figures: Figures) -> list[str]:
    """The metrics whose own interval needs this pass."""
    return [
        name
        for name, metric in figures.metrics.items()
        if (isinstance(metric.formula, RankMean) and len(figures.rankings) == figures.confusion.size)
        or (isinstance(metric.formula, ClassSum) and figures.confusion.multilabel)
    ]


@dataclass(frozen=True)
class _Pulls:
    """Tables from which one model's rows look up their pull on each metric."""

    cell_keys: np.ndarray
    by_cell: dict[str, np.ndarray]
    by_value: dict[str, tuple[RowMean, float, float]]  # with the mean, and the pull per unit of distance from it
    edges: list[np.ndarray]
    by_bin: dict[str, list[np.ndarray | None]]

    @classmethod
    def of(cls, figures: Figures, names: list[str]) -> "_Pulls":
        keys = figures.confusion.cells.keys
        pulls = cls(keys, {}, {}, [ranked.lowest[::-1].copy() for ranked in figures.rankings], {})
        for name in names:
            match figures.metrics[name].formula:
                case Rate() as rate:
                    pulls.by_cell[name] = rate.influence(figures.confusion.counts.at(1))[keys]
                case ClassSum() as class_sum:
                    pulls.by_cell[name] = class_sum.jackknife(figures.confusion).influence
                case RowMean() as mean:
                    moments = figures.means[name]
                    pulls.by_value[name] = mean, moments.mean, math.sqrt(bessel(moments.size)) / moments.powers[0, 0]
                case RankMean():
                    fits = figures.fits(name)
                    ranked = sum(map(bool, fits))
                    pulls.by_bin[name] = [fit.pull[::-1].ravel() / ranked if fit else None for fit in fits]
        return pulls

    def look_up(self, answers: Answers) -> dict[str, Callable[[], np.ndarray]]:
        """By metric, a way to get the rows' pulls: all at once they would take too much memory."""
        cell = places(self.cell_keys, answers.cells)
        ranks = {name: np.zeros(len(answers.truth)) for name in self.by_bin}
        for index, edges in enumerate(self.edges if ranks else []):
            scores, is_member = one_against_rest(answers.truth, answers.scores, index)
            keys = locate(edges, scores) * 2 + is_member
            for name, tables in self.by_bin.items():
                if (table := tables[index]) is not None:
                    ranks[name] += table.take(keys)

        def of(name: str) -> np.ndarray:
            if name in self.by_cell:
                pulls = self.by_cell[name].take(cell)
                return pulls.sum(axis=1) if pulls.ndim == 2 else pulls
            if name in self.by_value:
                formula, mean, scale = self.by_value[name]
                return (formula.values(answers) - mean) * scale
            return ranks[name]

        return {name: partial(of, name) for name in [*self.by_cell, *self.by_value, *self.by_bin]}


def _count(plan: Plan, pulls: list[_Pulls], batch: Batch) -> Covariances:
    rows = row_amounts(batch.weight, batch.count)
    answers = [model.rule.answers(plan.description, batch) for model in plan.models]
    sources = [table.look_up(each) for table, each in zip(pulls, answers, strict=True)]
    stacked = np.empty((len(answers), len(batch.truth)))

    def products(weights: np.ndarray | None) -> np.ndarray:
        return (stacked if weights is None else stacked * weights) @ stacked.T

    by_metric = {}
    for name in dict.fromkeys(name for source in sources for name in source):
        for model, source in enumerate(sources):
            stacked[model] = source[name]() if name in source else 0
        by_metric[name] = products(None if rows is None else rows[-1])
    stacked[:] = [each.correct for each in answers]
    return Covariances(by_metric, np.stack([products(None)] if rows is None else [products(each) for each in rows]))
