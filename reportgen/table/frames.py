"""pandas, Polars and Arrow tables, Dask frames and dicts of arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.arrays import library_of
from reportgen.table.cells import cell_text
from reportgen.table.columnar import range_index
from reportgen.table.part import Chunk, Frame, Part, prefixed, table_of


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

    def places(self, rows: np.ndarray) -> pa.Array:
        return prefixed("row ", rows + 1)

    def digest(self) -> str:
        return self._computed().digest()


def frame_parts(source: Any, name: str) -> list[Part]:
    if library_of(source) in ("dask", "dask_expr") and hasattr(source, "columns"):
        columns = to_frame(source._meta, name).columns
        return [Partition(f"partition {at}", columns, delayed) for at, delayed in enumerate(source.to_delayed())]
    return [to_frame(source, name)]


def to_frame(source: Any, name: str) -> Frame:
    if library_of(source) == "polars" and hasattr(source, "collect"):
        source = source.collect()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        index = source.index
        named = [level for level in index.names if level is not None and level not in source.columns]
        pairs = [*((level, index.get_level_values(level)) for level in named), *source.items()]
    elif isinstance(source, Mapping):
        pairs = [pair for key, values in source.items() for pair in _named_columns(key, values)]
    elif library_of(source) == "polars" and hasattr(source, "get_columns"):
        pairs = [(series.name, series) for series in source.get_columns()]
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        table = pa.table(source)
        pairs = list(zip(table.column_names, table.columns, strict=True))
        pairs += range_index(table.schema, len(table), keep_unnamed=False).items()
    else:
        raise ReportgenError(
            f"Cannot read a {type(source).__name__}. Pass a path, a pandas, Polars, Arrow or Dask table, "
            "or a dict of arrays such as {'y_true': y, 'y_score': p}."
        )
    return Frame(name, table_of((_header(key) for key, _ in pairs), (values for _, values in pairs), name))


def class_headers(values: Any) -> list[str]:
    """The classes that a frame's columns name. None for an array, or a frame whose columns are merely numbered."""
    if not hasattr(values, "columns") or len(getattr(values, "shape", ())) != 2:
        return []
    headers = list(getattr(values, "column_names", values.columns))
    unnamed = (list(range(len(headers))), [f"column_{at}" for at in range(len(headers))])  # by pandas and Polars
    return [] if len(headers) < 2 or headers in unnamed else list(map(_header, headers))


def _header(key: Any) -> str:
    return cell_text("_".join(map(str, key)) if isinstance(key, tuple) else key)


def _named_columns(key: Any, values: Any) -> list[tuple[Any, Any]]:
    """A frame of scores keeps the classes that its columns name: 'score[cat]'."""
    if not class_headers(values):
        return [(key, values)]
    cells = to_frame(values.reset_index(drop=True) if hasattr(values, "iloc") else values, str(key)).cells
    return [(f"{key}[{name}]", column) for name, column in zip(cells.column_names, cells.columns, strict=True)]
