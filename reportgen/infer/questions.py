"""How the resolver stops where no reading is safe."""

import shlex
from collections.abc import Iterable, Sequence

from reportgen.errors import ReportgenError
from reportgen.table.names import cited, cited_list
from reportgen.wording import printable

MULTILABEL_HINT = " If a row can have several labels, use --multilabel."
MAX_READINGS = 5


class NoPredictions(ReportgenError):
    """The table has a truth, but nothing that looks like predictions."""


def pasted(option: str, *values: str) -> str:
    return " ".join(f"{option} {shlex.quote(printable(value))}" for value in values)


def question(doubt: str, readings: Iterable[tuple[str, str]]) -> ReportgenError:
    """Each reading is the options to paste and the case in which they are right. The likeliest comes first."""
    shown = list(dict(readings).items())[:MAX_READINGS]
    width = min(40, max(len(options) for options, _ in shown))
    lines = [f"  {options:<{width}}  # {case}" for options, case in shown]
    return ReportgenError("\n".join([f"{doubt} Add one of these, the likeliest first:", *lines]))


def continuous_target(column: str, examples: Sequence[str]) -> ReportgenError:
    return ReportgenError(
        f"{cited(column)} looks continuous, with values such as {cited_list(examples[:3])}. reportgen evaluates "
        "classifiers, not regression. Name a column of classes with --label."
    )
