"""Findings along time: over the periods of --time, and over the runs of a history."""

from collections.abc import Sequence

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure
from reportgen.result.timeline import Course
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import capitalised, metric_name, metric_value
from reportgen.review.standing import BROKEN
from reportgen.wording import counted, day, listing, p_value, percent


def _declines(result: Result) -> dict[bool, list[Course]]:
    """Of the courses that were tested, those that are flagged, by whether they are over runs rather than periods."""
    tested = {False: result.timeline and result.timeline.courses, True: result.trend and result.trend.courses}
    return {over_runs: [each for each in own if each.flagged] for over_runs, own in tested.items() if own}


def first_decline(result: Result) -> str:
    over_runs, flagged = next(pair for pair in _declines(result).items() if pair[1])
    return f"Its {_in_words(result, flagged[0], over_runs=over_runs)}."


def _in_words(result: Result, found: Course, *, over_runs: bool) -> str:
    """With the values themselves, unless they are too noisy at either end to show the trend."""
    name, change = metric_name(result, found.metric), found.end - found.start
    ends, subject = (found.start, found.end), f"{name}, smoothed to a line,"
    if found.observed and change and (found.observed[1] - found.observed[0]) / change >= 0.5:
        ends, subject = found.observed, name
    start, end = (metric_value(result, found.metric, each) for each in ends)
    moved = f"{subject} has {'fallen' if change < 0 else 'risen'} from {start}"
    if over_runs:
        return f"{moved} to {end} over the {found.points} runs since {day(found.first)}"
    return f"{moved} in {found.first} to {end} in {found.last}"


def _decline(result: Result, flagged: Sequence[Course], *, over_runs: bool) -> Raised:
    first, *others = flagged
    decline = capitalised(_in_words(result, first, over_runs=over_runs))
    message = f"{decline} ({p_value(first.p_adjusted)} for the trend)."
    if others:
        message += f" Also getting worse: {listing([metric_name(result, each.metric) for each in others])}."
    start, end = first.observed or (first.start, first.end)
    figure = KeyFigure(first.metric, observed=end, against=start)
    title, column = "The model is getting worse from run to run", None
    advice = "Look for drift in the inputs or the labels, and retrain on recent data."
    if result.timeline and not over_runs:
        title, column = "The model is getting worse over time", result.timeline.column
        advice = (
            "Judge the model by the latest periods, since the overall figures flatter it. Look for drift, and retrain."
        )
    return Raised("warning", title, message, advice, result.candidate, column, figure=figure)


@check(
    "worsens-over-time",
    "trend",
    "No headline figure gets steadily worse over time.",
    (*BROKEN, "metric-drop"),
    needs="enough periods or runs with a headline figure",
    is_early=lambda result: bool(
        result.trend and sum(run.labelled for run in result.trend.runs) < levels.FEWEST_TREND_RUNS
    ),
)
def worsens_over_time(result: Result) -> Outcome:
    tested = _declines(result)
    return [_decline(result, found, over_runs=key) for key, found in tested.items() if found] if tested else None


@check("labels-incomplete", "trend", "No period lacks far more labels than the others.", needs="two periods")
def labels_incomplete(result: Result) -> Outcome:
    timeline = result.timeline
    if not timeline or len(timeline.periods) < 2:
        return None
    if not (lacking := [each for each in timeline.periods if each.incomplete]):
        return []
    unlabelled, rows = sum(each.unlabelled for each in lacking), sum(each.rows for each in lacking)
    message = (
        f"In {listing([each.value for each in lacking], 3)}, {percent(unlabelled / (unlabelled + rows))} of the rows "
        f"({counted(unlabelled, 'row')}) have no label, against {percent(timeline.usual_unlabelled)} in a usual "
        f"{timeline.unit}. The test for a trend leaves {'those' if lacking[1:] else 'that'} out."
    )
    if timeline.periods[-1].incomplete:
        title = "Recent periods lack labels"
        advice = (
            "Labels that come early are rarely typical. Wait for the rest, or leave these periods out with --where."
        )
    else:
        title = "Some periods lack labels"
        advice = "Find out why. Unless labels were lost at random, the figures for these periods are biased."
    return [Raised("warning", title, message, advice, column=timeline.column)]
