"""What reading hands to analysis: a description of the task, and its rows as clean batches of arrays."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.infer.reading import Crossing, Fairness
from reportgen.result.base import Scale, Task
from reportgen.result.input import Input, RowReference

MOST_CLUSTERS = 1 << 11
MOST_FOLDS = 1000


@dataclass(frozen=True)
class Outputs:
    """One model's answers for a batch. At least one of the two is present."""

    # Indices into the classes; for multilabel, booleans of shape (rows, labels).
    predicted: np.ndarray | None
    # Finite float64. Shape (rows,): the positive class's score in a binary task, or a confidence.
    # Shape (rows, classes) otherwise, fastest with each column contiguous.
    scores: NDArray[np.float64] | None
    unanswered: NDArray[np.bool_] | None = None  # with raw answers. `predicted` is wrong in these rows
    measures: tuple[NDArray[np.float64], ...] = ()  # finite, in the order of --measure


@dataclass(frozen=True)
class Batch:
    """At least one valid row. Rows whose weight or count is 0 never get here."""

    truth: np.ndarray  # like Outputs.predicted; empty for rows without labels
    outputs: tuple[Outputs, ...]  # one per model
    positions: NDArray[np.int64]  # ascending, unique across batches, and the same however the rows are batched
    weight: NDArray[np.float64] | None = None
    count: NDArray[np.float64] | None = None
    groups: tuple[np.ndarray, ...] = ()  # per slice column, indices into its values
    cluster: NDArray[np.intp] | None = None  # below Description.clusters, and the same however the rows are ordered
    cost_fp: NDArray[np.float64] | None = None  # where a column gives it; finite and not negative
    cost_fn: NDArray[np.float64] | None = None
    fold: NDArray[np.intp] | None = None  # below Description.resampling.count


@dataclass(frozen=True)
class ModelInfo:
    name: str
    scale: Scale | None  # None without scores; "confidence" only in a multiclass task
    has_predictions: bool
    score_range: tuple[float, float] | None = None  # lowest and highest, as the batches hold them
    unnormalised_rows: int = 0  # rows whose per-class scores lie in 0..1 and miss a sum of 1
    # Two per-class columns that are not complementary: `predicted` is the larger, not a column of the input.
    predicted_by_largest_score: bool = False
    is_flipped: bool = False  # the user's scores are lower for the positive class, and the batches hold them `flipped`
    score_classes: tuple[str, ...] = ()  # of per-class scores, in the order of their columns


def flipped(scores: np.ndarray, scale: Scale | None) -> np.ndarray:
    """The other way up: −s, or 1 − p, where 1 − 0.7 is 0.3 and so ties with a 0.3 that was written out."""
    if scale != "probability":
        return 0.0 - scores
    return np.where(scores.round(12) == scores, (1 - scores).round(12), 1 - scores)


@dataclass(frozen=True)
class Calendar:
    """Of the --time column, whose first groups are its periods in order."""

    unit: str
    span: tuple[str, str]
    unlabelled: tuple[int, ...]  # rows, by period


@dataclass(frozen=True)
class SliceColumn:
    name: str
    values: tuple[str, ...]  # the groups' names, in the order to show them
    named: bool  # asked for, rather than scanned
    position: int = 0  # in the table
    are_ranges: bool = False  # of numbers
    are_places: bool = False  # such as hospitals, which nobody works out from a score
    fairness: Fairness | None = None
    calendar: Calendar | None = None
    crossings: tuple[Crossing, ...] = ()  # those that begin with it
    parts: tuple[int, ...] = ()  # where it crosses other slice columns

    @property
    def is_found_pair(self) -> bool:
        return bool(self.parts) and not self.named


@dataclass(frozen=True)
class Resampling:
    over: Literal["folds", "repeats"]  # with both, each fold of each repeat
    count: int


@dataclass(frozen=True)
class Description:
    task: Task
    classes: tuple[str, ...]  # a binary task has exactly two, even where only one occurs
    positive: int | None  # index into the classes; binary only
    models: tuple[ModelInfo, ...]
    slice_columns: tuple[SliceColumn, ...]
    input: Input
    assumptions: tuple[str, ...]
    # 0 for independent rows. Past MOST_CLUSTERS, ids are hashed into that many: a union of clusters is a cluster.
    clusters: int = 0
    resampling: Resampling | None = None
    in_file_order: bool = False  # the models' order is that of a file's columns or rows, and not of the options


class Located(NamedTuple):
    """A batch, with where each row stands and its cells in some columns."""

    batch: Batch
    places: pa.Array
    cells: pa.Table


InOrder = Callable[[Sequence[str], int], Iterator[Located]]  # of the columns, and the model whose rows are meant


class Tally(Protocol):
    def __add__(self, other: Self) -> Self: ...


T = TypeVar("T", bound=Tally)


class Predictions(Protocol):
    @property
    def description(self) -> Description: ...

    def reduce(self, count: Callable[[Batch], T]) -> T:
        """One pass over all rows: the sum of `count(batch)`. `count` and its result can be pickled."""

    def cite(self, positions: Sequence[int]) -> list[RowReference]:
        """Where a few rows are to be found, in the order asked."""

    def own_position(self, model: int, position: int) -> int:
        """Where this model's answer for a row stands, which differs where the models were stacked."""


class OtherRows(NamedTuple):
    """Of the same models, beside the rows that are judged."""

    validation: Predictions | None = None  # choose the thresholds
    training: Predictions | None = None  # only show overfitting
    repeated: Predictions | None = None  # all repeats, where only the first is judged: they give the spread


@dataclass(frozen=True)
class InMemory:
    """Predictions that are already arrays, such as a fitted model's."""

    description: Description
    batches: Sequence[Batch]
    cite: Callable[[Sequence[int]], list[RowReference]]
    in_order: InOrder | None = None

    def reduce(self, count: Callable[[Batch], T]) -> T:
        return functools.reduce(operator.add, map(count, self.batches))

    def own_position(self, model: int, position: int) -> int:
        return position
