"""Figures of the scores' order and calibration."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from reportgen.result.base import Estimate
from reportgen.stats.influence import ScoreInfluence, ScoreTable
from reportgen.stats.metrics.metric import Fit, Formula, Metric, Sample
from reportgen.stats.ranking import ONE_CLASS, Ranked, RankFit, macro_mean
from reportgen.stats.thresholds import kolmogorov_smirnov
from reportgen.stats.variance import Variance


@dataclass(frozen=True)
class RankMean(Formula):
    """Of the positive class, or the macro mean over classes against the rest."""

    of_class: Callable[[Ranked], RankFit]
    wald: str | None = None

    tally = "ranking"

    def of_negative_class(self, ranked: Ranked) -> Fit:
        """It sees the ranking upside down."""
        if not ranked.has_both:
            return Fit.undefined(ONE_CLASS)
        lowest, highest = -ranked.highest[::-1], -ranked.lowest[::-1]
        flipped = Ranked(lowest, highest, ranked.negative[:, ::-1], ranked.positive[:, ::-1])
        found = self.of_class(flipped.compact[0])
        return Fit(found.value, lambda variance: found.interval(variance.design.inflation))

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        rankings = {index: ranked for index, ranked in enumerate(sample.rankings) if ranked.has_both}
        fits = {index: self.of_class(ranked.compact[0]) for index, ranked in rankings.items()}
        if not fits:
            return Fit.undefined(ONE_CLASS)

        @cache
        def table(index: int) -> ScoreTable:
            edges, ranked = sample.grids[index], rankings[index]
            influence, sizes = fits[index].influence, ranked.compact[1]
            influence = influence if sizes is None else np.repeat(influence, sizes, axis=0)
            if len(edges) == len(ranked.lowest):
                return ScoreTable(index, edges, influence[::-1].ravel())
            values = np.zeros((len(edges), 2))
            values[np.searchsorted(edges, ranked.lowest)] = influence
            return ScoreTable(index, edges, values.ravel())

        def mean_over(indices: list[int], by_class: dict[int, Fit]) -> Fit:
            terms = [fits[index] for index in indices]
            independent = math.fsum(each.variance for each in terms) / len(terms) ** 2

            def interval(variance: Variance) -> Estimate:
                found = macro_mean(terms, variance.over(independent), variance.design.inflation)
                error = found.standard_error
                return replace(found, standard_error=error and error * math.sqrt(variance.design.effect))

            return Fit(
                math.fsum(each.value for each in terms) / len(terms),
                interval,
                independent,
                lambda: ScoreInfluence([table(index) for index in indices], 1 / len(indices)),
                shares_rows=len(indices) > 1,
                by_class=by_class,
            )

        has_several = len(sample.rankings) > 1
        return mean_over(list(fits), {index: mean_over([index], {}) for index in fits if has_several})


class KolmogorovSmirnov(Formula):
    """Read off a binary ranking. It has no regular influence function, and so no paired test."""

    tally = "ranking"
    borrows = "roc_auc"

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        at = cache(lambda inflation: kolmogorov_smirnov(sample.rankings[0], inflation))
        return Fit(at(1.0).value, lambda variance: at(variance.design.inflation))


class CalibrationError(Formula):
    """It comes with the reliability diagram, and is biased upwards, so it has no interval."""

    tally = "calibration"
    has_interval = False

    def fit(self, sample: Sample, metric: Metric) -> Fit:
        assert sample.calibration
        error = sample.calibration.ece
        return Fit(error, lambda variance: Estimate(error, None, None))
