from collections import Counter

import numpy as np
import pandas as pd
import pytest

ROWS = 400
random = np.random.default_rng(0)
y = random.integers(2, size=ROWS)
p = (0.3 * y + 0.7 * random.random(ROWS)).round(4)
BASE = {"y_true": y, "y_score": p}


@pytest.fixture
def groups(read, write):
    def groups(values):
        rows = read(write({**BASE, "x": np.resize(values, ROWS)}), slice=("x",))
        return rows.slice_columns[0].values, rows.groups()

    return groups


def test_categories_with_missing_as_a_group(groups):
    names, found = groups(["west", "", "NA", " west"])
    assert (names, found[:4]) == (("NA", "west", "(missing)"), ["west", "(missing)", "NA", "west"])


def test_values_that_look_alike_are_pointed_out(read):
    assert "'west' and 'WEST' in 'x' look alike" in read({**BASE, "x": np.resize(["west", "west", "WEST"], ROWS)}).said


def test_the_rarest_categories_are_merged(groups):
    names, found = groups([*["common"] * 100, *(f"v{number}" for number in range(300))])
    assert (len(names), names[-1], found[0], Counter(found)["(other)"]) == (100, "(other)", "common", 300 - 98)


def test_few_numbers_are_their_own_groups(groups):
    assert groups([10, 2, 2.5, np.nan])[0] == ("2", "2.5", "10", "(missing)")


def test_many_numbers_are_cut_at_round_quartiles(groups):
    names, found = groups(np.arange(ROWS) / 10 + 0.03)
    assert names == ("< 10", "10 to < 20", "20 to < 30", "≥ 30")
    assert found == np.repeat(names, 100).tolist()


def test_a_mostly_constant_column_has_no_empty_group(groups):
    names, found = groups([*[0] * 380, *range(1, 21)])
    assert set(found) == set(names)
    assert Counter(found)[names[0]] == 380


def test_text_among_numbers_is_not_missing(groups):
    assert groups([*map(str, range(398)), "unknown", "NA"])[1][-2:] == ["(other)", "(missing)"]


@pytest.mark.parametrize(
    ("step", "pattern", "first"),
    [
        ("10min", "%Y-%m-%dT%H:%M:%S", "2024-01-01"),
        ("4h", "%Y-%m-%d %H:%M", "2024-W01"),
        ("1D", "%d/%m/%Y", "2024-01"),
        ("1D", "%m/%d/%Y", "2024-01"),
        ("3D", "%Y-%m-%d", "2024-Q1"),
        ("7D", "%d.%m.%Y", "2024"),
    ],
)
def test_dates_are_grouped_by_period(groups, step, pattern, first):
    assert groups(pd.date_range("2024-01-01", periods=ROWS, freq=step).strftime(pattern))[1][:2] == [first, first]


def test_dates_with_two_readings_are_not_guessed(groups):
    assert groups(["01/02/2024", "01/03/2024"])[0] == ("01/02/2024", "01/03/2024")


def test_timestamps_in_a_frame(read):
    rows = read({**BASE, "at": pd.date_range("2024-01-01", periods=ROWS, tz="UTC")}, slice=("at",))
    assert Counter(rows.groups())["2024-02"] == 29


def test_edges_depend_on_neither_row_order_nor_batches(read, monkeypatch):
    values = np.random.default_rng(1).lognormal(size=20_000)
    frame = pd.DataFrame({"y_true": np.resize(y, 20_000), "y_score": np.resize(p, 20_000), "x": values})
    whole = read(frame, slice=("x",))
    assert all(abs(size - 5000) < 800 for size in Counter(whole.groups()).values())
    monkeypatch.setattr("reportgen.data.rows.decode.BATCH_ROWS", 3000)
    assert read(frame.sort_values("x"), slice=("x",)).slice_columns == whole.slice_columns


def test_the_scan_takes_features_and_nothing_else(read, write):
    hard = (p >= 0.5).astype(int)
    path = write(
        {
            **BASE,
            "region": random.choice(["north", "south"], ROWS),
            "age": random.integers(18, 80, ROWS),
            "order_id": random.permutation(ROWS) * 7,
            "n": np.arange(ROWS),
            "comment": [f"words {number}" for number in range(ROWS)],
            "gap": y - p,
            "cell": np.array([["TN", "FP"], ["FN", "TP"]])[y, hard],
            "band": np.where(p > 0.7, "high", "low"),
            "fold": np.arange(ROWS) % 5,
            "constant": 1,
        }
    )
    assert [(column.name, column.named) for column in read(path).slice_columns] == [("region", False), ("age", False)]
    assert [(column.name, column.named) for column in read(path, slice=("fold",), no_slices=True).slice_columns] == [
        ("fold", True)
    ]
    assert read(path, no_slices=True).slice_columns == ()


def test_the_scan_says_what_its_limit_left_out(read):
    rows = read({**BASE, **{f"x{number:02}": random.normal(size=ROWS) for number in range(22)}})
    assert len(rows.slice_columns) == 20
    assert "left out 'x20' and 'x21'" in rows.said
