"""The way from a table to a dataset: make the reading on a sample, and check it on every row.

A file is parsed once for that. Blocks that a sample cannot show take one more pass, and stacked models another.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.columns import profile
from reportgen.infer.overview import Overview
from reportgen.infer.reading import Reading
from reportgen.infer.request import Request
from reportgen.infer.resolve import Inference
from reportgen.options import ScaleOptions
from reportgen.rows.dataset import Dataset
from reportgen.rows.decode import Decoder
from reportgen.rows.describe import describe, validation_chooses
from reportgen.rows.encoding import Encoding, settle
from reportgen.rows.faults import refuse_invalid
from reportgen.rows.passes import LocalPasses, Passes, Progress
from reportgen.rows.stated import stated
from reportgen.rows.survey import Surveys
from reportgen.rows.unstack import Unstacked, unstack, with_example_numbers
from reportgen.rows.vetoes import check_survey
from reportgen.table.frames import Partition
from reportgen.table.labels import relabelling
from reportgen.table.names import UnknownColumn, cited_list
from reportgen.table.part import Chunk
from reportgen.table.sample import first_rows, spread_rows
from reportgen.table.table import Table, no_rows


def read(
    table: Table, request: Request, scale: ScaleOptions, cleanup: ExitStack, progress: Progress | None = None
) -> Dataset:
    inference, sample = _inference(table, request)
    passes = _passes(table, scale, cleanup, progress)

    def scan(columns: Sequence[str], count: Callable[[Chunk], Overview]) -> Overview:
        is_whole = inference.is_whole
        found = count(Chunk(sample, np.arange(len(sample)))) if is_whole else passes.scan(table, columns, count)
        if found is None:
            raise no_rows(table)
        return found

    reading = inference.reading(scan)
    labels = reading.roles.get("label", ()) + reading.roles.get("prediction", ())
    if reading.truth and reading.truth.separator and len(table.columns) == len(labels):
        table = replace(table, keep_blank=True)  # with nothing but sets, an empty row is an example too
    wide = _one_row_an_example(table, reading, request, is_local=isinstance(passes, LocalPasses))
    encoding, surveys = _surveyed(wide.table, Decoder(wide.reading), request, passes)
    description = describe(wide.table, reading, request, encoding, surveys, passes.digests())
    options = stated(table, reading, request, encoding)
    return Dataset(description, reading, options, table, wide.table, wide.positions, encoding, surveys, passes)


def _inference(table: Table, request: Request) -> tuple[Inference, pa.Table]:
    """From the first rows, unless they are too much alike to speak for the rest."""
    sample, relabel = first_rows(table), relabelling(request.reading.relabel)
    try:
        found = Inference(table, profile(table, sample.cells, relabel), request, is_whole=sample.is_whole)
        if sample.is_whole or not found.seems_sorted:
            return found, sample.cells
    except ReportgenError as error:
        if sample.is_whole or isinstance(error, UnknownColumn):
            raise
    spread = spread_rows(table)
    return Inference(table, profile(table, spread, relabel), request, is_whole=False), spread


def _passes(table: Table, scale: ScaleOptions, cleanup: ExitStack, progress: Progress | None) -> Passes:
    if scale.scheduler is None and not isinstance(table.members[0].part, Partition):
        return LocalPasses(table, cleanup, progress)
    from reportgen.rows.dask_passes import DaskPasses

    return DaskPasses(table, scale.scheduler, cleanup, progress)


def _one_row_an_example(table: Table, reading: Reading, request: Request, *, is_local: bool) -> Unstacked:
    """With the models side by side, and a column for the example where repeats have no id."""
    design, found = reading.design, Unstacked(table, reading, ())
    if design.models:
        if not is_local:
            raise ReportgenError(
                f"{cited_list(design.models.over)} stacks several models, and pairing their rows needs one process, so "
                "it cannot run on Dask. Run without it, keep one model with --where, or give each model a column."
            )
        found = unstack(table, reading, design.models, drop_invalid=request.reading.drop_invalid)
    if design.repeats and design.repeats.example_column in set(reading.columns) - set(table.columns):
        if not is_local:
            raise ReportgenError(
                f"The same examples recur over {cited_list(design.repeats.over)}, and matching them by their order "
                "needs one process, so it cannot run on Dask. Add a column of ids (--id), or run without it."
            )
        found = replace(found, table=with_example_numbers(found.table, design.repeats, design.roles.get("split", ())))
    return found


def _surveyed(table: Table, decoder: Decoder, request: Request, passes: Passes) -> tuple[Encoding, Surveys]:
    surveys, drop_invalid = passes.survey(table, decoder), request.reading.drop_invalid
    if surveys is None:
        raise no_rows(table)
    check_survey(table, decoder.reading, surveys["judged"], drop_invalid=drop_invalid)
    encoding = settle(decoder, surveys, request)
    if validation_chooses(encoding, surveys) and not drop_invalid:
        refuse_invalid(surveys["validation"].faults, table)
    positives = frozenset(label for label, at in encoding.classes.index.items() if at == encoding.classes.positive)
    if decoder.positives not in (None, positives):
        raise ReportgenError("Leaving out the rows without a cost makes the other class the rarer. Add --positive.")
    unpriced = [key for own in surveys.values() for key in own.unpriced or ()]
    # Which rows lack a cost that they can incur is known only with the positive class.
    if positives and any((label in positives) == (kind == "cost_fn") for kind, label in unpriced):
        return _surveyed(table, replace(decoder, positives=positives), request, passes)
    return encoding, surveys
