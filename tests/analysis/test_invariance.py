"""What must change no figure."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from reportgen.api import pipeline
from reportgen.rows.predictions import Batch, InMemory, Outputs
from tests.simulate import binary, multiclass, multilabel, numbers, result_of

RANDOM = np.random.default_rng(0)
CASES = {
    "binary": (binary().round(3).assign(score_new=binary().y_score.round(1)), {"score": ["y_score", "score_new"]}),
    "multiclass": (multiclass(), {}),
    "multilabel": (multilabel().round(2), {"multilabel": True}),
    "weighted": (binary().assign(sample_weight=RANDOM.gamma(2, size=600)), {}),
}


@pytest.fixture(params=CASES, scope="module")
def case(request):
    table, options = CASES[request.param]
    return table.assign(region=np.resize(["north", "south", "west"], len(table))), {"slice": "region", **options}


@pytest.fixture(scope="module")
def whole(case):
    table, options = case
    return result_of(table, **options)


def figures(result):
    found = numbers(msgspec.to_builtins([result.models, result.comparisons, result.slices, result.baseline]))
    return {path: value for path, value in found.items() if "/mistakes/" not in path}


def assert_same(one, other):
    assert figures(one) == pytest.approx(figures(other), rel=1e-7, abs=1e-10)


def test_row_and_column_order(case, whole):
    table, options = case
    assert_same(result_of(table.sample(frac=1, random_state=1).iloc[:, ::-1], **options), whole)


def test_batches(case, whole, monkeypatch):
    table, options = case
    analyse = pipeline.analyse

    def in_small_batches(predictions, *rest):
        batches = [part for batch in predictions.reduce(lambda batch: [batch]) for part in split(batch, 37)]
        return analyse(InMemory(predictions.description, batches, predictions.cite), *rest)

    monkeypatch.setattr(pipeline, "analyse", in_small_batches)
    batched = result_of(table, **options)
    assert_same(batched, whole)
    assert batched.model().mistakes == whole.model().mistakes


def split(batch: Batch, size):
    for start in range(0, len(batch.truth), size):

        def part(array, rows=slice(start, start + size)):
            return None if array is None else array[rows]

        yield replace(
            batch,
            **{name: part(getattr(batch, name)) for name in ("truth", "positions", "weight", "count")},
            outputs=tuple(Outputs(part(each.predicted), part(each.scores)) for each in batch.outputs),
            groups=tuple(map(part, batch.groups)),
        )


def test_a_count_is_that_many_rows(case):
    table, options = case
    counts = RANDOM.integers(0, 4, len(table))
    repeated = result_of(table.loc[table.index.repeat(counts)].reset_index(drop=True), **options)
    assert_same(result_of(table.assign(n=counts), count="n", **options), repeated)


def test_the_scale_of_weights():
    table, _ = CASES["weighted"]
    scaled = result_of(table.assign(sample_weight=table.sample_weight / 1024)).model().metrics
    assert numbers(msgspec.to_builtins(scaled)) == pytest.approx(
        numbers(msgspec.to_builtins(result_of(table).model().metrics))
    )


def test_class_names():
    table, names = multiclass(), ["pine", "oak", "ash", "elm"]
    renamed = pd.DataFrame(
        {"y_true": np.array(names)[table.y_true]}
        | {f"prob_{name}": table[f"prob_{at}"] for at, name in enumerate(names)}
    )
    flipped = binary().replace({"y_true": {0: "zebra", 1: "ant"}})
    for one, other in [(result_of(renamed), result_of(table)), (result_of(flipped), result_of(binary()))]:
        found, expected = (
            msgspec.to_builtins([each.model().metrics, each.model().baseline_test]) for each in (one, other)
        )
        assert numbers(found) == pytest.approx(numbers(expected))
