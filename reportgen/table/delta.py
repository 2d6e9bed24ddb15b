"""A Delta Lake table, whose folder also keeps the files of earlier versions."""

from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.source_file import SourceFile, scratch_file

_LOG = "_delta_log"


def is_delta(folder: Path, name: str) -> bool:
    """Refuses a partition of such a table, in which current and replaced files lie side by side."""
    root = folder.resolve()
    while "=" in root.name and not (root / _LOG).is_dir():
        root = root.parent
    if root != folder.resolve() and (root / _LOG).is_dir():
        raise ReportgenError(f"{name} is part of a Delta Lake table. Name the table's folder, and pick with --where.")
    return (root / _LOG).is_dir()


def latest_version(folder: Path, name: str, cleanup: ExitStack) -> SourceFile:
    """The table's rows in a temporary Arrow stream. Its checksum is that of the latest commit."""
    try:
        from deltalake import DeltaTable, QueryBuilder
    except ImportError as error:
        raise ReportgenError(f"{name} is a Delta Lake table. To read it, run: pip install deltalake") from error
    path = scratch_file(cleanup)
    try:
        table = DeltaTable(folder.resolve())
        query = QueryBuilder().register("latest", table)
        query.execute("SET datafusion.execution.target_partitions = 1").read_all()  # the same order in every run
        batches = pa.RecordBatchReader.from_stream(query.execute("SELECT * FROM latest"))
        with pa.ipc.new_stream(str(path), batches.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as copy:
            for batch in batches:
                copy.write_batch(batch)
    except Exception as error:  # deltalake raises plain exceptions too
        reason = " ".join(str(error).split())[:300]
        raise ReportgenError(f"Cannot read the Delta Lake table {name} ({reason}). Repair it, or export it.") from error
    return SourceFile(name, folder / _LOG / f"{table.version():020}.json", path, temporary=True)
