"""Flagging a row where that is expected to save money, which takes probabilities and costs that differ by row."""

import dataclasses

from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.rules.saving import SAVING_MATTERS, cheapest_threshold, is_clear, saving_of
from reportgen.analysis.thresholds.operating_points import Thresholds, point
from reportgen.analysis.thresholds.tradeoff import Tradeoff
from reportgen.result.model import OperatingPoint
from reportgen.rows.predictions import Predictions


def expected_cost(found: Thresholds, figures: Figures, predictions: Predictions) -> tuple[OperatingPoint, Rule] | None:
    """Returns None where the model or the costs do not allow the rule, or no cut of it keeps the targets."""
    census, plan, model = figures.census, figures.plan, found.model
    judged, choosing = (each.models[model].by_saving for each in (census, census.validation or census))
    if not judged or not choosing or census.costs_betray_the_truth or not found.judged.ranked.has_both:
        return None
    by_saving = dataclasses.replace(
        found,
        judged=Tradeoff.of(judged, plan.options),
        chooser=Tradeoff.of(choosing, plan.options),
        grid=None,
        in_use=figures.of(model).amounts.at(1),
    )
    rule = plan.models[model].rule
    if rule.least_saving is None:
        cut = by_saving.chooser.least_saving(by_saving.allowed, by_saving.judged.ranked)
        rule = Rule(model, "operating-point", point="expected_cost", least_saving=cut, costs=plan.costs)
    if rule.least_saving is None:
        return None
    ranked = by_saving.judged.ranked
    index = int(ranked.last_flagged(rule.least_saving))
    totals, padded = by_saving.judged.costs.totals(index), ranked.padded_amounts_at(index)
    own = point(ranked.amounts_at(index), None, None, found.decision, totals, by_saving.in_use, padded)
    own, (single, cost) = replace(own, least_saving=rule.least_saving), cheapest_threshold(found)
    if -own.merit("cost") > (1 - SAVING_MATTERS) * cost:
        return own, rule
    saving = saving_of(rule, single, predictions, plan)
    return replace(own, saving=saving, saves=is_clear(saving, cost)), rule
