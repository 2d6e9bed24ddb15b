"""The house style of charts: `new_axes`, then ordinary matplotlib calls, then a `Drawing`."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reportgen.render.palette import FAINT, GRID, INK, MUTED
from reportgen.turns import ONE_AT_A_TIME
from reportgen.wording import MINUS

# Width and height in points, as printed. A chart as wide as the page could not be read on a phone.
THIRD = (150, 114)
SMALL, LARGE = (THIRD[0], 84), (230, 124)  # along time: one of several, and alone
HALF = (230, 138)
FONT_SIZE = 7
DPI = 216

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


def time_axes(last: int, size: tuple[int, int], is_share: bool = False) -> Axes:
    """Axes for periods or runs at 0 to `last`. The chart's title names the upright axis."""
    axes = new_axes("", "", size, left=27, right=14)
    axes.locator_params(axis="y", nbins=4)
    axes.set_xlim(-0.06 * last, 1.06 * last)
    if is_share:
        axes.yaxis.set_major_formatter(percent_tick)
    return axes


def named_rows(x_title: str, names: Sequence[str], size: tuple[int, int], is_share: bool, right: int = 11) -> Axes:
    """Axes with a named row at 0, 1, 2 and so on, from the top."""
    axes = new_axes(x_title, "", size, left=room_for(names), right=right)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.grid(axis="x")
    if is_share:
        axes.xaxis.set_major_formatter(percent_tick)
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


def end_ticks(axes: Axes, first: float, last: float, texts: Sequence[str]) -> None:
    """Two ticks on the x axis, whose texts run inwards."""
    axes.set_xticks([first, last], texts)
    for text, side in zip(axes.get_xticklabels(), ("left", "right"), strict=True):
        text.set(ha=side)
