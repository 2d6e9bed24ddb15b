"""What the decision rules promise, on new data.

    python benchmarks/rules.py [DRAWS]

The models are calibrated, so the true accuracy from a confidence upwards is the mean confidence there, which two
million rows give.
"""

import sys
from itertools import product

import numpy as np
from simulated import predictions, result, sigmoid, softmax

POPULATION = 2_000_000
# By name: the classes, how far apart they lie, and the accuracy asked for.
MODELS = {"2 classes": (2, 1.8, 0.9), "6 classes": (6, 2.0, 0.9), "20 classes": (20, 3.0, 0.95)}


def draw(random, rows, classes, distance, truth=None):
    truth = random.integers(classes, size=rows) if truth is None else truth
    scores = softmax(distance * (random.normal(size=(rows, classes)) + distance * np.eye(classes)[truth]))
    return truth, scores


def given(truth, *scores):
    return predictions(truth, *(each[:, 1] if each.shape[1] == 2 else each for each in scores))


def safe_confidence(draws):
    print("model, rows: keeps its accuracy; answers of what is possible; equal models told apart")
    random = np.random.default_rng(0)
    for name, (classes, distance, target) in MODELS.items():
        confidence = np.sort(draw(random, POPULATION, classes, distance)[1].max(axis=1))[::-1]
        accuracy = confidence.cumsum() / np.arange(1, POPULATION + 1)
        possible = np.flatnonzero(accuracy >= target)[-1] + 1
        for rows in (500, 2000, 8000):
            kept, answered, apart = [], [], []
            for _ in range(draws // 2):
                truth, one = draw(random, rows, classes, distance)
                found = result(given(truth, one, draw(random, rows, classes, distance, truth)[1]), min_accuracy=target)
                apart += [
                    each.judgement in ("better", "worse") for each in found.comparisons if each.metric == "coverage"
                ]
                for cut in (model.abstention.safe_threshold for model in found.models):
                    reach = 0 if cut is None else np.searchsorted(-confidence, -cut, side="right")
                    kept += [accuracy[reach - 1] >= target] if reach else []
                    answered.append(reach / possible)
            print(f"{name:11}{rows:6}{np.mean(kept):8.1%}{np.mean(answered):8.1%}{np.mean(apart):8.1%}", flush=True)


def band_against_brute_force(draws):
    random, worst = np.random.default_rng(1), 0.0
    for budget, _ in product((None, 0.2, 0.03), range(draws // 10)):
        scores = sigmoid(random.normal(-2, 2, 400)).round(2)
        truth, amount = (random.random(400) < scores).astype(int), random.lognormal(3, 1, 400)
        cuts = np.append(np.unique(scores), np.inf)
        costs = [
            np.select([scores >= high, scores >= low], [10 * (1 - truth), 2], amount * truth).mean()
            for low, high in product(cuts, cuts)
            if low <= high and ((scores >= low) & (scores < high)).mean() <= (budget or 1)
        ]
        found = result(
            predictions(truth, scores, cost_fn=amount), cost_fp="10", cost_fn="amount", cost_review=2, budget=budget
        )
        worst = max(worst, abs(found.model().review_band.cost_per_row / min(costs) - 1))
    print(f"the band's cost is off that of brute force by at most {worst:.1e} of it")


if __name__ == "__main__":
    for study in (safe_confidence, band_against_brute_force):
        study(int(sys.argv[1]) if sys.argv[1:] else 400)
