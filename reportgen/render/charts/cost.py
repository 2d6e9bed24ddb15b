"""Cost against the threshold: of the candidate and, where their scores share a scale, of the reference."""

from matplotlib.axes import Axes

from reportgen.render.charts.canvas import Drawing
from reportgen.render.charts.curves import Series, compared, model_key, model_series, plot_by_threshold, threshold_axes
from reportgen.render.charts.marks import REFERENCE, label, label_line, mark, rule_in_use
from reportgen.render.palette import INK
from reportgen.render.text import metric_titles
from reportgen.render.views.threshold import binary_curves, place_of
from reportgen.result.charts import Curves
from reportgen.result.document import Decision, Result
from reportgen.wording import given_percent, money, quoted


def cost_charts(result: Result) -> list[Drawing]:
    model, decision = result.model(), result.decision
    curves = binary_curves(result, model)
    if not (curves and curves.cost_per_row[1:] and decision):
        return []
    models = compared(result) if decision.costs_given and result.verdict.outcome else [model]
    drawn = {one.name: own for one in models if one.scale == model.scale and (own := binary_curves(result, one))}
    series = model_series(result, drawn)
    y_title = metric_titles(result)["cost"] if decision.costs_given else "Errors per row"
    axes = threshold_axes(y_title, list(drawn.values()))
    _plot_costs(axes, result, series)
    said = _mark_each(axes, result, series) if series[1:] else _mark_cheapest(axes, result, curves, decision)
    title = f"{'Cost' if decision.costs_given else 'Errors'} against the threshold"
    return [Drawing("cost", axes, title, _setting(decision) + said, model_key(result, drawn))]


def _plot_costs(axes: Axes, result: Result, series: list[Series]) -> None:
    # Flagging every row can cost a hundred times the minimum, which would flatten the part that matters.
    shown = max(max(one.curves.cost_per_row[0], _in_use(result, one.name, one.curves) or 0) for one in series)
    axes.set_ylim(0, 1.08 * min(max(max(one.curves.cost_per_row) for one in series), 1.6 * shown) or 1)
    for one in series:
        plot_by_threshold(axes, one.curves, one.curves.cost_per_row, **one.style)


def _mark_each(axes: Axes, result: Result, series: list[Series]) -> str:
    """A dot at each model's threshold. Returns the rest of the caption."""
    said = []
    for one in series:
        own, cost = result.model(one.name), _in_use(result, one.name, one.curves)
        if own.threshold is not None and cost is not None:
            mark(axes, own.threshold, cost, one.colour)
            said.append(f"{quoted(one.label)} costs {money(cost, result.input.currency)} a row at {own.threshold_text}")
    is_validated = bool(result.decision and result.decision.validation_rows)
    chosen = " The curves are of the test rows, which had no say in a threshold." * is_validated
    return f", {', and '.join(said)} (dots).{chosen}" if said else f".{chosen}"


def _mark_cheapest(axes: Axes, result: Result, curves: Curves, decision: Decision) -> str:
    """A dot at the least cost, and the lines to compare it with. Returns the rest of the caption."""
    model, costs, (low, high) = result.model(), curves.cost_per_row, axes.get_xlim()
    rule_in_use(axes, model.threshold)
    if (none := decision.cost_flagging_none) is not None and none < axes.get_ylim()[1]:
        axes.plot([low, high], [none] * 2, **REFERENCE)
        label_line(axes, [low + 0.2 * (high - low), low + 0.7 * (high - low)], [none] * 2, "flag none")
    if (point := model.operating_points.get("min_cost")) and decision.validation_rows and point.threshold is not None:
        cheapest = place_of(curves, point.threshold) or 0
        where = f"the validation rows are cheapest at threshold {point.threshold_text}"
    else:
        cheapest = costs.index(min(costs))
        where = f"the curve is lowest at threshold {curves.threshold_texts[cheapest]}"
    mark(axes, curves.thresholds[cheapest], costs[cheapest])
    currency, now = result.input.currency, _in_use(result, model.name, curves)
    least = money(costs[cheapest], currency)
    against = (
        "" if now is None or money(now, currency) == least else f", against {money(now, currency)} at the one in use"
    )
    beaten = _mark_other_rule(axes, result) or _flagging_none(curves, decision, currency)
    return f", {where} (dot): {least} per row{against}.{beaten}"


def _mark_other_rule(axes: Axes, result: Result) -> str:
    """A level line for a rule that no single threshold gives. Returns the caption's sentence."""
    model, kind = result.model(), result.rule and result.rule.kind
    if kind == "review-band" and model.review_band:
        name, cost = "with the review band", model.review_band.cost_per_row
    elif kind == "expected-cost":
        name, cost = "by expected cost", -model.operating_points["expected_cost"].merit("cost")
    else:
        return ""
    axes.plot(axes.get_xlim(), [cost] * 2, color=INK, linewidth=0.8)
    label(axes, axes.get_xlim()[1], cost, name, INK, dx=-2, dy=-2)
    return f" {name.capitalize()} (line), it is {money(cost, result.input.currency)}."


def _flagging_none(curves: Curves, decision: Decision, currency: str | None) -> str:
    """No threshold on the curve stands for flagging nothing, which for a rare class may beat them all."""
    share = decision.prevalence or curves.positives / (curves.positives + curves.negatives)
    cost, lowest = decision.cost_flagging_none if decision.costs_given else share, min(curves.cost_per_row)
    if cost is None or cost >= lowest or money(cost) == money(lowest):
        return ""
    return f" Flagging no row at all is lower still, at {money(cost, currency)}."


def _in_use(result: Result, name: str, curves: Curves) -> float | None:
    model = result.model(name)
    if "cost" in model.metrics:
        return model.metrics["cost"].value
    place = None if model.threshold is None else place_of(curves, model.threshold)
    return None if place is None else curves.cost_per_row[place]


def _setting(decision: Decision) -> str:
    fp, fn = (
        f"its {quoted(column)}" if column else f"{cost:,.10g}"
        for cost, column in [(decision.cost_fp, decision.cost_fp_column), (decision.cost_fn, decision.cost_fn_column)]
    )
    setting = (
        f"With a false alarm costing {fp} and a miss {fn}"
        if decision.costs_given
        else "With both kinds of error costing 1"
    )
    return setting + (f", and {given_percent(decision.prevalence)} of rows positive" if decision.prevalence else "")
