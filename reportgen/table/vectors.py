"""Cells that hold a score for each class: by position, as in '[0.2, 0.8]', or by name, as in '{"cat": 0.2, …}'."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.table import names
from reportgen.table.cells import cell_text, is_text, matches, numbers, plain, to_arrow, to_numpy
from reportgen.table.labels import class_name

# What `repr` puts around numbers: "tensor([0.2, 0.8], device='cuda:0')" or '[np.float32(0.2), np.float32(0.8)]'.
_CALL = r"[A-Za-z][\w.]*\("
_WRAPPING = rf"{_CALL}|,\s*(dtype|device|grad_fn)=[^)]*|\)"


def _as_lists(column: pa.Array) -> pa.Array | None:
    if pa.types.is_struct(column.type) and column.type.get_field_index("values") >= 0:
        return pc.struct_field(column, "values")  # how Spark stores a vector in Parquet
    if is_text(column):
        if matches(column[:200], _CALL).any():
            column = pc.replace_substring_regex(column, _WRAPPING, "")
        return pc.split_pattern_regex(pc.utf8_trim(column, "[](){} \r\n"), r"\s*[,;]\s*|\s+")
    return column if hasattr(column.type, "value_type") and not pa.types.is_map(column.type) else None


def length(column: pa.Array) -> int:
    """How many numbers most cells hold by position; 0 if this is no column of vectors."""
    if is_text(column) and 2 * matches(column, rf"^\s*({_CALL})?[\[({{]+\s*({_CALL})?[-+.0-9]").sum() <= len(column):
        return 0
    lists = _as_lists(column)
    if lists is None or not len(lists):
        return 0
    size = int(np.median(np.nan_to_num(to_numpy(pc.list_value_length(lists)))))
    return size if size and np.isfinite(by_position(column, size)).all(axis=1).mean() > 0.5 else 0


def by_position(column: pa.Array, size: int) -> np.ndarray:
    """Shape (rows, size), with NaN where a cell is no vector of that size."""
    values = np.full((len(column), size), np.nan, order="F")
    if (lists := _as_lists(column)) is not None:
        whole = to_numpy(pc.list_value_length(lists)) == size
        values[whole] = numbers(plain(lists.filter(to_arrow(whole)).flatten()), False).reshape(-1, size)
    return values


def keys(column: pa.Array, listed: pa.Array | None) -> tuple[str, ...]:
    """The classes that most cells give a score for, by name. `listed` has the names where the cells do not."""
    if not (column.type.num_fields or (is_text(column) and 2 * matches(column, r"^\s*[\[{]").sum() > len(column))):
        return ()
    found = [tuple(sorted(scores)) for scores in _named_scores(column, listed)]
    longest = max(found, key=len, default=())
    needed = len(found) / 2 if listed is None else len(found) * 0.95
    return longest if len(longest) > 1 and found.count(longest) > needed else ()


def by_name(column: pa.Array, listed: pa.Array | None, classes: Sequence[str]) -> np.ndarray:
    """Shape (rows, classes), with NaN where a cell lacks a class."""
    values = np.empty((len(column), len(classes)), order="F")
    for row, scores in enumerate(_named_scores(column, listed)):
        values[row] = [scores.get(name, np.nan) for name in classes]
    return values


def _named_scores(column: pa.Array, listed: pa.Array | None) -> Iterator[dict[str, float]]:
    for row, cell in enumerate(column):
        try:
            value = _parsed(cell.as_py())
            pairs = _pairs(value) if listed is None else zip(_parsed(listed[row].as_py()), value, strict=True)
            scores = {class_name(cell_text(name)): float(score) for name, score in pairs}
        except (ValueError, TypeError, OverflowError):
            scores = {}
        yield scores


def _parsed(cell: Any) -> Any:
    """JSON, or Python's spelling of the same."""
    if not isinstance(cell, str):
        return cell
    cell = re.sub(r"np\.\w+\(", "(", cell)
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(SyntaxError, MemoryError, RecursionError):
        return ast.literal_eval(re.sub(r"'\s+'", "', '", cell))  # numpy leaves out the commas
    return None


def _pairs(value: Any) -> Iterable[Sequence[Any]]:
    """Of {class: score}, {'classes': […], 'scores': […]}, [(class, score), …] or [{'label': …, 'score': …}, …]."""

    def score_last(record: dict[Any, Any]) -> list[Any]:
        return [record[key] for key in sorted(record, key=lambda key: names.has(str(key), names.SCORE))]

    if isinstance(value, dict):
        is_parallel = all(isinstance(inner, list) for inner in value.values())
        return zip(*score_last(value), strict=True) if is_parallel else value.items()
    if not all(isinstance(item, dict | list | tuple) for item in value):
        return ()
    return (score_last(item) if isinstance(item, dict) else item for item in value)
