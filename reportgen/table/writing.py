"""Tables to CSV or Parquet, a piece at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.table.cells import as_text, plain

ROW_FORMATS = ".csv", ".parquet"
_FORMULA = r"^([\t\r]|\s*[-+=@＝＋－＠])"
_NUMBER = r"^\s*[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?%?\s*$"


def write_rows(pieces: Iterable[pa.Table], extension: str, file: IO[bytes]) -> None:
    """All pieces have the same columns and types."""
    import pyarrow.parquet

    open_writer = pyarrow.csv.CSVWriter if extension == ".csv" else pyarrow.parquet.ParquetWriter
    with ExitStack() as cleanup:
        writer = None
        for piece in map(_for_a_spreadsheet, pieces) if extension == ".csv" else pieces:
            writer = writer or cleanup.enter_context(open_writer(file, piece.schema))
            writer.write_table(piece)


def _for_a_spreadsheet(piece: pa.Table) -> pa.Table:
    names = _without_formulas(pa.array(piece.column_names)).to_pylist()
    return pa.table([_as_cells(plain(column)) for column in piece.columns], names=names)


def _as_cells(column: pa.Array) -> pa.Array:
    is_plain = pa.types.is_floating(column.type) or pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
    return column if is_plain else _without_formulas(as_text(column))


def _without_formulas(texts: pa.Array) -> pa.Array:
    """An apostrophe keeps a spreadsheet from running the text. A signed number is no formula."""
    if not pc.any(is_formula := pc.match_substring_regex(texts, _FORMULA)).as_py():
        return texts
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(is_formula, pc.binary_replace_slice(texts, 0, 0, "'"), texts)
