"""The most confident mistakes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reportgen.result.model import Mistake
from reportgen.rows.predictions import Description, Predictions
from reportgen.stats.answers import Answers
from reportgen.stats.tally import TopRows, as_count

_SHOWN = 10


def count_mistakes(answers: Answers, positions: np.ndarray, counts: np.ndarray | None) -> dict[str, TopRows]:
    """Each row's details are its true class (or its label), its predicted class, its score or NaN, and its count."""
    truth, predicted = answers.truth, answers.predicted
    counts = np.broadcast_to(np.nan, len(truth)) if counts is None else counts
    if answers.task == "multiclass":
        wrong = np.flatnonzero(~answers.correct)
        scores = np.full(len(wrong), np.nan) if answers.given_scores is None else answers.confidence[wrong]
        details = np.column_stack([truth[wrong], predicted[wrong], scores, counts[wrong]])
        return {"confusion": TopRows.count(np.nan_to_num(scores), positions[wrong], details, _SHOWN)}
    mistakes = {}
    for kind, sign, is_wrong in [("false-positive", 1, predicted > truth), ("false-negative", -1, truth > predicted)]:
        where = np.nonzero(is_wrong)
        scores = np.full(len(where[0]), np.nan) if answers.given_scores is None else answers.scores[where]
        label = where[1] if truth.ndim == 2 else truth[where]
        details = np.column_stack([label, predicted[where], scores, counts[where[0]]])
        mistakes[kind] = TopRows.count(sign * np.nan_to_num(scores), positions[where[0]], details, _SHOWN // 2)
    return mistakes


def cite_mistakes(
    per_model: Sequence[dict[str, TopRows]],
    description: Description,
    names: Sequence[str],
    predictions: Predictions,
) -> list[tuple[Mistake, ...]]:
    """Finding a row's line can take a look at the file, so all models ask at once."""
    own = {
        (model, at): predictions.own_position(model, at)
        for model, kinds in enumerate(per_model)
        for top in kinds.values()
        for at in top.positions.tolist()
    }
    positions = sorted(set(own.values()))
    references = dict(zip(positions, predictions.cite(positions) if positions else [], strict=True))

    def mistakes(model: int, kind: Any, top: TopRows) -> Iterator[Mistake]:
        for position, (first, second, given, amount) in zip(top.positions.tolist(), top.details.tolist(), strict=True):
            row, score = references[own[model, position]], None if np.isnan(given) else given
            count = None if np.isnan(amount) else as_count(amount)
            if description.task == "multilabel":
                true, predicted = ("absent", "present") if second else ("present", "absent")
                yield Mistake(kind, row, true, predicted, score, label=names[int(first)], count=count)
            else:
                yield Mistake(kind, row, names[int(first)], names[int(second)], score, count=count)

    return [
        tuple(each for kind, top in kinds.items() for each in mistakes(model, kind, top))
        for model, kinds in enumerate(per_model)
    ]
