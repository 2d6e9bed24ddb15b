"""Training, validation and test rows in one table of predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column
from reportgen.infer.overview import Overview
from reportgen.infer.questions import pasted, question
from reportgen.infer.reading import Split, Use
from reportgen.infer.split_words import Marks, is_called_a_split, read_marks
from reportgen.table import cells, names
from reportgen.table.labels import are_boolean, class_name, is_number
from reportgen.table.names import cited, cited_list
from reportgen.wording import counted

_MOST_VALUES = 100
_MOST_PARTS = 3  # more, under codes, are folds


def split_marks(column: Column) -> Marks | None:
    """None where the sample, which may hold the training rows alone, shows that a column is no split."""
    if column.has(names.ROLES) or column.sample.type.num_fields:
        return None
    is_called = is_called_a_split(column.header)
    first = class_name(cells.cell_text(column.sample[0].as_py()))
    if not is_called and (not read_marks(column.header, [first]).uses or len(column.counts) > 10):
        return None
    marks = read_marks(column.header, list(column.counts)[:_MOST_VALUES])
    return marks if marks.uses or ("split" in column.words and len(column.counts) <= _MOST_PARTS) else None


def find_split(candidates: Sequence[Column], seen: Overview, *, asked: bool) -> tuple[Split | None, list[str]]:
    """Also the notes on the columns that were passed over, and on test rows without labels."""
    doubts, notes = [], []
    for column in candidates:
        rows = seen.values[column.name]
        marks = read_marks(column.header, list(rows)[:_MOST_VALUES])
        split = Split(
            column.name, {use: frozenset(v for v in marks.uses if marks.uses[v] == use) for use in marks.uses.values()}
        )
        unknown = sorted(rows.keys() - marks.uses.keys())
        if _hides_its_parts(column, rows, split, unknown, asked):
            doubts.append(_which_part(column.name, [v for v in rows if marks.uses.get(v) != "training"], rows))
        elif unknown and (asked or (marks.is_sure and len(split.values) > 1)):
            raise _unknown_values(column.name, unknown, asked=asked)
        elif not unknown and (asked or (marks.is_sure and (len(split.values) > 1 or _is_all_training(split)))):
            return _with_labels(split, seen, asked)
        elif not unknown and len(split.values) > 1:
            doubts += [_split_or_feature(split, rows)] * ("training" in split.values)
            notes.append(f"{cited(column.name)} is taken for a feature, not a split, so all rows are judged (--split).")
    if doubts:
        raise doubts[0]
    return None, notes


def _is_all_training(split: Split) -> bool:
    return split.values.keys() == {"training"} and is_called_a_split(split.column)


def _hides_its_parts(column: Column, rows: Counter[str], split: Split, unknown: Sequence[str], asked: bool) -> bool:
    """As 'split' does with 0 and 1, or with 'train' and a word of the user's own."""
    if not (unknown and 1 < len(rows) <= _MOST_PARTS and split.values.keys() <= {"training"}):
        return False
    if asked or (split.values and is_called_a_split(column.header)):
        return True
    # Numbered folds, and the arms of an experiment, are of one size.
    are_codes = all(map(is_number, rows)) or are_boolean(rows)
    return "split" in column.words and max(rows.values()) > (1.4 if are_codes else 1.2) * min(rows.values())


def _with_labels(split: Split, seen: Overview, asked: bool) -> tuple[Split, list[str]]:
    """A competition's test rows have none."""
    if asked and split.values.keys() == {"training"}:
        raise ReportgenError(
            f"--split: {cited(split.column)} marks every row as training, so none is left to judge. Add the test "
            "rows, or leave the option out to judge these."
        )
    is_withheld = split.judged == "test" and not seen.among(split.column, split.values["test"]).in_order.truth.any()
    if not (is_withheld and seen.in_order.truth.any()):
        return split, []
    if "validation" not in split.values:
        raise question(
            f"The rows that {cited(split.column)} marks as test have no labels, and there are no validation rows.",
            [
                ("--no-labels", "to check the test rows for changes"),
                (pasted("--slice", split.column), "to judge the training rows"),
            ],
        )
    others: dict[Use, frozenset[str]] = {use: values for use, values in split.values.items() if use != "test"}
    return replace(split, values=others), ["The test rows have no labels, and are left out."]


def marked(split: Split, use: Use, rows: int) -> str:
    return f"{counted(rows, 'row')} marked {cited_list(sorted(split.values[use]), 3)}"


def _which_part(column: str, values: Sequence[str], rows: Counter[str]) -> ReportgenError:
    choices = [
        (pasted("--where", f"{column} = {value or repr('')}"), f"to judge these {counted(rows[value], 'row')} alone")
        for value in sorted(values, key=rows.__getitem__)
    ]
    return question(
        f"{cited(column)} seems to set training rows apart, but its values do not say which rows were held out.",
        [*choices, (pasted("--slice", column), "to judge all rows")],
    )


def _split_or_feature(split: Split, rows: Counter[str]) -> ReportgenError:
    judged = marked(split, split.judged, sum(rows[value] for value in split.values[split.judged]))
    return question(
        f"{cited(split.column)} may set training rows apart, or be a feature.",
        [
            (pasted("--split", split.column), f"to judge only the {judged}"),
            (pasted("--slice", split.column), "to judge all rows"),
        ],
    )


def _unknown_values(column: str, values: Sequence[str], *, asked: bool) -> ReportgenError:
    left_out = pasted("--where", *(f"{column} != {value or repr('')}" for value in values[:_MOST_PARTS]))
    choices = [(left_out, "to leave those rows out")] * (len(values) <= _MOST_PARTS)
    choices += [(pasted("--slice", column), "to judge all rows together")] * (not asked)
    shown = cited_list([value or "(empty)" for value in values], 3)
    doubt = f"{cited(column)} must say train, validation or test to serve as the split, but also holds {shown}."
    return question(doubt, choices) if choices else ReportgenError(f"{doubt} Name another column with --split.")
