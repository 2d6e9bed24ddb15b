"""Raw cells to compact arrays of the valid rows. What the labels and scores mean is settled later, by all rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.infer.record import Cost, Field, Labels, Layout, Model
from reportgen.options.decision import LARGEST_COST
from reportgen.rows.answers import Unmatched, answer
from reportgen.rows.clusters import cluster_keys
from reportgen.rows.faults import Fault, Faults
from reportgen.rows.folds import Fold, fold_values
from reportgen.rows.groups import group_values, unlabelled_times
from reportgen.rows.ids import Hashed, id_hashes
from reportgen.table import amounts, cells, vectors
from reportgen.table.cells import Coded
from reportgen.table.labels import PADDING, class_name, label_set, truth_value
from reportgen.table.part import Chunk
from reportgen.table.table import concatenated

BATCH_ROWS = 1 << 20
BATCH_CELLS = 1 << 22
BATCH_BYTES = 64 << 20
MAX_SCORE = 1e50  # a loss's interval takes its third power

# A class per row, a set of labels per row, or booleans of shape (rows, fields).
Said = Coded[Any] | np.ndarray


@dataclass(frozen=True)
class Decoded:
    positions: range | np.ndarray
    truth: Said
    predicted: tuple[Said | None, ...]
    scores: tuple[np.ndarray | None, ...]  # shape (rows, fields)
    weight: np.ndarray | None
    count: np.ndarray | None
    slices: tuple[Coded[str] | np.ndarray | None, ...]  # None where a column has too many values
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
        held += [*self.clusters, *self.costs, self.folds]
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
    ids: Hashed | None
    unpriced: int  # rows with a bad cost that they may or may not be able to incur
    unmatched: tuple[Unmatched | None, ...]  # by model, where --show names its raw answers
    unlabelled: Counter[str]  # rows, by their time


def batches(chunks: Iterable[Chunk], layout: Layout) -> Iterator[Chunk]:
    """Chunks joined or cut to the size at which numpy is fastest for the memory that it takes."""
    width = len(layout.columns) + sum(field.element is not None for model in layout.models for field in model.scores)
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


class _Reader:
    """Reads one batch's columns, and gives each bad row to the first fault that it has."""

    def __init__(self, chunk: Chunk, layout: Layout) -> None:
        self.chunk, self.layout = chunk, layout
        self.valid = np.ones(len(chunk.rows), bool)
        self.rejected: list[tuple[Fault, np.ndarray]] = []
        self.labels: set[str] = set()
        self.relabelled: set[str] = set()
        self.unpriced = 0

    def column(self, name: str) -> pa.Array:
        return cells.plain(self.chunk.cells.column(name))

    def reject(self, bad: np.ndarray, what: str, column: str, *, stops: bool = True) -> None:
        if bad.any() and len(rows := np.flatnonzero(bad & self.valid)):
            self.valid[rows] = False
            self.rejected.append((Fault(what, column, stops), rows))

    def numbers(self, field: Field) -> np.ndarray:
        return cells.numbers(self.column(field.column), field.decimal_comma)

    def matrix(self, fields: tuple[Field, ...]) -> np.ndarray:
        if len(fields) == 1 and fields[0].element is None:
            return self.numbers(fields[0])[:, None]
        in_vectors = {field.column: field for field in fields if field.element is not None}
        whole = {name: self._vectors(field) for name, field in in_vectors.items()}
        matrix = np.empty((len(self.valid), len(fields)), order="F")
        for at, field in enumerate(fields):
            matrix[:, at] = self.numbers(field) if field.element is None else whole[field.column][:, field.element]
        return matrix

    def _vectors(self, field: Field) -> np.ndarray:
        if not field.keys:
            return vectors.by_position(self.column(field.column), field.length)
        listed = self.column(field.key_column) if field.key_column else None
        return vectors.by_name(self.column(field.column), listed, field.keys)

    def said(self, labels: Labels, role: str) -> Said:
        if labels.names:
            return self._flags(labels, role)
        column = self.column(labels.column)
        if separator := labels.separator:
            return cells.coded(column, lambda text: tuple(sorted(set(map(self._renamed, label_set(text, separator))))))
        said = cells.coded(column, lambda text: self._renamed(class_name(text)))
        self.labels.update(said.values)

        def is_missing(label: str) -> bool:
            is_gap = cells.is_gap(label) if self.layout.gaps_are_missing else not label
            return is_gap or (label == PADDING and self.layout.is_padded)

        if any(map(is_missing, said.values)):
            self.reject(said.lookup(is_missing, bool), f"had no {role}", labels.column, stops=role != "label")
        return said

    def predicted(self, labels: Labels) -> Said:
        if spellings := self.layout.spellings:
            return cells.coded(self.column(labels.column), partial(answer, spellings))
        return self.said(labels, "prediction")

    def unmatched(self, labels: Labels | None, count: np.ndarray | None) -> Unmatched | None:
        layout = self.layout
        if not (labels and layout.spellings and (labels.fields[0].stored or labels.column) in layout.show):
            return None
        texts = cells.coded(self.column(labels.column), str)[self.valid]
        return Unmatched.of(texts.totals(None if count is None else count[self.valid]), layout.spellings)

    def pass_over_unknown(self, said: Said | None) -> None:
        if (known := self.layout.known) is not None and isinstance(said, Coded):
            self.valid &= said.lookup(known.issuperset if self.layout.multilabel else known.__contains__, bool)

    def _renamed(self, label: str) -> str:
        if label not in self.layout.relabel:
            return label
        self.relabelled.add(label)
        return self.layout.relabel[label]

    def _flags(self, labels: Labels, role: str) -> np.ndarray:
        in_vector = self.matrix(labels.fields) if labels.fields[0].element is not None else None
        flags = np.empty((len(self.valid), len(labels.fields)), bool, order="F")
        for at, field in enumerate(labels.fields):
            values = self._flag(field) if in_vector is None else in_vector[:, at]
            self.reject(np.isnan(values), f"had no {role}", field.column, stops=role != "label")
            self.reject((values != 0) & (values != 1), "had neither 0 nor 1", field.column)
            flags[:, at] = values == 1
        return flags

    def _flag(self, field: Field) -> np.ndarray:
        def value(text: str) -> float:
            return np.nan if cells.is_gap(text) else -1 if (flag := truth_value(text)) is None else flag

        return cells.coded(self.column(field.column), class_name).lookup(value, np.float32)

    def scores(self, model: Model) -> np.ndarray:
        matrix = self._checked(model.scores)
        if model.softmax:
            with np.errstate(invalid="ignore"):
                matrix = np.exp(matrix - matrix.max(axis=1, keepdims=True))
                matrix /= matrix.sum(axis=1, keepdims=True)
        if len(model.classes) < len(model.score_classes):
            matrix = matrix @ (np.array(model.score_classes)[:, None] == np.array(model.classes))
        return matrix

    def _checked(self, fields: tuple[Field, ...]) -> np.ndarray:
        matrix = self.matrix(fields)
        finite = np.isfinite(matrix)
        for at in np.flatnonzero(~finite.all(axis=0)):
            self.reject(~finite[:, at], "had no finite score", fields[at].column)
        if max(matrix.max(initial=0, where=finite), -matrix.min(initial=0, where=finite)) > MAX_SCORE:
            for column, field in zip(matrix.T, fields, strict=True):
                self.reject(np.abs(column) > MAX_SCORE, f"had a score beyond ±{MAX_SCORE:g}", field.column)
        return matrix

    def amounts(self, field: Field, role: str) -> np.ndarray:
        column = self.column(field.column)
        if role == "count" and cells.is_text(column) and not field.decimal_comma:
            # Counts are whole, so this comma can only group thousands.
            column = pc.replace_substring_regex(column, r"^(\s*[1-9][0-9]{0,2}),([0-9]{3}\s*)$", r"\1\2")
        values = cells.numbers(column, field.decimal_comma)
        self.reject(~np.isfinite(values), f"had no finite {role}", field.column)
        self.reject(values < 0, f"had a negative {role}", field.column)
        if role == "count":
            self.reject(values != np.round(values), "had a count that is no whole number", field.column)
        self.reject(values > 1e15, f"had a {role} above 1e15", field.column)
        if role == "weight":  # variances square them
            self.reject((values > 0) & (values < 1e-100), "had a weight between 0 and 1e-100", field.column)
        return values

    def costs(self, cost: Cost, truth: Said) -> np.ndarray:
        column = cost.field.column
        values = amounts.amounts(self.column(column), cost.field.decimal_comma)
        is_sound = (values >= 0) & (values <= LARGEST_COST)
        if cost.spared is None:
            self.unpriced += int(np.count_nonzero(~is_sound & self.valid))
        elif isinstance(truth, Coded):
            incurs = ~truth.lookup(cost.spared.__contains__, bool)
            self.reject(incurs & ~np.isfinite(values), "had no finite cost", column)
            self.reject(incurs & (values < 0), "had a negative cost", column)
            self.reject(incurs & ~is_sound, f"had a cost above {LARGEST_COST:g}", column)
        return np.where(is_sound, values, 0)


def decode(chunk: Chunk, layout: Layout) -> Checked:
    reader = _Reader(chunk, layout)
    truth = reader.said(layout.truth, "label")
    lacks_label = ~reader.valid
    weight = reader.amounts(layout.weight, "weight") if layout.weight else None
    count = reader.amounts(layout.count, "count") if layout.count else None
    usable = np.count_nonzero(reader.valid)
    for sizes in (weight, count):
        if sizes is not None:
            reader.valid &= sizes != 0
    weightless = int(usable - np.count_nonzero(reader.valid))
    predicted = tuple(reader.predicted(model.prediction) if model.prediction else None for model in layout.models)
    scores = tuple(reader.scores(model) if model.scores else None for model in layout.models)
    for said in (truth, *predicted):
        reader.pass_over_unknown(said)
    hashed = cache(lambda name: id_hashes(reader.column(name)))  # the id may be the cluster too
    positions = chunk.rows
    is_unbroken = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    rows = Decoded(
        range(positions[0], positions[-1] + 1) if is_unbroken else positions,
        truth,
        predicted,
        scores,
        weight,
        count,
        tuple(group_values(reader.column(slicing.field.column), slicing) for slicing in layout.slices),
        tuple(cluster_keys(hashed(each.field.column), each, positions) for each in layout.clusterings),
        tuple(reader.costs(cost, truth) if cost else None for cost in (layout.cost_fp, layout.cost_fn)),
        fold_values([reader.column(field.column) for field in layout.resamples]) if layout.resamples else None,
    )
    unlabelled = unlabelled_times(layout.slices, rows.slices, lacks_label, count)
    ids = hashed(layout.id.column) if layout.id else None
    if not reader.valid.all():
        rows = rows[reader.valid]
        ids = None if ids is None else (ids[0][reader.valid], ids[1][reader.valid])
    faults = _faults(chunk, reader.rejected, count)
    unmatched = tuple(reader.unmatched(model.prediction, count) for model in layout.models)
    labels, relabelled = frozenset(reader.labels), frozenset(reader.relabelled)
    return Checked(rows, faults, labels, relabelled, weightless, ids, reader.unpriced, unmatched, unlabelled)


def _faults(chunk: Chunk, rejected: list[tuple[Fault, np.ndarray]], count: np.ndarray | None) -> Faults:
    faults = Faults()
    for reason in {reason for reason, _ in chunk.strays}:
        faults += Faults.of(Fault(reason), np.sort([position for why, position in chunk.strays if why == reason]))
    for fault, rows in rejected:
        stood_for = None
        if count is not None:
            stood_for = int(np.where((count[rows] >= 1) & (count[rows] <= 1e15), count[rows], 1).sum())
        faults += Faults.of(fault, chunk.rows[rows], stood_for)
    return faults
