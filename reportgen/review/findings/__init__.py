"""Findings: what a careful reviewer would point out in a Result."""

from collections.abc import Mapping, Sequence
from typing import get_args

from msgspec.structs import replace

from reportgen.result.document import D, Document, Result
from reportgen.result.review import MutedFinding, Severity
from reportgen.review.findings import (
    breakdown,
    calibration,
    classes,
    comparison,
    data,
    drift,
    fairness,
    fitted,
    grades,
    scores,
    stacked,
    thresholds,
    timeline,
    trend,
)
from reportgen.review.findings.check import Check, Raised

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
# Findings of one severity are listed in this order.
CHECKS = {
    each.code: each
    for module in (
        fitted,
        stacked,
        scores,
        drift,
        comparison,
        calibration,
        trend,
        timeline,
        fairness,
        breakdown,
        thresholds,
        grades,
        classes,
        data,
    )
    for each in vars(module).values()
    if isinstance(each, Check)
}
# Such input stops the run before the review. Stored configs may still mute these codes, or fail on them.
CHECKS |= {code: Check(code, "data") for code in ("looks-multilabel", "looks-free-text")}


def with_findings(result: D, mute: Mapping[str, str]) -> tuple[D, set[str]]:
    """Also the codes of the checks that this input cannot show."""
    outcomes = {
        code: each.run(result) if isinstance(result, Result) or not each.needs_labels else None
        for code, each in CHECKS.items()
    }
    unmuted = {code: outcome or () for code, outcome in outcomes.items() if code not in mute}
    findings = [
        CHECKS[code].finding(raised, _cause(result, CHECKS[code], raised, unmuted))
        for code, outcome in outcomes.items()
        for raised in outcome or ()
    ]
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.follows_from is not None))
    passed = (CHECKS[code].passed for code, outcome in outcomes.items() if outcome is not None and not outcome)
    judged = replace(
        result,
        findings=tuple(finding for finding in findings if finding.code not in mute),
        muted_findings=tuple(MutedFinding(each, mute[each.code]) for each in findings if each.code in mute),
        checks_passed=tuple(filter(None, passed)),
    )
    return judged, {code for code, outcome in outcomes.items() if outcome is None}


def _cause(result: Document, check: Check, effect: Raised, raised: Mapping[str, Sequence[Raised]]) -> str | None:
    """A cause must be about the same model and group, and no milder, or it would hide its effect."""
    for code in filter(None, [*check.causes, effect.cause]):
        if any(
            cause.model in (None, effect.model or result.candidate)
            and (cause.value is None or (cause.column, cause.value) == (effect.column, effect.value))
            and SEVERITIES.index(cause.severity) <= SEVERITIES.index(effect.severity)
            for cause in raised.get(code, ())
        ):
            return code
    return None
