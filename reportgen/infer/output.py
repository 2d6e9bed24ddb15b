"""One model's scores or predictions, as columns of the sample."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.infer.columns import ROUNDING, Column, own_words, side_by_side
from reportgen.infer.questions import pasted
from reportgen.infer.reading import Field, Hint
from reportgen.table import names
from reportgen.table.labels import class_name


@dataclass(frozen=True)
class Stem:
    """What stands around the class in a column's name."""

    origin: str | None
    before: str
    after: str

    @property
    def text(self) -> str:
        return f"{self.before} {self.after}"

    @property
    def title(self) -> str:
        joined = self.before.rstrip(" _.-:=") + self.after.removesuffix(".0")
        return re.sub(r'\(\)|\[\]|""', "", joined).strip(" _.-:=")

    def inside(self, column: Column) -> str | None:
        header = column.header
        fits = column.origin == self.origin and header.startswith(self.before) and header.endswith(self.after)
        header = header.removesuffix("]") if self.before.endswith("[") and not self.after else header
        return (class_name(header[len(self.before) : len(header) - len(self.after)]) or None) if fits else None


@dataclass(frozen=True, eq=False)
class Output:
    """One model's scores, or its predictions."""

    title: str
    columns: tuple[Column, ...]
    fields: tuple[Field, ...]
    classes: tuple[str, ...] = ()
    is_score: bool = True
    own: tuple[str, ...] = ()  # the words that tell this model's columns from another's
    pattern: str | None = None  # that selects its columns
    given_name: str | None = None
    asked: bool = False
    is_bound_by_hand: bool = False  # nothing in its names says which column is which class's
    note: str | None = None

    @classmethod
    def of(cls, stem: Stem, bound: dict[str, Column], *, is_score: bool = True) -> "Output":
        classes, columns = zip(*sorted(bound.items(), key=lambda item: item[1].order), strict=True)
        own = columns[0].own if columns[0].role else own_words(stem.title)
        fields = tuple(column.field for column in columns)
        return cls(stem.title, columns, fields, classes, is_score, own, f"{stem.before}*{stem.after}")

    @classmethod
    def lone(cls, column: Column, named_class: str | None = None, *, is_score: bool = False) -> "Output":
        own = tuple(word for word in column.own if word not in names.words(named_class or ""))
        return cls(column.header, (column,), (column.field,), (named_class,) if named_class else (), is_score, own)

    @classmethod
    def whole(cls, column: Column, classes: Sequence[str] = (), *, is_score: bool = True) -> "Output":
        """All of a column that may hold vectors."""
        fields = column.elements() or (column.field,)
        return cls(column.header, (column,), fields, tuple(classes), is_score, column.own)

    @property
    def selector(self) -> str:
        return self.pattern or self.first.name

    @property
    def hints(self) -> frozenset[Hint]:
        title, role = self.title, self.first.role
        said: dict[Hint, bool] = {
            "logit": role == "logit" or names.says_logits(title),
            "confidence": role == "confidence" or names.has(title, names.CONFIDENCE),
            "probability": role == "confidence" or names.has(title, names.PROBABILITY | names.PREDICTION),
            "largest": names.has(title, frozenset(["max", "top"])),
        }
        return frozenset(hint for hint, holds in said.items() if holds)

    @cached_property
    def is_within_unit(self) -> bool:
        values = self.matrix[np.isfinite(self.matrix)]
        return bool(np.count_nonzero(np.abs(values - 0.5) > 0.5 + ROUNDING) <= 0.02 * len(values))

    @property
    def first(self) -> Column:
        return self.columns[0]

    @cached_property
    def matrix(self) -> np.ndarray:
        if self.fields[0].element is None:
            return side_by_side(self.columns)
        return self.first.matrix[:, [field.element or 0 for field in self.fields]]

    @property
    def one_score(self) -> np.ndarray:
        """The only score, or the second of two less the first."""
        return self.matrix[:, 1] - self.matrix[:, 0] if self.matrix.shape[1] == 2 else self.matrix[:, -1]

    @property
    def option(self) -> str:
        """The options that name it, to paste."""
        if self.is_bound_by_hand:
            return pasted("--class-score", *self.bindings)
        return pasted("--score" if self.is_score else "--prediction", self.selector)

    @property
    def bindings(self) -> tuple[str, ...]:
        return tuple(f"{name}={field.name}" for name, field in zip(self.classes, self.fields, strict=True))


def without(columns: Sequence[Column], outputs: Iterable[Output]) -> list[Column]:
    used = {column for output in outputs for column in output.columns}
    return [column for column in columns if column not in used]
