"""The flags of `reportgen build`, derived from the declared options."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from reportgen.errors import ReportgenError
from reportgen.options.groups import Help
from reportgen.options.parse import DECLARED, Declared

_PANELS = {
    "output": "More on output",
    "columns": "More on columns",
    "reading": "Reading",
    "study": "Study",
    "decision": "Choosing a model and a threshold",
    "breakdown": "Where it fails",
    "fitting": "Fitting baseline models",
    "jobs": "Scheduled jobs",
    "scale": "Scale",
}
# What most runs need, if anything. These come first, beside --config and --help.
_COMMON = "output", "label", "score", "prediction", "positive", "threshold", "slice", "gate", "title"


def with_option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer one parameter per option in place of the command's `**options`."""
    *own, _ = inspect.signature(command).parameters.values()
    options = [*(DECLARED[name] for name in _COMMON), *(each for each in DECLARED.values() if each.name not in _COMMON)]
    flags = [_flag(option, option.help) for option in options if option.help and option.group in _PANELS]
    command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
    return command


def once(flag: str, values: list[str] | None) -> str | None:
    """The one value of an option that takes one."""
    distinct = list(dict.fromkeys(values or ()))
    if len(distinct) > 1:
        raise ReportgenError(f"{flag} is given twice, as '{distinct[0]}' and '{distinct[1]}'. Keep one.")
    return distinct[0] if distinct else None


def option_values(given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: once(DECLARED[name].flag, value) if isinstance(value, list) and not DECLARED[name].repeats else value
        for name, value in given.items()
    }


def _flag(option: Declared, described: Help) -> inspect.Parameter:
    """Values stay text here, and are checked by the same code as a config file's."""
    kind: Any = bool if option.default is False else list[str]  # a list shows an option that is given twice
    flag = typer.Option(
        *filter(None, (described.short, option.flag)),
        help=described.text + (" Repeatable." if option.repeats else ""),
        metavar=described.metavar,
        rich_help_panel=None if option.name in _COMMON else _PANELS[option.group],
    )
    annotation: Any = Annotated[kind | None, flag]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


class PlainHelp:
    """Keeps Python's notation, such as <bool> and {SOURCE}, out of a command's help."""

    def get_params(self, context: Any) -> list[Any]:
        parameters = super().get_params(context)  # type: ignore[misc]
        for each in parameters:
            each.metavar = each.metavar or " "
        return parameters

    def collect_usage_pieces(self, context: Any) -> list[str]:
        return [re.sub("[{}]", "", each) for each in super().collect_usage_pieces(context)]  # type: ignore[misc]


class Command(PlainHelp, TyperCommand):
    pass


class Group(PlainHelp, TyperGroup):
    pass
