"""Arrow's many types, narrowed to those that every later step can take, so that no column's content stops a run."""

import json
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.table.cells import cell_text

UNREADABLE = "(unreadable)"
ENDLESS = "(out of range)"
# Besides its own errors, Arrow passes on Python's: a year past 9999, a time zone that this machine does not know.
_FAILURES = (pa.ArrowException, ValueError, OverflowError, KeyError, OSError)
_LEAVES = re.compile(
    r"null|bool|u?int\d+|(half)?float|double|decimal(128|256).*|(large_)?(string|binary)|fixed_size_bin.*"
)
_NESTS = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list, pa.types.is_map, pa.types.is_struct)


def normalised(cells: pa.Table) -> pa.Table:
    for at, field in enumerate(cells.schema):
        if frequency := _period_frequency(field):
            cells = cells.set_column(at, field.name, _periods(cells[at], frequency))
    if all(map(_is_supported, set(cells.schema.types))):
        return cells
    return pa.table([_normalised(column) for column in cells.columns], names=cells.column_names)


def _period_frequency(field: pa.Field) -> str | None:
    """A pandas Period is an integer with an extension type, which Arrow knows only once pandas has registered it."""
    if (field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
    return getattr(field.type, "freq", None)


def _periods(column: pa.ChunkedArray, frequency: str) -> pa.Array:
    import pandas as pd

    ordinals = column.cast(pa.int64()).combine_chunks().dictionary_encode()
    texts = [str(pd.Period(ordinal=each, freq=frequency)) for each in ordinals.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(ordinals.indices)


def _is_supported(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_supported(kind.value_type)
    if any(test(kind) for test in _NESTS):
        fields = [kind.field(at) for at in range(kind.num_fields)]
        return 0 < len({field.name for field in fields}) == len(fields) and all(_is_supported(f.type) for f in fields)
    return _LEAVES.fullmatch(str(kind)) is not None


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars hands text over as views, which Arrow cannot yet pick rows from."""
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(_without_views(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _without_views(field.type)) for field in kind])
    return kind


def _normalised(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    kind = column.type
    if _is_supported(kind):
        return column
    with suppress(*_FAILURES):
        if isinstance(kind, pa.FixedShapeTensorType):
            return _normalised(column.cast(kind.storage_type))
        if pa.types.is_dictionary(kind) and pa.types.is_temporal(kind.value_type):
            return _normalised(column.cast(kind.value_type))
        if _is_supported(simpler := _without_views(kind)):
            return column.cast(simpler)
        if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            return _dates(column)
        if pa.types.is_decimal(kind) or pa.types.is_time(kind):
            return column.cast(pa.string())
    return pa.array(map(_text, column), pa.string())


def _dates(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As they are where Python can hold them; else in UTC, or as text. Databases write 'infinity' as a far date."""
    ends = pc.min_max(column)
    with suppress(*_FAILURES):
        for end in ends.values():
            end.as_py()
        return column
    if getattr(column.type, "tz", None):
        return _dates(column.cast(pa.timestamp(column.type.unit)))
    return pc.replace_substring_regex(column.cast(pa.string()), "^<value out of range.*", ENDLESS)


def _text(cell: pa.Scalar) -> str:
    try:
        return cell_text(cell.as_py())
    except _FAILURES:
        return UNREADABLE
