"""Probabilities and outcomes on a grid of logits: the tally behind every figure of calibration but the ECE."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import Cells, effective_size, ratio
from reportgen.stats.unseen import unseen_row

_STEPS = 1 << 11
# Logits beyond this share the grid's outer bins, so that a few saturated scores do not stretch it.
_WIDEST = 16.0
# A bin for scores of exactly 0, the grid's, and one for scores of exactly 1; each for negative and for positive rows.
FORECAST_KEYS = 2 * (_STEPS + 2)


def logits_of(scores: np.ndarray) -> np.ndarray:
    """Infinite for 0 and 1, and for what rounding has put beyond them."""
    scores = np.clip(scores, 0, 1)
    with np.errstate(divide="ignore"):
        return np.log(scores / (1 - scores))


@dataclass(frozen=True)
class LogitGrid:
    start: float
    step: float

    @classmethod
    def of(cls, scores: ScoreTally) -> Self:
        """Returns the grid over the scores that have a logit."""
        first, last = np.searchsorted(scores.lowest, 0, side="right"), np.searchsorted(scores.highest, 1) - 1
        ends = [scores.lowest[first], scores.highest[last]] if first <= last else [0.0, 1.0]
        start, end = np.clip(logits_of(np.array(ends)), -_WIDEST, _WIDEST).tolist()
        return cls(start, max(end - start, 1e-6) / _STEPS)

    def rows(self, scores: np.ndarray, truth: np.ndarray, amounts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Each row's key, and what `Cells` sum for it: w, w · d, w · d², w · score and w².

        d is the logit's distance from the start of its bin.
        """
        steps = (logits_of(scores) - self.start) / self.step
        bins = np.clip(steps, 0, _STEPS - 1).astype(np.int64)
        terms = np.empty((5, len(scores)))
        terms[0], terms[4] = (1, 1) if amounts is None else (amounts[0], amounts[-1])
        distance = (steps - bins) * self.step
        certain = np.flatnonzero(np.isinf(steps))
        bins[certain] += np.sign(steps[certain]).astype(np.int64)
        distance[certain] = 0
        np.multiply(terms[0], distance, out=terms[1])
        np.multiply(terms[1], distance, out=terms[2])
        np.multiply(terms[0], np.clip(scores, 0, 1), out=terms[3])
        return (bins + 1) * 2 + truth, terms


@dataclass(frozen=True)
class Reweighting:
    """To another share of positives, which is then given and no longer an outcome of sampling."""

    factors: tuple[float, float]  # of the negative and the positive rows' weights
    totals: tuple[float, float]  # those classes' sums of weights on all rows, before that


@dataclass(frozen=True)
class Forecasts:
    """Points that stand for the rows. Each cell has two, a standard deviation either side of its mean logit.

    They keep the cell's first two moments, so a logistic fit to them is off by no more than the cube of a step.
    """

    logits: np.ndarray
    truth: np.ndarray
    amounts: np.ndarray  # reweighted
    expected: float  # Σ w · score, exactly
    cell_logits: np.ndarray  # for each point, its cell's mean
    reweighting: Reweighting | None = None

    @classmethod
    def of(cls, cells: Cells, grid: LogitGrid, reweighting: Reweighting | None = None) -> Self:
        bins, truth = np.divmod(cells.keys, 2)
        mass, first, second, stated, squares = cells.amounts
        mean = first / mass
        variance = second / mass - mean**2
        spread = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, 0))
        centre = np.select([bins == 0, bins > _STEPS], [-np.inf, np.inf], grid.start + (bins - 1) * grid.step + mean)
        factor = np.take(reweighting.factors, truth) if reweighting else np.ones(len(truth))
        return cls(
            logits=np.concatenate([centre - spread, centre + spread]),
            truth=np.tile(truth, 2),
            amounts=np.tile(np.stack([mass * factor, squares * factor**2]) / 2, 2),
            expected=float(stated @ factor),
            cell_logits=np.tile(centre, 2),
            reweighting=reweighting,
        )

    @cached_property
    def scores(self) -> np.ndarray:
        return scipy.special.expit(self.logits)

    @cached_property
    def classes(self) -> np.ndarray:
        """The amounts of the negative and of the positive rows, on the last axis."""
        return self.amounts @ np.column_stack([1 - self.truth, self.truth])

    @cached_property
    def fewest(self) -> float:
        """The effective rows of the smaller class."""
        return float(effective_size(self.classes).min())

    @cached_property
    def uncertain(self) -> "Forecasts":
        """Without the scores of exactly 0 and 1, which have no logit. Choosing rows by their score biases no fit."""
        kept = np.isfinite(self.logits)
        amounts = self.amounts[:, kept]
        expected = self.expected - float(self.amounts[0, self.logits == np.inf].sum())
        return Forecasts(
            self.logits[kept], self.truth[kept], amounts, expected, self.cell_logits[kept], self.reweighting
        )

    def with_unseen(self, weights: np.ndarray) -> "Forecasts":
        """Returns them with one more row of each class, of the class's weight, scored as the other heavy rows are."""
        more = np.zeros(self.amounts.shape)
        for truth, weight in enumerate(weights * (self.reweighting.factors if self.reweighting else 1)):
            more[:, self.truth != truth] = unseen_row(weight, self.amounts[:, self.truth != truth])
        kept = np.flatnonzero(more[0])
        return replace(
            self,
            logits=np.append(self.logits, self.logits[kept]),
            truth=np.append(self.truth, 1 - self.truth[kept]),
            amounts=np.hstack([self.amounts, more[:, kept]]),
            expected=self.expected + float(more[0] @ self.scores),
            cell_logits=np.append(self.cell_logits, self.cell_logits[kept]),
        )

    @property
    def are_separated(self) -> bool:
        """Whether one threshold parts the classes, ties aside. No logistic slope is then steep enough."""
        negative, positive = (self.cell_logits[self.truth == each] for each in (0, 1))
        return bool(negative.max() <= positive.min() + 1e-9 or positive.max() <= negative.min() + 1e-9)

    def centres(self, influence: np.ndarray) -> np.ndarray:
        """What to take from the points' `influence` in each class, where the classes' shares are given.

        On all rows that is the class's mean. In a subset that holds the share f of a class it is 1 − √(1 − f) times
        that, which gives the variance of centring on all rows without any influence outside the subset.
        """
        if not self.reweighting:
            return np.zeros((*influence.shape[:-1], 2))
        masses = self.classes[0]
        means = ratio((influence * self.amounts[0]) @ np.column_stack([1 - self.truth, self.truth]), masses, 0)
        rest = 1 - masses / np.multiply(self.reweighting.factors, self.reweighting.totals)
        return means * (1 - np.sqrt(np.where(rest > 1e-12, rest, 0)))
