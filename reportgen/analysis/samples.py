"""From the tallies of the first two passes to each model's sample, for all rows and for each slice."""

import numpy as np

from reportgen.analysis.census import Census, ModelScores
from reportgen.analysis.outcomes import ModelTally, Outcomes, Tallies
from reportgen.analysis.plan import ModelPlan, Plan
from reportgen.result.charts import Calibration
from reportgen.rows.predictions import Description
from reportgen.stats.calibration import calibration
from reportgen.stats.confusion import Confusion
from reportgen.stats.figures import Figures, Subset
from reportgen.stats.forecasts import FORECAST_KEYS, Forecasts
from reportgen.stats.ladder import Ladder
from reportgen.stats.metrics.metric import Sample
from reportgen.stats.ranking import Ranked
from reportgen.stats.scores import ScoreTally

Place = tuple[int, int] | None  # a slice column and one of its groups; None for all rows


def subsets_of(plan: Plan, census: Census, tallies: Tallies) -> dict[Place, Subset]:
    """All rows first, then each group that has any."""
    models = list(zip(plan.models, tallies.models, strict=True))
    overall = [_overall(plan, *model, scores) for model, scores in zip(models, census.models, strict=True)]
    subsets: dict[Place, Subset] = {None: Subset(overall)}
    for column, rows in enumerate(tallies.group_rows):
        for group in np.flatnonzero(rows.any(axis=1)).tolist():
            subsets[column, group] = Subset([_sliced(plan, *model, column, group) for model in models])
    return subsets


def profiled_scores(scores: ModelScores, tally: ModelTally) -> ScoreTally | None:
    """The positive class's scores, those of all labels together, or the predicted class's."""
    return tally.confidence or scores.pooled


def reliability(
    description: Description, plan: ModelPlan, scores: ScoreTally | None, ladder: Ladder | None = None
) -> Calibration | None:
    if not scores or not plan.overall.need("calibration"):
        return None
    if description.task == "binary":
        return calibration(scores, "positive-class", ladder)
    return calibration(scores, "top-label" if description.task == "multiclass" else "all-labels", ladder)


def ranked_bins(amounts: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> Ranked:
    return Ranked.of(ScoreTally(lowest, highest, positive=amounts[..., 1], negative=amounts[..., 0]))


def _overall(run: Plan, plan: ModelPlan, tally: ModelTally, scores: ModelScores) -> Figures:
    description = run.description
    if description.task == "binary":
        rankings = [scores.ranked] if scores.pooled else []
    else:
        rankings = [
            ranked_bins(bins[:, 0], ranges.lowest, ranges.highest)
            for bins, ranges in zip(tally.overall.bins, tally.bin_ranges, strict=True)
        ]
    grids = [ranked.ascending for ranked in rankings]
    found = reliability(description, plan, profiled_scores(scores, tally))
    return Figures(plan.overall.metrics, _sample(run, plan, tally.overall, 0, rankings, grids, found))


def _sliced(run: Plan, plan: ModelPlan, tally: ModelTally, column: int, group: int) -> Figures | None:
    measures, outcomes = plan.slices[column], tally.slices[column]
    if not measures or not outcomes:
        return None
    grids = list(plan.slice_edges[: len(outcomes.bins)])
    rankings = [ranked_bins(bins[:, group], edges, edges) for bins, edges in zip(outcomes.bins, grids, strict=True)]
    return Figures(measures.metrics, _sample(run, plan, outcomes, group, rankings, grids, None))


def _sample(
    run: Plan,
    plan: ModelPlan,
    outcomes: Outcomes,
    group: int,
    rankings: list[Ranked],
    grids: list[np.ndarray],
    found: Calibration | None,
) -> Sample:
    classes, multilabel = len(run.description.classes), run.description.task == "multilabel"
    cells = outcomes.cells.block(group, classes * (4 if multilabel else classes))
    moments = {name: each.of(group) for name, each in outcomes.means.items()}
    forecasts = None
    if outcomes.forecasts and plan.logit_grid:
        forecasts = Forecasts.of(outcomes.forecasts.block(group, FORECAST_KEYS), plan.logit_grid, run.reweighting)
    return Sample(Confusion(cells, classes, multilabel), moments, rankings, grids, found, forecasts)
