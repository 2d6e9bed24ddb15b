"""Each group of a --fairness column against the reference group."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures, Group, Subset
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options.decision import match_name
from reportgen.result.base import Estimate
from reportgen.result.fairness import BASE_RATE, Disparity, FairnessColumn, RiskCurve
from reportgen.stats import disparity, intervals
from reportgen.stats.estimates import FEWEST_ROWS, Key
from reportgen.stats.groups import quantile_starts
from reportgen.stats.metrics.rates import CLASS_SHARE, RATES
from reportgen.stats.scores import locate
from reportgen.stats.significance import holm
from reportgen.stats.tally import amounts_by, at_least, effective_size
from reportgen.wording import listing

ALPHA = 0.01  # two-sided, for each family of a model's tests
# A gap in a rate matters from five points, or where the smaller is under four fifths of the larger.
_GAP_MATTERS, _RATIO_MATTERS = 0.05, 0.8
# Recall and the pass rate mirror two of these.
_TESTED = "selection_rate", "fpr", "fnr", "precision"
# That base rates differ is no finding, and calibration is another question than the rates at a threshold.
_FAMILIES = _TESTED, (BASE_RATE,), ("oe_ratio",)
_OF_A_CLASS = BASE_RATE, *_TESTED, "recall"
_OF_TWO_CLASSES = *_OF_A_CLASS, "pass_rate", "npv", "roc_auc", "oe_ratio", "calibration_slope"
_MOST_CLASSES, _MOST_CURVES, _SCORE_BANDS = 20, 4, 10


def fairness(figures: Figures, candidate: int) -> tuple[tuple[FairnessColumn, ...], tuple[Disparity, ...]]:
    """Returns the columns, and the disparities of the candidate and then of the reference."""
    columns: list[FairnessColumn] = []
    found: dict[int, list[Disparity]] = {model: [] for model in (candidate, *(figures.plan.pair or ())[:1])}
    for index, column in enumerate(figures.description.slice_columns):
        if not column.fairness:
            continue
        reference, groups = reference_of(figures, index), figures.groups(index)
        drawn = {value: groups[value] for value in [reference, *_by_size(figures, index)]}
        columns.append(
            FairnessColumn(
                column.name, reference, column.fairness.reference is not None, _risks(figures, candidate, drawn)
            )
        )
        base = groups.pop(reference)
        for model, own in found.items():
            pairs = ((key, group) for key in _keys(figures, index) for group in groups.values())
            own += filter(None, (between_groups(figures, model, *key, group, base) for key, group in pairs))
    binary = figures.description.task == "binary"
    return tuple(columns), tuple(each for own in found.values() for each in _judged(own, binary))


def reference_of(figures: Figures, index: int) -> str:
    column, by_size = figures.description.slice_columns[index], _by_size(figures, index)
    if not column.fairness or (typed := column.fairness.reference) is None:
        return by_size[0]
    if (found := match_name(typed, by_size)) is None:
        raise ReportgenError(
            f"--fairness: '{column.name}' has no group '{typed}'.{did_you_mean(typed, by_size)} "
            f"Its groups are {listing([f'{each!r}' for each in by_size], 8)}."
        )
    return found


def _by_size(figures: Figures, column: int) -> list[str]:
    groups = figures.groups(column)
    return sorted(groups, key=lambda value: -figures.of(0, groups[value]).counts.rows[0])


def _keys(figures: Figures, column: int) -> list[Key]:
    """Returns the usual figures, and those that a gate compares between the column's groups."""
    plan, occurring = figures.plan, figures.largest_classes()
    keys: list[Key] = [(name, None) for name in _OF_TWO_CLASSES]
    if plan.description.task != "binary":
        keys = [(name, of_class) for of_class in occurring[:_MOST_CLASSES] for name in _OF_A_CLASS]
    for rule in plan.gates:
        if rule.is_between_groups and plan.column_of(rule) == column:
            named = [plan.classes.get(match_name(rule.of_class or "", plan.class_names) or "")]
            keys += [(rule.metric, of_class) for of_class in (occurring if rule.of_class == "*" else named)]
    return list(dict.fromkeys(keys))


def between_groups(
    figures: Figures, model: int, name: str, of_class: int | None, group: Subset, reference: Group
) -> Disparity | None:
    """Returns one figure in a group against the reference group's; None where the model has no such figure."""
    assert group
    index = 1 if of_class is None and name in RATES and figures.description.task == "binary" else of_class
    sides = own, base = figures.of(model, group), figures.of(model, reference)
    if not own.has(name, index):
        return None
    figure, against = (each.estimate(name, index) for each in sides)
    gap = figures.contrast(name, index, (model, group), (model, reference))
    difference = ratio = Estimate.undefined(figure.reason or against.reason or "undefined")
    if gap:
        is_share = name in RATES and name != "f1"
        difference, ratio = gap.estimate, disparity.ratio(own.side(name, index), base.side(name, index), is_share)
    column, judged = figures.description.slice_columns[group.column], all(each.can_judge(name, index) for each in sides)
    return Disparity(
        column.name,
        column.values[group.codes[0]],
        column.values[reference.codes[0]],
        figures.description.models[model].name,
        name,
        figure,
        against,
        difference,
        ratio,
        judged,
        of_class=None if of_class is None else figures.plan.class_names[of_class],
        p_value=gap.p_value if gap and judged else None,
    )


def _judged(found: Sequence[Disparity], binary: bool) -> list[Disparity]:
    judged = list(found)
    for family in _FAMILIES:
        tested = {
            at: each.p_value
            for at, each in enumerate(found)
            if each.metric in family and each.p_value is not None and (each.of_class is None) == binary
        }
        for at, p_adjusted in zip(tested, holm(list(tested.values())), strict=True):
            low, high = sorted(each.value or 0 for each in (found[at].figure, found[at].against))
            matters = (found[at].metric in RATES and high - low >= _GAP_MATTERS) or low < _RATIO_MATTERS * high
            judged[at] = replace(found[at], p_adjusted=p_adjusted, flagged=matters and p_adjusted < ALPHA)
    return judged


def _risks(figures: Figures, model: int, groups: dict[str, Group]) -> tuple[RiskCurve, ...]:
    """Returns the share of positives by band of scores. The bands begin at edges that every group's bins have."""
    if figures.description.task != "binary" or not figures.of(model).sample.rankings:
        return ()
    whole, grid = figures.of(model).sample.rankings[0], figures.plan.models[model].slice_edges[0]
    rows = (whole.positive + whole.negative)[0]
    edges = grid[quantile_starts(np.bincount(locate(grid, whole.lowest), rows, len(grid)), _SCORE_BANDS)]
    band = locate(edges, whole.lowest)
    means = np.bincount(band, rows * whole.lowest) / np.bincount(band, rows)
    curves, scale = [], UsersScale(figures.description.models[model])
    for value, group in list(groups.items())[:_MOST_CURVES]:
        own = figures.of(model, group)
        ranked = own.sample.rankings[0]
        band = locate(edges, ranked.lowest)
        positive, negative = (amounts_by(band, len(edges), side) for side in (ranked.positive, ranked.negative))
        kept = np.flatnonzero(at_least(effective_size(positive + negative), FEWEST_ROWS))
        inflation = CLASS_SHARE.inflation(own.clustered and own.clustered.at(1))
        shares = tuple(intervals.proportion(positive[:, at], negative[:, at], inflation=inflation) for at in kept)
        curves += [RiskCurve(value, tuple(map(scale.score, means[kept].tolist())), shares)] if len(kept) > 1 else []
    return tuple(curves) if len(curves) > 1 else ()
