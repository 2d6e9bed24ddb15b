"""Seeded tables for the tests, and short ways to look at a result."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import reportgen


def probabilities(random, truth, distance=2.0, rate=0.3):
    """Calibrated where `rate` is the share of positives. The AUC is Φ(distance / √2)."""
    seen = random.normal(size=np.shape(truth)) + distance * truth
    return expit(distance * (seen - distance / 2) + np.log(rate / (1 - rate)))


def binary(rows=600, distance=2.0, rate=0.3, seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < rate).astype(int)
    return pd.DataFrame({"y_true": truth, "y_score": probabilities(random, truth, distance, rate)})


def multiclass(rows=600, classes=4, distance=2.5, seed=0):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.arange(rows) % classes)
    scores = softmax(distance * (random.normal(size=(rows, classes)) + distance * np.eye(classes)[truth]), axis=1)
    return pd.DataFrame({"y_true": truth, **{f"prob_{each}": scores[:, each] for each in range(classes)}})


def multilabel(rows=400, labels="abc", distance=2.0, seed=0):
    random = np.random.default_rng(seed)
    truth = {name: (random.random(rows) < 0.3).astype(int) for name in labels}
    scores = {f"score_{name}": probabilities(random, each, distance) for name, each in truth.items()}
    return pd.DataFrame({**{f"true_{name}": each for name, each in truth.items()}, **scores})


def from_matrix(matrix, names=None):
    names = names or [str(each) for each in range(len(matrix))]
    cells = [(names[true], names[predicted], count) for (true, predicted), count in np.ndenumerate(matrix) if count]
    table = pd.DataFrame(cells, columns=["y_true", "y_pred", "rows"])
    return table.loc[table.index.repeat(table.rows), ["y_true", "y_pred"]].reset_index(drop=True)


def result_of(table, **options):
    return reportgen.evaluate(table, **options).result


def codes(result):
    return {finding.code for finding in result.findings}


def values(metrics):
    return {name: figure.value for name, figure in metrics.items()}


def numbers(data, path=""):
    """Every number in plain data, by its path."""
    if isinstance(data, dict | list | tuple):
        items = data.items() if isinstance(data, dict) else enumerate(data)
        return {key: value for name, each in items for key, value in numbers(each, f"{path}/{name}").items()}
    return {path: data} if isinstance(data, int | float) else {}
