"""A threshold for each label: its F1 peak."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.influences import with_influences
from reportgen.analysis.counting.passes import count, recount
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.counting.rule import NATURAL_THRESHOLD, Rule
from reportgen.result.base import Estimate
from reportgen.result.model import ModelResult, OperatingPoint
from reportgen.rows.predictions import Predictions
from reportgen.stats.intervals import estimate, margins
from reportgen.stats.ranking import Ranked
from reportgen.stats.thresholds import best, f1_objective, objectives, threshold_text_at

_GAIN_MATTERS = 0.05  # in micro F1


def with_label_peaks(predictions: Predictions, validation: Predictions | None, plan: Plan, census: Census) -> Plan:
    """Returns the plan with each threshold that was left open at its label's peak on the rows that choose."""
    if not any(np.isnan(model.rule.by_label).any() for model in plan.models):
        return plan
    figures, rules = recount(validation or predictions, plan, ["roc_auc"]), []
    for at, rule in enumerate(model.rule for model in plan.models):
        # Fewer digits flag the same of these rows, but not of others.
        peaks = _peaks(figures.of(at).sample.rankings, plan, at, shorten=not validation)
        cuts = tuple(peak if np.isnan(own) else own for own, peak in zip(rule.by_label, peaks, strict=False))
        rules.append(replace(rule, by_label=cuts))
    return plan.with_rules(rules, census)


def better_thresholds(
    figures: Figures, at: int, model: ModelResult, predictions: Predictions, validation: Predictions | None
) -> tuple[Rule, Estimate] | None:
    """Returns the labels' peaks, and the micro F1 to expect of them on new data, where that is clearly higher."""
    plan, now = figures.plan, model.metrics["micro_f1"].value
    peaks = [own.best_f1 for own in model.per_class.values() if own.best_f1]
    if now is None or not peaks or model.threshold_point or not (validation or plan.is_dense):
        return None
    hits, misses = (np.array([[each.tp, (each.fp or 0) + (each.fn or 0)] for each in peaks], float)).T
    if 2 * hits.sum() / (2 * hits + misses).sum() < now + _GAIN_MATTERS:  # even with hindsight
        return None
    rankings = (recount(validation, plan, ["roc_auc"]) if validation else figures).of(at).sample.rankings
    rule = Rule(at, "option", by_label=_peaks(rankings, plan, at, shorten=True))
    found = _micro_f1_under(rule, figures, predictions)
    assert found.value is not None
    value, (down, up) = found.value, margins(found)
    value -= 0 if validation else _optimism(peaks, 2 * hits + misses)
    if value - now < _GAIN_MATTERS or value - down <= now:
        return None
    expected = estimate(value, value - down, value + up, "cross-validated choice of thresholds")
    return rule, found if validation else expected


def _optimism(peaks: Sequence[OperatingPoint], weights: np.ndarray) -> float:
    """Micro F1 is the labels' F1, weighted by 2TP + FP + FN, and so is its optimism."""
    own = [(each.f1.value or 0) - ((each.expected_f1 or each.f1).value or 0) for each in peaks]
    return float(np.average(own, weights=weights))


def _micro_f1_under(rule: Rule, figures: Figures, predictions: Predictions) -> Estimate:
    plan, census = figures.plan, figures.census
    rules = [rule if each.rule.model == rule.model else each.rule for each in plan.models]
    own = plan.with_rules(rules, census).beside(plan.description, census, ["micro_f1"])
    return with_influences(predictions, count(predictions, own, census)).of(rule.model).estimate("micro_f1")


def _peaks(rankings: Sequence[Ranked], plan: Plan, model: int, *, shorten: bool) -> tuple[float, ...]:
    """A label that these rows never or always have takes the natural threshold, or else their top or bottom score."""

    def peak(ranked: Ranked) -> float:
        if not ranked.has_both and (natural := NATURAL_THRESHOLD.get(plan.models[model].info.scale or "")) is not None:
            return natural
        cut = float(ranked.lowest[best(objectives(ranked, f1_objective))])
        return float(threshold_text_at(cut, ranked)) if shorten else cut

    return tuple(map(peak, rankings))
