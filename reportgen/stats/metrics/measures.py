"""The mean of a column, such as a price or a latency."""

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.result.base import Estimate
from reportgen.stats.answers import Answers
from reportgen.stats.intervals import mean_loss, normal
from reportgen.stats.metrics.means import PAIRED_DIFFERENCES, RowMean
from reportgen.stats.metrics.metric import Metric
from reportgen.stats.tally import Moments

_NEGLIGIBLE = 0.05  # of the reference's


def _column(index: int, answers: Answers) -> np.ndarray:
    return answers.measures[index]


def _interval(moments: Moments, inflation: float) -> Estimate:
    """The gamma interval suits skewed amounts. Those that can be negative get the normal one."""
    mean, (second, third) = moments.mean, moments.powers[2:, 0] / moments.powers[0, 0]
    # Of values from 0 up, E[x²]² ≤ E[x] · E[x³].
    if mean > 0 and second**2 <= mean * third * (1 + 1e-9):
        return mean_loss(moments, inflation, bad_row=0)
    return normal(mean, moments.variance * inflation, "normal")


def measure_metrics(columns: Sequence[str], taken: Collection[str]) -> list[Metric]:
    """`taken` are the names of the run's other metrics."""
    if clash := next((name for name in columns if name.lower() in taken), None):
        raise ReportgenError(f"--measure: a metric is already called {clash.lower()}. Rename that column.")
    return [
        Metric(
            name,
            name,
            "Mean over the rows.",
            RowMean(partial(_column, index), _interval, PAIRED_DIFFERENCES),
            better="lower",
            bounds=(-math.inf, math.inf),
            negligible=lambda reference: _NEGLIGIBLE * abs(reference),
            is_measure=True,
        )
        for index, name in enumerate(columns)
    ]
