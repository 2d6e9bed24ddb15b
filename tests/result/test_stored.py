import json
import random
from pathlib import Path

import pytest

import reportgen
from reportgen import ReportgenError
from reportgen.result.stored import from_json
from tests.result.mutate import edited, edits
from tests.simulate import binary, codes

STORED = json.loads(Path(__file__).with_name("version-1.json").read_bytes())
TONIGHT = binary(100).replace({"y_true": {0: "no", 1: "yes"}})


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("models", -1, "name"), "renamed"),
        (("models", -1, "confusion", 1), ...),
        (("models",), []),
        (("models", 0, "metrics"), {}),
        (("glossary",), {}),
        (("class_balance", "yes"), ...),
        (("provenance", "created"), "yesterday"),
    ],
)
def test_a_result_at_odds_with_itself_is_refused(tmp_path, path, value):
    (tmp_path / "edited.json").write_text(json.dumps(edited(STORED, path, value)))
    with pytest.raises(ReportgenError, match=r"edited\.json.*damaged"):
        reportgen.load(tmp_path / "edited.json").save(tmp_path / "a.html")
    assert not (tmp_path / "a.html").exists()


@pytest.mark.parametrize(("path", "value"), [(("models",), []), (("provenance", "created"), "yesterday")])
def test_a_history_skips_a_damaged_result_and_names_it(tmp_path, path, value):
    (tmp_path / "edited.json").write_text(json.dumps(edited(STORED, path, value)))
    result = reportgen.evaluate(TONIGHT, history=tmp_path).result
    assert (result.trend.unreadable, "history-damaged" in codes(result)) == (("edited.json",), True)


def test_a_metric_of_any_name_is_accepted():
    renamed = json.dumps(STORED).replace('"mcc"', '"our own figure"')
    assert "our own figure" in from_json(renamed.encode(), "a.json").model().metrics


def test_any_small_edit_is_refused_or_harmless(tmp_path):
    # One edit of each kind to each field: most places are the same few fields of an estimate.
    kinds = {
        (*[key for key in path if isinstance(key, str)][-1:], str(new)): (path, new) for path, new in edits(STORED)
    }
    refused = 0
    for number, (path, value) in enumerate(random.Random(0).sample(list(kinds.values()), 120)):
        (tmp_path / "edited.json").write_text(json.dumps(edited(STORED, path, value)))
        try:
            reportgen.load(tmp_path / "edited.json").save(tmp_path / ("a.md" if number % 20 else "a.html"))
        except ReportgenError:
            refused += 1
    assert 10 < refused < 100
