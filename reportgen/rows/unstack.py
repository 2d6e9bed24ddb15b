"""From blocks of rows to one shape: each example once, with a set of columns for each model.

The first model's rows stay where they are and are streamed. The others' outputs are held in memory, as in a join.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.models import MAX_MODELS
from reportgen.infer.questions import pasted
from reportgen.infer.record import Field, Labels, Layout, Model
from reportgen.result.input import DroppedRows
from reportgen.rows.design import Matching, shared_columns
from reportgen.rows.recurrence import combined, hashed, occurrences
from reportgen.table import cells
from reportgen.table.labels import class_name
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk
from reportgen.table.table import Table, concatenated, no_rows
from reportgen.wording import counted, listing

MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class _Block:
    """One model's rows."""

    positions: np.ndarray
    keys: np.ndarray  # equal for the rows of one example
    truth: np.ndarray
    outputs: pa.Table


@dataclass(frozen=True)
class Unstacked:
    table: Table
    layout: Layout
    names: tuple[str, ...]  # of the blocks
    positions: tuple[np.ndarray, ...]  # by block, of the same examples


def _too_large(table: Table, matching: Matching) -> ReportgenError:
    return ReportgenError(
        f"{table.name} needs over {MAX_BYTES >> 20:,} MB of memory, the limit for matching rows over "
        f"{cited_list(matching.over)}. Keep fewer with --where, or write each example once, with an id and a column "
        "for each model."
    )


def _output_columns(layout: Layout) -> list[str]:
    keys = [field.key_column for model in layout.models for field in model.scores if field.key_column]
    return list(dict.fromkeys([*layout.roles.get("prediction", ()), *layout.roles.get("score", ()), *keys]))


def _title(chunk: Chunk, row: int, matching: Matching, with_columns: bool) -> str:
    values = [class_name(cells.cell_text(chunk.cells[name][row].as_py())) or "(empty)" for name in matching.over]
    return ", ".join(map("=".join, zip(matching.over, values, strict=True))) if with_columns else " ".join(values)


def _blocks(table: Table, layout: Layout, matching: Matching) -> dict[str, _Block]:
    """By name, in the order of their first rows."""
    shared, outputs = shared_columns(layout), _output_columns(layout)
    identity = [*filter(None, [matching.item]), *matching.given]
    pieces: dict[str, list[tuple[Chunk, np.ndarray, np.ndarray]]] = {}
    size = 0
    for chunk in table.chunks(list(dict.fromkeys([*matching.over, *identity, *shared, *outputs]))):
        identities, truth = hashed(chunk, identity), hashed(chunk, shared)
        _, firsts, block = np.unique(hashed(chunk, matching.over), return_index=True, return_inverse=True)
        for at in np.argsort(firsts):
            rows = np.flatnonzero(block == at)
            own = Chunk(chunk.cells.select(outputs).take(cells.to_arrow(rows)), chunk.rows[rows])
            name = _title(chunk, int(firsts[at]), matching, layout.blocks.are_settings)
            pieces.setdefault(name, []).append((own, identities[rows], truth[rows]))
            size += own.cells.nbytes + 24 * len(rows)
            if len(pieces) * len(layout.models) > MAX_MODELS:
                raise ReportgenError(
                    f"{cited_list(matching.over)} stacks over {MAX_MODELS} models, which is the limit. Keep fewer, as "
                    f"with {pasted('--where', f'{matching.over[0]} = VALUE')}."
                )
        if size > MAX_BYTES:
            raise _too_large(table, matching)
    if not pieces:
        raise no_rows(table)
    return {name: _joined(pieces.pop(name)) for name in list(pieces)}


def _joined(pieces: Sequence[tuple[Chunk, np.ndarray, np.ndarray]]) -> _Block:
    chunks, identities, truth = zip(*pieces, strict=True)
    whole, identity = concatenated(chunks), np.concatenate(identities)
    keys = combined([identity, occurrences(identity)], len(identity))
    return _Block(whole.rows, keys, np.concatenate(truth), whole.cells)


def _rows_of(keys: np.ndarray, block: _Block) -> np.ndarray:
    """The block's row for each key, or -1."""
    if np.array_equal(keys, block.keys):
        return np.arange(len(keys))
    wanted, order = np.argsort(keys), np.argsort(block.keys)
    found = np.empty(len(keys), np.intp)
    found[wanted] = order.take(np.searchsorted(block.keys[order], keys[wanted]), mode="clip")
    return np.where(block.keys[found] == keys, found, -1)


def _examples(table: Table, positions: np.ndarray, item: str | None) -> str:
    first = positions[:3].tolist()
    places = table.places(first)
    if not item:
        return listing(places)
    ids = (cited(row[item]) for row in table.texts(first, [item]))
    return listing([f"{own} ({place})" for own, place in zip(ids, places, strict=True)])


def _match(
    table: Table, blocks: dict[str, _Block], matching: Matching, drop_invalid: bool
) -> tuple[dict[str, np.ndarray], list[DroppedRows]]:
    """Each block's rows for the examples that all have, and agree on."""
    (first_name, first), *_ = blocks.items()
    rows = {name: _rows_of(first.keys, block) for name, block in blocks.items()}
    faults: list[str] = []
    strays = []
    is_whole = np.ones(len(first.keys), bool)
    differs = np.zeros(len(first.keys), bool)

    def note(lacking: str, having: str, positions: np.ndarray) -> None:
        if len(positions) and len(faults) < 3:
            examples = _examples(table, positions, matching.item)
            size = counted(len(positions), "row")
            faults.append(f"{cited(lacking)} lacks {size} that {cited(having)} has, such as {examples}.")

    for name, block in blocks.items():
        is_found, is_spare = rows[name] >= 0, np.ones(len(block.keys), bool)
        is_spare[rows[name][is_found]] = False
        note(name, first_name, first.positions[~is_found])
        note(first_name, name, block.positions[is_spare])
        strays.append((block.keys[is_spare], block.positions[is_spare]))
        is_whole &= is_found
        differs |= is_found & (block.truth[rows[name]] != first.truth)
    differs &= is_whole
    kept = is_whole & ~differs
    where = f"{table.name}: the models in {cited_list(matching.over)}"
    if not matching.item and (faults or differs.any()):
        sizes = listing([f"{cited(name)} {len(block.keys):,}" for name, block in blocks.items()], 5)
        fault = f"have different rows ({sizes})" if faults else "do not have their truths in the same order"
        raise ReportgenError(
            f"{where} {fault}, and no id tells which rows belong together, so --drop-invalid cannot help. Name a "
            f"column of ids with --id, or pool the models with {pasted('--slice', matching.over[0])}."
        )
    if differs.any():
        examples = _examples(table, first.positions[differs], matching.item)
        faults.append(
            f"They disagree on the truth or the weight of {counted(differs.sum(), 'row')}, such as {examples}."
        )
    if faults and not (drop_invalid and kept.any()):
        way_out = "compare only the rows that match with --drop-invalid, " * bool(kept.any())
        raise ReportgenError(
            f"{where} do not have the same rows. {' '.join(faults)} Correct that, {way_out}or pool the models with "
            f"{pasted('--slice', matching.over[0])}."
        )
    keys, positions = map(np.concatenate, zip(*strays, strict=True))
    lost = {
        "were not there for every model": np.append(first.positions[~is_whole], positions[np.unique(keys, True)[1]]),
        "had another truth under another model": first.positions[differs],
    }
    dropped = [
        DroppedRows(why, len(own), tuple(table.places(np.sort(own)[:3].tolist())))
        for why, own in lost.items()
        if len(own)
    ]
    return {name: own[kept] for name, own in rows.items()}, dropped


def unstack(
    table: Table, layout: Layout, matching: Matching, *, drop_invalid: bool, names: Sequence[str] = ()
) -> Unstacked:
    """`names` are the models that there must be, in order."""
    blocks = _blocks(table, layout, matching)
    if lacking := [name for name in names if name not in blocks]:
        raise ReportgenError(
            f"{table.name} has no validation rows for {cited_list(lacking)}, so the models' thresholds cannot be "
            "chosen alike. Add them, or leave all validation rows out with --where."
        )
    blocks = {name: blocks[name] for name in names or blocks}
    rows, dropped = _match(table, blocks, matching, drop_invalid)
    order = tuple(blocks)
    positions = tuple(blocks[name].positions[rows[name]] for name in order)
    added, origins, models = {}, {}, []
    for name, there in zip(order, positions, strict=True):
        block = blocks.pop(name)
        titles = {column: column if name == order[0] else f"{column} ({name})" for column in block.outputs.column_names}
        for column, title in titles.items() if name != order[0] else ():
            added[title], origins[title] = cells.plain(block.outputs[column]).take(cells.to_arrow(rows[name])), there
        for model in layout.models:
            own = _without_empty_outputs(model, block.outputs)
            models.append(_moved(own, f"{name}: {model.name}" if layout.models[1:] else name, titles))
    wide = replace(table.adding(positions[0], added, origins), dropped=(*table.dropped, *dropped))
    return Unstacked(wide, replace(layout, models=tuple(models)), order, positions)


def _without_empty_outputs(model: Model, outputs: pa.Table) -> Model:
    """One of the models may give only labels, or only scores."""

    def is_empty(fields: Sequence[Field]) -> bool:
        columns = [cells.plain(outputs[field.column]) for field in fields[:1]]
        return all(all(map(cells.is_gap, cells.coded(part, str).values)) for own in columns for part in (own[:50], own))

    if model.prediction and model.scores and is_empty(model.scores):
        return replace(model, scores=(), score_classes=())
    if model.prediction and model.scores and is_empty(model.prediction.fields):
        return replace(model, prediction=None)
    return model


def _moved(model: Model, name: str, titles: dict[str, str]) -> Model:
    def moved(fields: Sequence[Field]) -> tuple[Field, ...]:
        return tuple(
            replace(each, column=titles[each.column], key_column=titles.get(each.key_column or ""), stored=each.column)
            for each in fields
        )

    said: Labels | None = model.prediction and replace(model.prediction, fields=moved(model.prediction.fields))
    return replace(model, name=name, prediction=said, scores=moved(model.scores))


def with_example_numbers(table: Table, matching: Matching, column: str) -> Table:
    """With a column that is equal for the n-th row of every block."""
    pieces, size = [], 0
    for chunk in table.chunks(matching.over):
        pieces.append((chunk.rows, hashed(chunk, matching.over)))
        if (size := size + 40 * len(chunk.rows)) > MAX_BYTES:
            raise _too_large(table, matching)
    positions, blocks = map(np.concatenate, zip(*pieces, strict=True))
    return table.adding(positions, {column: cells.to_arrow(occurrences(blocks))})
