"""Every chart of a report."""

from typing import Any

from reportgen.render.charts.calibration import calibration_charts
from reportgen.render.charts.canvas import house_style
from reportgen.render.charts.dataset import dataset_charts
from reportgen.render.charts.many_classes import many_class_charts
from reportgen.render.charts.one_vs_rest import class_ranking_charts, class_threshold_charts, shared_class_charts
from reportgen.render.charts.ranking import ranking_charts
from reportgen.render.charts.threshold import threshold_charts
from reportgen.render.charts.trend import trend_charts
from reportgen.result.document import Result


def draw_charts(result: Result) -> dict[str, Any]:
    """The templates' `charts`, by section. A section that does not apply has none."""
    binary = result.task == "binary"
    with house_style():
        return {
            "dataset": dataset_charts(result),
            "comparison": [] if binary else shared_class_charts(result),
            "classes": many_class_charts(result),
            "ranking": ranking_charts(result) if binary else class_ranking_charts(result),
            "threshold": threshold_charts(result) if binary else class_threshold_charts(result),
            "calibration": calibration_charts(result),
            "trend": trend_charts(result),
        }
