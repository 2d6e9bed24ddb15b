"""From tallies to estimates, in the same way for all rows and for one slice."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.analysis.census import ModelScores
from reportgen.analysis.outcomes import ModelTally, Outcomes
from reportgen.analysis.plan import Measures, ModelPlan
from reportgen.data.predictions import Description
from reportgen.result.base import Estimate
from reportgen.result.charts import Calibration
from reportgen.result.model import ClassResult, OperatingPoint
from reportgen.stats.calibration import calibration
from reportgen.stats.confusion import ClassSum, Confusion, Rate
from reportgen.stats.metrics import F1, PRECISION, RECALL, SPECIFICITY, Metric, OfCurve, RowMean
from reportgen.stats.ranking import ONE_CLASS, Ranked, RankFit, RankMean, macro_mean
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import Moments, as_count


@dataclass(frozen=True)
class Figures:
    """One model on one set of rows."""

    metrics: dict[str, Metric]
    confusion: Confusion
    means: dict[str, Moments]
    rankings: list[Ranked]  # the positive class's, or each class's
    calibration: Calibration | None = None
    _fits: dict[str, list[RankFit | None]] = field(default_factory=dict)

    def fits(self, name: str) -> list[RankFit | None]:
        formula = self.metrics[name].formula
        assert isinstance(formula, RankMean)
        if name not in self._fits:
            self._fits[name] = formula.fits(self.rankings)
        return self._fits[name]

    def estimates(self, design_effects: dict[str, float]) -> dict[str, Estimate]:
        """A design effect is how much sharing rows adds to the variance of a mean over classes or labels."""
        return {name: self._estimate(metric, design_effects.get(name, 1)) for name, metric in self.metrics.items()}

    def _estimate(self, metric: Metric, design_effect: float) -> Estimate:
        match metric.formula:
            case Rate() as rate:
                return rate.estimate(self.confusion.amounts.at(1))
            case ClassSum() as class_sum:
                return class_sum.estimate(self.confusion, metric.bounds, design_effect)
            case RowMean() as mean:
                return mean.interval(self.means[metric.name])
            case RankMean():
                return macro_mean(self.fits(metric.name), design_effect)
            case OfCurve() as of_curve:
                return of_curve.estimate(self.rankings[0])
        assert self.calibration
        return Estimate(self.calibration.ece, None, None)

    def class_result(self, index: int, best_f1: OperatingPoint | None = None) -> ClassResult:
        amounts, counts = self.confusion.amounts.at(index), self.confusion.counts.at(index)
        ranking = {name: self._class_ranking(name, index) for name in ("roc_auc", "average_precision")}
        return ClassResult(
            as_count(counts.true),
            as_count(counts.tp),
            as_count(counts.fp),
            as_count(counts.fn),
            as_count(counts.tn),
            precision=PRECISION.estimate(amounts),
            recall=RECALL.estimate(amounts),
            f1=F1.estimate(amounts),
            specificity=SPECIFICITY.estimate(amounts),
            best_f1=best_f1,
            **ranking,
        )

    def _class_ranking(self, name: str, index: int) -> Estimate | None:
        formula = self.metrics[name].formula if name in self.metrics else None
        if not isinstance(formula, RankMean):
            return None
        if len(self.rankings) == self.confusion.size:
            fit = self.fits(name)[index]
        else:
            is_symmetric = name == "roc_auc"
            fit = self.fits(name)[0] if index or is_symmetric else formula.fits([self._negative_first])[0]
        return fit.figure if fit else Estimate.undefined(ONE_CLASS)

    @cached_property
    def _negative_first(self) -> Ranked:
        """A binary ranking as the negative class sees it."""
        ranked = self.rankings[0]
        return Ranked(-ranked.highest[::-1], -ranked.lowest[::-1], ranked.negative[:, ::-1], ranked.positive[:, ::-1])


def overall_figures(description: Description, plan: ModelPlan, scores: ModelScores, tally: ModelTally) -> Figures:
    if description.task == "binary":
        rankings = [Ranked.of(scores.pooled)] if scores.pooled else []
    else:
        rankings = [
            ranked_bins(bins[:, 0], ranges.lowest, ranges.highest)
            for bins, ranges in zip(tally.overall.bins, tally.bin_ranges, strict=True)
        ]
    reliability = None
    if "ece" in plan.overall.metrics and tally.confidence:
        reliability = calibration(tally.confidence, "top-label")
    elif "ece" in plan.overall.metrics and scores.pooled:
        reliability = calibration(scores.pooled, "positive-class" if description.task == "binary" else "all-labels")
    return _figures(description, plan.overall, tally.overall, 0, rankings, reliability)


def slice_figures(
    description: Description, plan: ModelPlan, measures: Measures, outcomes: Outcomes, group: int
) -> Figures:
    rankings = [
        ranked_bins(bins[:, group], edges, edges) for bins, edges in zip(outcomes.bins, plan.slice_edges, strict=False)
    ]
    return _figures(description, measures, outcomes, group, rankings, None)


def ranked_bins(amounts: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> Ranked:
    return Ranked.of(ScoreTally(lowest, highest, positive=amounts[..., 1], negative=amounts[..., 0]))


def _figures(
    description: Description,
    measures: Measures,
    outcomes: Outcomes,
    group: int,
    rankings: list[Ranked],
    reliability: Calibration | None,
) -> Figures:
    classes, multilabel = len(description.classes), description.task == "multilabel"
    cells = outcomes.cells.block(group, classes * (4 if multilabel else classes))
    means = {name: moments.of(group) for name, moments in outcomes.means.items()}
    return Figures(measures.metrics, Confusion(cells, classes, multilabel), means, rankings, reliability)
