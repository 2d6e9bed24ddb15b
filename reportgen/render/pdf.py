"""The PDF: the one place that calls WeasyPrint."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from datetime import datetime
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.result.document import Document, to_json
from reportgen.turns import ONE_AT_A_TIME

Anchors = Mapping[str, tuple[float, float, float, float]]  # a page's elements by id: left, top, right, bottom

_MOST_FINDINGS_ON_A_PAGE = 7
_FINDING_GAP = 9  # pixels above a finding, rounded down
_POINTER = 70  # pixels for the lines that name the findings which left, and for the margin that a page break swallows
# Where only a paragraph's closing space is too much for a line, WeasyPrint breaks that line after its first word.
_SPACE_AT_END = re.compile(r"(?<!\s)\s+(?=</(?:p|li|figcaption|td|th)>)")
_SPACE_BEFORE_LINK = re.compile(r'(?<!\s)\s+(?=<a class="evidence")')  # likewise, unless it is a box of its own


def require_pango() -> None:
    try:
        with ONE_AT_A_TIME, redirect_stdout(io.StringIO()):  # a failing import prints advice of its own
            import weasyprint  # noqa: F401
    except OSError as error:
        raise ReportgenError(
            "A PDF needs the Pango library, which could not be loaded. Install it "
            "(Debian, Ubuntu: apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0; "
            "macOS: brew install weasyprint), or write .html, which needs nothing more."
        ) from error


def typeset(result: Document, page: Callable[..., str], findings: int) -> bytes:
    """`page` gives the HTML, with its keywords laid over the templates' context."""
    from weasyprint import HTML, Attachment
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher

    def laid_out(**layout: Any) -> Any:
        text = _SPACE_BEFORE_LINK.sub("<span> </span>", _SPACE_AT_END.sub("", page(medium="pdf", **layout)))
        html = HTML(string=text, url_fetcher=URLFetcher(allowed_protocols={"data"}))
        return html.render(font_config=FontConfiguration())

    shown = min(findings, _MOST_FINDINGS_ON_A_PAGE)
    document = laid_out(findings_shown=shown)
    summary = [each.anchors for each in document.pages if "summary" in each.anchors]
    if len(summary) > 1:
        kept = _findings_that_fit(summary, shown)
        # The worst finding always stays. Where even that is too much, the next section follows without a break.
        document = laid_out(findings_shown=max(kept, 1), summary_runs_on=not kept)

    created = datetime.fromisoformat(result.provenance.created)
    attachment = Attachment(
        file_obj=io.BytesIO(to_json(result)),
        name="result.json",
        description="Every figure of this report, unrounded",
        created=created,
        modified=created,
        relationship="Data",
    )
    return document.write_pdf(attachments=[attachment])


def _findings_that_fit(summary: Sequence[Anchors], shown: int) -> int:
    """How many findings a summary that ran over its page can keep, if the rest of it is to fit."""
    first, *later = summary
    used = max(box[3] for name, box in first.items() if name != "summary") if len(first) > 1 else 0
    excess = sum(_height(page, "summary") for page in later) - (first["summary"][3] - used) + _POINTER
    while shown and excess > 0:
        excess -= sum(_height(page, f"finding-{shown}") for page in summary) + _FINDING_GAP
        shown -= 1
    return shown


def _height(page: Anchors, name: str) -> float:
    return page[name][3] - page[name][1] if name in page else 0
