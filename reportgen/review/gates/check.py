"""Whether a result meets each rule, and what was observed."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.errors import did_you_mean
from reportgen.options.decision import GateRule, match_name
from reportgen.result.base import Estimate
from reportgen.result.breakdown import Slice
from reportgen.result.document import Result
from reportgen.result.review import Gate, GateGroup
from reportgen.review.gates.parse import PER_CLASS
from reportgen.review.standing import occurring, versus_reference
from reportgen.stats.groups import FEWEST_PER_CLASS, FEWEST_ROWS
from reportgen.stats.metrics.metric import Formula, MetricSet
from reportgen.wording import class_nouns, counted, listing, quoted


def check_rules(result: Result, rules: Sequence[GateRule], metrics: MetricSet) -> list[Gate]:
    formulas = {each.name: each.formula for each in metrics if result.task in each.tasks}
    return [
        replace(
            _each(result, rule, formulas.get(rule.metric))
            if rule.column or rule.of_class == "*"
            else _overall(result, rule),
            limit=rule.limit,
            metric=rule.metric,
            contrast=rule.contrast,
            on_value=rule.bound == "value" and not (rule.of_class or rule.contrast or rule.column),
        )
        for rule in rules
    ]


def _overall(result: Result, rule: GateRule) -> Gate:
    figure = _figure(result, None, rule, rule.of_class)
    observed = getattr(figure, rule.bound)
    detail = f"undefined: {figure.reason}" if observed is None else f"observed {_digits(observed, rule)}"
    if rule.metric in ("precision", "npv") and observed is not None and result.decision and result.decision.prevalence:
        detail += " on this data’s class mix, not at --prevalence"
    return Gate(rule.text, rule.holds(observed), detail, observed)


def _each(result: Result, rule: GateRule, formula: Formula | None) -> Gate:
    """In each group of a column, for each class, or both."""
    slices: list[Slice | None] = [None]
    if rule.column:
        column = match_name(rule.column, result.slice_scan.named if result.slice_scan else ())
        slices = [each for each in result.slices if each.model == result.candidate and each.column == column]
        if rule.is_between_groups:
            reference = next(each.reference for each in result.fairness_columns if each.column == column)
            slices = [each for each in slices if each and each.value != reference]
    occurs, every_class = set(occurring(result)), rule.of_class == "*"
    classes = [name for name in result.classes if name in occurs] if every_class else [rule.of_class]
    groups, reasons = [], {}
    for group in slices:
        for name in classes:
            if group and rule.is_between_groups:
                figure, is_large = _between_groups(result, group, rule, name)
            else:
                figure = _figure(result, group, rule, name)
                is_large = not group or _is_large(result, group, rule, name, formula)
            observed = getattr(figure, rule.bound)
            value = " / ".join(filter(None, [group.value if group else None, name if every_class else None]))
            groups.append(GateGroup(value, observed, rule.holds(observed) if is_large else None))
            reasons[value] = figure.reason
    sign = 1 if rule.operator.startswith(">") else -1
    judged = sorted(
        (group for group in groups if group.passed is not None),
        key=lambda group: (group.passed, group.observed is not None, sign * (group.observed or 0)),
    )
    skipped = [quoted(group.value) for group in groups if group.passed is None]
    note = f"; too small to judge: {listing(skipped, 3)}" if skipped else ""
    if not judged:
        return Gate(rule.text, False, f"no group could be judged{note}", None, tuple(groups))
    worst, failed = judged[0], sum(not group.passed for group in judged)
    observed = f"undefined ({reasons[worst.value]})" if worst.observed is None else _digits(worst.observed, rule)
    among = counted(len(judged), *(("group", "groups") if rule.column else class_nouns(result.task)))
    outcome = f"fails in {failed} of {among}" if failed else f"holds in {among}"
    outcome += f" against {quoted(reference)}" if rule.is_between_groups else ""
    detail = f"{outcome}; worst is {quoted(worst.value)}: {observed}{note}"
    return Gate(rule.text, not failed, detail, worst.observed, tuple(groups))


def _between_groups(result: Result, group: Slice, rule: GateRule, of_class: str | None) -> tuple[Estimate, bool]:
    """The absolute gap, or the smaller figure over the larger; and whether both groups are large enough."""
    name = of_class and match_name(of_class, result.classes)
    wanted = group.model, group.column, group.value, rule.metric, name
    found = next((e for e in result.fairness if (e.model, e.column, e.value, e.metric, e.of_class) == wanted), None)
    if found is None or (of_class and not name):
        reason = _own_figure(result, group.model, group, rule, of_class).reason
        return Estimate.undefined(reason or f"this {rule.metric} is not compared between groups"), True
    signed, is_gap = found.difference if rule.contrast == "gap" else found.ratio, rule.contrast == "gap"
    if signed.value is None:
        is_zero = not is_gap and found.against.value == 0 and (found.figure.value or 0) > 0
        return Estimate(0.0, 0.0, None, reason=signed.reason) if is_zero else signed, found.judged

    def folded(value: float) -> float:
        return abs(value) if is_gap else value if value <= 1 else 1 / value

    if signed.low is None or signed.high is None:
        return replace(signed, value=folded(signed.value)), found.judged
    equal = 0.0 if is_gap else 1.0
    ends = [folded(signed.low), folded(signed.high), *([equal] if signed.low <= equal <= signed.high else [])]
    return Estimate(folded(signed.value), min(ends), max(ends)), found.judged


def _is_large(result: Result, group: Slice, rule: GateRule, of_class: str | None, formula: Formula | None) -> bool:
    """In the rows that this very metric rests on: a false-positive rate needs no positives."""
    if rule.metric == "support":
        return True
    rests_on = formula.rests_on if formula else None
    name = match_name(of_class, result.classes) if of_class else result.positive_class if rests_on == "class" else None
    if name is None or name not in group.per_class:
        return group.judged or (rests_on == "rows" and group.rows >= FEWEST_ROWS)
    own, whole = group.per_class[name], result.class_balance[name]
    if group.positives is not None:
        members: float = group.positives if name == result.positive_class else group.rows - group.positives
    else:  # under weights, an estimate
        members = own.support * whole.rows / whole.support if whole.support else 0
    others = group.rows - members
    flagged = (members * own.tp / own.support if own.tp else 0) + (others * own.fp / (own.fp + own.tn) if own.fp else 0)
    rows = {
        "precision": max(members, flagged),
        "f1": max(members, flagged),
        "npv": max(others, group.rows - flagged),
        "specificity": others,
        "fpr": others,
        "roc_auc": min(members, others),
    }
    return round(rows.get(rule.metric, members), 6) >= FEWEST_PER_CLASS


def _figure(result: Result, group: Slice | None, rule: GateRule, of_class: str | None) -> Estimate:
    """Of the candidate: in that group, or on all rows."""
    own = _own_figure(result, result.candidate, group, rule, of_class)
    if not rule.contrast or own.value is None:
        return own
    if result.reference is None or not result.ranking or not result.ranking.has_reference:
        return Estimate.undefined("there is no reference model to take a difference from")
    if of_class:
        found = (
            (group or result.model()).per_class[match_name(of_class, result.classes) or ""].differences.get(rule.metric)
        )
    else:
        comparison = versus_reference(result, rule.metric)
        found = group.differences.get(rule.metric) if group else comparison.difference if comparison else None
    if found:
        return found
    place = group and (result.reference, group.column, group.value)
    there = next((each for each in result.slices if (each.model, each.column, each.value) == place), None)
    other = _own_figure(result, result.reference, there, rule, of_class)
    if other.value is None:
        return Estimate.undefined(f"for the reference, {other.reason}")
    return Estimate(own.value - other.value, None, None, reason="this difference has no interval")


def _own_figure(result: Result, model: str, group: Slice | None, rule: GateRule, of_class: str | None) -> Estimate:
    source = group or result.model(model)
    if of_class is None:
        if rule.metric in source.metrics:
            return source.metrics[rule.metric]
        if rule.metric in PER_CLASS and result.task != "binary" and f"macro_{rule.metric}" in source.metrics:
            return Estimate.undefined(f"with several classes, use macro_{rule.metric} or {rule.metric}[CLASS]")
        return Estimate.undefined(f"this input gives no {rule.metric}{' by group' if rule.column else ''}")
    name = match_name(of_class, result.classes)
    if name is None:
        suggestion = did_you_mean(of_class, result.classes)
        return Estimate.undefined(f"there is no class {quoted(of_class)}{'.' + suggestion if suggestion else ''}")
    figure = getattr(source.per_class.get(name), rule.metric, None)
    if figure is None:
        return Estimate.undefined(f"this input gives no {rule.metric} per class")
    return figure if isinstance(figure, Estimate) else Estimate(figure, None, None)


def _digits(observed: float, rule: GateRule) -> str:
    """Three digits, or as many as it takes not to look like the limit or like the other outcome."""
    if rule.in_percent:
        return _digits(100 * observed, dataclasses.replace(rule, in_percent=False, limit=100 * rule.limit)) + "%"
    if float(observed).is_integer():
        return f"{observed:,.0f}"
    texts = (f"{observed:.{digits}g}" for digits in range(max(3, len(str(int(observed)))), 18))
    side = (observed > rule.limit, observed < rule.limit)
    return next(
        text
        for text in texts
        if (float(text) > rule.limit, float(text) < rule.limit) == side and float(text) not in (1, 100)
    )
