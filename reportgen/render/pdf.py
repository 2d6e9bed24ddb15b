"""The one place that calls WeasyPrint."""

import io
from bisect import bisect_left
from collections.abc import Callable
from contextlib import redirect_stdout
from datetime import datetime
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.result.document import Result, to_json

_MOST_FINDINGS_ON_A_PAGE = 7


def require_pango() -> None:
    try:
        with redirect_stdout(io.StringIO()):  # a failing import prints advice of its own
            import weasyprint  # noqa: F401
    except OSError as error:
        raise ReportgenError(
            "A PDF needs the Pango library, which could not be loaded. Install it "
            "(Debian, Ubuntu: apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0; "
            "macOS: brew install weasyprint), or write .html, which needs nothing more."
        ) from error


def typeset(result: Result, page: Callable[..., str], findings: int) -> bytes:
    """`page` gives the HTML for a layout, in the terms of the templates' context."""
    from weasyprint import HTML, Attachment
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher

    fetcher, fonts = URLFetcher(allowed_protocols={"data"}), FontConfiguration()

    def lay_out(**layout: Any) -> Any:
        return HTML(string=page(medium="pdf", **layout), url_fetcher=fetcher).render(font_config=fonts)

    # Only typesetting can tell what fits, so the summary is set alone, ever tighter, until it takes one page.
    most = min(findings, _MOST_FINDINGS_ON_A_PAGE)
    layouts = [{"findings_shown": most, "spare_room": room} for room in (3, 2, 1)]
    layouts += [{"findings_shown": shown, "spare_room": 0} for shown in range(most, -1, -1)]

    def fits(layout: dict[str, int]) -> bool:
        pages = lay_out(summary_only=True, **layout).pages
        return sum(not {"summary", "summary-end"}.isdisjoint(page.anchors) for page in pages) <= 1

    chosen = next(filter(fits, layouts[:3]), None) or layouts[bisect_left(layouts, True, 3, len(layouts) - 1, key=fits)]
    document = lay_out(**chosen)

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
