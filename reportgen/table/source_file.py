"""A file's bytes, whether it is compressed, in another encoding or arrives through a pipe."""

import codecs
import hashlib
import io
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Literal

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.part import Chunk, Frame, prefixed

_STREAMED = {b"\x1f\x8b": "gzip", b"BZh[1-9]1AY": "bz2", b"[(]\xb5/\xfd": "zstd", b'\x04"M\x18': "lz4"}


@dataclass(frozen=True)
class SourceFile:
    name: str
    original: Path  # the bytes as they were handed over
    path: Path  # the same, or a temporary copy that Arrow can stream
    compression: str | None = None
    temporary: bool = False

    def open(self) -> pa.NativeFile:
        return pa.input_stream(pa.OSFile(bytes(self.path)), compression=self.compression)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        try:
            with reading(self.name), io.TextIOWrapper(self.open(), encoding="utf-8-sig", newline="") as text:
                yield text
        except UnicodeDecodeError as error:
            raise self.undecodable() from error

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while block := stream.read(1 << 20):
                yield block

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def undecodable(self) -> ReportgenError:
        with io.TextIOWrapper(self.open(), encoding="utf-8", errors="replace") as lines:
            number = next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
        return ReportgenError(
            f"{self.name}, line {number}: this is not UTF-8 text. If it is a table in another encoding, "
            "name it, such as --encoding cp1252 or --encoding utf-16."
        )


class FilePart:
    """What the parts that are files have in common."""

    stored: SourceFile
    notes: tuple[str, ...] = ()  # what was assumed in reading it
    untyped: Literal["delimited", "json"] | None = None  # where a cell is text whatever it holds
    unit: str = "line"  # what the rows' numbers count

    @property
    def name(self) -> str:
        return self.stored.name

    def places(self, rows: np.ndarray) -> pa.Array:
        return prefixed(f"{self.unit} ", rows)

    def digest(self) -> str:
        digest = hashlib.sha256()
        with reading(self.name), self.stored.original.open("rb") as file:
            # Large blocks, because this runs in a thread and every block waits for the interpreter lock.
            while block := file.read(1 << 23):
                digest.update(block)
        return digest.hexdigest()


@dataclass(frozen=True)
class LoadedFile(FilePart):
    """A file of a format that is read whole."""

    stored: SourceFile
    cells: pa.Table
    rows: np.ndarray  # the number of each
    unit: str = "row"
    notes: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells.column_names)

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        for chunk in Frame(self.name, self.cells).chunks(columns, keep_blank):
            yield Chunk(chunk.cells, self.rows[chunk.rows])


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns what the system, a decompressor or Arrow has against a file into a message."""
    try:
        yield
    except (OSError, EOFError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        if isinstance(error, OSError) and error.errno:
            raise ReportgenError(f"Cannot read {name}: {error.strerror}.") from error
        if isinstance(error, pa.ArrowNotImplementedError):
            raise ReportgenError(
                f"Cannot read {name}: it has a column of a type that Arrow does not support ({str(error)[:200]}). "
                "Export it without that column, or as CSV."
            ) from error
        raise ReportgenError(
            f"Cannot read {name}: it seems damaged or truncated ({str(error).strip()[:200]}). Export it again."
        ) from error


def scratch_file(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-")), "copy")


def spooled(stream: IO[bytes] | io.BufferedIOBase, cleanup: ExitStack) -> Path:
    path = scratch_file(cleanup)
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy, 1 << 20)
    return path


def store(name: str, path: Path, cleanup: ExitStack, *, temporary: bool) -> SourceFile:
    stored = SourceFile(name, path, path, temporary=temporary)
    with path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith(b"\xfd7zXZ"):
        with lzma.open(path) as stream:
            return replace(stored, path=spooled(stream, cleanup), temporary=True)
    if magic.startswith(b"PK\x03\x04") and not archive_kind(path):
        return _unzipped(stored, cleanup)
    return replace(stored, compression=next((kind for mark, kind in _STREAMED.items() if re.match(mark, magic)), None))


def seekable(stored: SourceFile, cleanup: ExitStack) -> SourceFile:
    """Without its compression, for a format that is not read from front to back."""
    if not stored.compression:
        return stored
    with stored.open() as stream:
        return replace(stored, path=spooled(stream, cleanup), compression=None, temporary=True)


def archive_kind(path: Path) -> Literal["workbook", "numpy", "inspect"] | None:
    """The format of a zip file that is more than a packed table."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        members = set(archive.namelist())
    if members & {"[Content_Types].xml", "content.xml"}:
        return "workbook"
    if members & {"header.json", "_journal/start.json"}:
        return "inspect"
    return "numpy" if all(name.endswith(".npy") for name in members) else None


def _unzipped(stored: SourceFile, cleanup: ExitStack) -> SourceFile:
    with zipfile.ZipFile(stored.path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise ReportgenError(f"{stored.name} holds {len(members)} files. Unpack it and name the one to read.")
        try:
            with archive.open(members[0]) as stream:
                return replace(stored, path=spooled(stream, cleanup), temporary=True)
        except RuntimeError as error:  # a password, or an unusual compression
            raise ReportgenError(f"Cannot unpack {stored.name} ({error}). Unpack it first.") from error


def as_utf8(stored: SourceFile, encoding: str | None, cleanup: ExitStack) -> SourceFile:
    try:
        if encoding is None or codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            return stored
        path = scratch_file(cleanup)
        with (
            stored.open() as stream,
            io.TextIOWrapper(stream, encoding=encoding, newline="") as text,
            path.open("w", encoding="utf-8", newline="") as copy,
        ):
            shutil.copyfileobj(text, copy)
    except LookupError as error:
        raise ReportgenError(f"--encoding: '{encoding}' is no text encoding. Try cp1252 or utf-16.") from error
    except UnicodeError as error:
        raise ReportgenError(f"{stored.name} is not {encoding} text ({error}). Try another --encoding.") from error
    return replace(stored, path=path, compression=None, temporary=True)
