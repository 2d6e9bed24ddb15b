"""Models against each other, on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from reportgen.analysis.covariance import Covariances
from reportgen.result.base import Estimate, Task
from reportgen.result.breakdown import Comparison, Leader, Ranking
from reportgen.result.model import ModelResult
from reportgen.stats import intervals
from reportgen.stats.metrics import Metric, RowMean
from reportgen.stats.significance import differs_from_zero, holm, mcnemar
from reportgen.stats.tally import as_count, remainder

ALPHA = 0.05
# With fewer rows their spread is not known, and one row alone would show none.
_FEWEST_FOR_SPREAD = 5
# The first that every model has.
_RANK_BY: dict[Task, tuple[str, ...]] = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("accuracy",),
    "multilabel": ("roc_auc", "macro_f1", "accuracy"),
}


@dataclass(frozen=True)
class Contest:
    models: Sequence[ModelResult]
    metrics: dict[str, Metric]
    covariances: Covariances
    rows: float  # effective; of two classes, the smaller one's

    def ranking(self, task: Task) -> Ranking:
        metric = next(name for name in _RANK_BY[task] if len(self._order(name)) == len(self.models))
        return Ranking(
            metric=metric,
            order=tuple(self.models[index].name for index in self._order(metric)),
            leaders={name: self._leader(name) for name in self._compared_metrics() if self._order(name)},
        )

    def comparisons(self, pairs: Sequence[tuple[int, int]]) -> tuple[Comparison, ...]:
        """For each metric and each (reference, candidate) that both have it."""
        return tuple(
            comparison
            for name in self._compared_metrics()
            for comparison in self._family(name, [pair for pair in pairs if set(pair) <= set(self._order(name))])
        )

    def _compared_metrics(self) -> list[str]:
        return [name for name in self.metrics if name in self.covariances.by_metric]

    def _order(self, name: str) -> list[int]:
        """The models that have this metric, best first. Accuracy settles a tie."""
        sign = -1 if self.metrics[name].better == "higher" else 1
        figures = {index: model.metrics.get(name) for index, model in enumerate(self.models)}
        values = {index: each.value for index, each in figures.items() if each and each.value is not None}
        return sorted(values, key=lambda at: (sign * values[at], -(self.models[at].metrics["accuracy"].value or 0)))

    def _leader(self, name: str) -> Leader:
        first, *others = self._order(name)
        family = self._family(name, [(other, first) for other in others])
        tied = (each.reference for each in family if each.p_adjusted is None or each.p_adjusted >= ALPHA)
        return Leader(self.models[first].name, tuple(tied))

    def _family(self, name: str, pairs: Sequence[tuple[int, int]]) -> list[Comparison]:
        family = [self._compare(name, *pair) for pair in pairs]
        adjusted = holm([1.0 if each.p_value is None else each.p_value for each in family])
        return [replace(each, p_adjusted=p_value) for each, p_value in zip(family, adjusted, strict=True)]

    def _compare(self, name: str, reference: int, candidate: int) -> Comparison:
        difference = self._difference(name, reference, candidate)
        names = self.models[reference].name, self.models[candidate].name
        comparison = Comparison(*names, name, difference, differs_from_zero(difference), None)
        if self.metrics[name].formula is not self.metrics["accuracy"].formula:
            return comparison
        right = self.covariances.both_right
        fixed = remainder(right[:, candidate, candidate], right[:, reference, candidate])
        broken = remainder(right[:, reference, reference], right[:, reference, candidate])
        return replace(comparison, p_value=mcnemar(fixed, broken), fixed=as_count(fixed[0]), broken=as_count(broken[0]))

    def _difference(self, name: str, reference: int, candidate: int) -> Estimate:
        old, new = self.models[reference].metrics[name], self.models[candidate].metrics[name]
        assert old.value is not None and new.value is not None
        matrix = self.covariances.by_metric[name]
        own, shared = matrix[[reference, candidate], [reference, candidate]], float(matrix[reference, candidate])
        variance = float(own.sum()) - 2 * shared
        formula = self.metrics[name].formula
        is_smooth = name == "roc_auc" or (
            isinstance(formula, RowMean) and formula.interval is not intervals.share_of_rows
        )
        if is_smooth and variance > 1e-12 * own.sum() and self.rows > _FEWEST_FOR_SPREAD - 1e-9:
            if name == "roc_auc":
                return intervals.normal(new.value - old.value, variance, "paired DeLong", (-1, 1))
            return intervals.normal(new.value - old.value, variance, "paired differences")
        correlation = min(max(shared / math.sqrt(own.prod()), -1), 1) if own.all() else 0.0
        return intervals.difference(new, old, correlation, "paired Newcombe")
