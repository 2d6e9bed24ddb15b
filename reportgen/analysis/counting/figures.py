"""Every model's figures on all rows and in each group, and the contrast between any two of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.outcomes import Outcomes, Tallies
from reportgen.analysis.counting.plan import Plan, needing
from reportgen.result.charts import Calibration, CalibrationOf
from reportgen.rows.predictions import Description
from reportgen.stats.calibration import calibration
from reportgen.stats.confusion import Confusion
from reportgen.stats.estimates import Estimates, Key, class_rate
from reportgen.stats.forecasts import FORECAST_KEYS, Forecasts
from reportgen.stats.metrics.metric import Sample
from reportgen.stats.paired import Difference, difference
from reportgen.stats.ranking import Ranked
from reportgen.stats.scores import ScoreTally
from reportgen.stats.tally import at_least, unit_weight
from reportgen.stats.threshold_grid import ThresholdGrid

# With fewer rows their spread is not known, and one row alone would show none.
_FEWEST_FOR_WALD = 5
_CALIBRATION_OF: dict[str, CalibrationOf] = {
    "binary": "positive-class",
    "multiclass": "top-label",
    "multilabel": "all-labels",
}


class Group(NamedTuple):
    """The rows that have one of these values in a slice column. Several values make a pool of small groups."""

    column: int
    codes: tuple[int, ...]  # indices into the column's values


Subset = Group | None  # None for all rows
Of = tuple[int, Subset]  # a model on a set of rows


@dataclass(frozen=True)
class Figures:
    """What the passes found. As everywhere in analysis, a binary task's classes are negative (0) and positive (1)."""

    plan: Plan
    census: Census
    tallies: Tallies
    estimates: dict[Of, Estimates] = field(default_factory=dict)
    # The rest is from the pass over influence values.
    covariances: dict[tuple[Subset, Key], np.ndarray] = field(default_factory=dict)  # models × models
    agreed: dict[Subset, np.ndarray] = field(default_factory=dict)  # of the pair: see `count_agreement`
    threshold_grids: dict[int, ThresholdGrid] = field(default_factory=dict)  # by model, with clusters
    both_right: np.ndarray = field(default_factory=lambda: np.zeros((1, 1, 1)))  # amounts, models × models

    @property
    def description(self) -> Description:
        return self.plan.description

    def of(self, model: int, subset: Subset = None) -> Estimates:
        """Of a pool that was not measured, it returns only what the tallies show."""
        known = self.estimates.get((model, subset))
        return known or (self._in_group(model, subset) if subset else self._overall(model))

    def groups(self, column: int) -> dict[str, Group]:
        """Returns the groups of a slice column that have any rows, by name."""
        values, rows = self.description.slice_columns[column].values, self.tallies.group_rows[column]
        return {values[code]: Group(column, (code,)) for code in np.flatnonzero(rows.any(axis=1)).tolist()}

    def largest_classes(self) -> list[int]:
        """Returns the indices of the classes that occur, the largest first."""
        sizes = self.census.classes[0]
        return sorted((at for at in self.plan.classes.values() if sizes[at]), key=lambda at: -sizes[at])

    def contrast(self, name: str, of_class: int | None, new: Of, old: Of) -> Difference | None:
        """Returns one figure less another: of two models on the same rows, or of one model in two groups.

        None where either lacks the figure, or the two models were not counted together.
        """
        after, before, rate = self.estimates[new], self.estimates[old], class_rate(name, of_class)
        is_paired, key = new[1] == old[1], after.key(name, of_class)
        if not all(each.has(name, of_class) for each in (after, before)):
            return None
        if is_paired and not rate and (new[1], key) not in self.covariances:
            return None
        if any(each.unclustered(name, of_class).value is None for each in (after, before)):
            return None
        covariance, wald = None, None
        if is_paired and rate:
            agreed = self.agreed[new[1]][:, of_class]
            covariance = rate.covariance(before.amounts.at(of_class), after.amounts.at(of_class), agreed)
        elif is_paired:
            covariance = float(self.covariances[new[1], key][old[0], new[0]])
            confusion = after.sample.confusion
            # Nor does the rows' spread show an unseen row that outweighs those of its class.
            is_seen = (after.sample.unseen <= unit_weight(confusion.amounts.true)).all()
            if is_seen and at_least(confusion.fewest_rows, _FEWEST_FOR_WALD):
                wald = after.metrics[name].formula.wald
        widest = 1 if rate else after.metrics[name].widest_difference
        return difference(after.side(name, of_class), before.side(name, of_class), covariance, widest, wald)

    def change(self, name: str, subset: Subset = None, of_class: int | None = None) -> Difference | None:
        """Returns the candidate's figure less the reference's."""
        pair = self.plan.pair
        return self.contrast(name, of_class, (pair[1], subset), (pair[0], subset)) if pair else None

    def scores(self, model: int) -> ScoreTally | None:
        """Returns the positive class's scores, those of all labels together, or the predicted class's."""
        return self.tallies.models[model].confidence or self.census.models[model].pooled

    def reliability(self, model: int) -> Calibration | None:
        scores = self.scores(model)
        if not scores or not needing(self.plan.models[model].metrics, "calibration"):
            return None
        return calibration(scores, _CALIBRATION_OF[self.description.task], self.threshold_grids.get(model))

    def including(self, subsets: Iterable[Subset]) -> "Figures":
        """Returns these figures with those of more sets of rows, for each model that was counted there."""
        more = {
            (model, subset): self.of(model, subset)
            for subset in subsets
            for model, tally in enumerate(self.tallies.models)
            if not subset or tally.slices[subset.column]
        }
        return replace(self, estimates=self.estimates | more)

    def _overall(self, model: int) -> Estimates:
        tally, scores = self.tallies.models[model], self.census.models[model]
        rankings = [
            _ranked(bins[:, 0], ranges.lowest, ranges.highest)
            for bins, ranges in zip(tally.overall.bins, tally.bin_ranges, strict=True)
        ]
        rankings += [scores.ranked] if self.description.task == "binary" and scores.pooled else []
        sample = self._sample(model, tally.overall, (0,), rankings, [ranked.ascending for ranked in rankings])
        return Estimates(self.plan.models[model].metrics, replace(sample, calibration=self.reliability(model)))

    def _in_group(self, model: int, group: Group) -> Estimates:
        plan, outcomes = self.plan.models[model], self.tallies.models[model].slices[group.column]
        assert outcomes
        grids = list(plan.slice_edges[: len(outcomes.bins)])
        summed = (bins[:, group.codes].sum(axis=1) for bins in outcomes.bins)
        rankings = [_ranked(bins, edges, edges) for bins, edges in zip(summed, grids, strict=True)]
        return Estimates(plan.slices[group.column], self._sample(model, outcomes, group.codes, rankings, grids))

    def _sample(
        self, model: int, outcomes: Outcomes, codes: tuple[int, ...], rankings: list[Ranked], grids: list[np.ndarray]
    ) -> Sample:
        classes, multilabel = len(self.description.classes), self.description.task == "multilabel"
        cells = outcomes.cells.blocks(codes, classes * (4 if multilabel else classes))
        moments = {name: each.of(codes) for name, each in outcomes.means.items()}
        forecasts = None
        if outcomes.forecasts and (grid := self.plan.models[model].logit_grid):
            forecasts = Forecasts.of(outcomes.forecasts.blocks(codes, FORECAST_KEYS), grid, self.plan.reweighting)
        return Sample(Confusion(cells, classes, multilabel), moments, rankings, grids, None, forecasts)


def _ranked(amounts: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> Ranked:
    return Ranked.of(ScoreTally(lowest, highest, positive=amounts[..., 1], negative=amounts[..., 0]))
