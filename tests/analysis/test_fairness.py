import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from reportgen.errors import ReportgenError
from tests.simulate import binary, codes, multiclass, result_of

# Rows of tn, fp, fn and tp.
CELLS = {"a": (900, 100, 120, 280), "b": (280, 120, 45, 255), "c": (27, 3, 3, 9), "tiny": (4, 1, 1, 1)}


def counted(cells=CELLS):
    rows = [(group, at // 2, at % 2, n) for group, own in cells.items() for at, n in enumerate(own)]
    return pd.DataFrame(rows, columns=["team", "y_true", "y_pred", "n"])


def gap_of(result, value, metric, of_class=None):
    return next(
        each for each in result.fairness if (each.value, each.metric, each.of_class) == (value, metric, of_class)
    )


@pytest.fixture(scope="module")
def report():
    gates = ["fpr.gap <= 0.1", "fpr.ratio.high >= 0.9", "fpr.gap.low <= 0.1", "accuracy.gap <= 0.5"]
    return reportgen.evaluate(counted(), count="n", fairness="team", gate=[f"{each} by team" for each in gates])


@pytest.mark.parametrize("group", ["b", "c"])
def test_differences_and_ratios_are_those_of_statsmodels(report, group):
    tn, fp, _, _ = CELLS[group]
    gap, counts = gap_of(report.result, group, "fpr"), (fp, fp + tn, 100, 1000)
    assert (gap.reference, gap.ratio.value) == ("a", pytest.approx(fp / (fp + tn) / 0.1))
    assert (gap.difference.low, gap.difference.high) == pytest.approx(
        confint_proportions_2indep(*counts, method="newcomb")
    )
    ratio = confint_proportions_2indep(*counts, compare="ratio", method="score", correction=False)
    assert (gap.ratio.low, gap.ratio.high) == pytest.approx(ratio, rel=1e-5)


def test_fewer_false_flags_do_not_hide_more_misses():
    result = result_of(counted({name: CELLS[name] for name in "ab"}), count="n", fairness="team=b")
    assert result.verdict.headline.endswith("wrongly flagged less often than “b”, but missed more")
    assert result.verdict.sentences[0].startswith("The false-negative rate is 30.0% in team “a”, against 15.0%")


def test_the_finding_says_who_bears_which_error(report):
    (found,) = (each for each in report.result.findings if each.code == "group-disparity")
    assert (found.column, found.value) == ("team", "b")
    assert "30.0% in team “b”, against 10.0% in “a”" in found.message
    assert "false-negative rate (15.0% against 30.0%)" in found.message
    assert "cannot all hold" in found.advice
    assert not gap_of(report.result, "tiny", "fpr").judged


def test_gates_on_gaps_and_ratios(report):
    gap, ratio, low, accuracy = report.result.gates
    in_b = gap_of(report.result, "b", "fpr")
    assert (gap.passed, gap.observed) == (False, pytest.approx(0.2))
    assert [(each.value, each.passed) for each in gap.groups] == [("b", False), ("c", True), ("tiny", None)]
    assert [each.observed for each in ratio.groups[:2]] == pytest.approx([1 / in_b.ratio.low, 1])
    assert [each.observed for each in low.groups[:2]] == pytest.approx([in_b.difference.low, 0])
    assert accuracy.observed == pytest.approx(1180 / 1400 - 535 / 700)


def test_the_table_and_the_section(report, tmp_path):
    table = report.table("fairness").set_index(["group", "metric"])
    assert table.loc[("b", "fnr"), ["value", "reference_value", "difference"]].tolist() == pytest.approx(
        [0.15, 0.3, -0.15]
    )
    report.save(tmp_path / "r.html")
    assert "Too small to judge: “tiny”" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_like_groups_raise_nothing():
    table = binary(3000).assign(sex=np.resize(["F", "M"], 3000))
    result = result_of(table, fairness="sex=m")
    assert "group-disparity" not in codes(result)
    assert result.fairness_columns[0].reference == "M"
    men = table[table.sex == "M"].groupby(pd.qcut(table.y_score, 10), observed=True).y_true.mean()
    assert [each.value for each in result.fairness_columns[0].risks[0].positive_shares] == pytest.approx(
        men.tolist(), abs=0.06
    )


def test_clusters_widen_a_gap_as_the_jackknife_does():
    random = np.random.default_rng(0)
    site = np.repeat(np.arange(60), 40)
    flags = random.random(2400) < random.beta(2, 2, 60)[site]
    table = pd.DataFrame({"y_true": random.integers(2, size=2400), "y_pred": 1 * flags, "site": site, "team": site % 2})
    gap = gap_of(result_of(table, fairness="team=0", cluster="site"), "1", "selection_rate").difference
    left_out = [smf.ols("y_pred ~ team", table[site != each]).fit().params["team"] for each in range(60)]
    error = np.sqrt(np.square(np.array(left_out) - gap.value).sum())
    assert (gap.high - gap.low) / 2 == pytest.approx(stats.t.isf(0.025, 59) * error, rel=0.01)


def test_several_classes_are_compared_one_by_one(tmp_path):
    table = multiclass(2400, classes=3).assign(team=np.resize(["a", "a", "b"], 2400))
    table["y_pred"] = table.filter(like="prob").to_numpy().argmax(axis=1)
    table.loc[(table.team == "b") & (table.y_true == 2) & (table.index % 2 == 0), "y_pred"] = 0
    report = reportgen.evaluate(
        table[["y_true", "y_pred", "team"]], fairness="team", gate="recall[*].gap <= 0.1 by team"
    )
    recall = (table.y_pred == 2)[table.y_true == 2].groupby(table.team).mean()
    assert gap_of(report.result, "b", "recall", "2").difference.value == pytest.approx(recall["b"] - recall["a"])
    assert report.result.gates[0].observed == pytest.approx(recall["a"] - recall["b"])
    assert "group-disparity" in codes(report.result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fairness": "team=z"}, "no group 'z'"),
        ({"gate": "fpr.gap <= 0.1"}, "between groups"),
        ({"gate": "fpr.ratio <= 1.25 by team"}, "between 0 and 1"),
        ({"fail_on": "group-disparity"}, "--fairness"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ReportgenError, match=message):
        result_of(counted(), count="n", **options)


def test_the_recommended_threshold_meets_a_gate_on_a_gap():
    table = binary(3000).assign(team=np.resize(["a", "a", "b"], 3000))
    table.loc[table.team == "b", "y_score"] /= 1.5
    options = {"gate": "recall.gap <= 0.1 by team"}
    before = result_of(table, **options)
    flagged = (table.y_score >= before.recommendation.point.threshold)[table.y_true == 1]
    assert not before.gates[0].passed
    assert np.ptp(flagged.groupby(table.team).mean()) <= 0.1
