"""Passes over the rows in this process. The input is parsed once; later passes go over the decoded batches."""

import copy
import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Thread
from typing import IO, Any, Protocol, Self

import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.record import Layout
from reportgen.rows.decode import Decoded, batches, decode
from reportgen.rows.meaning import Meaning
from reportgen.rows.predictions import Batch, T
from reportgen.rows.survey import Survey, survey
from reportgen.table.part import Chunk
from reportgen.table.table import Table

MEMORY_BYTES = 128 << 20
COUNTING_THREADS = 2  # each holds a batch and its temporaries, so more would raise the peak memory

Progress = Callable[[int], None]
Scan = Callable[[Table, Sequence[str], Callable[[Chunk], Any]], Any]


class Passes(Protocol):
    def survey(self, table: Table, layout: Layout) -> Survey | None:
        """None if there are no rows."""

    def reduce(self, meaning: Meaning, count: Callable[[Batch], T]) -> T | None:
        """Over the rows of the latest survey."""

    def scan(self, table: Table, columns: Sequence[str], count: Callable[[Chunk], T]) -> T | None:
        """Over the raw cells of a few columns."""

    def beside(self) -> Self:
        """For other rows of the same files."""

    def digests(self) -> list[str]: ...


def added(tallies: Iterable[T | None]) -> T | None:
    total = None
    for tally in tallies:
        total = tally if total is None else total if tally is None else total + tally
    return total


def scanned(table: Table, columns: Sequence[str], count: Callable[[Chunk], T]) -> T | None:
    return added(count(chunk) for chunk in table.chunks(columns) if len(chunk.rows))


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Parses the next batch on another core while this one is decoded."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while chunk := coming.result():
            coming = reader.submit(next, chunks, None)
            yield chunk


class LocalPasses:
    """Keeps the batches in memory up to a budget, and the rest in a temporary file."""

    def __init__(self, table: Table, cleanup: ExitStack, progress: Progress | None) -> None:
        self._cleanup, self._progress = cleanup, progress or (lambda rows: None)
        self._held: list[Decoded] = []
        self._spill: IO[bytes] | None = None
        self._offsets: list[int] = []
        self._digests: Future[list[str]] = Future()
        # A daemon, so that an error or Ctrl-C need not wait for a large file's hash.
        Thread(target=self._hash, args=(table,), daemon=True).start()

    def _hash(self, table: Table) -> None:
        try:
            self._digests.set_result([member.part.digest() for member in table.all_members])
        except Exception as error:
            self._digests.set_exception(error)

    def digests(self) -> list[str]:
        return self._digests.result()

    def scan(self, table: Table, columns: Sequence[str], count: Callable[[Chunk], T]) -> T | None:
        return scanned(table, columns, count)

    def beside(self) -> Self:
        other = copy.copy(self)
        other._held, other._spill, other._offsets = [], None, []
        return other

    def survey(self, table: Table, layout: Layout) -> Survey | None:
        self._held, self._offsets = [], []
        total, size = None, 0
        for chunk in _read_ahead(batches(table.chunks(layout.columns), layout)):
            checked = decode(chunk, layout)
            total = added([total, survey(checked, layout)])
            if (size := size + checked.rows.nbytes) <= MEMORY_BYTES:
                self._held.append(checked.rows)
            else:
                self._write(checked.rows)
            self._progress(len(chunk.rows))
        pa.default_memory_pool().release_unused()
        return total

    def _write(self, rows: Decoded) -> None:
        try:
            self._spill = self._spill or self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._offsets.append(self._spill.seek(0, 2))
            pickle.dump(rows, self._spill, protocol=5)
            self._spill.flush()
        except OSError as error:
            raise ReportgenError(
                f"Cannot keep the rows in a temporary file: {error.strerror}. Set TMPDIR to a folder with more room."
            ) from error

    def _decoded(self) -> Iterator[Decoded]:
        yield from self._held
        if self._spill:
            for offset in self._offsets:
                self._spill.seek(offset)
                yield pickle.load(self._spill)

    def reduce(self, meaning: Meaning, count: Callable[[Batch], T]) -> T | None:
        def tallies() -> Iterator[T]:
            counting: deque[Future[T]] = deque()
            with ThreadPoolExecutor(COUNTING_THREADS) as pool:
                for rows in self._decoded():
                    for batch in meaning.batches(rows):
                        counting.append(pool.submit(count, batch))
                        if len(counting) == COUNTING_THREADS:
                            yield counting.popleft().result()
                    self._progress(len(rows))
                while counting:
                    yield counting.popleft().result()

        return added(tallies())
