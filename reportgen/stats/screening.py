"""Rough figures for the cells of two crossed columns. They only say which cells deserve an exact test."""

import numpy as np

from reportgen.stats.groups import auc_of_bins, least_auc_variance
from reportgen.stats.tally import ratio

MANY_CELLS = 100


def aucs(bins: np.ndarray, sizes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's AUC, and its variance there or at the cells' weighted mean, whichever is more.

    `sizes` are effective, by cell and class.
    """
    values = np.nan_to_num(auc_of_bins(bins))
    usual = ratio(values @ weights, weights.sum(), 0.5)
    return values, np.maximum(*(least_auc_variance(each, *np.maximum(sizes, 1).T) for each in (usual, values)))


def shares_right(by_errors: np.ndarray, sizes: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray]:
    """From weights by cell and by a row's errors: each cell's share of right labels, and its variance s² / size.

    s² is the variance between the rows of all cells together.
    """
    rows, right = by_errors.sum(axis=1), 1 - np.arange(by_errors.shape[1]) / labels
    values = ratio(by_errors @ right, rows, 0)
    between_rows = by_errors.sum(axis=0) @ (right - values @ rows / rows.sum()) ** 2 / rows.sum()
    return values, between_rows / np.maximum(sizes, 1)


def variance_of_change(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(1 − r) · (old + new), which takes two models' figures on the same rows to correlate by r = 0.75."""
    return (old + new) / 4


def largest_z(values: np.ndarray, variances: np.ndarray, rows: np.ndarray, least_gap: float) -> float:
    """The most standard errors by which a cell is below both the rest of its row and the rest of its column."""
    gaps = []
    for axis in (0, 1):
        total, weight = (each.sum(axis=axis, keepdims=True) - each for each in (values * rows, rows))
        gaps.append(ratio(total, weight, -np.inf) - values)
    gap = np.minimum(*gaps)
    judged = (rows > 0) & np.isfinite(gap)
    z = ratio(gap[judged], np.sqrt(variances[judged].clip(0)), 0)
    # Most cells are ordinary, so many of them show how far off the variances are, as for two unlike models.
    spread = 1.4826 * np.median(abs(z - np.median(z))) if len(z) >= MANY_CELLS else 1
    return float(z[gap[judged] >= least_gap].max(initial=0) / (spread or 1))
