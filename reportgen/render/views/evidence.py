"""What the verdict rests on: the chart on the first page, and the section that follows it."""

from dataclasses import dataclass, replace

from reportgen.render.views.slices import failing_slice
from reportgen.result.document import Document, Result
from reportgen.result.review import KeyFigure

_RARE = 0.2  # a share of positives below which ROC curves all look good
# The charts that show a finding, by its code: the first that a result has.
_CHARTS_OF_FINDINGS = {
    "metric-drop": ("trend",),
    "worsens-over-time": ("time", "trend"),
    "volume-shift": ("volume",),
    "labels-incomplete": ("time",),
    "group-disparity": ("fairness",),
    "pooling-flatters": ("slices",),
    "weak-slice": ("slices",),
    "shifted-slice": ("slices",),
    "miscalibrated": ("calibration",),
    "miscalibrated-slice": ("slices", "calibration"),
    "model-does-not-pay": ("cost",),
    "threshold-suboptimal": ("threshold",),
    "rule-decides": ("cost",),
    "target-not-met": ("threshold",),
    "reversed-scores": ("roc",),
}


@dataclass(frozen=True)
class Evidence:
    charts: tuple[str, ...]  # by name: the first that this result has is shown
    section: str  # which the headline links to
    leads: bool = True  # whether that section follows the summary


def evidence(result: Result) -> Evidence:
    """The first that applies. The most telling chart stands in for one that this result does not have."""
    usual = _most_telling(result)
    found = (
        _of_abstention(result)
        or _of_gates(result)
        or _of_finding(result)
        or _of_comparison(result)
        or _of_interest(result)
    )
    return replace(found, charts=found.charts + usual.charts) if found else usual


def deciding_metric(result: Document) -> str | None:
    return result.verdict.figure.metric if result.verdict.figure else None


def _has_trend(result: Result) -> bool:
    return result.trend is not None and len(result.trend.runs) > 1


def _has_costs(result: Result) -> bool:
    return bool(result.decision and result.decision.costs_given)


def _is_of_a_group(result: Result) -> bool:
    """Whether the chart of slices shows the figure that the verdict rests on."""
    key, found = result.verdict.figure, failing_slice(result)
    return bool(key and found and (key.column, key.value, key.metric) == (found[0].column, found[0].value, found[1]))


def _of_abstention(result: Result) -> Evidence | None:
    is_alone = deciding_metric(result) == "coverage" and not result.verdict.outcome
    return Evidence(("coverage",), "threshold") if is_alone else None


def _of_gates(result: Result) -> Evidence | None:
    failed = [gate for gate in result.gates if not gate.passed and gate.metric]
    if failed and _has_trend(result):
        return Evidence(("trend",), "trend")
    if result.fairness and any(gate.contrast in ("gap", "ratio") for gate in failed):
        return Evidence(("fairness",), "fairness")
    if failed and _is_of_a_group(result):
        return Evidence(("slices",), "slices")
    return Evidence(("threshold",), "threshold") if result.recommendation and result.recommendation.failing else None


def _of_finding(result: Result) -> Evidence | None:
    found = next((each for each in result.findings if each.code == result.verdict.rests_on), None)
    if found is None:
        return None
    charts = ("cost",) * (_has_costs(result) and found.section == "threshold") + _CHARTS_OF_FINDINGS.get(found.code, ())
    if found.code == "group-disparity" and _is_of_a_group(result) and deciding_metric(result) not in ("fpr", "fnr"):
        charts = ("slices", *charts)
    if found.code in ("feature-drift", "population-shift", "score-drift"):
        charts = (f"drift:{found.column}", "drift_of_scores", "drift_of_predictions", "score_drift", "trend")
    is_over_runs = found.code == "worsens-over-time" and found.column is None
    return Evidence(charts[is_over_runs:], found.section)


def _of_comparison(result: Result) -> Evidence | None:
    ranking, retuned = result.ranking, result.retuned
    if not ranking or (result.dataset and not result.verdict.outcome):
        return None
    if retuned and len(retuned.leaders) < len(retuned.points) > 2:
        return Evidence(("precision_recall", "differences"), "comparison")
    leader = ranking.leaders.get(ranking.metric)
    is_outdone = bool(ranking.by_order and leader and result.candidate not in (leader.model, *leader.tied))
    return Evidence(
        (
            *["models"] * (is_outdone or result.verdict.reason == "cheaper"),
            _contrast(result, ranking.metric),
            "differences",
        ),
        "comparison",
    )


def _contrast(result: Result, ranked_by: str) -> str:
    """The chart of the respect in which the candidate and the reference differ most to the point."""
    key = result.verdict.figure or next(iter(result.verdict.losses), None) or KeyFigure(ranked_by)
    if key.at_targets:
        return "precision_recall"
    is_regressed = any(each.code == "slice-regression" for each in result.findings)
    if key.column or (is_regressed and key.metric != "cost" and not result.verdict.figure):
        return "slices"
    return "class_differences" if key.value else "cost" if ranked_by == "cost" else "differences"


def _of_interest(result: Result) -> Evidence | None:
    """Where the verdict rests on nothing in particular."""
    if _has_costs(result):
        return Evidence(("cost",), "threshold")
    worst = result.findings[0] if result.findings else None
    if worst and worst.severity != "note" and worst.code in _CHARTS_OF_FINDINGS:
        return Evidence(_CHARTS_OF_FINDINGS[worst.code], worst.section, leads=False)
    return Evidence(("trend",), "trend") if _has_trend(result) else None


def _most_telling(result: Result) -> Evidence:
    positive = result.positive_class
    if result.task == "multilabel":
        return Evidence(("class_spread", "precision_recall"), "classes", leads=False)
    if positive is None or "roc_auc" not in result.model().metrics:
        return Evidence(("class_spread", "confusion"), "classes", leads=False)
    curve = "precision_recall" if result.class_balance[positive].share < _RARE else "roc"
    return Evidence((curve, "confusion"), "ranking", leads=False)
