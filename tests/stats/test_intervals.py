import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from reportgen.result.base import Estimate
from reportgen.stats import intervals, significance
from reportgen.stats.tally import Moments


def share(hits, rows):
    return intervals.proportion(np.array([float(hits)]), np.array([float(rows - hits)]))


@pytest.mark.parametrize(("hits", "rows"), [(0, 5), (5, 5), (1, 1000), (81, 100), (10**9, 3 * 10**9)])
def test_a_proportion_has_wilsons_interval(hits, rows):
    figure = share(hits, rows)
    assert (figure.low, figure.high) == pytest.approx(proportion_confint(hits, rows, method="wilson"), abs=1e-12)


def test_a_proportion_of_nothing_is_undefined():
    assert share(0, 0).value is None
    assert share(0, 0).reason


def test_weights_count_by_their_effective_size():
    # Each outcome has ten rows of weight 1 and ten of weight 3: 80² / 200 = 32 effective rows.
    figure = intervals.proportion(np.array([40.0, 100.0]), np.array([40.0, 100.0]))
    assert (figure.low, figure.high) == pytest.approx(proportion_confint(16, 32, method="wilson"))


def test_a_few_heavy_rows_widen_the_interval_beyond_kish():
    # 5,000 hits of weight 1 and 5 misses of weight 100 make 550 by Kish, yet the misses are known to ±45%.
    figure = intervals.proportion(np.array([5000.0, 5000.0]), np.array([500.0, 50_000.0]))
    assert figure.low < 5000 / (5000 + 1000)


def test_a_difference_of_independent_shares_is_newcombes():
    figure = intervals.difference(share(56, 70), share(48, 80), 0, "")
    assert (figure.low, figure.high) == pytest.approx(confint_proportions_2indep(56, 70, 48, 80, method="newcomb"))


def test_a_mean_loss_tends_to_the_normal_interval():
    losses = np.random.default_rng(0).exponential(size=200_000)
    figure = intervals.mean_loss(Moments.count(losses, None, 1, None).of([0]), bad_row=3)
    expected = stats.norm.interval(0.95, losses.mean(), stats.sem(losses))
    assert (figure.low, figure.high) == pytest.approx(expected, abs=0.02 * stats.sem(losses) + 2e-5)


def test_no_loss_seen_does_not_rule_loss_out():
    assert intervals.mean_loss(Moments.count(np.zeros(20), None, 1, None).of([0]), bad_row=1).high > 0.05


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (5, 0), (7, 7), (200, 105), (3, 19)])
def test_mcnemar_is_exact(wins, losses):
    expected = reference_mcnemar([[0, wins], [losses, 0]], exact=True).pvalue
    assert significance.mcnemar(np.array([float(wins)]), np.array([float(losses)])) == pytest.approx(expected)


def test_holm():
    p_values = [0.04, 0.001, 0.3, 0.04, 0.012]
    assert significance.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_wilsons_lower_end_keeps_its_digits_near_0():
    low, _ = intervals.wilson(2e-7, 1e-4)
    assert (2e-7 - low) ** 2 == pytest.approx(stats.norm.ppf(0.975) ** 2 * low * (1 - low) / 1e-4, rel=1e-9, abs=0)


def test_estimates_are_alike_by_cochrans_q():
    values, variances = np.array([0.1, 0.3, 0.35, -0.05]), np.array([0.01, 0.02, 0.005, 0.04])
    expected = combine_effects(values, variances).test_homogeneity().pvalue
    assert significance.all_alike(values, variances) == pytest.approx(expected)


def test_an_interval_from_0_to_1_implies_a_size_that_gives_it_back():
    size = intervals.implied_size(Estimate(0.3, 0.0, 1.0))
    assert intervals.wilson(0.3, size) == pytest.approx((0, 1), abs=1e-6)
