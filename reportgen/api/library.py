"""The public functions, and the report that they return."""

import json
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.api.destinations import dated, holds_rows, refuse_overwriting
from reportgen.api.keywords import as_table, named_metrics
from reportgen.api.monitoring import read_result
from reportgen.api.pipeline import config_files, evaluated, rows_files, run
from reportgen.api.sources import Progress
from reportgen.api.tables import table_of
from reportgen.atomic import Content, write_files
from reportgen.errors import ReportgenError
from reportgen.options import Options
from reportgen.options.parse import parse_options, with_options
from reportgen.render.formats import check_outputs, notebook_view, render_files
from reportgen.result.document import Document, to_json
from reportgen.result.stored import suspecting
from reportgen.table.arrays import plain_option

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

StrPath = str | os.PathLike[str]


class Report:
    """A finished evaluation, from `evaluate` or `load`. In a notebook it shows as the HTML report."""

    def __init__(
        self,
        result: Document,
        template: StrPath | None = None,
        inputs: Sequence[Path] = (),
        *,
        loaded_from: StrPath | None = None,
        options: Options | None = None,
        sources: Sequence[object] = (),
    ) -> None:
        self.result = result
        self._template = template
        self._inputs = inputs
        self._loaded_from = loaded_from
        self._options = options
        self._sources = sources

    @property
    def passed(self) -> bool:
        """Whether every gate passed; the command exits with 3 where this is false."""
        return all(gate.passed for gate in self.result.gates)

    def to_dict(self) -> dict[str, Any]:
        """The JSON result, as plain data."""
        return json.loads(to_json(self.result))

    def table(self, name: str) -> "pd.DataFrame":
        """Unrounded figures as a tidy DataFrame, such as "metrics", "classes" or "slices". docs/python.md has all."""
        with self._suspecting_the_file():
            return table_of(self.result, name)

    def chart(self, name: str) -> "Figure":
        """A new matplotlib figure, such as "roc", "calibration" or "confusion". docs/python.md has all."""
        from reportgen.render.charts.catalogue import draw_figure

        with self._suspecting_the_file():
            return draw_figure(self.result, name)

    def save(self, path: StrPath, *more: StrPath, template: StrPath | None = None) -> list[Path]:
        """Write each path in the format of its extension, all or none. For the rows, the data is read again."""
        outputs = dated([path, *more], self.result.provenance.created)
        folder, reports = self._folder(template), [each for each in outputs if not holds_rows(each)]
        check_outputs(reports, folder)
        refuse_overwriting(outputs, self._inputs)
        with self._suspecting_the_file():
            contents = render_files(self.result, reports, folder)
        contents |= config_files(self.result, self._options, outputs) if self._options else {}
        with ExitStack() as cleanup:
            write_files({**contents, **(self._rows_files(outputs, cleanup) if reports != outputs else {})})
        return outputs

    def _rows_files(self, outputs: Sequence[Path], cleanup: ExitStack) -> dict[Path, Content]:
        if not self._options:
            raise ReportgenError(
                "A saved result holds no rows. Write them from the data: reportgen build DATA -o rows.csv"
            )
        options = with_options(self._options, {"output": [each for each in outputs if holds_rows(each)]})
        again = cleanup.enter_context(evaluated(self._sources, options, Progress()))
        if (again.result.input.sha256, again.result.models) != (self.result.input.sha256, self.result.models):
            raise ReportgenError("The data has changed since it was evaluated, so its rows would not be this report's.")
        return rows_files(again, outputs)

    def _folder(self, template: StrPath | None = None) -> Path | None:
        chosen = template or self._template
        return Path(chosen) if chosen else None

    def _suspecting_the_file(self) -> AbstractContextManager[None]:
        """A result made in this process cannot have been edited."""
        return nullcontext() if self._loaded_from is None else suspecting(os.fspath(self._loaded_from))

    def _repr_html_(self) -> str:
        with self._suspecting_the_file():
            return notebook_view(self.result, self._folder())

    def __repr__(self) -> str:
        return f"<Report {self.result.title!r}: {self.result.verdict.headline}>"


def evaluate(source: Any = None, **options: Any) -> Report:
    """Evaluate predictions, or fit baseline models to a table that has none.

    `source` is a path, a list of paths, a built-in dataset's name, a pandas, Polars, Arrow or Dask table, or a dict of
    arrays. The keywords are the command's options (`label=`, `score=`, `cost_fp=`, `config=`); a repeatable one takes a
    value or a list. `label`, `score`, `prediction`, `weight`, `count`, `id`, `cluster`, `slice`, `fairness` and the
    costs may be the arrays themselves, and `score={"old": a, "new": b}` compares models.

    `estimator=` takes a fitted classifier, or a dict of them, which scores the table as it is.

    Raises `ReportgenError` for bad options or input. A failed gate raises nothing: see `Report.passed`.
    """
    source, options = as_table(source, options | {"metric": named_metrics(options.get("metric"))})
    sources = list(source) if isinstance(source, list | tuple) else [source]
    parsed = parse_options({name: plain_option(value) for name, value in options.items()})
    finished = run(sources, parsed, Progress())
    return Report(finished.result, parsed.output.template, finished.inputs, options=parsed, sources=sources)


def load(path: StrPath) -> Report:
    """Read a saved JSON result, of this or any earlier release."""
    return Report(read_result(os.fspath(path)), loaded_from=path)
