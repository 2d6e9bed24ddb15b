"""Where reports go."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from reportgen.api.sources import Source
from reportgen.atomic import replaced_file
from reportgen.errors import ReportgenError
from reportgen.options.groups import Options
from reportgen.options.parse import typed_path
from reportgen.table.arrays import library_of
from reportgen.table.writing import ROW_FORMATS


def dated(paths: Iterable[str | os.PathLike[str]], created: str) -> list[Path]:
    """With `{date}` as the day of the run, in UTC."""
    return list(dict.fromkeys(typed_path(os.fspath(path).replace("{date}", created[:10])) for path in paths))


def refuse_overwriting(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Also refuses what cannot be a file, before the work that would be lost."""
    for output in filter(replaced_file, outputs):
        with suppress(OSError):
            if any(output.samefile(each) for each in inputs):
                raise ReportgenError(f"{output} is an input of this run, and would be lost. Choose another output.")


def holds_rows(path: Path) -> bool:
    return path.suffix.lower() in ROW_FORMATS


def check_rows_outputs(outputs: Sequence[Path], options: Options, source: Source, *, from_command: bool) -> None:
    """From Python, a sample may also be saved afterwards."""
    if not any(map(holds_rows, outputs)):
        if options.output.sample and from_command:
            raise ReportgenError("--sample needs a file for its rows. Add -o to-label.csv.")
        return
    if options.columns.no_labels and not options.output.sample:
        raise ReportgenError("Without labels, no row is right or wrong. To draw rows to label, add --sample N.")
    if not options.output.sample and (options.scale.scheduler or library_of(source.given).startswith("dask")):
        raise ReportgenError(
            "The rows are written in their order by one process, so that cannot be done on Dask. Run without it."
        )
