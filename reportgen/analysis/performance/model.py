"""Each model's part of the Result."""

import numpy as np
from msgspec.structs import asdict, replace

from reportgen.analysis import curves
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.passes import recount
from reportgen.analysis.counting.rule import NATURAL_THRESHOLD
from reportgen.analysis.performance import confusion
from reportgen.analysis.performance.baseline import baseline_test
from reportgen.analysis.performance.calibration import calibration_result
from reportgen.analysis.performance.classes import class_results
from reportgen.analysis.performance.folds_and_training import on_training_rows, spreads
from reportgen.analysis.performance.mistakes import with_got_instead, with_mistakes
from reportgen.analysis.thresholds.in_use import exact_text
from reportgen.analysis.thresholds.operating_points import Thresholds, class_peak, point
from reportgen.result.base import Estimate
from reportgen.result.document import Decision
from reportgen.result.model import Binning, ModelOutputs, ModelResult
from reportgen.rows.predictions import OtherRows, Predictions
from reportgen.stats.thresholds import threshold_text


def model_results(
    figures: Figures,
    thresholds: dict[int, Thresholds],
    decision: Decision | None,
    predictions: Predictions,
    others: OtherRows,
) -> list[ModelResult]:
    plan, models = figures.plan, []
    training = recount(others.training, plan) if others.training else None
    by_fold = spreads(plan, others.repeated or predictions)
    for at in range(len(plan.models)):
        trained = on_training_rows(training, at) if training else None
        model = replace(_model(figures, at), training=trained, spread=by_fold.get(at))
        if plan.description.task == "multilabel":
            model = with_got_instead(model, figures.tallies.models[at].got_instead, plan.class_names)
        else:
            model = _with_confusion(model, figures, at)
        models.append(
            _with_thresholds(model, figures, at, thresholds.get(at), decision)
            if decision
            else _with_peaks(model, figures, at)
        )
    return with_mistakes(models, [each.mistakes for each in figures.tallies.models], plan.class_names, predictions)


def outputs_of(figures: Figures, at: int) -> ModelOutputs:
    plan, scores = figures.plan.models[at], figures.scores(at)
    estimates = figures.of(at).of_metrics() | {name: Estimate.undefined(why) for name, why in plan.ruled_out.items()}
    return ModelOutputs(
        name=plan.info.name,
        threshold=plan.rule.threshold,
        threshold_text=plan.rule.threshold_text,
        threshold_point=plan.rule.point,
        least_saving=plan.rule.least_saving,
        decided_by=plan.rule.by,
        scale=plan.info.scale,
        metrics={name: estimates[name] for name in figures.plan.metrics if name in estimates},
        scores=curves.score_profile(scores, figures.threshold_grids.get(at)) if scores else None,
    )


def _model(figures: Figures, at: int) -> ModelResult:
    plan, tally, own = figures.plan.models[at], figures.tallies.models[at], figures.of(at)
    per_class, scores, grid = class_results(figures, at), figures.scores(at), figures.threshold_grids.get(at)
    return ModelResult(
        **asdict(outputs_of(figures, at)),
        thresholds=dict(zip(figures.plan.class_names, plan.rule.by_label, strict=False)),
        per_class=per_class,
        baseline_test=baseline_test(figures, at),
        worst_classes=confusion.worst_classes(per_class, figures.description.task == "multilabel"),
        calibration=calibration_result(own, scores, grid),
        coverage=curves.coverage(tally.confidence, grid) if tally.confidence else None,
        grading=confusion.grading(own, list(figures.plan.classes.values())),
        binning=_binning(figures, at),
        clipped_rows=int(tally.clipped_rows),
        unnormalised_rows=plan.info.unnormalised_rows,
    )


def _with_peaks(model: ModelResult, figures: Figures, at: int) -> ModelResult:
    """Returns it with each class's F1 peak and, where the classes are few, its curves."""
    plan, own, per_class, drawn = figures.plan, figures.of(at), dict(model.per_class), {}
    for index, (name, ranked) in enumerate(zip(plan.class_names, own.sample.rankings, strict=False)):
        if not ranked.has_both:
            continue
        peak = class_peak(ranked, own.clustered.at(index) if own.clustered else None, validate=plan.is_dense)
        per_class[name] = replace(per_class[name], best_f1=peak)
        if len(per_class) <= curves.CURVE_CLASSES:
            marked = [each for each in (model.threshold, peak.threshold) if each is not None]
            drawn[name] = curves.curves(ranked, plan.models[at].info, marked, None)
    return replace(model, per_class=per_class, curves=drawn)


def _with_confusion(model: ModelResult, figures: Figures, at: int) -> ModelResult:
    plan, counted = figures.plan, figures.of(at).sample.confusion
    pairs, is_legible = confusion.confused_pairs(counted, plan.class_names), counted.size <= curves.CURVE_CLASSES
    return replace(
        model,
        confusion=confusion.matrix(counted, list(plan.classes.values())) if plan.is_dense else None,
        confusion_cells=None if plan.is_dense else confusion.sparse_matrix(counted),
        confusion_excerpt=None
        if is_legible
        else confusion.excerpt(counted, pairs, plan.class_names, bool(model.grading)),
        confused_pairs=pairs,
    )


def _with_thresholds(
    model: ModelResult, figures: Figures, at: int, found: Thresholds | None, decision: Decision
) -> ModelResult:
    (threshold, text), (of_fp, of_fn) = _threshold_in_use(figures, at), figures.tallies.models[at].error_costs.tolist()
    own = figures.of(at)
    points = {
        "in_use": point(
            own.amounts.at(1),
            threshold,
            text,
            decision,
            (of_fp, of_fn),
            padded=own.padded.amounts.at(1) if own.padded else None,
        )
    }
    points |= found.alternatives() if found else {}
    model = replace(model, threshold=threshold, threshold_text=text, operating_points=points)
    if not found or not (ranked := found.judged.ranked).has_both:
        return model
    marked = [cut for each in points.values() for cut in (each.threshold, each.safe_threshold) if cut is not None]
    drawn = {figures.plan.class_names[1]: curves.curves(ranked, found.info, marked, found.judged.costs)}
    return replace(model, curves=drawn, net_benefit=curves.net_benefit(ranked) if model.calibration else None)


def _threshold_in_use(figures: Figures, at: int) -> tuple[float | None, str | None]:
    """Beside a column of predictions, the threshold that gives those very predictions, if one does."""
    rule, ranges = figures.plan.models[at].rule, figures.tallies.models[at].scores_by_prediction
    if ranges is None:
        return rule.threshold, rule.threshold_text
    highest_passed, lowest_flagged = float(ranges.highest[0]), float(ranges.lowest[1])
    natural = NATURAL_THRESHOLD.get(figures.plan.models[at].info.scale or "")
    if natural is not None and highest_passed < natural <= lowest_flagged:
        return natural, exact_text(natural)
    if highest_passed < lowest_flagged < np.inf:
        return lowest_flagged, threshold_text(lowest_flagged, highest_passed)
    return None, None


def _binning(figures: Figures, at: int) -> Binning | None:
    scores, rankings = figures.census.models[at], figures.of(at).sample.rankings
    tallies = scores.members or (scores.pooled,)
    bounds = [
        ranked.auc_error_bound() if tally and tally.dropped_bits else 0.0
        for tally, ranked in zip(tallies, rankings, strict=False)
        if ranked.has_both
    ]
    if not bounds or not any(tally and tally.dropped_bits for tally in tallies):
        return None
    return Binning(max(len(ranked.lowest) for ranked in rankings), float(np.mean(bounds)))
