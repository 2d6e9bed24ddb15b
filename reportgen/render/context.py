"""What templates are given. docs/templates.md describes it."""

from typing import Any

from reportgen.render.palette import model_colours
from reportgen.render.text import row_noun
from reportgen.render.views.appendix import interval_methods
from reportgen.render.views.classes import class_view
from reportgen.render.views.comparison import comparison_view
from reportgen.render.views.outline import omissions, sections
from reportgen.render.views.slices import slice_view
from reportgen.render.views.summary import finding_entries, headline_figures
from reportgen.render.views.threshold import operating_rows, slider
from reportgen.result.document import Result
from reportgen.wording import short_names


def template_context(result: Result, charts: dict[str, Any]) -> dict[str, Any]:
    """Frozen records, text and numbers only: the sandbox would let a template write through a path or an array."""
    present = sections(result, charts)
    return {
        "result": result,
        "model": result.model(),
        "findings": finding_entries(result.findings),
        "headline": headline_figures(result),
        "charts": charts,
        "sections": present,
        "medium": "screen",
        # For the built-in templates alone.
        "class_names": short_names(result.classes, 96),
        "model_names": short_names((model.name for model in result.models), 40),
        "row": row_noun(result),
        "colours": model_colours(result),
        "omissions": omissions(result, present),
        "classes": class_view(result),
        "comparison": comparison_view(result),
        "operating_rows": operating_rows(result.model()),
        "slider": slider(result),
        "slices": slice_view(result),
        "methods": interval_methods(result),
        # The PDF sets these so that the summary fits its page: 3 spaces it out, 2 keeps the contents, 1 the glosses.
        "findings_shown": len(result.findings),
        "spare_room": 3,
        "summary_only": False,
    }
