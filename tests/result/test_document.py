import json
from pathlib import Path

import jsonschema
import pytest

import reportgen
from reportgen.result.document import json_schema
from tests.simulate import binary, multiclass, multilabel, numbers

PUBLISHED = Path(__file__).parents[2] / "docs/result.schema.json"
STORED = sorted(Path(__file__).parent.glob("version-*.json"))


def test_the_published_schema_is_current():
    def unordered(node):  # versions of msgspec order a union differently
        return node | {"anyOf": sorted(node["anyOf"], key=str)} if "anyOf" in node else node

    published, current = (json.loads(each, object_hook=unordered) for each in (PUBLISHED.read_bytes(), json_schema()))
    assert published == current, "run: make example"


@pytest.mark.parametrize(
    ("table", "options"), [(binary(), {}), (multiclass(), {}), (multilabel(), {"multilabel": True})]
)
def test_results_follow_the_schema(table, options):
    jsonschema.validate(reportgen.evaluate(table, **options).to_dict(), json.loads(PUBLISHED.read_bytes()))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_result_loads_whole_and_renders(path, tmp_path):
    stored, report = json.loads(path.read_bytes()), reportgen.load(path)
    assert numbers(stored).items() <= numbers(report.to_dict()).items()
    for page in report.save(tmp_path / "a.html", tmp_path / "a.md"):
        assert stored["verdict"]["headline"] in page.read_text(encoding="utf-8")


def test_a_stored_result_is_part_of_a_history(tmp_path):
    (tmp_path / "old.json").write_bytes(Path(__file__).with_name("version-1.json").read_bytes())
    tonight = binary().replace({"y_true": {0: "no", 1: "yes"}})
    assert len(reportgen.evaluate(tonight, label="y_true", score="y_score", history=tmp_path).result.trend.runs) == 2
