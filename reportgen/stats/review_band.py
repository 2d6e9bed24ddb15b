"""The two cut-offs of least cost, between which a person decides."""

import numpy as np


def cheapest_band(
    if_flagged: np.ndarray, if_missed: np.ndarray, rows: np.ndarray, of_review: float, most_reviewed: float
) -> tuple[int, int] | None:
    """Returns i ≤ j: the i highest bins are flagged, and those after them up to the j-th are reviewed.

    The arrays are by the number of bins taken, from none to all: the cost of the false flags among those, that of the
    misses among the rest (either is infinite where a floor rules it out), and their rows. The total cost,
    (if_flagged[i] − of_review · rows[i]) + (if_missed[j] + of_review · rows[j]), has a term for each cut-off. So for
    each j the best i is the least first term among those that keep to the budget.
    """
    first, second = if_flagged - of_review * rows, if_missed + of_review * rows
    starts = np.searchsorted(rows, rows - most_reviewed * (1 + 1e-12))
    totals = second + (_least_since(first, starts) if starts.any() else np.minimum.accumulate(first))
    if not np.isfinite(totals).any():
        return None
    end = int(totals.argmin())
    # On a tie, as few rows as can be are reviewed.
    return end - int(first[starts[end] : end + 1][::-1].argmin()), end


def _least_since(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Returns min(values[start : end + 1]) for every end, from two windows whose length is a power of two."""
    ends = np.arange(len(values))
    powers, least = np.log2(ends - starts + 1).astype(int), np.empty(len(values))
    for power in range(powers.max() + 1):
        own, width = np.flatnonzero(powers == power), 1 << power
        least[own] = np.minimum(values[starts[own]], values[own - width + 1])
        values = np.minimum(values[:-width], values[width:])
    return least
