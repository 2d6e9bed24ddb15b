"""pandas, Polars and Arrow tables, Dask frames and dicts of arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.data.cells import cell_text
from reportgen.data.names import cited
from reportgen.data.tables.part import Chunk, Frame, Part, column_names
from reportgen.errors import ReportgenError


@dataclass(frozen=True)
class Partition:
    """One partition of a Dask frame, computed whenever it is read."""

    name: str
    columns: tuple[str, ...]
    delayed: Any

    def _computed(self) -> Frame:
        return to_frame(self.delayed.compute(), self.name)

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        return self._computed().chunks(columns, keep_blank)

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"row {row + 1}" for row in rows]

    def digest(self) -> str:
        return self._computed().digest()


def _library(source: object) -> str:
    return type(source).__module__.partition(".")[0]


def frame_parts(source: Any, name: str) -> list[Part]:
    if _library(source) in ("dask", "dask_expr") and hasattr(source, "columns"):
        columns = to_frame(source._meta, name).columns
        return [Partition(f"partition {at}", columns, delayed) for at, delayed in enumerate(source.to_delayed())]
    return [to_frame(source, name)]


def to_frame(source: Any, name: str) -> Frame:
    if _library(source) == "polars" and hasattr(source, "collect"):
        source = source.collect()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        index = source.index
        named = [level for level in index.names if level is not None and level not in source.columns]
        pairs = [*((level, index.get_level_values(level)) for level in named), *source.items()]
    elif isinstance(source, Mapping):
        pairs = [pair for key, values in source.items() for pair in _named_columns(key, values)]
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        table = pa.table(source)
        pairs = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise ReportgenError(
            f"Cannot read a {type(source).__name__}. Pass a path, a pandas, Polars, Arrow or Dask table, "
            "or a dict of arrays such as {'y_true': y, 'y_score': p}."
        )
    names = column_names(("_".join(map(str, key)) if isinstance(key, tuple) else key for key, _ in pairs), name)
    arrays = [_array(values, column) for column, (_, values) in zip(names, pairs, strict=True)]
    if not arrays:
        raise ReportgenError(f"{name} is empty.")
    for column, array in zip(names, arrays, strict=True):
        if len(array) != len(arrays[0]):
            raise ReportgenError(
                f"The columns differ in length: {cited(names[0])} has {len(arrays[0]):,} rows "
                f"and {cited(column)} has {len(array):,}."
            )
    return Frame(name, pa.table(arrays, names=names))


def _named_columns(key: Any, values: Any) -> list[tuple[Any, Any]]:
    """A frame of scores keeps the classes that its columns name: 'score[cat]'."""
    headers = list(getattr(values, "columns", ())) if getattr(values, "shape", None) else []
    if len(headers) < 2 or headers == list(range(len(headers))):
        return [(key, values)]
    cells = to_frame(values.reset_index(drop=True) if hasattr(values, "iloc") else values, str(key)).cells
    return [(f"{key}[{name}]", column) for name, column in zip(cells.column_names, cells.columns, strict=True)]


def _array(values: Any, column: str) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "toarray"):
        values = values.toarray()
    if not hasattr(values, "__len__") or isinstance(values, str) or getattr(values, "ndim", 1) not in (1, 2):
        raise ReportgenError(f"{cited(column)} must be an array with one value, or one row of scores, for each row.")
    if len(getattr(values, "shape", ())) == 2:
        matrix = np.asarray(values)
        flat = _array(matrix.ravel(), column)
        return flat if matrix.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])
    try:
        array = pa.array(values, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    # Mixed or unusual types, such as periods and intervals: as a CSV file would hold them.
    texts = [cell_text(sorted(value, key=str) if isinstance(value, set) else value) for value in values]
    return pa.array(texts, pa.string(), mask=np.asarray(values.isna()) if hasattr(values, "isna") else None)
