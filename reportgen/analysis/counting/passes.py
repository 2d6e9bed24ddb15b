"""The first two passes over the rows: the census, and then the outcomes."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from reportgen.analysis.counting.census import Census, check_weights, count_census
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.outcomes import count_outcomes
from reportgen.analysis.counting.plan import Plan, make_plan
from reportgen.analysis.thresholds.costs import Costs, metric_of
from reportgen.analysis.thresholds.in_use import choose_rules
from reportgen.options import DecisionOptions
from reportgen.rows.predictions import Predictions
from reportgen.stats.metrics.metric import MetricSet


def take_census(predictions: Predictions, options: DecisionOptions) -> Census:
    return predictions.reduce(partial(count_census, predictions.description, options))


def planned(
    predictions: Predictions, metrics: MetricSet, options: DecisionOptions, validation: Predictions | None = None
) -> tuple[Plan, Census]:
    """Returns what to count, and the census that it was decided from. `validation` rows choose the thresholds."""
    description, census = predictions.description, take_census(predictions, options)
    check_weights(census)
    choosing = take_census(validation, options) if validation and description.task == "binary" else None
    census = replace(census, validation=choosing) if choosing and choosing.class_rows.all() else census
    if Costs.of(options).given:
        metrics = metrics.including(metric_of(census.stakes, census.classes[0], options.prevalence))
    offered = metrics.for_task(description.task, len(description.classes))
    rules = choose_rules(description, census, options)
    return make_plan(description, offered, rules, census, options), census


def count(predictions: Predictions, plan: Plan, census: Census) -> Figures:
    """Returns the figures on all rows and in each group, without what only influence values can show."""
    figures = Figures(plan, census, predictions.reduce(partial(count_outcomes, plan)))
    columns = range(len(plan.description.slice_columns))
    return figures.including([None, *(group for column in columns for group in figures.groups(column).values())])


def recount(rows: Predictions, plan: Plan, names: Collection[str] | None = None) -> Figures:
    """Returns the overall figures of other rows, or of the same under other weights, by the rules that were chosen."""
    census = take_census(rows, plan.options)
    return count(rows, plan.beside(rows.description, census, names), census)
