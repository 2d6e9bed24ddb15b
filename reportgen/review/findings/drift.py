"""Findings about the columns beside the model's outputs."""

from reportgen.result.document import Document, Result
from reportgen.result.drift import BLANK, BREAKS, OTHER, Drift, worst_first
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.findings.trend import awaits_a_profile, is_population_shift, partial_explanation
from reportgen.review.phrases import lasting, share_against
from reportgen.review.standing import is_under
from reportgen.wording import listing, number, quoted

_TITLES = {
    "shifted": "{} has shifted",
    "new-category": "{} has a new category",
    "stuck": "{} is stuck at one value",
    "blank": "{} has gone blank",
    "gone": "{} is gone",
}


def changed_columns(result: Document) -> list[Drift]:
    """The worst first, and each once."""
    changed = worst_first(each for each in result.all_drift if each.of == "column" and each.change)
    return [each for at, each in enumerate(changed) if all(other.column != each.column for other in changed[:at])]


def broken_input(result: Document) -> Drift | None:
    return next((each for each in changed_columns(result) if each.change in BREAKS), None)


@check(
    "feature-drift",
    "trend",
    "No column has moved by enough to matter.",
    needs="columns that an earlier run or period has too",
    is_early=awaits_a_profile,
    needs_labels=False,
)
def feature_drift(result: Document) -> Outcome:
    if not any(each.of == "column" for each in result.all_drift):
        return None
    changed = changed_columns(result)
    return [
        _raised(result, each, [one.column for one in changed if one.moves_with == each.column])
        for each in changed
        if not each.moves_with
    ]


def _raised(result: Document, found: Drift, companions: list[str]) -> Raised:
    name, is_broken = quoted(found.column), found.change in BREAKS
    message = f"The earlier runs had {name}, and this table does not."
    if found.change != "gone":
        group = str(found.group) if found.earlier and found.earlier.is_numeric else quoted(str(found.group))
        value = {BLANK: "blank", OTHER: "one of its rare values"}.get(str(found.group), group)
        message = share_against(result, found, f"{name} is {value} in")
        message += f" (stability index {number(found.stability_index)})." if found.change == "shifted" else "."
    if companions:
        message += f" {listing([quoted(each) for each in companions], 3)} changed in the same rows."
    message += lasting(found.streak)
    advice = "Find out why. If the change is real, check the model on labelled rows of the new kind."
    if is_broken:
        advice = (
            "Mend the step that makes this column, and score these rows again. Do not retrain or recalibrate on them."
        )
    if not isinstance(result, Result) and found.change == "blank" and found.share == 1:
        advice += " If it is only filled in with the labels, leave it out of this export."
    title = _TITLES[found.change or "shifted"].format(name)
    cause = _told_with(result, found.column) if isinstance(result, Result) and not is_broken else None
    if found.change in ("stuck", "blank") and is_under(found.share, 0.9):
        title += " in some rows"
    return Raised("critical" if is_broken else "warning", title, message, advice, column=found.column, cause=cause)


def _told_with(result: Result, column: str) -> str | None:
    """The finding that has said already how a column's mix has moved."""
    if is_population_shift(result):
        return "population-shift"
    return "metric-drop" if (found := partial_explanation(result)) and found.column == column else None
