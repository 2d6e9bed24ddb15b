"""Whether probabilities are too high or too low, and too extreme or too timid (Van Calster et al., 2019)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from reportgen.result.base import Estimate
from reportgen.stats.answers import Answers
from reportgen.stats.forecasts import Forecasts, logits_of
from reportgen.stats.influence import Influence, Rows
from reportgen.stats.intervals import estimate, normal, size_of_share, wilson, with_doubt
from reportgen.stats.logistic import fit_logistic
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.tally import ratio, unit_weight
from reportgen.stats.variance import ClusterSums, Variance

# In rows of the smaller class. Tuned on benchmarks/calibration.py.
_DOUBT = 10.0
_MOST_LEVERAGE = 0.75
# Of logits and outcomes: the influence of a unit of weight, and its part in what the figure rests on.
Terms = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def _logits(answers: Answers) -> np.ndarray:
    return logits_of(answers.scores)


@dataclass(frozen=True)
class ForecastInfluence(Influence):
    """By a row's logit and outcome. A cluster's h is its share of the expected positives, or of the information."""

    terms: Terms
    factors: np.ndarray  # by class, as are the centres
    centres: np.ndarray

    @classmethod
    def of(cls, terms: Terms, points: Forecasts) -> tuple["ForecastInfluence", float]:
        """Also the variance of independent rows."""
        values = terms(points.logits, points.truth)[0]
        centres = points.centres(values)
        factors = np.array(points.reweighting.factors if points.reweighting else (1.0, 1.0))
        return cls(terms, factors, centres), float(points.amounts[-1] @ (values - centres[points.truth]) ** 2)

    def _of(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        values, parts = self.terms(rows.each(_logits, _logits), rows.truth)
        if not self.centres.any() and (self.factors == 1).all():
            return values, parts
        truth = rows.truth.astype(np.intp)
        return (values - self.centres[truth]) * self.factors[truth], parts * self.factors[truth]

    def of_rows(self, rows: Rows) -> np.ndarray:
        return self._of(rows)[0]

    def by_cluster(self, rows: Rows) -> ClusterSums:
        values, parts = self._of(rows)
        return ClusterSums(rows.units.sums(values), rows.units.amounts(parts))


def _ratio_terms(value: float, expected: float, logits: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores = scipy.special.expit(logits)
    return (truth - value * scores) / expected, scores


class ObservedOverExpected(Formula):
    """R = Σ w · y / Σ w · p, where a row has the influence (y − R · p) / Σ w · p.

    The interval is Wilson's for the observed rate, at the sample size that this variance implies, over the mean score.
    """

    tally = "forecasts"
    wald = "paired sandwich"

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        points = sample.forecasts
        assert points
        negative, positive = points.classes.T
        total = negative[0] + positive[0]
        rate, stated = float(positive[0] / total), float(points.expected / total)
        if stated < 1e-30:
            return Fit.undefined("the scores expect no positives")
        value = rate / stated
        influence, own = ForecastInfluence.of(partial(_ratio_terms, value, points.expected), points)

        def interval(variance: Variance) -> Estimate:
            size = size_of_share(positive, negative)
            if 0 < rate < 1:
                size = rate * (1 - rate) / with_doubt(own * stated**2, rate * (1 - rate) / size, points.fewest, _DOUBT)
            low, high = wilson(rate, size / variance.design.inflation)
            return estimate(value, low / stated, high / stated, "Wilson, sandwich variance", metric.bounds)

        return Fit(value, interval, own, lambda: influence)


def _line_terms(
    line: tuple[float, float], row: tuple[float, float], logits: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`line` is the fitted intercept and slope, and `row` the coefficient's row of the inverse information."""
    has_logit = np.isfinite(logits)
    logits = logits if has_logit.all() else np.where(has_logit, logits, 0)
    fitted, lever = scipy.special.expit(line[0] + line[1] * logits), (row[0] + row[1] * logits) * has_logit
    return lever * (truth - fitted), lever * lever * fitted * (1 - fitted)


@dataclass(frozen=True)
class LogisticCalibration(Formula):
    """The regression of the outcome on the logit of the score: logit P(y = 1) = a + b · logit p.

    The intercept is fitted with b held at 1. A row's influence is I⁻¹ · x · (y − μ), and the interval is Wald's.
    A fit shrinks the residual of a row with the leverage h, so the interval divides it by 1 − h (HC3).
    """

    of_slope: bool

    tally = "forecasts"
    wald = "paired sandwich"

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        assert sample.forecasts
        points = sample.forecasts.uncertain
        if reason := self._why_undefined(sample.forecasts):
            return Fit.undefined(reason)
        logits, weights = points.logits, points.amounts[0]
        middle = float(np.average(logits, weights=weights))
        terms = np.stack([np.ones(len(logits)), logits - middle])[: 1 + self.of_slope]
        found = fit_logistic(terms, points.truth, weights, 0.0 if self.of_slope else logits)
        if not found:
            return Fit.undefined("the logistic fit does not converge")
        value, inverse = float(found.coefficients[-1]), found.covariance[-1].tolist()
        line, row = (value, 1.0), (inverse[0], 0.0)
        if self.of_slope:
            line = float(found.coefficients[0]) - value * middle, value
            row = inverse[0] - inverse[1] * middle, inverse[1]
        influence, own = ForecastInfluence.of(partial(_line_terms, line, row), sample.forecasts)
        fitted = scipy.special.expit(line[0] + line[1] * logits)
        leverage = unit_weight(points.amounts) * fitted * (1 - fitted) * (found.covariance @ terms * terms).sum(axis=0)
        squares = points.amounts[-1] * _line_terms(line, row, logits, points.truth)[0] ** 2
        unshrunk = float(ratio(squares @ (1 - np.minimum(leverage, _MOST_LEVERAGE)) ** -2, squares.sum(), 1))
        modelled = inverse[-1] * float(unit_weight(points.classes).min())
        doubted = with_doubt(own * unshrunk, modelled, points.fewest, _DOUBT)

        def interval(variance: Variance) -> Estimate:
            return normal(value, doubted * variance.design.inflation, "Wald, sandwich variance")

        return Fit(value, interval, own, lambda: influence)

    def _why_undefined(self, every: Forecasts) -> str | None:
        points = every.uncertain
        if not every.classes[0].all():
            return "it takes both positive and negative rows"
        if not points.classes[0].all():
            return "it takes rows of both classes whose scores are not exactly 0 or 1"
        if self.of_slope and np.ptp(points.logits) < 1e-9:
            return "the scores between 0 and 1 are all the same"
        if self.of_slope and points.are_separated:
            return "the scores separate the classes completely, so no slope is steep enough"
        return None
