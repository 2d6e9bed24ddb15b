"""Intervals where rows were drawn for labelling by their score, and weighted to stand for all rows.

    python benchmarks/weights.py [DRAWS]

Each design draws 1,000 rows from 400,000, whose own figures are the true values.
"""

import sys
from collections import defaultdict

import numpy as np
from simulated import estimates, predictions, sigmoid

POPULATION, LABELLED = 400_000, 1000
MODELS = {"0.6% positive": (-9.0, 3.0, 0.3), "5% positive": (-4.5, 2.2, 0.3)}  # logits' mean and spread; threshold


def equal_strata(stratum):
    return 1 / np.bincount(stratum)[stratum]


def designs(truth, scores, threshold):
    """By name: each row's relative chance of being drawn."""
    near = np.sqrt(scores * (1 - scores))
    return {
        "half flagged": equal_strata((scores >= threshold).astype(int)),
        "four bands": equal_strata(np.searchsorted([0.01, 0.1, 0.5], scores)),
        "by doubt": 0.8 * near / near.sum() + 0.2 / POPULATION,
        "by class": equal_strata(truth),
    }


def main(draws=100):
    random, worst = np.random.default_rng(0), defaultdict(dict)
    for model, (mean, spread, threshold) in MODELS.items():
        scores = sigmoid(mean + spread * random.normal(size=POPULATION))
        truth = (random.random(POPULATION) < scores).astype(int)
        true = {name: each.value for name, each in estimates(predictions(truth, scores), threshold).items()}
        for design, chances in designs(truth, scores, threshold).items():
            held, chances = defaultdict(list), chances / chances.sum()
            for rows in random.choice(POPULATION, (int(draws), LABELLED), p=chances):
                drawn = predictions(truth[rows], scores[rows], weight=1 / (LABELLED * chances[rows]))
                for name, each in estimates(drawn, threshold).items():
                    held[name] += [each.low <= true[name] <= each.high] if each.low is not None else []
            for name in filter(held.get, held):
                worst[name][f"{design}, {model}"] = np.mean(held[name])
    for name, cells in worst.items():
        lowest = min(cells, key=cells.get)
        print(f"{name:22} mean {np.mean(list(cells.values())):6.1%}, lowest {cells[lowest]:6.1%} ({lowest})")
    raise SystemExit(any(np.mean(list(cells.values())) < 0.92 for cells in worst.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
