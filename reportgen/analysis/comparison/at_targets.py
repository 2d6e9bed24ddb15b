"""Each model at its best threshold for what was asked, and not only at the one in use."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.analysis.thresholds.tradeoff import FLOOR_RATES
from reportgen.result.model import Aim, OperatingPoint, Retuned
from reportgen.stats import thresholds as choices
from reportgen.stats.metrics.rates import CLASS_RATES
from reportgen.stats.variance import Z

_RATE_MATTERS, _COST_MATTERS = 0.02, 0.03
_BUDGET_SLACK = 1.1  # on other rows than the choosing ones


class _Best(NamedTuple):
    point: OperatingPoint | None
    is_short: bool = False  # of a target, on the judged rows
    value: float = -np.inf  # of the objective; higher is better
    at_least: float = -np.inf
    at_most: float = -np.inf


def at_targets(thresholds: Mapping[int, Thresholds], pair: tuple[int, int] | None) -> Retuned | None:
    usable = {at: own for at, own in thresholds.items() if own.judged.ranked.has_both and own.chooser.ranked.has_both}
    # A model that flags by expected cost has no threshold to move.
    if not pair or not set(pair) <= usable.keys() or any(own.named == "expected_cost" for own in usable.values()):
        return None
    return _retuned({own.info.name: own for own in usable.values()}, *(usable[at].info.name for at in pair))


def _retuned(models: Mapping[str, Thresholds], reference: str, candidate: str) -> Retuned:
    """One model is better only where the least that it achieves is more than the most that the other may."""
    # All meet the same floor: where one of the two cannot keep it safely, the others need not either.
    just_met = {floor for name in (reference, candidate) for floor in models[name].kept_floors()[1]}
    kept = {name: found.kept_floors(just_met)[0] for name, found in models.items()}
    aim, floors = models[candidate].aim(kept[candidate]), tuple(kept[candidate])
    best = {name: _best(found, aim, kept[name]) for name, found in models.items()}

    def beats(ahead: _Best, behind: _Best) -> bool:
        matters = _COST_MATTERS * abs(ahead.value) if aim == "cost" else _RATE_MATTERS
        is_clear = ahead.at_least > behind.at_most and ahead.value - behind.value >= matters
        return bool(floors and ahead.point) and not ahead.is_short and is_clear

    old, new = best[reference], best[candidate]
    judgement: Literal["better", "worse"] | None = "better" if beats(new, old) else "worse" if beats(old, new) else None
    order = sorted(best, key=lambda name: (best[name].is_short, -best[name].value))
    return Retuned(
        objective=aim,
        floors=floors,
        points={name: (own := best[name].point) and UsersScale(models[name].info).point(own) for name in order},
        short=tuple(name for name in order if best[name].is_short),
        leaders=tuple(name for name in order if not any(beats(other, best[name]) for other in best.values())),
        judgement=judgement,
    )


def _best(found: Thresholds, aim: Aim, floors: Mapping[str, np.ndarray]) -> _Best:
    allowed = found.chooser.meeting_all(floors.values())
    index = found.chooser.best(aim, allowed)
    point = found.at(index) if allowed.any() else None
    if not floors:
        return _Best(point, value=point.merit(aim) if point else -np.inf)
    (low, high), (surely, just, maybe) = _bounds(found, aim, index), _keeping(found, index)
    at_least, at_most = (float(np.nanmax(np.where(*pair, -np.inf))) for pair in [(surely, low), (maybe, high)])
    if not point:
        return _Best(None, at_most=at_most)
    at = found.judged.ranked.last_flagged(point.threshold)
    if at >= 0 and not maybe[at]:  # what the validation rows chose fails on the test rows
        return _Best(point, is_short=True)
    return _Best(point, at < 0 or not just[at], point.merit(aim), at_least, at_most)


def _bounds(found: Thresholds, aim: Aim, index: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the objective, at each threshold of the judged rows."""
    if aim != "cost":
        return CLASS_RATES[aim].bounds_at_thresholds(found.judged.ranked.amounts(), found.nearby(index))
    cost, margin = found.judged.costs.per_row(), Z * found.judged.costs.standard_errors(found.cost_inflation)
    return -cost - margin, -cost + margin


def _keeping(found: Thresholds, index: int) -> np.ndarray:
    """Where a floor is crossed is uncertain too. The thresholds that keep the targets surely, just, and maybe."""
    judged, options = found.judged, found.options
    amounts, keeps = judged.ranked.amounts(), np.ones((3, len(judged.ranked.lowest)), bool)
    for name, rate in FLOOR_RATES.items():
        if getattr(options, name):
            least, most = rate.bounds_at_thresholds(amounts, found.nearby(index))
            rates = np.array([least, rate.at_thresholds(amounts.masses()), most])
            keeps &= rates >= judged.floor(name) - choices.ROUNDING
    if options.budget:
        keeps &= judged.within(options.budget * (1 if found.chooser is judged else _BUDGET_SLACK))
    return keeps
