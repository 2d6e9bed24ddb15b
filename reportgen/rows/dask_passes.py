"""The same passes on Dask: a task for each part, or for several small ones, and the tallies merged as a tree."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import starmap
from operator import itemgetter
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.privacy import recorded
from reportgen.rows.cell_reader import CellReader
from reportgen.rows.decode import Decoded, Decoder, Subset, batches
from reportgen.rows.encoding import Encoding
from reportgen.rows.passes import Progress, added, scanned
from reportgen.rows.predictions import Batch, T
from reportgen.rows.survey import Surveys, survey
from reportgen.table.frames import Partition, to_frame
from reportgen.table.part import Chunk
from reportgen.table.source_file import FilePart
from reportgen.table.table import Table
from reportgen.table.workbook import Sheet

try:
    import cloudpickle
    import dask
    import distributed
except ImportError as error:
    raise ReportgenError("Counting on a cluster needs Dask: pip install 'dask[dataframe,distributed]'") from error

WAIT_SECONDS = 10
MERGE_WIDTH = 4
TASK_BYTES = 16 << 20  # below this, a task costs more to schedule than to run
FEWEST_TASKS = 16

# Takes a table of a few parts; returns a tally, or None, and the number of rows gone through.
Job = Callable[[Table], tuple[Any, int]]


def _over_batches(
    decoder: Decoder, only: Subset | None, tally: Callable[[Subset, Decoded, CellReader], T | None], table: Table
) -> tuple[T | None, int]:
    total, rows = None, 0
    for chunk in batches(table.chunks(decoder.reading.columns), decoder.reading):
        total, rows = added([total, *starmap(tally, decoder.subsets(chunk, only))]), rows + len(chunk.rows)
    return total, rows


def _count(encoding: Encoding, count: Callable[[Batch], T], subset: Subset, rows: Decoded, _: CellReader) -> T | None:
    return added(map(count, encoding.batches(rows, subset)))


def _scan(columns: Sequence[str], count: Callable[[Chunk], T], table: Table) -> tuple[T | None, int]:
    return scanned(table, columns, count), 0


def _digest(table: Table) -> tuple[list[str], int]:
    return [member.part.digest() for member in table.members], 0


class _Opaque:
    """Dask would otherwise take every record apart in search of other tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _shares(table: Table) -> Iterator[tuple[Table, Any]]:
    """Each task's parts, with the partition that Dask is to compute for it, if any."""
    members = table.members
    size = sum(member.part.stored.path.stat().st_size for member in members if isinstance(member.part, FilePart))
    step = max(1, min(TASK_BYTES * len(members) // size, len(members) // FEWEST_TASKS)) if size else 1
    for at in range(0, len(members), step):
        share, part = members[at : at + step], members[at].part
        if isinstance(part, Partition):
            share = (replace(members[at], part=replace(part, delayed=None)),)
        yield replace(table, members=share, paths=()), part.delayed if isinstance(part, Partition) else None


def _on_part(job: _Opaque, share: _Opaque, partition: Any) -> tuple[Any, int]:
    table = share.content
    if partition is not None:
        (member,) = table.members
        table = replace(table, members=(replace(member, part=to_frame(partition, member.part.name)),))
    return pickle.loads(job.content)(table)


class DaskPasses:
    """Each pass reads the parts again, so that a lost worker loses nothing but its work in hand."""

    def __init__(self, table: Table, scheduler: str | None, cleanup: ExitStack, progress: Progress | None) -> None:
        _check(table, scheduler)
        self._table, self._progress = table, progress or (lambda rows: None)
        self._client = _connect(scheduler, len(table.members), cleanup) if scheduler else None

    def scan(self, table: Table, columns: Sequence[str], count: Callable[[Chunk], T]) -> T | None:
        self._table = table
        return self._run(partial(_scan, columns, count))

    def survey(self, table: Table, decoder: Decoder) -> Surveys | None:
        self._table = table
        return self._run(partial(_over_batches, decoder, None, survey))

    def reduce(self, subset: Subset, encoding: Encoding, count: Callable[[Batch], T]) -> T | None:
        return self._run(partial(_over_batches, encoding.decoder, subset, partial(_count, encoding, count)))

    def digests(self) -> list[str]:
        return self._run(_digest)

    def _run(self, job: Job) -> Any:
        # The job may hold large arrays, so it travels once and not with every task.
        # As bytes: its caches fill as it runs, and a worker cannot pickle it for another meanwhile.
        shared = dask.delayed(_Opaque(cloudpickle.dumps(job)), name=f"job-{os.urandom(8).hex()}", traverse=False)
        leaves = [dask.delayed(_on_part)(shared, _Opaque(share), frame) for share, frame in _shares(self._table)]
        sizes = [dask.delayed(itemgetter(1))(leaf) for leaf in leaves]
        level = [dask.delayed(itemgetter(0))(leaf) for leaf in leaves]
        while len(level) > 1:
            level = [dask.delayed(added)(level[at : at + MERGE_WIDTH]) for at in range(0, len(level), MERGE_WIDTH)]
        if self._client is None:  # a Dask frame, on whichever scheduler its owner has set up
            total, *rows = dask.compute(level[0], *sizes)
            self._progress(sum(rows))
            return total
        try:
            total, *futures = self._client.compute([level[0], *sizes])
            for future in distributed.as_completed(futures, loop=self._client.loop):
                self._progress(future.result())
            return total.result()
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise ReportgenError(
                f"The cluster could not finish: {error} Check the workers' logs and memory, or use smaller parts."
            ) from error


def _check(table: Table, scheduler: str | None) -> None:
    if table.joins:
        raise ReportgenError("--join needs both tables in one process, so it cannot run on Dask. Join them beforehand.")
    for part in (member.part for member in table.members):
        if isinstance(part, Partition):
            continue
        if not isinstance(part, FilePart) or isinstance(part, Sheet):
            raise ReportgenError(
                f"--scheduler reads CSV, Parquet or JSON Lines parts, or a Dask frame; {part.name} is already in "
                "memory. Leave the option out."
            )
        if part.stored.temporary and scheduler != "local":
            raise ReportgenError(
                f"--scheduler: {part.name} is read through a temporary copy, which the workers cannot see. "
                "Save it as a UTF-8 or Parquet file where they can, or use --scheduler local."
            )


def _connect(scheduler: str, parts: int, cleanup: ExitStack) -> Any:
    if scheduler == "local":
        cluster = distributed.LocalCluster(
            n_workers=min(parts, dask.system.CPU_COUNT),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # the port of its health check, which cannot be turned off
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        return cleanup.enter_context(distributed.Client(cleanup.enter_context(cluster), set_as_default=False))
    try:
        distributed.comm.get_address_host_port(scheduler)  # a client with a malformed address hangs as it closes
        client = cleanup.enter_context(distributed.Client(scheduler, timeout=WAIT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        raise ReportgenError(
            f"--scheduler: cannot reach a Dask scheduler at '{recorded(scheduler)}' ({error}). "
            "Give its address, such as tcp://127.0.0.1:8786, or use --scheduler local."
        ) from error
    try:
        client.wait_for_workers(1, timeout=6 * WAIT_SECONDS)
    except TimeoutError as error:
        raise ReportgenError(f"--scheduler: {scheduler} has no workers. Start some, then run again.") from error
    return client
