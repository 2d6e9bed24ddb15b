"""What a binary model's calibration has beyond its bins: tests, grades, the smooth curve, and the same in slices."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.samples import Place
from reportgen.result.breakdown import Slice
from reportgen.result.charts import Calibration, Departure
from reportgen.rows.predictions import Description
from reportgen.stats.calibration import FEWEST_ROWS, calibration
from reportgen.stats.departures import departures, grades
from reportgen.stats.figures import Figures, Subset
from reportgen.stats.ladder import Ladder
from reportgen.stats.scores import ScoreTally
from reportgen.stats.smoothing import smooth_curve
from reportgen.stats.tally import as_count


def calibration_result(figures: Figures, scores: ScoreTally | None, ladder: Ladder | None) -> Calibration | None:
    found, points = figures.sample.calibration, figures.sample.forecasts
    if not found or not points or not scores:
        return found
    factors = points.reweighting.factors if points.reweighting else (1.0, 1.0)
    inflation = max(figures.variance(name).design.inflation for name in ("oe_ratio", "calibration_slope"))
    zeros, ones = np.searchsorted(scores.highest, 0, side="right"), np.searchsorted(scores.lowest, 1)
    wrong = scores.positive[0, :zeros].sum() + scores.negative[0, ones:].sum()
    right = scores.negative[0, :zeros].sum() + scores.positive[0, ones:].sum()
    return replace(
        found,
        restated=calibration(scores, found.of, ladder, factors) if points.reweighting else None,
        curve=smooth_curve(points, inflation),
        grades=grades(scores, ladder, factors),
        departures=departures([figures])[0],
        certain_rows=as_count(right + wrong),
        certain_and_wrong=as_count(wrong),
    )


def with_departures(
    slices: Sequence[Slice], description: Description, subsets: Mapping[Place, Subset]
) -> tuple[Slice, ...]:
    """Each model's named slices are one family of tests."""
    large = {(each.model, each.column, each.value) for each in slices if each.rows >= FEWEST_ROWS}
    tested: dict[tuple[str, str, str], tuple[Departure, ...]] = {}
    for at, model in enumerate(description.models):
        family = {}
        for place, subset in subsets.items():
            if place and (figures := subset.models[at]) and figures.sample.forecasts:
                column = description.slice_columns[place[0]]
                if (key := (model.name, column.name, column.values[place[1]])) in large:
                    family[key] = figures
        tested |= dict(zip(family, departures(list(family.values())), strict=True))
    return tuple(replace(each, departures=tested.get((each.model, each.column, each.value), ())) for each in slices)
