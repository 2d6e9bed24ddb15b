import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.rows.predictions import MOST_CLUSTERS


def visits(patients=60, each=4, **more):
    random = np.random.default_rng(0)
    rows = patients * each
    truth = random.integers(0, 2, rows)
    columns = {"patient_id": [f"P{at // each}" for at in range(rows)], "y_true": truth}
    return pd.DataFrame(columns | {"y_score": (0.3 * truth + 0.7 * random.random(rows)).round(4)} | more)


def test_a_recurring_id_is_the_cluster(read):
    rows = read(visits())
    assert (rows.clusters, rows.input.clusters, rows.input.columns["cluster"]) == (60, 60, ("patient_id",))
    assert (pd.factorize(np.array(rows.amounts("cluster")))[0] == np.arange(240) // 4).all()
    assert "--no-cluster" in rows.said
    assert read(visits(), no_cluster=True).clusters == read(visits(19)).clusters == read(visits(60, 1)).clusters == 0


@pytest.mark.parametrize("patients", [30, MOST_CLUSTERS + 50])
def test_the_index_does_not_depend_on_order_or_batches(read, patients, monkeypatch):
    table = visits(patients, 2)
    plain = read(table)
    monkeypatch.setattr("reportgen.rows.decode.BATCH_ROWS", 501)
    assert read(table[::-1]).amounts("cluster")[::-1] == plain.amounts("cluster")
    assert max(plain.amounts("cluster")) < plain.clusters == min(patients, MOST_CLUSTERS)
    assert plain.input.clusters == patients


def test_of_nested_ids_the_coarser_with_enough_values_is_taken(read):
    at = np.arange(480)
    rows = read(visits(120, site_id=at // 20, country_id=at // 160))
    assert rows.input.columns["cluster"] == ("site_id",)
    crossed = read(visits(120, item_id=at % 25))
    assert crossed.input.columns["cluster"] == ("patient_id",)
    assert "repeats of 'item_id'" in crossed.said


def test_an_id_that_recurs_only_past_the_sample(read, small_batches):
    once = visits(100, 1).rename(columns={"patient_id": "id"})
    assert read(pd.concat([once, once])).input.clusters == 100


def test_rows_without_an_id_stand_alone(read, write):
    path = write("g,y_true,y_pred\n7,0,0\n7.0,1,1\n 7,1,0\n,0,1\n,1,1\nNA,0,0\nNA,1,1\n8,0,0\n07,1,1\n")
    assert pd.factorize(np.array(read(path, cluster="g").amounts("cluster")))[0].tolist() == [0, 0, 0, 1, 2, 3, 4, 5, 6]


def test_one_cluster_is_refused(refusal):
    assert "one cluster" in refusal(visits(ward="a"), cluster="ward")


def test_a_cost_is_needed_only_where_it_can_be_incurred(read, refusal, write):
    text = 'y_true,y_score,amount\n1,0.9,"$1,200.50"\n0,0.2,\n0,0.4,-3\n1,0.3,$7\n'
    costs = {"cost_fn": "amount"}
    assert read(write(text), costs=costs).amounts("cost_fn") == [1200.5, 0, 0, 7]
    assert "no finite cost in 'amount': line 3" in refusal(write(text), costs={"cost_fp": "amount"})
    path = write(text + "1,0.5,1e31\n1,0.6,-1\n")
    assert "negative cost" in refusal(path, costs=costs)
    assert read(path, costs=costs, drop_invalid=True).input.rows_dropped == 2


def test_clusters_and_costs_as_arrays():
    table, costs = visits(), np.arange(240.0)
    arrays = {"label": table.y_true, "score": table.y_score, "cluster": table.patient_id}
    result = reportgen.evaluate(**arrays, cost_fn=costs, cost_fp=2).result
    is_flagged = table.y_score >= 0.5
    expected = np.where(table.y_true, costs * ~is_flagged, 2 * is_flagged).mean()
    assert (result.input.clusters, result.model().metrics["cost"].value) == (60, pytest.approx(expected))


def test_a_fitted_model_cannot_recognise_a_patient(without_probes):
    random = np.random.default_rng(1)
    patient = np.repeat(np.arange(60), 5)
    truth, marks = random.integers(0, 2, 60)[patient], random.normal(size=(60, 3))[patient]
    table = pd.DataFrame(marks + random.normal(0, 0.01, marks.shape)).add_prefix("x").assign(user=patient, y=truth)
    result = reportgen.evaluate(table, model="knn").result
    assert (result.input.clusters, result.dataset.features.numeric) == (60, 3)
    assert result.model().metrics["accuracy"].value < 0.7
    assert reportgen.evaluate(table, model="knn", no_cluster=True).result.model().metrics["accuracy"].value > 0.9


def coded(name, values):
    return visits().drop(columns="patient_id").assign(**{name: values})


@pytest.mark.parametrize("name", ["patient_nbr", "patientunitstayid", "StudyInstanceUID", "card_number", "subj", "RID"])
def test_an_id_under_a_shorter_name(read, name):
    assert read(coded(name, 10_000 + np.arange(240) // 4)).input.clusters == 60


def test_recurring_codes_under_any_other_name_get_a_pointer(read):
    group = np.arange(240) // 4
    for values in (10_000 + group, [f"x{each}f" for each in group]):
        rows = read(coded("msno", values))
        assert (rows.clusters, "'msno', which recur (--cluster)" in rows.said) == (0, True)
    for name, values in {"visit_number": group, "born": 1940 + group, "salary": 30_000 + 500 * group}.items():
        assert "--cluster" not in read(coded(name, values)).said


@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.parametrize("name", ["fold", "dataset"])
def test_an_id_that_starts_anew_is_no_cluster(read, request, name, in_batches):
    if in_batches:
        request.getfixturevalue("small_batches")
    table = coded(name, np.arange(240) // 60).assign(id=np.arange(240) % 60)
    rows = read(table)
    assert (rows.clusters, rows.input.duplicates.restarts) == (0, True)
    assert read(table, cluster="id").clusters == read(table.rename(columns={name: "visit"})).clusters == 60
