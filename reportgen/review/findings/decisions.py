"""Findings about the candidate's predictions."""

import math
from collections import defaultdict
from statistics import NormalDist, median

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.result.review import Severity
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.findings.data import has_one_class, occurring
from reportgen.review.findings.scores import auc_of
from reportgen.review.phrases import metric_name, named
from reportgen.stats.intervals import Z, reaches, wilson
from reportgen.wording import count, counted, listing, number, p_value, percent

_BROKEN = ("one-class", "reversed-scores", "constant-scores")
_RANKS_WELL = 0.7
_F1_GAIN, _COST_SAVING = 0.05, 0.1
_CLASS_LAG, _BINARY_LAG = 0.2, 0.4


def ranks_well(result: Result) -> bool:
    auc = auc_of(result.model())
    return result.task != "multiclass" and (auc.value or 0) >= _RANKS_WELL and (auc.low or 0) > 0.6


def shows_skill(result: Result) -> bool:
    metrics = result.model().metrics
    return (auc_of(result.model()).low or 0) > 0.5 or (metrics["mcc"].low or 0) > 0


@check("baseline-not-beaten", "classes", "Accuracy is above that of guessing the majority.", _BROKEN)
def baseline_not_beaten(result: Result) -> Outcome:
    if has_one_class(result):
        return None
    model = result.model()
    if model.baseline_test.beaten:
        return []
    guess = named(result, result.baseline.majority_class) if result.baseline.majority_class else "each label’s majority"
    message = (
        f"Its {metric_name(result, 'accuracy')} is {percent(model.metrics['accuracy'].value)}, and always guessing "
        f"{guess} gets {percent(result.baseline.accuracy.value)} ({p_value(model.baseline_test.p_value)})."
    )
    lead = model.baseline_test.difference
    severity: Severity
    if ranks_well(result):
        severity, title = "note", "At this threshold, accuracy does not beat the baseline"
        message += f" The scores do rank well (AUC {number(auc_of(model).value)})."
        advice = "Choose the threshold by what errors cost, and judge it by precision and recall."
    elif (lead.value or 0) >= 0.05:
        severity, title = "warning", "Too few rows to show that the model beats guessing"
        advice = "Evaluate on more rows."
    elif shows_skill(result):
        severity, title = "warning", "Accuracy does not beat the baseline"
        advice = "The model has some signal; decide by each class’s recall and precision whether that is enough."
    else:
        severity, title = "critical", "The model does not beat guessing"
        advice = "Do not ship it on this evidence. Check the features, and that labels and predictions line up."
    return [Raised(severity, title, message, advice, model.name)]


def better_threshold(result: Result) -> OperatingPoint | None:
    """The least-cost threshold, or without costs the F1 peak, where it clearly beats the one in use."""
    points = result.model().operating_points
    if "best_f1" not in points or not result.decision or not shows_skill(result):
        return None
    now = points["in_use"]
    if "min_cost" not in points:
        expected, f1 = points["best_f1"].expected_f1, now.f1.value or 0
        clearly = expected and (expected.value or 0) - f1 >= _F1_GAIN and (expected.low or 0) > f1
        return points["best_f1"] if clearly else None
    cheapest, costs = points["min_cost"], result.decision
    positives, negatives = (now.tp or 0) + (now.fn or 0), (now.fp or 0) + (now.tn or 0)
    share = costs.prevalence or positives / (positives + negatives)
    # Only the rows between the two thresholds differ, and each is a count with Poisson noise.
    unit = (positives + negatives) / (result.input.effective_rows or result.input.rows)
    variance = unit * (
        abs((now.fp or 0) - (cheapest.fp or 0)) * (costs.cost_fp * (1 - share) / negatives) ** 2
        + abs((now.fn or 0) - (cheapest.fn or 0)) * (costs.cost_fn * share / positives) ** 2
    )
    saving = cost_of(now) - cost_of(cheapest)
    # Three standard errors, because the cheapest was picked from many.
    return cheapest if saving >= _COST_SAVING * cost_of(now) and saving > 3 * math.sqrt(variance) else None


def cost_of(point: OperatingPoint) -> float:
    return (point.restated or point).cost_per_row or 0.0


@check("threshold-suboptimal", "threshold", "No other threshold is clearly better.", (*_BROKEN, "hard-scores"))
def threshold_suboptimal(result: Result) -> Outcome:
    model = result.model()
    if "best_f1" not in model.operating_points:
        return None
    if not (better := better_threshold(result)):
        return []
    now = model.operating_points["in_use"]
    if better.expected_f1:
        gain = f"F1 would rise from {number(now.f1.value)} to about {number(better.expected_f1.value)} on new data"
        advice = f"Try --threshold {better.threshold_text}, or give --cost-fp and --cost-fn to choose by cost."
    else:
        gain = f"the cost per row would fall from {number(cost_of(now))} to {number(cost_of(better))}"
        advice = f"Use --threshold {better.threshold_text}."
    message = (
        f"At {better.threshold_text}, {gain}: recall {percent(better.recall.value)} instead of "
        f"{percent(now.recall.value)}, at a precision of {percent(better.precision.value)}."
    )
    # Someone who set a threshold may have reasons that F1 knows nothing of.
    is_deliberate = model.decided_by == "option" and better.expected_f1
    return [
        Raised("note" if is_deliberate else "warning", "Another threshold does better", message, advice, model.name)
    ]


@check("target-not-met", "threshold")
def target_not_met(result: Result) -> Outcome:
    return [
        Raised(
            "warning",
            f"No threshold meets --{name.replace('_', '-')} {point.target:g}",
            f"On this data {point.reason}.",
            "Relax the target, or improve the model.",
            result.candidate,
        )
        for name, point in result.model().operating_points.items()
        if point.target and point.threshold is None
    ]


@check(
    "class-never-predicted",
    "classes",
    "Every class is predicted for some row.",
    (*_BROKEN, "lookalike-labels", "threshold-suboptimal", "baseline-not-beaten"),
)
def class_never_predicted(result: Result) -> Outcome:
    per_class = result.model().per_class
    ignored = [name for name in reversed(occurring(result)) if not per_class[name].tp + per_class[name].fp]
    if not ignored:
        return []
    rows = sum(result.class_balance[name].rows for name in ignored)
    return [
        Raised(
            "critical" if result.task == "binary" and not ranks_well(result) else "warning",
            f"{counted(len(ignored), 'class is', 'classes are')} never predicted",
            f"The model never answers {listing([named(result, name) for name in ignored], 3)}, the truth of "
            f"{counted(rows, 'row')}.",
            "Move the threshold (--threshold)." if ranks_well(result) else "Check the training data, and its balance.",
            result.candidate,
        )
    ]


def lagging_classes(result: Result) -> tuple[list[str], float]:
    """The classes far behind the typical one, worst first, and that one's recall (for labels, its F1)."""
    per_class, names = result.model().per_class, occurring(result)
    figures = {name: per_class[name].f1 if result.task == "multilabel" else per_class[name].recall for name in names}
    values = [figure.value or 0 for figure in figures.values()]
    if len(values) < 2:
        return [], 0
    typical, lag = (max(values), _BINARY_LAG) if len(values) == 2 else (median(values), _CLASS_LAG)
    # Among many classes some look bad by chance, so each interval is widened for their number.
    widening = NormalDist().inv_cdf(1 - 0.025 / len(values)) / Z
    ceilings = {name: (figure.value or 0) + widening * reaches(figure)[1] for name, figure in figures.items()}
    lagging = [
        name for name in names if (figures[name].value or 0) <= typical - lag and ceilings[name] < typical - lag / 2
    ]
    return sorted(lagging, key=ceilings.__getitem__), typical


@check(
    "weak-class",
    "classes",
    "No class lags far behind the others.",
    (*_BROKEN, "threshold-suboptimal", "baseline-not-beaten"),
)
def weak_class(result: Result) -> Outcome:
    # Where two classes are ranked well, which of them bears the errors is only a choice of threshold.
    if len(occurring(result)) < 2 or (result.task == "binary" and ranks_well(result)):
        return None
    lagging, typical = lagging_classes(result)
    per_class = result.model().per_class
    lagging = [name for name in lagging if per_class[name].tp + per_class[name].fp]
    if not lagging:
        return []
    worst, is_binary = per_class[lagging[0]], result.task == "binary"
    name, figure, shown = ("F1", worst.f1, number) if result.task == "multilabel" else ("Recall", worst.recall, percent)
    message = (
        f"{name} of {named(result, lagging[0])} is {shown(figure.value)} (interval {shown(figure.low)} to "
        f"{shown(figure.high)}), against {shown(typical)} for the {'other' if is_binary else 'typical'} class."
    )
    if lagging[1:]:
        message += f" Also far behind: {listing([named(result, each) for each in lagging[1:]], 3)}."
    return [
        Raised(
            "warning",
            f"{named(result, lagging[0])} lags far behind"
            if len(lagging) == 1
            else f"{len(lagging):,} classes lag far behind",
            message,
            "Look at its mistakes for wrong labels or a missing feature, and add examples of it.",
            result.candidate,
        )
    ]


@check("confused-classes", "classes", "No pair of classes dominates the errors.", (*_BROKEN, "lookalike-labels"))
def confused_classes(result: Result) -> Outcome:
    model, balance = result.model(), result.class_balance
    if result.task != "multiclass" or len(occurring(result)) < 3:
        return None
    shares: dict[tuple[str, ...], float] = defaultdict(float)
    for pair in model.confused_pairs:
        shares[tuple(sorted((pair.true, pair.predicted)))] += pair.share_of_errors
    if not shares:
        return []
    one, other = pair_names = max(shares, key=shares.__getitem__)
    share, error_rate = min(shares[pair_names], 1), 1 - (model.metrics["accuracy"].value or 0)
    errors = error_rate * (result.input.effective_rows or result.input.rows)
    # Large classes meet in many errors by size alone.
    by_size = 2 * balance[one].share * balance[other].share / (1 - sum(each.share**2 for each in balance.values()))
    of_their_rows = share * error_rate / (balance[one].share + balance[other].share)
    if share < 0.25 or of_their_rows < 0.05 or share * errors < 10 or wilson(share, errors)[0] <= 1.5 * by_size:
        return []
    rows = "" if result.input.effective_rows else f" ({count(round(share * errors))} of {count(round(errors))})"
    message = f"Mixing up {named(result, one)} and {named(result, other)} makes {percent(share)} of all errors{rows}."
    advice = "Check that their labels are consistent, and look for a feature that separates them."
    return [Raised("note", "Two classes are often confused", message, advice, model.name)]
