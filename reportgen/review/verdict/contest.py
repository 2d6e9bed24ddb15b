"""The verdict on several models: better, worse, a trade-off, or no telling."""

from reportgen.result.breakdown import Comparison
from reportgen.result.document import Result
from reportgen.review.findings.breakdown import (
    MUCH,
    direction,
    flagged_slices,
    gap_in_words,
    is_level,
    other_groups,
    versus_reference,
)
from reportgen.review.phrases import cannot_settle, change, group_name, metric_name, metric_value, named
from reportgen.review.standing import has_tiny_class, shows_skill
from reportgen.review.verdict.quality import TOO_LITTLE
from reportgen.wording import count, counted, listing, percent

# Beside the metric that ranks the models: what else must not get worse.
_ALSO_WATCHED = {
    "binary": ("f1", "average_precision", "accuracy", "log_loss"),
    "multiclass": ("macro_f1", "balanced_accuracy", "log_loss"),
    "multilabel": ("macro_f1", "micro_f1", "log_loss"),
}
_TRADE_OFF = "A trade-off: better in one way, worse in another"
# What makes a reference unfit to measure against, by finding.
_UNFIT = {
    "reversed-scores": "the reference’s scores are the wrong way round",
    "constant-scores": "the reference gives every row the same score",
    "mismatched-predictions": "the reference’s predictions do not match the truth",
    "suspiciously-perfect": "the reference’s results look too good to be true",
}


def contest(result: Result) -> tuple[str, list[str]]:
    assert result.ranking
    headline, sentence = _candidate_against_reference(result, result.ranking.metric)
    if fault := _fault_of_reference(result):
        return "The reference needs a look first", [sentence, f"That may say little of the candidate, as {fault}."]
    leader = result.ranking.leaders[result.ranking.metric]
    if headline != TOO_LITTLE and not any(shows_skill(model) for model in result.models):
        headline = "No model is shown to beat guessing"
    elif headline == "The candidate is better" and result.candidate not in (leader.model, *leader.tied):
        headline = "The candidate beats the reference, but is not the best"
    return headline, [sentence, leader_in_words(result) if len(result.models) > 2 else _rows_changed(result)]


def _fault_of_reference(result: Result) -> str | None:
    """One that the candidate does not share."""
    old, new = (
        {each.code for each in result.findings if each.model == name} for name in (result.reference, result.candidate)
    )
    return next((fault for code, fault in _UNFIT.items() if code in old - new), None)


def _candidate_against_reference(result: Result, metric: str) -> tuple[str, str]:
    new, old = named(result, result.candidate), named(result, result.reference)
    main = versus_reference(result, metric)
    assert main
    overall, evidence = direction(result, main), change(result, metric, main.difference)
    if has_tiny_class(result):
        return TOO_LITTLE, f"{cannot_settle(result)} whether {new} is better than {old} ({evidence})."
    others = [
        each for name in _ALSO_WATCHED[result.task] if name != metric and (each := versus_reference(result, name))
    ]
    gains = [_differs(result, each, "better") for each in others if direction(result, each, len(others)) > 0]
    losses = [
        *_regression(result),
        *(_differs(result, each, "worse") for each in others if direction(result, each, len(others)) < 0),
    ]
    verb = "ranks" if metric == "roc_auc" else "does"

    if overall:
        opening = f"{new} {verb} {'better' if overall > 0 else 'worse'} than {old} ({evidence})"
        if against := losses if overall > 0 else gains:
            return _TRADE_OFF, f"{opening}, but {against[0]}."
        return f"The candidate is {'better' if overall > 0 else 'worse'}", f"{opening}."
    level = is_level(result, main)
    opening = f"{new} {verb} {'as well as' if level else 'neither clearly better nor worse than'} {old} ({evidence})"
    if gains and losses:
        return _TRADE_OFF, f"{opening}; it {gains[0]}, but {losses[0]}."
    if gains or losses:
        return (
            f"The candidate is {'better' if gains else 'worse'} in one respect",
            f"{opening}, but {(gains or losses)[0]}.",
        )
    if level:
        return "The two are practically the same", f"{new} and {old} differ by too little to matter ({evidence})."
    return "This data cannot tell which is better", f"{opening}."


def _differs(result: Result, comparison: Comparison, how: str) -> str:
    name = comparison.metric
    new, old = (metric_value(result, name, result.model(each).metrics[name].value) for each in (None, result.reference))
    return f"is {how} on {metric_name(result, name)} ({new} against {old})"


def _regression(result: Result) -> list[str]:
    is_raised = any(finding.code == "slice-regression" for finding in result.findings)
    if not is_raised or not (flagged := flagged_slices(result, "regression")):
        return []
    group, test = flagged[0]
    degree = "much worse" if abs(test.value - test.against) >= MUCH else "worse"
    return [f"is {degree} in {group_name(group)} ({gap_in_words(result, test)}){other_groups(flagged)}"]


def _rows_changed(result: Result) -> str:
    accuracy = versus_reference(result, "accuracy")
    assert accuracy and accuracy.fixed is not None and accuracy.broken is not None
    if not accuracy.fixed and not accuracy.broken:
        return "Both get the same rows right."
    if result.input.effective_rows:
        any_class = next(iter(result.model().per_class.values()))
        total = any_class.tp + any_class.fp + any_class.fn + any_class.tn
        fixed, broken = percent(accuracy.fixed / total), percent(accuracy.broken / total)
        return f"By weight, it fixes the reference’s mistakes on {fixed} of rows, and makes new ones on {broken}."
    fixed = counted(accuracy.fixed, "row") if accuracy.fixed else "no row"
    broken = count(accuracy.broken) if accuracy.broken else "none"
    return f"It fixes {fixed} that the reference gets wrong, and breaks {broken}."


def leader_in_words(result: Result) -> str:
    ranking = result.ranking
    assert ranking
    leader = ranking.leaders[ranking.metric]
    metric = metric_name(result, ranking.metric)
    if result.dataset:
        opening = f"Of the {len(result.models)} baselines fitted, it comes first on {metric}"
    else:
        value = metric_value(result, ranking.metric, result.model(leader.model).metrics[ranking.metric].value)
        opening = f"Of the {len(result.models)} models, {named(result, leader.model)} leads on {metric} ({value})"
    if not leader.tied:
        return f"{opening}, clearly ahead of the {'rest' if len(result.models) > 2 else 'other'}."
    rivals = (
        "the others"
        if len(leader.tied) == len(result.models) - 1 > 1
        else listing([named(result, each) for each in leader.tied], 2)
    )
    return f"{opening}, though this data cannot tell it from {rivals}."
