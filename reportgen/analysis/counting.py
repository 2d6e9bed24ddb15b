"""The passes over the rows, in order: the census, the screen of pairs, the outcomes, and the influence values."""

from dataclasses import dataclass
from functools import partial

from reportgen.analysis.census import Census, check_weights, count_census
from reportgen.analysis.choosing import Tradeoff
from reportgen.analysis.costs import Costs, decision_of, metric_of
from reportgen.analysis.influences import Measured, measure
from reportgen.analysis.model_result import Counted
from reportgen.analysis.operating_points import Thresholds
from reportgen.analysis.outcomes import Tallies, count_outcomes
from reportgen.analysis.pairs import Screen, screen_pairs
from reportgen.analysis.plan import Plan, make_plan
from reportgen.analysis.samples import subsets_of
from reportgen.options import DecisionOptions
from reportgen.result.document import Decision
from reportgen.rows.crossing import with_columns
from reportgen.rows.predictions import Description, Predictions
from reportgen.stats.metrics.metric import MetricSet


@dataclass(frozen=True)
class Counting:
    predictions: Predictions  # with the pairs of columns that the screen suspects
    plan: Plan
    census: Census
    screen: Screen
    tallies: Tallies
    measured: Measured
    models: list[Counted]
    decision: Decision | None  # binary
    is_validated: bool  # other rows than these chose the thresholds


def count(
    predictions: Predictions,
    validation: Predictions | None,
    metrics: MetricSet,
    options: DecisionOptions,
    pair: tuple[int, int] | None,
) -> Counting:
    description, costs = predictions.description, Costs.of(options)
    census = predictions.reduce(partial(count_census, description, costs))
    check_weights(census)
    choosing = _choosing(description, costs, validation) or census
    if costs.given:
        metrics = metrics.including(metric_of(census.stakes, census.classes[0], options.prevalence))
    offered = metrics.for_task(description.task, len(description.classes))
    plan = make_plan(description, offered, census, choosing, options, pair)
    screen = screen_pairs(predictions, plan, census)
    if screen.suspects:
        predictions = with_columns(predictions, screen.suspects)
        plan = make_plan(predictions.description, offered, census, choosing, options, pair)
    tallies = predictions.reduce(partial(count_outcomes, plan))
    measured = measure(predictions, plan, census, tallies, subsets_of(plan, census, tallies))

    decision, is_validated = None, choosing is not census
    if description.task == "binary":
        validation_rows = round(choosing.class_rows.sum()) if is_validated else None
        decision = decision_of(costs, census.stakes, census.classes[0], options.prevalence, validation_rows)
    models = [
        Counted(
            plan.models[at],
            census.models[at],
            tallies.models[at],
            measured.subsets[None].of(at),
            measured.ladders.get(at),
            _thresholds(plan, at, (census, choosing), measured, decision, options),
        )
        for at in range(len(plan.models))
    ]
    return Counting(predictions, plan, census, screen, tallies, measured, models, decision, is_validated)


def _choosing(description: Description, costs: Costs, validation: Predictions | None) -> Census | None:
    """The validation rows' census, where they can choose a threshold."""
    if not validation or description.task != "binary":
        return None
    census = validation.reduce(partial(count_census, description, costs))
    return census if census.class_rows.all() else None


def _thresholds(
    plan: Plan,
    model: int,
    censuses: tuple[Census, Census],
    measured: Measured,
    decision: Decision | None,
    options: DecisionOptions,
) -> Thresholds | None:
    own, choosing = (census.models[model] for census in censuses)
    if not decision or not own.pooled:
        return None
    judged = Tradeoff.of(own, plan.costs, options.prevalence)
    chooser = judged if choosing is own else Tradeoff.of(choosing, plan.costs, options.prevalence)
    inflation = measured.subsets[None].of(model).variance("cost").design.inflation if plan.costs.given else 1.0
    return Thresholds(judged, chooser, measured.ladders.get(model), decision, options, inflation)
