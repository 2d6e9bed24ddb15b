"""Per-class figures and the confusion matrix."""

from collections.abc import Iterable
from dataclasses import dataclass

from reportgen.render.text import row_noun
from reportgen.result.base import Count
from reportgen.result.document import Result
from reportgen.wording import count, counted, listing, percent, quoted, short_names

MANY_CLASSES = 15
# By matrices across: the width of each in rem, and the most letters of a name that its margin takes on one line.
_ROOM = {3: (16.5, 12), 2: (25.3, 13), 1: (53, 32)}
_LETTER = 0.5  # rem
_LEAST_CELL = 2.75  # rem, for a percentage
# On the narrowest phone, in rem: its width, the most that names take of it, and a digit in the smallest type.
_PHONE_WIDTH, _PHONE_NAMES, _PHONE_DIGIT = 19.2, 6.5, 0.43


@dataclass(frozen=True)
class Cell:
    count: Count
    of_row: float | None  # null where the total is 0
    of_column: float | None


@dataclass(frozen=True)
class Matrix:
    classes: tuple[str, ...]
    rows: list[list[Cell]]
    digits: int  # of the longest count
    across: int  # how many views of it stand side by side
    names: list[str]  # of the rows
    numbered: bool  # whether numbers head the columns, where names would not fit
    name_width: float  # this and `font` are in rem
    font: float

    @property
    def phone_name_width(self) -> float:
        return min(self.name_width, _PHONE_NAMES)

    def letters(self, view: str) -> int:
        """Of the widest cell or heading, in the view of counts or in one of shares."""
        digits = self.digits if view == "count" else len("99.9%") + 1
        return max(digits, 2 if self.numbered else max(map(len, self.classes)))

    def phone_columns(self, view: str) -> int:
        """How many whole columns a phone shows at a time."""
        room = (_PHONE_WIDTH - self.phone_name_width) // (_PHONE_DIGIT * self.letters(view) + 0.25)
        return max(1, min(len(self.classes), int(room)))


@dataclass(frozen=True)
class ClassView:
    many: bool
    matrix: Matrix | None  # whole, or with many classes the most confused ones
    largest_first: list[str]
    on_axes: bool  # whether charts name the classes, or number them
    commonest_error: str


def class_view(result: Result) -> ClassView:
    many = len(result.classes) >= MANY_CLASSES
    largest_first = sorted(result.class_balance, key=lambda name: -result.class_balance[name].support)
    return ClassView(many, _matrix(result, many), largest_first, fit_an_axis(result.classes), commonest_error(result))


def commonest_error(result: Result) -> str:
    """A sentence, which names no winner where several errors are as frequent."""
    model = result.model()
    if not model.confused_pairs:
        return "No row is misclassified." if model.metrics["accuracy"].value == 1 else ""
    first, names = model.confused_pairs[0], short_names(result.classes, 36)
    tied = [pair for pair in model.confused_pairs if pair.count == first.count]
    errors = [f"{quoted(names[pair.true])} taken for {quoted(names[pair.predicted])}" for pair in tied]
    rows = counted(first.count, row_noun(result))
    if len(tied) > 3:
        return f"No error stands out: several have {rows} each, such as {errors[0]}."
    if tied[1:]:
        return f"The most frequent errors, with {rows} each, are {listing(errors)}."
    shares = f"{percent(first.share_of_class)} of that class and {percent(first.share_of_errors)} of all errors"
    return f"The most frequent error is {errors[0]}: {rows}, {shares}."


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
            Cell(amount, _share(amount, true.support), _share(amount, predicted.tp + predicted.fp))
            for amount, predicted in zip(row, figures, strict=True)
        ]
        for row, true in zip(counts, figures, strict=True)
    ]
    return _fitted(classes, rows, many)


def _fitted(classes: tuple[str, ...], rows: list[list[Cell]], many: bool) -> Matrix:
    """As many views across as leave the names and counts legible."""
    size, longest = len(classes), max(map(len, classes))
    digits = max(len(count(cell.count)) for row in rows for cell in row)
    widest = max(5, digits)  # a percentage takes five
    for across, (width, letters) in _ROOM.items():
        name_width = max(2.6, 0.8 + _LETTER * min(longest, letters))
        numbered = 0.4 + _LETTER * longest > (width - name_width) / size
        name_width += 1.3 * numbered
        cell = (width - name_width) / size
        if not many and size <= 6 and cell >= _LEAST_CELL * widest / 5 and (across < 3 or longest <= letters):
            break
    names = list(short_names(classes, 32 if across == 1 else 22).values())
    font = min(0.85, cell / (0.64 * widest + 0.4))
    return Matrix(classes, rows, digits, across, names, numbered, round(name_width, 1), round(font, 2))


def _share(amount: Count, total: Count) -> float | None:
    # Sums of weights, added in another order, can differ in their last digits.
    return round(amount / total, 12) if total else None
