"""Training, validation and test rows in one table of predictions."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named
from reportgen.infer.questions import pasted, question
from reportgen.infer.request import Request
from reportgen.infer.resolve import resolve
from reportgen.rows.passes import Scan
from reportgen.rows.signs import comes_in_blocks, look_fitted
from reportgen.rows.split_words import Marks, Sureness, Use, is_called_a_split, read_marks
from reportgen.table import cells, names
from reportgen.table.labels import are_boolean, class_name
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk
from reportgen.table.table import Table
from reportgen.wording import counted

_MOST_VALUES = 100
_MOST_PARTS = 3  # more, under codes, are folds


@dataclass(frozen=True)
class Among:
    column: str
    values: frozenset[str]

    def keeps(self, column: pa.Array) -> np.ndarray:
        return cells.coded(column, class_name).lookup(self.values.__contains__, bool)


@dataclass(frozen=True)
class Split:
    column: str
    rows: dict[Use, dict[str, float]]  # by the column's values

    @property
    def judged(self) -> Use:
        return "test" if "test" in self.rows else "validation" if "validation" in self.rows else "training"

    def part(self, table: Table, use: Use) -> Table:
        return replace(table, filters=(*table.filters, Among(self.column, frozenset(self.rows[use]))))

    def note(self, *, can_choose: bool) -> str:
        def rows(use: Use) -> str:
            return f"{counted(sum(self.rows[use].values()), 'row')} marked {cited_list(sorted(self.rows[use]), 3)}"

        if self.judged == "training":
            return f"The {rows('training')} in {cited(self.column)} are all there are, and are judged."
        said = [f"Only the {rows(self.judged)} in {cited(self.column)} are judged"]
        if self.judged == "test" and "validation" in self.rows:
            said.append(f"the {rows('validation')} {'choose any threshold' if can_choose else 'are left out'}")
        if "training" in self.rows:
            said.append(f"the {rows('training')} only show overfitting")
        return f"{'; '.join(said)} (--split, --where)."


def with_split(request: Request, column: str) -> Request:
    return replace(request, study=msgspec.structs.replace(request.study, split=column))


def _may_mark_a_split(column: Column) -> bool:
    """By its sample, which may hold the training rows alone."""
    if column.has(names.ROLES) or column.sample.type.num_fields:
        return False
    is_called_so = is_called_a_split(column.header)
    if not is_called_so:
        first = class_name(cells.cell_text(column.sample[0].as_py()))
        if not read_marks(column.header, [first]).uses or len(column.counts) > 10:
            return False
    marks = read_marks(column.header, list(column.counts)[:_MOST_VALUES])
    if marks.sureness == Sureness.FAINT and not is_called_so:
        return len(marks.uses) == len(column.counts) and "training" in marks.uses.values()
    return bool(marks.uses) or ("split" in column.words and len(column.counts) <= _MOST_PARTS)


def _count_values(column: str, chunk: Chunk) -> Counter[str]:
    totals = cells.coded(cells.plain(chunk.cells[column]), class_name).totals()
    return Counter({value: int(totals[value]) for value in list(totals)[:_MOST_VALUES]})


def find_split(
    table: Table, columns: Sequence[Column], request: Request, scan: Scan
) -> tuple[Split | None, tuple[str, ...]]:
    """Or else a note on each column that was passed over."""
    typed = request.study.split
    if typed is not None:
        candidates = [named(typed, columns, "--split", table.name)]
    else:
        taken = request.named_among([column.name for column in columns])
        candidates = [column for column in columns[:2000] if column.name not in taken and _may_mark_a_split(column)]
        candidates = sorted(candidates, key=lambda column: not is_called_a_split(column.header))[:3]
    doubts, notes = [], []
    for column in candidates:
        signs = partial(_signs, table, columns, request, column)
        marks = read_marks(column.header, list(column.counts)[:_MOST_VALUES])
        # A feature that the sample already shows to be one is worth no pass.
        if typed is None and marks.sureness == Sureness.FAINT and not (shown := signs(marks)):
            notes += [_pooling_note(column.name)] * (shown == 0 and len(set(marks.uses.values())) > 1)
            continue
        seen = scan(table, [column.name], partial(_count_values, column.name)) or Counter()
        marks = read_marks(column.header, seen)
        split = _split_by(column, marks, seen, asked=typed is not None)
        if split is None:
            doubts += _unread_parts(column, marks, seen, partial(_look_fitted, table, columns, request, column))
            continue
        is_sure = typed is not None or marks.sureness == Sureness.SURE
        if is_sure or (sureness := marks.sureness + (signs(marks) or 0)) >= Sureness.SURE:
            return split, ()
        if sureness and ("training" in split.rows or marks.sureness == Sureness.FAINT):
            doubts.append(_split_or_feature(split))
        notes.append(_pooling_note(column.name))
    if doubts:
        raise doubts[0]
    return None, tuple(notes)


def _split_by(column: Column, marks: Marks, seen: Counter[str], *, asked: bool) -> Split | None:
    rows: dict[Use, dict[str, float]] = {}
    for value, use in marks.uses.items():
        rows.setdefault(use, {})[value] = seen[value]
    if not asked and len(rows) < 2:
        is_all_training = rows.keys() == {"training"} and len(marks.uses) == len(seen)
        return Split(column.name, rows) if is_all_training and is_called_a_split(column.name) else None
    if unknown := sorted(seen.keys() - marks.uses.keys()):
        if asked and len(seen) <= _MOST_PARTS and rows.keys() <= {"training"}:
            raise _which_part(column.name, unknown, seen)
        if asked or (marks.sureness > Sureness.FAINT and ("training" in rows or is_called_a_split(column.header))):
            raise _unknown_values(column.name, unknown, asked=asked)
        return None
    if rows.keys() == {"training"}:
        raise ReportgenError(
            f"--split: {cited(column.name)} marks every row as training, so none is left to judge. Add the test "
            "rows, or leave the option out to judge these."
        )
    return Split(column.name, rows)


def _signs(table: Table, columns: Sequence[Column], request: Request, column: Column, marks: Marks) -> int | None:
    """How many the sample shows of a split: rows in blocks, and training rows that look fitted.

    None where the column may as well be the truth, as 'is_valid' can.
    """
    is_faint = marks.sureness == Sureness.FAINT
    fitted = [value for value, use in marks.uses.items() if use == "training"]
    found = _look_fitted(table, columns, request if is_faint else with_split(request, column.name), column, fitted)
    return None if found is None and is_faint else comes_in_blocks(column) + bool(found)


def _look_fitted(
    table: Table, columns: Sequence[Column], request: Request, column: Column, values: Collection[str]
) -> bool | None:
    try:
        layout = resolve(table, columns, request, (), with_models=True)
    except ReportgenError:
        return None
    if any(column.name in own for own in layout.roles.values()):
        return None
    return not layout.multilabel and look_fitted(column.labels.lookup(values.__contains__, bool), layout, columns)


def _unread_parts(
    column: Column, marks: Marks, seen: Counter[str], are_fitted: Callable[[Collection[str]], bool | None]
) -> list[ReportgenError]:
    """The question for a column such as 'split' with 0 and 1, or with 'train' and a word of the user's own."""
    unknown = sorted(seen.keys() - marks.uses.keys())
    if not (unknown and 1 < len(seen) <= _MOST_PARTS and is_called_a_split(column.header)):
        return []
    if "training" not in marks.uses.values():
        # Numbered folds, and the arms of an experiment, are of one size and do alike.
        is_uneven = (column.is_numeric or are_boolean(seen)) and max(seen.values()) > 1.4 * min(seen.values())
        if "split" not in column.words or not (is_uneven or any(are_fitted([value]) for value in seen)):
            return []
    return [_which_part(column.name, [value for value in seen if marks.uses.get(value) != "training"], seen)]


def _which_part(column: str, values: Sequence[str], seen: Counter[str]) -> ReportgenError:
    readings = [
        (pasted("--where", f"{column} = {value or repr('')}"), f"to judge these {counted(seen[value], 'row')} alone")
        for value in sorted(values, key=seen.__getitem__)
    ]
    return question(
        f"{cited(column)} seems to set training rows apart, but its values do not say which rows were held out.",
        [*readings, (pasted("--slice", column), "to judge all rows")],
    )


def _split_or_feature(split: Split) -> ReportgenError:
    rows = split.rows[split.judged]
    judged = f"{counted(sum(rows.values()), 'row')} marked {cited_list(sorted(rows), 3)}"
    return question(
        f"{cited(split.column)} may set training rows apart, or be a feature.",
        [
            (pasted("--split", split.column), f"to judge only the {judged}"),
            (pasted("--slice", split.column), "to judge all rows"),
        ],
    )


def _pooling_note(column: str) -> str:
    return f"{cited(column)} is taken for a feature, not a split, so all rows are judged (--split)."


def _unknown_values(column: str, values: Sequence[str], *, asked: bool) -> ReportgenError:
    shown = cited_list([value or "(empty)" for value in values], 3)
    pooling = "" if asked else f", or judge all rows together with {pasted('--slice', column)}"
    return ReportgenError(
        f"{cited(column)} must say train, validation or test in every row to serve as the split, but also holds "
        f"{shown}. Leave those rows out with {pasted('--where', f'{column} != {values[0]}')}{pooling}."
    )
