"""The one threshold to use: the best of those that meet every floor, budget and gate."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.gates.constraints import has_exact_bound, meets
from reportgen.analysis.gates.evaluate import Check
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.analysis.thresholds.tradeoff import FLOOR_RATES
from reportgen.result.base import Estimate
from reportgen.result.model import Aim, ModelResult, OperatingPoint, Recommendation
from reportgen.stats import thresholds as choices

_F1_GAIN, _COST_SAVING = 0.05, 0.1


def recommend(model: ModelResult, found: Thresholds, checks: Sequence[Check], flagging_all: float) -> Recommendation:
    """`flagging_all` is the F1 that takes no model."""
    now, (floors, unsafe) = model.operating_points["in_use"], kept_floors(found)
    gates = [(each, met) for each in checks if (met := meets(each, found)) is not None]
    objective, values = objective_of(found, list(floors))
    outline = _outline(objective, tuple(floors), unsafe, [each for each, _ in gates])
    in_use = -1 if now.threshold is None else int(found.chooser.ranked.last_flagged(now.threshold))
    may_stay = not outline.failing and all(in_use >= 0 and met[in_use] for met in floors.values())
    allowed = meeting_all(len(values), [*floors.values(), *(met for _, met in gates)])
    if not allowed.any():
        return replace(outline, point=now) if may_stay else outline
    other, gains = _best_allowed(model, found, objective, np.where(allowed, values, -np.inf), flagging_all)
    is_same = (other.tp, other.fp) == (now.tp, now.fp) and now.threshold is not None
    # A floor asks for a threshold. Otherwise the one in use stays, unless it fails or is clearly beaten.
    asks_for_one = bool(floors) and objective != "cost"
    if may_stay and (is_same or not (gains or asks_for_one)):
        return replace(outline, point=now)
    return replace(outline, point=other, changes=True, gains=gains)


def _outline(objective: Aim, floors: tuple[str, ...], unsafe: tuple[str, ...], checks: list[Check]) -> Recommendation:
    gates = tuple(each.rule.text for each in checks)
    failing = tuple(each.rule.text for each in checks if not each.gate.passed)
    approximate = any(each.rule.bound != "value" and not has_exact_bound(each.rule) for each in checks)
    return Recommendation(None, objective, floors, gates, unsafe=unsafe, failing=failing, approximate=approximate)


def _best_allowed(
    model: ModelResult, found: Thresholds, objective: Aim, values: np.ndarray, flagging_all: float
) -> tuple[OperatingPoint, bool]:
    """Returns the point with the largest of the `values`, and whether it clearly gains on the one in use."""
    now, best = model.operating_points["in_use"], choices.best(values)
    if objective == "f1":
        peak = model.operating_points["best_f1"] if np.isfinite(values).all() else found.peak(best)
        return peak, not found.options.prevalence and _raises_f1(now, peak, flagging_all)
    other = found.at(best)
    return other, objective == "cost" and _saves_cost(found, now, other, model.metrics["cost"])


def meeting_all(thresholds: int, constraints: Iterable[np.ndarray]) -> np.ndarray:
    return np.logical_and.reduce([np.ones(thresholds, bool), *constraints])


def kept_floors(found: Thresholds, just_met: Collection[str] = ()) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
    """Which thresholds keep each floor and the budget, and the floors that can be kept on these rows only."""
    options, ranked = found.options, found.chooser.ranked
    floors = {name: found.safe_for(name) for name in FLOOR_RATES if getattr(options, name)}
    unsafe = tuple(name for name, safe in floors.items() if name in just_met or not safe.any())
    if not meeting_all(len(ranked.lowest), floors.values()).any():
        unsafe = tuple(floors)
    for name in unsafe:
        rates = FLOOR_RATES[name].at_thresholds(ranked.amounts().masses())
        floors[name] = rates >= found.chooser.floor(name) - choices.ROUNDING
    if options.budget:
        floors["budget"] = found.chooser.within(options.budget)
    return floors, unsafe


def objective_of(found: Thresholds, floors: list[str]) -> tuple[Aim, np.ndarray]:
    ranked = found.chooser.ranked
    if found.decision.costs_given:
        return "cost", -found.chooser.costs.per_row()
    if floors == ["min_recall"]:
        return "precision", ranked.tp / (ranked.tp + ranked.fp)
    if floors and "min_recall" not in floors:
        return "recall", ranked.tp
    return "f1", choices.objectives(ranked, choices.f1_objective)


def _raises_f1(now: OperatingPoint, peak: OperatingPoint, flagging_all: float) -> bool:
    to_beat, expected = max(now.f1.value or 0, flagging_all), peak.expected_f1
    return bool(expected and (expected.value or 0) - to_beat >= _F1_GAIN and (expected.low or 0) > to_beat)


def _saves_cost(found: Thresholds, now: OperatingPoint, other: OperatingPoint, cost: Estimate) -> bool:
    before, after = ((each.restated or each).cost_per_row or 0 for each in (now, other))
    if before - after < _COST_SAVING * before:
        return False
    if now.threshold is None or other.threshold is None:  # predicted labels that no threshold gives
        return after < (cost.low or 0)
    ranked = found.judged.ranked
    old, new = ranked.last_flagged([now.threshold, other.threshold])
    return found.judged.costs.saves(old, new, found.cost_inflation)
