"""Passes over the rows in this process. The input is parsed once; later passes go over the decoded batches."""

import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Thread
from typing import IO, Protocol

import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.rows.decode import Decoded, Decoder, Subset, batches
from reportgen.rows.encoding import Encoding
from reportgen.rows.predictions import Batch, T
from reportgen.rows.survey import Surveys, survey
from reportgen.table.part import Chunk
from reportgen.table.table import Table

MEMORY_BYTES = 128 << 20
COUNTING_THREADS = 2  # each holds a batch and its temporaries, so more would raise the peak memory

Progress = Callable[[int], None]


class Passes(Protocol):
    def scan(self, table: Table, columns: Sequence[str], count: Callable[[Chunk], T]) -> T | None:
        """Over the raw cells of a few columns."""

    def survey(self, table: Table, decoder: Decoder) -> Surveys | None:
        """None if there are no rows."""

    def reduce(self, subset: Subset, encoding: Encoding, count: Callable[[Batch], T]) -> T | None:
        """Over rows of the latest survey."""

    def digests(self) -> list[str]: ...


def added(tallies: Iterable[T | None]) -> T | None:
    total = None
    for tally in tallies:
        total = tally if total is None else total if tally is None else total + tally
    return total


def scanned(table: Table, columns: Sequence[str], count: Callable[[Chunk], T]) -> T | None:
    return added(count(chunk) for chunk in table.chunks(columns) if len(chunk.rows))


def read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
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
        self._kept: list[tuple[Subset, Decoded | int]] = []  # a batch, or where it is in the file
        self._spill: IO[bytes] | None = None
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

    def survey(self, table: Table, decoder: Decoder) -> Surveys | None:
        self._kept, total, size = [], None, 0
        for chunk in read_ahead(batches(table.chunks(decoder.reading.columns), decoder.reading)):
            for subset, rows, reader in decoder.subsets(chunk):
                total = added([total, survey(subset, rows, reader)])
                size += rows.nbytes
                self._kept.append((subset, rows if size <= MEMORY_BYTES else self._write(rows)))
                del reader  # or its raw cells would stay in memory beside the next batch's
            self._progress(len(chunk.rows))
        pa.default_memory_pool().release_unused()
        return total

    def _write(self, rows: Decoded) -> int:
        try:
            self._spill = self._spill or self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            offset = self._spill.seek(0, 2)
            pickle.dump(rows, self._spill, protocol=5)
            self._spill.flush()
        except OSError as error:
            raise ReportgenError(
                f"Cannot keep the rows in a temporary file: {error.strerror}. Set TMPDIR to a folder with more room."
            ) from error
        return offset

    def _decoded(self, subset: Subset) -> Iterator[Decoded]:
        for rows in (rows for own, rows in self._kept if own == subset):
            if isinstance(rows, Decoded):
                yield rows
            elif self._spill:
                self._spill.seek(rows)
                yield pickle.load(self._spill)

    def reduce(self, subset: Subset, encoding: Encoding, count: Callable[[Batch], T]) -> T | None:
        def tallies() -> Iterator[T]:
            counting: deque[Future[T]] = deque()
            with ThreadPoolExecutor(COUNTING_THREADS) as pool:
                for rows in self._decoded(subset):
                    for batch in encoding.batches(rows, subset):
                        counting.append(pool.submit(count, batch))
                        if len(counting) == COUNTING_THREADS:
                            yield counting.popleft().result()
                    self._progress(len(rows))
                while counting:
                    yield counting.popleft().result()

        return added(tallies())
