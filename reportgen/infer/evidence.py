"""Rule 5: what the values say about how two columns go together."""

from collections.abc import Sequence

import numpy as np

from reportgen.infer.columns import Column, stacked
from reportgen.infer.per_class import Output, stems
from reportgen.stats.association import correlation_ratio, cramers_v


def bearing(output: Output, labels: Column) -> float:
    """How much an output says about the labels, from 0 to 1; exactly 0 where chance explains it."""
    codes = labels.labels.codes
    if not output.is_score:
        return cramers_v(output.first.labels.codes, codes)
    matrix = output.matrix
    if matrix.shape[1] > 2:
        return cramers_v(np.nan_to_num(matrix).argmax(axis=1), codes)
    return correlation_ratio(matrix[:, 1] - matrix[:, 0] if matrix.shape[1] == 2 else matrix[:, 0], codes)


def is_cut_of(labels: Column, score: np.ndarray) -> bool:
    codes, valid = labels.labels.codes, np.isfinite(score)
    in_order = codes[valid][np.lexsort((codes[valid], score[valid]))]
    return np.count_nonzero(in_order[1:] != in_order[:-1]) == 1 and bool(np.ptp(score[valid]))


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


def follows(labels: Column, score: Output) -> bool:
    """Whether the labels are a cut on the score, or its largest class."""
    matrix = score.matrix
    if matrix.shape[1] <= 2:
        return is_cut_of(labels, matrix[:, -1]) or is_cut_of(labels, matrix[:, -1] - matrix[:, 0])
    codes, valid = labels.labels.codes, np.isfinite(matrix).all(axis=1)
    pairs = codes[valid].astype(np.int64) << 32 | matrix[valid].argmax(axis=1)
    return len(np.unique(pairs)) == len(np.unique(codes[valid])) > 1


def scores_the_true_class(score: Column, truth: Column, prediction: Column) -> bool:
    """Of two classes: the predictions follow it only once it is turned round for one of them."""
    if len(truth.counts) != 2 or not score.is_probability or may_be_confidence(score, 2) or prediction.equals(truth):
        return False
    first, second = (truth.labels.lookup(label.__eq__, bool) for label in truth.counts)
    turned = np.select([first, second], [score.numbers, 1 - score.numbers], np.nan)
    return truth.filled >= 10 and is_cut_of(prediction, turned)


def is_function_of(flag: Column, truth: Column, output: Output, least: int = 0) -> bool:
    """Whether the truth and an output together fix a flag.

    With `least`, the output alone must not, as a perfect model's would, and each combination needs that many rows.
    """
    if len(flag.counts) != 2:
        return False
    said = output.matrix[:, -1] if output.is_score else output.first.labels.codes
    rows = np.isfinite(said)
    for column in (flag, truth):
        rows &= column.labels.lookup(column.counts.__contains__, bool)
    marks = flag.labels.lookup(min(flag.counts).__eq__, bool)[rows]
    said, classes = said[rows], truth.labels.codes[rows].astype(np.int64)
    if _fix(classes, marks):
        return False
    if output.is_score:
        # The threshold is unknown, but it is where the flag changes within a class.
        mixed = np.intersect1d(classes[marks], classes[~marks])[:10]
        said = said >= min(max(said[side & (classes == code)].min() for side in (marks, ~marks)) for code in mixed)
    cells = classes << 24 | said
    if least and _fix(said, marks):
        return False
    return _fix(cells, marks) and np.unique(cells, return_counts=True)[1].min() >= least


def _fix(keys: np.ndarray, marks: np.ndarray) -> bool:
    return not len(np.intersect1d(keys[marks], keys[~marks]))


def is_decided_by(labels: Column, scores: Sequence[Column], *, or_as_confidence: bool = False) -> bool:
    """As `follows`, for columns that are not yet sorted into models."""
    if len(scores) == 1 and scores[0].is_fractional:
        is_confidence = or_as_confidence and may_be_confidence(scores[0], len(labels.counts))
        return is_confidence or is_cut_of(labels, scores[0].numbers)
    for bound in covering(labels, [column for column in scores if column.is_fractional]):
        matrix = stacked(list(bound.values()))
        is_own = labels.labels.lookup(str, object)[:, None] == np.array(list(bound), object)
        if (is_own & (matrix == matrix.max(axis=1, keepdims=True))).any(axis=1).all():
            return True
    return False


def covering(labels: Column, scores: Sequence[Column]) -> list[dict[str, Column]]:
    """The sets of columns whose names hold all the classes."""
    if not 1 < len(labels.counts) <= len(scores):
        return []
    return [bound for bound in stems(scores, labels.counts).values() if len(bound) == len(labels.counts)]
