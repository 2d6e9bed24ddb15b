"""One model's answers to a batch of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.result.base import Task

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Answers:
    """Binary: booleans, true for the positive class. Multiclass: class indices. Multilabel: (rows, labels) booleans."""

    task: Task
    classes: int
    truth: np.ndarray
    predicted: np.ndarray
    given_scores: np.ndarray | None
    costs: np.ndarray | None = None  # of getting each row wrong
    unanswered: np.ndarray | None = None  # where a raw answer matched no class
    deferred: np.ndarray | None = None  # where a rule passes the row to a person
    measures: tuple[np.ndarray, ...] = ()

    @property
    def scores(self) -> np.ndarray:
        assert self.given_scores is not None
        return self.given_scores

    @property
    def lacks_answer(self) -> np.ndarray:
        return np.zeros(len(self.truth), bool) if self.unanswered is None else self.unanswered

    @cached_property
    def correct(self) -> np.ndarray:
        right = self.truth == self.predicted
        return right.all(axis=1) if right.ndim == 2 else right

    @cached_property
    def cells(self) -> np.ndarray:
        """Keys of the confusion cells; for multilabel one per row and label. `Confusion` reads them."""
        if self.task == "multilabel":
            return np.arange(self.classes) * 4 + self.truth * 2 + self.predicted
        return self.truth.astype(np.int64) * self.classes + self.predicted

    @cached_property
    def score_of_truth(self) -> np.ndarray:
        if self.task == "multiclass":
            return self.scores[np.arange(len(self.truth)), self.truth]
        return np.where(self.truth, self.scores, 1 - self.scores)

    @property
    def is_answered(self) -> np.ndarray:
        return np.ones(len(self.truth), bool) if self.deferred is None else ~self.deferred

    @cached_property
    def confidence(self) -> np.ndarray:
        """The score of the predicted class. Without scores, a model is as sure of every row."""
        if self.given_scores is None:
            return np.ones(len(self.predicted))
        if self.task == "binary":  # rounded, so that 1 − 0.3 ties with 0.7
            return np.where(self.predicted, self.scores, 1 - self.scores).round(12)
        return self.scores if self.scores.ndim == 1 else self.scores[np.arange(len(self.scores)), self.predicted]

    @property
    def label_margin(self) -> np.ndarray:
        """The given label's probability less the best other's. With many labels a row, the lowest of them."""
        if self.task != "multiclass":
            return 2 * self.score_of_truth.reshape(len(self.truth), -1).min(axis=1) - 1
        is_own = np.arange(self.classes) == self.truth[:, np.newaxis]
        return self.score_of_truth - self.scores.max(axis=1, where=~is_own, initial=-np.inf)

    @cached_property
    def classes_ahead(self) -> np.ndarray:
        """Multiclass: how many classes outscore the true one. The first class wins a tie."""
        own = self.score_of_truth[:, np.newaxis]
        earlier = np.arange(self.classes) < self.truth[:, np.newaxis]
        return ((self.scores > own) | ((self.scores == own) & earlier)).sum(axis=1)

    @property
    def margin(self) -> np.ndarray:
        """Binary: the score, signed so that positive is right."""
        return np.where(self.truth, self.scores, -self.scores)


def one_against_rest(truth: np.ndarray, scores: np.ndarray, index: int) -> tuple[np.ndarray, np.ndarray]:
    """The scores for one class or label, and which rows belong to it. A binary task has only index 0."""
    if scores.ndim == 1:
        return scores, truth
    return scores[:, index], truth[:, index] if truth.ndim == 2 else truth == index
