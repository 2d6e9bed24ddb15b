from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import ReportgenError
from reportgen.infer.request import Request
from reportgen.options import BreakdownOptions, ColumnOptions, ReadingOptions, ScaleOptions, StudyOptions
from reportgen.rows.read import read as read_table
from reportgen.rows.source import open_table


@dataclass
class Rows:
    """All batches of a table, put together."""

    predictions: object
    batches: list

    def __getattr__(self, name):
        return getattr(self.predictions.description, name)

    def _all(self, pick):
        return np.concatenate([pick(batch) for batch in self.batches])

    @property
    def names(self):
        return [model.name for model in self.models]

    @property
    def positive_class(self):
        return self.classes[self.positive]

    @property
    def said(self):
        return " ".join(self.assumptions)

    def _labels(self, values):
        return values.tolist() if values.ndim == 2 else [self.classes[index] for index in values]

    def truth(self):
        return self._labels(self._all(lambda batch: batch.truth))

    def predicted(self, model=0):
        return self._labels(self._all(lambda batch: batch.outputs[model].predicted))

    def scores(self, model=0):
        return self._all(lambda batch: batch.outputs[model].scores)

    def amounts(self, role):
        return self._all(lambda batch: getattr(batch, role)).tolist()

    def groups(self, column=0):
        return [self.slice_columns[column].values[index] for index in self._all(lambda batch: batch.groups[column])]

    def cited(self):
        return self.predictions.cite(self._all(lambda batch: batch.positions).tolist(), with_ids=True)

    def places(self):
        return [reference.place for reference in self.cited()]


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or a dict of columns, and returns the path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = pd.DataFrame(content).to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    with ExitStack() as cleanup:

        def read(*sources, progress=None, **options):
            options |= {"count": (options["count"],)} if isinstance(options.get("count"), str) else {}
            columns, reading, breakdown, study, scale = (
                group(**{name: options.pop(name) for name in group.__struct_fields__ if name in options})
                for group in (ColumnOptions, ReadingOptions, BreakdownOptions, StudyOptions, ScaleOptions)
            )
            table = open_table(sources, columns, reading, cleanup)
            predictions = read_table(
                table, Request(columns, reading, breakdown, study, **options), scale, cleanup, progress
            )
            return Rows(predictions, predictions.reduce(lambda batch: [batch]))

        yield read


@pytest.fixture
def refusal(read):
    def refusal(*sources, **options):
        with pytest.raises(ReportgenError) as caught:
            read(*sources, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a few hundred rows behave like a file far beyond the sample, the batch size and the memory budget."""
    monkeypatch.setattr("reportgen.rows.decode.BATCH_ROWS", 37)
    monkeypatch.setattr("reportgen.rows.passes.MEMORY_BYTES", 1000)
    monkeypatch.setattr("reportgen.table.sample.SAMPLE_ROWS", 50)
