"""How much of a model's AUC is left within the groups of a column."""

from itertools import pairwise

import numpy as np

from reportgen.analysis.groups.peers import Peers
from reportgen.result.breakdown import Pooling
from reportgen.stats import intervals
from reportgen.stats.estimates import FEWEST_PER_CLASS
from reportgen.stats.groups import within_auc

# Within the groups: an AUC below the first ranks poorly, and is lower than the pooled one by the second or more.
_POOR, _FAR_BELOW = 0.7, 0.1
_STEPS_APART = 8


def _restates_the_score(peers: Peers) -> bool:
    """Rating grades and risk bands cut the scores into stretches, so the ranking lies between them by design.

    Their positives' scores do not overlap. Each has one score, or they follow one another with no more than the usual
    step between two scores; where a model has learnt its groups, their scores lie in clumps.
    """
    rankings = (each.sample.rankings[0] for each in peers.estimates)
    stretches = sorted((own for each in rankings if len(own := each.lowest[each.positive[0] > 0])), key=min)
    if any(lower.max() > upper.min() for lower, upper in pairwise(stretches)):
        return False
    steps = [np.ptp(each) / (len(each) - 1) if len(each) > 1 else np.inf for each in stretches]
    gaps = [upper.min() - lower.max() for lower, upper in pairwise(stretches)]
    apart = [gap > _STEPS_APART * max(pair) for gap, pair in zip(gaps, pairwise(steps), strict=True)]
    return 2 * sum(apart) <= len(apart)


def pooling(peers: Peers, among: int) -> Pooling | None:
    """Within the narrow bands of a model's own input any AUC is low, so bands of numbers do not count."""
    column = peers.slice_column
    if column.are_ranges or column.is_found_pair or peers.bins is None:
        return None
    if not column.are_places and _restates_the_score(peers):
        return None
    defined = np.flatnonzero(~np.isnan(peers.aucs))
    sizes = peers.class_sizes[defined]
    if len(defined) < 2 or sizes.sum(axis=0).min() < 2 * FEWEST_PER_CLASS:
        return None
    variances = [peers.estimates[at].variance("roc_auc") for at in defined.tolist()]
    within, pooled = within_auc(peers.aucs[defined], variances, sizes), peers.pooled_auc
    value = within.value or 0
    is_clear = (intervals.simultaneous(within, among).high or 1) < pooled - _FAR_BELOW / 2
    is_mostly_lost = value < _POOR and value <= pooled - _FAR_BELOW and value - 0.5 <= (pooled - 0.5) / 2
    return Pooling(column.name, pooled, within, is_clear and is_mostly_lost and pooled > 0.5)
