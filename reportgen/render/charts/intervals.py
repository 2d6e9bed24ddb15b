"""Estimates on their intervals, one to a row: the models within groups, and the differences between models."""

from collections.abc import Iterable, Mapping, Sequence

from matplotlib.axes import Axes

from reportgen.render.charts.canvas import HALF, Drawing, named_rows, tick_text
from reportgen.render.charts.curves import compared, model_key
from reportgen.render.charts.marks import REFERENCE, label, mark
from reportgen.render.palette import ACCENT, GREY, INK, model_colours
from reportgen.render.text import change, figure, model_labels
from reportgen.render.views.comparison import Difference, comparison_view, reach
from reportgen.render.views.slices import failing_slice
from reportgen.result.base import Estimate
from reportgen.result.breakdown import Slice
from reportgen.result.document import Result
from reportgen.wording import class_nouns, in_sentence, listing, quoted, short_names, shortened

_MOST_GROUPS = 8
_TALLEST = 154  # points


def row_axes(x_title: str, names: Iterable[str], is_share: bool = False, right: int = 11, least: int = 100) -> Axes:
    """Named rows with few ticks, and at least so many points high."""
    labels = list(short_names(names, 20).values())
    axes = named_rows(x_title, labels, (HALF[0], min(_TALLEST, max(least, 37 + 19 * len(labels)))), is_share, right)
    axes.locator_params(axis="x", nbins=4)
    return axes


def plot_groups(axes: Axes, series: Mapping[str, Sequence[Estimate | None]], shaded: int = 0) -> None:
    """In each row an estimate of each series, by colour."""
    axes.axhspan(shaded - 0.5, shaded + 0.5, color=GREY, alpha=0.13, linewidth=0)
    axes.get_yticklabels()[shaded].set(color=INK)
    for place, (colour, estimates) in enumerate(series.items()):
        for row, estimate in enumerate(estimates):
            _plot_estimate(axes, row + 0.36 * place - 0.18 * (len(series) - 1), estimate, colour)


def _plot_estimate(axes: Axes, row: float, estimate: Estimate | None, colour: str) -> None:
    if estimate and estimate.low is not None and estimate.high is not None:
        axes.plot([estimate.low, estimate.high], [row] * 2, color=colour, alpha=0.35, linewidth=3)
    if estimate and estimate.value is not None:
        mark(axes, estimate.value, row, colour)


def slice_charts(result: Result) -> list[Drawing]:
    """The slice of most concern among the other groups of its column, for the candidate and the reference."""
    if not (failing := failing_slice(result)):
        return []
    worst, metric = failing
    info, colours = result.glossary[metric], model_colours(result)
    groups = [one for one in result.slices if one.column == worst.column]
    figures = {(one.model, one.value): one.metrics.get(metric) for one in groups}
    others = [one for one in groups if one.model == worst.model and one.judged and one is not worst]
    largest = sorted(others, key=lambda one: -one.rows)[: _MOST_GROUPS - 1]
    values = [worst.value, *(one.value for one in others if one in largest)]
    models = [one.name for one in compared(result) if (one.name, worst.value) in figures]
    axes = row_axes(info.title, values, info.is_share)
    plot_groups(axes, {colours[name]: [figures.get((name, value)) for value in values] for name in models})
    if info.target is not None:
        axes.plot([info.target] * 2, axes.get_ylim(), **REFERENCE)
    caption = _slice_caption(result, worst, metric)
    caption += f" Of the other groups, the {_MOST_GROUPS - 1} largest are drawn." * (len(others) >= _MOST_GROUPS)
    title = f"{info.title} by {shortened(worst.column, 32)}"
    return [Drawing("slices", axes, title, caption, model_key(result, models))]


def _slice_caption(result: Result, group: Slice, metric: str) -> str:
    info, names = result.glossary[metric], model_labels(result)
    tests = [(group.weakness, "elsewhere"), (group.shift, "elsewhere")]
    if result.reference:
        tests.insert(0, (group.regression, f"for {quoted(names[result.reference])}"))
    against, where = next(
        ((test.against, where) for test, where in tests if test and test.flagged and test.metric == metric),
        (result.model().metrics[metric].value, "over all rows"),
    )
    whose = f" of {quoted(names[group.model])}" if len(names) > 1 else ""
    ideal = "" if info.target is None else f" The dashed line is the ideal, {info.target:g}."
    return (
        f"Where {shortened(group.column, 32)} is {shortened(group.value, 32)} (shaded),"
        f" {in_sentence(info.title)}{whose} is {figure(group.metrics[metric].value, info.is_share)},"
        f" against {figure(against, info.is_share)} {where}. Bars are 95% intervals.{ideal}"
    )


def difference_charts(result: Result) -> list[Drawing]:
    """The candidate minus the reference, on the metrics that run from 0 to 1: others would need axes of their own."""
    view = comparison_view(result)
    if view is None or result.reference is None:
        return []
    wanted = [one for one in view.by_metric if one.metric in view.columns]
    from_0_to_1 = {name for name, info in result.glossary.items() if info.is_share or info.better == "higher"}
    differences = [one for one in wanted if one.metric in from_0_to_1] or wanted[:1]
    if not differences:
        return []
    infos = [result.glossary[one.metric] for one in differences]
    in_points = all(info.is_share for info in infos)
    axes = row_axes("Difference" + ", in points" * in_points, [info.title for info in infos], right=52)
    if in_points:
        axes.xaxis.set_major_formatter(lambda value, _: tick_text(100 * value))
    widest = reach(one.estimate for one in differences)
    end = 1.05 * widest
    axes.set_xticks([-widest, 0, widest])
    axes.set_xlim(-end, end)
    axes.plot([0, 0], axes.get_ylim(), **REFERENCE)
    for row, (one, info) in enumerate(zip(differences, infos, strict=True)):
        _plot_estimate(axes, row, one.estimate, ACCENT if one.reading else GREY)
        label(axes, end, row, change(one.estimate.value, info.is_share), INK, dx=2)
    names = model_labels(result)
    title = f"{quoted(names[result.candidate])} minus {quoted(names[result.reference])}"
    caption = f"On the same rows: {_readings(result, differences)}. Bars are 95% intervals."
    return [Drawing("differences", axes, title, caption)]


def _readings(result: Result, differences: Sequence[Difference]) -> str:
    said: dict[str, list[str]] = {"clearly worse": [], "clearly better": [], "negligible": [], "unclear": []}
    for one in differences:
        words = f"clearly {one.reading}" if one.reading else "negligible" if one.equivalent else "unclear"
        said[words].append(in_sentence(result.glossary[one.metric].title))
    return "; ".join(f"{words} in {listing(titles)}" for words, titles in said.items() if titles)


def model_charts(result: Result) -> list[Drawing]:
    """Three or more models on the metric that ranks them."""
    if not (ranking := result.ranking) or len(ranking.order) < 3:
        return []
    shown, info = ranking.order[:_MOST_GROUPS], result.glossary[ranking.metric]
    names, colours = model_labels(result), model_colours(result)
    axes = row_axes(info.title, [names[each] for each in shown], info.is_share)
    for row, name in enumerate(shown):
        _plot_estimate(axes, row, result.model(name).metrics[ranking.metric], colours[name])
    best = figure(result.model(shown[0]).metrics[ranking.metric].value, info.is_share)
    caption = f"The best {in_sentence(info.title)} is {best}. Bars are 95% intervals, not paired tests."
    if ranking.order[_MOST_GROUPS:]:
        caption += f" The first {_MOST_GROUPS} of {len(ranking.order)} models are drawn."
    return [Drawing("models", axes, f"{info.title} by model", caption)]


def class_difference_charts(result: Result) -> list[Drawing]:
    """The class in which the candidate falls furthest behind, among the largest others."""
    view = comparison_view(result)
    if view is None or result.reference is None or not view.regressed_classes:
        return []
    worst, test = view.regressed_classes[0]
    others = sorted(set(result.classes) - {worst}, key=lambda name: (-result.class_balance[name].support, name))
    shown, title = [worst, *others][:_MOST_GROUPS], result.info(test.metric).title
    shown = sorted(shown, key=result.classes.index) if result.model().grading else shown
    axes, names, colours = row_axes(title, shown, is_share=True), model_labels(result), model_colours(result)
    own = {one.name: [getattr(one.per_class[name], test.metric) for name in shown] for one in compared(result)}
    plot_groups(axes, {colours[name]: figures for name, figures in own.items()}, shown.index(worst))
    caption = (
        f"For {quoted(worst)} (shaded), the {in_sentence(title)} of {quoted(names[result.candidate])} is "
        f"{figure(test.value, True)}, against {figure(test.against, True)} for {quoted(names[result.reference])}. "
        "Bars are 95% intervals."
    )
    title += f" by {class_nouns(result.task)[0]}"
    return [Drawing("class_differences", axes, title, caption, model_key(result, own))]
