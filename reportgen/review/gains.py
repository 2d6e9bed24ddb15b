"""The candidate's gains and losses against the reference, in words."""

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure
from reportgen.review import levels
from reportgen.review.phrases import (
    at_prevalence,
    change,
    metric_name,
    metric_value,
    named,
    other_groups,
    saving,
    side_by_side,
    where,
)
from reportgen.review.retuned import wanted
from reportgen.review.standing import (
    defined,
    exceeds,
    flagged_slices,
    is_under,
    prevalence,
    regressed_classes,
    versus_reference,
)
from reportgen.wording import amount, class_nouns, counted, signed


def briefly(result: Result, figure: KeyFigure, way: str) -> str:
    """For a headline: 'worse where region is west', 'its errors cost 39% more'. `way` is better or worse."""
    if figure.at_targets:
        return f"{way} given {wanted(result)}"
    if figure.column is not None:
        return f"{way} {where(result, figure.column, figure.value)}"
    if figure.value is not None:
        return f"{way} on the {class_nouns(result.task)[0]} {named(result, figure.value)}"
    if figure.metric == "cost" and figure.against:
        ratio = defined(figure.observed) / figure.against
        size = f"{ratio:,.1f} times as much" if ratio >= 2 else f"{ratio - 1:.0%} more"
        return f"its errors cost {size if ratio > 1 else f'{saving(ratio)} less'}"
    return f"{way} at ranking" if figure.metric == "roc_auc" else f"{way} on {metric_name(result, figure.metric)}"


def with_figures(result: Result, figure: KeyFigure, way: str) -> str:
    """After a model's name: 'is worse on F1 (0.25 against 0.71)'."""
    if figure.at_targets:
        return f"is {briefly(result, figure, way)}"
    if figure.value is None:
        new, old = (metric_value(result, figure.metric, each) for each in (figure.observed, figure.against))
        return f"is {way} on {metric_name(result, figure.metric)} ({new} against {old})"
    if figure.column is not None:
        more = other_groups(flagged_slices(result, "regression") or [])
    else:
        others, (kind, kinds) = len(regressed_classes(result) or ()) - 1, class_nouns(result.task)
        more = f" and on {counted(others, f'other {kind}', f'other {kinds}')}" if others else ""
    degree = "much " * is_large(figure)
    return f"is {briefly(result, figure, degree + way)} ({side_by_side(result, figure)}){more}"


def is_large(gap: KeyFigure) -> bool:
    return abs(defined(gap.observed) - defined(gap.against)) >= levels.LARGE_GAP


def on_main_metric(result: Result) -> str:
    """'“b” ranks better than “a” (AUC +0.015, interval +0.002 to +0.029)'."""
    assert result.ranking
    new, old, metric = named(result, result.candidate), named(result, result.reference), result.ranking.metric
    main = versus_reference(result, metric)
    assert main
    excludes_zero = exceeds(main.difference.low, 0) or is_under(main.difference.high, 0)
    caveat = ", given how many models were compared" * bool(
        main.judgement == "unclear" and excludes_zero and result.models[2:]
    )
    if metric != "cost":
        how = {"better": "better than", "worse": "worse than", "equivalent": "as well as"}
        relation = how.get(main.judgement or "", "neither clearly better nor worse than")
        verb = "ranks" if metric == "roc_auc" else "does"
        return f"{new} {verb} {relation} {old} ({change(result, metric, main.difference)}){caveat}"
    before, after = (defined(result.model(name).metrics[metric].value) for name in (result.reference, result.candidate))
    how = {"better": "less than", "worse": "more than", "equivalent": "about the same as"}
    relation = how.get(main.judgement or "", "neither clearly more nor less than")
    total = sum(each.support for each in result.class_balance.values()) * abs(after - before)
    in_all = f": {metric_value(result, metric, total)} {'more' if after > before else 'less'}"
    return (
        f"The errors of {new} cost {metric_value(result, metric, after)} a row{at_prevalence(result)}, {relation} the "
        f"{metric_value(result, metric, before)} of {old} "
        f"(difference {signed(main.difference.low)} to {signed(main.difference.high)}){caveat}"
    ) + (f"{in_all} over {counted(result.input.rows, 'row')}" if total and _is_counted(result) else "")


def _is_counted(result: Result) -> bool:
    """Whether totals over these rows mean what they say."""
    return not prevalence(result) and not result.input.effective_rows


def why_costs_differ(result: Result) -> str | None:
    """The kind of error that makes most of the difference."""
    old, new = (result.model(name).operating_points["in_use"] for name in (result.reference, result.candidate))
    if not _is_counted(result) or old.cost_of_fn is None or new.cost_of_fn is None:
        return None
    kinds = [
        ("misses", new.fn, old.fn, new.cost_of_fn, old.cost_of_fn),
        ("false alarms", new.fp, old.fp, defined(new.cost_of_fp), defined(old.cost_of_fp)),
    ]
    kind, rows, before, cost, earlier = max(kinds, key=lambda each: abs(each[3] - each[4]))
    if not rows or not before or not cost or not earlier:
        return None
    now, then = (metric_value(result, "cost", round(each) if each >= 1000 else each) for each in (cost, earlier))
    sentence = f"{amount(rows)} {kind} cost {now}, where the reference’s {amount(before)} cost {then}."
    if 1 / 1.2 < (ratio := cost / rows / (earlier / before)) < 1.2:
        return f"Its {sentence}"
    return f"It errs on {'dearer' if ratio > 1 else 'cheaper'} rows: its {sentence}"
