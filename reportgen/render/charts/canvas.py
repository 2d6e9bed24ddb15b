"""The house style of charts: `new_axes`, then ordinary matplotlib calls, then a `Drawing`."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from reportgen.render.palette import ACCENT, FAINT, GREY, GRID, INK, MUTED
from reportgen.result.base import Estimate
from reportgen.turns import ONE_AT_A_TIME
from reportgen.wording import MINUS

# Width and height in points, as printed. A chart as wide as the page could not be read on a phone.
THIRD = (150, 114)
SMALL, LARGE = (THIRD[0], 84), (230, 124)  # along time: one of several, and alone
HALF = (230, 138)
FONT_SIZE = 7
DPI = 216
# The look of chance, and of other lines that are only there to compare with.
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (3, 2.5)), "zorder": 1.8}

# Text is measured in DejaVu Sans, which matplotlib ships and which is the widest of the fonts that may draw it.
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.4,
    "lines.solid_capstyle": "round",
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.bottom": False,
    "xtick.labelcolor": MUTED,
    "xtick.major.pad": 1,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "ytick.major.pad": 0.5,
}


@dataclass(frozen=True)
class Key:
    """One entry of a legend. Legends are set as HTML above the chart, where any name fits."""

    name: str
    colour: str
    note: str = ""


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


@dataclass(frozen=True)
class Drawing:
    """A finished chart. Names in its text should have passed through `short_names` or `shortened`."""

    name: str  # what `Report.chart` takes
    axes: Axes
    title: str
    caption: str
    key: Sequence[Key] = ()
    enlarges: str = ""  # the name of a smaller chart that shows the same

    @property
    def figure(self) -> Figure:
        figure = self.axes.get_figure(root=True)
        assert figure is not None
        return figure


@contextmanager
def house_style() -> Iterator[None]:
    with ONE_AT_A_TIME, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The reader's fonts draw the text, so a glyph that ours lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(x_title: str, y_title: str, size: tuple[int, int] = HALF, *, left: int = 35, right: int = 11) -> Axes:
    """Axes with fixed margins, in points: automatic layout would double the cost. Widen `left` for named ticks."""
    width, height = size
    bottom, top = 26 if x_title else 15, 11
    figure = NotebookFigure(figsize=(width / 72, height / 72), dpi=DPI, frameon=False)
    figure.set_dpi(72)  # a pixel is a point while labels are placed; a saved image gets the first resolution
    axes = figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
    axes.patch.set_visible(False)
    axes.grid(axis="y")
    axes.set_xlabel(x_title, va="baseline")
    axes.set_ylabel(y_title, va="baseline")
    axes.xaxis.set_label_coords(0.5, -(bottom - 3) / (height - bottom - top))
    axes.yaxis.set_label_coords(-(left - 7) / (width - left - right), 0.5)
    axes.set_title("", y=1)  # a stated position spares matplotlib a layout pass
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: tick_text(value))
    return axes


def room_for(names: Iterable[str]) -> int:
    """The left margin for ticks with these names."""
    return 8 + int(4.4 * max(map(len, names)))


def tick_text(value: float) -> str:
    for size, suffix in ((1e12, ""), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return (f"{value / size:.6g}{suffix}" if suffix else f"{value:.3g}").replace("-", MINUS)
    return f"{round(value, 12) + 0.0:.6g}".replace("-", MINUS)


def percent_tick(share: float, _: object = None) -> str:
    return f"{tick_text(100 * share)}%"


def unit_scale(axis: Axis, *, as_percent: bool = False) -> None:
    """0 to 1, with room for a line or marker on either edge."""
    ticks = (0, 0.25, 0.5, 0.75, 1) if as_percent else (0, 0.2, 0.4, 0.6, 0.8, 1)
    axis.set_ticks(ticks, [percent_tick(tick) if as_percent else tick_text(tick) for tick in ticks])
    axis.axes.set(**{"xlim" if axis is axis.axes.xaxis else "ylim": (-0.012, 1.012)})


def score_scale(axes: Axes, low: float, high: float) -> None:
    """An x axis for scores of any size and spread, with no more ticks than can be told apart."""
    margin = 0.012 * (high - low)
    axes.set_xlim(low - margin, high + margin)
    for most in (6, 3):
        ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low - margin, high + margin)
        texts = {tick: tick_text(tick) for tick in ticks if low - margin <= tick <= high + margin}
        width = sum(len(text) + 1.5 for text in texts.values()) * 0.62 * FONT_SIZE
        if len(set(texts.values())) == len(texts) > 1 and width <= axes.bbox.width:
            axes.set_xticks(list(texts), list(texts.values()))
            return
    digits = next((digits for digits in range(2, 17) if f"{low:.{digits}g}" != f"{high:.{digits}g}"), 17)
    end_ticks(axes, low, high, [f"{end:.{digits}g}" for end in (low, high)])


def mark(axes: Axes, x: float, y: float, colour: str = ACCENT) -> None:
    axes.plot(x, y, "o", markersize=5.6, mfc=colour, mec="white", mew=1, zorder=5, clip_on=False)


def ends(estimates: Iterable[Estimate | None]) -> NDArray[np.float64]:
    """Three rows: the values, the lower ends and the upper ends. NaN, which leaves a gap, where there is none."""
    return np.array([(one.value, one.low, one.high) if one else (None,) * 3 for one in estimates], float).T


def band(axes: Axes, xs: ArrayLike, lows: ArrayLike, highs: ArrayLike, colour: str = ACCENT) -> None:
    axes.fill_between(xs, lows, highs, color=colour, alpha=0.13, linewidth=0)


def rule_in_use(axes: Axes, threshold: float | None) -> None:
    low, high = axes.get_xlim()
    if threshold is not None and low <= threshold <= high:
        axes.plot([threshold] * 2, axes.get_ylim(), **REFERENCE)
        label(axes, threshold, axes.get_ylim()[1], "in use", dy=1.5)


def end_ticks(axes: Axes, first: float, last: float, texts: Sequence[str]) -> None:
    """Two ticks on the x axis, whose texts run inwards."""
    axes.set_xticks([first, last], texts)
    for text, side in zip(axes.get_xticklabels(), ("left", "right"), strict=True):
        text.set(ha=side)


def label(axes: Axes, x: float, y: float, text: str, colour: str = MUTED, dx: float = 0, dy: float = 0) -> None:
    """A direct label, `dx` and `dy` points from a place in the data, and aligned away from it."""
    axes.annotate(
        text,
        (x, y),
        (dx, dy),
        textcoords="offset points",
        color=colour,
        ha="left" if dx > 0 else "right" if dx < 0 else "center",
        va="bottom" if dy > 0 else "top" if dy < 0 else "center_baseline",
        annotation_clip=False,
        zorder=6,
    )


def label_line(axes: Axes, xs: ArrayLike, ys: ArrayLike, text: str, colour: str = MUTED) -> None:
    """Name a line beside it, where the label is clearest of all else. Call it after the limits and lines are set."""

    def traced(points: Any) -> Any:
        steps = np.linspace(0, 1, max(2, 400 // len(points)))[:, None, None]
        return np.concatenate([points, *(points[:-1] + steps * np.diff(points, axis=0))])

    half = np.array([len(text) * FONT_SIZE * 0.29 + 1, FONT_SIZE * 0.55])
    frame = axes.bbox.get_points()
    axes.autoscale_view()
    own = traced(axes.transData.transform(np.column_stack([xs, ys])))
    drawn = [traced(line.get_transform().transform(line.get_path().vertices)) for line in axes.lines]
    drawn += [traced(other.get_window_extent().corners()[[0, 1, 3, 2, 0]]) for other in axes.texts]
    obstacles = np.concatenate(drawn, dtype=np.float32)
    own = own[((own >= frame[0]) & (own <= frame[1])).all(axis=1)]
    if not len(own):
        return
    _, distinct = np.unique(own // 8, axis=0, return_index=True)
    offsets = np.array([(0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]) * (half + 2.5)
    places = (own[distinct][:, None] + offsets).reshape(-1, 2)
    places = np.clip(places, frame[0] + half + 1, frame[1] - half + np.array([0, 6.5]))
    across, up = (np.abs(places[:, side, None].astype(np.float32) - obstacles[:, side]) for side in (0, 1))
    gaps = np.maximum(across - float(half[0]), up - float(half[1]))
    # First keep off everything; then keep away from other lines, so that it is plain which one is meant.
    crowding = 10 * (gaps < 1.5).sum(axis=1) + np.exp(-np.maximum(gaps, 0) / 8).sum(axis=1) / 20
    crowding += 0.5 * (places[:, 1] > frame[1, 1] - half[1])  # the margin above is the last resort
    x, y = axes.transData.inverted().transform(places[crowding.argmin()])
    label(axes, x, y, text, colour)
