"""The Result's slices: each group's figures, with its tests."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import NormalDist

from msgspec.structs import replace

from reportgen.analysis.confusion_views import DENSE_CLASSES
from reportgen.analysis.figures import slice_figures
from reportgen.analysis.model_result import Counted, class_indices
from reportgen.analysis.outcomes import Tallies
from reportgen.analysis.plan import Plan
from reportgen.analysis.slice_pairs import Sliced, regressions
from reportgen.analysis.slice_tests import can_judge, decision_metric, judge, weaknesses
from reportgen.data.predictions import Description, Predictions
from reportgen.result.breakdown import Gap, Slice, SliceScan
from reportgen.stats import intervals


def slice_models(
    predictions: Predictions, plan: Plan, tallies: Tallies, models: Sequence[Counted], has_reference: bool
) -> tuple[Slice, ...]:
    sliced = [_figures_by_group(plan.description, tallies, model) for model in models]
    slices = [_slices(plan.description, tallies, *pair) for pair in zip(models, sliced, strict=True)]
    if has_reference and slices[-1]:
        overall = models[0].figures, models[-1].figures
        tests = judge(regressions(predictions, plan, overall, sliced[0], sliced[-1]))
        slices[-1] = [replace(each, regression=test) for each, test in zip(slices[-1], tests, strict=True)]
    return tuple(each for of_model in slices for each in of_model)


def _figures_by_group(description: Description, tallies: Tallies, model: Counted) -> Sliced:
    return [
        {
            group: slice_figures(description, model.plan, measures, outcomes, group)
            for group in range(len(rows))
            if measures and outcomes and rows[group].any()
        }
        for measures, outcomes, rows in zip(model.plan.slices, model.tally.slices, tallies.group_rows, strict=True)
    ]


def _slices(description: Description, tallies: Tallies, model: Counted, sliced: Sliced) -> list[Slice]:
    binary = description.task == "binary"
    slices, evidence = [], []
    for column, groups, outcomes, rows in zip(
        description.slice_columns, sliced, model.tally.slices, tallies.group_rows, strict=True
    ):
        bins = outcomes.bins[0] if binary and outcomes and outcomes.bins else None
        evidence += weaknesses(groups, bins, model.figures.confusion.amounts, binary)
        classes = class_indices(description) if column.named and len(description.classes) <= DENSE_CLASSES else {}
        for group, figures in groups.items():
            amounts = figures.confusion.amounts
            slices.append(
                Slice(
                    column=column.name,
                    value=column.values[group],
                    rows=round(rows[group].sum()),
                    model=model.plan.info.name,
                    metrics=figures.estimates(model.design_effects),
                    judged=can_judge(amounts, binary),
                    positives=round(rows[group, 1]) if binary else None,
                    selection_rate=intervals.proportion(*amounts.predicted.T[::-1]) if binary else None,
                    per_class={name: figures.class_result(index) for name, index in classes.items()},
                )
            )
    return [replace(each, weakness=test) for each, test in zip(slices, judge(evidence), strict=True)]


def slice_scan(description: Description, slices: Sequence[Slice], candidate: Counted) -> SliceScan | None:
    own = [each for each in slices if each.model == candidate.plan.info.name]
    if not own:
        return None
    binary = description.task == "binary"
    named = tuple(column.name for column in description.slice_columns if column.named)
    ranks = binary and candidate.figures.rankings
    return SliceScan(
        metric="roc_auc" if ranks else decision_metric(candidate.figures.confusion, binary),
        named=named,
        scanned=tuple(column.name for column in description.slice_columns if not column.named),
        groups=len(own),
        groups_judged=sum(each.judged for each in own),
        gaps=tuple(_gaps([each for each in slices if binary and each.judged and each.column in named])),
    )


def _gaps(slices: Sequence[Slice]) -> Iterator[Gap]:
    for (model, column), members in groupby(slices, lambda each: (each.model, each.column)):
        groups = list(members)
        pairs = len(groups) * (len(groups) - 1) // 2
        for metric in ("selection_rate", "recall", "fpr") if pairs else ():
            figures = {each.value: each.metrics.get(metric, each.selection_rate) for each in groups}
            (lowest, low), *_, (highest, high) = sorted(
                ((name, figure) for name, figure in figures.items() if figure), key=lambda item: item[1].value or 0
            )
            gap = intervals.difference(high, low, 0, "")
            widening = NormalDist().inv_cdf(1 - 0.025 / pairs) / intervals.Z
            value, (down, up) = gap.value or 0, intervals.reaches(gap)
            bounds = value - down * widening, value + up * widening
            yield Gap(column, model, metric, highest, lowest, intervals.estimate(value, *bounds, _GAP_METHOD, (-1, 1)))


_GAP_METHOD = "Newcombe, Bonferroni over pairs of groups"
