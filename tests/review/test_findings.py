import numpy as np
import pandas as pd
import pytest

from reportgen import ReportgenError
from tests.simulate import binary, codes, from_matrix, multiclass, multilabel, probabilities, result_of

HEALTHY = binary(2000, rate=0.45)
HEALTHY_CLASSES = from_matrix([[180, 10, 10], [10, 180, 10], [10, 10, 180]])


def scored(change, table=HEALTHY):
    return table.assign(y_score=change(table.y_score))


def named(*names):
    return from_matrix(np.eye(len(names), dtype=int) * 90 + 5, list(names))


# For each code: a table that raises it, and a near miss that does not.
CASES = {
    "class-imbalance": (from_matrix([[280, 20], [10, 90]]), from_matrix([[279, 20], [10, 90]])),
    "baseline-not-beaten": (from_matrix([[160, 40], [60, 44]]), from_matrix([[180, 20], [60, 44]])),
    "class-never-predicted": (from_matrix([[50, 0], [50, 0]]), from_matrix([[50, 0], [49, 1]])),
    "class-absent": (
        from_matrix([[50, 1, 1], [1, 50, 0], [0, 0, 0]]),
        from_matrix([[50, 1, 1], [1, 50, 0], [0, 0, 1]]),
    ),
    "one-class": (HEALTHY[HEALTHY.y_true == 0], HEALTHY),
    "few-examples": (from_matrix([[90, 9], [4, 25]]), from_matrix([[90, 9], [5, 25]])),
    "weak-class": (
        from_matrix([[90, 5, 5], [5, 90, 5], [30, 30, 40]]),
        from_matrix([[90, 5, 5], [5, 90, 5], [1, 0, 2]]),
    ),
    "confused-classes": (from_matrix([[98, 1, 1], [1, 80, 19], [1, 19, 80]]), HEALTHY_CLASSES),
    "constant-scores": (scored(lambda scores: 0.3), scored(lambda scores: 0.3 + scores / 1e6)),
    "hard-scores": (scored(np.round), scored(lambda scores: scores.round(1))),
    "reversed-scores": (scored(lambda scores: 1 - scores), scored(lambda scores: scores.to_numpy()[::-1])),
    "probabilities-not-normalised": (multiclass().assign(prob_0=lambda table: table.prob_0 / 2), multiclass().round(3)),
    "mismatched-predictions": (from_matrix([[20, 180], [170, 30]]), from_matrix([[95, 105], [105, 95]])),
    "uneven-weights": (
        HEALTHY.assign(sample_weight=np.where(HEALTHY.index < 20, 1000, 1)),
        HEALTHY.assign(sample_weight=np.where(HEALTHY.y_true, 1, 50)),
    ),
    "miscalibrated": (scored(np.sqrt), scored(lambda scores: scores * 0.98, binary(200_000))),
    "threshold-suboptimal": (binary(5000, 1.2, rate=0.1), HEALTHY),
    "suspiciously-perfect": (binary(distance=7), binary(12, distance=7)),
    "lookalike-labels": (named("Fail", "fail", "pass"), named("-1", "1", "1.5", "15")),
    "missing-like-labels": (named("NA", "mild", "severe"), named("none seen", "mild", "severe")),
    "rows-dropped": (pd.concat([named("a", "b"), pd.DataFrame({"y_true": [None], "y_pred": ["a"]})]), named("a", "b")),
    "duplicate-ids": (pd.concat([HEALTHY.assign(id=range(2000))] * 2), HEALTHY.assign(id=range(2000))),
}


@pytest.mark.parametrize("code", CASES)
def test_fires_with_evidence_and_advice(code):
    finding = next(each for each in result_of(CASES[code][0]).findings if each.code == code)
    assert finding.message.endswith(".")
    assert finding.advice.endswith(".")


@pytest.mark.parametrize("code", CASES)
def test_stays_silent(code):
    assert code not in codes(result_of(CASES[code][1]))


@pytest.mark.parametrize("table", [HEALTHY, HEALTHY_CLASSES, multiclass(2000)])
def test_a_healthy_model_has_no_findings(table):
    result = result_of(table)
    assert not result.findings
    assert result.checks_passed


def test_not_beating_the_baseline_is_mild_where_only_the_threshold_is_at_fault():
    def severity(table):
        return next(each.severity for each in result_of(table).findings if each.code == "baseline-not-beaten")

    assert severity(scored(lambda scores: scores / 3)) == "note"
    assert severity(scored(lambda scores: scores.to_numpy()[::-1])) == "critical"


def test_effects_point_to_their_cause():
    causes = {each.code: each.follows_from for each in result_of(CASES["reversed-scores"][0]).findings}
    assert causes["reversed-scores"] is None
    assert causes["baseline-not-beaten"] == "reversed-scores"


def test_with_costs_the_threshold_is_judged_by_cost():
    assert "threshold-suboptimal" in codes(result_of(HEALTHY, cost_fn=20))
    assert "threshold-suboptimal" not in codes(result_of(CASES["threshold-suboptimal"][0], cost_fn=1))


def test_a_target_that_cannot_be_met():
    assert "target-not-met" in codes(result_of(scored(lambda scores: scores.round(0) / 2 + 0.2), min_precision=0.99))
    assert "target-not-met" not in codes(result_of(HEALTHY, min_precision=0.9))


def test_a_broken_reference_is_named():
    result = result_of(HEALTHY.assign(old=1 - HEALTHY.y_score), score=["old", "y_score"])
    assert [(each.code, each.model) for each in result.findings] == [("reversed-scores", "old")]


def test_rare_labels_are_imbalanced():
    table = multilabel(2000)
    assert "class-imbalance" not in codes(result_of(table, multilabel=True))
    assert "class-imbalance" in codes(result_of(table.assign(true_a=table.true_a * table.true_b), multilabel=True))


def test_a_muted_finding_keeps_its_reason_and_trips_nothing():
    result = result_of(scored(np.sqrt), mute={"miscalibrated": "Only the order is used."}, fail_on="warning")
    assert "miscalibrated" not in codes(result)
    assert [(each.finding.code, each.reason) for each in result.muted_findings] == [
        ("miscalibrated", "Only the order is used.")
    ]
    assert "miscalibrated" not in result.gates[0].detail
    with pytest.raises(ReportgenError, match="Did you mean 'miscalibrated'"):
        result_of(HEALTHY, mute={"miscalibration": "why"})


def causes(result):
    return {(each.code, each.value): each.follows_from for each in result.findings}


def test_a_rare_class_under_the_default_threshold_is_one_story():
    assert causes(result_of(binary(5000, 0.55, 0.05))) == {
        ("threshold-suboptimal", None): None,
        ("class-never-predicted", None): "threshold-suboptimal",
        ("baseline-not-beaten", None): "threshold-suboptimal",
        ("class-imbalance", None): None,
    }


def test_a_regression_explains_weakness_only_in_its_own_group():
    random = np.random.default_rng(0)
    truth, region = random.random(8000) < 0.3, random.choice(list("nesw"), 8000)
    old = probabilities(random, truth, np.where(region == "n", 0.5, 2.2))
    new = probabilities(random, truth, np.where(np.isin(region, ["n", "w"]), 0.5, 2.2))
    result = result_of(pd.DataFrame({"y_true": truth, "score_old": old, "score_new": new, "region": region}))
    assert (causes(result)["weak-slice", "w"], causes(result)["weak-slice", "n"]) == ("slice-regression", None)
    assert all(f"region is {each.value}" in each.message for each in result.findings if each.code == "weak-slice")


def test_flagging_every_row_is_not_offered_as_a_better_threshold():
    assert "threshold-suboptimal" not in codes(result_of(binary(50_000, 0.1)))


@pytest.mark.parametrize("aim", [{"budget": 0.02}, {"min_precision": 0.5}, {"prevalence": 0.5}])
def test_the_f1_peak_is_not_urged_on_someone_with_another_aim(aim):
    assert "threshold-suboptimal" not in codes(result_of(CASES["threshold-suboptimal"][0], **aim))


def test_two_swapped_score_columns_are_named():
    swapped = multiclass().rename(columns={"prob_0": "prob_1", "prob_1": "prob_0"})
    (finding,) = (each for each in result_of(swapped).findings if not each.follows_from)
    assert (finding.code, finding.severity) == ("reversed-scores", "warning")
    assert [f"“{name}”" in finding.message for name in "0123"] == [True, True, False, False]


def test_predictions_out_of_step_with_good_scores():
    labels = (HEALTHY.y_score >= 0.5).astype(int).to_numpy()
    assert "mismatched-predictions" in codes(result_of(HEALTHY.assign(y_pred=labels[::-1])))
    assert "mismatched-predictions" not in codes(result_of(HEALTHY.assign(y_pred=(HEALTHY.y_score > 0.999) * 1)))


def test_precision_and_recall_are_not_advised_for_a_positive_majority():
    (finding,) = result_of(from_matrix([[90, 10], [20, 380]])).findings
    assert finding.advice.startswith("Go by balanced accuracy")


def test_a_class_that_is_lost_to_another_is_found_among_many_errors_elsewhere():
    matrix = np.eye(30, dtype=int) * 70 + 1
    assert "confused-classes" not in codes(result_of(from_matrix(matrix)))
    matrix[7, [7, 8]] = 30, 42  # 42 of its 100 rows, and 5% of all errors
    found = next(each for each in result_of(from_matrix(matrix)).findings if each.code == "confused-classes")
    assert "“7” is taken for “8” in 42.0%" in found.message


def test_no_finding_quotes_an_id():
    result = result_of(pd.concat([HEALTHY.assign(id=[f"MRN{row}" for row in range(2000)])] * 2))
    assert "duplicate-ids" in codes(result)
    assert "MRN" not in repr(result.findings)


def test_a_config_may_still_name_the_codes_of_input_that_is_now_refused():
    assert result_of(HEALTHY, mute={"looks-multilabel": "known"}, fail_on="looks-free-text").gates[0].passed


def test_a_plus_in_a_group_s_name_is_no_crossing():
    random = np.random.default_rng(0)
    table = binary(8000).assign(age=random.choice(["young", "65+"], 8000), sex=random.choice(["F", "M"], 8000))
    table["y_score"] = probabilities(
        random, table.y_true, np.where((table.age == "65+") & (table.sex == "F"), 0.3, 2.5)
    )
    result = result_of(table, slice="age+sex")
    titles = [each.title for each in result.findings if each.column == "age+sex"]
    assert titles[0].endswith("where age is 65+ and sex is F")
    crossed = {each.value for each in result.slices if each.column == "age+sex"}
    assert crossed == {"(65+)+F", "(65+)+M", "young+F", "young+M"}


@pytest.mark.parametrize(
    ("code", "table", "options"),
    [
        ("candidate-worse", HEALTHY, {}),
        ("candidate-worse", HEALTHY.assign(old=0.5), {"score": ["old", "y_score"]}),
        ("miscalibrated", scored(lambda scores: 600 * scores), {}),
        ("reversed-scores", HEALTHY_CLASSES, {}),
        ("hard-scores", HEALTHY_CLASSES, {}),
        ("weak-slice", HEALTHY, {}),
        ("shifted-slice", HEALTHY, {}),
        ("duplicate-ids", HEALTHY, {}),
        ("overfit", HEALTHY, {}),
    ],
)
def test_a_code_that_the_input_cannot_show_does_not_pass(code, table, options):
    result = result_of(table, fail_on=code, **options)
    assert (result.gates[0].passed, result.gates[0].skipped, result.verdict.decision) == (False, False, "stop")
    assert code not in codes(result)


def test_a_code_that_was_looked_for_passes():
    looked_for = ["one-class", "weak-class", "missing-like-labels", "duplicate-ids", "hard-scores", "miscalibrated"]
    gates = result_of(HEALTHY.assign(id=range(2000)), fail_on=looked_for).gates
    assert [(each.passed, each.skipped) for each in gates] == [(True, False)] * len(looked_for)


@pytest.mark.parametrize(("among", "is_raised"), [("y_true == 1", True), ("y_true >= 0", False)])
def test_invalid_rows_that_are_mostly_of_one_class_lead_the_verdict(among, is_raised):
    table = binary(4000, rate=0.05)
    table.loc[table.query(among).index[:30], "y_score"] = np.nan
    result = result_of(table, drop_invalid=True)
    assert (result.verdict.reason == "lopsided-losses") == is_raised
    assert result.input.invalid_by_class == table[table.y_score.isna()].y_true.astype(str).value_counts().to_dict()


def test_a_model_that_lacks_rows_is_named_and_not_simply_recommended():
    old, new = (
        binary(1000, distance).assign(id=range(1000), model=name) for distance, name in [(1, "old"), (2, "new")]
    )
    result = result_of(pd.concat([old, new[100:]]), drop_invalid=True)
    assert (result.input.dropped[0].lacking, result.verdict.decision) == ("new", "check-data")


@pytest.mark.parametrize(("seed", "is_raised"), [(0, False), (1, True)])
def test_scores_that_cannot_have_given_the_predictions_get_no_grade(seed, is_raised):
    table = binary(1000).assign(y_pred=lambda own: (own.y_score > 0.4).astype(int))
    result = result_of(table.assign(y_score=binary(1000, seed=seed).y_score))
    assert (result.verdict.reason == "mismatched-scores") == is_raised


@pytest.mark.parametrize(("repeats", "severity"), [(1, "note"), (30, "warning")])
def test_a_stray_repeat_among_thousands_of_ids_is_a_note(repeats, severity):
    result = result_of(binary(3000).assign(id=np.arange(3000) % (3000 - repeats)))
    assert [each.severity for each in result.findings if each.code == "duplicate-ids"] == [severity]


@pytest.mark.parametrize(
    "spoil",
    [lambda own: (1 - own) ** 2, lambda own: 0.2, lambda own: own[::-1]],
    ids=["reversed", "constant", "other rows"],
)
def test_no_lead_counts_over_a_broken_reference(spoil):
    table = binary(8000).rename(columns={"y_score": "score_new"})
    result = result_of(table.assign(score_old=spoil(table.score_new.to_numpy())), gate="roc_auc.diff.low > 0")
    assert (result.gates[0].passed, result.gates[0].observed) == (False, None)


def test_swapped_columns_of_alike_classes_are_named():
    random = np.random.default_rng(0)
    truth = random.integers(0, 5, 2000)
    logits = random.normal(size=(2000, 5)) + 6 * np.eye(5)[truth] + 3.5 * np.eye(5)[[1, 0, 2, 3, 4]][truth]
    scores = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    sound, swapped = (pd.DataFrame(scores, columns=[f"prob_{at}" for at in order]) for order in ("01234", "10234"))
    assert ["reversed-scores" in codes(result_of(own.assign(y_true=truth))) for own in (sound, swapped)] == [
        False,
        True,
    ]


def test_a_headline_without_accuracy_does_not_excuse_a_bad_threshold():
    result = result_of(binary(4000, 1.2, 0.15), threshold=0.03, headline=["f1"], fail_on="warning")
    assert not result.gates[0].passed and "threshold-suboptimal" in codes(result)
