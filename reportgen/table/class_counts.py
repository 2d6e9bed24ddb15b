"""A table with a column of counts for each class, such as goods and bads, as a row for each class."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table import cells, names
from reportgen.table.part import Frame
from reportgen.table.table import Member, Table, in_memory

MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class _Melted(Frame):
    source: Table
    positions: np.ndarray  # of each row in the source

    def places(self, rows: np.ndarray) -> pa.Array:
        return self.source.place_cells(self.positions[rows])

    def digest(self) -> str:
        digests = [member.part.digest() for member in self.source.all_members]
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def are_by_class(table: Table, typed: Sequence[str]) -> bool:
    return len(typed) > 1 or any("=" in each and not names.matching(each, table.columns) for each in typed)


def with_a_row_for_each_class(table: Table, typed: Sequence[str]) -> tuple[Table, str, str]:
    """`typed` are the values of --count, each CLASS=COL. Also the names of the new columns of labels and counts."""
    pairs = [each.rpartition("=")[::2] for each in typed]
    if len(pairs) < 2 or not all(label for label, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise ReportgenError("--count takes one column, or one for each class, as in --count 0=goods --count 1=bads.")
    counts = [names.find(column, table.columns, "--count", table.name) for _, column in pairs]
    whole = in_memory(table, table.columns, MAX_BYTES, "a column of counts for each class. Write a row for each.")
    rows, classes = np.divmod(np.arange(len(whole.rows) * len(pairs)), len(pairs))
    label, count = f"class of {' or '.join(counts)}", " or ".join(counts)
    in_turn = pa.concat_arrays([cells.as_text(cells.plain(whole.cells[name])).cast(pa.string()) for name in counts])
    melted = whole.cells.drop_columns(list(set(counts))).take(rows)
    melted = melted.append_column(label, pa.array([own for own, _ in pairs]).take(classes))
    melted = melted.append_column(count, in_turn.take(classes * len(whole.rows) + rows))
    part = _Melted(table.name, melted, table, whole.rows[rows])
    return (
        replace(table, members=(Member(0, part, {}, {}),), columns=part.columns, joins=(), filters=(), added=None),
        label,
        count,
    )
