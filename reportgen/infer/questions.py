"""How reading stops where two readings remain."""

import shlex
from collections.abc import Iterable, Sequence

from reportgen.errors import ReportgenError
from reportgen.table.names import cited, cited_list
from reportgen.wording import printable

MAX_CHOICES = 5
Choice = tuple[str, str]  # the options to paste, and the case in which they are right
FIT: Choice = "--model logistic", "to fit a model, if the table has no predictions"
MULTILABEL: Choice = "--multilabel", "if a row can have several labels"
NO_LABELS: Choice = "--no-labels", "if the labels are still to come"
FREE_TEXT: Choice = "--free-text", "to match each answer to a class, and count any other as wrong"


class NoPredictions(ReportgenError):
    """The table has a truth, but nothing that looks like predictions."""


def pasted(option: str, *values: str) -> str:
    return " ".join(f"{option} {shlex.quote(printable(value))}" for value in values)


def question(doubt: str, choices: Iterable[Choice]) -> ReportgenError:
    """The likeliest choice comes first, and each must work."""
    shown = list(dict(choices).items())[:MAX_CHOICES]
    width = min(40, max(len(options) for options, _ in shown))
    request = "Add one of these, the likeliest first:" if len(shown) > 1 else "Add this:"
    return ReportgenError("\n".join([f"{doubt} {request}", *(f"  {own:<{width}}  # {case}" for own, case in shown)]))


def continuous_target(column: str, examples: Sequence[str]) -> ReportgenError:
    return ReportgenError(
        f"{cited(column)} looks continuous, with values such as {cited_list(examples[:3])}. reportgen evaluates "
        "classifiers, not regression. Name a column of classes with --label."
    )


def no_labels(column: str) -> ReportgenError:
    return question(
        f"No row has a label in {cited(column)}. If the truth is in another column, name that with --label.",
        [("--no-labels", "to check the rows for changes until their labels come")],
    )
