"""Scores whose names do not say their classes: the elements of a vector, or columns that only belong together."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, side_by_side
from reportgen.infer.output import Output
from reportgen.infer.questions import pasted, question
from reportgen.table import names
from reportgen.table.labels import find_class, is_number, ordered
from reportgen.table.names import cited, cited_list

_CLEARLY = 3.5  # standard errors of a sign test
_MOST_OFFERED = 200  # classes, in options to paste


def best_order(tallies: np.ndarray) -> list[int]:
    """For each row of a square matrix its own column, such that their sum is the largest."""
    favoured = tallies.argmax(axis=1).tolist()
    if len(set(favoured)) == len(favoured):
        return favoured
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(tallies, maximize=True)[1].tolist()


def _likeliest(matrix: np.ndarray, classes: Sequence[str], guide: Column) -> tuple[list[int], float]:
    """The column of each class under which the largest score agrees best with the guide.

    Also by how many standard errors that beats the columns' own order.
    """
    index = {guide.relabel.get(name, name): at for at, name in enumerate(classes)}
    labels = guide.labels.lookup(lambda name: index.get(name, -1), int)
    labels, largest = labels[labels >= 0], np.nan_to_num(matrix[labels >= 0]).argmax(axis=1)
    tallies = np.eye(len(classes)) / 2  # a tie keeps the order
    np.add.at(tallies, (labels, largest), 1)
    order = best_order(tallies)
    is_right, was_right = np.take(order, labels) == largest, labels == largest
    gained, lost = np.count_nonzero(is_right & ~was_right), np.count_nonzero(was_right & ~is_right)
    return order, (gained - lost) / np.sqrt(gained + lost or 1)


def unbound(
    columns: Sequence[Column], classes: Collection[str], remark: str, guide: Column | None = None
) -> ReportgenError:
    listed = ordered(classes)
    own = cited_list(column.name for column in columns)
    fault = f"{own} {remark}, but their names do not match the classes {cited_list(listed)}."
    if guide and len(columns) == len(classes) <= _MOST_OFFERED:
        order, _ = _likeliest(side_by_side(columns), listed, guide)
        options = pasted(
            "--class-score", *(f"{name}={columns[at].name}" for name, at in zip(listed, order, strict=True))
        )
        return question(fault, [(options, "if that is each column's class")])
    return ReportgenError(f"{fault} Bind each with --class-score CLASS=COL, or name one model's score with --score.")


def holds_class_scores(column: Column, classes: Collection[str]) -> bool:
    """A vector in each cell, under a score's name or with the classes' names in it."""
    is_called = column.has(names.SCORE | names.PREDICTION)
    if not (is_called or column.may_hold_records) or column.is_numeric:
        return False
    if is_called:
        return bool(column.keys) or (column.vector_length > 0 and not _is_ranking(column, classes))
    return bool(column.keys) and set(column.keys) >= set(classes) and not column.has(names.DERIVED)


def _is_ranking(vector: Column, classes: Collection[str]) -> bool:
    """The best classes of each row, or their scores from the best down: position says nothing about the class."""
    rows = vector.matrix[np.isfinite(vector.matrix).all(axis=1)][:200]
    if vector.vector_length < 3 or len(rows) < 20:
        return False
    is_sorted = (np.diff(rows) <= 0).all() and (vector.vector_length > 3 or vector.has(frozenset(["top", "topk"])))
    are_classes = (rows == rows.round()).all() and np.diff(np.sort(rows)).all() and not vector.has(names.SCORE)
    return bool(is_sorted or (are_classes and all(map(is_number, classes))))


def vector_scores(column: Column, classes: Collection[str]) -> Output:
    """Without names, its elements are the classes 0, 1, 2, or else the classes in sorted order."""
    size, listed = column.vector_length, ordered(classes)
    named = tuple(find_class(key, classes) or key for key in column.keys)
    if not named and (size == 1 or set(classes) <= set(map(str, range(size)))):
        return Output.whole(column, [str(at) for at in range(size) if size > 1])
    if set(named).isdisjoint(classes) if named else len(classes) != size:
        held = f"scores for {cited_list(named)}" if named else f"{size} scores in each row"
        raise ReportgenError(
            f"{cited(column.name)} holds {held}, but the classes are {cited_list(listed)}. "
            f"Bind each, as in --class-score 'CLASS={column.name}[0]'."
        )
    note = f"The scores in {cited(column.name)} are taken in the order {cited_list(listed)} (--class-score)."
    return Output.whole(column, named) if named else replace(Output.whole(column, listed), note=note)


def check_order(score: Output, guide: Column, *, is_prediction: bool) -> None:
    """A vector is bound by position, so the run asks where another order clearly fits better."""
    is_assumed = is_prediction or not all(map(is_number, score.classes))
    if score.first.keys or score.is_bound_by_hand or not is_assumed or not 1 < len(score.classes) <= _MOST_OFFERED:
        return
    # A threshold moves only the doubtful rows, so the surest are judged.
    surety = np.nan_to_num(score.matrix).max(axis=1)
    surest = np.flatnonzero(surety >= np.quantile(surety, 0.9 if len(score.classes) == 2 and is_prediction else 0))
    order, gain = _likeliest(score.matrix[surest], score.classes, replace(guide, sample=guide.sample.take(surest)))
    if gain > (_CLEARLY / 2 if is_prediction else _CLEARLY + len(order) ** 0.5):
        kept = replace(score, is_bound_by_hand=True)
        moved = replace(kept, fields=tuple(score.fields[at] for at in order))
        in_order = [name for _, name in sorted(zip(order, score.classes, strict=True))]
        raise question(
            f"Taken in the order {cited_list(score.classes)}, the scores in {cited(score.first.name)} contradict "
            f"{cited(guide.name)}. The order {cited_list(in_order)} fits.",
            [(moved.option, "if that is the model's order"), (kept.option, "if the model is wrong")],
        )
