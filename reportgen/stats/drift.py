"""One run against earlier ones. Only their results are stored, so these tests rest on intervals and effective sizes."""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reportgen.result.base import Estimate, MetricInfo
from reportgen.result.model import ScoreProfile
from reportgen.stats.intervals import margins, standard_error
from reportgen.stats.significance import below_zero
from reportgen.stats.variance import Variance, Z

# A stored distribution has a point every half percent.
_PROFILE_STEP = 0.005
_LABELS_ALPHA = 0.005


class Change(NamedTuple):
    value: float
    usual: float
    p_value: float


def _usual(values: Sequence[float], variances: Sequence[float]) -> tuple[float, float]:
    """The median, which an odd night hardly moves, and the variance that it adds to a new run's own.

    That is π/2 · σ² / n for the median, plus the variance between nights: 1.4826² · MAD² less that of sampling.
    """
    centre, sampling = median(values), median(variances)
    # Real nights differ by more than sampling. It takes a few of them to see by how much.
    scatter = (1.4826 * median(abs(value - centre) for value in values)) ** 2 if len(values) >= 5 else 0
    of_centre = fmean(variances) if len(values) < 3 else math.pi / 2 * max(sampling, scatter)
    return centre, of_centre / len(values) + max(scatter - sampling, 0)


def _usual_figure(earlier: Sequence[Estimate], rise: bool) -> tuple[float, float]:
    return _usual([each.value or 0 for each in earlier], [(margins(each)[rise] / Z) ** 2 for each in earlier])


def variance_of(figure: Estimate) -> Variance:
    return Variance(standard_error(figure) ** 2)


def figure_change(figure: Estimate, earlier: Sequence[Estimate], rise: bool) -> Change:
    """A one-sided z-test of a rise or a fall. Standard errors come from the margins of error that face each other."""
    assert figure.value is not None
    usual, variance = _usual_figure(earlier, rise)
    variance += (margins(figure)[not rise] / Z) ** 2
    return Change(figure.value, usual, below_zero((usual - figure.value) * (1 if rise else -1), variance))


def usual_error(earlier: Sequence[Estimate], rise: bool) -> float:
    """The standard error of the usual figure, as `figure_change` takes it."""
    return math.sqrt(_usual_figure(earlier, rise)[1])


def since_improvement(earlier: Sequence[Estimate], info: MetricInfo, least: float) -> Sequence[Estimate]:
    """The latest three or more, if each one's whole interval is better than all before: the new level."""
    for start in range(len(earlier) - 3, 1, -1):
        ends = [end or 0 for each in earlier[start:] for end in (each.low, each.high)]
        if all(info.gain(end, before.value or 0) > least for before in earlier[:start] for end in ends):
            return earlier[start:]
    return earlier


def score_change(profile: ScoreProfile, size: float, earlier: Sequence[tuple[ScoreProfile, float]]) -> Change:
    """The two-sample Kolmogorov–Smirnov distance D, with the bound p ≤ 2 · exp(−2 · D² / (1/n + 1/m))."""
    profiles, sizes = zip(*earlier, strict=True)
    grid = np.unique(np.concatenate([each.quantiles for each in (profile, *profiles)]))
    usual = np.average([_cumulative(each, grid) for each in profiles], axis=0, weights=sizes)
    gap = float(np.abs(_cumulative(profile, grid) - usual).max())
    both = 1 / (1 / size + 1 / sum(sizes))
    return Change(gap, 0.0, min(2 * math.exp(-2 * both * max(gap - _PROFILE_STEP, 0) ** 2), 1))


def population_stability(profile: ScoreProfile, earlier: Sequence[tuple[ScoreProfile, float]]) -> float:
    """The stability index over the earlier runs' ten deciles. Where those have ten scores or fewer, each is a bin."""
    profiles, sizes = zip(*earlier, strict=True)
    grid = np.unique(np.concatenate([each.quantiles for each in profiles]))
    usual = np.average([_interpolated(each, grid) for each in profiles], axis=0, weights=sizes)
    cuts = np.unique(np.searchsorted(usual, np.arange(1, 10) / 10 - 1e-9)) if len(grid) > 10 else np.arange(len(grid))
    then, now = (np.diff(each[cuts], prepend=0, append=1) for each in (usual, _interpolated(profile, grid)))
    return stability_index(now, then)


def stability_index(now: ArrayLike, usual: ArrayLike) -> float:
    """The population stability index Σ (now − usual) · ln(now / usual). An empty group counts as 0.01%."""
    now, usual = np.maximum(now, 1e-4), np.maximum(usual, 1e-4)
    return float((now - usual) @ np.log(now / usual))


def _interpolated(profile: ScoreProfile, grid: np.ndarray) -> np.ndarray:
    """Between two stored points lies at most a step's worth of rows. The rest of a jump is ties at the upper one."""
    known = _cumulative(profile, grid)
    if profile.distinct <= len(profile.quantiles):
        return known
    return np.minimum(np.interp(grid, profile.quantiles, profile.cumulative, left=0), known + _PROFILE_STEP)


def _cumulative(profile: ScoreProfile, grid: np.ndarray) -> np.ndarray:
    return np.array([0, *profile.cumulative])[np.searchsorted(profile.quantiles, grid, side="right")]


def share_change(share: float, size: float, earlier: Sequence[tuple[float, float]]) -> Change:
    """A two-sided z-test on 2 · arcsin √share, whose variance is 1 / size whatever the share."""
    usual, variance = _usual([_arcsine(each) for each, _ in earlier], [1 / rows for _, rows in earlier])
    # Half a row of slack, since a rare class's count moves in large steps.
    moved = min(abs(_arcsine(share + step / size) - usual) for step in (-0.5, 0, 0.5))
    return Change(share, math.sin(usual / 2) ** 2, min(2 * below_zero(-moved, variance + 1 / size), 1))


def _arcsine(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(share, 0), 1)))


def lacking_labels(unlabelled: np.ndarray, labelled: np.ndarray) -> tuple[float, np.ndarray]:
    """The usual share of rows without a label, and which periods have far more.

    Usual is that of the better half of the periods. Each period meets that half in a one-sided z-test on
    2 · arcsin √share, with Bonferroni's correction, and must lack ten points more and half as many again.
    """
    rows = unlabelled + labelled
    shares = unlabelled / rows
    # Halves by rank would take the luckiest periods for the norm, so those within noise of the middle one count too.
    middle = np.sort(shares)[(len(shares) - 1) // 2]
    better = shares <= middle + Z * np.sqrt(middle * (1 - middle) / rows)
    usual = float(unlabelled[better].sum() / rows[better].sum())
    p_values = [
        below_zero(_arcsine(usual) - _arcsine(share - 0.5 / size), 1 / size + 1 / rows[better].sum())
        for share, size in zip(shares, rows, strict=True)
    ]
    is_far = (shares >= usual + 0.1) & ((shares >= 1.5 * usual) | (1 - shares <= (1 - usual) / 1.5))
    return usual, is_far & (np.array(p_values) * len(rows) < _LABELS_ALPHA)
