"""One column, from whatever holds it in Python: a list, an array, a series or a tensor."""

from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.cells import cell_text, widened
from reportgen.table.names import cited

Array: TypeAlias = pa.Array | pa.ChunkedArray
_NOT_ARROW = (pa.ArrowException, TypeError, ValueError, OverflowError)


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def to_column(values: Any, name: str) -> Array:
    """A matrix becomes a column of vectors."""
    if isinstance(values, Array):
        return values
    if library_of(values) == "polars" and hasattr(values, "dtype"):
        return _from_polars(values, name)
    values = tensor_to_ndarray(values.toarray() if hasattr(values, "toarray") else values)
    if not hasattr(values, "__len__") or isinstance(values, str) or getattr(values, "ndim", 1) not in (1, 2):
        raise ReportgenError(f"{cited(name)} must be an array with one value, or one row of scores, for each row.")
    if len(getattr(values, "shape", ())) == 2:
        matrix = values if np.ma.isMaskedArray(values) else np.asarray(values)
        flat = to_column(matrix.ravel(), name)
        return flat if matrix.shape[1] <= 1 else pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])
    if (array := _by_arrow(values)) is not None:
        return array
    gaps = np.asarray(values.isna()) if hasattr(values, "isna") else None
    inner = [_cell_to_ndarray(cell) for cell in values]
    if (array := _by_arrow(inner)) is not None:
        return array
    # Mixed or unusual types, such as periods and intervals: as a CSV file would hold them.
    texts = [cell_text(cell.tolist() if isinstance(cell, np.ndarray) else cell) for cell in inner]
    return pa.array([text.encode(errors="backslashreplace") for text in texts], pa.string(), mask=gaps)


def _by_arrow(values: Any) -> Array | None:
    with suppress(*_NOT_ARROW):
        array = pa.array(values, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    return None


def _from_polars(series: Any, name: str) -> Array:
    """Arrow has no type for Int128, and would take Python objects for their addresses."""
    if "Object" not in str(series.dtype):
        with suppress(*_NOT_ARROW):
            return series.to_arrow()
    return to_column(series.to_list(), name)


def tensor_to_ndarray(values: Any) -> Any:
    """A tensor of PyTorch, TensorFlow or JAX as a NumPy array of the same values; anything else as it is."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.to_dense() if "sparse" in str(getattr(values, "layout", "")) else values
        values = values.float() if _is_narrow(values) else values
    if hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray | pa.Array):
        values = values.numpy() if hasattr(values, "numpy") else np.asarray(values)
    return values.astype(np.float32) if isinstance(values, np.ndarray) and _is_narrow(values) else values


def plain_option(value: Any) -> Any:
    """A threshold picked from float32 scores, or from a tensor, is read as those scores are."""
    if isinstance(value, list | tuple):
        return type(value)(map(plain_option, value))
    found = tensor_to_ndarray(value)
    if not isinstance(found, np.ndarray | np.float32) or found.ndim:
        return value
    return (widened(found.reshape(1)) if found.dtype == np.float32 else found).item()


def _is_narrow(values: Any) -> bool:
    """NumPy and Arrow lack these types, and float32 holds all their values."""
    return any(kind in str(values.dtype) for kind in ("bfloat16", "float8"))


def _cell_to_ndarray(cell: Any) -> Any:
    """A loop over a model's outputs collects a tensor for each row, often of shape (1,) or (1, classes)."""
    if isinstance(cell, list | tuple):
        return [_cell_to_ndarray(inner) for inner in cell]
    if isinstance(cell, set):
        return sorted(cell, key=str)
    cell = tensor_to_ndarray(cell)
    return cell.squeeze()[()] if isinstance(cell, np.ndarray) else cell
