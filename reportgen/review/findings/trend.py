"""Findings against earlier runs."""

from reportgen.result.document import Document, Result
from reportgen.result.drift import Drift, Explanation
from reportgen.result.review import KeyFigure, Severity, Shift
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import (
    as_earlier,
    capitalised,
    lasting,
    metric_name,
    metric_value,
    named,
    share_against,
    side_by_side,
    where,
)
from reportgen.review.standing import BROKEN, defined, exceeds, is_under, key_figure
from reportgen.wording import count, counted, listing, number, percent, quoted

_FREE_OF_MIX = ("roc_auc", "gini", "ks", "recall", "balanced_accuracy")


def _is_first(result: Document) -> bool:
    return bool(result.trend and len(result.trend.runs) == 1)


def is_history_useless(result: Document) -> bool:
    """Whether it has files, of which each is damaged or set apart."""
    return bool(result.trend and _is_first(result) and (result.trend.unreadable or result.trend.set_apart))


def _is_first_labelled(result: Document) -> bool:
    """A history whose runs were set apart is not too short: it has been left behind."""
    trend = result.trend
    if not trend or result.against or any(not each.partly for each in trend.set_apart):
        return False
    return [run.labelled for run in trend.runs].count(True) == 1


def flagged_shifts(result: Document, code: str) -> list[Shift] | None:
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


def first_drop(result: Document) -> Shift:
    return (flagged_shifts(result, "metric-drop") or [])[0]


def against_usual(result: Document) -> str:
    drop = first_drop(result)
    value, usual = (metric_value(result, drop.subject, each) for each in (drop.value, drop.reference))
    return f"{capitalised(metric_name(result, drop.subject))} is {value} against {as_earlier(result, usual)}"


@check(
    "metric-drop",
    "trend",
    "No headline figure is shown to be worse than in recent runs.",
    (*BROKEN, "population-shift", "class-mix-shift"),
    needs="a headline figure that earlier runs have too",
    is_early=_is_first_labelled,
)
def metric_drop(result: Result) -> Outcome:
    if not (drops := flagged_shifts(result, "metric-drop")):
        return None if drops is None else []
    figure = KeyFigure(drops[0].subject, observed=drops[0].value, against=drops[0].reference)
    message = f"{against_usual(result)}, a larger gap than noise explains."
    if drops[1:]:
        message += f" Also worse: {listing([metric_name(result, each.subject) for each in drops[1:]])}."
    message += lasting(drops[0].streak)
    severity: Severity = "warning"
    if is_population_shift(result):
        title = "Figures have fallen with the mix of rows"
        advice = "The model is not shown to do worse on rows of the same kind, so look at the rows first."
    elif mix_explains_drop(result):
        title = "Figures that depend on the class mix have got worse"
        advice = "The figures that do not depend on the class mix have held, so look at the rows before the model."
    else:
        severity, title = "critical", "The model has got worse"
        advice = "Look for a change in the model, its inputs or the labels since the last good run."
        if [each.subject for each in drops] == ["cost"]:
            title, advice = "The errors have got dearer", "Look at what each error costs, and then at the model."
        message = " ".join(filter(None, [message, what_is_left(result), where_it_fell(result)]))
    return [Raised(severity, title, message, advice, result.candidate, figure=figure)]


def is_population_shift(result: Result) -> bool:
    """Whether some column's mix explains every figure that has fallen."""
    explained = {each.metric for each in result.explanations if each.explains}
    return bool(explained) and all(each.subject in explained for each in flagged_shifts(result, "metric-drop") or ())


def at_earlier_mix(result: Result, found: Explanation) -> str:
    figure = found.at_earlier_mix
    value, low, high = (metric_value(result, found.metric, each) for each in (figure.value, figure.low, figure.high))
    return (
        f"In {quoted(found.column)}, {quoted(found.group)} rose from {percent(found.earlier_share)} to "
        f"{percent(found.share)} of rows; at the earlier mix, {metric_name(result, found.metric)} is {value} "
        f"(interval {low} to {high})."
    )


def partial_explanation(result: Result) -> Explanation | None:
    """Of the clearest fall that no mix explains, the column that has moved and accounts for some of it."""
    found = max((each for each in result.explanations if not each.explains), key=lambda e: e.remains, default=None)
    if not found or not any(each.column == found.column and each.change for each in result.drift):
        return None
    drop = next(each for each in flagged_shifts(result, "metric-drop") or () if each.subject == found.metric)
    regained = (defined(found.at_earlier_mix.value) - drop.value) / (drop.reference - drop.value)
    return found if regained >= levels.MIX_TO_NAME else None


def what_is_left(result: Result) -> str | None:
    if not (found := partial_explanation(result)):
        return None if all(each.explains for each in result.explanations) else "No column’s mix explains it."
    doubt = "the mix does not explain all of it" if found.remains else "these rows cannot tell how much is the mix’s"
    return f"{at_earlier_mix(result, found).removesuffix('.')}, so {doubt}."


def where_it_fell(result: Result) -> str | None:
    groups = next(
        (each.groups for each in flagged_shifts(result, "metric-drop") or () if each.groups is not None), None
    )
    if not groups:
        return None
    places = [f"{where(result, each.column, each.value)} ({side_by_side(result, each)})" for each in groups]
    return f"The fall lies {listing(places, 2)}."


@check(
    "population-shift",
    "trend",
    causes=BROKEN,
    needs="earlier runs with a profile of the same columns",
    is_early=lambda result: _is_first_labelled(result) or awaits_a_profile(result),
)
def population_shift(result: Result) -> Outcome:
    if not result.drift or flagged_shifts(result, "metric-drop") is None:
        return None
    if not is_population_shift(result):
        return []
    found = result.explanations[0]
    advice = (
        "Decide whether the model is good enough for this mix, and if not, retrain with more rows of what has grown."
    )
    title, figure = (
        f"The mix of {quoted(found.column)} explains the fall, or most of it",
        key_figure(result, found.metric),
    )
    return [Raised("warning", title, at_earlier_mix(result, found), advice, column=found.column, figure=figure)]


def awaits_a_profile(result: Document) -> bool:
    return bool(result.trend and not result.against and result.profile and result.profile.columns)


@check(
    "score-drift",
    "trend",
    "The outputs that can be compared are distributed as before.",
    (*BROKEN, "feature-drift", "metric-drop", "class-mix-shift"),
    needs="scores or predictions, in this run and earlier ones",
    is_early=lambda result: (
        _is_first(result) and bool(result.model().scores or (result.profile and result.profile.predictions))
    ),
    needs_labels=False,
)
def score_drift(result: Document) -> Outcome:
    overall, outputs = flagged_shifts(result, "score-drift"), [each for each in result.all_drift if each.of != "column"]
    changed = sorted((each for each in outputs if each.change), key=lambda each: each.of != "predictions")
    if not overall and not changed:
        return None if overall is None and not outputs else []
    if collapsed := next(filter(_has_collapsed, changed), None):
        advice = "Check that the model runs and gets its features, and score these rows again."
        return [
            Raised("critical", "The scores have collapsed", _output_change(result, collapsed), advice, result.candidate)
        ]
    said = [_output_change(result, each) for each in changed[:1]]
    if overall:
        said += [
            f"The share of rows above a given score is up to {100 * overall[0].value:.0f} points off. "
            f"The population stability index is {number(overall[0].stability_index)}."
        ]
    message = " ".join(said) + lasting((overall or changed)[0].streak)
    title = "The scores have shifted"
    if changed and changed[0].of == "predictions":
        way = "risen" if defined(changed[0].share) > defined(changed[0].earlier_share) else "fallen"
        title = f"The share flagged has {way}" if result.task == "binary" else "The predictions have shifted"
    advice = "Check the features for a change in source or scale; the threshold may no longer do what it did."
    return [Raised("warning", title, message, advice, result.candidate)]


def _has_collapsed(found: Drift) -> bool:
    """Nearly all scores lie in a range that used to hold few."""
    return found.of == "scores" and exceeds(found.share, levels.NEARLY_ALL) and is_under(found.earlier_share, 0.5)


def _output_change(result: Document, found: Drift) -> str:
    if found.of == "scores":
        return f"{share_against(result, found, f'the score is {found.group} in')}."
    verb = "flags" if result.task == "binary" else f"answers {named(result, found.group)} for"
    return f"{share_against(result, found, f'the model {verb}')}."


@check(
    "volume-shift",
    "trend",
    "The number of rows is as usual.",
    needs="a history of two runs of this kind",
    is_early=lambda result: bool(result.trend and "history" in result.provenance.options),
    needs_labels=False,
)
def volume_shift(result: Document) -> Outcome:
    if not (shifts := flagged_shifts(result, "volume-shift")):
        return None if shifts is None else []
    found = shifts[0]
    way, cause = (
        ("fewer", "a part that is missing") if found.value < found.reference else ("more", "rows that came twice")
    )
    message = f"There are {counted(found.value, 'row')}, against the usual {count(round(found.reference))}."
    message += lasting(found.streak)
    return [Raised("warning", f"Far {way} rows than usual", message, f"Check the export for {cause}.")]


@check(
    "class-mix-shift",
    "trend",
    "The class mix is as in recent runs.",
    ("one-class", "population-shift"),
    needs="earlier runs",
    is_early=_is_first_labelled,
)
def class_mix_shift(result: Result) -> Outcome:
    if not (shifts := flagged_shifts(result, "class-mix-shift")):
        return None if shifts is None else []
    first, *others = shifts
    share, usual = percent(first.value), percent(first.reference)
    message = f"{named(result, first.subject)} is {share} of the rows, against {as_earlier(result, usual)}."
    if others:
        message += f" Also changed: {listing([named(result, each.subject) for each in others], 3)}."
    advice = "Check how the rows were sampled and labelled. Precision and accuracy move with the mix alone."
    return [Raised("warning", "The class mix has changed", message + lasting(first.streak), advice)]


@check("history-set-apart", "trend", needs="a history", needs_labels=False)
def history_set_apart(result: Document) -> Outcome:
    is_compared = (
        flagged_shifts(result, "metric-drop") is not None if isinstance(result, Result) else not _is_first(result)
    )
    if not result.trend or is_compared or not result.trend.set_apart:
        return [] if result.trend else None
    reasons = [f"{counted(each.runs, 'run')} {each.reason}" for each in result.trend.set_apart]
    message = f"No earlier run is like this one, so a drop would go unseen: {listing(reasons, 3)}."
    advice = "If that change was meant, a new trend starts here. Otherwise undo it."
    return [Raised("warning", "Nothing in the history compares with this run", message, advice)]


@check("history-damaged", "trend", needs="a history", needs_labels=False)
def history_damaged(result: Document) -> Outcome:
    if not result.trend or not (names := result.trend.unreadable):
        return [] if result.trend else None
    message = (
        f"{counted(len(names), 'file')} could not be read as a result: {listing([quoted(each) for each in names], 2)}."
    )
    advice = "Restore or remove what is damaged."
    if _is_first(result):
        return [Raised("warning", "The history is damaged, so a drop would go unseen", message, advice)]
    return [Raised("note", "Part of the history was skipped", message, advice)]
