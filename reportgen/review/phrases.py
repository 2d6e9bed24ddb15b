"""Figures as they read inside a sentence."""

from reportgen.result.base import Estimate
from reportgen.result.breakdown import Slice
from reportgen.result.document import Result
from reportgen.wording import number, percent, shortened, signed


def metric_name(result: Result, name: str) -> str:
    title = result.glossary[name].title.replace("ROC AUC", "AUC")
    is_proper = title[1].isupper() or title.startswith(("F1", "Brier", "Cohen", "Hamming"))
    return title if is_proper else title[0].lower() + title[1:]


def metric_value(result: Result, name: str, value: float | None) -> str:
    return percent(value) if result.glossary[name].is_share else number(value)


def with_interval(result: Result, name: str, figure: Estimate) -> str:
    """'AUC 0.904, interval 0.881 to 0.923'."""
    value, low, high = (metric_value(result, name, each) for each in (figure.value, figure.low, figure.high))
    return f"{metric_name(result, name)} {value}, interval {low} to {high}"


def change(result: Result, name: str, difference: Estimate) -> str:
    """'AUC +0.015, interval +0.002 to +0.029'."""
    value, low, high = map(signed, (difference.value, difference.low, difference.high))
    return f"{metric_name(result, name)} {value}, interval {low} to {high}"


def group_name(group: Slice) -> str:
    return f"{shortened(group.column, 32)} {shortened(group.value, 32)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
