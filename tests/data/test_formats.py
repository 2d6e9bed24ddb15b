import bz2
import gzip
import hashlib
import io
import json
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COLUMNS = {
    "y_true": ["no", "yes", "no", "yes", "no"],
    "y_score": [0.125, 0.75, 0.5, 0.3, 0.0],
    "city": ["Genève", "Bern", "Genève", "Bern, BE", "Bern"],
}
FRAME = pd.DataFrame(COLUMNS)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)


def assert_is_the_table(rows):
    assert rows.truth() == COLUMNS["y_true"]
    assert rows.scores().tolist() == COLUMNS["y_score"]
    assert rows.groups() == COLUMNS["city"]


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inner.csv", content)
    return buffer.getvalue()


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


FILES = {
    "plain.csv": CSV,
    "UPPER.CSV": CSV,
    "odd [folder] *?/données.txt": CSV,
    "bom.csv": "\ufeff" + CSV,
    "windows.csv": CSV.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "unended.csv": CSV.rstrip(),
    "tabs.tsv": FRAME.to_csv(index=False, sep="\t"),
    "bars.csv": FRAME.to_csv(index=False, sep="|"),
    "german.csv": FRAME.to_csv(index=False, sep=";", decimal=","),
    "titled german.csv": "Run 1, March\nBy Doe, J.\n\n" + FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted commas.csv": FRAME.to_csv(index=False, decimal=","),
    "percent.csv": FRAME.assign(y_score=["12.5%", "75%", "50 %", "30%", "0%"]).to_csv(index=False),
    "index.csv": FRAME.to_csv(),
    "index twice.csv": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "r table.txt": FRAME.to_csv(sep=" ", quoting=2, index_label=False),
    "excel hint.csv": "sep=,\n" + CSV,
    "title.csv": "Results,,\n,,\n" + CSV + ",,\n\n",
    "details.csv": "Exported,2024-03-01,\nModel,forest,\n\n" + CSV,
    "group names.csv": "Outcome,,Place\n" + CSV,
    "blank lines.csv": f"\n{HEADER}\n\n  \n{BODY}\n \t\n",
    "spaces.csv": 'Y_TRUE , Y Score, City\nno, 0.125, Genève\n yes, .75, "Bern"\nno, 5e-1, Gene\u0300ve\n'
    'yes, 0.3, "Bern, BE"\nno, 0, Bern \n',
    "trailing separators.csv": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.bz2": bz2.compress(CSV.encode(), 3),
    "packed.csv.xz": lzma.compress(CSV.encode()),
    "packed.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "packed.zip": zipped(CSV),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "array.json": FRAME.to_json(orient="records", indent=2),
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
    "lists.json": json.dumps(COLUMNS),
    "wrapped.json": json.dumps({"run": 7, "rows": FRAME.to_dict("records")}, indent=2),
    "psql.txt": FRAME.to_csv(index=False, sep="|").replace("city\n", "city\n------+------+----\n") + "(5 rows)\n",
    "nul.csv": FRAME.assign(note=["a\0b", "", "", "", ""]).to_csv(index=False, escapechar="\\"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "table.parquet": saved(FRAME.to_parquet),
    "categories.parquet": saved(FRAME.astype({"y_true": "category", "city": "category"}).to_parquet),
    "table.feather": saved(pl.DataFrame(COLUMNS).write_ipc),
    "book.xlsx": saved(lambda buffer: FRAME.to_excel(buffer, startrow=2, startcol=1)),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, write, name):
    rows = read(write(FILES[name], name), slice=("city",))
    assert_is_the_table(rows)
    assert rows.input.rows_dropped == 0


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype(object).set_index("city"),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).with_columns(pl.col("y_true").cast(pl.Categorical)).lazy(),
        pa.table(COLUMNS),
        {name: np.array(values) for name, values in COLUMNS.items()},
    ],
)
def test_frames(read, frame):
    rows = read(frame, slice=("city",))
    assert_is_the_table(rows)
    assert rows.places()[1] == "row 2"


def test_a_long_cell_takes_linear_time_to_judge(read, write):
    # With a pattern that backtracks, either cell would take hours.
    notes = ["1" * 900_000 + "x", "é" + " " * 900_000 + "x", "", "", ""]
    assert_is_the_table(read(write({**COLUMNS, "note": notes}), slice=("city",)))


def test_a_frame_with_mixed_types_and_gaps(read):
    rows = read(pd.DataFrame({"y_true": [1, "0", None, 1.0, pd.NA], "y_score": [0.9, "0.2", 0.3, 0.6, 0.1]}))
    assert (rows.truth(), rows.scores().tolist(), rows.input.rows_dropped) == (["1", "0", "1"], [0.9, 0.2, 0.6], 2)


def test_a_frame_is_known_by_its_content(read):
    assert read(FRAME).input.sha256 == read(FRAME.copy()).input.sha256 != read(FRAME[::-1]).input.sha256


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_the_option(read, refusal, write, encoding):
    path = write(CSV.encode(encoding))
    assert "--encoding" in refusal(path)
    rows = read(path, encoding=encoding, slice=("city",))
    assert_is_the_table(rows)
    assert rows.input.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("name", ["plain.csv", "packed.csv.gz", "table.parquet"])
def test_standard_input(read, write, monkeypatch, name):
    with write(FILES[name]).open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert_is_the_table(read("-", slice=("city",)))


def test_a_folder_of_parts_in_other_formats_and_column_orders(read, write, tmp_path):
    write(FRAME[:2].to_csv(), "run/part-0.csv")
    write("", "run/part-1.csv")
    write(saved(FRAME[2:].iloc[:, ::-1].rename(columns=str.upper).to_parquet), "run/part-2.parquet")
    for stray in ("_SUCCESS", ".part-0.csv.crc", "README.txt", "result.json"):
        write("not a table", f"run/{stray}")
    rows = read(tmp_path / "run", slice=("city",))
    assert_is_the_table(rows)
    assert rows.places()[1:3] == ["part-0.csv, line 3", "part-2.parquet, row 1"]
    assert [file.name for file in rows.input.files] == ["part-0.csv", "part-2.parquet"]
    assert "part-1.csv" in rows.said


@pytest.mark.parametrize(
    "name", ["part-1.parquet", "part-1.snappy.parquet", "_temporary/0/a.csv", "k=1/_temporary/a", "a.csv._COPYING_"]
)
def test_a_folder_that_is_not_whole_is_refused(refusal, write, tmp_path, name):
    write(FILES["table.parquet"], "run/part-0.parquet")
    write("", f"run/{name}")
    assert name.removeprefix("k=1/").split("/")[0] in refusal(tmp_path / "run")


def test_files_of_one_name_are_told_apart_without_their_folders(read, refusal, write):
    rows = read(write("Title\n\n" + CSV, "secret/a.csv"), write(CSV, "hidden/a.csv"))
    assert [file.name for file in rows.input.files] == ["a.csv (1)", "a.csv (2)"]
    assert "secret" not in f"{rows.said} {rows.input} {rows.places()}"
    assert "hunter2" not in refusal("https://me:hunter2@example.org/a.csv")


def test_partition_folders_give_their_column(read, write, tmp_path):
    write("score\n0.25\n", "run/label=0/part.csv")
    write("score\n0.5\n0.75\n", "run/label=1/part.csv")
    assert read(tmp_path / "run").truth() == ["0", "1", "1"]


def test_parts_must_be_parts(refusal, write):
    path = write(CSV)
    assert "twice" in refusal(path, path)
    assert "--join" in refusal(path, write("id,y_score\n1,0.5\n", "scores.csv"))


def test_the_sheet_with_the_data_is_found_among_notes(read, refusal, tmp_path):
    book = openpyxl.Workbook()
    for _ in range(20):
        book.active.append(["A note", "on the run"])
    sheet = book.create_sheet("Data")
    for row in [list(COLUMNS), *FRAME.values.tolist(), ["Total", 1.675]]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    rows = read(path, slice=("city",))
    assert_is_the_table(rows)
    assert "'Data'" in rows.said
    assert [(found.reason, found.examples) for found in rows.input.dropped] == [("held totals", ("row 7",))]
    book.copy_worksheet(sheet)
    book.save(path)
    assert read(path, slice=("sheet",)).input.rows == 2 * rows.input.rows


@pytest.mark.parametrize(
    ("content", "reason", "place"),
    [
        (CSV + "Total,1.675,\n", "held totals", "line 7"),
        (f"{HEADER}\n(class),(0 to 1),\n{BODY}", "held a second header", "line 2"),
        (CSV + "\nAccuracy,0.8,\n", "held totals", "line 8"),
        (f"{HEADER}\n---,---,---\n{BODY}", "held a second header", "line 2"),
        (CSV.replace("no,0.5", f"{HEADER}\nno,0.5"), "repeated the header", "line 4"),
    ],
)
def test_rows_that_are_no_data_are_named_and_not_counted(read, write, content, reason, place):
    rows = read(write(content), slice=("city",))
    assert_is_the_table(rows)
    assert [(found.reason, found.examples) for found in rows.input.dropped] == [(reason, (place,))]


def test_a_row_of_sums_needs_no_label(read, write):
    rows = read(write("actual,predicted\n" + "1,1\n0,1\n0,0\n" * 6 + "6,12\n"))
    assert (rows.classes, rows.input.dropped[0].reason) == (("0", "1"), "held totals")


def test_orange_s_three_header_rows(read, write):
    rows = read(write("y\tscore\nno yes\tcontinuous\nclass\tmeta\nno\t0.25\nyes\t0.5\n"))
    assert (rows.scores().tolist(), rows.input.dropped[0].examples) == ([0.25, 0.5], ("line 2", "line 3"))


@pytest.mark.parametrize("content", ["# y score\n0 0.25\n1 0.5\n", " y  score\n 0   0.25\n 1    0.5\n"])
def test_columns_set_apart_by_spaces(read, write, content):
    assert read(write(content)).scores().tolist() == [0.25, 0.5]


def test_a_stray_quote_swallows_no_rows(read, refusal, write):
    content = 'text,y,score\nfine,0,0.1\n"so so,1,0.2\ngood,0,0.3\n"bad,1,0.4\n'
    assert "line 3: a quote" in refusal(write(content))
    assert read(write(content.replace(",", "\t"))).scores().tolist() == [0.1, 0.2, 0.3, 0.4]
    assert read(write('text,y,score\n"so" so,0,0.1\n"two\nlines",1,0.2\n')).scores().tolist() == [0.1, 0.2]


def test_files_pasted_together_with_their_columns_swapped(refusal, write):
    assert "swapped" in refusal(write("actual,pred\na,a\nb,a\npred,actual\nb,b\n"))


def test_a_first_row_that_is_merely_unusual_is_data(read, write):
    assert read(write("y_true,y_pred\nother,other\n1,1\n2,1\n1,2\n2,2\n")).input.rows == 5
    content = "text,intent,bot\nmy credit score,ask,help\nhello,greet,greet\nbye,leave,leave\n"
    assert read(write(content), label="intent", prediction=("bot",)).input.rows == 3


def test_total_may_be_a_class(read, write):
    assert read(write("y_true,y_pred\ntotal,total\npartial,total\npartial,partial\ntotal,partial\n")).input.rows == 4


def test_lines_are_counted_as_an_editor_does(read, write):
    content = 'Title\n\ny_true,y_score,note\n0,0.1,"a\nb\r\nc"\n\n   \n1,0.9,x\n,,\n0,0.2,"d\ne"\n1,0.7,y\n'
    rows = read(write(content), show=("note",))
    assert rows.places() == ["line 4", "line 9", "line 11", "line 13"]
    assert rows.cited()[1].shown == {"note": "x"}


def test_lines_are_right_far_into_a_file(read, refusal, write):
    filler = f"0,0.25,{'words ' * 60}\n" * 4000
    content = f'y_true,y_score,note\n\n{filler}1,0.5,"a\nb"\n\n{filler}  \n'
    line = content.count("\n") + 1
    assert f"line {line} ('x')" in refusal(write(content + "1,x,\n"))
    assert f"line {line}: 2 cells" in refusal(write(content + "1,0.5\n"))
    assert f"line {line}: this is not UTF-8" in refusal(write(content.encode() + b"1,0.5,\xe9\n"))
    assert f"line {line}: this is not UTF-8" in refusal(write(content.encode() + b"1,0.5,\xe9,\n"))


def test_nested_json_and_spark_vectors(read, write, tmp_path):
    lines = [{"label": name, "scores": {"cat": p, "dog": 1 - p}} for name, p in [("cat", 0.75), ("dog", 0.25)]]
    assert read(write("\n".join(map(json.dumps, lines)), "a.jsonl")).scores().tolist() == [0.25, 0.75]
    vectors = [{"type": 1, "size": None, "indices": None, "values": [1 - p, p]} for p in (0.25, 0.875)]
    lines = [{"label": at, "probability": vector} for at, vector in enumerate(vectors)]
    assert read(write("\n".join(map(json.dumps, lines)), "b.json")).names == ["probability"]
    lines = [{"label": name, "output": [{"label": "a", "score": 0.5}]} for name in "abc"]
    assert read(write("\n".join(map(json.dumps, lines)), "c.jsonl")).predicted() == ["a"] * 3
    pq.write_table(pa.table({"label": [0.0, 1.0], "probability": vectors}), tmp_path / "spark.parquet")
    assert read(tmp_path / "spark.parquet").scores().tolist() == [0.25, 0.875]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["empty"]),
        ("\ufeff\n,,\n", ["empty"]),
        (HEADER, ["no rows"]),
        (HEADER + "\n\n,,\n", ["no rows"]),
        (CSV + "yes,0.", ["line 7", "truncated"]),
        (CSV + "yes,0,5,Bern\n", ["line 7", "4 cells"]),
        (CSV.replace("no,0.0,Bern", 'no,0.0,"Bern') + "yes,0.5,Bern\n", ["line 6", "quote"]),
        ("y_true,y_score\n1,0,83\n0,0,21\n1,0,77\n0,0,4\n", ["line 2", "3 cells"]),
        ("y_true,y_score,y_score \n1,0.5,0.5\n", ["duplicate", "'y_score'"]),
        ("1,0.9\n0,0.2\n1,0.7\n", ["header"]),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ["binary"]),
        (gzip.compress(CSV.encode())[:-20], ["truncated"]),
        (FILES["table.parquet"][:-20], ["truncated"]),
        ('{"y_true": 1, "y_score": 0.5}\n\n{"y_true": 0,\n', ["line 3", "JSON"]),
        ('{"y_true": 1, "y_score": 0.5}\n{"y_true": 0, "y_score": NaN}\n', ["line 2", "--drop-invalid"]),
        (CSV + "no,0.5," + "x" * 5_000_000 + "\n", ["limit"]),
        (",".join(f"c{n}" for n in range(50_001)) + "\n", ["50,001 columns"]),
    ],
    ids=range(17),
)
def test_bad_files_get_a_message_with_the_cause(refusal, write, content, words):
    message = refusal(write(content))
    assert all(word in message for word in ["data.csv", *words]), message


def test_bad_sources(refusal, write, tmp_path):
    write(CSV, "results.csv")
    (tmp_path / "none").mkdir()
    assert "Did you mean 'results.csv'" in refusal(tmp_path / "result.csv")
    assert "holds no" in refusal(tmp_path / "none")
    assert "no text encoding" in refusal(tmp_path / "results.csv", encoding="utf-9")
    assert "Cannot read a ndarray" in refusal(np.zeros((2, 2)))
    assert "differ in length" in refusal({"y_true": [0, 1], "y_score": [0.5]})


def test_csv_and_parquet_are_read_without_pandas(write):
    script = """
import sys
import reportgen
for path in sys.argv[1:]:
    reportgen.evaluate(path, show="city", where="y_score >= 0")
assert "pandas" not in sys.modules
"""
    paths = [write(FILES[name], name) for name in ("title.csv", "german.csv", "table.parquet")]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)


def test_half_a_surrogate_pair_in_json_stays_an_escape(read, write):
    content = "".join(json.dumps({"y_true": y, "y_score": y / 2, "a\ud83d": "b\ud83d"}) + "\n" for y in (0, 1))
    assert read(write(content, "a.jsonl"), slice=("a\\ud83d",)).groups() == ["b\\ud83d"] * 2
