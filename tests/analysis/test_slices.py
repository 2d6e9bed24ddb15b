import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics as sk
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from reportgen.stats.groups import Shortfall, judge
from tests.analysis.test_comparison import placements
from tests.simulate import binary, codes, multiclass, multilabel, probabilities, result_of, values

ROWS = 4000
REGION = np.resize(["north", "south", "east", "west"], ROWS)
WEST = REGION == "west"


def regional(distance=2.0, rate=0.2, seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(ROWS) < rate).astype(int)
    return pd.DataFrame({"y_true": truth, "y_score": probabilities(random, truth, distance, rate), "region": REGION})


def flagged(result, code):
    return [(each.column, each.value) for each in result.findings if each.code == code]


def test_each_group_has_the_figures_of_its_own_rows():
    table = regional().round(3)
    for group in result_of(table, slice="region").slices:
        rows = table[table.region == group.value]
        expected = {
            "roc_auc": sk.roc_auc_score(rows.y_true, rows.y_score),
            "average_precision": sk.average_precision_score(rows.y_true, rows.y_score),
            "mcc": sk.matthews_corrcoef(rows.y_true, rows.y_score >= 0.5),
            "log_loss": sk.log_loss(rows.y_true, rows.y_score),
        }
        assert {name: values(group.metrics)[name] for name in expected} == pytest.approx(expected)
        assert (group.rows, group.positives) == (len(rows), rows.y_true.sum())
        assert group.selection_rate.value == pytest.approx((rows.y_score >= 0.5).mean())


def test_multiclass_groups():
    table = multiclass(ROWS, distance=1.0).assign(region=REGION)
    west = next(each for each in result_of(table, slice="region").slices if each.value == "west")
    scores = table[WEST].filter(like="prob").to_numpy()
    assert west.metrics["roc_auc"].value == pytest.approx(
        sk.roc_auc_score(table.y_true[WEST], scores, multi_class="ovr")
    )
    recall = sk.recall_score(table.y_true[WEST], scores.argmax(axis=1), average=None)
    assert [each.recall.value for each in west.per_class.values()] == pytest.approx(recall)


def test_a_weak_group_is_found_unasked():
    table = regional(np.where(WEST, 0.7, 2.0))
    result = result_of(table)
    assert flagged(result, "weak-slice") == [("region", "west")]
    test = next(each.weakness for each in result.slices if each.value == "west")
    others = [sk.roc_auc_score(rows.y_true, rows.y_score) for _, rows in table[~WEST].groupby("region")]
    assert test.against == pytest.approx(np.mean(others))
    assert "region is west" in " ".join(result.verdict.sentences)
    assert not result_of(table, no_slices=True).slices


def test_scores_that_rank_well_but_sit_below_the_threshold_are_shifted_and_not_weak():
    table = regional()
    table.loc[WEST, "y_score"] /= 3
    result = result_of(table)
    assert (flagged(result, "shifted-slice"), flagged(result, "weak-slice")) == ([("region", "west")], [])


def test_a_group_meets_its_peers_with_delong_s_variance_or_the_floor():
    table = regional(np.where(WEST, 0.7, 2.0))
    test = next(each.weakness for each in result_of(table).slices if each.value == "west")
    groups = {name: placements(rows.y_true == 1, rows.y_score) for name, rows in table.groupby("region")}
    auc = np.mean([each[0].mean() for each in groups.values()])
    variances = {
        name: max(sum(stats.sem(side) ** 2 for side in own), auc * (1 - auc) / 3 * sum(1 / len(side) for side in own))
        for name, own in groups.items()
    }
    error = np.sqrt(variances.pop("west") + sum(variances.values()) / 9)
    assert (test.difference.low, test.difference.high) == pytest.approx(
        stats.norm.interval(0.95, test.value - test.against, error)
    )


def test_a_group_that_is_weak_only_before_holm_s_correction_is_not_flagged():
    table = regional(seed=3).assign(region=np.resize(list("abcdefghijklmnopqrst"), ROWS))
    tests = [each.weakness for each in result_of(table).slices]
    assert [each.p_adjusted for each in tests] == pytest.approx(
        multipletests([each.p_value for each in tests], method="holm")[1]
    )
    # Five looks at 2% each: the second is significant alone, and not among them.
    evidence = [[Shortfall("roc_auc", 0.7, 0.9, tests[0].difference, p, True)] for p in (0.001, 0.01, 0.5, 0.6, 0.7)]
    assert [each.flagged for each in judge(evidence)] == [True, False, False, False, False]
    assert not judge(evidence, untold=20)[0].flagged


@pytest.mark.parametrize("is_skewed", [False, True])
def test_the_bands_of_a_true_model_s_only_input_are_not_weak(is_skewed):
    random = np.random.default_rng(0)
    income = random.lognormal(0, 0.8, 40_000) if is_skewed else random.normal(2.5, 2, 40_000)
    risk = expit(1.2 * income - 3)
    table = pd.DataFrame({"y_true": random.random(len(risk)) < risk, "y_score": risk, "income": income})
    result = result_of(table, slice="income")
    assert np.ptp([each.metrics["roc_auc"].value for each in result.slices]) > 0.08
    assert not codes(result) & {"weak-slice", "shifted-slice", "pooling-flatters"}


@pytest.mark.parametrize("within", [0.2, 2.0])
def test_a_score_that_knows_only_the_site(within):
    random = np.random.default_rng(0)
    risk = expit(np.resize([-3, -1, 0, 2], ROWS) + within * random.normal(size=ROWS))
    table = pd.DataFrame({"y_true": random.random(ROWS) < risk, "y_score": risk, "region": REGION})
    result = result_of(table)
    sites = [rows for _, rows in table.groupby("region")]
    aucs = [sk.roc_auc_score(rows.y_true, rows.y_score) for rows in sites]
    (found,) = result.slice_scan.pooling
    assert found.pooled == pytest.approx(sk.roc_auc_score(table.y_true, risk))
    assert found.within.value == pytest.approx(np.average(aucs, weights=[rows.y_true.var(ddof=0) for rows in sites]))
    assert codes(result) & {"weak-slice", "pooling-flatters"} == ({"pooling-flatters"} if within < 1 else set())


PLAN = np.repeat(["free", "pro", "team", "trial"], ROWS // 4)


def test_a_crossed_slice_has_its_rows_figures_and_takes_a_gate():
    table = regional().assign(plan=PLAN)
    result = result_of(table, slice="plan+region", gate="roc_auc >= 0.5 by plan + region")
    cell, rows = next(each for each in result.slices if each.value == "pro+west"), table[WEST & (PLAN == "pro")]
    assert (cell.column, cell.rows) == ("plan+region", len(rows))
    assert cell.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(rows.y_true, rows.y_score))
    assert (result.gates[0].passed, len(result.gates[0].groups)) == (True, 16)


def test_a_weak_pair_is_found_only_where_neither_column_explains_it():
    cell = result_of(regional(np.where(WEST & (PLAN == "pro"), 0.4, 2.0)).assign(plan=PLAN))
    assert flagged(cell, "weak-slice")[0] == ("region+plan", "west+pro")
    whole = result_of(regional(np.where(WEST, 0.4, 2.0)).assign(plan=PLAN))
    assert flagged(whole, "weak-slice") == [("region", "west")]
    assert (whole.slice_scan.pairs, {each.column for each in whole.slices}) == (1, {"region", "plan"})


def test_a_regression_in_a_pair():
    table = regional().assign(plan=PLAN)
    noise = np.random.default_rng(1).permutation(table.y_score)
    table["score_new"] = np.where(WEST & (PLAN == "pro"), noise, table.y_score)
    assert ("region+plan", "west+pro") in flagged(result_of(table, score=["y_score", "score_new"]), "slice-regression")


@pytest.mark.parametrize("as_labels", [False, True])
def test_another_class_mix_is_no_weakness(as_labels):
    rate = np.where(WEST, 0.05, 0.5)
    table = regional(rate=rate)
    if as_labels:
        right = np.random.default_rng(1).random(ROWS) < np.where(table.y_true, 0.95, 0.6)
        table = table.drop(columns="y_score").assign(y_pred=np.where(right, table.y_true, 1 - table.y_true))
    assert "weak-slice" not in codes(result_of(table))


@pytest.mark.parametrize("is_weak", [False, True])
def test_a_group_full_of_the_hard_class_is_weak_only_if_it_is_worse_at_it(is_weak):
    random = np.random.default_rng(0)
    truth = np.where(WEST & (random.random(ROWS) < 0.8), 2, random.integers(3, size=ROWS))
    right = random.random(ROWS) < np.where(truth == 2, 0.6, 0.95) - 0.2 * WEST * is_weak
    table = pd.DataFrame({"y_true": truth, "y_pred": np.where(right, truth, (truth + 1) % 3), "region": REGION})
    assert flagged(result_of(table), "weak-slice") == [("region", "west")] * is_weak


def test_a_weak_group_of_multilabel_rows():
    table = multilabel(ROWS, distance=np.where(WEST, 0.7, 2.0)).assign(region=REGION)
    assert flagged(result_of(table, multilabel=True), "weak-slice") == [("region", "west")]


def test_four_positives_are_too_few_to_judge():
    table = regional()
    table.loc[table[table.y_true == 1].index[:4], ["region", "y_score"]] = "island", 0.0
    table.loc[table[table.y_true == 0].index[:200], "region"] = "island"
    result = result_of(table, slice="region")
    island = next(each for each in result.slices if each.value == "island")
    assert (island.judged, island.weakness) == (False, None)
    assert all("island" not in (gap.highest, gap.lowest) for gap in result.slice_scan.gaps)


def test_gaps_between_named_groups():
    table = regional(rate=np.where(WEST, 0.5, 0.2))
    gap = next(each for each in result_of(table, slice="region").slice_scan.gaps if each.metric == "selection_rate")
    rates = (table.y_score >= 0.5).groupby(table.region).mean()
    assert (gap.highest, gap.lowest, gap.difference.value) == ("west", rates.idxmin(), pytest.approx(np.ptp(rates)))
    # Newcombe's margins, stretched to the level of one among six pairs.
    ends = confint_proportions_2indep(1000 * rates.max(), 1000, 1000 * rates.min(), 1000, method="newcomb")
    stretched = np.ptp(rates) + (np.array(ends) - np.ptp(rates)) * stats.norm.isf(0.025 / 6) / stats.norm.isf(0.025)
    assert (gap.difference.low, gap.difference.high) == pytest.approx(stretched)


def test_a_regression_in_one_group_is_tested_by_paired_delong():
    table = regional(1.6)
    table["score_new"] = probabilities(np.random.default_rng(5), table.y_true, np.where(WEST, 0.7, 2.6), 0.2)
    result = result_of(table, score=["y_score", "score_new"])
    assert flagged(result, "slice-regression") == [("region", "west")]
    old, new = (placements(table.y_true[WEST] == 1, table[column][WEST]) for column in ("y_score", "score_new"))
    error = np.hypot(stats.sem(new[0] - old[0]), stats.sem(new[1] - old[1]))
    found = next(each.regression for each in result.slices if each.value == "west" and each.regression).difference
    assert (found.low, found.high) == pytest.approx(stats.norm.interval(0.95, new[0].mean() - old[0].mean(), error))
    assert result.verdict.outcome == "trade-off"


def test_a_candidate_that_is_worse_everywhere_is_no_slice_regression():
    table = regional()
    table["score_new"] = probabilities(np.random.default_rng(5), table.y_true, 1.0, 0.2)
    assert codes(result_of(table, score=["y_score", "score_new"])) & {"candidate-worse", "slice-regression"} == {
        "candidate-worse"
    }


@pytest.mark.parametrize("slice_option", [{}, {"slice": "grade"}])
def test_grades_that_restate_the_score_do_not_flatter_it(slice_option):
    table = binary(6000)
    table["grade"] = pd.qcut(table.y_score, 8, labels=list("ABCDEFGH"))
    assert not codes(result_of(table, **slice_option)) & {"pooling-flatters", "weak-slice"}


@pytest.mark.parametrize(("column", "noise"), [("ward", 0.05), ("site", 0.0)])
def test_groups_that_a_score_has_learnt_flatter_it_even_where_their_scores_do_not_overlap(column, noise):
    random = np.random.default_rng(0)
    risk = expit(np.resize([-3, -1, 0, 2], ROWS) + noise * random.normal(size=ROWS))
    table = pd.DataFrame({"y_true": random.random(ROWS) < risk, "y_score": risk, column: REGION})
    assert "pooling-flatters" in codes(result_of(table, slice=column))
