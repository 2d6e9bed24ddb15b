"""Findings about the candidate's threshold. All of them advise the one that is recommended."""

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.result.review import KeyFigure, Severity
from reportgen.result.rules import Abstention
from reportgen.review import levels, standing
from reportgen.review.advice import FLOORED, cost_of, demands, price
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import at_prevalence, capitalised, interval, metric_name, metric_value, named
from reportgen.review.retuned import pair_of, threshold_option
from reportgen.review.rule import least_cost
from reportgen.review.standing import BROKEN, defined, key_figure, missed_targets
from reportgen.wording import given_percent, listing, number, percent

_AGAINST_FLAGGING_ALL = "min_precision", "min_specificity", "budget"
_UNLIKE_ROWS = "The two sets of rows differ. Find out how, and choose on rows that are like those to come."


@check(
    "threshold-suboptimal",
    "threshold",
    "No other threshold is shown to be better by enough to matter.",
    (*BROKEN, "hard-scores", "metric-drop", "thresholds-decide", "model-does-not-pay"),
    needs="scores of two classes that beat chance, judged by cost or F1",
)
def threshold_suboptimal(result: Result) -> Outcome:
    found, model = result.recommendation, result.model()
    if (result.rule and result.rule.kind != "threshold") or (result.task == "multilabel" and model.scale):
        return _other_rule(result)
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


def _other_rule(result: Result) -> list[Raised]:
    """A review band was asked for, and so is no finding."""
    rule, model = result.rule, result.model()
    if rule and rule.micro_f1:
        now, metric = number(model.metrics["micro_f1"].value), "micro_f1"
        title, advice = "Each label does better at its own threshold", "Use --threshold best_f1."
        message = f"Micro F1 rises from {now} to about {number(rule.micro_f1.value)} on new data."
    elif rule and rule.kind == "expected-cost" and rule.changes:
        costs = (cost_of(model.operating_points[name]) for name in ("expected_cost", "in_use"))
        (cost, now), metric = (metric_value(result, "cost", each) for each in costs), "cost"
        title, advice = "Flagging by expected cost does better", "Use --threshold expected_cost."
        message = f"It costs {cost} a row{at_prevalence(result)}, against {now} as it stands."
    else:
        return []
    return [Raised("warning", title, message, advice, model.name, figure=key_figure(result, metric))]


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
    least = least_cost(result.model())[0]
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
        f"{'at its best ' * ('min_cost' in points)}{metric_value(result, 'cost', least)}."
    )
    title = f"Flagging {rule} is no dearer than the model"
    advice = f"Check the costs. If they are right, flag {rule} until there is a better model."
    if least < without * (1 - 1e-9):
        title = f"The model barely beats flagging {rule}"
        message += f" It is ahead by less than the cost of three {error}."
    if least < without / 2:
        title, advice = f"These rows are too few to show that it beats flagging {rule}", "Label more rows."
    if (old := pair_of(result)[0]) and (without - cost_of(old)) * result.input.rows >= levels.ERRORS_IN_RESERVE * each:
        cost = metric_value(result, "cost", cost_of(old))
        advice = f"Keep {named(result, result.reference)}, which costs {cost} at {old.threshold_text}."
    figure = KeyFigure("cost", observed=least, against=without)
    return [Raised("warning", title, message, advice, result.candidate, figure=figure)]


@check("target-not-met", "threshold", "Every floor and budget can be met.", needs="a floor, a budget or --min-accuracy")
def target_not_met(result: Result) -> Outcome:
    if abstention := result.model().abstention:
        return _short_of_accuracy(result, abstention)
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
    raised += [_missed(result, floor, observed, flags[floor]) for floor, observed in missed_targets(result).items()]
    return raised if targets else None


def _short_of_accuracy(result: Result, found: Abstention) -> list[Raised]:
    target, advice = f"{given_percent(found.target)} accuracy", "Relax the target, or improve the model."
    if found.is_given:
        return _misses_at_the_given_confidence(result, found)
    if found.threshold is None:
        title, message = f"No confidence reaches {target}", "Even its surest answers are wrong too often."
    elif found.safe_threshold is None:
        title, advice = f"No confidence is safe for {target}", "Label more rows, or relax the target."
        message = (
            f"From {found.threshold_text} upwards, {percent(found.coverage.value)} of rows just reach it, "
            "but on too few to expect the same of new data."
        )
    elif standing.misses_its_accuracy(found):
        title, advice = f"The test rows miss {target}", _UNLIKE_ROWS
        right = percent(found.safe_accuracy.value)
        message = f"The validation rows keep {target}, but of the test rows answered {right} are right."
    else:
        return []
    return [Raised("warning", title, message, advice, result.candidate, figure=key_figure(result, "coverage"))]


def _misses_at_the_given_confidence(result: Result, found: Abstention) -> list[Raised]:
    right, target = found.accuracy, f"{given_percent(found.target)} accuracy"
    if right.value is None:
        how, message = "answers no row", "The model is never that sure on these rows."
    elif standing.misses_its_accuracy(found):
        how = f"misses {target}" if found.safe_threshold is None else f"is not shown to keep {target}"
        message = f"Of the rows that it then answers, {percent(right.value)} are right ({interval(right, percent)})."
    else:
        return []
    title = f"A confidence of {found.threshold_text} {how}"
    advice = "Find out what has changed. To choose a confidence anew, leave out --threshold."
    return [Raised("warning", title, message, advice, result.candidate, figure=key_figure(result, "coverage"))]


def _missed(result: Result, floor: str, observed: float, flag: str) -> Raised:
    figure = "the share flagged" if floor == "budget" else metric_name(result, FLOORED[floor])
    message = f"The validation rows keep it, but on the test rows {figure} is {percent(observed)}."
    return Raised("warning", f"The test rows miss {flag}", message, _UNLIKE_ROWS, result.candidate)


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


@check("class-passed-on", "threshold", "No class is passed to a person far more than the rest.", needs="--min-accuracy")
def class_passed_on(result: Result) -> Outcome:
    model = result.model()
    if not (found := model.abstention) or not found.passed_on:
        return None
    overall = 1 - defined(model.metrics["coverage"].value)
    mostly = {name: share for name, share in found.passed_on.items() if share > max(0.5, overall + levels.CLASS_LAG)}
    if not mostly:
        return []
    shares = listing([f"{named(result, name)} ({percent(share)})" for name, share in mostly.items()], 3)
    message = f"Against {percent(overall)} of all rows, a person gets most of {shares}."
    advice = "Plan for these in the review queue, or add examples of them to the training data."
    return [Raised("note", "Some classes are mostly passed to a person", message, advice, model.name)]
