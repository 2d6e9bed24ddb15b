import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

from reportgen.errors import ReportgenError
from reportgen.rows.builtin import DATASETS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", DATASETS)
def test_the_summary_tells_the_truth(name):
    dataset = DATASETS[name]
    frame = dataset.load(None, 0)
    rows, classes = re.search(r"([\d,]+) rows, (\d+) classes$", dataset.summary).groups()
    assert (f"{len(frame):,}", frame[dataset.label].nunique()) == (rows, int(classes))
    assert not frame.isna().any(axis=None)


def test_adjectives_keep_words_that_look_like_missing_values():
    kinds = DATASETS["adjectives"].load(None, 0).set_index("word")["kind"]
    assert kinds.value_counts().to_dict() == {"other": 59_629, "adjective": 14_533}
    assert (kinds["nan"], kinds["beautiful"]) == ("other", "adjective")
    assert "light" not in kinds


def test_noise_multiplies_the_spread():
    spreads = [DATASETS["blobs"].load(noise, 0).groupby("class").std() for noise in (None, 10)]
    pd.testing.assert_frame_equal(spreads[0] * 10, spreads[1])


def test_toys_follow_the_seed():
    moons = DATASETS["moons"]
    assert moons.load(None, 1).equals(moons.load(None, 1))
    assert not moons.load(None, 1).equals(moons.load(None, 2))


def test_real_data_refuses_noise():
    with pytest.raises(ReportgenError, match=r"--noise applies only to .*circles"):
        DATASETS["iris"].load(2, 0)


def test_derivation_keeps_unambiguous_alphabetic_words(tmp_path):
    entries = {"adj": ["light", "tall", "well-read"], "noun": ["light", "cat", "a4"], "verb": ["eat"], "adv": ["soon"]}
    for part, words in entries.items():
        (tmp_path / f"index.{part}").write_text("  1 Terms of use  \n" + "".join(f"{word} x 1\n" for word in words))
    runpy.run_path(str(ROOT / "scripts/derive_adjectives.py"))["derive"](tmp_path, tmp_path / "out")
    kinds = dict(pd.read_csv(tmp_path / "out/words.csv.gz").values)
    assert kinds == {"cat": "other", "eat": "other", "soon": "other", "tall": "adjective"}
    assert (tmp_path / "out/LICENSE").read_text() == "Terms of use\n"
