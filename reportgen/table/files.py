"""From the paths that a user names to the parts of a table. The content decides the format, not the extension."""

import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.table.arff import is_arff, open_arff
from reportgen.table.columnar import container_of, open_columnar
from reportgen.table.delimited import Delimited, open_delimited
from reportgen.table.delta import is_delta, latest_version
from reportgen.table.dialect import EmptyFile, head_text
from reportgen.table.eval_logs import EvalLog, as_models, open_inspect_archive
from reportgen.table.foreign import SIGNATURE_BYTES, refuse_foreign_file, refuse_foreign_folder
from reportgen.table.jsonlines import JsonLines, is_json, open_json
from reportgen.table.names import cited_list
from reportgen.table.numpy_files import open_numpy
from reportgen.table.part import Part
from reportgen.table.source_file import LoadedFile, SourceFile, archive_kind, as_utf8, reading, seekable, spooled, store
from reportgen.table.workbook import SHEET, open_workbook
from reportgen.wording import printable

STDIN = "-"
_PACKED = r"(\.(gz|bz2|xz|zst|lz4|zip|snappy))?"
_TABLE = re.compile(
    rf"{_PACKED}\.(csv|tsv|tab|jsonl|ndjson|(?P<binary>parquet|pq|xlsx|xlsm|xls|ods|arrows?|feather|arff|eval)){_PACKED}$",
    re.IGNORECASE,
)
# In a folder these are parts only where nothing above is there: they may as well be notes or results.
_MAYBE_TABLE = re.compile(rf"(\.(txt|json|dat|avro|orc|npz)|^part-[^.]*){_PACKED}$", re.IGNORECASE)
# Where Spark, Hadoop and Hive keep the parts that they have not yet committed.
_UNFINISHED = re.compile(r"_temporary|\.spark-staging-.*|\.hive-staging.*|[^.].*\._COPYING_")


@dataclass(frozen=True)
class OpenFile:
    part: Part
    path: Path | None = None
    notes: tuple[str, ...] = ()
    constants: dict[str, str] = field(default_factory=dict)  # columns named by a sheet, or by a folder: region=west


def stem_of(source: str) -> str:
    if source == STDIN:
        return "stdin"
    path = Path(source)
    return path.resolve().name or "data" if path.is_dir() else _stem(path.name)


def _stem(name: str) -> str:
    known = _TABLE.search(name)
    return (name[: known.start()] if known else Path(re.sub(f"(?i){_PACKED}$", "", name)).stem) or "data"


def open_files(sources: Sequence[str], encoding: str | None, cleanup: ExitStack, *, joins: bool) -> list[OpenFile]:
    listed = [entry for source in sources for entry in _listed(source)]
    opened, empty = [], []
    for (path, inner), name in zip(listed, _names(listed), strict=True):
        try:
            with reading(name):
                found = _open(_stored(path, name, cleanup), encoding, cleanup, joins)
        except EmptyFile:
            _refuse_unless_empty_partition(name, inner)
            empty.append(name)
            continue
        opened += [replace(file, path=path, constants=_constants(inner, file)) for file in found]
    if not opened:
        raise ReportgenError(f"Every file in {sources[0]} is empty.")
    if empty:
        opened[0] = replace(opened[0], notes=(f"Empty, and so without rows: {cited_list(empty)}.", *opened[0].notes))
    logs = [file.part for file in opened if isinstance(file.part, EvalLog)]
    if len(logs) < len(opened):
        return opened
    logs = as_models(logs, [_stem(log.name) for log in logs])
    return [
        replace(file, part=log, notes=file.notes * (file is opened[0])) for file, log in zip(opened, logs, strict=True)
    ]


def _refuse_unless_empty_partition(name: str, inner: Path | None) -> None:
    """Spark writes no bytes for an empty partition of text. A Parquet file without rows still has its schema."""
    if inner is None:
        raise ReportgenError(f"{name} is empty.")
    if (known := _TABLE.search(inner.name)) and known["binary"]:
        raise ReportgenError(f"{name} is empty, so it was cut off or is still being written. Write or copy it again.")


def _constants(inner: Path | None, file: OpenFile) -> dict[str, str]:
    pairs = (unquote(level).partition("=") for level in (inner.parts[:-1] if inner else ()))
    values = {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}
    return {key: value for key, value in (values | file.constants).items() if key not in file.part.columns}


def _names(listed: Sequence[tuple[Path | None, Path | None]]) -> list[str]:
    """A different name for each file. Reports travel, so none has the folders of an absolute path."""
    for path, times in Counter(path and os.path.realpath(path) for path, _ in listed).items():
        if times > 1:
            raise ReportgenError(f"{path or 'Standard input'} is named twice, so its rows would count twice.")
    short = [str(inner or (path.name or path.resolve().name if path else "standard input")) for path, inner in listed]
    uses, names = Counter(short), []
    for number, ((path, _), name) in enumerate(zip(listed, short, strict=True), 1):
        if path and uses[name] > 1:
            name = f"{name} ({number})" if path.is_absolute() else str(path)
        names.append(printable(name))
    return names


def _listed(source: str) -> list[tuple[Path | None, Path | None]]:
    """Each file, with its path inside the folder that it was found in."""
    if source == STDIN:
        return [(None, None)]
    path, shown = Path(source), printable(re.sub(r"(?<=://)[^/]*@", "", source))  # an address without its password
    with reading(shown):
        if not source or not path.exists():
            beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            raise ReportgenError(f"There is no file or folder '{shown}'.{did_you_mean(path.name, beside)}")
        if not path.is_dir() or is_delta(path, shown):
            return [(path, None)]
        refuse_foreign_folder(path)
        found = _folder_files(path)
    for pattern in (_TABLE, _MAYBE_TABLE):
        if files := [file for file in found if pattern.search(file.name)]:
            return [(file, file.relative_to(path)) for file in files]
    raise ReportgenError(f"The folder {shown} holds no CSV, TSV, Parquet, JSON Lines or Excel file.")


def _folder_files(folder: Path) -> list[Path]:
    """Goes down only into partitions (region=west): other subfolders are seldom parts of the same table."""
    entries = sorted(folder.iterdir())
    if unfinished := next((entry for entry in entries if _UNFINISHED.fullmatch(entry.name)), None):
        raise ReportgenError(
            f"{printable(str(folder))} holds {printable(unfinished.name)}, so it is still being written, or the job "
            "that wrote it failed. Wait for that job, or run it again."
        )
    entries = [entry for entry in entries if not entry.name.startswith((".", "_", "~$"))]
    below = [file for entry in entries if entry.is_dir() and "=" in entry.name for file in _folder_files(entry)]
    return [*(entry for entry in entries if not entry.is_dir()), *below]


def _stored(path: Path | None, name: str, cleanup: ExitStack) -> SourceFile:
    if path is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise ReportgenError("'-' reads a table from standard input, but nothing is piped in.")
        return store(name, spooled(sys.stdin.buffer, cleanup), cleanup, temporary=True)
    if path.is_dir():
        return latest_version(path, name, cleanup)
    if not path.is_file():  # a pipe can be read only once
        with path.open("rb") as stream:
            return store(name, spooled(stream, cleanup), cleanup, temporary=True)
    return store(name, path.absolute(), cleanup, temporary=False)


def _open(stored: SourceFile, encoding: str | None, cleanup: ExitStack, joins: bool) -> list[OpenFile]:
    magic = stored.head(SIGNATURE_BYTES)
    container = container_of(magic)
    if not container and not magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY")):
        refuse_foreign_file(stored.name, magic)
        stored = as_utf8(stored, encoding, cleanup)
        head = head_text(stored)
        part: JsonLines | LoadedFile | Delimited
        if is_json(stored.name, head):
            part = open_json(stored, head)
        else:
            part = open_arff(stored) if is_arff(head) else open_delimited(stored, head)
        return [OpenFile(part, notes=part.notes)]
    stored = seekable(stored, cleanup)
    unused = (f"--encoding does not apply to {stored.name}, which is no text file.",) if encoding else ()
    if container:
        return [OpenFile(open_columnar(stored, container, joins=joins), notes=unused)]
    kind = "numpy" if magic.startswith(b"\x93") else archive_kind(stored.path)
    if kind in ("numpy", "inspect"):
        part = open_numpy(stored, _stem(stored.name)) if kind == "numpy" else open_inspect_archive(stored)
        return [OpenFile(part, notes=(*unused, *part.notes))]
    sheets = open_workbook(stored)
    return [
        OpenFile(sheet, None, (*unused, *sheet.notes), {SHEET: title} if len(sheets) > 1 else {})
        for title, sheet in sheets.items()
    ]
