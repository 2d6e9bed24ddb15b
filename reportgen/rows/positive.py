"""Which of two classes is the positive one."""

from collections.abc import Collection, Mapping

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.infer.questions import pasted, question
from reportgen.infer.request import Request
from reportgen.table import labels, names
from reportgen.table.names import cited, cited_list

_CLEARLY_RARER = 1 / 3  # of the rows


def positive_class(
    classes: tuple[str, ...],
    rows: Mapping[str, float],
    scored: Collection[str],
    renamed: dict[str, str],
    request: Request,
) -> tuple[str, str]:
    """Also why. `scored` are the classes that lone scores name, and `renamed` has what --relabel changed."""
    if (typed := request.columns.positive) is not None:
        found = labels.find_class(typed, classes) or renamed.get(labels.find_class(typed, renamed) or "")
        if found is None or found not in classes:
            hint = did_you_mean(typed, classes)
            raise ReportgenError(
                f"--positive: there is no class {cited(typed)}.{hint} The classes are {cited_list(classes)}."
            )
        return found, "as --positive says"
    # A class that was positive by its name stays so under --relabel, unless it was merged with another.
    former = {new: old for old, new in renamed.items() if list(renamed.values()).count(new) == 1}
    rules = (
        ([name for name in classes if name == request.earlier_positive], "as in the earlier runs"),
        (list(scored), "which the score column names"),
        (_called_true(classes, former), "going by its name"),
        (_called_true(classes, {}), "going by its name"),
        ([name for name, other in (classes, classes[::-1]) if _negates(other, name)], "which the other class negates"),
    )
    chosen = next(((found[0], why) for found, why in rules if len(found) == 1), None) or _rarer(classes, rows, request)
    return chosen[0], f"{chosen[1]} (--positive)"


def _called_true(classes: tuple[str, ...], former: dict[str, str]) -> list[str]:
    spoken = [labels.unnumbered(former.get(name, name)).casefold() for name in classes]
    words = {"1", "true", "yes", "positive", *(labels.POSITIVE_NAMES if labels.are_boolean(spoken) else ())}
    return [name for name, word in zip(classes, spoken, strict=True) if word in words]


def _negates(other: str, name: str) -> bool:
    """As 'not_useful', 'nonfraud' and 'no disease' do. Not so 'unsafe', which is usually the class to detect."""
    plain, negated = names.folded(labels.unnumbered(name)), labels.unnumbered(other)
    rest = "".join(word for word in names.words(negated) if word not in names.NEGATIONS)
    is_worded = names.has(negated, names.NEGATIONS) and bool(rest) and (rest == plain or plain.endswith(rest))
    return is_worded or (len(plain) > 2 and names.folded(negated) in [prefix + plain for prefix in names.NEGATIONS])


def _rarer(classes: tuple[str, ...], rows: Mapping[str, float], request: Request) -> tuple[str, str]:
    first, last = (rows.get(name, 0) for name in classes)
    is_tie = abs(first - last) <= 1e-12 * last
    rarer, other = classes if first < last and not is_tie else classes[::-1]
    if request.is_job and min(first, last) > _CLEARLY_RARER * (first + last):
        raise question(
            f"Nothing says which of {cited_list(classes)} is the positive class, and another night's rows may make the "
            "other the rarer.",
            [(pasted("--positive", name), f"to detect {cited(name)}") for name in (rarer, other)],
        )
    return rarer, "the last of two equally common classes" if is_tie else "the rarer class"
