"""From the paths that a user names to the parts of a table. The content decides the format, not the extension."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.table.arff import is_arff, open_arff
from reportgen.table.columnar import container_of, open_columnar
from reportgen.table.delimited import Delimited
from reportgen.table.delta import delta_root, live_files
from reportgen.table.dialect import EmptyFile, head_text, sniff
from reportgen.table.foreign import SIGNATURE_BYTES, refuse_foreign_file, refuse_foreign_folder
from reportgen.table.jsonlines import is_json, open_json
from reportgen.table.part import Part, column_names
from reportgen.table.stored import Stored, as_utf8, reading, spooled, store
from reportgen.table.workbook import SHEET, open_workbook
from reportgen.wording import counted, printable

STDIN = "-"
_PACKED = r"(\.(gz|bz2|xz|zst|lz4|zip|snappy))?"
_TABLE = re.compile(
    rf"{_PACKED}\.(csv|tsv|tab|parquet|pq|jsonl|ndjson|xlsx|xlsm|xls|ods|arrows?|feather|arff){_PACKED}$", re.I
)
# In a folder these are parts only where nothing above is there: they may as well be notes or results.
_MAYBE_TABLE = re.compile(rf"(\.(txt|json|dat|avro|orc)|^part-[^.]*){_PACKED}$", re.IGNORECASE)


@dataclass(frozen=True)
class OpenFile:
    part: Part
    path: Path | None = None
    notes: tuple[str, ...] = ()
    constants: dict[str, str] = field(
        default_factory=dict
    )  # columns given by a sheet's name, or a folder's such as region=west


def stem_of(source: str) -> str:
    if source == STDIN:
        return "stdin"
    path = Path(source)
    if path.is_dir():
        return path.resolve().name or "data"
    known = _TABLE.search(path.name)
    return (path.name[: known.start()] if known else Path(re.sub(f"(?i){_PACKED}$", "", path.name)).stem) or "data"


def open_files(sources: Sequence[str], encoding: str | None, cleanup: ExitStack, *, joins: bool) -> list[OpenFile]:
    listed = [entry for source in sources for entry in _listed(source)]
    bare = [path.name for path, _ in listed if path]
    opened, seen = [], set()
    for path, folder in listed:
        if (identity := path and os.path.realpath(path)) in seen:
            raise ReportgenError(f"{path or 'Standard input'} is named twice, so its rows would count twice.")
        seen.add(identity)
        inner = path.relative_to(folder) if path and folder else None
        name = (
            printable(str(inner or (path.name if bare.count(path.name) == 1 else path))) if path else "standard input"
        )
        try:
            with reading(name):
                found = _open(_stored(path, name, cleanup), encoding, cleanup, joins)
        except EmptyFile:
            if folder is None:
                raise
            continue  # Spark writes an empty part for an empty partition
        pairs = [unquote(level).partition("=") for level in inner.parts[:-1]] if inner else []
        constants = {
            key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, is_pair, value in pairs if is_pair
        }
        for file in found:
            own = {key: value for key, value in (constants | file.constants).items() if key not in file.part.columns}
            opened.append(replace(file, path=path, constants=own))
    if not opened:
        raise ReportgenError(f"Every file in {sources[0]} is empty.")
    return opened


def _listed(source: str) -> list[tuple[Path | None, Path | None]]:
    """Each file with the folder that it was found in."""
    if source == STDIN:
        return [(None, None)]
    path = Path(source)
    with reading(printable(source)):
        if not source or not path.exists():
            beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            raise ReportgenError(f"There is no file or folder '{printable(source)}'.{did_you_mean(path.name, beside)}")
        if not path.is_dir():
            return [(path, None)]
        refuse_foreign_folder(path)
        found = _folder_files(path)
        if root := delta_root(path):
            found = live_files(root, path, [file for file in found if _TABLE.search(file.name)])
            if not found:
                raise ReportgenError(f"The Delta Lake table {printable(source)} has no rows.")
    for pattern in (_TABLE, _MAYBE_TABLE):
        if files := [file for file in found if pattern.search(file.name)]:
            return [(file, path) for file in files]
    raise ReportgenError(f"The folder {printable(source)} holds no CSV, TSV, Parquet, JSON Lines or Excel file.")


def _folder_files(folder: Path) -> list[Path]:
    """Goes down only into partitions (region=west): other subfolders are seldom parts of the same table."""
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "_", "~$")))
    below = [file for entry in entries if entry.is_dir() and "=" in entry.name for file in _folder_files(entry)]
    return [*(entry for entry in entries if not entry.is_dir()), *below]


def _stored(path: Path | None, name: str, cleanup: ExitStack) -> Stored:
    if path is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise ReportgenError("'-' reads a table from standard input, but nothing is piped in.")
        return store(name, spooled(sys.stdin.buffer, cleanup), cleanup, temporary=True)
    if not path.is_file():  # a pipe can be read only once
        with path.open("rb") as stream:
            return store(name, spooled(stream, cleanup), cleanup, temporary=True)
    return store(name, path.absolute(), cleanup, temporary=False)


def _open(stored: Stored, encoding: str | None, cleanup: ExitStack, joins: bool) -> list[OpenFile]:
    magic = stored.head(SIGNATURE_BYTES)
    container = container_of(magic)
    if container or magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        if stored.compression:  # these formats are not read from front to back
            with stored.open() as stream:
                stored = replace(stored, path=spooled(stream, cleanup), compression=None, temporary=True)
        unused = (f"--encoding does not apply to {stored.name}, which is no text file.",) if encoding else ()
        if container:
            return [OpenFile(open_columnar(stored, container, joins=joins), notes=unused)]
        return [
            OpenFile(
                sheet,
                None,
                (*unused, sheet.note) if sheet.note else unused,
                {SHEET: sheet.title} if sheet.title else {},
            )
            for sheet in open_workbook(stored)
        ]
    refuse_foreign_file(stored.name, magic)
    stored = as_utf8(stored, encoding, cleanup)
    head = head_text(stored)
    if is_json(stored.name, head):
        return [OpenFile(open_json(stored, head))]
    if is_arff(head):
        return [OpenFile(open_arff(stored))]
    dialect = sniff(stored, head)
    titles, line = dialect.title_lines, dialect.header_lines
    note = f"The header of {stored.name} is on line {line}; the text above it ({counted(titles, 'line')}) was skipped."
    part = Delimited(stored, dialect, column_names(dialect.header, stored.name))
    return [OpenFile(part, notes=(note,) if titles else ())]
