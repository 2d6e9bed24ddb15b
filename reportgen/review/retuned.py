"""What changes when each model takes its best threshold, and that in words."""

import shlex

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.review import levels
from reportgen.review.advice import targets
from reportgen.review.phrases import metric_name, metric_value, named
from reportgen.wording import listing


def pair_of(result: Result) -> tuple[OperatingPoint | None, OperatingPoint | None]:
    """The reference's best point, and the candidate's."""
    points = result.retuned.points if result.retuned else {}
    return points.get(result.reference or ""), points.get(result.candidate)


def held_back(result: Result) -> str | None:
    """The model that is behind on cost or F1 only for its threshold, where the outcome rests on that."""
    found, verdict, (old, new) = result.retuned, result.verdict, pair_of(result)
    if not found or not old or not new or any(each.value or each.at_targets for each in verdict.losses):
        return None
    aim = found.objective
    side = verdict.gains if any(each.metric == aim for each in verdict.gains) else verdict.losses
    # Scores that sit higher or lower move all three.
    if {each.is_overall and each.metric for each in side} - {"accuracy", "log_loss"} != {aim}:
        return None
    models = [(result.reference, old), (result.candidate, new)]
    (behind, its_best), (ahead, other_best) = models if side is verdict.gains else models[::-1]
    its_own, other_own = (result.model(name).operating_points["in_use"].merit(aim) for name in (behind, ahead))
    matters = levels.COST_SAVING * abs(its_best.merit(aim)) if aim == "cost" else levels.F1_GAIN
    gap = other_best.merit(aim) - its_best.merit(aim)
    is_closed = gap < min(levels.GAP_LEFT * (other_own - its_own), matters) and its_best.merit(aim) - its_own >= matters
    return behind if is_closed or (behind == result.candidate and found.judgement == "better") else None


def wanted(result: Result) -> str:
    """'a precision of 90% or more'."""
    assert result.retuned
    return listing(targets(result, result.retuned.floors), 3)


def at_best(result: Result, names: tuple[str, str] | None = None) -> str:
    """'Given a precision of 90% or more, “b” finds 17.8% of the positives at 0.81, and “a” 52.0% at 0.6'."""
    found = result.retuned
    assert found
    is_safe = any(result.model().operating_points[name].safe for name in found.floors)
    opening = (
        f"Given {wanted(result)}{', with a margin for new data' * is_safe}"
        if found.floors
        else "At their best thresholds"
    )
    verb, unit = {
        "cost": ("costs", " a row"),
        "f1": ("reaches an F1 of", ""),
        "recall": ("finds", " of the positives"),
        "precision": (f"has a {metric_name(result, 'precision')} of", ""),
    }[found.objective]

    def figure(name: str, unit: str = "") -> str:
        point = found.points[name]
        assert point
        short = " (which misses the target on the test rows)" * (name in found.short)
        merit = metric_value(result, found.objective, abs(point.merit(found.objective)))
        return f"{merit}{unit} at {point.threshold_text}{short}"

    first, second = sorted(
        names or (result.candidate, result.reference or ""), key=lambda name: not found.points.get(name)
    )
    rest = f"while no threshold of {named(result, second)} will do"
    if found.points.get(second):
        rest = f"and {named(result, second)} {figure(second)}"
    return f"{opening}, {named(result, first)} {verb} {figure(first, unit)}, {rest}"


def threshold_option(result: Result, model: str, threshold: str | None) -> str:
    """A bare number would move every model's threshold."""
    is_one_of_several = len(result.models) > 1 and not result.is_line_up
    return f"--threshold {shlex.quote(f'{model}={threshold}') if is_one_of_several else threshold}"
