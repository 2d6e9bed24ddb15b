"""What each gate observed, in words."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.options.decision import GateRule, match_name
from reportgen.result.document import Document, Result
from reportgen.result.review import Gate
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.standing import misses_its_accuracy
from reportgen.wording import class_nouns, counted, given_percent, listing, percent, quoted


def check_rules(result: Document, rules: Sequence[GateRule]) -> list[Gate]:
    """Returns the gates that the analysis evaluated for these rules, each with its `detail`."""
    return [_in_words(result, rule, gate) for rule, gate in zip(rules, result.gates, strict=False)]


def _in_words(result: Document, rule: GateRule, gate: Gate) -> Gate:
    if isinstance(result, Result) and (reason := _why_void(result, rule, gate)):
        return replace(gate, passed=False, observed=None, groups=(), detail=f"undefined: {reason}")
    return replace(gate, detail=(_of_groups if rule.column or rule.of_class == "*" else _overall)(result, rule, gate))


def _why_void(result: Result, rule: GateRule, gate: Gate) -> str | None:
    """A lead counts only over a sound reference, and the share answered only at the accuracy that was asked for."""
    if rule.contrast == "diff" and gate.passed and (fault := fault_of_reference(result)):
        return fault
    if rule.metric == "coverage" and (found := result.model().abstention) and misses_its_accuracy(found):
        right = found.accuracy if found.is_given else found.safe_accuracy
        return f"only {percent(right.value)} of the rows answered are right, not {given_percent(found.target)}"
    return None


def _overall(result: Document, rule: GateRule, gate: Gate) -> str:
    if gate.observed is None:
        return f"undefined: {gate.detail}"
    return f"observed {_digits(gate.observed, rule)}{_class_mix(result, rule)}"


def _class_mix(result: Document, rule: GateRule) -> str:
    if not rule.is_on_a_predictive_value or not (result.decision and result.decision.prevalence):
        return ""
    return " on this data’s class mix" if rule.contrast else " at --prevalence"


def _of_groups(result: Document, rule: GateRule, gate: Gate) -> str:
    judged = [each for each in gate.groups if each.passed is not None]
    skipped = [quoted(each.value) for each in gate.groups if each.passed is None]
    note = f"; too small to judge: {listing(skipped, 3)}" if skipped else ""
    if not gate.groups and gate.detail:
        return f"undefined: {gate.detail}"
    if not judged:
        return f"no group could be judged{note}"
    worst, failed = min(judged, key=lambda each: rule.severity(each.observed)), sum(not each.passed for each in judged)
    among = counted(len(judged), *(("group", "groups") if rule.column else class_nouns(result.task)))
    outcome = f"fails in {failed} of {among}" if failed else f"holds in {among}"
    if rule.is_between_groups:
        references = {each.column: each.reference for each in result.fairness_columns}
        outcome += f" against {quoted(references[match_name(rule.column or '', list(references)) or ''])}"
    observed = f"undefined ({gate.detail})" if worst.observed is None else _digits(worst.observed, rule)
    return f"{outcome}; worst is {quoted(worst.value)}: {observed}{_class_mix(result, rule)}{note}"


def _digits(observed: float, rule: GateRule) -> str:
    """Returns three digits, or as many as it takes not to look like the limit or like the other outcome."""
    observed = observed if rule.lead(observed) else rule.limit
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
