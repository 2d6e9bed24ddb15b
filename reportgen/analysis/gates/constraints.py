"""Which other thresholds would meet a gate."""

import numpy as np

from reportgen.analysis.counting.figures import Subset
from reportgen.analysis.gates.evaluate import Case, Check
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.options.decision import GateRule
from reportgen.result.base import Estimate
from reportgen.stats.calibration import at_prevalence
from reportgen.stats.confusion import Counts
from reportgen.stats.disparity import apart, square_and_add
from reportgen.stats.estimates import class_rate
from reportgen.stats.metrics.rates import CLASS_RATES

_ENDS = "value", "low", "high"


def has_exact_bound(rule: GateRule) -> bool:
    """Any other margin of error is taken to stay as it is at the threshold in use."""
    return not rule.contrast and not rule.column and rule.metric in CLASS_RATES


def meets(check: Check, found: Thresholds) -> np.ndarray | None:
    """Returns whether each threshold meets the gate on the judged rows; None where none is known to bear on it."""
    observed = [_observed(check, case, found) for case in check.cases if case.is_judged]
    met = [check.rule.holds(each[_ENDS.index(check.rule.bound)]) for each in observed if each is not None]
    return np.logical_and.reduce(met) if met else None


def _observed(check: Check, case: Case, found: Thresholds) -> np.ndarray | None:
    """Returns the value, the low end and the high end at each threshold."""
    rule, own = check.rule, _at_thresholds(check, case.subset, case.of_class, found)
    if own is None or (rule.of_class and case.of_class is None):
        return None
    if check.reference:
        other, as_ratio = _at_thresholds(check, check.reference, case.of_class, found), rule.contrast == "ratio"
        return None if other is None else apart(square_and_add(own, other, as_ratio), as_ratio)
    if not rule.contrast:
        return own
    difference, now = (
        check.figure(case),
        check.figures.of(check.model, case.subset).estimate(rule.metric, case.of_class),
    )
    if difference.low is None or difference.value is None or now.value is None:
        return None
    return _with_margins(own[0] - (now.value - difference.value), difference)


def _at_thresholds(check: Check, subset: Subset, of_class: int | None, found: Thresholds) -> np.ndarray | None:
    rule, own = check.rule, check.figures.of(check.model, subset)
    if not own.has(rule.metric, of_class) or not own.sample.rankings:
        return None
    formula, ranked = class_rate(rule.metric, of_class) or own.metrics[rule.metric].formula, own.sample.rankings[0]
    index = ranked.last_flagged(found.chooser.ranked.lowest)
    amounts = Counts(*ranked.amounts(index)[:: -1 if of_class == 0 else 1])
    is_cost = rule.metric == "cost" and found.decision.costs_given and not subset
    values = found.judged.costs.per_row(index) if is_cost else formula.at_thresholds(amounts.masses())
    if values is None:
        return None
    if rule.bound != "value" and has_exact_bound(rule):
        ends = np.stack([values, *formula.bounds_at_thresholds(amounts, own.amounts.at(int(of_class != 0)))])
    else:
        ends = _with_margins(values, own.estimate(rule.metric, of_class))
    factors = check.restating(of_class)
    return at_prevalence(ends.clip(0, 1), factors) if factors else ends


def _with_margins(values: np.ndarray, figure: Estimate) -> np.ndarray:
    ends = np.array([figure.value, figure.low, figure.high], float)
    return values + np.nan_to_num(ends - ends[0])[:, np.newaxis]
