"""Where each operating point lies on one set of rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.counting.census import ModelScores
from reportgen.analysis.thresholds.costs import Costs
from reportgen.options import DecisionOptions
from reportgen.stats import thresholds
from reportgen.stats.calibration import on_these_rows
from reportgen.stats.costs import CostCurve, scaled
from reportgen.stats.ranking import Ranked
from reportgen.wording import percent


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
