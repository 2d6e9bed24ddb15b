"""What single features say about the label. It describes the data, and no model learns from it."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from reportgen.fitting import planes
from reportgen.fitting.encoding import MISSING, MOST_CATEGORIES, Recipe, ngram_counter
from reportgen.fitting.features import FeatureSet
from reportgen.fitting.splits import sample_in_proportion
from reportgen.fitting.training import TrainingData
from reportgen.result.dataset import FeatureHistogram, Giveaway, Ngram, Profile
from reportgen.wording import counted

_ROWS = 20_000
_HISTOGRAMS = 6
_PAIRED = 3
_SUSPECTS = 10
_NGRAMS = 12
_CATEGORIES = 6
_ROWS_TO_NAME = 30  # a rarer category or n-gram might identify someone
_FEW_VALUES = 6  # a numeric column with no more is drawn as categories
_GIVEAWAY_ERRORS = 0.02  # as a share of the errors that guessing the majority makes
_GIVEAWAY_ROWS = 10  # outside the majority class; fewer can be separated by luck


def profile_features(table: TrainingData, classes: Sequence[str], recipe: Recipe, *, seek_giveaways: bool) -> Profile:
    features = recipe.features
    charted, points = planes.largest_classes(table), planes.sample_points(table, recipe.seed)
    sample = table.take(sample_in_proportion(table.truth, _ROWS, recipe.seed))
    information = _rank_features(sample, features)
    telling = list(information)
    numeric = [name for name in telling if name in features.numeric and sample.frame[name].nunique() > 2]
    drawn = (name for name in telling if name in features.numeric or _common_values(sample.frame[name]))
    regions_show_it = planes.has_plane(recipe) and not recipe.reduce
    projection, variance = None, None
    if len(numeric) > 2 and not (planes.has_plane(recipe) and recipe.reduce == "pca" and features.text is None):
        projection, variance = planes.projection(sample, points, recipe)
    return Profile(
        rows=len(sample.truth),
        classes=tuple(classes[index] for index in charted),
        histograms=tuple(_histogram(sample, name, information[name], charted) for name in islice(drawn, _HISTOGRAMS)),
        ngrams=() if features.text is None else _telling_ngrams(sample, features, classes),
        pairs=() if regions_show_it else planes.pair_scatters(points, numeric[:_PAIRED]),
        projection=projection,
        projection_variance=variance,
        giveaways=_find_giveaways(sample, telling[:_SUSPECTS], recipe.seed) if seek_giveaways else (),
    )


def _rank_features(table: TrainingData, features: FeatureSet) -> dict[str, float]:
    """The share of the label's entropy that each feature alone removes, most telling first."""
    bins = int(np.clip(np.sqrt(len(table.truth) / 2), 2, 20))
    information = {name: _information(_binned(table.frame[name], bins), table) for name in features.tabular}
    return dict(sorted(information.items(), key=lambda item: -item[1]))


def _histogram(table: TrainingData, name: str, information: float, charted: np.ndarray) -> FeatureHistogram:
    column = table.frame[name]
    edges: tuple[float, ...] = ()
    categories: list[str] = []
    if column.dtype.kind == "f" and column.nunique() > _FEW_VALUES:
        edges = _edges(column.dropna().to_numpy())
        bins = np.where(column.isna(), -1, np.digitize(column, edges[1:-1]))
    else:
        bins, categories = _categories(column)
    width, present = len(categories) or len(edges) - 1, bins >= 0
    weight = np.ones(len(bins)) if table.weight is None else table.weight
    shares = []
    for index in charted:
        rows = present & (table.truth == index)
        totals = np.bincount(bins[rows], weight[rows], minlength=width)
        shares.append(tuple(np.round(totals / (totals.sum() or 1), 4).tolist()))
    return FeatureHistogram(name, information, tuple(shares), edges, tuple(categories))


def _find_giveaways(table: TrainingData, suspects: Sequence[str], seed: int) -> tuple[Giveaway, ...]:
    rows, majority = len(table.truth), int(np.bincount(table.truth).max())
    if rows - majority < _GIVEAWAY_ROWS:
        return ()
    found = []
    for name in suspects:
        column = table.frame[name]
        # Ranks, because a tree works in float32, which cannot tell large timestamps apart.
        values = column.rank(method="dense") if column.dtype.kind == "f" else pd.Series(pd.factorize(column)[0])
        tree, folds = DecisionTreeClassifier(random_state=seed), KFold(5, shuffle=True, random_state=seed)
        predicted = cross_val_predict(tree, values.fillna(-rows).to_numpy()[:, None], table.truth, cv=folds)
        errors = int((predicted != table.truth).sum())
        if errors <= _GIVEAWAY_ERRORS * (rows - majority):
            found.append(Giveaway(name, 1 - errors / rows, majority / rows))
    return tuple(found)


def _telling_ngrams(table: TrainingData, features: FeatureSet, classes: Sequence[str]) -> tuple[Ngram, ...]:
    """Each class in turn names the n-gram that points to it most, by the phi coefficient."""
    counter = ngram_counter(features, len(table.truth))
    try:
        holds = counter.fit_transform(table.frame[str(features.text)].fillna("")).tocsc()
    except ValueError:  # the sample's texts share no n-gram
        return ()
    texts = counter.get_feature_names_out()
    weight = np.ones(len(table.truth)) if table.weight is None else table.weight
    overall = holds.T @ weight / weight.sum()
    is_common = holds.getnnz(axis=0) >= _ROWS_TO_NAME
    chosen: list[Ngram] = []
    largest = planes.largest_classes(table, _NGRAMS)
    for index in largest:
        inside = weight * (table.truth == index)
        outside = weight - inside
        in_class, elsewhere = holds.T @ inside / inside.sum(), holds.T @ outside / outside.sum()
        phi = is_common * (in_class - elsewhere) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))
        own: list[str] = []
        for best in np.argsort(-phi, kind="stable")[:200]:
            text = str(texts[best])
            # "ous " and "ou" tell one story.
            if phi[best] > 0 and len(own) < _NGRAMS // len(largest) and not any(_alike(text, other) for other in own):
                own.append(text)
                shown = text if features.text_is_prose else _within_word(text)
                chosen.append(Ngram(shown, classes[index], float(in_class[best]), float(elsewhere[best])))
    return tuple(chosen)


def _within_word(ngram: str) -> str:
    """The counter marks a word's edge with a space: "ous " reads as "…ous"."""
    return f"…{ngram}…".replace("… ", "").replace(" …", "")


def _alike(first: str, second: str) -> bool:
    first, second = first.strip(), second.strip()
    return first in second or second in first or first[1:] == second[:-1] or first[:-1] == second[1:]


def _binned(column: pd.Series, bins: int) -> np.ndarray:
    if column.dtype.kind == "f" and column.nunique() > bins:
        values = column.to_numpy()
        edges = np.unique(np.nanquantile(values, np.linspace(0, 1, bins + 1)[1:-1]))
        # Either side of each edge, so that a value that fills several quantiles gets a bin to itself.
        sides = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
        tied = np.bincount(sides)[sides] * bins >= len(values)
        return np.where(np.isnan(values), 2 * bins, np.where(tied, sides, sides // 2 * 2))
    common = column.value_counts().index[:MOST_CATEGORIES]
    return np.where(column.isna(), 0, common.get_indexer(pd.Index(column)) + 2)


def _information(bins: np.ndarray, table: TrainingData) -> float:
    classes = int(table.truth.max()) + 1
    cells = np.bincount(bins * classes + table.truth, table.weight, minlength=(bins.max() + 1) * classes)
    joint = cells.reshape(-1, classes) / cells.sum()

    def entropy(shares: np.ndarray) -> float:
        # Miller and Madow's correction, without which a feature of many values would seem to tell more.
        return float(-xlogy(shares, shares).sum() + (np.count_nonzero(shares) - 1) / (2 * len(bins)))

    label = entropy(joint.sum(axis=0))
    return float(np.clip((label + entropy(joint.sum(axis=1)) - entropy(joint)) / label, 0, 1))


def _edges(values: np.ndarray) -> tuple[float, ...]:
    """The outer bins also take in the far tails, which would otherwise squeeze all else into one bin."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    bins = int(np.clip(np.sqrt(len(values)) * 1.3, 8, 24))
    # Values on a lattice, such as ages, need bins of whole steps, or some bins would hold more steps than others.
    step = np.diff(np.unique(values)).min()
    steps = round((high - low) / step) + 1 if step > (high - low) / 500 else 0
    if not steps:
        return tuple(np.linspace(low, high, bins + 1).tolist())
    stride = -(-steps // bins)
    return tuple((low + step * (np.arange(0, steps + stride, stride) - 0.5)).tolist())


def _common_values(column: pd.Series) -> list[str]:
    sizes = dict(column.fillna(MISSING).value_counts())
    common = (name for name in sizes if sizes[name] >= _ROWS_TO_NAME or name == MISSING)
    return sorted(common, key=lambda name: (-sizes[name], name))


def _categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    if column.dtype.kind == "f":
        names = column.map(lambda value: MISSING if np.isnan(value) else f"{value:.15g}")
        shown = list(dict.fromkeys(names[column.sort_values().index]))
    else:
        names = column.fillna(MISSING)
        shown = _common_values(column)[: _CATEGORIES + (names.nunique() == _CATEGORIES + 1)]
    bins, others = pd.Index(shown).get_indexer(pd.Index(names)), names.nunique() - len(shown)
    return np.where(bins < 0, len(shown), bins), shown + [f"({counted(others, 'other')})"] * bool(others)
