"""The first page: headline figures, and findings merged by cause."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.render.views.comparison import Difference, against_reference
from reportgen.result.base import Estimate, MetricInfo
from reportgen.result.document import Result
from reportgen.result.review import Finding, Severity


@dataclass(frozen=True)
class HeadlineFigure:
    metric: str
    info: MetricInfo
    estimate: Estimate
    no_skill: float | None
    no_skill_rule: str | None
    track: tuple[float, float]  # the ends of its graphic
    reference: Estimate | None
    change: Difference | None


@dataclass(frozen=True)
class FindingEntry:
    severity: Severity  # the worst in the entry
    lead: Finding
    alike: tuple[Finding, ...]  # the others of its code
    consequences: tuple[Finding, ...]  # those that follow from it


def headline_figures(result: Result) -> list[HeadlineFigure]:
    metrics = result.model().metrics
    references = result.model(result.reference).metrics if result.reference else {}
    changes = {change.metric: change for change in against_reference(result)}
    return [
        HeadlineFigure(
            name,
            result.glossary[name],
            metrics[name],
            result.baseline.no_skill.get(name),
            result.baseline.no_skill_rules.get(name),
            _track(metrics[name], result.baseline.no_skill.get(name)),
            references.get(name),
            changes.get(name),
        )
        for name in result.headline_metrics
        if name in metrics
    ]


def _track(estimate: Estimate, no_skill: float | None) -> tuple[float, float]:
    shown = [value for value in (estimate.value, estimate.low, estimate.high, no_skill) if value is not None]
    return min([0, *shown]), max([1, *shown])


def finding_entries(findings: Sequence[Finding]) -> list[FindingEntry]:
    """One entry per cause, worst first."""
    codes = {finding.code for finding in findings}
    # A code folds away only where every finding of it has a cause that is shown.
    independent = {finding.code for finding in findings if finding.follows_from not in codes}
    causes = {finding.code: finding.follows_from for finding in findings if finding.code not in independent}

    def root(code: str) -> str:
        seen = [code]
        while (cause := causes.get(seen[-1])) and cause not in seen:
            seen.append(cause)
        return min(seen[seen.index(cause) :]) if cause else seen[-1]

    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(root(finding.code), []).append(finding)
    entries = []
    for code, group in groups.items():
        lead, *alike = (finding for finding in group if finding.code == code)
        consequences = tuple(finding for finding in group if finding.code != code)
        entries.append(FindingEntry(group[0].severity, lead, tuple(alike), consequences))
    return entries
