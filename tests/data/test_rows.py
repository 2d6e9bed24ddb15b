import numpy as np
import pyarrow as pa
import pytest

from reportgen.table.cells import has_decimal_commas, numbers
from reportgen.table.labels import class_name


def labelled(truth, predicted=None):
    return {"y_true": truth, "y_pred": predicted or truth}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.5", " 1e-3 ", "−2", "０.２５", "7%", "1,234.5", "1 234"], [0.5, 0.001, -2, 0.25, 0.07, 1234.5, 1234]),
        (["0,5", "1,234", "1.234,5", "12,5 %", "0.75"], [0.5, 1.234, 1234.5, 0.125, 0.75]),
        (["1,234", "2", "", "about 1", None], [np.nan, 2, np.nan, np.nan, np.nan]),
        (["0,5", "1.234"], [0.5, np.nan]),
    ],
)
def test_numbers_are_read_unless_they_have_two_readings(cells, values):
    column = pa.array(cells)
    np.testing.assert_array_equal(numbers(column, has_decimal_commas(column)), values)


def test_class_names():
    assert {class_name(text) for text in ("1", "1.0", "+1", "１", "1,0", "1.000000000000000000e+00")} == {"1"}
    assert all(class_name(text) == text for text in ("007", "1.10", "2E10", "1,000", "12345678901234567891"))


@pytest.mark.parametrize(
    ("truth", "classes"),
    [
        (["10", "9", "-1", "9.0"], ("-1", "9", "10")),
        (["10", "9", "b", "B"], ("10", "9", "B", "b")),
        (["café", "cafe\u0301 ", "tea", "007", "7"], ("007", "7", "café", "tea")),
    ],
)
def test_classes_and_their_order(read, write, truth, classes):
    assert read(write(labelled(truth))).classes == classes


def test_na_is_missing_among_numbers_and_a_class_among_words(read, write):
    rows = read(write(labelled(["1", "NA", "0", "", "#DIV/0!"], ["1", "1", "0", "0", "0"])))
    assert (rows.classes, rows.input.rows, rows.input.rows_dropped) == (("0", "1"), 2, 3)
    assert rows.input.dropped[0].examples == ("line 3", "line 5", "line 6")
    rows = read(write(labelled(["mild", "None", "severe"])))
    assert (rows.input.rows, rows.input.missing_like_classes) == (3, ("None",))


@pytest.mark.parametrize("spelling", [("0", "1"), ("FALSE", "TRUE"), ("N", "Y"), ("0.0", "1.0")])
def test_booleans_match_across_columns(read, write, spelling):
    rows = read(write(labelled(["no", "yes", "yes"], [spelling[0], spelling[1], spelling[0]])))
    assert (rows.classes, rows.predicted()) == (("no", "yes"), ["no", "yes", "no"])


@pytest.mark.parametrize(
    ("truth", "column", "options", "positive"),
    [
        ("aab", "score", {"positive": "A"}, "a"),
        ("aab", "prob_a", {}, "a"),
        ("aab", "prob_a", {"earlier_positive": "b"}, "b"),
        ("110", "score", {"earlier_positive": "0"}, "0"),
        (["useful", "useful", "not_useful"], "score", {}, "useful"),
        (["disease", "disease", "No Disease"], "score", {}, "disease"),
        (["fraud", "fraud", "nonfraud"], "score", {}, "fraud"),
        (["safe", "safe", "unsafe"], "score", {}, "unsafe"),
        ("aab", "score", {"earlier_positive": "a"}, "a"),
        ("abb", "score", {"earlier_positive": "z"}, "a"),
        ("baab", "score", {}, "b"),
        ("000", "score", {}, "1"),
        ("aaa", "score", {"positive": "z"}, "z"),
    ],
)
def test_the_positive_class(read, write, truth, column, options, positive):
    rows = read(write({"y_true": list(truth), column: np.linspace(0.1, 0.9, len(truth))}), **options)
    assert (rows.positive_class, len(rows.classes)) == (positive, 2)


def test_positive_must_be_one_of_two(refusal, write):
    assert "Did you mean 'spam'" in refusal(write(labelled(["spam", "ham"])), positive="spm")
    assert "3 classes" in refusal(write(labelled(list("abc"))), positive="a")


@pytest.mark.parametrize(
    ("scores", "scale"), [([0.0, 1.0000001], "probability"), ([-2, 0.5], "margin"), ([3, 80], "other")]
)
def test_scales(read, write, scores, scale):
    rows = read(write({"y_true": [0, 1], "y_score": scores}))
    assert (rows.models[0].scale, rows.models[0].score_range, rows.scores().tolist()) == (scale, (*scores,), scores)


@pytest.mark.parametrize(("given", "converted"), [([0.7, 0.1], [0.3, 0.9]), ([2.5, -1.5], [-2.5, 1.5])])
def test_the_other_class_s_score_is_converted_and_announced(read, write, given, converted):
    rows = read(write({"y_true": ["stay", "go"], "score_stay": given}), positive="go")
    assert (rows.scores().tolist(), rows.models[0].score_range) == (converted, (*converted,))
    assert "scores 'stay'" in rows.said


def test_a_high_threshold_is_not_taken_for_a_confidence(read, write):
    scores = [0.55, 0.6, 0.85, 0.9]
    assert read(write({**labelled([0, 1, 0, 1], [0, 0, 1, 1]), "score": scores})).scores().tolist() == scores


def test_the_confidence_of_many_classes(read, write):
    rows = read(write({**labelled(list("abc"), list("abb")), "score": [0.9, 0.4, 0.5]}))
    assert (rows.models[0].scale, rows.scores().tolist()) == ("confidence", [0.9, 0.4, 0.5])


def test_rounding_explains_some_sums_but_not_all(read, write):
    content = "y,p_a,p_b,p_c\na,0.33,0.33,0.33\nb,0.331,0.33,0.329\nc,0.9,0.6,0.3\n"
    assert read(write(content)).models[0].unnormalised_rows == 2


def test_two_scores_that_are_not_complementary_predict_the_larger(read, write):
    rows = read(write("y,score_a,score_b\na,3,2\nb,-3,-2\na,1.5,1.5\n"))
    assert (rows.predicted(), rows.scores().tolist()) == (["a", "b", "a"], [2, -2, 1.5])
    assert rows.models[0].predicted_by_largest_score


def test_a_class_without_a_score_column(read, refusal, write):
    rows = read(write("y,p_a,p_c\na,0.75,0.25\nb,0.5,0.5\nc,0.125,0.875\n"))
    assert rows.scores().tolist() == [[0.75, 0, 0.25], [0.5, 0, 0.5], [0.125, 0, 0.875]]
    assert "'b' has no score column" in rows.said
    assert "no score for 'b'" in refusal(write("y,p_a,p_c\na,0.7,0.1\nb,0.2,0.2\nc,0.1,0.6\n"))


def test_invalid_rows_stop_the_run_or_are_counted(read, refusal, write):
    path = write("y_true,y_pred,y_score,w\n1,1,0.9,1\n0,,0.2,1\n1,1,inf,1\n0,0,0.1,-1\n,1,,1\n0,0,0.3,2\n")
    message = refusal(path, weight="w")
    assert all(word in message for word in ("'y_pred': line 3", "'y_score': line 4", "'w': line 5", "--drop-invalid"))
    rows = read(path, weight="w", drop_invalid=True)
    assert (rows.scores().tolist(), rows.input.rows_dropped) == ([0.9, 0.3], 4)
    assert "no rows left" in refusal(write("y_true,y_score\n1,\n0,\n"), drop_invalid=True)


def test_weights_and_counts(read, refusal, write):
    path = write({**labelled([0, 1, 1, 0]), "weight": [1, 3, 0, 0.5], "n": [2, 1, 5, 4]})
    assert read(path).batches[0].weight is None
    rows = read(path, weight="weight", count="n")
    assert (rows.amounts("weight"), rows.amounts("count")) == ([1, 3, 0.5], [2, 1, 4])
    assert (rows.input.rows, rows.input.rows_dropped) == (7, 0)
    assert rows.input.effective_rows == pytest.approx((2 + 3 + 2) ** 2 / (2 + 9 + 1))
    assert "whole number" in refusal(path, count="weight")
    assert read(write({**labelled([0, 1]), "sample_weight": [2, 3]})).amounts("weight") == [2, 3]


def test_other_columns_settle_what_a_mark_before_three_digits_means(read, refusal, write):
    assert read(write("y;score;w\n0;0,5;1,250\n1;0,75;2\n"), weight="w").amounts("weight") == [1.25, 2]
    assert "thousands" in refusal(write("y;score;n\n0;0,5;1.000\n1;0,75;2\n"), count="n")
    path = write('y,score,n\n0,0.5,"1,250"\n1,0.75,2\n')
    assert read(path, count="n").input.rows == 1252
    assert "thousands" in refusal(path, weight="n")


def test_repeated_ids(read, write, small_batches):
    ids = [f"customer-number-{number % 80}" for number in range(100)]
    rows = read(write({"id": ids, **labelled([0, 1] * 50)}))
    found = rows.input.duplicates
    assert (found.rows, found.ids) == (20, 80)
    assert rows.cited()[99].id == "customer-number-19"
    assert read(write({"id": range(100), "store_id": [1, 2] * 50, **labelled([0, 1] * 50)})).input.duplicates is None


def test_past_the_cap_repeats_are_estimated(read, monkeypatch):
    monkeypatch.setattr("reportgen.rows.ids.MAX_IDS", 4000)
    monkeypatch.setattr("reportgen.rows.decode.BATCH_ROWS", 5000)
    rows = read({"id": np.arange(30_000) % 10_000, **labelled([0, 1] * 15_000)})
    assert rows.input.duplicates.rows == pytest.approx(20_000, rel=0.1)
    assert "estimated" in rows.said


def test_too_many_classes(refusal):
    assert "10,000 classes" in refusal(labelled([f"c{number}" for number in range(10_001)]))


@pytest.mark.usefixtures("small_batches")
class TestPastTheSample:
    def test_a_file_sorted_by_class(self, read, write):
        truth = np.repeat(["F", "L", "M"], 100)
        scores = np.random.default_rng(0).dirichlet([1, 1, 1], 300)
        rows = read(write({"grade": truth, **dict(zip("FLM", scores.T, strict=True))}))
        assert rows.truth() == truth.tolist()
        assert np.array_equal(rows.scores(), scores)

    def test_a_late_class_gets_its_score_column(self, read, write):
        scores = np.random.default_rng(0).random((201, 3))
        rows = read(write({"y": [*"ab" * 100, "c"], **{f"score_{c}": s for c, s in zip("abc", scores.T, strict=True)}}))
        assert np.array_equal(rows.scores(), scores)

    def test_a_late_word_beside_missing_labels_stops_the_run(self, refusal, write):
        assert "later rows hold 'other'" in refusal(write(labelled([*["1", "NA", "2"] * 50, "other"])))

    def test_late_negative_scores_make_a_margin(self, read, write):
        assert (
            read(write({"y": [0, 1] * 100, "score": [*[0.25, 0.5] * 80, *[-1, 0.5] * 20]})).models[0].scale == "margin"
        )

    def test_a_late_low_score_rules_out_a_confidence(self, read, write):
        scores = [*[0.6, 0.7, 0.9, 0.8] * 50, 0.1]
        columns = {**labelled([*[0, 1] * 100, 0]), "score": scores}
        assert read(write(columns)).scores().tolist() == scores

    def test_scores_sorted_so_that_the_first_are_all_zero(self, read, write):
        rows = read(write({"y": [0, 1] * 100, "prediction": [*[0] * 100, *np.linspace(0, 1, 100)]}))
        assert (rows.classes, rows.models[0].scale) == (("0", "1"), "probability")

    def test_a_late_bad_cell(self, refusal, write):
        assert "line 202 ('x')" in refusal(write({"y": [*[0, 1] * 100, 1], "score": [*[0.25, 0.5] * 100, "x"]}))

    def test_progress_counts_every_pass(self, read, write):
        steps = []
        read(write(labelled([0, 1] * 100)), progress=steps.append)
        assert (sum(steps), max(steps)) == (400, 37)
