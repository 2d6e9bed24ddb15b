"""The features of a dataset that models were fitted to, and where those models draw the line."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.ticker import MaxNLocator

from reportgen.render.charts.canvas import HALF, THIRD, Chart, Key, finish, new_axes
from reportgen.render.palette import ACCENT, GREY, INK, SERIES
from reportgen.render.text import short_names
from reportgen.result.dataset import FeatureHistogram, Regions, Scatter
from reportgen.result.document import Result
from reportgen.wording import percent, quoted, shortened

_MOST_OVERLAID = 4  # classes; more get a row each
_LOW = (THIRD[0], 92)


@dataclass(frozen=True)
class DatasetCharts:
    """Small multiples, which share one legend."""

    key: list[Key]
    overlaid: bool  # whether the histograms use the legend's colours
    histograms: list[Chart]
    pairs: list[Chart]
    projection: Chart | None
    regions: list[Chart]


def dataset_charts(result: Result) -> DatasetCharts | None:
    if result.dataset is None:
        return None
    profile, regions = result.dataset.profile, result.dataset.regions
    names = short_names(profile.classes, 28)
    if result.positive_class is None:
        key = [Key(names[name], colour) for name, colour in zip(profile.classes, SERIES, strict=False)]
    else:
        key = [Key(names[name], ACCENT if name == result.positive_class else GREY) for name in profile.classes]
    titles = short_names((histogram.column for histogram in profile.histograms), 30)
    return DatasetCharts(
        key=key,
        overlaid=len(key) <= _MOST_OVERLAID,
        histograms=[_histogram(histogram, titles[histogram.column], key) for histogram in profile.histograms],
        pairs=[_pair(pair, key) for pair in profile.pairs],
        projection=profile.projection and _projection(profile.projection, profile.projection_variance, key),
        regions=[_regions(regions, name, key) for name in regions.runs] if regions else [],
    )


def _histogram(histogram: FeatureHistogram, title: str, key: list[Key]) -> Chart:
    if len(key) > _MOST_OVERLAID:
        axes = _row_per_class(histogram, key)
    else:
        axes = _bars(histogram, key) if histogram.categories else _outlines(histogram, key)
    return finish(axes, title, f"settles {histogram.information:.0%}")


def _outlines(histogram: FeatureHistogram, key: list[Key]) -> Axes:
    axes = new_axes("", "Share of the class", _LOW)
    for shares, entry in zip(histogram.shares, key, strict=True):
        axes.stairs(shares, histogram.edges, fill=True, color=entry.colour, alpha=0.25, linewidth=0)
        axes.stairs(shares, histogram.edges, color=entry.colour, linewidth=0.9)
    _few_ticks(axes)
    axes.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    return axes


def _bars(histogram: FeatureHistogram, key: list[Key]) -> Axes:
    names = list(short_names(histogram.categories, 14).values())
    axes = new_axes("", "", _LOW, left=_room_for(names), right=12)
    places, height = np.arange(len(names)), 0.72 / len(key)
    for index, (shares, entry) in enumerate(zip(histogram.shares, key, strict=True)):
        axes.barh(places - 0.36 + height * index, shares, height * 0.9, align="edge", color=entry.colour)
    axes.set_yticks(places, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.grid(axis="x")
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    return axes


def _row_per_class(histogram: FeatureHistogram, key: list[Key]) -> Axes:
    names = list(short_names((entry.name for entry in key), 12).values())
    axes = new_axes("", "", (THIRD[0], 24 + 8 * max(8, len(key))), left=_room_for(names))
    values = len(histogram.categories)
    left, right = (-0.5, values - 0.5) if values else (histogram.edges[0], histogram.edges[-1])
    shades = LinearSegmentedColormap.from_list("share", ["white", ACCENT])
    extent = (left, right, len(key) - 0.5, -0.5)
    axes.imshow(
        np.sqrt(histogram.shares), shades, aspect="auto", extent=extent, interpolation="nearest", vmin=0, vmax=1
    )
    _few_ticks(axes)
    axes.set_yticks(range(len(key)), names)
    axes.grid(False)
    if values:
        axes.set_xticks(range(values), list(short_names(histogram.categories, max(3, 24 // values)).values()))
    return axes


def _room_for(names: list[str]) -> int:
    return 8 + int(4.4 * max(map(len, names)))


def _few_ticks(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


def _scatter(points: Scatter, key: list[Key], size: tuple[int, int]) -> Axes:
    axes = new_axes(shortened(points.x_name, size[0] // 6), shortened(points.y_name, size[1] // 5), size)
    axes.grid(False)
    axes.spines["left"].set_visible(True)
    _few_ticks(axes)
    # Mixed, so that no class hides the others; and as one image, since each vector point would cost 100 bytes.
    order = np.random.default_rng(0).permutation(len(points.x))
    colours = np.array([entry.colour for entry in key])[np.array(points.classes, dtype=int)[order]]
    xs, ys = np.array(points.x)[order], np.array(points.y)[order]
    area = size[0] / (15 if len(order) < 300 else 22)
    axes.scatter(xs, ys, area, colours, edgecolors="white", linewidths=0.25, zorder=3, rasterized=True)
    return axes


def _pair(points: Scatter, key: list[Key]) -> Chart:
    title = f"{quoted(points.y_name)} against {quoted(points.x_name)}"
    return finish(_scatter(points, key, THIRD), title, "Each point is a row, in the colour of its class.")


def _projection(points: Scatter, variance: float | None, key: list[Key]) -> Chart:
    axes = _scatter(points, key, HALF)
    if len(key) > _MOST_OVERLAID and all(len(entry.name) <= 3 for entry in key):
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.85, "linewidth": 0.6}
        for index in set(points.classes):
            x, y = np.median(np.column_stack([points.x, points.y])[np.equal(points.classes, index)], axis=0)
            outline = {**box, "edgecolor": key[index].colour}
            axes.text(x, y, key[index].name, color=INK, ha="center", va="center", bbox=outline, zorder=4)
    caption = (
        f"The first two principal components keep {percent(variance)} of the features' variance. "
        "Classes that mix here may still differ in the rest."
    )
    return finish(axes, "All features in one plane", caption, key)


def _regions(regions: Regions, model: str, key: list[Key]) -> Chart:
    axes = _scatter(regions.points, key, HALF if len(regions.runs) in (1, 2, 4) else THIRD)
    classes, lengths = zip(*regions.runs[model], strict=True)
    tints = 1 - 0.22 * (1 - np.array([to_rgb(entry.colour) for entry in key] + [(1, 1, 1)]))  # -1 is white
    cells = np.repeat(classes, lengths).reshape(regions.size, regions.size)
    axes.imshow(tints[cells], aspect="auto", extent=regions.extent, origin="lower", interpolation="none")
    return finish(axes, shortened(model, 40), "The background shows the class that this model predicts.")
