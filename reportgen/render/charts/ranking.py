"""How well the scores of a binary model rank its rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reportgen.render.charts.canvas import Drawing, Key, new_axes, score_scale, tick_text
from reportgen.render.charts.curves import Series, key_of, model_series, plot_precision_recall, plot_roc, share_axes
from reportgen.render.charts.marks import REFERENCE, label, label_line, mark
from reportgen.render.palette import ACCENT, GREY, INK, MUTED
from reportgen.render.text import model_labels, with_interval
from reportgen.render.views.threshold import binary_curves
from reportgen.result.charts import Curves
from reportgen.result.document import Result
from reportgen.result.model import ModelResult, OperatingPoint
from reportgen.wording import in_sentence, number, percent, quoted


def ranking_charts(result: Result) -> list[Drawing]:
    """ROC and precision-recall for all models; then the candidate's distribution, gains and lift."""
    ranked = {model.name: curves for model in result.models if (curves := binary_curves(result, model))}
    if not ranked:
        return []
    series = model_series(result, ranked)
    shown = result.model(result.candidate if result.candidate in ranked else series[-1].name)
    charts = [_roc(result, series, shown), _precision_recall(result, series, shown)]
    own = ranked.get(result.candidate)
    if own and len(own.thresholds) > 1:
        charts += [
            _distribution(shown, own),
            _gains_and_lift(result, own),
        ]
    return charts


def _key(result: Result, series: list[Series], metric: str) -> list[Key]:
    values = {one.name: result.model(one.name).metrics[metric].value for one in series}
    return key_of(series, values) if len(result.models) > 1 else []


def _whose(result: Result, model: ModelResult) -> str:
    return f" of {quoted(model_labels(result)[model.name])}" if result.models[1:] else ""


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


def _roc(result: Result, series: list[Series], model: ModelResult) -> Drawing:
    axes = plot_roc(result, series)
    _mark_in_use(axes, result, series, "fpr", "recall")
    caption = f"ROC AUC{_whose(result, model)} is {with_interval(model.metrics['roc_auc'])}, where chance gives 0.5."
    point, setting = _in_use(result, model)
    if point:
        caption += (
            f" {setting} finds {percent(point.recall.value)} of the positives"
            f" and flags {percent(point.fpr.value)} of the negatives (dot)."
        )
    return Drawing("roc", axes, "ROC curve", caption, _key(result, series, "roc_auc"))


def _precision_recall(result: Result, series: list[Series], model: ModelResult) -> Drawing:
    prevalence = series[0].curves.precision[-1]
    axes = plot_precision_recall(result, series, prevalence)
    _mark_in_use(axes, result, series, "recall", "precision")
    caption = (
        f"Average precision{_whose(result, model)} is {with_interval(model.metrics['average_precision'])},"
        f" where chance gives {number(prevalence)}, the share of positives."
    )
    point, setting = _in_use(result, model)
    precision, recall = result.info("precision").title, result.info("recall").title
    if point and point.precision.value is None:
        caption += f" {setting} flags no row."
    elif point:
        caption += f" {setting} has a {in_sentence(precision)} of {percent(point.precision.value)} (dot)."
    title = f"{precision} against {in_sentence(recall)}"
    return Drawing("precision_recall", axes, title, caption, _key(result, series, "average_precision"))


def _distribution(model: ModelResult, curves: Curves) -> Drawing:
    histogram = curves.histogram
    axes = new_axes("Score", "Share of the class", left=37)
    # Each side has its own scale: negatives often pile into one bin, which would flatten the positives.
    top, bottom = max(histogram.positive), max(histogram.negative)
    for shares, peak, colour in ((histogram.positive, top, ACCENT), (histogram.negative, -bottom, GREY)):
        axes.stairs([share / peak for share in shares], histogram.edges, fill=True, color=colour, linewidth=0)
    axes.set_yticks([-1, 0, 1], [percent(bottom), "0", percent(top)])
    low, high = histogram.edges[0], histogram.edges[-1]
    score_scale(axes, low, high)
    axes.set_ylim(-1.2, 1.02)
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
            f" score {model.threshold_text}{' (line)' * inside} or {'less' if model.lower_is_positive else 'more'}."
            " Each side has its own scale."
        )
    return Drawing("score_distribution", axes, "Scores by true class", caption)


def _gains_and_lift(result: Result, curves: Curves) -> Drawing:
    first = "lowest" if result.model().lower_is_positive else "top"
    axes = share_axes(f"Rows flagged, from the {first} score", result.info("recall").title, right=27)
    shares = [0, *curves.flagged_share]
    # Lift is read on the right, against the same grid lines.
    step = MaxNLocator(4, steps=[1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10]).tick_values(0, max(2, *curves.lift))[1]
    lifts = [lift / (4 * step) for lift in (curves.lift[0], *curves.lift)]
    for line in range(1, 5):
        label(axes, 1, line / 4, f"{tick_text(line * step)}×", dx=5)
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.plot(shares, lifts, color=GREY, linewidth=1)
    axes.plot(shares, [0, *curves.recall], color=ACCENT)
    place = min(range(len(curves.thresholds)), key=lambda place: abs(curves.flagged_share[place] - 0.1))
    share, found, lift = curves.flagged_share[place], curves.recall[place], curves.lift[place]
    mark(axes, share, lifts[place + 1], GREY)
    mark(axes, share, found)
    label_line(axes, shares, [0, *curves.recall], "gains", ACCENT)
    tail = np.linspace(0.25, 0.9, 14)
    label_line(axes, tail, np.interp(tail, shares, lifts), "lift")
    label_line(axes, [0.5, 0.8], [0.5, 0.8], "chance")
    caption = f"The {first}-scoring {percent(share)} of rows hold {percent(found)} of the positives"
    return Drawing(
        "gains", axes, "Gains and lift", caption + (f", a lift of {number(lift)} over chance (dots)." if lift else ".")
    )
