"""Whether a straight boundary, a curved one or none separates the classes: fixed probes, whatever the line-up."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.svm import SVC

from reportgen.errors import ReportgenError
from reportgen.fitting.encoding import Recipe
from reportgen.fitting.features import FeatureSet
from reportgen.fitting.models import Model
from reportgen.fitting.splits import FOLDS, sample_by_class, stratified_folds
from reportgen.fitting.training import TrainingData, fit_all, pooled
from reportgen.result.dataset import Probes, Separability
from reportgen.stats.significance import weighted_mcnemar

SEPARABLE_FROM = 0.9
_LEAD_THAT_MATTERS = 0.03
_LEVEL = 0.1  # lenient, as the result is a description, and rare classes leave the test few rows
_FIRST_ROWS = 2_000
_FIRST_CELLS = 1_000_000
# Few rows need a penalty, and many narrow classes need almost none.
_LINEAR = {"penalised": 10, "free": 1e5}


def probe(
    table: TrainingData, classes: Sequence[str], features: FeatureSet, seed: int, best_known: float
) -> Probes | None:
    """Where the line-up's best balanced accuracy, `best_known`, belies a sample's overlap, more rows decide."""
    rows = min(_FIRST_ROWS, max(300, _FIRST_CELLS // table.frame.shape[1]))
    probes = _probe(table, classes, features, seed, rows)
    is_contradicted = best_known >= SEPARABLE_FROM + _LEAD_THAT_MATTERS
    if probes and separability(probes) == "overlapping" and is_contradicted and probes.rows < len(table.truth):
        return _probe(table, classes, features, seed, 10 * rows)
    return probes


def _probe(table: TrainingData, classes: Sequence[str], features: FeatureSet, seed: int, budget: int) -> Probes | None:
    """None where a class is too small to be held out, or a probe cannot be fitted."""
    smallest = int(np.bincount(table.truth).min())
    if smallest < 2:
        return None
    # Each class counts alike in balanced accuracy, so a sample is best spent evenly.
    if len(table.truth) > budget:
        sizes = np.full(len(classes), max(FOLDS, budget // len(classes)))
        table = table.take(sample_by_class(table.truth, sizes, np.random.default_rng(seed)))
    splits = stratified_folds(table.truth, min(FOLDS, smallest), 1, seed)[0]
    models = [Model(name, LogisticRegression(C=cost, max_iter=300)) for name, cost in _LINEAR.items()]
    if budget <= _FIRST_ROWS:
        models.append(Model("an RBF support vector machine", SVC(C=10)))
    # A forest finds the few columns that matter among many, where distances cannot; but it is slow on n-grams.
    if features.text is None or budget > _FIRST_ROWS:
        models.append(Model("a random forest", RandomForestClassifier(30, random_state=seed)))
    try:
        fits = fit_all(table, splits, Recipe(features, seed, rebalance="weights"), models, score_training=False)
    except ReportgenError:  # no probe could be fitted, as where the sample's texts share no n-gram
        return None
    if fits.failures:
        return None

    tested = table.take(np.concatenate([split.test for split in splits]))
    weight = np.ones(len(tested.truth)) if tested.weight is None else tested.weight
    share = weight / np.bincount(tested.truth, weight)[tested.truth] / len(classes)
    predicted = {model.name: pooled(model_fits).predicted for model, model_fits in fits.by_model.items()}
    right = {name: answers == tested.truth for name, answers in predicted.items()}
    accuracy = {name: float(np.average(hits, weights=share)) for name, hits in right.items()}
    linear = max(_LINEAR, key=accuracy.__getitem__)
    curved = max((name for name in accuracy if name not in _LINEAR), key=accuracy.__getitem__)
    gains = share * (right[curved].astype(float) - right[linear])
    best = predicted[max(accuracy, key=accuracy.__getitem__)]
    return Probes(
        rows=len(tested.truth),
        linear=accuracy[linear],
        curved=accuracy[curved],
        curved_by=curved,
        p_value=weighted_mcnemar(gains),
        separable_from=SEPARABLE_FROM,
        hardest_pair=_hardest_pair(confusion_matrix(tested.truth, best, sample_weight=share), classes),
    )


def separability(probes: Probes) -> Separability:
    curve_leads = probes.curved - probes.linear >= _LEAD_THAT_MATTERS and probes.p_value < _LEVEL
    if curve_leads and probes.curved >= probes.separable_from:
        return "non-linear"
    return "linear" if probes.linear >= probes.separable_from else "overlapping"


def _hardest_pair(confusion: np.ndarray, classes: Sequence[str]) -> tuple[str, str] | None:
    either_way = np.triu(confusion + confusion.T, k=1)
    if len(classes) == 2 or not either_way.any():
        return None
    first, second = divmod(int(either_way.argmax()), len(classes))
    return classes[first], classes[second]
