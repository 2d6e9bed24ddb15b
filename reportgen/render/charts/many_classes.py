"""Where the trouble is, among more classes than a table can show."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from reportgen.render.charts.canvas import Drawing, new_axes, tick_text, unit_scale
from reportgen.render.charts.curves import share_axes
from reportgen.render.charts.marks import REFERENCE, label_line
from reportgen.render.palette import ACCENT, GREY, MUTED
from reportgen.render.views.classes import MANY_CLASSES
from reportgen.result.document import Result
from reportgen.result.model import ClassResult
from reportgen.wording import class_nouns, count, percent


def many_class_charts(result: Result) -> list[Drawing]:
    occurring = [figures for figures in result.model().per_class.values() if figures.support]
    if len(result.classes) < MANY_CLASSES or len(occurring) < 2:
        return []
    _, plural = class_nouns(result.task)
    supports = [figures.support for figures in occurring]
    second = _against_support if max(supports) >= 1.5 * min(supports) else _against_precision
    return [_spread(occurring, plural), second(occurring, plural)]


def _spread(classes: list[ClassResult], plural: str) -> Drawing:
    axes = share_axes(f"Share of {plural}, from the worst", "Recall, precision")
    recalls = sorted(one.recall.value or 0 for one in classes)
    precisions = sorted(one.precision.value for one in classes if one.precision.value is not None)
    lines = [("recall", recalls, ACCENT), ("precision", precisions, GREY)][: 1 + bool(precisions)]
    traces = []
    for name, values, colour in lines:
        kept = np.unique(np.linspace(0, len(values) - 1, 400).round().astype(int))
        shares, heights = [0, *((kept + 1) / len(values))], [values[0], *(values[place] for place in kept)]
        axes.plot(shares, heights, color=colour, drawstyle="steps-pre", zorder=3 + (colour == ACCENT))
        traces.append((shares, heights, name, MUTED if colour == GREY else colour))
    for trace in traces:
        label_line(axes, *trace)
    caption = (
        f"Recall runs from {percent(recalls[0])} to {percent(recalls[-1])}; at least half of the {len(recalls):,}"
        f" {plural} that occur reach {percent(recalls[len(recalls) // 2])}."
    )
    if below := sum(recall < 0.5 for recall in recalls):
        caption += f" It is below 50% for {below:,}" + (f", and 0% for {recalls.count(0):,}." if 0 in recalls else ".")
    if unpredicted := len(recalls) - len(precisions):
        caption += f" Precision leaves out {unpredicted:,} never predicted."
    return Drawing("class_spread", axes, "Spread of recall and precision", caption)


def _against_support(classes: list[ClassResult], plural: str) -> Drawing:
    axes = new_axes("True rows (log scale)", "Recall")
    unit_scale(axes.yaxis, as_percent=True)
    supports = np.array([one.support for one in classes])
    axes.set(xscale="log", xlim=(supports.min() / 1.15, supports.max() * 1.15))
    span = supports.max() / supports.min()
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1,) if span > 300 else (1, 2, 5) if span > 5 else (1, 1.5, 2, 3, 5, 7))
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(lambda value, _: tick_text(value))
    _dots(axes, supports.tolist(), [one.recall.value or 0 for one in classes])
    middle = sorted(supports)[(len(supports) - 1) // 2]
    small, large = [one for one in classes if one.support <= middle], [one for one in classes if one.support > middle]
    missed = [sum((one.recall.value or 0) < 0.5 for one in side) for side in (small, large)]
    caption = f"The {plural} have {count(supports.min())} to {count(supports.max())} rows; equal ones share a dot."
    if large and any(missed):
        caption += (
            f" Recall is below 50% for {missed[0]:,} of the {len(small):,} with up to {count(middle)} rows,"
            f" and for {missed[1]:,} of the {len(large):,} with more."
        )
    return Drawing("recall_by_size", axes, "Recall against size", caption)


def _against_precision(classes: list[ClassResult], plural: str) -> Drawing:
    """Classes of one size would make a single column against support."""
    axes = share_axes("Precision", "Recall")
    axes.plot([0, 1], [0, 1], **REFERENCE)
    predicted = [one for one in classes if one.precision.value is not None]
    _dots(axes, [one.precision.value or 0 for one in predicted], [one.recall.value or 0 for one in predicted])
    over, under = sum(one.fp > one.fn for one in predicted), sum(one.fp < one.fn for one in classes)
    caption = (
        f"The {plural} are of about one size, so recall is set against precision. Predicted more often than they"
        f" occur (above the diagonal): {over:,}. Less often: {under:,}."
    )
    return Drawing("recall_by_precision", axes, "Recall against precision", caption)


def _dots(axes: Axes, xs: Sequence[float], ys: Sequence[float]) -> None:
    """Thousands of markers make a slow, heavy file. Those that would coincide are drawn once, all in one path."""
    if not xs:
        return
    spots = np.unique((axes.transData.transform(np.column_stack([xs, ys])) / 0.75).round(), axis=0) * 0.75
    strokes = np.stack([spots, spots + np.array([0.02, 0]), np.full_like(spots, np.nan)], axis=1).reshape(-1, 2)
    width = 4 if len(xs) < 100 else 2.4 if len(xs) < 2000 else 1.5
    x, y = axes.transData.inverted().transform(strokes).T
    (line,) = axes.plot(x, y, color=ACCENT, alpha=0.7, linewidth=width, clip_on=False, snap=False)
    line.get_path().should_simplify = False
