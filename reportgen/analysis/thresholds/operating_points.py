"""Thresholds worth considering, and what each would do."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.costs import Costs
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.thresholds.tradeoff import AIMS, FLOOR_RATES, Tradeoff
from reportgen.options import DecisionOptions
from reportgen.result.base import Estimate
from reportgen.result.document import Decision
from reportgen.result.model import Aim, OperatingPoint, Restated
from reportgen.rows.predictions import ModelInfo
from reportgen.stats import thresholds
from reportgen.stats.confusion import Counts
from reportgen.stats.costs import class_factors
from reportgen.stats.floors import keeps_floor, rows_for_floor
from reportgen.stats.metrics.rates import F1, FNR, FPR, NPV, PRECISION, RECALL, SPECIFICITY, Rate
from reportgen.stats.ranking import Ranked
from reportgen.stats.tally import as_count, ratio
from reportgen.stats.threshold_grid import ThresholdGrid
from reportgen.stats.unseen import covering
from reportgen.wording import count

_RESTS_ON = {"min_precision": "flagged", "min_recall": "positive", "min_specificity": "negative"}


def point(
    amounts: Counts,
    threshold: float | None,
    text: str | None,
    decision: Decision | None = None,
    error_costs: tuple[float, float] = (0, 0),
    nearby: Counts | None = None,
    padded: Counts | None = None,
) -> OperatingPoint:
    """`nearby` has clustered amounts at about this threshold, where `amounts` are not clustered themselves.

    `padded` has the amounts with the unseen rows, where the weights leave any.
    """
    counts = amounts.masses()

    def rate(formula: Rate) -> Estimate:
        seen = formula.estimate(amounts, formula.inflation(nearby))
        return covering(seen, formula.estimate(padded)) if padded else seen

    found = OperatingPoint(
        threshold=threshold,
        threshold_text=text,
        precision=rate(PRECISION),
        recall=rate(RECALL),
        f1=rate(F1),
        fpr=rate(FPR),
        tp=as_count(counts.tp),
        fp=as_count(counts.fp),
        fn=as_count(counts.fn),
        tn=as_count(counts.tn),
        flagged_share=float(counts.predicted / counts.rows),
    )
    if decision and decision.costs_given:
        per_row = float(sum(error_costs) / counts.rows)
        found = replace(found, cost_per_row=per_row, cost_of_fp=error_costs[0], cost_of_fn=error_costs[1])
    if not decision or not (share := decision.prevalence) or found.recall.value is None or found.fpr.value is None:
        return found
    restated_cost = float(np.dot(error_costs, class_factors(counts.true / counts.rows, share)) / counts.rows)
    restated = Restated(
        precision=thresholds.predictive_value(found.recall, found.fpr, share, PRECISION.if_empty),
        npv=thresholds.predictive_value(rate(SPECIFICITY), rate(FNR), 1 - share, NPV.if_empty),
        flagged_share=share * found.recall.value + (1 - share) * found.fpr.value,
        cost_per_row=restated_cost if decision.costs_given else None,
    )
    return replace(found, restated=restated)


def class_peak(ranked: Ranked, nearby: Counts | None, validate: bool) -> OperatingPoint:
    """The F1 peak of one class among several."""
    index = thresholds.best(thresholds.objectives(ranked, thresholds.f1_objective))
    threshold = float(ranked.lowest[index])
    text = thresholds.threshold_text_at(threshold, ranked)
    peak = point(
        ranked.amounts_at(index),
        threshold,
        text,
        nearby=nearby,
        padded=ranked.padded_amounts_at(index),
    )
    return _with_expectation(peak, ranked) if validate else peak


def _with_expectation(peak: OperatingPoint, ranked: Ranked) -> OperatingPoint:
    expected, as_good = thresholds.expected_f1(ranked, peak.f1), thresholds.as_good_range(ranked, peak.f1)
    return replace(peak, expected_f1=expected, as_good_range=as_good)


def _unmet(target: float, reason: str) -> OperatingPoint:
    nothing = Estimate.undefined(reason)
    return OperatingPoint(None, nothing, nothing, nothing, nothing, target=target, reason=reason)


@dataclass(frozen=True)
class Thresholds:
    """One binary model's thresholds: chosen on one set of rows, and judged on the same or on another."""

    model: int
    info: ModelInfo
    judged: Tradeoff
    chooser: Tradeoff
    grid: ThresholdGrid | None
    decision: Decision
    cost_inflation: float = 1.0  # what clusters divide the cost's sample size by
    in_use: Counts | None = None  # stands in for the grid, where rows are not ranked by their score
    named: str | None = None  # the point that is in use, which the floors and the budget bind

    @property
    def options(self) -> DecisionOptions:
        return self.judged.options

    def at(self, index: int) -> OperatingPoint:
        """`index` is a bin of the rows that choose."""
        threshold, ranked = float(self.chooser.ranked.lowest[index]), self.judged.ranked
        text, own = thresholds.threshold_text_at(threshold, ranked, self.chooser.ranked), ranked.last_flagged(threshold)
        costs, padded = self.judged.costs.totals(own), ranked.padded_amounts_at(own)
        return point(ranked.amounts_at(own), threshold, text, self.decision, costs, self.nearby(index), padded)

    def nearby(self, index: int) -> Counts | None:
        return self.grid.near(float(self.chooser.ranked.lowest[index])) if self.grid else self.in_use

    def alternatives(self) -> dict[str, OperatingPoint]:
        points: dict[str, OperatingPoint] = {}
        for name in ("best_f1", "youden", *["min_cost"] * self.decision.costs_given, *self.chooser.targets):
            choose = self.chooser.choose_within_targets if name == self.named else self.chooser.choose
            index, target = choose(name), getattr(self.options, name, 0.0)
            if isinstance(index, str):
                points |= {name: _unmet(target, index)} if target else {}
            elif name == "best_f1":
                points[name] = self.peak(index)
            elif name == "min_cost":
                points[name] = replace(self.at(index), reason=self._against_no_model(index))
            elif name in FLOOR_RATES:
                safe = self._safe(name, target)
                points[name] = replace(self.at(index), target=target, safe_threshold=safe.threshold, safe=safe)
            else:
                points[name] = replace(self.at(index), target=target)
        return points

    def peak(self, index: int) -> OperatingPoint:
        """With the F1 to expect on new data, which other rows than the choosing ones show as it is."""
        found = self.at(index)
        if self.chooser is self.judged:
            return _with_expectation(found, self.judged.ranked)
        there = F1.estimate(self.chooser.ranked.amounts_at(index))
        return replace(found, expected_f1=found.f1, as_good_range=thresholds.as_good_range(self.chooser.ranked, there))

    def safe_for(self, name: str) -> np.ndarray:
        """Which of the choosing rows' thresholds keep that floor on new data."""
        rate, index = FLOOR_RATES[name], self.chooser.choose(name)
        inflation = 1.0 if isinstance(index, str) else rate.inflation(self.nearby(index))
        ranked, floor = self.chooser.ranked, self.chooser.floor(name)
        samples = filter(None, [ranked, ranked.padded])
        return np.logical_and.reduce([keeps_floor(*rate.sides(each.amounts()), floor, inflation) for each in samples])

    def kept_floors(self, just_met: Collection[str] = ()) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
        """Which thresholds keep each floor and the budget, and the floors that can be kept on these rows only."""
        chooser = self.chooser
        kept = {name: self.safe_for(name) for name in chooser.targets if name != "budget"}
        are_safe = chooser.meeting_all(kept.values()).any()
        unsafe = tuple(name for name in kept if name in just_met or not are_safe)
        return kept | {name: chooser.meeting(name) for name in chooser.targets if name in (*unsafe, "budget")}, unsafe

    @cached_property
    def allowed(self) -> np.ndarray:
        """Which thresholds keep them all."""
        return self.chooser.meeting_all(self.kept_floors()[0].values())

    def aim(self, floors: Collection[str]) -> Aim:
        """What to be best on, among the thresholds that keep these."""
        if self.decision.costs_given:
            return "cost"
        if list(floors) == ["min_recall"]:
            return "precision"
        return "recall" if floors and "min_recall" not in floors else "f1"

    def _safe(self, name: str, floor: float) -> OperatingPoint:
        if (safe := self.safe_for(name)).any():
            return replace(self.at(self.chooser.best(AIMS[name], safe)), target=floor)
        needed = rows_for_floor(self.chooser.floor(name))
        if needed is None:
            return _unmet(floor, "no sample can show that a rate is 100%")
        rows = f"{count(needed)} independent {_RESTS_ON[name]} rows"
        return _unmet(floor, f"too few rows for any threshold to be safe: it takes {rows} even without an error")

    def _against_no_model(self, index: int) -> str | None:
        costs = self.chooser.costs
        if costs.per_row(-1) < costs.per_row(index) * (1 - 1e-12):
            return "flagging no row at all would cost less"
        return "flagging every row costs least" if index == len(self.chooser.ranked.lowest) - 1 else None


def thresholds_of(figures: Figures, decision: Decision) -> dict[int, Thresholds]:
    """Returns them for each model of a binary task that has scores."""
    census, options, found = figures.census, figures.plan.options, {}
    for at, info in enumerate(figures.description.models):
        if census.models[at].pooled:
            judged = Tradeoff.of(census.models[at], options)
            chooser = Tradeoff.of(census.validation.models[at], options) if census.validation else judged
            inflation = figures.of(at).variance("cost").design.inflation if decision.costs_given else 1.0
            named = rule.point if (rule := figures.plan.models[at].rule).by == "operating-point" else None
            grid = figures.threshold_grids.get(at)
            found[at] = Thresholds(at, info, judged, chooser, grid, decision, inflation, named=named)
    return found


def decision_of(options: DecisionOptions, census: Census) -> Decision:
    costs, prevalence, stakes, classes = Costs.of(options), options.prevalence, census.stakes, census.classes[0]
    means = ratio(stakes[0], classes, 0)
    fp, fn = (
        float(mean if isinstance(own, str) else own) for own, mean in zip((costs.fp, costs.fn), means, strict=True)
    )
    flagging = stakes[0] * class_factors(classes[1] / classes.sum(), prevalence) / classes.sum()
    return Decision(
        fp,
        fn,
        costs.given,
        prevalence,
        cost_fp_column=costs.fp if isinstance(costs.fp, str) else None,
        cost_fn_column=costs.fn if isinstance(costs.fn, str) else None,
        validation_rows=round(census.validation.class_rows.sum()) if census.validation else None,
        cost_flagging_all=float(flagging[0]) if costs.given else None,
        cost_flagging_none=float(flagging[1]) if costs.given else None,
    )
