"""The confusion matrix as a report needs it, for two classes or ten thousand."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.curves import CURVE_CLASSES
from reportgen.result.base import Count
from reportgen.result.charts import ConfusionExcerpt
from reportgen.result.model import ClassResult, ConfusedPair, Grading, Misgraded
from reportgen.stats.confusion import Confusion
from reportgen.stats.estimates import Estimates
from reportgen.stats.intervals import proportion
from reportgen.stats.tally import amounts_by, as_count

_PAIRS, _WORST = 20, 15


def matrix(confusion: Confusion, order: Sequence[int]) -> tuple[tuple[Count, ...], ...]:
    cells = dict(zip(confusion.cells.keys.tolist(), confusion.cells.amounts[0].tolist(), strict=True))
    return tuple(tuple(as_count(cells.get(row * confusion.size + column, 0)) for column in order) for row in order)


def sparse_matrix(confusion: Confusion) -> tuple[tuple[int, int, Count], ...]:
    cells = zip(confusion.cells.keys.tolist(), confusion.cells.amounts[0].tolist(), strict=True)
    return tuple((key // confusion.size, key % confusion.size, as_count(mass)) for key, mass in cells)


def confused_pairs(confusion: Confusion, names: Sequence[str]) -> tuple[ConfusedPair, ...]:
    true, predicted = np.divmod(confusion.cells.keys, confusion.size)
    errors = confusion.cells.amounts[0] * (true != predicted)
    of_class = errors / confusion.counts.true[true]
    return tuple(
        ConfusedPair(
            names[true[cell]],
            names[predicted[cell]],
            as_count(errors[cell]),
            share_of_class=float(of_class[cell]),
            share_of_errors=float(errors[cell] / errors.sum()),
        )
        for cell in np.lexsort((-of_class, -errors))[:_PAIRS]
        if errors[cell]
    )


def excerpt(
    confusion: Confusion, pairs: Sequence[ConfusedPair], names: Sequence[str], are_ordered: bool
) -> ConfusionExcerpt | None:
    shown: dict[str, None] = {}
    for pair in pairs:
        if len(shown.keys() | {pair.true, pair.predicted}) <= CURVE_CLASSES:
            shown |= dict.fromkeys((pair.true, pair.predicted))
    shown = dict.fromkeys(sorted(shown, key=names.index)) if are_ordered else shown
    return ConfusionExcerpt(tuple(shown), matrix(confusion, [names.index(name) for name in shown])) if shown else None


def worst_classes(per_class: dict[str, ClassResult], multilabel: bool) -> tuple[str, ...]:
    """By the upper end of the interval, so that a rare class is not the worst by chance."""
    figures = {name: each.f1 if multilabel else each.recall for name, each in per_class.items() if each.support}
    imperfect = [name for name, figure in figures.items() if figure.value != 1]
    return tuple(sorted(imperfect, key=lambda name: (figures[name].high, figures[name].value))[:_WORST])


def grading(figures: Estimates, order: Sequence[int]) -> Grading | None:
    """`order` has the classes' indices, lowest grade first. With clusters, shares take accuracy's design effect."""
    if "quadratic_kappa" not in figures.metrics:
        return None
    confusion, inflation = figures.sample.confusion, figures.variance("accuracy").design.inflation
    true, predicted = np.argsort(order)[np.array(np.divmod(confusion.cells.keys, confusion.size))]

    def misgraded(steps: np.ndarray) -> Misgraded:
        by_steps = amounts_by(np.maximum(steps, 0), confusion.size, confusion.cells.amounts)
        rows = np.trim_zeros(by_steps[0, 1:], "b")
        return Misgraded(
            share=proportion(by_steps[:, 1:].sum(axis=1), by_steps[:, 0], inflation=inflation),
            mean_steps=float(np.average(np.arange(len(rows)) + 1, weights=rows)) if len(rows) else None,
            by_steps=tuple(map(as_count, rows)),
        )

    return Grading(too_low=misgraded(true - predicted), too_high=misgraded(predicted - true))
