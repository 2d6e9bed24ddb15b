"""Separate arrays as one table: which rows belong together, and which column of a matrix is which class."""

import math
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.options import ColumnOptions
from reportgen.table import cells, names, vectors
from reportgen.table.arrays import Array, to_column
from reportgen.table.frames import class_headers
from reportgen.table.labels import class_name, ordered
from reportgen.table.names import cited, cited_list

# Standard deviations by which one order of the classes must beat the other, in a sign test.
_CLEARLY = 3


def bound(arrays: Mapping[Any, Any], options: ColumnOptions) -> tuple[dict[Any, Any], tuple[str, ...]]:
    """The arrays with their rows aligned and their matrices' columns named where it matters; and what was assumed."""
    label = _label_key(arrays, options.label)
    table, notes = aligned(dict(arrays), label)
    if label is None:
        return table, tuple(notes)
    predictions = [key for key in _keys(table, options.prediction, names.PREDICTION) if key != label]
    keys = dict.fromkeys([label, *_keys(table, options.score, names.SCORE), *predictions])
    headers = {key: class_headers(table[key]) for key in keys}
    columns = {key: to_column(table[key], str(key)) for key in keys}
    table |= {key: column for key, column in columns.items() if not headers[key]}
    matrices = {key: matrix for key, column in columns.items() if (matrix := _matrix(column)) is not None}
    flags = _flag_matrices(matrices, label, predictions, bool(options.prediction) and not options.multilabel)
    if not flags:
        table = _in_text_order(table, label, {key: own for key, own in matrices.items() if not headers[key]}, notes)
        return table, tuple(notes)
    alike = {key: flags.get(key, matrix) for key, matrix in matrices.items() if matrix.shape == flags[label].shape}
    return _by_class(table, alike, flags, headers, options.multilabel, notes), tuple(notes)


def _by_class(
    table: dict[Any, Any],
    matrices: dict[str, np.ndarray],
    flags: dict[str, np.ndarray],
    headers: dict[str, list[str]],
    multilabel: bool,
    notes: list[str],
) -> dict[Any, Any]:
    """Matrices of yes and no as one-hot classes or as labels, and those of scores in the same order."""
    for key, order in _column_orders(matrices, headers, notes).items():
        if key in flags and not multilabel:
            table[key] = _one_hot_classes(flags[key], order, key)
            notes.append(f"{cited(key)} is read as one-hot, with a column for each class (--multilabel).")
        elif key in flags or any(headers.values()):
            table = _spread(table, key, matrices[key], order)
    return table


def _flag_matrices(
    matrices: dict[str, np.ndarray], label: str, predictions: list[str], are_classes: bool
) -> dict[str, np.ndarray]:
    """Those of the label and the predictions that hold only yes and no; none unless the label's does."""
    flags: dict[str, np.ndarray] = {}
    for key in (key for key in (label, *predictions) if key in matrices):
        if (key == label or flags) and (own := _flags(matrices[key], key)) is not None:
            flags[key] = own
        elif key != label and are_classes:
            raise ReportgenError(f"{cited(key)} has several numbers in each row, not a class. Pass scores as score=.")
    return flags


def _in_text_order(
    table: dict[Any, Any], label: str, matrices: dict[str, np.ndarray], notes: list[str]
) -> dict[Any, Any]:
    for key, matrix in matrices.items():
        if order := _text_order(to_column(table[label], label), matrix, key):
            table = _spread(table, key, matrix, order)
            notes.append(
                f"The columns of {cited(key)} are taken in the order {cited_list(order)}, which fits the labels."
            )
    return table


def _label_key(arrays: Mapping[Any, Any], typed: str | None) -> Any:
    keys = [key for key in arrays if isinstance(key, str)]
    called = [key for key in keys if names.has(key, names.TRUTH | names.TARGET)]
    found = [key for key in called if not names.has(key, names.SCORE | names.PREDICTION)]
    found = names.matching(typed, keys) if typed else found
    return found[0] if len(found) == 1 else None


def _keys(table: Mapping[Any, Any], typed: Sequence[str], vocabulary: frozenset[str]) -> list[str]:
    """Those that an option names, as in 'old=score_old' or 'score_*'; or else those that are called so."""
    keys, patterns = [key for key in table if isinstance(key, str)], [value.split("=", 1)[-1] for value in typed]
    named = [key for key in keys if any(key == pattern or fnmatchcase(key, pattern) for pattern in patterns)]
    return named or [key for key in keys if names.has(key, vocabulary)]


def aligned(table: dict[Any, Any], label: Any) -> tuple[dict[Any, Any], list[str]]:
    """pandas objects that hold the same rows in another order are matched on their index."""
    indexes = {key: values.index for key, values in table.items() if hasattr(values, "iloc")}
    lead = label if label in indexes else next(iter(indexes), None)
    moved = []
    for key, index in indexes.items():
        first = indexes[lead]
        if len(index) != len(first) or index.nlevels != first.nlevels or index.equals(first):
            continue
        shared, are_unique = index.isin(first), index.is_unique and first.is_unique
        is_fresh = _only_counts(index) or _only_counts(first)
        both = f"{cited(str(lead))} and {cited(str(key))}"
        if shared.all() and first.isin(index).all():
            # A fresh index may be the rows' identity or a mere count, and an array may follow either order.
            if is_fresh or not are_unique or len(indexes) < len(table):
                raise _unaligned(f"{both} have the same index in another order", "score.loc[label.index]")
            table[key] = table[key].reindex(first)
            moved.append(str(key))
        elif shared.any() and are_unique and not is_fresh:
            raise _unaligned(f"{both} share only part of their index", "label.align(score, join='inner', axis=0)")
    note = f"The rows of {cited_list(moved)} were matched to those of {cited(str(lead))} on their index."
    return table, [note] if moved else []


def _only_counts(index: Any) -> bool:
    return index.name is None and index.nlevels == 1 and np.array_equal(index, np.arange(len(index)))


def _unaligned(fault: str, example: str) -> ReportgenError:
    return ReportgenError(
        f"{fault}, so it is unclear which rows belong together. To match them on the index, align them first, as in "
        f"{example}; to match them by position, pass .to_numpy()."
    )


def _matrix(column: Array) -> np.ndarray | None:
    """Where every row is a vector of as many numbers."""
    if not any(test(column.type) for test in (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)):
        return None
    column, kind = cells.plain(column), column.type.value_type
    lengths = pc.list_value_length(column).drop_null().unique().to_pylist()
    is_numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return vectors.by_position(column, lengths[0]) if is_numeric and len(lengths) == 1 and lengths[0] > 1 else None


def _flags(matrix: np.ndarray, key: str) -> np.ndarray | None:
    """0, 1 and NaN, from those or from −1 and 1. None for any other matrix."""
    is_minus = matrix == -1
    if not (is_minus | (matrix == 0) | (matrix == 1) | np.isnan(matrix)).all():
        return None
    if is_minus.any() and (matrix == 0).any():
        raise ReportgenError(
            f"{cited(key)} holds −1, 0 and 1, so −1 may mean no or unknown. "
            "Write 1 for yes, 0 for no and NaN for unknown."
        )
    return np.where(is_minus, 0, matrix)


def _column_orders(
    matrices: dict[str, np.ndarray], headers: dict[str, list[str]], notes: list[str]
) -> dict[str, list[str]]:
    """Matrices without names take those of a frame beside them, in its order."""
    orders = {key: headers[key] for key in matrices if headers[key]}
    bare = [key for key in matrices if key not in orders]
    if bare and len({tuple(order) for order in orders.values()}) > 1:
        raise ReportgenError(
            f"The columns of {cited_list(orders)} are in different orders, so those of {cited(bare[0])} may follow "
            "either. Name them too, as in pd.DataFrame(values, columns=names)."
        )
    if bare and orders:
        notes.append(f"The columns of {cited_list(bare)} are taken in the order of {cited(next(iter(orders)))}.")
    return orders | {key: next(iter(orders.values()), list(map(str, range(matrices[key].shape[1])))) for key in bare}


def _one_hot_classes(flags: np.ndarray, classes: list[str], key: str) -> pa.Array:
    marked = flags.sum(axis=1)
    if ((marked > 1) | (marked == 0)).any():
        raise ReportgenError(
            f"{cited(key)} marks no class or several in some rows. If a row can have any number of labels, "
            "pass multilabel=True (--multilabel)."
        )
    return pa.array(classes).take(pa.array(flags.argmax(axis=1), mask=np.isnan(marked)))


def _spread(table: dict[Any, Any], key: str, matrix: np.ndarray, classes: list[str]) -> dict[Any, Any]:
    """The matrix in its place, as the columns 'score[cat]' and 'score[dog]'."""
    spread = {f"{key}[{name}]": column for name, column in zip(classes, matrix.T, strict=True)}
    return {name: values for old in table for name, values in (spread if old == key else {old: table[old]}).items()}


def _text_order(truth: Array, scores: np.ndarray, key: str) -> list[str] | None:
    """scikit-learn sorts digits that are text as '1', '10', '2', and others count. The labels show which it was."""
    if truth.type.num_fields or len(truth) != len(scores) or not cells.is_text(truth := cells.plain(truth)):
        return None
    labels = cells.coded(truth, str)
    classes, indices = set(labels.totals()) - {""}, set(map(str, range(scores.shape[1])))
    classes = indices if classes <= indices else classes
    as_text, as_numbers = sorted(classes), list(ordered(classes))
    if len(classes) != scores.shape[1] or as_text == as_numbers:
        return None
    true, top = labels.lookup(str, object), scores.argmax(axis=1)
    by_text, by_number = (np.array(order, object)[top] == true for order in (as_text, as_numbers))
    lead = int(by_text.sum() - by_number.sum())
    if abs(lead) <= _CLEARLY * math.sqrt(np.count_nonzero(by_text != by_number)):
        raise ReportgenError(
            f"The labels are digits as text, so the columns of {cited(key)} may be in scikit-learn's order "
            f"({cited_list(as_text, 4)}) or in that of the numbers. Name them, as in "
            "pd.DataFrame(scores, columns=model.classes_)."
        )
    return [class_name(name) for name in (as_text if lead > 0 else as_numbers)]
