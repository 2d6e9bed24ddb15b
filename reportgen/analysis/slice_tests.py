"""Which tests a slice gets: against the other groups' own figures, and against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.rows.predictions import Description
from reportgen.stats import groups
from reportgen.stats.confusion import Counts
from reportgen.stats.figures import Figures, Subset
from reportgen.stats.groups import FEWEST_PER_CLASS, FEWEST_ROWS, Contrast, Shortfall
from reportgen.stats.metrics.metric import Formula
from reportgen.stats.tally import at_least, effective_size, ratio
from reportgen.stats.variance import Design

MATTERS = {"roc_auc": 0.05, "balanced_accuracy": 0.05, "accuracy": 0.05, "hamming_loss": 0.02}
# A step back from a model in use matters sooner than a gap between groups.
REGRESSION_MATTERS = MATTERS | {"roc_auc": 0.03, "accuracy": 0.03, "hamming_loss": 0.01}
# Where the ranking holds, decisions alone must be worse by more, and at much the same odds of a positive.
_SHIFT_MATTERS, _SIMILAR_ODDS = 0.1, 1.5


def can_judge(amounts: Counts, binary: bool, formula: Formula | None = None) -> bool:
    """Whether a group has enough rows: for any figure or, of two classes, for this one."""
    if binary and formula and formula.rests_on == "class":
        return bool(at_least(effective_size(formula.rows(amounts.at(1))), FEWEST_PER_CLASS))
    has_rows = bool(at_least(effective_size(amounts.rows[:, 0]), FEWEST_ROWS))
    if not binary or (has_rows and formula and formula.rests_on == "rows"):
        return has_rows
    return bool(at_least(effective_size(amounts.true).min(), FEWEST_PER_CLASS))


def decision_metric(description: Description) -> str:
    return {"binary": "balanced_accuracy", "multiclass": "accuracy", "multilabel": "hamming_loss"}[description.task]


def tested_metrics(description: Description) -> tuple[str, ...]:
    return ("roc_auc",) * (description.task == "binary") + (decision_metric(description),)


def regressions(
    description: Description, group: Subset, wider: Sequence[Sequence[Subset]], pair: tuple[int, int]
) -> list[Shortfall]:
    """Of the losses in the `wider` sets of groups, the largest is not this group's own, and is allowed for."""
    old, new = (group.of(model) for model in pair)
    if not can_judge(new.sample.confusion.amounts, description.task == "binary"):
        return []
    tried = []
    for name in tested_metrics(description):
        if difference := group.difference(*pair, name):
            before, after = (each.fit(name).value or 0 for each in (old, new))
            worse, matters = 1 if new.metrics[name].better == "lower" else -1, REGRESSION_MATTERS[name]
            shared = worse * max(worse * _mean_change(each, pair, name) for each in wider)
            tried.append(groups.regression(name, before, after, difference, worse, shared, matters))
    return tried


def _mean_change(subsets: Sequence[Subset], pair: tuple[int, int], name: str) -> float:
    total = rows = 0.0
    for subset in subsets:
        before, after = (subset.of(model).fit(name).value for model in pair)
        if before is not None and after is not None:
            size = float(subset.of(pair[1]).sample.confusion.counts.rows[0])
            total, rows = total + size * (after - before), rows + size
    return total / rows if rows else 0.0


@dataclass(frozen=True)
class Peers:
    """One model's groups of one column, which are numbered from 0 here.

    A group is compared with the mean of its peers' own figures, weighted by rows. All figures within the groups of a
    column that predicts the class are lower than the pooled one, and most of all in its narrow bands. That drop from
    pooled to within is what the column alone can explain, so up to that much of a shortfall is allowed for.
    """

    description: Description
    figures: Sequence[Figures]
    bins: np.ndarray | None  # a binary model's weights by group, score bin and class

    @cached_property
    def judged(self) -> np.ndarray:
        binary = self.description.task == "binary"
        return np.array([can_judge(each.sample.confusion.amounts, binary) for each in self.figures])

    @cached_property
    def rows(self) -> np.ndarray:
        return self._amounts.rows[0, :, 0]

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """Effective, by group and class."""
        return effective_size(self._amounts.true)

    @cached_property
    def aucs(self) -> np.ndarray:
        return np.array([each.fit("roc_auc").value for each in self.figures], float)

    @cached_property
    def pooled_auc(self) -> float:
        assert self.bins is not None
        return float(groups.auc_of_bins(self.bins.sum(axis=0)))

    def others(self, group: int) -> np.ndarray:
        return np.delete(np.arange(len(self.figures)), group)

    def weakness(self, group: int, among: np.ndarray) -> Shortfall | None:
        """In ranking, or else in decisions. None where there are too few rows on either side."""
        if not self.judged[group] or not len(peers := self._usable(among)):
            return None
        if self.bins is not None:
            return self._ranking(group, peers)
        return self._decisions(group, peers, MATTERS[decision_metric(self.description)])

    def shift(self, group: int, among: np.ndarray) -> Shortfall | None:
        """Worse decisions from scores that rank as well, where no other share of positives calls for other scores."""
        if self.bins is None or not self.judged[group] or not len(peers := self._usable(among)):
            return None
        if not self._has_like_odds(group, peers):
            return None
        found, ranking = self._decisions(group, peers, _SHIFT_MATTERS), self._ranking(group, peers)
        if found and ranking.against - ranking.value >= MATTERS["roc_auc"]:
            return replace(found, matters=False)
        return found

    def _usable(self, among: np.ndarray) -> np.ndarray:
        """Groups that are too small to judge count only where they hold most of the rows."""
        binary = self.description.task == "binary"
        if 2 * self.rows[among] @ self.judged[among] >= self.rows[among].sum():
            return among[self.judged[among]]
        among = among[self.class_sizes[among].all(axis=1)] if binary else among
        together = Counts(*(part[:, among].sum(axis=1) for part in self._amounts))
        return among if can_judge(together, binary) else among[:0]

    def _ranking(self, group: int, peers: np.ndarray) -> Shortfall:
        weights = self.rows[peers] / self.rows[peers].sum()
        value, against = float(self.aucs[group]), float(weights @ self.aucs[peers])
        both = np.append(group, peers)
        own = [self.figures[at].fit("roc_auc").variance for at in both]
        variance = groups.variance_of_auc_gap(self.aucs[both], own, self.class_sizes[both], self.rows[both])
        # Scores that spread as widely as elsewhere and yet rank worse get no allowance.
        from_spread = weights @ self._expected_aucs[peers] - self._expected_aucs[group]
        allowance = max(float(np.fmin(self._lift, from_spread)), 0)
        # One strong group does not make all the others weak.
        matters = min(against, np.median(self.aucs[peers])) - value - allowance >= MATTERS["roc_auc"]
        contrast = Contrast(value, against, variance, self._design("roc_auc", group, peers))
        return contrast.shortfall("roc_auc", bool(matters), allowance)

    def _decisions(self, group: int, peers: np.ndarray, matters: float) -> Shortfall | None:
        """Hit rates class by class, weighted alike in the group and among its peers."""
        task, name = self.description.task, decision_metric(self.description)
        hits, rows, sizes = self._strata
        shared = (rows[group] > 0) & rows[peers].any(axis=0)
        # Where most of a group's classes occur nowhere else, there is nothing to compare it with.
        if rows[group, shared].sum() < rows[group].sum() / 2:
            return None
        hits, rows, sizes = (each[np.append(group, peers)][:, shared] for each in (hits, rows, sizes))
        rates, weights = ratio(hits, rows, 0), self.rows[np.append(group, peers), np.newaxis] * (rows > 0)
        shares = np.full(2, 0.5) if task == "binary" else rows[0] / rows[0].sum()
        of_peers = weights[1:] / weights[1:].sum(axis=0)
        dispersed = self.figures[group].fit(name).variance if task == "multilabel" else 0
        contrast = Contrast(
            *groups.hit_rates(rates, sizes, of_peers, shares, dispersed), self._design(name, group, peers)
        )
        within = (weights * rates).sum(axis=0) / weights.sum(axis=0)
        allowance = max(float(shares @ (hits.sum(axis=0) / rows.sum(axis=0) - within)), 0)
        is_large = contrast.against - contrast.value - allowance >= matters
        if task == "binary" and not self._has_like_odds(group, peers):
            # At other odds a good model trades one class's errors for the other's.
            is_large = is_large and bool((rates[0] <= (of_peers * rates[1:]).sum(axis=0)).all())
        return contrast.shortfall(name, is_large, allowance, of_complement=task == "multilabel")

    def _has_like_odds(self, group: int, peers: np.ndarray) -> bool:
        own, others = self._amounts.true[0, group], self._amounts.true[0, peers].sum(axis=0)
        return bool(1 / _SIMILAR_ODDS <= own[1] / own[0] / (others[1] / others[0]) <= _SIMILAR_ODDS)

    def _design(self, name: str, group: int, peers: np.ndarray) -> Design:
        if not self.description.clusters:
            return Design()
        own, *others = (self.figures[at].variance(name) for at in (group, *peers))
        return groups.against_peers(own, others, self.rows[peers])

    @cached_property
    def _amounts(self) -> Counts:
        """By group and class."""
        each = [figures.sample.confusion.amounts for figures in self.figures]
        return Counts(*(np.stack(part, axis=1) for part in zip(*each, strict=True)))

    @cached_property
    def _strata(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Hits, rows and effective rows, by group and true class; for multilabel, by a label's presence or absence."""
        counts = self._amounts
        hits, rows = counts.tp, counts.true
        if self.description.task == "multilabel":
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
