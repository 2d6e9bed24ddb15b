"""What a metric is, and what it is computed from."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from reportgen.result.base import Better, Estimate, MetricInfo, Scale, Task
from reportgen.result.charts import Calibration
from reportgen.stats.answers import Answers
from reportgen.stats.confusion import Confusion, Counts
from reportgen.stats.forecasts import Forecasts
from reportgen.stats.influence import Influence
from reportgen.stats.intervals import Bounds
from reportgen.stats.no_skill import Guesser, Known
from reportgen.stats.ranking import Ranked
from reportgen.stats.tally import Moments
from reportgen.stats.unseen import unseen_weight
from reportgen.stats.variance import Variance

Tally = Literal["confusion", "moments", "ranking", "calibration", "forecasts"]
# A change of less than this cannot matter, nor one of less than this share of the way to a perfect figure.
_NEGLIGIBLE, _NEGLIGIBLE_OF_SHORTFALL = 0.01, 0.1
_LOSS_RISE = 0.05  # of a loss, from one run to another
# "regression" is between two models within a group or a class.
Between = Literal["models", "groups", "regression", "runs"]


@dataclass(frozen=True)
class Sample:
    """The tallies of one model on one set of rows: all of them, or a slice."""

    confusion: Confusion
    moments: dict[str, Moments]  # by metric
    rankings: Sequence[Ranked] = ()  # the positive class's, or each class's
    grids: Sequence[np.ndarray] = ()  # for each ranking, ascending edges that include its bins' lowest scores
    calibration: Calibration | None = None
    forecasts: Forecasts | None = None

    @cached_property
    def unseen(self) -> np.ndarray:
        """By class, the weight of the row that its intervals must allow for: see `stats.unseen`."""
        amounts, confusion = self.confusion.amounts, self.confusion
        if len(amounts.tp) == 1:
            return np.zeros(confusion.size)
        if self.rankings:
            return np.array(
                self.rankings[0].unseen if confusion.is_binary else [own.unseen[1] for own in self.rankings]
            )
        members, others = np.stack([amounts.tp, amounts.fn], axis=-1), np.stack([amounts.fp, amounts.tn], axis=-1)
        return np.array([unseen_weight(members[:, at], others[:, at]) for at in range(confusion.size)])

    def with_unseen(self) -> "Sample":
        """Means over rows stay as they are, since all rows' weights already set their sample size."""
        weights = self.unseen
        sides = [tuple(weights)] if self.confusion.is_binary else [(0, each) for each in weights]
        return replace(
            self,
            confusion=self.confusion.with_unseen(weights),
            rankings=[ranked.with_unseen(*own) for ranked, own in zip(self.rankings, sides, strict=False)],
            forecasts=self.forecasts and self.forecasts.with_unseen(weights),
        )


@dataclass(frozen=True)
class Fit:
    """A metric on a sample."""

    value: float | None
    interval: Callable[[Variance], Estimate]
    variance: float = 0.0  # as far as the tally shows it
    influence: Callable[[], Influence] | None = None  # without one there is no paired test
    # A mean over classes or labels that share their rows, whose variance only the rows themselves show.
    shares_rows: bool = False
    by_class: dict[int, "Fit"] = field(default_factory=dict)  # the terms of such a mean

    @classmethod
    def undefined(cls, reason: str) -> "Fit":
        return cls(None, lambda variance: Estimate.undefined(reason))


class Formula:
    """A kind of metric."""

    tally: ClassVar[Tally]
    has_interval: ClassVar[bool] = True
    wald: str | None = None  # the method's name, where a normal interval suits a paired difference
    borrows: str | None = None  # without an influence function: the metric whose design effect stands in
    is_accuracy: bool = False  # the share of rows that are right, under any name: McNemar's test applies

    @property
    def rests_on(self) -> Literal["rows", "class", "every class"]:
        """What a group needs enough of for this figure."""
        return "rows" if self.tally == "moments" else "every class"

    def settled(self, metric: "Metric", task: Task, classes: int) -> "Metric":
        """The metric as it is for this task."""
        return metric

    def fit(self, sample: Sample, metric: "Metric") -> Fit:
        raise NotImplementedError

    def row_values(self, answers: Answers) -> np.ndarray:
        """What the tally `moments` sums."""
        raise NotImplementedError

    def of_guesses(self, counts: Counts) -> float | None:
        """The value on a guesser's confusion counts."""
        return None

    def at_thresholds(self, counts: Counts) -> np.ndarray | None:
        """The values on many binary tables at once; None where those do not settle it."""
        return None

    def bounds_at_thresholds(self, amounts: Counts, in_use: Counts) -> tuple[np.ndarray, np.ndarray]:
        """The intervals on those tables, with the design effect of the one `in_use`. Only a class's rates have them."""
        raise NotImplementedError

    def rows(self, counts: Counts) -> Any:
        """Those that it rests on."""
        return counts.rows

    def of_negative_class(self, ranked: Ranked) -> Fit:
        """With the tally `ranking`: the figure for the other of two classes."""
        raise NotImplementedError


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str
    formula: Formula
    no_skill: Guesser | Known | None = None
    tasks: tuple[Task, ...] = ("binary", "multiclass", "multilabel")
    scales: tuple[Scale, ...] | None = None  # the kinds of score that it needs
    better: Better = "higher"
    bounds: Bounds = (0, 1)
    is_share: bool = False
    fewest_classes: int = 1
    on_request: bool = False  # only where a run includes it
    decides: bool = False  # where present, it ranks the models, and gains elsewhere do not make up for it
    is_measure: bool = False  # the mean of a column, which needs no truth
    ideal: float | None = None  # by default the better bound; the target where `better` is "nearer"
    negligible: Callable[[float], float] | None = None  # of the reference's value: a change too small to matter
    group_gap: float = 0.05
    regression: float = 0.05  # a step back from a model in use may matter sooner than a gap between groups

    @property
    def info(self) -> MetricInfo:
        target = float(self.ideal) if self.better == "nearer" and self.ideal is not None else None
        return MetricInfo(self.title, self.meaning, self.better, self.is_share, target, self.is_measure)

    @property
    def widest_difference(self) -> float:
        return self.bounds[1] - self.bounds[0]

    def least_change(self, between: Between, reference: float = 0) -> float:
        """Returns the size from which a difference matters, between two things of that kind.

        `reference` is the figure that it is a difference from. Between models, less matters near a perfect figure.
        """
        if between in ("groups", "regression"):
            return self.group_gap if between == "groups" else self.regression
        if between == "runs":
            of_loss = _LOSS_RISE * (1 if self.better == "nearer" else abs(reference))
            return _NEGLIGIBLE if self.better == "higher" else of_loss
        if self.negligible:
            return self.negligible(reference)
        ideal = self.bounds[self.better == "higher"] if self.ideal is None else self.ideal
        shortfall = math.inf if self.better == "neither" else abs(ideal - reference)
        return min(_NEGLIGIBLE, _NEGLIGIBLE_OF_SHORTFALL * shortfall)


@dataclass(frozen=True)
class MetricSet:
    """The metrics of a run, in the order that reports list them. One name may have an entry for each task."""

    entries: tuple[Metric, ...]

    def __iter__(self) -> Iterator[Metric]:
        return iter(self.entries)

    def including(self, *metrics: Metric) -> "MetricSet":
        """Each takes the place of the entries of its name, or else comes last."""
        given = {each.name: replace(each, on_request=False) for each in metrics}
        known = {each.name for each in self}
        added = (each for name, each in given.items() if name not in known)
        return MetricSet((*(given.get(each.name, each) for each in self), *added))

    def for_task(self, task: Task, classes: int) -> dict[str, Metric]:
        apply = (each for each in self if task in each.tasks and classes >= each.fewest_classes)
        return {each.name: each.formula.settled(each, task, classes) for each in apply if not each.on_request}
