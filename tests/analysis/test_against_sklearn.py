import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn import metrics as sk

from tests.simulate import binary, from_matrix, multiclass, multilabel, result_of, values

SEEDS = range(4)


def with_weights(table, seed):
    """Odd seeds have sampling weights."""
    weight = np.random.default_rng(seed).gamma(2, size=len(table)) if seed % 2 else None
    return table if weight is None else table.assign(sample_weight=weight), {"sample_weight": weight}


def assert_matches(metrics, expected):
    assert {name: values(metrics)[name] for name in expected} == pytest.approx(expected, rel=1e-9)


def averaged(truth, predicted, means, weighted):
    found = {
        mean: sk.precision_recall_fscore_support(truth, predicted, average=mean, zero_division=0, **weighted)
        for mean in means
    }
    return {
        f"{mean}_{name}": found[mean][at] for mean in means for at, name in enumerate(["precision", "recall", "f1"])
    }


def label_figures(truth, predicted, weighted):
    return averaged(truth, predicted, ["macro", "weighted"], weighted) | {
        "accuracy": sk.accuracy_score(truth, predicted, **weighted),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted, **weighted),
        "mcc": sk.matthews_corrcoef(truth, predicted, **weighted),
        "kappa": sk.cohen_kappa_score(truth, predicted, **weighted),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_binary(seed):
    table, weighted = with_weights(binary(seed=seed).round(2 + seed), seed)
    truth, scores, predicted = table.y_true, table.y_score, table.y_score >= 0.5
    model = result_of(table).model()
    expected = label_figures(truth, predicted, weighted) | {
        "precision": sk.precision_score(truth, predicted, **weighted),
        "recall": sk.recall_score(truth, predicted, **weighted),
        "f1": sk.f1_score(truth, predicted, **weighted),
        "specificity": sk.recall_score(truth, predicted, pos_label=0, **weighted),
        "npv": sk.precision_score(truth, predicted, pos_label=0, **weighted),
        "roc_auc": sk.roc_auc_score(truth, scores, **weighted),
        "average_precision": sk.average_precision_score(truth, scores, **weighted),
        "log_loss": sk.log_loss(truth, scores, **weighted),
        "brier": sk.brier_score_loss(truth, scores, **weighted),
    }
    assert_matches(model.metrics, expected)
    assert np.allclose(model.confusion, sk.confusion_matrix(truth, predicted, **weighted))
    negative = sk.average_precision_score(1 - truth, -scores, **weighted)
    assert model.per_class["0"].average_precision.value == pytest.approx(negative)
    precision, recall, thresholds = sk.precision_recall_curve(truth, scores, **weighted)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
    assert model.operating_points["best_f1"].threshold == thresholds[f1.argmax()]


@pytest.mark.parametrize("seed", SEEDS)
def test_multiclass(seed):
    table, weighted = with_weights(multiclass(classes=7 + 4 * seed, distance=1.5, seed=seed), seed)
    truth, scores = table.y_true, table.filter(like="prob").to_numpy()
    model, members = result_of(table).model(), np.eye(scores.shape[1])[truth]
    expected = label_figures(truth, scores.argmax(axis=1), weighted) | {
        "roc_auc": sk.roc_auc_score(members, scores, **weighted),
        "average_precision": sk.average_precision_score(members, scores, **weighted),
        "top_5_accuracy": sk.top_k_accuracy_score(truth, scores, k=5, **weighted),
        "log_loss": sk.log_loss(truth, scores, **weighted),
        "brier": sum(sk.brier_score_loss(*pair, **weighted) for pair in zip(members.T, scores.T, strict=True)),
    }
    assert_matches(model.metrics, expected)
    cells = [[[each.tn, each.fp], [each.fn, each.tp]] for each in model.per_class.values()]
    assert np.allclose(cells, sk.multilabel_confusion_matrix(truth, scores.argmax(axis=1), **weighted))
    for index, each in enumerate(model.per_class.values()):
        flagged = scores[:, index] >= float(each.best_f1.threshold_text)
        assert each.best_f1.f1.value == pytest.approx(sk.f1_score(members[:, index], flagged, **weighted))


@pytest.mark.parametrize("seed", SEEDS)
def test_multilabel(seed):
    table, weighted = with_weights(multilabel(seed=seed).round(2), seed)
    truth, scores = table.filter(like="true_").to_numpy(), table.filter(like="score_").to_numpy()
    predicted, result = scores >= 0.5, result_of(table, multilabel=True)
    expected = averaged(truth, predicted, ["macro", "weighted", "micro"], weighted) | {
        "accuracy": sk.accuracy_score(truth, predicted, **weighted),
        "hamming_loss": sk.hamming_loss(truth, predicted, **weighted),
        "samples_f1": sk.f1_score(truth, predicted, average="samples", zero_division=1, **weighted),
        "mcc": np.mean([sk.matthews_corrcoef(*pair, **weighted) for pair in zip(truth.T, predicted.T, strict=True)]),
        "kappa": np.mean([sk.cohen_kappa_score(*pair, **weighted) for pair in zip(truth.T, predicted.T, strict=True)]),
        "roc_auc": sk.roc_auc_score(truth, scores, **weighted),
        "average_precision": sk.average_precision_score(truth, scores, **weighted),
    }
    assert_matches(result.model().metrics, expected)
    assert result.baseline.accuracy.value == pytest.approx(sk.accuracy_score(truth, 0 * truth, **weighted))


def test_labels_that_err_together_get_no_narrower_intervals_than_one_label():
    one = binary()
    copies = {
        f"{role}_{name}": one[column] for role, column in [("true", "y_true"), ("score", "y_score")] for name in "abcd"
    }
    alone, together = result_of(one).model().metrics, result_of(pd.DataFrame(copies), multilabel=True).model().metrics
    for single, mean in [("f1", "micro_f1"), ("f1", "macro_f1"), ("roc_auc", "roc_auc")]:
        width = together[mean].high - together[mean].low
        assert width == pytest.approx(alone[single].high - alone[single].low, rel=0.1)


def test_margins():
    table = binary()
    table["y_score"] = np.log(table.y_score / (1 - table.y_score))
    model = result_of(table).model()
    signed = np.where(table.y_true, table.y_score, -table.y_score)
    expected = {
        "hinge_loss": sk.hinge_loss(table.y_true, table.y_score),
        "perceptron_loss": np.maximum(-signed, 0).mean(),
        "ks": ks_2samp(table.y_score[table.y_true == 1], table.y_score[table.y_true == 0]).statistic,
    }
    assert_matches(model.metrics, expected)
    assert model.threshold == 0
    assert model.metrics["log_loss"].value is None
    assert model.calibration is None


def test_scores_without_a_natural_threshold_use_the_f1_peak_and_say_so():
    table = binary()
    result = result_of(table.assign(y_score=table.y_score * 900 + 50))
    assert result.model().threshold == result.model().operating_points["best_f1"].threshold
    assert any("chosen on this data" in each and "--threshold" in each for each in result.assumptions)


def test_calibration_error_has_ten_bins_of_equal_count():
    table = binary(1000).assign(y_score=lambda table: table.y_score**2)
    bins = table.sort_values("y_score").groupby(np.arange(1000) // 100).mean()
    assert result_of(table).model().metrics["ece"].value == pytest.approx((bins.y_true - bins.y_score).abs().mean())


def test_noise_alone_gives_the_calibration_error_stated_for_it():
    found = [result_of(binary(500, seed=seed)).model().calibration for seed in range(25)]
    assert np.mean([each.ece for each in found]) == pytest.approx(found[0].ece_if_calibrated, rel=0.2)


def test_log_loss_counts_the_rows_that_it_clips():
    table = pd.DataFrame({"y_true": [1, 0, 1, 0, 1], "y_score": [0.0, 1.0, 1.0, 0.2, 0.7]})
    model = result_of(table).model()
    assert model.clipped_rows == 2
    assert model.metrics["log_loss"].value == pytest.approx(sk.log_loss(table.y_true, table.y_score))


def test_the_baseline_test_is_a_sign_test_on_the_rows_that_differ():
    result = result_of(from_matrix([[50, 5], [14, 11]]))
    assert result.baseline.accuracy.value == 55 / 80
    assert result.model().baseline_test.p_value == pytest.approx(binomtest(11, 16, alternative="greater").pvalue)


def test_no_skill_references():
    result = result_of(from_matrix([[60, 20], [5, 15]]))
    expected = {"accuracy": 0.8, "balanced_accuracy": 0.5, "mcc": 0, "precision": 0.2, "recall": 0.35, "f1": 0.4 / 1.2}
    assert {name: result.baseline.no_skill[name] for name in expected} == pytest.approx(expected)


def test_undefined_figures_are_null_with_a_reason():
    metrics = result_of(from_matrix([[36, 0, 0], [3, 0, 0], [1, 0, 0]])).model().metrics
    assert metrics["mcc"].value is None
    assert metrics["mcc"].reason
    assert metrics["macro_precision"].value == pytest.approx(0.3)


def test_many_classes_are_stored_sparsely_and_rare_ones_are_not_worst_by_chance():
    matrix = np.eye(150, dtype=int) * 20
    matrix[0, :2], matrix[2, 2:4] = (0, 1), (20, 40)
    model = result_of(from_matrix(matrix)).model()
    assert model.confusion is None
    assert sorted(model.confusion_cells) == [(*at, count) for at, count in np.ndenumerate(matrix) if count]
    assert model.worst_classes == ("2", "0")
    assert (model.confused_pairs[0].true, model.confused_pairs[0].predicted) == ("2", "3")


def test_accuracy_against_coverage():
    table = multiclass(distance=1.0)
    scores = table.filter(like="prob").to_numpy()
    right = (scores.argmax(axis=1) == table.y_true).to_numpy()[np.argsort(-scores.max(axis=1))]
    coverage = result_of(table).model().coverage
    assert coverage.accuracy[coverage.answered_share.index(0.8)].value == pytest.approx(right[:480].mean())


def test_mistakes_are_the_most_confident_ones():
    table = binary().assign(id=[f"r{row}" for row in range(600)])
    mistakes = result_of(table, show="id").model().mistakes
    expected = [
        *table[table.y_true == 0].nlargest(5, "y_score").id,
        *table[table.y_true == 1].nsmallest(5, "y_score").id,
    ]
    assert [each.row.id for each in mistakes] == expected
