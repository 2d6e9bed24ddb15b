"""When and how a result was made."""

import os
import platform
import shlex
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.options import Options
from reportgen.options.parse import DECLARED, UNDECODED, given_options, stored_options
from reportgen.privacy import recorded
from reportgen.result.document import Provenance
from reportgen.version import __version__

_version = cache(version)  # each look-up parses the package's whole README


def created_now() -> str:
    """SOURCE_DATE_EPOCH stands in for the clock, so that a run can be repeated to the byte."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise ReportgenError(f"SOURCE_DATE_EPOCH is '{epoch}'. Set it to seconds since 1970, or unset it.") from error
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def provenance(created: str, sources: list[str], options: Options, fitted: bool) -> Provenance:
    libraries = ["numpy", "scipy", "pyarrow", *(["scikit-learn"] if fitted else [])]
    versions = {"reportgen": __version__, "python": platform.python_version()}
    versions |= {name: _version(name) for name in libraries}
    stored = {name: _recorded(name, value) for name, value in stored_options(options).items()}
    return Provenance(created, command_line(sources, options), versions, stored)


def _recorded(name: str, value: Any) -> Any:
    if not (DECLARED[name].is_path or name == "scheduler"):
        return value
    return (
        tuple(_recorded(name, each) for each in value)
        if isinstance(value, tuple)
        else UNDECODED.sub("\ufffd", recorded(value))
    )


def command_line(sources: list[str], options: Options) -> str:
    """The command that repeats a run, from the folder that holds its files."""
    words = ["reportgen", "build", *map(recorded, sources)]
    if options.config and given_options(options, "review"):  # these have no flags
        words += ["--config", recorded(options.config)]
    for name, value in given_options(options).items():
        option = DECLARED[name]
        for each in (
            () if option.group == "review" or name in ("output", "quiet") else value if option.repeats else [value]
        ):
            is_short = isinstance(each, float) and float(f"{each:.15g}") == each
            text = f"{each:.15g}" if is_short else " ".join(str(_recorded(name, each)).splitlines())
            words += [option.flag] if each is True else [option.flag, text]
    return UNDECODED.sub("\ufffd", shlex.join(words))
