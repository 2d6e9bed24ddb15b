"""Options as a short, commented config file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from reportgen.options.parse import DECLARED

_WIDEST = 100


def config_text(reading: Mapping[str, Any], others: Mapping[str, Any], folder: Path | None) -> str:
    """Paths are written relative to the config's folder. Without one they are unknown, and become comments."""
    rest = {name: value for name, value in others.items() if name not in reading and name in DECLARED}
    sections = {
        "What the table means. A table that no longer fits this is refused.": reading,
        "The run's other options.": rest,
    }
    lines = ["# Use with: reportgen build DATA --config THIS_FILE"]
    for title, settings in sections.items():
        lines += ["", f"# {title}"] * bool(settings)
        lines += [_line(name, value, folder) for name, value in settings.items() if name in DECLARED]
    if not {"gate", "fail_on"} & rest.keys():
        lines += [
            "",
            "# A gate makes this a job, whose exit code says whether the model passed.",
            '# gate = ["accuracy >= 0.9"]',
            '# fail_on = ["critical"]',
        ]
    return "\n".join(lines) + "\n"


def _line(name: str, value: Any, folder: Path | None) -> str:
    option = DECLARED[name]
    if option.is_path and folder is not None:
        moved = [_seen_from(folder, each) for each in (value if option.repeats else [value])]
        value = moved if option.repeats else moved[0]
    line = f"{name} = {_written(value)}"
    if option.is_path and folder is None:
        return f"# {' '.join(line.split())}"
    if name == "scale":
        return f"{line}  # What each model's outputs are."
    is_short = option.help and "\n" not in line and len(line) + len(option.help.text) < _WIDEST
    return f"{line}  # {option.help.text}" if option.help and is_short else line


def _seen_from(folder: Path, path: str) -> str:
    """An absolute path outside the folder stays so, since the config may move without it."""
    is_fixed = Path(path).is_absolute() and not Path(path).is_relative_to(folder.absolute())
    return path if is_fixed else os.path.relpath(path, folder)


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(tomli_w.dumps({key: each}).strip() for key, each in value.items()) + " }"
    if isinstance(value, tuple | list) and len(value) == 1:
        value = value[0]
    return tomli_w.dumps({"_": value}).strip().removeprefix("_ = ")
