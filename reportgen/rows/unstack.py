"""From blocks of rows to one shape: each example once, with a set of columns for each model.

The first model's rows stay where they are and are streamed. The others' outputs are held in memory, as in a join.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.models import MAX_MODELS
from reportgen.infer.questions import pasted, question
from reportgen.infer.reading import Field, Matching, Model, Reading, Use
from reportgen.result.input import DroppedRows
from reportgen.table import cells
from reportgen.table.hashing import hashed
from reportgen.table.labels import class_name
from reportgen.table.matching import Match, matched, occurrences
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk
from reportgen.table.table import Origin, Table, concatenated, no_rows
from reportgen.wording import counted, listing

MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class _Block:
    """One model's rows."""

    outputs: Chunk
    ids: np.ndarray
    truth: np.ndarray  # with the weights: what an example has the same under every model
    slices: np.ndarray  # a byte of each cell's hash, shape (rows, columns)

    @classmethod
    def joined(cls, pieces: Sequence["_Block"]) -> "_Block":
        arrays = (np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("ids", "truth", "slices"))
        return cls(concatenated([piece.outputs for piece in pieces]), *arrays)

    def take(self, rows: np.ndarray) -> "_Block":
        outputs = Chunk(self.outputs.cells.take(cells.to_arrow(rows)), self.outputs.rows[rows])
        return _Block(outputs, self.ids[rows], self.truth[rows], self.slices[rows])


@dataclass(frozen=True)
class Unstacked:
    table: Table
    reading: Reading  # of the wide table
    positions: tuple[np.ndarray, ...]  # by model, of the same examples in the stacked table


def _too_large(table: Table, matching: Matching) -> ReportgenError:
    return ReportgenError(
        f"{table.name} needs over {MAX_BYTES >> 20:,} MB of memory, the limit for matching rows over "
        f"{cited_list(matching.over)}. Keep fewer with --where, or write each example once, with an id and a column "
        "for each model."
    )


def _pieces(chunk: Chunk, reading: Reading, matching: Matching) -> Iterator[tuple[Use, str, _Block]]:
    shared = [name for role in ("label", "weight", "count") for name in reading.roles.get(role, ())]
    outputs = list(dict.fromkeys(name for model in reading.models for name in model.columns))
    slices = np.array([hashed(chunk, [each.field.column]) for each in reading.slices], np.uint64).astype(np.uint8)
    whole = _Block(
        Chunk(chunk.cells.select(outputs), chunk.rows),
        hashed(chunk, [*filter(None, [matching.key]), *matching.given]),
        hashed(chunk, shared),
        slices.reshape(len(reading.slices), len(chunk.rows)).T,
    )
    split = reading.design.split
    marks = [*matching.over, *([split.column] if split else [])]
    uses: dict[str, Use] = {value: use for use, values in split.values.items() for value in values} if split else {}
    _, firsts, block = np.unique(hashed(chunk, marks), return_index=True, return_inverse=True)
    for at in np.argsort(firsts):
        values = [class_name(cells.cell_text(chunk.cells[name][int(firsts[at])].as_py())) for name in marks]
        own = [
            f"{name}=" * matching.are_settings + (value or "(empty)")
            for name, value in zip(matching.over, values, strict=False)
        ]
        if use := uses.get(values[-1]) if split else "test":
            yield use, (", " if matching.are_settings else " ").join(own), whole.take(np.flatnonzero(block == at))


def _blocks(table: Table, reading: Reading, matching: Matching) -> dict[Use, dict[str, _Block]]:
    """By the part of the split and the model's name, in the order of their first rows."""
    pieces: dict[Use, dict[str, list[_Block]]] = {}
    size, columns = 0, [*reading.columns, *matching.over, *matching.given, *filter(None, [matching.key])]
    for chunk in table.chunks([name for name in dict.fromkeys(columns) if name in table.columns]):
        for use, name, piece in _pieces(chunk, reading, matching) if len(chunk.rows) else ():
            pieces.setdefault(use, {}).setdefault(name, []).append(piece)
            size += piece.outputs.cells.nbytes + 24 * len(piece.ids) + piece.slices.size
            if len(pieces[use]) * len(reading.models) > MAX_MODELS:
                raise ReportgenError(
                    f"{cited_list(matching.over)} stacks over {MAX_MODELS} models, the limit. Keep fewer with --where."
                )
        if size > MAX_BYTES:
            raise _too_large(table, matching)
    if not pieces:
        raise no_rows(table)
    return {use: {name: _Block.joined(own.pop(name)) for name in list(own)} for use, own in pieces.items()}


def _examples(table: Table, positions: np.ndarray, key: str | None) -> str:
    places = table.places(first := positions[:3].tolist())
    if not key:
        return listing(places)
    return listing(
        [f"{cited(row[key])} ({place})" for row, place in zip(table.texts(first, [key]), places, strict=True)]
    )


def _mismatch(
    table: Table, blocks: dict[str, _Block], matches: dict[str, Match], differs: np.ndarray, matching: Matching
) -> ReportgenError:
    (first_name, first), *_ = blocks.items()
    lacks = [(name, first_name, first.outputs.rows[match.lacking]) for name, match in matches.items()]
    lacks += [(first_name, name, blocks[name].outputs.rows[match.spare]) for name, match in matches.items()]
    lacks = [each for each in lacks if len(each[2])]
    where = f"{table.name}: the models in {cited_list(matching.over)}"
    pooled = pasted("--slice", matching.over[0])
    if not matching.key:
        sizes = listing([f"{cited(name)} {len(block.ids):,}" for name, block in blocks.items()], 5)
        fault = f"have different rows ({sizes})" if lacks else "do not have their truths in the same order"
        return ReportgenError(
            f"{where} {fault}, and no id tells which rows belong together, so --drop-invalid cannot help. Name a "
            f"column of ids with --id, or pool the models with {pooled}."
        )
    faults = [
        f"{cited(lacking)} lacks {counted(len(rows), 'row')} that {cited(having)} has, such as "
        f"{_examples(table, rows, matching.key)}."
        for lacking, having, rows in lacks[:3]
    ]
    if differs.any():
        examples = _examples(table, first.outputs.rows[differs], matching.key)
        faults.append(
            f"They disagree on the truth or the weight of {counted(differs.sum(), 'row')}, such as {examples}."
        )
    is_whole = np.all([match.rows >= 0 for match in matches.values()], axis=0)
    choices = [("--drop-invalid", "to compare only the rows that match")] * bool((is_whole & ~differs).any())
    choices.append((pooled, "to pool the models"))
    return question(f"{where} do not have the same rows. {' '.join(faults)}", choices)


def _aligned(
    table: Table, blocks: dict[str, _Block], matching: Matching, drop_invalid: bool
) -> tuple[dict[str, _Block], list[DroppedRows]]:
    """Each block with the examples that all have and agree on, in the first's order."""
    first = next(iter(blocks.values()))
    matches = {name: matched(first.ids, block.ids) for name, block in blocks.items()}
    is_whole = np.all([match.rows >= 0 for match in matches.values()], axis=0)
    differs = is_whole & np.any([blocks[name].truth[own.rows] != first.truth for name, own in matches.items()], axis=0)
    kept = is_whole & ~differs
    spare = _Block.joined([blocks[name].take(match.spare) for name, match in matches.items()])
    if (len(spare.ids) or not kept.all()) and not (drop_invalid and matching.key and kept.any()):
        raise _mismatch(table, blocks, matches, differs, matching)
    strays = spare.outputs.rows[np.unique(spare.ids, return_index=True)[1]]
    examples = len(first.ids) + len(strays)
    shortest = min(blocks, key=lambda name: len(blocks[name].ids))
    absent = np.sort(np.append(first.outputs.rows[~is_whole], strays))
    lacking = shortest if 2 * (examples - len(blocks[shortest].ids)) > len(absent) else None
    lost = [
        ("were not there for every model", absent, lacking),
        ("had another truth under another model", first.outputs.rows[differs], None),
    ]
    dropped = [
        DroppedRows(why, len(own), tuple(table.places(own[:3].tolist())), model) for why, own, model in lost if len(own)
    ]
    return {name: blocks.pop(name).take(match.rows[kept]) for name, match in matches.items()}, dropped


def _other_parts(
    table: Table, parts: dict[Use, dict[str, _Block]], names: Sequence[str], matching: Matching, drop_invalid: bool
) -> Iterator[dict[str, _Block]]:
    """The training rows only show overfitting, so a fault in them leaves them out."""
    for use, blocks in parts.items():
        try:
            if lacking := [name for name in names if name not in blocks]:
                raise ReportgenError(
                    f"{table.name} has no validation rows for {cited_list(lacking)}, so the models' thresholds cannot "
                    "be chosen alike. Add them, or leave all validation rows out with --where."
                )
            own = {name: blocks[name] for name in names}
            yield _aligned(table, own, matching, drop_invalid or use == "training")[0]
        except ReportgenError:
            if use != "training":
                raise


def unstack(table: Table, reading: Reading, matching: Matching, *, drop_invalid: bool) -> Unstacked:
    parts = _blocks(table, reading, matching)
    split = reading.design.split
    judged, dropped = _aligned(table, parts.pop(split.judged if split else "test"), matching, drop_invalid)
    wide = _wide_reading(reading, judged)
    if others := list(_other_parts(table, parts, list(judged), matching, drop_invalid)):
        order = np.argsort(np.concatenate([next(iter(own.values())).outputs.rows for own in (judged, *others)]))
        judged = {
            name: _Block.joined([own.pop(name) for own in (judged, *others)]).take(order) for name in list(judged)
        }
    (_, first), *rest = judged.items()
    added = {
        f"{column} ({name})": (block.outputs, column)
        for name, block in rest
        for column in block.outputs.cells.column_names
    }
    table = table.adding(
        first.outputs.rows,
        {title: cells.plain(chunk.cells[column]) for title, (chunk, column) in added.items()},
        {title: Origin(chunk.rows) for title, (chunk, _) in added.items()},
    )
    positions = tuple(block.outputs.rows for block in judged.values() for _ in reading.models)
    return Unstacked(replace(table, dropped=(*table.dropped, *dropped)), wide, positions)


def _wide_reading(reading: Reading, blocks: dict[str, _Block]) -> Reading:
    """With a model for each block. A column that differs among them, as a latency does, is no slice of an example."""
    first = next(iter(blocks.values()))
    models = tuple(
        _moved(
            _without_empty_outputs(model, block.outputs.cells), name, block is first, is_alone=len(reading.models) == 1
        )
        for name, block in blocks.items()
        for model in reading.models
    )
    differs = np.any([(block.slices != first.slices).any(axis=0) for block in blocks.values()], axis=0)
    varying = [each for each, own in zip(reading.slices, differs, strict=True) if own]
    if named := [
        each.field.column
        for each in varying
        if each.named and each.field.column not in reading.resamples and not each.timing
    ]:
        raise ReportgenError(
            f"{cited_list(named)} differs among the models for the same example, so it cannot group examples. "
            "Leave it out, or compare its means with --measure."
        )
    return replace(
        reading, models=models, slices=tuple(each for each in reading.slices if each.named or each not in varying)
    )


def _without_empty_outputs(model: Model, outputs: pa.Table) -> Model:
    """One of the models may give only labels, or only scores."""

    def is_empty(fields: Sequence[Field]) -> bool:
        column = cells.plain(outputs[fields[0].column])
        return all(all(map(cells.is_gap, cells.coded(part, str).values)) for part in (column[:50], column))

    if model.prediction and model.scores and is_empty(model.scores):
        return replace(model, scores=(), score_classes=())
    if model.prediction and model.scores and is_empty(model.prediction.fields):
        return replace(model, prediction=None)
    return model


def _moved(model: Model, block: str, is_first: bool, *, is_alone: bool) -> Model:
    def moved(fields: Sequence[Field]) -> tuple[Field, ...]:
        end = "" if is_first else f" ({block})"
        return tuple(replace(f, column=f.column + end, key_column=f.key_column and f.key_column + end) for f in fields)

    return replace(
        model,
        name=block if is_alone else f"{block}: {model.name}",
        prediction=model.prediction and replace(model.prediction, fields=moved(model.prediction.fields)),
        scores=moved(model.scores),
        measures=moved(model.measures),
    )


def with_example_numbers(table: Table, matching: Matching, split: Sequence[str]) -> Table:
    """With a column that is equal for the n-th row of every block."""
    pieces, size, over = [], 0, [*matching.over, *split]
    for chunk in table.chunks(over):
        pieces.append((chunk.rows, hashed(chunk, over)))
        if (size := size + 40 * len(chunk.rows)) > MAX_BYTES:
            raise _too_large(table, matching)
    positions, blocks = map(np.concatenate, zip(*pieces, strict=True))
    return table.adding(positions, {matching.example_column: cells.to_arrow(occurrences(blocks))})
