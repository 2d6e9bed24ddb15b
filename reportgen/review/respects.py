"""The ways in which a candidate differs from the reference, in words."""

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure
from reportgen.review.phrases import (
    at_prevalence,
    change,
    gap_in_words,
    group_name,
    metric_name,
    metric_value,
    named,
    other_groups,
)
from reportgen.review.retuned import wanted
from reportgen.review.standing import MUCH, flagged_slices, regressed_classes, versus_reference
from reportgen.wording import amount, class_nouns, counted, number, shortened, signed


def briefly(result: Result, respect: KeyFigure, way: str) -> str:
    """For a headline: 'worse in region west', '39% dearer'. `way` is better or worse."""
    if respect.at_targets:
        return f"{way} given {wanted(result)}"
    if respect.column is not None:
        return f"worse in {shortened(respect.column, 24)} {shortened(respect.value or '', 24)}"
    if respect.value is not None:
        return f"worse on the {class_nouns(result.task)[0]} {named(result, respect.value)}"
    old, new = _values(result, respect.metric)
    if respect.metric == "cost" and old:
        return f"its errors cost {abs(new / old - 1):.0%} {'less' if way == 'better' else 'more'}"
    return f"{way} at ranking" if respect.metric == "roc_auc" else f"{way} on {metric_name(result, respect.metric)}"


def with_figures(result: Result, respect: KeyFigure, way: str) -> str:
    """After a model's name: 'is worse on F1 (0.25 against 0.71)'."""
    if respect.at_targets:
        return f"is {briefly(result, respect, way)}"
    if respect.column is not None:
        flagged = flagged_slices(result, "regression") or []
        group, test = flagged[0]
        degree = "much worse" if abs(test.value - test.against) >= MUCH else "worse"
        return f"is {degree} in {group_name(group)} ({gap_in_words(result, test)}){other_groups(flagged)}"
    if respect.value is not None:
        (name, test), *others = regressed_classes(result) or []
        degree = "much worse" if abs(test.value - test.against) >= MUCH else "worse"
        kind, kinds = class_nouns(result.task)
        more = f" and on {counted(len(others), f'other {kind}', f'other {kinds}')}" if others else ""
        return f"is {degree} on the {kind} {named(result, name)} ({gap_in_words(result, test)}){more}"
    old, new = (metric_value(result, respect.metric, each) for each in _values(result, respect.metric))
    return f"is {way} on {metric_name(result, respect.metric)} ({new} against {old})"


def on_main_metric(result: Result) -> str:
    """'“b” ranks better than “a” (AUC +0.015, interval +0.002 to +0.029)'."""
    assert result.ranking
    new, old, metric = named(result, result.candidate), named(result, result.reference), result.ranking.metric
    main = versus_reference(result, metric)
    assert main
    if metric == "cost":
        before, after = _values(result, metric)
        total = _rows(result) * abs(after - before)
        how = {"better": "less than", "worse": "more than", "equivalent": "about the same as"}
        relation = how.get(main.judgement or "", "neither clearly more nor less than")
        low, high = signed(main.difference.low), signed(main.difference.high)
        in_all = f": {amount(total)} {'more' if after > before else 'less'} over {counted(result.input.rows, 'row')}"
        return (
            f"The errors of {new} cost {number(after)} a row{at_prevalence(result)}, {relation} the {number(before)} "
            f"of {old} (difference {low} to {high}){in_all if total else ''}"
        )
    how = {"better": "better than", "worse": "worse than", "equivalent": "as well as"}
    relation = how.get(main.judgement or "", "neither clearly better nor worse than")
    verb = "ranks" if metric == "roc_auc" else "does"
    return f"{new} {verb} {relation} {old} ({change(result, metric, main.difference)})"


def why_costs_differ(result: Result) -> str | None:
    """The kind of error that makes most of the difference."""
    old, new = (result.model(name).operating_points["in_use"] for name in (result.reference, result.candidate))
    decision = result.decision
    if not decision or decision.prevalence or old.cost_of_fn is None or new.cost_of_fn is None:
        return None
    missed, accused = new.cost_of_fn - old.cost_of_fn, (new.cost_of_fp or 0) - (old.cost_of_fp or 0)
    kinds = [
        ("misses", missed, new.fn, old.fn, new.cost_of_fn, old.cost_of_fn),
        ("false alarms", accused, new.fp, old.fp, new.cost_of_fp, old.cost_of_fp),
    ]
    kind, _, rows, before, cost, earlier = max(kinds, key=lambda each: abs(each[1]))
    if not rows or not before or not cost or not earlier:
        return None
    sentence = (
        f"{amount(rows)} {kind} cost {amount(cost)}, where the reference’s {amount(before)} cost {amount(earlier)}."
    )
    ratio = cost / rows / (earlier / before)
    return (
        f"Its {sentence}"
        if 1 / 1.2 < ratio < 1.2
        else f"It errs on {'dearer' if ratio > 1 else 'cheaper'} rows: its {sentence}"
    )


def _rows(result: Result) -> float:
    """By weight, where there are weights."""
    return sum(each.support for each in result.class_balance.values())


def _values(result: Result, metric: str) -> tuple[float, float]:
    old, new = (result.model(name).metrics[metric].value or 0 for name in (result.reference, result.candidate))
    return old, new
