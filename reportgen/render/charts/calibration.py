"""Whether confidence can be taken at its word."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from reportgen.render.charts.canvas import Drawing, new_axes, percent_tick, unit_scale
from reportgen.render.charts.curves import compared, model_key
from reportgen.render.charts.marks import REFERENCE, band, ends, label_line, mark
from reportgen.render.palette import ACCENT, ALERT, model_colours
from reportgen.render.text import model_labels, row_noun
from reportgen.render.views.calibration import marked_grades, shown_grades
from reportgen.result.charts import Calibration, CalibrationBin, Coverage
from reportgen.result.document import Result
from reportgen.result.model import ModelResult
from reportgen.result.rules import Abstention
from reportgen.wording import count, counted, given_percent, number, p_value, percent, probability, quoted

_RARE = 0.1  # a mean probability

# By what is calibrated: the two axes, and the sentence that sets the mean score against what happened.
_WORDS = {
    "positive-class": ("Predicted probability", "Share positive", "The mean probability is {} and {} are positive."),
    "top-label": ("Confidence in the predicted class", "Share right", "Mean confidence is {} and {} are right."),
    "all-labels": ("Predicted probability", "Share that apply", "The mean probability is {} and {} of labels apply."),
}


def calibration_charts(result: Result) -> list[Drawing]:
    model = result.model()
    charts = []
    if model.calibration and model.calibration.bins:
        charts.append(_reliability(result, model.calibration))
    if model.coverage and len(model.coverage.answered_share) > 1:
        charts.append(_coverage(model.coverage, model))
    return charts


def _reliability(result: Result, whole: Calibration) -> Drawing:
    """The candidate with its intervals, and the reference as a line."""
    own, colours = whole.restated or whole, model_colours(result)
    drawn = {one.name: one.calibration for one in compared(result) if one.calibration and one.calibration.of == own.of}
    bins = {name: _bins(result, found) for name, found in drawn.items()}
    axes, scale = _reliability_axes(own, [one for each in bins.values() for one in each])
    foot = max(axes.get_xlim()[0], 0)
    axes.plot(axes.get_xlim(), axes.get_xlim(), **REFERENCE)
    for name, found in reversed(drawn.items()):
        _plot_reliability(axes, found, bins[name], colours[name], foot)
    for grade in (marked := marked_grades(result)):
        mark(axes, grade.score, max(grade.observed.value or 0, foot), ALERT)
    label_line(axes, axes.get_xlim(), axes.get_xlim(), "calibrated")

    shown = probability if own.mean_score < _RARE else percent
    sentences = [
        _WORDS[own.of][2].format(shown(own.mean_score), shown(own.observed)),
        f"The mean gap to the diagonal (ECE) is {number(own.ece)}, where noise alone would give"
        f" {number(own.ece_if_calibrated)} ({p_value(own.p_value)}).",
    ]
    for name, found in list(drawn.items())[1:]:
        sentences.append(f"For {quoted(model_labels(result)[name])} it is {number((found.restated or found).ece)}.")
    sentences += [
        f"Each dot is {_dot(result, own)}{' and the line a smooth fit' * bool(whole.curve)}, with its 95% interval.",
        "Red dots are the grades that are off." * bool(marked),
        scale,
    ]
    title = f"Reliability at a prevalence of {probability(own.observed)}" if whole.restated else "Reliability"
    return Drawing("calibration", axes, title, " ".join(filter(None, sentences)), model_key(result, drawn))


def _bins(result: Result, found: Calibration) -> Sequence[CalibrationBin]:
    if found.grades and shown_grades(result):
        return [CalibrationBin(one.score, one.observed, one.rows) for one in found.grades]
    return (found.restated or found).bins


def _dot(result: Result, calibration: Calibration) -> str:
    """What one dot stands for."""
    if shown_grades(result):
        return "a grade"
    fewest, most = min(one.rows for one in calibration.bins), max(one.rows for one in calibration.bins)
    size = counted(most, row_noun(result) + "-label pair" * (calibration.of == "all-labels"))
    return size if count(fewest) == count(most) else f"{count(fewest)} to {size}"


def _reliability_axes(calibration: Calibration, bins: Sequence[CalibrationBin]) -> tuple[Axes, str]:
    """Zoomed in where all bins crowd into a corner, as for a rare class; and a sentence on any scale but the linear."""
    scores = [one.mean_score for one in bins]
    observed, lows, highs = np.nan_to_num(ends(one.observed for one in bins))
    start, end = min(*scores, *lows), max(*scores, *highs, 1e-6)
    start, end = (math.floor(start * 10) / 10 if 0.5 < start < 1 else 0), (1.1 * end if end < 0.6 else 1)
    crowded = start == 0 and bool(np.median(scores) < 0.1 * end)
    is_rare = start == 0 and calibration.mean_score < _RARE and 1e-4 * end < min(scores) < end / 20
    axes = new_axes(*_WORDS[calibration.of][:2], left=35 if end > 0.05 and not is_rare else 42)
    if is_rare:
        _logarithmic_scales(axes, min(filter(None, [*scores, *observed])) / 2, min(1.3 * end, 1))
        return axes, f"Both axes are logarithmic{', with a share of 0 at the foot' * (0 in observed)}."
    _same_scales(axes, start, end, crowded)
    return axes, "Both axes are on a square-root scale." * crowded


def _plot_reliability(axes: Axes, found: Calibration, bins: Sequence[CalibrationBin], colour: str, foot: float) -> None:
    scores = [one.mean_score for one in bins]
    observed, lows, highs = np.maximum(np.nan_to_num(ends(one.observed for one in bins)), foot)
    if curve := found.curve:
        band(axes, curve.scores, curve.low, curve.high, colour)
        axes.plot(curve.scores, curve.observed, color=colour, linewidth=1)
    for score, low, high in zip(scores, lows, highs, strict=True):
        axes.plot([score] * 2, [low, high], color=colour, alpha=0.35, linewidth=2, clip_on=False)
    axes.plot(scores, observed, "o-", color=colour, lw=0 if curve else 0.8, markersize=3.2, mew=0, clip_on=False)


def _logarithmic_scales(axes: Axes, start: float, end: float) -> None:
    axes.set(xscale="log", yscale="log", xlim=(start, end), ylim=(start, end))
    powers = range(math.floor(math.log10(start)), 1)
    steps = (1,) if end / start > 1500 else (1, 3)
    ticks = [tick for power in powers for step in steps if start <= (tick := step * 10.0**power) <= end]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [percent_tick(tick) for tick in ticks])
        axis.set_ticks([], minor=True)


def _same_scales(axes: Axes, start: float, end: float, square_root: bool) -> None:
    margin = 0 if square_root else 0.015 * (end - start)
    if square_root:
        roots = (lambda share: np.sqrt(np.abs(share)), np.square)
        axes.set_xscale("function", functions=roots)
        axes.set_yscale("function", functions=roots)
        ticks = _square_root_ticks(end)
        axes.set(xticks=ticks, yticks=ticks)
    axes.set(xlim=(start - margin, end + margin), ylim=(start - margin, end + margin))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(percent_tick)


def _square_root_ticks(end: float) -> list[float]:
    """Round shares, from the top down, that stand a tenth of the axis apart."""
    unit = 10.0 ** math.floor(math.log10(end))
    ticks = [math.floor(end / unit) * unit]
    for part in (5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02):
        if min(math.sqrt(ticks[-1]) - math.sqrt(part * unit), math.sqrt(part * unit)) > 0.11 * math.sqrt(end):
            ticks.append(part * unit)
    return [0, *reversed(ticks)]


def _coverage(coverage: Coverage, model: ModelResult) -> Drawing:
    shares = coverage.answered_share
    accuracy, lows, highs = np.nan_to_num(ends(coverage.accuracy)).tolist()
    axes = new_axes("Rows answered, most confident first", "Accuracy")
    unit_scale(axes.xaxis, as_percent=True)
    floor = max(0, math.floor((min([*accuracy, model.abstention.target if model.abstention else 1]) - 0.05) * 10) / 10)
    axes.set_ylim(floor, 1 + 0.012 * (1 - floor))
    axes.yaxis.set_major_formatter(percent_tick)
    band(axes, shares, lows, highs)
    axes.plot(shares, accuracy, color=ACCENT)
    if found := model.abstention:
        return Drawing("coverage", axes, "Accuracy against coverage", _mark_abstention(axes, found, model))
    place = min(range(len(shares) - 1), key=lambda index: abs(shares[index] - 0.8))
    mark(axes, shares[place], accuracy[place])
    caption = (
        f"Answer only the most confident {percent(shares[place])} of rows (dot, from a score of"
        f" {number(coverage.confidence[place])}) and {percent(accuracy[place])} are right,"
        f" against {percent(accuracy[-1])} of all rows. The band is the 95% interval."
    )
    return Drawing("coverage", axes, "Accuracy against coverage", caption)


def _mark_abstention(axes: Axes, found: Abstention, model: ModelResult) -> str:
    """Returns the caption."""
    axes.plot([0, 1], [found.target] * 2, **REFERENCE)
    label_line(axes, [0, 1], [found.target] * 2, f"target {given_percent(found.target)}")
    share, accuracy, text = model.metrics["coverage"].value, found.safe_accuracy.value, found.safe_threshold_text
    if found.is_given:
        share, accuracy, text = found.coverage.value, found.accuracy.value, found.threshold_text
    if share is None or accuracy is None:
        if found.is_given:
            return f"No row has a confidence of {text}. The band is the 95% interval."
        return f"No confidence keeps {given_percent(found.target)} safely. The band is the 95% interval."
    mark(axes, share, accuracy)
    return (
        f"From a confidence of {text} (dot), {percent(share)} of rows are answered and "
        f"{percent(accuracy)} of those are right. The band is the 95% interval."
    )
