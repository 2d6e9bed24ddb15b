"""A labelled table in memory, to fit models on."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.questions import continuous_target
from reportgen.infer.request import Request
from reportgen.options import ScaleOptions
from reportgen.result.document import Setting
from reportgen.result.input import RowReference
from reportgen.rows.clusters import cluster_keys
from reportgen.rows.predictions import Batch, Description
from reportgen.rows.read import read
from reportgen.table import cells, names, vectors
from reportgen.table.table import Table, in_memory

if TYPE_CHECKING:
    import pandas as pd

MAX_FITTING_BYTES = 512 << 20


@dataclass(frozen=True)
class Examples:
    description: Description  # without models
    batch: Batch  # all labelled rows, without outputs
    features: "pd.DataFrame"  # the same rows: float64 with NaN for gaps, or text with None
    cite: Callable[[Sequence[int]], list[RowReference]]
    table: Table
    cluster_keys: np.ndarray | None = None  # one value for each cluster, however many they are
    stated: dict[str, Setting] = field(default_factory=dict)  # the reading, as options


def _joined(batches: Sequence[Batch]) -> Batch:
    def join(name: str) -> Any:
        arrays = [getattr(batch, name) for batch in batches]
        return None if arrays[0] is None else np.concatenate(arrays)

    groups = tuple(map(np.concatenate, zip(*(batch.groups for batch in batches), strict=True)))
    by_row = "truth", "positions", "weight", "count", "cluster", "cost_fp", "cost_fn"
    return Batch(outputs=(), groups=groups, **{name: join(name) for name in by_row})


def read_examples(table: Table, request: Request, features: Sequence[str] = ()) -> Examples:
    """`features` are those that --feature names."""
    import pandas as pd

    _refuse_options_for_predictions(request)
    whole = in_memory(table, table.columns, MAX_FITTING_BYTES, "fitting models. Fit on a sample of its rows.")
    with ExitStack() as cleanup:
        found = read(table, replace(request, fits_models=True), ScaleOptions(), cleanup)
        batch = _joined(found.reduce(lambda batch: [batch]))
    _refuse_amounts(found.description)
    asked = {name for typed in features for name in names.matching(typed, table.columns)}
    in_roles = {name for role in found.description.input.columns.values() for name in role}
    left_out = in_roles | (set(found.reading.set_aside) - asked)
    rows = cells.to_arrow(np.searchsorted(whole.rows, batch.positions))
    frame = {
        title: pd.Series(values, dtype=values.dtype)
        for name in table.columns
        if name not in left_out and not names.is_row_number(name)
        for title, values in as_feature(name, cells.plain(whole.cells[name]).take(rows)).items()
    }
    keys = None
    if clusters := found.encoding.clusters:
        ids = cells.plain(whole.cells[clusters.column]).take(rows)
        keys = cluster_keys(ids, found.reading.clusterings[clusters.candidate].has_gap_words, batch.positions)
    cite = partial(found.cite, with_ids=True)  # rows that share one stay on one side of a split
    return Examples(
        found.description,
        batch,
        pd.DataFrame(frame, pd.RangeIndex(len(batch.truth))),
        cite,
        found.table,
        keys,
        found.stated,
    )


def _refuse_options_for_predictions(request: Request) -> None:
    columns, study = request.columns, request.study
    about_results = {
        "--model-column": study.model_column,
        "--fold-column": study.fold_column,
        "--repeat-column": study.repeat_column,
        "--free-text": request.is_free_text,
        "--measure": columns.measure,
        "--no-labels": columns.no_labels,
    }
    if flag := next((flag for flag, value in about_results.items() if value), None):
        raise ReportgenError(
            f"{flag} describes predictions that you bring, and here models would be fitted. Name the predictions with "
            "--prediction or --score, or leave the option out."
        )
    if columns.multilabel:
        raise ReportgenError(
            "--multilabel evaluates predictions that you bring: models are fitted for one label a row."
        )
    given = {"--prediction": columns.prediction, "--score": columns.score, "--class-score": columns.class_score}
    if option := next((option for option, value in given.items() if value), None):
        raise ReportgenError(f"{option} evaluates predictions that you bring, and --model fits new ones. Choose one.")


def _refuse_amounts(description: Description) -> None:
    """Whole numbers may be prices too. Without predictions, only their variety shows it."""
    classes = description.classes
    if len(classes) > max(50, description.input.rows / 10) and all(name.lstrip("-").isdigit() for name in classes):
        raise continuous_target(description.input.columns["label"][0], classes)


def as_feature(name: str, column: pa.Array) -> dict[str, np.ndarray]:
    """One feature, or one for each element of a vector."""
    if column.type.num_fields and (length := vectors.length(column[:200])):
        return {f"{name}[{at}]": values for at, values in enumerate(vectors.by_position(column, length).T)}
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        values = cells.numbers(column, False)
        return {name: np.where(np.isfinite(values), values, np.nan)}
    column = cells.as_text(column)
    values = cells.numbers(column, cells.has_decimal_commas(column))
    unread = cells.coded(column.filter(cells.to_arrow(~np.isfinite(values))), str).values
    is_code = cells.matches(column, r"^\s*0[0-9]+\s*$").any()
    if not is_code and all(
        cells.is_gap(text) or text.lstrip("+-").casefold() in ("inf", "infinity") for text in unread
    ):
        return {name: np.where(np.isfinite(values), values, np.nan)}
    return {name: cells.coded(column, str).lookup(lambda text: text or None, object)}
