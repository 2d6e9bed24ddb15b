"""What the readers of the manual's four jobs rely on."""

from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen.errors import ReportgenError
from reportgen.render.views.slices import slice_view

SAMPLES = Path(__file__).parents[1] / "sample_data"


@pytest.fixture(scope="module")
def clinical():
    options = {"label": "readmitted", "slice": "site", "min_specificity": 0.9, "threshold": "min_specificity"}
    return reportgen.evaluate(SAMPLES / "admissions.csv", config=SAMPLES / "clinical.toml", **options)


@pytest.fixture(scope="module")
def answers():
    return pd.read_csv(SAMPLES / "answers.csv", keep_default_na=False)


def test_a_site_whose_probabilities_are_off_is_shown_beside_the_others(clinical):
    rows = pd.read_csv(SAMPLES / "admissions.csv").dropna()
    expected = rows.readmitted.eq("yes").groupby(rows.site).sum() / rows.groupby("site").risk.sum()
    view = slice_view(clinical.result)
    assert [group.value for group in view.miscalibrated] == ["Valley"]
    shown = {group.value: group.metrics["oe_ratio"].value for group in view.calibrated["site"]}
    assert shown == pytest.approx(expected.to_dict())


def test_the_report_can_be_signed(clinical, tmp_path):
    page = clinical.save(tmp_path / "a.html")[0].read_text(encoding="utf-8")
    assert "Calibration by site" in page and "No group does worse" not in page
    assert "Approved with conditions" in page and "Clinical lead" in page
    assert "clusters · 1,595 clusters" not in page and "3,979 rows in 1,595 clusters" in page


def test_a_second_threshold_for_one_floor_comes_with_its_reason(clinical):
    assert "which leaves a margin for new data" in clinical.result.verdict.sentences[-1]


def test_counted_grades_are_never_taken_for_single_loans():
    with pytest.raises(ReportgenError, match="--count loans"):
        reportgen.evaluate(SAMPLES / "scorecard.csv", label="defaulted")


def test_models_without_roles_get_a_shortlist_and_their_samples_are_repeats(answers):
    result = reportgen.evaluate(answers, free_text=True).result
    assert result.verdict.headline == "Shortlist “large” and “medium”: they lead on accuracy"
    assert next(each.model for each in result.findings if each.code == "no-answer") == "small"
    assert result.input.columns["repeat"] == ("sample",)
    assert "duplicate-ids" not in {each.code for each in result.findings}


def test_a_model_that_is_as_good_and_cheaper_is_named(answers):
    verdict = reportgen.evaluate(answers, free_text=True, measure="price").result.verdict
    assert (verdict.reason, "“medium”" in verdict.headline) == ("cheaper", True)


def test_replies_in_sentences_are_never_a_feature(answers):
    with pytest.raises(ReportgenError, match="--free-text"):
        reportgen.evaluate(answers)


def test_a_candidate_that_is_named_gets_its_own_decision(answers):
    result = reportgen.evaluate(answers, free_text=True, candidate="small").result
    assert result.verdict.headline.startswith("Do not switch to “small”")


def test_a_sample_that_names_specimens_is_no_repeat():
    table = pd.DataFrame({"sample": range(60), "y_true": [0, 1] * 30, "y_pred": [0, 1, 1] * 20})
    assert "repeat" not in reportgen.evaluate(table).result.input.columns


@pytest.mark.parametrize("name", ["MRN", "USUBJID", "borrower"])
def test_a_fields_own_name_for_a_person_marks_clusters(name):
    table = pd.DataFrame({name: [f"P{row // 2}" for row in range(60)], "y_true": [0, 1] * 30, "y_pred": [0, 1, 1] * 20})
    assert reportgen.evaluate(table).result.input.clusters == 30


def test_a_models_life_is_told_as_it_was_simulated(tmp_path):
    def reason(name, **options):
        return reportgen.evaluate(SAMPLES / f"orders/{name}.csv.gz", **options).result.verdict.reason

    reason("promotion", label="is_fraud", threshold=0.3, history=tmp_path / "runs", output=tmp_path / "then.json")
    nights = [reason(name, no_labels=True, history=tmp_path / "runs") for name in ("night-1", "night-2")]
    assert nights == ["no-change", "feature-drift"]
    assert reason("quarter", threshold=0.3, against=tmp_path / "then.json") == "population-shift"
