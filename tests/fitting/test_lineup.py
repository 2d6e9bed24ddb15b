import json
import re

import msgspec
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import reportgen
from reportgen.errors import ReportgenError
from reportgen.fitting import training

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
SEPALS = ("sepal length (cm)", "sepal width (cm)")


def logistic(*steps):
    return make_pipeline(StandardScaler(), *steps, LogisticRegression(max_iter=1000))


@pytest.mark.parametrize(
    ("options", "right"), [({"feature": SEPALS}, 125), ({}, 148), ({"reduce": "pca"}, 146)], ids=str
)
def test_textbook_accuracies_on_iris(fit, iris, options, right):
    _, batch, dataset = fit(iris, "logistic:C=1e5", validate="training", no_scale=True, **options)
    assert (batch.outputs[0].scores.argmax(axis=1) == batch.truth).sum() == right
    assert (dataset.models[0].training, dataset.models[0].held_out) == (pytest.approx(right / 150), None)


def test_scaling_and_reduction_are_learnt_inside_each_fold(fit, iris):
    _, batch, _ = fit(iris, "logistic", reduce="pca")
    expected = cross_val_predict(logistic(PCA(2)), iris.drop(columns="y"), iris["y"], cv=FOLDS, method="predict_proba")
    np.testing.assert_allclose(batch.outputs[0].scores, expected, atol=1e-9)


def test_the_variance_lost_is_that_of_the_dropped_components(fit, iris):
    _, _, dataset = fit(iris, "logistic", reduce="pca", validate="training", no_scale=True)
    variances = np.linalg.eigvalsh(iris.drop(columns="y").cov())
    assert dataset.protocol.variance_lost == pytest.approx(variances[:2].sum() / variances.sum())


def test_kernel_pca_loses_nothing_with_all_its_components(fit, iris):
    few = iris.iloc[::10]
    lost = [fit(few, "knn", reduce="kernel-pca", components=n, validate="training")[2].protocol for n in (2, 14)]
    assert lost[0].variance_lost > 0.3
    assert lost[1].variance_lost == pytest.approx(0, abs=1e-9)


def test_repeats_add_a_spread_and_no_rows(fit, iris):
    _, once, _ = fit(iris, "logistic", feature=SEPALS)
    predictions, batch, dataset = fit(iris, "logistic", feature=SEPALS, repeats=3)
    assert predictions.description.input.rows == 150
    np.testing.assert_array_equal(batch.outputs[0].scores, once.outputs[0].scores)
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    expected = cross_val_score(logistic(), iris[list(SEPALS)], iris["y"], cv=splits).reshape(3, 5).mean(axis=1)
    spread = msgspec.structs.astuple(dataset.models[0].repeats)
    assert spread == pytest.approx((expected.mean(), expected.std(ddof=1), expected.min(), expected.max()))


@pytest.mark.parametrize("rebalance", ["weights", "under", "over", "smote"])
def test_rebalancing_leaks_nothing_into_held_out_rows(fit, rebalance):
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.normal(size=(400, 4)), columns=list("abcd")).assign(y=random.random(400) < 0.15)
    _, batch, dataset = fit(noise, "random-forest:n_estimators=15", "logistic", rebalance=rebalance)
    assert len(batch.truth) == 400
    assert dataset.models[0].held_out < 0.62  # resampled before the split, it is above 0.9
    assert batch.outputs[1].scores.mean() == pytest.approx(0.5, abs=0.06)  # as though the classes were even


@pytest.mark.parametrize("positive", [0, 1])
def test_binary_scores_are_the_positive_class_s(fit, customers, positive):
    predictions, batch, _ = fit(customers, "logistic", "ridge", "knn:n_neighbors=4", positive=positive)
    assert [model.scale for model in predictions.description.models] == ["probability", "margin", "probability"]
    for outputs in batch.outputs:
        assert roc_auc_score(batch.truth == positive, outputs.scores) > 0.7
        assert outputs.predicted is None  # also where neighbours tie


def test_votes_that_disagree_with_the_scores_are_handed_on(fit):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 2)), columns=["a", "b"]).assign(y=random.integers(5, size=200))
    _, batch, _ = fit(frame, "svm")
    expected = cross_val_predict(make_pipeline(StandardScaler(), SVC()), frame[["a", "b"]], frame["y"], cv=FOLDS)
    np.testing.assert_array_equal(batch.outputs[0].predicted, expected)


def test_weights_reach_the_estimator_whatever_their_unit(fit, iris):
    weight = np.where(iris["y"] == "virginica", 5000.0, 1000.0)
    predictions, batch, _ = fit(iris, "logistic", weight=weight, validate="training", no_scale=True)
    features = iris.drop(columns="y")
    expected = LogisticRegression(max_iter=1000).fit(features, iris["y"], weight / weight.mean())
    np.testing.assert_allclose(batch.outputs[0].scores, expected.predict_proba(features), atol=5e-3)
    assert predictions.description.input.effective_rows == pytest.approx(350**2 / (100 + 50 * 25))


def test_counts_give_the_result_of_the_table_in_full(fit):
    cells = pd.DataFrame({"deck": list("aabbcc"), "y": [0, 1] * 3})
    count = np.array([40.0, 5, 20, 20, 3, 30])
    predictions, batch, dataset = fit(cells, "logistic", count=count)
    _, full_batch, full = fit(cells.loc[cells.index.repeat(count.astype(int))], "logistic")
    assert dataset.models == full.models
    assert predictions.description.input.rows == batch.count.sum() == 118
    assert batch.count @ batch.outputs[0].scores == pytest.approx(full_batch.outputs[0].scores.sum())
    assert predictions.cite([batch.positions[-1]])[0].place == "line 7"


def test_a_text_task_cites_held_out_rows_without_their_text(fit, words):
    predictions, batch, dataset = fit(words, validate="holdout", positive=0)
    assert [model.name for model in dataset.models] == ["logistic", "ridge", "naive-bayes"]
    assert dataset.models[0].held_out > 0.8
    for position, reference in zip(batch.positions, predictions.cite(batch.positions), strict=True):
        kind = words.y[int(reference.place.split()[1]) - 2]
        assert (reference.shown, kind) == ({}, predictions.description.classes[batch.truth[position]])


def test_the_first_assumption_says_that_models_were_fitted(fit, customers):
    first, *_, last = fit(customers, folds=2)[0].description.assumptions
    assert first.startswith("The table holds no predictions, so reportgen fitted logistic, lda, svm and random-forest")
    assert last == "As read."


def test_one_failure_does_not_lose_the_others(fit, iris):
    calls = []
    _, batch, dataset = fit(iris, "knn:n_neighbors=500", "lda", progress=lambda *call: calls.append(call))
    assert ([model.name for model in dataset.models], len(batch.outputs)) == (["lda"], 1)
    assert "n_neighbors" in dataset.failed[0].reason
    assert (calls[0], calls[-1]) == ((0, 10), (10, 10))


def test_no_model_at_all_is_an_error_with_the_reason(fit, iris):
    with pytest.raises(ReportgenError, match=r"No model could be fitted. LinearRegression: .*regressor"):
        fit(iris, LinearRegression())


def test_only_the_model_that_stopped_early_is_unconverged(fit, iris):
    _, _, dataset = fit(iris, "logistic:max_iter=2", "logistic")
    assert [model.unconverged_fits for model in dataset.models] == [5, 0]


def test_an_estimator_without_scores_gives_labels(fit, customers):
    class Never(ClassifierMixin, BaseEstimator):
        def fit(self, rows, truth):
            return self

        def predict(self, rows):
            return np.zeros(len(rows))

    _, batch, dataset = fit(customers, Never())
    assert batch.outputs[0].scores is None
    assert (dataset.models[0].metric, dataset.models[0].held_out) == ("accuracy", 1 - customers["y"].mean())


def test_worker_processes_change_no_byte(fit, customers, monkeypatch):
    models = ("sgd", "random-forest:n_estimators=5", "logistic:max_iter=1")
    _, batch, alone = fit(customers, *models)
    monkeypatch.setattr(training, "_CELLS_WORTH_WORKERS", 0)
    monkeypatch.setattr(training, "cpu_count", lambda: 2)
    _, shared_batch, shared = fit(customers, *models)
    assert msgspec.json.encode(alone) == msgspec.json.encode(shared)
    assert [one.scores.tobytes() for one in batch.outputs] == [one.scores.tobytes() for one in shared_batch.outputs]
    assert fit(customers, *models, seed=1)[2].models != alone.models


def test_a_few_words_among_numbers_are_gaps_and_said_to_be(fit, customers):
    typed = customers.assign(age=customers["age"].astype(str).where(customers.index != 3, "unknown"))
    predictions, batch, _ = fit(typed, "lda")
    _, clean, _ = fit(customers.assign(age=customers["age"].where(customers.index != 3)), "lda")
    np.testing.assert_array_equal(batch.outputs[0].scores, clean.outputs[0].scores)
    assert "“age” is taken for numbers, with gaps for the words in 1 cell." in predictions.description.assumptions


def test_no_rare_value_free_text_or_folder_enters_the_result(customers, tmp_path):
    marks = [f"zq{row}x" for row in range(200)]
    table = customers.assign(
        plan=customers.plan.where(customers.index > 3, "zq-plan"),
        note=[f"{mark} wrote about the {('bill', 'app')[y]}" for mark, y in zip(marks, customers.y, strict=True)],
        age=customers.age.astype(str).where(customers.index != 3, "zq-age"),
    )
    cached = make_pipeline(LogisticRegression(), memory=str(tmp_path / "zq-folder" / "cache"))
    failing = make_pipeline(make_column_transformer(("passthrough", ["note"])), RidgeClassifier())
    result = reportgen.evaluate(table, label="y", text="note", model=[cached, failing], no_slices=True).to_dict()
    assert [each["name"] for each in result["dataset"]["failed"]] == ["RidgeClassifier"]
    assert re.findall(".{30}zq.{9}", json.dumps({**result, "provenance": None})) == []
    assert {"app", "bill"} <= {each["text"] for each in result["dataset"]["profile"]["ngrams"]}
