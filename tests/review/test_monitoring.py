import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.errors import ReportgenError
from reportgen.result.drift import ColumnProfile
from reportgen.stats.profiles import column_drift
from tests.simulate import binary, codes, multiclass, probabilities, result_of

ALARMS = {"feature-drift", "score-drift", "volume-shift", "metric-drop", "population-shift"}


def night(seed, rows=5000, new=0.15, distances=(2.6, 1.0)):
    """The model is weaker for new customers."""
    random = np.random.default_rng(seed)
    is_new, truth = random.random(rows) < new, (random.random(rows) < 0.2).astype(int)
    columns = {
        "y_true": truth,
        "y_score": probabilities(random, truth, np.where(is_new, distances[1], distances[0]), 0.2),
        "segment": np.where(is_new, "new", "known"),
        "shop": random.choice(list("abcd"), rows),
        "risk": random.normal(size=rows),
        "amount": random.lognormal(3, 1, rows).round(2),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return reportgen.evaluate(night(0, 10_000), threshold=0.3).save(tmp_path_factory.mktemp("saved") / "test.json")[0]


def unlabelled(table, **options):
    return result_of(table.drop(columns="y_true"), no_labels=True, **options)


def some(table, column, value, share=0.04):
    return table.assign(**{column: table[column].mask(np.arange(len(table)) < share * len(table), value)})


def test_a_groups_share_gets_the_two_sample_test_on_its_arcsine():
    def profile(share):
        return ColumnProfile("c", (0, share, 1 - share, 0), values=("a", "b"))

    found = column_drift((profile(0.16), 2000), [(profile(0.1), 3000)], tests=5)
    z = (2 * np.arcsin(np.sqrt(0.16 - 0.5 / 2000)) - 2 * np.arcsin(np.sqrt(0.1))) / np.sqrt(1 / 2000 + 1 / 3000)
    assert found.p_adjusted == pytest.approx(2 * stats.norm.sf(z) * 2 * 5, rel=1e-6, abs=0)
    assert found.stability_index == pytest.approx(
        stats.entropy([0.16, 0.84], [0.1, 0.9]) + stats.entropy([0.1, 0.9], [0.16, 0.84])
    )


def test_a_quiet_night_takes_the_earlier_threshold_and_has_no_figure_that_needs_the_truth(saved):
    table = night(1)
    result = unlabelled(table, against=saved, fail_on=["feature-drift", "score-drift"])
    assert not codes(result) and all(gate.passed and not gate.skipped for gate in result.gates)
    assert set(result.model().metrics) == {"selection_rate", "pass_rate"}
    assert result.model().metrics["selection_rate"].value == pytest.approx((table.y_score >= 0.3).mean())
    assert {each.column for each in result.drift} == {"segment", "shop", "risk", "amount"}


@pytest.mark.parametrize(
    "gate", [{"gate": "recall >= 0"}, {"gate": "recall[1] >= 0 by shop"}, {"fail_on": "metric-drop"}]
)
def test_a_gate_that_needs_the_truth_does_not_pass(saved, gate):
    assert not unlabelled(night(1), against=saved, **gate).gates[0].passed


def test_nights_keep_flagging_by_the_expected_cost_that_was_deployed(tmp_path):
    def priced(seed):
        return night(seed).assign(amount=np.random.default_rng(seed).lognormal(3 + seed / 20, 1, 5000))

    rule = {"threshold": "expected_cost", "cost_fp": 5, "cost_fn": "amount", "budget": 0.05}
    least = result_of(priced(0), history=tmp_path, **rule).rule.least_saving
    assert least > 0
    for table in map(priced, (1, 2)):
        flagged = table.y_score * table.amount - (1 - table.y_score) * 5 >= least
        found = unlabelled(table, history=tmp_path).model().metrics["selection_rate"]
        assert found.value == pytest.approx(flagged.mean())


def test_the_reference_may_retire_after_a_promotion_but_not_from_the_same_export(tmp_path):
    def scored(seed):
        return night(seed).rename(columns={"y_score": "score_new"})

    result_of(scored(0).assign(score_old=night(9).y_score), history=tmp_path)
    tonight = unlabelled(scored(1), history=tmp_path)
    assert ([model.name for model in tonight.models], tonight.verdict.reason) == (["score_new"], "no-change")
    with pytest.raises(ReportgenError, match="score_old"):
        result_of(scored(2), history=tmp_path)


def test_gates_on_the_share_flagged_work_by_group():
    table = night(1)
    shares = (table.y_score >= 0.5).groupby(table.segment).mean()
    gates = unlabelled(table, gate=["selection_rate <= 1 by segment", "selection_rate.ratio >= 0.8 by segment"]).gates
    assert [each.observed for each in gates] == pytest.approx([shares.max(), shares.min() / shares.max()])


def test_with_nothing_to_compare_a_severity_does_not_pass(tmp_path):
    assert not unlabelled(night(1), fail_on="warning").gates[0].passed
    assert unlabelled(night(1), fail_on="warning", history=tmp_path).gates[0].skipped


@pytest.mark.parametrize(
    ("column", "value", "share", "change"),
    [
        ("risk", 0.0, 0.04, "stuck"),
        ("risk", -999, 0.04, "stuck"),
        ("risk", 0.0, 1, "stuck"),
        ("amount", None, 0.04, "blank"),
        ("amount", None, 1, "blank"),
        ("shop", None, 1, "blank"),
        ("shop", "e", 0.04, "new-category"),
        ("shop", "a", 1, "stuck"),
    ],
)
def test_a_broken_column_is_named(saved, column, value, share, change):
    result = unlabelled(some(night(1), column, value, share), against=saved)
    assert [(each.column, each.change) for each in result.drift if each.change] == [(column, change)]
    assert (result.verdict.decision, result.findings[0].column) == ("check-data", column)
    assert ("in some rows" in result.verdict.headline) == (share < 1 and change != "new-category")


def test_a_unit_that_changes_on_a_few_rows_shows_in_the_tail(saved):
    table = night(1)
    found = unlabelled(some(table, "amount", table.amount * 100), against=saved).drift[0]
    assert (found.column, found.change, found.group.endswith("and up")) == ("amount", "shifted", True)


def test_columns_that_break_in_the_same_rows_are_one_finding(saved):
    together = some(some(night(1), "risk", None), "amount", None)
    apart = some(some(night(1), "risk", None)[::-1], "amount", None)
    found = [
        [each for each in unlabelled(table, against=saved).findings if each.code == "feature-drift"]
        for table in (together, apart)
    ]
    assert list(map(len, found)) == [1, 2]


def test_what_moves_by_its_nature_is_no_drift(tmp_path):
    for day in range(2):
        random = np.random.default_rng(day)
        table = night(day).assign(
            scored=pd.Timestamp("2026-03-01") + pd.to_timedelta(day * 9 + random.integers(0, 3, 5000), "D"),
            weekday=random.choice(["Mon", "Tue"] if day else ["Sat", "Sun"], 5000),
            ticket=random.permutation(day * 10_000 + random.choice(10_000, 5000, replace=False)),
            seen=1_770_000_000 + day * 86_400 + random.integers(0, 86_400, 5000),
        )
        result = unlabelled(table, history=tmp_path)
    assert {each.column for each in result.drift} == {"segment", "shop", "risk", "amount"}


def test_a_break_in_the_tail_of_the_scores_is_seen(tmp_path):
    unlabelled(night(0), history=tmp_path, threshold=0.98)
    result = unlabelled(some(night(1), "y_score", 0.999, 0.025), history=tmp_path, threshold=0.98)
    assert codes(result) == {"score-drift"} and not result.trend.shifts[0].flagged


def test_a_weekly_rhythm_is_usual_and_a_missing_part_is_not(tmp_path):
    sizes = ([2000] * 5 + [700] * 2) * 2
    assert not any(codes(unlabelled(night(day, rows), history=tmp_path)) for day, rows in enumerate(sizes))
    assert codes(unlabelled(night(99, 300), history=tmp_path)) == {"volume-shift"}


def test_both_kinds_of_run_share_a_history_and_a_break_never_becomes_the_norm(tmp_path):
    unlabelled(night(0), history=tmp_path)
    assert result_of(night(1), history=tmp_path, fail_on="metric-drop").gates[0].skipped
    for day in (2, 3, 4):
        broken = unlabelled(night(day).drop(columns="risk"), history=tmp_path)
    assert (broken.drift[0].column, broken.drift[0].change, broken.drift[0].streak.runs) == ("risk", "gone", 3)
    assert "metric-drop" in codes(result_of(night(5, distances=(1.5, 1.0)), history=tmp_path))


def test_a_broken_input_leads_a_labelled_verdict_and_nobody_is_told_to_recalibrate(saved):
    table = some(some(night(1), "risk", 6.0, 0.1), "y_score", 0.97, 0.1)
    result = result_of(table, against=saved, threshold=0.3)
    assert "miscalibrated" in codes(result) and result.verdict.reason == "feature-drift"
    assert "recalibrat" not in " ".join([result.verdict.headline, *result.verdict.sentences]).lower()


def test_a_fall_is_restated_at_the_earlier_mix(saved):
    table, earlier = night(1, 10_000, new=0.6), night(0, 10_000)
    weights = table.segment.map(earlier.segment.value_counts() / table.segment.value_counts())
    result = result_of(table, against=saved, threshold=0.3, fail_on="critical")
    found = result.explanations[0]
    assert (found.metric, found.column, found.group) == ("roc_auc", "segment", "new")
    assert found.at_earlier_mix.value == pytest.approx(
        roc_auc_score(table.y_true, table.y_score, sample_weight=weights)
    )
    assert result.verdict.reason == "population-shift" and result.gates[0].passed


@pytest.mark.parametrize(("new", "headline"), [(0.15, []), (0.6, []), (0.15, ["gini"])])
def test_no_mix_excuses_a_decay_and_its_group_is_named(saved, new, headline):
    table = night(1, 10_000, new, (1.5, 1.0))
    result = result_of(table, against=saved, threshold=0.3, fail_on="critical", headline=headline)
    assert "population-shift" not in codes(result) and not result.gates[0].passed
    assert [(each.column, each.value) for each in result.trend.shifts[0].groups] == [("segment", "known")]


def test_the_newest_periods_without_labels_are_checked_too():
    months = [night(month, 2000).assign(month_of=f"2026-0{month}-15") for month in range(1, 7)]
    waiting = [each.assign(y_true=None) for each in (months[4], some(months[5], "risk", 0.0, 0.1))]
    result = result_of(pd.concat([*months[:4], *waiting]), time="month_of")
    assert [(each.column, each.period) for each in result.recent_drift if each.change] == [("risk", "2026-06-15")]
    assert result.verdict.reason == "feature-drift"


def test_weights_and_counts_give_the_profile_of_the_rows_they_stand_for(saved):
    table = night(1).assign(n=lambda rows: np.where(rows.segment == "new", 4, 1))
    copies = unlabelled(table.loc[table.index.repeat(table.n)].drop(columns="n"), against=saved).drift[0]
    for role in ("count", "weight"):
        found = unlabelled(table, against=saved, **{role: "n"}).drift[0]
        assert (found.column, found.stability_index) == ("segment", pytest.approx(copies.stability_index))


def test_of_several_classes_the_predictions_are_watched(tmp_path):
    reportgen.evaluate(multiclass(3000), history=tmp_path)
    table = multiclass(3000, seed=1)
    assert not codes(unlabelled(table, history=tmp_path))
    assert codes(unlabelled(table[(table.y_true > 0) | (table.index % 2 == 0)], history=tmp_path)) == {"score-drift"}


def test_a_result_of_an_earlier_release_is_compared_in_what_it_has(tmp_path):
    old = Path(__file__).parents[1] / "result" / "version-1.json"
    table = night(1).replace({"y_true": {0: "no", 1: "yes"}})
    report = reportgen.evaluate(table, against=old, label="y_true", score="y_score", fail_on="feature-drift")
    assert not report.passed and report.result.trend.shifts and not report.result.drift
    assert "holds no profile" in report.save(tmp_path / "r.html")[0].read_text(encoding="utf-8")


def test_a_profile_names_no_rare_value(saved):
    table = some(night(1, 500), "shop", "Rare Shop", 0.05)
    report = reportgen.evaluate(table, no_labels=True, against=saved)
    assert "feature-drift" in codes(report.result) and "Rare Shop" not in json.dumps(report.to_dict())


def test_a_run_without_labels_is_written_in_every_format_and_read_again(saved, tmp_path):
    report = reportgen.evaluate(some(night(1), "risk", 0.0), no_labels=True, against=saved)
    paths = report.save(*(tmp_path / f"r.{each}" for each in ("json", "html", "md", "xml", "toml", "pdf")))
    assert all("risk" in path.read_text(encoding="utf-8") for path in paths[:4])
    loaded = reportgen.load(paths[0])
    assert loaded.result == report.result and loaded.chart("drift:risk").axes
    assert loaded.table("drift").set_index("column").change["risk"] == "stuck"
    with pytest.raises(ReportgenError, match="needs labels"):
        loaded.table("classes")


def test_a_gate_is_not_judged_at_the_default_where_the_earlier_run_chose_a_threshold(saved):
    with pytest.raises(ReportgenError, match=r"--threshold 0\.3 "):
        result_of(night(1), against=saved, gate="fpr <= 0.05")
    result = result_of(night(1), against=saved, gate="roc_auc >= 0.8")
    assert "roc_auc" in result.against.metrics
    assert "precision" not in result.against.metrics


def test_a_labelled_sample_is_compared_with_the_runs_that_it_stands_for(tmp_path):
    history, path = tmp_path / "runs", tmp_path / "sample.csv"
    result_of(night(0), history=history)
    decayed = night(1, distances=(0.5, 0.5)).assign(id=range(5000))
    reportgen.evaluate(decayed.drop(columns="y_true"), sample=1000, output=path)
    drawn = pd.read_csv(path)
    drawn.assign(label=decayed.y_true[drawn.id].to_numpy()).to_csv(path, index=False)
    found = codes(result_of(path, history=history))
    assert "metric-drop" in found
    assert not found & {"history-set-apart", "feature-drift"}
    assert "metric-drop" not in codes(result_of(night(2), history=history))


def test_a_history_that_was_set_apart_is_not_too_short(tmp_path):
    result_of(night(0), history=tmp_path)
    unlabelled(night(1), history=tmp_path)
    result = result_of(night(2).assign(w=1 + np.arange(5000) % 2), weight="w", history=tmp_path, fail_on="metric-drop")
    assert not result.gates[0].passed


def test_constant_scores_and_doubled_rows_are_found_without_labels(saved):
    assert "constant-scores" in codes(unlabelled(night(1).assign(y_score=0.01), against=saved))
    half = night(1, 2500).assign(id=range(2500))
    assert unlabelled(pd.concat([half, half]), against=saved).verdict.reason == "duplicate-ids"


def test_a_category_that_has_vanished_is_named(saved):
    [found] = (each for each in unlabelled(night(1).query("shop != 'd'"), against=saved).drift if each.change)
    assert (found.column, found.group, found.share) == ("shop", "d", 0)


def test_a_rise_in_risk_is_told_as_miscalibration_even_though_the_class_mix_has_moved(saved):
    table = night(1)
    riskier = pd.concat([table, table.query("y_true == 1")])
    result = result_of(riskier, against=saved, threshold=0.3, headline="roc_auc", no_slices=True)
    assert "class-mix-shift" in codes(result)
    assert result.verdict.decision == "recalibrate"


def test_any_figure_can_be_a_headline_and_be_restated_at_the_earlier_mix(tmp_path):
    earlier = reportgen.evaluate(night(0, 10_000))
    (path,) = earlier.save(tmp_path / "earlier.json")
    names, later = list(earlier.result.model().metrics), night(1, new=0.7)
    explained = {
        each.metric
        for name in [*np.array_split([name for name in names if name != "roc_auc"], 5)]
        for each in result_of(later, against=path, headline=name.tolist()).explanations
    }
    assert {"ks", "gini", "log_loss"} <= explained


def test_more_positives_under_the_same_scores_are_told_as_probabilities_that_are_too_low(tmp_path):
    random = np.random.default_rng(0)
    risk = random.choice([0.01, 0.03, 0.08, 0.2], 20_000)
    then, now = (pd.DataFrame({"y_true": random.binomial(1, risk * times), "y_score": risk}) for times in (1, 1.5))
    (path,) = reportgen.evaluate(then, threshold=0.1).save(tmp_path / "development.json")
    report = reportgen.evaluate(now, against=path, headline=["gini", "oe_ratio"])
    assert (report.result.verdict.reason, report.result.verdict.figure.metric) == ("miscalibrated", "oe_ratio")
    assert "earlier threshold" in report.save(tmp_path / "r.md")[0].read_text(encoding="utf-8")


def test_a_gate_that_a_night_without_labels_could_not_check_has_not_been_failing(tmp_path):
    result_of(night(0), history=tmp_path)
    unlabelled(night(1), history=tmp_path, gate="roc_auc >= 0.99")
    assert result_of(night(2), history=tmp_path, gate="roc_auc >= 0.99").gates[0].streak is None


@pytest.mark.parametrize("rows", [1, 2])
def test_a_night_of_next_to_no_rows_is_not_called_unchanged(saved, rows):
    result = unlabelled(night(1)[:rows], against=saved, fail_on="warning")
    assert ("volume-shift" in codes(result), result.gates[0].passed) == (True, False)


def test_fewer_rows_than_classes_without_labels(tmp_path):
    table = multiclass(600, classes=12).assign(shop=["a", "b"] * 300)
    (path,) = reportgen.evaluate(table).save(tmp_path / "earlier.json")
    assert len(unlabelled(table[:5], against=path).classes) == 12


def test_a_stuck_value_stays_a_break_once_sound_runs_have_a_group_for_it(tmp_path):
    for seed in range(3):
        result_of(night(seed), history=tmp_path)
    unlabelled(some(night(3), "risk", -1.0, 0.2), history=tmp_path)
    result_of(night(4), history=tmp_path)
    result = result_of(some(night(3), "risk", -1.0, 0.2), history=tmp_path)
    assert [(each.column, each.change) for each in result.drift if each.change] == [("risk", "stuck")]


def test_scores_of_zero_in_the_newest_unlabelled_period_are_critical():
    table = night(0, 8000).assign(week=np.arange(8000) // 1000)
    table = table.assign(y_true=table.y_true.mask(table.week == 7), y_score=table.y_score.mask(table.week == 7, 0))
    result = result_of(table, time="week", fail_on="critical")
    assert (result.gates[0].passed, result.verdict.rests_on) == (False, "score-drift")


def test_tiny_nights_do_not_become_the_norm(tmp_path):
    result_of(night(0), history=tmp_path)
    assert all("volume-shift" in codes(unlabelled(night(seed)[:5], history=tmp_path)) for seed in (1, 2, 3))


def test_a_fall_in_all_rows_is_laid_on_no_group(tmp_path):
    def spread(distance, seed):
        return binary(4000, distance, 0.2, seed).assign(
            region=np.tile(list("abcd"), 1000), plan=np.repeat(list("xyzw"), 1000)
        )

    (path,) = reportgen.evaluate(spread(1.5, 0)).save(tmp_path / "earlier.json")
    falls = [result_of(spread(1.1, seed), against=path).trend.shifts[0] for seed in range(1, 9)]
    assert all(each.flagged for each in falls) and sum(bool(each.groups) for each in falls) <= 1


@pytest.mark.parametrize(("repeats", "severity"), [(40, "note"), (1000, "warning")])
def test_a_few_returning_customers_are_no_alarm_where_they_are_the_cluster(repeats, severity):
    table = binary(4000).assign(customer=np.arange(4000) % (4000 - repeats))
    result = result_of(table, id="customer", cluster="customer")
    assert [each.severity for each in result.findings if each.code == "duplicate-ids"] == [severity]
