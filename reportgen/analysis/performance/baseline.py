"""The model against one that knows nothing."""

import math

import numpy as np

from reportgen.analysis.counting.figures import Figures
from reportgen.result.document import Baseline
from reportgen.result.model import BaselineTest
from reportgen.stats.intervals import proportion
from reportgen.stats.no_skill import Guesser
from reportgen.stats.paired import paired_shares
from reportgen.stats.significance import sign_test
from reportgen.stats.tally import remainder

# One-sided, so that it agrees with a 95% interval.
_ALPHA = 0.025


def _against_majority(figures: Figures, model: int) -> np.ndarray:
    """Returns the amounts of rows that neither gets right, only the model, only the majority guess, and both."""
    if (counted := figures.tallies.models[model].against_majority) is not None:
        return counted
    counts, amounts = figures.of(model).counts, figures.of(model).amounts
    # Of equally large classes, the one that makes for the hardest test.
    majority = np.lexsort((counts.fn, counts.true))[-1]
    others = np.arange(len(counts.tp)) != majority
    cells = amounts.fn[:, others].sum(axis=1), amounts.tp[:, others].sum(axis=1)
    return np.column_stack([*cells, amounts.fn[:, majority], amounts.tp[:, majority]])


def baseline_test(figures: Figures, model: int) -> BaselineTest:
    cells = _against_majority(figures, model)
    lead = paired_shares(*cells.T)
    p_value = sign_test(cells[:, 1], cells[:, 2], lead.design.inflation)
    return BaselineTest(lead.estimate, p_value, p_value < _ALPHA)


def baseline(figures: Figures, model: int) -> Baseline:
    cells, own, is_multilabel = (
        _against_majority(figures, model),
        figures.of(model),
        figures.description.task == "multilabel",
    )
    majority_class = None if is_multilabel else figures.plan.class_names[figures.largest_classes()[0]]
    right = cells[:, 2:].sum(axis=1)
    accuracy = proportion(right, remainder(cells.sum(axis=1), right))
    values, rules = {}, {}
    for name, metric in own.metrics.items():
        if metric.formula.is_accuracy:
            value = accuracy.value
            rule = "always guessing " + ("each label’s majority" if majority_class is None else "the largest class")
        elif isinstance(metric.no_skill, Guesser):
            value, rule = metric.formula.of_guesses(metric.no_skill.counts(own.counts)), metric.no_skill.rule
        elif metric.no_skill and figures.census.shares.any():
            value, rule = metric.no_skill.value(figures.census.shares), metric.no_skill.rule
        else:
            continue
        if value is not None and math.isfinite(value):
            values[name], rules[name] = value, rule
    return Baseline(majority_class, accuracy, values, rules)
