"""When probabilities are called off: overall, by grade, by slice and at a prevalence."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import beta, binom, norm

import reportgen
from reportgen.stats.drift import population_stability
from tests.simulate import binary, codes, result_of

SCORES = np.array([0.001, 0.004, 0.02, 0.08])
ROWS = np.array([40_000, 30_000, 20_000, 10_000])


def book(factors, scores=SCORES, rows=ROWS):
    defaults = np.round(rows * np.asarray(scores) * factors)
    return pd.DataFrame(
        {
            "y_true": np.repeat([1, 0], len(rows)),
            "y_score": np.tile(scores, 2),
            "n": np.append(defaults, rows - defaults),
        }
    )


def finding(result, code="miscalibrated"):
    return next((each for each in result.findings if each.code == code), None)


@pytest.mark.parametrize(
    ("factors", "fault"),
    [
        (1, None),
        (1.2, None),  # far beyond noise, and too little to matter
        (1.4, "too low"),
        (0.7, "too high"),
        ([2.2, 1, 1, 1], "too low in 1 of 4 grades"),
        ([4, 2.2, 1, 0.7], "too extreme"),
    ],
)
def test_a_book_of_small_probabilities(factors, fault):
    found = finding(result_of(book(factors), count="n"))
    assert (found and found.title) == (fault and f"The probabilities are {fault}")


def test_every_understated_grade_is_named_and_not_only_the_one_that_is_off_twofold():
    # Jeffreys' p-values of 96, 144, 480 and 800 defaults, where 40, 120, 400 and 800 are expected.
    p_values = beta.cdf(SCORES, np.array([96, 144, 480, 800]) + 0.5, ROWS - np.array([96, 144, 480, 800]) + 0.5)
    found = finding(result_of(book([2.4, 1.2, 1.2, 1]), count="n"))
    assert found.grades == tuple(SCORES[p_values < 0.05]) == (0.001, 0.004, 0.02)
    assert "too low in 3 of 4 grades (0.1%, 0.4% and 2%)" in found.message


def test_the_finding_gives_both_counts():
    message = finding(result_of(book(1.4), count="n")).message
    assert "1,904 positives where the model expects 1,360: 40% more" in message


def test_a_large_ratio_on_few_positives_is_noise():
    assert not finding(result_of(book(1.6, [0.01, 0.1], np.array([500, 100])), count="n"))


def test_grades_have_jeffreys_test_and_are_flagged_on_the_exact_one():
    report = reportgen.evaluate(book([1.5, 1, 0.9, 1]), count="n")
    grades, defaults = report.table("grades"), np.array([60, 120, 360, 800])
    assert (
        pytest.approx(np.array([ROWS, defaults, ROWS * SCORES]))
        == grades[["rows", "positives", "expected"]].to_numpy().T
    )
    assert list(grades.p_value) == pytest.approx(beta.cdf(SCORES, defaults + 0.5, ROWS - defaults + 0.5))
    first = report.result.model().calibration.grades[0]
    assert first.p_adjusted == pytest.approx(4 * 2 * binom.sf(59, 40_000, 0.001))
    assert not first.flagged


def test_grades_take_the_effective_size_of_weights_and_clusters():
    table = book(2, [0.05, 0.2], np.array([200, 100]))
    table = table.loc[table.index.repeat(table.n), ["y_true", "y_score"]].reset_index(drop=True)
    rows, rates = np.array([200, 100]), np.array([0.1, 0.4])
    copies = table.loc[table.index.repeat(4)].rename_axis("loan").reset_index()
    weighted, clustered = result_of(table.assign(sample_weight=7.0)), result_of(copies, cluster="loan")
    # The jackknife divides each of n equal clusters' influence by 1 − 1/n.
    for result, size in ((weighted, rows), (clustered, rows * (1 - 1 / rows) ** 2)):
        expected = beta.cdf([0.05, 0.2], size * rates + 0.5, size * (1 - rates) + 0.5)
        assert [each.p_value for each in result.model().calibration.grades] == pytest.approx(expected)


@pytest.mark.parametrize(("positives", "flagged"), [(20, False), (300, True)])
def test_a_grade_of_0_may_be_rounded(positives, flagged):
    table = book(1, [0.0, 0.1, 0.3], np.array([1000, 1000, 1000]))
    table.loc[[0, 3], "n"] = positives, 1000 - positives
    found = result_of(table, count="n").model().calibration
    assert (found.grades[0].flagged, found.grades[0].p_value) == (flagged, None)
    assert (found.certain_rows, found.certain_and_wrong) == (1000, positives)


def test_the_p_values_of_the_ratio_and_the_slope():
    constant = result_of(book(1.3, [0.1], np.array([1000])), count="n").model().calibration
    assert constant.departures[0].p_value == pytest.approx(2 * binom.sf(129, 1000, 0.1))
    table = binary(3000, distance=1.2)
    table["y_score"] = expit(1.1 * logit(table.y_score))
    fit = sm.Logit(table.y_true, sm.add_constant(logit(table.y_score))).fit(disp=0, cov_type="HC0")
    expected = 2 * norm.sf(abs(fit.params.iloc[1] - 1) / fit.bse.iloc[1])
    assert result_of(table).model().calibration.departures[1].p_value == pytest.approx(expected, rel=0.02)


def test_the_smooth_curve_is_a_logistic_regression_on_a_natural_spline():
    table = binary(250, distance=1.2, seed=3)
    logits, weights = logit(table.y_score.to_numpy()), 1 / table.groupby("y_true").y_true.transform("size")
    knots = sm.stats.DescrStatsW(logits, weights).quantile([0.1, 0.5, 0.9], return_pandas=False)
    curve = result_of(table).model().calibration.curve

    def spline(x):
        """Harrell's form of the one cubic term."""
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        first, second = knots[2] - knots[0], knots[1] - knots[0]
        cubic = cubes[0] - (cubes[1] * first - cubes[2] * second) / (first - second)
        return np.column_stack([np.ones(len(x)), x, cubic])

    fit = sm.GLM(table.y_true, spline(logits), family=sm.families.Binomial()).fit(cov_type="HC0")
    expected = fit.get_prediction(spline(logit(np.array(curve.scores)))).summary_frame().to_numpy()[:, [0, 2, 3]]
    assert np.column_stack([curve.observed, curve.low, curve.high]) == pytest.approx(expected, rel=2e-3)


def test_a_case_control_sample_is_judged_at_the_prevalence():
    whole = book(1)
    sample = whole.assign(n=np.where(whole.y_true, whole.n, whole.n // 50))
    plain, restated = result_of(sample, count="n"), result_of(sample, count="n", prevalence=0.0136)
    assert "--prevalence" in finding(plain).advice
    assert not finding(restated)
    assert finding(result_of(sample, count="n", prevalence=0.03)).title == "The probabilities are too low"
    found = restated.model().calibration
    assert [each.observed.value for each in found.grades] == pytest.approx(SCORES, rel=0.01)
    assert [each.observed.value for each in found.restated.bins] == pytest.approx(SCORES, rel=0.01)
    assert found.restated.observed == pytest.approx(0.0136)
    assert found.restated.ece < 1e-4
    assert found.ece == plain.model().calibration.ece


def test_a_named_slice_may_be_off_where_the_whole_is_not():
    table = pd.concat([book(factor).assign(site=site) for site, factor in zip("abc", [1.4, 1, 0.6], strict=True)])
    result = result_of(table, count="n", slice="site")
    assert not finding(result)
    titles = {each.value: each.title for each in result.findings if each.code == "miscalibrated-slice"}
    assert titles == {
        "a": "The probabilities are too low where site is a",
        "c": "The probabilities are too high where site is c",
    }
    sound = pd.concat([book(1).assign(site=site) for site in "ab"])
    assert "miscalibrated-slice" not in codes(result_of(sound, count="n", slice="site"))


@pytest.mark.parametrize(("other", "advice"), [(2, "The whole model is off"), (0.1, "another risk there")])
def test_a_group_is_not_blamed_for_a_fault_of_the_whole_model(other, advice):
    table = pd.concat([book(2).assign(site="a"), book(other).assign(site="b")])
    findings = result_of(table, count="n", slice="site").findings
    assert advice in next(each for each in findings if (each.code, each.value) == ("miscalibrated-slice", "a")).advice


def test_the_stability_index_is_over_the_earlier_deciles(tmp_path):
    before, after = binary(4000, seed=1), binary(4000, rate=0.45, seed=2)
    cuts = np.quantile(before.y_score, np.arange(1, 10) / 10)
    then, now = (np.bincount(np.searchsorted(cuts, each.y_score)) / 4000 for each in (before, after))
    result_of(before, history=tmp_path)
    (shift,) = (each for each in result_of(after, history=tmp_path).trend.shifts if each.code == "score-drift")
    assert shift.stability_index == pytest.approx((now - then) @ np.log(now / then), rel=0.02)
    old, new = (result_of(book(1, rows=rows), count="n").model().scores for rows in (ROWS, ROWS[::-1]))
    assert population_stability(new, [(old, 1)]) == pytest.approx(0.6 * np.log(4) + 0.2 * np.log(1.5))
