"""Findings against earlier runs."""

from reportgen.result.document import Result
from reportgen.result.review import Shift
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import capitalised, metric_name, metric_value
from reportgen.wording import counted, listing, percent, quoted


def flagged_shifts(result: Result, code: str) -> list[Shift] | None:
    """Strongest evidence first; None where there was nothing to compare with."""
    shifts = [shift for shift in (result.trend.shifts if result.trend else ()) if shift.code == code]
    return sorted((each for each in shifts if each.flagged), key=lambda each: each.p_adjusted) if shifts else None


def drop_in_words(result: Result, shift: Shift) -> str:
    value, usual = (metric_value(result, shift.subject, each) for each in (shift.value, shift.reference))
    return f"{metric_name(result, shift.subject)} is {value} against the usual {usual}"


@check("metric-drop", "trend", "No headline figure is below that of recent runs.")
def metric_drop(result: Result) -> Outcome:
    if not (drops := flagged_shifts(result, "metric-drop")):
        return None if drops is None else []
    message = f"{capitalised(drop_in_words(result, drops[0]))}, a larger gap than noise explains."
    if drops[1:]:
        message += f" Also worse: {listing([metric_name(result, each.subject) for each in drops[1:]])}."
    advice = "Look for a change in the model, its inputs or the labels since the last good run."
    return [Raised("critical", "The model has got worse", message, advice, result.candidate)]


@check("score-drift", "trend", "Scores are distributed as in recent runs.")
def score_drift(result: Result) -> Outcome:
    if (drifts := flagged_shifts(result, "score-drift")) is None:
        return None
    return [
        Raised(
            "warning",
            "The scores have shifted",
            f"At some threshold, the share of rows above it differs from recent runs by {100 * each.value:.0f} points.",
            "Check the features for a change in source or scale; the threshold may no longer do what it did.",
            result.candidate,
        )
        for each in drifts
    ]


@check("class-mix-shift", "trend", "The class mix is as in recent runs.")
def class_mix_shift(result: Result) -> Outcome:
    if not (shifts := flagged_shifts(result, "class-mix-shift")):
        return None if shifts is None else []
    moves = [
        f"{quoted(each.subject)} is {percent(each.value)} against the usual {percent(each.reference)}"
        for each in shifts
    ]
    advice = "Check how the rows were sampled and labelled. Precision and accuracy move with the mix alone."
    return [Raised("warning", "The class mix has changed", f"{listing(moves, 2)}.", advice)]


@check("history-damaged", "trend")
def history_damaged(result: Result) -> Outcome:
    if not result.trend or not (names := result.trend.unreadable):
        return None
    message = (
        f"{counted(len(names), 'file')} could not be read as a result: {listing([quoted(each) for each in names], 2)}."
    )
    return [Raised("note", "Part of the history was skipped", message, "Restore or remove what is damaged.")]
