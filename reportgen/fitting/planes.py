"""The rows, and the models' decisions, on two axes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from reportgen.fitting.encoding import Recipe, fit_encoder
from reportgen.fitting.splits import sample_in_proportion
from reportgen.fitting.training import Fits, TrainingData, model_input
from reportgen.result.dataset import Regions, Scatter

_GRID = 160
_POINTS = 500
_CHARTED_CLASSES = 10  # more cannot be told apart by colour


def largest_classes(table: TrainingData, most: int = _CHARTED_CLASSES) -> np.ndarray:
    """In their usual order."""
    return np.sort(np.argsort(-np.bincount(table.truth), kind="stable")[:most])


def sample_points(table: TrainingData, seed: int) -> TrainingData:
    """The rows to draw. Their truth is an index into the largest classes, or -1."""
    points = table.take(sample_in_proportion(table.truth, _POINTS, seed))
    return replace(points, truth=pd.Index(largest_classes(table)).get_indexer(pd.Index(points.truth)))


def has_plane(recipe: Recipe) -> bool:
    """Whether the models see just two numbers."""
    if recipe.reduce:
        return recipe.components == 2
    return len(recipe.features.numeric) == len(recipe.features.columns) == 2


def pair_scatters(points: TrainingData, names: Sequence[str]) -> tuple[Scatter, ...]:
    scatters = (_scatter(pair, points.frame[list(pair)].to_numpy(), points) for pair in combinations(names, 2))
    return tuple(scatter for scatter in scatters if scatter.x)


def projection(sample: TrainingData, points: TrainingData, recipe: Recipe) -> tuple[Scatter, float | None]:
    """The points on the first two principal components of all but the text, and the variance that those keep."""
    tabular = replace(recipe, features=replace(recipe.features, text=None), reduce="pca", components=2)
    encoder, _ = fit_encoder(sample.frame, tabular)
    return _scatter(_component_names(tabular), encoder.transform(points.frame), points), encoder.variance_kept


def decision_regions(table: TrainingData, fits: Fits, recipe: Recipe) -> Regions | None:
    points, charted = sample_points(table, recipe.seed), largest_classes(table)
    names = _component_names(recipe) if recipe.reduce else recipe.features.numeric
    places = fits.encoder.transform(points.frame) if recipe.reduce else points.frame[list(names)].to_numpy()
    scatter = _scatter(names, places, points)
    if not scatter.x:
        return None
    (left, right), (bottom, top) = _padded(scatter.x), _padded(scatter.y)
    centres = (np.arange(_GRID) + 0.5) / _GRID
    xs, ys = np.meshgrid(left + centres * (right - left), bottom + centres * (top - bottom))
    grid = pd.DataFrame({names[0]: xs.ravel(), names[1]: ys.ravel()})
    matrix = grid.to_numpy() if recipe.reduce else fits.encoder.transform(grid)
    runs = {}
    for model, model_fits in fits.by_model.items():
        predicted = model_fits[0].estimator.predict(model_input(model, grid, matrix, recipe))
        cells = pd.Index(charted).get_indexer(np.ravel(predicted)).tolist()
        runs[model.name] = tuple((index, len(list(run))) for index, run in groupby(cells))
    return Regions(scatter, (left, right, bottom, top), _GRID, runs)


def _component_names(recipe: Recipe) -> tuple[str, str]:
    kind = "Principal" if recipe.reduce == "pca" else "Kernel"
    return f"{kind} component 1", f"{kind} component 2"


def _padded(values: Sequence[float]) -> tuple[float, float]:
    margin = 0.06 * (max(values) - min(values)) or 1
    return min(values) - margin, max(values) + margin


def _scatter(names: Sequence[str], places: np.ndarray, points: TrainingData) -> Scatter:
    shown = (points.truth >= 0) & np.isfinite(places).all(axis=1)
    x, y = (_as_drawn(values) for values in places[shown].T)
    return Scatter(names[0], names[1], x, y, tuple(points.truth[shown].tolist()))


def _as_drawn(values: np.ndarray) -> tuple[float, ...]:
    """No more digits than a chart can show."""
    span = np.ptp(values) if len(values) else 0
    return tuple((np.round(values, 3 - int(np.floor(np.log10(span)))) if span else values).tolist())
