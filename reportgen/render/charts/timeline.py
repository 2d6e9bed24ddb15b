"""The candidate along the periods of --time."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from reportgen.render.charts.canvas import LARGE, SMALL, Drawing, Key, end_ticks, time_axes
from reportgen.render.charts.marks import REFERENCE, band, ends
from reportgen.render.palette import ACCENT, ALERT, FAINT, GREY
from reportgen.render.text import figure
from reportgen.render.views.evidence import deciding_metric
from reportgen.result.base import Estimate
from reportgen.result.document import Result
from reportgen.result.timeline import Timeline
from reportgen.wording import count, percent, quoted, shortened


def timeline_charts(result: Result) -> list[Drawing]:
    """The headline figures, then the class's share and the volume."""
    timeline = result.timeline
    if not timeline or len(timeline.periods) < 2:
        return []
    figures = (_metric(result, timeline, name, SMALL) for name in result.headline_metrics)
    return [*filter(None, figures), *_share(timeline), _volume(timeline)]


def leading_timeline_charts(result: Result) -> list[Drawing]:
    """The first figure that gets worse, large enough to stand alone."""
    timeline = result.timeline
    if not timeline or not timeline.courses:
        return []
    course = max(timeline.courses, key=lambda each: (each.flagged, each.metric == deciding_metric(result)))
    found = _metric(result, timeline, course.metric, LARGE)
    if not found:
        return []
    caption = f"{found.caption} The band is the 95% interval, and the dashed line the trend."
    return [
        replace(found, name="time", title=f"{found.title} by {timeline.unit}", caption=caption, enlarges=found.name)
    ]


def _period_axes(timeline: Timeline, size: tuple[int, int] = SMALL, is_share: bool = False) -> Axes:
    axes = time_axes(last := len(timeline.periods) - 1, size, is_share)
    end_ticks(axes, 0, last, [shortened(timeline.periods[at].value, 14) for at in (0, last)])
    return axes


def _plot(timeline: Timeline, known: Mapping[int, Estimate], is_share: bool, size: tuple[int, int] = SMALL) -> Axes:
    """A period without a figure leaves a gap, and one that lacks labels is hollow."""
    axes, places = _period_axes(timeline, size, is_share), np.arange(len(timeline.periods))
    values, lows, highs = ends(map(known.get, range(len(places))))
    band(axes, places, lows, highs)
    axes.plot(places, values, "o-", color=ACCENT, ms=2.6, mew=0, lw=1.1)
    lacking = [at for at, each in enumerate(timeline.periods) if each.incomplete]
    axes.plot(lacking, values[lacking], "o", ms=3.8, mfc="white", mec=ACCENT, mew=0.8)
    return axes


def _metric(result: Result, timeline: Timeline, name: str, size: tuple[int, int]) -> Drawing | None:
    slices = {e.value: e for e in result.slices if (e.column, e.model) == (timeline.column, result.candidate)}
    known = {
        at: found
        for at, period in enumerate(timeline.periods)
        if period.value in slices and (found := slices[period.value].metrics.get(name)) and found.value is not None
    }
    if len(known) < 2:
        return None
    info = result.info(name)
    axes, caption = _plot(timeline, known, info.is_share, size), "Too few rows to test for a trend."
    if course := next((each for each in timeline.courses if each.metric == name), None):
        span = [at for at, each in enumerate(timeline.periods) if each.value in (course.first, course.last)]
        (drawn,) = axes.plot(span, [course.start, course.end], **REFERENCE)
        drawn.set_color(ALERT if course.flagged else GREY)
        otherwise = "Moves with the class mix" if course.follows_mix else "No clear decline"
        reading = "Getting worse" if course.flagged else otherwise
        caption = f"{reading}: trend from {figure(course.start, info.is_share)} to {figure(course.end, info.is_share)}."
        if course.recovered and course.observed:
            caption = f"It was worse for a while, and is back at {figure(course.observed[1], info.is_share)}."
    return Drawing(f"time:{name}", axes, info.title, caption)


def _share(timeline: Timeline) -> list[Drawing]:
    known = {at: each.share for at, each in enumerate(timeline.periods) if each.share}
    values = [each.value or 0 for each in known.values()]
    if len(known) < 2:
        return []
    axes = _plot(timeline, known, is_share=True)
    axes.set_ylim(bottom=0)
    caption = f"Between {percent(min(values))} and {percent(max(values))} of the labelled rows."
    return [Drawing("time:class_share", axes, f"Share of {quoted(shortened(timeline.of_class, 20))}", caption)]


def _volume(timeline: Timeline) -> Drawing:
    axes, places = _period_axes(timeline), range(len(timeline.periods))
    rows, unlabelled = ([getattr(each, name) for each in timeline.periods] for name in ("rows", "unlabelled"))
    axes.bar(places, rows, 0.7, color=GREY, linewidth=0)
    axes.bar(places, unlabelled, 0.7, rows, color=FAINT, linewidth=0)
    axes.set_xlim(-0.6, len(rows) - 0.4)
    key = [Key("labelled", GREY), Key("no label", FAINT)] if any(unlabelled) else []
    span = " to ".join(dict.fromkeys([count(min(rows)), count(max(rows))]))
    caption = f"{span} labelled rows in a {timeline.unit}."
    return Drawing("time:rows", axes, "Rows", caption, key)
