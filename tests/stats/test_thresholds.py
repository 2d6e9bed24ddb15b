from itertools import pairwise

import numpy as np
import pytest

from reportgen.stats.thresholds import threshold_text


@pytest.mark.parametrize(
    ("threshold", "next_lower", "text"),
    [(0.295188, 0.2949, "0.295"), (0.295188, 0.1, "0.29"), (-1.1, -2.7, "-1.1"), (1234.5, 900, "1200"), (0, -1, "0")],
)
def test_a_threshold_gets_the_digits_that_it_needs(threshold, next_lower, text):
    assert threshold_text(threshold, next_lower) == text


def test_the_text_flags_the_same_rows():
    random = np.random.default_rng(0)
    scores = np.unique(
        np.concatenate([random.normal(size=200) * 10.0 ** random.integers(-12, 20, 200), [1 - 1e-16, 1]])
    )
    for lower, threshold in pairwise(scores):
        assert lower < float(threshold_text(threshold, lower)) <= threshold
