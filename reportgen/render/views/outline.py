"""Which sections a report has, and what input would add the others."""

from collections.abc import Container, Mapping
from typing import Any

from reportgen.render.views.classes import MANY_CLASSES
from reportgen.result.document import Result
from reportgen.wording import class_nouns


def sections(result: Result, charts: Mapping[str, Any]) -> dict[str, str]:
    """Titles by name, in order."""
    model, about = result.model(), result.about
    has_groups = result.slice_scan is not None and result.slice_scan.groups > 0
    outline = (
        ("about", "About the model", about.intended_use or about.limits or about.notes),
        ("data", "Data", True),
        ("comparison", "Comparison", len(result.models) > 1),
        ("classes", class_nouns(result.task)[1].capitalize(), True),
        ("ranking", "Ranking", charts.get("ranking")),
        ("threshold", "Threshold", charts.get("threshold") or _has_threshold_table(result)),
        ("calibration", "Calibration" if model.calibration else "Confidence", charts.get("calibration")),
        ("slices", "Slices and errors" if has_groups else "Errors", has_groups or model.mistakes),
        ("trend", "Trend", result.trend),
        ("appendix", "Appendix", True),
    )
    return {name: title for name, title, applies in outline if applies}


def _has_threshold_table(result: Result) -> bool:
    """Even without curves, a cost, floor, budget or prevalence that was asked for gets its answer."""
    model, decision = result.model(), result.decision
    if result.task == "multilabel":
        return any(figures.best_f1 for figures in model.per_class.values())
    asked = decision is not None and (decision.costs_given or decision.prevalence is not None)
    return asked or any(point.target for point in model.operating_points.values())


def omissions(result: Result, present: Container[str]) -> list[str]:
    """A sentence for each part that is absent."""
    model = result.model()
    lines = []
    if model.scale is None:
        whose = " for the candidate" if len(result.models) > 1 else ""
        lines.append(f"Scores{whose} (--score) would add ranking, threshold curves and calibration.")
    elif model.scale == "confidence":
        lines.append("A score for every class would add ranking figures.")
    elif sum(share.rows > 0 for share in result.class_balance.values()) < 2 and "ranking" not in present:
        lines.append("Rows of a second class would add ranking and threshold curves.")
    elif model.calibration is None:
        needed = "Probabilities that sum to 1" if model.unnormalised_rows else "Probabilities in place of raw scores"
        lines.append(f"{needed} would add calibration.")
    if len(result.classes) >= MANY_CLASSES and "roc_auc" in model.metrics:
        lines.append(f"From {MANY_CLASSES} classes or labels on, ranking is given in figures, without curves.")
    if len(result.models) == 1:
        option = "--model" if result.dataset else "--score or --prediction"
        lines.append(f"A second model ({option}) would add a comparison.")
    if result.slice_scan is None or not result.slice_scan.groups:
        lines.append("A column to group by (--slice) would add slices.")
    if result.trend is None:
        lines.append("A folder of earlier runs (--history) would add a trend.")
    return lines
