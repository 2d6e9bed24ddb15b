"""The one threshold to use: the best of those that meet every floor, budget and gate."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.gates.constraints import has_exact_bound, meets
from reportgen.analysis.gates.evaluate import Check
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.result.base import Estimate
from reportgen.result.model import Aim, ModelResult, OperatingPoint, Recommendation

_F1_GAIN, _COST_SAVING = 0.05, 0.1


def recommend(model: ModelResult, found: Thresholds, checks: Sequence[Check], flagging_all: float) -> Recommendation:
    """`flagging_all` is the F1 that takes no model."""
    now, (floors, unsafe) = model.operating_points["in_use"], found.kept_floors()
    gates = [(each, met) for each in checks if (met := meets(each, found)) is not None]
    objective = found.aim(floors)
    outline = _outline(objective, tuple(floors), unsafe, [each for each, _ in gates])
    in_use = -1 if now.threshold is None else int(found.chooser.ranked.last_flagged(now.threshold))
    may_stay = not outline.failing and all(in_use >= 0 and met[in_use] for met in floors.values())
    allowed = found.chooser.meeting_all([*floors.values(), *(met for _, met in gates)])
    if not allowed.any():
        return replace(outline, point=now) if may_stay else outline
    other, gains = _best_allowed(model, found, objective, allowed, flagging_all)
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
    model: ModelResult, found: Thresholds, objective: Aim, allowed: np.ndarray, flagging_all: float
) -> tuple[OperatingPoint, bool]:
    """Returns the best of the `allowed` points, and whether it clearly gains on the one in use."""
    now, best = model.operating_points["in_use"], found.chooser.best(objective, allowed)
    if objective == "f1":
        peak = model.operating_points["best_f1"] if allowed.all() else found.peak(best)
        return peak, not found.options.prevalence and _raises_f1(now, peak, flagging_all)
    other = found.at(best)
    return other, objective == "cost" and _saves_cost(found, now, other, model.metrics["cost"])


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
