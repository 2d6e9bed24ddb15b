"""Every chart of a report. A new one is a Drawing that its section's function returns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.render.charts import intervals
from reportgen.render.charts.calibration import calibration_charts
from reportgen.render.charts.canvas import Drawing, house_style
from reportgen.render.charts.confusion import confusion_charts
from reportgen.render.charts.cost import cost_charts
from reportgen.render.charts.dataset import Panels, dataset_charts
from reportgen.render.charts.drift import drift_charts
from reportgen.render.charts.fairness import fairness_charts, leading_fairness_charts
from reportgen.render.charts.many_classes import many_class_charts
from reportgen.render.charts.one_vs_rest import class_ranking_charts, class_threshold_charts, shared_class_charts
from reportgen.render.charts.ranking import ranking_charts
from reportgen.render.charts.spread import spread_charts
from reportgen.render.charts.standalone import as_figure
from reportgen.render.charts.svg import Chart, as_chart
from reportgen.render.charts.threshold import net_benefit_charts, threshold_charts
from reportgen.render.charts.timeline import leading_timeline_charts, timeline_charts
from reportgen.render.charts.trend import leading_trend_charts, trend_charts
from reportgen.render.views.evidence import evidence
from reportgen.result.document import Document, Result

Draw = Callable[[Any], list[Drawing]]

# Drawn only for the summary or on request: the sections show the same as tables or smaller, or have no need of it.
_ON_REQUEST: dict[str, Draw] = {
    "confusion": confusion_charts,
    "cost": cost_charts,
    "net_benefit": net_benefit_charts,
    "differences": intervals.difference_charts,
    "models": intervals.model_charts,
    "class_differences": intervals.class_difference_charts,
    "slices": intervals.slice_charts,
    "fairness": leading_fairness_charts,
    "time": leading_timeline_charts,
    "trend": leading_trend_charts,
}


def _sections(result: Document) -> dict[str, Draw]:
    if not isinstance(result, Result):
        return {"drift": drift_charts, "trend": trend_charts}
    return {
        "ranking": ranking_charts if result.task == "binary" else class_ranking_charts,
        "threshold": threshold_charts if result.task == "binary" else class_threshold_charts,
        "calibration": calibration_charts,
        "classes": many_class_charts,
        "comparison": shared_class_charts,
        "fairness": fairness_charts,
        "timeline": timeline_charts,
        "trend": trend_charts,
        "drift": drift_charts,
        "spread": spread_charts,
    }


def draw_charts(result: Document) -> dict[str, Any]:
    """The templates' `charts`: a list for each section, the dataset's panels, and the summary's chart or None."""
    with house_style():
        drawn = {section: draw(result) for section, draw in _sections(result).items()}
        charts: dict[str, Any] = {section: _as_charts(drawings, section) for section, drawings in drawn.items()}
        if not isinstance(result, Result):
            return charts | {"verdict": _without_labels(result, charts)}
        charts["dataset"] = {
            name: replace(panels, charts=_as_charts(panels.charts, name))
            for name, panels in dataset_charts(result).items()
        }
        shown = _first_of(evidence(result).charts, result, [one for each in drawn.values() for one in each])
        return charts | {"verdict": shown and as_chart(shown, "verdict")}


def _without_labels(result: Document, charts: dict[str, list[Any]]) -> Any:
    """The chart for the first page. The volume's comes first among the runs' where it has changed."""
    is_over_runs = result.verdict.rests_on == "volume-shift" or (
        result.verdict.rests_on == "score-drift"
        and result.task == "binary"
        and not result.against
        and not result.recent_drift
    )
    return next(iter(charts["trend"] * is_over_runs + charts["drift"]), None)


def as_images(charts: Any) -> Any:
    """What `draw_charts` gave, as the PDF takes it."""
    if isinstance(charts, Chart):
        return replace(charts, inline=False)
    if isinstance(charts, Panels):
        return replace(charts, charts=as_images(charts.charts))
    if isinstance(charts, dict):
        return {name: as_images(part) for name, part in charts.items()}
    return charts and [as_images(chart) for chart in charts]


def draw_figure(result: Document, name: str) -> Figure:
    with house_style():
        names: dict[str, None] = {}
        for drawing in _drawings(result):
            if drawing.name == name:
                return as_figure(drawing)
            names[drawing.name] = None
    raise ReportgenError(
        f"This report has no chart '{name}'.{did_you_mean(name, names)} Its charts are: {', '.join(names) or 'none'}."
    )


def _as_charts(drawings: list[Drawing], group: str) -> list[Any]:
    return [as_chart(drawing, f"{group}-{place}") for place, drawing in enumerate(drawings)]


def _first_of(names: tuple[str, ...], result: Result, drawn: list[Drawing]) -> Drawing | None:
    for name in names:
        for drawing in _ON_REQUEST[name](result) if name in _ON_REQUEST else drawn:
            if drawing.name == name:
                return drawing
    return None


def _drawings(result: Document) -> Iterator[Drawing]:
    on_request = _ON_REQUEST.values() if isinstance(result, Result) else ()
    for draw in (*on_request, *_sections(result).values()):
        yield from draw(result)
    for panels in dataset_charts(result).values():
        yield from (replace(drawing, key=panels.key) for drawing in panels.charts)
