"""From flat names and loose values, as flags, keywords and config files give them, to checked groups."""

import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, DecimalException
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import inspect
from msgspec.structs import fields, replace

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options.decision import READERS
from reportgen.options.groups import Help, Options
from reportgen.wording import shortened

# Variances square shares, and the square must be a float too.
_SMALLEST, _LARGEST = 1e-100, 1e100
_ADDED = "gate", "fail_on"
# How Python holds bytes of an argument or file name that are not UTF-8.
UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Declared:
    name: str
    group: str
    type: Any
    default: Any
    help: Help | None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def repeats(self) -> bool:
        return self.default == ()

    @property
    def is_path(self) -> bool:
        return bool(self.help and self.help.is_path)

    @property
    def is_share(self) -> bool:
        kind = inspect.type_info(self.type)
        kinds = kind.types if isinstance(kind, inspect.UnionType) else [kind]
        return any(isinstance(each, inspect.FloatType) and 1 in (each.le, each.lt) for each in kinds)


@dataclass(frozen=True, repr=False)
class _AsWritten:
    """A config file's decimal number, kept as text until its option is known: version 1.10 is not 1.1."""

    text: str

    def __repr__(self) -> str:
        return self.text


_GROUPS = [group for group in fields(Options) if group.name != "config"]


def _declared() -> Iterator[Declared]:
    for group in _GROUPS:
        for field in fields(group.type):
            kind, described = get_args(field.type) if get_origin(field.type) is Annotated else (field.type, None)
            yield Declared(field.name, group.name, kind, getattr(group.type(), field.name), described)


DECLARED = {option.name: option for option in _declared()}


def parse_options(given: Mapping[str, Any]) -> Options:
    """`config` names a TOML file. Any other option that is not None replaces that file's value; a gate adds to it."""
    given = {name: value for name, value in given.items() if value is not None}
    config = os.fspath(given.pop("config")) if "config" in given else None
    values = {} if config is None else _read_config(typed_path(config))
    flags = _checked(given, "")
    added = {name: tuple(dict.fromkeys(values[name] + flags[name])) for name in _ADDED if name in values.keys() & flags}
    defaults = Options(**{group.name: group.type() for group in _GROUPS}, config=config)
    return _replaced(defaults, values | flags | added)


def with_options(options: Options, more: Mapping[str, Any]) -> Options:
    return _replaced(options, _checked(more, ""))


def _replaced(options: Options, values: Mapping[str, Any]) -> Options:
    groups = {
        group.name: replace(
            getattr(options, group.name), **{k: v for k, v in values.items() if DECLARED[k].group == group.name}
        )
        for group in _GROUPS
    }
    return replace(options, **groups)


def given_options(options: Options, only: str | None = None) -> dict[str, Any]:
    """Those that differ from their defaults, by name; of all groups, or of one."""
    groups = (getattr(options, group.name) for group in _GROUPS if only in (None, group.name))
    return {name: value for group in groups for name, value in _changed(group).items()}


def stored_options(options: Options) -> dict[str, Any]:
    """The given ones that a file can hold. Where the reports went is left out, as it changes nothing in them."""
    found = {
        k: v for k, v in given_options(options).items() if k not in ("output", "quiet", "sample", "estimator", "metric")
    }
    return {
        name: value for name, value in found.items() if name != "model" or all(isinstance(each, str) for each in value)
    }


def typed_path(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. As in a shell, `~report.html` is a plain name unless there is such a user."""
    if "\0" in os.fspath(path):
        raise ReportgenError(f"{os.fspath(path)!r} cannot be a path, because it holds a null character.")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def flags_given(group: msgspec.Struct) -> list[str]:
    return [DECLARED[name].flag for name in _changed(group)]


def _changed(group: msgspec.Struct) -> dict[str, Any]:
    values = msgspec.structs.asdict(group)
    return {name: value for name, value in values.items() if value != DECLARED[name].default}


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = _checked(tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=_AsWritten), f"{path}: ")
    except OSError as error:
        raise ReportgenError(f"Cannot read the config file {path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ReportgenError(
            f"{path} is not valid TOML in UTF-8: {error}. Text needs quotes, and a Windows path 'single' ones."
        ) from error
    for name, value in values.items():
        if DECLARED[name].is_path:
            paths = tuple(
                str(path.parent / typed_path(each)) for each in (value if DECLARED[name].repeats else [value])
            )
            values[name] = paths if DECLARED[name].repeats else paths[0]
    return values


def _checked(given: Mapping[str, Any], place: str) -> dict[str, Any]:
    values = {}
    for key, value in given.items():
        option = DECLARED.get(key.replace("-", "_"))
        if option is None:
            hint = " Options stand at the top, not in a [table]." if isinstance(value, dict) else ""
            raise ReportgenError(f"{place}'{key}' is not an option.{did_you_mean(key, DECLARED) or hint}")
        if option.name in values:
            raise ReportgenError(f"{place}'{key}' is given twice. Keep one.")
        values[option.name] = _converted(option, value, f"{place}{key}" if place or not option.help else option.flag)
    return values


def _converted(option: Declared, value: Any, place: str) -> Any:
    if option.repeats:
        if isinstance(value, Mapping) and option.name == "threshold":
            value = [f"{model}={_plain(each, True)}" for model, each in value.items()]
        is_many = isinstance(value, list | tuple)
        value = tuple(_plain(each, True) for each in (value if is_many else [value]))
    else:
        value = _plain(value, str in get_args(option.type))
    for text in value if option.repeats else [value]:
        if isinstance(text, str):
            _check_text(option, text, place)
    try:
        converted = msgspec.convert(_from_percent(value) if option.is_share else value, option.type, strict=False)
    except msgspec.ValidationError as error:
        shown = shortened(" ".join(repr(value).split()), 60)
        raise ReportgenError(f"{place} cannot be {shown}. {_expected(option, error)}") from error
    if isinstance(converted, float) and not math.isfinite(converted):
        raise ReportgenError(f"{place} cannot be {value!r}. Give a finite number.")
    if isinstance(converted, float) and converted != 0 and not _SMALLEST <= abs(converted) <= _LARGEST:
        raise ReportgenError(f"{place} cannot be {value!r}. Give a number between {_SMALLEST:g} and {_LARGEST:g}.")
    return converted


def _check_text(option: Declared, text: str, place: str) -> None:
    if option.is_path:
        typed_path(text)
    elif UNDECODED.search(text):
        shown = UNDECODED.sub("\ufffd", text)
        raise ReportgenError(f"{place} '{shown}' is not UTF-8 text. Set the terminal or script to UTF-8.")
    elif option.name in READERS:
        READERS[option.name](text, place)


def _expected(option: Declared, error: msgspec.ValidationError) -> str:
    choices = [word for kind in get_args(option.type) for word in (get_args(kind) or [kind]) if isinstance(word, str)]
    problem = f"Choose from {', '.join(choices)}" if choices else str(error).replace("`", "").replace(" | null", "")
    return f"{problem}." + " Write a share as 0.1 or 10%." * option.is_share


def _from_percent(value: Any) -> Any:
    if isinstance(value, str) and value.rstrip().endswith("%"):
        with suppress(DecimalException):
            return str(Decimal(value.rstrip()[:-1]) / 100)
    return value


def _plain(value: Any, wants_text: bool) -> Any:
    """A path, a NumPy scalar or `positive = 1` means the same as its text or number."""
    if isinstance(value, _AsWritten):
        return value.text if wants_text else float(value.text)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, str) and not wants_text:
        with suppress(DecimalException):
            return str(Decimal(value))  # msgspec reads only JSON's numbers, not '.9' or '+1'
    return str(value) if wants_text and isinstance(value, int | float | date) else value
