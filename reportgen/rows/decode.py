"""Raw cells to compact arrays of the valid rows. What the labels and scores mean is settled later, by all rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from reportgen.infer.reading import Reading
from reportgen.rows.cell_reader import CellReader, LabelCells
from reportgen.rows.clusters import cluster_keys
from reportgen.rows.faults import Fault, Faults
from reportgen.rows.folds import Fold, fold_values
from reportgen.rows.groups import GroupValues, group_values
from reportgen.rows.unmatched import Unmatched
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
class Checked:
    """A batch's valid rows, and what was seen in the others."""

    rows: Decoded
    faults: Faults
    labels: frozenset[str]  # of all rows, valid or not
    relabelled: frozenset[str]  # the labels that were renamed, as they are written
    weightless: int
    ids: np.ndarray | None  # keys, unless the id is among the candidate clusters
    unpriced: Counter[tuple[str, str]]  # rows with a bad cost, by the kind of cost and their label
    unmatched: tuple[Unmatched | None, ...]  # by model, where --show names its raw answers
    lacks_label: np.ndarray  # of all rows
    invalid: Counter[str]  # the labelled rows that have a fault, by class


@dataclass(frozen=True)
class Decoder:
    reading: Reading
    positives: frozenset[str] | None = None  # once they are known, a row must have the cost that it can incur

    def reading_of(self, subset: Subset) -> Reading:
        """With only the columns that are needed of those rows."""
        reading = self.reading
        if subset == "unlabelled":
            return replace(reading, truth=None, id=None)
        design = replace(reading.design, repeat=None, fold=None)
        return reading if subset == "judged" else replace(reading, id=None, slices=(), clusterings=(), design=design)

    def subsets(self, chunk: Chunk, only: Subset | None = None) -> Iterator[tuple[Subset, Checked]]:
        for subset, own in self._split(chunk):
            if only in (None, subset) or (subset, only) == ("judged", "unlabelled"):
                checked = _decode(own, self.reading_of(subset), self.positives)
                if only in (None, subset):
                    yield subset, checked
                if subset == "judged" and only in (None, "unlabelled") and checked.lacks_label.any():
                    yield "unlabelled", _decode(_rows(own, checked.lacks_label), self.reading_of("unlabelled"), None)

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


def _decode(chunk: Chunk, reading: Reading, positives: frozenset[str] | None) -> Checked:
    reader, models, positions = CellReader(chunk, reading), reading.models, chunk.rows
    truth = reader.labels_of(reading.truth, "label") if reading.truth else None
    lacks_label = ~reader.valid
    weight, count = reader.sizes(reading.weight, "weight"), reader.sizes(reading.count, "count")
    weightless = reader.without_weightless(weight, count)
    keys = {
        each.field: cluster_keys(reader.column(each.field.column), each.has_gap_words, positions)
        for each in reading.clusterings
    }
    is_unbroken = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    rows = Decoded(
        range(positions[0], positions[-1] + 1) if is_unbroken else positions,
        truth,
        tuple(reader.predicted(model.prediction) if model.prediction else None for model in models),
        tuple(reader.scores(model) for model in models),
        tuple(tuple(map(reader.measure, model.measures)) for model in models),
        weight,
        count,
        tuple(group_values(reader.column(slicing.field.column), slicing) for slicing in reading.slices),
        tuple(keys.values()),
        tuple(reader.costs(kind, truth, positives) for kind in ("cost_fp", "cost_fn")),
        fold_values([reader.column(name) for name in reading.resamples]),
    )
    has_own_id = reading.id and reading.id not in keys
    return Checked(
        rows if reader.valid.all() else rows[reader.valid],
        _faults(chunk, reader.rejected, count),
        frozenset(reader.labels),
        frozenset(reader.relabelled),
        weightless,
        cluster_keys(reader.column(reading.id.column), False, positions)[reader.valid]
        if reading.id and has_own_id
        else None,
        reader.unpriced,
        tuple(reader.unmatched(model.prediction, count) for model in models),
        lacks_label,
        _invalid_by_class(truth, reader, count) if not reading.multilabel else Counter(),
    )


def _invalid_by_class(truth: LabelCells | None, reader: CellReader, count: np.ndarray | None) -> Counter[str]:
    invalid = [rows for fault, rows in reader.rejected if fault.stops]
    if not (invalid and isinstance(truth, Coded)):
        return Counter()
    rows = np.concatenate(invalid)
    return Counter({label: int(own) for label, own in truth[rows].totals(_stood_for(count, rows)).items()})


def _stood_for(count: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """A row whose count is itself at fault stands for one."""
    own = np.ones(len(rows)) if count is None else count[rows]
    return np.where((own >= 1) & (own <= 1e15), own, 1)


def _faults(chunk: Chunk, rejected: list[tuple[Fault, np.ndarray]], count: np.ndarray | None) -> Faults:
    faults = Faults()
    for reason in {reason for reason, _ in chunk.strays}:
        faults += Faults.of(Fault(reason), np.sort([position for why, position in chunk.strays if why == reason]))
    for fault, rows in rejected:
        faults += Faults.of(fault, chunk.rows[rows], int(_stood_for(count, rows).sum()))
    return faults
