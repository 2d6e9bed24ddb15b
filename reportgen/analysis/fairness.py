"""Each group of a --fairness column against the reference group."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.class_results import class_indices
from reportgen.analysis.samples import Place
from reportgen.analysis.slice_tests import can_judge
from reportgen.analysis.turning import UsersScale
from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options.decision import GateRule, match_name
from reportgen.result.base import Estimate
from reportgen.result.fairness import BASE_RATE, Disparity, FairnessColumn, RiskCurve
from reportgen.rows.predictions import Description, SliceColumn
from reportgen.stats import disparity, intervals
from reportgen.stats.confusion import Counts
from reportgen.stats.figures import Figures, Subset
from reportgen.stats.groups import FEWEST_PER_CLASS, FEWEST_ROWS, quantile_starts
from reportgen.stats.metrics import rates
from reportgen.stats.significance import holm
from reportgen.stats.tally import amounts_by, at_least, effective_size
from reportgen.stats.variance import Variance
from reportgen.wording import listing

ALPHA = 0.01  # two-sided, over all of a model's tested rates
# A gap matters from five points, or where the smaller rate is under four fifths of the larger.
_GAP_MATTERS, _RATIO_MATTERS = 0.05, 0.8
_RATES = {
    BASE_RATE: rates.CLASS_SHARE,
    "selection_rate": rates.SELECTION_RATE,
    "pass_rate": rates.PASS_RATE,
    "fpr": rates.FPR,
    "fnr": rates.FNR,
    "npv": rates.NPV,
    **rates.CLASS_RATES,
}
# Recall and the pass rate mirror two of these.
_TESTED = "selection_rate", "fpr", "fnr", "precision"
_OF_A_CLASS = BASE_RATE, *_TESTED, "recall"
_OF_TWO_CLASSES = *_OF_A_CLASS, "pass_rate", "npv", "roc_auc", "oe_ratio", "calibration_slope"
_MOST_CLASSES, _MOST_CURVES, _SCORE_BANDS = 20, 4, 10

_Key = tuple[str, str | None]  # a metric and a class


def fairness(
    description: Description, subsets: dict[Place, Subset], models: Sequence[int], gates: Sequence[GateRule]
) -> tuple[tuple[FairnessColumn, ...], tuple[Disparity, ...]]:
    """`models` begins with the candidate."""
    columns: list[FairnessColumn] = []
    found: dict[int, list[Disparity]] = {model: [] for model in models}
    overall, scale = subsets[None].of(models[0]), UsersScale(description.models[models[0]])
    for index, column in enumerate(description.slice_columns):
        if not column.fairness:
            continue
        groups = {column.values[place[1]]: each for place, each in subsets.items() if place and place[0] == index}
        reference = reference_of(column, groups)
        drawn = {value: groups[value].of(models[0]) for value in dict.fromkeys([reference, *_by_size(groups)])}
        risks = _risks(overall, drawn, scale) if description.task == "binary" and overall.sample.rankings else ()
        columns.append(FairnessColumn(column.name, reference, column.fairness.reference is not None, risks))
        keys = _keys(description, overall, column, gates)
        for model in models:
            figures = {value: each.of(model) for value, each in groups.items()}
            found[model] += _disparities(description, column.name, model, figures, reference, keys)
    return tuple(columns), tuple(each for own in found.values() for each in _judged(own, description.task == "binary"))


def reference_of(column: SliceColumn, groups: dict[str, Subset]) -> str:
    by_size, typed = _by_size(groups), column.fairness.reference if column.fairness else None
    if typed is None:
        return by_size[0]
    if (found := match_name(typed, by_size)) is None:
        raise ReportgenError(
            f"--fairness: '{column.name}' has no group '{typed}'.{did_you_mean(typed, by_size)} "
            f"Its groups are {listing([f'{each!r}' for each in by_size], 8)}."
        )
    return found


def _by_size(groups: dict[str, Subset]) -> list[str]:
    return sorted(groups, key=lambda value: -groups[value].of(0).sample.confusion.counts.rows[0])


def _keys(description: Description, overall: Figures, column: SliceColumn, gates: Sequence[GateRule]) -> list[_Key]:
    indices, sizes = class_indices(description), overall.sample.confusion.counts.true
    occurring = sorted((name for name in indices if sizes[indices[name]]), key=lambda name: -sizes[indices[name]])
    keys: list[_Key] = [(name, None) for name in _OF_TWO_CLASSES]
    if description.task != "binary":
        keys = [(name, of_class) for of_class in occurring[:_MOST_CLASSES] for name in _OF_A_CLASS]
    for rule in gates:
        if rule.is_between_groups and match_name(rule.column or "", [column.name]):
            named = [match_name(rule.of_class, description.classes) if rule.of_class else None]
            keys += [(rule.metric, of_class) for of_class in (occurring if rule.of_class == "*" else named)]
    return list(dict.fromkeys(keys))


def _disparities(
    description: Description, column: str, model: int, groups: dict[str, Figures], reference: str, keys: Sequence[_Key]
) -> Iterator[Disparity]:
    indices = class_indices(description)
    for name, of_class in keys:
        index = None if of_class is None else indices[of_class]
        if not (base := _side(description, groups[reference], name, index)):
            continue
        is_rate = name in _RATES and name != "f1"
        for value, figures in groups.items():
            if value == reference or not (own := _side(description, figures, name, index)):
                continue
            widest = 1 if name in _RATES else figures.metrics[name].widest_difference
            gap = disparity.difference(own[1], base[1], widest)
            judged = own[2] and base[2]
            yield Disparity(
                column,
                value,
                reference,
                description.models[model].name,
                name,
                figure=own[0],
                against=base[0],
                difference=gap.estimate,
                ratio=disparity.ratio(own[1], base[1], is_rate),
                judged=judged,
                of_class=of_class,
                p_value=gap.p_value if judged else None,
            )


def _side(
    description: Description, figures: Figures, name: str, index: int | None
) -> tuple[Estimate, disparity.Side, bool] | None:
    """A group's figure as it is shown and as it is compared, and whether it rests on enough rows."""
    binary = description.task == "binary"
    if name in _RATES and (binary or index is not None):
        rate, amounts = _RATES[name], figures.amounts.at(1 if index is None else index)
        plain = rate.estimate(Counts(*(part[[0, -1]] for part in amounts)))
        if plain.value is None:
            return plain, (plain, Variance(0)), False
        fewest = FEWEST_ROWS if rate.rests_on == "rows" else FEWEST_PER_CLASS
        is_large = bool(at_least(effective_size(rate.rows(amounts)), fewest))
        return rate.estimate(amounts), (plain, rate.variance(amounts)), is_large
    if name not in figures.metrics or (binary and index == 0 and name != "roc_auc"):
        return None
    index, amounts = None if binary else index, figures.sample.confusion.amounts
    is_large = can_judge(amounts, binary, figures.metrics[name].formula)
    is_large &= index is None or bool(at_least(effective_size(amounts.true[:, index]), FEWEST_PER_CLASS))
    plain = figures.unclustered(name, index)
    if plain.value is not None and plain.low is None:
        return None
    return figures.estimate(name, index), (plain, figures.variance(name, index)), is_large


def _judged(found: Sequence[Disparity], binary: bool) -> list[Disparity]:
    """Base rates are a family of their own: that they differ is no finding."""
    judged = list(found)
    for family in (_TESTED, (BASE_RATE,)):
        tested = {
            at: each.p_value
            for at, each in enumerate(found)
            if each.metric in family and each.p_value is not None and (each.of_class is None) == binary
        }
        for at, p_adjusted in zip(tested, holm(list(tested.values())), strict=True):
            low, high = sorted(each.value or 0 for each in (found[at].figure, found[at].against))
            matters = high - low >= _GAP_MATTERS or low < _RATIO_MATTERS * high
            judged[at] = replace(found[at], p_adjusted=p_adjusted, flagged=matters and p_adjusted < ALPHA)
    return judged


def _risks(overall: Figures, groups: dict[str, Figures], scale: UsersScale) -> tuple[RiskCurve, ...]:
    """The share of positives by band of scores. The bands begin at edges that every group's bins have."""
    whole, grid = overall.sample.rankings[0], next(iter(groups.values())).sample.grids[0]
    rows = (whole.positive + whole.negative)[0]
    in_grid = np.bincount(np.searchsorted(grid, whole.lowest, side="right") - 1, rows, len(grid))
    edges = grid[quantile_starts(in_grid, _SCORE_BANDS)]
    band = np.searchsorted(edges, whole.lowest, side="right") - 1
    means = np.bincount(band, rows * whole.lowest) / np.bincount(band, rows)
    curves = []
    for value, figures in list(groups.items())[:_MOST_CURVES]:
        ranked = figures.sample.rankings[0]
        band = np.searchsorted(edges, ranked.lowest, side="right") - 1
        positive, negative = (amounts_by(band, len(edges), side) for side in (ranked.positive, ranked.negative))
        kept = np.flatnonzero(at_least(effective_size(positive + negative), FEWEST_ROWS))
        inflation = rates.CLASS_SHARE.inflation(figures.clustered and figures.clustered.at(1))
        shares = tuple(intervals.proportion(positive[:, at], negative[:, at], inflation=inflation) for at in kept)
        curves += [RiskCurve(value, tuple(map(scale.score, means[kept].tolist())), shares)] if len(kept) > 1 else []
    return tuple(curves) if len(curves) > 1 else ()
