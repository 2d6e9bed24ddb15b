"""The Result's slices: each group's figures, with its tests."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from reportgen.analysis.class_results import class_indices, class_result, with_differences
from reportgen.analysis.confusion_views import DENSE_CLASSES
from reportgen.analysis.outcomes import Tallies
from reportgen.analysis.pair_tests import Column, judge_cells
from reportgen.analysis.pairs import Screen
from reportgen.analysis.plan import Plan
from reportgen.analysis.pooling import pooling
from reportgen.analysis.samples import Place
from reportgen.analysis.slice_tests import Peers, can_judge, decision_metric, regressions
from reportgen.result.breakdown import Gap, Pooling, Slice, SliceScan
from reportgen.rows.predictions import Description
from reportgen.stats import intervals
from reportgen.stats.figures import Subset
from reportgen.stats.groups import judge

_SHIFT_ALPHA = 0.005


def slices_of(
    plan: Plan, tallies: Tallies, subsets: dict[Place, Subset], candidate: int, screen: Screen
) -> tuple[tuple[Slice, ...], SliceScan | None]:
    description = plan.description
    columns = [list(_columns(plan, tallies, subsets, model)) for model in range(len(plan.models))]
    slices = [each for at, own in enumerate(columns) for each in _slices(plan, tallies, subsets, at, own, screen.cells)]
    within = [
        pooling(description.slice_columns[own[0][0]], peers, len(columns[candidate]))
        for own, peers in columns[candidate]
    ]
    scan = _scan(description, slices, description.models[candidate].name, list(filter(None, within)), screen)
    return tuple(slices), scan


def _columns(plan: Plan, tallies: Tallies, subsets: dict[Place, Subset], model: int) -> Iterator[Column]:
    places = [place for place, subset in subsets.items() if place and subset.models[model]]
    for column, members in groupby(places, lambda place: place[0]):
        own, outcomes, bins = list(members), tallies.models[model].slices[column], None
        if plan.description.task == "binary" and outcomes and outcomes.bins:
            bins = outcomes.bins[0][0, [group for _, group in own]]
        yield own, Peers(plan.description, [subsets[place].of(model) for place in own], bins)


def _slices(
    plan: Plan, tallies: Tallies, subsets: dict[Place, Subset], model: int, columns: Sequence[Column], tried: int
) -> list[Slice]:
    """`tried` is the number of cells that the scan of pairs looked at."""
    description, pair = plan.description, plan.pair if plan.pair and plan.pair[1] == model else None
    places, crossed, weak, shifted = [], [], [], []
    for own, peers in columns:
        if description.slice_columns[own[0][0]].is_found_pair:
            crossed.append((own, peers))
            continue
        places += own
        for at in range(len(own)):
            weak.append([found] if (found := peers.weakness(at, peers.others(at))) else [])
            shifted.append([found] if (found := peers.shift(at, peers.others(at))) else [])
    steps_back = [regressions(description, subsets[place], [[subsets[None]]], pair) if pair else [] for place in places]
    tests = zip(judge(weak), judge(steps_back), judge(shifted, alpha=_SHIFT_ALPHA), strict=True)
    return [
        replace(_slice(plan, tallies, place, subsets[place], model), weakness=weakness, regression=back, shift=shift)
        for place, (weakness, back, shift) in [
            *zip(places, tests, strict=True),
            *judge_cells(description, subsets, crossed, pair, tried),
        ]
    ]


def _slice(plan: Plan, tallies: Tallies, place: tuple[int, int], subset: Subset, model: int) -> Slice:
    description, figures = plan.description, subset.of(model)
    column, rows = description.slice_columns[place[0]], tallies.group_rows[place[0]][place[1]]
    binary, metrics = description.task == "binary", figures.estimates()
    has_classes = column.named and len(description.classes) <= DENSE_CLASSES
    per_class = {name: class_result(figures, at) for name, at in class_indices(description).items() if has_classes}
    differences = {}
    if plan.pair and plan.pair[1] == model and column.named:
        differences = {name: each.estimate for name in metrics if (each := subset.difference(*plan.pair, name))}
        per_class = per_class and with_differences(per_class, description, subset, plan.pair, test=False)
    return Slice(
        column=column.name,
        value=column.values[place[1]],
        rows=round(rows.sum()),
        model=plan.models[model].info.name,
        metrics=metrics,
        judged=can_judge(figures.sample.confusion.amounts, binary),
        positives=round(rows[1]) if binary else None,
        selection_rate=metrics.get("selection_rate"),
        per_class=per_class,
        differences=differences,
    )


def _scan(
    description: Description, slices: Sequence[Slice], candidate: str, within: Sequence[Pooling], screen: Screen
) -> SliceScan | None:
    found_pairs = {column.name for column in description.slice_columns if column.is_found_pair}
    own = [each for each in slices if each.model == candidate and each.column not in found_pairs]
    if not own:
        return None
    binary = description.task == "binary"
    named = tuple(column.name for column in description.slice_columns if column.named)
    # Fairness and time have their own comparisons.
    plain = {each.name for each in description.slice_columns if each.named and not (each.fairness or each.calendar)}
    return SliceScan(
        metric="roc_auc" if binary and "roc_auc" in own[0].metrics else decision_metric(description),
        named=named,
        scanned=tuple(column.name for column in description.slice_columns if not (column.named or column.parts)),
        groups=len(own),
        groups_judged=sum(each.judged for each in own),
        gaps=tuple(_gaps([each for each in slices if binary and each.judged and each.column in plain])),
        pooling=tuple(within),
        pairs=screen.pairs,
        pairs_left_out=screen.left_out,
        cells_judged=screen.cells,
        found_pairs=tuple(sorted(found_pairs)),
    )


def _gaps(slices: Sequence[Slice]) -> Iterator[Gap]:
    for (model, column), members in groupby(slices, lambda each: (each.model, each.column)):
        groups = list(members)
        pairs = len(groups) * (len(groups) - 1) // 2
        for metric in ("selection_rate", "recall", "fpr") if pairs else ():
            lowest, *_, highest = sorted(groups, key=lambda each: each.metrics[metric].value or 0)
            gap = intervals.difference(highest.metrics[metric], lowest.metrics[metric], 0, "")
            widened = intervals.simultaneous(gap, pairs, "Newcombe, Bonferroni over pairs of groups", (-1, 1))
            yield Gap(column, model, metric, highest.value, lowest.value, widened)
