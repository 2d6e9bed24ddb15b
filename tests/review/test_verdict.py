import numpy as np
import pytest

from tests.analysis.test_comparison import contest
from tests.simulate import binary, from_matrix, result_of

SAME = contest(2.0, rows=5000)


@pytest.mark.parametrize(
    ("table", "headline"),
    [
        (binary(2000, 2.3, 0.45), "A strong model"),
        (binary(2000, 0.4, 0.5), "A weak model"),
        (binary(2000).assign(y_score=np.random.default_rng(1).random(2000)), "No better than chance"),
        (binary(14, 1.0, 0.5), "Too little data to judge"),
        (binary().assign(y_score=lambda table: 1 - table.y_score), "The scores are the wrong way round"),
        (binary().assign(y_true=0), "Cannot be judged on this data"),
        (binary(distance=7), "Too good to take on trust"),
        (from_matrix([[90, 5, 5], [5, 90, 5], [5, 5, 90]]), "Far better than guessing"),
        (from_matrix([[90, 0], [10, 0]]), "No better than guessing"),
        (contest(1.0, 2.0), "The candidate is better"),
        (contest(2.0, 1.0), "The candidate is worse"),
        (contest(1.5, 1.5, rows=200), "This data cannot tell which is better"),
        (SAME.assign(score_b=SAME.score_a), "The two are practically the same"),
        (contest(1.5, 2.5).assign(score_b=lambda table: table.score_b / 1.9), "A trade-off"),
    ],
)
def test_the_headline_fits_the_data(table, headline):
    verdict = result_of(table).verdict
    assert verdict.headline.startswith(headline)
    assert 2 <= len(verdict.sentences) <= 3


def test_long_names_stay_apart():
    old, new = ("x" * 40 + middle + "y" * 40 for middle in ("old", "new"))
    sentence = result_of(contest(1.0, 2.0), score=[f"{old}=score_a", f"{new}=score_b"]).verdict.sentences[0]
    assert 0 < sentence.index("xnewy") < sentence.index("xoldy")


def test_sentences_carry_the_numbers():
    text = " ".join(result_of(from_matrix([[50, 5], [14, 31]], ["stay", "churn"])).verdict.sentences)
    assert "right on 81.0% of rows (interval 72.2% to 87.5%), against 55.0% for always guessing “stay”" in text
    assert "finds 68.9% of the “churn” rows, and 86.1% of its flags are right" in text
