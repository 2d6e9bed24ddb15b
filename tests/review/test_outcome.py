"""Which model is the candidate, how it fares, and gates on that."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import recall_score, roc_auc_score

from reportgen import ReportgenError
from reportgen.render.views.comparison import against_reference
from reportgen.stats.planning import times_to_settle
from reportgen.stats.significance import holds_over_repeats
from tests.analysis.test_comparison import comparison, contest
from tests.simulate import binary, codes, probabilities, result_of


@pytest.mark.parametrize(
    ("names", "options", "roles"),
    [
        (["candidate", "reference"], {}, (1, 0)),
        (["NewModel", "forest"], {}, (1, 0)),
        (["x", "champion v2"], {}, (1, 0)),
        (["renewal", "gold"], {}, (0, 1)),
        (["new_baseline", "b"], {}, (0, 1)),
        (["new", "challenger", "old"], {}, (0, 2)),
        (["a", "new", "c"], {}, (0, 1)),
        (["old", "new"], {"reference": "new"}, (1, 0)),
        (["a", "b", "c"], {"candidate": "A"}, (1, 0)),
    ],
)
def test_roles(names, options, roles):
    scores = [f"{name}=score_{column}" for name, column in zip(names, "abc", strict=False)]
    result = result_of(contest(*[1.5] * len(names), rows=100), score=scores, **options)
    assert (result.reference, result.candidate) == tuple(names[at] for at in roles)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"reference": "scor_a"}, "score_a"), ({"reference": "score_a", "candidate": "score_a"}, "another model")],
)
def test_roles_that_cannot_be(options, words):
    with pytest.raises(ReportgenError, match=words):
        result_of(contest(1.5, 1.5, rows=100), **options)


def test_a_difference_that_is_certain_and_tiny_is_judged_once():
    table = binary(20_000).rename(columns={"y_score": "score_new"})
    table.insert(
        1,
        "score_old",
        stats.logistic.cdf(stats.logistic.ppf(table.score_new) + np.random.default_rng(1).normal(0, 0.3, 20_000)),
    )
    result = result_of(table)
    auc = comparison(result, "roc_auc")
    assert auc.p_value < 0.001
    assert (auc.judgement, against_reference(result)[0].reading) == ("equivalent", "")
    assert result.ranking.leaders["roc_auc"].tied == ("score_old",)
    assert "as well as" in result.verdict.sentences[0]


def test_a_collapse_of_recall_fails_the_job_although_the_ranking_holds():
    table = contest(2.0, rows=3000).assign(score_b=lambda rows: rows.score_a**8)
    result = result_of(table, candidate="score_b", fail_on="candidate-worse")
    assert comparison(result, "roc_auc").judgement == "equivalent"
    assert result.verdict.outcome == "worse"
    assert not result.gates[0].passed


def test_a_wide_interval_is_unclear_and_says_what_would_settle_it():
    result = result_of(contest(1.5, 1.5, rows=300))
    assert result.verdict.outcome == "unclear"
    assert "more labelled rows" in result.verdict.sentences[1]


@pytest.mark.parametrize(("difference", "margin"), [(0.0, 0.01), (0.03, 0.01), (-0.01, 0.0)])
def test_that_many_times_the_sample_settles_four_in_five(difference, margin):
    random, error = np.random.default_rng(0), 0.02
    times = times_to_settle(difference, error, margin)
    true = random.normal(difference, error, 100_000)
    pooled = (difference + (times - 1) * random.normal(true, error / np.sqrt(times - 1))) / times
    width = 1.96 * error / np.sqrt(times)
    assert np.mean((abs(pooled) > width) | (abs(pooled) + width < margin)) == pytest.approx(0.81, abs=0.02)


def one_class_lost(lost=0.5):
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [900, 900, 900, 100])

    def answers(recalls):
        return np.where(random.random(2800) < np.array(recalls)[truth], truth, (truth + 1) % 3)

    return pd.DataFrame(
        {"y_true": truth, "pred_old": answers([0.8] * 4), "pred_new": answers([0.9] * 3 + [0.8 - lost])}
    )


def test_a_class_that_is_lost_makes_a_trade_off():
    result = result_of(one_class_lost())
    assert [each.value for each in result.findings if each.code == "class-regression"] == ["3"]
    assert result.verdict.outcome == "trade-off"
    assert "class-regression" not in codes(result_of(one_class_lost(0)))
    assert result_of(one_class_lost(0)).verdict.outcome == "better"


def test_gates_on_every_class():
    table = one_class_lost()
    old, new = (recall_score(table.y_true, table[each], average=None) for each in ("pred_old", "pred_new"))
    gates = result_of(table, gate=["recall[*] >= 0.7", "recall[*].diff >= -0.9", "sensitivity[1].diff.low > 0"]).gates
    assert [each.observed for each in gates[:2]] == pytest.approx([new.min(), (new - old).min()])
    assert [each.passed for each in gates] == [False, True, True]


def test_a_gate_on_a_difference_in_each_group_is_that_groups_own_paired_test():
    table = contest(1.5, 1.6).assign(side=np.where(np.arange(800) % 2, "left", "right"))
    found, value, ks = result_of(
        table, candidate="score_b", gate=["roc_auc.diff.low >= -0.01 by side", "roc_auc.diff > 0", "ks.diff > -1"]
    ).gates
    for group in found.groups:
        alone = result_of(table[table.side == group.value].drop(columns="side"))
        assert group.observed == pytest.approx(comparison(alone, "roc_auc").difference.low)
    assert value.observed == pytest.approx(
        np.diff([roc_auc_score(table.y_true, table[each]) for each in ("score_a", "score_b")])[0]
    )
    assert ks.passed


def test_a_difference_needs_a_reference():
    gate = result_of(binary(), gate="recall.diff >= -1").gates[0]
    assert (gate.passed, gate.observed) == (False, None)


@pytest.mark.parametrize(
    "rule", ["recall.low.diff >= 0", "recall.diff >= -5", "support[1].diff > 0", "ks.diff.low > 0"]
)
def test_gates_that_make_no_sense(rule):
    with pytest.raises(ReportgenError, match="--gate"):
        result_of(binary(), gate=rule)


def seeds(distances):
    truth = binary(1500).y_true
    runs = [
        pd.DataFrame({"id": truth.index, "seed": seed, "y_true": truth}).assign(
            score_old=probabilities(random, truth, 1.5), score_new=probabilities(random, truth, distance)
        )
        for seed, distance in enumerate(distances)
        if (random := np.random.default_rng(seed))
    ]
    return pd.concat(runs, ignore_index=True)


@pytest.mark.parametrize(("distances", "outcome"), [((3.5, 1.2, 1.3), "unclear"), ((2.0, 2.1, 1.9), "better")])
def test_a_lead_that_one_lucky_run_gives_is_unclear(distances, outcome):
    result = result_of(seeds(distances))
    assert comparison(result, "roc_auc").p_value < 0.001
    assert result.verdict.outcome == outcome
    assert ("only 1 of the 3 repeats" in result.verdict.sentences[1]) == (outcome == "unclear")
    assert ("unstable-repeats" in codes(result)) == (outcome == "unclear")


@pytest.mark.parametrize("seed", range(20))
def test_repeats_that_disagree_get_the_paired_t_test(seed):
    leads = np.append(np.random.default_rng(seed).normal(1.3, 1, 6), -0.1)
    assert holds_over_repeats(leads, 0.05) == (stats.ttest_1samp(leads, 0).pvalue < 0.05)


def test_two_clusters_show_no_gain():
    table = contest(1.0, 2.0, rows=2000)
    assert result_of(table.assign(site=table.index % 2), cluster="site").verdict.outcome == "unclear"


def test_rows_that_are_all_marked_as_training_get_a_warning():
    result = result_of(contest(1.0, 2.0).assign(split="train"))
    assert result.verdict.headline.endswith("but these rows are marked as training rows")
    assert "marked-as-training" not in codes(result_of(contest(1.0, 2.0).assign(split="test")))


def test_answers_of_the_reference_that_match_no_class_are_reported():
    truth = np.array(["cat", "dog", "owl"] * 100)
    table = pd.DataFrame(
        {"y_true": truth, "pred_old": np.where(np.arange(300) < 90, "Sorry", truth), "pred_new": truth}
    )
    found = {each.code: each for each in result_of(table, free_text=True).findings}["no-answer"]
    assert (found.model, "30.0%" in found.message, found.advice.endswith("--show pred_old.")) == (
        "pred_old",
        True,
        True,
    )
