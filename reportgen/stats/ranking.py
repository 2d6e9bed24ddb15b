"""How well scores put one class above the rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from reportgen.result.base import Estimate
from reportgen.stats.confusion import Counts
from reportgen.stats.intervals import estimate, mapped, margins, score_type, wilson, with_doubt
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import bessel, effective_size, ratio, remainder, unit_weight
from reportgen.stats.unseen import unseen_row, unseen_weight
from reportgen.stats.variance import Z

ONE_CLASS = "it takes rows both in and outside the class"
MOST_FPR = 0.1  # of the partial AUC
# Tuned on the binary grid of benchmarks/coverage.py.
_AUC_DOUBT = 1.0  # in misranked rows
_AP_DOUBT = 10.0  # in positive rows
# In rows that the partial AUC rests on. Tuned on benchmarks/calibration.py.
_PARTIAL_DOUBT = 10.0


@dataclass(frozen=True)
class Ranked:
    """Occupied score bins, highest first. Flagging bins 0 to i is the threshold `lowest[i]`."""

    lowest: np.ndarray
    highest: np.ndarray
    positive: np.ndarray
    negative: np.ndarray

    @classmethod
    def of(cls, tally: ScoreTally) -> Self:
        occupied = np.flatnonzero(tally.positive[0] + tally.negative[0])[::-1]
        parts = (tally.lowest, tally.highest, tally.positive, tally.negative)
        return cls(*(part.take(occupied, axis=-1) for part in parts))

    @cached_property
    def _flagged(self) -> tuple[np.ndarray, np.ndarray]:
        return np.cumsum(self.positive, axis=1), np.cumsum(self.negative, axis=1)

    @cached_property
    def ascending(self) -> np.ndarray:
        """The thresholds, lowest first."""
        return self.lowest[::-1].copy()

    @property
    def compact(self) -> tuple["Ranked", np.ndarray | None]:
        """With the negatives between two positives as one bin, since their order changes no ranking figure.

        Also how many of these bins each one holds; None where too few would merge to pay.
        """
        return self._compact or (self, None)

    @cached_property
    def _compact(self) -> tuple["Ranked", np.ndarray] | None:
        held = self.positive[0] > 0
        if np.count_nonzero(held) > len(held) / 4:
            return None
        starts = np.flatnonzero(held | np.append(True, held[:-1]))
        sizes, negative = np.diff(starts, append=len(held)), np.add.reduceat(self.negative, starts, axis=1)
        return Ranked(self.lowest[starts + sizes - 1], self.highest[starts], self.positive[:, starts], negative), sizes

    @property
    def tp(self) -> np.ndarray:
        return self._flagged[0][0]

    @property
    def fp(self) -> np.ndarray:
        return self._flagged[1][0]

    @property
    def positives(self) -> np.ndarray:
        return self._flagged[0][:, -1]

    @property
    def negatives(self) -> np.ndarray:
        return self._flagged[1][:, -1]

    @property
    def has_both(self) -> bool:
        return bool(len(self.lowest) and self.tp[-1] > 0 and self.fp[-1] > 0)

    def last_flagged(self, thresholds: Any) -> Any:
        """The lowest bin that each threshold flags; -1 where it flags nothing."""
        return len(self.lowest) - np.searchsorted(self.ascending, thresholds) - 1

    def amounts_at(self, index: int) -> Counts:
        return self.amounts(np.array([index])).at(0)

    def amounts(self, index: np.ndarray | None = None) -> Counts:
        """At many thresholds, on the last axis; by default at all."""
        tp, fp = self._flagged if index is None else (each[:, index] * (index >= 0) for each in self._flagged)
        return Counts(
            tp, fp, remainder(self.positives[:, np.newaxis], tp), remainder(self.negatives[:, np.newaxis], fp)
        )

    @cached_property
    def unseen(self) -> tuple[float, float]:
        """The weights of the unseen negative row and of the unseen positive one."""
        return unseen_weight(self.negative, self.positive), unseen_weight(self.positive, self.negative)

    @cached_property
    def padded(self) -> "Ranked | None":
        return self.with_unseen(*self.unseen) if any(self.unseen) else None

    def padded_amounts_at(self, index: int) -> Counts | None:
        return self.padded.amounts_at(index) if self.padded else None

    def with_unseen(self, negative: float, positive: float) -> "Ranked":
        if not negative and not positive:
            return self
        more = self.positive + unseen_row(positive, self.negative), self.negative + unseen_row(negative, self.positive)
        return Ranked(self.lowest, self.highest, *more)

    def auc_error_bound(self) -> float:
        """Pairs within a merged bin count as ties, and could all go either way."""
        merged = self.highest > self.lowest
        return float(self.positive[0, merged] @ self.negative[0, merged] / (2 * self.tp[-1] * self.fp[-1]))


class RankFit(NamedTuple):
    """A ranking figure of one class against the rest."""

    value: float
    interval: Callable[[float], Estimate]  # of the inflation
    influence: np.ndarray  # (bins, 2): of one unit of weight in a negative row, and in a positive row
    variance: float
    bias: float
    positives: float  # effective


def roc_auc(ranked: Ranked) -> RankFit:
    """The Mann–Whitney statistic, with the variance of DeLong, DeLong and Clarke-Pearson (1988).

    A row's influence is its placement (the share of the other class that it is rightly ordered against) less the AUC,
    over the size of its class.
    """
    (positive, negative), tp, fp = (ranked.positive[0], ranked.negative[0]), ranked.tp, ranked.fp
    beats, is_beaten = 1 - (fp - negative / 2) / fp[-1], (tp - positive / 2) / tp[-1]
    auc = float(np.clip((positive * beats).sum() / tp[-1], 0, 1))
    if not positive[beats < 1].any():
        auc = 1.0
    positives, negatives = float(effective_size(ranked.positives)), float(effective_size(ranked.negatives))
    influence = np.column_stack(
        [(is_beaten - auc) * _scale(ranked.negatives), (beats - auc) * _scale(ranked.positives)]
    )
    delong = _variance(ranked, influence)

    def interval(inflation: float) -> Estimate:
        sizes = (max(size / inflation, min(size, 1)) for size in (positives, negatives))
        bounds = _auc_bounds(auc, delong * inflation, *sizes)
        return replace(estimate(auc, *bounds, "score interval, DeLong variance", (0, 1)), standard_error=delong**0.5)

    return RankFit(auc, interval, influence, delong, 0.0, positives)


def _auc_bounds(auc: float, delong: float, positives: float, negatives: float) -> tuple[float, float]:
    """Score interval for the AUC: every A with (auc − A)² ≤ z² · k · V(A).

    V is Hanley and McNeil's (1982) variance with Newcombe's (2006) sample sizes, and k scales it to DeLong's.
    """
    others = (positives + negatives) / 2 - 1

    def modelled(area: float) -> float:
        shape = 1 + others * (1 - area) / (2 - area) + others * area / (1 + area)
        return area * (1 - area) * shape / (positives * negatives)

    scale = delong / modelled(auc) if 0 < auc < 1 else 1.0
    misranked = min(positives, negatives) * min(auc, 1 - auc)  # rows of the smaller class
    scale = with_doubt(scale, 1, misranked, _AUC_DOUBT)

    def bound(outside: float) -> float:
        inside = auc
        for _ in range(45):
            middle = (inside + outside) / 2
            if (auc - middle) ** 2 <= Z * Z * scale * modelled(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return bound(0.0), bound(1.0)


def _rescaled(fit: RankFit, factor: float, shift: float) -> RankFit:
    def interval(inflation: float) -> Estimate:
        return mapped(fit.interval(inflation), lambda each: each * factor + shift)

    value, variance = fit.value * factor + shift, fit.variance * factor**2
    return RankFit(value, interval, fit.influence * factor, variance, fit.bias * factor, fit.positives)


def gini(ranked: Ranked) -> RankFit:
    """2 · AUC − 1, also known as the accuracy ratio."""
    return _rescaled(roc_auc(ranked), 2, -1)


def partial_auc(ranked: Ranked) -> RankFit:
    """The area A up to a false-positive rate f, with McClish's standardisation: ½ + ½ (A − f²/2) / (f − f²/2)."""
    return _rescaled(_mean_recall(ranked), 1 / (2 - MOST_FPR), (1 - MOST_FPR) / (2 - MOST_FPR))


def _mean_recall(ranked: Ranked) -> RankFit:
    """A / f. The curve is a straight line across tied scores, of whose negatives the part θ lies within f.

    A positive row adds what is left of f where the curve reaches it. A negative one within f pushes the curve to the
    right, which adds the recall at its place and takes away that at f. The interval is Wilson's, at the sample size
    that the variance implies.
    """
    cut = int(np.searchsorted(ranked.fp, MOST_FPR * ranked.fp[-1]))
    positive, negative = ranked.positive[0, : cut + 1] / ranked.tp[-1], ranked.negative[0, : cut + 1] / ranked.fp[-1]
    recall, fpr = (each[: cut + 1] / each[-1] for each in (ranked.tp, ranked.fp))
    within = 1 - (fpr[cut] - MOST_FPR) / negative[cut]
    at_cut = recall[cut] - (1 - within) * positive[cut]
    adds = np.zeros((len(positive), 2))
    adds[:cut, 0], adds[:cut, 1] = recall[:cut] - positive[:cut] / 2 - at_cut, MOST_FPR - fpr[:cut] + negative[:cut] / 2
    adds[cut] = -(within**2) * positive[cut] / 2, within**2 * negative[cut] / 2
    adds /= MOST_FPR
    value = min(float(positive @ adds[:, 1]), 1.0)

    positives, negatives = float(effective_size(ranked.positives)), float(effective_size(ranked.negatives))
    scales = _scale(ranked.negatives), _scale(ranked.positives)
    beyond = np.array([-negative @ adds[:, 0], -value]) * scales
    influence = np.tile(beyond, (len(ranked.tp), 1))
    influence[: cut + 1] += adds * scales
    variance = float(ranked.negative[-1] @ influence[:, 0] ** 2 + ranked.positive[-1] @ influence[:, 1] ** 2)

    # With few rows the variance is itself noisy, so a small one is blended with that of a share of those rows.
    rows = min(positives, negatives * MOST_FPR * 2)
    dispersion = rows * variance / (value * (1 - value)) if 1e-12 < value < 1 - 1e-12 else 1.0
    size = rows / with_doubt(dispersion, 1, rows, _PARTIAL_DOUBT)

    def interval(inflation: float) -> Estimate:
        return estimate(value, *wilson(value, size / inflation), "Wilson, from the variance between rows", (0, 1))

    return RankFit(value, interval, influence, variance, 0.0, positives)


def average_precision(ranked: Ranked) -> RankFit:
    """The step sum Σ ΔRecall · Precision, with its exact jackknife.

    The interval is Wilson's at the sample size AP(1 − AP) / variance, with the lower end allowing for the bias.
    With clusters it also allows for one of false alarms that was not drawn, worth as many rows as the design effect.
    """
    positive, tp, flagged = ranked.positive[0], ranked.tp, ranked.tp + ranked.fp
    precision = tp / flagged
    value = 1.0 if not positive[precision < 1].any() else float((positive * precision).sum() / tp[-1])

    def without_one(weight: np.ndarray, hit: float) -> tuple[np.ndarray, np.ndarray]:
        """Per bin: its precision with one row fewer above it, and what that adds to the sum from there down."""
        thinned = np.clip(ratio(tp - hit * weight, remainder(flagged, weight), 0), 0, 1)
        return thinned, np.cumsum((positive * (thinned - precision))[::-1])[::-1]

    positives = float(effective_size(ranked.positives))
    unit_positive, unit_negative = unit_weight(ranked.positives), unit_weight(ranked.negatives)
    influence = np.zeros((len(tp), 2))
    influence[:, 0] = -without_one(unit_negative, 0)[1] / tp[-1] / unit_negative
    if positives > 1.5:
        thinned, gain = without_one(unit_positive, 1)
        influence[:, 1] = -(gain + unit_positive * (value - thinned)) / (tp[-1] - unit_positive) / unit_positive
    variance = _variance(ranked, influence)
    bias = -float((ranked.negative[0] * influence[:, 0]).sum() + (positive * influence[:, 1]).sum())

    dispersion = positives * variance / (value * (1 - value)) if value < 1 else 1.0

    def interval(inflation: float) -> Estimate:
        # With few positives the jackknife is itself noisy, so it is blended with the variance of a share of them.
        trust = positives / (positives + _AP_DOUBT * inflation)
        size = positives / inflation / (trust * dispersion + 1 - trust)
        low, high = wilson(value, size)
        unseen = value * (inflation - 1) / (positives + inflation)
        low = min(low, wilson(max(value - max(bias, 0) - unseen, 0), size)[0])
        return estimate(value, low, high, "Wilson, jackknife variance", (0, 1))

    return RankFit(value, interval, influence, variance, bias, positives)


def _scale(amount: np.ndarray) -> float:
    """Of a row's influence on a mean over its class, with Bessel's correction."""
    return math.sqrt(bessel(effective_size(amount))) / amount[0]


def _variance(ranked: Ranked, influence: np.ndarray) -> float:
    return float(
        (ranked.negative[-1] * influence[:, 0] ** 2).sum() + (ranked.positive[-1] * influence[:, 1] ** 2).sum()
    )


def macro_mean(fits: Sequence[RankFit], sharing: float, inflation: float) -> Estimate:
    """The mean over classes, in Wilson's construction.

    Its variance is the sum of the classes' variances over their number squared, times `sharing`, which is what their
    having the same rows adds.
    """
    if len(fits) == 1:
        return fits[0].interval(inflation)
    value = math.fsum(fit.value for fit in fits) / len(fits)
    # A class with one row shows no spread of its own; its distance from the others stands in.
    unseen = sum((fit.value - value) ** 2 for fit in fits if fit.positives < 1.5) / len(fits) ** 2
    variance = math.fsum(fit.variance for fit in fits) / len(fits) ** 2 * sharing * inflation + unseen
    downs, ups = np.transpose([margins(fit.interval(inflation)) for fit in fits]) / len(fits)
    bias = math.fsum(fit.bias for fit in fits) / len(fits)
    low, high = score_type(value, variance, [bias], max((downs - ups).max(), 0), max((ups - downs).max(), 0))
    # However lopsided one class's interval is, the short side keeps what all classes' own intervals add up to.
    down, up = (min(math.sqrt(sharing * side @ side), Z * math.sqrt(variance)) for side in (downs, ups))
    return estimate(value, min(low, value - down), max(high, value + up), "score interval over classes", (0, 1))
