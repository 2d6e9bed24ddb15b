"""The most confident mistakes, on all rows and in the weakest classes, and what a missed label's rows got instead."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.mistakes import OF_EACH, MistakeTally
from reportgen.result.base import Task
from reportgen.result.input import RowReference
from reportgen.result.model import ClassResult, Examples, Mistake, ModelResult
from reportgen.rows.predictions import Predictions
from reportgen.stats.tally import TopRows, as_count

_PAIRS, _WEAK_CLASSES, _INSTEAD = 5, 5, 3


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
            yield Examples("class", (), name), _rows(top, top.details[:, 0] == names.index(name))[:OF_EACH]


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
