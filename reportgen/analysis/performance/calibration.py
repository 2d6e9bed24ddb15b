"""What a binary model's calibration has beyond its bins: tests, grades and the smooth curve."""

import numpy as np
from msgspec.structs import replace

from reportgen.result.charts import Calibration
from reportgen.stats.calibration import calibration
from reportgen.stats.calibration_tests import departures, grades
from reportgen.stats.estimates import Estimates
from reportgen.stats.scores import ScoreTally
from reportgen.stats.smoothing import smooth_curve
from reportgen.stats.tally import as_count
from reportgen.stats.threshold_grid import ThresholdGrid


def calibration_result(figures: Estimates, scores: ScoreTally | None, grid: ThresholdGrid | None) -> Calibration | None:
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
        restated=calibration(scores, found.of, grid, factors) if points.reweighting else None,
        curve=smooth_curve(points, inflation),
        grades=grades(scores, grid, factors),
        departures=departures([figures])[0],
        certain_rows=as_count(right + wrong),
        certain_and_wrong=as_count(wrong),
    )
