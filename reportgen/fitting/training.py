"""Fitting models to splits. Whatever learns from the rows does so here, from a split's training rows alone."""

import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from reportgen.errors import ReportgenError
from reportgen.fitting.encoding import Encoder, Matrix, Recipe, fit_encoder
from reportgen.fitting.models import Model, without_folders
from reportgen.fitting.splits import Rows, Split, sample_in_proportion
from reportgen.result.base import Scale
from reportgen.result.dataset import FailedModel
from reportgen.wording import printable

TRAINING_SAMPLE = 5_000  # rows on which the training figure is measured
# Starting worker processes takes about as long as fitting to this many cells; each fit costs some whatever its size.
_CELLS_WORTH_WORKERS = 1_500_000
_CELLS_PER_FIT = 20_000


@dataclass(frozen=True)
class TrainingData:
    frame: pd.DataFrame
    truth: np.ndarray  # indices into the classes
    weight: np.ndarray | None = None

    def take(self, rows: Rows) -> "TrainingData":
        return TrainingData(self.frame.iloc[rows], self.truth[rows], None if self.weight is None else self.weight[rows])


@dataclass(frozen=True)
class Predicted:
    predicted: np.ndarray
    scores: np.ndarray | None  # a column per class
    scale: Scale | None

    @property
    def metric(self) -> str:
        return "roc_auc" if self.scores is not None and self.scores.shape[1] == 2 else "accuracy"

    def figure(self, table: TrainingData) -> float | None:
        if self.scores is None or self.metric == "accuracy":
            return float(accuracy_score(table.truth, self.predicted, sample_weight=table.weight))
        if table.truth.min() == table.truth.max():
            return None
        return float(roc_auc_score(table.truth, self.scores[:, 1], sample_weight=table.weight))


@dataclass(frozen=True)
class Fit:
    output: Predicted  # for the split's test rows
    training_figure: float  # NaN where it was not asked for
    converged: bool
    estimator: Any  # None unless it was asked for


@dataclass(frozen=True)
class Fits:
    encoder: Encoder  # the first split's
    by_model: dict[Model, list[Fit]]  # one per split, of the models that never failed
    failures: tuple[FailedModel, ...]  # on any split


def fit_all(
    table: TrainingData,
    splits: Sequence[Split],
    recipe: Recipe,
    models: Sequence[Model],
    *,
    keep_first: bool = False,
    score_training: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Fits:
    """With `keep_first`, the first split's fits hold their estimators."""
    total = len(splits) * len(models)
    workers, batches = _schedule(table, len(splits), recipe, models)
    tasks = (
        delayed(_fit_split)(table, split, recipe, batch, keep_first and split is splits[0], score_training)
        for split in splits
        for batch in batches
    )
    report = progress or (lambda done, total: None)
    report(done := 0, total)
    encoder, by_name, failures = None, defaultdict[str, list[Fit]](list), dict[str, str]()
    # Processes whatever joblib is set to: fits in threads would share their warnings.
    parallel = Parallel(workers, backend="loky", return_as="generator", batch_size=1, max_nbytes=None)
    for split_encoder, fits, errors in parallel(tasks):
        encoder, failures = encoder or split_encoder, errors | failures
        for name, fit in fits.items():
            by_name[name].append(fit)
        report(done := done + len(fits) + len(errors), total)
    if encoder is None or len(failures) == len(models):
        reasons = " ".join(f"{model.name}: {failures[model.name]}." for model in models)
        raise ReportgenError(printable(f"No model could be fitted. {reasons}"))
    failed = tuple(_failure(model, failures[model.name]) for model in models if model.name in failures)
    return Fits(encoder, {model: by_name[model.name] for model in models if model.name not in failures}, failed)


def _schedule(
    table: TrainingData, splits: int, recipe: Recipe, models: Sequence[Model]
) -> tuple[int, list[Sequence[Model]]]:
    """The number of processes, and which models are fitted to a split in one task."""
    total, has_text = splits * len(models), recipe.features.text is not None
    cells = len(table.truth) * (table.frame.shape[1] + 30 * has_text)
    workers = min(cpu_count(), total) if total * (cells + _CELLS_PER_FIT) > _CELLS_WORTH_WORKERS else 1
    # Where encoding can take longer than the fit, models share it, unless that would leave a core idle.
    slow_encoding = has_text or recipe.reduce is not None or table.frame.shape[1] > 200
    return workers, [models] if workers == 1 or (slow_encoding and splits >= workers) else [[each] for each in models]


def _failure(model: Model, reason: str) -> FailedModel:
    """The error of a pipeline that reads cells may quote them, and a report names nobody."""
    hidden = "its pipeline raised an error, which is shown when it is the only model"
    return FailedModel(model.name, without_folders(reason) if model.reads == "matrix" else hidden)


def pooled(fits: Sequence[Fit]) -> Predicted:
    """The answers of several splits, one after the other."""
    parts = [fit.output for fit in fits]
    scores = [part.scores for part in parts if part.scores is not None]
    predicted = np.concatenate([part.predicted for part in parts])
    return Predicted(predicted, np.concatenate(scores) if scores else None, parts[0].scale)


def model_input(model: Model, frame: pd.DataFrame, matrix: Matrix, recipe: Recipe) -> Any:
    if model.reads == "text":
        return frame[str(recipe.features.text)].fillna("")
    return frame if model.reads == "columns" else matrix


def _fit_split(
    table: TrainingData, split: Split, recipe: Recipe, models: Sequence[Model], keep: bool, score_training: bool
) -> tuple[Encoder, dict[str, Fit], dict[str, str]]:
    # One thread each: sums, and so the report's bytes, then do not depend on the number of cores.
    with threadpool_limits(1), _own_warnings() as caught:
        train, test = table.take(split.train), table.frame.iloc[split.test]
        encoder, matrix = fit_encoder(train.frame, recipe)
        test_matrix = encoder.transform(test)
        sample_rows = sample_in_proportion(train.truth, TRAINING_SAMPLE, recipe.seed)
        sample, sample_matrix = train.take(sample_rows), matrix[sample_rows]
        matrix, truth, weight = _rebalanced(matrix, train, recipe)
        weighting = {} if weight is None else {"sample_weight": weight / weight.mean()}
        classes = int(truth.max()) + 1

        fits, errors = {}, {}
        for model in models:
            caught.clear()
            try:
                estimator = clone(model.estimator)
                estimator.fit(model_input(model, train.frame, matrix, recipe), truth, **weighting)
                output = _predict(estimator, model_input(model, test, test_matrix, recipe), classes)
                seen = model_input(model, sample.frame, sample_matrix, recipe)
                training_figure = _predict(estimator, seen, classes).figure(sample) if score_training else np.nan
            except Exception as error:  # any estimator may raise anything, and the others are still wanted
                errors[model.name] = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
                continue
            assert training_figure is not None  # the sample holds every class
            converged = not any(issubclass(category, ConvergenceWarning) for category in caught)
            fits[model.name] = Fit(output, training_figure, converged, estimator if keep else None)
    return encoder, fits, errors


@contextmanager
def _own_warnings() -> Iterator[list[type[Warning]]]:
    """Collects the kinds of this thread's warnings. Those of the caller's other threads are shown as before."""
    caught: list[type[Warning]] = []
    thread, show = threading.get_ident(), warnings.showwarning

    def collect(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if threading.get_ident() == thread:
            caught.append(category)
        else:
            show(message, category, *place)

    with warnings.catch_warnings(action="always"):
        warnings.showwarning = collect  # type: ignore[assignment]
        yield caught


def _rebalanced(matrix: Matrix, train: TrainingData, recipe: Recipe) -> tuple[Matrix, np.ndarray, np.ndarray | None]:
    truth, weight = train.truth, train.weight
    if recipe.rebalance is None:
        return matrix, truth, weight
    if recipe.rebalance == "weights":
        if weight is None:
            return matrix, truth, compute_sample_weight("balanced", truth)
        return matrix, truth, weight / np.bincount(truth, weight)[truth]

    from imblearn.over_sampling import SMOTE, RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    if recipe.rebalance == "smote":
        neighbours = min(5, int(np.bincount(truth).min()) - 1)
        if neighbours < 1:
            raise ReportgenError(
                "--rebalance smote draws new rows between two of a class, and a class has only one training row. "
                "Use --rebalance over."
            )
        matrix, truth = SMOTE(k_neighbors=neighbours, random_state=recipe.seed).fit_resample(matrix, truth)
        return matrix, truth, None
    sampler = (RandomOverSampler if recipe.rebalance == "over" else RandomUnderSampler)(random_state=recipe.seed)
    matrix, truth = sampler.fit_resample(matrix, truth)
    return matrix, truth, None if weight is None else weight[sampler.sample_indices_]


def _predict(estimator: Any, rows: Any, classes: int) -> Predicted:
    predicted = np.asarray(estimator.predict(rows)).ravel()
    if not np.isin(predicted, np.arange(classes)).all():
        raise ValueError("it predicts values that are not classes, as a regressor would")
    scale: Scale
    if hasattr(estimator, "predict_proba"):
        scores, scale = np.asarray(estimator.predict_proba(rows), dtype=np.float64), "probability"
    elif hasattr(estimator, "decision_function"):
        scores, scale = np.asarray(estimator.decision_function(rows), dtype=np.float64), "margin"
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    else:
        return Predicted(predicted.astype(np.intp), None, None)
    if scores.shape != (len(predicted), classes) or not np.isfinite(scores).all():
        raise ValueError("it does not give one finite score for each row and class")
    return Predicted(predicted.astype(np.intp), scores, scale)
