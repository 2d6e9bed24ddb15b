"""What the sample's rows show about a column whose name and values leave its part open."""

from collections.abc import Sequence

import numpy as np

from reportgen.infer.columns import Column
from reportgen.infer.record import Layout, Model

_CLEARLY = 3  # standard errors


def comes_in_blocks(column: Column) -> bool:
    """As appended tables do. A feature's values are mixed."""
    codes = column.labels.codes
    by_chance = len(codes) * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum())
    return bool(np.count_nonzero(codes[1:] != codes[:-1]) <= max(len(column.labels.values) - 1, by_chance / 4))


def look_fitted(rows: np.ndarray, layout: Layout, columns: Sequence[Column]) -> bool:
    """Whether a model does clearly better on these rows than on the others, or has no output for them."""
    if rows.all() or not rows.any():
        return False
    by_name = {column.name: column for column in columns}
    truth = by_name[layout.truth.column]
    for model in layout.models:
        output = by_name[(model.scores or (model.prediction or layout.truth).fields)[0].column]
        is_empty = ~output.labels.lookup(output.counts.__contains__, bool)
        if is_empty[rows].all() and not is_empty.all():
            return True
        merit = _merit(model, output, truth)
        merit -= _class_means(merit, truth)
        error = merit.std() * np.sqrt(1 / rows.sum() + 1 / (~rows).sum())
        if merit[rows].mean() - merit[~rows].mean() > _CLEARLY * error:
            return True
    return False


def _merit(model: Model, output: Column, truth: Column) -> np.ndarray:
    """For each row: whether it is right, or how far its score ranks towards its own class's side."""
    if not model.scores:
        return output.matches(truth).astype(float)
    scores = output.matrix[:, -1] if output.vector_length else output.numbers
    ranks = np.searchsorted(np.sort(scores), scores) / len(scores)
    ranks -= ranks.mean()
    return ranks * np.sign(_class_means(ranks, truth))


def _class_means(values: np.ndarray, truth: Column) -> np.ndarray:
    codes = truth.labels.codes
    return (np.bincount(codes, values) / np.maximum(1, np.bincount(codes)))[codes]
