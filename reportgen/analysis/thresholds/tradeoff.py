"""Where each operating point lies on one set of rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.counting.census import ModelScores
from reportgen.analysis.counting.costs import Costs
from reportgen.options import DecisionOptions
from reportgen.stats import thresholds
from reportgen.stats.calibration import on_these_rows
from reportgen.stats.costs import CostCurve, scaled
from reportgen.stats.metrics.rates import PRECISION, RECALL, SPECIFICITY
from reportgen.stats.ranking import Ranked
from reportgen.wording import percent

FLOOR_RATES = {"min_precision": PRECISION, "min_recall": RECALL, "min_specificity": SPECIFICITY}
# What each operating point is best on.
AIMS = {
    "best_f1": "f1",
    "youden": "youden",
    "min_cost": "cost",
    "min_precision": "recall",
    "min_recall": "precision",
    "min_specificity": "recall",
    "budget": "flagged",
}


@dataclass(frozen=True)
class Tradeoff:
    """What each threshold of a binary model does, and costs."""

    ranked: Ranked
    costs: CostCurve
    options: DecisionOptions

    @classmethod
    def of(cls, scores: ModelScores, options: DecisionOptions) -> "Tradeoff":
        ranked, costs = scores.ranked, Costs.of(options)
        if scores.costs:
            at_stake = scores.costs.negative[:, ::-1], scores.costs.positive[:, ::-1]
        elif not costs.given:
            at_stake = ranked.negative, ranked.positive
        else:
            at_stake = scaled(ranked.negative, float(costs.fp)), scaled(ranked.positive, float(costs.fn))
        return cls(ranked, CostCurve.of(ranked, *at_stake, options.prevalence), options)

    def floor(self, name: str) -> float:
        """What these rows must reach for that floor to hold at the prevalence, if there is one."""
        asked = getattr(self.options, name)
        return float(on_these_rows(asked, self.costs.factors)) if name == "min_precision" else asked

    @property
    def flagged(self) -> np.ndarray:
        """The weight that each threshold flags, at the prevalence if there is one."""
        return self.ranked.fp * self.costs.factors[0] + self.ranked.tp * self.costs.factors[1]

    def within(self, budget: float) -> np.ndarray:
        """Which thresholds keep to it."""
        flagged = self.flagged
        return flagged <= flagged[-1] * budget * (1 + thresholds.ROUNDING)

    @property
    def targets(self) -> list[str]:
        """The floors and the budget that were asked for."""
        return [name for name in (*FLOOR_RATES, "budget") if getattr(self.options, name)]

    def meeting(self, target: str) -> np.ndarray:
        """Which thresholds just meet it."""
        if target == "budget":
            return self.within(self.floor(target))
        rates = FLOOR_RATES[target].at_thresholds(self.ranked.amounts().masses())
        return rates >= self.floor(target) - thresholds.ROUNDING

    def meeting_all(self, constraints: Iterable[np.ndarray]) -> np.ndarray:
        return np.logical_and.reduce([np.ones(len(self.ranked.lowest), bool), *constraints])

    def meeting_targets(self, but: str | None = None) -> np.ndarray:
        """Which thresholds just meet every floor and the budget, `but` that one."""
        return self.meeting_all(self.meeting(name) for name in self.targets if name != but)

    def best(self, aim: str, allowed: np.ndarray | None = None) -> int:
        """The bin that is best on that aim, among the `allowed` if there are any."""
        ranked = self.ranked
        values = {
            "f1": lambda: thresholds.objectives(ranked, thresholds.f1_objective),
            "youden": lambda: thresholds.objectives(ranked, thresholds.youden_objective),
            "cost": lambda: -self.costs.per_row(),
            "precision": lambda: ranked.tp / (ranked.tp + ranked.fp),
            "recall": lambda: ranked.tp,
            "flagged": lambda: ranked.tp + ranked.fp,
        }[aim]()
        return thresholds.best(np.where(allowed, values, -np.inf) if allowed is not None and allowed.any() else values)

    def choose_within_targets(self, name: str) -> int | str:
        """Like `choose`, among the thresholds that meet the floors and the budget."""
        found = self.choose(name)
        if isinstance(found, str) or self.meeting_targets(but=name)[found]:
            return found
        allowed = self.meeting_targets()
        return self.best(AIMS[name], allowed) if allowed.any() else "no threshold meets the floors and the budget"

    def least_saving(self, allowed: np.ndarray, judged: Ranked) -> float | None:
        """Of rows that are ranked by their expected saving: 0, or else the nearest cut that is allowed."""
        natural, options = int(self.ranked.last_flagged(0.0)), np.flatnonzero(allowed)
        if allowed[natural] if natural >= 0 else not self.options.min_recall:
            return 0.0
        if not len(options):
            return None
        cut = float(self.ranked.lowest[options[np.abs(options - natural).argmin()]])
        return float(thresholds.threshold_text_at(cut, self.ranked, judged))

    def choose(self, name: str) -> int | str:
        """The bin of the operating point of that name, or the reason why there is none."""
        ranked, target = self.ranked, getattr(self.options, name, 0)
        flagged = ranked.tp + ranked.fp
        if name == "budget":
            index = thresholds.most_flagged(ranked, target)
            unmet = f"even the highest threshold flags {percent(flagged[0] / flagged[-1])} of rows"
            return unmet if index is None else index
        if not ranked.has_both:
            return "only one class occurs"
        match name:
            case "min_recall":
                return thresholds.most_precision(ranked, target)
            case "min_precision":
                index, most = thresholds.most_recall(ranked, target), (ranked.tp / flagged).max()
            case "min_specificity":
                index, most = thresholds.most_recall_at_specificity(ranked, target), 1 - ranked.fp[0] / ranked.fp[-1]
            case _:
                return self.best(AIMS[name])
        unmet = f"no threshold reaches a {name.removeprefix('min_')} of {percent(target)}; the most is {percent(most)}"
        return unmet if index is None else index
