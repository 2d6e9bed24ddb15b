"""The most confident mistakes, on all rows and in the weakest classes, and what a missed label's rows got instead."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy
from msgspec.structs import replace

from reportgen.result.model import ClassResult, Mistake, ModelResult
from reportgen.rows.predictions import Predictions
from reportgen.stats.answers import Answers
from reportgen.stats.tally import TopRows, as_count

_SHOWN, _WEAK_CLASSES, _OF_EACH, _INSTEAD = 10, 3, 2, 3
Kind = tuple[str, int | None]  # of mistake, and the class whose misses these are; None for all classes


def count_mistakes(answers: Answers, positions: np.ndarray, counts: np.ndarray | None) -> dict[Kind, TopRows]:
    """Each row's details are its true class (or its label), its predicted class, its score or NaN, and its count."""
    truth, predicted, mistakes = answers.truth, answers.predicted, dict[Kind, TopRows]()
    counts = np.broadcast_to(np.nan, len(truth)) if counts is None else counts
    kinds = [("false-positive", 1, predicted > truth), ("false-negative", -1, truth > predicted)]
    kinds = [("confusion", 1, ~answers.correct)] if answers.task == "multiclass" else kinds
    for kind, sign, is_wrong in kinds:
        where = np.nonzero(is_wrong)
        scores = np.full(len(where[0]), np.nan)
        if answers.given_scores is not None:
            scores = (answers.confidence if kind == "confusion" else answers.scores)[where]
        label = where[1] if truth.ndim == 2 else truth[where]
        details = np.column_stack([label, predicted[where], scores, counts[where[0]]])
        keys, own = sign * np.nan_to_num(scores), positions[where[0]]
        mistakes[kind, None] = TopRows.count(keys, own, details, _SHOWN // len(kinds))
        if answers.task != "binary" and kind != "false-positive" and len(label):
            order = np.argsort(label, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(label[order])) + 1):
                mistakes[kind, int(label[rows[0]])] = TopRows.count(keys[rows], own[rows], details[rows], _OF_EACH)
    return mistakes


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


def with_mistakes(
    models: Sequence[ModelResult],
    counted: Sequence[dict[Kind, TopRows]],
    names: Sequence[str],
    predictions: Predictions,
) -> list[ModelResult]:
    """Finding a row's line can take a look at the file, so all models ask at once."""
    shown = [
        _shown(kinds, [names.index(name) for name in model.worst_classes[:_WEAK_CLASSES]])
        for model, kinds in zip(models, counted, strict=True)
    ]
    own = {(model, at): predictions.own_position(model, at) for model, rows in enumerate(shown) for _, at, _ in rows}
    positions = sorted(set(own.values()))
    references = dict(zip(positions, predictions.cite(positions) if positions else [], strict=True))

    def mistakes(model: int) -> Iterator[Mistake]:
        for (kind, position, first), (second, given, amount) in shown[model].items():
            row, score = references[own[model, position]], None if np.isnan(given) else given
            count = None if np.isnan(amount) else as_count(amount)
            if predictions.description.task == "multilabel":
                true, predicted = ("absent", "present") if second else ("present", "absent")
                yield Mistake(kind, row, true, predicted, score, label=names[first], count=count)
            else:
                yield Mistake(kind, row, names[first], names[int(second)], score, count=count)

    return [replace(model, mistakes=tuple(mistakes(at))) for at, model in enumerate(models)]


def _shown(kinds: dict[Kind, TopRows], weak: Sequence[int]) -> dict[tuple[Any, int, int], list[float]]:
    """Returns the other details by kind, position and true class or label, so that no mistake comes twice."""
    return {
        (kind, position, int(first)): details
        for wanted in (None, *weak)
        for (kind, of_class), top in kinds.items()
        if of_class == wanted
        for position, (first, *details) in zip(top.positions.tolist(), top.details.tolist(), strict=True)
    }
