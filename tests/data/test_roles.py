"""The general rules: what is a model, what is a feature, and what is asked about."""

import re
import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from reportgen.errors import ReportgenError
from reportgen.infer import evidence
from reportgen.infer.columns import Column
from reportgen.infer.output import Output
from tests.data.samples import (
    PETS,
    ROWS,
    age,
    answer,
    descending,
    fate,
    flag,
    guess,
    hard,
    hard2,
    kind,
    logits,
    margin,
    p,
    p2,
    p3,
    per_class,
    pet,
    probabilities,
    q,
    ranked,
    share,
    surety,
    y,
)
from tests.data.test_layouts import BINARY

TABLES = [
    {"y_true": y, "y_score": p},
    {"y_true": y, "y_pred": hard},
    {"label": y, "pred": hard, "prob": p},
    {"target": y, "score": p},
    {"actual": answer[y], "predicted": answer[hard], "confidence": surety},
    {"churned": y, "churn_probability": p},
    {"y_true": y, "score_old": p, "score_new": p2},
    {"y_true": pet, "y_pred": guess, **per_class("prob_{}")},
    {"label": kind, **per_class("logit_{}", logits, range(3))},
    *(BINARY[name] for name in ("caret", "h2o", "sas", "weka", "knime")),
]
FEATURES = re.findall(
    r"\w+",
    """
    age region amount weight count n credit_score risk_score new_customer_score baseline_risk mood_score z_score
    q1_score test_score_math review_score agent_assigned assigned_to assigned is_gold gold_member true_north
    actual_amount observed_at obs_count class ticket_class class_size label_source target_group outcome outcome_date
    response response_time output_tokens decision decision_maker margin profit_margin risk risk_level
    confidence_level confidence p_value pr_number model car_model old_price new is_new tree_cover forecast_temp
    estimate flagged predicted_ltv prediction_date rain_prob error_count loss rank time category expected_delivery
    reference answer customer_id fold x p propensity_segment classified_ad real_estate human_reviewed dog cat_owner
    """,
)
VALUES = [
    lambda random: random.integers(2, size=ROWS),
    lambda random: random.random(ROWS) < 0.2,
    lambda random: random.choice(answer, ROWS),
    lambda random: random.choice(["north", "south", "west"], ROWS),
    lambda random: random.integers(1, 6, ROWS),
    lambda random: random.integers(300, 850, ROWS),
    lambda random: random.random(ROWS).round(3),
    lambda random: random.uniform(0, 100, ROWS).round(1),
    lambda random: random.normal(size=ROWS),
    lambda random: np.where(random.random(ROWS) < 0.3, np.nan, random.exponential(size=ROWS)),
    lambda random: np.full(ROWS, 0.004),
    lambda random: np.full(ROWS, np.nan),
    lambda random: np.arange(ROWS),
]


SINGLE = "label", "positive", "split", "model_column", "repeat_column"


def figures(rows):
    outputs = [[None if a is None else a.tolist() for a in (o.predicted, o.scores)] for o in rows.batches[0].outputs]
    return rows.classes, rows.positive, rows.truth(), rows.models, outputs


def offered(message):
    """The options of each reading of a question."""
    for line in message.splitlines()[1:]:
        options = {}
        for name, *value in (each.split("\0") for each in "\0".join(["", *shlex.split(line, True)]).split("\0--")[1:]):
            name = name.replace("-", "_")
            options[name] = True if not value else value[0] if name in SINGLE else (*options.get(name, ()), *value)
        yield options


def with_unrelated_columns(read, seed, trials):
    """The reading before and after, or the question."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(TABLES[seed % len(TABLES)])
    before = figures(read(table, no_slices=True))
    for name in random.choice([name for name in FEATURES if name not in table], trials):
        wider = table.copy()
        wider.insert(int(random.integers(table.shape[1] + 1)), str(name), random.choice(VALUES)(random))
        try:
            yield wider, figures(read(wider, no_slices=True)) == before
        except ReportgenError as error:
            yield wider, str(error)


def test_an_unrelated_column_changes_no_figure_and_is_rarely_asked_about(read):
    outcomes = [outcome for seed in range(len(TABLES)) for outcome in with_unrelated_columns(read, seed, 15)]
    assert not [list(table) for table, same in outcomes if not same]
    questions = [said for _, said in outcomes if said is not True]
    assert all("the likeliest first" in said for said in questions), questions
    assert len(questions) < 0.03 * len(outcomes)


@pytest.mark.parametrize("second", [p2, share, 1 - p2, np.full(ROWS, 0.3)], ids=["good", "random", "reversed", "flat"])
@pytest.mark.parametrize(
    "names",
    [
        ("score_old", "score_new"),
        ("score_old", "score_rank_model"),
        ("y_score", "y_score_distilled"),
        ("y_score", "xgb_score"),
        ("prob_ce_loss", "prob_focal_loss"),
        ("old_risk", "new_risk"),
        ("reference_score", "candidate_score"),
        ("svm_prob", "dummy_prob"),
        ("pred_a", "pred_b"),
    ],
    ids="-".join,
)
def test_a_second_model_is_kept_however_useless(read, names, second):
    assert read({"y_true": y, names[0]: p, "age": age, names[1]: second}).names == list(names)


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"y_true": y, "lr_prob": p2, "svm_margin": margin}, ["lr_prob", "svm_margin"]),
        ({"y_true": y, "p0": q, "p1": p, "score_v2": p2}, ["model", "score_v2"]),
        ({"y_true": y, "on_time_prob": p, "credit_score": age * 10}, ["on_time_prob"]),
        ({"y_true": y, "y_pred": hard, "fraud_score": (p * 1000).round(3)}, ["fraud_score"]),
        ({"y_true": y, "score": p, "score_rank": p.argsort().argsort(), "score_upper": p**0.5}, ["score"]),
        ({"target": y, "score": p, "is_gold": flag}, ["score"]),
        ({"target": y, "label": hard, "score": p}, ["score"]),
        ({"y_true": y, "prob": p, "score": age + 20 * y}, ["prob"]),
        ({"y_true": y, "score_old": p, "credit_score": share}, ["score_old"]),
        ({"y_test": y, "first": p, "sample_weight": share}, ["first"]),
        ({"gold": pet, "output": guess}, ["output"]),
        ({"target": y, "xgb.default.pred": p, "rf.woe": p2, "pred.lr": p3}, ["xgb.default.pred", "rf.woe", "pred.lr"]),
        ({"y_true": y, "y_pred": hard, "confidence": np.full(ROWS, 80)}, ["y_pred"]),
    ],
)
def test_values_settle_what_names_leave_open(read, columns, names):
    assert read(columns).names == names


def test_predictions_for_another_target_are_no_model(read):
    columns = {"true_3c": kind, "true_2c": kind // 2, "pred_3c_svm": ranked[:, 0], "pred_2c_svm": ranked[:, 0] // 2}
    assert read(columns, label="true_3c").names == ["pred_3c_svm"]


def test_what_is_passed_over_is_named(read):
    said = read({"y_true": y, "y_score": p, "baseline_risk": share, "agent_assigned": flag, "age": age}).said
    assert "score: 'baseline_risk'" in said
    assert "prediction: 'agent_assigned'" in said


@pytest.mark.parametrize(
    ("columns", "likeliest"),
    [
        ({"class": fate[flag], "has survived": y, "score": p}, ["score"]),
        ({"y_true": y, "y_prob": p, "rain_prob": share}, ["y_prob"]),
        ({"y_true": y, "score": age, "fraud_prob": p}, ["fraud_prob"]),
        ({"y_true": y, "y_prob": p, "wide_prob": p2}, ["y_prob", "wide_prob"]),
        ({"y_true": y, "lgb": p, "xgb": p2, "cat": p3}, ["lgb", "xgb", "cat"]),
        ({"y_true": y, "lgb": p, "xgb": p2, "ratio": share}, ["lgb", "xgb"]),
        ({"y_true": y, "gpt4_label": hard, "sonnet_label": hard2}, ["gpt4_label", "sonnet_label"]),
        ({"gold": y, "vader": hard, "score": surety}, ["score"]),
        ({"night": flag, "true_positive": y, "score": p}, ["score"]),
        ({"y_true": y, "score_0": 5 * share - margin / 2, "score_1": 5 * share + margin / 2}, ["score"]),
        ({"y_test": y, "first": p, "second": p2, "age": age}, ["first", "second"]),
        ({"obs": y, "0": q, "1": p, "rain_prob": share}, ["model"]),
        ({"y_true": y, "p0": q, "p1": p, "score": share, "price": age}, ["model"]),
    ],
)
def test_each_reading_of_a_question_can_be_pasted_and_the_first_is_right(read, refusal, columns, likeliest):
    readings = [read(columns, **options) for options in offered(refusal(columns)) if "model" not in options]
    assert len(readings) > 1
    assert (readings[0].names, readings[0].truth()) == (likeliest, y.astype(str).tolist())


@pytest.mark.parametrize(
    ("columns", "likeliest"),
    [
        ({"default": y, "pd": p, "owner": flag, "grade": pet, "age": age}, "default"),
        ({"owner": flag, "age": age, "animal": pet}, "animal"),
        ({"label": y, "pred": hard, "obs": range(ROWS)}, "label"),
        ({"target_x": y, "target_y": p}, "target_x"),
        ({"home": pet, "away": guess, "prob1": p, "prob1_outcome": y}, "prob1_outcome"),
        (
            {"Correct Answer": pet, "LLM Output": [f"Text {at}" for at in range(ROWS)], "Extracted": guess},
            "Correct Answer",
        ),
        ({"is_calm": share > 0.5, "calm_score": share, "won": y, "rf_predicted": hard}, "won"),
        ({"class": pet, "status": fate[y], "prediction": fate[hard]}, "status"),
        ({"target": np.array(["Ann", "Bob"])[flag], "stance": fate[y], "pred": fate[hard]}, "stance"),
    ],
)
def test_where_no_name_marks_the_truth_the_likeliest_columns_are_offered(refusal, columns, likeliest):
    assert shlex.split(refusal(columns).splitlines()[1], comments=True) == ["--label", likeliest]


@pytest.mark.parametrize("seed", range(12))
def test_association_is_kruskal_wallis_for_scores_and_pearson_for_classes(seed):
    random = np.random.default_rng(seed)
    score = (random.normal(size=ROWS) + kind * seed / 15).round(1)
    said = np.where(random.random(ROWS) < seed / 25, kind, random.integers(3, size=ROWS))
    truth, *outputs = (Column("", "", None, 0, pa.array(values), False, {}) for values in (kind, score, said))
    ranks = stats.kruskal(*(score[kind == at] for at in range(3))).statistic * ROWS / (ROWS - 1)
    table = stats.chi2_contingency(pd.crosstab(said, kind)).statistic
    for column, statistic, degrees, most in zip(outputs, (ranks, table), (2, 4), (1, 2), strict=True):
        is_beyond_chance = stats.chi2.sf(statistic, degrees) < stats.norm.sf(3.5)
        expected = ((statistic - degrees) / ROWS / most) ** 0.5 if is_beyond_chance else 0
        assert evidence.association(Output.lone(column, is_score=most == 1), truth) == pytest.approx(expected)


CELLS = {"true_positive": y * hard, "false_positive": (1 - y) * hard, "true_negative": (1 - y) * (1 - hard)}
RIGHT = (y == hard) * 1


@pytest.mark.parametrize("truth", ["target", "is_fraud"])
@pytest.mark.parametrize("output", [{"pred": hard}, {"score": p}, {"score": p, "pred": hard}], ids="-".join)
@pytest.mark.parametrize(
    "flags",
    [
        CELLS,
        {"is_true_positive": y * hard == 1},
        {"true_pos": y * hard},
        {"actual_caught": y * hard},
        {"wrong": 1 - RIGHT},
    ],
    ids="-".join,
)
def test_a_flag_made_from_the_truth_and_an_output_is_not_the_truth(read, truth, output, flags):
    rows = read({**flags, truth: y, **output})
    assert (rows.input.columns["label"], rows.names) == ((truth,), list(output)[:1])


@pytest.mark.parametrize("said", [y * hard, y | hard], ids=["no false positives", "no false negatives"])
def test_flags_of_a_model_that_errs_one_way_are_not_the_truth(read, said):
    rows = read({"target": y, "pred": said, "true_positive": y * said, "correct": y == said})
    assert (rows.truth(), rows.predicted()) == (y.astype(str).tolist(), said.astype(str).tolist())


@pytest.mark.parametrize("truth", ["churn", "is_match", "correct"])
def test_a_perfect_model_makes_no_flag_of_its_truth(refusal, truth):
    assert f"--label {truth} " in refusal({truth: y, "pred": y, "score": (y + share) / 2, "risky": hard})


@pytest.mark.parametrize(
    "extra",
    [
        {"true_pred": RIGHT},
        {"score": RIGHT},
        {"gold_prob": np.where(y, p, q)},
        {"label_prob": np.where(y, p, q)},
        {"score": age - 20},
        {"score": np.where(y, 1, 4) + flag},
    ],
    ids=["flag", "mark", "gold", "label", "votes", "stars"],
)
@pytest.mark.parametrize("options", [{}, {"prediction": ("pred",)}], ids=["unasked", "asked"])
def test_what_is_no_output_is_named_and_left_out_beside_a_prediction(read, extra, options):
    rows = read({"label": y, "pred": hard, **extra}, **options)
    assert [(model.name, model.scale) for model in rows.models] == [("pred", None)]
    assert f": '{next(iter(extra))}'" in rows.said


def test_points_that_go_with_the_prediction_are_its_score(read):
    points, overruled = (p * 100).round(), np.where(np.arange(ROWS) % 20, hard, 1 - hard)
    assert read({"label": y, "pred": overruled, "score": points}).scores().tolist() == points.tolist()


@pytest.mark.parametrize(("true", "said"), [(pet, guess), (answer[y], answer[hard])], ids=["three", "two"])
def test_a_judge_s_mark_is_no_score(read, true, said):
    rows = read({"expected": true, "output": said, "score": (true == said) * 1})
    assert (rows.truth(), rows.predicted(), rows.models[0].scale) == (true.tolist(), said.tolist(), None)


@pytest.mark.parametrize("stem", ["", "_label", "_intent"])
@pytest.mark.parametrize("extra", [{}, {"confidence": probabilities.max(axis=1)}], ids=["alone", "confidence"])
def test_expected_beside_actual_is_asked_about_and_both_readings_work(read, refusal, stem, extra):
    columns = {f"actual{stem}": guess, f"expected{stem}": pet, **extra}
    first, second = (read(columns, **options) for options in offered(refusal(columns)))
    assert (first.truth(), first.predicted()) == (second.predicted(), second.truth()) == (pet.tolist(), guess.tolist())


@pytest.mark.parametrize(
    "columns",
    [
        {"expected_output": fate[y], "actual_output": fate[hard]},
        {"expected_class": fate[y], "actual_class": fate[hard], "score": p},
        {"actual_class": fate[y], "expected_class": fate[hard], "score": p},
        {"actual": fate[y], "expected": fate[flag], "predicted": fate[hard]},
    ],
    ids="-".join,
)
def test_the_outputs_show_which_column_is_the_truth(read, columns):
    rows = read(columns)
    assert (len(rows.models), rows.truth(), rows.predicted()) == (1, fate[y].tolist(), fate[hard].tolist())


@pytest.mark.parametrize(
    "columns",
    [
        {"label": kind, "label_name": pet, "pred": ranked[:, 0], "pred_name": guess, **per_class("prob_{}")},
        {"true_label": pet, "top1_label": guess, "top1_prob": descending[:, 0], "top2_label": PETS[ranked[:, 1]]},
        {
            "y": pet,
            "pred_1": guess,
            "prob_1": descending[:, 0],
            "pred_2": PETS[ranked[:, 1]],
            "prob_2": descending[:, 1],
        },
    ],
    ids=["numbers and names", "top", "ranks"],
)
def test_a_model_that_is_written_at_length_is_one_model(read, columns):
    rows = read(columns)
    assert (len(rows.models), rows.truth(), rows.predicted()) == (1, pet.tolist(), guess.tolist())
    assert rows.models[0].scale


def test_a_learning_rate_is_no_score(read):
    assert read({"y_true": y, "y_prob": p, "lr": np.array([0.001, 0.01])[flag]}).names == ["y_prob"]


@pytest.mark.parametrize(
    ("columns", "likeliest"),
    [
        ({"noisy_label": np.where(share < 0.2, 1 - y, y), "clean_label": y, "pred": hard}, {"label": "clean_label"}),
        ({"true_a": y, "true_b": flag, "score_a": p, "score_b": p2}, {"multilabel": True, "label": "true_*"}),
    ],
)
def test_multilabel_comes_first_only_where_each_flag_has_an_output(refusal, columns, likeliest):
    assert next(offered(refusal(columns))) == likeliest


def test_a_flag_for_each_class_is_offered_as_labels(read, refusal):
    columns = per_class("is_{}", np.eye(3, dtype=int)[kind]) | per_class("prob_{}")
    assert np.array_equal(read(columns, **next(offered(refusal(columns)))).scores(), probabilities)


@pytest.mark.parametrize(
    "models",
    [
        {"oof_lgb": p, "oof_xgb": p2, "oof_cat": p3},
        {"oof_lgb": p, "oof_useless": share},
        {"lgb_oof": p, "xgb_oof": p2, "tabnet_oof": p3},
        {"gpt4o": (p3 > 0.5) * 1, "claude": hard, "llama3_70b": hard2},
        {"gpt4_output": hard, "deepseek_output": hard2},
    ],
    ids="-".join,
)
def test_a_model_is_known_by_its_stem_or_its_company(read, models):
    assert read({"id": range(ROWS), "human_label": y, **models}, label="human_label").names == list(models)


def test_what_is_made_from_bare_models_is_none(read):
    assert len(read({"y": y, "oof_lgb": p, "oof_xgb": p2, "oof_std": abs(p - p2) / 2}).models) == 2
    assert len(read({"y": y, "claude": hard, "llama": hard2, "tp": y * hard}).models) == 2


def test_no_model_is_fitted_on_a_model_s_own_output(read, refusal):
    assert read({"click": y, "pctr": p, "position": kind}, label="click").names == ["pctr"]
    chance = np.random.default_rng(0).random(1000)
    drawn = np.random.default_rng(1).binomial(1, chance)
    assert next(offered(refusal({"target": drawn, "acme": chance, "position": np.arange(1000) % 7}))) == {
        "score": ("acme",)
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"is_fraud": y, "p_legit": q, "p_fraud": p},
        {"Churn": answer[y], "prob_churn": p, "prob_stay": q},
        {"Churn": answer[y], "prob_no_churn": q, "prob_churn": p},
    ],
    ids="-".join,
)
def test_of_two_scores_the_one_that_repeats_the_truth_s_name_is_the_event_s(read, columns):
    rows = read(columns)
    assert [label == rows.positive_class for label in rows.truth()] == (y == 1).tolist()
    assert (len(rows.models), rows.scores().tolist()) == (1, p.tolist())


def test_a_score_that_falls_with_the_rarer_class_is_asked_about(read, refusal):
    columns = {"diagnosis": np.array(["B", "M"])[y], "prob_benign": q}
    rows = read(columns, **next(offered(refusal(columns))))
    assert (rows.positive_class, rows.scores()) == ("M", pytest.approx(p))


@pytest.mark.parametrize(("truth", "score"), [("bad", "p_good"), ("died", "survival_prob"), ("is_fake", "prob_real")])
def test_a_score_for_the_opposite_outcome_is_asked_about(read, refusal, truth, score):
    turned, kept = (read({truth: y, score: q}, **options) for options in offered(refusal({truth: y, score: q})))
    assert turned.positive_class == kept.positive_class == "1"
    assert (turned.scores(), kept.scores()) == (pytest.approx(p), pytest.approx(q))
    assert read({truth: y, f"prob_{truth}": q}).scores() == pytest.approx(q)


def test_the_offered_binding_gives_every_class_its_own_column(read, refusal):
    columns = {"label": kind, **per_class("prob_{}")}
    (options,) = offered(refusal(columns))
    assert np.array_equal(read(columns, **options).scores(), probabilities)


@pytest.mark.parametrize("truth", [y, y == 1], ids=["digits", "words"])
def test_raw_answers_in_another_spelling_of_true_are_not_all_wrong(read, refusal, truth):
    columns = {"label": truth, "prediction": np.array(["No.", "**Yes**"])[hard]}
    (options,) = offered(refusal(columns, free_text=True))
    rows = read(columns, free_text=True, **options)
    assert [label == rows.positive_class for label in rows.predicted()] == (hard == 1).tolist()


@pytest.mark.parametrize("option", ["label", "score", "prediction"])
def test_a_column_that_two_options_name_is_not_said_to_be_missing(refusal, option):
    message = refusal({"y_true": y, "y_score": p, "w": y + 1}, weight="w", **{option: "w"})
    assert f"both --{option} and --weight" in message


def test_of_two_columns_under_unknown_names_the_first_is_offered_first_as_the_truth(refusal):
    message = refusal({"aktual": y, "prediksi": (p > 0.5).astype(int)})
    assert [options["label"] for options in offered(message)] == ["aktual", "prediksi"]


def test_a_confidence_marks_its_prediction_and_not_the_truth(read):
    rows = read({"Category": pet, "Judge": guess, "Judge_confidence": probabilities.max(axis=1)})
    assert (rows.truth(), rows.predicted()) == (pet.tolist(), guess.tolist())


def test_probabilities_that_are_all_0_or_1_are_one_model(read):
    one_hot = np.eye(3, dtype=int)[ranked[:, 0]]
    rows = read({"target": kind, **{f"prediction_{at}": one_hot[:, at] for at in range(3)}})
    assert (len(rows.models), rows.scores().tolist()) == (1, one_hot.tolist())


def test_a_latency_beside_predictions_of_many_classes_is_no_model(read):
    rows = read({"label": pet, "gpt_4o_prediction": guess, "time-gemini-2.0-flash": share / 4})
    assert rows.names == ["gpt_4o_prediction"]


def test_a_column_of_the_classes_that_is_not_used_is_named(read):
    assert (
        "prediction: 'phase_two'" in read({"y_true": pet, "y_pred": guess, "phase_two": PETS[ranked[:, 1]][::-1]}).said
    )


def test_a_model_that_is_wrong_on_every_row_is_not_offered_a_renaming(read):
    rows = read({"y_true": ["unsafe"] * 10, "y_pred": ["safe"] * 10})
    assert (rows.truth(), rows.predicted()) == (["unsafe"] * 10, ["safe"] * 10)


@pytest.mark.parametrize(("truth", "event"), [({"churn": y}, "1"), ({"status": fate[y]}, "churn")])
def test_a_score_for_the_negated_event_is_the_other_class_s(read, truth, event):
    assert read({**truth, "p_not_churn": q}, positive=event).scores() == pytest.approx(p)


def test_a_column_that_holds_the_threshold_scores_no_class(read):
    rows = read({"y_true": y, "y_pred": hard, "anomaly_score": 3 * p, "threshold": np.full(ROWS, 1.5)})
    assert rows.input.columns["score"] == ("anomaly_score",)


def test_predictions_in_words_and_as_numbers_are_one_model(read):
    said = {"text": hard, "speech": hard2}
    columns = {
        f"{name}_pred{end}": own for name in said for end, own in [("", answer[said[name]]), ("_coded", said[name])]
    }
    assert len(read({"y_true": y, **columns}).models) == 2


@pytest.mark.parametrize(
    "second",
    [{"bert": pet}, {"crowd_prediction": np.where(np.arange(ROWS) % 50, age.astype(str), "cat")}],
    ids=["flawless", "hopeless"],
)
def test_a_model_that_is_always_or_never_right_is_not_lost(read, second):
    first = "svm" if "bert" in second else "our_prediction"
    assert read({"y_true": pet, first: guess, **second}).names == [first, *second]


@pytest.mark.parametrize(
    "columns",
    [
        {"obs": np.arange(ROWS), "churn": y, "predicted": hard},
        {"churn": y, "pred": hard, "actual": np.arange(ROWS) % 60},
    ],
    ids=["a row counter", "an amount"],
)
def test_a_column_that_is_only_called_like_the_truth_is_asked_about(read, columns):
    with pytest.raises(ReportgenError, match="--label churn"):
        read(columns)


def test_a_model_s_target_is_not_the_truth(read):
    assert read({"churn": y, "model_target": hard, "xgb_prob": p}).input.columns["label"] == ("churn",)


def test_a_row_counter_is_not_preferred_to_three_classes(read):
    with pytest.raises(ReportgenError, match="could each hold"):
        read({"obs": np.arange(ROWS), "target": np.arange(ROWS) % 3, "prob": p})


def test_a_runner_up_is_not_the_truth(read):
    second = np.where(guess == "cat", "dog", "cat")
    assert read({"intent": pet, "predicted": guess, "top2_label": second}).input.columns["label"] == ("intent",)


@pytest.mark.parametrize(("truth", "answer"), [("expected", "output"), ("gold", "label")])
def test_numbered_classes_beside_an_answer_and_its_confidence(read, truth, answer):
    numbers = {name: np.unique(own, return_inverse=True)[1] for name, own in [(truth, pet), (answer, guess)]}
    found = read({**numbers, "score": 0.5 + p / 2, "upsell": np.tile(["no", "yes"], ROWS // 2)}).input.columns
    assert (found["label"], found["prediction"]) == ((truth,), (answer,))
