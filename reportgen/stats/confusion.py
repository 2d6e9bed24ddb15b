"""Confusion counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.tally import Cells, Units, amounts_by, effective_size, remainder, unit_weight
from reportgen.stats.unseen import unseen_row


class Counts(NamedTuple):
    """Each class against the rest, classes on the last axis."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray

    @property
    def true(self) -> np.ndarray:
        return self.tp + self.fn

    @property
    def predicted(self) -> np.ndarray:
        return self.tp + self.fp

    @property
    def rows(self) -> np.ndarray:
        return self.tp + self.fp + self.fn + self.tn

    def at(self, index: Any) -> "Counts":
        return Counts(*(part[..., index] for part in self))

    def masses(self) -> "Counts":
        """From amounts to plain sums of weights."""
        return Counts(*(part[0] for part in self))


@dataclass(frozen=True)
class Confusion:
    """A sparse matrix with keys `true * size + predicted`, or for multilabel `label * 4 + 2 * true + predicted`."""

    cells: Cells
    size: int
    multilabel: bool

    @cached_property
    def amounts(self) -> Counts:
        if self.multilabel:
            return _of_labels(amounts_by(self.cells.keys, 4 * self.size, self.cells.amounts))
        true, predicted = np.divmod(self.cells.keys, self.size)
        return count_by_class(true, predicted, self.size, Units(self.cells.amounts))

    @cached_property
    def counts(self) -> Counts:
        return self.amounts.masses()

    @property
    def is_binary(self) -> bool:
        return self.size == 2 and not self.multilabel

    @cached_property
    def fewest_rows(self) -> float:
        """The effective rows; of two classes, the smaller one's."""
        if self.is_binary:
            return float(effective_size(self.amounts.true).min())
        return float(effective_size(self.amounts.rows[:, 0]))

    def with_unseen(self, weights: np.ndarray) -> "Confusion":
        """Returns it with one more row of each class, of the class's weight, predicted as the other heavy rows are."""
        cells, keys = self.cells, self.cells.keys
        for index in np.flatnonzero(weights).tolist():
            others = keys // 2 == 2 * index if self.multilabel else keys // self.size != index
            moved = keys[others] + 2 if self.multilabel else index * self.size + keys[others] % self.size
            cells += Cells(moved, unseen_row(weights[index], self.cells.amounts[:, others]))
        return Confusion(cells, self.size, self.multilabel)

    def rows_of_true_class(self) -> np.ndarray:
        """For each cell, the effective number of rows that share its truth."""
        if not self.multilabel:
            return effective_size(self.amounts.true)[self.cells.keys // self.size]
        sides = np.column_stack([effective_size(self.amounts.fp + self.amounts.tn), effective_size(self.amounts.true)])
        return sides.ravel()[self.cells.keys // 2]

    def changed(self, keys: np.ndarray, weight: np.ndarray) -> list[tuple[np.ndarray, Counts]]:
        """For each key alone: the classes that `weight` more in that cell would touch, and their new counts."""

        def moved(index: np.ndarray, *shares: Any) -> tuple[np.ndarray, Counts]:
            parts = zip(self.counts.at(index), shares, strict=True)
            return index, Counts(*(remainder(part, -weight * share) for part, share in parts))

        if self.multilabel:
            label, cell = np.divmod(keys, 4)
            return [moved(label, cell == 3, cell == 1, cell == 2, cell == 0)]
        true, predicted = np.divmod(keys, self.size)
        wrong = true != predicted
        return [moved(true, ~wrong, 0, wrong, 0), moved(predicted, 0, wrong, 0, 0)]

    def possible_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Keys and weights of the kinds of row that a larger sample could bring: hits and errors for each class."""
        present = np.flatnonzero(self.counts.true)
        weight = unit_weight(self.amounts.true)
        if self.multilabel:
            other = unit_weight(self.amounts.fp + self.amounts.tn)[present]
            return np.concatenate([present * 4 + cell for cell in (3, 2, 1)]), np.hstack(
                [*[weight[present]] * 2, other]
            )
        # Ordered by counts alone, so that the classes' names have no say.
        second, largest = np.lexsort((self.counts.fp, self.counts.tp, self.counts.true))[-2:]
        partner = np.where(present == largest, second, largest)
        true, predicted = np.hstack([present, present, partner]), np.hstack([present, partner, present])
        occurs = self.counts.true[true] > 0
        return (true * self.size + predicted)[occurs], weight[true][occurs]


def count_by_class(truth: np.ndarray, predicted: np.ndarray, classes: int, units: Units) -> Counts:
    """Each class's amounts against the rest, by cluster where the rows have clusters."""
    if truth.ndim == 2:
        cells = np.arange(classes) * 4 + truth * 2 + predicted
        return _of_labels(units.repeated(classes).amounts_by(cells.ravel(), 4 * classes))
    wrong = truth != predicted
    by_truth, by_answer = (
        units.amounts_by(2 * each.astype(np.intp) + wrong, 2 * classes) for each in (truth, predicted)
    )
    tp, fn, fp = by_truth[:, 0::2], by_truth[:, 1::2], by_answer[:, 1::2]
    return _with_true_negatives(tp, fp, fn)


def _of_labels(dense: np.ndarray) -> Counts:
    return Counts(tp=dense[:, 3::4], fp=dense[:, 1::4], fn=dense[:, 2::4], tn=dense[:, 0::4])


def _with_true_negatives(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> Counts:
    """From the other classes' rows alone: subtracting from all rows would lose light ones beside a heavy class."""
    if tp.shape[1] == 2:
        return Counts(tp, fp, fn, tp[:, ::-1])
    true, others = tp + fn, np.zeros(tp.shape)
    others[:, 1:] += true[:, :-1].cumsum(axis=1)
    others[:, :-1] += true[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return Counts(tp, fp, fn, remainder(others, fp))


def count_agreement(truth: np.ndarray, one: np.ndarray, other: np.ndarray, classes: int, units: Units) -> np.ndarray:
    """Amounts of the rows that two models both give to a class: by class, and by whether that is right."""
    if truth.ndim == 2:
        rows, index = np.nonzero(one & other)
        right = truth[rows, index]
    else:
        rows = np.flatnonzero(one == other)
        index, right = one[rows].astype(np.intp), one[rows] == truth[rows]
    return amounts_by(2 * index + right, 2 * classes, units.take(rows).rows).reshape(-1, classes, 2)
