"""Answering only when sure: the confidence that gives an accuracy, and the one that is safe on new data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.analysis import curves
from reportgen.analysis.counting.census import Census, units_of
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.thresholds.in_use import exact_text, thresholds_asked
from reportgen.errors import ReportgenError
from reportgen.options.decision import thresholds_of
from reportgen.result.base import Estimate
from reportgen.result.charts import Coverage
from reportgen.result.rules import Abstention
from reportgen.rows.predictions import Batch, Predictions
from reportgen.stats.estimates import FEWEST_PER_CLASS
from reportgen.stats.floors import keeps_floor
from reportgen.stats.metrics.coverage import ChosenCoverage
from reportgen.stats.metrics.rates import PRECISION, SELECTION_RATE, Rate
from reportgen.stats.ranking import Ranked
from reportgen.stats.scores import EXACT_SCORES, ScoreTally
from reportgen.stats.tally import Additive, row_amounts
from reportgen.stats.threshold_grid import ThresholdGrid, quantile_cuts
from reportgen.stats.thresholds import ROUNDING, threshold_text_at
from reportgen.stats.unseen import covering
from reportgen.wording import quoted

_CLASSES_SHOWN = 15


@dataclass(frozen=True)
class _ByConfidence(Additive):
    tallies: tuple[ScoreTally, ...] = ()  # by model, with the right rows as the positive ones
    threshold_grids: tuple[ThresholdGrid, ...] = ()


def with_abstention(
    predictions: Predictions, validation: Predictions | None, plan: Plan, census: Census
) -> tuple[Plan, list[tuple[Abstention, Coverage]]]:
    """Returns the plan in which each model answers from its safe confidence upwards, and what that does."""
    if not (target := plan.options.min_accuracy):
        return plan, []
    for info in plan.description.models if plan.description.task == "binary" else ():
        if info.scale not in (None, "probability"):
            raise ReportgenError(
                f"--min-accuracy needs the confidence in each prediction, and the scores of {quoted(info.name)} are "
                "not probabilities. Calibrate them, or use --min-precision or --cost-review."
            )
    judged = predictions.reduce(partial(_count, plan)).tallies
    choosing = validation.reduce(partial(_count, plan)).tallies if validation else judged
    threshold_grids: Sequence[ThresholdGrid | None] = [None] * len(judged)
    if plan.description.clusters:
        threshold_grids = predictions.reduce(
            partial(_count_grids, plan, list(map(quantile_cuts, judged)))
        ).threshold_grids
    rules, found = [], []
    typed = thresholds_of(plan.options) if plan.description.task == "multiclass" else ()
    given = thresholds_asked(plan.description.models, typed)
    for model, *tallies, grid, cut in zip(plan.models, judged, choosing, threshold_grids, given, strict=True):
        ranked, chooser = map(Ranked.of, tallies)
        own = structs.replace(_abstention(ranked, chooser, grid, target, cut), is_validated=bool(validation))
        least = np.inf if own.safe_threshold is None else own.safe_threshold
        coverage = ChosenCoverage() if own.is_given else ChosenCoverage.at(ranked, int(ranked.last_flagged(least)))
        rules.append(replace(model.rule, least_confidence=least, coverage=coverage))
        found.append((own, curves.coverage(tallies[0], grid)))
    return plan.with_rules(rules, census), found


def with_classes_passed_on(found: Abstention, figures: Figures, model: int) -> Abstention:
    deferred, census = figures.tallies.models[model].deferred, figures.census
    if deferred is None or found.safe_threshold is None:
        return found
    weights, rows = figures.of(model).counts.true, census.class_rows
    shares = {
        name: float(deferred[at] / weights[at])
        for name, at in figures.plan.classes.items()
        if rows[at] >= FEWEST_PER_CLASS
    }
    return structs.replace(found, passed_on=dict(sorted(shares.items(), key=lambda each: -each[1])[:_CLASSES_SHOWN]))


def _count(plan: Plan, batch: Batch) -> _ByConfidence:
    rows, answers = row_amounts(batch.weight, batch.count), (plan.answers(model, batch) for model in plan.models)
    return _ByConfidence(
        tuple(ScoreTally.count(own.confidence, own.correct, rows, False, EXACT_SCORES) for own in answers)
    )


def _count_grids(plan: Plan, cuts: list[np.ndarray], batch: Batch) -> _ByConfidence:
    units, answers = units_of(batch, plan.description), (plan.answers(model, batch) for model in plan.models)
    pairs = zip(cuts, answers, strict=True)
    return _ByConfidence(
        threshold_grids=tuple(ThresholdGrid.count(each, own.confidence, own.correct, units) for each, own in pairs)
    )


def _abstention(
    judged: Ranked, chooser: Ranked, grid: ThresholdGrid | None, target: float, given: float | str | None
) -> Abstention:
    """A confidence that is `given` is only tested, and counts as the safe one unless it clearly misses the target."""

    def lowest(allowed: np.ndarray) -> float | None:
        return float(chooser.lowest[np.flatnonzero(allowed)[-1]]) if allowed.any() else None

    def inflation(rate: Rate, cut: float | None) -> float:
        return rate.inflation(grid.near(cut)) if grid and cut is not None else 1.0

    def estimate(rate: Rate, cut: float | None) -> Estimate:
        index = -1 if cut is None else int(judged.last_flagged(cut))
        seen = rate.estimate(judged.amounts_at(index), inflation(rate, cut))
        if seen.value is None:
            return Estimate.undefined("no row is answered")
        return covering(seen, rate.estimate(padded)) if (padded := judged.padded_amounts_at(index)) else seen

    if isinstance(given, float):
        share, right, text = estimate(SELECTION_RATE, given), estimate(PRECISION, given), exact_text(given)
        if right.high is None or right.high < target:
            return Abstention(target, given, share, right, None, estimate(PRECISION, None), text, is_given=True)
        return Abstention(target, given, share, right, given, right, text, text, is_given=True)
    plain = lowest(chooser.tp >= (chooser.tp + chooser.fp) * target * (1 - ROUNDING))
    samples = (each.amounts() for each in (chooser, chooser.padded) if each)
    kept = [keeps_floor(each.tp, each.fp, target, inflation(PRECISION, plain)) for each in samples]
    safe = lowest(np.logical_and.reduce(kept))
    texts = [None if cut is None else threshold_text_at(cut, judged, chooser) for cut in (plain, safe)]
    figures = estimate(SELECTION_RATE, plain), estimate(PRECISION, plain)
    return Abstention(target, plain, *figures, safe, estimate(PRECISION, safe), texts[0], texts[1])
