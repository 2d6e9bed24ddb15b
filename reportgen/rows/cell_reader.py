"""One batch's cells as labels, scores, weights and costs, with the rows that have none."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.infer.answers import answer
from reportgen.infer.columns import one_hot_classes
from reportgen.infer.reading import Field, Labels, Model, Reading
from reportgen.options.decision import LARGEST_COST
from reportgen.rows.faults import Fault, Faults
from reportgen.rows.unmatched import Unmatched
from reportgen.table import cells, money, vectors
from reportgen.table.cells import Coded
from reportgen.table.labels import PADDING, class_name, label_set, truth_value
from reportgen.table.part import Chunk

MAX_SCORE = 1e50  # a loss's interval takes its third power

# A class per row, a set of labels per row, or booleans of shape (rows, fields).
LabelCells = Coded[Any] | np.ndarray


class CellReader:
    """Reads one batch's columns, and gives each bad row to the first fault that it has."""

    def __init__(self, chunk: Chunk, reading: Reading) -> None:
        self.chunk, self.reading = chunk, reading
        self.valid = np.ones(len(chunk.rows), bool)
        self.rejected: list[tuple[Fault, np.ndarray]] = []
        self.labels: set[str] = set()  # of all rows, valid or not
        self.relabelled: set[str] = set()  # the labels that were renamed, as they are written
        self.unpriced: Counter[tuple[str, str]] = Counter()  # rows with a bad cost, by the kind of cost and their label
        self.truth = self.labels_of(reading.truth, "label") if reading.truth else None
        self.lacks_label = ~self.valid
        self.weight, self.count = self.sizes(reading.weight, "weight"), self.sizes(reading.count, "count")
        self.weightless = self.without_weightless(self.weight, self.count)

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

    def labels_of(self, labels: Labels, role: str) -> LabelCells:
        if labels.names:
            return self._flags(labels, role)
        column = self.column(labels.column)
        if length := labels.fields[0].one_hot:
            column = one_hot_classes(column, length)
        if separator := labels.separator:
            return cells.coded(column, lambda text: tuple(sorted(set(map(self._renamed, label_set(text, separator))))))
        said = cells.coded(column, lambda text: self._renamed(class_name(text)))
        self.labels.update(said.values)

        def is_missing(label: str) -> bool:
            is_gap = cells.is_gap(label) if self.reading.gaps_are_missing else not label
            return is_gap or (label == PADDING and self.reading.is_padded)

        if any(map(is_missing, said.values)):
            self.reject(said.lookup(is_missing, bool), f"had no {role}", labels.column, stops=role != "label")
        return said

    def predicted(self, labels: Labels) -> LabelCells:
        if answers := self.reading.answers:
            return cells.coded(self.column(labels.column), partial(answer, answers))
        return self.labels_of(labels, "prediction")

    def unmatched(self, labels: Labels | None) -> Unmatched | None:
        if not (labels and self.reading.answers and labels.selector in self.reading.show):
            return None
        texts = cells.coded(self.column(labels.column), str)[self.valid]
        return Unmatched.of(texts.totals(None if self.count is None else self.count[self.valid]), self.reading.answers)

    def _renamed(self, label: str) -> str:
        if label not in self.reading.relabel:
            return label
        self.relabelled.add(label)
        return self.reading.relabel[label]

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

    def scores(self, model: Model) -> np.ndarray | None:
        if not model.scores:
            return None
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

    def sizes(self, field: Field | None, role: str) -> np.ndarray | None:
        """Weights or counts."""
        if field is None:
            return None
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

    def measure(self, field: Field) -> np.ndarray:
        values = money.amounts(self.column(field.column), field.decimal_comma)
        self.reject(~(np.abs(values) <= LARGEST_COST), "had no finite number", field.column)
        return values

    def costs(self, kind: str, positives: frozenset[str] | None) -> np.ndarray | None:
        """A positive row cannot be a false positive, so it needs no cost for that."""
        field, truth = self.reading.costs.get(kind), self.truth
        if not field or isinstance(truth, np.ndarray):
            return None
        values = money.amounts(self.column(field.column), field.decimal_comma)
        is_sound = (values >= 0) & (values <= LARGEST_COST)
        if truth is None:
            return np.where(is_sound, values, 0)
        if positives is None:
            self.unpriced.update({(kind, label): int(n) for label, n in truth[~is_sound & self.valid].totals().items()})
        else:
            incurs = truth.lookup(positives.__contains__, bool) == (kind == "cost_fn")
            self.reject(incurs & ~np.isfinite(values), "had no finite cost", field.column)
            self.reject(incurs & (values < 0), "had a negative cost", field.column)
            self.reject(incurs & ~is_sound, f"had a cost above {LARGEST_COST:g}", field.column)
        return np.where(is_sound, values, 0)

    def without_weightless(self, *sizes: np.ndarray | None) -> int:
        """How many rows that leaves out."""
        usable = np.count_nonzero(self.valid)
        for own in sizes:
            self.valid &= True if own is None else own != 0
        return int(usable - np.count_nonzero(self.valid))

    def faults(self) -> Faults:
        faults, strays = Faults(), self.chunk.strays
        for reason in {reason for reason, _ in strays}:
            positions = np.sort([position for why, position in strays if why == reason])
            faults += Faults.of(Fault(reason), positions, len(positions))
        for fault, rows in self.rejected:
            faults += Faults.of(fault, self.chunk.rows[rows], int(self._stood_for(rows).sum()))
        return faults

    def invalid_by_class(self) -> Counter[str]:
        """The labelled rows that have a fault."""
        invalid = [rows for fault, rows in self.rejected if fault.stops]
        if self.reading.multilabel or not (invalid and isinstance(self.truth, Coded)):
            return Counter()
        rows = np.concatenate(invalid)
        return Counter({label: int(own) for label, own in self.truth[rows].totals(self._stood_for(rows)).items()})

    def _stood_for(self, rows: np.ndarray) -> np.ndarray:
        """A row whose count is itself at fault stands for one."""
        own = np.ones(len(rows)) if self.count is None else self.count[rows]
        return np.where((own >= 1) & (own <= 1e15), own, 1)
