"""Safe thresholds, and the one that is recommended."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve
from statsmodels.stats.proportion import proportion_confint

from tests.analysis.test_clustered import copies
from tests.analysis.test_comparison import contest
from tests.simulate import binary, codes, result_of


def test_the_safe_threshold_for_recall_is_a_binomial_order_statistic():
    table = binary(1000, distance=4)
    positives = np.sort(table.y_score[table.y_true == 1])[::-1]
    rank = next(k for k in range(1, len(positives)) if stats.binom.sf(k - 1, len(positives), 0.95) <= 0.1)
    point = result_of(table, min_recall=0.95).model().operating_points["min_recall"]
    assert point.safe_threshold == positives[rank - 1] < point.threshold


@pytest.mark.parametrize("name", ["precision", "specificity"])
def test_a_safe_threshold_has_the_most_recall_whose_lower_bound_keeps_the_floor(name):
    table = binary(1000)
    fpr, recall, thresholds = (each[1:] for each in roc_curve(table.y_true, table.y_score, drop_intermediate=False))
    tp, fp, negatives = recall * table.y_true.sum(), fpr * (1 - table.y_true).sum(), (1 - table.y_true).sum()
    hits, rows = (tp, tp + fp) if name == "precision" else (negatives - fp, negatives + 0 * fp)
    point = result_of(table, **{f"min_{name}": 0.8}).model().operating_points[f"min_{name}"]
    assert point.threshold == thresholds[np.argmax(recall * (hits / rows >= 0.8 - 1e-12))]
    lowest = proportion_confint(hits.round(), rows.round(), alpha=0.2, method="beta")[0]
    assert point.safe_threshold == thresholds[np.argmax(recall * (lowest >= 0.8))]


def test_copies_make_a_threshold_no_safer():
    table = binary(400)
    once, clustered, naive = (
        result_of(each, min_recall=0.85, **more).model().operating_points["min_recall"].safe.recall.value
        for each, more in [(table, {}), (copies(table), {"cluster": "case"}), (copies(table), {"no_cluster": True})]
    )
    assert naive < once <= clustered <= once + 0.01


def test_too_few_rows_for_any_threshold_to_be_safe():
    # 0.95⁴⁴ > 0.1 > 0.95⁴⁵
    result = result_of(binary(100), min_recall=0.95)
    point = result.model().operating_points["min_recall"]
    assert point.safe_threshold is None
    assert "45 independent positive rows" in point.safe.reason
    assert result.recommendation.point.threshold == point.threshold
    assert "no-safe-threshold" in codes(result)
    assert "no threshold is sure" in result.verdict.headline


def test_one_threshold_is_advised_and_it_respects_all():
    table = binary(3000)
    result = result_of(table, cost_fn=10, min_precision=0.85, threshold=0.95)
    points, found = result.model().operating_points, result.recommendation.point
    assert points["min_cost"].threshold < points["min_precision"].safe_threshold <= found.threshold
    words = " ".join([*result.verdict.sentences, *(each.advice for each in result.findings)])
    assert set(re.findall(r"(?:use a threshold of|--threshold) ([\d.]*\d)", words)) == {found.threshold_text}


def test_targets_that_exclude_each_other():
    result = result_of(binary(3000), min_recall=0.95, min_precision=0.9)
    assert result.recommendation.point is None
    assert "target-not-met" in codes(result)
    assert any(each.startswith("No threshold meets") for each in result.verdict.sentences)


@pytest.mark.parametrize(
    "gates",
    [
        ["recall >= 0.9"],
        ["recall.low >= 0.9"],
        ["recall >= 0.85 by side", "specificity >= 0.5"],
        ["recall[0] >= 0.99"],
        ["balanced_accuracy >= 0.83"],
        ["recall.diff >= 0.2"],
    ],
)
def test_the_threshold_advised_for_a_failed_gate_passes_it(gates):
    table = contest(2.0, 2.0, rows=2000).assign(side=np.where(np.arange(2000) % 2, "left", "right"))
    failed = result_of(table, candidate="score_b", gate=gates, threshold="score_b=0.6")
    assert not failed.gates[0].passed
    assert failed.recommendation.failing == (gates[0],)
    again = result_of(
        table, candidate="score_b", gate=gates, threshold=f"score_b={failed.recommendation.point.threshold_text}"
    )
    assert all(each.passed for each in again.gates)
    assert not again.recommendation.changes


def test_a_gate_that_no_threshold_bears_on_changes_no_advice():
    assert result_of(binary(), gate="roc_auc >= 0.99").recommendation == result_of(binary()).recommendation
