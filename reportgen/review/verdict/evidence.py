"""For a reason in the table of decisions, the sentence that gives its figures."""

from collections.abc import Callable
from typing import Any

from reportgen.result.review import Finding
from reportgen.review import standing
from reportgen.review.findings.fairness import worst_disparity
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.findings.timeline import first_decline
from reportgen.review.findings.trend import against_usual, what_is_left, where_it_fell
from reportgen.review.phrases import (
    cannot_settle,
    capitalised,
    guessing,
    metric_name,
    named,
    other_groups,
    side_by_side,
    where,
    with_interval,
)
from reportgen.review.verdict import comparison, predictions
from reportgen.review.verdict.case import Case
from reportgen.wording import number, percent, quoted


def _message(it: Case, found: Finding) -> str:
    return found.message


def _no_label(it: Case, found: None) -> str:
    wrong = percent(1 - standing.defined(it.result.model().metrics["accuracy"].value))
    return f"No row has a label, so this data shows only that the model wrongly gives one to {wrong} of the rows."


def _one_class(it: Case, found: None) -> str:
    result = it.result
    only, accuracy = named(result, standing.occurring(result)[0]), result.model().metrics["accuracy"]
    return (
        f"Every row is {only}, so this data measures only that class ({with_interval(result, 'accuracy', accuracy)})."
    )


def _weak_group(it: Case, found: Finding) -> str | None:
    result = it.result
    told = {(each.column, each.value) for each in result.verdict.losses}
    flagged = standing.flagged_slices(result, "weakness") or ()
    if not (weak := [(group, test) for group, test in flagged if (group.column, group.value) not in told]):
        return None
    group, test = weak[0]
    return (
        f"{it.subject if result.models[1:] else 'It'} {'was' if standing.is_past(result, group) else 'is'} weaker "
        f"{where(result, group.column, group.value)} "
        f"({side_by_side(result, standing.tested_figure(test, group))} elsewhere){other_groups(weak)}."
    )


def _shifted_group(it: Case, found: Finding) -> str:
    assert found.figure
    there = capitalised(where(it.result, found.column, found.value))
    return f"{there}, it has {side_by_side(it.result, found.figure)} in like groups."


def _miscalibrated_group(it: Case, found: Finding) -> str:
    assert found.figure
    there, metric = where(it.result, found.column, found.value), metric_name(it.result, found.figure.metric)
    return f"{capitalised(there)}, its {metric} is {number(found.figure.observed)}, where 1 would be right."


def _against_guessing(it: Case, found: None) -> str:
    own, guessed = percent(it.result.model().metrics["accuracy"].value), percent(it.result.baseline.accuracy.value)
    return f"It gets {own} of the rows right, against {guessed} for {guessing(it.result)}."


def _drop(it: Case, found: Finding) -> str:
    said = f"{against_usual(it.result)}.", what_is_left(it.result), where_it_fell(it.result)
    return " ".join(filter(None, said))


def _deciding(it: Case, found: None) -> str | None:
    return comparison.deciding(it.result)


# Each gets the case, and the finding of its code if there is one.
EVIDENCE: dict[str, Callable[[Case, Any], str | None]] = {
    "no-label": _no_label,
    "only-one-class": _one_class,
    **dict.fromkeys(["reversed-scores", "constant-scores", "mismatched-predictions", "miscalibrated"], _message),
    **dict.fromkeys(["model-does-not-pay", "pooling-flatters", "unstable-repeats", "no-answer"], _message),
    **dict.fromkeys(["lopsided-losses", "mismatched-scores"], _message),
    **dict.fromkeys(["rule-decides", "target-not-met", "feature-drift", "score-drift", "volume-shift"], _message),
    **dict.fromkeys(["held-back", "worse", "worse-in-part", "trade-off", "unclear", "better", "same"], _deciding),
    "metric-drop": _drop,
    "population-shift": lambda it, found: f"{against_usual(it.result)}. {found.message}",
    "label-giveaway": lambda it, found: f"The feature {quoted(found.column)} alone gives the label away.",
    "suspiciously-perfect": lambda it, _: "Results this good often come from leakage, so rule that out first.",
    "too-small": lambda it, _: f"{cannot_settle(it.result)} which model is better.",
    "unfit-reference": lambda it, _: f"That may say little of the candidate, as {fault_of_reference(it.result)}.",
    "outdone": lambda it, _: comparison.at_targets(it.result) or comparison.leader_in_words(it.result),
    "unread-answers": lambda it, _: comparison.unread_answers(it.result),
    "cheaper": lambda it, _: comparison.on_measures(it.result),
    "automates": lambda it, _: it.rule.advice if it.rule else None,
    "leads": lambda it, _: comparison.at_targets(it.result),
    "leads-with-loss": lambda it, _: comparison.against_reference(it.result),
    "worsens-over-time": lambda it, _: first_decline(it.result),
    "group-disparity": lambda it, _: worst_disparity(it.result),
    "evaluated-on-training-data": lambda *_: "These are the rows that it was fitted to, so expect less on new data.",
    "split-leakage": lambda *_: "Some held-out cases were also fitted to, so expect less on new data.",
    "answers-alike": lambda it, _: predictions.in_words(it.result, it.subject),
    "weak-slice": _weak_group,
    "shifted-slice": _shifted_group,
    "miscalibrated-slice": _miscalibrated_group,
    "weak-class": lambda it, _: predictions.in_words(it.result, it.subject if it.outcome else "It"),
    "behind-guessing": _against_guessing,
    "duplicate-ids": lambda *_: "Rows recur in this file, so all of this is less certain than the intervals say.",
}
