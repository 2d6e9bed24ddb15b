"""Rows in clusters, against the jackknife that leaves each cluster out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics as sk

from reportgen import evaluate
from reportgen.rows import decode
from tests.analysis.test_comparison import comparison
from tests.analysis.test_uncertainty import wilson
from tests.simulate import binary, codes, multiclass, multilabel, numbers, result_of

Z = stats.norm.ppf(0.975)


def patients(count=40, seed=0):
    """Of unequal sizes, each with an offset of its own for each model and class."""
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(count), random.integers(2, 30, count))
    truth = (random.random(len(patient)) < 0.4).astype(int)
    table = pd.DataFrame({"patient": patient, "y_true": truth})
    for name in ("score_old", "score_new"):
        latent = random.normal(size=(count, 2))[patient, truth] + random.normal(size=len(truth)) + 2 * truth - 1
        table[name] = stats.norm.cdf(latent / 2)
    return table


def jackknife(table, figure):
    """The variance Σ (figure without the cluster − figure)²."""
    return sum((figure(table[table.patient != each]) - figure(table)) ** 2 for each in table.patient.unique())


def student(clusters):
    shares = clusters.value_counts(normalize=True)
    return stats.t(1 / (shares @ shares) - 1)


def copies(table, times=6):
    return pd.concat([table.assign(case=np.arange(len(table)))] * times, ignore_index=True)


@pytest.fixture(scope="module")
def clustered():
    return patients(), result_of(patients(), cluster="patient")


def test_a_share_has_wilsons_interval_at_the_jackknifes_sample_size(clustered):
    table, result = clustered
    positives = table[table.y_true == 1]

    def recall(rows):
        return (rows.score_new >= 0.5).mean()

    variance = jackknife(positives, recall) * (student(positives.patient).ppf(0.975) / Z) ** 2
    expected = wilson(recall(positives), recall(positives) * (1 - recall(positives)) / variance)
    model = result.model()
    for found in (model.metrics["recall"], model.per_class["1"].recall, model.operating_points["in_use"].recall):
        assert (found.low, found.high) == pytest.approx(expected)


def test_a_paired_loss_is_a_t_test_on_the_jackknife(clustered):
    table, result = clustered
    table = table.assign(change=(table.score_new - table.y_true) ** 2 - (table.score_old - table.y_true) ** 2)
    error = np.sqrt(jackknife(table, lambda rows: rows.change.mean()) * len(table) / (len(table) - 1))
    sandwich = sm.OLS(table.change, np.ones(len(table))).fit(cov_type="cluster", cov_kwds={"groups": table.patient})
    assert sandwich.bse.iloc[0] < error < 1.1 * sandwich.bse.iloc[0]
    found, t = comparison(result, "brier"), student(table.patient)
    assert found.difference.high == pytest.approx(table.change.mean() + t.ppf(0.975) * error)
    assert found.p_value == pytest.approx(2 * t.sf(abs(table.change.mean()) / error))


def test_the_standard_error_of_the_auc_and_of_its_difference(clustered):
    table, result = clustered

    def auc(rows, column="score_new"):
        return sk.roc_auc_score(rows.y_true, rows[column])

    assert result.model().metrics["roc_auc"].standard_error == pytest.approx(jackknife(table, auc) ** 0.5, rel=0.02)
    error = jackknife(table, lambda rows: auc(rows) - auc(rows, "score_old")) ** 0.5
    found = comparison(result, "roc_auc").difference
    assert found.high - found.value == pytest.approx(student(table.patient).ppf(0.975) * error, rel=0.02)


def test_a_function_of_the_cells_follows_the_jackknife(clustered):
    table, result = clustered
    error = jackknife(table, lambda rows: sk.matthews_corrcoef(rows.y_true, rows.score_new >= 0.5)) ** 0.5
    found = result.model().metrics["mcc"]
    assert (found.high - found.low) / 2 == pytest.approx(student(table.patient).ppf(0.975) * error, rel=0.05)


def test_mcnemar_counts_only_what_the_clusters_are_worth():
    table = patients(12).drop(columns="patient")
    once, repeated = (
        comparison(result_of(table), "accuracy"),
        comparison(result_of(copies(table), cluster="case"), "accuracy"),
    )
    assert repeated.fixed == 6 * once.fixed
    assert repeated.p_value == pytest.approx(once.p_value, rel=0.1)


@pytest.mark.parametrize(
    "table", [binary(300), multiclass(300), multilabel(300)], ids=["binary", "multiclass", "multilabel"]
)
def test_copies_of_every_row_narrow_no_interval(table):
    """This reaches all of them: of metrics, classes, operating points, calibration bins, the baseline and slices."""
    table = table.assign(side=np.where(np.arange(300) % 2, "left", "right"))
    options = {"slice": "side", "multilabel": "true_a" in table} | ({"cost_fn": 3} if "y_score" in table else {})
    once, repeated = (
        numbers(evaluate(each, **options, **more).to_dict())
        for each, more in [(table, {}), (copies(table), {"cluster": "case"})]
    )
    widths = {
        path: [found[path] - found[path.removesuffix("high") + "low"] for found in (once, repeated)]
        for path in once
        if path.endswith("/high") and path in repeated
    }
    assert len(widths) > 100
    # Average precision also allows for a whole cluster of false alarms that was not drawn, which tells most near 1.
    most = {path: 1.8 if "average_precision" in path else 1.3 for path in widths}
    assert not {path: pair for path, pair in widths.items() if not 0.85 * pair[0] <= pair[1] <= most[path] * pair[0]}


def test_clusters_change_no_value_and_narrow_nothing(clustered):
    table, result = clustered
    plain = result_of(table, no_cluster=True).model().metrics
    for name, found in result.model().metrics.items():
        assert found.value == plain[name].value
        assert found.low is None or found.high - found.low >= plain[name].high - plain[name].low - 1e-12


def test_without_an_error_clusters_are_counted_instead_of_rows():
    table = pd.DataFrame({"y_true": np.arange(400) % 2, "ward": np.arange(400) // 50}).assign(
        y_pred=lambda rows: rows.y_true
    )
    result = result_of(table, cluster="ward")
    assert result.model().metrics["recall"].low == pytest.approx(wilson(1, 8)[0])
    assert "few-clusters" in codes(result)


def test_positives_in_one_cluster_count_as_one():
    table = binary(400).assign(ward=lambda rows: np.where(rows.y_true, 0, np.arange(400) % 30 + 1))
    found = result_of(table, cluster="ward").model().metrics["recall"]
    assert (found.low, found.high) == pytest.approx(wilson(found.value, 1))


def test_weights_enter_the_clusters_sums():
    table = patients().assign(sample_weight=lambda rows: rows.patient % 3 + 1.0)
    table["change"] = (table.score_new - table.y_true) ** 2 - (table.score_old - table.y_true) ** 2
    error = jackknife(table, lambda rows: np.average(rows.change, weights=rows.sample_weight)) ** 0.5
    shares = table.groupby("patient").sample_weight.sum() / table.sample_weight.sum()
    found = comparison(result_of(table.drop(columns="change"), cluster="patient"), "brier").difference
    assert found.high - found.value == pytest.approx(stats.t.ppf(0.975, 1 / (shares @ shares) - 1) * error, rel=0.002)


def test_a_clusters_rows_may_lie_in_any_batches(clustered, monkeypatch):
    table, result = clustered
    monkeypatch.setattr(decode, "BATCH_ROWS", 97)
    shuffled = result_of(table.sample(frac=1, random_state=0), cluster="patient")
    for name, found in result.model().metrics.items():
        assert shuffled.model().metrics[name].low == pytest.approx(found.low)
    assert [each.p_value for each in shuffled.comparisons] == pytest.approx(
        [each.p_value for each in result.comparisons]
    )


def test_copies_make_no_calibration_error_and_no_drift_certain(tmp_path):
    first, second = (copies(binary(100, seed=seed), 40) for seed in (1, 2))
    assert result_of(second.drop(columns="case")).model().calibration.p_value < 0.001
    result_of(first, cluster="case", history=tmp_path)
    result = result_of(second, cluster="case", history=tmp_path)
    assert result.model().calibration.p_value > 0.05
    assert result.class_balance["1"].design_effect == pytest.approx(40, rel=0.05)
    assert not codes(result) & {"score-drift", "class-mix-shift", "metric-drop"}
