"""Rows that cannot be evaluated: counted, and then either left out or refused."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.result.input import DroppedRows
from reportgen.table.cells import TWO_READINGS
from reportgen.table.names import cited
from reportgen.table.table import Table
from reportgen.wording import counted, listing

EXAMPLES = 5


@dataclass(frozen=True, order=True)
class Fault:
    what: str  # completes "12 rows …"
    column: str = ""
    stops: bool = False  # unless --drop-invalid is given

    def __str__(self) -> str:
        return f"{self.what} in {cited(self.column)}" if self.column else self.what


@dataclass(frozen=True)
class Faults:
    found: dict[Fault, tuple[int, list[int]]] = field(default_factory=dict)  # rows, and the first positions

    @classmethod
    def of(cls, fault: Fault, positions: np.ndarray, rows: int) -> Self:
        return cls({fault: (rows, positions[:EXAMPLES].tolist())})

    def __add__(self, other: Self) -> Self:
        found = dict(self.found)
        for fault, (rows, positions) in other.found.items():
            earlier_rows, earlier = found.get(fault, (0, []))
            found[fault] = earlier_rows + rows, sorted(earlier + positions)[:EXAMPLES]
        return type(self)(found)

    def in_order(self) -> list[tuple[Fault, int, list[int]]]:
        return sorted(((fault, *found) for fault, found in self.found.items()), key=lambda item: item[2])


def refuse_invalid(faults: Faults, table: Table, hint: str = "") -> None:
    stopping = [item for item in faults.in_order() if item[0].stops]
    if not stopping:
        return
    sentences = []
    for fault, rows, positions in stopping[:3]:
        cell = table.texts(positions[:1], [fault.column])[0].get(fault.column, "")
        first, *later = table.places(positions, fault.column)
        places = listing([f"{first} ({cited(cell) if cell else 'empty'})", *later])
        sentences.append(f"{counted(rows, 'row')} {fault}{', first' if rows > EXAMPLES else ''}: {places}.")
        if TWO_READINGS.fullmatch(cell):
            sentences.append(f"{cited(cell)} may have a decimal mark or a thousands separator; write it unambiguously.")
    if len(stopping) > 3:
        sentences.append(f"{counted(len(stopping) - 3, 'more column')} had such rows.")
    sentences.append(f"Correct them, or leave them out with --drop-invalid.{hint}")
    raise ReportgenError(f"{table.name}: {' '.join(sentences)}")


def dropped_rows(faults: Faults, table: Table, models: Mapping[str, str]) -> tuple[DroppedRows, ...]:
    """`models` are by the columns of their outputs."""
    shown, rest = faults.in_order()[:8], faults.in_order()[8:]
    dropped = [
        DroppedRows(
            str(fault), rows, tuple(table.places(positions[:3], fault.column or None)), models.get(fault.column)
        )
        for fault, rows, positions in shown
    ]
    if rest:
        dropped.append(
            DroppedRows("had other faults", sum(item[1] for item in rest), tuple(table.places(rest[0][2][:1])))
        )
    return (*dropped, *table.dropped)
