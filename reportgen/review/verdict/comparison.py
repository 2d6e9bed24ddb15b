"""Several models, in sentences."""

from collections.abc import Sequence

from reportgen.result.document import Result
from reportgen.review import levels
from reportgen.review.gains import on_main_metric, why_costs_differ, with_figures
from reportgen.review.outcome import paired_figure
from reportgen.review.phrases import metric_name, metric_value, named
from reportgen.review.retuned import at_best, held_back, pair_of
from reportgen.review.standing import defined, has_tiny_class, versus_reference
from reportgen.wording import count, counted, listing, percent


def is_settled_at_targets(result: Result) -> bool:
    """Whether the floors and the budget set any model apart."""
    return bool(result.retuned and len(result.retuned.leaders) < len(result.retuned.points))


def leaders(result: Result) -> Sequence[str]:
    """The best first: at the targets where those set any model apart, or else on the ranking metric."""
    ranking, tuned = result.ranking, result.retuned
    assert ranking
    leader = ranking.leaders[ranking.metric]
    best = [name for name in ranking.order if name in (leader.model, *leader.tied)]
    if tuned and is_settled_at_targets(result):
        return [name for name in best if name in tuned.leaders] or tuned.leaders
    return best


def at_targets(result: Result) -> str | None:
    """The leader there, beside the candidate or else the last."""
    if not result.retuned or not is_settled_at_targets(result):
        return None
    best = leaders(result)[0]
    other = result.candidate if best != result.candidate else list(result.retuned.points)[-1]
    return f"{at_best(result, (best, other))}."


def against_reference(result: Result) -> str:
    """On the ranking metric, and the weightiest gain or loss that goes another way."""
    assert result.ranking
    verdict, metric = result.verdict, result.ranking.metric
    gains, losses = (
        [with_figures(result, e, way) for e in figures if not e.at_targets and (e.value or e.metric != metric)][:1]
        for figures, way in [(verdict.gains, "better"), (verdict.losses, "worse")]
    )
    main = versus_reference(result, metric)
    others = {"better": losses, "worse": gains}.get((main and main.judgement) or "", gains + losses)
    opening = on_main_metric(result)
    if len(others) == 2:
        return f"{opening}; it {others[0]}, but {others[1]}."
    return f"{opening}, but {'it ' * (metric == 'cost')}{others[0]}." if others else f"{opening}."


def deciding(result: Result) -> str | None:
    """What the outcome cannot be understood without."""
    assert result.ranking
    main, spread = versus_reference(result, result.ranking.metric), result.model().spread
    if main and main.repeats_agreeing is not None and spread:
        return (
            f"That interval takes the runs as given, but only {main.repeats_agreeing} of the {spread.count} repeats "
            "go that way, so it takes more runs to settle."
        )
    if held_back(result) or (result.retuned and result.retuned.floors and any(pair_of(result))):
        return f"{at_best(result)}."
    return _more_data(result) if result.verdict.outcome == "unclear" else None


def details(result: Result) -> list[str | None]:
    assert result.ranking
    if has_tiny_class(result) or deciding(result):
        return []
    if len(result.models) > 2:
        return [leader_in_words(result)]
    if result.ranking.metric != "cost":
        return [_rows_changed(result)]
    # Where cost decides against a candidate that the usual figure favours, a reader will ask why.
    f1, despite = versus_reference(result, "f1"), None
    if result.verdict.outcome == "worse" and f1 and f1.judgement == "better":
        despite = f"It {with_figures(result, paired_figure(result, 'f1'), 'better')}, but F1 counts every error alike."
    return [why_costs_differ(result) or _rows_changed(result), despite]


def _more_data(result: Result) -> str | None:
    if not result.ranking or not result.ranking.settled_by:
        return None
    accuracy = versus_reference(result, "accuracy")
    if result.ranking.decides and accuracy and not (accuracy.fixed or accuracy.broken):
        return None  # they decide alike
    clusters = result.input.clusters
    more = (result.ranking.settled_by - 1) * (clusters or result.input.rows)
    about, unit = count(max(round(float(f"{more:.2g}")), 1)), "clusters" if clusters else "labelled rows"
    return f"About {about} more {unit} like these would probably settle it."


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


def held_back_by_answers(result: Result) -> list[str]:
    """Returns the models that would lead if their unread answers were right, unless a pattern says how to read them."""
    if not result.ranking or "no_answer_rate" not in result.glossary or "answer_pattern" in result.reading:
        return []
    figures = {
        each.name: [defined(each.metrics[name].value) for name in ("accuracy", "no_answer_rate")]
        for each in result.models
    }
    to_beat = figures.pop(result.ranking.order[0])[0]
    many = {name: right + unread for name, (right, unread) in figures.items() if unread >= levels.MANY_UNANSWERED}
    return sorted((name for name in many if many[name] > to_beat), key=lambda name: -many[name])


def unread_answers(result: Result) -> str:
    name = held_back_by_answers(result)[0]
    right, unread = (percent(result.model(name).metrics[each].value) for each in ("accuracy", "no_answer_rate"))
    return (
        f"{named(result, name)} is right on {right} of rows, and another {unread} of its answers match no class: "
        "enough to lead, if they are right. Say how to read them with --answer-pattern."
    )


def on_measures(result: Result) -> str | None:
    """The leader that is clearly cheaper, or else how the candidate and the reference differ on a measure."""
    assert result.ranking
    if found := result.ranking.cheaper:
        name, model, other, metric = found.metric, found.model, found.than, result.ranking.metric
        figures = (metric_value(result, metric, result.model(each).metrics[metric].value) for each in (model, other))
        behind = f" is not clearly behind on {metric_name(result, metric)} ({' against '.join(figures)}), and"
        is_compared = {model, other} == {result.candidate, result.reference}  # in a sentence of their own
        opening = f"{named(result, model)}{'' if is_compared else behind} has"
    else:
        judged = (
            each
            for each, info in result.glossary.items()
            if info.is_measure and (pair := versus_reference(result, each)) and pair.judgement in ("better", "worse")
        )
        if not (name := next(judged, "")) or not result.reference:
            return None
        model, other, opening = result.candidate, result.reference, f"{named(result, result.candidate)} has"
    own, theirs = (metric_value(result, name, result.model(each).metrics[name].value) for each in (model, other))
    return f"{opening} a mean {metric_name(result, name)} of {own}, against {theirs} for {named(result, other)}."
