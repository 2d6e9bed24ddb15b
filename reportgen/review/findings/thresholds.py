"""Findings about the candidate's threshold. All of them advise the one that is recommended."""

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.result.review import KeyFigure, Severity
from reportgen.review import levels, standing
from reportgen.review.advice import FLOORED, cost_of, demands, price
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import at_prevalence, capitalised, metric_name, metric_value, named
from reportgen.review.retuned import pair_of, threshold_option
from reportgen.review.standing import BROKEN, Missed, defined, key_figure, missed_targets
from reportgen.wording import listing, percent

_AGAINST_FLAGGING_ALL = "min_precision", "min_specificity", "budget"


@check(
    "threshold-suboptimal",
    "threshold",
    "No other threshold is shown to be better by enough to matter.",
    (*BROKEN, "hard-scores", "metric-drop", "thresholds-decide", "model-does-not-pay"),
    needs="scores of two classes that beat chance, judged by cost or F1",
)
def threshold_suboptimal(result: Result) -> Outcome:
    found, model = result.recommendation, result.model()
    if not found or not (point := found.point) or not standing.shows_skill(model) or standing.ignores_threshold(result):
        return None
    if not found.changes or not (found.gains or found.failing):
        # F1 is no guide beside a target, or at another class mix.
        return None if (found.floors or standing.prevalence(result)) and found.objective != "cost" else []
    message = "; ".join(filter(None, [_instead(result, point), price(result, found)])) + "."
    title, advice = "Another threshold does better", f"Use {threshold_option(result, model.name, point.threshold_text)}"
    if found.failing:
        title = f"Another threshold {'should' if found.approximate else 'would'} pass {listing(found.failing, 2)}"
        advice += ". It passes on these rows, and has no margin for new ones."
        # The gate has said that already, and a job that fails on warnings need not fail twice.
        is_mild = not found.gains
    else:
        advice += "." if found.objective == "cost" else ", or give --cost-fp and --cost-fn to choose by cost."
        is_mild = found.objective != "cost" and _is_deliberate(result)
    severity: Severity = "note" if is_mild else "warning"
    return [Raised(severity, title, message, advice, model.name, figure=key_figure(result, found.objective))]


def _is_deliberate(result: Result) -> bool:
    """Whoever set a threshold may have reasons that F1 knows nothing of, though hardly for one that does this badly."""
    model = result.model()
    answers_both = 0 < defined(model.operating_points["in_use"].flagged_share) < 1
    return model.decided_by in ("option", "operating-point") and answers_both and not standing.lags_guessing(result)


def _instead(result: Result, point: OperatingPoint) -> str:
    now = result.model().operating_points["in_use"]
    precision, before = ((each.restated or each).precision.value for each in (point, now))
    return (
        f"At {point.threshold_text}, {metric_name(result, 'recall')} is {percent(point.recall.value)} instead of "
        f"{percent(now.recall.value)}, and {metric_name(result, 'precision')} {percent(precision)}"
        f"{'' if before is None else f' instead of {percent(before)}'}{' in production' if point.restated else ''}"
    )


@check(
    "model-does-not-pay",
    "threshold",
    "At its best, the model costs less than flagging no row, or all.",
    BROKEN,
    needs="costs, and targets that allow flagging no row or all",
)
def model_does_not_pay(result: Result) -> Outcome:
    decision, points = result.decision, result.model().operating_points
    if not decision or decision.cost_flagging_none is None or decision.cost_flagging_all is None:
        return None
    least = min(cost_of(each) for name, each in points.items() if name in ("in_use", "min_cost"))
    # Either may be ruled out by a target.
    rules = [(decision.cost_flagging_none, "no row")] * ("min_recall" not in points)
    rules += [(decision.cost_flagging_all, "every row")] * points.keys().isdisjoint(_AGAINST_FLAGGING_ALL)
    if not rules:
        return None
    without, rule = min(rules)
    error, each = ("false alarms", decision.cost_fp) if rule == "no row" else ("misses", decision.cost_fn)
    if (saving := (without - least) * result.input.rows) >= levels.ERRORS_IN_RESERVE * each and saving > 1e-9 * without:
        return []
    message = (
        f"Flagging {rule} costs {metric_value(result, 'cost', without)} a row{at_prevalence(result)}, and the model "
        f"{'at its best threshold ' * ('min_cost' in points)}{metric_value(result, 'cost', least)}."
    )
    title = f"Flagging {rule} is no dearer than the model"
    if least < without * (1 - 1e-9):
        title = f"The model barely beats flagging {rule}"
        message += f" It is ahead by less than the cost of three {error}."
    advice = f"Check the costs. If they are right, flag {rule} until there is a better model."
    if (old := pair_of(result)[0]) and (without - cost_of(old)) * result.input.rows >= levels.ERRORS_IN_RESERVE * each:
        cost = metric_value(result, "cost", cost_of(old))
        advice = f"Keep {named(result, result.reference)}, which costs {cost} at {old.threshold_text}."
    figure = KeyFigure("cost", observed=least, against=without)
    return [Raised("warning", title, message, advice, result.candidate, figure=figure)]


@check("target-not-met", "threshold", "Every floor and budget can be met.", needs="a floor or a budget")
def target_not_met(result: Result) -> Outcome:
    targets = {name: point for name, point in result.model().operating_points.items() if point.target}
    flags = {name: f"--{name.replace('_', '-')} {point.target:g}" for name, point in targets.items()}
    advice, found = "Relax the target, or improve the model.", result.recommendation
    raised = [
        Raised(
            "warning", f"No threshold meets {flags[name]}", f"On this data {point.reason}.", advice, result.candidate
        )
        for name, point in targets.items()
        if point.threshold is None and not (found and found.point)
    ]
    if found and found.floors and not found.point and not raised:
        message = f"Each threshold misses at least one of these: {listing(demands(result, found), 6)}."
        if found.gates and result.decision and result.decision.validation_rows:
            message += " Gates are held on the test rows, and the other targets on the validation rows."
        title = "No threshold meets all targets"
        if not (found.floors + found.gates)[1:]:
            title = f"No threshold meets {flags[found.floors[0]]} in production"
            message = f"Some do on this data’s class mix, but none{at_prevalence(result)}."
        raised.append(Raised("warning", title, message, advice, result.candidate))
    raised += [_missed(result, each, flags[each.floor]) for each in missed_targets(result)]
    return raised if targets else None


def _missed(result: Result, missed: Missed, flag: str) -> Raised:
    figure = "the share flagged" if missed.floor == "budget" else metric_name(result, FLOORED[missed.floor])
    message = f"The validation rows keep it, but on the test rows {figure} is {percent(missed.observed)}."
    advice = "The two sets of rows differ. Find out how, and choose on rows that are like those to come."
    return Raised("warning", f"The test rows miss {flag}", message, advice, result.candidate)


@check(
    "no-safe-threshold",
    "threshold",
    "Every floor can be kept on new data.",
    ("target-not-met",),
    needs="a floor that a threshold meets",
)
def no_safe_threshold(result: Result) -> Outcome:
    found, points = result.recommendation, result.model().operating_points
    if not found or not found.point or not any(points[name].safe for name in found.floors):
        return None
    if missed_targets(result):
        return None
    if not found.unsafe:
        return []
    reasons = [safe.reason for name in found.unsafe if (safe := points[name].safe) and safe.reason]
    why = reasons[0] if reasons else "the thresholds that keep one floor safely do not keep the others"
    message = (
        f"The recommended one meets its targets on these rows, but may well miss them on new data. {capitalised(why)}."
    )
    advice = "Label more rows, or relax the target."
    return [Raised("note", "No threshold is safe", message, advice, result.candidate)]
