"""What templates are given. docs/templates.md describes it."""

from typing import Any

from reportgen.render.palette import ALERT, model_colours
from reportgen.render.text import metric_titles, model_labels, row_noun, share_metrics
from reportgen.render.typeface import font_faces
from reportgen.render.views.appendix import metric_suite
from reportgen.render.views.calibration import marked_grades, shown_grades
from reportgen.render.views.changes import column_drift, watched_figures
from reportgen.render.views.classes import class_view
from reportgen.render.views.comparison import comparison_view
from reportgen.render.views.evidence import Evidence, evidence
from reportgen.render.views.fairness import fairness_views
from reportgen.render.views.outline import omissions, sections
from reportgen.render.views.slices import slice_view
from reportgen.render.views.summary import data_line, finding_entries, first_page_figures, headline_figures, stated_rule
from reportgen.render.views.threshold import operating_rows, slider
from reportgen.result.document import Document, Result
from reportgen.wording import class_nouns, short_names


def template_context(result: Document, charts: dict[str, Any]) -> dict[str, Any]:
    """Frozen records, text and numbers only: the sandbox would let a template write through a path or an array."""
    return {
        "result": result,
        "model": result.model(),
        "findings": finding_entries(result.findings),
        "charts": charts,
        "medium": "screen",
        "labelled": isinstance(result, Result),
        # For the built-in templates alone.
        "font_faces": font_faces() if charts else "",
        "data_line": data_line(result),
        "shares": share_metrics(result),
        "model_names": model_labels(result),
        "titles": metric_titles(result),
        "column_drift": column_drift(result),
        "findings_shown": len(result.findings),  # on the first page; the PDF lowers it until they fit
        "printed": None,  # the subject of the first page's chart, once that is known to be there
        "summary_runs_on": False,  # onto a second page
        **(_with_labels(result, charts) if isinstance(result, Result) else _without_labels(result)),
    }


def _with_labels(result: Result, charts: dict[str, Any]) -> dict[str, Any]:
    present = sections(result, charts)
    noun, plural = class_nouns(result.task)
    return {
        "headline": headline_figures(result),
        "sections": present,
        "evidence": evidence(result),
        "stated_rule": stated_rule(result),
        "first_page_figures": first_page_figures(result),
        "class_names": short_names(result.classes, 64),
        "noun": noun,
        "plural": plural,
        "row": row_noun(result),
        "colours": model_colours(result),
        "alert_colour": ALERT,
        "omissions": omissions(result, present),
        "classes": class_view(result),
        "grades": shown_grades(result),
        "marked_grades": marked_grades(result),
        "comparison": comparison_view(result),
        "operating_rows": operating_rows(result),
        "slider": slider(result),
        "slices": slice_view(result),
        "fairness": fairness_views(result),
        "suite": metric_suite(result),
    }


def _without_labels(result: Document) -> dict[str, Any]:
    about, is_compared = result.about, result.all_drift or (result.trend and result.trend.runs[1:])
    outline = {
        "trend": "Changes" if is_compared else None,
        "about": "About the model" if about.intended_use or about.limits or about.notes else None,
        "appendix": "Appendix",
    }
    return {
        "sections": {name: title for name, title in outline.items() if title},
        "evidence": Evidence((), "trend"),
        "stated_rule": None,
        "watched": watched_figures(result),
    }
