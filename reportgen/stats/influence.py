"""Each row's influence on a figure, and the tally that variances come from.

Influence depends on the figure's value, so it is looked up in a pass after the one that finds that value.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from reportgen.stats.answers import Answers, one_against_rest
from reportgen.stats.scores import locate
from reportgen.stats.tally import Additive, Cells, Units, places
from reportgen.stats.variance import ClusterSums, Jackknife, Variance


@dataclass(frozen=True)
class Rows:
    """One model's answers to some of a batch's rows. What is worked out for a row serves every subset of the batch."""

    answers: Answers
    units: Units
    index: np.ndarray | None = None
    _worked_out: dict[Hashable, np.ndarray] = field(default_factory=dict)
    _sides: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def subset(self, index: np.ndarray, units: Units) -> "Rows":
        return Rows(self.answers, units, index, self._worked_out)

    def pick(self, values: np.ndarray) -> np.ndarray:
        return values if self.index is None else values.take(self.index, axis=0)

    def each(self, key: Hashable, work_out: Callable[[Answers], np.ndarray]) -> np.ndarray:
        if key not in self._worked_out:
            self._worked_out[key] = work_out(self.answers)
        return self.pick(self._worked_out[key])

    @cached_property
    def truth(self) -> np.ndarray:
        return self.pick(self.answers.truth)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.pick(self.answers.predicted)

    @cached_property
    def cells(self) -> np.ndarray:
        return self.pick(self.answers.cells)

    def sides(self, of_class: int) -> tuple[np.ndarray, np.ndarray]:
        """Which rows belong to a class, and the clustered amounts outside and in it. All rankings share them."""
        if of_class not in self._sides:
            truth, is_binary = self.truth, self.answers.task == "binary"
            is_member = truth if is_binary else truth[:, of_class] if truth.ndim == 2 else truth == of_class
            self._sides[of_class] = is_member, self.units.amounts_by(is_member, 2)
        return self._sides[of_class]

    @cached_property
    def merged(self) -> tuple[np.ndarray, Units]:
        """The rows of a cluster in one confusion cell as one row, which spares most of the look-ups."""
        assert self.units.cluster is not None
        clusters = self.units.clusters
        keys, size = self.cells * clusters + self.units.cluster, self.answers.classes**2 * clusters
        found = Cells.count(keys, size, self.units.rows)
        cells, cluster = np.divmod(found.keys, clusters)
        return cells, Units(found.amounts, cluster, clusters)


class Influence:
    """Tables for one figure of one model on one set of rows. They can be pickled."""

    @property
    def strata(self) -> int:
        return 1

    def of_rows(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def by_cluster(self, rows: Rows) -> ClusterSums:
        return ClusterSums(rows.units.sums(self.of_rows(rows)), rows.units.total)


@dataclass(frozen=True)
class CellInfluence(Influence):
    """By a row's confusion cell; for multilabel, summed over the cells of its labels."""

    keys: np.ndarray
    values: np.ndarray
    stratum: np.ndarray  # of each cell; rows in the one numbered `strata` are no part of the figure
    strata: int = 1

    def of_rows(self, rows: Rows) -> np.ndarray:
        found = self.values.take(places(self.keys, rows.cells))
        return found.sum(axis=1) if found.ndim == 2 else found

    def by_cluster(self, rows: Rows) -> ClusterSums:
        if rows.answers.task == "multilabel":
            return super().by_cluster(rows)
        cells, units = rows.merged
        at = places(self.keys, cells)
        stratum, size = self.stratum.take(at), self.strata + 1
        sums, amounts = units.sums_by(stratum, size, self.values.take(at)), units.amounts_by(stratum, size)
        return ClusterSums(sums[:, :-1], amounts[:, :-1])


@dataclass(frozen=True)
class MeanInfluence(Influence):
    """A row's own value less the mean, over the size of the sample."""

    values: Callable[[Answers], np.ndarray]
    mean: float
    scale: float

    def of_rows(self, rows: Rows) -> np.ndarray:
        return (rows.each(self.values, self.values) - self.mean) * self.scale


@dataclass(frozen=True)
class ScoreTable:
    of_class: int
    edges: np.ndarray  # ascending
    values: np.ndarray  # flat, by bin and by whether the row belongs to the class

    def keys(self, rows: Rows) -> np.ndarray:
        def located(answers: Answers) -> np.ndarray:
            scores, is_member = one_against_rest(answers.truth, answers.scores, self.of_class)
            return (locate(self.edges, scores) * 2 + is_member).astype(np.int32)

        # All figures on one grid hold the same array of edges, also once they are unpickled.
        return rows.each((self.of_class, id(self.edges)), located)


@dataclass(frozen=True)
class ScoreInfluence(Influence):
    """By a row's score, summed over classes. A class and the rest are two strata."""

    tables: Sequence[ScoreTable]
    scale: float = 1.0

    @property
    def strata(self) -> int:
        return 2 * len(self.tables)

    def of_rows(self, rows: Rows) -> np.ndarray:
        return reduce(np.add, (table.values.take(table.keys(rows)) for table in self.tables)) * self.scale

    def by_cluster(self, rows: Rows) -> ClusterSums:
        parts = []
        for table in self.tables:
            is_member, amounts = rows.sides(table.of_class)
            parts.append(ClusterSums(rows.units.sums_by(is_member, 2, table.values.take(table.keys(rows))), amounts))
        return ClusterSums(
            np.hstack([part.influence for part in parts]) * self.scale, np.hstack([part.amounts for part in parts])
        )


@dataclass(frozen=True)
class Joint(Additive):
    """How one figure of several models varies on the same rows. Clusters' sums add across batches, unsquared."""

    products: np.ndarray | None  # models × models: Σ w² · influence · influence
    clusters: tuple[ClusterSums | None, ...]

    @classmethod
    def count(cls, influences: Sequence[Influence | None], rows: Sequence[Rows], with_products: bool) -> "Joint":
        units, products = rows[0].units, None
        if with_products:
            found = {at: each.of_rows(rows[at]) for at, each in enumerate(influences) if each}
            stacked = np.stack(list(found.values()))
            products = np.zeros((len(rows), len(rows)))
            weighted = stacked if units.rows is None else stacked * units.rows[-1]
            products[np.ix_(list(found), list(found))] = weighted @ stacked.T
        pairs = zip(influences, rows, strict=True)
        return cls(products, tuple(each.by_cluster(own) if each and units.clusters else None for each, own in pairs))

    def has(self, model: int) -> bool:
        return bool(self.clusters[model] or (self.products is not None and self.products[model, model]))

    def variance(self, model: int, of_rows: float) -> Variance:
        """`of_rows` stands where no products were counted."""
        sums = self.clusters[model]
        return Variance(
            of_rows if self.products is None else float(self.products[model, model]),
            Jackknife.of(sums) if sums else None,
        )
