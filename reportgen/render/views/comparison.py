"""Models against each other."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from reportgen.render.views.classes import MANY_CLASSES
from reportgen.result.base import Count, Estimate, SliceTest
from reportgen.result.breakdown import Comparison
from reportgen.result.document import Result

_MOST_COLUMNS, _MOST_CLASSES = 6, 10


@dataclass(frozen=True)
class Difference:
    """One model minus another."""

    metric: str
    estimate: Estimate
    p_value: float | None  # adjusted
    reading: str  # better, worse, or empty where it is neither
    fixed: Count | None = None
    broken: Count | None = None
    equivalent: bool = False  # too small to matter, whatever the p-value


@dataclass(frozen=True)
class ComparisonView:
    columns: list[str]  # metrics of the ranked table
    by_metric: list[Difference]  # the candidate against the reference
    anchor: str | None
    by_model: dict[str, Difference]  # each model against the anchor, where there are several
    accuracy: Difference | None
    regressed_classes: list[tuple[str, SliceTest]]  # the largest loss first
    classes: list[str]  # to show for the models side by side
    weak: set[tuple[str, str | None]]  # the model and the class, as findings name them


def comparison_view(result: Result) -> ComparisonView | None:
    ranking = result.ranking
    if ranking is None:
        return None
    key = result.verdict.figure
    leading = [ranking.metric, key.metric if key else ranking.metric, *result.headline_metrics]
    preferred = dict.fromkeys([*leading, *ranking.leaders])
    columns = [name for name in preferred if name in ranking.leaders or name == ranking.metric][:_MOST_COLUMNS]
    telling = {*leading, *ranking.watched, "accuracy", "log_loss"}
    by_metric = [difference for difference in against_reference(result) if difference.metric in telling]
    accuracy = next((difference for difference in by_metric if difference.metric == "accuracy"), None)
    # Every pair holds the reference or, in a fitted line-up, the leader.
    anchor = result.candidate if result.is_line_up else result.reference
    against = {name: _differences(result, name, anchor) for name in ranking.order if len(result.models) > 2}
    by_model = {name: own[ranking.metric] for name, own in against.items() if ranking.metric in own}
    found = [each for each in result.findings if each.code == "weak-class"]
    weak = {(each.model or result.candidate, (each.figure or each).value) for each in found}
    return ComparisonView(columns, by_metric, anchor, by_model, accuracy, _regressed(result), _classes(result), weak)


def _regressed(result: Result) -> list[tuple[str, SliceTest]]:
    tests = ((name, each.regression) for name, each in result.model().per_class.items())
    flagged = [(name, test) for name, test in tests if test and test.flagged]
    return sorted(flagged, key=lambda pair: pair[1].value - pair[1].against)


def _classes(result: Result) -> list[str]:
    """All that occur. Of many, each model's weakest in turn."""
    if len(result.classes) < MANY_CLASSES:
        return [name for name in result.classes if result.class_balance[name].support and result.task != "binary"]
    turns = zip_longest(result.model().worst_classes, *(model.worst_classes for model in result.models))
    return list(dict.fromkeys(name for turn in turns for name in turn if name is not None))[:_MOST_CLASSES]


def against_reference(result: Result) -> list[Difference]:
    found = _differences(result, result.candidate, result.reference)
    names = dict.fromkeys([*result.headline_metrics, *result.glossary])
    return [found[name] for name in names if name in found and found[name].estimate.value is not None]


def reach(estimates: Iterable[Estimate]) -> float:
    """Half the width of a track, centred on zero, that holds all of them."""
    ends = (abs(end) for one in estimates for end in (one.value, one.low, one.high) if end is not None)
    widest = max(ends, default=0) or 1
    step = 10.0 ** math.floor(math.log10(widest)) / 2
    return round(math.ceil(widest / step) * step, 15)


def _differences(result: Result, name: str, other: str | None) -> dict[str, Difference]:
    """One model minus the other, by metric."""
    pairs = (pair for pair in result.comparisons if {pair.candidate, pair.reference} == {name, other})
    return {pair.metric: _seen_from(name, pair) for pair in pairs}


def _seen_from(name: str, pair: Comparison) -> Difference:
    estimate, fixed, broken = pair.difference, pair.fixed, pair.broken
    reading = str(pair.judgement) if pair.judgement in ("better", "worse") else ""
    if name == pair.reference:
        value, low, high = (end and -end for end in (estimate.value, estimate.high, estimate.low))
        estimate, fixed, broken = Estimate(value, low, high), broken, fixed
        reading = {"better": "worse", "worse": "better"}.get(reading, "")
    return Difference(pair.metric, estimate, pair.p_adjusted, reading, fixed, broken, pair.judgement == "equivalent")
