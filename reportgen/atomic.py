"""Writing files so that a reader sees the old content or the new, and never a part."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from reportgen.errors import ReportgenError

Content = bytes | Callable[[IO[bytes]], None]  # or what streams it into a file


def write_files(contents: Mapping[Path, Content]) -> None:
    """Stage every file beside its target, and move them into place only when all are on disk."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            earlier = replaced_file(path)
            with _writing(path):
                # Replacing a link would leave the file that it points to out of date.
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = target.with_name(f".reportgen-{secrets.token_hex(8)}.tmp")
                staged[draft] = target
                _write_draft(draft, content, earlier)
        for draft, target in staged.items():
            with _writing(target):
                draft.replace(target)
    finally:
        for draft in staged:
            with suppress(OSError):
                draft.unlink()


def replaced_file(path: Path) -> os.stat_result | None:
    """The file that writing to this path would replace, if any. Refuses a path that cannot be a file."""
    with _writing(path):
        try:
            found = path.stat()
        except FileNotFoundError:
            return None
    if not stat.S_ISREG(found.st_mode):
        kind = "a folder" if stat.S_ISDIR(found.st_mode) else "a device or pipe"
        raise ReportgenError(f"Cannot write {path}: it is {kind}. Give a file name.")
    return found


def _write_draft(draft: Path, content: Content, earlier: os.stat_result | None) -> None:
    """Who may read a report stays as it was, and no one else can open the draft in the meantime."""
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if earlier else 0o666)) as file:
        if callable(content):
            content(file)
        else:
            file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if earlier is None:
        return
    if os.name == "posix":
        with suppress(OSError):  # a member may keep the group, and only root the owner
            shutil.chown(draft, group=earlier.st_gid)
            shutil.chown(draft, user=earlier.st_uid)
    with suppress(OSError):  # some mounted stores have no modes
        draft.chmod(stat.S_IMODE(earlier.st_mode))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", error)
        raise ReportgenError(f"Cannot write {path}: {problem}. Fix that or choose another place.") from error
