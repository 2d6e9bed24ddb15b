"""Findings against earlier runs."""

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure, Shift
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import capitalised, metric_name, metric_value, named, since
from reportgen.review.standing import BROKEN, defined
from reportgen.wording import counted, listing, number, percent, quoted

_FREE_OF_MIX = ("roc_auc", "recall", "balanced_accuracy")


def is_history_useless(result: Result) -> bool:
    """Whether it has files, of which each is damaged or set apart."""
    trend = result.trend
    return bool(trend and len(trend.runs) == 1 and (trend.unreadable or trend.set_apart))


def _is_first(result: Result) -> bool:
    return bool(result.trend and len(result.trend.runs) == 1)


def flagged_shifts(result: Result, code: str) -> list[Shift] | None:
    """Metrics in the headline's order, and classes by the evidence; None where there was nothing to compare with."""
    shifts = [shift for shift in (result.trend.shifts if result.trend else ()) if shift.code == code]
    if code == "class-mix-shift":
        shifts.sort(key=lambda each: each.p_adjusted)
    return [each for each in shifts if each.flagged] if shifts else None


def mix_explains_drop(result: Result) -> bool:
    """Whether the class mix has changed, and the figures that do not depend on it have held."""
    shifts = result.trend.shifts if result.trend else ()
    free = [each for each in shifts if each.code == "metric-drop" and each.subject in _FREE_OF_MIX]
    # A leap in recall is no comfort: it comes with false flags.
    have_held = all(not each.flagged and each.value - each.reference < 0.1 for each in free)
    return bool(flagged_shifts(result, "class-mix-shift") and free and have_held)


def _lasting(shift: Shift) -> str:
    return f" It has been so {since(shift.streak)}." if shift.streak else ""


def movement(result: Result, figure: KeyFigure) -> str:
    """'AUC has dropped', 'cost per row has risen'."""
    has_risen = defined(figure.observed) > defined(figure.against)
    return f"{metric_name(result, figure.metric)} has {'risen' if has_risen else 'dropped'}"


def against_usual(result: Result, figure: KeyFigure) -> str:
    value, usual = (metric_value(result, figure.metric, each) for each in (figure.observed, figure.against))
    return f"{capitalised(metric_name(result, figure.metric))} is {value} against the usual {usual}"


@check(
    "metric-drop",
    "trend",
    "No headline figure is shown to be worse than in recent runs.",
    (*BROKEN, "class-mix-shift"),
    needs="a headline figure that earlier runs have too",
    is_early=_is_first,
)
def metric_drop(result: Result) -> Outcome:
    if not (drops := flagged_shifts(result, "metric-drop")):
        return None if drops is None else []
    figure = KeyFigure(drops[0].subject, observed=drops[0].value, against=drops[0].reference)
    message = f"{against_usual(result, figure)}, a larger gap than noise explains."
    if drops[1:]:
        message += f" Also worse: {listing([metric_name(result, each.subject) for each in drops[1:]])}."
    message += _lasting(drops[0])
    if mix_explains_drop(result):
        title = "Figures that depend on the class mix have got worse"
        advice = "The figures that do not depend on the class mix have held, so look at the rows before the model."
        return [Raised("warning", title, message, advice, result.candidate, figure=figure)]
    title, advice = (
        "The model has got worse",
        "Look for a change in the model, its inputs or the labels since the last good run.",
    )
    if [each.subject for each in drops] == ["cost"]:
        title, advice = "The errors have got dearer", "Look at what each error costs, and then at the model."
    return [Raised("critical", title, message, advice, result.candidate, figure=figure)]


@check(
    "score-drift",
    "trend",
    "Scores are distributed as in recent runs.",
    (*BROKEN, "metric-drop", "class-mix-shift"),
    needs="scores, in this run and earlier ones",
    is_early=lambda result: _is_first(result) and bool(result.model().scores),
)
def score_drift(result: Result) -> Outcome:
    if not (drifts := flagged_shifts(result, "score-drift")):
        return None if drifts is None else []
    message = (
        f"The share of rows above a given score is up to {100 * drifts[0].value:.0f} points off that of recent runs."
    )
    message += f" The population stability index is {number(drifts[0].stability_index)}."
    advice = "Check the features for a change in source or scale; the threshold may no longer do what it did."
    return [Raised("warning", "The scores have shifted", message + _lasting(drifts[0]), advice, result.candidate)]


@check(
    "class-mix-shift",
    "trend",
    "The class mix is as in recent runs.",
    ("one-class",),
    needs="earlier runs",
    is_early=_is_first,
)
def class_mix_shift(result: Result) -> Outcome:
    if not (shifts := flagged_shifts(result, "class-mix-shift")):
        return None if shifts is None else []
    first, *others = shifts
    share, usual = percent(first.value), percent(first.reference)
    message = f"{named(result, first.subject)} is {share} of the rows, against the usual {usual}."
    if others:
        message += f" Also changed: {listing([named(result, each.subject) for each in others], 3)}."
    advice = "Check how the rows were sampled and labelled. Precision and accuracy move with the mix alone."
    return [Raised("warning", "The class mix has changed", message + _lasting(first), advice)]


@check("history-set-apart", "trend", needs="a history")
def history_set_apart(result: Result) -> Outcome:
    if not result.trend or flagged_shifts(result, "metric-drop") is not None or not result.trend.set_apart:
        return [] if result.trend else None
    reasons = [f"{counted(each.runs, 'run')} {each.reason}" for each in result.trend.set_apart]
    message = f"No earlier run is like this one, so a drop would go unseen: {listing(reasons, 3)}."
    advice = "If that change was meant, a new trend starts here. Otherwise undo it."
    return [Raised("warning", "Nothing in the history compares with this run", message, advice)]


@check("history-damaged", "trend", needs="a history")
def history_damaged(result: Result) -> Outcome:
    if not result.trend or not (names := result.trend.unreadable):
        return [] if result.trend else None
    message = (
        f"{counted(len(names), 'file')} could not be read as a result: {listing([quoted(each) for each in names], 2)}."
    )
    advice = "Restore or remove what is damaged."
    if _is_first(result):
        return [Raised("warning", "The history is damaged, so a drop would go unseen", message, advice)]
    return [Raised("note", "Part of the history was skipped", message, advice)]
