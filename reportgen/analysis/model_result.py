"""One model's part of the Result."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from reportgen.analysis import confusion_views, curves, operating_points
from reportgen.analysis.baseline import against_majority, baseline_test
from reportgen.analysis.census import ModelScores
from reportgen.analysis.deciding import NATURAL_THRESHOLD, exact_text
from reportgen.analysis.figures import Figures
from reportgen.analysis.outcomes import ModelTally
from reportgen.analysis.plan import ModelPlan
from reportgen.data.predictions import Description
from reportgen.options import DecisionOptions
from reportgen.result.base import Estimate
from reportgen.result.model import Binning, ModelResult, OperatingPoint
from reportgen.stats.metrics import metrics_for
from reportgen.stats.thresholds import threshold_text


@dataclass(frozen=True)
class Counted:
    """All that the passes found out about one model."""

    plan: ModelPlan
    scores: ModelScores
    tally: ModelTally
    figures: Figures
    design_effects: dict[str, float]


def class_indices(description: Description) -> dict[str, int]:
    """In the order of the report, each class with its index in the tallies."""
    if description.task == "binary":
        return {name: int(index == description.positive) for index, name in enumerate(description.classes)}
    return {name: index for index, name in enumerate(description.classes)}


def names_by_index(description: Description) -> list[str]:
    indices = class_indices(description)
    return sorted(indices, key=indices.__getitem__)


def model_result(description: Description, counted: Counted, options: DecisionOptions) -> ModelResult:
    plan, tally, figures = counted.plan, counted.tally, counted.figures
    estimates = figures.estimates(counted.design_effects)
    estimates |= {name: Estimate.undefined(reason) for name, reason in plan.ruled_out.items()}
    peaks = {} if description.task == "binary" else _class_peaks(figures)
    per_class = {name: figures.class_result(at, peaks.get(at)) for name, at in class_indices(description).items()}
    profiled = tally.confidence or counted.scores.pooled
    result = ModelResult(
        name=plan.info.name,
        threshold=plan.rule.threshold,
        threshold_text=plan.rule.threshold_text,
        decided_by=plan.rule.by,
        scale=plan.info.scale,
        metrics={name: estimates[name] for name in metrics_for(description.task, len(per_class)) if name in estimates},
        per_class=per_class,
        baseline_test=baseline_test(against_majority(figures.confusion, tally)),
        worst_classes=confusion_views.worst_classes(per_class, figures.confusion.multilabel),
        calibration=figures.calibration,
        coverage=curves.coverage(tally.confidence) if tally.confidence else None,
        scores=curves.score_profile(profiled) if profiled else None,
        binning=_binning(counted),
        clipped_rows=int(tally.clipped_rows),
        unnormalised_rows=plan.info.unnormalised_rows,
    )
    if description.task != "multilabel":
        result = _with_confusion(result, description, figures)
    if description.task == "binary":
        return _with_thresholds(result, names_by_index(description)[1], counted, options)
    if len(description.classes) > curves.CURVE_CLASSES:
        return result
    in_use = [] if result.threshold is None else [result.threshold]
    class_curves = {
        description.classes[at]: curves.curves(figures.rankings[at], plan.info, [*in_use, peak.threshold or 0], None)
        for at, peak in peaks.items()
    }
    return replace(result, curves=class_curves)


def _class_peaks(figures: Figures) -> dict[int, OperatingPoint]:
    validate = len(figures.rankings) <= confusion_views.DENSE_CLASSES
    return {
        index: operating_points.f1_peak(ranked, None, validate)
        for index, ranked in enumerate(figures.rankings)
        if ranked.has_both
    }


def _with_confusion(result: ModelResult, description: Description, figures: Figures) -> ModelResult:
    confusion, names = figures.confusion, names_by_index(description)
    pairs = confusion_views.confused_pairs(confusion, names)
    is_dense = confusion.size <= confusion_views.DENSE_CLASSES
    is_legible = confusion.size <= curves.CURVE_CLASSES
    return replace(
        result,
        confusion=confusion_views.matrix(confusion, list(class_indices(description).values())) if is_dense else None,
        confusion_cells=None if is_dense else confusion_views.sparse_matrix(confusion),
        confusion_excerpt=None if is_legible else confusion_views.excerpt(confusion, pairs, names),
        confused_pairs=pairs,
    )


def _with_thresholds(result: ModelResult, positive: str, counted: Counted, options: DecisionOptions) -> ModelResult:
    info, figures = counted.plan.info, counted.figures
    decision = operating_points.decision_of(options)
    threshold, text = _threshold_in_use(counted)
    points = {"in_use": operating_points.point(figures.confusion.amounts.at(1), threshold, text, decision)}
    result = replace(result, threshold=threshold, threshold_text=text, operating_points=points)
    if not figures.rankings:
        return result
    ranked = figures.rankings[0]
    points |= operating_points.alternatives(ranked, options)
    if not ranked.has_both:
        return result
    marked = [each.threshold for each in points.values() if each.threshold is not None]
    return replace(
        result,
        curves={positive: curves.curves(ranked, info, marked, decision)},
        net_benefit=curves.net_benefit(ranked) if figures.calibration else None,
    )


def _threshold_in_use(counted: Counted) -> tuple[float | None, str | None]:
    """Beside a column of predictions, the threshold that gives those very predictions, if one does."""
    rule, ranges = counted.plan.rule, counted.tally.scores_by_prediction
    if ranges is None:
        return rule.threshold, rule.threshold_text
    highest_passed, lowest_flagged = float(ranges.highest[0]), float(ranges.lowest[1])
    natural = NATURAL_THRESHOLD.get(counted.plan.info.scale or "")
    if natural is not None and highest_passed < natural <= lowest_flagged:
        return natural, exact_text(natural)
    if highest_passed < lowest_flagged < np.inf:
        return lowest_flagged, threshold_text(lowest_flagged, highest_passed)
    return None, None


def _binning(counted: Counted) -> Binning | None:
    tallies = counted.scores.members or (counted.scores.pooled,)
    rankings = counted.figures.rankings
    bounds = [
        ranked.auc_error_bound() if tally and tally.dropped_bits else 0.0
        for tally, ranked in zip(tallies, rankings, strict=False)
        if ranked.has_both
    ]
    if not bounds or not any(tally and tally.dropped_bits for tally in tallies):
        return None
    return Binning(max(len(ranked.lowest) for ranked in rankings), float(np.mean(bounds)))
