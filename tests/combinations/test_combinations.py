"""A few random cases. benchmarks/combinations.py tries many more."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.combinations.cases import Case, case_of
from tests.combinations.statements import disagreements
from tests.combinations.trials import Trial
from tests.simulate import binary, result_of


@pytest.mark.parametrize("seed", range(20))
def test_a_random_case(seed):
    trial = Trial(case_of(seed, most_rows=400))
    if trial.result:
        again = trial.row_order, trial.batches, lambda: trial.each_option_counts(1)
        faults = [*trial.words(), *trial.advice_holds(), *again[seed % 3]()]
    else:
        faults = list(trial.refusal())
    assert not faults, str(trial.case)


def test_wrong_words_are_noticed():
    result = result_of(binary(), gate="recall >= 0.99")
    verdict = replace(result.verdict, headline="Switch to it", sentences=("Its AUC is 0.1234.",))
    found = disagreements(replace(result, verdict=verdict), "Use a threshold of 0.987.")
    assert {each.partition(":")[0] for each in found} == {
        "the headline belies the gates",
        "the headline belies the outcome",
        "the verdict quotes an unknown number",
        "the text advises another threshold",
    }


def test_an_idle_option_is_noticed():
    assert list(Trial(Case(0, binary(), {"quiet": True})).each_option_counts()) == ["an option is ignored: quiet"]


@pytest.mark.parametrize("seed", [9024, 9042])
def test_weights_that_span_more_digits_than_a_float_has(seed):
    case, random = case_of(seed, most_rows=200), np.random.default_rng(seed)
    ids = case.table.id.to_numpy()
    weights = random.lognormal(0, random.choice([6, 9, 15]), ids.max() + 1)
    case.table["w"] = (weights / weights.max())[ids]
    case.table["ward"] = random.integers(random.choice([3, 30]), size=len(weights))[ids]
    case.options |= {"weight": "w", "cluster": "ward", "min_accuracy": None, "cost_review": None}
    assert not list(Trial(case).words())


@pytest.mark.parametrize("seed", [1002, 1010])
def test_the_same_rows_without_labels_and_as_a_file_of_rows(seed, tmp_path):
    trial = Trial(case_of(seed, most_rows=400))
    assert not [*trial.without_labels(tmp_path), *trial.rows_read_back(tmp_path)]


@pytest.mark.parametrize("seed", [2000, 2001, 20111, 20348])
def test_a_fall_against_an_earlier_run(seed, tmp_path):
    trial = Trial(case_of(seed))
    assert not list(trial.a_fall(tmp_path) if trial.result else trial.refusal())
