"""Findings about the candidate's predictions, overall and class by class."""

from collections import defaultdict
from statistics import median

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure, Severity
from reportgen.review import levels, standing
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import any_of, capitalised, guessing, interval, metric_name, named
from reportgen.review.standing import (
    BROKEN,
    auc_of,
    ceiling,
    defined,
    exceeds,
    is_under,
    occurring,
    ranks_well,
    taken_for_another,
)
from reportgen.stats.intervals import implied_size, wilson
from reportgen.wording import class_nouns, count, counted, listing, number, percent


@check(
    "baseline-not-beaten",
    "classes",
    "Accuracy is above that of guessing the majority.",
    (*BROKEN, "threshold-suboptimal", "one-sided-grades", "few-examples", "class-imbalance"),
    needs="two classes",
)
def baseline_not_beaten(result: Result) -> Outcome:
    if standing.has_one_class(result) or not occurring(result):
        return None
    model, name = result.model(), metric_name(result, "accuracy")
    if model.baseline_test.beaten:
        return []
    is_ahead = exceeds(model.baseline_test.difference.value, 0)
    message = (
        f"Its {name} is {percent(model.metrics['accuracy'].value)}, and {guessing(result)} gets "
        f"{percent(result.baseline.accuracy.value)}{': a lead that noise could explain' if is_ahead else ''}."
    )
    title = f"{capitalised(name)} {'is not clearly above' if is_ahead else 'does not beat'} guessing"
    severity: Severity
    if ranks_well(result) and not standing.is_lead_unsettled(result):
        severity, advice = "note", _beyond_accuracy(result)
        message += f" The scores themselves tell more (AUC {number(auc_of(model).value)})."
    elif standing.shows_order(result):
        severity, advice = "note", "Go by quadratic kappa, since accuracy counts a near miss like a far one."
    elif standing.is_lead_unsettled(result) or (standing.is_ranking_unsettled(result) and is_ahead):
        severity, advice = "note" if ranks_well(result) else "warning", "Evaluate on more rows."
        title = "Too few rows to show that the model beats guessing"
    elif standing.shows_skill(model) and not is_under(auc_of(model).high, levels.NEAR_CHANCE_AUC):
        severity = "note" if standing.tells_classes_apart(result) else "warning"
        advice = "The model has some signal; decide by each class’s recall and precision whether that is enough."
        message += f" Its balanced accuracy is {percent(model.metrics['balanced_accuracy'].value)}."
    else:
        is_behind = is_under(model.baseline_test.difference.high, 0)
        severity = "critical"
        title = "The model does worse than guessing" if is_behind else "Nothing shows that the model beats guessing"
        advice = "Do not ship it on this evidence. Check the features, and that labels and predictions line up."
    figure = standing.key_figure(result, "accuracy", result.baseline.accuracy.value)
    return [Raised(severity, title, message, advice, model.name, figure=figure)]


def _beyond_accuracy(result: Result) -> str:
    """Without advising what was already done."""
    rates = f"{metric_name(result, 'precision')} and {metric_name(result, 'recall')}"
    if standing.has_costs(result):
        return "Go by the cost, since accuracy counts both kinds of error alike."
    if result.model().decided_by == "option" or standing.has_aim(result):
        return f"Judge the threshold by {rates}, not by accuracy."
    return f"Choose the threshold by what errors cost, and judge it by {rates}."


@check(
    "class-never-predicted",
    "classes",
    "Every class that occurs is predicted for some row.",
    (*BROKEN, "lookalike-labels", "threshold-suboptimal", "one-sided-grades", "baseline-not-beaten"),
)
def class_never_predicted(result: Result) -> Outcome:
    model = result.model()
    ignored = [name for name in reversed(occurring(result)) if model.per_class[name].precision.value is None]
    if not ignored:
        return []
    times = counted(sum(result.class_balance[name].rows for name in ignored), "time")
    can_move = result.task != "multiclass" and exceeds(auc_of(model).low, 0.5)
    severity: Severity = "critical" if result.task == "binary" and not can_move else "warning"
    subject = (
        f"{counted(len(ignored), *class_nouns(result.task))} are" if ignored[1:] else f"{named(result, ignored[0])} is"
    )
    return [
        Raised(
            "note" if can_move and standing.ignores_threshold(result) else severity,
            f"{subject} never predicted",
            f"The model never answers {any_of(result, ignored)}, which the truth holds {times}.",
            "Move the threshold (--threshold)." if can_move else "Check the training data, and its balance.",
            model.name,
        )
    ]


def lagging_classes(result: Result) -> tuple[list[str], float]:
    """The classes far behind the typical one, worst first, and that one's recall (for labels, its F1)."""
    per_class, names = result.model().per_class, occurring(result)
    figures = {name: per_class[name].f1 if result.task == "multilabel" else per_class[name].recall for name in names}
    values = [defined(figure.value) for figure in figures.values()]
    if len(values) < 2:
        return [], 0
    typical, lag = (max(values), levels.BINARY_CLASS_LAG) if len(values) == 2 else (median(values), levels.CLASS_LAG)
    ceilings = {name: ceiling(figure, len(values)) for name, figure in figures.items()}
    lagging = [
        name for name in names if defined(figures[name].value) <= typical - lag and ceilings[name] < typical - lag / 2
    ]
    return sorted(lagging, key=ceilings.__getitem__), typical


@check(
    "weak-class",
    "classes",
    "No class is shown to be far harder for the model than the others.",
    (*BROKEN, "threshold-suboptimal", "one-sided-grades", "baseline-not-beaten"),
    needs="two classes",
)
def weak_class(result: Result) -> Outcome:
    if len(occurring(result)) < 2:
        return None
    # Where two classes are ranked well, which of them bears the errors is only a choice of threshold.
    if result.task == "binary" and ranks_well(result):
        return []
    lagging, typical = lagging_classes(result)
    per_class = result.model().per_class
    lagging = [name for name in lagging if per_class[name].tp + per_class[name].fp]
    if not lagging:
        return []
    kind, kinds = class_nouns(result.task)
    worst, is_binary = per_class[lagging[0]], result.task == "binary"
    name, figure, shown = ("f1", worst.f1, number) if result.task == "multilabel" else ("recall", worst.recall, percent)
    message = (
        f"{capitalised(metric_name(result, name))} of {named(result, lagging[0])} is {shown(figure.value)} "
        f"({interval(figure, shown)}), against {shown(typical)} for the {'other' if is_binary else 'typical'} {kind}."
    )
    if lagging[1:]:
        message += f" Also far behind: {listing([named(result, each) for each in lagging[1:]], 3)}."
    return [
        Raised(
            "warning",
            f"{named(result, lagging[0])} lags far behind"
            if len(lagging) == 1
            else f"{len(lagging):,} {kinds} lag far behind",
            message,
            "Look at the mistakes there for wrong labels or a missing feature, and add examples.",
            result.candidate,
            figure=KeyFigure(name, value=lagging[0], observed=figure.value, against=typical),
        )
    ]


@check(
    "confused-classes",
    "classes",
    "No class is shown to be taken for one other in a fifth of its rows.",
    (*BROKEN, "lookalike-labels", "baseline-not-beaten"),
    needs="three classes",
)
def confused_classes(result: Result) -> Outcome:
    if result.task != "multiclass" or len(occurring(result)) < 3:
        return None
    message = " ".join(filter(None, [_commonest_pair(result), _taken_for_another(result)]))
    advice = "Check that their labels are consistent, and look for a feature that separates them."
    return [Raised("note", "Some classes are often confused", message, advice, result.candidate)] if message else []


def _taken_for_another(result: Result) -> str | None:
    """Among many classes, one may be lost to another without that making many of all errors."""
    shares = taken_for_another(result, result.model())
    cases = [
        f"{named(result, true)} is taken for {named(result, said)} in {percent(share)} of its rows"
        for (true, said), share in sorted(shares.items(), key=lambda each: each[::-1], reverse=True)
    ]
    return f"{listing(cases, 2)}." if cases else None


def _commonest_pair(result: Result) -> str | None:
    model, balance = result.model(), result.class_balance
    shares: dict[tuple[str, ...], float] = defaultdict(float)
    for pair in (each for each in model.confused_pairs if each.predicted != result.input.no_answer_class):
        shares[tuple(sorted((pair.true, pair.predicted)))] += pair.share_of_errors
    if not shares:
        return None
    one, other = pair_names = max(shares, key=shares.__getitem__)
    share, error_rate = min(shares[pair_names], 1), 1 - defined(model.metrics["accuracy"].value)
    errors = error_rate * (result.input.effective_rows or result.input.rows)
    if share < levels.PAIR_OF_ERRORS or share * errors < levels.VERY_FEW_ROWS:
        return None
    # Large classes meet in many errors by size alone.
    by_size = 2 * balance[one].share * balance[other].share / (1 - sum(each.share**2 for each in balance.values()))
    of_their_rows = share * error_rate / (balance[one].share + balance[other].share)
    lowest_share = wilson(share, error_rate * implied_size(model.metrics["accuracy"]))[0]
    if of_their_rows < 0.05 or lowest_share <= 1.5 * by_size:
        return None
    rows = "" if result.input.effective_rows else f" ({count(round(share * errors))} of {count(round(errors))})"
    return f"Mixing up {named(result, one)} and {named(result, other)} makes {percent(share)} of all errors{rows}."
