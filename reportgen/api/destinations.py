"""Where reports go."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from reportgen.errors import ReportgenError


def dated(paths: Iterable[str | os.PathLike[str]], created: str) -> list[Path]:
    """With `{date}` as the day of the run, in UTC."""
    return list(dict.fromkeys(Path(os.fspath(path).replace("{date}", created[:10])).expanduser() for path in paths))


def refuse_overwriting(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    for output in outputs:
        with suppress(OSError):
            if any(output.samefile(each) for each in inputs):
                raise ReportgenError(f"{output} is an input of this run, and would be lost. Choose another output.")
