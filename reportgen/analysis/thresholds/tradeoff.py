"""Where each operating point lies on one set of rows."""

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

    def within(self, budget: float) -> np.ndarray:
        """Which thresholds keep to it, at the prevalence if there is one."""
        flagged = self.ranked.fp * self.costs.factors[0] + self.ranked.tp * self.costs.factors[1]
        return flagged <= flagged[-1] * budget * (1 + thresholds.ROUNDING)

    def meeting_targets(self, but: str | None = None) -> np.ndarray:
        """Which thresholds just meet every floor and the budget, `but` that one."""
        allowed = np.ones(len(self.ranked.lowest), bool)
        for name, rate in FLOOR_RATES.items():
            if name != but and getattr(self.options, name):
                allowed &= rate.at_thresholds(self.ranked.amounts().masses()) >= self.floor(name) - thresholds.ROUNDING
        return allowed & self.within(self.options.budget) if self.options.budget and but != "budget" else allowed

    def choose_within_targets(self, name: str) -> int | str:
        """Like `choose`, among the thresholds that meet the floors and the budget."""
        ranked, found = self.ranked, self.choose(name)
        if isinstance(found, str) or self.meeting_targets(but=name)[found]:
            return found
        if not (allowed := self.meeting_targets()).any():
            return "no threshold meets the floors and the budget"
        aims = {
            "best_f1": thresholds.objectives(ranked, thresholds.f1_objective),
            "youden": thresholds.objectives(ranked, thresholds.youden_objective),
            "min_cost": -self.costs.per_row(),
            "min_recall": ranked.tp / (ranked.tp + ranked.fp),
            "budget": ranked.tp + ranked.fp,
        }
        return thresholds.best(np.where(allowed, aims.get(name, ranked.tp), -np.inf))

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
            case "min_cost":
                return thresholds.best(-self.costs.per_row())
            case "min_recall":
                return thresholds.most_precision(ranked, target)
            case "min_precision":
                index, most = thresholds.most_recall(ranked, target), (ranked.tp / flagged).max()
            case "min_specificity":
                index, most = thresholds.most_recall_at_specificity(ranked, target), 1 - ranked.fp[0] / ranked.fp[-1]
            case _:
                objective = thresholds.f1_objective if name == "best_f1" else thresholds.youden_objective
                return thresholds.best(thresholds.objectives(ranked, objective))
        unmet = f"no threshold reaches a {name.removeprefix('min_')} of {percent(target)}; the most is {percent(most)}"
        return unmet if index is None else index
