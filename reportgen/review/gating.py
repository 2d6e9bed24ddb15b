"""All gates of a run: its rules, the findings that it must not raise, and since when each has failed."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from reportgen.options.decision import GateRule
from reportgen.result.document import Result
from reportgen.result.review import Gate, TrendRun
from reportgen.review.findings import SEVERITIES
from reportgen.review.gates.check import check_rules
from reportgen.review.history import streak
from reportgen.review.phrases import since
from reportgen.stats.metrics.metric import MetricSet
from reportgen.wording import in_sentence, listing


def check_gates(
    result: Result, rules: Sequence[GateRule], metrics: MetricSet, fail_on: Sequence[str], idle: Collection[str]
) -> tuple[Gate, ...]:
    """`idle` has the codes of the checks that do not apply to this run."""
    gates = check_rules(result, rules, metrics)
    gates += [_without_finding(result, code, code not in idle) for code in fail_on]
    return tuple(_with_streak(each, result.trend.runs[:-1] if result.trend else ()) for each in gates)


def _with_streak(gate: Gate, earlier: Sequence[TrendRun]) -> Gate:
    failed = [(run.created, any(each.rule == gate.rule and not each.passed for each in run.gates)) for run in earlier]
    if gate.passed or not (found := streak(failed)):
        return gate
    return replace(gate, streak=found, detail=f"{gate.detail}; has failed {since(found)}")


def _without_finding(result: Result, code: str, applies: bool) -> Gate:
    if code in SEVERITIES:
        severities = SEVERITIES[: SEVERITIES.index(code) + 1]
        raised = [each for each in result.findings if each.severity in severities]
        detail = f"raised: {listing([*dict.fromkeys(each.code for each in raised)], 3)}" if raised else "none raised"
    else:
        raised = [each for each in result.findings if each.code == code]
        detail = "not raised" if applies else "does not apply to this run"
        if raised:
            detail = f"raised: {listing([in_sentence(each.title) for each in raised], 1)}"
    return Gate(f"fail-on {code}", not raised, detail, applies=applies)
