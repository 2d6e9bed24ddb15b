"""Findings about the candidate's threshold."""

import math

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.review.findings.check import BROKEN, Outcome, Raised, check
from reportgen.review.standing import shows_skill
from reportgen.wording import number, percent

_F1_GAIN, _COST_SAVING = 0.05, 0.1


def cost_of(point: OperatingPoint) -> float:
    return (point.restated or point).cost_per_row or 0.0


def _measure(result: Result) -> str | None:
    """The operating point to set against the one in use. F1 on this data is no guide beside a target or another mix."""
    points = result.model().operating_points
    if "min_cost" in points:
        return "min_cost"
    has_other_aim = any(point.target or point.restated for point in points.values())
    return "best_f1" if "best_f1" in points and not has_other_aim else None


def better_threshold(result: Result) -> OperatingPoint | None:
    """The least-cost threshold, or without costs the F1 peak, where it clearly beats the one in use."""
    if not (measure := _measure(result)) or not shows_skill(result.model()):
        return None
    now, other = (result.model().operating_points[name] for name in ("in_use", measure))
    return other if (_saves_cost if measure == "min_cost" else _raises_f1)(result, now, other) else None


def _raises_f1(result: Result, now: OperatingPoint, peak: OperatingPoint) -> bool:
    # Flagging every row may raise F1 too, and takes no model.
    to_beat, expected = max(now.f1.value or 0, result.baseline.no_skill.get("f1", 0)), peak.expected_f1
    return bool(expected and (expected.value or 0) - to_beat >= _F1_GAIN and (expected.low or 0) > to_beat)


def _saves_cost(result: Result, now: OperatingPoint, cheapest: OperatingPoint) -> bool:
    costs = result.decision
    assert costs
    positives, negatives = (now.tp or 0) + (now.fn or 0), (now.fp or 0) + (now.tn or 0)
    share = costs.prevalence or positives / (positives + negatives)
    rows = {name == result.positive_class: each.rows for name, each in result.class_balance.items()}
    # Only the rows between the two thresholds differ, and each is a count with Poisson noise.
    variance = (
        abs((now.fp or 0) - (cheapest.fp or 0)) / negatives * (costs.cost_fp * (1 - share)) ** 2 / rows[False]
        + abs((now.fn or 0) - (cheapest.fn or 0)) / positives * (costs.cost_fn * share) ** 2 / rows[True]
    ) * (result.input.rows / (result.input.effective_rows or result.input.rows))
    saving = cost_of(now) - cost_of(cheapest)
    # Three standard errors, because the cheapest was picked from many.
    return saving >= _COST_SAVING * cost_of(now) and saving > 3 * math.sqrt(variance)


@check("threshold-suboptimal", "threshold", "No other threshold is clearly better.", (*BROKEN, "hard-scores"))
def threshold_suboptimal(result: Result) -> Outcome:
    if not (better := better_threshold(result)):
        return [] if _measure(result) and shows_skill(result.model()) else None
    model = result.model()
    now = model.operating_points["in_use"]
    if better.expected_f1:
        gain = f"F1 would rise from {number(now.f1.value)} to about {number(better.expected_f1.value)} on new data"
        advice = f"Try --threshold {better.threshold_text}, or give --cost-fp and --cost-fn to choose by cost."
    else:
        gain = f"the cost per row would fall from {number(cost_of(now))} to {number(cost_of(better))} on this data"
        advice = (
            f"Check the costs: {better.reason} still." if better.reason else f"Use --threshold {better.threshold_text}."
        )
    message = (
        f"At {better.threshold_text}, {gain}: recall {percent(better.recall.value)} instead of "
        f"{percent(now.recall.value)}, at a precision of {percent((better.restated or better).precision.value)}"
        f"{' in production' if better.restated else ''}."
    )
    # Someone who set a threshold may have reasons that F1 knows nothing of, though hardly for one answer to all rows.
    is_deliberate = model.decided_by == "option" and better.expected_f1 and 0 < (now.flagged_share or 0) < 1
    return [
        Raised("note" if is_deliberate else "warning", "Another threshold does better", message, advice, model.name)
    ]


@check("target-not-met", "threshold", "Every floor and budget can be met.")
def target_not_met(result: Result) -> Outcome:
    targets = {name: point for name, point in result.model().operating_points.items() if point.target}
    unmet = [
        Raised(
            "warning",
            f"No threshold meets --{name.replace('_', '-')} {point.target:g}",
            f"On this data {point.reason}.",
            "Relax the target, or improve the model.",
            result.candidate,
        )
        for name, point in targets.items()
        if point.threshold is None
    ]
    return unmet if targets else None
