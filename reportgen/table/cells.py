"""Raw Arrow cells as text, codes and numbers.

pyarrow imports pandas as soon as it converts to or from Python or numpy, which costs a third as much as a whole small
run (benchmarks/conversions.py). So `to_arrow` and `to_numpy` work on the buffers, and nothing on the way of
a CSV or Parquet file calls `pa.array` or `Array.to_numpy`, or hands a scalar to a compute function.
"""

import json
import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

V = TypeVar("V")

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
_MISSING_WORDS = frozenset(["na", "none", "null", "nan", "n/a", "<na>", "\\n", "?", *_SPREADSHEET_ERRORS])
_INVISIBLE = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"
_NUMBER = r"[+-]?([0-9]+{0}?[0-9]*|{0}[0-9]+)([eE][+-]?[0-9]+|%)?"
_GROUPED = r"[+-]?[1-9][0-9]{{0,2}}({0}[0-9]{{3}})+({1}[0-9]*)?"
_WRAPPED = re.compile(r"(?:tensor|np\.\w+)\(([-+.0-9e]+)(?:, [a-z_]+=[^)]*)?\)")
# '1,234' and '1.234' are a thousand or about one, depending on who wrote them.
TWO_READINGS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# By a float32's sign and exponent bits: the largest power of ten whose reciprocal spans eight steps between floats.
_DECIMAL_SCALES = np.tile([float(10 ** min(22, int(max(0, 147 - bits) * math.log10(2)))) for bits in range(256)], 2)


@dataclass(frozen=True)
class Coded(Generic[V]):
    """A column as indices into its values. Two values may be equal, and one may be unused."""

    codes: np.ndarray
    values: list[V]

    def __getitem__(self, rows: np.ndarray | slice) -> "Coded[V]":
        return Coded(self.codes[rows], self.values)

    def lookup(self, convert: Callable[[V], object], dtype: type | np.dtype) -> np.ndarray:
        """`convert` of every row's value, called once per value."""
        return np.array([convert(value) for value in self.values], dtype).take(self.codes, axis=0)

    def totals(self, weights: np.ndarray | None = None) -> dict[V, float]:
        """The rows, or the sum of their weights, of each value that occurs."""
        sums = np.bincount(self.codes, weights, len(self.values))
        totals: dict[V, float] = {}
        for value, amount in zip(self.values, sums.tolist(), strict=True):
            if amount:
                totals[value] = totals.get(value, 0) + amount
        return totals


def to_arrow(values: np.ndarray) -> pa.Array:
    """Indices or a mask, as `take` and `filter` want them."""
    if values.dtype == bool:
        return pa.Array.from_buffers(
            pa.bool_(), len(values), [None, pa.py_buffer(np.packbits(values, bitorder="little"))]
        )
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values.astype(np.int64))])


def to_numpy(column: pa.Array) -> np.ndarray:
    """Of numbers or booleans. A null is NaN, or false."""
    validity, content = column.buffers()
    span = slice(column.offset, column.offset + len(column))

    def bits(buffer: pa.Buffer | None) -> np.ndarray:
        packed = np.frombuffer(buffer or b"", np.uint8)
        return np.unpackbits(packed, count=span.stop, bitorder="little").view(bool)[span]

    if pa.types.is_boolean(column.type):
        return bits(content) & bits(validity) if column.null_count else bits(content)
    kind = "f" if pa.types.is_floating(column.type) else "i"
    values = np.frombuffer(content or b"", f"{kind}{column.type.byte_width}", span.stop)[span]
    return np.where(bits(validity), values, np.nan) if column.null_count else values


def matches(column: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(column, pattern))


def is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array of a type that every compute function takes."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int32(), _plain_type(column.type.value_type)))
        column = column.cast(column.type.value_type)
    if (kind := _plain_type(column.type)) != column.type:
        column = column.cast(kind)
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks or [pa.nulls(0)])
    return column


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.float32() if pa.types.is_float16(kind) else kind


def cell_text(value: object) -> str:
    """A cell as a CSV file would hold it, without outer spaces and in one Unicode form."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.strip(_INVISIBLE))


def as_text(column: pa.Array) -> pa.Array:
    if is_text(column):
        return column
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    return pa.array([cell_text(value) for value in column.to_pylist()], pa.string())


def id_text(column: pa.Array) -> pa.Array:
    """Ids without outer spaces, in one Unicode form, and with '7.0' as '7'."""
    if pa.types.is_integer(column.type):
        return column.cast(pa.large_string())
    text = pc.utf8_trim_whitespace(as_text(column).cast(pa.large_string()))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFC")
    has_zeros = pc.any(pc.ends_with(text, ".0")).as_py()
    return pc.replace_substring_regex(text, r"^(-?[0-9]+)\.0$", r"\1") if has_zeros else text


def coded(column: pa.Array, convert: Callable[[str], V]) -> Coded[V]:
    if column.type.num_fields or isinstance(column.type, pa.BaseExtensionType) or pa.types.is_null(column.type):
        column = as_text(column)
    encoded = column.dictionary_encode(null_encoding="encode")
    values = [convert(cell_text(value)) for value in encoded.dictionary.to_pylist()]
    return Coded(to_numpy(encoded.indices).astype(np.min_scalar_type(len(values))), values)


def unwrapped(text: str) -> str:
    """The number in 'tensor(0.5)' or 'np.int64(1)'."""
    return match[1] if text.endswith(")") and (match := _WRAPPED.fullmatch(text)) else text


def is_gap(text: str) -> bool:
    return not text or text.casefold() in _MISSING_WORDS


def has_decimal_commas(column: pa.Array) -> bool:
    """Whether some cell can only be read with a decimal comma."""
    pattern = (
        r"^\s*[+\-−]?([0-9.]*,([0-9]{1,2}|[0-9]{4,})([eE][+-]?[0-9]+)?|(0|[0-9]{4,}),[0-9]+|[0-9]+,[0-9]+\s?%)\s*$"
    )
    return is_text(column) and _may_hold(column, b",") and bool(matches(column, pattern).any())


def _may_hold(column: pa.Array, character: bytes) -> bool:
    """Quicker than compiling a pattern, which counts where there are thousands of short columns."""
    content = column.buffers()[2]
    return content is not None and (content.size > 1 << 16 or character in content.to_pybytes())


def numbers(column: pa.Array, decimal_comma: bool) -> np.ndarray:
    """float64, with NaN where a cell holds no number."""
    kind = column.type
    if pa.types.is_float32(kind):
        return widened(to_numpy(column))
    if pa.types.is_float64(kind):
        return to_numpy(column)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return to_numpy(column.cast(pa.float64(), safe=False))
    column = as_text(column)
    if not decimal_comma:
        with suppress(pa.ArrowInvalid):
            column[:100].cast(pa.float64())  # a cast that fails on most cells is slow to say so
            return to_numpy(column.cast(pa.float64()))
    column = pc.utf8_trim_whitespace(column)
    usual = matches(column, f"^{_NUMBER.format(',' if decimal_comma else '[.]')}$")
    spelled = pc.replace_substring(column.filter(to_arrow(usual)), "%", "e-2")
    values = np.empty(len(column))
    values[usual] = to_numpy((pc.replace_substring(spelled, ",", ".") if decimal_comma else spelled).cast(pa.float64()))
    typed = partial(_typed_number, "," if decimal_comma else ".")
    values[~usual] = coded(column.filter(to_arrow(~usual)), typed).lookup(float, float)
    return values


def widened(values: np.ndarray) -> np.ndarray:
    """float32 as float64, where 0.7 stays 0.7 and so reaches a threshold of 0.7.

    A value becomes the decimal of up to six digits, all that float32 keeps apart, that it is the float32 of. Other
    values stay as they are, and so does the order.
    """
    scales = _DECIMAL_SCALES.take(values.view(np.uint32) >> 23)
    with np.errstate(invalid="ignore"):
        decimals = np.rint(values * scales) / scales
        return np.where(decimals.astype(np.float32) == values, decimals, values)


def _typed_number(decimal_mark: str, text: str) -> float:
    """The rarer spellings: the other decimal mark, grouped digits, a real minus sign, wide digits."""
    text = unicodedata.normalize("NFKC", unwrapped(text)[:41]).replace("−", "-").replace(" %", "%")
    if len(text) > 40:
        return math.nan
    if TWO_READINGS.fullmatch(text):
        return float(text.replace(",", ".")) if decimal_mark in text else math.nan
    for separator, mark in ((",", "[.]"), ("[.]", ","), ("[ '’]", "[.,]")):
        if re.fullmatch(_GROUPED.format(separator, mark), text):
            text = re.sub(separator, "", text)
            break
    if re.fullmatch(_NUMBER.format("[.,]"), text):
        return float(text.replace(",", ".").replace("%", "e-2"))
    return math.nan
