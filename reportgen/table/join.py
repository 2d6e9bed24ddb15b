"""Labels in one file, predictions in another: matched on an id, or else by row order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.result.input import DroppedRows
from reportgen.table import names
from reportgen.table.cells import numbers, plain, to_arrow, to_numpy
from reportgen.table.keys import candidates, find_key
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk, Frame
from reportgen.table.table import Joined, Table, in_memory
from reportgen.wording import counted, listing, printable

MAX_JOIN_BYTES = 1 << 30
_REFUSAL = "--join. Join the files where they are made, and pass the result."


def join(main: Table, others: Sequence[Table], id_option: str | None, drop_invalid: bool) -> Table:
    stems = [printable(other.stem) for other in others]
    table = main
    for number, other in enumerate(others, 1):
        model = printable(other.stem)
        if stems.count(model) > 1:
            folders = [twin.paths[0].absolute().parent.name if twin.paths else "" for twin in others]
            model = f"{folders[number - 1]}/{model}" if len(set(folders)) == len(others) else f"{model} ({number})"
        table = _join_one(table, main, other, model, id_option, drop_invalid)
    return table


def with_row_numbers(dataset: Table, other: Table, id_option: str | None) -> tuple[Table, str | None]:
    """A built-in dataset has no ids, but scores for its shuffled rows may carry their numbers: the id to match on."""
    called = [name for name in other.columns if names.is_id(name) or names.is_row_number(name)]
    called = names.matching(id_option, other.columns) if id_option else called
    (member,) = dataset.members
    if not called or called[0] in dataset.columns or not isinstance(member.part, Frame):
        return dataset, id_option
    theirs = numbers(plain(in_memory(other, called[:1], MAX_JOIN_BYTES, _REFUSAL).cells.column(0)), False)
    size = len(member.part.cells)
    start = int(theirs.max() == size)  # R counts from 1
    own = np.arange(size) + start
    if not np.isin(theirs, own).all() or ((np.diff(theirs) == 1).all() and not id_option):
        return dataset, id_option
    part = replace(member.part, cells=member.part.cells.append_column(called[0], to_arrow(own)))
    note = f"{cited(called[0])} in {other.name} is taken to number the rows of {dataset.name} from {start} (--id)."
    members = (replace(member, part=part),)
    return replace(dataset, members=members, columns=part.columns, notes=(note,)), called[0]


def _join_one(table: Table, main: Table, other: Table, model: str, id_option: str | None, drop_invalid: bool) -> Table:
    pairs = candidates(main, other, id_option)
    left = in_memory(main, list(dict(pairs)) or main.columns[:1], MAX_JOIN_BYTES, _REFUSAL)
    right = in_memory(other, other.columns, MAX_JOIN_BYTES, _REFUSAL)
    key = find_key(pairs, left, right, is_named=bool(id_option))
    own, theirs = zip(*key.pairs, strict=True) if key else ((), ())
    dropped = [DroppedRows(f"in {other.name} {why}", 1, tuple(other.places([row]))) for why, row in right.strays[:5]]
    if key is None:
        if len(left.rows) != len(right.rows):
            raise ReportgenError(
                f"{main.name} has {counted(len(left.rows), 'row')} and {other.name} has {len(right.rows):,}, and they "
                "share no id column to match them on. Name one with --id."
            )
        found = np.arange(len(left.rows))
        note = f"{other.name} was matched by row order, as the files share no id column (--id)."
    else:
        _refuse_empty(key.ours, left, own[0], main)
        _refuse_empty(key.theirs, right, theirs[0], other)
        found, extra = _match((key.ours, key.theirs), (main, other), cited_list(own), drop_invalid)
        if len(extra):
            examples = tuple(other.places(right.rows[extra[:3]].tolist(), name_file=True))
            dropped.append(DroppedRows(f"in {other.name} had no match in {main.name}", len(extra), examples))
        note = f"{other.name} was matched on {cited_list(own)} (--id)."
    taken = {names.folded(name) for name in table.columns}
    headers = {
        f"{model}:{header}" if names.folded(header) in taken else header: header
        for header in other.columns
        if header not in theirs
    }
    kept = found[found >= 0]
    cells = pa.table({name: plain(right.cells[header]).take(to_arrow(kept)) for name, header in headers.items()})
    return replace(
        table,
        paths=table.paths + other.paths,
        columns=(*table.columns, *headers),
        notes=(*table.notes, *other.notes, note),
        joins=(*table.joins, Joined(other, model, headers, cells, left.rows[found >= 0], right.rows[kept])),
        join_id=table.join_id or (own[0] if len(own) == 1 else None),
        dropped=(*table.dropped, *dropped),
    )


def _refuse_empty(ids: pa.Array, chunk: Chunk, column: str, table: Table) -> None:
    empty = np.flatnonzero(~(to_numpy(pc.binary_length(ids)) > 0))
    if len(empty):
        places = table.places(chunk.rows[empty[:3]].tolist())
        raise ReportgenError(
            f"{table.name}: {counted(len(empty), 'row')} without an id in {cited(column)} cannot be matched, "
            f"first on {listing(places)}. Fill in or delete them."
        )


def _match(
    ids: tuple[pa.Array, pa.Array], tables: tuple[Table, Table], key: str, drop_invalid: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The other file's row for each main row, or -1; and the other file's rows that are left over."""
    if ids[0].equals(ids[1]):
        return np.arange(len(ids[0])), np.empty(0, int)
    for column, table in zip(ids, tables, strict=True):
        counts = pc.value_counts(column)
        repeated = counts.field("values").filter(to_arrow(to_numpy(counts.field("counts")) > 1))
        if len(repeated):
            raise ReportgenError(
                f"{table.name} has {counted(len(repeated), 'repeated id')} in {key}, such as "
                f"{cited_list(repeated[:3].to_pylist())}, so its rows cannot be matched. Remove the repeats, "
                "or name another column with --id."
            )
    found = np.nan_to_num(to_numpy(pc.index_in(ids[0], ids[1])), nan=-1).astype(np.int64)
    unused = np.ones(len(ids[1]), bool)
    unused[found[found >= 0]] = False
    unmatched = np.flatnonzero(found < 0), np.flatnonzero(unused)
    faults = [
        f"{counted(len(rows), 'id')} in {here.name} {'is' if len(rows) == 1 else 'are'} missing from {there.name}, "
        f"such as {cited_list(column.take(to_arrow(rows[:3])).to_pylist())}"
        for rows, column, here, there in zip(unmatched, ids, tables, tables[::-1], strict=True)
        if len(rows)
    ]
    if unused.all():
        raise ReportgenError(f"No id in {key} is in both files: {'; '.join(faults)}. Name another with --id.")
    if faults and not drop_invalid:
        raise ReportgenError(
            f"The files do not match on {key}: {'; '.join(faults)}. "
            "To evaluate only the rows that match, use --drop-invalid."
        )
    return found, unmatched[1]
