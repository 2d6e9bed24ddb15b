"""Progress on standard error, on a terminal only."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.api.sources import Progress


class _StatusLine(Progress):
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.rows_seen = 0

    def rows(self, more: int) -> None:
        self.rows_seen += more
        rate = self.rows_seen / (time.monotonic() - self.started)
        self.show(f"Counting: {self.rows_seen:,} rows over all passes, {rate:,.0f} rows/s")

    def fits(self, done: int, total: int) -> None:
        self.show(f"Fitting baseline models: {done} of {total} fits")

    def show(self, text: str) -> None:
        print(f"\r{text:<76}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def progress_on_terminal(quiet: bool) -> Iterator[Progress]:
    if quiet or not sys.stderr.isatty():
        yield Progress()
        return
    line = _StatusLine()
    try:
        yield line
    finally:
        line.show("")
