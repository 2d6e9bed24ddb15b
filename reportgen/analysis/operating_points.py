"""Thresholds worth considering, and what each would do."""

from msgspec.structs import replace

from reportgen.options import DecisionOptions
from reportgen.result.base import Estimate
from reportgen.result.document import Decision
from reportgen.result.model import OperatingPoint, Restated
from reportgen.stats import thresholds
from reportgen.stats.confusion import Counts
from reportgen.stats.metrics import F1, FNR, FPR, NPV, PRECISION, RECALL, SPECIFICITY
from reportgen.stats.ranking import Ranked
from reportgen.stats.tally import as_count, remainder
from reportgen.wording import percent


def decision_of(options: DecisionOptions) -> Decision:
    cost_fp, cost_fn = (1.0 if cost is None else cost for cost in (options.cost_fp, options.cost_fn))
    return Decision(cost_fp, cost_fn, (options.cost_fp, options.cost_fn) != (None, None), options.prevalence)


def point(amounts: Counts, threshold: float | None, text: str | None, decision: Decision | None) -> OperatingPoint:
    counts = amounts.masses()
    return OperatingPoint(
        threshold=threshold,
        threshold_text=text,
        precision=PRECISION.estimate(amounts),
        recall=RECALL.estimate(amounts),
        f1=F1.estimate(amounts),
        fpr=FPR.estimate(amounts),
        tp=as_count(counts.tp),
        fp=as_count(counts.fp),
        fn=as_count(counts.fn),
        tn=as_count(counts.tn),
        flagged_share=float(counts.predicted / counts.rows),
        cost_per_row=_cost(counts, decision, None),
        restated=_restated(amounts, decision),
    )


def f1_peak(ranked: Ranked, decision: Decision | None, validate: bool = True) -> OperatingPoint:
    peak = _at(ranked, thresholds.best(thresholds.merits(ranked, thresholds.f1_merit)), decision)
    if not validate:
        return peak
    expected, as_good = thresholds.expected_f1(ranked, peak.f1), thresholds.as_good_range(ranked, peak.f1)
    return replace(peak, expected_f1=expected, as_good_range=as_good)


def alternatives(ranked: Ranked, options: DecisionOptions) -> dict[str, OperatingPoint]:
    decision = decision_of(options)
    floors = {"min_precision": options.min_precision, "min_recall": options.min_recall}
    points = {}
    if ranked.has_both:
        points["best_f1"] = f1_peak(ranked, decision)
        points["youden"] = _at(ranked, thresholds.best(thresholds.merits(ranked, thresholds.youden_merit)), decision)
        if decision.costs_given:
            points["min_cost"] = _least_cost(ranked, decision)
        if options.min_precision:
            points["min_precision"] = _precision_floor(ranked, options.min_precision, decision)
        if options.min_recall:
            found = _at(ranked, thresholds.most_precision(ranked, options.min_recall), decision)
            points["min_recall"] = replace(found, target=options.min_recall)
    else:
        points = {name: _unmet(floor, "only one class occurs") for name, floor in floors.items() if floor}
    if options.budget:
        points["budget"] = _within_budget(ranked, options.budget, decision)
    return points


def _at(ranked: Ranked, index: int, decision: Decision | None) -> OperatingPoint:
    text = thresholds.threshold_text_at(ranked, index)
    return point(ranked.amounts_at(index), float(ranked.lowest[index]), text, decision)


def _unmet(target: float, reason: str) -> OperatingPoint:
    nothing = Estimate.undefined(reason)
    return OperatingPoint(None, nothing, nothing, nothing, nothing, target=target, reason=reason)


def _least_cost(ranked: Ranked, decision: Decision) -> OperatingPoint:
    positives, negatives = ranked.tp[-1], ranked.fp[-1]
    counts = Counts(ranked.tp, ranked.fp, remainder(positives, ranked.tp), remainder(negatives, ranked.fp))
    costs = thresholds.cost_per_row(counts, decision.cost_fp, decision.cost_fn, decision.prevalence)
    index = thresholds.best(-costs)
    cheapest = _at(ranked, index, decision)
    if decision.cost_fn * (decision.prevalence or positives / (positives + negatives)) < costs[index] * (1 - 1e-12):
        return replace(cheapest, reason="flagging no row at all would cost less")
    return cheapest


def _precision_floor(ranked: Ranked, floor: float, decision: Decision) -> OperatingPoint:
    index = thresholds.most_recall(ranked, floor)
    if index is None:
        most = float((ranked.tp / (ranked.tp + ranked.fp)).max())
        return _unmet(floor, f"no threshold reaches a precision of {percent(floor)}; the most is {percent(most)}")
    return replace(_at(ranked, index, decision), target=floor)


def _within_budget(ranked: Ranked, share: float, decision: Decision) -> OperatingPoint:
    index = thresholds.most_flagged(ranked, share)
    if index is None:
        fewest = float((ranked.tp[0] + ranked.fp[0]) / (ranked.tp[-1] + ranked.fp[-1]))
        return _unmet(share, f"even the highest threshold flags {percent(fewest)} of rows")
    return replace(_at(ranked, index, decision), target=share)


def _cost(counts: Counts, decision: Decision | None, prevalence: float | None) -> float | None:
    if not decision or not decision.costs_given:
        return None
    return float(thresholds.cost_per_row(counts, decision.cost_fp, decision.cost_fn, prevalence))


def _restated(amounts: Counts, decision: Decision | None) -> Restated | None:
    recall, fpr = RECALL.estimate(amounts), FPR.estimate(amounts)
    if not decision or decision.prevalence is None or recall.value is None or fpr.value is None:
        return None
    share = decision.prevalence
    return Restated(
        precision=thresholds.predictive_value(recall, fpr, share, PRECISION.if_empty),
        npv=thresholds.predictive_value(SPECIFICITY.estimate(amounts), FNR.estimate(amounts), 1 - share, NPV.if_empty),
        flagged_share=share * recall.value + (1 - share) * fpr.value,
        cost_per_row=_cost(amounts.masses(), decision, share),
    )
