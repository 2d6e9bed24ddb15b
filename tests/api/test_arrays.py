"""Labels and scores as they lie around in a notebook."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, jaccard_score, roc_auc_score

from reportgen import ReportgenError, evaluate
from reportgen.api.keywords import as_table

ROWS = 240
random = np.random.default_rng(0)
Y = random.integers(2, size=(ROWS, 3))
S = 0.3 * Y + 0.7 * random.random(Y.shape)
y, p = Y[:, 0], S[:, 0]
TOPICS = ["sport", "art", "news"]


def value(report, metric="roc_auc"):
    return pytest.approx(report.result.model().metrics[metric].value)


def softmax_for(classes, size):
    scores = np.exp(2 * np.eye(size)[classes] + np.random.default_rng(1).normal(size=(len(classes), size)))
    return scores / scores.sum(axis=1, keepdims=True)


class Tensor:
    """As much of PyTorch's as matters here: it prints four decimals, and NumPy gets neither gradients nor bfloat16."""

    def __init__(self, values, dtype=None, requires_grad=False):
        self.values, self.requires_grad = np.asarray(values), requires_grad
        self.dtype = dtype or f"torch.{self.values.dtype}"

    def detach(self):
        return Tensor(self.values, self.dtype)

    def cpu(self):
        return self

    def float(self):
        return Tensor(self.values.astype(np.float32), None, self.requires_grad)

    def numpy(self):
        if self.requires_grad or "bfloat16" in self.dtype:
            raise RuntimeError("Can't call numpy()")
        return self.values

    def __dlpack__(self):
        raise NotImplementedError

    def __repr__(self):
        return f"tensor({self.values.round(4)})"


@pytest.mark.parametrize(
    "wrap",
    [
        Tensor,
        lambda values: Tensor(values[:, None], requires_grad=True),
        lambda values: Tensor(values, "torch.bfloat16"),
        lambda values: [Tensor(value, requires_grad=True) for value in values],
        lambda values: pd.Series([Tensor([value]) for value in values]),
    ],
)
def test_tensors_keep_their_digits(wrap):
    report = evaluate(label=Tensor(y), score=wrap(p / 10_000))
    assert value(report) == roc_auc_score(y, p)


def test_boolean_tensors_keep_their_positive_class():
    mostly = (y | Y[:, 1]).astype(bool)
    for label in (Tensor(mostly), [Tensor(flag) for flag in mostly]):
        assert value(evaluate(label=label, score=p)) == roc_auc_score(mostly, p)


def test_a_float32_threshold_is_one_of_the_scores():
    scores = np.float32([0.1, 0.7, 0.1, 0.05])
    for threshold, recall in [(0.7, 1 / 3), (scores[0], 1), (Tensor(scores[0]), 1)]:
        assert value(evaluate(label=[1, 1, 1, 0], score=scores, threshold=threshold), "recall") == recall


@pytest.mark.parametrize(
    "wrap",
    [
        lambda scores: pl.Series(scores.tolist()),
        lambda scores: {"a": pl.Series(scores.tolist()), "b": pl.Series(scores)},
        lambda scores: pl.DataFrame(scores),
        lambda scores: [Tensor(row[None]) for row in scores],
    ],
)
def test_a_vector_of_scores_for_each_row(wrap):
    classes = Y.sum(axis=1)
    scores = softmax_for(classes, 4)
    report = evaluate(label=pl.Series(classes), score=wrap(scores))
    assert value(report) == roc_auc_score(classes, scores, multi_class="ovr")


def test_a_dict_of_polars_series_is_judged_not_fitted():
    report = evaluate({"y_true": pl.Series(y), "y_score": pl.Series(np.c_[1 - p, p].tolist())})
    assert (report.result.dataset, value(report)) == (None, roc_auc_score(y, p))


@pytest.mark.parametrize(
    ("label", "score"),
    [
        (pd.DataFrame(Y, columns=TOPICS), S),
        (pl.DataFrame(Y, schema=TOPICS), pd.DataFrame(S)),
        (Y, pd.DataFrame(S, columns=TOPICS)),
        (pd.DataFrame(2 * Y - 1, columns=TOPICS), pd.DataFrame(S, columns=TOPICS)[sorted(TOPICS)]),
    ],
)
def test_an_array_follows_the_frame_beside_it(label, score):
    for report in (
        evaluate(label=label, score=score, multilabel=True),
        evaluate({"y_true": label, "y_score": score}, multilabel=True),
    ):
        per_class = report.result.model().per_class
        found = [per_class[topic].roc_auc.value for topic in TOPICS]
        assert found == pytest.approx(roc_auc_score(Y, S, average=None))


def test_an_array_between_frames_in_two_orders_is_refused():
    frame = pd.DataFrame(S, columns=TOPICS)
    with pytest.raises(ReportgenError, match="different orders"):
        evaluate(label=Y, score={"a": frame, "b": frame[sorted(TOPICS)]}, multilabel=True)


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize(
    "wrap", [lambda flags: 2 * flags - 1, lambda flags: (2 * flags - 1).tolist(), sparse.csr_array]
)
def test_matrices_of_yes_and_no(wrap, width):
    truth, said = Y[:, :width], (S[:, :width] >= 0.5).astype(int)
    report = evaluate(label=wrap(truth), prediction=wrap(said), multilabel=True)
    assert value(report, "micro_f1") == f1_score(truth, said, average="micro")


@pytest.mark.parametrize("hide", [lambda gaps: np.where(gaps, np.nan, Y), lambda gaps: np.ma.array(Y, mask=gaps)])
def test_rows_with_an_unknown_label_are_left_out_and_counted(hide):
    gaps = np.arange(Y.size).reshape(Y.shape) % 4 == 0
    whole = ~gaps.any(axis=1)
    report = evaluate(label=hide(gaps), score=S, multilabel=True)
    assert (value(report), report.result.input.rows_dropped) == (roc_auc_score(Y[whole], S[whole]), 180)


def test_minus_one_beside_zero_is_not_guessed():
    with pytest.raises(ReportgenError, match="no or unknown"):
        evaluate(label=Y - Y[::-1], score=S, multilabel=True)


def test_one_hot_labels_are_classes():
    classes = Y[:, :2].sum(axis=1)
    scores, one_hot = softmax_for(classes, 3), np.eye(3)[classes]
    for label in (one_hot, pd.DataFrame(one_hot, columns=TOPICS)):
        assert value(evaluate(label=label, score=scores)) == roc_auc_score(classes, scores, multi_class="ovr")
    with pytest.raises(ReportgenError, match="multilabel=True"):
        evaluate(label=Y, score=S)


def test_series_are_matched_on_their_index():
    index = [f"c{row}" for row in range(ROWS)]
    report = evaluate(label=pd.Series(y, index), score=pd.Series(p, index).sample(frac=1, random_state=0))
    assert value(report) == roc_auc_score(y, p)
    assert any("on their index" in note for note in report.result.assumptions)


@pytest.mark.parametrize("index", [np.arange(ROWS)[::-1] * 2, [f"c{row}" for row in range(ROWS)], [0, 1] * 120])
def test_a_fresh_index_beside_another_goes_by_position(index):
    assert value(evaluate(label=pd.Series(y, index), score=pd.Series(p))) == roc_auc_score(y, p)


@pytest.mark.parametrize(
    ("first", "second", "more"),
    [
        (np.arange(ROWS), np.arange(ROWS)[::-1], {}),
        (np.arange(ROWS) + 1, np.arange(ROWS)[::-1] + 1, {"weight": np.ones(ROWS)}),
        (np.arange(ROWS) // 2, np.arange(ROWS)[::-1] // 2, {}),
        (np.arange(ROWS) + 1, np.arange(ROWS) + 9, {}),
    ],
)
def test_indexes_with_two_readings_are_refused(first, second, more):
    with pytest.raises(ReportgenError, match="which rows belong together"):
        evaluate(label=pd.Series(y, first), score=pd.Series(p, second), **more)


@pytest.mark.parametrize("order", [sorted(map(str, range(1, 13))), list(map(str, range(1, 13)))])
def test_digits_as_text_show_their_order(order):
    columns = np.arange(ROWS) % 12
    scores, label = softmax_for(columns, 12), np.array(order)[columns]
    assert value(evaluate(label=label, score=scores), "accuracy") == (scores.argmax(axis=1) == columns).mean()
    with pytest.raises(ReportgenError, match="scikit-learn's order"):
        evaluate(label=label, score=softmax_for(np.arange(ROWS) // 20, 12))


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, lambda X: pd.DataFrame(X, columns=["label", "b", "c"])])
def test_features_beside_their_labels(wrap):
    features = wrap(S[:, [1, 0, 2]] + random.normal(0, 0.1, S.shape))
    model = LogisticRegression().fit(features, y)
    report = evaluate(features, label=y, estimator=model, slice={"side": Y[:, 1]})
    assert roc_auc_score(y, model.predict_proba(features)[:, 1]) == value(report)
    assert np.shape(features) == S.shape


def test_a_series_beside_a_table_is_matched_on_its_index():
    table = pd.DataFrame({"p": p}, index=2 * np.arange(ROWS))
    assert roc_auc_score(y, p) == value(evaluate(table, label=pd.Series(y, table.index)[::-1], score="p"))


def test_slices_as_arrays():
    sex = np.array(["f", "m"])[Y[:, 1]]
    for given in ({"sex": sex}, pd.Series(sex, name="sex"), pd.DataFrame({"sex": sex})):
        found = evaluate(label=y, score=p, slice=given).table("slices").query("metric == 'roc_auc' and group == 'f'")
        assert found.value.tolist() == pytest.approx([roc_auc_score(y[sex == "f"], p[sex == "f"])])


def test_rows_as_dicts_and_a_bare_metric():
    rows = [{"label": label, "score": score} for label, score in zip(y, p, strict=True)]
    assert jaccard_score(y, p >= 0.5) == value(evaluate(rows, metric=jaccard_score), "jaccard_score")


def test_a_frame_with_a_score_for_each_model():
    scores = pd.DataFrame({"mine": p, "yours": (p + S[:, 1]) / 2})
    found = {model.name: model.metrics["roc_auc"].value for model in evaluate(label=y, score=scores).result.models}
    assert found == pytest.approx({name: roc_auc_score(y, own) for name, own in scores.items()})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"label": y, "prediction": np.c_[1 - p, p]}, "as score="),
        ({"label": np.eye(2)[y], "prediction": np.c_[1 - p, p]}, "as score="),
        ({"label": y, "score": p, "metric": lambda *_: 0}, "by name"),
        ({"label": y, "score": p, "time": p}, "--time"),
        ({"source": "iris", "label": y}, "one column's name"),
        ({"source": pd.DataFrame({"p": p}), "label": y[1:]}, "240 rows"),
    ],
)
def test_a_short_way_out(options, words):
    with pytest.raises(ReportgenError, match=words) as caught:
        evaluate(**options)
    assert len(str(caught.value)) < 200


def test_a_list_of_counts_is_an_array_and_a_list_of_their_columns_is_not():
    for count in ([1, 2], ["1", "2"]):
        assert evaluate(label=[0, 1], score=[0.2, 0.7], count=count).result.input.rows == 3
    assert as_table("a.csv", {"count": ["0=goods", "1=bads"]}) == ("a.csv", {"count": ["0=goods", "1=bads"]})
