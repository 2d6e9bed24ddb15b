"""The model against one that knows nothing."""

import math

import numpy as np

from reportgen.analysis.census import Census
from reportgen.analysis.figures import Figures
from reportgen.analysis.outcomes import ModelTally
from reportgen.result.document import Baseline
from reportgen.result.model import BaselineTest
from reportgen.stats.confusion import ClassSum, Confusion, Counts, Rate
from reportgen.stats.intervals import difference, proportion
from reportgen.stats.metrics import Metric
from reportgen.stats.no_skill import Guesser, Known
from reportgen.stats.significance import sign_test
from reportgen.stats.tally import ratio, remainder

# One-sided, so that it agrees with a 95% interval.
_ALPHA = 0.025


def against_majority(confusion: Confusion, tally: ModelTally) -> np.ndarray:
    """Amounts of rows that neither gets right, only the model, only the majority guess, and both."""
    if tally.against_majority is not None:
        return tally.against_majority
    counts, amounts = confusion.counts, confusion.amounts
    # Of equally large classes, the one that makes for the hardest test.
    majority = np.lexsort((counts.fn, counts.true))[-1]
    others = np.arange(confusion.size) != majority
    cells = amounts.fn[:, others].sum(axis=1), amounts.tp[:, others].sum(axis=1)
    return np.column_stack([*cells, amounts.fn[:, majority], amounts.tp[:, majority]])


def baseline_test(cells: np.ndarray) -> BaselineTest:
    neither, model, majority, both = cells.T
    margins = (model + both) * (neither + majority) * (majority + both) * (neither + model)
    correlation = float(ratio((both * neither - model * majority)[0], math.sqrt(margins[0]), 0))
    accuracies = proportion(model + both, neither + majority), proportion(majority + both, neither + model)
    p_value = sign_test(model, majority)
    return BaselineTest(difference(*accuracies, correlation, "paired Newcombe"), p_value, p_value < _ALPHA)


def baseline(figures: Figures, tally: ModelTally, census: Census, majority_class: str | None) -> Baseline:
    cells = against_majority(figures.confusion, tally)
    right = cells[:, 2:].sum(axis=1)
    accuracy = proportion(right, remainder(cells.sum(axis=1), right))
    values, rules = {}, {}
    for name, metric in figures.metrics.items():
        if metric.formula is figures.metrics["accuracy"].formula:
            value = accuracy.value
            rule = "always guessing " + ("each label’s majority" if majority_class is None else "the largest class")
        elif metric.no_skill:
            value, rule = _no_skill(metric, figures.confusion.counts, census.shares), metric.no_skill.rule
        else:
            continue
        if value is not None and math.isfinite(value):
            values[name], rules[name] = value, rule
    return Baseline(majority_class, accuracy, values, rules)


def _no_skill(metric: Metric, counts: Counts, shares: np.ndarray) -> float | None:
    match metric.no_skill, metric.formula:
        case Known() as known, _:
            return known.value(shares) if shares.any() else None
        case Guesser() as guesser, Rate() as rate:
            return rate.estimate(Counts(*(part[1:] for part in guesser.counts(counts)))).value
        case Guesser() as guesser, ClassSum() as class_sum:
            # Guessing has an MCC of exactly 0, which floating point would miss.
            return round(class_sum.value(guesser.counts(counts)), 12) + 0.0
    return None
