import errno
import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import ReportgenError
from reportgen.render.charts.trend import trend_charts
from tests.simulate import binary, codes, from_matrix, probabilities, result_of

ALARMS = {"metric-drop", "score-drift", "class-mix-shift"}


@pytest.fixture
def runs(tmp_path):
    folder = tmp_path / "runs"
    for seed in range(3):
        night(folder, seed)
    return folder


def night(folder, seed, distance=2.0, **options):
    return result_of(binary(3000, distance, seed=seed), history=folder, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.json")}


def test_an_unchanged_night_is_quiet(runs):
    result = night(runs, 3)
    assert not codes(result) & ALARMS
    assert len(result.trend.runs) == 4
    assert reportgen.load(max(runs.iterdir())).result == result


def test_bad_nights_never_become_the_norm(runs, monkeypatch):
    for seed in range(3, 9):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", f"{datetime(2100, 1, seed, tzinfo=UTC).timestamp():.0f}")
        result = night(runs, seed, distance=1.5)
        assert "metric-drop" in codes(result)
    assert result.trend.reference_runs == 3
    assert result.verdict.headline == "Look for a change: AUC has dropped since 3 Jan 2100"
    assert "metric-drop" not in codes(night(runs, 9))


def test_a_fall_back_from_an_improvement_is_a_drop(runs, monkeypatch):
    for day, distance in enumerate([2.0, 2.0, 3.2, 3.2, 3.2, 2.0], 3):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", f"{datetime(2100, 1, day, tzinfo=UTC).timestamp():.0f}")
        assert ("metric-drop" in codes(night(runs, day, distance))) == (day == 8)


def test_getting_better_is_no_drop(runs):
    assert "metric-drop" not in codes(night(runs, 3, distance=3.0))


def test_scores_that_shift(runs):
    table = binary(3000, seed=3)
    assert codes(result_of(table.assign(y_score=table.y_score**1.5), history=runs)) >= {"score-drift"}


def test_a_class_mix_that_shifts(runs):
    assert "class-mix-shift" in codes(result_of(binary(3000, rate=0.42, seed=3), history=runs))


def test_a_change_of_mix_alone_is_not_blamed_on_the_model(runs):
    table = binary(3000, rate=0.12, seed=3)
    result = result_of(table.assign(y_score=probabilities(np.random.default_rng(9), table.y_true)), history=runs)
    drop = next(each for each in result.findings if each.code == "metric-drop")
    assert (drop.severity, drop.follows_from) == ("warning", "class-mix-shift")
    flagging_all = result_of(table.assign(y_score=0.5 + table.y_score / 2), history=runs)
    assert (flagging_all.findings[0].code, flagging_all.findings[0].severity) == ("metric-drop", "critical")


def test_a_stray_prediction_does_not_hide_a_drop(tmp_path):
    result_of(from_matrix([[900, 50, 50], [50, 900, 50], [50, 50, 900]]), history=tmp_path)
    worse = from_matrix([[500, 500, 0, 1], [0, 500, 500, 0], [500, 0, 500, 0], [0, 0, 0, 0]])
    assert "metric-drop" in codes(result_of(worse, history=tmp_path))
    assert "history-set-apart" in codes(result_of(from_matrix(np.eye(5, dtype=int) * 90 + 5), history=tmp_path))


def test_a_run_that_nothing_compares_with_says_so(runs):
    assert "history-set-apart" in codes(night(runs, 4, positive=0))
    assert "history-set-apart" not in codes(night(runs, 5, positive=0))
    weighted = binary(seed=3).assign(sample_weight=np.arange(600) + 1)
    assert "history-set-apart" in codes(result_of(weighted, history=runs))
    with pytest.raises(ReportgenError, match="column that is gone"):
        night(runs, 6)


def test_a_line_up_keeps_its_trend_when_the_leader_s_scale_changes(tmp_path, without_probes):
    result_of("moons", model="svm", history=tmp_path)
    assert codes(result_of("moons", model="logistic", noise=5, history=tmp_path)) & ALARMS == {"metric-drop"}


def test_a_retry_is_not_a_new_point_and_gets_the_same_answer(runs):
    first = night(runs, 3, distance=1.5)
    again = night(runs, 3, distance=1.5, title="Second attempt")
    assert len(contents(runs)) == 4
    assert (again.trend.shifts, len(again.trend.runs)) == (first.trend.shifts, 4)


def test_another_positive_class_is_set_apart(runs):
    trend = night(runs, 3, positive=0).trend
    assert (len(trend.runs), trend.set_apart[0].runs) == (1, 3)
    assert "positive" in trend.set_apart[0].reason


def test_a_new_threshold_sets_apart_only_the_figures_that_depend_on_it(runs):
    result = night(runs, 3, distance=1.5, threshold=0.8, fail_on="metric-drop")
    watched = {each.subject for each in result.trend.shifts if each.code == "metric-drop"}
    assert watched == {"roc_auc", "average_precision"}
    assert not result.gates[0].passed
    assert [(each.runs, each.partly) for each in result.trend.set_apart] == [(3, True)]


def test_a_lasting_failure_says_since_when(runs):
    first, _, last = (night(runs, seed, distance=1.5, gate="roc_auc >= 0.9") for seed in (3, 4, 5))
    assert first.gates[0].streak is None
    drop = next(each for each in last.trend.shifts if each.flagged)
    assert last.gates[0].streak == drop.streak
    assert (drop.streak.since, drop.streak.runs) == (first.provenance.created, 3)
    assert "3 runs in a row" in last.gates[0].detail
    assert "3 runs in a row" in next(each.message for each in last.findings if each.code == "metric-drop")


def test_a_slow_decline_is_a_trend_and_one_bad_night_is_not(runs):
    night(runs, 3)
    assert "worsens-over-time" not in codes(night(runs, 4, distance=1.0))
    max(runs.iterdir()).unlink()
    nights = [night(runs, seed, distance=2.0 - 0.07 * (seed - 3)) for seed in range(4, 10)]
    assert "worsens-over-time" in codes(nights[-1])


def test_the_positive_class_stays_when_it_stops_being_the_rarer(tmp_path):
    for rate in (0.4, 0.6):
        table = binary(rate=rate).replace({"y_true": {0: "stay", 1: "leave"}})
        assert result_of(table, history=tmp_path).positive_class == "leave"


@pytest.mark.parametrize("damage", [b"", b'{"schema_version": 1, "ta', b"\xff\xfe\x00", b"[]"])
def test_a_damaged_file_loses_no_other_run(runs, damage):
    min(runs.iterdir()).write_bytes(damage)
    result = night(runs, 3)
    assert len(result.trend.runs) == 3
    assert "history-damaged" in codes(result)


def test_a_full_disk_loses_nothing(runs, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(runs)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(reportgen.ReportgenError, match="No space left"):
        night(runs, 3)
    assert {path.name: path.read_bytes() for path in runs.iterdir()} == before


def start_job(tmp_path, seed, runs, prelude=""):
    binary(3000, seed=seed).to_csv(source := tmp_path / f"night{seed}.csv", index=False)
    program = f"import os, reportgen\n{prelude}\nreportgen.evaluate({str(source)!r}, history={str(runs)!r})"
    return subprocess.Popen([sys.executable, "-c", program])


@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_a_kill_while_writing_loses_nothing(runs, tmp_path, moment):
    before = contents(runs)
    assert start_job(tmp_path, 3, runs, f"os.{moment} = lambda *_: os._exit(9)").wait() == 9
    assert contents(runs) == before
    trend = night(runs, 4).trend
    assert (len(trend.runs), trend.unreadable) == (4, ())


def test_jobs_at_once_all_count(runs, tmp_path):
    (tmp_path / "twin").mkdir()
    jobs = [start_job(tmp_path, 3, runs), start_job(tmp_path / "twin", 3, runs), start_job(tmp_path, 4, runs)]
    assert np.all([job.wait() == 0 for job in jobs])
    # Twins count twice where the third job came between them.
    assert len(night(runs, 5).trend.runs) in (6, 7)


def test_each_run_of_a_trend_keeps_the_outcome_of_its_gates(runs):
    # Classes whose means lie d apart have an AUC of Φ(d / √2): 0.92 for 2, and 0.76 for 1.
    night(runs, 3, gate="roc_auc >= 85%")
    result = night(runs, 4, distance=1.0, gate="roc_auc >= 85%")
    assert [[gate.passed for gate in run.gates] for run in result.trend.runs] == [[], [], [], [True], [False]]
    assert (result.gates[0].metric, result.gates[0].limit, result.gates[0].on_value) == ("roc_auc", 0.85, True)


@pytest.mark.parametrize(
    ("before", "now", "compared"),
    [
        ({"cost_fn": 2}, {"cost_fn": 20}, {"recall", "oe_ratio", "roc_auc"}),
        ({"cost_fn": 2}, {"cost_fn": 2, "prevalence": 0.7}, {"recall", "roc_auc"}),
        ({"cost_fn": 20, "threshold": "min_cost"}, {"cost_fn": 2, "threshold": "min_cost"}, {"oe_ratio", "roc_auc"}),
        (
            {"cost_fn": 2, "threshold": "min_recall", "min_recall": 0.95},
            {"cost_fn": 2, "threshold": "min_recall", "min_recall": 0.6},
            {"oe_ratio", "roc_auc"},
        ),
    ],
)
def test_another_setting_is_no_drop(tmp_path, before, now, compared):
    watched = ["cost", "recall", "oe_ratio", "roc_auc"]
    night(tmp_path, 0, headline=watched, **before)
    result = night(tmp_path, 1, headline=watched, **now)
    assert {each.subject for each in result.trend.shifts if each.code == "metric-drop"} == compared
    assert "metric-drop" not in codes(result)
    assert [(each.runs, each.partly) for each in result.trend.set_apart] == [(1, True)]


def test_a_ratio_or_a_difference_is_charted_as_its_gate_is_written(tmp_path):
    for seed in range(2):
        table = binary(seed=seed).assign(sex=["F", "M"] * 300, score_new=lambda rows: rows.y_score**3)
        gates = ["recall.ratio >= 0.8 by sex", "recall.diff >= -0.05"]
        result = result_of(table, score=["y_score", "score_new"], gate=gates, history=tmp_path, headline="recall")
    captions = {each.title: each.caption for each in trend_charts(result)}
    ratio, difference = (gate.observed for gate in result.gates)
    assert captions[gates[0]].startswith(f"{ratio:.3f} in this run")
    assert captions[gates[1]].startswith(f"−{-difference:.3f} in this run")


def test_a_rollback_is_no_retry(tmp_path):
    night(tmp_path, 9, distance=1.0)
    for seed in range(3):
        night(tmp_path, seed)
    assert not night(tmp_path, 9, distance=1.0, fail_on="metric-drop").gates[0].passed
    assert not night(tmp_path, 9, distance=1.0, fail_on="metric-drop").gates[0].passed
    assert len(contents(tmp_path)) == 5


def test_only_a_history_that_is_too_short_is_let_through(tmp_path):
    watched = ["metric-drop", "score-drift", "class-mix-shift", "worsens-over-time"]
    first, second = (night(tmp_path, seed, fail_on=watched) for seed in range(2))
    assert [(each.passed, each.skipped) for each in first.gates] == [(True, True)] * 4
    assert [(each.passed, each.skipped) for each in second.gates] == [(True, False)] * 3 + [(True, True)]
    assert all(each.skipped for each in second.trend.runs[0].gates)
    sets = pd.DataFrame({"y_true": ["a|b", "b"] * 20, "y_pred": ["a", "b"] * 20})
    labels = result_of(sets, multilabel=True, history=tmp_path / "labels", fail_on="score-drift")
    assert not labels.gates[0].passed


@pytest.mark.parametrize("code", ["metric-drop", "worsens-over-time", "critical"])
@pytest.mark.parametrize("fault", ["damaged", "set apart"])
def test_a_history_with_nothing_to_compare_does_not_pass(tmp_path, code, fault):
    night(tmp_path, 0, positive=0 if fault == "set apart" else 1)
    if fault == "damaged":
        min(tmp_path.iterdir()).write_text("{")
    (gate,) = night(tmp_path, 1, positive=1, fail_on=code).gates
    assert (gate.passed, gate.skipped) == (False, False)


def test_a_retyped_rule_keeps_its_streak_and_another_limit_does_not(tmp_path):
    rules = ["recall >= 0.99", "recall>=0.99", "Sensitivity ≥ 99%", "recall >= 0.98"]
    nights = [night(tmp_path, seed, gate=rule) for seed, rule in enumerate(rules)]
    assert [each.gates[0].streak and each.gates[0].streak.runs for each in nights] == [None, 2, 3, None]
    assert {gate.rule for run in nights[2].trend.runs for gate in run.gates} == {rules[2]}


def test_a_cost_that_rose_is_said_to_have_risen(tmp_path):
    for seed, amount in enumerate([10, 40]):
        table = binary(3000, seed=seed).assign(amount=amount)
        verdict = result_of(table, cost_fn="amount", history=tmp_path).verdict
    assert verdict.figure.observed > verdict.figure.against
    assert verdict.headline == "Look for a change: cost per row has risen"


def edit_oldest(folder, change):
    stored = json.loads((path := min(folder.iterdir())).read_text())
    change(stored)
    path.write_text(json.dumps(stored))
    return path.name


def test_a_stored_run_at_odds_with_itself_is_skipped(runs):
    name = edit_oldest(runs, lambda stored: stored["models"][0]["scores"].update(quantiles=[]))
    trend = night(runs, 3).trend
    assert (len(trend.runs), trend.unreadable) == (3, (name,))


def test_a_path_that_an_earlier_release_stored_is_not_passed_on(runs):
    edit_oldest(runs, lambda stored: stored["input"].update(name=str(runs / "night.csv")))
    assert night(runs, 3).trend.runs[0].name == "night.csv"
