"""A result's figures as tidy tables. A new one is a function that yields its rows, and an entry in TABLES."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.result.base import Estimate, Record
from reportgen.result.document import Document, Result

if TYPE_CHECKING:
    import pandas as pd

Rows = Iterator[tuple[Any, ...]]

_ESTIMATE = ("value", "low", "high")
_OF_A_CLASS = ("precision", "recall", "f1", "specificity", "roc_auc", "average_precision")
_RATES = ("precision", "recall", "f1", "fpr")
_OF_A_POINT = ("threshold", "tp", "fp", "fn", "tn", "flagged_share", "cost_per_row")
_OF_A_FINDING = ("code", "severity", "title", "message", "advice", "model", "column", "value")
_OF_A_GRADE = ("score", "rows", "positives", "expected")
_OF_A_DRIFT = ("share", "earlier_share", "stability_index", "p_adjusted")
_OF_A_GATE = ("rule", "passed", "observed", "detail")


@dataclass(frozen=True)
class Table:
    rows: Callable[[Any], Rows]  # of a Result or, if it needs no labels, of any Document
    columns: tuple[str, ...]
    needs_labels: bool = True


def _numbers(*values: float | None) -> tuple[float, ...]:
    """NaN for what is undefined, so that a column of them is still numeric."""
    return tuple(float("nan") if value is None else value for value in values)


def _estimate(estimate: Estimate) -> tuple[float, ...]:
    return _numbers(estimate.value, estimate.low, estimate.high)


def _fields(record: Record, names: tuple[str, ...]) -> tuple[Any, ...]:
    return tuple(getattr(record, name) for name in names)


def _metrics(result: Document) -> Rows:
    for model in result.models:
        for metric, estimate in model.metrics.items():
            yield model.name, metric, *_estimate(estimate)


def _classes(result: Result) -> Rows:
    for model in result.models:
        for name, figures in model.per_class.items():
            for metric in _OF_A_CLASS:
                if estimate := getattr(figures, metric):
                    yield model.name, name, figures.support, metric, *_estimate(estimate)


def _comparisons(result: Result) -> Rows:
    for pair in result.comparisons:
        tests = _numbers(pair.p_value, pair.p_adjusted)
        yield pair.reference, pair.candidate, pair.metric, *_estimate(pair.difference), *tests


def _operating_points(result: Result) -> Rows:
    for model in result.models:
        for name, point in model.operating_points.items():
            rates = (number for estimate in _fields(point, _RATES) for number in _estimate(estimate))
            yield model.name, name, *_numbers(*_fields(point, _OF_A_POINT)), *rates


def _slices(result: Result) -> Rows:
    for group in result.slices:
        for metric, estimate in group.metrics.items():
            yield group.model, group.column, group.value, group.rows, group.judged, metric, *_estimate(estimate)


def _grades(result: Result) -> Rows:
    for model in result.models:
        for grade in model.calibration.grades if model.calibration else ():
            counts = _fields(grade, _OF_A_GRADE)
            yield model.name, *counts, *_estimate(grade.observed), *_numbers(grade.p_value), grade.flagged


def _fairness(result: Result) -> Rows:
    for gap in result.fairness:
        figures = (
            *_estimate(gap.figure),
            *_numbers(gap.against.value),
            *_estimate(gap.difference),
            *_estimate(gap.ratio),
        )
        where = gap.model, gap.column, gap.value, gap.reference, gap.of_class, gap.metric
        yield *where, *figures, *_numbers(gap.p_value, gap.p_adjusted), gap.judged, gap.flagged


def _mistakes(result: Result) -> Rows:
    """The ones that the report cites, with the cells of --show last."""
    for model in result.models:
        groups = [("most confident", model.mistakes), *((each.of, each.mistakes) for each in model.examples)]
        for why, each in ((why, each) for why, own in groups for each in own):
            said = each.kind, each.label, each.true, each.predicted, *_numbers(each.score)
            yield (
                model.name,
                why,
                each.row.place,
                each.row.id,
                *said,
                *(each.row.shown.get(name) for name in result.input.shown),
            )


def _drift(result: Document) -> Rows:
    for each in result.all_drift:
        yield each.column, each.of, each.period, each.change, each.group, *_numbers(*_fields(each, _OF_A_DRIFT))


def _findings(result: Document) -> Rows:
    for finding in result.findings:
        yield _fields(finding, _OF_A_FINDING)


def _gates(result: Document) -> Rows:
    for gate in result.gates:
        yield gate.rule, gate.passed, *_numbers(gate.observed), gate.detail


TABLES = {
    "metrics": Table(_metrics, ("model", "metric", *_ESTIMATE), needs_labels=False),
    "classes": Table(_classes, ("model", "class", "support", "metric", *_ESTIMATE)),
    "comparisons": Table(
        _comparisons, ("reference", "candidate", "metric", "difference", "low", "high", "p_value", "p_adjusted")
    ),
    "operating_points": Table(
        _operating_points,
        ("model", "point", *_OF_A_POINT, *(rate + end for rate in _RATES for end in ("", "_low", "_high"))),
    ),
    "slices": Table(_slices, ("model", "column", "group", "rows", "judged", "metric", *_ESTIMATE)),
    "grades": Table(_grades, ("model", *_OF_A_GRADE, "observed", "low", "high", "p_value", "flagged")),
    "fairness": Table(
        _fairness,
        (
            *("model", "column", "group", "reference", "class", "metric", *_ESTIMATE, "reference_value"),
            *(name + end for name in ("difference", "ratio") for end in ("", "_low", "_high")),
            *("p_value", "p_adjusted", "judged", "flagged"),
        ),
    ),
    "mistakes": Table(_mistakes, ("model", "example_of", "row", "id", "kind", "label", "true", "predicted", "score")),
    "findings": Table(_findings, _OF_A_FINDING, needs_labels=False),
    "drift": Table(_drift, ("column", "of", "period", "change", "group", *_OF_A_DRIFT), needs_labels=False),
    "gates": Table(_gates, _OF_A_GATE, needs_labels=False),
}


def table_of(result: Document, name: str) -> "pd.DataFrame":
    if name not in TABLES:
        raise ReportgenError(
            f"There is no table '{name}'.{did_you_mean(name, TABLES)} The tables are: {', '.join(TABLES)}."
        )
    if TABLES[name].needs_labels and not isinstance(result, Result):
        raise ReportgenError(f"The table '{name}' needs labels, and this run had none.")
    import pandas as pd

    columns = list(TABLES[name].columns)
    columns += [f"{each} (input)" if each in columns else each for each in result.input.shown if name == "mistakes"]
    return pd.DataFrame(list(TABLES[name].rows(result)), columns=columns)
