"""From columns to a matrix of numbers, learnt from training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reportgen.errors import ReportgenError
from reportgen.fitting.features import FeatureSet
from reportgen.wording import counted, quoted

MISSING = "(missing)"
MOST_CATEGORIES = 50
MOST_NGRAMS = 200_000
Matrix = Any  # a dense array, or sparse where there is text


@dataclass(frozen=True)
class Recipe:
    """All that happens to a split's training rows before a model sees them."""

    features: FeatureSet
    seed: int
    scale: bool = True
    reduce: str | None = None
    components: int = 2
    rebalance: str | None = None

    @property
    def is_sparse(self) -> bool:
        return self.features.text is not None and self.reduce is None


@dataclass(frozen=True)
class Encoder:
    features: FeatureSet
    columns: ColumnTransformer
    width: int  # before any reduction
    reducer: PCA | KernelPCA | None = None
    variance_kept: float | None = None

    def transform(self, frame: pd.DataFrame) -> Matrix:
        matrix = self.columns.transform(without_text_gaps(frame, self.features))
        return matrix if self.reducer is None else self.reducer.transform(matrix)


def without_text_gaps(frame: pd.DataFrame, features: FeatureSet) -> pd.DataFrame:
    """A missing category is a category of its own, and missing text is empty."""
    filled = frame.copy(deep=False)
    for name in features.columns[len(features.numeric) :]:
        filled[name] = frame[name].fillna("" if name == features.text else MISSING).astype(object)
    return filled


def ngram_counter(features: FeatureSet, rows: int) -> CountVectorizer:
    """Marks the n-grams that a text holds: of words in prose, and otherwise of characters."""
    units = (
        {"ngram_range": (1, 2), "token_pattern": r"\w+"}
        if features.text_is_prose
        else {"ngram_range": (2, 4), "analyzer": "char_wb"}
    )
    least_rows = 2 if rows >= 100 else 1
    return CountVectorizer(**units, binary=True, min_df=least_rows, max_features=MOST_NGRAMS, dtype=np.float64)


def fit_encoder(frame: pd.DataFrame, recipe: Recipe) -> tuple[Encoder, Matrix]:
    """The encoder, and the rows that it was fitted to as a matrix."""
    features = recipe.features
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=features.text is not None
    )
    parts: list[tuple[str, Any, Any]] = [
        ("numbers", make_pipeline(imputer, StandardScaler()) if recipe.scale else imputer, list(features.numeric)),
        ("categories", one_hot, list(features.categorical)),
    ]
    if features.text is not None:
        parts.append(("text", ngram_counter(features, len(frame)), features.text))
    columns = ColumnTransformer(parts, sparse_threshold=0 if features.text is None else 1)
    try:
        matrix = columns.fit_transform(without_text_gaps(frame, features))
    except ValueError as error:
        if features.text is None:
            raise
        raise ReportgenError(
            f"The training rows share no n-gram in {quoted(features.text)}. Name another column with --text."
        ) from error
    if recipe.reduce is None:
        return Encoder(features, columns, matrix.shape[1]), matrix
    reducer, variance_kept = _fit_reducer(matrix, recipe)
    return Encoder(features, columns, matrix.shape[1], reducer, variance_kept), reducer.transform(matrix)


def _fit_reducer(matrix: Matrix, recipe: Recipe) -> tuple[PCA | KernelPCA, float]:
    rows, width = matrix.shape
    most = rows - 1 if recipe.reduce == "kernel-pca" else min(rows - 1, width - sparse.issparse(matrix))
    if recipe.components > most:
        raise ReportgenError(
            f"{counted(rows, 'training row')} with {counted(width, 'encoded feature')} give at most "
            f"{counted(most, 'component')}, not {recipe.components}. Lower --components, or leave out --reduce."
        )
    if recipe.reduce == "pca":
        pca = PCA(recipe.components, random_state=recipe.seed).fit(matrix)
        return pca, min(1.0, float(np.nan_to_num(pca.explained_variance_ratio_.sum(), nan=1)))
    # The kernel reaches a row's nearest quarter. The usual 1/features would suit standardised features only.
    distances = euclidean_distances(matrix[:: 1 + rows // 1_000], squared=True)
    gamma = 1 / np.quantile(distances[distances > 1e-12], 0.25) if distances.max() > 1e-12 else 1.0
    kernel_pca = KernelPCA(recipe.components, kernel="rbf", gamma=gamma, random_state=recipe.seed).fit(matrix)
    total = rows * (1 - rbf_kernel(matrix, gamma=gamma).mean())  # the trace of the centred kernel matrix
    return kernel_pca, min(1.0, float(kernel_pca.eigenvalues_.sum() / total)) if total > 0 else 1.0
