"""What a command owes to whatever started it: a true exit code, and nothing left behind when it is stopped."""

import ctypes
import errno
import glob
import io
import os
import signal
import sys
from pathlib import Path
from typing import Any, TextIO

from reportgen.errors import ReportgenError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


class _Forgiving:
    """A standard stream that notes a failure to write, and from then on discards what it is given."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or Path(os.devnull).open("w")  # noqa: SIM115
        self.failure: OSError | None = None
        if isinstance(self._stream, io.TextIOWrapper):
            self._stream.reconfigure(errors="replace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self.failure = error
            # Python flushes once more as it exits, and would turn that failure into exit code 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)


def forgive_closed_streams() -> None:
    """A summary or message that no one can read changes no exit code."""
    sys.stdout, sys.stderr = _Forgiving(sys.stdout), _Forgiving(sys.stderr)


def print_product(text: str) -> None:
    """For text that is all that a command makes, so that losing it is an error. A reader may still stop early."""
    print(text)
    failure = getattr(sys.stdout, "failure", None)
    if failure and failure.errno != errno.EPIPE:
        raise ReportgenError(f"Cannot write to standard output: {failure.strerror}.")


def with_wildcards_expanded(paths: list[str]) -> list[str]:
    """What a Unix shell does with `part-*.csv`, and the shells of Windows leave to each program."""
    matches = ([] if os.path.lexists(path) else sorted(glob.glob(path)) for path in paths)  # noqa: PTH207
    return [each for path, found in zip(paths, matches, strict=True) for each in found or [path]]


def reuse_freed_memory() -> None:
    """By default glibc hands every large array back to the kernel, which then zeroes the next one page by page.

    One heap for all threads lets each use what another has freed. This takes an eighth off ten million rows.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for parameter, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 128 << 20)):
            mallopt(parameter, value)


def unwind_when_stopped() -> None:
    """By default these signals end Python at once, with its temporary files and worker processes still there."""

    def unwind(number: int, _: object) -> None:
        if not isinstance(sys.exception(), SystemExit):  # `timeout` signals twice; the clean-up must go on
            sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, unwind)
