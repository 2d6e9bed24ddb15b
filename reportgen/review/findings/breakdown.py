"""Findings from comparing models, and groups of rows."""

from collections.abc import Sequence
from typing import Literal

from reportgen.result.breakdown import Comparison, Slice, SliceTest
from reportgen.result.document import Result
from reportgen.review.findings.check import BROKEN, Outcome, Raised, check
from reportgen.review.phrases import change, group_name, metric_name, metric_value, named
from reportgen.review.standing import has_tiny_class
from reportgen.wording import counted, p_value

_ALPHA = 0.05
_LEVEL, _LEVEL_OF_SHORTFALL = 0.01, 0.1
MUCH = 0.1  # of a gap in a group


def versus_reference(result: Result, metric: str) -> Comparison | None:
    wanted = result.reference, result.candidate, metric
    return next((each for each in result.comparisons if (each.reference, each.candidate, each.metric) == wanted), None)


def is_level(result: Result, comparison: Comparison) -> bool:
    """Whether the whole interval is too close to 0 to matter. Near a perfect figure, less matters."""
    reference = result.model(comparison.reference).metrics[comparison.metric].value or 0
    shortfall = 1 - reference if result.glossary[comparison.metric].better == "higher" else reference
    difference = comparison.difference
    return max(abs(difference.low or 0), abs(difference.high or 0)) < min(_LEVEL, _LEVEL_OF_SHORTFALL * shortfall)


def direction(result: Result, comparison: Comparison, among: int = 1) -> int:
    """1 where the candidate is better, beyond noise among that many tests and by enough to matter; -1 where worse."""
    if comparison.p_adjusted is None or comparison.p_adjusted * among >= _ALPHA or is_level(result, comparison):
        return 0
    is_higher = (comparison.difference.value or 0) > 0
    return 1 if is_higher == (result.glossary[comparison.metric].better == "higher") else -1


def flagged_slices(result: Result, kind: Literal["weakness", "regression"]) -> list[tuple[Slice, SliceTest]] | None:
    """The candidate's, with the widest gap first; None where none could be tested."""
    tested = [
        (each, test) for each in result.slices if each.model == result.candidate and (test := getattr(each, kind))
    ]
    flagged = sorted(
        (pair for pair in tested if pair[1].flagged), key=lambda pair: -abs(pair[1].value - pair[1].against)
    )
    return flagged if tested else None


def other_groups(flagged: Sequence[tuple[Slice, SliceTest]]) -> str:
    """Beyond the first. Two columns may pick out the same rows, which are then one group."""
    others = len({(group.rows, test.value) for group, test in flagged}) - 1
    return f" and in {counted(others, 'other group')}" if others else ""


def _rows_of(group: Slice, groups: int) -> str:
    """Of several findings with one code, a page shows only the first one's title."""
    rows = counted(group.rows, "row")
    return f"the {rows} of {group_name(group)}" if groups > 1 else f"those {rows}"


def gap_in_words(result: Result, test: SliceTest) -> str:
    value, against = (metric_value(result, test.metric, each) for each in (test.value, test.against))
    return f"{metric_name(result, test.metric)} {value} against {against}"


@check("candidate-worse", "comparison", "The candidate is not worse than the reference overall.", BROKEN)
def candidate_worse(result: Result) -> Outcome:
    if not result.ranking or not result.reference or result.dataset or has_tiny_class(result):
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
    if (flagged := flagged_slices(result, "regression")) is None:
        return None
    return [
        Raised(
            "critical" if abs(test.value - test.against) >= MUCH else "warning",
            f"The candidate falls behind in {group_name(group)}",
            f"On {_rows_of(group, len(flagged))} it has {gap_in_words(result, test)} for "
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
    if (flagged := flagged_slices(result, "weakness")) is None:
        return None
    return [
        Raised(
            "warning",
            f"The model is weak in {group_name(group)}",
            f"On {_rows_of(group, len(flagged))} it has {gap_in_words(result, test)} elsewhere"
            f"{' at the same class mix' if test.metric in ('accuracy', 'hamming_loss') else ''} "
            f"({p_value(test.p_adjusted)}, allowing for all groups tried).",
            "Check this group’s inputs and its share of the training data, or do not rely on the model there.",
            group.model,
            group.column,
            group.value,
        )
        for group, test in flagged
    ]
