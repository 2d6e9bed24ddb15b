"""The heavy row that a weighted sample did not happen to draw.

Where rows were drawn by their score, a class can be common among the light rows and unseen among the heavy ones, and
no influence value shows what one such row would do. As in Fay and Feuer (1997), an interval therefore also covers that
of the sample with one more row of the class, as heavy as it could have been. Where rows were drawn by class, it is a
heavy negative among the light positives. Even weights leave no such row.
"""

import numpy as np
from msgspec.structs import replace

from reportgen.result.base import Estimate
from reportgen.stats.tally import effective_size, ratio, unit_weight

_BANDS = 20
# The heavier rows must outweigh the class's own by this factor, which weights that vary at random seldom do.
_HEAVIER = 1.5


def unseen_weight(members: np.ndarray, others: np.ndarray) -> float:
    """Returns the weight of the row of a class to allow for, or 0. The amounts are by score, or by prediction.

    A row of the class weighs r times one of the others at the same score, where r is the median over bands of scores.
    The unseen one weighs r times the others' Σw² / Σw, less what intervals already allow for: the Σw² / Σw of the
    class or, for figures that mix the classes as precision does, that of the others.
    """
    own, rest = members.sum(axis=1), others.sum(axis=1)
    if len(members) == 1 or not own[0] or not rest[0]:
        return 0.0
    rows = np.cumsum(effective_size(members) + effective_size(others))
    starts = np.unique(np.searchsorted(rows, np.arange(_BANDS) / _BANDS * rows[-1], side="right"))
    bands = [np.add.reduceat(each, starts, axis=1) for each in (members, others)]
    factors, evidence = unit_weight(bands[0]) / unit_weight(bands[1]), np.minimum(*map(effective_size, bands))
    order = np.argsort(factors)
    factor = factors[order[np.searchsorted(np.cumsum(evidence[order]), evidence.sum() / 2)]] if evidence.any() else 1
    heavy, usual = float(factor * unit_weight(rest)), float(min(unit_weight(own), unit_weight(rest)))
    return heavy - usual if heavy > _HEAVIER * usual else 0.0


def unseen_row(weight: float, others: np.ndarray) -> np.ndarray:
    """Returns the amounts of one row of that weight, spread over the places where the `others` are heavy."""
    shares = ratio(others[-1], others[-1].sum(), 0)
    return np.stack([weight * shares, weight * weight * shares])


def covering(seen: Estimate, padded: Estimate) -> Estimate:
    """Returns the `seen` estimate, with an interval that also covers that of the sample with the unseen row."""
    if seen.low is None or seen.high is None or padded.low is None or padded.high is None:
        return seen
    return replace(seen, low=min(seen.low, padded.low), high=max(seen.high, padded.high))
