import numpy as np
import pandas as pd
import pytest

from reportgen import ReportgenError, evaluate
from tests.analysis.test_comparison import contest
from tests.analysis.test_slices import WEST, regional
from tests.simulate import binary, from_matrix, multiclass, result_of

TEXTBOOK = from_matrix([[50, 5], [14, 31]], ["no", "yes"])


def gate(table, rule, **options):
    return result_of(table, gate=rule, **options).gates[0]


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("accuracy >= 0.81", True),
        ("accuracy > 0.81", False),
        ("accuracy>=81%", True),
        ("accuracy >= 8.1e1%", True),
        ("recall >= 0.689", False),
        ("recall[no] > 0.9", True),
        ("Recall[ No ].low > 0.9", False),
        ("accuracy.low >= 0.72", True),
        ("fpr.high < 0.1", False),
        ("support[yes] == 45", True),
        ("roc_auc >= 0", False),
        ("recall[maybe] >= 0", False),
    ],
)
def test_rules(rule, passed):
    assert gate(TEXTBOOK, rule).passed is passed


def test_the_observed_value_shows_why_it_failed():
    assert gate(TEXTBOOK, "recall >= 0.689").detail == "observed 0.6889"


def test_an_undefined_value_does_not_pass():
    found = gate(from_matrix([[9, 0], [3, 0]]), "precision >= 0")
    assert not found.passed
    assert "never predicted" in found.detail
    assert "macro_recall" in gate(multiclass(), "recall > 0.1").detail


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gate": "recal >= 0.5"}, "Did you mean 'recall'"),
        ({"gate": "auc >= 0.5"}, "Did you mean 'roc_auc'"),
        ({"gate": "recall 0.5"}, "OP NUMBER"),
        ({"gate": "recall >= 80"}, "between 0 and 1"),
        ({"gate": "ece.high < 0.1"}, "no interval"),
        ({"gate": "mcc[yes] > 0"}, "a class has no mcc"),
        ({"gate": "recall.lower > 0"}, r"\.low or \.high"),
        ({"fail_on": "weak-slices"}, "Did you mean 'weak-slice'"),
        ({"fail_on": "metric-drop"}, "--history"),
    ],
)
def test_nonsense_is_refused_before_the_data_is_read(options, words):
    with pytest.raises(ReportgenError, match=words):
        evaluate("missing.csv", **options)


def test_by_group_skips_what_is_too_small_for_that_metric():
    parts = {"north": [[50, 5], [5, 45]], "south": [[50, 5], [20, 30]], "island": [[40, 40], [3, 0]]}
    table = pd.concat([from_matrix(matrix).assign(Region=name) for name, matrix in parts.items()], ignore_index=True)
    found = gate(table, "recall >= 0.5 by region")
    assert (found.passed, found.observed) == (True, 0.6)
    assert "island" in found.detail
    assert not gate(table, "recall >= 0.7 by region").passed
    assert gate(table, "fpr < 0.2 by region").observed == 0.5


def test_a_gate_by_one_column_leaves_the_others_watched():
    table = regional(np.where(WEST, 0.7, 2.0)).assign(desk=np.resize(list("abc"), len(WEST)))
    assert [each.passed for each in result_of(table, gate="recall > 0 by desk", fail_on="weak-slice").gates] == [
        True,
        False,
    ]


def test_at_least_one_group_must_be_judged():
    assert not gate(TEXTBOOK.assign(desk=np.resize(list("abcdefghij"), 100)), "recall >= 0 by desk").passed


def test_gates_judge_the_candidate():
    assert gate(contest(0.5, 2.5), "roc_auc > 0.9", candidate="score_b").passed
    assert not gate(contest(2.5, 0.5), "roc_auc > 0.9", candidate="score_b").passed


@pytest.mark.parametrize(("fail_on", "passed"), [("class-imbalance", False), ("note", False), ("warning", True)])
def test_fail_on_takes_a_code_or_a_severity_and_worse(fail_on, passed):
    assert evaluate(from_matrix([[380, 20], [10, 90]]), fail_on=fail_on).passed is passed


def regions(**matrices):
    return pd.concat([from_matrix(each).assign(region=name) for name, each in matrices.items()], ignore_index=True)


def test_a_flood_of_false_flags_is_judged_though_positives_are_few():
    found = gate(regions(north=[[50, 5], [5, 45]], south=[[10, 198], [1, 2]]), "precision >= 0.5 by region")
    assert (found.passed, found.observed) == (False, 0.01)


def test_light_rows_count_towards_a_group_s_size():
    table = regions(north=[[50, 5], [5, 45]], south=[[50, 5], [40, 10]])
    found = gate(table.assign(sample_weight=np.where(table.y_true == "1", 1, 100)), "recall[1] >= 0.5 by region")
    assert (found.passed, found.observed) == (False, pytest.approx(0.2))


def test_a_finding_that_was_not_looked_for_is_not_called_absent():
    details = [each.detail for each in result_of(TEXTBOOK, fail_on=["miscalibrated", "class-imbalance"]).gates]
    assert details[0].startswith("cannot be checked without") and details[1] == "not raised"


def test_predictive_values_are_gated_at_the_prevalence():
    table = from_matrix([[900, 100], [200, 800]])
    gates = ["precision >= 0.6", "npv >= 0.9", "precision[0] >= 0.9"]
    found = result_of(table, prevalence=0.1, gate=gates).gates
    precision, npv = 0.1 * 0.8 / (0.1 * 0.8 + 0.9 * 0.1), 0.9 * 0.9 / (0.9 * 0.9 + 0.1 * 0.2)
    assert [each.observed for each in found] == pytest.approx([precision, npv, npv])
    assert [each.passed for each in found] == [False, True, True]


def test_the_recommended_threshold_passes_a_gate_at_the_prevalence():
    options = {"prevalence": 0.05, "gate": "precision >= 0.6"}
    failed = result_of(binary(3000), **options)
    assert not failed.gates[0].passed
    assert result_of(binary(3000), threshold=failed.rule.threshold, **options).gates[0].passed


def test_coverage_does_not_pass_where_the_test_rows_miss_its_accuracy():
    table = multiclass(3000, distance=3).assign(split=["validation", "test"] * 1500)
    options = {"min_accuracy": 0.97, "gate": "coverage >= 0.5"}
    assert result_of(table, **options).gates[0].passed
    table.loc[1::10, "y_true"] = (table.y_true + 1) % 4
    assert not result_of(table, **options).gates[0].passed
