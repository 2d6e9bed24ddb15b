"""From figures to judgement, each step reading the one before."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reportgen.options.decision import GateRule
from reportgen.result.document import Result
from reportgen.review.advice import with_advice
from reportgen.review.findings import with_findings
from reportgen.review.gating import with_gates
from reportgen.review.history import History
from reportgen.review.outcome import outcome
from reportgen.review.trend import trend
from reportgen.review.verdict import verdict
from reportgen.stats.metrics.metric import MetricSet


def judge(
    result: Result,
    history: History | None,
    gates: Sequence[GateRule],
    metrics: MetricSet,
    fail_on: Sequence[str],
    mute: Mapping[str, str],
) -> Result:
    if history:
        result = replace(result, trend=trend(result, history, metrics))
    result, unchecked = with_findings(replace(result, verdict=outcome(result, mute)), mute)
    result = with_gates(with_advice(result), gates, metrics, fail_on, unchecked)
    return replace(result, verdict=verdict(result, [*gates, *fail_on]))
