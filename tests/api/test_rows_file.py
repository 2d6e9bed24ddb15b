import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import ReportgenError
from tests.simulate import binary, multiclass, multilabel, probabilities, result_of, values


def rows_of(table, folder, name="rows.parquet", **options):
    report = reportgen.evaluate(table, output=folder / name, **options)
    return report.result, pd.read_parquet(folder / name) if name.endswith("parquet") else pd.read_csv(folder / name)


def two_models(rows=600):
    table = binary(rows).rename(columns={"y_score": "score_old"})
    return table.assign(score_new=probabilities(np.random.default_rng(1), table.y_true.to_numpy(), 2.5))


def test_each_row_has_its_outcome_margin_and_change(tmp_path):
    table = two_models().assign(id=[f"r{at}" for at in range(600)], email="a@example.org")
    _, rows = rows_of(table, tmp_path)
    old, new = ((table[name] >= 0.5) == table.y_true for name in ("score_old", "score_new"))
    assert list(rows) == [
        "row",
        "id",
        "label",
        "prediction",
        "correct",
        "score",
        "margin",
        "reference_prediction",
        "change",
    ]
    assert (rows.id.tolist(), rows.correct.tolist()) == (table.id.tolist(), new.tolist())
    assert rows.change.fillna("").tolist() == np.select([new & ~old, old & ~new], ["fixed", "broken"], "").tolist()
    np.testing.assert_allclose(rows.margin, np.where(table.y_true, 1, -1) * (2 * table.score_new - 1))


def test_of_many_classes_the_margin_is_against_the_best_other(tmp_path):
    table = multiclass()
    scores, own = table.filter(like="prob_").to_numpy(), np.eye(4, dtype=bool)[table.y_true]
    _, rows = rows_of(table, tmp_path)
    np.testing.assert_allclose(rows.margin, scores[own] - np.where(own, 0, scores).max(axis=1))
    np.testing.assert_allclose(rows.score, scores.max(axis=1))


CASES = {
    "binary": (binary(), {"threshold": 0.3}),
    "words": (binary().replace({"y_true": {0: "stay", 1: "churn"}}), {}),
    "lower": (binary().eval("y_score = 700 - 100 * y_score"), {"lower_is_positive": True, "threshold": 660}),
    "two models": (two_models(), {}),
    "classes": (multiclass(), {}),
    "labels": (multilabel(), {"multilabel": True}),
    "weights": (binary().eval("w = 1 + 3 * y_true"), {"weight": "w"}),
    "counts": (binary().assign(n=np.arange(600) % 3 + 1), {"count": "n"}),
    "clusters": (binary().assign(ward=np.arange(600) // 20), {"cluster": "ward"}),
    "a shown score": (binary().assign(score=0.5, y_pred_old=1), {"score": "y_score", "show": ["score"]}),
    "a band": (binary(), {"cost_fp": 20, "cost_fn": 60, "cost_review": 2}),
}


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize("case", CASES)
def test_the_rows_read_back_with_no_option(tmp_path, case, name):
    table, options = CASES[case]
    first, _ = rows_of(table, tmp_path, name, **options)
    again = result_of(tmp_path / name)
    assert (again.task, len(again.models), again.slices) == (first.task, len(first.models), ())
    for metric in ("accuracy", "macro_f1", *["roc_auc"] * (first.task == "binary")):
        one, other = (each.model().metrics[metric] for each in (first, again))
        assert (other.value, other.low) == pytest.approx((one.value, one.low))


def test_a_corrected_label_counts(tmp_path):
    first, rows = rows_of(binary(), tmp_path, "rows.csv")
    rows.loc[rows.margin.nsmallest(6).index, "label"] = rows.prediction
    rows.to_csv(tmp_path / "corrected.csv", index=False)
    accuracy = [values(each.model().metrics)["accuracy"] for each in (first, result_of(tmp_path / "corrected.csv"))]
    assert accuracy[1] == pytest.approx(accuracy[0] + 0.01)


def test_rows_are_cited_by_their_line_in_each_part(tmp_path):
    (tmp_path / "a.csv").write_text('y_true,y_score,note\n1,0.9,"two\nlines"\n\n,0.5,x\n0,0.2,=1+1\n')
    (tmp_path / "b.csv").write_text("y_true,y_score,note\n0,0.7,-3\n1,0.1,@home\n1,0.6,-x\n")
    _, rows = rows_of([tmp_path / "a.csv", tmp_path / "b.csv"], tmp_path, "rows.csv", show="note")
    assert rows.row.tolist() == ["a.csv, line 2", "a.csv, line 6", "b.csv, line 2", "b.csv, line 3", "b.csv, line 4"]
    assert rows.note.tolist() == ["two\nlines", "'=1+1", "-3", "'@home", "'-x"]


def test_a_stacked_candidate_brings_its_own_rows(tmp_path):
    table = two_models(200).assign(id=range(200))
    blocks = [
        table[["id", "y_true"]].assign(model=name, y_score=table[f"score_{name}"], note=name) for name in ("old", "new")
    ]
    _, rows = rows_of(pd.concat([blocks[0], blocks[1][::-1]]), tmp_path, show="note")
    assert (set(rows.note), rows.row[0], rows.score.tolist()) == ({"new"}, "row 400", table.score_new.tolist())


def test_fitted_models_give_their_held_out_rows(tmp_path, without_probes):
    result, rows = rows_of("moons", tmp_path, model=["logistic", "knn"])
    assert rows.row.tolist() == [f"row {at + 1}" for at in range(result.input.rows)]
    assert rows.correct.mean() == pytest.approx(result.model().metrics["accuracy"].value)


def test_the_rule_to_deploy_is_in_the_file(tmp_path):
    result, rows = rows_of(multiclass(2000, distance=1.5), tmp_path, min_accuracy=0.9)
    assert (rows.action == "answer").tolist() == (rows.score >= result.rule.threshold).tolist()


def test_only_a_report_that_has_its_data_has_rows(tmp_path):
    table = binary()
    report = reportgen.evaluate(table)
    report.save(tmp_path / "rows.csv", tmp_path / "r.json")
    assert len(pd.read_csv(tmp_path / "rows.csv")) == 600
    with pytest.raises(ReportgenError, match="holds no rows"):
        reportgen.load(tmp_path / "r.json").save(tmp_path / "more.csv", tmp_path / "r.md")
    table.loc[0, "y_score"] = 0.123
    with pytest.raises(ReportgenError, match="has changed"):
        report.save(tmp_path / "more.csv")
    with pytest.raises(ReportgenError, match="Dask"):
        reportgen.evaluate(tmp_path / "rows.csv", scheduler="local", output=tmp_path / "more.csv")
    assert {each.name for each in tmp_path.iterdir()} == {"rows.csv", "r.json"}


def test_examples_are_the_surest_of_each_pair_and_of_what_the_candidate_broke():
    table = multiclass(distance=1.2).assign(text=[f"text {at}" for at in range(600)])
    scores = table.filter(like="prob_").to_numpy()
    table = table.assign(said=scores.argmax(axis=1), lead=scores.max(axis=1) - scores[range(600), table.y_true])
    report = reportgen.evaluate(table.drop(columns=["said", "lead"]), show="text")
    pairs = [each for each in report.result.model().examples if each.of == "pair"]
    assert len(pairs) == 5
    for pair in pairs:
        own = table[(table.y_true == int(pair.true)) & (table.said == int(pair.predicted))]
        assert [each.row.shown["text"] for each in pair.mistakes] == own.nlargest(3, "lead").text.tolist()
    assert set(report.table("mistakes").text) <= set(table.text)

    both = two_models()
    broken = both[((both.score_old >= 0.5) == both.y_true) & ((both.score_new >= 0.5) != both.y_true)]
    (found,) = result_of(both).model().examples
    assert [each.row.place for each in found.mistakes] == [
        f"row {at + 1}" for at in abs(broken.score_new - 0.5).nlargest(5).index
    ]


POPULATION = binary(20_000, 2.5, rate=0.02).assign(id=range(20_000))


def drawn(folder, seed=0, table=POPULATION, size=500, **options):
    result, rows = rows_of(table.drop(columns="y_true"), folder, "ask.csv", sample=size, seed=seed, **options)
    return result, rows.assign(label=table.y_true[rows.id].to_numpy())


def test_a_samples_weights_give_every_total_without_bias(tmp_path):
    samples = [drawn(tmp_path, seed)[1] for seed in range(30)]
    assert all(len(each) == 500 and each.id.is_monotonic_increasing for each in samples)
    totals = np.array([[each.sample_weight.sum(), each.sample_weight @ each.label] for each in samples])
    errors = totals.std(axis=0, ddof=1) / np.sqrt(30)
    assert (abs(totals.mean(axis=0) - [20_000, POPULATION.y_true.sum()]) < 3 * errors).all()
    assert np.mean([each.label.sum() for each in samples]) > 4 * 500 * 0.02


def test_the_foreseen_interval_is_about_what_the_labels_give(tmp_path):
    result, rows = drawn(tmp_path, size=1500)
    recall = result_of(rows).model().metrics["recall"]
    assert result.sample.margins["recall"] == pytest.approx((recall.high - recall.low) / 2, rel=0.25)


def test_a_sample_of_which_mostly_the_flagged_rows_came_back_is_not_judged(tmp_path):
    _, rows = drawn(tmp_path, size=1500)
    is_skipped = np.arange(1500) % 3 > 0
    assert result_of(rows.assign(label=rows.label.mask(is_skipped))).input.rows_dropped == 1000
    with pytest.raises(ReportgenError, match="chosen and not drawn"):
        result_of(rows.assign(label=rows.label.mask(is_skipped & (rows.prediction == 0))))


def test_a_sample_keeps_its_clusters_without_naming_them(tmp_path):
    _, rows = drawn(tmp_path, table=POPULATION.assign(ward=[f"w{at % 40}" for at in range(20_000)]), cluster="ward")
    assert "ward" not in rows and result_of(rows).input.clusters == 40
