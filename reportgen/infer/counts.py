"""Spare columns that suggest that each row stands for several examples."""

import math
from collections.abc import Sequence

from reportgen.infer.columns import Column, combinations
from reportgen.infer.questions import pasted, question
from reportgen.table.names import cited

_COUNTS = frozenset(["n", "count", "counts", "cnt", "freq", "frequency", "rows", "nrows", "numrows", "rowcount"])


def count_notes(outputs: Sequence[Column], spare: Sequence[Column]) -> list[str]:
    """It asks where the table looks like the result of a GROUP BY."""
    notes = []
    for column in filter(_holds_counts, spare[:200]):
        name, is_called = cited(column.name), column.folded in _COUNTS
        if _is_grouped([each for each in (*outputs, *spare) if each is not column], is_called):
            raise question(
                f"No two rows are alike, so {name} seems to say how many examples each stands for.",
                [(pasted("--count", column.name), "if it does"), (pasted("--slice", column.name), "if not")],
            )
        notes += [f"Each row counts once, whatever {name} says (--count)."] * is_called
    return notes


def _holds_counts(column: Column) -> bool:
    return column.is_numeric and not column.is_fractional and column.finite.min() >= 0 and column.finite.max() > 1


def _is_grouped(keys: Sequence[Column], is_called: bool) -> bool:
    """Whether the other columns hold each of their combinations only once."""
    rows = len(keys[0].sample)
    if (
        rows < 3
        or len(keys) > 6
        or any(key.sample.type.num_fields or len(key.sample.unique()) > 0.75 * rows for key in keys)
    ):
        return False
    # A grade, its points and its probability make no more combinations than the grade alone.
    kept: list[Column] = []
    for key in sorted(keys, key=lambda key: -len(key.counts)):
        if not any(combinations([other, key]) == combinations([other]) for other in kept):
            kept.append(key)
    # A few rows, or a few of many combinations, differ by chance.
    is_telling = is_called or rows > max(8, 0.7 * math.prod(len(key.counts) for key in kept))
    return is_telling and combinations(kept) == rows
