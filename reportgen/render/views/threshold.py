"""Operating points, and the stops of the threshold slider."""

from dataclasses import dataclass, replace

from reportgen.render.text import metric_titles
from reportgen.result.charts import Curves
from reportgen.result.document import Result
from reportgen.result.model import ModelResult, OperatingPoint
from reportgen.wording import count, given_percent, number, percent

_TITLES = {
    "in_use": "In use",
    "best_f1": "F1 peak",
    "youden": "Youden’s J",
    "min_cost": "Least cost",
    "expected_cost": "By expected cost",
    "min_precision": "{precision} ≥ {target}",
    "min_recall": "{recall} ≥ {target}",
    "min_specificity": "Specificity ≥ {target}",
    "budget": "Flag ≤ {target}",
}


@dataclass(frozen=True)
class OperatingRow:
    name: str
    title: str
    point: OperatingPoint
    recommended: bool = False


@dataclass(frozen=True)
class Slider:
    stops: dict[str, list[str]]  # by figure, lowest threshold first; formatted here so that the script does no sums
    start: int
    marks: dict[int, str]  # titles, by stop


def operating_rows(result: Result) -> list[OperatingRow]:
    """Each floor is followed by its safe threshold. The recommended one is marked, or else added."""
    rows, recommended, points = [], recommended_point(result), result.model().operating_points
    for name, title in _TITLES.items():
        # Youden's J takes both errors to weigh alike, so it gives way to real costs.
        if (point := points.get(name)) and not (name == "youden" and "min_cost" in points):
            target = given_percent(point.target or 0)
            rows.append(OperatingRow(name, title.format_map(metric_titles(result) | {"target": target}), point))
            if point.safe and point.threshold is not None:
                rows.append(OperatingRow(f"safe_{name}", f"{rows[-1].title}, safely", point.safe))
    if result.rule and result.rule.kind == "expected-cost" and result.rule.text:
        is_in_use = not result.rule.changes
        return [replace(row, recommended=row.name == "expected_cost") for row in rows[is_in_use:]]
    if not recommended:
        return rows
    # Where several flag the same rows, one that was asked for explains the choice best.
    alike = [row for row in rows if (row.point.tp, row.point.fp) == (recommended.tp, recommended.fp)]
    asked = [row for row in alike if row.name not in ("best_f1", "youden")]
    if not alike:
        return [rows[0], OperatingRow("recommended", "Best for all targets", recommended, recommended=True), *rows[1:]]
    return [replace(row, recommended=row is (asked or alike)[0]) for row in rows]


def recommended_point(result: Result) -> OperatingPoint | None:
    """The one that the report advises, if any. Scores that are no better than chance get no advice."""
    found = result.recommendation
    return found.point if found and found.advice else None


def binary_curves(result: Result, model: ModelResult) -> Curves | None:
    """The positive class's curves, where there are rows on both sides to rank."""
    curves = model.curves.get(result.positive_class) if result.positive_class is not None else None
    return curves if curves and curves.positives and curves.negatives else None


def place_of(curves: Curves, threshold: float) -> int | None:
    """The index of the last threshold on the curves that is as strict as this one. None where no row reaches it."""
    way = -1 if curves.thresholds[0] < curves.thresholds[-1] else 1  # they rise where lower is positive
    reached = sum(way * stop >= way * threshold for stop in curves.thresholds)
    return reached - 1 if reached else None


def slider(result: Result) -> Slider | None:
    model = result.model()
    curves = binary_curves(result, model)
    if curves is None or len(curves.thresholds) < 2:
        return None
    stops = _stops(curves, bool(result.decision and result.decision.costs_given))
    # The slider runs from low scores to high ones.
    order = range(len(curves.thresholds))[:: 1 if model.lower_is_positive else -1]
    place = curves.f1.index(max(curves.f1)) if model.threshold is None else place_of(curves, model.threshold) or 0
    marks: dict[int, str] = {}
    for title, point in (("In use", model.operating_points.get("in_use")), ("Recommended", recommended_point(result))):
        if point and point.threshold is not None and (at := place_of(curves, point.threshold)) is not None:
            if order[at] in marks:
                marks[order[at]] = "In use, as recommended"
            else:
                # The stop flags the same rows, and should read as the rest of the report does.
                stops["threshold"][at] = point.threshold_text or stops["threshold"][at]
                marks[order[at]] = title
    return Slider({name: texts[:: order.step] for name, texts in stops.items()}, order[place], marks)


def _stops(curves: Curves, with_costs: bool) -> dict[str, list[str]]:
    stops = {
        "threshold": list(curves.threshold_texts),
        "tp": [count(tp) for tp in curves.tp],
        "fp": [count(fp) for fp in curves.fp],
        "fn": [count(_rest(curves.positives, tp)) for tp in curves.tp],
        "tn": [count(_rest(curves.negatives, fp)) for fp in curves.fp],
        "selection_rate": [percent(share) for share in curves.flagged_share],
        **{name: [percent(rate) for rate in getattr(curves, name)] for name in ("precision", "recall", "fpr")},
        "f1": [number(f1) for f1 in curves.f1],
    }
    return stops | {"cost": list(map(number, curves.cost_per_row))} if with_costs and curves.cost_per_row else stops


def _rest(total: float, part: float) -> float:
    """Without the dust that subtracting sums of weights leaves."""
    return total - part if total - part > total * 1e-12 else 0
