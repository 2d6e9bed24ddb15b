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


@pytest.mark.parametrize(
    "values",
    [
        ["1.1", "1.10", "1.9"],
        ["1.10", "1.11", "1.20"],
        [f"1.{minor}" for minor in range(1, 20)],
        [str(1234567890123456780 + last) for last in range(3)],
        [str(1234567890123456780 + last) for last in range(40)],
    ],
)
def test_a_group_is_known_by_its_text(groups, values):
    assert groups(values)[1] == np.resize(values, ROWS).tolist()


def test_long_codes_in_a_frame_stay_apart(read):
    codes = np.resize([2**60, 2**60 + 1], ROWS)
    assert read({**BASE, "x": codes}, slice=("x",)).groups() == list(map(str, codes))


def test_versions_stay_apart_where_the_sample_has_only_one(groups, small_batches):
    assert Counter(groups(["1.1"] * 399 + ["1.10"])[1]) == {"1.1": 399, "1.10": 1}


def test_batches_with_few_numbers_add_up_to_ranges(groups, small_batches):
    assert groups(np.arange(ROWS) / 10 + 0.03)[0] == ("< 10", "10 to < 20", "20 to < 30", "≥ 30")


def test_whole_numbers_are_one_group_however_written(groups):
    assert groups(["1", "1.0", " 1", "2.00", "NA"])[0] == ("1", "2", "(missing)")


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("spell", "decimals"),
    [
        (lambda value: f"${value:,.2f}", 2),
        (lambda value: f"-US$ {-value:,.2f}" if value < 0 else f"US$ {value:,.2f}", 2),
        (lambda value: f"(£{-value:,.2f})" if value < 0 else f"£{value:,.2f}", 2),
        (lambda value: german(f"{value:,.2f}\xa0€"), 2),
        (lambda value: f"CHF {value:,.2f}".replace(",", "'"), 2),
        (lambda value: f"{abs(value):.2f}{'-' * bool(value < 0)}", 2),
        (lambda value: f"{value:,.0f}", 0),
        (lambda value: f"¥{value:,.0f}", 0),
        (lambda value: german(f"{value:,.0f} EUR"), 0),
    ],
)
def test_amounts_slice_as_plain_numbers_do(groups, read, write, spell, decimals):
    values = np.random.default_rng(2).uniform(-2000, 9000, ROWS).round(decimals)
    assert groups(list(map(spell, values))) == groups(values)
    assert read(write({**BASE, "x": list(map(spell, values))})).groups() == groups(values)[1]


def test_few_amounts_are_listed_without_their_currency_unless_it_varies(groups):
    assert groups(["$5", "$1,250", "$9.99"])[0] == ("5", "9.99", "1250")
    assert groups(["$5", "€5"])[0] == ("$5", "€5")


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
        ("1D", "%d %b %Y", "2024-01"),
        ("1D", "%B %d, %Y %I:%M %p", "2024-01"),
        ("1D", "%d%b%Y:%H:%M:%S", "2024-01"),
        ("1D", "%m/%d/%y", "2024-01"),
    ],
)
def test_dates_are_grouped_by_period(groups, step, pattern, first):
    assert groups(pd.date_range("2024-01-01", periods=ROWS, freq=step).strftime(pattern))[1][:2] == [first, first]


def test_numbers_are_days_only_under_such_a_name(read, write):
    days = pd.date_range("2024-01-01", periods=ROWS)
    for values in (days.strftime("%Y%m%d").astype(int), 45292.75 + np.arange(ROWS)):
        for source in (frame := {**BASE, "order_date": values, "income": values}, write(frame)):
            rows = read(source, slice=("order_date", "income"))
            assert rows.groups() == days.strftime("%Y-%m").tolist()
            assert len(rows.slice_columns[1].values) == 4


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
    monkeypatch.setattr("reportgen.rows.decode.BATCH_ROWS", 3000)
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
