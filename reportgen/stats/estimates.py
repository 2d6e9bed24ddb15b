"""From one model's tallies to its estimates, in the same way for all rows and for one group, a metric and a class."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from reportgen.result.base import CLUSTERED, Estimate
from reportgen.stats.confusion import Counts
from reportgen.stats.metrics.cells import OfCells
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.metrics.rates import RATES, Rate
from reportgen.stats.paired import Side
from reportgen.stats.ranking import ONE_CLASS
from reportgen.stats.tally import at_least, effective_size
from reportgen.stats.unseen import covering
from reportgen.stats.variance import Variance

Key = tuple[str, int | None]  # a metric, and the class that it is for, if any
FEWEST_PER_CLASS, FEWEST_ROWS = 10, 30  # effective rows that a group needs to be judged


@dataclass(frozen=True)
class Estimates:
    """One model on one set of rows. Each class has the `RATES` and the ranking figures of its own."""

    metrics: dict[str, Metric]
    sample: Sample
    # From the pass over influence values, as far as it was needed.
    variances: dict[Key, Variance] = field(default_factory=dict)
    clustered: Counts | None = None
    # For a group that needed no such pass: what classes' sharing their rows does to a variance, as seen on all rows.
    sharing: dict[str, float] = field(default_factory=dict)
    is_padded: bool = False  # the sample already has its unseen rows
    _fits: dict[Key, Fit] = field(default_factory=dict)
    _unclustered: dict[Key, Estimate] = field(default_factory=dict, init=False)

    @property
    def amounts(self) -> Counts:
        """Of each class against the rest; clustered, where the rows are."""
        return self.clustered or self.sample.confusion.amounts

    @property
    def counts(self) -> Counts:
        return self.sample.confusion.counts

    def has(self, name: str, of_class: int | None = None) -> bool:
        return name in self.metrics or bool(class_rate(name, of_class))

    def key(self, name: str, of_class: int | None) -> Key:
        """Returns the key that a figure is kept under. With one ranking, the model's own figure is that class's."""
        is_own = len(self.sample.rankings) == 1 and (of_class or name == "roc_auc" or self.sample.confusion.multilabel)
        return name, None if is_own and name not in RATES else of_class

    def fit(self, name: str, of_class: int | None = None) -> Fit:
        name, of_class = key = self.key(name, of_class)
        if key not in self._fits:
            formula = self.metrics[name].formula
            if of_class is None:
                self._fits[key] = formula.fit(self.sample, self.metrics[name])
            elif len(self.sample.rankings) == 1:
                self._fits[key] = formula.of_negative_class(self.sample.rankings[0])
            else:
                self._fits[key] = self.fit(name).by_class.get(of_class) or Fit.undefined(ONE_CLASS)
        return self._fits[key]

    def value(self, name: str) -> float | None:
        """Returns None where the model lacks the metric, or it is undefined."""
        if name not in self.metrics:
            return None
        if isinstance(formula := self.metrics[name].formula, OfCells):  # its fit would run a jackknife
            return None if math.isnan(found := formula.value(self.sample.confusion)) else found
        return self.fit(name).value

    def variance(self, name: str, of_class: int | None = None) -> Variance:
        if rate := class_rate(name, of_class):
            return rate.variance(self.amounts.at(of_class))
        name, of_class = self.key(self.metrics[name].formula.borrows or name, of_class)
        if of_class is not None and len(self.sample.rankings) == 1:
            return self.variance("roc_auc")  # the negative class borrows its design effect
        sharing = self.sharing.get(name, 1) if of_class is None else 1
        return self.variances.get((name, of_class)) or Variance(self.fit(name, of_class).variance * sharing)

    def estimate(self, name: str, of_class: int | None = None) -> Estimate:
        if not self.clustered and (class_rate(name, of_class) or not self.variance(name, of_class).clusters):
            return self.unclustered(name, of_class)
        if rate := class_rate(name, of_class):
            found = rate.estimate(self.amounts.at(of_class))
        else:
            found = self.fit(name, of_class).interval(variance := self.variance(name, of_class))
            if variance.clusters and found.method and CLUSTERED not in found.method:
                found = replace(found, method=f"{found.method}{CLUSTERED}")
        return self._allowing_for_unseen(found, name, of_class)

    def unclustered(self, name: str, of_class: int | None = None) -> Estimate:
        """Returns the estimate as if the rows were independent, which every contrast starts from."""
        if (key := self.key(name, of_class)) not in self._unclustered:
            if rate := class_rate(name, of_class):
                found = rate.estimate(self.sample.confusion.amounts.at(of_class))
            else:
                found = self.fit(name, of_class).interval(Variance(self.variance(name, of_class).of_rows))
            self._unclustered[key] = self._allowing_for_unseen(found, name, of_class)
        return self._unclustered[key]

    def _allowing_for_unseen(self, found: Estimate, name: str, of_class: int | None) -> Estimate:
        return covering(found, self.padded.unclustered(name, of_class)) if self.padded and found.method else found

    @cached_property
    def padded(self) -> "Estimates | None":
        """With the heavy rows that the sample may have missed, if its weights leave any."""
        if self.is_padded or not self.sample.unseen.any():
            return None
        return Estimates(self.metrics, self.sample.with_unseen(), is_padded=True)

    def side(self, name: str, of_class: int | None = None) -> Side:
        return self.unclustered(name, of_class), self.variance(name, of_class)

    def of_metrics(self) -> dict[str, Estimate]:
        return {name: self.estimate(name) for name in self.metrics}

    def can_judge(self, name: str | None = None, of_class: int | None = None) -> bool:
        """Whether there are enough of the rows that this figure rests on, or by default that any figure does.

        A false-positive rate needs no positives, and accuracy does not need both classes.
        """
        formula = class_rate(name, of_class) or (self.metrics[name].formula if name else None)
        return can_judge(self.sample.confusion.amounts, self.sample.confusion.is_binary, formula, of_class)

    def shared_variance(self) -> dict[str, float]:
        """Returns the `sharing` for this model's groups."""
        fits = {name: self.fit(name) for name in self.metrics}
        return {name: self.variance(name).over(fit.variance) for name, fit in fits.items() if fit.shares_rows}


def class_rate(name: str | None, of_class: int | None) -> Rate | None:
    return None if of_class is None or name is None else RATES.get(name)


def can_judge(amounts: Counts, binary: bool, formula: Formula | None = None, of_class: int | None = None) -> bool:
    """The one rule of size, on the amounts of each class against the rest."""

    def enough(*parts: np.ndarray, rows: int = FEWEST_PER_CLASS) -> bool:
        return all(at_least(effective_size(part), rows) for part in parts)

    own = amounts.at(int(binary) if of_class is None else of_class)
    if formula and formula.rests_on == "class":
        return enough(formula.rows(own))
    needs_classes = (binary or of_class is not None) and not (formula and formula.rests_on == "rows")
    has_classes = (binary or needs_classes) and enough(own.true, own.fp + own.tn)
    return has_classes or (not needs_classes and enough(own.rows, rows=FEWEST_ROWS))
