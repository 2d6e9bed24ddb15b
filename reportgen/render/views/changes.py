"""A run beside the earlier ones, in the figures that need no labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.render.text import figure, interval, score
from reportgen.result.document import Document
from reportgen.result.drift import Drift, worst_first
from reportgen.result.review import Shift
from reportgen.wording import count, number, percent


@dataclass(frozen=True)
class WatchedFigure:
    title: str
    value: str
    interval: str = ""
    earlier: str = ""
    has_changed: bool = False


def watched_figures(result: Document) -> list[WatchedFigure]:
    """The volume, the model's outputs, and how many columns have changed."""
    shifts = {each.code: each for each in (result.trend.shifts if result.trend else ())}
    outputs = {each.of: each for each in result.output_drift}
    found = [
        _volume(result, shifts.get("volume-shift")),
        *_predictions(result, outputs.get("predictions")),
        *_scores(result, shifts.get("score-drift"), outputs.get("scores")),
    ]
    if columns := column_drift(result):
        changed = sum(bool(each.change) for each in columns)
        found.append(
            WatchedFigure("Columns that have changed", f"{changed} of {len(columns)}", has_changed=changed > 0)
        )
    return found


def _volume(result: Document, shift: Shift | None) -> WatchedFigure:
    earlier = shift.reference if shift else result.against.rows if result.against else None
    then = count(round(earlier)) if earlier else ""
    return WatchedFigure("Rows", count(result.input.rows), "", then, bool(shift and shift.flagged))


def _predictions(result: Document, drift: Drift | None) -> Iterator[WatchedFigure]:
    for name in result.headline_metrics:
        info, own = result.glossary[name], result.model().metrics[name]
        found = WatchedFigure(info.title, figure(own.value, info.style), interval(own, info.style))
        if name == "selection_rate" and drift and drift.earlier:
            then = drift.earlier_share if drift.change else drift.earlier.shares[1]  # the one that a finding quotes
            found = replace(found, earlier=percent(then), has_changed=bool(drift.change))
        yield found
    if result.task != "binary" and drift:
        index = number(drift.stability_index)
        yield WatchedFigure("Stability index of the predictions", index, has_changed=bool(drift.change))


def _scores(result: Document, shift: Shift | None, drift: Drift | None) -> Iterator[WatchedFigure]:
    if own := result.model().scores:
        median = next(each for each, share in zip(own.quantiles, own.cumulative, strict=True) if share >= 0.5 - 1e-9)
        yield WatchedFigure("Median score", score(median))
    if shift:
        has_changed = shift.flagged or bool(drift and drift.change)
        yield WatchedFigure("Stability index of the scores", number(shift.stability_index), has_changed=has_changed)


def column_drift(result: Document) -> list[Drift]:
    """Each column once: in the newest periods where it has changed there, or no earlier run has it."""
    recent = {each.column: each for each in result.recent_drift if each.of == "column"}
    found = recent | {
        each.column: each for each in result.drift if not (each.column in recent and recent[each.column].change)
    }
    return worst_first(found.values())
