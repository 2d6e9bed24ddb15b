import numpy as np
import pytest

from reportgen.errors import ReportgenError
from reportgen.fitting import checks


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 3, "validate": "holdout"}, "--folds .* cannot go with --validate holdout"),
        ({"folds": 3, "test_size": 0.2}, "--folds .* cannot go with --test-size"),
        ({"test_size": 0.2, "validate": "cv"}, "--test-size .* cannot go with --validate cv"),
        ({"repeats": 2, "validate": "training"}, "cannot go with --repeats"),
        ({"split": "plan", "repeats": 2}, "--split .* cannot go with --repeats"),
        ({"components": 3}, "Add --reduce"),
        ({"reduce": "pca", "components": 30}, "at most 7 components"),
        ({"feature": ("plan",), "no_scale": True}, "--no-scale would change nothing"),
        ({"rebalance": "smote", "weight": np.ones(200)}, "have no weight"),
        ({"count": np.full(200, 1e9)}, "at most 1,000,000 rows"),
    ],
)
def test_options_that_cannot_apply_are_refused(fit, customers, options, message):
    with pytest.raises(ReportgenError, match=message):
        fit(customers, "logistic", **options)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("knn", {"weight": np.ones(200)}, "cannot be fitted with weights"),
        ("lda", {"rebalance": "weights"}, "Use --rebalance over"),
        ("gradient-boosting", {"text": "plan"}, "cannot take n-grams"),
        ("svm:decision_function_shape=ovo", {}, "a score per class"),
        ("svm", {"count": np.full(200, 300.0)}, "at most 40,000 training rows"),
    ],
)
def test_models_that_cannot_apply_are_refused_before_any_is_fitted(fit, customers, model, options, message):
    calls = []
    with pytest.raises(ReportgenError, match=message):
        fit(customers, "logistic", model, progress=lambda *call: calls.append(call), **options)
    assert calls == []


def test_the_default_line_up_passes_over_models_that_take_no_weights(fit, customers):
    _, _, dataset = fit(customers, weight=np.linspace(1, 2, 200), rebalance="over", validate="holdout")
    assert [model.name for model in dataset.models] == ["logistic", "svm", "random-forest"]


def test_one_class_leaves_nothing_to_learn(fit, customers):
    with pytest.raises(ReportgenError, match="Every row is of class “1”"):
        fit(customers.assign(y=1))


def test_too_many_classes_are_refused():
    with pytest.raises(ReportgenError, match="at most 1,000 classes"):
        checks.check_size(5_000, 1_001)


def test_a_number_that_would_overflow_is_named(fit, customers):
    with pytest.raises(ReportgenError, match=r"“spend” holds a number of size 3.4e\+38"):
        fit(customers.fillna({"spend": -3.4e38}))
