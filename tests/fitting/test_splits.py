import numpy as np
import pandas as pd
import pytest

from reportgen.errors import ReportgenError
from reportgen.fitting.splits import make_plan
from reportgen.options import FittingOptions


def plan(sizes, marks=None, **options):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    column = None if marks is None else pd.Series(marks, name="part")
    return truth, make_plan(truth, "abc"[: len(sizes)], FittingOptions(**options), column)


def test_each_repeat_tests_every_row_once():
    _, made = plan([30, 10], folds=4, repeats=2)
    for repeat in made.repeats:
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(40))
        assert all(sorted([*split.train, *split.test]) == list(range(40)) for split in repeat)


def test_a_holdout_keeps_the_rarest_class_on_both_sides():
    truth, made = plan([100, 40, 2], test_size=0.1, repeats=2)
    for split in made.splits:
        assert (np.bincount(truth[split.test]).tolist(), np.bincount(truth[split.train]).tolist()) == (
            [10, 4, 1],
            [90, 36, 1],
        )
    assert not np.array_equal(*(split.test for split in made.splits))


def test_a_small_class_lowers_the_default_folds_and_says_so():
    _, made = plan([30, 3])
    assert len(made.splits) == 3
    assert "class “b” has 3 rows" in made.summary


def test_a_split_column_is_read_in_any_case():
    _, made = plan([2, 2], ["Train", " TEST", "training", "test"])
    assert (made.splits[0].train.tolist(), made.splits[0].test.tolist()) == ([0, 2], [1, 3])


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([30, 1], {}, "class “b” has 1 row"),
        ([30, 3], {"folds": 10}, "class “b” has 3 rows.* --folds 3"),
        ([2, 2], {"marks": ["train", "dev", None, "test"]}, "empty cells and “dev”"),
        ([2, 2], {"marks": ["train"] * 4}, "no row as test"),
        ([2, 2], {"marks": ["train", "test", "test", "test"]}, "no row of class “b” as train"),
    ],
)
def test_impossible_splits_are_refused(sizes, options, message):
    with pytest.raises(ReportgenError, match=message):
        plan(sizes, **options)
