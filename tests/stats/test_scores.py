from functools import reduce
from operator import add

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from reportgen.stats.ranking import Ranked, average_precision, roc_auc
from reportgen.stats.scores import ScoreTally

SHAPES = {
    "ordinary": (lambda latent: expit(latent), True),
    "saturated": (lambda latent: expit(3 * latent + 18), True),
    "tiny": (lambda latent: 1e-30 * np.exp(latent), True),
    "narrow": (lambda latent: 0.5 + 1e-9 * latent, True),
    "margins": (lambda latent: latent - 1, False),
}


def tally(scores, truth, probabilities, cap, batches=1):
    parts = zip(np.array_split(scores, batches), np.array_split(truth, batches), strict=True)
    return reduce(add, (ScoreTally.count(*part, None, probabilities, cap) for part in parts))


@pytest.mark.parametrize("shape", SHAPES)
def test_binning_keeps_the_ranking_figures_within_the_stated_bound(shape):
    random = np.random.default_rng(0)
    truth = random.random(200_000) < 0.2
    transform, probabilities = SHAPES[shape]
    scores = transform(random.normal(size=len(truth)) + 1.5 * truth)
    binned = tally(scores, truth, probabilities, 1 << 16, batches=7)
    ranked = Ranked.of(binned)
    assert binned.dropped_bits
    assert len(binned.lowest) <= 1 << 16
    error = abs(roc_auc(ranked).value - roc_auc_score(truth, scores))
    assert error <= min(ranked.auc_error_bound(), 1e-6)
    assert average_precision(ranked).value == pytest.approx(average_precision_score(truth, scores), abs=1e-4)
    middle = len(ranked.lowest) // 2
    assert ranked.tp[middle] == (truth & (scores >= ranked.lowest[middle])).sum()


@pytest.mark.parametrize("cap", [50, 10_000])
def test_neither_order_nor_batches_change_the_bins(cap):
    random = np.random.default_rng(1)
    scores, truth = random.normal(size=3000).round(3), random.random(3000) < 0.4
    order = np.argsort(scores)
    whole, split = tally(scores, truth, False, cap), tally(scores[order], truth[order], False, cap, batches=41)
    for part in ("lowest", "highest", "positive", "negative"):
        assert np.array_equal(getattr(whole, part), getattr(split, part))


def test_minus_zero_is_zero():
    assert len(tally(np.array([-0.0, 0.0]), np.array([True, False]), False, 10).lowest) == 1


def test_the_jackknife_of_average_precision_equals_leaving_each_row_out():
    random = np.random.default_rng(2)
    truth = random.random(60) < 0.3
    scores = (random.normal(size=60) + truth).round(1)
    fit = average_precision(Ranked.of(tally(scores, truth, False, 1000)))
    without = [average_precision_score(np.delete(truth, row), np.delete(scores, row)) for row in range(60)]
    changes = np.array(without) - average_precision_score(truth, scores)
    assert (fit.variance, fit.bias) == pytest.approx(((changes**2).sum(), changes.sum()))
