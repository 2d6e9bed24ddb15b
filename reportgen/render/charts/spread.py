"""One figure in each fold, for every model."""

import numpy as np

from reportgen.render.charts.canvas import Drawing
from reportgen.render.charts.intervals import row_axes
from reportgen.render.palette import INK, model_colours
from reportgen.result.document import Result
from reportgen.wording import in_sentence, model_names

_MOST_MODELS = 8


def spread_charts(result: Result) -> list[Drawing]:
    if not (spread := result.model().spread):
        return []
    preferred = [result.ranking.metric] if result.ranking else []
    metric = next((name for name in (*preferred, *result.headline_metrics) if name in spread.metrics), None)
    if metric is None:
        return []
    ranked = map(result.model, result.ranking.order) if result.ranking else result.models
    own = {
        model.name: model.spread.metrics[metric] for model in ranked if model.spread and metric in model.spread.metrics
    }
    shown = list(own)[:_MOST_MODELS]
    info, colours, names = result.glossary[metric], model_colours(result), model_names(own)
    axes = row_axes(info.title, [names[name] for name in shown] if result.models[1:] else [""], info.is_share)
    for row, name in enumerate(shown):
        values = np.sort(own[name].values)
        # Neighbours take turns, so that equal values stay apart.
        offsets = np.resize([0, 0.13, -0.13, 0.26, -0.26], len(values)) * (len(values) > 10)
        axes.plot(values, row + offsets, "o", color=colours[name], alpha=0.5, markersize=3.5, markeredgewidth=0)
        axes.plot([own[name].mean] * 2, [row - 0.36, row + 0.36], color=INK, linewidth=1)
    unit = spread.over[:-1]
    caption = f"Each dot is one {unit}’s {in_sentence(info.title)}, and the stroke is their mean."
    if len(own) > len(shown):
        caption += f" The {len(shown)} best models are drawn."
    return [Drawing("spread", axes, f"{info.title} by {unit}", caption)]
