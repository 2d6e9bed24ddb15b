"""Spare columns that suggest that the rows are not one held-out example each."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen.infer.columns import Column
from reportgen.infer.questions import pasted, question
from reportgen.infer.record import Layout
from reportgen.table.names import cited

_COUNTS = frozenset(["n", "count", "counts", "cnt", "freq", "frequency", "rows", "nrows", "numrows", "rowcount"])
_TRAINING = frozenset(["train", "training"])
_HELD_OUT = frozenset(["test", "testing", "val", "valid", "validation", "dev", "holdout"])


def marks_a_split(column: Column) -> bool:
    parts = set() if column.is_numeric else {label.casefold() for label in column.counts}
    return parts <= _TRAINING | _HELD_OUT and bool(parts & _TRAINING) and bool(parts & _HELD_OUT)


def doubts(
    layout: Layout, by_name: Mapping[str, Column], spare: Sequence[Column], sliced: Sequence[Column]
) -> Iterator[str]:
    for column in filter(marks_a_split, sliced):
        yield f"The figures include the training rows that {cited(column.name)} marks, as it is a slice (--split)."
    outputs = [by_name[name] for role in ("label", "prediction", "score") for name in layout.roles.get(role, ())]
    for column in spare[:200]:
        name, called = cited(column.name), column.folded
        may_count = not (layout.count or layout.weight or layout.id) and _holds_counts(column)
        if may_count and _is_grouped([*outputs, *spare], column, is_called=called in _COUNTS):
            raise question(
                f"No two rows are alike, so {name} seems to say how many examples each stands for.",
                [(pasted("--count", column.name), "if it does"), (pasted("--slice", column.name), "if not")],
            )
        if may_count and called in _COUNTS:
            yield f"Each row counts once, whatever {name} says (--count)."


def _holds_counts(column: Column) -> bool:
    return column.is_numeric and not column.is_fractional and column.finite.min() >= 0 and column.finite.max() > 1


def _is_grouped(columns: Sequence[Column], count: Column, is_called: bool) -> bool:
    """Whether the other columns hold each of their combinations only once, as after GROUP BY."""
    rows, keys = len(count.sample), [column for column in columns if column is not count]
    if rows < 3 or len(keys) > 6 or any(len(key.counts) > 0.75 * rows for key in keys):
        return False
    keys = _without_restated(keys)
    # A few rows, or a few of many combinations, differ by chance.
    is_telling = is_called or rows > max(8, 0.7 * math.prod(len(key.counts) for key in keys))
    return is_telling and combinations(keys) == rows


def _without_restated(keys: Sequence[Column]) -> list[Column]:
    """A grade, its points and its probability make no more combinations than the grade alone."""
    kept: list[Column] = []
    for key in sorted(keys, key=lambda key: -len(key.counts)):
        if not any(combinations([other, key]) == combinations([other]) for other in kept):
            kept.append(key)
    return kept


def combinations(keys: Sequence[Column]) -> int:
    """How many different ones the sample has of these columns' values."""
    return len(np.unique(np.column_stack([key.labels.codes for key in keys]), axis=0))
