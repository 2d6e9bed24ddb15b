"""What charts put on their axes besides their lines: dots, bands, rules and labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from reportgen.render.charts.canvas import FONT_SIZE
from reportgen.render.palette import ACCENT, GREY, MUTED
from reportgen.result.base import Estimate

# The look of chance, and of other lines that are only there to compare with.
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (3, 2.5)), "zorder": 1.8}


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
