"""Labels in one file, predictions in another: matched on an id, or else by row order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.result.input import DroppedRows
from reportgen.table import names
from reportgen.table.cells import numbers, plain, to_arrow
from reportgen.table.columnar import refuse_range_index
from reportgen.table.hashing import id_hashes
from reportgen.table.keys import Key, candidates, find_key
from reportgen.table.matching import Match, matched, occurrences
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk, Frame
from reportgen.table.table import Origin, Table, in_memory
from reportgen.wording import counted, listing, printable

MAX_JOIN_BYTES = 1 << 30
_REFUSAL = "--join. Join the files where they are made, and pass the result."


def join(main: Table, others: Sequence[Table], id_option: str | None, drop_invalid: bool) -> Table:
    stems = [printable(other.stem) for other in others]
    table = main
    for number, (other, model) in enumerate(zip(others, stems, strict=True), 1):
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
    if key and not id_option:
        key = _unless_stale(key, main, other)
    match = _by_key(key, (left, right), (main, other), drop_invalid) if key else _by_order(left, right, main, other)
    how = f"on {cited_list(own)}" if key else "by row order, as the files share no id column"
    is_left = np.isin(left.rows, table.added.positions) if table.added else np.ones(len(left.rows), bool)
    is_kept = is_left & (match.rows >= 0)
    kept, taken = match.rows[is_kept], {names.folded(name) for name in table.columns}
    headers = {f"{model}:{h}" if names.folded(h) in taken else h: h for h in other.columns if h not in theirs}
    cells = {name: plain(right.cells[header]).take(to_arrow(kept)) for name, header in headers.items()}
    dropped = [
        *(_dropped(f"in {other.name} {why}", other, np.array([row])) for why, row in right.strays[:5]),
        _dropped(f"had no match in {other.name}", main, left.rows[is_left & ~is_kept], model),
        _dropped(f"in {other.name} had no match in {main.name}", other, right.rows[match.spare]),
    ]
    return replace(
        table.adding(left.rows[is_kept], cells, dict.fromkeys(cells, Origin(right.rows[kept], other))),
        paths=table.paths + other.paths,
        notes=(*table.notes, *other.notes, f"{other.name} was matched {how} (--id)."),
        joins=(*table.joins, other),
        joined=table.joined | {name: (header, model) for name, header in headers.items()},
        join_id=table.join_id or (own[0] if key and len(own) == 1 else None),
        dropped=(*table.dropped, *(each for each in dropped if each.rows)),
    )


def _unless_stale(key: Key, main: Table, other: Table) -> Key | None:
    """Two equal row numberings only restate the order. A range in a file's metadata may no longer be true."""
    if all(names.is_row_number(name) for pair in key.pairs for name in pair) and key.ours.equals(key.theirs):
        return None
    for pair in key.pairs:
        for table, column in zip((main, other), pair, strict=True):
            for member in table.members:
                refuse_range_index(member.part, column)
    return key


def _dropped(reason: str, table: Table, positions: np.ndarray, lacking: str | None = None) -> DroppedRows:
    return DroppedRows(reason, len(positions), tuple(table.places(positions[:3].tolist(), name_file=True)), lacking)


def _by_order(left: Chunk, right: Chunk, main: Table, other: Table) -> Match:
    if len(left.rows) != len(right.rows):
        raise ReportgenError(
            f"{main.name} has {counted(len(left.rows), 'row')} and {other.name} has {len(right.rows):,}, and they "
            "share no id column to match them on. Name one with --id."
        )
    return Match(np.arange(len(left.rows)), np.empty(0, np.intp))


def _by_key(key: Key, chunks: tuple[Chunk, Chunk], tables: tuple[Table, Table], drop_invalid: bool) -> Match:
    name, ids = cited_list(own for own, _ in key.pairs), (key.ours, key.theirs)
    ours, theirs = (
        _hashes(*each, name, may_repeat=key.ours.equals(key.theirs)) for each in zip(ids, chunks, tables, strict=True)
    )
    match = matched(ours, theirs)
    faults = "; ".join(
        f"{counted(len(rows), 'id')} in {here.name} {'is' if len(rows) == 1 else 'are'} missing from {there.name}, "
        f"such as {cited_list(column.take(to_arrow(rows[:3])).to_pylist())}"
        for rows, column, here, there in zip((match.lacking, match.spare), ids, tables, tables[::-1], strict=True)
        if len(rows)
    )
    if len(match.spare) == len(theirs):
        raise ReportgenError(f"No id in {name} is in both files: {faults}. Name another with --id.")
    if faults and not drop_invalid:
        raise ReportgenError(
            f"The files do not match on {name}: {faults}. To evaluate only the rows that match, use --drop-invalid."
        )
    return match


def _hashes(ids: pa.Array, chunk: Chunk, table: Table, key: str, *, may_repeat: bool) -> np.ndarray:
    hashes, is_present = id_hashes(ids)
    if len(empty := np.flatnonzero(~is_present)):
        raise ReportgenError(
            f"{table.name}: {counted(len(empty), 'row')} without an id in {key} cannot be matched, "
            f"first on {listing(table.places(chunk.rows[empty[:3]].tolist()))}. Fill in or delete them."
        )
    if not may_repeat and len(repeated := np.flatnonzero(occurrences(hashes) == 1)):
        raise ReportgenError(
            f"{table.name} has {counted(len(repeated), 'repeated id')} in {key}, such as "
            f"{cited_list(ids.take(to_arrow(repeated[:3])).to_pylist())}, so its rows cannot be matched. Remove the "
            "repeats, or name another column with --id."
        )
    return hashes
