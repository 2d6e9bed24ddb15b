from contextlib import ExitStack

import pytest

from reportgen.infer.request import Request
from reportgen.options import ColumnOptions, ReadingOptions, ScaleOptions
from reportgen.rows.read import read as read_table
from reportgen.rows.source import open_table

LABELS = "id,y_true,region\n1,0,n\n2,1,s\n3,0,n\n4,1,s\n"


@pytest.fixture
def labels(write):
    return write(LABELS, "labels.csv")


def test_files_are_matched_on_their_id_and_named_as_models(read, write, labels):
    old = write("ID,score\n4,0.4\n3,0.3\n2,0.2\n1,0.1\n", "old.csv")
    new = write("id,y_true,region,score\n2.0,1,s,0.6\n1.0,0,n,0.5\n3.0,0,n,0.7\n4.0,1,s,0.8\n", "new.csv")
    for options in ({}, {"score": ("score",)}):
        rows = read(labels, join=(str(old), str(new)), **options)
        assert rows.names == ["old", "new"]
        assert [rows.scores(0).tolist(), rows.scores(1).tolist()] == [[0.1, 0.2, 0.3, 0.4], [0.5, 0.6, 0.7, 0.8]]
    assert "matched on 'id'" in rows.said
    assert [file.name for file in rows.input.files] == ["labels.csv", "old.csv", "new.csv"]


def test_without_a_shared_id_the_row_order_is_used_and_said(read, refusal, write, labels):
    rows = read(labels, join=(str(write("guess\n1\n1\n0\n0\n")),))
    assert rows.predicted() == ["1", "1", "0", "0"]
    assert "row order" in rows.said
    assert "has 4 rows and data.csv has 3" in refusal(labels, join=(str(write("score\n0.1\n0.2\n0.3\n")),))


def test_any_column_that_tells_the_rows_apart_is_an_id(read, write):
    labels = write("image,label\na.png,cat\nb.png,dog\nc.png,dog\n", "labels.csv")
    rows = read(labels, join=(str(write("image,label\nc.png,cat\na.png,cat\nb.png,dog\n")),))
    assert rows.predicted() == ["cat", "dog", "cat"]


@pytest.mark.parametrize(("own", "theirs"), [("image", "filename"), ("", "id")])
def test_the_id_may_have_another_name_in_each_file(read, write, own, theirs):
    labels = write(f"{own},label\n17,0\n4,1\n9,1\n", "labels.csv")
    rows = read(labels, join=(str(write(f"score,{theirs}\n0.3,9\n0.1,17\n0.2,4\n")),))
    assert rows.scores().tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    ("name", "own", "theirs", "words"),
    [
        ("image", [f"train/{at}.png" for at in range(30)], [f"test/{at}.png" for at in range(30)], "No id in 'image'"),
        ("user", [at // 2 for at in range(30)], [at % 15 for at in range(30)], "repeated ids"),
        ("", range(29, -1, -1), range(30), "without its index"),
    ],
)
def test_row_order_is_not_used_against_the_evidence(refusal, write, name, own, theirs, words):
    labels = write({name: own, "label": [0, 1] * 15}, "labels.csv")
    assert words in refusal(labels, join=(str(write({name: theirs, "score": [0.25, 0.5] * 15})),))


def test_a_nameless_pandas_column_is_the_positive_class_s_score(read, write, labels):
    rows = read(labels, join=(str(write(",0\n0,0.1\n1,0.2\n2,0.3\n3,0.4\n")),))
    assert (rows.positive_class, rows.scores().tolist()) == ("1", [0.1, 0.2, 0.3, 0.4])


def test_a_joined_file_may_bring_only_columns_to_slice_by(read, write):
    scores = write("id,y_true,y_score\n1,0,0.5\n2,1,0.75\n", "scores.csv")
    rows = read(scores, join=(str(write("id,age\n2,40\n1,30\n", "people.csv")),), slice=("age",))
    assert (rows.names, rows.groups()) == (["y_score"], ["30", "40"])
    assert "No column of 'people'" in rows.said


def test_a_built_in_dataset_is_matched_on_row_numbers(write):
    options = (
        ColumnOptions(label="kind", join=(str(write(",score\n2,0.25\n0,0.5\n")),)),
        ReadingOptions(drop_invalid=True),
    )
    with ExitStack() as cleanup:
        table = open_table([{"kind": ["a", "b", "b"]}], *options, cleanup, name="toy")
        (batch,) = read_table(table, Request(*options), ScaleOptions(), cleanup).reduce(lambda b: [b])
    assert (batch.truth.tolist(), batch.outputs[0].scores.tolist()) == ([0, 1], [0.5, 0.25])


def test_two_unrelated_indexes_are_no_id(read, write):
    labels = write(",y_true\n7,0\n0,1\n2,1\n", "labels.csv")
    assert read(labels, join=(str(write(",score\n0,0.1\n1,0.2\n2,0.3\n")),)).scores().tolist() == [0.1, 0.2, 0.3]


def test_the_labels_may_be_the_joined_file(read, write, labels):
    rows = read(write("id,score\n4,0.4\n3,0.3\n2,0.2\n1,0.1\n"), join=(str(labels),))
    assert rows.truth() == ["1", "0", "1", "0"]


def test_missing_and_extra_ids_are_shown_and_left_out_only_on_request(read, refusal, write, labels):
    join = (str(write("id,score\n1,0.1\n2,0.2\n4,0.4\n8,0.8\n9,0.9\n")),)
    message = refusal(labels, join=join)
    assert all(words in message for words in ("1 id in labels.csv", "'3'", "2 ids in data.csv", "'8' and '9'"))
    rows = read(labels, join=join, drop_invalid=True)
    assert (rows.scores().tolist(), rows.truth(), rows.input.rows_dropped) == ([0.1, 0.2, 0.4], ["0", "1", "1"], 3)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,score\n1,0.1\n2,0.2\n2,0.3\n4,0.4\n", "1 repeated id"),
        ("id,score\n1,0.1\n,0.2\n3,0.3\n4,0.4\n", "line 3"),
        ("id,score\n4,0.4\n3,\n2,0.2\n1,0.1\n", "data.csv, line 3"),
        ("y_true,score\n1,0.4\n0,0.3\n1,0.2\n0,0.1\n", "disagree"),
    ],
)
def test_faults_in_a_joined_file(refusal, write, labels, content, words):
    assert words in refusal(labels, join=(str(write(content)),))


def test_a_join_has_a_size_limit(refusal, write, labels, monkeypatch):
    monkeypatch.setattr("reportgen.table.join.MAX_JOIN_BYTES", 10)
    assert "limit for --join" in refusal(labels, join=(str(write("score\n0.1\n")),))


ROWS = list(range(30))
SHUFFLED = [7 * at % 30 for at in ROWS]


def joined(write, own, theirs, order=SHUFFLED):
    """Row n has the score n / 100, and each file has the columns that the functions spell."""
    labels = {name: list(map(spell, ROWS)) for name, spell in own.items()} | {"label": [0, 1] * 15}
    scores = {"prob": [at / 100 for at in order], "rank": range(len(order))}
    scores |= {name: list(map(spell, order)) for name, spell in theirs.items()}
    return write(labels, "labels.csv"), {"join": (str(write(scores)),)}


VISITS = {"patient_id": lambda at: at // 3, "visit": lambda at: at % 3}


@pytest.mark.parametrize(
    ("own", "theirs", "order"),
    [
        ({"image": "{}.jpg".format}, {"filename": "test/{}.jpg".format}, SHUFFLED),
        ({"image": "x{}".format}, {"image": "C:\\test\\x{}.jpg".format}, SHUFFLED),
        ({"text": "doc {}".format}, {"sentence": "doc {}".format}, SHUFFLED),
        (VISITS, VISITS, SHUFFLED),
        (VISITS, VISITS, [at + 2 - 2 * (at % 3) for at in ROWS]),  # only the visits are in another order
    ],
)
def test_a_key_by_its_values(read, write, own, theirs, order):
    labels, options = joined(write, own, theirs, order)
    assert read(labels, **options).scores().tolist() == [at / 100 for at in ROWS]


@pytest.mark.parametrize("spelling", ["b/{}.png", "img_{:03}"])
def test_keys_that_are_spelled_differently_stop_a_join_in_another_order(read, refusal, write, spelling):
    own, theirs = {"image": "a/{}.jpg".format}, {"file": spelling.format}
    labels, options = joined(write, own, theirs)
    assert "spell them differently" in refusal(labels, **options)
    labels, options = joined(write, own, theirs, ROWS)
    assert "row order" in read(labels, **options).said


def test_a_prediction_is_no_part_of_a_key(read, write):
    pairs = [at // 2 for at in ROWS]
    labels = write({"pair_id": pairs, "chosen": [0, 1] * 15}, "labels.csv")
    picks = write({"pair_id": pairs, "chosen": [1, 0] * 15, "note": ["x"] * 30})
    assert read(labels, join=(str(picks),), label="chosen").predicted() == ["1", "0"] * 15
