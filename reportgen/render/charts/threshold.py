"""What moving the threshold of a binary model does."""

import numpy as np

from reportgen.render.charts.canvas import Drawing, new_axes, unit_scale
from reportgen.render.charts.cost import cost_charts
from reportgen.render.charts.curves import compared, model_key, plot_by_threshold, threshold_axes
from reportgen.render.charts.marks import REFERENCE, label_line, mark, rule_in_use
from reportgen.render.palette import ACCENT, GREY, INK, MUTED, model_colours
from reportgen.render.text import model_labels, with_interval
from reportgen.render.views.threshold import binary_curves
from reportgen.result.charts import Curves, NetBenefit
from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint
from reportgen.wording import in_sentence, number, quoted


def threshold_charts(result: Result) -> list[Drawing]:
    """Precision and recall, and then the cost. Net benefit stands in for costs that nobody gave."""
    model = result.model()
    curves = binary_curves(result, model)
    peak = model.operating_points.get("best_f1")
    if curves is None or peak is None or len(curves.thresholds) < 2:
        return []
    worth = cost_charts if result.decision and result.decision.costs_given else net_benefit_charts
    return [trade_off(result, curves, peak, model.threshold), *worth(result)]


def trade_off(result: Result, curves: Curves, peak: OperatingPoint, in_use: float | None) -> Drawing:
    precision, recall = result.info("precision").title, in_sentence(result.info("recall").title)
    axes = threshold_axes("Value", [curves])
    unit_scale(axes.yaxis)
    lines = {
        ("F1", ACCENT): plot_by_threshold(axes, curves, curves.f1, color=ACCENT, linewidth=1.5, zorder=4),
        (in_sentence(precision), INK): plot_by_threshold(axes, curves, curves.precision, color=INK, linewidth=0.8),
        (recall, MUTED): plot_by_threshold(axes, curves, curves.recall, color=GREY, linewidth=0.8),
    }
    rule_in_use(axes, in_use)
    caption = f"F1 peaks at {number(peak.f1.value)} at threshold {peak.threshold_text} (dot)"
    if result.decision and result.decision.validation_rows:
        caption += ", which the validation rows chose."
    else:
        caption += f"; on new data, expect {with_interval(peak.expected_f1)}." if peak.expected_f1 else "."
    if peak.threshold is not None and peak.f1.value is not None:
        mark(axes, peak.threshold, peak.f1.value)
    if peak.as_good_range and peak.as_good_range[0] < peak.as_good_range[1]:
        low, high = peak.as_good_range
        axes.axvspan(low, high, color=ACCENT, alpha=0.07, linewidth=0)
        caption += f" Thresholds from {_threshold_text(curves, low)} to {_threshold_text(curves, high)} (shaded)"
        caption += " do about as well."
    for (text, colour), line in lines.items():
        xs, ys = np.transpose(line.get_path().vertices)
        label_line(axes, xs, ys, text, colour)
    return Drawing("threshold", axes, f"{precision}, {recall} and F1", caption)


def _threshold_text(curves: Curves, threshold: float) -> str:
    texts = dict(zip(curves.thresholds, curves.threshold_texts, strict=True))
    return texts.get(threshold, f"{threshold:.3g}")


def net_benefit_charts(result: Result) -> list[Drawing]:
    """The decision curves of the candidate and the reference."""
    if not (own := result.model().net_benefit):
        return []
    drawn = {one.name: one.net_benefit for one in compared(result) if one.net_benefit}
    axes = new_axes("Risk at which acting pays", "Net benefit per row", left=40)
    unit_scale(axes.xaxis)
    top = 1.1 * max(*(max(one.model) for one in drawn.values()), *own.flag_all, 0.001)
    axes.set_ylim(-0.25 * top, top)
    axes.plot([0, 1], [0, 0], color=GREY, linewidth=0.7)
    axes.plot(own.thresholds, own.flag_all, **REFERENCE)
    for name, one in reversed(drawn.items()):
        axes.plot(one.thresholds, one.model, color=model_colours(result)[name], linewidth=1.4 if one is own else 1)
    if len(drawn) == 1:
        label_line(axes, own.thresholds, own.model, "model", ACCENT)
    label_line(axes, own.thresholds, own.flag_all, "flag all")
    label_line(axes, [0, 1], [0, 0], "flag none")
    subject = quoted(model_labels(result)[result.candidate]) if result.models[1:] else "The model"
    caption = f"True positives per row, less false alarms weighted by the odds of the risk. {subject} {_lead(own)}."
    return [Drawing("net_benefit", axes, "Net benefit", caption, model_key(result, drawn))]


def _lead(benefit: NetBenefit) -> str:
    ahead = np.flatnonzero(np.array(benefit.model) > np.maximum(benefit.flag_all, 0) + 1e-12)
    if not len(ahead):
        return "never beats the better of flagging all rows or none"
    longest = max(np.split(ahead, np.flatnonzero(np.diff(ahead) > 1) + 1), key=len)
    low, high = benefit.thresholds[longest[0]], benefit.thresholds[longest[-1]]
    where = f"for risks from {low:.3g} to {high:.3g}" if low < high else f"at a risk of {low:.3g}"
    return f"beats flagging all rows or none {where}" + ", and at some others" * (len(longest) < len(ahead))
