"""A table is read once: the reading is stored, written as a config, and held to by jobs."""

import shlex
import tomllib

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, recall_score, roc_auc_score
from typer.testing import CliRunner

import reportgen
from reportgen import ReportgenError
from reportgen.cli.main import app
from tests.data import test_layouts, test_stacked
from tests.data.samples import (
    PETS,
    ROWS,
    fate,
    flag,
    guess,
    hard,
    hard2,
    kind,
    margin,
    others,
    p,
    p2,
    per_class,
    pet,
    probabilities,
    q,
    share,
    surety,
    y,
)

GATE = "roc_auc >= 0.8"


def evaluate(columns, **options):
    return reportgen.evaluate(pd.DataFrame(columns), no_slices=True, **options)


def choices(columns, **options):
    """The keywords for each line of the question."""
    with pytest.raises(ReportgenError) as caught:
        evaluate(columns, **options)
    found = []
    for line in str(caught.value).splitlines()[1:]:
        words, keywords = shlex.split(line, comments=True), {}
        for name, value in zip(words[::2], words[1::2], strict=True):
            keywords.setdefault(name[2:].replace("-", "_"), []).append(value)
        found.append({name: own if len(own) > 1 else own[0] for name, own in keywords.items()})
    return found


def figures(report):
    result = report.result
    models = [(each.name, each.scale, each.confusion, each.metrics) for each in result.models]
    return result.classes, result.positive_class, result.reference, result.candidate, result.input.clusters, models


TABLES = {
    **{
        name: test_layouts.BINARY[name]
        for name in ("tidymodels", "h2o", "pycaret", "spark", "knime", "bare classes", "ml.net")
    },
    **{f"{name} of three": test_layouts.MULTICLASS[name] for name in ("autogluon", "sas", "logits too")},
    "the other class's": {"status": fate[y], "Scored Labels": fate[hard], "Scored Probabilities": q},
    "event and opposite": {"is_fraud": y, "p_legit": q, "p_fraud": p},
    "by the largest": {"target": y, "sea": q / 2, "whale": p / 2, "pred": hard},
    "two with both": {"y": y, "pred_b": hard2, "pred_a": hard, "prob_a": p, "prob_b": p2},
    "two of three classes": {"y": pet, **per_class("old_{}"), **per_class("new_{}", others)},
    "labels alone": {"gold": pet, "output": guess},
    "stacked": test_stacked.long().assign(patient=lambda table: np.arange(len(table)) % 120 // 4),
    "repeated": test_stacked.long("seed", (1, 2)).drop(columns="item_id"),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_written_config_reads_a_wider_table_alike_and_leaves_a_job_nothing_to_ask(name, tmp_path):
    table = pd.DataFrame(TABLES[name])
    first = evaluate(table, output=tmp_path / "job.toml")
    decoys = np.random.default_rng(1).random((2, len(table)))
    wider = table.assign(actual_value=(decoys[0] < 0.5) * 1, xgb_risk=decoys[1], y_hat=(decoys[1] < 0.5) * 1)
    again = evaluate(wider, config=tmp_path / "job.toml", gate="accuracy >= 0")
    assert figures(again) == figures(first)


def test_a_config_keeps_the_other_options_with_paths_from_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(ROWS), "y_true": y}).to_csv("labels.csv", index=False)
    pd.DataFrame({"id": range(ROWS), "score": p}).to_csv("scores.csv", index=False)
    options = {"join": "scores.csv", "threshold": 0.3, "budget": "10%", "mute": {"class-imbalance": 'It\'s "known".'}}
    report = reportgen.evaluate("labels.csv", output=["jobs/job.toml", "result.json"], **options)
    written = tomllib.loads((tmp_path / "jobs/job.toml").read_text())
    assert (written["join"], written["threshold"], written["mute"]) == ("../scores.csv", "0.3", options["mute"])
    assert "output" not in written
    assert figures(reportgen.evaluate("labels.csv", config="jobs/job.toml")) == figures(report)
    reportgen.load("result.json").save("loaded.toml")
    assert tomllib.loads((tmp_path / "loaded.toml").read_text()) == {k: v for k, v in written.items() if k != "join"}


def test_a_fitted_line_up_is_written_as_its_models(tmp_path, without_probes):
    table = {"target": y, "size": margin, "answer": hard}
    first = evaluate(table, label="target", seed=0, model=["lda"], output=tmp_path / "job.toml")
    assert first.result.dataset.features.numeric == 1
    assert figures(evaluate(table, config=tmp_path / "job.toml", gate=GATE)) == figures(first)
    first = evaluate({"target": y, "size": margin}, output=tmp_path / "job.toml")
    again = evaluate({"target": y, "size": margin}, config=tmp_path / "job.toml", gate=GATE)
    assert figures(again) == figures(first)


NAMES = ["champion_prob", "y_score", "score_old", "xgb", "risk", "pd", "model_a_score", "wide_prob"]
OTHERS = ["challenger_risk", "new_risk", "score_new", "cat", "fraud_prob", "acme_score", "propensity", "lr"]


@pytest.mark.parametrize("first", NAMES)
def test_no_role_changes_with_skill(first):
    def models(second, columns):
        try:
            return [each.name for each in evaluate({"y_true": y, first: columns[0], second: columns[1]}).result.models]
        except ReportgenError:
            return None

    for second in OTHERS:
        assert models(second, (p, p2)) == models(second, (p, share)) == models(second, (share, p2)), second


def test_a_job_passes_over_no_output():
    table = {"y_true": y, "y_score": p, "new_risk": share}
    assert len(evaluate(table).result.models) == 1
    assert [evaluate(table, gate=GATE, **each).passed for each in choices(table, gate=GATE)] == [True, False]
    assert evaluate({"y_true": y, "y_score": p, "credit_score": 300 + 500 * share}, gate=GATE).passed


def test_a_challenger_whose_scores_were_lost_is_not_left_out():
    with pytest.raises(ReportgenError, match="no finite score in 'score_new'"):
        evaluate({"y_true": y, "score_old": p, "score_new": np.nan})


def test_a_job_takes_no_roles_from_a_file_s_order():
    table, gate = {"y_true": y, "score_retrained": share, "score_production": p}, "roc_auc.diff >= 0"
    assert [evaluate(table, gate=gate, **each).passed for each in choices(table, gate=gate)] == [True, False]
    assert not evaluate(table, gate=gate, score=["score_production", "score_retrained"]).passed
    assert not evaluate({"y_true": y, "score_new": share, "score_old": p}, gate=gate).passed


def test_a_job_takes_the_rarer_class_only_where_it_is_clearly_so():
    even = {"y_true": fate[flag], "y_pred": fate[hard]}
    offered = choices(even, fail_on="critical")
    assert {evaluate(even, fail_on="critical", **each).result.positive_class for each in offered} == {"stay", "churn"}
    rare = {"y_true": fate[y * flag], "y_pred": fate[hard]}
    assert evaluate(rare, fail_on="critical").result.positive_class == "churn"


@pytest.mark.parametrize("left", [{"income": 100 * share}, {"is_premium": flag}])
def test_a_job_whose_export_lost_its_score_stops(left):
    assert {"model": "logistic"} in choices({"y_true": y, **left}, gate="accuracy >= 0.1")


@pytest.mark.parametrize("truth", [None, 0])
def test_a_night_without_positives_or_labels_is_not_graded_against_a_feature(truth):
    with pytest.raises(ReportgenError, match="is_fraud"):
        evaluate({"segment": np.array(["new", "old"])[flag], "is_fraud": truth, "score": p})


def test_a_history_supplies_the_reading(tmp_path):
    first, history = {"churned": fate[y], "p_churn": p, "sample_weight": 1 + flag}, tmp_path / "runs"
    evaluate(first, history=history)
    later = evaluate({"label": flag, "y_score": share, **first}, history=history).result
    assert later.model().metrics["roc_auc"].value == pytest.approx(roc_auc_score(y, p, sample_weight=1 + flag))
    for lost in first:
        with pytest.raises(ReportgenError, match=f"earlier run used a column that is gone.*'{lost}'"):
            evaluate({"label": flag, "y_score": share} | {k: v for k, v in first.items() if k != lost}, history=history)
    assert evaluate({**first, "other": p2}, score="other", history=history).result.candidate == "other"


def test_a_history_holds_the_roles_of_the_same_models(tmp_path):
    table = {"y_true": y, "score_x": p, "score_z": p2}
    evaluate(table, candidate="score_x", history=tmp_path)
    assert evaluate(table, gate=GATE, history=tmp_path).result.candidate == "score_x"


@pytest.mark.parametrize("broken", [100 * p, margin])
def test_probabilities_that_turn_into_something_else_are_refused(tmp_path, broken):
    evaluate({"y_true": y, "score": p}, history=tmp_path)
    with pytest.raises(ReportgenError, match="the scale 'probability'"):
        evaluate({"y_true": y, "score": broken}, history=tmp_path)


def test_a_scale_holds_on_a_night_that_would_hide_it(tmp_path):
    evaluate({"y_true": y, "score": margin}, history=tmp_path / "margins")
    assert evaluate({"y_true": y, "score": margin - 9}, history=tmp_path / "margins").result.model().threshold == 0
    evaluate({"y_true": y, "y_pred": hard, "score": surety}, history=tmp_path / "sure")
    night = evaluate({"y_true": y, "y_pred": 0 * hard, "score": q}, history=tmp_path / "sure")
    assert night.result.model().metrics["roc_auc"].value == pytest.approx(roc_auc_score(y, p))


def test_an_option_given_twice_is_an_error_and_a_gate_adds_to_the_config_s(tmp_path):
    pd.DataFrame({"a": y, "b": flag, "pred": hard}).to_csv(path := tmp_path / "data.csv", index=False)
    (config := tmp_path / "job.toml").write_text('gate = "accuracy >= 0.99"\nlabel = "b"')
    arguments = ["build", str(path), "-o", str(tmp_path / "r.json"), "--label", "a"]
    assert "--label is given twice" in str(CliRunner().invoke(app, [*arguments, "--label", "b"]).exception)
    assert CliRunner().invoke(app, [*arguments, "--label", "a"]).exit_code == 0
    report = reportgen.evaluate(path, config=config, label="a", gate="accuracy >= 0.1")
    assert [gate.passed for gate in report.result.gates] == [False, True]


def test_the_first_relabelling_is_the_one_that_agrees():
    table = {"true_label": y, "predicted_label": fate[hard]}
    accuracies = [evaluate(table, **each).result.model().metrics["accuracy"].value for each in choices(table)]
    assert accuracies == pytest.approx([accuracy_score(y, hard), accuracy_score(y, 1 - hard)])


def test_a_vector_in_the_model_s_own_order_is_asked_about():
    table = {"label": pet, "probs": probabilities[:, [2, 0, 1]].tolist()}
    accuracies = [evaluate(table, **each).result.model().metrics["accuracy"].value for each in choices(table)]
    assert accuracies == [accuracy_score(pet, each) for each in (guess, PETS[probabilities[:, [2, 0, 1]].argmax(1)])]


def test_a_one_hot_truth_in_a_file(tmp_path):
    pd.DataFrame({"label": np.eye(3, dtype=int)[kind].tolist(), "probs": probabilities.tolist()}).to_csv(
        tmp_path / "a.csv"
    )
    result = reportgen.evaluate(tmp_path / "a.csv").result
    assert result.model().metrics["accuracy"].value == accuracy_score(kind, probabilities.argmax(axis=1))


def test_a_column_of_counts_for_each_class(tmp_path):
    book = pd.DataFrame({"pd": [0.01, 0.05, 0.2], "goods": [900, 400, 80], "bads": [8, 0, 25]})
    report = evaluate(book, count=["0=goods", "1=bads"], output=tmp_path / "job.toml")
    expected = roc_auc_score([0] * 3 + [1] * 3, [*book.pd] * 2, sample_weight=[*book.goods, *book.bads])
    assert (report.result.input.rows, report.result.model().metrics["roc_auc"].value) == (1413, pytest.approx(expected))
    assert figures(evaluate(book, config=tmp_path / "job.toml")) == figures(report)
    with pytest.raises(ReportgenError, match=r"negative count.*row 2"):
        evaluate(book.assign(bads=[8, -1, 25]), count=["0=goods", "1=bads"])


def labelled_where(is_labelled, **more):
    random = np.random.default_rng(0)
    score = random.beta(1, 6, 4000)
    truth = random.random(4000) < score
    return {"y_true": np.where(is_labelled(score, random), truth, np.nan), "y_score": score, **more}


def test_labels_that_follow_the_flags_stop_the_run():
    table = labelled_where(lambda score, random: (score >= 0.3) | (random.random(4000) < 0.05))
    (only_those,) = choices(table, threshold=0.3)
    has_label = ~np.isnan(table["y_true"])
    expected = recall_score(table["y_true"][has_label], table["y_score"][has_label] >= 0.3)
    assert evaluate(table, threshold=0.3, **only_those).result.model().metrics["recall"].value == expected
    assert evaluate(
        table | {"sample_weight": np.where(table["y_score"] >= 0.3, 1, 20)}, threshold=0.3
    ).result.input.rows_dropped


def test_labels_that_are_missing_at_random_or_only_late_do_not():
    assert evaluate(
        labelled_where(lambda _, random: random.random(4000) < 0.2), threshold=0.3
    ).result.input.rows_dropped
    table = labelled_where(lambda *_: np.arange(4000) < 3000, month=np.arange(4000) // 500)
    table["y_score"][3000:] += 0.2
    assert evaluate(table, threshold=0.3, time="month").result.input.rows == 3000


def stores(sizes):
    """The last one's scores are noise."""
    random, store = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    truth = random.integers(2, size=len(store))
    return {"y_true": truth, "y_score": (random.random(len(store)) + truth * (store < store.max())) / 2, "store": store}


def test_a_gate_s_whole_numbers_must_be_called_codes_or_amounts():
    table = stores([80] * 40)
    with pytest.raises(ReportgenError, match="by store=values"):
        evaluate(table, gate=f"{GATE} by store")
    assert [evaluate(table, gate=f"{GATE} by store={how}").passed for how in ("values", "bands")] == [False, True]


def test_no_group_of_a_gate_hides_among_the_others():
    (gate,) = evaluate(stores([60] * 130 + [50]), gate=f"{GATE} by store=values").result.gates
    assert [group.value for group in gate.groups if group.passed is False] == ["130"]
