"""The first two passes over the rows: the census, and then the outcomes."""

from collections.abc import Collection
from functools import partial

from reportgen.analysis.counting.census import Census, count_census
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.outcomes import count_outcomes
from reportgen.analysis.counting.plan import Plan
from reportgen.options import DecisionOptions
from reportgen.rows.predictions import Predictions


def take_census(predictions: Predictions, options: DecisionOptions) -> Census:
    return predictions.reduce(partial(count_census, predictions.description, options))


def count(predictions: Predictions, plan: Plan, census: Census) -> Figures:
    """Returns the figures on all rows and in each group, without what only influence values can show."""
    figures = Figures(plan, census, predictions.reduce(partial(count_outcomes, plan)))
    columns = range(len(plan.description.slice_columns))
    return figures.including([None, *(group for column in columns for group in figures.groups(column).values())])


def recount(rows: Predictions, plan: Plan, names: Collection[str] | None = None) -> Figures:
    """Returns the overall figures of other rows, or of the same under other weights, by the rules that were chosen."""
    census = take_census(rows, plan.options)
    return count(rows, plan.beside(rows.description, census, names), census)
