import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

import reportgen
from reportgen.errors import ReportgenError


def test_features_and_classes_are_bound_by_name(iris):
    table = iris.assign(y=iris.y.map({"setosa": "10", "versicolor": "9", "virginica": "2"}))
    columns = list(iris.columns[[1, 0]])
    model = GaussianNB().fit(table[columns][::2], table.y[::2])
    result = reportgen.evaluate(table[1::2], label="y", estimator=model).result
    expected = log_loss(table.y[1::2], model.predict_proba(table[columns][1::2]))
    assert (result.candidate, result.dataset) == ("GaussianNB", None)
    assert result.model().metrics["log_loss"].value == pytest.approx(expected)


def test_several_estimators_on_a_file(customers, tmp_path):
    table = customers.dropna()
    table.to_csv(path := tmp_path / "customers.csv", index=False)
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    features, numbers = table[["plan", "spend"]], table[["spend", "age"]]
    models = {
        "old": LinearSVC().fit(numbers, table.y),
        "new": make_pipeline(encoder, LogisticRegression()).fit(features, table.y),
    }
    old, new = reportgen.evaluate(path, estimator=models, where="age >= 30", positive=0).result.models
    kept = table.age >= 30
    expected = roc_auc_score(table.y[kept], models["old"].decision_function(numbers[kept]))
    assert (old.scale, old.metrics["roc_auc"].value) == ("margin", pytest.approx(expected))
    expected = accuracy_score(table.y[kept], models["new"].predict(features[kept]))
    assert new.metrics["accuracy"].value == pytest.approx(expected)


def test_what_cannot_score_is_refused(iris):
    features = iris.drop(columns="y")
    for table, estimator, words in (
        (iris, GaussianNB(), "not a fitted classifier"),
        (iris.iloc[:, 1:], GaussianNB().fit(features, iris.y), "which the table lacks"),
        (iris, GaussianNB().fit(features.to_numpy()[:, :2], iris.y), "feature="),
        (iris.replace(5.1, np.nan), GaussianNB().fit(features, iris.y), "could not score"),
    ):
        with pytest.raises(ReportgenError, match=words):
            reportgen.evaluate(table, label="y", estimator=estimator)


def test_fitted_models_get_a_spread_over_all_repeats(iris, without_probes):
    table = iris.iloc[:, [0, 1, 4]]
    spread = reportgen.evaluate(table, model=GaussianNB(), folds=3, repeats=2).result.model().spread
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    expected = cross_val_score(GaussianNB(), table.iloc[:, :2], table.y, cv=folds)
    assert (spread.count, spread.metrics["accuracy"].values) == (6, pytest.approx(tuple(expected)))


def accuracy(*source, **options):
    return pytest.approx(reportgen.evaluate(*source, **options).result.model().metrics["accuracy"].value)


@pytest.mark.parametrize("codes", [["94110", "30301", "02134", "60601"], ["", "u", "u ", "NA"], [1, 2.5, None, 7]])
@pytest.mark.parametrize("kind", ["csv", "parquet", "feather", "json", "excel", "frame"])
def test_an_estimator_gets_what_pandas_would_give_it(tmp_path, codes, kind):
    random = np.random.default_rng(0)
    drawn = random.integers(4, size=200)
    table = pd.DataFrame({" code": [codes[at] for at in drawn], "flag": drawn > 2})
    source = table = table.assign(y=drawn % 2 ^ (random.random(200) < 0.1))
    if kind != "frame":
        source = tmp_path / f"table.{kind.replace('excel', 'xlsx')}"
        getattr(table, f"to_{kind}")(source)
        table = pd.read_excel(source, engine="openpyxl") if kind == "excel" else getattr(pd, f"read_{kind}")(source)
    features = table[[" code", "flag"]]
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()).fit(features, table.y)
    assert accuracy(source, label="y", estimator=model) == model.score(features, table.y)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: GridSearchCV(model, {"svc__C": [1]}, cv=2)])
def test_scores_of_pairs_of_classes_are_left_out(iris, wrap):
    features = iris.drop(columns="y")
    model = wrap(make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo"))).fit(features, iris.y)
    metrics = reportgen.evaluate(iris, label="y", estimator=model).result.model().metrics
    assert "roc_auc" not in metrics and metrics["accuracy"].value == pytest.approx(model.score(features, iris.y))


class Ratio(TransformerMixin, BaseEstimator):
    """Records neither the names of its features nor their number."""

    def fit(self, *_):
        return self

    def transform(self, frame):
        return (frame["petal length (cm)"] / frame["sepal width (cm)"]).to_frame("ratio")


@pytest.mark.parametrize(
    ("first", "kept"),
    [
        ("passthrough", [4, 3, 2, 1, 0]),
        (Ratio(), [4, 3, 2, 1, 0]),
        (make_column_transformer((StandardScaler(), [2, 1])), [1, 2, 4]),
    ],
)
def test_a_pipeline_finds_its_columns_in_any_order_and_without_those_that_it_drops(iris, first, kept):
    features = iris.drop(columns="y")
    model = make_pipeline(first, GaussianNB()).fit(features, iris.y)
    assert accuracy(iris.iloc[:, kept], label="y", estimator=model) == model.score(features, iris.y)
