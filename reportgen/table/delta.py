"""The files that make up a Delta Lake table now. Its folder also keeps those that earlier versions held."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from reportgen.errors import ReportgenError
from reportgen.wording import printable

LOG = "_delta_log"
_MAPPING = "delta.columnMapping.mode"


def delta_root(folder: Path) -> Path | None:
    """The table that this folder is, or is a partition of."""
    folder = folder.resolve()
    while not (folder / LOG).is_dir():
        if "=" not in folder.name:
            return None
        folder = folder.parent
    return folder


def live_files(root: Path, folder: Path, present: list[Path]) -> list[Path]:
    """Those under `folder` that the log adds and does not remove again. `present` is what lies there."""
    actions, is_whole = _log(root)
    live: dict[Path, dict[str, Any] | None] = {}
    try:
        for action in actions:
            if removed := action.get("remove"):
                path = root / unquote(removed["path"])
                # A file is added anew, in either order, when rows of it are marked as deleted.
                if (live.get(path) or {}).get("deletionVector") == removed.get("deletionVector"):
                    live[path] = None
            if added := action.get("add"):
                live[root / unquote(added["path"])] = added
            if dict((action.get("metaData") or {}).get("configuration") or {}).get(_MAPPING, "none") != "none":
                raise _refusal(root, "whose columns are stored under other names")
            if action.get("sidecar"):
                raise _refusal(root, "whose log has sidecar files")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _refusal(root, "whose log is damaged") from error
    here = folder.resolve()
    found = {path: added for path, added in live.items() if added and (here == root or path.is_relative_to(here))}
    if any(added.get("deletionVector") for added in found.values()):
        raise _refusal(root, "that marks deleted rows with deletion vectors")
    if not is_whole and any(here / file.relative_to(folder) not in live for file in present):
        raise _refusal(root, "whose log is incomplete")
    if not all(path.is_file() and path.resolve().is_relative_to(root) for path in found):
        raise _refusal(root, "whose files are not all in its folder")
    return sorted(folder / path.relative_to(here) for path in found)


def _log(root: Path) -> tuple[Iterator[dict[str, Any]], bool]:
    """The last checkpoint's actions, then those of later commits; and whether no version is lacking."""
    import pyarrow.parquet

    files = sorted((root / LOG).iterdir())
    checkpoints = [file for file in files if re.fullmatch(r"[0-9]{20}\.checkpoint.*\.parquet", file.name)]
    start = int(checkpoints[-1].name[:20]) if checkpoints else -1
    commits = [file for file in files if re.fullmatch(r"[0-9]{20}\.json", file.name) and int(file.stem) > start]

    def actions() -> Iterator[dict[str, Any]]:
        for file in checkpoints:
            if int(file.name[:20]) == start:
                wanted = ["add.path", "add.deletionVector", "metaData.configuration", "sidecar.path"]
                yield from pyarrow.parquet.ParquetFile(file).read(wanted).to_pylist()
        for file in commits:
            yield from map(json.loads, filter(bytes.strip, file.read_bytes().splitlines()))

    return actions(), bool(checkpoints or commits) and (not commits or int(commits[-1].stem) == start + len(commits))


def _refusal(root: Path, why: str) -> ReportgenError:
    return ReportgenError(
        f"{printable(root.name)} is a Delta Lake table {why}, which reportgen cannot read. Export it to plain "
        "Parquet, or in Python pass deltalake.DeltaTable(path).to_pyarrow_table()."
    )
