"""Ranking and thresholds where each of a few classes, or labels, is set against the rest."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.render.charts.canvas import HALF, Drawing, Key, new_axes, score_scale, unit_scale
from reportgen.render.charts.curves import (
    Series,
    key_of,
    model_series,
    plot_by_threshold,
    plot_precision_recall,
    plot_roc,
    threshold_axes,
)
from reportgen.render.charts.marks import mark
from reportgen.render.charts.threshold import trade_off
from reportgen.render.palette import ACCENT, FAINT, GREY, SERIES
from reportgen.render.text import model_labels
from reportgen.render.views.classes import fit_an_axis
from reportgen.result.document import Result
from reportgen.result.model import ModelResult
from reportgen.wording import class_nouns, listing, number, quoted, short_names

_MOST_COLOURS = 7
_WEAKEST_COLOURED = 4


def class_ranking_charts(result: Result) -> list[Drawing]:
    model = result.model()
    series = _series(model)
    if not series:
        return []
    roc, precision = _values(model, "roc_auc"), _values(model, "average_precision")
    each = f"Each {class_nouns(result.task)[0]} against the rest, by its own score. "
    return [
        Drawing("roc", plot_roc(result, series), "ROC curves", each + _range("ROC AUC", roc, series), key_of(series)),
        Drawing(
            "precision_recall",
            plot_precision_recall(result, series, None),
            "Precision against recall",
            _range("Average precision", precision, series) + " Chance is the height at which each curve ends.",
            key_of(series),
        ),
        _distributions(result, series, roc),
    ]


def class_threshold_charts(result: Result) -> list[Drawing]:
    model = result.model()
    peaks = {name: one.best_f1 for name, one in model.per_class.items() if one.best_f1}
    series = [one for one in _series(model) if one.name in peaks and len(one.curves.thresholds) > 1]
    if not series:
        return []
    axes = threshold_axes("F1", [one.curves for one in series])
    unit_scale(axes.yaxis)
    heights = {one.name: peaks[one.name].f1.value or 0 for one in series}
    for one in series:
        plot_by_threshold(axes, one.curves, one.curves.f1, **one.style)
        if one.colour != FAINT:
            mark(axes, peaks[one.name].threshold or 0, heights[one.name], one.colour)
    weakest = min(series, key=lambda one: heights[one.name])
    is_shared = sum(number(height) == number(heights[weakest.name]) for height in heights.values()) > 1
    lowest = "One of the lowest peaks:" if is_shared else "The lowest peak:"
    title = f"{lowest} {_named(result, weakest.name)}"
    in_use = model.threshold if result.task == "multilabel" else None
    return [
        Drawing(
            "threshold", axes, "F1 against the threshold", _range("Peak F1 (dots)", heights, series), key_of(series)
        ),
        replace(trade_off(result, weakest.curves, peaks[weakest.name], in_use), name="lowest_peak", title=title),
    ]


def shared_class_charts(result: Result) -> list[Drawing]:
    """All models on one set of axes, for the class that the candidate ranks worst."""
    classes = [one.name for one in _series(result.model())]
    if result.task == "binary" or not classes:
        return []
    name = min(classes, key=_values(result.model(), "roc_auc").__getitem__)
    series = model_series(result, {one.name: one.curves[name] for one in result.models if name in one.curves})
    if len(series) < 2:
        return []
    roc = {one.name: _values(result.model(one.name), "roc_auc")[name] for one in series}
    precision = {one.name: _values(result.model(one.name), "average_precision")[name] for one in series}
    candidate, shown = quoted(model_labels(result)[result.candidate]), _named(result, name)
    caption = f"No {class_nouns(result.task)[0]} is harder for {candidate} to rank. {_range('ROC AUC', roc, series)}"
    return [
        Drawing("models_roc", plot_roc(result, series), f"ROC curves for {shown}", caption, key_of(series, roc)),
        Drawing(
            "models_precision_recall",
            plot_precision_recall(result, series, series[0].curves.precision[-1]),
            f"Precision against recall for {shown}",
            _range("Average precision", precision, series),
            key_of(series, precision),
        ),
    ]


def _named(result: Result, name: str) -> str:
    return quoted(short_names(result.classes, 28)[name])


def _values(model: ModelResult, metric: str) -> dict[str, float]:
    estimates = {name: getattr(figures, metric) for name, figures in model.per_class.items()}
    return {name: one.value for name, one in estimates.items() if one and one.value is not None}


def _series(model: ModelResult) -> list[Series]:
    """Where there are too many classes to tell colours apart, only the weakest get one."""
    roc = _values(model, "roc_auc")
    names = [name for name in model.curves if name in roc]
    few = len(model.per_class) <= _MOST_COLOURS
    coloured = list(model.per_class) if few else sorted(names, key=roc.__getitem__)[:_WEAKEST_COLOURED]
    colours = dict(zip(coloured, SERIES, strict=False))
    return [Series(name, name, model.curves[name], colours.get(name, FAINT)) for name in names]


def _range(what: str, values: Mapping[str, float], series: list[Series]) -> str:
    shown = [values[one.name] for one in series]
    low, high = number(min(shown)), number(max(shown))
    if low == high:
        return f"{what} is {low} for {'each' if len(series) > 1 else _who_has(low, values, series)}."
    return f"{what} runs from {low} for {_who_has(low, values, series)} to {high} for {_who_has(high, values, series)}."


def _who_has(shown: str, values: Mapping[str, float], series: list[Series]) -> str:
    """All whose figure reads the same, so that a tie has no winner."""
    names = short_names((one.label for one in series), 36)
    return listing([quoted(names[one.label]) for one in series if number(values[one.name]) == shown], 2)


def _distributions(result: Result, series: list[Series], roc: Mapping[str, float]) -> Drawing:
    named = fit_an_axis(result.classes)
    names = {one.name: one.name if named else str(result.classes.index(one.name) + 1) for one in series}
    widest = max(map(len, names.values()))
    noun, _ = class_nouns(result.task)
    axes = new_axes(
        f"Score for that {noun}", "", (HALF[0], max(124, 40 + 15 * len(series))), left=max(14, int(8 + 4.8 * widest))
    )
    for row, one in enumerate(series):
        histogram = one.curves.histogram
        for shares, colour in ((histogram.negative, GREY), (histogram.positive, ACCENT)):
            heights = 0.85 * np.array(shares) / max(shares) - row
            axes.stairs(heights, histogram.edges, baseline=-row, fill=True, color=colour, alpha=0.75, linewidth=0)
    axes.set_yticks([-row for row in range(len(series))], list(names.values()), va="bottom")
    axes.tick_params(axis="y", pad=2)
    axes.set_ylim(1 - len(series), 1)
    score_scale(axes, histogram.edges[0], histogram.edges[-1])
    worst = min(names, key=roc.__getitem__)
    caption = "Each histogram is scaled to its own peak. "
    if roc[worst] == 1:
        caption += "Each score sets its own rows wholly above the others."
    else:
        lowest = number(roc[worst])
        caption += f"The ranking is weakest for {_who_has(lowest, roc, series)}, with a ROC AUC of {lowest}."
    return Drawing(
        "score_distribution",
        axes,
        f"Scores by true {noun}",
        caption,
        [Key("its own rows", ACCENT), Key("other rows", GREY)],
    )
