"""Wording that only the documents need."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from reportgen.result.base import Estimate
from reportgen.result.document import Document
from reportgen.result.fairness import BASE_RATE
from reportgen.result.review import Gate
from reportgen.wording import MINUS, measured, model_names, number, percent, points, printable, signed

Style = bool | str  # see `MetricInfo.style`
GATE_OUTCOMES = "failed", "skipped", "passed"
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_RTL}]+(?:[ _-]+[{_RTL}]+)*")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINK = re.compile(r"(@|(?:#|\bGH-)(?=\d)|:(?=//)|(?<=www)\.)", re.IGNORECASE)
# The glossary holds these only where the task is binary.
_SHARES_OF_A_CLASS = {"precision", "recall", "fpr", "selection_rate"}
_TITLES = {
    BASE_RATE: "Base rate",
    "cost": "Cost per row",
    "selection_rate": "Share flagged",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "fpr": "False-positive rate",
    "fnr": "False-negative rate",
}


def figure(value: float | None, share: Style = False) -> str:
    """A share reads as a percentage, as it does in the verdict."""
    return measured(value) if share == "measure" else percent(value) if share else number(value)


def interval(estimate: Estimate | None, share: Style = False) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    low, high = figure(estimate.low, share), figure(estimate.high, share)
    if low == high:
        return _within(estimate.low, estimate.high, share is True)
    return f"{low.removesuffix('%')}–{high}" if low[0].isdigit() and high[0].isdigit() else f"{low} to {high}"


def _within(low: float, high: float, share: bool) -> str:
    """An interval whose ends round alike is narrower than the last digit shown."""
    if low == high:
        return ""
    return "±0.1% at most" if share else f"±{10.0 ** max(-3, math.floor(math.log10(abs(high) or 1e-3)) - 2):,g} at most"


def with_interval(estimate: Estimate, share: Style = False) -> str:
    value, bounds = figure(estimate.value, share), interval(estimate, share)
    return f"{value} ({bounds})" if bounds else value


def change(value: float | None, share: Style = False) -> str:
    """A difference. Between shares it is in percentage points."""
    if share == "measure":
        return "+" * bool(value and value > 0) + measured(value)
    return f"{points(value)}\u00a0points" if share and value is not None else signed(value)


def change_interval(estimate: Estimate, share: Style = False, unit: bool = True) -> str:
    """Beside its difference, it can do without the unit."""
    if estimate.low is None or estimate.high is None:
        return ""
    low, high = (points(end) if share is True else change(end, share) for end in (estimate.low, estimate.high))
    return f"{low} to {change(estimate.high, share) if unit else high}"


def score(value: float) -> str:
    """Unlike a metric, a score can be tiny in every row, so a tiny one keeps its digits."""
    if float(value).is_integer() and abs(value) < 1000:
        return f"{value + 0.0:.0f}".replace("-", MINUS)
    if not 0 < abs(value) < 0.001:
        return number(value)
    digits = f"{abs(value):.2g}"
    return MINUS * (value < 0) + (f"{Decimal(digits):f}" if abs(value) >= 1e-7 else digits)


def aligned(text: str, decimals: int = 3) -> str:
    """Padded with figure spaces, so that right-aligned numbers line up on the decimal point."""
    _, point, fraction = text.partition(".")
    if text.endswith("%"):
        return text + "\u2008"  # a percent sign is half a digit short of two
    return text + "\u2007" * (decimals - len(fraction)) if point else text


def share_metrics(result: Document) -> set[str]:
    """Those that read as percentages."""
    return {name for name, info in result.glossary.items() if info.is_share} | _SHARES_OF_A_CLASS


def metric_titles(result: Document) -> dict[str, str]:
    """The one name of each figure in this report. A cost's carries its currency."""
    titles = _TITLES | {name: info.title for name, info in result.glossary.items()}
    return titles | {"cost": f"{titles['cost']} ({result.input.currency})"} if result.input.currency else titles


def model_labels(result: Document) -> dict[str, str]:
    """What a reader calls each model."""
    return model_names(model.name for model in result.models)


def gate_outcome(gate: Gate) -> str:
    """'failed', 'passed', or 'skipped' for a gate that was let through unchecked."""
    if gate.skipped or (gate.passed and not gate.applies):
        return "skipped"
    return "passed" if gate.passed else "failed"


def gate_tally(gates: Sequence[Gate]) -> str:
    """Such as '1 of 3 gates failed, 1 skipped'."""
    tally = Counter(map(gate_outcome, gates))
    worst, *others = (outcome for outcome in GATE_OUTCOMES if tally[outcome])
    verb = f"{'were' if tally[worst] > 1 else 'was'} skipped" if worst == "skipped" else worst
    if others:
        also = f", {tally['skipped']} skipped" * ("skipped" in others)
        return f"{tally[worst]} of {len(gates)} gates {verb}{also}"
    return {1: "The gate", 2: "Both gates"}.get(len(gates), f"All {len(gates)} gates") + f" {verb}"


def worst_first(gates: Sequence[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: GATE_OUTCOMES.index(gate_outcome(gate)))


def row_noun(result: Document) -> str:
    """What the counts of a confusion matrix or a curve count."""
    return "weighted row" if result.input.effective_rows else "row"


def sentence(text: str) -> str:
    """A phrase made to stand alone."""
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def left_to_right(text: str) -> str:
    """Keeps the figures that follow an Arabic or Hebrew name from being drawn before it."""
    return RIGHT_TO_LEFT.sub("\\g<0>\u200e", printable(text))


def markdown(text: str) -> str:
    """Text that stays text in a pull-request comment: no markup, table cell, formula, link or mention."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;")
    return _AUTOLINK.sub("\\1\u2060", escaped)
