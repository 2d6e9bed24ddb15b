import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from reportgen.rows.builtin import DATASETS


def toy(name, noise=None):
    return DATASETS[name].load(noise, 0).rename(columns={"class": "y"})


@pytest.mark.parametrize(
    ("name", "noise", "expected"),
    [
        ("blobs-3", None, "linear"),
        ("blobs", 10, "overlapping"),
        ("circles", None, "non-linear"),
        ("moons", None, "non-linear"),
        ("moons-imbalanced", None, "non-linear"),
    ],
)
def test_separability_does_not_depend_on_the_line_up(fit, name, noise, expected):
    assert fit(toy(name, noise), "ridge", probe=True)[2].separability == expected


def test_iris_is_linear_but_for_one_pair(fit, iris):
    _, _, dataset = fit(iris, "lda", probe=True)
    assert (dataset.separability, dataset.probes.hardest_pair) == ("linear", ("versicolor", "virginica"))
    assert {histogram.column[:5] for histogram in dataset.profile.histograms[:2]} == {"petal"}
    assert dataset.profile.giveaways == ()
    variances = np.linalg.eigvalsh(iris.drop(columns="y").corr())
    assert dataset.profile.projection_variance == pytest.approx(variances[2:].sum() / 4)


def test_histograms_are_shares_of_each_class(fit, customers):
    histograms = {histogram.column: histogram for histogram in fit(customers, "lda")[2].profile.histograms}
    plan, spend = histograms["plan"], histograms["spend"]
    plans = customers["plan"].fillna("(missing)")
    expected = pd.crosstab(customers["y"], plans, normalize="index")[list(plan.categories)]
    np.testing.assert_allclose(plan.shares, expected, atol=1e-4)
    bias = (4 - 1) * (2 - 1) / (2 * 200)
    entropy = mutual_info_score(customers["y"], customers["y"]) + 1 / (2 * 200)
    assert plan.information == pytest.approx((mutual_info_score(customers["y"], plans) - bias) / entropy)
    known = customers.query("y == 1")["spend"].dropna().clip(spend.edges[0], spend.edges[-1])
    np.testing.assert_allclose(spend.shares[1], np.histogram(known, spend.edges)[0] / len(known), atol=1e-4)


def test_wide_data_shows_its_most_telling_features(fit):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(120, 200))).add_prefix("f")
    profile = fit(frame.assign(y=frame["f137"] + frame["f9"] / 3 > 0), "ridge")[2].profile
    assert (len(profile.histograms), len(profile.pairs), profile.histograms[0].column) == (6, 3, "f137")


@pytest.mark.parametrize(
    "leak",
    [
        lambda y: y.map({0: "open", 1: "closed"}),
        lambda y: pd.Series(np.linspace(5, 9, len(y))).where(y == 1),
        lambda y: 1.7e12 + 10 * y + np.linspace(0, 1, len(y)),
    ],
    ids=["category", "gaps", "timestamp"],
)
def test_a_feature_that_gives_the_label_away_is_named(fit, customers, leak):
    giveaways = fit(customers.assign(status=leak(customers["y"])), "ridge")[2].profile.giveaways
    assert [giveaway.column for giveaway in giveaways] == ["status"]


def test_ngram_shares_can_be_counted_by_hand(fit, words):
    ngrams = fit(words, "naive-bayes")[2].profile.ngrams
    ending = next(ngram for ngram in ngrams if not ngram.text.endswith("…"))
    holds, inside = words["word"].str.endswith(ending.text[1:]), words["y"] == ending.points_to
    assert (ending.share_in_class, ending.share_elsewhere) == pytest.approx(
        (holds[inside].mean(), holds[~inside].mean())
    )


@pytest.mark.parametrize("reduce", [None, "pca", "kernel-pca"])
def test_points_lie_in_the_region_of_their_class(fit, reduce):
    frame = toy("blobs-3").assign(x2=lambda frame: frame["x2"] * 100 + 5000)
    regions = fit(frame, "knn", reduce=reduce)[2].regions
    grid = np.repeat(*zip(*regions.runs["knn"], strict=True)).reshape(regions.size, regions.size)
    left, right, bottom, top = regions.extent
    columns = ((np.array(regions.points.x) - left) / (right - left) * regions.size).astype(int)
    rows = ((np.array(regions.points.y) - bottom) / (top - bottom) * regions.size).astype(int)
    assert (grid[rows, columns] == regions.points.classes).mean() > 0.98


def test_a_small_sample_does_not_overrule_the_line_up(fit):
    codes = np.arange(6_000) % 1_000  # a sample of 2,000 rows leaves many of them unseen
    frame = pd.DataFrame({"note": [f"note n{row} had code c{code}" for row, code in enumerate(codes)], "y": codes % 2})
    _, _, dataset = fit(frame, "naive-bayes", text="note", probe=True)
    assert (dataset.separability, dataset.probes.rows) == ("linear", 6_000)


def test_many_narrow_bands_are_linear(fit):
    random, y = np.random.default_rng(0), np.arange(400) % 20
    bands = pd.DataFrame({"a": y + random.normal(0, 0.1, 400), "b": random.normal(size=400), "y": y})
    assert fit(bands, "lda", probe=True)[2].separability == "linear"
