"""Functions of the whole confusion matrix, such as MCC and macro F1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats.confusion import Confusion, Counts
from reportgen.stats.influence import CellInfluence
from reportgen.stats.intervals import estimate, score_type
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.tally import bessel, effective_size, unit_weight
from reportgen.stats.variance import Variance, Z

# Past this many rows a jackknife's bias is lost in rounding, and far too small to matter.
_BIAS_VANISHES = 1e8


class OfCells(Formula):
    """Tukey's jackknife gives the influence and the bias, and Wilson's construction the interval.

    A row's influence is the mean of the values with one row left out, less the value without that row.
    All rows of a cell are alike, so leaving out each row in turn takes one step per cell.
    """

    tally = "confusion"
    if_undefined: str

    def value(self, confusion: Confusion) -> float:
        """NaN where undefined."""
        raise NotImplementedError

    def moved(self, confusion: Confusion, keys: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """For each key alone, the value with `weight` more in that cell."""
        raise NotImplementedError

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        confusion = sample.confusion
        value = self.value(confusion)
        if np.isnan(value):
            return Fit.undefined(self.if_undefined)

        def change(keys: np.ndarray, weight: np.ndarray) -> np.ndarray:
            # Where one row fewer leaves the figure undefined, nothing but that row showed any skill.
            return np.nan_to_num(self.moved(confusion, keys, weight)) - value

        keys, amounts = confusion.cells.keys, confusion.cells.amounts
        rows, unit = effective_size(amounts), unit_weight(amounts)
        without_one = change(keys, -unit)
        bias = float(rows @ without_one)
        # Leaving out one of a class's n rows moves its rates n / (n - 1) times as far as that row's influence.
        class_rows = confusion.rows_of_true_class()
        influence = (bias / rows.sum() - without_one) / np.sqrt(bessel(class_rows))
        jackknife = float(rows @ influence**2)
        # Leaving out a class's only row drops that class from a mean, which can mask the bias of all the others.
        biases = (bias, float(rows @ (without_one * (class_rows > 1.5)))) if rows.sum() < _BIAS_VANISHES else ()

        def interval(variance: Variance) -> Estimate:
            inflation = variance.design.inflation
            possible, weight = confusion.possible_rows()
            moves = change(possible, Z * Z * weight * inflation)
            down, up = -moves.min(initial=0), moves.max(initial=0)
            low, high = score_type(value, variance.of_rows * inflation, biases, down, up)
            return estimate(value, low, high, "jackknife score interval", metric.bounds)

        # Of two classes one is often rare, and a cluster's share of that one is what counts.
        strata = 2 if confusion.is_binary else 1
        table = CellInfluence(keys, influence / unit, keys // 2 if strata == 2 else np.zeros_like(keys), strata)
        return Fit(value, interval, jackknife, lambda: table, shares_rows=confusion.multilabel)


@dataclass(frozen=True)
class ClassSum(OfCells):
    """A function of sums over classes. One row touches at most two classes' terms, which keeps the jackknife quick.

    Terms may use `tn` for multilabel only.
    """

    terms: Callable[[Counts], Sequence[np.ndarray]]
    combine: Callable[..., Any]  # of the summed terms; NaN where undefined
    if_undefined: str = "no label occurs"

    def value(self, confusion: Confusion) -> float:
        return self._of_counts(confusion.counts)

    def of_guesses(self, counts: Counts) -> float:
        # Guessing has an MCC of exactly 0, which floating point would miss.
        return round(self._of_counts(counts), 12) + 0.0

    def at_thresholds(self, counts: Counts) -> np.ndarray:
        both_classes = Counts(*map(np.stack, zip(counts, counts[::-1], strict=True)))
        return self.combine(*(term.sum(axis=0, dtype=float) for term in self.terms(both_classes)))

    def moved(self, confusion: Confusion, keys: np.ndarray, weight: np.ndarray) -> np.ndarray:
        terms = np.array(self.terms(confusion.counts), dtype=float)
        sums = terms.sum(axis=1, keepdims=True)
        for index, counts in confusion.changed(keys, weight):
            sums = sums + (np.array(self.terms(counts), dtype=float) - terms[:, index])
        return self.combine(*sums)

    def _of_counts(self, counts: Counts) -> float:
        return float(self.combine(*np.sum(self.terms(counts), axis=1, dtype=float)))
