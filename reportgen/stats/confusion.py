"""Confusion counts, and the two kinds of figure that come from them alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats.intervals import Bounds, Z, dice, estimate, proportion, score_type
from reportgen.stats.tally import Cells, amounts_by, bessel, effective_size, remainder, unit_weight

# Past this many rows a jackknife's bias is lost in rounding, and far too small to matter.
_BIAS_VANISHES = 1e8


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
            dense = amounts_by(self.cells.keys, 4 * self.size, self.cells.amounts)
            return Counts(tp=dense[:, 3::4], fp=dense[:, 1::4], fn=dense[:, 2::4], tn=dense[:, 0::4])
        true, predicted = np.divmod(self.cells.keys, self.size)
        right, wrong = self.cells.amounts * (true == predicted), self.cells.amounts * (true != predicted)
        tp, fp, fn = (
            amounts_by(by, self.size, part) for by, part in [(true, right), (predicted, wrong), (true, wrong)]
        )
        return Counts(tp, fp, fn, remainder(self.cells.amounts.sum(axis=1, keepdims=True), tp + fp + fn))

    @cached_property
    def counts(self) -> Counts:
        return self.amounts.masses()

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


@dataclass(frozen=True)
class Rate:
    """A share of one class's four counts, such as recall."""

    hits: Literal["tp", "fp", "fn", "tn"]
    misses: tuple[str, ...]
    if_empty: str
    as_f1: bool = False

    def estimate(self, amounts: Counts) -> Estimate:
        share = proportion(getattr(amounts, self.hits), self._missed(amounts), self.if_empty)
        return dice(share) if self.as_f1 else share

    def influence(self, counts: Counts) -> np.ndarray:
        """A row's pull on the rate, up to a factor, by the key of its binary cell."""
        pull = {self.hits: self._missed(counts), **dict.fromkeys(self.misses, -getattr(counts, self.hits))}
        return np.array([pull.get(cell, 0.0) for cell in ("tn", "fp", "fn", "tp")])

    def _missed(self, counts: Counts) -> Any:
        return sum(getattr(counts, cell) for cell in self.misses)


class Jackknife(NamedTuple):
    influence: np.ndarray  # per cell: the pull on the figure of one unit of weight there
    variance: float  # if cells were independent, which labels of the same row are not
    biases: tuple[float, ...]  # as estimated with, and without, the rows that are alone in their class


@dataclass(frozen=True)
class ClassSum:
    """A figure that is a function of sums over classes.

    One row touches at most two classes' terms, so leaving out each row in turn costs one step per confusion cell.
    Terms may use `tn` for multilabel only.
    """

    terms: Callable[[Counts], Sequence[np.ndarray]]
    combine: Callable[..., Any]  # of the summed terms; NaN where undefined
    if_undefined: str = "no label occurs"

    def value(self, counts: Counts) -> float:
        return float(self.combine(*np.sum(self.terms(counts), axis=1, dtype=float)))

    def jackknife(self, confusion: Confusion) -> Jackknife:
        amounts = confusion.cells.amounts
        rows, unit = effective_size(amounts), unit_weight(amounts)
        change = self._change(confusion, confusion.cells.keys, -unit)
        bias = float(rows @ change)
        # Leaving out one of a class's n rows moves its rates n / (n - 1) times as far as that row pulls them.
        class_rows = confusion.rows_of_true_class()
        pull = (bias / rows.sum() - change) / np.sqrt(bessel(class_rows))
        # Leaving out a class's only row drops that class from a mean, which can mask the bias of all the others.
        biases = bias, float(rows @ (change * (class_rows > 1.5)))
        return Jackknife(pull / unit, float(rows @ pull**2), biases if rows.sum() < _BIAS_VANISHES else ())

    def estimate(self, confusion: Confusion, bounds: Bounds, design_effect: float) -> Estimate:
        value = self.value(confusion.counts)
        if np.isnan(value):
            return Estimate.undefined(self.if_undefined)
        jackknife = self.jackknife(confusion)
        keys, weight = confusion.possible_rows()
        moves = self._change(confusion, keys, Z * Z * weight)
        down, up = -moves.min(initial=0), moves.max(initial=0)
        low, high = score_type(value, jackknife.variance * design_effect, jackknife.biases, down, up)
        return estimate(value, low, high, "jackknife score interval", bounds)

    def _change(self, confusion: Confusion, keys: np.ndarray, weight: np.ndarray) -> np.ndarray:
        terms = np.array(self.terms(confusion.counts), dtype=float)
        sums = terms.sum(axis=1, keepdims=True)
        for index, counts in confusion.changed(keys, weight):
            sums = sums + (np.array(self.terms(counts), dtype=float) - terms[:, index])
        # Where one row fewer leaves the figure undefined, nothing but that row showed any skill.
        return np.nan_to_num(self.combine(*sums)) - np.nan_to_num(self.value(confusion.counts))
