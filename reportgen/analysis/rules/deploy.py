"""Each model's other rules, and the one rule to deploy for the candidate."""

from typing import NamedTuple

from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.rules.expected_cost import expected_cost
from reportgen.analysis.rules.per_label import better_thresholds
from reportgen.analysis.rules.review_band import review_band
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.result.model import ModelResult, Recommendation
from reportgen.result.rules import DecisionRule
from reportgen.rows.predictions import OtherRows, Predictions


class Deployed(NamedTuple):
    record: DecisionRule
    rule: Rule


def with_cost_rules(
    model: ModelResult, found: Thresholds, figures: Figures, budget: float | None, predictions: Predictions
) -> tuple[ModelResult, Deployed | None]:
    """Returns the model with its review band and its rule of expected cost, and the cheaper, if it clearly saves."""
    options = []
    if expected := expected_cost(found, figures, predictions):
        point, is_in_use = expected[0], model.threshold_point == "expected_cost"
        model = replace(model, operating_points=model.operating_points | {"expected_cost": point})
        if point.saves or is_in_use:
            record = DecisionRule("expected-cost", not is_in_use, least_saving=point.least_saving)
            options.append((-point.merit("cost"), Deployed(record, expected[1])))
    if banded := review_band(found, figures.plan, budget, predictions):
        band, model = banded[0], replace(model, review_band=banded[0])
        if band.saves:
            record = DecisionRule("review-band", True, low=band.low, high=band.high)
            options.append((band.cost_per_row, Deployed(record, banded[1])))
    return model, min(options, key=lambda each: each[0])[1] if options else None


def rule_to_deploy(
    model: ModelResult,
    at: int,
    by_cost: Deployed | None,
    advised: Recommendation | None,
    figures: Figures,
    predictions: Predictions,
    others: OtherRows,
) -> Deployed | None:
    """Returns None where there is nothing to choose, or no rule meets what was asked."""
    in_use, names = figures.plan.models[at].rule, figures.plan.class_names
    if model.abstention:
        safe = model.abstention.safe_threshold
        return None if safe is None else Deployed(DecisionRule("abstention", False, safe), in_use)
    if figures.description.task == "multilabel":
        if better := better_thresholds(figures, at, model, predictions, others.validation):
            cuts = dict(zip(names, better[0].by_label, strict=True))
            return Deployed(DecisionRule("per-label", True, thresholds=cuts, micro_f1=better[1]), better[0])
        record = DecisionRule("per-label", False, thresholds=model.thresholds)
        return Deployed(record, in_use) if model.thresholds else None
    # Only for a threshold is it known whether a rule that is not in use would keep the gates.
    if by_cost and not (
        advised and advised.gates and by_cost.record.kind == "expected-cost" and by_cost.record.changes
    ):
        return by_cost
    if not advised or not advised.point or (cut := advised.point.threshold) is None:
        return None
    on_their_scale = UsersScale(figures.description.models[at]).score(cut)
    return Deployed(DecisionRule("threshold", advised.changes, on_their_scale), Rule(at, "option", cut))
