import numpy as np
import pandas as pd
import pytest

from reportgen.errors import ReportgenError
from reportgen.fitting import features

RANDOM = np.random.default_rng(0)
MEASURED = RANDOM.normal(size=60)


def choose(columns, feature=(), text=None):
    return features.choose_features(pd.DataFrame(columns), feature, text)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(60.0) * 10, features.IDS),
        ("n", RANDOM.permutation(60) + 1000.0, features.IDS),
        ("n", np.sort(RANDOM.choice(100, 60, replace=False)).astype(float), features.IDS),
        ("Customer ID", np.arange(60.0) // 3, features.IDS),
        ("userId", ["u1", "u2", "u3"] * 20, features.IDS),
        ("joined", ["2025-01-31", "2025-02-01 10:00"] * 30, features.DATES),
        ("part", ["Train", "test"] * 30, features.MARKS),
        ("email", [f"{n}@example.org" for n in range(60)], features.UNIQUE_TEXT),
        ("one", np.ones(60), features.CONSTANT),
        ("none", np.full(60, np.nan), features.EMPTY),
    ],
)
def test_columns_that_are_no_features(name, values, reason):
    chosen, left_out = choose({"x": MEASURED, name: values})
    assert (chosen.columns, left_out) == (["x"], {reason: [name]})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", np.sort(RANDOM.choice(90_000, 60, replace=False)).astype(float)),
        ("malic_acid", MEASURED),
        ("PAID", MEASURED),
        ("has_id", [0.0, 1.0] * 30),
        ("ticked", ["x", None] * 30),
    ],
)
def test_columns_that_only_resemble_those(name, values):
    assert choose({name: values})[0].columns == [name]


def test_naming_a_feature_overrules_a_guess():
    assert choose({"x": MEASURED, "Year": np.arange(60.0)}, feature=("year",))[0].columns == ["Year"]


def test_lone_text_is_taken_as_text():
    chosen, _ = choose({"id": np.arange(60.0), "review": [f"it broke after {n} days" for n in range(60)]})
    assert (chosen.text, chosen.text_is_prose) == ("review", True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature": ("lenght",)}, "Did you mean 'length'"),
        ({"feature": ("length", "one")}, r"“one” \(constant\)"),
        ({"text": "length"}, "holds numbers"),
    ],
)
def test_bad_columns_are_refused(options, message):
    with pytest.raises(ReportgenError, match=message):
        choose({"length": MEASURED, "one": np.ones(60)}, **options)


def test_a_table_without_features_says_what_was_left_out():
    with pytest.raises(ReportgenError, match=r"no feature .*“n” \(ids or row numbers\)"):
        choose({"n": np.arange(60.0)})
