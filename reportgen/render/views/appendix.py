"""How the figures were arrived at."""

from collections.abc import Iterable

from reportgen.result.base import Estimate
from reportgen.result.document import Result
from reportgen.wording import in_sentence, listing


def interval_methods(result: Result) -> list[tuple[str, str]]:
    """Each method, and the figures whose intervals it gave."""
    own = _by_method(result, result.model().metrics.items())
    paired = _by_method(result, ((pair.metric, pair.difference) for pair in result.comparisons))
    return [
        *((method, listing(titles, len(titles))) for method, titles in own.items()),
        *((method, f"differences in {listing(titles, 4)}") for method, titles in paired.items()),
    ]


def _by_method(result: Result, estimates: Iterable[tuple[str, Estimate]]) -> dict[str, list[str]]:
    titles: dict[str, list[str]] = {}
    for method, name in dict.fromkeys((estimate.method, name) for name, estimate in estimates):
        if method:
            titles.setdefault(method[0].upper() + method[1:], []).append(in_sentence(result.glossary[name].title))
    return titles
