"""Applies a design: the table and its layout as they are once the blocks have been taken apart."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.questions import pasted
from reportgen.infer.record import Clustering, Field, Layout
from reportgen.infer.request import Request
from reportgen.rows.design import Design, Matching
from reportgen.rows.unstack import unstack, with_example_numbers
from reportgen.table.names import cited_list
from reportgen.table.table import Table
from reportgen.wording import counted


@dataclass(frozen=True)
class Stack:
    """How the models were unstacked, for citing their rows and for reading other rows of the same table."""

    table: Table
    layout: Layout
    matching: Matching
    names: tuple[str, ...]
    positions: tuple[np.ndarray, ...]  # by block, of the same examples

    def own_position(self, model: int, position: int) -> int:
        return int(self.positions[model // len(self.layout.models)][np.searchsorted(self.positions[0], position)])

    def apply(self, table: Table, *, drop_invalid: bool) -> Table:
        return unstack(table, self.layout, self.matching, drop_invalid=drop_invalid, names=self.names).table


def reshape(
    table: Table, layout: Layout, design: Design, request: Request, *, is_local: bool
) -> tuple[Table, Layout, Stack | None]:
    notes, stack = list(design.notes), None
    over = design.models.over if design.models else ()
    if design.models:
        if not is_local:
            raise ReportgenError(
                f"{cited_list(over)} stacks several models, and pairing their rows needs one process, so it cannot run "
                f"on Dask. Run without it, keep one model with {pasted('--where', f'{over[0]} = VALUE')}, or give "
                "each model a column."
            )
        wide = unstack(table, layout, design.models, drop_invalid=request.reading.drop_invalid)
        table, layout, stack = wide.table, wide.layout, Stack(table, layout, design.models, wide.names, wide.positions)
        notes.append(
            f"{cited_list(over)} stacks {counted(len(wide.names), 'model')}, whose rows are paired "
            f"{design.models.how} (--model-column, --id)."
        )
    if design.repeats and not request.study.no_cluster and request.study.cluster is None:
        table, layout = _with_examples_as_clusters(table, layout, design.repeats, is_local)
    if design.repeats:
        allowed = "each counts as a new row" if request.study.no_cluster else "the intervals allow for that"
        notes.append(
            f"The same examples recur over {cited_list(design.repeats.over)}, going {design.repeats.how}. The figures "
            f"pool them, and {allowed} (--repeat-column, --no-cluster)."
        )
    if design.id_restarts:
        clusterings = tuple(each for each in layout.clusterings if each.field != layout.id)
        layout = replace(layout, id_restarts=True, clusterings=clusterings)
    taken = {*over, design.repeat, *(layout.blocks.models if over else ())}
    layout = replace(
        layout,
        stacked_by=over,
        repeat=Field(design.repeat) if design.repeat else None,
        slices=tuple(each for each in layout.slices if each.named or each.field.column not in taken),
        notes=(*layout.notes, *notes),
    )
    return table, layout, stack


def _with_examples_as_clusters(table: Table, layout: Layout, repeats: Matching, is_local: bool) -> tuple[Table, Layout]:
    """An example lies within any other cluster, which is then taken instead."""
    column = repeats.item or f"row within {repeats.over[0]}"
    if not repeats.item:
        if not is_local:
            raise ReportgenError(
                f"The same examples recur over {cited_list(repeats.over)}, and matching them by their order needs one "
                "process, so it cannot run on Dask. Add a column of ids (--id), or run without it."
            )
        table = with_example_numbers(table, repeats, column)
    others = tuple(each for each in layout.clusterings if each.field.column != column)
    own = Clustering(Field(column), False, named=True, within=tuple(each.field.column for each in others))
    return table, replace(layout, clusterings=(own, *others))
