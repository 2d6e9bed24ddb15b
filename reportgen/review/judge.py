"""From figures to judgement, each step reading the one before."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reportgen.options.decision import GateRule
from reportgen.result.document import Document, Result
from reportgen.review.advice import with_advice
from reportgen.review.findings import with_findings
from reportgen.review.gating import with_gates
from reportgen.review.outcome import outcome
from reportgen.review.rule import with_rule_in_words
from reportgen.review.verdict import verdict
from reportgen.review.verdict.unlabelled import unlabelled_verdict


def judge(result: Document, gates: Sequence[GateRule], fail_on: Sequence[str], mute: Mapping[str, str]) -> Document:
    if not isinstance(result, Result):
        result, unchecked = with_findings(result, mute)
        result = with_gates(result, gates, fail_on, unchecked)
        return replace(result, verdict=unlabelled_verdict(result, [*gates, *fail_on]))
    result, unchecked = with_findings(replace(result, verdict=outcome(result, mute)), mute)
    result = with_gates(with_rule_in_words(with_advice(result)), gates, fail_on, unchecked)
    return replace(result, verdict=verdict(result, [*gates, *fail_on]))
