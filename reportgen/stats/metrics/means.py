"""Means of a value that each row has by itself, such as accuracy and log loss."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats.answers import Answers
from reportgen.stats.confusion import Counts
from reportgen.stats.influence import MeanInfluence
from reportgen.stats.intervals import share_of_rows
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.tally import Moments, bessel

PAIRED_DIFFERENCES = "paired differences"


@dataclass(frozen=True)
class RowMean(Formula):
    """m = Σ w · x / Σ w, where a row has the influence (x − m) / Σ w, with Bessel's correction."""

    values: Callable[[Answers], np.ndarray]
    interval: Callable[[Moments, float], Estimate] = share_of_rows  # of the moments and the inflation
    wald: str | None = None
    is_accuracy: bool = False

    tally = "moments"

    def row_values(self, answers: Answers) -> np.ndarray:
        return self.values(answers)

    def at_thresholds(self, counts: Counts) -> np.ndarray | None:
        return (counts.tp + counts.tn) / counts.rows if self.is_accuracy else None

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        moments = sample.moments[metric.name]
        return Fit(
            moments.mean,
            lambda variance: self.interval(moments, variance.design.inflation),
            moments.variance,
            lambda: MeanInfluence(self.values, moments.mean, math.sqrt(bessel(moments.size)) / moments.powers[0, 0]),
        )
