"""The features of a dataset that models were fitted to, and where those models draw the line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from msgspec.structs import replace

from reportgen.render.charts.canvas import HALF, THIRD, Drawing, Key, named_rows, new_axes, percent_tick, room_for
from reportgen.render.palette import ACCENT, GREY, INK, SERIES
from reportgen.result.dataset import Dataset, FeatureHistogram, Regions, Scatter
from reportgen.result.document import Document
from reportgen.wording import percent, quoted, short_names, shortened

_MOST_OVERLAID = 4  # classes; more get a row each
_HISTOGRAM_HEIGHT = 92
_FEW_VALUES = 20  # points on fewer would hide one another


@dataclass(frozen=True)
class Panels:
    """Small multiples, which share a legend and a caption. A chart's own caption is a few words beside its title."""

    charts: list[Any]  # drawings; for a page, their charts
    across: int
    key: list[Key]
    caption: str


def dataset_charts(result: Document) -> dict[str, Panels]:
    dataset = result.dataset
    if dataset is None:
        return {}
    classes = dataset.profile.classes
    names = short_names(classes, 28)
    if result.positive_class is None:
        key = [Key(names[name], colour) for name, colour in zip(classes, SERIES, strict=False)]
    else:
        key = [Key(names[name], ACCENT if name == result.positive_class else GREY) for name in classes]
    drawn = {
        "histograms": _histograms(dataset, key),
        "planes": _planes(dataset, key),
        "regions": _regions(dataset, key),
    }
    return {name: panels for name, panels in drawn.items() if panels}


def _layout(panels: int) -> tuple[int, tuple[int, int]]:
    """Charts per row and their size, so that no row is left nearly empty."""
    return (2, HALF) if panels in (1, 2, 4) else (3, THIRD)


def _classes_left_out(dataset: Dataset) -> str:
    shown, total = len(dataset.profile.classes), len(dataset.class_rows)
    return f" Only the {shown} largest of {total:,} classes are shown." if shown < total else ""


def _histograms(dataset: Dataset, key: list[Key]) -> Panels | None:
    histograms = dataset.profile.histograms
    if not histograms:
        return None
    across, (width, _) = _layout(len(histograms))
    overlaid = len(key) <= _MOST_OVERLAID
    titles = short_names((histogram.column for histogram in histograms), width // 7)
    charts = []
    for histogram in histograms:
        draw = _row_per_class if not overlaid else _bars if histogram.categories else _outlines
        note = f"explains {percent(histogram.information)}"
        charts.append(
            Drawing(f"feature:{histogram.column}", draw(histogram, key, width), titles[histogram.column], note)
        )
    total = dataset.features.numeric + dataset.features.categorical
    caption = (
        (f"The {len(histograms)} most telling of {total:,} features" if total > len(histograms) else "Each feature")
        + (", as shares of each class" if overlaid else ", with a row per class that is darker where more of it lies")
        + (f", in a sample of {dataset.profile.rows:,} rows" if dataset.profile.rows < dataset.rows else "")
        + f". Alone, {quoted(histograms[0].column)} explains {percent(histograms[0].information)} of the uncertainty"
        + f" about the class (mutual information).{_classes_left_out(dataset)}"
    )
    return Panels(charts, across, key if overlaid else [], caption)


def _outlines(histogram: FeatureHistogram, key: list[Key], width: int) -> Axes:
    axes = new_axes("", "Share of the class", (width, _HISTOGRAM_HEIGHT))
    for shares, entry in zip(histogram.shares, key, strict=True):
        axes.stairs(shares, histogram.edges, fill=True, color=entry.colour, alpha=0.25, linewidth=0)
        axes.stairs(shares, histogram.edges, color=entry.colour, linewidth=0.9)
    axes.locator_params(nbins=4)
    axes.yaxis.set_major_formatter(percent_tick)
    return axes


def _bars(histogram: FeatureHistogram, key: list[Key], width: int) -> Axes:
    names = list(short_names(histogram.categories, 14).values())
    axes = named_rows("", names, (width, _HISTOGRAM_HEIGHT), is_share=True, right=12)
    places, height = np.arange(len(names)), 0.72 / len(key)
    for index, (shares, entry) in enumerate(zip(histogram.shares, key, strict=True)):
        axes.barh(places - 0.36 + height * index, shares, height * 0.9, align="edge", color=entry.colour)
    axes.locator_params(axis="x", nbins=4)
    return axes


def _row_per_class(histogram: FeatureHistogram, key: list[Key], width: int) -> Axes:
    names = list(short_names((entry.name for entry in key), 12).values())
    axes = new_axes("", "", (width, 28 + 8 * max(8, len(key))), left=room_for(names))
    values = len(histogram.categories)
    left, right = (-0.5, values - 0.5) if values else (histogram.edges[0], histogram.edges[-1])
    shades = LinearSegmentedColormap.from_list("share", ["white", ACCENT])
    extent = (left, right, len(key) - 0.5, -0.5)
    axes.imshow(
        np.sqrt(histogram.shares), shades, aspect="auto", extent=extent, interpolation="nearest", vmin=0, vmax=1
    )
    axes.locator_params(nbins=4)
    axes.set_yticks(range(len(key)), names)
    axes.grid(False)
    if values:
        letters = max(3, width // 6 // values)
        axes.set_xticks(range(values), list(short_names(histogram.categories, letters).values()))
    return axes


def _planes(dataset: Dataset, key: list[Key]) -> Panels | None:
    profile = dataset.profile
    room = (3 if len(key) <= _MOST_OVERLAID else 2) - (profile.projection is not None)
    pairs = profile.pairs[:room]
    if not pairs and not profile.projection:
        return None
    across, size = _layout(len(pairs) + (profile.projection is not None))
    charts = []
    for place, pair in enumerate(pairs):
        jittered = replace(pair, x=_jittered(pair.x, 1), y=_jittered(pair.y, 2))
        title = "Another pair" if place else "The most telling pair"
        charts.append(
            Drawing(
                f"feature_pair_{place + 1}",
                _scatter(jittered, key, size),
                title,
                "" if jittered == pair else "jittered",
            )
        )
    caption = _each_point(dataset, profile.projection or pairs[0])
    if profile.projection:
        axes = _scatter(profile.projection, key, size)
        _name_clusters(axes, profile.projection, key)
        charts.append(Drawing("projection", axes, "All features, by PCA", ""))
        caption += (
            f" The first two principal components keep {percent(profile.projection_variance)} of the variance;"
            " classes that mix there may still differ in the rest."
        )
    return Panels(charts, across, key, caption)


def _each_point(dataset: Dataset, points: Scatter) -> str:
    shown = len(points.x)
    return "Each point is a row." if shown == dataset.rows else f"Each point is one of {shown:,} sampled rows."


def _jittered(values: Sequence[float], seed: int) -> tuple[float, ...]:
    distinct = np.unique(values)
    if not 1 < len(distinct) < min(_FEW_VALUES, len(values) / 3):
        return tuple(values)
    return tuple(values + np.diff(distinct).min() * np.random.default_rng(seed).uniform(-0.3, 0.3, len(values)))


def _scatter(points: Scatter, key: list[Key], size: tuple[int, int]) -> Axes:
    axes = new_axes(shortened(points.x_name, size[0] // 6), shortened(points.y_name, size[1] // 5), size)
    axes.grid(False)
    axes.spines["left"].set_visible(True)
    axes.locator_params(nbins=4)
    # Mixed, so that no class hides the others; and as one image, since each vector point would cost 100 bytes.
    order = np.random.default_rng(0).permutation(len(points.x))
    colours = np.array([entry.colour for entry in key])[np.array(points.classes, dtype=int)[order]]
    xs, ys = np.array(points.x)[order], np.array(points.y)[order]
    area = size[0] / (22 if len(order) < 300 else 32)
    axes.scatter(xs, ys, area, colours, linewidths=0, zorder=3, rasterized=True)
    return axes


def _name_clusters(axes: Axes, points: Scatter, key: list[Key]) -> None:
    """Many colours are hard to match with a legend, so short names go into the chart."""
    if len(key) <= _MOST_OVERLAID or any(len(entry.name) > 3 for entry in key):
        return
    for index in sorted(set(points.classes)):
        x, y = np.median(np.column_stack([points.x, points.y])[np.equal(points.classes, index)], axis=0)
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": key[index].colour, "linewidth": 0.7}
        axes.text(x, y, key[index].name, color=INK, ha="center", va="center", bbox=box, zorder=4)


def _regions(dataset: Dataset, key: list[Key]) -> Panels | None:
    regions = dataset.regions
    if regions is None:
        return None
    across, size = _layout(len(regions.runs))
    titles = short_names(regions.runs, size[0] // 5)
    charts = [Drawing(f"regions:{name}", _shaded(regions, name, key, size), titles[name], "") for name in regions.runs]
    rows = {"cv": "the first fold’s training rows", "training": "all rows"}.get(dataset.protocol.validation)
    caption = (
        f"The background is the class that a model predicts by its own rule, as fitted to"
        f" {rows or 'the training rows'}. {_each_point(dataset, regions.points)}{_classes_left_out(dataset)}"
    )
    return Panels(charts, across, key, caption)


def _shaded(regions: Regions, model: str, key: list[Key], size: tuple[int, int]) -> Axes:
    axes = _scatter(regions.points, key, size)
    classes, lengths = zip(*regions.runs[model], strict=True)
    tints = 1 - 0.22 * (1 - np.array([to_rgb(entry.colour) for entry in key] + [(1, 1, 1)]))  # -1 is white
    cells = np.repeat(classes, lengths).reshape(regions.size, regions.size)
    axes.imshow(tints[cells], aspect="auto", extent=regions.extent, origin="lower", interpolation="none")
    return axes
