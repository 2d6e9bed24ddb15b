import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportgen import ReportgenError, evaluate

random = np.random.default_rng(0)
Y = random.integers(3, size=90)
P = random.dirichlet(np.ones(3), 90) / 2 + np.eye(3)[Y] * 0.2 + 0.1
AUC = pytest.approx(roc_auc_score(Y, P, multi_class="ovr"))


def auc(*source, **options):
    return evaluate(*source, **options).result.model().metrics["roc_auc"].value


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("labels", [Y, Y[:, None], Y.astype(">i4"), np.array(["a", "b", "c"])[Y]])
def test_an_archive_s_arrays_are_columns(tmp_path, save, labels):
    save(path := tmp_path / "a.npz", seed=7, names=["a", "b", "c"], labels=labels, probs=P, images=np.ones((90, 2, 2)))
    assert auc(path) == AUC
    assert "'seed', 'names' and 'images'" in " ".join(evaluate(path).result.assumptions)


def test_a_lone_array_is_named_after_its_file(tmp_path):
    np.save(tmp_path / "labels.npy", Y)
    np.save(tmp_path / "probs.npy", np.asfortranarray(P))
    assert auc(tmp_path / "labels.npy", join=tmp_path / "probs.npy") == AUC


def test_an_array_of_records(tmp_path):
    np.save(tmp_path / "a.npy", np.array([*zip(Y, P, strict=True)], [("label", int), ("probs", float, 3)]))
    assert auc(tmp_path / "a.npy") == AUC


@pytest.mark.parametrize(("labels", "words"), [(Y.astype(object), "Python objects"), (Y[1:], "differ in length")])
def test_pickles_and_short_arrays_are_refused(tmp_path, labels, words):
    np.savez(tmp_path / "a.npz", labels=labels, probs=P)
    with pytest.raises(ReportgenError, match=words):
        evaluate(tmp_path / "a.npz")
