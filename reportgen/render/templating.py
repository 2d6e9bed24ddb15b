"""Jinja, sandboxed, with a house folder laid over the built-in templates."""

import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import jinja2
from jinja2 import (
    ChoiceLoader,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
    nodes,
)
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from reportgen import wording
from reportgen.errors import ReportgenError, did_you_mean
from reportgen.render import text
from reportgen.render.folding import folding
from reportgen.render.palette import shade
from reportgen.render.views.comparison import reach

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package, and a checkout beside it.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
_PREFIX = "reportgen"


def _position(value: float, start: float, end: float) -> float:
    """Where a value lies along a track, in percent."""
    return round(100 * min(1, max(0, (value - start) / (end - start))), 2) if end != start else 50


def _prose(words: str) -> Markup:
    """Options such as --label set as code, and no line break inside one, an interval or a p-value."""
    html = str(words if isinstance(words, Markup) else escape(text.left_to_right(words)))
    html = re.sub(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*", r'<code class="unbroken">\g<0></code>', html)
    return Markup(re.sub(r"\([\d.]+–[\d.]+%?\)|\bp (=|&lt;) \d\.\d+", r'<span class="unbroken">\g<0></span>', html))


FILTERS: dict[str, Callable[..., Any]] = {
    "aligned": text.aligned,
    "change": text.change,
    "change_interval": text.change_interval,
    "count": wording.count,
    "counted": wording.counted,
    "day": wording.day,
    "decimals": lambda figure: len(figure.partition(".")[2]),
    "exact": wording.exact,
    "figure": text.figure,
    "folding": folding,
    "gate_outcome": text.gate_outcome,
    "gate_tally": text.gate_tally,
    "given_percent": wording.given_percent,
    "in_sentence": wording.in_sentence,
    "interval": text.interval,
    "less": lambda charts, printed: [chart for chart in charts if chart.subject != printed],
    "listing": wording.listing,
    "money": wording.money,
    "number": wording.number,
    "p_value": wording.p_value,
    "percent": wording.percent,
    "position": _position,
    "probability": wording.probability,
    "prose": _prose,
    "quoted": wording.quoted,
    "reach": reach,
    "requoted": wording.requoted,
    "score": text.score,
    "sentence": text.sentence,
    "shade": shade,
    "short_names": wording.short_names,
    "shortened": wording.shortened,
    "signed": wording.signed,
    "with_interval": text.with_interval,
    "worst_first": text.worst_first,
}


class _Compiled(FileSystemBytecodeCache):
    """Our templates, compiled, kept where and when Python keeps this module's bytecode. Jinja checks their source."""

    def __init__(self, markup: str) -> None:
        settings = f"{markup}-{jinja2.__version__}-{sys.implementation.cache_tag}-{Path(__file__).stat().st_size}"
        super().__init__(str(Path(cache_from_source(__file__)).parent), f"template-%s.{settings}.cache")

    def get_bucket(self, environment: jinja2.Environment, name: str, filename: str | None, source: str) -> Bucket:
        if filename and Path(filename).is_relative_to(BUILT_IN):
            return super().get_bucket(environment, name, filename, source)
        return Bucket(environment, key="", checksum="")  # a house's text does not belong in the installation

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if bucket.key and not sys.dont_write_bytecode:
            with suppress(OSError):  # as in a read-only installation
                super().dump_bytecode(bucket)


class Templates:
    """The templates of one kind of markup. Each is compiled once, however often it is rendered."""

    def __init__(self, house: Path | None, *, markdown: bool = False) -> None:
        self._house = house
        built_in = FileSystemLoader(BUILT_IN)
        overrides = [FileSystemLoader(house, encoding="utf-8-sig")] if house else []
        self._loader = ChoiceLoader([PrefixLoader({_PREFIX: built_in}), *overrides, built_in])
        as_text = text.markdown if markdown else text.left_to_right
        self._environment = ImmutableSandboxedEnvironment(
            loader=self._loader,
            autoescape=not markdown,
            finalize=lambda value: as_text(value) if type(value) is str else value,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,
            bytecode_cache=_Compiled("markdown" if markdown else "html"),
        )
        self._environment.filters.update(FILTERS)
        self._environment.globals["asset"] = self._asset

    def render(self, name: str, context: Mapping[str, Any]) -> str:
        with self._blaming_the_house():
            return self._environment.get_template(name).render(context)

    def check(self) -> None:
        """Refuse a house folder that cannot be compiled, or whose overrides would have no effect."""
        ours = FileSystemLoader(BUILT_IN).list_templates()
        theirs = [name for name in ours if self._house and (self._house / name).is_file()]
        if not theirs:
            raise ReportgenError(
                f"The template folder {self._house} overrides nothing. "
                "Put report.html.j2, report.md.j2, sections/NAME.html.j2 or house.css in it."
            )
        with self._blaming_the_house():
            for name in theirs:
                if name.endswith(".j2"):
                    self._check_blocks(name)

    def _check_blocks(self, name: str) -> None:
        tree = self._parse(name)
        parent = tree.find(nodes.Extends)
        if parent is None or not isinstance(parent.template, nodes.Const):
            return
        if parent.template.value == name:
            raise self._error(name, parent.lineno, f'it extends itself. Extend "{_PREFIX}/{name}".')
        if parent.template.value == f"{_PREFIX}/{name}":
            known = [block.name for block in self._parse(parent.template.value).find_all(nodes.Block)]
            for block in tree.iter_child_nodes():
                if isinstance(block, nodes.Block) and block.name not in known:
                    advice = did_you_mean(block.name, known) or f" Its blocks are: {', '.join(known) or 'none'}."
                    raise self._error(name, block.lineno, f"there is no block '{block.name}' to override.{advice}")

    def _parse(self, name: str) -> nodes.Template:
        source, filename, _ = self._loader.get_source(self._environment, name)
        return self._environment.parse(source, name, filename)

    def _asset(self, name: str) -> Markup:
        """A stylesheet or script as it stands: their braces are not Jinja's."""
        return Markup(self._loader.get_source(self._environment, name)[0])

    def _error(self, name: str, line: int | None, problem: str) -> ReportgenError:
        return ReportgenError(f"Template {Path(self._house or '', name)}, line {line}: {problem}")

    @contextmanager
    def _blaming_the_house(self) -> Iterator[None]:
        """Whatever a house template raises is the user's to mend. What ours raise alone is a bug."""
        try:
            yield
        except ReportgenError:
            raise
        except Exception as error:
            if self._house is None:
                raise
            if isinstance(error, UnicodeDecodeError):
                raise ReportgenError(f"A file in {self._house} is not UTF-8 text. Save it as UTF-8.") from error
            places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
            problem = str(error)
            if isinstance(error, TemplateSyntaxError):
                places.append((error.filename or "", error.lineno))
                problem = error.message or problem
            elif isinstance(error, TemplateNotFound):
                problem = f"there is no template '{error.name}'."
            elif isinstance(error, RecursionError):
                problem = f'it includes itself. The built-in templates are under "{_PREFIX}/".'
            house = self._house.resolve()
            for filename, line in reversed(places):
                path = Path(filename).parent.resolve() / Path(filename).name
                if path.is_relative_to(house) and path.suffix != ".py" and path.is_file():
                    raise self._error(str(path.relative_to(house)), line, problem) from error
            if isinstance(error, TemplateError):
                raise ReportgenError(
                    f"A template in {self._house} lacks what a built-in one needs: {problem}"
                ) from error
            raise
