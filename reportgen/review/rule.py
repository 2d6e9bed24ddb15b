"""The rule to deploy, in words that an engineer can copy, and what it does."""

from msgspec.structs import replace

from reportgen.result.document import Result
from reportgen.result.model import ModelResult
from reportgen.result.rules import DecisionRule
from reportgen.review import standing
from reportgen.review.advice import cost_of, effect
from reportgen.review.phrases import at_prevalence, interval, metric_value
from reportgen.review.standing import BROKEN
from reportgen.wording import exact, given_percent, listing, number, percent, quoted

_MOST_LABELS = 12


def with_rule_in_words(result: Result) -> Result:
    rule = result.rule
    if not rule or standing.has_finding(result, *BROKEN, "hard-scores"):
        return result
    if rule.kind == "threshold":
        found = result.recommendation
        if not (found and found.advice and found.point) or standing.missed_targets(result):
            return result
        sign = "<=" if result.model().lower_is_positive else ">="
        return replace(result, rule=replace(rule, text=f"flag if score {sign} {found.point.threshold_text}"))
    if (abstention := result.model().abstention) and standing.misses_its_accuracy(abstention):
        return result
    words = {"abstention": _abstention, "review-band": _band, "expected-cost": _expected_cost, "per-label": _per_label}
    text, advice = words[rule.kind](result, rule)
    return replace(result, rule=replace(rule, text=text, advice=advice))


def least_cost(model: ModelResult) -> tuple[float, str | None]:
    """Returns the model's cost per row under its cheapest rule, and that rule in words unless it is a threshold."""
    points, band = model.operating_points, model.review_band
    found = [(cost_of(each), None) for name, each in points.items() if name in ("in_use", "min_cost")]
    others: list[tuple[float, str | None]] = [(band.cost_per_row, "with a review band")] if band and band.saves else []
    if (expected := points.get("expected_cost")) and expected.saves:
        others.append((cost_of(expected), "flagging by expected cost"))
    return min(others or found, key=lambda each: each[0])


def _abstention(result: Result, rule: DecisionRule) -> tuple[str, str]:
    model = result.model()
    found, coverage = model.abstention, model.metrics["coverage"]
    assert found
    where = "on the test rows" if found.is_validated else "here"
    margin = f"which leaves a margin over {given_percent(found.target)} for new data"
    margin = f"against the {given_percent(found.target)} asked for" if found.is_validated or found.is_given else margin
    if coverage.value == 1:
        return (
            "answer every row",
            f"It can answer every row: {percent(found.safe_accuracy.value)} are right {where}, {margin}.",
        )
    return (
        f"answer if the predicted class’s score >= {found.safe_threshold_text}, else pass the row to a person",
        f"From a confidence of {found.safe_threshold_text} it answers {percent(coverage.value)} of rows "
        f"({interval(coverage, percent)}), and {percent(found.safe_accuracy.value)} of those are right {where}, "
        f"{margin}.",
    )


def _band(result: Result, rule: DecisionRule) -> tuple[str, str]:
    model = result.model()
    band = model.review_band
    assert band
    sign, cuts = (
        ("<=", (band.low_text, band.high_text)) if model.lower_is_positive else (">=", (band.high_text, band.low_text))
    )
    steps = [f"{action} if score {sign} {cut}" for action, cut in zip(("flag", "review"), cuts, strict=True) if cut]
    cost, single = (metric_value(result, "cost", each) for each in (band.cost_per_row, band.single_cost_per_row))
    return (
        ", else ".join([*steps, "pass"]),
        f"Sending {percent(band.share)} of rows to review costs {cost} a row{at_prevalence(result)}, against {single} "
        "for the best single threshold, if the reviewer is always right.",
    )


def _expected_cost(result: Result, rule: DecisionRule) -> tuple[str, str]:
    decision, point = result.decision, result.model().operating_points["expected_cost"]
    assert decision
    fp, fn = decision.cost_fp_column or f"{decision.cost_fp:g}", decision.cost_fn_column or f"{decision.cost_fn:g}"
    test = (
        f"p * {fn} - (1 - p) * {fp} >= {exact(rule.least_saving)}"
        if rule.least_saving
        else f"p * {fn} >= (1 - p) * {fp}"
    )
    cost = cost_of(point)
    advice = f"Flagging by expected cost, it {effect(result, point)}, at {metric_value(result, 'cost', cost)} a row"
    if point.saving and point.saves:
        single = metric_value(result, "cost", cost + standing.defined(point.saving.value))
        advice += f" against {single} for the best single threshold"
    if standing.has_finding(result, "miscalibrated"):
        advice += "; this rule rests on the probabilities, and they are off, so recalibrated ones may save more"
    if band := result.model().review_band:
        advice += f". The best band for review costs {metric_value(result, 'cost', band.cost_per_row)}"
    return f"flag if {test}, where p is {'1 - ' * result.model().lower_is_positive}score", f"{advice}."


def _per_label(result: Result, rule: DecisionRule) -> tuple[str, str | None]:
    cuts = [f"{quoted(label)} {exact(cut)}" for label, cut in rule.thresholds.items()]
    text = f"give a label if its score >= its own threshold: {listing(cuts, _MOST_LABELS)}"
    text += " (all are in the JSON result, under rule)" * (len(cuts) > _MOST_LABELS + 1)
    if not (expected := rule.micro_f1):
        return text, None
    now = number(result.model().metrics["micro_f1"].value)
    return text, (
        f"With each label at its F1 peak, micro F1 rises from {now} to about {number(expected.value)} on new data "
        f"({interval(expected)})."
    )
