"""Files, folders or a frame as one table, with the joined files beside it and the filter applied."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.options import ColumnOptions, ReadingOptions
from reportgen.rows.where import filtered
from reportgen.table.binding import bound
from reportgen.table.files import STDIN, OpenFile, open_files, stem_of
from reportgen.table.frames import frame_parts
from reportgen.table.join import join, with_row_numbers
from reportgen.table.table import Table, assemble
from reportgen.wording import counted, printable


def open_table(
    sources: Sequence[object],
    columns: ColumnOptions,
    reading: ReadingOptions,
    cleanup: ExitStack,
    *,
    name: str | None = None,
) -> Table:
    """Files, folders and '-' as parts of one table, or one frame; with the files of --join beside it."""
    paths = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
    if not sources or (len(paths) < len(sources) and len(sources) > 1):
        raise ReportgenError("Pass one or more paths, or one table. Several tables must be concatenated first.")
    if [*paths, *columns.join].count(STDIN) > 1:
        raise ReportgenError("Standard input ('-') can be read only once.")
    if paths:
        table = _from_files(paths, reading.encoding, cleanup, joins=bool(columns.join))
    else:
        if reading.encoding and not columns.join:
            raise ReportgenError("--encoding applies to text files, and this table is not read from one.")
        frame, notes = bound(sources[0], columns) if isinstance(sources[0], Mapping) else (sources[0], ())
        files = [OpenFile(part, notes=notes) for part in frame_parts(frame, name or "the table")]
        table = assemble(files, "table", "table", from_files=False)
    if name:
        table = replace(table, name=name, stem=name)
    others = [_from_files([path], reading.encoding, cleanup, joins=True) for path in columns.join]
    id_column = columns.id
    if name and others and not paths:
        table, id_column = with_row_numbers(table, others[0], id_column)
    return filtered(join(table, others, id_column, reading.drop_invalid), reading.where)


def _from_files(paths: Sequence[str], encoding: str | None, cleanup: ExitStack, *, joins: bool) -> Table:
    files = open_files(paths, encoding, cleanup, joins=joins)
    first = Path(paths[0])
    name = printable(first.resolve().name) if paths[0] != STDIN and first.is_dir() else files[0].part.name
    if len(paths) > 1:
        name += f" and {counted(len(paths) - 1, 'more part')}"
    return assemble(files, name, stem_of(paths[0]), from_files=True)
