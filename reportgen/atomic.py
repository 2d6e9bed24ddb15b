"""Writing files so that a reader sees the old content or the new, and never a part."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reportgen.errors import ReportgenError


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Stage every file beside its target, and move them into place only when all are on disk."""
    staged: dict[Path, Path] = {}
    path = None
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise ReportgenError(f"Cannot write {path}: it is a folder. Give a file name.")
            # Replacing a link would leave the file that it points to out of date.
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".reportgen-{secrets.token_hex(8)}.tmp")
            staged[draft] = target
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for draft, path in staged.items():
            draft.replace(path)
    except OSError as error:
        raise ReportgenError(f"Cannot write {path}: {error.strerror}. Fix that or choose another place.") from error
    finally:
        for draft in staged:
            with suppress(OSError):
                draft.unlink()
