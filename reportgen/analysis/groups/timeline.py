"""The candidate along the periods of --time."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures
from reportgen.result.breakdown import Slice
from reportgen.result.fairness import BASE_RATE
from reportgen.result.timeline import Course, Period, Timeline
from reportgen.stats import trend
from reportgen.stats.drift import lacking_labels
from reportgen.stats.estimates import Estimates
from reportgen.stats.tally import effective_size
from reportgen.stats.trend import Point

_FEWEST_PERIODS, _MOST_CLASSES = 2, 6
_LATEST = 3
_COLLAPSE = 5  # times a decline that matters, since the latest periods get a second test

_Periods = dict[tuple[str, int], Estimates]  # by name and place


def timeline(figures: Figures, model: int, watched: Sequence[str]) -> Timeline | None:
    found = [(at, each, each.calendar) for at, each in enumerate(figures.description.slice_columns) if each.calendar]
    if not found:
        return None
    index, column, calendar = found[0]
    rows, groups, dated = figures.tallies.group_rows[index].sum(axis=1), figures.groups(index), len(calendar.unlabelled)
    usual, incomplete = lacking_labels(np.array(calendar.unlabelled, float), rows[:dated])
    classes = [1] if figures.description.task == "binary" else figures.largest_classes()[:_MOST_CLASSES] or [0]
    periods = []
    complete: _Periods = {}
    for at, name in enumerate(column.values[:dated]):
        own = figures.of(model, groups[name]) if name in groups else None
        share = own.estimate(BASE_RATE, classes[0]) if own else None
        periods.append(Period(name, round(rows[at]), calendar.unlabelled[at], bool(incomplete[at]), share))
        complete |= {(name, at): own} if own and not incomplete[at] else {}
    return Timeline(
        column=column.name,
        unit=calendar.unit,
        periods=tuple(periods),
        of_class=figures.plan.class_names[classes[0]],
        usual_unlabelled=usual,
        courses=_trends(figures.of(model), complete, watched, classes),
        undated=round(rows[dated:].sum()),
    )


def without_biased_tests(slices: Sequence[Slice], found: Timeline | None) -> tuple[Slice, ...]:
    """In a period that lacks many labels, a shortfall says more about those than about the model."""
    biased = {(found.column, each.value) for each in found.periods if each.incomplete} if found else set()
    return tuple(
        replace(each, weakness=None, shift=None, departures=()) if (each.column, each.value) in biased else each
        for each in slices
    )


def _trends(
    overall: Estimates, periods: _Periods, watched: Sequence[str], classes: Sequence[int]
) -> tuple[Course, ...]:
    courses = _courses(overall, periods, watched, classes)
    if len(periods) < 2 * _LATEST or any(each.flagged for each in courses):
        return tuple(courses)
    # An earlier rise can hide a collapse from the line through all periods.
    latest = _courses(overall, periods, watched, classes, latest=True)
    late = {each.metric: each for each in latest if each.flagged}
    return tuple(each if each.follows_mix else late.get(each.metric, each) for each in courses)


def _rows(own: Estimates) -> float:
    return float(effective_size(own.sample.confusion.amounts.rows[:, 0]))


def _points(periods: _Periods, name: str, of_class: int | None = None) -> list[Point]:
    return [
        Point(*period, value, own.variance(name, of_class), _rows(own))
        for period, own in periods.items()
        if own.has(name, of_class)
        and (name == BASE_RATE or own.can_judge(name))
        and (value := own.unclustered(name, of_class).value) is not None
    ]


def _courses(
    overall: Estimates, periods: _Periods, watched: Sequence[str], classes: Sequence[int], latest: bool = False
) -> list[Course]:
    if len(periods) < _FEWEST_PERIODS:
        return []
    judged, earlier = (dict(list(periods.items())[part]) for part in (slice(-_LATEST, None), slice(1 - _LATEST)))
    judged, earlier = (judged, earlier) if latest else (periods, {})
    lines = []
    for name in filter(overall.has, watched):  # a headline figure may be undefined for this model
        metric, points = overall.metrics[name], _points(judged, name)
        if metric.better != "neither" and len(points) >= _FEWEST_PERIODS:
            least = overall.variance(name).of_rows * _rows(overall)
            lines.append((name, metric.info, trend.line(points, metric.info, least, _points(earlier, name))))
    mix = [trend.line(_points(judged, BASE_RATE, each), before=_points(earlier, BASE_RATE, each)) for each in classes]
    return trend.judge(lines, mix, _COLLAPSE if latest else 1)
