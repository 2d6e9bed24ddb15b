"""The Result's slices: each group's figures, with its tests."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures, Group
from reportgen.analysis.groups.crossed_cells import judge_cells
from reportgen.analysis.groups.peers import Peers
from reportgen.analysis.groups.pooling import pooling
from reportgen.analysis.groups.screen import Screen
from reportgen.analysis.performance.classes import class_results, with_changes
from reportgen.result.breakdown import Gap, Slice, SliceScan
from reportgen.stats import calibration, intervals
from reportgen.stats.calibration_tests import departures
from reportgen.stats.groups import judge

_SHIFT_ALPHA = 0.005


def slices_of(figures: Figures, candidate: int, screen: Screen) -> tuple[list[Slice], SliceScan | None]:
    columns = [
        [Peers(figures, model, column) for column, metrics in enumerate(plan.slices) if metrics]
        for model, plan in enumerate(figures.plan.models)
    ]
    slices = []
    for model, own in enumerate(columns):
        crossed = [peers for peers in own if peers.slice_column.is_found_pair]
        slices += _tested(figures, model, [peers for peers in own if peers not in crossed])
        for group, weakness, back in judge_cells(crossed, screen.cells):
            slices.append(replace(_slice(figures, model, group), weakness=weakness, regression=back))
    return slices, _scan(figures, slices, columns[candidate], screen) if slices else None


def _tested(figures: Figures, model: int, columns: Sequence[Peers]) -> list[Slice]:
    """Each kind of test is one family, over all of a model's groups."""
    members = [(peers, at) for peers in columns for at in range(len(peers.groups))]
    weak = judge([peers.weakness(at, peers.others(at)) for peers, at in members])
    shifted = judge([peers.shift(at, peers.others(at)) for peers, at in members], alpha=_SHIFT_ALPHA)
    steps_back = judge([peers.regressions(at) for peers, at in members])
    slices = [_slice(figures, model, peers.groups[at]) for peers, at in members]
    calibrated = {
        index: peers.estimates[at]
        for index, (peers, at) in enumerate(members)
        if "oe_ratio" in peers.estimates[at].metrics and slices[index].rows >= calibration.FEWEST_ROWS
    }
    off = dict(zip(calibrated, departures(list(calibrated.values())), strict=True))
    return [
        replace(each, weakness=weak[at], regression=steps_back[at], shift=shifted[at], departures=off.get(at, ()))
        for at, each in enumerate(slices)
    ]


def _slice(figures: Figures, model: int, group: Group) -> Slice:
    plan, own, columns = figures.plan, figures.of(model, group), figures.description.slice_columns
    column, rows = columns[group.column], figures.tallies.group_rows[group.column][group.codes[0]]
    metrics, is_in_full = own.of_metrics(), plan.is_in_full(group.column)
    per_class, differences = class_results(figures, model, group) if is_in_full and plan.is_dense else {}, {}
    if plan.pair and plan.pair[1] == model and is_in_full:
        differences = {name: each.estimate for name in metrics if (each := figures.change(name, group))}
        per_class = with_changes(figures, per_class, group)
    parts = [columns[at] for at in column.parts]
    codes = np.unravel_index(group.codes[0], [len(each.values) for each in parts]) if parts else ()
    return Slice(
        column=column.name,
        value=column.values[group.codes[0]],
        rows=round(rows.sum()),
        model=plan.models[model].info.name,
        metrics=metrics,
        judged=own.can_judge(),
        positives=round(rows[1]) if plan.description.task == "binary" else None,
        selection_rate=metrics.get("selection_rate"),
        per_class=per_class,
        differences=differences,
        parts=tuple((each.name, each.values[code]) for each, code in zip(parts, codes, strict=True)),
    )


def _scan(figures: Figures, slices: Sequence[Slice], peers: Sequence[Peers], screen: Screen) -> SliceScan:
    """`peers` are the candidate's."""
    columns, found_pairs = figures.description.slice_columns, sorted(each.name for each in screen.suspects)
    single = [each for each in peers if not each.slice_column.is_found_pair]
    return SliceScan(
        metric=next(name for name in figures.plan.tested_metrics if name in single[0].estimates[0].metrics),
        named=tuple(each.name for each in columns if each.named),
        scanned=tuple(each.name for each in columns if not (each.named or each.parts)),
        groups=sum(len(each.groups) for each in single),
        groups_judged=sum(int(each.judged.sum()) for each in single),
        gaps=tuple(_gaps(figures, slices)),
        pooling=tuple(filter(None, (pooling(each, len(peers)) for each in peers))),
        pairs=screen.pairs,
        pairs_left_out=screen.left_out,
        cells_judged=screen.cells,
        found_pairs=tuple(found_pairs),
    )


def _gaps(figures: Figures, slices: Sequence[Slice]) -> Iterator[Gap]:
    # Fairness and time have their own comparisons.
    plain = {own.name for own in figures.description.slice_columns if own.named and not (own.fairness or own.calendar)}
    for (model, column), members in groupby(slices, lambda each: (each.model, each.column)):
        groups = [each for each in members if each.judged and each.selection_rate and column in plain]
        pairs = len(groups) * (len(groups) - 1) // 2
        for metric in ("selection_rate", "recall", "fpr") if pairs else ():
            lowest, *_, highest = sorted(groups, key=lambda each: each.metrics[metric].value or 0)
            gap = intervals.difference(highest.metrics[metric], lowest.metrics[metric], 0, "")
            widened = intervals.simultaneous(gap, pairs, "Newcombe, Bonferroni over pairs of groups", (-1, 1))
            yield Gap(column, model, metric, highest.value, lowest.value, widened)
