"""Rendering in a second process, which imports matplotlib while the first reads and counts.

That takes a quarter off a small report. A thread would not, since imports hold the interpreter's lock.
"""

import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from reportgen.errors import ReportgenError


@contextmanager
def renderer_for(outputs: Sequence[str]) -> Iterator[Callable[..., dict[Path, bytes]] | None]:
    """What stands in for `render_files`, or None where a second process would not pay or not be safe."""
    extensions = {Path(each).suffix.lower() for each in outputs} or {".html"}
    # Only Linux forks safely, and only before NumPy has started its threads.
    can_fork = sys.platform == "linux" and "numpy" not in sys.modules and len(os.sched_getaffinity(0)) > 1
    if not can_fork or not extensions & {".html", ".pdf"}:
        yield None
        return
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, ours, ".pdf" in extensions), daemon=True)
    process.start()
    theirs.close()

    def render(*arguments: Any) -> dict[Path, bytes]:
        try:
            ours.send(arguments)
            answer = ours.recv()
        except (EOFError, OSError) as error:
            raise ReportgenError("The process that draws the report was killed, perhaps for lack of memory.") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    try:
        yield render
    finally:
        process.kill()
        process.join()
        ours.close()


def _serve(connection: Connection, other_end: Connection, pdf: bool) -> None:
    other_end.close()  # so that the first process's death ends this one
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)  # the first process answers those
    with suppress(Exception):  # a failure shows again where the module is used
        for module in ("render.formats", "render.templating", "render.charts.catalogue"):
            import_module(f"reportgen.{module}")
        if pdf:
            import_module("reportgen.render.pdf").require_pango()
    with suppress(EOFError, OSError):
        arguments = connection.recv()
        try:
            answer = import_module("reportgen.render.formats").render_files(*arguments)
        except ReportgenError as error:
            answer = error
        except Exception:
            answer = RuntimeError(f"Rendering failed.\n{traceback.format_exc()}")
        connection.send(answer)
