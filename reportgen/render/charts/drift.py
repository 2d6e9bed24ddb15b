"""Columns and outputs, before and after."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from reportgen.render.charts.canvas import HALF, Drawing, Key, named_rows
from reportgen.render.palette import ACCENT, FAINT
from reportgen.render.views.changes import column_drift
from reportgen.result.document import Document, Result
from reportgen.result.drift import OTHER, ColumnProfile, Drift, worst_first
from reportgen.wording import number, percent, quoted, short_names, shortened

_MOST_COLUMNS, _MOST_GROUPS = 4, 15
_TITLES = {"scores": "Scores", "predictions": "Predicted classes"}


def drift_charts(result: Document) -> list[Drawing]:
    """Of what has changed. Without labels, the outputs are drawn in any case; a history has its own chart of them."""
    changed = [each for each in column_drift(result) if each.change and each.earlier][:_MOST_COLUMNS]
    outputs = {
        each.of: each for each in reversed(worst_first(result.all_drift)) if each.of != "column" and each.earlier
    }
    if result.task == "binary":  # the share flagged is one number
        outputs.pop("predictions", None)
    shown = [
        each
        for each in outputs.values()
        if not isinstance(result, Result) or (each.change and (result.against or each.period))
    ]
    drawings = [_before_and_after(result, each) for each in (*changed, *shown)]
    if not isinstance(result, Result) and not outputs and result.profile:
        own = result.profile.scores or result.profile.predictions
        drawings += [_alone(own)] if own else []
    return drawings


def _before_and_after(result: Document, found: Drift) -> Drawing:
    assert found.earlier
    titles = [
        str(found.group) if title == OTHER and found.change == "new-category" else title
        for title in found.earlier.titles
    ]
    bars = dict(zip(titles, zip(found.earlier.shares, found.shares, strict=True), strict=True))
    if found.group and found.group not in bars:
        bars[f"exactly {found.group}"] = found.earlier_share or 0, found.share or 0
    then = "before" if found.period else shortened(result.against.name, 24) if result.against else "usual"
    index = f"The stability index is {number(found.stability_index)}." if found.of != "scores" else ""
    caption = f"No one group’s share has moved beyond noise and by enough to matter. {index}"
    if found.change:
        moved = f"from {'at most ' * found.is_bound}{percent(found.earlier_share)} to {percent(found.share)} of rows"
        caption = f"The clearest change is in {quoted(str(found.group))}, {moved}. {index}"
    title = _TITLES.get(found.of, shortened(found.column, 40))
    key = [Key(then, FAINT), Key(found.period or "this run", ACCENT)]
    name = f"drift:{found.column}" if found.of == "column" else f"drift_of_{found.of}"
    return Drawing(name, _bars(bars, (FAINT, ACCENT)), title, caption.strip(), key)


def _alone(profile: ColumnProfile) -> Drawing:
    axes = _bars({title: (share,) for title, share in zip(profile.titles, profile.shares, strict=True)}, (ACCENT,))
    return Drawing(
        f"drift_of_{profile.column}", axes, _TITLES[profile.column], "Later runs are compared in these groups."
    )


def _bars(shares: Mapping[str, tuple[float, ...]], colours: tuple[str, ...]) -> Axes:
    """Of many groups, those that have moved most, and then the largest."""
    telling = sorted(
        (name for name, own in shares.items() if max(own) >= 0.0005),
        key=lambda name: (-np.ptp(shares[name]), -max(shares[name])),
    )
    names = short_names([name for name in shares if name in telling[:_MOST_GROUPS]], 20)
    size = HALF[0], min(HALF[1] + 10, 50 + 16 * len(names))
    axes = named_rows("Share of rows", list(names.values()), size, is_share=True)
    height = 0.76 / len(colours)
    for at, colour in enumerate(colours):
        places = np.arange(len(names)) + (at + 0.5) * height - 0.38
        axes.barh(places, [shares[name][at] for name in names], height, color=colour)
    return axes
