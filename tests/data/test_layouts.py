import json

import numpy as np
import pandas as pd
import pytest

from reportgen.infer.questions import NoPredictions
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
    in_cells,
    kind,
    logits,
    margin,
    others,
    p,
    p2,
    per_class,
    pet,
    probabilities,
    q,
    ranked,
    share,
    surety,
    y,
)

BINARY = {
    "tidymodels": {".pred_stay": q, ".pred_churn": p, ".pred_class": fate[hard], "status": fate[y]},
    "caret": {"pred": fate[hard], "obs": fate[y], "churn": p, "stay": q, "rowIndex": range(ROWS), "Resample": flag},
    "mlr3": {"row_ids": range(ROWS), "truth": answer[y], "response": answer[hard], "prob.yes": p, "prob.no": q},
    "h2o": {"predict": hard, "p0": q, "p1": p, "target": y},
    "pycaret": {"sex": flag, "age": age, "Purchase": y, "prediction_label": hard, "prediction_score": surety},
    "spark": {"label": y, "probability": in_cells(np.c_[q, p]), "prediction": hard * 1.0},
    "weka": {
        "inst#": range(ROWS),
        "actual": np.array(["1:no", "2:yes"])[y],
        "predicted": np.array(["1:no", "2:yes"])[hard],
        "error": np.where(y == hard, "", "+"),
        "prediction": surety,
    },
    "knime": {"member": flag, "late": y, "P (late=1)": p, "P (late=0)": q, "Prediction (late)": hard},
    "sas": {"F_BAD": y, "I_BAD": hard, "U_BAD": hard, "P_BAD1": p, "P_BAD0": q, "V_BAD1": p2, "V_BAD0": 1 - p2},
    "azure": {"age": age, "renewed": answer[y], "Scored Labels": answer[hard], "Scored Probabilities": p},
    "datarobot": {"churn": y, "new": flag, "churn_1_PREDICTION": p, "churn_0_PREDICTION": q, "churn_PREDICTION": hard},
    "ludwig": {
        "churn": y == 1,
        "churn_predictions": hard == 1,
        "churn_probabilities_False": q,
        "churn_probabilities_True": p,
        "churn_probability": surety,
    },
    "openml": {"fold": flag, "confidence.churn": p, "confidence.stay": q, "prediction": fate[hard], "correct": fate[y]},
    "ml.net": {"Label": y, "Score": margin, "Probability": p, "Log-loss": np.abs(y - p), "Assigned": hard},
    "label beside groundtruth": {"label": hard, "probability": p, "groundtruth": y},
    "digits beside booleans": {"actual": y == 1, "predicted": hard, "prob_1": p},
    "confidence in percent": {"y_true": y, "y_pred": hard, "confidence": (surety * 100).round(4)},
    "prediction holds probabilities": {"target": y, "prediction": p},
    "role words inside": {"Actual_Churn": y, "OOF_p_churn": p, "is_new": flag},
    "camel case": {"yActual": y, "yPredict": p},
    "truth mentioned": {"churned": y, "churn_score": p, "premium": flag},
    "glm": {"response": y, "fitted": p, "age": age},
    "only two columns": {"default": y, "pd": p},
    "bare classes": {"0": q, "1": p, "survived": y, "age": age},
    "float classes": {"label": y * 1.0, "prob_0.0": q, "prob_1.0": p},
    "minus one": {"y": 2 * y - 1, "prob_-1": q, "prob_1": p},
    "punctuated classes": {"income": np.array(["<=50K", ">50K"])[y], "<=50K": q, ">50K": p},
    "names made safe by R": {"obs": np.array(["not spam", "spam"])[y], "not.spam": q, "spam": p},
    "class called error": {"level": np.array(["ok", "error"])[y], "prob_ok": q, "prob_error": p},
    "features that sound like scores": {"y_true": y, "y_score": p, "credit_score": age * 10, "mood_score": share},
    "pycaret 2": {"sex": flag, "Purchase": y, "Label": hard, "Score": surety},
    "pycaret 2 per class": {"Purchase": fate[y], "Label": fate[hard], "Score_stay": q, "Score_churn": p},
    "orange": {"left": answer[y], "Tree": answer[hard], "Tree (no)": q, "Tree (yes)": p},
    "snowflake": {"LABEL": y, "PREDICT_PROBA_0": q, "PREDICT_PROBA_1": p, "OUTPUT_LABEL": hard},
    "catboost": {"Label": y, "Probability:Class=0": q, "Probability:Class=1": p, "Class": hard},
    "jmp": {"Status": fate[y], "Prob[churn]": p, "Prob[stay]": q, "Most Likely Status": fate[hard]},
    "broom": {"am": y, ".fitted": p, ".resid": y - p, ".hat": share},
    "the class True": {"False": q, "True": p, "Transported": y == 1},
    "german": {"Tatsächlich": np.array(["Nein", "Ja"])[y], "Vorhersage": hard, "Wahrscheinlichkeit": p},
    "chinese": {"真实标签": y, "预测标签": hard, "预测概率": p},
    "tensors": {"label": [f"tensor({v})" for v in y], "prob": [f"tensor({v}, device='cuda:0')" for v in p]},
    "a verdict beside the truth": {"churn": y, "is_correct": y == hard, "pred": hard, "prob": p},
    "cells of the matrix": {"churn": y, "prob": p, "outcome": np.array(["TN", "FP", "FN", "TP"])[2 * y + hard]},
    "flagged": {"is_fraud": y, "risk_score": p, "flagged": hard},
    "bounds": {"outcome": y, "pred": p, "pred_lower": p * share, "pred_upper": p**share, "pred_fold": kind},
    "the true class's score": {"label": y, "prob": p, "true_class_prob": np.where(y, p, q)},
    "another target": {"churn": y, "churn_prob": p, "upsell": age, "upsell_prob": p2},
    "digits among booleans": {"y": [bool(v) if at % 2 else v for at, v in enumerate(y)], "pred": hard, "score": p},
    "bookkeeping": {"label": y, "score": p, "prediction_date": "2024-01-01", "prediction_id": range(ROWS)},
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_layouts(read, write, name):
    rows = read(write(BINARY[name]))
    assert len(rows.models) == 1
    assert [label == rows.positive_class for label in rows.truth()] == (y == 1).tolist()
    assert rows.scores() == pytest.approx(p, abs=1e-12)
    if rows.models[0].has_predictions:
        assert [label == rows.positive_class for label in rows.predicted()] == (hard == 1).tolist()


MULTICLASS = {
    "rapidminer": {"pet": pet, "prediction(pet)": guess, **per_class("confidence({})")},
    "autogluon": {**per_class("{}"), "species": pet},
    "pycaret": {"age": age, "pet": pet, "prediction_label": guess, **per_class("prediction_score_{}")},
    "azure": {"pet": pet, "Scored Labels": guess, **per_class("Scored Probabilities_{}")},
    "datarobot": {"pet": pet, "pet_PREDICTION": guess, **per_class("pet_{}_PREDICTION")},
    "sas": {"F_pet": pet, "I_pet": guess, **per_class("P_pet{}")},
    "ludwig": {
        "pet": pet,
        "pet_predictions": guess,
        "pet_probabilities": in_cells(probabilities[:, ::-1]),
        "pet_probability": probabilities.max(axis=1),
        **per_class("pet_probabilities_{}"),
    },
    "spark": {"label": kind, "rawPrediction": in_cells(logits), "probability": in_cells(probabilities)},
    "logits too": {"y": pet, **per_class("logit_{}", logits), **per_class("prob_{}")},
    "orange": {"pet": pet, "Forest": guess, **per_class("Forest ({})")},
    "numpy's repr": {"y": kind, "proba": [f"array({row}, dtype=float64)" for row in probabilities.tolist()]},
    "numpy scalars": {"y": kind, "proba": [str(list(row)) for row in probabilities]},
    "runners-up": {"y": pet, "pred_1": guess, "pred_2": PETS[ranked[:, 1]], **per_class("p_{}")},
    "padded numbers": {"y": kind, **per_class("p{:02}", classes=range(3))},
}


@pytest.mark.parametrize("name", MULTICLASS)
def test_multiclass_layouts(read, write, name):
    rows = read(write(MULTICLASS[name]))
    assert [model.scale for model in rows.models] == ["probability"]
    assert [rows.classes.index(label) for label in rows.truth()] == kind.tolist()
    assert rows.scores() == pytest.approx(probabilities, abs=1e-15)


BY_NAME = {
    "records": lambda names, scores: {"probs": [{"prob": s, "label": n} for n, s in zip(names, scores, strict=True)]},
    "mapping": lambda names, scores: {"output": dict(zip(names, scores, strict=True))},
    "two lists": lambda names, scores: {"predicted_pet": {"classes": names, "scores": scores}},
    "two columns": lambda names, scores: {"labels": names, "scores": scores},
}


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("name", BY_NAME)
def test_scores_that_each_row_names_and_sorts(read, write, name, form):
    cells = map(BY_NAME[name], PETS[ranked].tolist(), descending.tolist())
    records = [{"pet": label, **cell} for label, cell in zip(pet.tolist(), cells, strict=True)]
    frame = pd.DataFrame(records)
    content = {"jsonl": "\n".join(map(json.dumps, records)), "parquet": frame.to_parquet(), "csv": frame.to_csv()}
    rows = read(write(content[form]), label="pet")
    assert (len(rows.models), rows.truth()) == (1, pet.tolist())
    assert np.array_equal(rows.scores(), probabilities)


def test_a_ranking_is_not_bound_by_position(read, refusal, write):
    assert "Cannot read 'predictions'" in refusal(write({"label": kind, "predictions": in_cells(ranked)}))
    columns = {"label": kind, "pred": ranked[:, 0], "topk_probs": in_cells(descending)}
    assert read(write(columns)).models[0].scale is None
    assert np.array_equal(read(write(columns | {"topk_indices": in_cells(ranked)})).scores(), probabilities)


@pytest.mark.parametrize(
    "columns",
    [
        {"human_label": pet, "gpt4_label": guess},
        {"reference": pet, "hypothesis": guess},
        {"text": [f"text {at}" for at in range(ROWS)], "label": pet, "vader": guess},
        {"Y": pet, "Ŷ": guess},
    ],
)
def test_predictions_under_free_names(read, write, columns):
    rows = read(write(columns))
    assert (rows.truth(), rows.predicted()) == (pet.tolist(), guess.tolist())


def test_a_perfect_model_keeps_its_truth(read, write):
    assert read(write({"age": age, "label": hard, "p0": q, "p1": p})).input.columns["label"] == ("label",)


def test_the_predictions_show_that_a_score_is_the_commoner_class_s(read, write):
    path = write({"status": fate[y], "Scored Labels": fate[hard], "Scored Probabilities": q})
    rows = read(path)
    assert (rows.positive_class, rows.scores().tolist()) == ("churn", p.tolist())
    assert "scores 'stay'" in rows.said
    assert read(path, positive="churn").scores().tolist() == p.tolist()
    assert read(path, class_score=("churn=Scored Probabilities",)).scores().tolist() == q.tolist()


@pytest.mark.parametrize("name", ["Freq", "customers"])
def test_a_table_of_counts_is_not_read_as_one_example_a_row(read, refusal, write, name):
    path = write(
        pd.DataFrame({"actual": pet, "predicted": guess}).value_counts().reset_index(name=name).to_dict("list")
    )
    assert f"--count {name}" in refusal(path)
    assert (read(path, count=name).input.rows, read(path, slice=(name,)).input.rows) == (ROWS, 9)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"y": y, "score": p, "n": age}, "whatever 'n' says"),
        ({"y": y, "score": p, "split": np.array(["train", "test"])[flag]}, "only show overfitting"),
        ({"y": np.r_[y, y], "score": np.r_[p, p2], "model": np.repeat(["a", "b"], ROWS)}, "stacks 2 models"),
        ({"y": y, "score": p, "stacked": p2}, "Not taken for a model's score: 'stacked'"),
    ],
)
def test_columns_that_cast_doubt_are_named(read, write, columns, words):
    assert words in read(write(columns)).said


def test_a_car_s_model_casts_no_doubt(read, write):
    assert "stack" not in read(write({"y": y, "score": p, "model": np.repeat(["a", "b"], ROWS // 2)})).said


def test_an_array_of_probabilities_is_in_the_order_of_the_sorted_classes(read, refusal):
    rows = read({"y_true": pet, "y_pred": guess, "y_score": probabilities})
    assert np.array_equal(rows.scores(), probabilities)
    assert "in the order 'cat', 'dog' and 'fox'" in rows.said
    reversed_order = {"y_true": pet, "y_pred": guess, "y_score": probabilities[:, ::-1]}
    assert "contradict" in refusal(reversed_order)
    by_hand = read(reversed_order, class_score=("cat=y_score[2]", "dog=y_score[1]", "fox=y_score[0]"))
    assert np.array_equal(by_hand.scores(), probabilities)


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"label": y, "score_old": p, "score_new": p2}, ["score_old", "score_new"]),
        ({"label": y, "score_1": p, "score_2": p2}, ["score_1", "score_2"]),
        ({"label": y, "score_0": p, "score_1": p2}, ["score_0", "score_1"]),
        ({"label": y, "score": p, "score_v2": p2}, ["score", "score_v2"]),
        ({"label": y, "pred_fold0": p, "pred_fold1": p2}, ["pred_fold0", "pred_fold1"]),
        ({"label": y, "age": age, "logreg": p, "random_forest": p2}, ["logreg", "random_forest"]),
        ({"y_test": y, "first": p, "second": p2}, ["first", "second"]),
        ({"y": y, "pred_b": hard2, "pred_a": hard, "prob_a": p, "prob_b": p2}, ["prob_b", "prob_a"]),
    ],
)
def test_several_models(read, write, columns, names):
    rows = read(write(columns))
    assert rows.names == names
    for at, name in enumerate(names):
        assert rows.scores(at).tolist() == columns[name].tolist()
        if rows.models[at].has_predictions:
            assert rows.predicted(at) == [str(int(score >= 0.5)) for score in columns[name]]


def test_a_frame_of_probabilities_is_bound_by_its_column_names(read):
    rows = read({"label": pet, "score": pd.DataFrame(per_class("{}"))}, label="label", score=("score",))
    assert rows.names == ["score"]
    assert np.array_equal(rows.scores(), probabilities)


def test_a_matrix_of_labels_is_not_a_class(refusal):
    assert "--multilabel" in refusal({"label": 1 - np.eye(3)[kind], "score": probabilities})


def test_a_model_may_be_named_like_a_class(read):
    rows = read({"label": np.array(["a", "b"])[y], "score_a": p, "score_b": p2}, score=("a=score_a", "b=score_b"))
    assert rows.scores(0).tolist() == p.tolist()


def test_patterns_and_names(read, write):
    path = write({"y": pet, **per_class("old_{}"), **per_class("new_{}", others)})
    assert read(path).names == ["old", "new"]
    rows = read(path, score=("challenger=new_*", "old_*"))
    assert rows.names == ["challenger", "old"]
    assert rows.scores(0) == pytest.approx(others)


def test_a_named_score_takes_only_its_own_prediction(read, write):
    path = write({"y_true": y, "y_pred": hard, "y_score": p, "lab": p2})
    assert read(path, score=("y_score",)).models[0].has_predictions
    assert not read(path, score=("lab",)).models[0].has_predictions
    assert read(path, score=("lab",), prediction=("y_pred",)).models[0].has_predictions


def test_options_take_names_with_equals_signs(read, write):
    assert read(write(BINARY["knime"]), score=("P (late=1)",)).scores().tolist() == p.tolist()
    path = write({"y": np.array(["<=50K", ">50K"])[y], "a": q, "b": p})
    assert read(path, class_score=("<=50K=a", ">50K=b")).scores().tolist() == p.tolist()


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"y": kind, **per_class("prediction_{}")}, ["prediction_cat", "--class-score"]),
        ({"y": kind + 1, **per_class("p{}", classes=range(3))}, ["p0", "--class-score"]),
        ({"y": y + 1, "p0": q, "p1": p}, ["p0", "--class-score"]),
        ({"Purchase": y, "label": hard, "score": surety}, ["'Purchase' and 'label'", "--label"]),
        ({"class": kind + 1, "survived": y, "y_pred": hard}, ["'survived' and 'class'", "--label"]),
        ({"left": y, "premium": flag, "score": p}, ["'left' and 'premium'", "--label"]),
        ({"Expected": pet, "Actual": guess}, ["'Expected' and 'Actual'", "--label"]),
        ({"true_a": y, "true_b": flag, "score_a": p, "score_b": p2}, ["--multilabel"]),
        ({"y_true": margin, "y_pred": margin + share}, ["continuous", "classifiers"]),
        ({"price": age * 1000 + kind, "prediction": margin * 1e4}, ["continuous", "classifiers"]),
        ({"y_true": pet, "y_pred": kind}, ["no class in common", "'cat'", "'0'"]),
        ({"y_true": y, "y_pred": 2 * hard - 1}, ["number the classes differently", "'-1'"]),
        ({"y_true": kind, "y_pred": ranked[:, 0] + 1}, ["number the classes differently", "'3'"]),
        ({"y_true": [f"{5 * k:02}" for k in kind], "y_pred": 5 * kind}, ["number the classes differently", "'05'"]),
        ({"y_true": y, "confidence": surety}, ["confidence in a predicted class", "--prediction", "--score"]),
        ({"churn": y, "label": (p > 0.3) * 1, "score": p}, ["'churn' and 'label'", "--label"]),
        ({"Species": pet, "class": guess, **per_class("posterior.{}")}, ["'Species' and 'class'", "--label"]),
        ({"category": pet, "label": guess}, ["'category'", "'label'", "--label"]),
        ({"left_x": y, "left_y": hard}, ["--label left_x", "--label left_y"]),
        ({"actual": ["a", "b"], "a": [30, 4], "b": [9, 80]}, ["confusion matrix", "--count"]),
        ({"id": range(ROWS), "score": p}, ["--join"]),
        ({"y_true": pet, "y_score": p}, ["one score", "'fox'"]),
    ],
)
def test_where_two_readings_remain_or_none_it_stops(refusal, write, columns, words):
    message = refusal(write(columns))
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"label": "y_tru"}, ["Did you mean 'y_true'"]),
        ({"score": ("a=y_scor",)}, ["--score", "Did you mean 'y_score'"]),
        ({"score": ("y_true",), "label": "y_true"}, ["true classes"]),
        ({"score": ("pet",)}, ["--prediction"]),
        ({"prediction": ("y_score",)}, ["--score"]),
        ({"score": ("a=y_score", "a=other")}, ["Two models"]),
        ({"class_score": ("y_score",)}, ["CLASS=COL"]),
        ({"class_score": ("2=y_score",)}, ["no class '2'"]),
        ({"weight": "other", "count": "other"}, ["both"]),
    ],
)
def test_mistaken_options(refusal, write, options, words):
    message = refusal(write({"y_true": y, "y_score": p, "other": p2, "pet": pet}), **options)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "features",
    [
        {"credit_score": age * 10, "member": flag, "ratio": share, "pet_cat": kind == 0},
        {"0": logits[:, 0], "1": logits[:, 1]},
        {"0": logits[:, 0], "1": share, "2": age},
        {"tree_cover": share, "response_rate": p2, "p_value": q},
    ],
)
def test_features_are_not_predictions(read, write, features):
    with pytest.raises(NoPredictions):
        read(write({**features, "target": y}))


def test_a_target_among_features_must_be_named(refusal, write):
    assert "--label" in refusal(write({"species": pet, "sex": flag, "ratio": share}))


def test_a_model_whose_scores_are_all_0_or_1_is_still_a_model(read, write):
    assert read(write({"y_true": y, "score_old": p, "score_new": hard2 * 1.0})).names == ["score_old", "score_new"]


def test_models_from_two_options_are_in_column_order(read, write):
    table = write({"y_true": y, "rule": hard, "risk": p2})
    assert read(table, prediction=("old=rule",), score=("new=risk",)).names == ["old", "new"]


def test_a_column_that_marks_right_answers_is_not_taken_for_the_truth(read, write):
    table = write({"churned": y, "score": p, "outcome": np.where(y == hard, "correct", "wrong")})
    assert read(table).input.columns["label"] == ("churned",)


@pytest.mark.parametrize(("spelling", "positive"), [(("ja", "nein"), "nein"), (("WAHR", "FALSCH"), "WAHR")])
def test_only_a_spelling_of_true_beats_the_rarer_class(read, write, spelling, positive):
    assert read(write({"y_true": np.array(spelling)[y], "y_score": p})).positive_class == positive


def test_a_pattern_keeps_its_numbered_classes_where_the_labels_show_only_two(read):
    logits = np.random.default_rng(0).normal(size=(len(y), 4))
    rows = read({"y": y, **{f"out_{at}": each for at, each in enumerate(logits.T)}}, label="y", score=("out_*",))
    assert rows.classes == ("0", "1", "2", "3")
    assert rows.scores() == pytest.approx(logits)
