"""Findings from comparing models, and groups of rows."""

from collections.abc import Callable

from reportgen.result.breakdown import Comparison, Slice, SliceTest
from reportgen.result.document import Result
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import capitalised, change, group_name, metric_name, metric_value, named
from reportgen.wording import counted, p_value

_ALPHA = 0.05


def versus_reference(result: Result, metric: str) -> Comparison | None:
    wanted = result.reference, result.candidate, metric
    return next((each for each in result.comparisons if (each.reference, each.candidate, each.metric) == wanted), None)


def direction(result: Result, comparison: Comparison | None) -> int:
    """1 where the candidate is significantly better, -1 where it is worse, and otherwise 0."""
    if not comparison or comparison.p_adjusted is None or comparison.p_adjusted >= _ALPHA:
        return 0
    is_higher = (comparison.difference.value or 0) > 0
    return 1 if is_higher == (result.glossary[comparison.metric].better == "higher") else -1


def flagged_slices(
    result: Result, test_of: Callable[[Slice], SliceTest | None]
) -> list[tuple[Slice, SliceTest]] | None:
    """The candidate's, with the widest gap first; None where none could be tested."""
    tested = [(each, test) for each in result.slices if each.model == result.candidate and (test := test_of(each))]
    flagged = sorted(
        (pair for pair in tested if pair[1].flagged), key=lambda pair: -abs(pair[1].value - pair[1].against)
    )
    return flagged if tested else None


def gap_in_words(result: Result, test: SliceTest) -> str:
    value, against = (metric_value(result, test.metric, each) for each in (test.value, test.against))
    return f"{metric_name(result, test.metric)} {value} against {against}"


@check("candidate-worse", "comparison", "The candidate is not worse than the reference overall.", ("reversed-scores",))
def candidate_worse(result: Result) -> Outcome:
    if not result.ranking or not result.reference or result.dataset:
        return None
    comparison = versus_reference(result, result.ranking.metric)
    if not comparison or direction(result, comparison) >= 0:
        return []
    message = (
        f"{named(result, result.candidate)} is behind {named(result, result.reference)}: "
        f"{change(result, comparison.metric, comparison.difference)}."
    )
    advice = "Keep the reference, unless the candidate makes up for it in ways that this report cannot see."
    return [Raised("warning", "The candidate is worse", message, advice, result.candidate)]


@check("slice-regression", "slices", "The candidate is not worse than the reference in any group.")
def slice_regression(result: Result) -> Outcome:
    if (flagged := flagged_slices(result, lambda each: each.regression)) is None:
        return None
    return [
        Raised(
            "critical" if abs(test.value - test.against) >= 0.1 else "warning",
            f"The candidate falls behind in {group_name(group)}",
            f"On those {counted(group.rows, 'row')} it has {gap_in_words(result, test)} for "
            f"{named(result, result.reference)} ({p_value(test.p_adjusted)}, allowing for all groups tried).",
            "Find out what changed for this group before switching, or keep the reference there.",
            group.model,
            group.column,
            group.value,
        )
        for group, test in flagged
    ]


@check("weak-slice", "slices", "No group of rows is clearly weaker than the rest.", ("slice-regression",))
def weak_slice(result: Result) -> Outcome:
    if (flagged := flagged_slices(result, lambda each: each.weakness)) is None:
        return None
    return [
        Raised(
            "warning",
            f"The model is weak in {group_name(group)}",
            f"{capitalised(gap_in_words(result, test))} elsewhere"
            f"{' at the same class mix' if test.metric in ('accuracy', 'hamming_loss') else ''}, on "
            f"{counted(group.rows, 'row')} ({p_value(test.p_adjusted)}, allowing for all groups tried).",
            "Check this group’s inputs and its share of the training data, or do not rely on the model there.",
            group.model,
            group.column,
            group.value,
        )
        for group, test in flagged
    ]
