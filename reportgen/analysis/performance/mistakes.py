"""The most confident mistakes, on all rows and in the weakest classes, and what a missed label's rows got instead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from msgspec.structs import replace

from reportgen.result.base import Task
from reportgen.result.input import RowReference
from reportgen.result.model import ClassResult, Examples, Mistake, ModelResult
from reportgen.rows.predictions import Batch, Predictions
from reportgen.stats.answers import Answers
from reportgen.stats.tally import Additive, TopRows, as_count

_SHOWN, _BROKEN, _OF_EACH, _INSTEAD = 10, 5, 3, 3
_PAIRS, _WEAK_CLASSES = 5, 5


@dataclass(frozen=True)
class MistakeTally(Additive):
    """Each row's details are its true class (or its label), its predicted class, its score or NaN, and its count."""

    worst: tuple[TopRows, ...]  # of many classes one; else the false positives and the false negatives
    by_cell: TopRows | None  # by confusion cell, or by label
    broken: TopRows | None


def count_mistakes(answers: Answers, batch: Batch, cut: float, reference: Answers | None) -> MistakeTally:
    """The surest are furthest from the `cut`. Of many classes, they are those with the lowest margin."""
    truth, predicted, is_multiclass = answers.truth, answers.predicted, answers.task == "multiclass"
    where = np.nonzero(truth != predicted)
    rows, said, label = where[0], predicted[where], where[1] if truth.ndim == 2 else truth[where]
    scores, keys = np.full(len(rows), np.nan), np.zeros(len(rows))
    if answers.given_scores is not None and is_multiclass:
        scores = answers.confidence[where]
        keys = scores - answers.score_of_truth[where] if answers.scores.ndim == 2 else scores
    elif answers.given_scores is not None:
        scores = answers.scores[where]
        keys = np.where(said, scores, -scores)
    counts = np.full(len(rows), np.nan) if batch.count is None else batch.count[rows]
    details, positions = np.column_stack([label, said, scores, counts]), batch.positions[rows]

    def top(among: Any, keep: int, groups: np.ndarray | None = None, shift: Any = 0) -> TopRows:
        return TopRows.count((keys - shift)[among], positions[among], details[among], keep, groups)

    every, from_cut = slice(None), 0 if is_multiclass or answers.given_scores is None else np.where(said, cut, -cut)
    cells = label * answers.classes + said if is_multiclass else label
    return MistakeTally(
        worst=(top(every, _SHOWN),) if is_multiclass else (top(said, _SHOWN // 2), top(~said, _SHOWN // 2)),
        by_cell=None if answers.task == "binary" else top(every, _OF_EACH, cells, from_cut),
        broken=top(reference.predicted[where] == truth[where], _BROKEN, None, from_cut) if reference else None,
    )


def count_got_instead(answers: Answers, rows: np.ndarray | None) -> Any:
    """Returns sparse weights by a row's missed label and its wrong one. The last column is for rows with no label."""
    wrong = np.column_stack([answers.predicted > answers.truth, ~answers.predicted.any(axis=1)])
    missed = scipy.sparse.csr_array((answers.truth > answers.predicted).T, dtype=float)
    return (missed if rows is None else missed * rows[0]).tocsr() @ scipy.sparse.csr_array(wrong, dtype=float)


def with_got_instead(model: ModelResult, counted: Any, names: Sequence[str]) -> ModelResult:
    def filled(own: ClassResult, weights: np.ndarray) -> ClassResult:
        commonest = [at for at in np.argsort(-weights[:-1], kind="stable")[:_INSTEAD] if weights[at]]
        instead = {names[at]: as_count(weights[at]) for at in commonest}
        return replace(own, got_instead=instead, got_nothing=as_count(weights[-1]))

    weak = {
        name: filled(model.per_class[name], counted[[names.index(name)]].toarray()[0]) for name in model.worst_classes
    }
    return replace(model, per_class=model.per_class | weak)


_Row = tuple[int, list[float]]  # its position and its details


def with_mistakes(
    models: Sequence[ModelResult], counted: Sequence[MistakeTally], names: Sequence[str], predictions: Predictions
) -> list[ModelResult]:
    """Finding a row's line can take a look at the file, so all models ask at once."""
    task = predictions.description.task
    worst = [[row for top in own.worst for row in _rows(top)] for own in counted]
    examples = [list(_examples(model, own, names, task)) for model, own in zip(models, counted, strict=True)]
    own = {
        (model, position): predictions.own_position(model, position)
        for model in range(len(models))
        for position, _ in [*worst[model], *(row for _, rows in examples[model] for row in rows)]
    }
    positions = sorted(set(own.values()))
    references = dict(zip(positions, predictions.cite(positions) if positions else [], strict=True))

    def mistakes(model: int, rows: list[_Row]) -> tuple[Mistake, ...]:
        return tuple(_mistake(references[own[model, position]], details, names, task) for position, details in rows)

    return [
        replace(
            model,
            mistakes=mistakes(at, worst[at]),
            examples=tuple(replace(each, mistakes=mistakes(at, rows)) for each, rows in examples[at]),
        )
        for at, model in enumerate(models)
    ]


def _rows(top: TopRows, among: Any = slice(None)) -> list[_Row]:
    return list(zip(top.positions[among].tolist(), top.details[among].tolist(), strict=True))


def _examples(
    model: ModelResult, counted: MistakeTally, names: Sequence[str], task: Task
) -> Iterator[tuple[Examples, list[_Row]]]:
    """Yields each kind, still without its mistakes. A class that a pair already shows gets none of its own."""
    if counted.broken and len(counted.broken.keys):
        yield Examples("broken", ()), _rows(counted.broken)
    if not (top := counted.by_cell):
        return
    pairs = [pair for pair in model.confused_pairs[:_PAIRS] if pair.count > 1]
    for pair in pairs:
        cell = names.index(pair.true) * len(names) + names.index(pair.predicted)
        yield Examples("pair", (), pair.true, pair.predicted), _rows(top, top.groups == cell)
    for name in model.worst_classes[: min(_WEAK_CLASSES, len(model.per_class) // 2)]:  # a weak one is below the median
        if all(pair.true != name for pair in pairs):
            yield Examples("class", (), name), _rows(top, top.details[:, 0] == names.index(name))[:_OF_EACH]


def _mistake(row: RowReference, details: list[float], names: Sequence[str], task: Task) -> Mistake:
    first, said, given, amount = details
    score, count = None if np.isnan(given) else given, None if np.isnan(amount) else as_count(amount)
    if task == "multiclass":
        return Mistake("confusion", row, names[int(first)], names[int(said)], score, count=count)
    kind: Any = "false-positive" if said else "false-negative"
    if task == "binary":
        return Mistake(kind, row, names[int(first)], names[int(said)], score, count=count)
    true, predicted = ("absent", "present") if said else ("present", "absent")
    return Mistake(kind, row, true, predicted, score, label=names[int(first)], count=count)
