"""The share of rows that a model can answer at some accuracy."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats.answers import Answers
from reportgen.stats.influence import MeanInfluence
from reportgen.stats.intervals import estimate, share_of_rows, wilson
from reportgen.stats.metrics.means import PAIRED_DIFFERENCES
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.ranking import Ranked
from reportgen.stats.tally import effective_size
from reportgen.stats.variance import Variance

_NEIGHBOURS = 0.1  # of the rows, on either side of the cut
_LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class ChosenCoverage(Formula):
    """c = P(confidence ≥ t), where t was chosen so that the rows from there up have the accuracy a.

    Other rows would choose another t. As t solves E[(right − a) · answered] = 0, the delta method gives a row the
    influence answered · (1 + (right − a) / slope) − c, where the slope is a less the accuracy of the rows at t.
    The variance is then c(1 + k − c) / n with k = a(1 − a) / slope², which is a binomial one for c / (1 + k).
    """

    accuracy: float = 1.0
    slope: float = math.inf  # where no row or every row is answered, the cut does not move

    tally = "moments"
    wald = PAIRED_DIFFERENCES

    @classmethod
    def at(cls, ranked: Ranked, index: int) -> "ChosenCoverage":
        """`ranked` has the right and the wrong rows by confidence, of which the bins up to `index` are answered."""
        rows = ranked.tp + ranked.fp
        if not 0 <= index < len(rows) - 1:
            return cls()
        reach = rows[index] + np.array([-1, 1]) * _NEIGHBOURS * rows[-1]
        near = slice(np.searchsorted(rows, reach[0]), np.searchsorted(rows, reach[1]) + 1)
        right, wrong = ranked.positive[0, near].sum(), ranked.negative[0, near].sum()
        accuracy = float(ranked.tp[index] / rows[index])
        at_cut = float(right / (right + wrong))
        # Few rows measure the slope poorly, and one that is too steep would tell equal models apart.
        doubt = math.sqrt(at_cut * (1 - at_cut) / effective_size((ranked.positive + ranked.negative)[:, near].sum(1)))
        return cls(accuracy, max(accuracy - at_cut - doubt, _LEAST_SLOPE))

    def row_values(self, answers: Answers) -> np.ndarray:
        return answers.is_answered

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        moments = sample.moments[metric.name]
        share, of_cut = moments.mean, self.accuracy * (1 - self.accuracy) / self.slope**2
        factor = 1 + of_cut / (1 - share) if share < 1 else 1.0

        def interval(variance: Variance) -> Estimate:
            if factor == 1:
                return share_of_rows(moments, variance.design.inflation)
            low, high = wilson(share / (1 + of_cut), moments.size / variance.design.inflation)
            method = "Wilson, allowing for the choice of confidence"
            return estimate(share, low * (1 + of_cut), high * (1 + of_cut), method, (0, 1))

        scale = 1 / moments.powers[0, 0]
        return Fit(share, interval, moments.variance * factor, lambda: MeanInfluence(self._linearised, share, scale))

    def _linearised(self, answers: Answers) -> np.ndarray:
        return answers.is_answered * (1 + (answers.correct - self.accuracy) / self.slope)
