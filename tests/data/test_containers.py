"""What Parquet, Arrow, Delta Lake, ARFF and workbooks can hold besides a plain table."""

import io
import json
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import reportgen
from reportgen.table import cells
from reportgen.table.files import open_files

Y, P = [0, 1, 0, 1] * 3, [0.125, 0.75, 0.5, 0.25] * 3
TABLE = pa.table({"y_true": Y, "y_score": P})
FAR = 2**31 - 1


def thrice(values, kind=None):
    return pa.array([values[0], values[0], values[1], None] * 3, kind)


ODD = {
    "decimal32": thrice([Decimal("1.5"), Decimal("2.5")], pa.decimal32(5, 2)),
    "decimal64": thrice([Decimal("1.5"), Decimal("2.5")], pa.decimal64(12, 2)),
    "endless date": thrice([0, FAR], pa.date32()),
    "endless time": thrice([0, 2**63 - 1], pa.timestamp("us", "UTC")),
    "unknown zone": thrice([0, 10**12], pa.timestamp("ms", "Mars/Olympus")),
    "endless duration": thrice([0, 2**62], pa.duration("s")),
    "time of day": thrice([1, 2], pa.time64("ns")),
    "list of endless dates": thrice([[0], [FAR]], pa.list_(pa.date32())),
    "struct with a zone": thrice([{"at": 0}, {"at": 1}], pa.struct([("at", pa.timestamp("ms", "Mars/Olympus"))])),
    "map": thrice([[(1, b"\xff")], []], pa.map_(pa.int8(), pa.binary())),
    "uuid": thrice([b"a" * 16, b"b" * 16], pa.uuid()),
    "huge": thrice([2**64 - 1, 1], pa.uint64()),
    "text views": thrice([["a"], ["b"]], pa.list_(pa.string_view())),
    "byte views": thrice([b"a", b"b"], pa.binary_view()),
    "nothing": pa.nulls(12),
}
ONLY_IN_ARROW = {
    "interval": thrice([(1, 2, 3), (4, 5, 6)], pa.month_day_nano_interval()),
    "runs": pc.run_end_encode(thrice(["a", "b"])),
    "list views": thrice([[1], [2]], pa.list_view(pa.int8())),
    "coded dates": thrice([0, FAR], pa.date32()).dictionary_encode(),
    "union": pa.UnionArray.from_sparse(pa.array([0, 1] * 6, pa.int8()), [thrice([1, 2]), thrice(["a", "b"])]),
    "twin fields": pa.StructArray.from_arrays([thrice([1, 2])] * 2, ["a", "a"]),
}


@pytest.mark.parametrize("kind", [*ODD, *ONLY_IN_ARROW])
def test_no_content_of_a_spare_column_stops_a_run(read, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("reportgen.table.sample.SAMPLE_ROWS", 8)
    table = TABLE.append_column("extra", (ODD | ONLY_IN_ARROW)[kind])
    pyarrow.feather.write_feather(table, tmp_path / "a.arrow")
    sources = [tmp_path / "a.arrow", table]
    if kind in ODD and "views" not in kind:
        with suppress(pa.ArrowNotImplementedError):  # older releases write no narrow decimals to Parquet
            pq.write_table(table, tmp_path / "a.parquet")
            sources.append(tmp_path / "a.parquet")
    for source in sources:
        assert read(source).scores().tolist() == P
        assert len(read(source, slice=("extra",), show=("extra",)).cited()) == 12


def test_text_that_is_no_utf_8_is_damage(refusal, tmp_path):
    pq.write_table(TABLE.append_column("extra", thrice([b"\xff", b"a"]).view(pa.string())), tmp_path / "a.parquet")
    assert "damaged" in refusal(tmp_path / "a.parquet")


def test_polars_types_that_arrow_lacks(read, refusal, tmp_path):
    frame = pl.from_arrow(TABLE).with_columns(wide=pl.Series([2**100, 1] * 6, dtype=pl.Int128))
    frame.write_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", slice=("wide",)).groups()[:2] == [str(2**100), "1"]
    frame.write_ipc(tmp_path / "a.arrow")
    assert "Arrow does not support" in refusal(tmp_path / "a.arrow")
    frame = frame.with_columns(inside=pl.concat_list("wide"), things=pl.Series([object()] * 12, dtype=pl.Object))
    assert read(frame, slice=("wide",)).groups()[:2] == [str(2**100), "1"]


def test_an_endless_date_is_in_no_period(read):
    rows = read(TABLE.append_column("until", thrice([0, FAR], pa.date32())), slice=("until",))
    assert rows.groups()[1:4] == ["1970-01-01", "(other)", "(missing)"]


def test_float32_is_compared_at_its_own_precision():
    random = np.random.default_rng(0)
    typed = [float(f"{digits}e{power}") for digits, power in random.integers((-999_999, -15), (999_999, 1), (5000, 2))]
    assert cells.numbers(pa.array(typed, pa.float32()), False).tolist() == typed
    neighbours = (np.float32(0.7).view(np.uint32) - 500 + np.arange(1000, dtype=np.uint32)).view(np.float32)
    wide = cells.numbers(pa.array(neighbours), False)
    assert (np.diff(wide) > 0).all()
    assert ((wide >= 0.7) == (neighbours >= np.float32(0.7))).all()
    odd = cells.numbers(pa.array([None, np.inf, 3e38, 1e-45], pa.float32()), False)
    np.testing.assert_array_equal(odd, np.float32([np.nan, np.inf, 3e38, 1e-45]))


@pytest.mark.parametrize("save", ["to_parquet", "to_feather"])
@pytest.mark.parametrize("name", ["id", None])
@pytest.mark.parametrize("scores", ["to_csv", "to_parquet"])
def test_a_range_index_is_matched_on(read, tmp_path, save, name, scores):
    frame = TABLE.to_pandas().set_axis(pd.RangeIndex(100, 124, 2, name=name))
    getattr(frame[["y_true"]], save)(tmp_path / "labels")
    getattr(frame[["y_score"]].sample(frac=1, random_state=0), scores)(tmp_path / "scores")
    assert (
        read(tmp_path / "labels", join=(str(tmp_path / "scores"),), id=name or "__index_level_0__").scores().tolist()
        == P
    )


def test_a_range_index_that_outlived_a_sort_is_refused(read, refusal, tmp_path):
    frame, join = TABLE.to_pandas().set_axis(pd.RangeIndex(100, 124, 2, name="id")), (str(tmp_path / "scores.csv"),)
    frame[["y_score"]].to_csv(join[0])
    stored = pa.Table.from_pandas(frame[["y_true"]])
    pq.write_table(stored, labels := tmp_path / "labels.parquet")
    assert read(labels, join=join).scores().tolist() == P
    pq.write_table(stored.sort_by([("y_true", "descending")]), labels)
    assert "is sorted by 'y_true'" in refusal(labels, join=join)


def test_a_counting_index_beside_a_shuffled_one_is_asked_about(read, refusal, tmp_path):
    frame, join = TABLE.to_pandas(), (str(tmp_path / "scores.csv"),)
    frame[["y_true"]].to_parquet(labels := tmp_path / "labels.parquet")
    frame[["y_score"]].sample(frac=1, random_state=0).to_csv(join[0])
    assert "--id '__index_level_0__'" in refusal(labels, join=join)
    assert read(labels, join=join, id="__index_level_0__").scores().tolist() == P


def test_a_range_index_of_other_rows_is_ignored(refusal, tmp_path):
    table = pa.Table.from_pandas(TABLE.to_pandas().rename_axis("id"))
    pq.write_table(table.slice(2), tmp_path / "a.parquet")
    assert "no column 'id'" in refusal(tmp_path / "a.parquet", id="id")


def test_a_delta_table_is_its_latest_version(read, refusal, tmp_path):
    table = TABLE.append_column("day", pa.array(["a b"] * 6 + ["c"] * 6))
    write_deltalake(tmp_path, table.slice(5), partition_by="day")
    write_deltalake(tmp_path, table.slice(0, 6), mode="overwrite")
    DeltaTable(tmp_path).create_checkpoint()
    before = read(tmp_path).input.sha256
    write_deltalake(tmp_path, table[6:].append_column("site", pa.array(["x"] * 6)), mode="append", schema_mode="merge")
    rows = read(tmp_path, slice=("day", "site"))
    expected = zip(P, table["day"].to_pylist(), ["(missing)"] * 6 + ["x"] * 6, strict=True)
    assert sorted(zip(rows.scores(), rows.groups(0), rows.groups(1), strict=True)) == sorted(expected)
    assert rows.input.sha256 == read(tmp_path).input.sha256 != before
    assert "--where" in refusal(tmp_path / "day=c")


@pytest.mark.parametrize("lost", ["_delta_log/*0.json", "_delta_log/*1.json", "*.parquet"])
def test_a_delta_table_that_lacks_a_file_is_refused(refusal, tmp_path, lost):
    for _ in range(3):
        write_deltalake(tmp_path, TABLE, mode="append")
    next(tmp_path.glob(lost)).unlink()
    assert "Cannot read the Delta Lake table" in refusal(tmp_path)


def test_a_delta_table_needs_its_library(refusal, tmp_path, monkeypatch):
    write_deltalake(tmp_path, TABLE)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "pip install deltalake" in refusal(tmp_path)


@pytest.mark.parametrize(("frequency", "first"), [("M", "2026-02"), ("Q", "2026Q1"), ("D", "2026-02-02")])
def test_pandas_periods_are_spelled_out(tmp_path, frequency, first):
    when = pd.PeriodIndex(["2026-02-02", "2027-06-01", None] * 4, freq=frequency)
    TABLE.to_pandas().assign(when=when).to_parquet(path := tmp_path / "a.parquet")
    # pandas registers the type with Arrow, so only a new process sees the file as the command does.
    script = f"""
from reportgen.table.files import open_files
(file,) = open_files([{str(path)!r}], None, None, joins=False)
cells = next(file.part.chunks(["when"], False)).cells["when"].to_pylist()
assert (cells[0], cells[2]) == ({first!r}, None), cells
"""
    exec(script)
    if frequency == "M":
        subprocess.run([sys.executable, "-c", script], check=True)


def test_dask_s_nameless_index_is_no_slice(read, tmp_path):
    pq.write_table(TABLE.append_column("__null_dask_index__", pa.array([0, 1, 2] * 4)), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").slice_columns == ()


def test_an_arrow_stream(read, write):
    with pa.ipc.new_stream(buffer := io.BytesIO(), TABLE.schema) as stream:
        stream.write_table(TABLE, max_chunksize=5)
    assert read(write(buffer.getvalue(), "a.arrow")).scores().tolist() == P


ARFF = "% run\n@RELATION run\n@attribute 'y true' {no,yes}\n@attribute y_score numeric\n@attribute extra KIND\n@data\n"


@pytest.mark.parametrize(
    ("kind", "written", "values"),
    [
        ("{n, 'far, south'}", ["n", "'far, south'"], ["n", "far, south"]),
        ("{Genève,東京}", ["Genève", "東京 % a comment"], ["Genève", "東京"]),
        ("STRING", [r"'it\'s 5%'", '"{a}"'], ["it's 5%", "{a}"]),
        ("date", ["2026-03-05T10:00:00", "2026-03-06T10:00:00"], ["2026-03-05", "2026-03-06"]),
        ("date MM/dd/yy", ["03/05/26", "03/06/26"], ["2026-03-05", "2026-03-06"]),
        ("date 'd MMM yyyy HH:mm:ss.SSS Z'", ["'5 Mar 2026 23:00:00.120 -0500'", "?"], ["2026-03-05", "(missing)"]),
    ],
)
def test_arff_attributes(read, write, kind, written, values):
    content = ARFF.replace("KIND", kind) + "no,0.25,{}\n% later\nyes\t0.75\t{}\n?,0.5,?\n".format(*written)
    rows = read(write(content, "a.arff"), slice=("extra",))
    assert (rows.truth(), rows.scores().tolist(), rows.groups()) == (["no", "yes"], [0.25, 0.75], values)
    assert (rows.places(), rows.input.rows_dropped) == (["line 7", "line 9"], 1)


def test_arff_rows_may_be_sparse_and_have_weights(read, write):
    rows = read(write(ARFF.replace("KIND", "real") + "{2 7}\n{0 yes, 1 0.75}, {3}\nno,0.5,1,{2}\n", "a.arff"))
    assert (rows.truth(), rows.scores().tolist()) == (["no", "yes", "no"], [0, 0.75, 0.5])
    assert rows.amounts("weight") == [1, 3, 2]


@pytest.mark.parametrize("row", ["maybe,1,1", "no", "no,x,1", "{7 1}", "{0 no", "no,1,1,1"])
def test_a_bad_arff_row_is_cited(refusal, write, row):
    assert "a.arff, line 7" in refusal(write(ARFF.replace("KIND", "real") + row, "a.arff"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.avro", b"Obj\x01\x04\x14avro.codec", "Avro"),
        ("a.sz", b"\xff\x06\x00\x00sNaPpY\x01", "Snappy"),
        ("a.csv.snappy", pa.compress(b"y_true,y_score\n1,0.5\n", "snappy", asbytes=True), "Snappy"),
        ("a.pkl", b"\x80\x04\x95", "pickle"),
        ("a.db", b"SQLite format 3\x00", "SQLite"),
    ],
)
def test_a_format_that_is_not_read_is_named(refusal, write, name, content, words):
    assert words in refusal(write(content, name))


def test_other_table_formats_are_named(refusal, write):
    assert "Hudi" in refusal(write("", "hudi/.hoodie/hoodie.properties").parent.parent)
    assert "Iceberg" in refusal(write("{}", "iceberg/metadata/v1.metadata.json").parent.parent)


def test_a_result_as_the_source_points_to_render(refusal, write):
    result = reportgen.evaluate(TABLE).to_dict()
    for text in (json.dumps(result) + "\n", json.dumps(result, indent=2, sort_keys=True)):
        assert "reportgen render a.json" in refusal(write(text, "a.json"))


@pytest.mark.parametrize("stray", ["XFD300", "Z1048576", "CV990000", "XFD1048576"])
def test_a_stray_cell_far_from_a_sheet_s_table(read, tmp_path, stray):
    book = openpyxl.Workbook()
    for row in [["A title"], [], ["y_true", None, "y_score"], *([y, None, p] for y, p in zip(Y, P, strict=True))]:
        book.active.append(row)
    book.active[stray] = "x"
    book.active["XFC1000000"].number_format = "0.0"
    book.save(path := tmp_path / "a.xlsx")
    rows = read(path)
    assert (rows.scores().tolist(), rows.places()[0]) == (P, "row 4")
    assert rows.input.dropped[0].examples == (f"row {book.active[stray].row}",)


def test_a_sheet_of_scattered_cells_is_refused(refusal, tmp_path):
    book = openpyxl.Workbook()
    for step in range(1, 600):
        book.active.cell(100 * step, step, 1)
    book.save(path := tmp_path / "a.xlsx")
    assert "scattered as far as WA59900" in refusal(path)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_rows_with_long_texts_are_read_few_at_a_time(tmp_path, monkeypatch, name):
    monkeypatch.setattr("reportgen.table.jsonlines.BLOCK_CHARACTERS", 300_000)
    monkeypatch.setattr("reportgen.table.part.BLOCK_BYTES", 300_000)
    frame = pd.DataFrame({"text": [f"{row:01000}" for row in range(1000)]})
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "a.parquet")
    (file,) = open_files([str(tmp_path / name)], None, None, joins=False)
    sizes = [len(chunk.rows) for chunk in file.part.chunks(["text"], False)]
    assert sum(sizes) == 1000 and max(sizes) <= 300


def test_a_header_of_megabytes(read, refusal, write, monkeypatch):
    spare = [f"{'é' * 20_000}{number}" for number in range(110)]
    content = ",".join([*spare, "y_true", "y_score"]) + "".join(f"\n{',' * 110}{y},{y / 2}" for y in (0, 1))
    path = write(content)
    (file,) = open_files([str(path)], None, None, joins=False)
    assert next(file.part.chunks(["y_score"], False)).cells["y_score"].to_pylist() == ["0.0", "0.5"]
    assert "header is longer than the limit of 32 MB" in refusal(write("a," * (17 << 20)))
    assert "header is longer than the limit of 4 MB" in refusal(write("a" * (5 << 20) + "\n1\n"))
