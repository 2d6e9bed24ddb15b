from contextlib import ExitStack

import numpy as np
import pytest

from reportgen.errors import ReportgenError
from reportgen.infer.request import Request
from reportgen.options import BreakdownOptions, ColumnOptions, ReadingOptions
from reportgen.rows.examples import read_examples
from reportgen.rows.source import open_table


def examples_of(source, slices=(), **options):
    columns = ColumnOptions(**options)
    with ExitStack() as cleanup:
        table = open_table([source], columns, ReadingOptions(), cleanup)
        return read_examples(table, Request(columns, breakdown=BreakdownOptions(slice=slices)))


def test_features_are_numbers_or_text_for_the_labelled_rows(write):
    content = ";id;size;plan;zip;left\n0;7;1,5;gold;01067;yes\n1;8;2;;10115;\n2;9;NA;;80331;no\n"
    examples = examples_of(write(content), slices=("plan",), label="left")
    features = examples.features
    assert list(features) == ["size", "plan", "zip"]
    np.testing.assert_array_equal(features["size"], [1.5, np.nan])
    assert (features["plan"].tolist(), features["zip"].tolist()) == (["gold", None], ["01067", "80331"])
    assert (examples.batch.truth.tolist(), examples.batch.groups[0].tolist()) == ([1, 0], [0, 1])
    assert (examples.description.models, examples.description.input.rows_dropped) == ((), 1)
    assert [(row.place, row.id) for row in examples.cite(examples.batch.positions)] == [
        ("line 2", "7"),
        ("line 4", "9"),
    ]


def test_batches_are_put_together(small_batches):
    examples = examples_of({"label": np.arange(100) % 2, "x": np.arange(100.0) ** 2})
    assert examples.features["x"].tolist() == (examples.batch.positions**2).tolist()
    assert len(examples.batch.truth) == 100


@pytest.mark.parametrize("target", [np.linspace(0, 1, 100), np.arange(100) * 1000])
def test_a_continuous_target_is_refused(target):
    with pytest.raises(ReportgenError, match="classifiers"):
        examples_of({"price": target, "x": np.ones(100)}, label="price")


def test_fitting_has_a_size_limit(monkeypatch):
    monkeypatch.setattr("reportgen.rows.examples.MAX_FITTING_BYTES", 10)
    with pytest.raises(ReportgenError, match="limit for fitting"):
        examples_of({"label": [0, 1], "x": [1.5, 2.5]})
