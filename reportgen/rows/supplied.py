"""A table that holds predictions: the rows to judge, and beside them those of the validation and the training."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache

import msgspec
import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Sampled
from reportgen.infer.questions import pasted
from reportgen.infer.request import Request
from reportgen.options import ScaleOptions
from reportgen.rows.beside import read_beside
from reportgen.rows.passes import LocalPasses, Passes, Progress
from reportgen.rows.predictions import Batch, Predictions
from reportgen.rows.reading import Read, first_columns, first_layout, read
from reportgen.rows.splits import Split, find_split, with_split
from reportgen.table.frames import Partition
from reportgen.table.names import cited
from reportgen.table.table import Table


@dataclass(frozen=True)
class Supplied:
    judged: Read
    validation: Predictions | None = None
    training: Predictions | None = None


def read_supplied(
    table: Table, request: Request, scale: ScaleOptions, cleanup: ExitStack, *, progress: Progress | None = None
) -> Supplied:
    @cache
    def start() -> Passes:
        if scale.scheduler is None and not isinstance(table.members[0].part, Partition):
            return LocalPasses(table, cleanup, progress)
        from reportgen.rows.dask_passes import DaskPasses

        return DaskPasses(table, scale.scheduler, cleanup, progress)

    sample = first_columns(table, request)
    try:
        split, notes = find_split(table, sample.columns, request, lambda *what: start().scan(*what))
    except ReportgenError:
        first_layout(table, sample, request, with_models=True)  # without predictions, the split is the fitting's
        raise
    if split is None:
        return Supplied(read(replace(table, notes=(*table.notes, *notes)), sample, request, start, with_models=True))
    return _by_split(table, split, request, start())


def _by_split(table: Table, split: Split, request: Request, passes: Passes) -> Supplied:
    request = with_split(request, split.column)
    sample, notes = first_columns(split.part(table, split.judged), request), []
    if split.judged == "test" and (truth := _withheld_truth(table, split, sample, request)):
        if "validation" not in split.rows:
            raise ReportgenError(
                f"The test rows of {table.name} have no labels in {cited(truth)}, and there are no validation rows. "
                f"To judge the training rows, add {pasted('--slice', split.column)}."
            )
        notes.append(f"The test rows have no labels in {cited(truth)}, and are left out.")
        split = replace(split, rows={use: rows for use, rows in split.rows.items() if use != "test"})
        sample = first_columns(split.part(table, split.judged), request)
    judged = read(split.part(table, split.judged), sample, request, lambda: passes, with_models=True)

    description, validation, training = judged.description, None, None
    can_choose = description.task == "binary" and any(model.scale for model in description.models)
    if can_choose and split.judged == "test" and "validation" in split.rows:
        validation = read_beside(judged, split.part(table, "validation"), drop_invalid=request.reading.drop_invalid)
        if validation and not validation.reduce(_rows_by_class).all():
            validation = None
            notes.append("The validation rows hold only one class, and so cannot choose a threshold.")
    if "training" in split.rows and split.judged != "training":
        with suppress(ReportgenError):  # many tables have no predictions for these
            training = read_beside(judged, split.part(table, "training"), drop_invalid=True)
    summary = msgspec.structs.replace(
        description.input, columns=description.input.columns | {"split": (split.column,)}, split=split.judged
    )
    assumptions = (split.note(can_choose=validation is not None), *notes, *description.assumptions)
    return Supplied(
        replace(judged, description=replace(description, input=summary, assumptions=assumptions)), validation, training
    )


def _rows_by_class(batch: Batch) -> np.ndarray:
    return np.bincount(batch.truth, minlength=2)


def _withheld_truth(table: Table, split: Split, test: Sampled, request: Request) -> str | None:
    """The column of true classes, where the test rows leave it empty, as a competition's do."""
    empty = {column.name for column in test.columns[:200] if not column.filled}
    uses = sorted(split.rows.keys() - {"test"}, reverse=True)  # the validation rows first
    if not empty or not uses:
        return None
    part = split.part(table, uses[0])
    with suppress(ReportgenError):
        layout, _ = first_layout(part, first_columns(part, request), request, with_models=True)
        return layout.truth.column if layout.truth.column in empty else None
    return None
