"""What a decision to ship rests on: safe thresholds, comparisons at a target, the rows that settle one, skewed costs.

python benchmarks/shipping.py [--draws 400] [--study floors]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from clusters import noise
from scipy.special import logit
from scipy.stats import norm
from simulated import figures, predictions, result, sigmoid

DISTANCE = 1.8  # between the classes' latent scores, so an AUC of 0.90


def floor_kept(name, floor, rows, rate, correlation, random):
    """The true rates at a threshold follow from the two normal distributions."""
    cluster = np.arange(rows) // 10
    truth = random.random(rows) < rate
    latent = noise(random, cluster, correlation) + DISTANCE * truth
    simulated = predictions(truth.astype(int), sigmoid(latent), cluster=cluster if correlation else None)
    point = result(simulated, **{f"min_{name}": floor}).model().operating_points[f"min_{name}"]

    def achieved(threshold):
        recall, fpr = norm.sf(logit(threshold) - DISTANCE), norm.sf(logit(threshold))
        return {
            "recall": recall,
            "specificity": 1 - fpr,
            "precision": rate * recall / (rate * recall + (1 - rate) * fpr),
        }[name]

    if point.safe_threshold is None:
        return {"has a safe threshold": 0}
    plain, safe = achieved(point.threshold), achieved(point.safe_threshold)
    return {
        "has a safe threshold": 1,
        "plain keeps it": plain >= floor,
        "safe keeps it": safe >= floor,
        "mean rate at safe": safe,
    }


def settled(rows, random):
    """The candidate's true lead is drawn anew each time, as in life."""
    lead = random.normal(0, 0.25)

    def sample(size):
        truth, shared = random.random(size) < 0.3, random.normal(size=size)
        seen = (0.7 * shared + 0.7 * random.normal(size=size) + distance * truth for distance in (1.5, 1.5 + lead))
        return truth.astype(int), *map(sigmoid, seen)

    first = sample(rows)
    times = result(predictions(*first)).ranking.settled_by
    if times is None:
        return {}
    both = map(np.concatenate, zip(first, sample(round((times - 1) * rows)), strict=True))
    return {"settled": result(predictions(*both)).ranking.settled_by is None, "times the rows": times}


def skewed_costs(rows, rate, spread, random):
    """A miss costs a log-normal amount with a mean of 100, and a false alarm 10. The two models are equally good."""
    truth = random.random(rows) < rate
    amounts = 100 * random.lognormal(-(spread**2) / 2, spread, rows)
    scores = (sigmoid(random.normal(size=rows) + DISTANCE * truth - 1.2) for _ in "ab")
    both = figures(predictions(truth.astype(int), *scores, cost_fn=amounts), cost_fn="amount", cost_fp="10")
    true_cost = rate * norm.cdf(1.2 - DISTANCE) * 100 + (1 - rate) * norm.sf(1.2) * 10
    found = both.of(0).estimate("cost")
    return {
        "coverage": found.low <= true_cost <= found.high,
        "told apart": both.change("cost").p_value < 0.05,
    }


def at_targets(options, rows, correlation, random):
    """Two equally good models, each at its best threshold for the targets."""
    cluster, truth = np.arange(rows) // 10, random.random(rows) < 0.2
    scores = (sigmoid(noise(random, cluster, correlation) + DISTANCE * truth) for _ in "ab")
    simulated = predictions(truth.astype(int), *scores, cluster=cluster if correlation else None)
    return {"told apart": result(simulated, **options).retuned.judgement is not None}


TARGETS = [{"min_precision": 0.8}, {"min_recall": 0.9}, {"budget": 0.1}, {"budget": 0.1, "cost_fn": "5"}]
FLOORS = [("recall", 0.85), ("specificity", 0.9), ("precision", 0.7)]
STUDIES = {
    "floors": [
        partial(floor_kept, *floor, *size)
        for floor in FLOORS
        for size in [(300, 0.2, 0), (3000, 0.1, 0), (1000, 0.3, 0.5)]
    ],
    "targets": [partial(at_targets, each, *size) for each in TARGETS for size in [(300, 0), (5000, 0), (2000, 0.5)]],
    "settle": [partial(settled, rows) for rows in (300, 1000)],
    "costs": [partial(skewed_costs, rows, 0.05, spread) for rows in (500, 5000) for spread in (0.5, 1.0, 1.5)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=400)
    parser.add_argument("--study", choices=STUDIES, action="append")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for trial in (trial for name in arguments.study or STUDIES for trial in STUDIES[name]):
            outcomes = list(pool.map(trial, map(np.random.default_rng, range(arguments.draws)), chunksize=10))
            names = dict.fromkeys(name for each in outcomes for name in each)
            means = (f"{name} {np.mean([each[name] for each in outcomes if name in each]):.3f}" for name in names)
            print(f"{trial.func.__name__}{trial.args}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
