"""Counting rows so that the counts of two batches add.

An *amount* is an array whose first axis holds the sum of weights at [0] and the sum of squared weights at [-1].
Without sampling weights the two are equal, and that axis has length 1. A *clustered* amount has each cluster's sum of
weights between the two.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

# Past this many possible keys, sorting the rows is cheaper than an array with a place for each key.
_DENSE_KEYS = 1 << 20


class Additive:
    """Makes a dataclass of tallies a tally: fields add, also inside tuples and dicts, whose keys may differ."""

    def __add__(self: Any, other: Any) -> Any:
        sums = {field.name: _add(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)}
        return replace(self, **sums)


def _add(one: Any, other: Any) -> Any:
    if isinstance(one, tuple):
        sums = (_add(*pair) for pair in zip(one, other, strict=True))
        return one._make(sums) if hasattr(one, "_make") else tuple(sums)
    if isinstance(one, dict):
        return one | other | {key: _add(one[key], other[key]) for key in one.keys() & other.keys()}
    return None if one is None else one + other


def row_amounts(weight: np.ndarray | None, count: np.ndarray | None) -> np.ndarray | None:
    """Each row's amount; None where every row counts once."""
    if weight is None:
        return None if count is None else count[np.newaxis]
    return np.stack([weight, weight * weight]) * (1 if count is None else count)


def amounts_by(index: np.ndarray, size: int, rows: np.ndarray | None) -> np.ndarray:
    if rows is None:
        return np.bincount(index, minlength=size).astype(float)[np.newaxis]
    return np.stack([np.bincount(index, weights, minlength=size) for weights in rows])


def is_clustered(amount: np.ndarray) -> bool:
    return len(amount) > 2


@dataclass(frozen=True)
class Units:
    """How some rows were sampled: their amounts, and which of `clusters` each belongs to, if any."""

    rows: np.ndarray | None
    cluster: np.ndarray | None = None
    clusters: int = 0

    def take(self, index: np.ndarray) -> "Units":
        rows = None if self.rows is None else self.rows.take(index, axis=1)
        return Units(rows, None if self.cluster is None else self.cluster.take(index), self.clusters)

    def repeated(self, times: int) -> "Units":
        """For a (rows, labels) array that is counted flat."""
        rows = None if self.rows is None else np.repeat(self.rows, times, axis=1)
        return Units(rows, None if self.cluster is None else np.repeat(self.cluster, times), self.clusters)

    def amounts_by(self, index: np.ndarray, size: int) -> np.ndarray:
        """Clustered, where the rows are."""
        if self.cluster is None:
            return amounts_by(index, size, self.rows)
        each = amounts_by(self.cluster * size + index, self.clusters * size, self.rows).reshape(-1, self.clusters, size)
        return np.vstack([each[0].sum(axis=0), each[0], each[-1].sum(axis=0)])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Weighted sums of `values` by cluster, as one column."""
        assert self.cluster is not None
        weighted = values if self.rows is None else values * self.rows[0]
        return np.bincount(self.cluster, weighted, self.clusters)[:, np.newaxis]

    def amounts(self, factors: np.ndarray) -> np.ndarray:
        """The clustered amount of all rows, as one column, with each weight multiplied by its factor."""
        each = self.sums(factors)
        squares = factors @ (factors if self.rows is None else factors * self.rows[-1])
        return np.vstack([each.sum(), each, squares])

    @cached_property
    def total(self) -> np.ndarray:
        """The clustered amount of all rows, as one column."""
        assert self.cluster is not None
        return self.amounts(np.ones(len(self.cluster)))

    def sums_by(self, index: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
        """Weighted sums of `values`, by cluster and index."""
        assert self.cluster is not None
        weighted = values if self.rows is None else values * self.rows[0]
        return np.bincount(self.cluster * size + index, weighted, self.clusters * size).reshape(-1, size)


def effective_size(amount: np.ndarray) -> Any:
    """Kish's effective number of rows, (Σw)² / Σw². It takes no account of clusters."""
    # A remainder's squares can be lost in rounding beside far heavier rows. It then counts as one row.
    return amount[0] * ratio(amount[0], amount[-1], 0) + ((amount[0] > 0) & (amount[-1] == 0))


def at_least(size: Any, rows: float) -> Any:
    """An effective size may miss a whole number by rounding alone."""
    return size >= rows - 1e-9


def unit_weight(amount: np.ndarray) -> Any:
    """The weight of one effective row; all of it where the squares were lost, as in `effective_size`."""
    return ratio(amount[-1], amount[0], 1) + amount[0] * (amount[-1] == 0)


def as_count(mass: Any) -> int | float:
    """Whole numbers stay whole in the JSON."""
    return int(mass) if float(mass).is_integer() else float(mass)


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> Any:
    defined = np.greater(bottom, 0)
    if np.count_nonzero(defined) == defined.size:  # a masked division is several times slower
        return np.divide(top, bottom)
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, float(otherwise)), where=defined)[()]


def remainder(whole: Any, part: Any) -> Any:
    """`whole - part`, where rounding in sums of weights must not pass for a leftover row."""
    left = whole - part
    return np.where(left > 1e-13 * whole, left, 0.0)


@dataclass(frozen=True)
class Cells:
    """Amounts by integer key, for the keys that occur."""

    keys: np.ndarray
    amounts: np.ndarray

    @classmethod
    def count(cls, keys: np.ndarray, size: int, rows: np.ndarray | None) -> Self:
        if size <= _DENSE_KEYS:
            amounts = amounts_by(keys, size, rows)
            seen = np.flatnonzero(amounts[0])
            return cls(seen, amounts[:, seen])
        seen, index = np.unique(keys, return_inverse=True)
        return cls(seen, amounts_by(index, len(seen), rows))

    def __add__(self, other: Self) -> Self:
        keys, index = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        return replace(self, keys=keys, amounts=amounts_by(index, len(keys), np.hstack([self.amounts, other.amounts])))

    def blocks(self, numbers: Sequence[int], size: int) -> Self:
        """Returns the sum of some blocks of `size` keys, each counted from its own start."""

        def block(number: int) -> Any:
            start, end = np.searchsorted(self.keys, [number * size, (number + 1) * size])
            return replace(self, keys=self.keys[start:end] - number * size, amounts=self.amounts[:, start:end])

        return reduce(operator.add, map(block, numbers))


def places(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key stands among the ascending `known` ones."""
    if known[-1] >= _DENSE_KEYS:
        return np.searchsorted(known, keys)
    return np.searchsorted(known, np.arange(known[-1] + 1)).take(keys)


@dataclass(frozen=True)
class Moments(Additive):
    """Amounts times the powers 0 to 3 of a per-row value. Further axes, if any, are groups."""

    powers: np.ndarray

    @classmethod
    def count(cls, values: np.ndarray, groups: np.ndarray | None, size: int, rows: np.ndarray | None) -> Self:
        term = np.ones((1, len(values))) if rows is None else rows
        powers = []
        for power in range(4):
            # Every power of a yes or no is itself.
            if power < 2 or values.dtype != bool:
                term = term * values if power else term
                sums = term.sum(axis=1, keepdims=True) if groups is None else amounts_by(groups, size, term)
            powers.append(sums)
        return cls(np.stack(powers))

    def of(self, groups: Sequence[int]) -> Self:
        return replace(self, powers=self.powers[..., groups].sum(axis=-1))

    @property
    def mean(self) -> float:
        return float(self.powers[1, 0] / self.powers[0, 0])

    @property
    def size(self) -> float:
        return float(effective_size(self.powers[0]))

    @property
    def variance(self) -> float:
        """Of the mean."""
        zeroth, first, second, _ = self.powers[:, -1]
        squares = max(second - 2 * self.mean * first + self.mean**2 * zeroth, 0)
        return float(squares / self.powers[0, 0] ** 2 * bessel(self.size))


def bessel(size: Any) -> Any:
    """n / (n - 1), kept finite for a single row."""
    size = np.maximum(size, 2)
    return size / (size - 1)


@dataclass(frozen=True)
class TopRows:
    """In each group the few rows with the largest keys, the earliest on a tie, with some numbers that describe them."""

    keys: np.ndarray  # descending
    positions: np.ndarray
    details: np.ndarray  # one row each
    keep: int
    groups: np.ndarray | None = None

    @classmethod
    def count(
        cls, keys: np.ndarray, positions: np.ndarray, details: np.ndarray, keep: int, groups: np.ndarray | None = None
    ) -> Self:
        near = np.arange(len(keys))
        if groups is None and len(keys) > keep:
            near = np.flatnonzero(keys >= np.partition(keys, -keep)[-keep])
        top = near[np.lexsort((positions[near], -keys[near]))]
        if groups is None:
            return cls(keys[top[:keep]], positions[top[:keep]], details[top[:keep]], keep)
        by_group = np.argsort(groups[top], kind="stable")
        ranks = np.arange(len(top)) - np.searchsorted(groups[top][by_group], groups[top][by_group])
        top = top[np.sort(by_group[ranks < keep])]
        return cls(keys[top], positions[top], details[top], keep, groups[top])

    def __add__(self, other: Self) -> Self:
        pairs = (self.keys, other.keys), (self.positions, other.positions), (self.details, other.details)
        keys, positions, details = map(np.concatenate, pairs)
        groups = None if self.groups is None or other.groups is None else np.append(self.groups, other.groups)
        return self.count(keys, positions, details, self.keep, groups)
