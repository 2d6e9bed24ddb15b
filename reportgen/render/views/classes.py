"""Per-class figures and the confusion matrix."""

from collections.abc import Iterable
from dataclasses import dataclass

from reportgen.result.base import Count
from reportgen.result.document import Result

MANY_CLASSES = 15


@dataclass(frozen=True)
class Cell:
    count: Count
    of_row: float | None  # null where the total is 0
    of_column: float | None


@dataclass(frozen=True)
class Matrix:
    classes: tuple[str, ...]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class ClassView:
    many: bool
    matrix: Matrix | None  # whole, or with many classes the most confused ones
    largest_first: list[str]
    on_axes: bool  # whether charts name the classes, or number them


def class_view(result: Result) -> ClassView:
    many = len(result.classes) >= MANY_CLASSES
    largest_first = sorted(result.class_balance, key=lambda name: -result.class_balance[name].support)
    return ClassView(many, _matrix(result, many), largest_first, fit_an_axis(result.classes))


def fit_an_axis(names: Iterable[str]) -> bool:
    """Short, and in Latin, Greek or Cyrillic letters: chart text is not shaped, as other scripts need."""
    return all(len(name) <= 14 and name.isprintable() and max(name, default="") < "\u0530" for name in names)


def _matrix(result: Result, many: bool) -> Matrix | None:
    model = result.model()
    classes, counts = result.classes, None if many else model.confusion
    if model.confusion_excerpt:
        classes, counts = model.confusion_excerpt.classes, model.confusion_excerpt.counts
    if not counts:
        return None
    figures = [model.per_class[name] for name in classes]
    rows = [
        [
            Cell(count, _share(count, true.support), _share(count, predicted.tp + predicted.fp))
            for count, predicted in zip(row, figures, strict=True)
        ]
        for row, true in zip(counts, figures, strict=True)
    ]
    return Matrix(classes, rows)


def _share(count: Count, total: Count) -> float | None:
    # Sums of weights, added in another order, can differ in their last digits.
    return round(count / total, 12) if total else None
