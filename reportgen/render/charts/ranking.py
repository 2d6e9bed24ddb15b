"""How well the scores of a binary model rank its rows."""

from matplotlib.axes import Axes

from reportgen.render.charts.canvas import (
    REFERENCE,
    THIRD,
    Chart,
    Key,
    finish,
    label,
    label_line,
    mark,
    new_axes,
    score_scale,
    unit_scale,
)
from reportgen.render.charts.curves import Series, key_of, plot_precision_recall, plot_roc
from reportgen.render.palette import ACCENT, GREY, INK, MUTED, model_colours
from reportgen.render.text import with_interval
from reportgen.render.views.threshold import binary_curves
from reportgen.result.charts import Curves
from reportgen.result.document import Result
from reportgen.result.model import ModelResult, OperatingPoint
from reportgen.wording import number, percent, quoted, short_names


def ranking_charts(result: Result) -> list[Chart]:
    """ROC and precision-recall for all models; then the candidate's distribution, gains and lift."""
    colours = model_colours(result)
    ranked = {model.name: curves for model in result.models if (curves := binary_curves(result, model))}
    if not ranked:
        return []
    series = [Series(name, curves, colours[name]) for name, curves in ranked.items()]
    shown = result.model(result.candidate if result.candidate in ranked else series[-1].name)
    charts = [_roc(result, series, shown), _precision_recall(result, series, shown)]
    own = ranked.get(result.candidate)
    if own and len(own.thresholds) > 1:
        charts += [_distribution(shown, own), _gains(own), _lift(own)]
    return charts


def _key(result: Result, series: list[Series], metric: str) -> list[Key]:
    values = {one.name: result.model(one.name).metrics[metric].value for one in series}
    return key_of(series, values) if len(result.models) > 1 else []


def _whose(result: Result, model: ModelResult) -> str:
    names = short_names((one.name for one in result.models), 40)
    return f" of {quoted(names[model.name])}" if len(names) > 1 else ""


def _in_use(result: Result, model: ModelResult) -> tuple[OperatingPoint | None, str]:
    point = model.operating_points.get("in_use")
    subject = "it" if len(result.models) > 1 else "the model"
    setting = f"At threshold {model.threshold_text}" if model.threshold_text else "With its predicted labels"
    return point, f"{setting} {subject}"


def _mark_in_use(axes: Axes, result: Result, series: list[Series], x: str, y: str) -> None:
    for one in series:
        point = result.model(one.name).operating_points.get("in_use")
        if point and (len(series) <= 3 or one.name == result.candidate):
            across, up = getattr(point, x).value, getattr(point, y).value
            if across is not None and up is not None:
                mark(axes, across, up, one.colour)
                if len(series) == 1:
                    label_line(axes, [across] * 2, [up] * 2, "in use", one.colour)


def _roc(result: Result, series: list[Series], model: ModelResult) -> Chart:
    axes = plot_roc(series)
    _mark_in_use(axes, result, series, "fpr", "recall")
    caption = f"ROC AUC{_whose(result, model)} is {with_interval(model.metrics['roc_auc'])}, where chance gives 0.5."
    point, setting = _in_use(result, model)
    if point:
        caption += (
            f" {setting} finds {percent(point.recall.value)} of the positives"
            f" and flags {percent(point.fpr.value)} of the negatives (dot)."
        )
    return finish(axes, "ROC curve", caption, _key(result, series, "roc_auc"))


def _precision_recall(result: Result, series: list[Series], model: ModelResult) -> Chart:
    prevalence = series[0].curves.precision[-1]
    axes = plot_precision_recall(series, prevalence)
    _mark_in_use(axes, result, series, "recall", "precision")
    caption = (
        f"Average precision{_whose(result, model)} is {with_interval(model.metrics['average_precision'])},"
        f" where chance gives {number(prevalence)}, the share of positives."
    )
    point, setting = _in_use(result, model)
    if point and point.precision.value is None:
        caption += f" {setting} flags no row."
    elif point:
        caption += f" {setting} has a precision of {percent(point.precision.value)} (dot)."
    return finish(axes, "Precision against recall", caption, _key(result, series, "average_precision"))


def _distribution(model: ModelResult, curves: Curves) -> Chart:
    histogram = curves.histogram
    axes = new_axes("Score", "Share of the class", THIRD, left=37)
    # Each side has its own scale: negatives often pile into one bin, which would flatten the positives.
    top, bottom = max(histogram.positive), max(histogram.negative)
    for shares, peak, colour in ((histogram.positive, top, ACCENT), (histogram.negative, -bottom, GREY)):
        axes.stairs([share / peak for share in shares], histogram.edges, fill=True, color=colour, linewidth=0)
    axes.set_yticks([-1, 0, 1], [percent(bottom), "0", percent(top)])
    low, high = histogram.edges[0], histogram.edges[-1]
    score_scale(axes, low, high)
    axes.set_ylim(-1.35, 1.25)
    label(axes, high, 1, "positives", ACCENT, dx=-1, dy=1)
    label(axes, high, -1, "negatives", MUTED, dx=-1, dy=-2)
    caption = "Positives above the axis, negatives below."
    point = model.operating_points.get("in_use")
    if model.threshold is not None and point:
        inside = low <= model.threshold <= high
        if inside:
            axes.plot([model.threshold] * 2, [-1, 1], color=INK, linewidth=0.6, clip_on=False)
        caption = (
            f"{percent(point.recall.value)} of positives and {percent(point.fpr.value)} of negatives"
            f" score {model.threshold_text}{' (line)' * inside} or more."
        )
    return finish(axes, "Scores by true class", caption)


def _near_top_tenth(curves: Curves) -> int:
    return min(range(len(curves.thresholds)), key=lambda place: abs(curves.flagged_share[place] - 0.1))


def _gains(curves: Curves) -> Chart:
    axes = new_axes("Rows flagged, from the top", "Positives found", THIRD, right=11)
    unit_scale(axes.xaxis, as_percent=True)
    unit_scale(axes.yaxis, as_percent=True)
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.plot([0, *curves.flagged_share], [0, *curves.recall], color=ACCENT)
    place = _near_top_tenth(curves)
    share, found = curves.flagged_share[place], curves.recall[place]
    mark(axes, share, found)
    label_line(axes, [0.3, 0.8], [0.3, 0.8], "chance")
    return finish(axes, "Gains", f"The top-scoring {percent(share)} of rows hold {percent(found)} of the positives.")


def _lift(curves: Curves) -> Chart:
    axes = new_axes("Rows flagged, from the top", "Lift", THIRD, right=11)
    unit_scale(axes.xaxis, as_percent=True)
    axes.set_ylim(0, 1.08 * max(1.3, *curves.lift))
    axes.yaxis.set_major_formatter("{x:,g}×")
    axes.plot([0, 1], [1, 1], **REFERENCE)
    axes.plot([0, *curves.flagged_share], [curves.lift[0], *curves.lift], color=ACCENT)
    place = _near_top_tenth(curves)
    share, lift = curves.flagged_share[place], curves.lift[place]
    mark(axes, share, lift)
    label_line(axes, [0.1, 0.6], [1, 1], "chance")
    caption = f"Among the top {percent(share)}, positives are {number(lift)} times as common as among all rows."
    return finish(axes, "Lift", caption if lift else f"The top {percent(share)} of rows hold no positives.")
