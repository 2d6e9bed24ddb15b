"""What a check is. Each is a decorated function in one of this package's modules, which is all it takes to add one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.result.document import Document
from reportgen.result.review import Finding, KeyFigure, Section, Severity


@dataclass(frozen=True)
class Raised:
    severity: Severity
    title: str
    message: str
    advice: str
    model: str | None = None
    column: str | None = None
    value: str | None = None
    cause: str | None = None  # a code that explains this one alone, beside its check's causes
    figure: KeyFigure | None = None
    grades: tuple[float, ...] = ()


# Nothing where the check passed. None where this input cannot show it, so that --fail-on does not pass.
Outcome = Sequence[Raised] | None


@dataclass(frozen=True)
class Check:
    """As a decorator, it takes the function for its `run`."""

    code: str
    section: Section
    passed: str | None = None  # what the appendix says when nothing was raised
    causes: tuple[str, ...] = ()  # codes that explain this one, where they are raised too
    needs: str = "labelled rows"  # completes "cannot be checked without"
    is_early: Callable[[Document], bool] | None = None  # against a history: whether only more runs are lacking
    needs_labels: bool = True
    run: Callable[[Any], Outcome] = lambda _: []  # of a Result or, if it needs no labels, of any Document

    def __call__(self, run: Callable[[Any], Outcome]) -> "Check":
        return replace(self, run=run)

    def finding(self, raised: Raised, cause: str | None) -> Finding:
        said = {name: value for name, value in vars(raised).items() if name != "cause"}
        return Finding(code=self.code, section=self.section, follows_from=cause, **said)


check = Check
