"""Which tests a slice gets: against the other groups' own figures, and against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.counting.figures import Figures, Group
from reportgen.rows.predictions import SliceColumn
from reportgen.stats import groups
from reportgen.stats.confusion import Counts
from reportgen.stats.estimates import Estimates, can_judge
from reportgen.stats.groups import Contrast, Shortfall
from reportgen.stats.tally import effective_size, ratio
from reportgen.stats.variance import Design

# Where the ranking holds, decisions alone must be worse by more, and at much the same odds of a positive.
_SHIFT_MATTERS, _SIMILAR_ODDS = 0.1, 1.5


@dataclass(frozen=True, eq=False)
class Peers:
    """One model's groups of one column, which are numbered from 0 here.

    A group is compared with the mean of its peers' own figures, weighted by rows. All figures within the groups of a
    column that predicts the class are lower than the pooled one, and most of all in its narrow bands. That drop from
    pooled to within is what the column alone can explain, so up to that much of a shortfall is allowed for.
    """

    figures: Figures
    model: int
    column: int

    @property
    def slice_column(self) -> SliceColumn:
        return self.figures.description.slice_columns[self.column]

    @cached_property
    def groups(self) -> list[Group]:
        return list(self.figures.groups(self.column).values())

    @cached_property
    def estimates(self) -> list[Estimates]:
        return [self.figures.of(self.model, group) for group in self.groups]

    @cached_property
    def bins(self) -> np.ndarray | None:
        """A binary model's weights by group, score bin and class."""
        outcomes = self.figures.tallies.models[self.model].slices[self.column]
        if self.figures.description.task != "binary" or not outcomes or not outcomes.bins:
            return None
        return outcomes.bins[0][0, [group.codes[0] for group in self.groups]]

    @cached_property
    def judged(self) -> np.ndarray:
        return np.array([each.can_judge() for each in self.estimates])

    @cached_property
    def rows(self) -> np.ndarray:
        return self._amounts.rows[0, :, 0]

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """Effective, by group and class."""
        return effective_size(self._amounts.true)

    @cached_property
    def aucs(self) -> np.ndarray:
        return np.array([each.value("roc_auc") for each in self.estimates], float)

    @cached_property
    def _auc_variances(self) -> np.ndarray:
        return np.array([each.fit("roc_auc").variance for each in self.estimates])

    @cached_property
    def pooled_auc(self) -> float:
        assert self.bins is not None
        return float(groups.auc_of_bins(self.bins.sum(axis=0)))

    def others(self, group: int) -> np.ndarray:
        return np.delete(np.arange(len(self.groups)), group)

    def weakness(self, group: int, among: np.ndarray) -> list[Shortfall]:
        """Returns the test of its ranking, or else of its decisions; none where either side has too few rows."""
        if not self.judged[group] or not len(peers := self._usable(among)):
            return []
        if self.bins is not None:
            return [self._ranking(group, peers)]
        return self._decisions(group, peers, self._matters(self.figures.plan.decision_metric))

    def shift(self, group: int, among: np.ndarray) -> list[Shortfall]:
        """Worse decisions from scores that rank as well, where no other share of positives calls for other scores."""
        if self.bins is None or not self.judged[group] or not len(peers := self._usable(among)):
            return []
        # Flagging by expected cost is meant to treat cheap and dear rows differently.
        if not self._has_like_odds(group, peers) or self.figures.plan.models[self.model].rule.least_saving is not None:
            return []
        ranking = self._ranking(group, peers)
        ranks_as_well = ranking.against - ranking.value < self._matters("roc_auc")
        return self._decisions(group, peers, _SHIFT_MATTERS if ranks_as_well else np.inf)

    def regressions(self, group: int, sides: Sequence[np.ndarray] = ()) -> list[Shortfall]:
        """Returns the candidate's tests against the reference, and none for another model.

        Of the losses on all rows and in each of the `sides`, the largest is not this group's own, and is allowed for.
        """
        plan, tried = self.figures.plan, []
        if not plan.pair or plan.pair[1] != self.model or not self.judged[group]:
            return []
        for name in plan.tested_metrics:
            if difference := self.figures.change(name, self.groups[group]):
                metric, (values, overall) = plan.metrics[name], self._of_pair[name]
                changes, worse = values[:, 1] - values[:, 0], 1 if metric.better == "lower" else -1
                known = (side[~np.isnan(changes[side])] for side in sides)
                wider = [overall, *(ratio(self.rows[at] @ changes[at], self.rows[at].sum(), 0) for at in known)]
                shared, matters = worse * max(worse * each for each in wider), metric.least_change("regression")
                before, after = values[group].tolist()
                tried.append(groups.regression(name, before, after, difference, worse, float(shared), matters))
        return tried

    @cached_property
    def _of_pair(self) -> dict[str, tuple[np.ndarray, float]]:
        """By metric: the reference's and the candidate's values by group, and the change on all rows."""
        found, pair = {}, self.figures.plan.pair or ()
        for name in self.figures.plan.tested_metrics:
            rows = [[self.figures.of(model, subset).value(name) for model in pair] for subset in (None, *self.groups)]
            values = np.array(rows, float)
            found[name] = values[1:], float(values[0, 1] - values[0, 0])
        return found

    def _matters(self, name: str) -> float:
        return self.figures.plan.metrics[name].least_change("groups")

    def _usable(self, among: np.ndarray) -> np.ndarray:
        """Groups that are too small to judge count only where they hold most of the rows."""
        binary = self.figures.description.task == "binary"
        if 2 * self.rows[among] @ self.judged[among] >= self.rows[among].sum():
            return among[self.judged[among]]
        among = among[self.class_sizes[among].all(axis=1)] if binary else among
        together = Counts(*(part[:, among].sum(axis=1) for part in self._amounts))
        return among if can_judge(together, binary) else among[:0]

    def _ranking(self, group: int, peers: np.ndarray) -> Shortfall:
        weights = self.rows[peers] / self.rows[peers].sum()
        value, against = float(self.aucs[group]), float(weights @ self.aucs[peers])
        both = np.append(group, peers)
        variance = groups.variance_of_auc_gap(
            self.aucs[both], self._auc_variances[both], self.class_sizes[both], self.rows[both]
        )
        # Scores that spread as widely as elsewhere and yet rank worse get no allowance.
        from_spread = weights @ self._expected_aucs[peers] - self._expected_aucs[group]
        allowance = max(float(np.fmin(self._lift, from_spread)), 0)
        # One strong group does not make all the others weak.
        matters = min(against, np.median(self.aucs[peers])) - value - allowance >= self._matters("roc_auc")
        contrast = Contrast(value, against, variance, self._design("roc_auc", group, peers))
        return contrast.shortfall("roc_auc", bool(matters), allowance)

    def _decisions(self, group: int, peers: np.ndarray, matters: float) -> list[Shortfall]:
        """Hit rates class by class, weighted alike in the group and among its peers."""
        task, name = self.figures.description.task, self.figures.plan.decision_metric
        hits, rows, sizes = self._strata
        shared = (rows[group] > 0) & rows[peers].any(axis=0)
        # Where most of a group's classes occur nowhere else, there is nothing to compare it with.
        if rows[group, shared].sum() < rows[group].sum() / 2:
            return []
        hits, rows, sizes = (each[np.append(group, peers)][:, shared] for each in (hits, rows, sizes))
        rates, weights = ratio(hits, rows, 0), self.rows[np.append(group, peers), np.newaxis] * (rows > 0)
        shares = np.full(2, 0.5) if task == "binary" else rows[0] / rows[0].sum()
        of_peers = weights[1:] / weights[1:].sum(axis=0)
        dispersed = self.estimates[group].fit(name).variance if task == "multilabel" else 0
        contrast = Contrast(
            *groups.hit_rates(rates, sizes, of_peers, shares, dispersed), self._design(name, group, peers)
        )
        within = (weights * rates).sum(axis=0) / weights.sum(axis=0)
        allowance = max(float(shares @ (hits.sum(axis=0) / rows.sum(axis=0) - within)), 0)
        is_large = contrast.against - contrast.value - allowance >= matters
        if task == "binary" and not self._has_like_odds(group, peers):
            # At other odds a good model trades one class's errors for the other's.
            is_large = is_large and bool((rates[0] <= (of_peers * rates[1:]).sum(axis=0)).all())
        return [contrast.shortfall(name, is_large, allowance, of_complement=task == "multilabel")]

    def _has_like_odds(self, group: int, peers: np.ndarray) -> bool:
        own, others = self._amounts.true[0, group], self._amounts.true[0, peers].sum(axis=0)
        return bool(1 / _SIMILAR_ODDS <= own[1] / own[0] / (others[1] / others[0]) <= _SIMILAR_ODDS)

    def _design(self, name: str, group: int, peers: np.ndarray) -> Design:
        if not self.figures.description.clusters:
            return Design()
        own, *others = (self.estimates[at].variance(name) for at in (group, *peers))
        return groups.against_peers(own, others, self.rows[peers])

    @cached_property
    def _amounts(self) -> Counts:
        """By group and class."""
        each = [own.sample.confusion.amounts for own in self.estimates]
        return Counts(*(np.stack(part, axis=1) for part in zip(*each, strict=True)))

    @cached_property
    def _strata(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Hits, rows and effective rows, by group and true class; for multilabel, by a label's presence or absence."""
        counts = self._amounts
        hits, rows = counts.tp, counts.true
        if self.figures.description.task == "multilabel":
            hits, rows = np.dstack([hits, counts.tn]), np.dstack([rows, counts.tn + counts.fp])
        return hits[0], rows[0], effective_size(rows)

    @cached_property
    def _expected_aucs(self) -> np.ndarray:
        assert self.bins is not None
        return groups.expected_aucs(self.bins)

    @cached_property
    def _lift(self) -> float:
        """What pooling the groups adds to the AUC."""
        return self.pooled_auc - float(np.average(self.aucs[self.judged], weights=self.rows[self.judged]))
