import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.errors import ReportgenError
from reportgen.result.base import MetricInfo
from reportgen.stats.trend import Point, line
from reportgen.stats.variance import Variance
from tests.simulate import binary, codes, from_matrix, result_of

ROWS = 3000
AGE = np.linspace(0, 1, ROWS)
DAYS = pd.Timestamp("2025-01-01") + pd.to_timedelta((AGE * 180).astype(int), "D")
ALARMS = {"worsens-over-time", "labels-incomplete", "weak-slice", "miscalibrated-slice"}


def test_the_line_is_weighted_least_squares():
    places, values, rows = np.array([0, 1, 2, 4]), np.array([0.9, 0.86, 0.87, 0.8]), np.array([100, 300, 200, 50])
    found = line([Point("", *each, Variance(0.1 / n), n) for *each, n in zip(places, values, rows, strict=True)])
    fit = sm.WLS(values, sm.add_constant(places), weights=rows / 0.1).fit(cov_type="fixed scale")
    assert (found.start, found.end) == pytest.approx(fit.fittedvalues[[0, -1]])
    assert (found.change.low, found.change.high) == pytest.approx(4 * fit.conf_int()[1])
    assert found.p_value(-1) == pytest.approx(stats.norm.cdf(fit.tvalues[1]))


def test_with_scatter_alone_the_test_is_ordinary_least_squares():
    values = [0.9, 0.84, 0.88, 0.8, 0.83]
    found = line([Point("", at, value, Variance(1e-12), 1) for at, value in enumerate(values)])
    fit = sm.OLS(values, sm.add_constant(np.arange(5))).fit()
    assert found.p_value(-1) == pytest.approx(fit.pvalues[1] / 2, rel=1e-6)
    assert (found.change.low, found.change.high) == pytest.approx(4 * fit.conf_int()[1], rel=1e-6)


@pytest.mark.parametrize(("better", "spread"), [("higher", 0.8 * 0.2), ("lower", (2 * 0.8) ** 2)])
def test_a_few_periods_on_a_line_are_taken_to_scatter_all_the_same(better, spread):
    points = [Point("", at, value, Variance(1e-12), 1) for at, value in enumerate([0.85, 0.8, 0.75])]
    found = line(points, MetricInfo("", "", better, True))
    # Of five degrees of freedom, the points have one and show no scatter. The ends each add that variance once.
    variance = 2 * (4 * 0.075**2 * spread) / 5
    assert found.p_value(-1) == pytest.approx(stats.t.cdf(-0.1 / variance**0.5, 5), rel=1e-6)


def test_scatter_between_periods_counts_as_noise_and_a_break_or_a_bend_does_not():
    def p_value(values):
        return line([Point("", at, value, Variance(1e-8), 1) for at, value in enumerate(values)]).p_value(-1)

    assert p_value([0.9, 0.8, 0.88, 0.86, 0.77, 0.89, 0.8, 0.82]) > 0.05
    assert p_value([0.9] * 6 + [0.8] * 2) < 1e-6
    assert p_value([0.1 + 0.03 * left**2 for left in range(5, -1, -1)]) < 1e-6


def test_a_decline_is_found_and_drawn(tmp_path):
    table = binary(ROWS, 2.2 - AGE).assign(day=DAYS)
    report = reportgen.evaluate(table, time="day")
    result, march = report.result, table[DAYS.month == 3]
    assert {each.follows_from or each.code for each in result.findings if each.code in ALARMS} == {"worsens-over-time"}
    assert (result.input.period, result.timeline.unit) == (("2025-01-01", "2025-06-30"), "month")
    found = next(each for each in result.slices if each.value == "2025-03")
    assert found.metrics["roc_auc"].value == pytest.approx(roc_auc_score(march.y_true, march.y_score))
    report.save(tmp_path / "r.html")
    assert "1 Jan 2025 to 30 Jun 2025" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_late_collapse_is_quoted_as_it_is_and_not_as_the_line_has_it():
    table = binary(ROWS, np.where(DAYS.month == 6, 0.05, 2.0)).assign(day=DAYS)
    result = result_of(table, time="day", fail_on="weak-slice")
    first, last = (roc_auc_score(*table[DAYS.month == month].iloc[:, :2].T.to_numpy()) for month in (1, 6))
    assert f"from {first:.3f} in 2025-01 to {last:.3f} in 2025-06" in result.verdict.sentences[0]
    assert not result.gates[0].passed


@pytest.mark.parametrize(("last", "is_decline"), [(2.0, False), (1.0, True)])
def test_a_model_that_has_recovered_is_not_getting_worse(last, is_decline):
    result = monthly([2.0] * 5 + [1.0] * 3 + [last])
    assert ("worsens-over-time" in codes(result)) == is_decline


def monthly(distances):
    months = np.repeat([f"2025-{month:02}" for month in range(1, len(distances) + 1)], 1000)
    return result_of(binary(len(months), np.repeat(distances, 1000)).assign(day=months), time="day")


def test_an_earlier_rise_does_not_hide_a_collapse():
    course = monthly([0.6, 0.9, 1.3, 1.7, 2.0, 2.2, 1.3, 0.5]).timeline.courses[0]
    assert (course.flagged, course.first, course.last) == (True, "2025-06", "2025-08")


def test_a_weak_month_that_is_over_is_told_as_past():
    assert monthly([2.0, 0.9, 2.0, 2.0, 2.0, 2.0]).verdict.headline.endswith(
        "weak where day is 2025-02, and has recovered"
    )


def test_fewer_positives_alone_are_no_decline():
    result = result_of(binary(ROWS, rate=0.6 - 0.5 * AGE).assign(day=DAYS), time="day")
    assert not codes(result) & ALARMS
    assert any(each.follows_mix for each in result.timeline.courses)


@pytest.mark.parametrize(("fall_of_risk", "is_decline"), [(3, False), (0, True)])
def test_scores_that_fall_are_a_decline_unless_the_risk_falls_with_them(fall_of_risk, is_decline):
    random, month = np.random.default_rng(0), np.repeat(np.arange(1, 7), 5000)
    logits, elapsed = random.normal(-0.5, 1.5, len(month)), (month - 1) / 5
    truth = random.random(len(month)) < expit(logits - fall_of_risk * elapsed)
    table = pd.DataFrame({"y_true": truth, "y_score": expit(logits - 3 * elapsed), "month": month})
    result = result_of(table, time="month", headline=["roc_auc", "balanced_accuracy", "recall"])
    assert [each.flagged for each in result.timeline.courses] == [False, is_decline, is_decline]
    assert [each.follows_mix for each in result.timeline.courses] == [False, not is_decline, not is_decline]


def test_the_last_periods_do_not_revive_a_figure_that_follows_the_mix():
    # Positives halve early on, and recall drops late, by less than that explains.
    months = [(600, 420), (500, 350), (400, 270), (300, 200), (300, 180), (300, 150)]
    table = pd.concat(
        from_matrix([[1900 - positives, 100], [positives - found, found]]).assign(month=at)
        for at, (positives, found) in enumerate(months)
    )
    [recall] = result_of(table, time="month", headline="recall").timeline.courses
    assert (recall.flagged, recall.follows_mix, recall.points) == (False, True, 6)


def test_late_labels():
    table = binary(ROWS).assign(day=DAYS).astype({"y_true": float})
    table.loc[(DAYS.month == 6) | ((DAYS.month == 5) & (table.index % 2 == 0)) | (table.index % 25 == 0), "y_true"] = (
        None
    )
    result = result_of(table, time="day")
    assert codes(result) & ALARMS == {"labels-incomplete"}
    assert [each.unlabelled for each in result.timeline.periods] == table.y_true.isna().groupby(
        DAYS.month
    ).sum().tolist()
    assert [each.value for each in result.timeline.periods if each.incomplete] == ["2025-05", "2025-06"]
    assert result.timeline.courses[0].last == "2025-04"


@pytest.mark.parametrize(
    ("written", "periods"),
    [
        (["30/12/2025", "2 Jan 2026"], ["2025-12-30", "2026-01-02"]),
        (["Dec 2025", "2026-01"], ["2025-12", "2026-01"]),
        (["Q4 2025", "2026-Q1"], ["2025-Q4", "2026-Q1"]),
        ([1767225599, 1767225600000], ["2025-12-31", "2026-01-01"]),
        ([9, 10], ["9", "10"]),
    ],
)
def test_times_as_people_write_them(written, periods):
    result = result_of(binary(40).assign(when=written[::-1] * 20), time="when")
    assert [each.value for each in result.timeline.periods] == periods


def test_an_ambiguous_day_and_month_is_asked_about():
    table = binary(40).assign(when=["01/02/2026", "01/03/2026"] * 20)
    with pytest.raises(ReportgenError, match="when=day-first"):
        result_of(table, time="when")
    assert result_of(table, time="when=month-first").input.period == ("2026-01-02", "2026-01-03")
    with pytest.raises(ReportgenError, match="no dates"):
        result_of(table.assign(when="soon"), time="when")


def test_a_headline_figure_that_the_scores_rule_out_has_no_trend():
    table = binary(2000).assign(y_score=lambda rows: 600 + 100 * rows.y_score, month=np.arange(2000) // 400)
    result = result_of(table, time="month", headline=["gini", "oe_ratio"])
    assert [each.metric for each in result.timeline.courses] == ["gini"]


def test_a_falling_gini_is_not_put_down_to_a_rising_rate():
    parts = [binary(4000, 2 - month / 12, 0.03 + month / 40, month).assign(month=month) for month in range(8)]
    (course,) = result_of(pd.concat(parts), time="month", headline=["gini"]).timeline.courses
    assert (course.flagged, course.follows_mix) == (True, False)
