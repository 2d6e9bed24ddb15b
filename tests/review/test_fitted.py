import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.render.views.comparison import comparison_view

pytestmark = pytest.mark.usefixtures("without_probes")

CODES = {"evaluated-on-training-data", "label-giveaway", "model-failed", "not-converged", "overfit", "split-leakage"}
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
    result = reportgen.evaluate(TABLE.assign(refund=LABEL * 19.5), model="logistic").result
    assert (result.findings[0].severity, result.findings[0].column) == ("critical", "refund")
    assert "“refund”" in result.verdict.sentences[1]


def test_a_toy_that_one_coordinate_separates_is_no_leak():
    assert findings("blobs", model="logistic", noise=0.1) == {}


def test_a_given_split_that_divides_cases_is_flagged():
    visits = pd.concat([TABLE.assign(id=range(120))] * 2, ignore_index=True)
    by_row, by_id = (np.where(each % 7 < 2, "test", "train") for each in (visits.index, visits.id))
    leak = findings(visits.assign(part=by_row), model="logistic", split="part")["split-leakage"]
    twins = visits.id[by_row == "test"].isin(visits.id[by_row == "train"]).sum()
    assert f"{twins} held-out rows have a twin" in leak["message"]
    assert findings(visits.assign(part=by_id), model="logistic", split="part") == {}


def test_dropped_rows_are_a_share_of_the_whole_table():
    result = reportgen.evaluate(
        TABLE.assign(label=TABLE.label.mask(TABLE.index < 12)), model="lda", test_size=0.2
    ).result
    assert "10.0% of the input" in next(each.message for each in result.findings if each.code == "rows-dropped")


def test_a_fitted_reference_is_what_the_others_are_measured_against():
    result = reportgen.evaluate(TABLE, model=["logistic", "lda", "knn"], reference="logistic").result
    view = comparison_view(result)
    assert (view.anchor, set(view.by_model)) == ("logistic", {"lda", "knn"})
