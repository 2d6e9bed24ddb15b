"""What templates are given. docs/templates.md describes it."""

from typing import Any

from reportgen.render.palette import ALERT, model_colours
from reportgen.render.text import metric_titles, model_labels, row_noun, share_metrics
from reportgen.render.typeface import font_faces
from reportgen.render.views.appendix import metric_suite
from reportgen.render.views.calibration import grade_tables, marked_grades
from reportgen.render.views.classes import class_view
from reportgen.render.views.comparison import comparison_view
from reportgen.render.views.evidence import evidence
from reportgen.render.views.fairness import fairness_views
from reportgen.render.views.outline import omissions, sections
from reportgen.render.views.slices import slice_view
from reportgen.render.views.summary import data_line, finding_entries, first_page_figures, headline_figures
from reportgen.render.views.threshold import operating_rows, slider
from reportgen.result.document import Result
from reportgen.wording import class_nouns, short_names


def template_context(result: Result, charts: dict[str, Any]) -> dict[str, Any]:
    """Frozen records, text and numbers only: the sandbox would let a template write through a path or an array."""
    present = sections(result, charts)
    noun, plural = class_nouns(result.task)
    return {
        "result": result,
        "model": result.model(),
        "findings": finding_entries(result.findings),
        "headline": headline_figures(result),
        "charts": charts,
        "sections": present,
        "medium": "screen",
        # For the built-in templates alone.
        "font_faces": font_faces() if charts else "",
        "evidence": evidence(result),
        "data_line": data_line(result),
        "first_page_figures": first_page_figures(result),
        "shares": share_metrics(result),
        "class_names": short_names(result.classes, 64),
        "model_names": model_labels(result),
        "noun": noun,
        "plural": plural,
        "row": row_noun(result),
        "colours": model_colours(result),
        "alert_colour": ALERT,
        "omissions": omissions(result, present),
        "classes": class_view(result),
        "grade_tables": grade_tables(result),
        "marked_grades": marked_grades(result),
        "comparison": comparison_view(result),
        "operating_rows": operating_rows(result),
        "slider": slider(result),
        "slices": slice_view(result),
        "fairness": fairness_views(result),
        "titles": metric_titles(result),
        "suite": metric_suite(result),
        "findings_shown": len(result.findings),  # on the first page; the PDF lowers it until they fit
        "printed": None,  # the subject of the first page's chart, once that is known to be there
        "summary_runs_on": False,  # onto a second page
    }
