import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import accuracy_score, f1_score, recall_score, roc_auc_score

import reportgen
from reportgen.review.verdict.decisions import DECISIONS
from tests.analysis.test_comparison import contest
from tests.simulate import binary, from_matrix, multilabel, probabilities, result_of

SAME = contest(2.0, rows=5000)


@pytest.mark.parametrize(
    ("table", "headline"),
    [
        (binary(2000, 2.3, 0.45), "A strong model"),
        (binary(2000, 0.4, 0.5), "A weak model"),
        (binary(2000).assign(y_score=np.random.default_rng(1).random(2000)), "No better than chance"),
        (binary(14, 1.0, 0.5), "Too little data to judge"),
        (binary().assign(y_score=lambda table: 1 - table.y_score), "The scores are the wrong way round"),
        (binary().assign(y_true=0), "Cannot be judged on this data"),
        (binary(distance=7), "Too good to take on trust"),
        (from_matrix([[90, 5, 5], [5, 90, 5], [5, 5, 90]]), "Far better than guessing"),
        (from_matrix([[90, 0], [10, 0]]), "No better than guessing"),
        (contest(1.0, 2.0), "Switch to “model b”: better at ranking"),
        (contest(2.0, 1.0), "Do not switch to “model b”: worse at ranking"),
        (contest(1.5, 1.5, rows=200), "No case for switching yet"),
        (SAME.assign(score_b=SAME.score_a), "Either model will do"),
        (contest(1.5, 2.5).assign(score_b=lambda table: table.score_b / 1.9), "Do not switch at this threshold"),
        (contest(1.5, 2.5).assign(score_b=lambda table: 0.5 + (table.score_b - 0.5) / 3), "A trade-off"),
        (binary(1000, 3, 0.003), "Too little data to judge"),
        (binary(40, 2.0, 0.5), "Probably a good model"),
        (binary(50_000, 0.1), "Barely better than chance"),
        (from_matrix([[20, 180], [170, 30]]), "The predictions do not match the truth"),
        (from_matrix([[9000, 900], [5, 95]]), "Tells the classes apart"),
        (from_matrix([[90, 10, 0], [10, 90, 0], [30, 30, 0]]), "Better than guessing, but “2” is never predicted"),
        (SAME.assign(score_b=SAME.score_a + (SAME.y_true - SAME.score_a) / 2000), "Either model will do"),
        (SAME.assign(score_b=0.5 + (SAME.score_a - 0.5) / 10), "Do not switch to “model b”: worse on log loss"),
        (contest(2.0, 2.0).assign(score_a=lambda table: 1 - table.score_a), "The reference needs a look"),
        (contest(0.5, 4.0, rows=14), "Too little data to judge"),
        (contest(5.0, 2.0), "The reference needs a look"),
        (contest(2.0, 5.0), "Too good to take on trust"),
        (contest(1.0, 3.0, 2.0), "Start from “model b”: it leads on AUC"),
        (
            contest(1.0, 3.0, 2.0).rename(columns={"score_c": "score_new"}),
            "Do not switch to “new”: it is behind “model b” on AUC",
        ),
    ],
)
def test_the_headline_fits_the_data(table, headline):
    verdict = result_of(table).verdict
    assert verdict.headline.startswith(headline)
    assert 2 <= len(verdict.sentences) <= 3
    assert (verdict.reason, verdict.decision) in {(row.reason, row.decision) for row in DECISIONS}


def test_long_names_stay_apart():
    old, new = ("x" * 40 + middle + "y" * 40 for middle in ("old", "new"))
    sentence = result_of(contest(1.0, 2.0), score=[f"{old}=score_a", f"{new}=score_b"]).verdict.sentences[0]
    assert 0 < sentence.index("xnewy") < sentence.index("xoldy")


def test_sentences_carry_the_numbers():
    text = " ".join(result_of(from_matrix([[50, 5], [14, 31]], ["stay", "churn"])).verdict.sentences)
    assert "right on 81.0% of rows (interval 72.2% to 87.5%), against 55.0% for always guessing “stay”" in text
    assert "finds 68.9% of the “churn” rows, and 86.1% of its flags are right" in text


def test_many_labels_are_not_judged_by_exact_match():
    result = result_of(multilabel(500, [f"tag{each}" for each in range(40)], 2.5), multilabel=True)
    assert result.model().metrics["accuracy"].value < 0.05
    assert result.verdict.headline.startswith("Far better than guessing")


def test_rows_without_any_label_cannot_judge_a_model():
    result = result_of(multilabel().assign(true_a=0, true_b=0, true_c=0), multilabel=True)
    assert result.verdict.headline == "Cannot be judged on this data"


def test_precision_is_restated_for_production():
    # 0.01 · 0.8 / (0.01 · 0.8 + 0.99 · 0.1)
    sentences = result_of(from_matrix([[90, 10], [20, 80]]), prevalence=0.01).verdict.sentences
    assert "88.9% of its flags are right (7.5% at a prevalence of 1%)" in sentences[1]


def test_a_budget_gets_its_answer():
    table = binary(1000)
    flagged = table.nlargest(100, "y_score")
    sentence = result_of(table, budget=0.1).verdict.sentences[2]
    assert sentence.startswith("For at most 10% of rows flagged, use a threshold of")
    assert f"finds {flagged.y_true.sum() / table.y_true.sum():.1%} of the positives" in sentence


def test_weighted_rows_that_change_are_given_as_shares():
    table = contest(1.0, 2.0).assign(sample_weight=np.resize([1e-5, 3e-5], 800))
    old, new = ((table[name] >= 0.5) == table.y_true for name in ("score_a", "score_b"))
    fixed, broken = (np.average(rows, weights=table.sample_weight) for rows in (new & ~old, old & ~new))
    assert f"on {fixed:.1%} of rows, and makes new ones on {broken:.1%}." in result_of(table).verdict.sentences[1]


def test_one_answer_for_every_row_is_called_that():
    table = from_matrix([[90, 0, 0], [30, 0, 0], [30, 0, 0]], ["ok", "dent", "crack"])
    assert result_of(table).verdict.sentences[1] == "It answers “ok” for every row."


@pytest.mark.parametrize(
    ("options", "headline"),
    [
        # Recall is 31/45 and specificity 50/55.
        ({"gate": "recall >= 0.8"}, "Gate failed: recall is 68.9%, 11.1 points short of 80%"),
        (
            {"gate": ["f1 > 0", "fpr <= 5%", "mcc > 0.9"]},
            "2 gates failed: false-positive rate is 9.1%, 4.1 points over 5%",
        ),
        ({"gate": "recall[*] >= 0.7"}, "Gate failed: recall for “churn” is 68.9%, 1.1 points short of 70%"),
        ({"gate": "support[churn] > 45"}, "Gate failed: support for “churn” is exactly 45"),
        ({"gate": "roc_auc >= 0.5"}, "Gate failed: roc_auc >= 0.5 cannot be checked on this data"),
    ],
)
def test_a_failed_gate_leads_the_headline_with_its_shortfall(options, headline):
    assert (
        result_of(from_matrix([[50, 5], [14, 31]], ["stay", "churn"]), positive="churn", **options).verdict.headline
        == headline
    )


def test_a_finding_that_fails_a_job_leads_the_headline():
    assert result_of(contest(2.0, 1.0), candidate="score_b", fail_on="candidate-worse").verdict.headline.startswith(
        "Gate failed. Do not switch"
    )
    assert (
        result_of(binary(rate=0.2), fail_on="class-imbalance").verdict.headline
        == "Gate failed: the classes are imbalanced"
    )


def test_the_headline_names_the_recommended_threshold():
    result = result_of(binary(3000), cost_fn=20)
    assert f"move the threshold to {result.recommendation.point.threshold_text} to cut" in result.verdict.headline
    assert result.verdict.rests_on == "threshold-suboptimal"


def test_a_better_model_that_meets_no_floor_is_not_simply_recommended():
    table = binary(1500).assign(score_old=binary(1500, distance=1.0).y_score).rename(columns={"y_score": "score_new"})
    verdict = result_of(table, min_precision=0.99, min_recall=0.99).verdict
    assert (verdict.outcome, verdict.decision, verdict.reason) == ("better", "do-not-use", "target-not-met")


@pytest.mark.parametrize(("rows", "is_bargain"), [(40, False), (4000, True)])
def test_a_cheaper_model_is_chosen_only_where_it_is_shown_to_be_near_the_leader(rows, is_bargain):
    truth, place = np.arange(rows) % 4, np.arange(rows) % 40
    wrong = {"dear": place < 3, "cheap": np.isin(place, (0, 1, 6)), "poor": place < 20}
    table = pd.concat(
        pd.DataFrame({"id": range(rows), "model": name, "y_true": truth, "y_pred": (truth + errs) % 4, "price": price})
        for (name, errs), price in zip(wrong.items(), (9.0, 1.0, 0.5), strict=True)
    )
    assert (result_of(table, measure="price").verdict.reason == "cheaper") == is_bargain


def test_a_rule_that_is_not_the_one_judged_says_so(tmp_path):
    for options, is_said in [({}, True), ({"threshold": "min_cost"}, False)]:
        path = reportgen.evaluate(binary(3000), cost_fn=20, **options).save(tmp_path / "r.md")[0]
        assert ("still at the threshold" in path.read_text(encoding="utf-8")) == is_said


def test_the_deciding_figure_is_stored_beside_the_reference_s():
    table = contest(1.0, 2.0)
    verdict = result_of(table).verdict
    old, new = (roc_auc_score(table.y_true, table[name]) for name in ("score_a", "score_b"))
    assert (verdict.decision, verdict.reason, verdict.figure.metric) == ("switch", "better", "roc_auc")
    assert (verdict.figure.observed, verdict.figure.against) == pytest.approx((new, old))


def test_a_failed_gate_rests_on_what_it_observed():
    figure = result_of(from_matrix([[50, 5], [14, 31]]), gate="recall >= 0.8").verdict.figure
    assert (figure.metric, figure.observed, figure.against) == ("recall", pytest.approx(31 / 45), 0.8)


@pytest.mark.parametrize("new", [1.5, 3.0])
def test_no_switch_to_a_model_that_flags_no_row(new):
    table = contest(1.5, new).eval("score_a = 0.5 + score_a / 2").eval("score_b = score_b / 2.1")
    assert result_of(table).verdict.decision != "switch"


def test_better_probabilities_do_not_make_up_for_a_ranking_that_may_be_much_worse():
    table = contest(1.5, 1.4, rows=400).eval("score_a = 0.5 + (score_a - 0.5) / 10")
    result = result_of(table)
    judged = {each.metric: each.judgement for each in result.comparisons}
    assert (judged["roc_auc"], judged["log_loss"], result.verdict.outcome) == ("unclear", "better", "unclear")


def rare(old, new, rows=20_000):
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.1).astype(int)
    scores = {
        name: probabilities(random, truth, each, 0.1) for name, each in {"score_old": old, "score_new": new}.items()
    }
    return pd.DataFrame({"y_true": truth, **scores})


def test_accuracy_is_not_weighed_where_one_class_dominates():
    table = rare(0.5, 1.5)
    old, new = (accuracy_score(table.y_true, table[name] >= 0.2) for name in ("score_old", "score_new"))
    assert new < old - 0.005
    assert result_of(table, threshold=0.2).verdict.outcome == "better"


def test_a_verdict_names_the_large_loss_that_the_cost_accepts():
    table = rare(1.5, 2.0).assign(score_old=lambda rows: expit(logit(rows.score_old) + 2.5))
    old, new = (recall_score(table.y_true, table[name] >= 0.5) for name in ("score_old", "score_new"))
    verdict = result_of(table, cost_fn=3, headline=["sensitivity"]).verdict
    assert (verdict.decision, verdict.accepted.against, verdict.accepted.observed) == ("switch", old, new)
    assert verdict.headline.endswith(f"though sensitivity falls from {old:.1%} to {new:.1%}")


def test_a_gain_too_small_to_matter_is_not_called_unclear():
    table = binary(200_000, 1.8, rate=0.35)
    assert 0.01 < f1_score(table.y_true, table.y_score >= 0.38) - f1_score(table.y_true, table.y_score >= 0.5) < 0.05
    assert result_of(table).recommendation.advice.endswith("too little to matter.")


@pytest.mark.parametrize(("distance", "is_poor"), [(1.2, False), (0.3, True)])
def test_only_a_group_where_the_model_is_poor_is_not_to_be_relied_on(distance, is_poor):
    # The AUC there is Φ(distance / √2): 0.80 and 0.58.
    table = binary(8000).assign(side=["east", "east", "east", "west"] * 2000)
    table["y_score"] = probabilities(
        np.random.default_rng(1), table.y_true, np.where(table.side == "west", distance, 2.5)
    )
    result = result_of(table)
    assert (result.verdict.reason, result.verdict.figure.value) == ("weak-slice", "west")
    assert ("do not rely" in result.verdict.headline + result.findings[0].advice) == is_poor


def test_a_threshold_that_loses_to_guessing_leads_the_headline():
    table = binary(4000, 2.0, rate=0.14)
    assert accuracy_score(table.y_true, table.y_score >= 0.01) < 0.6
    verdict = result_of(table, threshold=0.01).verdict
    assert verdict.decision == "move-threshold"
    assert verdict.headline.startswith("Ranks very well, but")


def test_a_review_of_probabilities_advises_no_threshold():
    result = result_of(binary(5000, 1.2, rate=0.1), headline=["gini", "oe_ratio"])
    assert result.recommendation.advice is None
    assert "threshold" not in " ".join([result.verdict.headline, *result.verdict.sentences])


def test_accuracy_is_no_caveat_for_whoever_goes_by_other_figures():
    table = binary(4000, distance=1.2, rate=0.05)
    assert result_of(table, threshold=0.08).verdict.reason == "behind-guessing"
    assert result_of(table, threshold=0.08, headline=["gini", "recall"]).verdict.decision == "use"


def test_the_class_that_lost_its_rows_is_named_before_the_one_that_got_them():
    old = np.repeat(["cancel", "pause", "other"], [300, 50, 1000])
    new = np.where(np.arange(len(old)) < 120, "pause", old)
    verdict = result_of(pd.DataFrame({"y_true": old, "pred_old": old, "pred_new": new})).verdict
    assert [each.value for each in verdict.losses if each.value] == ["cancel", "pause"]


def test_a_clear_fall_from_the_training_rows_is_on_the_first_page():
    parts = [binary(4000, distance).assign(split=use) for distance, use in [(1.3, "train"), (1.0, "test")]]
    assert any("training rows" in each for each in result_of(pd.concat(parts)).verdict.sentences)
