"""The output formats. Each imports what it needs only when it is asked for."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options.config import config_text
from reportgen.render.context import template_context
from reportgen.render.junit import junit_xml
from reportgen.render.pdf import require_pango, typeset
from reportgen.result.document import Document, Result, to_json
from reportgen.turns import ONE_AT_A_TIME

if TYPE_CHECKING:
    from reportgen.render.templating import Templates


def _templates(house: Path | None, *, markdown: bool = False) -> "Templates":
    from reportgen.render.templating import Templates

    return Templates(house, markdown=markdown)


class _Report:
    """One result on its way into any number of formats, with the work that they share done once."""

    def __init__(self, result: Document, house: Path | None) -> None:
        self.result = result
        self.house = house
        self._kind = "report" if isinstance(result, Result) else "unlabelled"

    @cached_property
    def _page_templates(self) -> "Templates":
        return _templates(self.house)

    @cached_property
    def _page_context(self) -> dict[str, Any]:
        with ONE_AT_A_TIME:  # importing matplotlib changes the warning filters for a while
            from reportgen.render.charts.catalogue import draw_charts

        return template_context(self.result, draw_charts(self.result))

    def page(self, **layout: Any) -> str:
        return self._page_templates.render(f"{self._kind}.html.j2", self._page_context | layout)

    def pdf(self) -> bytes:
        from reportgen.render.charts.catalogue import as_images

        page = partial(self.page, charts=as_images(self._page_context["charts"]))
        with ONE_AT_A_TIME:  # WeasyPrint does not promise to be safe in threads
            return typeset(self.result, page, len(self._page_context["findings"]))

    def markdown(self) -> str:
        return _templates(self.house, markdown=True).render(f"{self._kind}.md.j2", template_context(self.result, {}))


_FORMATS: dict[str, Callable[[_Report], bytes]] = {
    ".html": lambda report: report.page().encode(),
    ".pdf": _Report.pdf,
    ".json": lambda report: to_json(report.result),
    ".md": lambda report: report.markdown().encode(),
    ".xml": lambda report: junit_xml(report.result),
    ".toml": lambda report: config_text(report.result.reading, report.result.provenance.options, None).encode(),
}
_TEMPLATED = {".html", ".pdf", ".md"}


def check_outputs(paths: Sequence[Path], template: Path | None) -> None:
    """Refuse, before any data is read, what could not be rendered afterwards."""
    for path in paths:
        if path.suffix.lower() not in _FORMATS:
            raise ReportgenError(
                f"Cannot tell the format of '{path}' from its extension. "
                f"End it in one of: {', '.join(_FORMATS)}, .csv, .parquet.{did_you_mean(path.suffix, _FORMATS)}"
            )
    extensions = {path.suffix.lower() for path in paths}
    if template and not os.path.isdir(template):  # noqa: PTH112 (Path's raises where the name is too long)
        problem = "is a file" if os.path.isfile(template) else "does not exist"  # noqa: PTH113
        raise ReportgenError(f"The template folder '{template}' {problem}. Give --template a folder of templates.")
    if template and (extensions & _TEMPLATED or not paths):
        _templates(template).check()
    if ".pdf" in extensions:
        require_pango()


def render_files(result: Document, paths: Sequence[Path], template: Path | None) -> dict[Path, bytes]:
    """The content of each path, in the format that its extension names. The paths have passed `check_outputs`."""
    report = _Report(result, template)
    contents = {extension: _FORMATS[extension](report) for extension in {path.suffix.lower() for path in paths}}
    return {path: contents[path.suffix.lower()] for path in paths}


def notebook_view(result: Document, template: Path | None) -> str:
    """The HTML report in a frame of its own, so that its styles and scripts cannot touch the notebook."""
    # Without a base of its own, a link to a section would load the notebook's address into the frame.
    page = _Report(result, template).page().replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe title="{escape(result.title)}" sandbox="allow-scripts" srcdoc="{escape(page)}" '
        'style="width: 100%; height: 720px; border: 1px solid #dfe3e8; background: white"></iframe>'
    )
