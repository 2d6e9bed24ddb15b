"""What takes the place of the truth while roles are inferred for rows that have none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice

import pyarrow as pa

from reportgen.infer.columns import Column, side_by_side, sums_to_one
from reportgen.infer.output import Stem
from reportgen.infer.request import Request
from reportgen.table import names
from reportgen.table.labels import are_boolean, opposite, ordered


@dataclass(frozen=True, eq=False)
class _Expected(Column):
    """It has all the classes, even where the rows are fewer."""

    classes: tuple[str, ...] = ()

    @cached_property
    def counts(self) -> dict[str, float]:
        return {self.relabel.get(name, name): 1.0 for name in self.classes} | self.labels.totals()


def stand_in_truth(columns: Sequence[Column], asked: Sequence[Column], request: Request) -> tuple[Column, list[Column]]:
    """A column that only lists the expected classes, and the table's columns without its own truth."""
    typed = request.columns.label
    own = [column for column in columns if column not in asked and _is_truth(column, typed)]
    others = [column for column in columns if column not in own]
    classes = request.earlier_classes or _classes(asked or others, request.columns.positive)
    name = own[0].name if own else typed or "y_true"
    first = columns[0]
    listed = pa.array(list(islice(cycle(classes), len(first.sample))), pa.string())
    return _Expected(name, name, None, first.order, listed, False, first.relabel, classes=tuple(classes)), others


def _is_truth(column: Column, typed: str | None) -> bool:
    if typed:
        return bool(names.matching(typed, [column.name]))
    is_called = column.has(names.TRUTH | names.TARGET - names.EITHER_SIDE) and not column.own
    return column.role == "label" or (
        not column.has(names.SCORE | names.PREDICTION) and (is_called or not column.counts)
    )


def _classes(columns: Sequence[Column], positive: str | None) -> Sequence[str]:
    """Those that the scores name, or the predictions hold. A lone score implies two."""
    scores = [column for column in columns if column.is_probability]
    if len(scores) > 1 and sums_to_one(side_by_side(scores)):
        return _named_by(scores)
    for column in columns:
        is_called = column.role == "prediction" or names.is_prediction(column.header) or column.folded == "label"
        if column.vector_length > 1 and column.has(names.SCORE):
            return column.keys or [str(at) for at in range(column.vector_length)]
        if is_called and column.counts and not column.is_fractional:
            return ordered(with_opposite(set(column.counts)))
    return (opposite(positive), positive) if positive else ("0", "1")


def with_opposite(classes: set[str]) -> set[str]:
    """One boolean implies the other."""
    return {*classes, *map(opposite, classes)} if len(classes) == 1 and are_boolean(classes) else classes


def _named_by(scores: Sequence[Column]) -> list[str]:
    """What is left of each name without the words that all begin and end with."""
    first = scores[0].header
    edges = names.word_edges(first)
    before = max((first[:at] for at in edges if all(c.header.startswith(first[:at]) for c in scores)), key=len)
    after = max((first[at:] for at in edges if all(c.header.endswith(first[at:]) for c in scores)), key=len)
    return [Stem(column.origin, before, after).inside(column) or column.header for column in scores]
