"""What a result may hold. Reports travel, so nobody is named in one unless an option asks for that column."""

import re
from collections.abc import Collection
from pathlib import PurePath, PureWindowsPath
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from reportgen.result.document import D
from reportgen.result.input import RowReference

FEWEST_TO_NAME = 30  # rows of a scanned group. A smaller one is too small to judge, and may be one person's
_MOST_WORDS = 6  # in the name of a category


def is_personal(values: Collection[str]) -> bool:
    """Whether a column's values are e-mail addresses or free text, rather than the names of groups."""
    return any(re.search(r"\w@\w", value) or len(value.split()) > _MOST_WORDS for value in values)


def recorded(path: str) -> str:
    """An absolute path as its last name, and an address without its password."""
    if "://" in path:
        return re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", path)
    kind = PureWindowsPath if PureWindowsPath(path).drive else PurePath
    return (kind(path).name or ".") if kind(path).is_absolute() or path.startswith("~") else path


def without_private_cells(result: D) -> D:
    """With each cited row as its place and the cells that --show asks for, whichever stage cited it."""
    ids = result.input.columns.get("id", ())

    def cleaned(value: Any) -> Any:
        if isinstance(value, RowReference):
            shown = {name: cell for name, cell in value.shown.items() if name in result.input.shown}
            return RowReference(value.place, value.id if ids and ids[0] in result.input.shown else None, shown)
        if isinstance(value, Struct):
            return replace(value, **{name: cleaned(each) for name, each in asdict(value).items()})
        if isinstance(value, dict):
            return {name: cleaned(each) for name, each in value.items()}
        is_nested = isinstance(value, tuple) and value and isinstance(value[0], Struct)
        return tuple(map(cleaned, value)) if is_nested else value

    return replace(result, models=cleaned(result.models), dataset=cleaned(result.dataset))
