"""The first pass: a mergeable summary of everything that takes all rows to settle."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import ROUNDING
from reportgen.infer.reading import Labels
from reportgen.rows.cell_reader import CellReader, LabelCells
from reportgen.rows.clusters import cluster_keys
from reportgen.rows.decode import Decoded, Subset
from reportgen.rows.faults import Faults
from reportgen.rows.folds import Fold
from reportgen.rows.groups import MAX_GROUP_VALUES, ValueCounts, value_counts
from reportgen.rows.ids import IdSketch
from reportgen.rows.unmatched import Unmatched
from reportgen.table.cells import Coded
from reportgen.table.labels import MAX_CLASSES
from reportgen.table.names import cited, cited_list

# What half-precision arithmetic alone can do to a sum of probabilities.
_SUM_SLACK = 2e-3
# bfloat16 keeps eight bits, and a softmax in it rounds twice.
_BFLOAT16_SLACK = 2**-7


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    total: float
    rows: float

    def __add__(self, other: Self) -> Self:
        low, high = min(self.low, other.low), max(self.high, other.high)
        return type(self)(low, high, self.total + other.total, self.rows + other.rows)


@dataclass(frozen=True)
class ScoreSurvey:
    lows: np.ndarray  # by field
    highs: np.ndarray
    outside: int  # scores beyond 0..1 by more than rounding
    size: int  # all scores
    off_sum: int  # rows whose scores do not sum to 1
    by_prediction: dict[str, Span]  # of a lone score, while there are at most three predicted classes

    def __add__(self, other: Self) -> Self:
        spans = dict(self.by_prediction)
        for label, span in other.by_prediction.items():
            spans[label] = spans[label] + span if label in spans else span
        lows, highs = np.minimum(self.lows, other.lows), np.maximum(self.highs, other.highs)
        counts = self.outside + other.outside, self.size + other.size, self.off_sum + other.off_sum
        return type(self)(lows, highs, *counts, spans)


@dataclass(frozen=True)
class LabelSurvey:
    column: str
    mass: Counter[str]  # rows, weighted

    def __post_init__(self) -> None:
        if len(self.mass) > MAX_CLASSES:
            raise ReportgenError(
                f"{cited(self.column)} has over {MAX_CLASSES:,} classes, which is the limit, such as "
                f"{cited_list(list(self.mass)[:3])}. If these are ids or amounts, name the right columns with "
                "--label and --prediction: reportgen evaluates classifiers. For raw answers, use --free-text."
            )

    def __add__(self, other: Self) -> Self:
        return type(self)(self.column, self.mass + other.mass)


@dataclass(frozen=True)
class Survey:
    lines: int  # valid rows, before --count
    rows: int
    weights: float
    squared_weights: float
    weightless: int
    faults: Faults
    labels: frozenset[str]  # of all rows, valid or not
    relabelled: frozenset[str]
    truth: LabelSurvey  # empty without one
    predicted: tuple[LabelSurvey | None, ...]
    scores: tuple[ScoreSurvey | None, ...]
    ids: IdSketch | None  # unless the id is among the candidate clusters
    slices: tuple[ValueCounts, ...]
    clusters: tuple[IdSketch, ...]
    unpriced: Counter[tuple[str, str]] | None
    folds: Counter[Fold] | None
    unmatched: tuple[Unmatched | None, ...]  # by model, where --show names its raw answers
    invalid: Counter[str] | None  # by class

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(_added, vars(self).values(), vars(other).values()))


class Surveys(dict[Subset, Survey]):
    def __add__(self, other: Self) -> "Surveys":
        return Surveys(self | other | {subset: self[subset] + other[subset] for subset in self.keys() & other.keys()})


def _added(first: Any, second: Any) -> Any:
    if isinstance(first, frozenset):
        return first | second
    if isinstance(first, tuple):
        return tuple(map(_added, first, second))
    total = None if first is None or second is None else first + second
    return None if isinstance(total, Counter) and len(total) > MAX_GROUP_VALUES else total


def survey(subset: Subset, rows: Decoded, reader: CellReader) -> Surveys:
    reading, count, weight = reader.reading, rows.count, rows.weight
    mass = weight if count is None else count if weight is None else weight * count
    ids = None
    if reading.id and all(each.field != reading.id for each in reading.clusterings):
        ids = IdSketch.of(cluster_keys(reader.column(reading.id.column), False, reader.chunk.rows)[reader.valid])
    found = Survey(
        lines=len(rows),
        rows=len(rows) if count is None else int(count.sum()),
        weights=0.0 if mass is None else float(mass.sum()),
        squared_weights=0.0 if weight is None else float((mass * weight).sum()),
        weightless=reader.weightless,
        faults=reader.faults(),
        labels=frozenset(reader.labels),
        relabelled=frozenset(reader.relabelled),
        truth=_labels(rows.truth, reading.truth, mass) or LabelSurvey("", Counter()),
        predicted=tuple(
            _labels(own, model.prediction, mass) for own, model in zip(rows.predicted, reading.models, strict=True)
        ),
        scores=tuple(
            None if scores is None else _scores(scores, said, count, reading.multilabel)
            for scores, said in zip(rows.scores, rows.predicted, strict=True)
        ),
        ids=ids,
        slices=tuple(value_counts(*pair, count) for pair in zip(rows.slices, reading.slices, strict=True)),
        clusters=tuple(map(IdSketch.of, rows.clusters)),
        unpriced=reader.unpriced,
        folds=Counter(rows.folds.totals(count)) if rows.folds else None,
        unmatched=tuple(reader.unmatched(model.prediction) for model in reading.models),
        invalid=reader.invalid_by_class(),
    )
    return Surveys({subset: found})


def _labels(said: LabelCells | None, labels: Labels | None, mass: np.ndarray | None) -> LabelSurvey | None:
    if said is None or labels is None:
        return None
    totals: Counter[Any] = Counter(said.totals(mass) if isinstance(said, Coded) else labels.names)
    if labels.separator:
        totals = Counter(label for members in totals for label in members)
    return LabelSurvey(labels.column, totals)


def _scores(scores: np.ndarray, said: LabelCells | None, count: np.ndarray | None, multilabel: bool) -> ScoreSurvey:
    spans, off_sum = {}, 0
    if scores.shape[1] > 1 and not multilabel:
        off = _rows_off_sum(scores)
        off_sum = len(off) if count is None else int(count[off].sum())
    elif isinstance(said, Coded) and not multilabel and len(predicted := said.totals()) <= 3:
        for label in predicted:
            own = scores[:, 0][said.lookup(label.__eq__, bool)]
            with np.errstate(over="ignore"):
                spans[label] = Span(float(own.min()), float(own.max()), float(own.sum()), len(own))
    lows, highs = scores.min(axis=0, initial=np.inf), scores.max(axis=0, initial=-np.inf)
    is_within = lows.min() >= -ROUNDING and highs.max() <= 1 + ROUNDING
    outside = 0 if is_within else np.count_nonzero(scores < -ROUNDING) + np.count_nonzero(scores > 1 + ROUNDING)
    return ScoreSurvey(lows, highs, int(outside), scores.size, off_sum, spans)


def _rows_off_sum(scores: np.ndarray) -> np.ndarray:
    """Each score may be off by half a unit of the last decimal that its row shows."""
    with np.errstate(over="ignore", invalid="ignore"):
        misses = np.abs(scores.sum(axis=1) - 1)
    off = misses > _SUM_SLACK
    for decimals in range(2, 7):
        near = np.flatnonzero(off & (misses <= min(0.1, scores.shape[1] / 2 / 10**decimals) + 1e-6))
        # The margin lets float32 columns count as rounded too.
        off[near] = (np.abs(scores[near] - scores[near].round(decimals)) > 1e-7).any(axis=1)
    near = np.flatnonzero(off & (misses <= _BFLOAT16_SLACK))
    fractions, exponents = np.frexp(scores[near])
    # As bfloat16 holds them, or printed from it with four decimals.
    off[near] = (np.abs(scores[near] - np.ldexp((fractions * 256).round() / 256, exponents)) > 5.1e-5).any(axis=1)
    return np.flatnonzero(off)
