"""The groups of a --fairness column: who bears which error, and what a score means for whom."""

from dataclasses import replace

from reportgen.render.charts.canvas import HALF, Drawing, Key, new_axes, percent_tick, score_scale
from reportgen.render.charts.intervals import plot_groups, row_axes
from reportgen.render.charts.marks import band, ends
from reportgen.render.palette import SERIES
from reportgen.render.views.fairness import FairnessView, fairness_views
from reportgen.result.document import Result
from reportgen.wording import quoted, short_names, shortened

_MOST_GROUPS = 7
_ERRORS = {"fpr": SERIES[0], "fnr": SERIES[2]}


def fairness_charts(result: Result) -> list[Drawing]:
    """Named 'fairness:COLUMN' and 'risk:COLUMN'."""
    views = fairness_views(result) if result.task == "binary" else []
    return [drawing for view in views for drawing in (*_errors(result, view), *_risks(view))]


def leading_fairness_charts(result: Result) -> list[Drawing]:
    """The errors of the first column that has a clear gap."""
    views = sorted(fairness_views(result) if result.task == "binary" else [], key=lambda view: not view.flagged)
    return [replace(one, name="fairness", enlarges=one.name) for view in views[:1] for one in _errors(result, view)]


def _errors(result: Result, view: FairnessView) -> list[Drawing]:
    reference, *others = view.groups
    judged = [each for each in others if all(rate in each.gaps and each.gaps[rate].judged for rate in _ERRORS)]
    if not judged:
        return []
    groups = [reference, *judged][:_MOST_GROUPS]
    axes = row_axes("Error rate", [each.value for each in groups], is_share=True, least=HALF[1])
    plot_groups(axes, {colour: [each.figures[rate] for each in groups] for rate, colour in _ERRORS.items()})
    axes.set_xlim(left=0)
    caption = (
        "False positives are a share of a group’s negative rows, and false negatives of its positive rows. "
        f"{quoted(reference.value)} (shaded) is the reference. Bars are 95% intervals."
    )
    column, key = view.column.column, [Key(result.info(rate).title, colour) for rate, colour in _ERRORS.items()]
    return [Drawing(f"fairness:{column}", axes, f"Errors by {shortened(column, 32)}", caption, key)]


def _risks(view: FairnessView) -> list[Drawing]:
    curves = view.column.risks
    if not curves:
        return []
    axes = new_axes("Score", "Share positive")
    names = short_names((each.value for each in curves), 24)
    for curve, colour in zip(curves, SERIES, strict=False):
        values, lows, highs = ends(curve.positive_shares)
        band(axes, curve.scores, lows, highs, colour)
        axes.plot(curve.scores, values, "o-", color=colour, ms=2.6, mew=0, lw=1.1)
    scores = [score for each in curves for score in each.scores]
    score_scale(axes, min(scores), max(scores))
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(percent_tick)
    caption = (
        "Where the lines coincide, a score stands for the same risk in each group. "
        "Bands are 95% intervals. Only the largest groups are drawn."
    )
    key = [Key(names[curve.value], colour) for curve, colour in zip(curves, SERIES, strict=False)]
    return [Drawing(f"risk:{view.column.column}", axes, "What a score means in each group", caption, key)]
