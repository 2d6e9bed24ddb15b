"""Which model is the reference, and which the candidate."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options import DecisionOptions
from reportgen.rows.predictions import Description
from reportgen.wording import listing, model_names, quoted

_WORDS = {"reference", "champion", "baseline", "previous", "old"}, {"candidate", "challenger", "new"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class Roles:
    pair: tuple[int, int] | None  # the reference and the candidate
    assumption: str | None = None
    by_order: bool = False


def model_index(typed: str, names: Sequence[str], flag: str) -> int:
    """By its name, or else by the name that the report shows, in any letter case."""
    shown = model_names(names)
    alike = [at for at, name in enumerate(names) if typed.casefold() in (name.casefold(), shown[name].casefold())]
    if typed in names or len(alike) == 1:
        return names.index(typed) if typed in names else alike[0]
    hint = did_you_mean(typed, names) or f" The models are {listing([*map(quoted, names)], 8)}."
    raise ReportgenError(f"{flag}: there is no model called {quoted(typed)}.{hint}")


def _given(names: Sequence[str], options: DecisionOptions) -> list[int | None]:
    asked = {"--reference": options.reference, "--candidate": options.candidate}
    given = [None if typed is None else model_index(typed, names, flag) for flag, typed in asked.items()]
    if options.reference is not None and (len(names) == 1 or given[0] == given[1]):
        raise ReportgenError("--reference must name another model than the candidate. Give each its own --score.")
    return given


def named_roles(names: Sequence[str], options: DecisionOptions) -> tuple[int | None, int | None]:
    """Returns the reference and the candidate, as far as options or else whole words in the names settle them."""
    given = _given(names, options)
    words = {at: set(map(str.lower, _WORD.findall(name))) for at, name in enumerate(names) if at not in given}
    hinted = [
        [known] if known is not None else [at for at, found in words.items() if found & own and not found & other]
        for known, (own, other) in zip(given, (_WORDS, _WORDS[::-1]), strict=True)
    ]
    reference, candidate = given if max(map(len, hinted)) > 1 else (next(iter(each), None) for each in hinted)
    if len(names) == 2 and (reference is None) != (candidate is None):
        return (0, 1) if reference == 0 or candidate == 1 else (1, 0)
    return reference, candidate


def roles_of(
    description: Description, options: DecisionOptions, fitted: bool, best_first: Callable[[], list[int]]
) -> Roles:
    """What no name settles goes by order. A fitted line-up has none, and in a file's the leader is the candidate."""
    names = [model.name for model in description.models]
    given, (reference, candidate) = _given(names, options), named_roles(names, options)
    if len(names) == 1 or (fitted and given == [None, None]):
        return Roles(None)
    by_order, first = reference is None and candidate is None, int(candidate == 0)
    by = "their order" if by_order else "their names"
    if candidate is None and len(names) >= 3 and description.in_file_order:
        candidate, runner_up, *_ = (at for at in best_first() if at != reference)
        first, by = runner_up if candidate == 0 else 0, "which model leads"
    elif candidate is None:
        candidate = len(names) - 1 - (reference == len(names) - 1)
    pair = first if reference is None else reference, candidate
    if None not in given or (len(names) == 2 and given != [None, None]):
        return Roles(pair)
    old, new = (quoted(model_names(names)[names[at]]) for at in pair)
    opening = f"Going by {by}, " if given == [None, None] else ""
    return Roles(pair, f"{opening}{new} is the candidate and {old} the reference (--candidate, --reference).", by_order)
