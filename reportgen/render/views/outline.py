"""Which sections a report has, in what order, and why others are absent."""

from collections.abc import Container, Mapping
from typing import Any

from reportgen.render.views.classes import MANY_CLASSES
from reportgen.render.views.evidence import evidence
from reportgen.result.document import Result
from reportgen.wording import class_nouns


def sections(result: Result, charts: Mapping[str, Any]) -> dict[str, str]:
    """Titles by name, in order. The one that the verdict rests on comes first."""
    model, about = result.model(), result.about
    has_groups = result.slice_scan is not None and result.slice_scan.groups > 0
    outline = (
        ("about", "About the model", about.intended_use or about.limits or about.notes),
        ("data", "Data", True),
        ("comparison", "Comparison", len(result.models) > 1),
        ("classes", class_nouns(result.task)[1].capitalize(), True),
        ("ranking", "Ranking", charts.get("ranking")),
        (
            "threshold",
            "When to answer" if model.abstention else "Threshold",
            charts.get("threshold") or _has_threshold_table(result),
        ),
        ("calibration", "Calibration" if model.calibration else "Confidence", charts.get("calibration")),
        ("slices", "Slices and errors" if has_groups else "Errors", has_groups or model.mistakes),
        ("fairness", "Fairness", result.fairness_columns),
        (
            "trend",
            "Then and now" if result.against and not result.timeline else "Trend",
            result.trend or result.timeline,
        ),
        ("appendix", "Appendix", True),
    )
    rests_on = evidence(result)
    ordered = sorted(outline, key=lambda entry: not (rests_on.leads and entry[0] == rests_on.section))
    return {name: title for name, title, applies in ordered if applies}


def _has_threshold_table(result: Result) -> bool:
    """Even without curves, a cost, floor, budget or prevalence that was asked for gets its answer."""
    model, decision = result.model(), result.decision
    if result.task == "multilabel":
        return any(figures.best_f1 for figures in model.per_class.values())
    asked = decision is not None and (decision.costs_given or decision.prevalence is not None)
    return asked or bool(model.abstention) or any(point.target for point in model.operating_points.values())


def omissions(result: Result, present: Container[str]) -> list[str]:
    """Why a part that a reviewer would look for is absent."""
    model = result.model()
    lines = []
    if model.scale is None:
        whose = "The candidate" if len(result.models) > 1 else "The model"
        lines.append(f"{whose} gives no scores, so its ranking and calibration cannot be judged.")
    elif model.scale == "confidence":
        lines.append("Only the predicted class has a score, so ranking cannot be judged.")
    elif sum(share.rows > 0 for share in result.class_balance.values()) < 2 and "ranking" not in present:
        lines.append("Without rows of a second class, ranking and thresholds cannot be judged.")
    elif model.calibration is None:
        fault = "do not sum to 1" if model.unnormalised_rows else "are not probabilities"
        lines.append(f"The scores {fault}, so calibration cannot be judged.")
    if len(result.classes) >= MANY_CLASSES and "roc_auc" in model.metrics:
        lines.append(f"From {MANY_CLASSES} classes or labels on, ranking is given in figures, without curves.")
    return lines
