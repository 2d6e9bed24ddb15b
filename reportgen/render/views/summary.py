"""The first page: headline figures, and findings merged by cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from reportgen.render.text import metric_titles, model_labels
from reportgen.render.views.comparison import Difference, against_reference
from reportgen.result.base import Estimate, MetricInfo
from reportgen.result.document import Document, Result
from reportgen.result.review import Finding, KeyFigure, Severity, Trend
from reportgen.wording import class_nouns, count, counted, day, in_sentence, percent, quoted, shortened

_RECENT_RUNS = 20
_NOT_TO_DEPLOY = "check-data", "label-more", "do-not-use", "keep-reference", "choose-another"


@dataclass(frozen=True)
class History:
    points: list[tuple[float, float]]  # the latest runs, in a box 100 wide and 28 high, from its top left
    usual: float | None
    dropped: bool


@dataclass(frozen=True)
class HeadlineFigure:
    metric: str
    info: MetricInfo
    estimate: Estimate
    track: tuple[float, float]  # the ends of its graphic
    reference: Estimate | None
    change: Difference | None
    no_skill: float | None = None
    no_skill_rule: str | None = None
    history: History | None = None


@dataclass(frozen=True)
class FindingEntry:
    severity: Severity  # the worst in the entry
    lead: Finding
    alike: tuple[Finding, ...]  # the others of its code
    consequences: tuple[Finding, ...]  # those that follow from it

    @property
    def related(self) -> str:
        titles: dict[str, dict[str, None]] = {}
        for finding in self.consequences:
            titles.setdefault(finding.code, {})[in_sentence(finding.title)] = None
        return "; ".join(first + (f" (and {len(more)} more)" if more else "") for first, *more in titles.values())


class StatedRule(NamedTuple):
    text: str
    caveat: str  # where it is not the rule that the figures are judged at


def data_line(result: Document) -> str:
    source, positive, threshold = result.input, result.positive_class, result.model().threshold_text
    share = (
        f" ({percent(result.class_balance[positive].share)})"
        if isinstance(result, Result) and positive is not None
        else ""
    )
    earlier = result.against.threshold_text if result.against else None
    facts = (
        source.name not in result.title and shortened(source.name, 60),
        counted(source.rows, f"{source.split} row" if source.split else "row")
        + (f" in {counted(source.clusters, 'cluster')}" if source.clusters else "")
        + ", weighted" * bool(source.effective_rows),
        source.where and f"where {shortened(' and '.join(source.where), 90)}",
        source.period and " to ".join(dict.fromkeys(map(day, source.period))),
        source.rows_dropped and f"{count(source.rows_dropped)} left out",
        counted(len(result.classes) - bool(source.no_answer_class), *class_nouns(result.task))
        if positive is None
        else f"positive class {quoted(positive)}{share}",
        not isinstance(result, Result) and "no labels",
        _models(result),
        threshold and f"threshold\N{NO-BREAK SPACE}{threshold}{' or below' * result.model().lower_is_positive}",
        earlier not in (None, threshold) and f"earlier threshold\N{NO-BREAK SPACE}{earlier}",
    )
    return " · ".join(str(fact) for fact in facts if fact)


def _models(result: Document) -> str:
    """Whose they are, and which plays which role."""
    total = len(result.models)
    if result.dataset:
        return f"{counted(total, 'model')} fitted by reportgen"
    if result.reference is None:
        return ""
    names = model_labels(result)
    roles = (("candidate", result.candidate), ("reference", result.reference))
    said = [role if names[name].casefold() == role else f"{role} {quoted(names[name])}" for role, name in roles]
    return f"{total} models: " * (total > 2) + " against ".join(said)


def stated_rule(result: Result) -> StatedRule | None:
    """The rule to deploy, unless the verdict is against the candidate, or its threshold is nobody's concern."""
    rule, advised = result.rule, result.recommendation
    if not rule or result.verdict.decision in _NOT_TO_DEPLOY or result.verdict.outcome in ("worse", "trade-off"):
        return None
    if (cheaper := result.ranking and result.ranking.cheaper) and cheaper.model != result.candidate:
        return None
    is_asked = not advised or advised.changes or advised.floors or advised.objective == "cost"
    if not (rule.text and is_asked) or result.verdict.rests_on in ("rule-decides", "metric-drop", "target-not-met"):
        return None
    in_use = result.model().threshold_text
    where = f"at the threshold of {in_use}" if in_use else "of the predictions as they are"
    caveat = f"The {'gates and ' * bool(result.gates)}figures below are still {where}."
    return StatedRule(rule.text, caveat if rule.changes else "")


def headline_figures(result: Result) -> list[HeadlineFigure]:
    return [_overall(result, name) for name in result.headline_metrics if name in result.model().metrics]


def first_page_figures(result: Result) -> list[HeadlineFigure]:
    """The headline figures, after the one that the verdict rests on where that is not among them."""
    key, figures = result.verdict.figure, headline_figures(result)
    if key is None or (key.is_overall and key.metric in result.headline_metrics):
        return figures
    estimate = _estimate(result, key, result.candidate)
    if estimate is None:
        return figures
    return [_overall(result, key.metric) if key.is_overall else _particular(result, key, estimate), *figures]


def _overall(result: Result, name: str) -> HeadlineFigure:
    estimate, info, no_skill = result.model().metrics[name], result.glossary[name], result.baseline.no_skill.get(name)
    return HeadlineFigure(
        name,
        replace(info, title=metric_titles(result)[name]),
        estimate,
        _track(estimate, no_skill, info),
        result.model(result.reference).metrics.get(name) if result.reference else None,
        next((change for change in against_reference(result) if change.metric == name), None),
        no_skill,
        result.baseline.no_skill_rules.get(name),
        _history(result.trend, name) if result.trend else None,
    )


def _particular(result: Result, key: KeyFigure, estimate: Estimate) -> HeadlineFigure:
    """A figure of one group or class, or at the thresholds that keep the targets."""
    if key.at_targets:
        where, change = "at the best threshold", None
    else:
        where = f"in {shortened(key.column, 24)} " if key.column else "of "
        where += quoted(shortened(str(key.value), 32))
        test, change = _holder(result, key, result.candidate).regression, None
        if test and result.reference and test.metric == key.metric and test.flagged:
            change = Difference(key.metric, test.difference, test.p_adjusted, "worse")
    info = result.info(key.metric)
    info = replace(info, title=f"{info.title} {where}")
    reference = _estimate(result, key, result.reference) if result.reference else None
    return HeadlineFigure(key.metric, info, estimate, _track(estimate, None, info), reference, change)


def _holder(result: Result, key: KeyFigure, model: str) -> Any:
    """The record of that model which has the figure, if any."""
    if key.at_targets:
        point = result.retuned.points.get(model) if result.retuned else None
        return point and (point.restated if point.restated and key.metric in ("precision", "cost") else point)
    if key.value is None:
        return result.model(model)
    if key.column is None:
        return result.model(model).per_class.get(key.value)
    return next((e for e in result.slices if (e.column, e.value, e.model) == (key.column, key.value, model)), None)


def _estimate(result: Result, key: KeyFigure, model: str) -> Estimate | None:
    holder = _holder(result, key, model)
    if holder and key.at_targets and key.metric == "cost":
        return Estimate(holder.cost_per_row, None, None)
    found = getattr(holder, "metrics", {}).get(key.metric) or getattr(holder, key.metric, None)
    return found if isinstance(found, Estimate) else None


def _history(trend: Trend, metric: str) -> History | None:
    estimates = [run.metrics[metric] for run in trend.runs[-_RECENT_RUNS:] if metric in run.metrics]
    values = [one.value for one in estimates if one.value is not None]
    now = trend.runs[-1].metrics.get(metric)
    if len(values) < 2 or now is None or now.value is None:
        return None
    # The scale spans the intervals too, so that noise looks small.
    ends = [end for one in estimates for end in (one.value, one.low, one.high) if end is not None]
    top, span = max(ends), max(ends) - min(ends)
    points = [
        (round(100 * place / (len(values) - 1), 1), round(28 * (top - value) / span, 1) if span else 14)
        for place, value in enumerate(values)
    ]
    shift = next((one for one in trend.shifts if (one.code, one.subject) == ("metric-drop", metric)), None)
    return History(points, shift.reference if shift else None, bool(shift and shift.flagged))


def _track(estimate: Estimate, no_skill: float | None, info: MetricInfo) -> tuple[float, float]:
    shown = [value for value in (estimate.value, estimate.low, estimate.high, no_skill) if value is not None]
    if info.is_measure and any(shown):  # a price has no reason to reach 1
        return min([0, *shown]), 1.25 * max([0, *shown])
    if (target := info.target) is not None:
        reach = max([1, *(abs(value - target) for value in shown)])
        return target - reach, target + reach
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
