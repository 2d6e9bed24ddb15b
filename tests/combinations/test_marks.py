"""Marks in ids, free text, rare values and paths reach no output, unless an option asks for their column."""

import io
import re

import numpy as np
import pytest
from pypdf import PdfReader

import reportgen
from reportgen.errors import ReportgenError
from tests.combinations.cases import case_of

SEEDS = [0, 1, 2, 3, 4, 7, 9, 10]  # of cases that are not refused
FORMATS = "json", "md", "xml", "toml"


def marked(seed, folder):
    case = case_of(seed, most_rows=400)
    table, example = case.table, case.table.id.to_numpy()
    marks = {
        "id": [f"ZQID{each:05}" for each in example],
        "email": [f"zqmail{each % 150}@example.com" for each in example],
        "comment": [f"the parcel of zqtext{each} never came to my house" for each in example],
        "town": np.where(example % 40, np.where(example % 2, "Bern", "Chur"), [f"zqtown{each}" for each in example]),
    }
    (folder := folder / "zqhome").mkdir()
    table.assign(**marks).to_csv(folder / "scores.csv", index=False)
    return folder, case.options


def written(folder, options, formats):
    """All that two runs into one history leave, the second without labels where that can be."""
    outputs = [folder / f"report.{each}" for each in formats]
    common = {"history": folder / "runs", **options}
    reportgen.evaluate(folder / "scores.csv", output=outputs, **common)
    try:
        reportgen.evaluate(folder / "scores.csv", output=folder / "night.json", no_labels=True, **common)
    except ReportgenError:
        assert not (folder / "night.json").exists()
    texts = []
    for path in {*folder.rglob("*.*")} - {folder / "scores.csv"}:
        if path.suffix == ".pdf":
            pdf = PdfReader(io.BytesIO(path.read_bytes()))
            texts += [page.extract_text() for page in pdf.pages] + [str(pdf.metadata)]
            texts += [each.decode() for files in pdf.attachments.values() for each in files]
        else:
            texts.append(path.read_text(encoding="utf-8"))
    return set(re.findall("zq(id|mail|text|town|home)", re.sub("base64,[^\"')]+", "", " ".join(texts)).lower()))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mark_leaks(seed, tmp_path):
    assert not written(*marked(seed, tmp_path), FORMATS)


def test_no_mark_leaks_into_the_pages_or_the_attachment(tmp_path):
    try:
        assert not written(*marked(SEEDS[1], tmp_path), ["html", "pdf"])
    except ReportgenError as error:
        if "Pango" not in str(error):
            raise
        pytest.skip("needs Pango")


def test_only_the_column_that_is_asked_for_shows(tmp_path):
    folder, options = marked(SEEDS[0], tmp_path)
    assert written(folder, options | {"show": "comment"}, FORMATS) == {"text"}
