"""Which thresholds meet each gate."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.class_results import class_indices
from reportgen.analysis.fairness import reference_of
from reportgen.analysis.operating_points import Thresholds
from reportgen.analysis.samples import Place
from reportgen.analysis.slice_tests import can_judge
from reportgen.options.decision import GateRule, match_name
from reportgen.rows.predictions import Description
from reportgen.stats.confusion import Counts
from reportgen.stats.disparity import apart
from reportgen.stats.figures import Subset
from reportgen.stats.intervals import margins
from reportgen.stats.metrics.rates import CLASS_RATES


@dataclass(frozen=True)
class Demand:
    """A gate, with the sets of rows and the classes (0 or 1; None for the model's own metric) that it must hold for."""

    rule: GateRule
    subsets: Sequence[Subset]
    classes: Sequence[int | None]
    reference: Subset | None = None  # the group that a gap or a ratio is taken from


def demands_of(rules: Sequence[GateRule], description: Description, subsets: dict[Place, Subset]) -> list[Demand]:
    indices, columns = class_indices(description), [each.name for each in description.slice_columns]
    demands = []
    for rule in rules:
        column = None if rule.column is None else match_name(rule.column, columns)
        places: Sequence[Place]
        places = [place for place in subsets if place and columns[place[0]] == column] if rule.column else [None]
        names = list(indices) if rule.of_class == "*" else [match_name(rule.of_class or "", list(indices))]
        classes = [None] if rule.of_class is None else [indices[name] for name in names if name is not None]
        own, reference = [subsets[place] for place in places], None
        if rule.is_between_groups and column:
            sliced = description.slice_columns[columns.index(column)]
            groups = {sliced.values[place[1]]: subsets[place] for place in places if place}
            reference = groups.pop(reference_of(sliced, groups))
            own = list(groups.values())
        demands.append(Demand(rule, own, classes, reference))
    return demands


def has_exact_bound(rule: GateRule) -> bool:
    return not rule.contrast and not rule.column and rule.metric in CLASS_RATES


def meets(demand: Demand, found: Thresholds, thresholds: np.ndarray, pair: tuple[int | None, int]) -> np.ndarray | None:
    """At each threshold, on the judged rows. None where no threshold is known to bear on the gate."""
    rule = demand.rule
    if demand.reference:
        return _meets_between_groups(demand, demand.reference, found, thresholds, pair)
    checks = [
        rule.holds(observed)
        for subset in demand.subsets
        for of_class in demand.classes
        for observed in _observed(rule, subset, of_class, found, thresholds, pair)
    ]
    return np.logical_and.reduce(checks) if checks else None


def _meets_between_groups(
    demand: Demand, reference: Subset, found: Thresholds, thresholds: np.ndarray, pair: tuple[int | None, int]
) -> np.ndarray | None:
    """For an end of the interval, the two groups' margins at each threshold are squared and added."""
    rule, checks = demand.rule, []

    def ends(subset: Subset, of_class: int | None) -> list[np.ndarray]:
        rules = (dataclasses.replace(rule, contrast=None, bound=bound) for bound in ("value", "low", "high"))
        return [each for plain in rules for each in _observed(plain, subset, of_class, found, thresholds, pair)]

    for of_class in demand.classes:
        base = ends(reference, of_class)
        for own in filter(None, (ends(subset, of_class) for subset in demand.subsets if base)):
            checks.append(rule.holds(apart(np.array(own), np.array(base), rule.contrast == "ratio", rule.bound)))
    return np.logical_and.reduce(checks) if checks else None


def _observed(
    rule: GateRule,
    subset: Subset,
    of_class: int | None,
    found: Thresholds,
    thresholds: np.ndarray,
    pair: tuple[int | None, int],
) -> Iterator[np.ndarray]:
    reference, candidate = pair
    figures = subset.of(candidate)
    metric = figures.metrics.get(rule.metric)
    formula = CLASS_RATES.get(rule.metric) if of_class is not None else metric and metric.formula
    if not formula or not figures.sample.rankings or (rule.contrast and reference is None):
        return
    if rule.column and not can_judge(figures.amounts, True, formula):
        return
    ranked = figures.sample.rankings[0]
    index = ranked.last_flagged(thresholds)
    amounts = Counts(*ranked.amounts(index)[:: -1 if of_class == 0 else 1])
    is_cost = rule.metric == "cost" and not rule.column
    values = found.judged.costs.per_row(index) if is_cost else formula.at_thresholds(amounts.masses())
    if values is None:
        return

    own = (
        figures.estimate(rule.metric)
        if of_class is None
        else CLASS_RATES[rule.metric].estimate(figures.amounts.at(of_class))
    )
    # Exactly as the gate sees the threshold in use, which may be a column of labels.
    gated = own
    if rule.contrast and reference is not None:
        difference = subset.difference(reference, candidate, rule.metric, of_class)
        if not difference or own.value is None:
            return
        gated = difference.estimate
        values = values - (own.value - (gated.value or 0))
    if rule.bound != "value" and has_exact_bound(rule):
        low, high = formula.bounds_at_thresholds(amounts, figures.amounts.at(int(of_class != 0)))
        values = high if rule.bound == "high" else low
    elif rule.bound != "value" and gated.value is not None:
        down, up = margins(gated)
        values = values + (-down if rule.bound == "low" else up)
    in_use = getattr(gated, rule.bound)
    yield np.append(values[:-1], np.nan if in_use is None else in_use)
