"""What the values say about how two columns go together."""

from collections.abc import Sequence

import numpy as np

from reportgen.infer.class_scores import stems
from reportgen.infer.columns import Column, side_by_side
from reportgen.infer.output import Output
from reportgen.stats.association import correlation_ratio, cramers_v, rank_correlation


def association(output: Output, labels: Column) -> float:
    """How much an output says about the labels, from 0 to 1; exactly 0 where chance explains it.

    With the truth, this is skill. It may raise a question or order its choices, and never decides a role.
    """
    codes = labels.labels.codes
    if not output.is_score:
        return cramers_v(output.first.labels.codes, codes)
    if output.matrix.shape[1] > 2:
        return cramers_v(np.nan_to_num(output.matrix).argmax(axis=1), codes)
    return correlation_ratio(output.one_score, codes)


def z_score(score: Column, truth: Column, label: str) -> float:
    """How far a score rises with a class, in standard errors."""
    is_own = truth.labels.lookup(lambda each: each == label if each in truth.counts else np.nan, float)
    return float(rank_correlation(score.numbers, is_own) * min(score.filled, truth.filled) ** 0.5)


def is_cut_of(labels: Column, score: np.ndarray, overruled: float = 0) -> bool:
    """Whether one threshold gives two labels, but for `overruled` times the rows of the rarer."""
    rows = np.flatnonzero(np.isfinite(score) & labels.labels.lookup(labels.counts.__contains__, bool))
    if len(labels.counts) != 2 or not len(rows) or not np.ptp(score[rows]):
        return False
    rows = rows[np.argsort(score[rows])]
    is_first = labels.labels.lookup(min(labels.counts).__eq__, bool)[rows]
    below = np.cumsum(np.where(is_first, 1, -1))[:-1][np.diff(score[rows]) > 0]
    firsts, seconds = is_first.sum(), (~is_first).sum()
    return bool(min(firsts - below.max(), seconds + below.min()) <= overruled * min(firsts, seconds))


def may_be_confidence(score: Column, classes: int) -> bool:
    """The largest of several probabilities is never small."""
    return score.is_probability and score.finite.min() >= 1 / max(2, classes) - 0.005


def is_calibrated(score: Column, truth: Column) -> bool:
    """Whether each quarter of the scores adds up to the rows of one class in it, within three standard errors."""
    rows = np.flatnonzero(np.isfinite(score.numbers) & truth.labels.lookup(truth.counts.__contains__, bool))
    quarters = np.array_split(rows[np.argsort(score.numbers[rows])], 4)
    chances = [score.numbers[quarter].clip(0.01, 0.99) for quarter in quarters]
    slack = [3 * (chance * (1 - chance)).sum() ** 0.5 + 0.02 * len(chance) for chance in chances]
    for label in truth.counts if len(rows) >= 200 else ():
        excess = truth.labels.lookup(label.__eq__, float) - score.numbers
        if all(abs(excess[quarter].sum()) <= most for quarter, most in zip(quarters, slack, strict=True)):
            return True
    return False


def follows(labels: Column, score: Output, overruled: float = 0) -> bool:
    """Whether the labels are a cut on the score, or its largest class."""
    matrix = score.matrix
    if matrix.shape[1] <= 2:
        return is_cut_of(labels, matrix[:, -1], overruled) or is_cut_of(labels, score.one_score, overruled)
    return bool(largest_by_class(labels, matrix))


def largest_by_class(labels: Column, matrix: np.ndarray) -> dict[str, int]:
    """For each label, the column that is the largest on all of its rows. Empty unless each has one of its own."""
    found = {}
    is_largest = (matrix == matrix.max(axis=1, keepdims=True)) | np.isnan(matrix).any(axis=1, keepdims=True)
    for label in labels.counts:
        always = np.flatnonzero(is_largest[labels.labels.lookup(label.__eq__, bool)].all(axis=0))
        if not len(always):
            return {}
        found[label] = int(always[0])
    return found if len(set(found.values())) == len(found) > 1 else {}


def is_worked_out(flag: Column, truth: Column, output: Output) -> bool:
    """Whether the truth and an output fix a column together, and neither does alone, as with 'is_correct'."""

    def is_fixed_by(classes: np.ndarray, said: np.ndarray) -> bool:
        order = np.lexsort((flag.labels.codes, said, classes))
        changes = (np.diff(flag.labels.codes[order].astype(int)) != 0) & (np.diff(classes[order]) == 0)
        if output.is_score:  # the threshold is unknown, but there is only one
            return bool(np.bincount(classes[order][1:][changes], minlength=1).max() <= 1)
        return not (changes & (np.diff(said[order]) == 0)).any()

    said = output.one_score if output.is_score else output.first.labels.codes.astype(int)
    classes = truth.labels.codes.astype(int)
    if not 1 < len(flag.counts) <= 4 or flag.pairs_with(truth) == len(truth.labels.values):
        return False
    return is_fixed_by(classes, said) and not is_fixed_by(np.zeros_like(classes), said)


def scores_the_true_class(score: Column, truth: Column, prediction: Column) -> bool:
    """Of two classes: the predictions follow it only once it is flipped for one of them."""
    if len(truth.counts) != 2 or not score.is_probability or may_be_confidence(score, 2) or prediction.equals(truth):
        return False
    first, second = (truth.labels.lookup(label.__eq__, bool) for label in truth.counts)
    flipped = np.select([first, second], [score.numbers, 1 - score.numbers], np.nan)
    return truth.filled >= 10 and is_cut_of(prediction, flipped) and not is_cut_of(prediction, score.numbers)


def is_decided_by(labels: Column, scores: Sequence[Column], *, or_as_confidence: bool = False) -> bool:
    """As `follows`, for columns that are not yet sorted into models."""
    if len(scores) == 1 and scores[0].is_fractional:
        is_confidence = or_as_confidence and may_be_confidence(scores[0], len(labels.counts))
        return is_confidence or is_cut_of(labels, scores[0].numbers)
    return any(
        largest_by_class(labels, side_by_side(list(bound.values()))) == {name: at for at, name in enumerate(bound)}
        for bound in covering(labels, [column for column in scores if column.is_fractional])
    )


def covering(labels: Column, scores: Sequence[Column]) -> list[dict[str, Column]]:
    """The sets of columns whose names hold all the classes."""
    if not 1 < len(labels.counts) <= len(scores):
        return []
    return [bound for bound in stems(scores, labels.counts).values() if len(bound) == len(labels.counts)]
