"""Axes that several sections draw: a set of ROC or precision-recall curves, and figures against the threshold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from reportgen.render.charts.canvas import Key, new_axes, score_scale, unit_scale
from reportgen.render.charts.marks import REFERENCE, label_line
from reportgen.render.palette import FAINT, model_colours
from reportgen.render.text import model_labels
from reportgen.result.charts import Curves
from reportgen.result.document import Result
from reportgen.result.model import ModelResult
from reportgen.wording import number, short_names

_FEW_THRESHOLDS = 60


@dataclass(frozen=True)
class Series:
    name: str
    label: str  # what a reader calls it
    curves: Curves
    colour: str
    leads: bool = False

    @property
    def style(self) -> dict[str, Any]:
        """The one that leads is drawn on top and boldest, and faint curves beneath the rest."""
        width, layer = (1.5, 4) if self.leads else (0.8, 2) if self.colour == FAINT else (1, 3)
        return {"color": self.colour, "linewidth": width, "zorder": layer}


def model_series(result: Result, curves: Mapping[str, Curves]) -> list[Series]:
    colours, labels = model_colours(result), model_labels(result)
    return [Series(name, labels[name], one, colours[name], name == result.candidate) for name, one in curves.items()]


def compared(result: Result) -> list[ModelResult]:
    """The candidate, and then any reference."""
    return [result.model(name) for name in (result.candidate, result.reference) if name is not None]


def model_key(result: Result, names: Collection[str]) -> list[Key]:
    """The legend of a chart that draws these models. One alone needs none."""
    labels, colours = model_labels(result), model_colours(result)
    return [Key(labels[name], colours[name]) for name in names if len(names) > 1]


def key_of(series: Sequence[Series], values: Mapping[str, float | None] | None = None) -> list[Key]:
    """A short legend carries each curve's figure. A long one does not, so that two charts can share it."""
    coloured = [one for one in series if one.colour != FAINT]
    names = short_names((one.label for one in coloured), 32)
    is_short = sum(len(name) + 10 for name in names.values()) <= 56
    key = [
        Key(names[one.label], one.colour, number(values[one.name]) if values and is_short else "") for one in coloured
    ]
    others = len(series) - len(coloured)
    return [*key, Key(f"{others} others", FAINT)] if others else key


def plot_roc(result: Result, series: Sequence[Series]) -> Axes:
    axes = share_axes("False-positive rate", result.info("recall").title)
    axes.plot([0, 1], [0, 1], **REFERENCE)
    for one in series:
        axes.plot([0, *one.curves.fpr], [0, *one.curves.recall], **one.style)
    label_line(axes, [0.4, 0.7], [0.4, 0.7], "chance")
    return axes


def plot_precision_recall(result: Result, series: Sequence[Series], chance: float | None) -> Axes:
    axes = share_axes(result.info("recall").title, result.info("precision").title)
    for one in series:
        precision = one.curves.precision
        axes.plot([0, *one.curves.recall], [precision[0], *precision], drawstyle="steps-pre", **one.style)
    if chance is not None:
        axes.plot([0, 1], [chance] * 2, **REFERENCE)
        label_line(axes, [0.1, 0.5], [chance] * 2, "chance")
    return axes


def threshold_axes(y_title: str, curves: Sequence[Curves]) -> Axes:
    axes = new_axes("Threshold", y_title)
    low = min(one.histogram.edges[0] for one in curves)
    high = max(one.histogram.edges[-1] for one in curves)
    score_scale(axes, low, high)
    return axes


def plot_by_threshold(axes: Axes, curves: Curves, values: Sequence[float], **style: Any) -> Line2D:
    """A figure holds from one observed score down to the next, which shows where scores are few."""
    steps = "steps-post" if len(curves.thresholds) <= _FEW_THRESHOLDS else "default"
    return axes.plot(curves.thresholds, values, drawstyle=steps, **style)[0]


def share_axes(x_title: str, y_title: str, right: int = 11) -> Axes:
    axes = new_axes(x_title, y_title, right=right)
    unit_scale(axes.xaxis, as_percent=True)
    unit_scale(axes.yaxis, as_percent=True)
    return axes
