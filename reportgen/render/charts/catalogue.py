"""Every chart of a report."""

from typing import Any

from reportgen.render.charts.canvas import house_style
from reportgen.result.document import Result


def draw_charts(result: Result) -> dict[str, Any]:
    """The templates' `charts`, by section. A section that does not apply has none."""
    with house_style():
        return {
            # "dataset": dataset_charts(result),
        }
