from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_curve
from statsmodels.stats.proportion import proportion_confint

import reportgen
from reportgen.errors import ReportgenError
from reportgen.stats.review_band import cheapest_band
from tests.simulate import binary, codes, multiclass, multilabel, probabilities, result_of


def confidence_and_right(table):
    scores = table.filter(like="prob_").to_numpy()
    return scores.max(axis=1), scores.argmax(axis=1) == table.y_true.to_numpy()


def payments(rows=4000, seed=0):
    amount = np.random.default_rng(seed + 1).lognormal(3, 1.5, rows).round(2)
    return binary(rows, rate=0.06, seed=seed).assign(amount=amount)


def test_the_confidence_just_meets_the_accuracy_and_the_safe_one_keeps_clopper_and_pearsons_bound():
    table = multiclass(2000, distance=1.5)
    confidence, right = confidence_and_right(table)
    model = result_of(table, min_accuracy=0.9).model()
    answered = {cut: right[confidence >= cut] for cut in confidence}
    plain = min(cut for cut, own in answered.items() if own.mean() >= 0.9)
    safe = min(cut for cut, own in answered.items() if stats.beta.ppf(0.1, own.sum(), (~own).sum() + 1) >= 0.9)
    assert (model.abstention.threshold, model.abstention.safe_threshold) == (plain, safe)
    assert model.abstention.accuracy.value == pytest.approx(answered[plain].mean())
    assert model.metrics["coverage"].value == pytest.approx((confidence >= safe).mean())
    passed_on = pd.Series(confidence < safe).groupby(table.y_true.astype(str)).mean()
    assert model.abstention.passed_on == pytest.approx(passed_on.to_dict())


def test_the_interval_of_coverage_is_as_wide_as_its_spread_over_samples():
    found = [
        result_of(multiclass(1500, distance=1.5, seed=seed), min_accuracy=0.9).model().metrics["coverage"]
        for seed in range(40)
    ]
    error = np.median([(each.high - each.low) / 3.92 for each in found])
    # The binomial error alone is 0.013.
    assert error == pytest.approx(np.std([each.value for each in found], ddof=1), rel=0.35)


def test_of_two_classes_the_confidence_is_that_of_the_predicted_one():
    table = binary(3000, 1.5)
    found = result_of(table, min_accuracy=0.9).model().abstention
    answered = np.maximum(table.y_score, 1 - table.y_score).round(12) >= found.threshold
    assert found.coverage.value == pytest.approx(answered.mean())
    assert found.accuracy.value == pytest.approx(((table.y_score >= 0.5) == table.y_true)[answered].mean())


def test_validation_rows_choose_the_confidence_and_the_test_rows_are_judged_at_it():
    chosen, judged = multiclass(1500, distance=1.5), multiclass(1000, distance=1.5, seed=1)
    result = result_of(pd.concat([chosen.assign(split="validation"), judged.assign(split="test")]), min_accuracy=0.9)
    safe = result_of(chosen, min_accuracy=0.9).model().abstention.safe_threshold
    assert result.rule.threshold == safe
    assert result.model().metrics["coverage"].value == pytest.approx((confidence_and_right(judged)[0] >= safe).mean())


def test_copies_of_rows_make_no_confidence_safer():
    table = multiclass(600, distance=1.5).assign(case=np.arange(600))
    once = result_of(table.drop(columns="case"), min_accuracy=0.9).model().abstention
    copied = result_of(pd.concat([table] * 8), min_accuracy=0.9, cluster="case").model().abstention
    assert copied.safe_threshold == pytest.approx(once.safe_threshold, abs=0.02)


def test_without_a_safe_confidence_nothing_is_automated():
    result = result_of(multiclass(200, distance=0.8), min_accuracy=0.99, gate="coverage > 0")
    assert (result.model().metrics["coverage"].value, result.rule, result.gates[0].passed) == (0, None, False)
    assert "target-not-met" in codes(result)


def test_coverage_decides_between_models_of_one_accuracy():
    table = multiclass(4000, distance=1.5)
    confidence, said = confidence_and_right(table)[0], table.filter(like="prob_").to_numpy().argmax(axis=1)
    blind = np.random.default_rng(0).permutation(confidence)
    data = pd.DataFrame({"y_true": table.y_true, "a": said, "b": said, "sure_a": blind, "sure_b": confidence})
    options = {"prediction": ["old=a", "new=b"], "score": ["old=sure_a", "new=sure_b"], "min_accuracy": 0.9}
    result = result_of(data, **options)
    assert (result.ranking.metric, result.verdict.outcome) == ("coverage", "better")


@pytest.mark.parametrize("budget", [1, 0.3, 0.05])
def test_the_band_is_the_cheapest_of_all(budget):
    for seed in range(30):
        random = np.random.default_rng(seed)
        rows, flagged, missed = (np.append(0, random.random(25) ** 3).cumsum() for _ in range(3))
        rows, missed = rows / rows[-1], missed[-1] - missed

        def cost(i, j, flagged=flagged, missed=missed, rows=rows):
            return flagged[i] + missed[j] + 3 * (rows[j] - rows[i]) if rows[j] - rows[i] <= budget else np.inf

        least = min(cost(*pair) for pair in combinations_with_replacement(range(26), 2))
        assert cost(*cheapest_band(flagged, missed, rows, 3, budget)) == pytest.approx(least)


@pytest.mark.parametrize("lower", [False, True])
def test_the_band_costs_what_its_rule_does(lower):
    table = binary(3000, rate=0.1).round(3)
    data = table.assign(y_score=(1 - table.y_score).round(3)) if lower else table
    result = result_of(data, cost_fp=20, cost_fn=60, cost_review=2, budget=0.1, lower_is_positive=lower)
    band, score = result.model().review_band, data.y_score
    flagged = score <= band.low if lower else score >= band.high
    reviewed = ~flagged & (score <= band.high if lower else score >= band.low)
    costs = np.select([reviewed, flagged], [2, 20 * (1 - table.y_true)], 60 * table.y_true)
    assert (band.cost_per_row, band.share) == pytest.approx((costs.mean(), reviewed.mean()))
    assert band.share <= 0.1 and result.rule.kind == "review-band"

    cuts = [
        np.where(table.y_score >= cut, 20 * (1 - table.y_true), 60 * table.y_true) for cut in table.y_score.unique()
    ]
    paired = stats.ttest_rel(min(cuts, key=np.sum), costs)
    assert (band.saving.low, band.saving.high) == pytest.approx(paired.confidence_interval(), rel=1e-3)


def test_a_review_that_costs_more_than_an_error_leaves_one_threshold():
    result = result_of(binary(), cost_fp=1, cost_fn=2, cost_review=5)
    assert (result.model().review_band.share, result.rule.kind) == (0, "threshold")


def test_expected_cost_is_recommended_where_it_saves():
    table = payments(20_000)
    flagged = table.y_score * table.amount >= (1 - table.y_score) * 8
    cost = np.where(flagged, 8 * (1 - table.y_true), table.amount * table.y_true).mean()
    shown = result_of(table, cost_fp=8, cost_fn="amount")
    assert shown.model().operating_points["expected_cost"].cost_per_row == pytest.approx(cost)
    assert (shown.rule.kind, shown.rule.changes, shown.verdict.decision) == ("expected-cost", True, "move-threshold")
    in_use = result_of(table, cost_fp=8, cost_fn="amount", threshold="expected_cost")
    assert (in_use.model().metrics["cost"].value, in_use.rule.changes) == (pytest.approx(cost), False)


def test_within_a_budget_the_largest_expected_savings_are_flagged():
    table = payments()
    top = (table.y_score * table.amount - (1 - table.y_score) * 8).nlargest(80).index
    result = result_of(table, cost_fp=8, cost_fn="amount", threshold="expected_cost", budget="2%")
    assert result.model().per_class["1"].tp == table.y_true[top].sum()
    assert result.model().metrics["selection_rate"].value == 0.02


def test_a_cost_that_only_positives_have_gives_no_rule():
    table = payments().eval("amount = amount * y_true")
    assert "expected_cost" not in result_of(table, cost_fp=8, cost_fn="amount").model().operating_points
    with pytest.raises(ReportgenError, match="give the truth away"):
        result_of(table, cost_fp=8, cost_fn="amount", threshold="expected_cost")


def test_no_switch_is_advised_where_expected_cost_turns_the_outcome():
    table = payments(40_000)
    # It has the better threshold, and probabilities that are far too high.
    sharp = probabilities(np.random.default_rng(5), table.y_true.to_numpy(), 2.2, 0.06) ** 0.25
    data = table.rename(columns={"y_score": "score_old"}).assign(score_new=sharp)
    result = result_of(data, cost_fp=8, cost_fn="amount", threshold="min_cost")
    assert (result.verdict.outcome, result.verdict.reason) == ("better", "rule-decides")


@pytest.mark.parametrize("point", ["min_cost", "best_f1", "youden"])
def test_floors_and_the_budget_bind_a_threshold_chosen_by_name(point):
    table, costs = binary(2000), {"cost_fp": 1, "cost_fn": 5}
    within = result_of(table, threshold=point, budget=0.1, **costs).model()
    assert within.metrics["selection_rate"].value <= 0.1
    assert within.operating_points[point].threshold == within.threshold
    assert result_of(table, threshold=point, min_recall=0.97, **costs).model().metrics["recall"].value >= 0.97
    with pytest.raises(ReportgenError, match="no threshold meets"):
        result_of(table, threshold=point, min_recall=0.97, budget=0.1, **costs)


def test_each_label_takes_its_own_threshold_by_name_or_in_the_order_of_the_columns():
    table = multilabel(labels="cab")
    truth, scores = (table.filter(like=stem).to_numpy() for stem in ("true_", "score_"))
    expected = f1_score(truth, scores >= [0.2, 0.5, 0.7], average="micro")
    for threshold in ([0.2, 0.5, 0.7], ["c=0.2", "b=0.7"], {"c": 0.2, "a": 0.5, "b": 0.7}):
        model = result_of(table, multilabel=True, threshold=threshold).model()
        assert model.metrics["micro_f1"].value == pytest.approx(expected)
    with pytest.raises(ReportgenError, match="given twice"):
        result_of(table, multilabel=True, threshold=[0.2, 0.5])


def test_the_labels_peaks_are_recommended_only_where_they_help():
    table = multilabel(2000)
    assert result_of(table, multilabel=True).rule is None
    low = table.assign(score_a=table.score_a / 2.1, score_b=table.score_b / 3)
    result = result_of(low, multilabel=True)
    for name in "abc":
        precision, recall, cuts = precision_recall_curve(low[f"true_{name}"], low[f"score_{name}"])
        peak = cuts[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])]
        assert ((low[f"score_{name}"] >= result.rule.thresholds[name]) == (low[f"score_{name}"] >= peak)).all()
    in_use = result_of(low, multilabel=True, threshold="best_f1").model()
    assert in_use.thresholds == result.rule.thresholds
    assert result.rule.micro_f1.value < in_use.metrics["micro_f1"].value


def test_the_first_page_states_the_rule(tmp_path):
    report = reportgen.evaluate(payments(20_000), cost_fp=8, cost_fn="amount")
    for path in report.save(tmp_path / "r.html", tmp_path / "r.md"):
        assert "p * amount >= (1 - p) * 8" in path.read_text(encoding="utf-8").replace("&gt;", ">").replace("\\", "")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cost_review": 1, "cost_fp": 2}, "--cost-fn"),
        ({"min_accuracy": 0.9, "budget": 0.1}, "different rules"),
        ({"threshold": "expected_cost", "cost_fn": 3}, "column of costs"),
        ({"gate": "coverage > 0.5"}, "--min-accuracy"),
    ],
)
def test_a_rule_without_what_it_needs_is_refused(options, words):
    with pytest.raises(ReportgenError, match=words):
        result_of(binary(), **options)


@pytest.mark.parametrize(("cut", "holds"), [(0.9, True), (0.3, False)])
def test_a_given_confidence_is_tested_and_not_chosen_anew(cut, holds):
    table = multiclass(3000, distance=1.5)
    scores = table.iloc[:, 1:].to_numpy()
    answered, right = scores.max(axis=1) >= cut, scores.argmax(axis=1) == table.y_true
    result = result_of(table, min_accuracy=0.9, threshold=cut, gate="coverage >= 0.05")
    coverage = result.model().abstention.coverage
    assert coverage.value == pytest.approx(answered.mean())
    assert result.model().metrics["coverage"].value == pytest.approx(answered.mean() * holds)
    assert (coverage.low, coverage.high) == pytest.approx(proportion_confint(answered.sum(), 3000, method="wilson"))
    assert result.model().abstention.accuracy.value == pytest.approx(right[answered].mean())
    assert (result.gates[0].passed, "target-not-met" not in codes(result)) == (holds, holds)
    night = result_of(table.iloc[:, 1:], no_labels=True, min_accuracy=0.9, threshold=cut)
    assert night.input.rows == 3000


def test_flagging_by_expected_cost_is_not_blamed_for_passing_cheap_rows():
    table = binary(8000, 2.5, 0.1).assign(amount=np.random.default_rng(0).lognormal(3, 1.5, 8000).round(2))
    assert "shifted-slice" not in codes(result_of(table, cost_fp=8, cost_fn="amount", threshold="expected_cost"))


def test_a_model_that_scores_no_dear_row_gets_a_caveat():
    table = binary(4000).assign(amount=np.random.default_rng(0).lognormal(3, 1.5, 4000).round(2))
    table["y_score"] = table.y_score.mask(table.amount > table.amount.quantile(0.98))
    assert "lopsided-losses" in codes(result_of(table, cost_fn="amount", drop_invalid=True))
    assert "lopsided-losses" not in codes(result_of(table, drop_invalid=True))


def _sure(confidence, accuracy, name=""):
    """600 rows of three classes, all at one confidence."""
    truth = np.arange(600) % 3
    said = np.where(np.arange(600) < 600 * accuracy, truth, (truth + 1) % 3)
    return pd.DataFrame({"y_true": truth, f"pred{name}": said, f"conf{name}": confidence - np.arange(600) / 1e5})


@pytest.mark.parametrize(("confidence", "accuracy", "coverage"), [(0.95, 0.89, 1), (0.95, 0.8, 0), (0.7, 0.95, 0)])
def test_a_given_confidence_that_misses_passes_no_gate_and_gives_no_rule(confidence, accuracy, coverage):
    result = result_of(_sure(confidence, accuracy), min_accuracy=0.9, threshold=0.9, gate="coverage >= 0.5")
    assert result.model().metrics["coverage"].value == coverage
    assert "target-not-met" in codes(result) and not result.gates[0].passed and not (result.rule and result.rule.text)


def test_a_reference_does_not_win_by_answering_wrongly():
    table = _sure(0.95, 0.8, "_old").join(_sure(0.95, 0.96, "_new").iloc[:, 1:])
    table.loc[::2, "conf_new"] = 0.5
    assert result_of(table, min_accuracy=0.9, threshold=0.9).verdict.outcome == "better"


def test_another_given_confidence_is_no_fall_in_coverage(tmp_path):
    result_of(multiclass(3000, distance=1.5), min_accuracy=0.8, threshold=0.6, history=tmp_path)
    result = result_of(multiclass(2900, distance=1.5), min_accuracy=0.8, threshold=0.9, history=tmp_path)
    assert "metric-drop" not in codes(result)
