"""Figures as they read inside a sentence."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from reportgen import wording
from reportgen.result.base import Estimate, SliceTest
from reportgen.result.breakdown import Slice
from reportgen.result.document import Document, Result
from reportgen.result.drift import Drift
from reportgen.result.review import KeyFigure, Streak
from reportgen.review import levels
from reportgen.review.standing import has_tiny_class, is_under, prevalence
from reportgen.wording import (
    counted,
    day,
    given_percent,
    in_sentence,
    number,
    percent,
    points,
    quoted,
    shortened,
    signed,
)


def metric_name(result: Document, name: str) -> str:
    if result.info(name).is_measure:
        return shortened(name)
    return "AUC" if name == "roc_auc" else in_sentence(result.info(name).title)


def named(result: Document, name: str | None) -> str:
    """A class or a model in quotes, kept distinct from the others where long names must be cut."""
    if name not in result.classes and name in (models := wording.model_names(model.name for model in result.models)):
        return quoted(models[name])
    if name is None or shortened(name) == name:
        return quoted(name or "")
    return quoted(_short_names((*result.classes, *(model.name for model in result.models)))[name])


_short_names = lru_cache(1)(wording.short_names)


def metric_value(result: Document, name: str, value: float | None) -> str:
    if result.info(name).is_measure:
        return wording.measured(value)
    if name == "cost":
        return wording.money(value, result.input.currency)
    return percent(value) if result.info(name).is_share else number(value)


def interval(figure: Estimate, shown: Callable[[float | None], str] = number) -> str:
    return f"interval {shown(figure.low)} to {shown(figure.high)}"


def with_interval(result: Result, name: str, figure: Estimate) -> str:
    """'AUC 0.904, interval 0.881 to 0.923'."""
    value, low, high = (metric_value(result, name, each) for each in (figure.value, figure.low, figure.high))
    return f"{metric_name(result, name)} {value}, interval {low} to {high}"


def change(result: Result, name: str, difference: Estimate) -> str:
    """'AUC +0.015, interval +0.002 to +0.029'."""
    ends, is_share = (difference.value, difference.low, difference.high), result.info(name).is_share
    if all(each is not None and abs(each) < 0.0005 for each in ends):
        return f"{metric_name(result, name)} within {'0.1 points' if is_share else '0.001'}"
    value, low, high = (points(each) if is_share and each is not None else signed(each) for each in ends)
    return f"{metric_name(result, name)} {value}{' points' * is_share}, interval {low} to {high}"


def side_by_side(result: Document, figure: KeyFigure) -> str:
    """'AUC 0.730 against 0.883'."""
    value, against = (metric_value(result, figure.metric, each) for each in (figure.observed, figure.against))
    return f"{metric_name(result, figure.metric)} {value} against {against}"


def saving(ratio: float) -> str:
    """The share of a cost that is saved, where `ratio` of it is left."""
    return "over 99%" if 0 < ratio < 0.01 else f"{1 - ratio:.0%}"


def where(result: Document, column: str | None, value: str | None) -> str:
    """'where region is west', or of a pair 'where region is west and plan is pro'."""
    crossed = (each.parts for each in result.slices if (each.column, each.value) == (column, value) and each.parts)
    parts = next(crossed, [(column or "", value or "")])
    return "where " + " and ".join(f"{shortened(column, 32)} is {shortened(value, 32)}" for column, value in parts)


def other_groups(flagged: Sequence[tuple[Slice, SliceTest]]) -> str:
    """Beyond the first. Two columns may pick out the same rows, which are then one group."""
    others = len({(group.rows, test.value) for group, test in flagged}) - 1
    return f" and in {counted(others, 'other group')}" if others else ""


def at_prevalence(result: Result) -> str:
    share = prevalence(result)
    return f" where {given_percent(share)} are positive" if share else ""


def as_earlier(result: Document, figure: str) -> str:
    """'the usual 0.899', or '0.899 in “test.csv”'."""
    return f"{figure} in {quoted(result.against.name)}" if result.against else f"the usual {figure}"


def lasting(found: Streak | None) -> str:
    """A sentence to append, with its space."""
    return f" It has been so {since(found)}." if found else ""


def since(found: Streak) -> str:
    return f"since {day(found.since)} ({found.runs} runs in a row)"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def guessing(result: Result) -> str:
    majority = result.baseline.majority_class
    return "always guessing " + ("each label’s majority" if majority is None else named(result, majority))


def any_of(result: Result, names: Sequence[str]) -> str:
    """After a negation: '“a”, “b” or 7 more'."""
    *first, last = [*(named(result, name) for name in names[:3]), *([f"{len(names) - 3:,} more"] if names[3:] else [])]
    return f"{', '.join(first)} or {last}" if first else last


def is_short_of_clusters(result: Result) -> bool:
    return is_under(result.input.effective_clusters, levels.FEW_CLUSTERS) and not has_tiny_class(result)


def cannot_settle(result: Result) -> str:
    """Names what the data lacks most."""
    rows, name = min((each.rows, name) for name, each in result.class_balance.items())
    have = f"{counted(rows, 'row')} of {named(result, name)}"
    if result.input.clusters and is_short_of_clusters(result):
        have = counted(result.input.clusters, "cluster")
    elif result.input.effective_rows and not has_tiny_class(result):
        have += " under these weights"
    return f"With {have}, this data cannot settle"


def share_against(result: Document, found: Drift, opening: str) -> str:
    """'In May, the model flags 4.1% of rows, against 0.2% before', where `opening` is 'the model flags'."""
    when, earlier = f"in {found.period}, " if found.period else "", percent(found.earlier_share)
    if found.is_bound:
        earlier = f"at most {earlier}"
    earlier = f"{earlier} before" if found.period or found.is_bound else as_earlier(result, earlier)
    return capitalised(f"{when}{opening} {percent(found.share)} of rows, against {earlier}")
