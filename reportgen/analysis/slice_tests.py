"""Whether a model is worse in one group than in the others, with differences in class mix taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.figures import Figures, ranked_bins
from reportgen.result.base import Estimate
from reportgen.result.breakdown import SliceTest
from reportgen.stats import intervals
from reportgen.stats.confusion import Confusion, Counts
from reportgen.stats.ranking import roc_auc
from reportgen.stats.significance import below_zero, holm
from reportgen.stats.tally import effective_size, ratio, remainder

# One-sided, for all slices together. Weakness and regression each get this, so both stay below 5%.
_ALPHA = 0.02
FEWEST_PER_CLASS, FEWEST_ROWS = 10, 30
MATTERS = {"roc_auc": 0.05, "balanced_accuracy": 0.05, "accuracy": 0.05, "hamming_loss": 0.02}
# Where the ranking holds, decisions alone must be worse by more, and at much the same odds of a positive.
_MATTERS_BESIDE_AUC, _SIMILAR_ODDS = 0.1, 1.5


@dataclass(frozen=True)
class Shortfall:
    """Evidence on one metric. For a loss the values are those of its complement, so lower is always worse."""

    metric: str
    value: float
    against: float
    variance: float
    matters: bool
    allowance: float = 0.0  # the part of the difference that is not particular to the slice

    @property
    def p_value(self) -> float:
        return below_zero(self.value - self.against - self.allowance, self.variance)


def judge(evidence: Sequence[Sequence[Shortfall]]) -> list[SliceTest | None]:
    """Corrects for all that was tried, and keeps for each slice its first flagged test, or else its first."""
    adjusted = iter(holm([each.p_value for tried in evidence for each in tried]))
    tests = [[_test(each, next(adjusted)) for each in tried] for tried in evidence]
    return [max(tried, key=lambda test: test.flagged, default=None) for tried in tests]


def _test(shortfall: Shortfall, p_adjusted: float) -> SliceTest:
    value, against = shortfall.value, shortfall.against
    if shortfall.metric == "hamming_loss":
        value, against = 1 - value, 1 - against
    difference: Estimate = intervals.normal(value - against, shortfall.variance, "normal", (-1, 1))
    flagged = shortfall.matters and p_adjusted < _ALPHA
    return SliceTest(shortfall.metric, value, against, difference, shortfall.p_value, p_adjusted, flagged)


def can_judge(amounts: Counts, binary: bool) -> bool:
    if binary:
        return bool(effective_size(amounts.true).min() >= FEWEST_PER_CLASS - 1e-9)
    return bool(effective_size(amounts.rows[:, 0]) >= FEWEST_ROWS - 1e-9)


def decision_metric(confusion: Confusion, binary: bool) -> str:
    return "balanced_accuracy" if binary else "hamming_loss" if confusion.multilabel else "accuracy"


def weaknesses(
    groups: dict[int, Figures], bins: np.ndarray | None, overall: Counts, binary: bool
) -> list[list[Shortfall]]:
    """For each group of one column, the tests that it has enough rows for. `bins` are a binary model's."""
    evidence = []
    for group, figures in groups.items():
        own = figures.confusion.amounts
        rest = Counts(*map(remainder, overall, own))
        tried = []
        if can_judge(own, binary) and can_judge(rest, binary):
            if bins is None:
                tried += _decisions(figures, rest, binary, MATTERS[decision_metric(figures.confusion, binary)])
            else:
                tried.append(_ranking(group, groups, bins))
                odds = own.true[0, 1] / own.true[0, 0] / (rest.true[0, 1] / rest.true[0, 0])
                if 1 / _SIMILAR_ODDS <= odds <= _SIMILAR_ODDS:
                    tried += _decisions(figures, rest, binary, _MATTERS_BESIDE_AUC)
        evidence.append(tried)
    return evidence


def _ranking(group: int, groups: dict[int, Figures], bins: np.ndarray) -> Shortfall:
    fits = {index: fit for index, figures in groups.items() if (fit := figures.fits("roc_auc")[0])}
    own, order = fits.pop(group), np.arange(bins.shape[2], dtype=float)
    rest = roc_auc(ranked_bins(remainder(bins.sum(axis=1), bins[:, group]), order, order))
    # Splitting on anything that predicts the class lowers the AUC within every group, so those must be better too.
    within = [fit.value for fit in fits.values()]
    peers = float(np.average(within, weights=[fit.positives for fit in fits.values()])) if fits else own.value
    variance = max(own.variance, rest.variance * rest.positives / own.positives) + rest.variance
    matters = min(rest.value, peers) - own.value >= MATTERS["roc_auc"]
    return Shortfall("roc_auc", own.value, rest.value, variance, matters, allowance=min(peers - rest.value, 0))


def _decisions(figures: Figures, rest: Counts, binary: bool, matters: float) -> list[Shortfall]:
    """Hit rates class by class, weighted alike inside and outside the group."""
    confusion = figures.confusion

    def strata(amounts: Counts) -> tuple[np.ndarray, np.ndarray]:
        if confusion.multilabel:
            return np.hstack([amounts.tp, amounts.tn]), np.hstack([amounts.true, amounts.tn + amounts.fp])
        return amounts.tp, amounts.true

    (hits, size), (rest_hits, rest_size) = strata(confusion.amounts), strata(rest)
    shared = (size[0] > 0) & (rest_size[0] > 0)
    # Where most of a group's classes occur nowhere else, there is nothing to compare it with.
    if size[0, shared].sum() < size[0].sum() / 2:
        return []
    shares = np.full(2, 0.5) if binary else size[0, shared] / size[0, shared].sum()
    rate, rest_rate = hits[0, shared] / size[0, shared], rest_hits[0, shared] / rest_size[0, shared]
    rows, rest_rows = effective_size(size[:, shared]), effective_size(rest_size[:, shared])
    pooled = (rate * rows + rest_rate * rest_rows) / (rows + rest_rows)
    if_equal = pooled * (1 - pooled) * (rows + rest_rows) / np.maximum(rows + rest_rows - 1, 1)
    observed = shares**2 @ (rate * (1 - rate) / rows)
    variance = max(shares**2 @ (if_equal / rows), observed) + shares**2 @ (if_equal / rest_rows)
    if confusion.multilabel:
        # Labels of one row err together, which only the rows' own spread shows.
        variance *= max(float(ratio(figures.means["hamming_loss"].variance, observed, 1)), 1)
    value, against = float(shares @ rate), float(shares @ rest_rate)
    return [Shortfall(decision_metric(confusion, binary), value, against, float(variance), against - value >= matters)]
