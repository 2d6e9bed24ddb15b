"""How the figures were arrived at."""

from reportgen.render.text import in_sentence
from reportgen.result.document import Result


def interval_methods(result: Result) -> dict[str, list[str]]:
    """The titles of the figures whose intervals each method gave."""
    named = [(in_sentence(result.glossary[name].title), one) for name, one in result.model().metrics.items()]
    named += [
        (f"difference in {in_sentence(result.glossary[pair.metric].title)}", pair.difference)
        for pair in result.comparisons
    ]
    methods: dict[str, list[str]] = {}
    for title, estimate in named:
        if estimate.method and title not in methods.setdefault(estimate.method, []):
            methods[estimate.method].append(title)
    return methods
