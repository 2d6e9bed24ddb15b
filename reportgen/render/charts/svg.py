"""A drawing as the SVG that a page shows."""

import base64
import io
import re
from dataclasses import dataclass

import matplotlib
from matplotlib.text import Text

from reportgen.render.charts.canvas import Drawing, Key
from reportgen.render.text import RIGHT_TO_LEFT
from reportgen.render.typeface import FALLBACKS, FAMILY

# The PDF renderer would take a space after a comma as part of the next name.
_FONTS = ",".join(f"'{family}'" for family in (FAMILY, *FALLBACKS)) + ",sans-serif"


@dataclass(frozen=True)
class Chart:
    """A browser shows an image without the page's fonts, so on screen `svg` stands in the page itself.

    That costs no copy of the font per chart, and no base64. The PDF renderer lends an image the page's fonts, and is
    twice as quick with `src`.
    """

    name: str
    title: str
    caption: str
    svg: str
    key: tuple[Key, ...] = ()
    subject: str = ""  # the same for two sizes of one chart
    inline: bool = True  # false for the PDF

    @property
    def src(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


def as_chart(drawing: Drawing, id_prefix: str) -> Chart:
    """Call it in the house style. No two charts of a page may share a prefix."""
    # The PDF renderer sets SVG text letter by letter, which reverses Arabic and Hebrew.
    as_outlines = any(RIGHT_TO_LEFT.search(text.get_text()) for text in drawing.figure.findobj(Text))
    buffer, no_metadata = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with matplotlib.rc_context({"svg.fonttype": "path" if as_outlines else "none"}):
        drawing.figure.savefig(buffer, format="svg", metadata=no_metadata)
    svg = _with_own_ids(_slimmed(buffer.getvalue()), id_prefix)
    return Chart(
        drawing.name, drawing.title, drawing.caption, svg, tuple(drawing.key), drawing.enlarges or drawing.name
    )


def _slimmed(svg: str) -> str:
    """Without a stylesheet, which would leak into the page, and without spare digits or groups."""
    svg = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>|<!--.*?-->", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r"<[^>]+>", lambda tag: _slimmed_tag(tag[0]), re.sub(r">\s+<", "><", svg))
    svg = svg.replace("<svg", f'<svg font-family="{_FONTS}" stroke-linejoin="round"', 1)
    # The PDF renderer pays for every element.
    return re.sub(r'<g id="[^"]*">(<path [^>]*/>|<text [^>]*>[^<]*</text>)</g>', r"\1", svg)


def _slimmed_tag(tag: str) -> str:
    tag = re.sub(r"""font-family: 'DejaVu Sans'(; )?| transform="rotate\(-0 [\d. -]*\)\"""", "", tag)
    return re.sub(r' [dxy]="[^"]*"', lambda run: re.sub(r"(\.\d\d)\d+", r"\1", " ".join(["", *run[0].split()])), tag)


def _with_own_ids(svg: str, prefix: str) -> str:
    """Only the ids that are referred to, under names that no other chart has."""
    reference = re.compile(r'((?:href="|clip-path="url\()#)([^")]+)')
    used = dict.fromkeys(name for tag in re.findall(r"<[^>]+>", svg) for _, name in reference.findall(tag))
    names = {name: f"{prefix}-{place}" for place, name in enumerate(used)}

    def renamed(tag: re.Match[str]) -> str:
        text = re.sub(r' id="([^"]*)"', lambda own: f' id="{names[own[1]]}"' if own[1] in names else "", tag[0])
        return reference.sub(lambda link: link[1] + names[link[2]], text)

    return re.sub(r"<[^>]+>", renamed, svg)
