import numpy as np
import pandas as pd
import pytest

import reportgen

CODES = {"evaluated-on-training-data", "label-giveaway", "model-failed", "not-converged", "overfit"}
RANDOM = np.random.default_rng(0)
LABEL = np.arange(120) % 2
TABLE = pd.DataFrame({"height": LABEL + RANDOM.normal(size=120), "width": RANDOM.normal(size=120), "label": LABEL})


def findings(source, **options):
    found = reportgen.evaluate(source, **options).to_dict()["findings"]
    return {finding["code"]: finding for finding in found if finding["code"] in CODES}


def test_a_sound_fit_raises_none():
    assert findings(TABLE, model="logistic") == {}


def test_training_rows_are_flagged_in_place_of_overfitting():
    assert set(findings(TABLE, model="knn:n_neighbors=1", validate="training")) == {"evaluated-on-training-data"}


@pytest.mark.parametrize(("others", "severity"), [([], "warning"), (["logistic"], "note")])
def test_overfitting_matters_most_in_the_leader(others, severity):
    finding = findings(TABLE, model=["knn:n_neighbors=1", *others])["overfit"]
    assert (finding["severity"], finding["model"]) == (severity, "knn")
    assert "1.000 on them" in finding["message"]


def test_a_model_that_learns_nothing_does_not_overfit():
    assert findings("circles", model="logistic") == {}


def test_an_unconverged_model_is_named_with_the_likely_cause():
    finding = findings("wine", model=["logistic:max_iter=2", "lda"], no_scale=True)["not-converged"]
    assert "“logistic” in 5 of 5 fits" in finding["message"]
    assert "lda" not in finding["message"]
    assert "--no-scale" in finding["advice"]


def test_a_failed_model_is_named_with_its_reason():
    finding = findings(TABLE, model=["knn:n_neighbors=500", "logistic"])["model-failed"]
    assert finding["model"] == "knn"
    assert "n_neighbors" in finding["message"]


def test_a_giveaway_is_named():
    finding = findings(TABLE.assign(refund=LABEL * 19.5), model="logistic")["label-giveaway"]
    assert (finding["severity"], finding["column"]) == ("critical", "refund")


def test_a_toy_that_one_coordinate_separates_is_no_leak():
    assert findings("blobs", model="logistic", noise=0.1) == {}
