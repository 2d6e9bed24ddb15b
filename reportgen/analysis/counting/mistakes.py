"""The tallies behind the most confident mistakes, and behind what a missed label's rows got instead."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from reportgen.rows.predictions import Batch
from reportgen.stats.answers import Answers
from reportgen.stats.tally import Additive, TopRows

_SHOWN, _BROKEN, OF_EACH = 10, 5, 3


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
        by_cell=None if answers.task == "binary" else top(every, OF_EACH, cells, from_cut),
        broken=top(reference.predicted[where] == truth[where], _BROKEN, None, from_cut) if reference else None,
    )


def count_got_instead(answers: Answers, rows: np.ndarray | None) -> Any:
    """Returns sparse weights by a row's missed label and its wrong one. The last column is for rows with no label."""
    wrong = np.column_stack([answers.predicted > answers.truth, ~answers.predicted.any(axis=1)])
    missed = scipy.sparse.csr_array((answers.truth > answers.predicted).T, dtype=float)
    return (missed if rows is None else missed * rows[0]).tocsr() @ scipy.sparse.csr_array(wrong, dtype=float)
