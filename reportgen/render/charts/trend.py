"""This run among the earlier ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from reportgen.render.charts.canvas import LARGE, SMALL, Drawing, Key, time_axes
from reportgen.render.charts.marks import REFERENCE, band, label, label_line, mark
from reportgen.render.palette import ACCENT, ALERT, INK, SERIES
from reportgen.render.text import figure, share_metrics
from reportgen.render.views.evidence import deciding_metric
from reportgen.result.base import MetricInfo
from reportgen.result.document import Document
from reportgen.result.review import Gate, GateOutcome, Shift, Trend, TrendRun
from reportgen.wording import (
    MINUS,
    MONTHS,
    count,
    given_percent,
    number,
    percent,
    quoted,
    short_names,
    shortened,
    signed,
)

_MOST_RUNS = 90
_FEW_RUNS = 20
_MOST_CLASSES = 5


def trend_charts(result: Document) -> list[Drawing]:
    """The watched metrics and the gates, trouble first; then the class mix and the scores."""
    trend = result.trend
    if trend is None or len(trend.runs) < 2:
        return []
    runs = trend.runs[-_MOST_RUNS:]
    charts = [draw(SMALL) for draw in _watched(result, trend)]
    charts += [_class_mix(result, runs, trend)] if runs[-1].class_shares else []
    charts += [_scores(runs, trend)] if runs[-1].score_quantiles else []
    volume = next((shift for shift in trend.shifts if shift.code == "volume-shift"), None)
    if volume and volume.flagged:
        return [_volume(runs, volume), *charts]
    return [*charts, _volume(runs, volume)] if volume and not runs[-1].labelled else charts


def leading_trend_charts(result: Document) -> list[Drawing]:
    """The first of them, large enough to stand alone."""
    if result.trend is None or len(result.trend.runs) < 2:
        return []
    drawings = [draw(LARGE) for draw in _watched(result, result.trend)[:1]]
    span = "then and now" if result.against and "history" not in result.provenance.options else "run by run"
    return [replace(one, name="trend", title=f"{one.title}, {span}", enlarges=one.name) for one in drawings]


def _watched(result: Document, trend: Trend) -> list[Callable[[tuple[int, int]], Drawing]]:
    """How to draw each at a size: first those with a failed gate, then those that dropped."""
    runs = trend.runs[-_MOST_RUNS:]
    drops = {shift.subject: shift for shift in trend.shifts if shift.code == "metric-drop"}
    names = [name for name, estimate in runs[-1].metrics.items() if estimate.value is not None]
    gates = [gate for gate in result.gates if gate.limit is not None]
    declining = {each.metric for each in trend.courses if each.flagged}
    names.sort(key=lambda name: name != deciding_metric(result))
    ranked = []
    for name in names:
        own, shift = [gate for gate in gates if gate.on_value and gate.metric == name], drops.get(name)
        concern = (all(gate.passed for gate in own), not (shift and shift.flagged), name not in declining)
        ranked.append((concern, partial(_metric, result.glossary[name], name, runs, shift, own)))
    ranked += [((gate.passed, True, True), partial(_gate, result, gate, runs)) for gate in _apart(gates, names, runs)]
    return [draw for _, draw in sorted(ranked, key=lambda pair: pair[0])]


def _apart(gates: list[Gate], metrics: list[str], runs: Sequence[TrendRun]) -> list[Gate]:
    """The gates that the charts of these metrics cannot show, such as those on a class, a bound or the worst group."""
    others = [gate for gate in gates if not (gate.on_value and gate.metric in metrics)]
    return [gate for gate in others if gate.observed is not None and _outcomes(gate, runs)]


def _run_axes(runs: Sequence[TrendRun], size: tuple[int, int] = SMALL, is_share: bool = False) -> Axes:
    axes = time_axes(last := len(runs) - 1, size, is_share)
    moments = [datetime.fromisoformat(run.created) for run in runs]
    one_day = moments[0].date() == moments[-1].date()
    places = sorted({0, last // 2 if last % 2 == 0 or last > 8 else 0, last})
    texts = [
        f"{moments[place]:%H:%M}" if one_day else f"{moments[place].day} {MONTHS[moments[place].month - 1]}"
        for place in places[:-1]
    ]
    axes.set_xticks(places, [*(["then"] if len(runs) == 2 else texts), "this run"])
    return axes


def _metric(
    info: MetricInfo, name: str, runs: Sequence[TrendRun], shift: Shift | None, gates: list[Gate], size: tuple[int, int]
) -> Drawing:
    known = {place: run.metrics[name] for place, run in enumerate(runs) if name in run.metrics}
    values = {place: one.value for place, one in known.items() if one.value is not None}
    lows = [value if (low := known[place].low) is None else low for place, value in values.items()]
    highs = [value if (high := known[place].high) is None else high for place, value in values.items()]
    axes = _run_axes(runs, size, info.is_share)
    _plot_runs(axes, values, [*lows, *highs, *(gate.limit or 0 for gate in gates)])
    places, last = list(values), len(runs) - 1
    band(axes, places, lows, highs)
    caption = f"{figure(values[last], info.is_share)} in this run"
    if shift:
        axes.plot(axes.get_xlim(), [shift.reference] * 2, **REFERENCE)
        caption += f", against {'the usual' if runs[2:] else 'the earlier'} {figure(shift.reference, info.is_share)}"
    dropped = shift is not None and shift.flagged
    mark(axes, last, values[last], ALERT if dropped else ACCENT)
    if dropped:
        axes.plot(places[-2:], list(values.values())[-2:], color=ALERT, zorder=4)
        label(axes, last, values[last], "worse", ALERT, dx=-7)
    caption += ": worse." if dropped else "."
    outcomes = [_plot_gate(axes, gate, runs, values, info.is_share) for gate in gates]
    return Drawing(f"trend:{name}", axes, info.title, " ".join([caption, *outcomes]))


def _gate(result: Document, gate: Gate, runs: Sequence[TrendRun], size: tuple[int, int]) -> Drawing:
    is_share = gate.metric in share_metrics(result) and not gate.contrast
    values = {place: past.observed for place, past in _outcomes(gate, runs).items() if past.observed is not None}
    axes = _run_axes(runs, size, is_share)
    _plot_runs(axes, values, [*values.values(), gate.limit or 0])
    mark(axes, len(runs) - 1, gate.observed or 0)
    observed = signed(gate.observed) if gate.contrast == "diff" else figure(gate.observed, is_share)
    caption = f"{observed} in this run. {_plot_gate(axes, gate, runs, values, is_share)}"
    return Drawing(f"trend:{gate.rule}", axes, shortened(gate.rule), caption)


def _plot_runs(axes: Axes, values: Mapping[int, float], in_view: list[float]) -> None:
    low, high = min(in_view), max(in_view)
    margin = 0.12 * (high - low) or 0.01
    axes.set_ylim(low - margin, min(high + margin, 1 + margin / 4) if high <= 1 else high + margin)
    axes.plot(
        list(values), list(values.values()), "o-", color=ACCENT, ms=2.6 * (max(values) < _FEW_RUNS), mew=0, lw=1.1
    )


def _outcomes(gate: Gate, runs: Sequence[TrendRun]) -> dict[int, GateOutcome]:
    return {place: past for place, run in enumerate(runs) for past in run.gates if past.rule == gate.rule}


def _plot_gate(axes: Axes, gate: Gate, runs: Sequence[TrendRun], values: Mapping[int, float], is_share: bool) -> str:
    """Its line, and a cross on each run that failed it. Returns the caption's sentence."""
    limit, colour = gate.limit or 0, INK if gate.passed else ALERT
    text = f"gate {given_percent(limit) if is_share else f'{limit:.10g}'}".replace("-", MINUS)
    axes.plot(axes.get_xlim(), [limit] * 2, color=colour, linewidth=0.6)
    label_line(axes, axes.get_xlim(), [limit] * 2, text, colour)
    outcomes = {place: past for place, past in _outcomes(gate, runs).items() if place in values}
    failed = [place for place, past in outcomes.items() if not past.passed]
    style: dict[str, Any] = {"color": ALERT, "mec": "white", "mew": 0.6, "ms": 7.5 if len(runs) <= _FEW_RUNS else 5}
    axes.plot(failed, [values[place] for place in failed], "X", zorder=5.5, clip_on=False, **style)
    if len(outcomes) < 2:
        return f"The gate {'passed' if gate.passed else 'failed'}, and no earlier run had it."
    of_runs = f"{len(outcomes)} runs" + " that had it" * (len(outcomes) < len(runs))
    return (
        f"The gate failed in {len(failed)} of {of_runs} (crosses)." if failed else f"The gate passed in all {of_runs}."
    )


def _class_mix(result: Document, runs: Sequence[TrendRun], trend: Trend) -> Drawing:
    now = runs[-1].class_shares
    shifted = [shift for shift in trend.shifts if shift.code == "class-mix-shift" and shift.flagged]
    order = dict.fromkeys([*(shift.subject for shift in shifted), *sorted(now, key=lambda name: -now[name])])
    names = [name for name in order if name in now][:_MOST_CLASSES]
    if result.positive_class in now:
        names = [str(result.positive_class)]
    axes = _run_axes(runs, is_share=True)
    top = 0.0
    for name, colour in zip(names, SERIES, strict=False):
        shares = {place: run.class_shares[name] for place, run in enumerate(runs) if name in run.class_shares}
        axes.plot(list(shares), list(shares.values()), color=colour, linewidth=1.1)
        mark(axes, len(runs) - 1, now[name], colour)
        top = max(top, *shares.values())
    axes.set_ylim(0, min(1.02, 1.3 * top) or 1)
    caption = f"{quoted(names[0])} has {percent(now[names[0]])} of this run’s rows."
    if shifted:
        caption += " The mix has shifted beyond noise."
    if 1 < len(names) < len(result.classes):
        caption += f" {len(names)} of {len(result.classes):,} classes are drawn."
    short = short_names(names, 18)
    key = [Key(short[name], colour) for name, colour in zip(names, SERIES, strict=False) if len(names) > 1]
    return Drawing("class_mix", axes, "Class mix", caption, key)


def _scores(runs: Sequence[TrendRun], trend: Trend) -> Drawing:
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
    return Drawing("score_drift", axes, "Score distribution", caption)


def _volume(runs: Sequence[TrendRun], shift: Shift) -> Drawing:
    rows = {place: float(run.rows) for place, run in enumerate(runs) if run.labelled == runs[-1].labelled}
    axes = _run_axes(runs)
    _plot_runs(axes, rows, [0, *rows.values()])
    axes.set_ylim(bottom=0)
    axes.plot(axes.get_xlim(), [shift.reference] * 2, **REFERENCE)
    mark(axes, len(runs) - 1, shift.value, ALERT if shift.flagged else ACCENT)
    caption = f"{count(shift.value)} in this run, against the usual {count(round(shift.reference))}"
    return Drawing("volume", axes, "Rows", caption + (": far off." if shift.flagged else "."))
