"""Large inputs for the speed benchmark, written to the current folder unless they are there."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from simulated import sigmoid, softmax

import reportgen

CHUNK = 1_000_000


def scores(random, truth, distance=1.8):
    return sigmoid(distance * (random.normal(size=len(truth)) + distance * (truth - 0.5)) - 2.2)


def write_csv(name, rows, columns):
    if not Path(name).exists():
        random = np.random.default_rng(0)
        with Path(name).open("wb") as file:
            for start in range(0, rows, CHUNK):
                truth = (random.random(min(CHUNK, rows - start)) < 0.1).astype(int)
                options = csv.WriteOptions(include_header=not start, quoting_style="none")
                csv.write_csv(pa.table({"y_true": truth, **columns(random, truth)}), file, options)
    return name


def binary(rows):
    """Scores have all their digits, so nearly all are distinct."""
    return write_csv(f"binary-{rows}.csv", rows, lambda random, truth: {"y_score": scores(random, truth)})


def clustered(rows, clusters):
    def columns(random, truth):
        return {"y_score": scores(random, truth), "user_id": random.integers(clusters, size=len(truth))}

    return write_csv(f"clustered-{rows}-{clusters}.csv", rows, columns)


def payments(rows):
    def columns(random, truth):
        return {"y_score": scores(random, truth), "amount": random.lognormal(3, 1.2, len(truth)).round(2)}

    return write_csv(f"payments-{rows}.csv", rows, columns)


def five_models(rows):
    def columns(random, truth):
        groups = {
            f"kind_{name}": np.char.add("k", random.integers(30, size=len(truth)).astype(str)) for name in "abcdefghij"
        }
        return {**{f"score_{name}": scores(random, truth) for name in "abcde"}, **groups}

    return write_csv(f"five-models-{rows}.csv", rows, columns)


def contest(rows):
    def columns(random, truth):
        return {
            "score_old": scores(random, truth),
            "score_new": scores(random, truth, 2.0),
            "region": random.choice(["north", "south", "east", "west"], len(truth)),
            "channel": random.choice(["web", "app", "phone"], len(truth)),
            "plan": random.choice([f"plan-{each}" for each in range(10)], len(truth)),
            "age": random.integers(18, 90, len(truth)),
            "tenure": random.gamma(2, 12, len(truth)).round(1),
        }

    return write_csv(f"contest-{rows}.csv", rows, columns)


def parts(count, rows):
    folder, random = Path(f"parts-{count}-{rows}"), np.random.default_rng(0)
    if not folder.exists():
        folder.mkdir()
        for number in range(count):
            truth = (random.random(rows) < 0.1).astype(int)
            table = pa.table({"y_true": truth, "y_score": scores(random, truth)})
            parquet.write_table(table, folder / f"{number}.parquet")
    return str(folder)


def classes(rows, count):
    name, random = f"classes-{rows}-{count}.parquet", np.random.default_rng(0)
    if not Path(name).exists():
        truth, logits = random.integers(count, size=rows), random.normal(size=(rows, count))
        logits[np.arange(rows), truth] += random.normal(3.8, 0.6, count)[truth]
        columns = {f"prob_{index}": column for index, column in enumerate(softmax(3.5 * logits).T)}
        parquet.write_table(pa.table({"y_true": truth, **columns}), name)
    return name


def year():
    """A history of 365 runs. Each is a real result with its trend, under the checksum of another input."""
    folder, random = Path("year"), np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    for _ in range(95):
        truth = (random.random(10_000) < 0.1).astype(int)
        latest = reportgen.evaluate({"y_true": truth, "y_score": scores(random, truth)}, history=folder)
    content = max(folder.iterdir()).read_text(encoding="utf-8")
    for night in range(270):
        (folder / f"0-{night}.json").write_text(
            content.replace(latest.result.input.sha256, str(night)), encoding="utf-8"
        )
    return str(folder)
