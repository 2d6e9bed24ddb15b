import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from reportgen.stats.unseen import unseen_weight
from tests.simulate import result_of


def amounts(rows, weights):
    return np.array([np.multiply(rows, weights), np.multiply(rows, np.square(weights))], float)


def test_the_unseen_row_is_as_heavy_as_the_others_less_what_the_class_shows():
    """100 positives of weight 1; 100 negatives of weight 1 beside them, and 100 of weight 50 below."""
    members, others = amounts([0, 100], [50, 1]), amounts([100, 100], [50, 1])
    assert unseen_weight(members, others) == pytest.approx((100 * 50**2 + 100) / (100 * 50 + 100) - 1)


@pytest.mark.parametrize("weight", [1, 40])
def test_even_weights_leave_no_row_unseen(weight):
    assert unseen_weight(amounts([10, 90], weight), amounts([150, 50], weight)) == 0


def test_a_recall_of_1_reaches_down_to_wilsons_bound_with_one_heavy_miss():
    """Nearly all of the unseen row lies among the rows that were not flagged."""
    cells = [(1, 1, 1.0)] * 100 + [(0, 1, 1.0)] * 100 + [(0, 0, 50.0)] * 100
    recall = result_of(pd.DataFrame(cells, columns=["y_true", "y_pred", "sample_weight"])).model().metrics["recall"]
    heavy = (100 * 50**2 + 100) / (100 * 50 + 100) - 1
    share = 100 / (100 + heavy)
    variance = (100 * (1 - share) ** 2 + (heavy * share) ** 2) / (100 + heavy) ** 2
    size = min((100 + heavy) ** 2 / (100 + heavy**2), share * (1 - share) / variance)
    assert (recall.value, recall.high) == (1, 1)
    assert recall.low == pytest.approx(proportion_confint(share * size, size, method="wilson")[0], rel=1e-3)
