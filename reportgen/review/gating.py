"""All gates of a run: its rules, the findings that it must not raise, and since when each has failed."""

import dataclasses
from collections.abc import Collection, Sequence
from functools import cache

from msgspec.structs import replace

from reportgen.errors import ReportgenError
from reportgen.options.decision import GateRule
from reportgen.result.document import D, Document, Result
from reportgen.result.review import Finding, Gate, TrendRun
from reportgen.review.findings import CHECKS, SEVERITIES
from reportgen.review.findings.trend import is_history_useless
from reportgen.review.gates.check import check_rules
from reportgen.review.gates.parse import parse_rule
from reportgen.review.history import streak
from reportgen.review.phrases import since
from reportgen.review.trend import gate_outcome
from reportgen.wording import in_sentence, listing


def with_gates(result: D, rules: Sequence[GateRule], fail_on: Sequence[str], unchecked: Collection[str]) -> D:
    """`unchecked` has the codes that this input cannot show."""
    gates = [*check_rules(result, rules), *(_without_finding(result, code, unchecked) for code in fail_on)]
    if not result.trend:
        return replace(result, gates=tuple(gates))
    earlier = [_respelt(run, rules) for run in result.trend.runs[:-1]]
    now = replace(result.trend.runs[-1], gates=tuple(map(gate_outcome, gates)))
    gates = [_with_streak(each, earlier, is_labelled=now.labelled) for each in gates]
    return replace(result, gates=tuple(gates), trend=replace(result.trend, runs=(*earlier, now)))


@cache
def _meaning(text: str) -> GateRule | None:
    """The same however a rule is typed, and None for --fail-on."""
    try:
        return dataclasses.replace(parse_rule(text), text="", in_percent=False)
    except ReportgenError:
        return None


def _respelt(run: TrendRun, rules: Sequence[GateRule]) -> TrendRun:
    """With its rules as they are typed today."""
    today = {_meaning(rule.text): rule.text for rule in rules}
    return replace(run, gates=tuple(replace(one, rule=today.get(_meaning(one.rule), one.rule)) for one in run.gates))


def _with_streak(gate: Gate, earlier: Sequence[TrendRun], *, is_labelled: bool) -> Gate:
    """A night without labels may have failed only for lack of them, so that does not count against labelled runs."""
    failed = ((run, any(each.rule == gate.rule and not each.passed for each in run.gates)) for run in earlier)
    found = streak([(run.created, own) for run, own in failed if run.labelled or not (own and is_labelled)])
    if gate.passed or not found:
        return gate
    return replace(gate, streak=found, detail=f"{gate.detail}; has failed {since(found)}")


def tripping(result: Document, code: str) -> list[Finding]:
    """The findings that --fail-on with this code or severity forbids, worst first."""
    severities = SEVERITIES[: SEVERITIES.index(code) + 1] if code in SEVERITIES else ()
    return [each for each in result.findings if each.code == code or each.severity in severities]


def why_unchecked(result: Document, code: str) -> str:
    if is_history_useless(result) and (code in SEVERITIES or CHECKS[code].is_early):
        return "cannot be checked, as no run in the history can be read and compared"
    if code in SEVERITIES:
        return "cannot be checked without labels or earlier runs"
    return f"cannot be checked without {'labels' if _lacks_labels(result, code) else CHECKS[code].needs}"


def _lacks_labels(result: Document, code: str) -> bool:
    return not isinstance(result, Result) and CHECKS[code].needs_labels


def _without_finding(result: Document, code: str, unchecked: Collection[str]) -> Gate:
    rule, is_severity = f"fail-on {code}", code in SEVERITIES
    if raised := tripping(result, code):
        names = [*dict.fromkeys(each.code if is_severity else in_sentence(each.title) for each in raised)]
        return Gate(rule, False, f"raised: {listing(names, 3 if is_severity else 1)}")
    # Every severity takes in a drop against the history. Without labels, it takes in little else.
    is_blind = not isinstance(result, Result) and "score-drift" in unchecked and "feature-drift" in unchecked
    if not (is_history_useless(result) or is_blind if is_severity else code in unchecked):
        return Gate(rule, True, "none raised" if is_severity else "not raised")
    own = "score-drift" if is_severity else code
    if (
        not (is_history_useless(result) or _lacks_labels(result, own))
        and (is_early := CHECKS[own].is_early)
        and is_early(result)
    ):
        return Gate(rule, True, "the history is still too short to check it", applies=False, skipped=True)
    return Gate(rule, False, why_unchecked(result, code))
