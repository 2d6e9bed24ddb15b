"""Shares of one class's four counts, such as recall."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reportgen.result.base import Estimate
from reportgen.result.fairness import BASE_RATE
from reportgen.stats.confusion import Counts
from reportgen.stats.influence import CellInfluence
from reportgen.stats.intervals import mapped, proportion, wilson
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.tally import effective_size, ratio, remainder
from reportgen.stats.variance import Variance, variance_of_share

_CELLS = "tn", "fp", "fn", "tp"  # by the key of a binary cell


def _f1_of(jaccard: Any) -> Any:
    """F1 = 2J / (1 + J), from the Jaccard index J = TP / (TP + FP + FN), which is a proportion."""
    return 2 * jaccard / (1 + jaccard)


@dataclass(frozen=True)
class Rate(Formula):
    """hits / (hits + misses), with Wilson's interval."""

    hits: tuple[str, ...]
    misses: tuple[str, ...]
    if_empty: str = "there are no rows"
    as_f1: bool = False  # the share is the Jaccard index J, and the figure is 2J / (1 + J)

    tally = "confusion"

    @property
    def rests_on(self) -> Literal["rows", "class"]:
        return "rows" if len(self.hits + self.misses) == len(_CELLS) else "class"

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        amounts, keys = sample.confusion.amounts.at(1), sample.confusion.cells.keys
        value = self.estimate(amounts).value
        if value is None:
            return Fit.undefined(self.if_empty)
        is_left_out = np.array([cell not in self.hits + self.misses for cell in _CELLS], np.intp)
        return Fit(
            value,
            lambda variance: self.estimate(amounts, variance.design.inflation),
            self.variance(amounts).of_rows,
            lambda: CellInfluence(keys, self.influence(amounts.masses())[keys], is_left_out[keys]),
        )

    def of_guesses(self, counts: Counts) -> float | None:
        return self.estimate(Counts(*(part[1:] for part in counts))).value

    def at_thresholds(self, counts: Counts) -> np.ndarray:
        hits, misses = self.sides(counts)
        return ratio(2 * hits, 2 * hits + misses) if self.as_f1 else ratio(hits, hits + misses)

    def estimate(self, amounts: Counts, inflation: float = 1) -> Estimate:
        method = "Wilson on the Jaccard index" if self.as_f1 else "Wilson"
        share = proportion(*self.sides(amounts), self.if_empty, inflation, method)
        return mapped(share, _f1_of) if self.as_f1 else share

    def bounds_at_thresholds(self, amounts: Counts, in_use: Counts | None) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's, at Kish's sample size."""
        hits, misses = self.sides(amounts)
        size = np.maximum(effective_size(hits + misses), 1e-9) / self.inflation(in_use)
        low, high = wilson(ratio(hits[0], hits[0] + misses[0]), size)
        return (_f1_of(low), _f1_of(high)) if self.as_f1 else (low, high)

    def inflation(self, amounts: Counts | None) -> float:
        """What clusters divide its sample size by, for use at a threshold near that of `amounts`."""
        return self.variance(amounts).design.inflation if amounts and self.rows(amounts)[0] > 0 else 1.0

    def variance(self, amounts: Counts) -> Variance:
        return variance_of_share(*self.sides(amounts), self._slope(amounts.masses()))

    def influence(self, counts: Counts) -> np.ndarray:
        """Of one unit of weight, by the key of its binary cell."""
        hits, misses = self.sides(counts)
        moves = dict.fromkeys(self.hits, misses) | dict.fromkeys(self.misses, -hits)
        return np.array([moves.get(cell, 0.0) for cell in _CELLS]) * self._slope(counts) / (hits + misses) ** 2

    def covariance(self, old: Counts, new: Counts, agreed: np.ndarray) -> float:
        """Between two models. `agreed` has the amounts that both give to the class, wrongly and rightly."""
        of_old, of_new = (self.influence(each.masses()).reshape(2, 2) for each in (old, new))
        covariance = 0.0
        for truth, (flagged, passed) in enumerate([("fp", "tn"), ("tp", "fn")]):
            both = agreed[-1, truth]
            only_old, only_new = (remainder(getattr(each, flagged)[-1], both) for each in (old, new))
            squares = np.array([[remainder(getattr(old, passed)[-1], only_new), only_new], [only_old, both]])
            covariance += float(of_old[truth] @ squares @ of_new[truth])
        return covariance

    def sides(self, counts: Counts) -> tuple[Any, Any]:
        hits, misses = (sum(getattr(counts, cell) for cell in cells) for cells in (self.hits, self.misses))
        return hits, misses

    def rows(self, counts: Counts) -> Any:
        hits, misses = self.sides(counts)
        return hits + misses

    def _slope(self, counts: Counts) -> float:
        """Of the figure against the share."""
        hits, misses = self.sides(counts)
        return float(2 / (1 + hits / (hits + misses)) ** 2) if self.as_f1 else 1.0


PRECISION = Rate(("tp",), ("fp",), "the class is never predicted")
RECALL = Rate(("tp",), ("fn",), "the class does not occur")
F1 = Rate(("tp",), ("fp", "fn"), "the class neither occurs nor is predicted", as_f1=True)
SPECIFICITY = Rate(("tn",), ("fp",), "every row belongs to the class")
FPR = Rate(("fp",), ("tn",), SPECIFICITY.if_empty)
NPV = Rate(("tn",), ("fn",), "every row is predicted positive")
FNR = Rate(("fn",), ("tp",), RECALL.if_empty)
SELECTION_RATE = Rate(("tp", "fp"), ("fn", "tn"))
PASS_RATE = Rate(("fn", "tn"), ("tp", "fp"))
CLASS_SHARE = Rate(("tp", "fn"), ("fp", "tn"))
# What the Result gives for each class, and all that a class has.
CLASS_RATES = {"precision": PRECISION, "recall": RECALL, "f1": F1, "specificity": SPECIFICITY}
RATES = CLASS_RATES | {"fpr": FPR, "fnr": FNR, "npv": NPV}
RATES |= {BASE_RATE: CLASS_SHARE, "selection_rate": SELECTION_RATE, "pass_rate": PASS_RATE}
