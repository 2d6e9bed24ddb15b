from datetime import date

import pyarrow as pa
import pytest

from reportgen.table.dates import are_dates, days, readings


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-05", "2026/3/5", "2026.03.05", "2026-Mar-05", "2026年3月5日", "2026. 3. 5."),
        *("2026-03-05T23:10:00+09:00", "2026-03-05 7:10", "05MAR2026:10:11:12", "Thu, 05 Mar 2026 10:11:12 GMT"),
        *("20260305T081500Z", "20260305_0815", "2026-03-05/2026-03-11"),
        *("5.3.2026", "05.03.26", "5-Mar-26", "5 March 2026", "5th of March, 2026", "Thursday, March 5, 2026"),
        *("Mar. 5th 2026 at 3:10 PM", "5. März 2026", "5 mars 2026", "5 de marzo de 2026"),
    ],
)
def test_spellings_of_one_day(text):
    column = pa.array([text])
    assert are_dates(column)
    assert [list(found.values()) for found in readings(days(column).values)] == [[date(2026, 3, 5)]]


@pytest.mark.parametrize("text", ["1.2.10", "31/02/2026", "May", "12", "10-12-14", "5 boxes 20", "10.0.0.1", "3.14"])
def test_what_is_no_date(text):
    assert not are_dates(pa.array([text]))


def test_the_column_settles_the_order_of_day_and_month():
    first, second = date(2026, 2, 1), date(2026, 1, 2)
    assert [found["1/2/26"] for found in readings(["1/2/26", "3/4/26"])] == [first, second]
    assert [found["1/2/26"] for found in readings(["1/2/26", "13/4/26"])] == [first]
    assert [found["1/2/26"] for found in readings(["1/2/26", "4/13/26"])] == [second]
    assert len(readings(["1/1/26", "2/2/26"])) == 1


@pytest.mark.parametrize("kind", [str, int])
@pytest.mark.parametrize("time", ["", "08", "0815", "081500", "081500123"])
def test_compact_time_stamps(read, kind, time):
    stamps = [kind(f"202603{day:02}{time}") for day in (2, 9)]
    rows = read({"y_true": [0, 1], "y_score": [0.2, 0.7], "at": stamps}, time="at")
    assert rows.groups() == ["2026-03-02", "2026-03-09"]


def test_unix_time_is_read_unless_it_lies_in_a_far_century(read, refusal):
    table = {"y_true": [0, 1], "y_score": [0.2, 0.7]}
    assert read(table | {"at": [1772438400000, 1773043200000]}, time="at").groups() == ["2026-03-02", "2026-03-09"]
    assert "--time" in refusal(table | {"at": [20261302080000, 20261309080000]}, time="at")
