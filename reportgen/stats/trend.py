"""Whether a figure gets worse along a row of periods or runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.result.base import Estimate, MetricInfo
from reportgen.result.timeline import Course
from reportgen.stats import intervals
from reportgen.stats.significance import below_zero, holm
from reportgen.stats.variance import Design, Variance, Z, weighted_sum

ALPHA = 0.01  # one-sided, over all figures
_DECLINE_MATTERS, _LOSS_RISE_MATTERS = 0.02, 0.1
_FEWEST_FOR_SCATTER, _FEWEST_FOR_BEND = 3, 6
# Tuned on benchmarks/trends.py: the degrees of freedom from which points show their own scatter, how much is assumed
# until then, and how many times better two levels must fit than a curve.
_ENOUGH_DEGREES, _USUAL_SCATTER, _BREAK_FITS_BETTER = 5, 0.075, 20
# In log odds, a true model's figures move by up to this many times as much as the class mix does.
_FOLLOWS_MIX, _FOLLOWS_MIX_LESS = 3, {"balanced_accuracy": 0.5}
OF_RANKING = "roc_auc", "gini", "ks"  # the mix does not move these


@dataclass(frozen=True)
class Point:
    name: str
    place: int
    value: float
    variance: Variance
    rows: float


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    start: float
    end: float
    variance: float  # of end − start, if the rows were independent
    design: Design

    @property
    def change(self) -> Estimate:
        return intervals.normal(self.end - self.start, self.variance * self.design.inflation, "weighted least squares")

    def p_value(self, side: int) -> float:
        """That it rises (`side` 1) or falls (-1)."""
        return below_zero(side * (self.start - self.end), self.variance, self.design)

    def has_recovered(self, side: int) -> bool:
        """Whether the last point is back on the good side of the line's middle, and clearly off its end."""
        last = self.points[-1]
        error = math.sqrt(last.variance.of_rows * last.variance.design.inflation)
        return side * ((self.start + self.end) / 2 - last.value) > 0 and side * (self.end - last.value) > Z * error

    @property
    def log_change(self) -> float:
        """In the odds of a figure between 0 and 1, or else in the figure."""
        values = [each.value for each in self.points]
        ends = np.maximum(np.clip([self.start, self.end], min(values), max(values)), 1e-4)
        logs = np.log(ends / np.maximum(1 - ends, 1e-4) if max(values) <= 1 else ends)
        return float(abs(logs[1] - logs[0]))


def line(
    points: Sequence[Point], info: MetricInfo | None = None, least: float = 0, before: Sequence[Point] = ()
) -> Line:
    """Least squares, weighted by rows. The change is Σ c · value with c = span · w(x − x̄) / Σ w(x − x̄)².

    No point counts as surer than `least` / rows. Real periods also differ by more than sampling, by as much as these
    points show or, for a few latest ones, as the points `before` their fall do. `info` is a metric's, and None for
    the share of a class.
    """
    places, values, rows = np.array([(each.place, each.value, each.rows) for each in points]).T
    centred = places - np.average(places, weights=rows)
    slope = rows * centred / (rows @ centred**2)
    terms = slope * (places[-1] - places[0])
    sampling = np.array([max(each.variance.of_rows, least / each.rows) for each in points])
    design = weighted_sum(list(zip(terms, (each.variance for each in points), strict=True))).design
    variance, effect, degrees = float(terms**2 @ sampling), max(design.effect, 1), design.degrees
    fitted = np.average(values, weights=rows) + (slope @ values) * centred
    scatter, scatter_degrees = _scatter(before or points, info, float(np.median(sampling)) * effect)
    if (extra := scatter * float(terms @ terms)) > 0:
        degrees = min(degrees, scatter_degrees * (1 + variance * effect / extra))
        variance += extra / effect
    return Line(points, float(fitted[0]), float(fitted[-1]), variance, Design(effect, degrees))


def _scatter(points: Sequence[Point], info: MetricInfo | None, sampling: float) -> tuple[float, int]:
    """Returns the variance between points beyond that of `sampling`, and its degrees of freedom.

    A few points may lie on a line by chance, so a metric's is moderated as in Smyth (2004): (d · s² + d₀ · s₀²) /
    (d + d₀), where d₀ are the degrees that they lack. s₀ is a share of √(v(1 − v)) or, for a loss, of twice its value.
    """
    places, values = np.array([(each.place, each.value) for each in points]).T
    squares, degrees = _residuals(places, values) if len(points) >= _FEWEST_FOR_SCATTER else (0.0, 0)
    mean, lacking = float(values.mean()), max(_ENOUGH_DEGREES - degrees, 0) if info else 0
    spread = mean * (1 - mean) if info and info.better == "higher" and 0 <= mean <= 1 else (2 * mean) ** 2
    beyond = squares - degrees * sampling + lacking * _USUAL_SCATTER**2 * spread
    return max(beyond, 0) / max(degrees + lacking, 1), degrees + lacking


def _residuals(places: np.ndarray, values: np.ndarray) -> tuple[float, int]:
    """Returns their sum of squares and its degrees of freedom. A bend or a single break is a change, and no scatter.

    So they are from a parabola (of few points, a line), or from two levels where those fit far better.
    """
    curve = np.polynomial.Polynomial.fit(places, values, 2 if len(values) >= _FEWEST_FOR_BEND else 1)
    of_curve = float(((values - curve(places)) ** 2).sum())
    of_levels = min(sum(part.var() * len(part) for part in np.split(values, [at])) for at in range(1, len(values)))
    return of_levels if of_levels * _BREAK_FITS_BETTER < of_curve else of_curve, len(values) - curve.degree() - 1


def worse_side(info: MetricInfo, found: Line) -> int:
    is_rise_worse = info.better == "lower" if info.target is None else found.end > info.target
    return 1 if is_rise_worse else -1


def judge(lines: Sequence[tuple[str, MetricInfo, Line]], mix: Sequence[Line], times: float = 1) -> list[Course]:
    """`mix` has the lines of the classes' shares. A change matters from `times` the usual size."""
    moved = max((each.log_change for each in mix if min(map(each.p_value, (-1, 1))) < 0.025), default=0)
    adjusted = holm([found.p_value(worse_side(info, found)) for _, info, found in lines])
    # Without a ranking to vouch for the model, balanced accuracy has to.
    ranking = {name: 0.0 for name, _, _ in lines if name in OF_RANKING}
    allowed = ranking | (_FOLLOWS_MIX_LESS if ranking else {"balanced_accuracy": 0})
    courses = []
    for (name, info, found), p_adjusted in zip(lines, adjusted, strict=True):
        least = _LOSS_RISE_MATTERS * (abs(found.start) if info.target is None else 1)
        matters = -info.gain(found.end, found.start) >= times * (_DECLINE_MATTERS if info.better == "higher" else least)
        is_worse = matters and p_adjusted < ALPHA
        recovered = is_worse and found.has_recovered(worse_side(info, found))
        follows = is_worse and found.log_change < allowed.get(name, _FOLLOWS_MIX) * moved
        # A straight line may overshoot what the figure can be.
        values = [each.value for each in found.points]
        low, high = 0 if min(values) >= 0 else -math.inf, 1 if max(values) <= 1 else math.inf
        start, end = (min(max(each, low), high) for each in (found.start, found.end))
        span = found.points[0].name, found.points[-1].name, len(found.points)
        judged = p_adjusted, is_worse and not (follows or recovered), follows
        courses.append(Course(name, *span, start, end, found.change, *judged, (values[0], values[-1]), recovered))
    return courses
