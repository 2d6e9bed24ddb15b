"""The report's first page, as plain text."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from reportgen.render import text
from reportgen.render.text import gate_outcome, model_labels
from reportgen.render.views.changes import watched_figures
from reportgen.render.views.summary import finding_entries, first_page_figures, stated_rule
from reportgen.result.document import Document, Result
from reportgen.wording import counted, printable, quoted

_WIDEST = 100
_GATE_LABELS = {"passed": "PASS  ", "failed": "FAIL  ", "skipped": "SKIP  "}


def summary(result: Document, written: Sequence[Path]) -> str:
    rule = stated_rule(result) if isinstance(result, Result) else None
    fitted, assumed = (result.assumptions[:1], result.assumptions[1:]) if result.dataset else ((), result.assumptions)
    clusters = f" in {counted(result.input.clusters, 'cluster')}" if result.input.clusters else ""
    data = f"{counted(result.input.rows, 'row')}{clusters}, {result.task}"
    blocks = [
        [_wrapped(each) for each in fitted],
        [_wrapped(f"{gate.rule}: {gate.detail}", _GATE_LABELS[gate_outcome(gate)]) for gate in result.gates],
        [
            _wrapped(f"{result.title} ({data})"),
            _wrapped(f"{result.verdict.headline}. {' '.join(result.verdict.sentences)}"),
            *([_wrapped(rule.text, "Rule: ")] if rule else []),
            *([_wrapped(rule.caveat, "      ")] if rule and rule.caveat else []),
        ],
        list(_figures(result) if isinstance(result, Result) else _watched(result)),
        list(_findings(result)),
        [_wrapped(each, "assumed   ") for each in assumed],
        [printable(f"Wrote {path}") for path in written],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _figures(result: Result) -> Iterator[str]:
    rows = first_page_figures(result)
    width = max(len(row.info.title) for row in rows)
    if result.models[1:]:
        yield printable(f"  Of {quoted(model_labels(result)[result.candidate])}:")
    for row in rows:
        shown, figure = partial(text.figure, share=row.info.style), row.estimate
        interval = figure.reason or ("" if figure.low is None else f"{shown(figure.low)} to {shown(figure.high)}")
        no_skill = "" if row.no_skill is None else f"no skill: {shown(row.no_skill)}"
        yield printable(f"  {row.info.title:<{width}}  {shown(figure.value):>6}   {interval:<18} {no_skill}".rstrip())


def _watched(result: Document) -> Iterator[str]:
    rows = watched_figures(result)
    width = max(len(row.title) for row in rows)
    for row in rows:
        earlier = f"earlier: {row.earlier}" * bool(row.earlier)
        yield printable(
            f"  {row.title:<{width}}  {row.value:>9}   {earlier:<18} {'changed' * row.has_changed}".rstrip()
        )


def _findings(result: Document) -> Iterator[str]:
    for entry in finding_entries(result.findings):
        more = f", and {len(entry.alike)} more" if entry.alike else ""
        codes = ", ".join(dict.fromkeys(finding.code for finding in (entry.lead, *entry.consequences)))
        yield _wrapped(f"{entry.lead.title}{more} [{codes}]", f"{entry.severity:<10}")


def _wrapped(words: str, label: str = "") -> str:
    width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST), 40)
    return textwrap.fill(
        printable(words),
        width,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
        break_long_words=False,
    )
