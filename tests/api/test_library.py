import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.simulate import binary, multiclass

TABLE = binary()


def test_plain_arrays_and_lists():
    report = reportgen.evaluate(label=list(TABLE.y_true), score=TABLE.y_score.to_numpy())
    auc = report.to_dict()["models"][0]["metrics"]["roc_auc"]["value"]
    assert auc == pytest.approx(roc_auc_score(TABLE.y_true, TABLE.y_score))


def test_predict_proba_output_and_several_models():
    table = multiclass()
    scores = table.filter(like="prob").to_numpy()
    result = reportgen.evaluate(label=table.y_true, score={"old": scores[::-1], "new": scores}).to_dict()
    assert [model["name"] for model in result["models"]] == ["old", "new"]
    accuracy = result["models"][1]["metrics"]["accuracy"]["value"]
    assert accuracy == pytest.approx((scores.argmax(axis=1) == table.y_true).mean())


def test_both_columns_of_a_binary_predict_proba():
    report = reportgen.evaluate(label=TABLE.y_true, score=np.column_stack([1 - TABLE.y_score, TABLE.y_score]))
    assert report.result.model().metrics["roc_auc"].value == pytest.approx(roc_auc_score(TABLE.y_true, TABLE.y_score))


def test_a_saved_result_loads_whole(tmp_path):
    report = reportgen.evaluate(TABLE, gate="recall > 0.99")
    report.save(tmp_path / "new folder" / "result.json")
    loaded = reportgen.load(tmp_path / "new folder" / "result.json")
    assert loaded.to_dict() == report.to_dict() == json.loads((tmp_path / "new folder" / "result.json").read_bytes())
    assert not loaded.passed
    assert "<iframe" in loaded._repr_html_()


def test_an_input_is_never_replaced(tmp_path):
    TABLE.to_json(source := tmp_path / "rows.json", orient="records", lines=True)
    (link := tmp_path / "link.json").symlink_to(source)
    before = source.read_bytes()
    with pytest.raises(reportgen.ReportgenError, match="is an input"):
        reportgen.evaluate(source, output=link)
    with pytest.raises(reportgen.ReportgenError, match="is an input"):
        reportgen.evaluate(source).save(source)
    assert source.read_bytes() == before


def test_one_output_that_cannot_be_written_leaves_the_others_as_they_were(tmp_path):
    (earlier := tmp_path / "a.json").write_text("earlier")
    with pytest.raises(reportgen.ReportgenError, match="Cannot write"):
        reportgen.evaluate(TABLE, output=[earlier, earlier / "b.json"])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.json", "earlier")]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"treshold": 0.3}, "Did you mean 'threshold'"), ({"folds": 3}, "--folds.*fitted"), ({"logo": "x.gif"}, "logo")],
)
def test_no_option_is_ignored(options, words):
    with pytest.raises(reportgen.ReportgenError, match=words):
        reportgen.evaluate(TABLE, **options)


@pytest.mark.parametrize(
    ("content", "words"), [('{"schema_version": 99}', "Upgrade"), ("a,b", "not a reportgen result")]
)
def test_what_cannot_be_loaded_says_why(tmp_path, content, words):
    (tmp_path / "x.json").write_text(content)
    with pytest.raises(reportgen.ReportgenError, match=words):
        reportgen.load(tmp_path / "x.json")
