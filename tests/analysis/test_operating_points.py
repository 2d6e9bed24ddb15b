import numpy as np
import pandas as pd
import pytest

from reportgen import ReportgenError
from tests.simulate import binary, from_matrix, multiclass, result_of

TABLE = binary(distance=1.5).round(2)


def every_threshold():
    """Highest first, so that idxmax settles a tie as the product must."""
    thresholds = np.unique(TABLE.y_score)[::-1]
    flagged, truth = TABLE.y_score.to_numpy() >= thresholds[:, None], TABLE.y_true.to_numpy() == 1
    table = pd.DataFrame({"tp": (flagged & truth).sum(axis=1), "fp": (flagged & ~truth).sum(axis=1)}, index=thresholds)
    return table.assign(
        recall=table.tp / truth.sum(), fpr=table.fp / (~truth).sum(), precision=table.tp / (table.tp + table.fp)
    )


def test_each_point_equals_a_search_of_every_threshold():
    model = result_of(TABLE, cost_fp=1, cost_fn=5, min_precision=0.8, min_recall=0.9, budget=0.1).model()
    table = every_threshold()
    expected = {
        "youden": (table.recall - table.fpr).idxmax(),
        "min_cost": (table.fp - 5 * table.tp).idxmin(),
        "min_precision": table[table.precision >= 0.8].recall.idxmax(),
        "min_recall": table[table.recall >= 0.9].precision.idxmax(),
        "budget": table[table.tp + table.fp <= 60].index[-1],
    }
    assert {name: model.operating_points[name].threshold for name in expected} == expected
    curves = model.curves["1"]
    assert (list(curves.tp), list(curves.fp)) == (list(table.tp), list(table.fp))


def test_sampled_curves_hold_exact_counts():
    table = binary(5000)
    model = result_of(table).model()
    curves = model.curves["1"]
    assert len(curves.thresholds) < 250
    assert list(curves.tp) == [table.y_true[table.y_score >= float(text)].sum() for text in curves.threshold_texts]
    counts, _ = np.histogram(table.y_score[table.y_true == 0], curves.histogram.edges)
    assert curves.histogram.negative == pytest.approx(counts / counts.sum())
    flagged = table.y_true[table.y_score >= 0.2]
    benefit = model.net_benefit.model[model.net_benefit.thresholds.index(0.2)]
    assert benefit == pytest.approx((flagged.sum() - (1 - flagged).sum() / 4) / 5000)


def test_a_floor_that_cannot_be_met_says_so():
    table = pd.DataFrame({"y_true": [0, 1, 0, 1], "y_score": [0.9, 0.9, 0.2, 0.1]})
    points = result_of(table, min_precision=0.8, budget=0.25).model().operating_points
    assert points["min_precision"].threshold is points["budget"].threshold is None
    assert "50.0%" in points["min_precision"].reason


def test_prevalence_restates_by_bayes_rule():
    point = result_of(from_matrix([[90, 10], [20, 80]]), prevalence=0.01, cost_fn=50).model().operating_points["in_use"]
    assert point.restated.precision.value == pytest.approx(0.008 / (0.008 + 0.099))
    assert point.restated.npv.value == pytest.approx(0.891 / (0.891 + 0.002))
    assert point.restated.cost_per_row == pytest.approx(0.099 + 50 * 0.002)
    # The log interval of the likelihood ratio 8 is 4.4 to 14.5.
    assert (point.restated.precision.low, point.restated.precision.high) == pytest.approx((0.0426, 0.128), rel=0.05)


def test_least_cost_is_chosen_for_the_mix_in_production():
    table = every_threshold()
    expected = (0.95 * table.fpr + 0.05 * 5 * (1 - table.recall)).idxmin()
    assert result_of(TABLE, cost_fn=5, prevalence=0.05).model().operating_points["min_cost"].threshold == expected


def test_the_f1_to_expect_is_closer_to_new_data_than_the_peak():
    new = binary(100_000, distance=1.0, seed=99)
    errors = []
    for seed in range(60):
        peak = result_of(binary(80, distance=1.0, seed=seed)).model().operating_points["best_f1"]
        flagged = new.y_score >= peak.threshold
        achieved = 2 * new.y_true[flagged].sum() / (flagged.sum() + new.y_true.sum())
        errors.append((peak.f1.value - achieved, peak.expected_f1.value - achieved))
        assert peak.as_good_range[0] <= peak.threshold <= peak.as_good_range[1]
    of_peak, of_expected = np.mean(errors, axis=0)
    assert of_peak > 0.04
    assert abs(of_expected) < 0.02


def test_predictions_decide_unless_a_threshold_is_given():
    table = TABLE.assign(y_pred=(TABLE.y_score >= 0.3).astype(int))
    assert result_of(table).model().threshold == 0.3
    assert result_of(table).model().per_class["1"].fp == every_threshold().fp[0.3]
    assert (
        result_of(table, threshold=0.6).model().per_class["1"].fp
        == ((TABLE.y_score >= 0.6) & (TABLE.y_true == 0)).sum()
    )


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (multiclass(), {"threshold": 0.4}, "--threshold.*two classes"),
        (multiclass(), {"cost_fp": 2}, "--cost-fp.*two classes"),
        (from_matrix([[5, 1], [1, 5]]), {"min_recall": 0.9}, "--min-recall.*scores"),
        (TABLE.assign(logit=TABLE.y_score - 0.3), {"threshold": 0.4, "score": ["y_score", "logit"]}, "scales"),
        (TABLE, {"threshold": 50}, "outside 0 to 1"),
    ],
)
def test_options_that_could_do_nothing_are_refused(table, options, words):
    with pytest.raises(ReportgenError, match=words):
        result_of(table, **options)
