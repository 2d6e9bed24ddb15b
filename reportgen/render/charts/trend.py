"""This run among the earlier ones."""

from collections.abc import Sequence
from datetime import datetime

from matplotlib.axes import Axes

from reportgen.render.charts.canvas import REFERENCE, THIRD, Chart, Key, finish, label, mark, new_axes, percent_tick
from reportgen.render.palette import ACCENT, ALERT, SERIES
from reportgen.render.text import MONTHS, figure
from reportgen.result.base import MetricInfo
from reportgen.result.document import Result
from reportgen.result.review import Shift, Trend, TrendRun
from reportgen.wording import number, percent, quoted, short_names

_SIZE = (THIRD[0], 100)
_MOST_RUNS = 90
_FEW_RUNS = 20
_MOST_CLASSES = 5


def trend_charts(result: Result) -> list[Chart]:
    """The watched metrics, those that dropped first; then the class mix and the scores."""
    trend = result.trend
    if trend is None or len(trend.runs) < 2:
        return []
    runs = trend.runs[-_MOST_RUNS:]
    drops = {shift.subject: shift for shift in trend.shifts if shift.code == "metric-drop"}
    names = [name for name, estimate in runs[-1].metrics.items() if estimate.value is not None]
    names.sort(key=lambda name: not (name in drops and drops[name].flagged))
    charts = [_metric(result.glossary[name], name, runs, drops.get(name)) for name in names]
    charts.append(_class_mix(result, runs, trend))
    if runs[-1].score_quantiles:
        charts.append(_scores(runs, trend))
    return charts


def _run_axes(runs: Sequence[TrendRun]) -> Axes:
    """The chart's title names the upright axis, and the dates the other."""
    axes = new_axes("", "", _SIZE, left=27, right=14)
    axes.locator_params(axis="y", nbins=4)
    last = len(runs) - 1
    moments = [datetime.fromisoformat(run.created) for run in runs]
    one_day = moments[0].date() == moments[-1].date()
    places = sorted({0, last // 2 if last % 2 == 0 or last > 8 else 0, last})
    texts = [
        f"{moments[place]:%H:%M}" if one_day else f"{moments[place].day} {MONTHS[moments[place].month - 1]}"
        for place in places[:-1]
    ]
    axes.set_xticks(places, [*texts, "this run"])
    axes.set_xlim(-0.06 * last, 1.06 * last)
    return axes


def _metric(info: MetricInfo, name: str, runs: Sequence[TrendRun], shift: Shift | None) -> Chart:
    known = {place: run.metrics[name] for place, run in enumerate(runs) if name in run.metrics}
    values = {place: one.value for place, one in known.items() if one.value is not None}
    lows = [value if (low := known[place].low) is None else low for place, value in values.items()]
    highs = [value if (high := known[place].high) is None else high for place, value in values.items()]
    axes = _run_axes(runs)
    if info.is_share:
        axes.yaxis.set_major_formatter(percent_tick)
    margin = 0.12 * (max(highs) - min(lows)) or 0.01
    top = max(highs) + margin
    axes.set_ylim(min(lows) - margin, min(top, 1 + margin / 4) if max(highs) <= 1 else top)
    places, last = list(values), len(runs) - 1
    axes.fill_between(places, lows, highs, color=ACCENT, alpha=0.13, linewidth=0)
    axes.plot(places, list(values.values()), "o-", color=ACCENT, ms=2.6 * (len(runs) <= _FEW_RUNS), mew=0, lw=1.1)
    caption = f"{figure(values[last], info.is_share)} in this run"
    if shift:
        axes.plot(axes.get_xlim(), [shift.reference] * 2, **REFERENCE)
        caption += f", against the usual {figure(shift.reference, info.is_share)}"
    dropped = shift is not None and shift.flagged
    mark(axes, last, values[last], ALERT if dropped else ACCENT)
    if dropped:
        axes.plot(places[-2:], list(values.values())[-2:], color=ALERT, zorder=4)
        label(axes, last, values[last], "worse", ALERT, dx=-7)
    return finish(axes, info.title, caption + (": worse." if dropped else "."))


def _class_mix(result: Result, runs: Sequence[TrendRun], trend: Trend) -> Chart:
    now = runs[-1].class_shares
    shifted = [shift for shift in trend.shifts if shift.code == "class-mix-shift" and shift.flagged]
    order = dict.fromkeys([*(shift.subject for shift in shifted), *sorted(now, key=lambda name: -now[name])])
    names = [name for name in order if name in now][:_MOST_CLASSES]
    if result.positive_class in now:
        names = [str(result.positive_class)]
    axes = _run_axes(runs)
    top = 0.0
    for name, colour in zip(names, SERIES, strict=False):
        shares = {place: run.class_shares[name] for place, run in enumerate(runs) if name in run.class_shares}
        axes.plot(list(shares), list(shares.values()), color=colour, linewidth=1.1)
        mark(axes, len(runs) - 1, now[name], colour)
        top = max(top, *shares.values())
    axes.set_ylim(0, min(1.02, 1.3 * top) or 1)
    axes.yaxis.set_major_formatter(percent_tick)
    caption = f"{quoted(names[0])} has {percent(now[names[0]])} of this run’s rows."
    if shifted:
        caption += " The mix has shifted beyond noise."
    if 1 < len(names) < len(result.classes):
        caption += f" {len(names)} of {len(result.classes):,} classes are drawn."
    short = short_names(names, 18)
    key = [Key(short[name], colour) for name, colour in zip(names, SERIES, strict=False) if len(names) > 1]
    return finish(axes, "Class mix", caption, key)


def _scores(runs: Sequence[TrendRun], trend: Trend) -> Chart:
    scored = {place: run.score_quantiles for place, run in enumerate(runs) if run.score_quantiles}
    lowest, lower, median, upper, highest = zip(*scored.values(), strict=True)
    axes = _run_axes(runs)
    axes.fill_between(list(scored), lowest, highest, color=ACCENT, alpha=0.1, linewidth=0)
    axes.fill_between(list(scored), lower, upper, color=ACCENT, alpha=0.2, linewidth=0)
    axes.plot(list(scored), median, color=ACCENT, linewidth=1.1)
    mark(axes, len(runs) - 1, median[-1])
    caption = f"The median is {number(median[-1])} in this run. Bands hold the middle 50% and 90%."
    if any(shift.flagged and shift.code == "score-drift" for shift in trend.shifts):
        caption += " Scores have drifted beyond noise."
    return finish(axes, "Score distribution", caption)
