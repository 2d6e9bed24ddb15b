import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from tests.simulate import multiclass, probabilities, result_of


def contest(*distances, rows=800, seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < 0.3).astype(int)
    scores = {
        f"score_{name}": probabilities(random, truth, each).round(2)
        for name, each in zip("abcd", distances, strict=False)
    }
    return pd.DataFrame({"y_true": truth, **scores})


def comparison(result, metric):
    return next(each for each in result.comparisons if each.metric == metric)


def placements(truth, scores):
    """DeLong's components, from every pair of a positive and a negative row."""
    wins = np.sign(np.subtract.outer(np.array(scores[truth]), np.array(scores[~truth]))) / 2 + 0.5
    return wins.mean(axis=1), wins.mean(axis=0)


def test_paired_delong():
    table = contest(1.5, 1.8)
    result = result_of(table)
    old, new = (placements(table.y_true == 1, table[column]) for column in ("score_a", "score_b"))
    error = np.hypot(stats.sem(new[0] - old[0]), stats.sem(new[1] - old[1]))
    gain, found = new[0].mean() - old[0].mean(), comparison(result, "roc_auc")
    assert (found.difference.low, found.difference.high) == pytest.approx(stats.norm.interval(0.95, gain, error))
    assert found.p_value == pytest.approx(2 * stats.norm.sf(abs(gain) / error))
    assert result.model().metrics["roc_auc"].standard_error == pytest.approx(np.hypot(*map(stats.sem, new)))


def test_mcnemar_with_rows_fixed_and_broken():
    table = contest(1.5, 1.8)
    cells = pd.crosstab(*((table[column] >= 0.5) == table.y_true for column in ("score_a", "score_b"))).to_numpy()
    found = comparison(result_of(table), "accuracy")
    assert (found.fixed, found.broken) == (cells[0, 1], cells[1, 0])
    assert found.p_value == pytest.approx(mcnemar(cells, exact=True).pvalue)


def test_losses_are_compared_row_by_row():
    table = contest(1.5, 1.8)
    changes = (table.score_b - table.y_true) ** 2 - (table.score_a - table.y_true) ** 2
    found = comparison(result_of(table), "brier").difference
    assert (found.low, found.high) == pytest.approx(stats.norm.interval(0.95, changes.mean(), stats.sem(changes)))


def test_a_paired_f1_interval_agrees_with_the_bootstrap():
    table = contest(1.5, rows=3000)
    table["score_b"] = (table.score_a + np.random.default_rng(1).normal(0, 0.1, 3000)).clip(0, 1)
    drawn = table.to_numpy()[np.random.default_rng(2).integers(3000, size=(1500, 3000))]
    truth, flagged = drawn[..., :1], drawn[..., 1:] >= 0.5
    f1 = 2 * (truth * flagged).sum(axis=1) / (truth + flagged).sum(axis=1)
    found = comparison(result_of(table), "f1").difference
    assert (found.low, found.high) == pytest.approx(np.quantile(f1[:, 1] - f1[:, 0], [0.025, 0.975]), abs=0.003)


def test_identical_models_do_not_differ():
    table = contest(1.5)
    result = result_of(table.assign(score_b=table.score_a))
    assert {(each.difference.value, each.p_value) for each in result.comparisons} == {(0, 1)}


def test_ranking_names_the_leader_and_those_tied_with_it():
    table = contest(0.5, 2.5, 1.0)
    table["score_d"] = (table.score_b + np.random.default_rng(3).normal(0, 0.002, len(table))).clip(0, 1)
    result = result_of(table)
    assert result.ranking.order[2:] == ("score_c", "score_a")
    leader = result.ranking.leaders["roc_auc"]
    assert {leader.model, *leader.tied} == {"score_b", "score_d"}
    assert result.ranking.leaders["brier"].model in ("score_b", "score_d")
    family = [each for each in result.comparisons if each.metric == "precision"]
    assert [each.reference for each in family] == ["score_a"] * 3
    adjusted = multipletests([each.p_value for each in family], method="holm")[1]
    assert [each.p_adjusted for each in family] == pytest.approx(adjusted)


def test_multiclass_models_with_scores_and_labels():
    table = multiclass().rename(columns=lambda name: name.replace("prob", "new"))
    table["old"] = np.where(table.index % 3, table.y_true, 0)
    result = result_of(table, prediction="old=old", score="new=new_*")
    right = table.filter(like="new").to_numpy().argmax(axis=1) == table.y_true
    assert abs(comparison(result, "accuracy").difference.value) == pytest.approx(
        right.mean() - (table.old == table.y_true).mean()
    )
    assert "roc_auc" not in {each.metric for each in result.comparisons}


def test_one_positive_row_proves_no_difference():
    # Two equal models put a lone positive five or more of eight places apart in 12 of 64 cases.
    old, new = [0.25, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7], [0.9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    table = pd.DataFrame({"y_true": [1, 0, 0, 0, 0, 0, 0, 0], "score_old": old, "score_new": new})
    auc = comparison(result_of(table), "roc_auc")
    assert auc.difference.value == pytest.approx(5 / 7)
    assert auc.difference.low < 0 < auc.difference.high <= 1
    assert auc.p_value > 0.05
