"""Verdicts that the thresholds in use would get wrong."""

import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import precision_score, recall_score, roc_auc_score, roc_curve

import reportgen
from reportgen.stats.costs import CostCurve
from tests.analysis.test_comparison import contest
from tests.simulate import binary, codes, result_of


def crossing(rows=8000):
    """The new model has the larger AUC, and the old one the cleaner top."""
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(int)
    old = random.normal(size=rows) + 5 * truth * (random.random(rows) < 0.55)
    new = random.normal(size=rows) + 1.6 * truth
    assert roc_auc_score(truth, new) > roc_auc_score(truth, old) + 0.05
    return pd.DataFrame({"y_true": truth, "score_old": expit(old - 2), "score_new": expit(new - 1)})


def shifted(by, rows=4000, **model):
    table = binary(rows, **model).rename(columns={"y_score": "score_old"})
    return table.assign(score_new=expit(logit(table.score_old) + by))


def finding(result, code):
    return next(each for each in result.findings if each.code == code)


@pytest.mark.parametrize(
    "options",
    [
        {"min_precision": 0.9},
        {"min_specificity": 0.98, "threshold": "min_specificity"},
        {"budget": 0.15},
        {"budget": 0.15, "cost_fn": 10, "threshold": "min_cost"},
    ],
)
def test_a_candidate_that_is_worse_at_the_target_is_not_to_be_switched_to(options):
    result = result_of(crossing(), **options)
    assert (result.retuned.judgement, result.verdict.outcome) == ("worse", "worse")
    assert (result.verdict.decision, result.verdict.figure.at_targets) == ("keep-reference", True)
    assert "target-regression" in codes(result)
    turned = result_of(crossing(), reference="score_new", **options)
    assert turned.retuned.judgement == "better"
    assert "target-regression" not in codes(turned)


def test_each_model_gets_its_own_best_threshold_within_the_budget():
    table = crossing()
    found = result_of(table, budget=0.15).retuned
    for point, scores in [(found.points[name], table[name]) for name in ("score_old", "score_new")]:
        assert point.recall.value == pytest.approx(recall_score(table.y_true, scores >= scores.nlargest(1200).min()))


@pytest.mark.parametrize("options", [{"min_precision": 0.85}, {"min_recall": 0.9}, {"budget": 0.1, "cost_fn": 5}])
def test_equal_models_are_not_told_apart_at_a_target(options):
    found = [result_of(contest(1.5, 1.5, rows=1500, seed=seed), **options).retuned.judgement for seed in range(8)]
    assert found == [None] * 8


def test_the_error_of_a_cost_is_the_root_of_the_squared_costs_of_the_errors():
    # Three bins: costs of flagging 1, 2 and 0; of missing 10, 0 and 5 + 5.
    curve = CostCurve(np.array([[1, 2, 0], [1, 4, 0]]), np.array([[10, 0, 10], [100, 0, 50]]), 20, (1, 2))
    assert curve.standard_errors(3) == pytest.approx(np.sqrt(3 * np.array([1 + 200, 5 + 200, 5])) / 20)


def test_one_model_at_two_thresholds_is_no_reason_to_switch():
    table = shifted(1.6)
    result = result_of(table, cost_fn=5)
    fpr, recall, _ = roc_curve(table.y_true, table.score_old)
    least = (fpr * (1 - table.y_true.mean()) + 5 * (1 - recall) * table.y_true.mean()).min()
    assert [each.cost_per_row for each in result.retuned.points.values()] == pytest.approx([least] * 2)
    assert result.verdict.outcome == "better"
    assert result.verdict.headline.startswith("Move the threshold of “old” first")
    assert "--threshold min_cost" in finding(result, "thresholds-decide").advice
    assert "thresholds-decide" not in codes(result_of(table, cost_fn=5, threshold="min_cost"))


def test_a_candidate_that_only_its_threshold_holds_back_is_not_written_off():
    result = result_of(shifted(-2), cost_fn=5)
    assert result.verdict.headline.startswith("Do not switch at this threshold")
    assert "until the candidate’s threshold is moved" in finding(result, "candidate-worse").advice


def test_a_better_model_is_not_put_down_to_its_threshold():
    result = result_of(contest(1.2, 2.2, rows=4000), cost_fn=5)
    assert result.verdict.headline.startswith("Switch to")
    assert "thresholds-decide" not in codes(result)


def test_the_advised_threshold_moves_the_candidate_alone_and_so_passes_a_gate_on_the_difference():
    table, gate = contest(2.0, 1.2, rows=3000), "recall.diff >= 0"
    advice = finding(result_of(table, candidate="score_b", gate=gate), "threshold-suboptimal").advice
    assert (
        result_of(table, candidate="score_b", gate=gate, threshold=shlex.split(advice)[2].rstrip(".")).gates[0].passed
    )


def test_scores_that_know_nothing_are_never_better():
    table = contest(1, 1, rows=2000).assign(y_true=np.arange(2000) % 4 == 0)
    table = table.assign(score_b=0.5 + table.score_b / 2)
    assert result_of(table, cost_fn=10).verdict.outcome == "unclear"


def test_at_a_prevalence_inflated_probabilities_do_not_win_on_f1():
    table = shifted(logit(0.02) - logit(0.3), rate=0.3).rename(columns={"score_old": "a", "score_new": "b"})
    for new, old, outcome in [("a", "b", "worse"), ("b", "a", "better")]:
        assert result_of(table, score=[f"old={old}", f"new={new}"], prevalence=0.02).verdict.outcome == outcome


def test_the_recommended_threshold_keeps_a_floor_and_a_budget_in_production():
    table = binary(20_000, 3)
    share = table.y_true.mean()
    weights = np.where(table.y_true, 0.02 / share, 0.98 / (1 - share))

    def flagged(**options):
        return table.y_score >= result_of(table, prevalence=0.02, **options).recommendation.point.threshold

    assert 0.5 <= precision_score(table.y_true, flagged(min_precision=0.5), sample_weight=weights) < 0.56
    assert 0.049 < np.average(flagged(budget=0.05), weights=weights) <= 0.05


def test_a_floor_that_only_this_class_mix_reaches_is_not_met():
    table = binary(4000, 1.0).round(1).query("y_score < 0.75")
    assert "target-not-met" not in codes(result_of(table, min_precision=0.5))
    assert finding(result_of(table, min_precision=0.5, prevalence=0.01), "target-not-met").title.endswith("production")


@pytest.mark.parametrize(("shift", "is_missed"), [(0, False), (-1.5, True)])
def test_a_floor_that_the_test_rows_miss_is_not_called_safe(shift, is_missed):
    table = binary(4000).assign(split=["validation", "test"] * 2000)
    table["y_score"] = expit(logit(table.y_score) + shift * (table.split == "test"))
    result = result_of(table, min_recall=0.9)
    assert ("target-not-met" in codes(result)) == is_missed
    assert ("Every floor can be kept on new data." in result.checks_passed) != is_missed


def test_a_saving_that_a_few_errors_would_undo_does_not_pay():
    table = binary(4000, 1.3)
    result = result_of(table, cost_fp=200, cost_fn=1)
    assert 0 < result.model().operating_points["min_cost"].tp < 600
    assert result.verdict.headline.startswith("Not shown to pay at these costs")
    assert "model-does-not-pay" not in codes(result_of(table, cost_fp=1, cost_fn=3))


def test_of_three_models_the_leader_is_examined_and_all_are_drawn():
    table = contest(1.0, 3.0, 2.0, rows=3000).eval("score_c = score_c / 2")
    report = reportgen.evaluate(table)
    assert (report.result.verdict.reason, report.result.candidate) == ("leads", "score_b")
    dots = [line.get_xdata()[0] for line in report.chart("models").axes[0].lines if len(line.get_xdata()) == 1]
    assert dots == pytest.approx([roc_auc_score(table.y_true, table[f"score_{name}"]) for name in "bca"])


def test_of_three_models_the_one_to_start_from_is_the_best_at_the_target():
    table = crossing().rename(columns={"score_old": "score_a", "score_new": "score_b"})
    table["score_c"] = expit(np.random.default_rng(1).normal(size=len(table)) + table.y_true - 1)
    assert result_of(table).verdict.headline == "“model b” leads on AUC, but loses to “model a”: worse on accuracy"
    assert result_of(table, min_precision=0.9).verdict.headline.startswith("Start from “model a”: it leads given")


def test_with_a_floor_the_default_threshold_decides_nothing():
    table = shifted(3).eval("score_old = 8 * score_old - 7").eval("score_new = score_old + 4")
    assert result_of(table).verdict.headline.startswith("Move the threshold of “old” first")
    assert result_of(table, min_recall=0.8).verdict.outcome == "same"


def test_a_candidate_whose_threshold_fails_on_the_test_rows_is_behind_a_reference_that_holds():
    table = shifted(0).assign(split=["validation", "test"] * 2000)
    table["score_new"] = expit(logit(table.score_new) - 1.5 * (table.split == "test"))
    found = result_of(table, min_recall=0.8).retuned
    assert (found.judgement, found.short) == ("worse", ("score_new",))


def test_flagging_no_row_is_no_alternative_under_a_floor_on_recall():
    assert "model-does-not-pay" not in codes(result_of(binary(4000, 1.3), cost_fp=200, min_recall=0.9))
