"""The candidate along the periods of --time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.class_results import class_indices
from reportgen.analysis.outcomes import Tallies
from reportgen.analysis.samples import Place
from reportgen.analysis.slice_tests import can_judge
from reportgen.result.breakdown import Slice
from reportgen.result.timeline import Course, Period, Timeline
from reportgen.rows.predictions import Description
from reportgen.stats import course
from reportgen.stats.course import Point
from reportgen.stats.drift import lacking_labels
from reportgen.stats.figures import Figures, Subset
from reportgen.stats.metrics.rates import CLASS_SHARE
from reportgen.stats.tally import effective_size

_FEWEST_PERIODS, _MOST_CLASSES = 2, 6
_LATEST = 3
_COLLAPSE = 5  # times a decline that matters. So few periods cannot show how much periods usually scatter


def timeline(
    description: Description, tallies: Tallies, subsets: dict[Place, Subset], model: int, watched: Sequence[str]
) -> Timeline | None:
    found = [(at, each, each.calendar) for at, each in enumerate(description.slice_columns) if each.calendar]
    if not found:
        return None
    index, column, calendar = found[0]
    overall, indices, periods = subsets[None].of(model), class_indices(description), len(calendar.unlabelled)
    rows = tallies.group_rows[index].sum(axis=1)
    usual, incomplete = lacking_labels(np.array(calendar.unlabelled, float), rows[:periods])
    figures = {at: subsets[index, at].of(model) for at in range(periods) if (index, at) in subsets}
    sizes = overall.sample.confusion.counts.true
    largest = sorted(indices, key=lambda name: -sizes[indices[name]])[:_MOST_CLASSES]
    classes = [name for name in indices if indices[name] == 1] if description.task == "binary" else largest
    shares = {at: CLASS_SHARE.estimate(each.amounts.at(indices[classes[0]])) for at, each in figures.items()}
    complete = {(column.values[at], at): each for at, each in figures.items() if not incomplete[at]}
    along = partial(_courses, description, overall, watched=watched, classes=[indices[name] for name in classes])
    courses = along(complete)
    if len(complete) >= 2 * _LATEST and not any(each.flagged for each in courses):
        # An earlier rise can hide a collapse from the line through all periods.
        late = {
            each.metric: each
            for each in along(dict(list(complete.items())[-_LATEST:]), times=_COLLAPSE)
            if each.flagged
        }
        courses = [each if each.follows_mix else late.get(each.metric, each) for each in courses]
    return Timeline(
        column=column.name,
        unit=calendar.unit,
        periods=tuple(
            Period(column.values[at], round(rows[at]), calendar.unlabelled[at], bool(incomplete[at]), shares.get(at))
            for at in range(periods)
        ),
        of_class=classes[0],
        usual_unlabelled=usual,
        courses=tuple(courses),
        undated=round(rows[periods:].sum()),
    )


def without_biased_tests(slices: Sequence[Slice], found: Timeline | None) -> tuple[Slice, ...]:
    """In a period that lacks many labels, a shortfall says more about those than about the model."""
    biased = {(found.column, each.value) for each in found.periods if each.incomplete} if found else set()
    return tuple(
        replace(each, weakness=None, shift=None, departures=()) if (each.column, each.value) in biased else each
        for each in slices
    )


def _rows(figures: Figures) -> float:
    return float(effective_size(figures.sample.confusion.amounts.rows[:, 0]))


def _courses(
    description: Description,
    overall: Figures,
    periods: dict[tuple[str, int], Figures],
    watched: Sequence[str],
    classes: Sequence[int],
    times: float = 1,
) -> list[Course]:
    if len(periods) < _FEWEST_PERIODS:
        return []
    lines = []
    for name in watched:
        metric = overall.metrics[name]
        points = [
            Point(*period, value, each.variance(name), _rows(each))
            for period, each in periods.items()
            if name in each.metrics
            and (value := each.fit(name).value) is not None
            and can_judge(each.sample.confusion.amounts, description.task == "binary", metric.formula)
        ]
        if len(points) >= _FEWEST_PERIODS and metric.better != "neither":
            lines.append((name, metric.info, course.line(points, overall.variance(name).of_rows * _rows(overall))))

    def share(period: tuple[str, int], figures: Figures, index: int) -> Point:
        amounts = figures.amounts.at(index)
        return Point(*period, CLASS_SHARE.estimate(amounts).value or 0, CLASS_SHARE.variance(amounts), _rows(figures))

    mix = [course.line([share(*each, index) for each in periods.items()]) for index in classes]
    return course.judge(lines, mix, times)
