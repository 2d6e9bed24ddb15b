"""One model's part of the Result."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from reportgen.analysis import confusion_views, curves, operating_points
from reportgen.analysis.baseline import against_majority, baseline_test
from reportgen.analysis.calibration import calibration_result
from reportgen.analysis.census import ModelScores
from reportgen.analysis.class_results import class_indices, class_result, names_by_index
from reportgen.analysis.deciding import NATURAL_THRESHOLD, exact_text
from reportgen.analysis.grading import grading
from reportgen.analysis.operating_points import Thresholds
from reportgen.analysis.outcomes import ModelTally
from reportgen.analysis.plan import ModelPlan, Plan
from reportgen.analysis.samples import profiled_scores
from reportgen.result.base import Estimate
from reportgen.result.document import Decision
from reportgen.result.model import Binning, ModelResult, OperatingPoint
from reportgen.rows.predictions import Description
from reportgen.stats.figures import Figures
from reportgen.stats.ladder import Ladder
from reportgen.stats.thresholds import threshold_text


@dataclass(frozen=True)
class Counted:
    """All that the passes found out about one model."""

    plan: ModelPlan
    scores: ModelScores
    tally: ModelTally
    figures: Figures
    ladder: Ladder | None
    thresholds: Thresholds | None  # binary, with scores


def model_result(run: Plan, counted: Counted, decision: Decision | None) -> ModelResult:
    description, plan, tally, figures = run.description, counted.plan, counted.tally, counted.figures
    estimates = figures.estimates() | {name: Estimate.undefined(reason) for name, reason in plan.ruled_out.items()}
    peaks = {} if description.task == "binary" else _class_peaks(figures)
    per_class = {
        name: replace(class_result(figures, at), best_f1=peaks.get(at))
        for name, at in class_indices(description).items()
    }
    profiled = profiled_scores(counted.scores, tally)
    result = ModelResult(
        name=plan.info.name,
        threshold=plan.rule.threshold,
        threshold_text=plan.rule.threshold_text,
        threshold_point=plan.rule.point,
        decided_by=plan.rule.by,
        scale=plan.info.scale,
        metrics={name: estimates[name] for name in run.metrics if name in estimates},
        per_class=per_class,
        baseline_test=baseline_test(against_majority(figures, tally)),
        worst_classes=confusion_views.worst_classes(per_class, description.task == "multilabel"),
        calibration=calibration_result(figures, profiled, counted.ladder),
        coverage=curves.coverage(tally.confidence, counted.ladder) if tally.confidence else None,
        scores=curves.score_profile(profiled, counted.ladder) if profiled else None,
        grading=grading(figures, list(class_indices(description).values())),
        binning=_binning(counted),
        clipped_rows=int(tally.clipped_rows),
        unnormalised_rows=plan.info.unnormalised_rows,
    )
    if description.task != "multilabel":
        result = _with_confusion(result, description, figures)
    if description.task == "binary":
        return _with_thresholds(result, names_by_index(description)[1], counted, decision)
    if len(description.classes) > curves.CURVE_CLASSES:
        return result
    in_use, rankings = [] if result.threshold is None else [result.threshold], figures.sample.rankings
    class_curves = {
        description.classes[at]: curves.curves(rankings[at], plan.info, [*in_use, peak.threshold or 0], None)
        for at, peak in peaks.items()
    }
    return replace(result, curves=class_curves)


def _class_peaks(figures: Figures) -> dict[int, OperatingPoint]:
    rankings, clustered = figures.sample.rankings, figures.clustered
    validate = len(rankings) <= confusion_views.DENSE_CLASSES
    return {
        index: operating_points.class_peak(ranked, clustered.at(index) if clustered else None, validate)
        for index, ranked in enumerate(rankings)
        if ranked.has_both
    }


def _with_confusion(result: ModelResult, description: Description, figures: Figures) -> ModelResult:
    confusion, names = figures.sample.confusion, names_by_index(description)
    pairs = confusion_views.confused_pairs(confusion, names)
    is_dense = confusion.size <= confusion_views.DENSE_CLASSES
    is_legible = confusion.size <= curves.CURVE_CLASSES
    excerpt = None if is_legible else confusion_views.excerpt(confusion, pairs, names, bool(result.grading))
    return replace(
        result,
        confusion=confusion_views.matrix(confusion, list(class_indices(description).values())) if is_dense else None,
        confusion_cells=None if is_dense else confusion_views.sparse_matrix(confusion),
        confusion_excerpt=excerpt,
        confused_pairs=pairs,
    )


def _with_thresholds(result: ModelResult, positive: str, counted: Counted, decision: Decision | None) -> ModelResult:
    threshold, text = _threshold_in_use(counted)
    of_fp, of_fn = counted.tally.error_costs.tolist()
    points = {
        "in_use": operating_points.point(counted.figures.amounts.at(1), threshold, text, decision, (of_fp, of_fn))
    }
    points |= counted.thresholds.alternatives() if counted.thresholds else {}
    result = replace(result, threshold=threshold, threshold_text=text, operating_points=points)
    if not counted.thresholds or not (judged := counted.thresholds.judged).ranked.has_both:
        return result
    marked = [at for each in points.values() for at in (each.threshold, each.safe_threshold) if at is not None]
    return replace(
        result,
        curves={positive: curves.curves(judged.ranked, counted.plan.info, marked, judged.costs)},
        net_benefit=curves.net_benefit(judged.ranked) if result.calibration else None,
    )


def with_mark(result: ModelResult, counted: Counted, threshold: float) -> ModelResult:
    """With one more threshold among the points of a binary model's curves."""
    assert counted.thresholds
    ((positive, drawn),), judged = result.curves.items(), counted.thresholds.judged
    marked = [*drawn.thresholds, threshold]
    return replace(result, curves={positive: curves.curves(judged.ranked, counted.plan.info, marked, judged.costs)})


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
    rankings = counted.figures.sample.rankings
    bounds = [
        ranked.auc_error_bound() if tally and tally.dropped_bits else 0.0
        for tally, ranked in zip(tallies, rankings, strict=False)
        if ranked.has_both
    ]
    if not bounds or not any(tally and tally.dropped_bits for tally in tallies):
        return None
    return Binning(max(len(ranked.lowest) for ranked in rankings), float(np.mean(bounds)))
