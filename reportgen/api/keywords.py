"""What only Python can pass: arrays in place of columns' names, rows as dicts, and bare functions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.table import names
from reportgen.table.arrays import library_of, tensor_to_ndarray, to_column
from reportgen.table.binding import aligned
from reportgen.table.cells import cell_text, numbers, plain
from reportgen.table.frames import class_headers, to_frame

_ROLES = "label", "score", "prediction", "weight", "count", "id", "cluster", "cost_fp", "cost_fn", "slice", "fairness"
_BY_MODEL, _BY_GROUP = ("score", "prediction"), ("slice", "fairness")


def as_table(source: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Arrays become columns of the source, and the options those columns' names."""
    source = _by_column(source)
    given = {role: options[role] for role in _ROLES if _holds_arrays(role, options.get(role), source is None)}
    if source is None and "label" not in given and not (given and (options.get("no_labels") or options.get("sample"))):
        raise ReportgenError("Give a source, or the arrays themselves, as in evaluate(label=y_true, score=y_score).")
    if not given:
        return source, options
    named, arrays = dict(options), dict[str, Any]()
    if source is None or isinstance(source, Mapping):
        arrays, source, own = dict(source or {}), None, list[str]()
    else:
        source, own = _features(source, named, next(iter(given)))
    if "score" in given and _holds_models(given["score"], given.get("label")):
        given["score"] = {name: given["score"][name] for name in given["score"].columns}

    def column(name: str, values: Any) -> str:
        while name in arrays or name in own:
            name += " (given)"
        arrays[name] = values
        return name

    named |= {role: _as_option(role, values, column) for role, values in given.items()}
    return arrays if source is None else _beside(source, arrays), named


def _as_option(role: str, values: Any, column: Callable[[str, Any], str]) -> str | list[str]:
    """`column` adds an array under a name, and returns the name that it got."""
    if role in _BY_GROUP:
        return [column(cell_text(name), each) for name, each in _by_name(values, role).items()]
    if role in _BY_MODEL and isinstance(values, Mapping):
        return [f"{model}={column(f'{role}_{model}', each)}" for model, each in values.items()]
    return column(role, values)


def named_metrics(given: Any) -> Any:
    """A function goes by its own name."""
    if isinstance(given, Mapping) or given is None:
        return given
    functions = given if isinstance(given, list | tuple) else [given]
    found = {getattr(each, "__name__", ""): each for each in functions if callable(each)}
    if len(found) < len(functions) or not all(map(str.isidentifier, found)):
        raise ReportgenError('metric= takes functions by name, such as {"f2": function}.')
    return found


def _by_column(source: Any) -> Any:
    """A list with a dict for each row as a dict of columns; any other source, such as a list of tables, as it is."""
    rows = source if isinstance(source, list | tuple) else ()
    if not rows or not all(isinstance(row, Mapping) and any(map(np.isscalar, row.values())) for row in rows):
        return source
    return {key: [row.get(key) for row in rows] for key in dict.fromkeys(key for row in rows for key in row)}


def _holds_arrays(role: str, value: Any, stands_alone: bool) -> bool:
    if value is None or isinstance(value, str):
        return False
    if role == "count" and isinstance(value, list | tuple):
        return not all(isinstance(each, str) and not each.isdigit() for each in value)  # or ["0=goods", "1=bads"]
    if isinstance(value, list | tuple) and role in (*_BY_MODEL, *_BY_GROUP):
        are_names = all(isinstance(each, str | int) for each in value)
        return not are_names or (stands_alone and role in _BY_MODEL)
    if isinstance(value, Mapping):
        return not any(isinstance(each, str) for each in value.values()) or role not in (*_BY_MODEL, *_BY_GROUP)
    value = tensor_to_ndarray(value)
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _by_name(values: Any, role: str) -> Mapping[Any, Any]:
    if isinstance(values, Mapping):
        return values
    if hasattr(values, "columns"):
        return {name: values[name] for name in values.columns}
    if isinstance(values, list | tuple):
        raise ReportgenError(f'{role}= takes names of columns, or arrays by name, such as {{"sex": array}}.')
    return {getattr(values, "name", None) or "group": values}


def _holds_models(scores: Any, label: Any) -> bool:
    """A frame with a column for each model. The scores of two classes oppose each other, and models' do not."""
    headers = class_headers(scores)
    if (
        not headers
        or label is None
        or library_of(scores) == "pyarrow"
        or (truth := to_column(label, "label")).type.num_fields
    ):
        return False
    classes = {cell_text(each) for each in plain(truth).drop_null().unique().to_pylist()}
    words = frozenset(word for each in classes for word in names.words(each))
    if len(classes) != 2 or any(names.has(header, words) for header in headers):
        return False
    matrix = np.nan_to_num([numbers(plain(to_column(scores[name], "score")), False) for name in scores.columns])
    are_called_so = all(names.has(header, names.MODEL) for header in headers) and np.ptp(matrix.sum(axis=0)) > 0.02
    return bool(are_called_so or (np.cov(matrix) > 0).all())


def _features(source: Any, options: dict[str, Any], role: str) -> tuple[Any, list[str]]:
    """As a table in memory, with its columns' names. The options learn that these are an estimator's features."""
    import pandas as pd

    source = tensor_to_ndarray(source)
    is_list = isinstance(source, list | tuple) and options.get("estimator") is not None
    if is_list or isinstance(source, np.ndarray | pd.Series):
        source = pd.DataFrame(source)
        source.attrs["was_array"] = True  # and so an estimator gets one
        is_text = source.shape[1] == 1 and isinstance(next(iter(source.iloc[:, 0]), None), str)
        source.columns = ["text"] if is_text else [f"x{at}" for at in range(source.shape[1])]
        if is_text and options.get("estimator") is not None:
            options["text"] = "text"
    if library_of(source) in ("polars", "pyarrow"):
        source = to_frame(source, "the table").cells.to_pandas()
    if not isinstance(source, pd.DataFrame):
        raise ReportgenError(
            f"{role}= takes one column's name here. Arrays can stand alone, or beside a DataFrame or a dense matrix."
        )
    own = list(map(cell_text, source.columns))
    if options.get("estimator") is not None and not (options.get("feature") or options.get("text")):
        taken = [name for role in ("label", "weight", "count", "id") if isinstance(name := options.get(role), str)]
        options["feature"] = [name for name in own if name not in taken]
    return source, own


def _beside(frame: Any, arrays: dict[str, Any]) -> Any:
    import pandas as pd

    frame = frame.copy(deep=False)
    matched, _ = aligned({"the table": frame} | arrays, "the table")
    for name in arrays:
        column = plain(to_column(matched[name], name))
        if column.type.num_fields or len(column) != len(frame):
            raise ReportgenError(
                f"Beside a table, {names.cited(name)} must have one value for each of its {len(frame):,} rows. "
                "For a matrix, pass the arrays alone, as in evaluate(label=y_true, score=matrix)."
            )
        frame[name] = pd.arrays.ArrowExtensionArray(column)
    return frame
