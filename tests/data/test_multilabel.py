import numpy as np
import pandas as pd
import pytest

from tests.data.test_roles import offered

TRUE = [[True, True, False], [False, False, False], [False, False, True], [True, False, False]]
SAID = [[True, False, False], [False, False, False], [False, True, True], [False, False, False]]
SCORES = np.array([[0.9, 0.4, 0.1], [0.2, 0.1, 0.3], [0.1, 0.6, 0.8], [0.4, 0.2, 0.2]])


def columns(pattern, matrix):
    return {pattern.format(name): values for name, values in zip("abc", np.array(matrix).T * 1, strict=True)}


@pytest.mark.parametrize(
    "content",
    [
        "y_true,y_pred\na|b,a\n,\n\nc,c | b\na,\n\n",
        "id,tags,predicted_tags\n1,a;b,a\n2,,\n,,\n3,c,b;c\n4,a,\n",
        {"labels": ['["a", "b"]', "[]", '["c"]', '["a"]'], "predictions": ["['a']", "[]", "['b' 'c']", "[]"]},
        {**columns("true_{}", TRUE), **columns("pred_{}", SAID)},
        {**columns("{}", TRUE), **columns("{}_pred", SAID), "member": [0, 1, 0, 1]},
        {"y_true": ["a|b", "", "c", "a"], **columns("pred_{}", SAID)},
        {"y_true": ["{'a', 'b'}", "set()", "{'c'}", "{'a'}"], "y_pred": ["('a',)", "()", "('b', 'c')", "()"]},
        {"id": range(4), "y_true": ["a b", "", "c", "a"], "y_pred": ["a", "", "b c", ""]},
        {"id": range(4), "y_true": ["a;b", "", "c", "a"], "y_pred": ["a", "", "b|c", ""]},
        {"id": range(4), "y_true": ["a|b", "", "c", "a"], "y_pred": ["a", "", "b, c", ""]},
    ],
    ids=range(10),
)
def test_the_forms_of_label_sets(read, write, content):
    rows = read(write(content), multilabel=True)
    assert (rows.task, rows.classes, rows.truth(), rows.predicted()) == ("multilabel", ("a", "b", "c"), TRUE, SAID)


def test_paired_scores_of_two_models(read, write):
    path = write({**columns("true_{}", TRUE), **columns("score_old_{}", SCORES), **columns("score_new_{}", 1 - SCORES)})
    rows = read(path, multilabel=True)
    assert rows.names == ["score_old", "score_new"]
    assert np.array_equal(rows.scores(), SCORES)
    assert (rows.models[0].scale, rows.models[0].unnormalised_rows) == ("probability", 0)
    assert read(path, multilabel=True, label="true_*", score=("b=score_new_*",)).names == ["b"]


def test_two_files(read, refusal, write):
    gold = write(columns("{}", TRUE), "gold.csv")
    join = (str(write(dict(reversed(columns("{}", SCORES).items())), "net.csv")),)
    rows = read(gold, join=join, multilabel=True)
    assert (rows.names, rows.truth()) == (["net"], TRUE)
    assert np.array_equal(rows.scores(), SCORES)
    assert "--multilabel" in refusal(gold, join=join)


def test_arrays(read):
    rows = read({"y_true": np.array(TRUE), "y_pred": np.array(SAID) * 1, "y_score": SCORES}, multilabel=True)
    assert (rows.classes, rows.truth(), rows.predicted()) == (("0", "1", "2"), TRUE, SAID)
    assert np.array_equal(rows.scores(), SCORES)


def test_frames_of_labels_and_scores(read):
    source = {"label": pd.DataFrame(columns("{}", TRUE)), "score": pd.DataFrame(columns("{}", SCORES)).iloc[:, ::-1]}
    rows = read(source, label="label", score=("score",), multilabel=True)
    assert (rows.classes, rows.truth()) == (("a", "b", "c"), TRUE)
    assert np.array_equal(rows.scores(), SCORES)


def test_lists_in_a_frame(read):
    rows = read({"y_true": [["a", "b"], [], ["c"], ["a"]], **columns("p_{}", SCORES)}, multilabel=True)
    assert rows.truth() == TRUE


def test_every_label_needs_a_score_and_every_flag_a_yes_or_no(refusal, write):
    content = {**columns("true_{}", TRUE), **columns("score_{}", SCORES)}
    assert "neither 0 nor 1 in 'true_b'" in refusal(write(content | {"true_b": [1, 0, 2, 0]}), multilabel=True)
    del content["score_c"]
    assert "no score for 'c'" in refusal(write(content), multilabel=True)


def test_a_label_may_have_spaces(read, write):
    rows = read(write("y_true,y_pred\nhard rock,jazz\nsoft rock,hard rock\n"), multilabel=True)
    assert rows.classes == ("hard rock", "jazz", "soft rock")


@pytest.mark.parametrize("content", ["a|b,a\na,b\nb,b", '"{a,b}",{a}\n{a},{b}\n{b},{b}', "a;b,a\na,b\nb,b"])
def test_sets_without_the_option_are_asked_about(read, refusal, write, content):
    path = write(f"y_true,y_pred\n{content}\n")
    as_sets, as_classes = (read(path, **options) for options in offered(refusal(path)))
    assert (as_sets.classes, as_sets.truth()) == (("a", "b"), [[True, True], [True, False], [False, True]])
    assert (as_classes.task, as_classes.truth()[0]) == ("multiclass", "a+b")


def test_a_bar_between_words_that_are_no_classes_makes_no_set(read, write):
    assert read(write("y_true,y_pred\nx|y,a\na,b\nb,b\n")).classes == ("a", "b", "x|y")


def test_a_comma_within_a_label_is_no_separator(read, write):
    rows = read(write({"y_true": ["a, b|c", "c"], "y_pred": ["a, b", "c"]}), multilabel=True)
    assert rows.classes == ("a, b", "c")


@pytest.mark.parametrize(("true", "score"), [("{}_true", "{}_proba"), ("label_{}", "score_{}")])
def test_a_label_may_be_named_like_a_score(read, write, true, score):
    labels = ("conf", "wren_P1", "wren_P2")
    content = {true.format(name): np.array(TRUE)[:, at] * 1 for at, name in enumerate(labels)}
    content |= {score.format(name): SCORES[:, at] for at, name in enumerate(labels)}
    rows = read(write(content), multilabel=True)
    assert (rows.classes, rows.truth(), rows.scores().tolist()) == (labels, TRUE, SCORES.tolist())


def test_predictions_of_something_else_are_no_model(read, write):
    content = {"tags": ["a|b", "c"], "pred_tags": ["a", "c"], "predicted_region": ["north", "south"]}
    assert read(write(content), multilabel=True).names == ["pred_tags"]
