"""How the candidate stands, in terms that the findings and the verdict share, so that they cannot disagree."""

import math
from collections.abc import Sequence
from typing import Literal, TypeVar

from reportgen.result.base import Estimate, SliceTest
from reportgen.result.breakdown import Comparison, Slice
from reportgen.result.dataset import Concern
from reportgen.result.document import Document, Result
from reportgen.result.model import ModelResult
from reportgen.result.review import KeyFigure
from reportgen.result.rules import Abstention
from reportgen.review import levels
from reportgen.stats.intervals import implied_size, simultaneous, wilson
from reportgen.stats.metrics.catalogue import BUILT_IN

T = TypeVar("T")
# With one of these findings, the others about predictions are only its effects.
BROKEN = ("one-class", "reversed-scores", "constant-scores", "mismatched-predictions")
_NO_AUC = Estimate.undefined("there are no scores")
_OF_SCORES = {each.name for each in BUILT_IN if each.scales}


def exceeds(value: float | None, limit: float) -> bool:
    """An undefined figure is neither above nor below anything."""
    return value is not None and value > limit


def reaches(value: float | None, limit: float) -> bool:
    return value is not None and value >= limit


def is_under(value: float | None, limit: float) -> bool:
    return value is not None and value < limit


def defined(value: float | None) -> float:
    """A figure that exists wherever this is asked, such as an accuracy, or the value behind a flag."""
    assert value is not None
    return value


def key_figure(result: Result, metric: str, against: float | None = None, model: str | None = None) -> KeyFigure:
    return KeyFigure(metric, observed=result.model(model).metrics[metric].value, against=against)


def tested_figure(test: SliceTest, part: Slice | str) -> KeyFigure:
    """Of a group of rows, or of a class."""
    column, value = (part.column, part.value) if isinstance(part, Slice) else (None, part)
    return KeyFigure(test.metric, column, value, observed=test.value, against=test.against)


def occurring(result: Result) -> list[str]:
    """The classes in the truth, smallest first."""
    balance = result.class_balance
    return sorted((name for name in balance if balance[name].support), key=lambda name: balance[name].support)


def has_one_class(result: Result) -> bool:
    return result.task != "multilabel" and len(occurring(result)) == 1


def is_imbalanced(result: Result) -> bool:
    sizes = [result.class_balance[name].support for name in occurring(result)]
    return result.task != "multilabel" and len(sizes) > 1 and sizes[-1] >= levels.IMBALANCE * sizes[0]


def has_costs(result: Result) -> bool:
    return bool(result.decision and result.decision.costs_given)


def prevalence(result: Result) -> float | None:
    return result.decision.prevalence if result.decision else None


def has_validation_rows(result: Result) -> bool:
    return bool(result.decision and result.decision.validation_rows)


def has_aim(result: Result) -> bool:
    """Whether costs, a floor or a budget say what a threshold is for."""
    return has_costs(result) or any(point.target for point in result.model().operating_points.values())


def needs_threshold(metric: str) -> bool:
    return metric not in _OF_SCORES


def ignores_threshold(result: Result) -> bool:
    """Whether the review is of the scores alone: nobody chose a threshold, and nothing that was asked for needs one."""
    is_gated = result.recommendation and result.recommendation.gates
    is_asked = has_aim(result) or is_gated or any(map(needs_threshold, result.headline_metrics))
    return result.model().decided_by in ("default", "f1-peak") and not is_asked


def has_finding(result: Result, *codes: str) -> bool:
    """Whether one of these is raised about the candidate."""
    return any(each.code in codes and each.model == result.candidate for each in result.findings)


def misses_its_accuracy(found: Abstention) -> bool:
    """Whether the rows that it answers are less often right than was asked: clearly so, if other rows vouch for it."""
    return is_under(found.accuracy.value if found.is_given else found.safe_accuracy.high, found.target)


def concern(result: Document, kind: Concern) -> str | None:
    """What fitting did or met of that kind, in words."""
    steps = result.dataset.protocol.steps if result.dataset else ()
    return next((step.text for step in steps if step.concern == kind), None)


def versus_reference(result: Result, metric: str) -> Comparison | None:
    wanted = result.reference, result.candidate, metric
    return next((each for each in result.comparisons if (each.reference, each.candidate, each.metric) == wanted), None)


def flagged_slices(
    result: Result, kind: Literal["weakness", "regression", "shift"]
) -> list[tuple[Slice, SliceTest]] | None:
    """The candidate's, with the widest gap first; None where none could be tested."""
    return _flagged([(each, getattr(each, kind)) for each in result.slices if each.model == result.candidate])


def is_past(result: Result, group: Slice) -> bool:
    """Whether it is a weak period after which the model has done as usual again."""
    timeline = result.timeline
    if not timeline or group.column != timeline.column or decline_behind(result, group):
        return False
    weak = {each.value for each, _ in flagged_slices(result, "weakness") or () if each.column == timeline.column}
    periods = [each.value for each in timeline.periods if not each.incomplete]
    return group.value in periods[:-1] and periods[-1] not in weak


def decline_behind(result: Result, group: Slice) -> str | None:
    """The finding that says more than that a late period is off."""
    timeline = result.timeline
    if not timeline or group.column != timeline.column or not any(each.flagged for each in timeline.courses):
        return None
    late = timeline.periods[(len(timeline.periods) + 1) // 2 :]
    return "worsens-over-time" if any(each.value == group.value for each in late) else None


def regressed_classes(result: Result) -> list[tuple[str, SliceTest]] | None:
    """The large gaps first, by their rows: a class that loses its rows also costs a small one its precision."""

    def weight(found: tuple[str, SliceTest]) -> tuple[bool, float]:
        gap = abs(found[1].value - found[1].against)
        return gap >= levels.LARGE_GAP, gap * result.class_balance[found[0]].support

    flagged = _flagged([(name, each.regression) for name, each in result.model().per_class.items()])
    return flagged and sorted(flagged, key=weight, reverse=True)


def _flagged(parts: Sequence[tuple[T, SliceTest | None]]) -> list[tuple[T, SliceTest]] | None:
    tested = [(part, test) for part, test in parts if test]
    flagged = sorted(
        (each for each in tested if each[1].flagged), key=lambda each: -abs(each[1].value - each[1].against)
    )
    return flagged if tested else None


def missed_targets(result: Result, *, clearly: bool = True) -> dict[str, float]:
    """Those that the recommended threshold keeps on the validation rows and misses on the test rows, and its figure."""
    found = result.recommendation
    if not found or not (point := found.point) or not has_validation_rows(result) or point.fpr.value is None:
        return {}
    there = point.restated or point
    flagged = defined(there.flagged_share)
    rows = result.input.clusters or result.input.effective_rows or result.input.rows
    # Each with the end of its interval that is kindest to it.
    figures = {
        "min_recall": (point.recall.value, point.recall.high),
        "min_precision": (there.precision.value, there.precision.high),
        "min_specificity": (1 - point.fpr.value, 1 - defined(point.fpr.low)),
        "budget": (flagged, wilson(flagged, rows)[0]),
    }
    missed = {}
    for name in found.floors:
        (value, kindest), target = figures[name], defined(result.model().operating_points[name].target)
        side = -1 if name == "budget" else 1
        if all(end is not None and side * (target - end) > 1e-9 for end in (kindest if clearly else value, value)):
            missed[name] = defined(value)
    return missed


def auc_of(model: ModelResult) -> Estimate:
    return model.metrics.get("roc_auc", _NO_AUC)


def agreement_of(model: ModelResult) -> str:
    """The metric of its labels that is 0 for guessing, and below where they are reversed."""
    return "quadratic_kappa" if "quadratic_kappa" in model.metrics else "mcc"


def shows_skill(model: ModelResult) -> bool:
    return exceeds(auc_of(model).low, 0.5) or exceeds(model.metrics[agreement_of(model)].low, 0)


def shows_order(result: Result) -> bool:
    """With ordered classes, a model that is often a step off may still follow the order well."""
    kappa = result.model().metrics.get("quadratic_kappa")
    return bool(kappa and exceeds(kappa.low, levels.CLEAR_SKILL))


def ranks_well(result: Result) -> bool:
    auc = auc_of(result.model())
    is_usable = reaches(auc.value, levels.USABLE_AUC) and exceeds(auc.low, levels.USABLE_AUC_LOW)
    return result.task != "multiclass" and is_usable


def tells_classes_apart(result: Result) -> bool:
    """By balanced accuracy, which credits the rare classes that accuracy overlooks."""
    chance = result.baseline.no_skill.get("balanced_accuracy", 1)
    return exceeds(result.model().metrics["balanced_accuracy"].low, chance + levels.CLEAR_SKILL * (1 - chance))


def has_tiny_class(result: Result) -> bool:
    """Of two classes. Normal intervals and tests cannot be trusted then."""
    return result.task == "binary" and min(each.rows for each in result.class_balance.values()) < levels.VERY_FEW_ROWS


def is_wide(figure: Estimate) -> bool:
    return figure.low is not None and exceeds(figure.high, figure.low + levels.WIDE_INTERVAL)


def is_ranking_unsettled(result: Result) -> bool:
    return result.task == "binary" and is_wide(auc_of(result.model()))


def is_lead_unsettled(result: Result) -> bool:
    """Well ahead of guessing, on too few rows to be sure."""
    test = result.model().baseline_test
    return not test.beaten and reaches(test.difference.value, levels.LEAD_OVER_GUESSING)


def taken_for_another(result: Result, model: ModelResult) -> dict[tuple[str, str], float]:
    """By true and predicted class, the share of the true one's rows, where that is clearly large."""
    names, found = result.classes, {}
    dense = ((true, said, rows) for true, row in enumerate(model.confusion or ()) for said, rows in enumerate(row))
    for true, said, rows in model.confusion_cells or dense:
        own = model.per_class[names[true]]
        if true == said or not rows or names[said] == result.input.no_answer_class:
            continue
        if (share := min(rows / own.support, 1)) >= levels.TAKEN_FOR_ANOTHER:
            size = implied_size(own.recall)
            if size >= levels.VERY_FEW_ROWS and wilson(share, size)[0] >= levels.TAKEN_FOR_ANOTHER_LOW:
                found[names[true], names[said]] = share
    return found


def lags_guessing(result: Result) -> bool:
    """Whether its predictions are far less accurate than the majority's."""
    lead = result.model().baseline_test.difference
    return is_under(lead.value, -levels.LAG_BEHIND_GUESSING) and is_under(lead.high, 0)


def lags_where_it_counts(result: Result) -> bool:
    """Whoever chose headline figures without accuracy does not go by it."""
    is_left_out = "headline" in result.provenance.options and "accuracy" not in result.headline_metrics
    return lags_guessing(result) and not is_left_out


def ceiling(figure: Estimate, among: int) -> float:
    """The upper end of an interval, widened because among many classes some look bad by chance."""
    high = simultaneous(figure, among).high
    return math.inf if high is None else high
