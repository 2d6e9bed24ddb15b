"""A run against earlier ones. The comparison needs only their results; its explanation needs this run's rows."""

import dataclasses
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from reportgen.analysis.analyse import Analysis
from reportgen.analysis.drift.mix import explanations
from reportgen.analysis.drift.profile import profile_of
from reportgen.analysis.drift.together import with_companions
from reportgen.errors import ReportgenError
from reportgen.options.groups import JobOptions
from reportgen.options.parse import typed_path
from reportgen.render.context import template_context
from reportgen.result.document import Document, Result
from reportgen.result.drift import Drift
from reportgen.result.stored import from_json, suspecting
from reportgen.review.history import History, read_history
from reportgen.review.trend import compared
from reportgen.rows.dataset import Dataset
from reportgen.stats.metrics.metric import MetricSet


def earlier_runs(options: JobOptions) -> History | None:
    history = read_history(typed_path(options.history)) if options.history else None
    if not options.against:
        return history
    return dataclasses.replace(history or History(None), saved=read_result(options.against))


def read_result(path: str) -> Document:
    try:
        content = typed_path(path).read_bytes()
    except OSError as error:
        raise ReportgenError(f"Cannot read {path}: {error.strerror}.") from error
    result = from_json(content, path)
    with suspecting(path):
        template_context(result, {})  # a result is damaged if using it fails
    return result


def monitored(
    result: Document,
    analysis: Analysis,
    dataset: Dataset | None,
    history: History | None,
    metrics: MetricSet,
    columns: Collection[str],
) -> Document:
    """Fitted models have no `dataset`, and get no profile."""
    if dataset:
        profile, recent = profile_of(dataset, analysis, history.profiles if history else ())
        newest = with_companions(recent, dataset.beside("unlabelled") or dataset)
        result = replace(result, profile=profile, recent_drift=_brief(newest))
    if not history:
        return result
    result = compared(result, history, metrics, columns)
    if dataset and isinstance(result, Result):
        result = replace(result, explanations=explanations(result, analysis, dataset))
    return replace(result, drift=_brief(with_companions(result.drift, dataset))) if dataset else result


def _brief(found: Iterable[Drift]) -> tuple[Drift, ...]:
    """A column that has not changed is stored without its groups."""
    return tuple(
        each if each.change or each.of != "column" else replace(each, earlier=None, shares=()) for each in found
    )
