import os
import socket
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import reportgen

ROWS = 1200
random = np.random.default_rng(0)
y = random.integers(2, size=ROWS)
FRAME = pd.DataFrame(
    {
        "id": np.arange(ROWS) % 1100,
        "y_true": y,
        "score_old": (0.3 * y + 0.7 * random.random(ROWS)).round(3),
        "score_new": (0.4 * y + 0.6 * random.random(ROWS)).round(3),
        "region": random.choice(["north", "south", "west"], ROWS),
        "age": random.integers(18, 90, ROWS),
    }
)
TAGS = pd.DataFrame({"true_a": y, "true_b": y[::-1], "score_a": FRAME.score_old, "score_b": FRAME.score_new})


@pytest.fixture(scope="module", autouse=True)
def without_monitoring():
    """An idle cluster otherwise keeps profiling itself."""
    profiling, sampling = "distributed.worker.profile.enabled", "distributed.admin.system-monitor.gil.enabled"
    with dask.config.set({profiling: False, sampling: False, "distributed.admin.tick.interval": "1s"}):
        yield


@pytest.fixture(scope="module")
def address():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster.scheduler_address


def in_parts(frame, folder, suffix="csv"):
    for number in range(6):
        part = frame[number * 200 : number * 200 + 200]
        getattr(part, f"to_{suffix}")(folder / f"part-{number}.{suffix}", index=False)
    return folder


def flat(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, item in items for key, leaf in flat(item, f"{path}/{name}").items()}
    return {path: value}


def figures(source, **options):
    result = reportgen.evaluate(source, **options).to_dict()
    return flat({key: value for key, value in result.items() if key != "provenance"})


@pytest.mark.parametrize(
    ("frame", "suffix", "options"), [(FRAME, "csv", {}), (TAGS, "parquet", {"multilabel": True})], ids=["two", "tags"]
)
def test_a_cluster_gives_the_single_process_result(address, tmp_path, frame, suffix, options):
    folder = in_parts(frame, tmp_path, suffix)
    alone = figures(folder, **options)
    expected = {
        key: pytest.approx(value, rel=1e-9) if isinstance(value, float) else value for key, value in alone.items()
    }
    assert figures(folder, scheduler=address, **options) == expected


def test_a_cluster_watches_rows_without_labels_as_one_process_does(address, tmp_path):
    saved = reportgen.evaluate(FRAME, score="score_new", threshold=0.4).save(tmp_path / "earlier.json")[0]
    (parts := tmp_path / "night").mkdir()
    in_parts(FRAME.drop(columns="y_true").assign(age=FRAME.age.mask(FRAME.age > 70)), parts)
    alone, spread = (
        reportgen.evaluate(parts, no_labels=True, against=saved, scheduler=each).to_dict() for each in (None, address)
    )
    assert [each["column"] for each in spread["findings"] if each["code"] == "feature-drift"] == ["age"]
    for key in ("profile", "drift", "output_drift", "models"):
        assert flat(spread[key]) == pytest.approx(flat(alone[key]))


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_dask_frame(read, address, on_cluster):
    rows = read(dd.from_pandas(FRAME, npartitions=3), scheduler=address if on_cluster else None)
    assert rows.scores(1).tolist() == FRAME.score_new.tolist()
    assert rows.slice_columns == read(FRAME).slice_columns
    assert rows.input.duplicates.rows == 100
    assert rows.places()[400] == "partition 1, row 1"


def test_small_parts_share_a_task(read, address, tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.rows.dask_passes.FEWEST_TASKS", 2)
    rows = read(in_parts(FRAME, tmp_path), scheduler=address)
    assert (len(rows.batches), rows.input) == (2, read(tmp_path).input)


def test_a_local_cluster_is_started_on_request(read, tmp_path):
    steps = []
    assert read(in_parts(FRAME, tmp_path), scheduler="local", progress=steps.append).truth() == list(map(str, y))
    assert sum(steps) == 2 * ROWS


def test_a_worker_that_dies_loses_no_rows(read, address, tmp_path):
    rows = read(in_parts(FRAME, tmp_path), scheduler=address)
    marker = str(tmp_path / "died")

    def positives(batch):
        if batch.positions[0] >> 40 == 3 and not Path(marker).exists():
            Path(marker).touch()
            os._exit(1)
        return int(batch.truth.sum())

    assert rows.predictions.reduce(positives) == y.sum()
    assert Path(marker).exists()
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)


@pytest.mark.parametrize(("line", "words"), [("1,1,x,0.5,west,30", "--drop-invalid"), ("1,1", "2 cells")])
def test_a_bad_row_is_named_by_its_file(refusal, address, tmp_path, monkeypatch, line, words):
    monkeypatch.setattr("reportgen.table.sample.SAMPLE_ROWS", 100)
    monkeypatch.setattr("reportgen.table.sample.SAMPLE_PARTS", 1)
    with (in_parts(FRAME, tmp_path) / "part-4.csv").open("a") as part:
        part.write(line + "\n")
    message = refusal(tmp_path, scheduler=address)
    assert "part-4.csv, line 202" in message
    assert words in message


def test_an_unreachable_scheduler(refusal, write, monkeypatch):
    monkeypatch.setattr("reportgen.rows.dask_passes.WAIT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "cannot reach" in refusal(write(dict(FRAME)), scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_malformed_address(refusal, write):
    assert "tcp://" in refusal(write(dict(FRAME)), scheduler="tpc://127.0.0.1:1")


def test_what_workers_cannot_read_is_refused(refusal, write, address):
    path = write(dict(FRAME))
    assert "already in memory" in refusal(FRAME, scheduler=address)
    assert "temporary copy" in refusal(path, scheduler=address, encoding="cp1252")
    assert "--join" in refusal(path, scheduler=address, join=(str(write({"score": FRAME.score_old}, "more.csv")),))


def test_splits_repeats_and_filters_run_on_dask_and_stacked_models_are_refused(tmp_path, address):
    at = np.arange(ROWS)
    table = FRAME.assign(
        id=at % 600, y_true=y[at % 600], seed=at // 600, split=np.array(["train", "val", "test"])[at % 3]
    )
    options = {"where": "age > 25", "threshold": "best_f1", "cost_fn": "age"}
    here = figures(in_parts(table, tmp_path), **options)
    assert here["/models/0/spread/count"] == 2
    assert figures(tmp_path, scheduler=address, **options) == pytest.approx(here)
    with pytest.raises(reportgen.ReportgenError, match="cannot run on Dask"):
        figures(in_parts(table.rename(columns={"seed": "model"}), tmp_path), scheduler=address)
