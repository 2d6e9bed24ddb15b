"""A table that may hold a model's outputs is asked about, and never has other models fitted to it in silence."""

import numpy as np
import pytest

from reportgen.errors import ReportgenError
from tests.simulate import binary, multiclass, result_of

TWO, FOUR = binary(200), multiclass(200)
FEATURE = {"age": np.random.default_rng(1).normal(40, 9, 200)}
SAID = (TWO.y_score > 0.5).astype(int)


@pytest.mark.parametrize(
    ("columns", "offered"),
    [
        ({"aktual": TWO.y_true, "prediksi": SAID}, "--prediction prediksi"),
        ({"stars": FOUR.y_true, "predicted_mood": np.where(SAID, "glad", "sad"), **FEATURE}, "--prediction"),
        ({"stage": FOUR.y_true, "MobileNet": FOUR.iloc[:, 1:].to_numpy().tolist(), **FEATURE}, "--score MobileNet"),
        ({"churn_v2": TWO.y_true, "NoChurn": 1 - TWO.y_score, "Churn": TWO.y_score, **FEATURE}, "1=Churn"),
    ],
)
def test_it_asks(columns, offered):
    with pytest.raises(ReportgenError, match=offered):
        result_of(TWO[[]].assign(**columns), label=next(iter(columns)))


def test_the_largest_column_is_not_bound_to_a_class_against_its_name():
    said = np.where(SAID, "pos", "neg")
    length = np.random.default_rng(2).uniform(100, 900, 200)
    distances = {"positive class choice": length - TWO.y_score, "negative class choice": length - 0.5}
    result = result_of(TWO[[]].assign(actual=np.where(TWO.y_true, "pos", "neg"), prediction=said, **distances))
    assert "score" not in result.input.columns


def test_a_poor_model_on_a_few_rows_is_still_a_model():
    table = TWO[[]][:4].assign(y_true=list("abcd"), knn_pred=list("abcd"), logistic_pred=list("axyz"))
    assert len(result_of(table).models) == 2
