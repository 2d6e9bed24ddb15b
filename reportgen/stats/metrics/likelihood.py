"""Likelihood ratios: by how much a flag, or its absence, multiplies the odds that a row is positive."""

from dataclasses import dataclass

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats.confusion import Counts
from reportgen.stats.influence import CellInfluence
from reportgen.stats.intervals import estimate, lowest_ratio
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.metrics.rates import Rate
from reportgen.stats.ranking import ONE_CLASS
from reportgen.stats.tally import ratio
from reportgen.stats.variance import Variance


@dataclass(frozen=True)
class LikelihoodRatio(Formula):
    """R = top / bottom: a rate among the positive rows over one among the negative rows.

    A row's influence is (that on top − R · that on bottom) / bottom. The interval is that of `lowest_ratio`.
    """

    top: Rate
    bottom: Rate
    if_infinite: str

    tally = "confusion"

    def at_thresholds(self, counts: Counts) -> np.ndarray:
        return ratio(self.top.at_thresholds(counts), self.bottom.at_thresholds(counts))

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        amounts, cells = sample.confusion.amounts.at(1), sample.confusion.cells
        top, bottom = self.top.estimate(amounts).value, self.bottom.estimate(amounts).value
        if top is None or not bottom:
            return Fit.undefined(ONE_CLASS if top is None or bottom is None else self.if_infinite)
        value, masses = top / bottom, amounts.masses()
        influence = ((self.top.influence(masses) - value * self.bottom.influence(masses)) / bottom)[cells.keys]

        def interval(variance: Variance) -> Estimate:
            above, below = (each.estimate(amounts, variance.design.inflation) for each in (self.top, self.bottom))
            low, inverse_high = lowest_ratio(above, below), lowest_ratio(below, above)
            # A difference between two ratios squares the upper end, which must stay finite.
            return estimate(value, low, 1 / max(inverse_high, 1e-100), "MOVER ratio of Wilson intervals", metric.bounds)

        own = float(cells.amounts[-1] @ influence**2)
        return Fit(value, interval, own, lambda: CellInfluence(cells.keys, influence, cells.keys // 2, 2))
