"""What errors cost: the same for every row, or by a column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.options import DecisionOptions
from reportgen.options.decision import costs_of
from reportgen.rows.predictions import Batch
from reportgen.stats.costs import class_factors
from reportgen.stats.metrics.catalogue import cost_metric
from reportgen.stats.metrics.metric import Metric
from reportgen.stats.tally import ratio


@dataclass(frozen=True)
class Costs:
    """Of a false positive and of a false negative: a number, or the name of a column. One not given is 1."""

    fp: float | str = 1.0
    fn: float | str = 1.0
    given: bool = False

    @classmethod
    def of(cls, options: DecisionOptions) -> "Costs":
        given = costs_of(options)
        return cls(given.get("cost_fp", 1.0), given.get("cost_fn", 1.0), bool(given))

    @property
    def vary(self) -> bool:
        return isinstance(self.fp, str) or isinstance(self.fn, str)

    def of_errors(self, batch: Batch) -> tuple[Any, Any]:
        """Returns what a false positive and a false negative would cost in each row."""
        return self.fp if batch.cost_fp is None else batch.cost_fp, self.fn if batch.cost_fn is None else batch.cost_fn

    def of_rows(self, batch: Batch, is_positive: np.ndarray) -> np.ndarray:
        """Returns the cost of getting each row wrong."""
        fp, fn = self.of_errors(batch)
        return np.where(is_positive, fn, fp)

    def expected_saving(self, batch: Batch, probabilities: np.ndarray) -> np.ndarray:
        """Returns what flagging each row is expected to save: p · cost_fn − (1 − p) · cost_fp."""
        fp, fn = self.of_errors(batch)
        return probabilities * fn - (1 - probabilities) * fp


def metric_of(stakes: np.ndarray, classes: np.ndarray, prevalence: float | None) -> Metric:
    factors = np.array(class_factors(classes[1] / classes.sum(), prevalence))
    # The rows that were got right show what an error could have cost. Σc³ / Σc² is typical of the variance.
    bad_row = float((ratio(stakes[2], stakes[1], 0) * factors).max())
    return cost_metric(bad_row, float((stakes[0] * factors).min() / classes.sum()), prevalence is not None)
