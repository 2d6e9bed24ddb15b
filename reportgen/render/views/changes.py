"""A run beside the earlier ones, in the figures that need no labels."""

from dataclasses import dataclass

from reportgen.render.text import figure, interval, score
from reportgen.result.document import Document
from reportgen.result.drift import Drift, worst_first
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
    volume, scores = shifts.get("volume-shift"), shifts.get("score-drift")
    earlier_rows = volume.reference if volume else result.against.rows if result.against else None
    found = [
        WatchedFigure(
            "Rows",
            count(result.input.rows),
            "",
            count(round(earlier_rows)) if earlier_rows else "",
            bool(volume and volume.flagged),
        )
    ]
    outputs = {each.of: each for each in result.output_drift}
    for name in result.headline_metrics:
        info, own = result.glossary[name], result.model().metrics[name]
        flagged = outputs.get("predictions") if name == "selection_rate" else None
        earlier = percent(flagged.earlier.shares[1]) if flagged and flagged.earlier else ""
        found.append(
            WatchedFigure(
                info.title,
                figure(own.value, info.style),
                interval(own, info.style),
                earlier,
                bool(flagged and flagged.change),
            )
        )
    if result.task != "binary" and (said := outputs.get("predictions")):
        found.append(
            WatchedFigure(
                "Stability index of the predictions", number(said.stability_index), has_changed=bool(said.change)
            )
        )
    if own_scores := result.model().scores:
        median = next(
            each for each, share in zip(own_scores.quantiles, own_scores.cumulative, strict=True) if share >= 0.5 - 1e-9
        )
        found.append(WatchedFigure("Median score", score(median)))
    if scores:
        has_changed = scores.flagged or bool("scores" in outputs and outputs["scores"].change)
        found.append(
            WatchedFigure("Stability index of the scores", number(scores.stability_index), has_changed=has_changed)
        )
    if columns := column_drift(result):
        changed = sum(bool(each.change) for each in columns)
        found.append(
            WatchedFigure("Columns that have changed", f"{changed} of {len(columns)}", has_changed=changed > 0)
        )
    return found


def column_drift(result: Document) -> list[Drift]:
    """Each column once: in the newest periods where it has changed there, or no earlier run has it."""
    recent = {each.column: each for each in result.recent_drift if each.of == "column"}
    found = recent | {
        each.column: each for each in result.drift if not (each.column in recent and recent[each.column].change)
    }
    return worst_first(found.values())
