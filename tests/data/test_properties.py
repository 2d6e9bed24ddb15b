import gzip
import io

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import ReportgenError

TRUTH = ["y_true", "Actual", "ground truth", "TARGET", "obs", "trueLabel", "species"]
PREDICTED = ["y_pred", "Predicted", "prediction_label", ".pred_class", "Scored Labels"]
SCORES = ["prob_{}", ".pred_{}", "P (x={})", "confidence({})", "{}", "{}_probability", "Score {}"]
CLASSES = [["0", "1"], ["no", "yes"], ["ash", "oak", "pine"], ["1", "2", "10"], ["a b", "c,d", 'e"f', "ü;"]]


def random_table(random, classes, size=60):
    truth = random.permutation(np.resize(np.arange(len(classes)), size))
    scores = random.dirichlet(np.ones(len(classes)), size)
    frame = pd.DataFrame(
        {random.choice(TRUTH): np.array(classes)[truth], random.choice(PREDICTED): np.array(classes)[scores.argmax(1)]}
    )
    pattern = random.choice(SCORES)
    for name, column in zip(classes, scores.T, strict=True):
        frame[pattern.format(name)] = column
    frame["note"] = random.choice(["plain", "two\nlines", 'a "quote"', "a, b; c", ""], size)
    return frame, truth, scores


def in_some_dialect(random, frame):
    frame = frame[random.permutation(frame.columns)]
    form = random.choice(["text"] * 5 + ["jsonl", "parquet"])
    if form == "jsonl":
        return frame.to_json(orient="records", lines=True, double_precision=15).encode()
    if form == "parquet":
        return frame.to_parquet()
    separator, end = str(random.choice([",", ";", "\t"])), str(random.choice(["\n", "\r\n", "\r"]))
    text = frame.to_csv(
        sep=separator,
        decimal=str(random.choice([".", ","])),
        index=bool(random.integers(2)),
        quoting=int(random.integers(2)) if end == "\n" else 1,
        lineterminator=end,
    )
    above = random.choice(["", "\ufeff", f"Holdout results{end}{end}", f"Exported{separator}today{end}"])
    content = f"{above}{text}{random.choice(['', end, separator * 2 + end])}".encode()
    return gzip.compress(content, mtime=0) if random.random() < 0.2 else content


@pytest.mark.parametrize("seed", range(100))
def test_any_layout_and_dialect_gives_the_same_rows(read, write, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr("reportgen.rows.decode.BATCH_ROWS", int(random.integers(7, 80)))
    classes = CLASSES[seed % len(CLASSES)]
    frame, truth, scores = random_table(random, classes)
    rows = read(write(in_some_dialect(random, frame)))
    assert (rows.classes, len(rows.models), rows.input.rows_dropped) == (tuple(classes), 1, 0)
    assert rows.truth() == [classes[index] for index in truth]
    assert rows.predicted() == [classes[index] for index in scores.argmax(axis=1)]
    assert rows.scores() == pytest.approx(scores[:, 1] if len(classes) == 2 else scores, abs=1e-14)


def damaged(random, content):
    content = bytearray(content)
    for _ in range(random.integers(1, 5)):
        at = int(random.integers(len(content) + 1)) >> int(random.choice([0, 0, 5]))
        junk = [b'"', b",", b";", b"\n", b"\0", b"\xff", b"[", b"-", b"1e999", b"", random.bytes(4)]
        reach = random.choice([0, 1, 20, len(content)], p=[0.3, 0.4, 0.2, 0.1])
        content[at : at + reach] = junk[random.integers(len(junk))]
    return bytes(content)


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(read, write, seed):
    random = np.random.default_rng(seed)
    frame, _, _ = random_table(random, CLASSES[seed % len(CLASSES)], size=20)
    workbook = io.BytesIO()
    frame.to_excel(workbook)
    refused = 0
    for content in [workbook.getvalue(), *(in_some_dialect(random, frame) for _ in range(19))]:
        try:
            rows = read(write(damaged(random, content)), drop_invalid=bool(seed % 2), multilabel=seed % 7 == 0)
        except ReportgenError:
            refused += 1
        else:
            assert len(rows.places()) == rows.input.rows
    assert refused
