"""A run's profile, and that of each period of --time."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.analyse import Analysis
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.drift.groups import empty_profile, grouping_of, with_shares
from reportgen.analysis.export.judged import users_scores
from reportgen.analysis.unlabelled import with_stand_in_truth
from reportgen.result.document import Document, Result
from reportgen.result.drift import ColumnProfile, Drift, Profile, worst_first
from reportgen.rows.dataset import Dataset
from reportgen.rows.groups import NumberCounts
from reportgen.rows.histogram import Histogram
from reportgen.rows.predictions import Batch, SliceColumn
from reportgen.stats.profiles import profile_drift
from reportgen.stats.tally import Additive, amounts_by, effective_size, row_amounts

_FEWEST_PERIODS, _MOST_CLASSES = 3, 200


@dataclass(frozen=True)
class _Shares(Additive):
    rows: np.ndarray  # amounts, by period
    weights: dict[tuple[str, str], np.ndarray]  # by part of the profile: by period and group


def profile_of(dataset: Dataset, analysis: Analysis, earlier: Sequence[Profile]) -> tuple[Profile, list[Drift]]:
    """Also the drift in the newest periods, where those lack labels. `earlier` is oldest first."""
    timed = next((each for each in dataset.encoding.groupings if each and each.column.calendar), None)
    recent = _recent_periods(analysis.result, timed.column) if timed else []
    others = dataset.beside("unlabelled") if recent else None
    empty = _empty_profile([dataset, *filter(None, [others])], analysis.result, earlier)
    groupings = {each.column: grouping_of(each) for each in empty.columns if not each.shares}
    groupings |= {timed.column.name: timed} if timed else {}

    def counted(rows: Dataset) -> _Shares:
        grouped = rows.grouped(groupings)
        return with_stand_in_truth(grouped).reduce(
            partial(_count, analysis.plan, analysis.candidate, empty, grouped.description.slice_columns)
        )

    judged, clusters = counted(dataset), dataset.description.input.clusters
    profile = _filled(empty, judged, slice(None), clusters)
    if not timed or not recent:
        return profile, []
    every = judged + counted(others) if others else judged
    before = [_filled(empty, every, [at], clusters) for at in range(recent[0]) if every.rows[0, at]]
    return profile, _worst_period(empty, every, before, {at: timed.column.values[at] for at in recent}, clusters)


def _recent_periods(result: Document, column: SliceColumn) -> list[int]:
    """Those at the end that lack labels; without any labels, the last."""
    assert column.calendar
    end = start = len(column.calendar.unlabelled)
    periods = result.timeline.periods if isinstance(result, Result) and result.timeline else ()
    while periods and start and (periods[start - 1].incomplete or not periods[start - 1].rows):
        start -= 1
    start -= not periods
    return list(range(start, end)) if start and end >= _FEWEST_PERIODS else []


def _worst_period(
    empty: Profile, counted: _Shares, before: Sequence[Profile], recent: Mapping[int, str], clusters: int | None
) -> list[Drift]:
    """For each column, the latest period in which it has changed, or else the last one."""
    found: dict[tuple[str, str], Drift] = {}
    for at, name in recent.items():
        if not (counted.rows[0, at] and before):
            continue
        for each in profile_drift(_filled(empty, counted, [at], clusters), lambda *_: before, len(recent)):
            if each.change or not ((known := found.get((each.of, each.column))) and known.change):
                found[each.of, each.column] = replace(each, period=name)
    return worst_first(found.values())


def _empty_profile(subsets: Sequence[Dataset], result: Document, earlier: Sequence[Profile]) -> Profile:
    def known(of: str, name: str) -> ColumnProfile | None:
        return next((part for each in reversed(earlier) if (part := each.part(of, name))), None)

    dataset, columns = subsets[0], []
    clusters = result.input.columns.get("cluster", ())
    for at, slicing in enumerate(dataset.encoding.reading.slices):
        name, seen = slicing.field.column, [each.surveys[each.subset].slices[at] for each in subsets]
        is_listed = dataset.encoding.groupings[at] or known("column", name)
        if slicing.advances or name in clusters or not is_listed:
            continue
        total = None if None in seen else reduce(operator.add, seen)
        own = empty_profile(name, total, known("column", name), named=slicing.named)
        # With too many values to count, all of them are rare ones.
        columns.append(replace(own, shares=(1.0, *[0.0] * (len(own.values) + 1))) if total is None else own)
    if result.task == "multilabel":
        return Profile(0, tuple(columns))
    scores = predictions = None
    if own_scores := result.model().scores:
        rows = np.diff(own_scores.cumulative, prepend=0) * result.input.rows
        spread = NumberCounts(Histogram.of(np.array(own_scores.quantiles), rows), None)
        scores = empty_profile("scores", spread, known("scores", "scores"))
    if result.positive_class is None:
        predictions = ColumnProfile("predictions", (), values=result.classes[:_MOST_CLASSES])
    elif "selection_rate" in result.model().metrics:
        predictions = ColumnProfile("predictions", (), values=(result.positive_class,))
    return Profile(0, tuple(columns), scores, predictions)


def _count(plan: Plan, model: int, empty: Profile, columns: Sequence[SliceColumn], batch: Batch) -> _Shares:
    rows, size = row_amounts(batch.weight, batch.count), len(batch.positions)
    periods, count = np.zeros(size, np.intp), 1
    groups = {}
    for column, codes in zip(columns, batch.groups, strict=True):
        if column.calendar:
            periods, count = codes, len(column.values)
        else:
            groups["column", column.name] = codes, len(column.values)
    if empty.scores or empty.predictions:
        answers = plan.models[model].rule.answers(plan.description, batch)
    if empty.scores:
        grouping = grouping_of(empty.scores)
        groups["scores", "scores"] = (
            grouping.indices(users_scores(answers, plan.models[model].info)),
            len(grouping.column.values),
        )
    if empty.predictions:
        named = len(empty.predictions.values)
        codes = (
            answers.predicted
            if answers.task == "binary"
            else np.where(answers.predicted < named, answers.predicted + 1, 0)
        )
        groups["predictions", "predictions"] = codes.astype(np.intp), named + 2
    weights = None if rows is None else rows[0]
    by_period = {
        part: np.bincount(periods * width + codes if count > 1 else codes, weights, count * width).reshape(count, width)
        for part, (codes, width) in groups.items()
    }
    return _Shares(amounts_by(periods, count, rows), by_period)


def _filled(empty: Profile, counted: _Shares, periods: slice | list[int], clusters: int | None) -> Profile:
    """Rows of one cluster may well share their columns' values, so they are worth no more than one."""

    def filled(of: str, part: ColumnProfile) -> ColumnProfile:
        return part if part.shares else with_shares(part, counted.weights[of, part.column][periods].sum(axis=0))

    size = min(float(effective_size(counted.rows[:, periods].sum(axis=1))), clusters or np.inf)
    scores, predictions = (part and filled(part.column, part) for part in (empty.scores, empty.predictions))
    return Profile(round(size, 6), tuple(filled("column", each) for each in empty.columns), scores, predictions)
