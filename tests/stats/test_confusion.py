import numpy as np
import pytest
from sklearn import metrics as sk

from reportgen.stats.confusion import Confusion
from reportgen.stats.estimates import Estimates
from reportgen.stats.metrics.catalogue import BUILT_IN
from reportgen.stats.metrics.metric import Sample
from reportgen.stats.tally import Cells

ORACLES = {
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "macro_f1": lambda *pair: sk.f1_score(*pair, average="macro"),
    "weighted_precision": lambda *pair: sk.precision_score(*pair, average="weighted"),
}


def figures_of(cells, classes):
    metrics = BUILT_IN.for_task("binary" if classes == 2 else "multiclass", classes)
    return Estimates(metrics, Sample(Confusion(cells, classes, multilabel=False), {}))


@pytest.mark.parametrize("name", ORACLES)
def test_the_jackknife_over_cells_equals_leaving_each_row_out(name):
    random = np.random.default_rng(0)
    truth = np.arange(48) % 4
    predicted = np.where(random.random(48) < 0.6, truth, random.integers(4, size=48))
    figures = figures_of(Cells.count(truth * 4 + predicted, 16, None), 4)
    without = np.array([ORACLES[name](np.delete(truth, row), np.delete(predicted, row)) for row in range(48)])
    # Each class has 12 rows.
    assert figures.fit(name).variance == pytest.approx(48 * without.var() * 11 / 12)
    moved = figures.metrics[name].formula.moved(figures.sample.confusion, truth * 4 + predicted, -np.ones(48))
    assert moved == pytest.approx(without)


def test_a_small_class_without_errors_still_leaves_doubt():
    truth = np.array([0] * 500 + [1] * 3)
    figure = figures_of(Cells.count(truth * 3, 4, None), 2).estimate("balanced_accuracy")
    # Wilson's lower end for 3 of 3 is 3 / (3 + z²).
    assert (figure.value, figure.low, figure.high) == pytest.approx((1, (1 + 3 / (3 + 1.959964**2)) / 2, 1))


def test_macro_f1_is_covered_where_many_classes_have_one_row():
    random, classes = np.random.default_rng(0), 200
    shares = np.geomspace(10, 1, classes) / np.geomspace(10, 1, classes).sum()
    # Half the rows are right, and the rest get a class drawn by its share: precision and recall are then equal.
    true_value, covered = np.mean(0.5 + 0.5 * shares), 0
    for _ in range(100):
        truth, guess = random.choice(classes, (2, 1000), p=shares)
        cells = Cells.count(truth * classes + np.where(random.random(1000) < 0.5, truth, guess), classes**2, None)
        found = figures_of(cells, classes).estimate("macro_f1")
        covered += found.low <= true_value <= found.high
    assert covered >= 90
