"""The verdict on several models: better, worse, a trade-off, or no telling."""

from collections.abc import Sequence

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.phrases import cannot_settle, change, metric_name, metric_value, named
from reportgen.review.respects import briefly, on_main_metric, why_costs_differ, with_figures
from reportgen.review.retuned import held_back, pair_of, side_by_side, wanted
from reportgen.review.standing import has_tiny_class, shows_skill, versus_reference
from reportgen.review.verdict.quality import MORE_ROWS, TOO_LITTLE
from reportgen.wording import count, counted, listing, percent


def contest(result: Result) -> tuple[str, list[str]]:
    assert result.ranking
    main = versus_reference(result, result.ranking.metric)
    assert main
    if has_tiny_class(result):
        new, old = named(result, result.candidate), named(result, result.reference)
        evidence = change(result, main.metric, main.difference)
        return f"{TOO_LITTLE}: {MORE_ROWS}", [
            f"{cannot_settle(result)} whether {new} is better than {old} ({evidence})."
        ]
    sentence = _evidence(result)
    if fault := fault_of_reference(result):
        return "The reference needs a look first", [sentence, f"That may say little of the candidate, as {fault}."]
    if leaders := shortlist(result):
        whose = f"The figures below are those of {named(result, result.candidate)}, the last one given (--candidate)."
        return leaders, [_best_at_targets(result) or leader_in_words(result), sentence, whose]
    if (agreeing := main.repeats_agreeing) is not None and (spread := result.model().spread):
        second = (
            f"That interval takes the runs as given, but only {agreeing} of the {spread.count} repeats go that way, "
            "so it takes more runs to settle."
        )
    elif held_back(result) or (result.retuned and result.retuned.floors and any(pair_of(result))):
        second = f"{side_by_side(result)}."
    elif result.verdict.outcome == "unclear" and (more := _more_data(result)):
        second = f"About {more} would probably settle it."
    elif len(result.models) > 2:
        second = leader_in_words(result)
    else:
        second = (main.metric == "cost" and why_costs_differ(result)) or _rows_changed(result)
    return _headline(result), [sentence, second, *filter(None, [_despite(result)])]


def shortlist(result: Result) -> str | None:
    """Of three or more models without roles, the question is which to take, and not whether to take the last."""
    best, why = _leaders(result)
    if not result.ranking or not result.ranking.by_order or len(result.models) < 3 or result.candidate in best:
        return None
    if not shows_skill(result.model(best[0])):
        return None
    names = listing([named(result, name) for name in best], 3)
    return f"Shortlist {names}: they lead {why}" if best[1:] else f"Start from {names}: it leads {why}"


def _leaders(result: Result) -> tuple[Sequence[str], str]:
    """The best first, and in what: at the targets where those set any model apart, or else on the ranking metric."""
    ranking, tuned = result.ranking, result.retuned
    assert ranking
    leader = ranking.leaders[ranking.metric]
    best = [name for name in ranking.order if name in (leader.model, *leader.tied)]
    if tuned and len(tuned.leaders) < len(tuned.points):
        return [name for name in best if name in tuned.leaders] or tuned.leaders, f"given {wanted(result)}"
    return best, f"on {metric_name(result, ranking.metric)}"


def _best_at_targets(result: Result) -> str | None:
    tuned = result.retuned
    if not tuned or len(tuned.leaders) == len(tuned.points):
        return None
    return f"{side_by_side(result, (_leaders(result)[0][0], result.candidate))}."


def _headline(result: Result) -> str:
    """The decision, and its reason."""
    verdict, ranking = result.verdict, result.ranking
    assert ranking
    new = named(result, result.candidate)
    gain, loss = (
        briefly(result, each[0], way) if each else ""
        for each, way in [(verdict.gains, "better"), (verdict.losses, "worse")]
    )
    if not any(shows_skill(model) for model in result.models):
        return "No model is shown to beat guessing"
    if behind := held_back(result):
        if behind == result.candidate:
            return f"Do not switch at this threshold: {loss}"
        return f"Move the threshold of {named(result, behind)} first: that gains about as much as switching, or more"
    match verdict.outcome:
        case "better":
            best, advised = _leaders(result)[0], result.recommendation
            if result.candidate not in best:
                return f"{new} beats the reference, but {named(result, best[0])} does better still"
            is_elsewhere = verdict.gains[0] == KeyFigure("cost") and advised and advised.floors and advised.changes
            return f"Switch to {new}: {gain}" + " at the thresholds in use" * bool(is_elsewhere)
        case "worse":
            return f"Do not switch to {new}: {loss}"
        case "trade-off":
            is_in_part = verdict.losses[0].value is not None or verdict.losses[0].at_targets
            return f"Do not switch yet: {loss}" if is_in_part else f"A trade-off: {gain}, but {loss}"
        case "same":
            return f"Either model will do: no difference in {metric_name(result, ranking.metric)} that matters"
    return "No case for switching yet: this data cannot tell which is better"


def _evidence(result: Result) -> str:
    assert result.ranking
    verdict, metric = result.verdict, result.ranking.metric
    gains, losses = (
        [with_figures(result, each, way) for each in respects if each != KeyFigure(metric) and not each.at_targets][:1]
        for respects, way in [(verdict.gains, "better"), (verdict.losses, "worse")]
    )
    main = versus_reference(result, metric)
    others = {"better": losses, "worse": gains}.get((main and main.judgement) or "", gains + losses)
    opening = on_main_metric(result)
    if len(others) == 2:
        return f"{opening}; it {others[0]}, but {others[1]}."
    return f"{opening}, but {'it ' * (metric == 'cost')}{others[0]}." if others else f"{opening}."


def _despite(result: Result) -> str | None:
    """Where cost decides against a candidate that the usual figure favours, a reader will ask why."""
    assert result.ranking
    f1 = versus_reference(result, "f1")
    if result.ranking.metric != "cost" or result.verdict.outcome != "worse" or not f1 or f1.judgement != "better":
        return None
    return f"It {with_figures(result, KeyFigure('f1'), 'better')}, but F1 counts every error alike."


def _more_data(result: Result) -> str | None:
    if not result.ranking or not result.ranking.settled_by:
        return None
    accuracy = versus_reference(result, "accuracy")
    if result.ranking.decides and accuracy and not (accuracy.fixed or accuracy.broken):
        return None  # they decide alike
    clusters = result.input.clusters
    more = (result.ranking.settled_by - 1) * (clusters or result.input.rows)
    return f"{count(max(round(float(f'{more:.2g}')), 1))} more {'clusters' if clusters else 'labelled rows'} like these"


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
    values = {each.name: each.metrics[ranking.metric].value for each in result.models}
    level = [named(result, name) for name in ranking.order if values[name] == values[leader.model]]
    among = f"Of the {len(result.models)} models{' fitted' if result.dataset else ''}"
    value = metric_value(result, ranking.metric, values[leader.model])
    if len(level) > 1:
        return f"{among}, {listing(level, 3)} tie for the best {metric} ({value})."
    opening = f"{among}, {'it' if result.is_line_up else level[0]} leads on {metric}"
    opening += "" if result.is_line_up else f" ({value})"
    if not leader.tied:
        return f"{opening}, clearly ahead of the {'rest' if len(result.models) > 2 else 'other'}."
    rivals = (
        "the others"
        if len(leader.tied) == len(result.models) - 1 > 1
        else listing([named(result, each) for each in leader.tied], 2)
    )
    return f"{opening}, though it is not clearly ahead of {rivals}."
