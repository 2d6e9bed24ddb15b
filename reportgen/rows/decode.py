"""Raw cells to compact arrays of the valid rows. What the labels and scores mean is settled later, by all rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from reportgen.infer.reading import Reading
from reportgen.rows.cell_reader import CellReader, LabelCells
from reportgen.rows.clusters import cluster_keys
from reportgen.rows.folds import Fold, fold_values
from reportgen.rows.groups import GroupValues, group_values
from reportgen.table import cells
from reportgen.table.cells import Coded
from reportgen.table.labels import class_name
from reportgen.table.part import Chunk
from reportgen.table.table import concatenated

BATCH_ROWS = 1 << 20
BATCH_CELLS = 1 << 22
BATCH_BYTES = 64 << 20

# The unlabelled rows are those that would be judged if they had a label.
Subset = Literal["judged", "unlabelled", "validation", "training"]


@dataclass(frozen=True)
class Decoded:
    positions: range | np.ndarray
    truth: LabelCells | None
    predicted: tuple[LabelCells | None, ...]
    scores: tuple[np.ndarray | None, ...]  # shape (rows, fields)
    measures: tuple[tuple[np.ndarray, ...], ...]  # by model
    weight: np.ndarray | None
    count: np.ndarray | None
    slices: tuple[GroupValues, ...]
    clusters: tuple[np.ndarray, ...]  # keys, by candidate
    costs: tuple[np.ndarray | None, ...]  # of a false positive and of a false negative
    folds: Coded[Fold] | None

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: np.ndarray | slice) -> "Decoded":
        def pick(values: Any) -> Any:
            if isinstance(values, tuple):
                return tuple(map(pick, values))
            return None if values is None else values[rows]

        return Decoded(*map(pick, vars(replace(self, positions=self.position_array())).values()))

    def position_array(self) -> np.ndarray:
        span = self.positions
        return np.arange(span.start, span.stop, dtype=np.int64) if isinstance(span, range) else span

    @property
    def nbytes(self) -> int:
        held = [self.positions, self.truth, *self.predicted, *self.scores, self.weight, self.count, *self.slices]
        held += [*self.clusters, *self.costs, self.folds, *(each for own in self.measures for each in own)]
        coded = sum(item.codes.nbytes + 100 * len(item.values) for item in held if isinstance(item, Coded))
        return coded + sum(item.nbytes for item in held if isinstance(item, np.ndarray))


@dataclass(frozen=True)
class Decoder:
    reading: Reading
    positives: frozenset[str] | None = None  # once they are known, a row must have the cost that it can incur

    def _reading_of(self, subset: Subset) -> Reading:
        """With only the columns that are needed of those rows."""
        reading = self.reading
        if subset == "unlabelled":
            return replace(reading, truth=None, id=None)
        design = replace(reading.design, repeat=None, fold=None)
        return reading if subset == "judged" else replace(reading, id=None, slices=(), clusterings=(), design=design)

    def subsets(self, chunk: Chunk, only: Subset | None = None) -> Iterator[tuple[Subset, Decoded, CellReader]]:
        """Each subset's valid rows, and the reader that saw the others."""
        for subset, own in self._split(chunk):
            if only in (None, subset) or (subset, only) == ("judged", "unlabelled"):
                reader = CellReader(own, self._reading_of(subset))
                if only in (None, subset):
                    yield subset, _decode(reader, self.positives), reader
                if subset == "judged" and only in (None, "unlabelled") and reader.lacks_label.any():
                    reader = CellReader(_rows(own, reader.lacks_label), self._reading_of("unlabelled"))
                    yield "unlabelled", _decode(reader, None), reader

    def _split(self, chunk: Chunk) -> Iterator[tuple[Subset, Chunk]]:
        if not (split := self.reading.design.split):
            yield "judged", chunk
            return
        marks = cells.coded(cells.plain(chunk.cells[split.column]), class_name)
        for use, values in split.values.items():
            own = _rows(chunk, marks.lookup(values.__contains__, bool))
            if use == split.judged:
                yield "judged", replace(own, strays=chunk.strays)
            elif use != "test" and len(own.rows):
                yield use, own


def _rows(chunk: Chunk, mask: np.ndarray) -> Chunk:
    return Chunk(chunk.cells.filter(cells.to_arrow(mask)), chunk.rows[mask])


def batches(chunks: Iterable[Chunk], reading: Reading) -> Iterator[Chunk]:
    """Chunks joined or cut to the size at which numpy is fastest for the memory that it takes."""
    width = len(reading.columns) + sum(field.element is not None for model in reading.models for field in model.scores)
    size = max(1, min(BATCH_ROWS, BATCH_CELLS // width))
    waiting: list[Chunk] = []
    rows = held = 0
    for chunk in chunks:
        waiting.append(chunk)
        rows, held = rows + len(chunk.rows), held + chunk.cells.nbytes
        if rows >= size or held >= BATCH_BYTES:
            whole = concatenated(waiting)
            waiting, held = [], 0
            while len(whole.rows) >= min(size, max(1, rows)):
                yield Chunk(whole.cells.slice(0, size), whole.rows[:size], whole.strays)
                whole = Chunk(whole.cells.slice(min(size, len(whole.rows))), whole.rows[size:])
            waiting, rows = [whole], len(whole.rows)
    if rows or any(chunk.strays for chunk in waiting):
        yield concatenated(waiting)


def _decode(reader: CellReader, positives: frozenset[str] | None) -> Decoded:
    reading, positions = reader.reading, reader.chunk.rows
    models = reading.models
    keys = {
        each.field: cluster_keys(reader.column(each.field.column), each.has_gap_words, positions)
        for each in reading.clusterings
    }
    is_unbroken = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    rows = Decoded(
        range(positions[0], positions[-1] + 1) if is_unbroken else positions,
        reader.truth,
        tuple(reader.predicted(model.prediction) if model.prediction else None for model in models),
        tuple(reader.scores(model) for model in models),
        tuple(tuple(map(reader.measure, model.measures)) for model in models),
        reader.weight,
        reader.count,
        tuple(group_values(reader.column(slicing.field.column), slicing) for slicing in reading.slices),
        tuple(keys.values()),
        tuple(reader.costs(kind, positives) for kind in ("cost_fp", "cost_fn")),
        fold_values([reader.column(name) for name in reading.resamples]),
    )
    return rows if reader.valid.all() else rows[reader.valid]
