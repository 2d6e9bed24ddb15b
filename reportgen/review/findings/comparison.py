"""Findings from the candidate against the reference."""

from reportgen.result.document import Result
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.gains import is_large, on_main_metric, with_figures
from reportgen.review.phrases import capitalised, metric_value, named, side_by_side
from reportgen.review.retuned import at_best, held_back, pair_of, threshold_option
from reportgen.review.rule import least_cost
from reportgen.review.standing import BROKEN, has_costs, has_tiny_class, regressed_classes, tested_figure
from reportgen.wording import class_nouns, p_value


@check(
    "candidate-worse",
    "comparison",
    "The candidate is not shown to be worse than the reference overall.",
    (*BROKEN, "target-regression"),
    needs="a sound reference model, and ten rows of each class",
)
def candidate_worse(result: Result) -> Outcome:
    verdict, ranking = result.verdict, result.ranking
    if not verdict.outcome or not ranking or has_tiny_class(result):
        return None
    # A trade-off counts too, where the loss is on a metric that ranks the models, with costs or without.
    ranks_by = (ranking.metric, *ranking.watched) if ranking.decides else (ranking.metric,)
    losses = [
        each
        for each in verdict.losses
        if verdict.outcome == "worse" or (each.metric in ranks_by and each.value is None)
    ]
    if not losses:
        return None if fault_of_reference(result) else []
    is_main = losses[0].is_overall and losses[0].metric == ranking.metric
    evidence = (
        on_main_metric(result)
        if is_main
        else f"{named(result, result.candidate)} {with_figures(result, losses[0], 'worse')}"
    )
    advice = f"Keep {named(result, result.reference)}, unless the candidate has merits that this data cannot show."
    if held_back(result):
        advice = f"Keep {named(result, result.reference)} until the candidate’s threshold is moved."
    return [Raised("warning", "The candidate is worse", f"{evidence}.", advice, result.candidate, figure=losses[0])]


@check(
    "target-regression",
    "comparison",
    "The candidate is not shown to be worse than the reference at the targets.",
    BROKEN,
    needs="two models with scores, a floor or budget, and ten rows of each class",
)
def target_regression(result: Result) -> Outcome:
    if not result.retuned or not result.retuned.floors or has_tiny_class(result):
        return None
    if result.retuned.judgement != "worse":
        return []
    title = f"The candidate falls behind at the target{'s' * bool(result.retuned.floors[1:])}"
    advice = f"Keep {named(result, result.reference)} for as long as that is asked of it."
    return [Raised("warning", title, f"{at_best(result)}.", advice, result.candidate)]


@check("thresholds-decide", "comparison", causes=BROKEN, needs="two models with scores")
def thresholds_decide(result: Result) -> Outcome:
    old, new = pair_of(result)
    if not (found := result.retuned) or not held_back(result) or not (old and new):
        return [] if found else None
    options = f"--threshold {'min_cost' if found.objective == 'cost' else 'best_f1'}"
    if found.floors:
        pairs = (result.reference or "", old), (result.candidate, new)
        options = " ".join(threshold_option(result, name, point.threshold_text) for name, point in pairs)
    title = "The thresholds in use decide this comparison"
    return [Raised("warning", title, f"{at_best(result)}.", f"Compare them there, with {options}.", result.candidate)]


@check("rule-decides", "comparison", causes=BROKEN, needs="two models and costs")
def rule_decides(result: Result) -> Outcome:
    if not result.reference or not result.verdict.outcome or not has_costs(result):
        return None
    (old, of_old), (new, of_new) = (least_cost(result.model(name)) for name in (result.reference, result.candidate))
    cheaper, how, turned = (result.candidate, of_new, "worse") if new < old else (result.reference, of_old, "better")
    if result.verdict.outcome != turned or not how or old == new:
        return []
    low, high = (metric_value(result, "cost", each) for each in sorted((old, new)))
    message = f"{capitalised(how)}, {named(result, cheaper)} costs {low} a row, and the other at its best {high}."
    advice = "Choose the rule first, and compare the models under it (--threshold)."
    return [
        Raised(
            "warning", f"{capitalised(how)}, {named(result, cheaper)} is the cheaper", message, advice, result.candidate
        )
    ]


@check(
    "class-regression",
    "comparison",
    "The candidate is not shown to be worse than the reference in any class.",
    BROKEN,
    needs="a reference model, and three classes",
)
def class_regression(result: Result) -> Outcome:
    if (flagged := regressed_classes(result)) is None:
        return None
    kind, kinds = class_nouns(result.task)
    return [
        Raised(
            "critical" if is_large(figure := tested_figure(test, name)) else "warning",
            f"The candidate falls behind on the {kind} {named(result, name)}",
            f"On {named(result, name)} it has {side_by_side(result, figure)} for {named(result, result.reference)} "
            f"({p_value(test.p_adjusted)}, allowing for all {kinds} tried).",
            f"Find out what changed for this {kind} before switching.",
            result.candidate,
            value=name,
            figure=figure,
        )
        for name, test in flagged
    ]
