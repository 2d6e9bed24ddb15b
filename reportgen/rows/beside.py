"""Validation or training rows, read as the judged rows were."""

from dataclasses import replace

import msgspec

from reportgen.rows.answers import NO_ANSWER
from reportgen.rows.faults import refuse_invalid
from reportgen.rows.reading import Read, with_spared
from reportgen.table.table import Table


def read_beside(judged: Read, table: Table, *, drop_invalid: bool) -> Read | None:
    """None where no row is usable. Rows of a class that the judged rows lack are passed over."""
    meaning, passes = judged.meaning, judged.passes.beside()
    classes = meaning.classes
    table = judged.stack.apply(table, drop_invalid=drop_invalid) if judged.stack else table
    known = frozenset([*classes.index, *[NO_ANSWER] * (classes.task == "binary")])
    layout = replace(meaning.layout, id=None, slices=(), clusterings=(), repeat=None, fold=None, known=known)
    if classes.positive is not None:
        layout = with_spared(layout, classes.index, classes.positive)
    survey = passes.survey(table, layout)
    if survey and not drop_invalid:
        refuse_invalid(survey.faults, table, "")
    if not survey or not survey.lines:
        return None
    summary = msgspec.structs.replace(judged.description.input, rows=survey.rows)
    description = replace(judged.description, input=summary, slice_columns=(), clusters=0, resampling=None)
    return Read(description, table, replace(meaning, layout=layout, groupings=(), clusters=None, folds=None), passes)
