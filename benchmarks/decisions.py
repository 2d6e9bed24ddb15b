"""How often the tests behind findings raise a false alarm, and how often they find what was planted.

python benchmarks/decisions.py [--draws 300] [--study f1]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import norm
from simulated import predictions, result, sigmoid

from reportgen.review.history import History, Run
from reportgen.review.judge import judge
from reportgen.review.trend import compared
from reportgen.stats.metrics.catalogue import BUILT_IN


def scores(random, truth, auc, rate):
    distance = norm.ppf(auc) * 2**0.5
    seen = random.normal(size=len(truth)) + distance * truth
    return sigmoid(distance * (seen - distance / 2) + np.log(rate / (1 - rate)))


def labels(random, rows, rate):
    return (random.random(rows) < rate).astype(int)


def raised(found):
    return {finding.code for finding in judge(found, [], [], {}).findings}


def equal_models(rows, rate, random):
    truth = labels(random, rows, rate)
    found = result(predictions(truth, *(scores(random, truth, 0.88, rate) for _ in range(2))))
    shown = ("roc_auc", "average_precision", "accuracy", "f1", "mcc", "log_loss")
    p_values = {each.metric: each.p_value for each in found.comparisons}
    return {name: p_values.get(name, 1) < 0.05 for name in shown} | {"miscalibrated": "miscalibrated" in raised(found)}


def f1_optimism(rows, rate, random):
    truth = np.append(labels(random, rows - 2, rate), [0, 1])
    peak = result(predictions(truth, scores(random, truth, 0.85, rate))).model().operating_points["best_f1"]
    distance = norm.ppf(0.85) * 2**0.5
    cut = (np.log(peak.threshold / (1 - peak.threshold)) - np.log(rate / (1 - rate))) / distance + distance / 2
    tp, fp = rate * norm.sf(cut - distance), (1 - rate) * norm.sf(cut)
    achieved, expected = 2 * tp / (tp + fp + rate), peak.expected_f1
    return {
        "error of the peak": peak.f1.value - achieved,
        "error of the expected F1": expected.value - achieved,
        "coverage": expected.low <= achieved <= expected.high,
    }


def nights(rows, rate, random):
    """Ten unchanged nights, and then one on which the AUC falls from 0.92 to 0.86."""
    runs, alarms = [], []
    for night, auc in enumerate([0.92] * 10 + [0.86]):
        truth = labels(random, rows, rate)
        found = result(predictions(truth, scores(random, truth, auc, rate), name=str(night)))
        judged = judge(compared(found, History(Path(), tuple(runs), ()), BUILT_IN, ()), [], [], {})
        runs.append(Run.of(judged))
        alarms.append({finding.code for finding in judged.findings})
    false_alarms = {
        f"false {code}": np.mean([code in codes for codes in alarms[1:-1]])
        for code in ("metric-drop", "score-drift", "class-mix-shift")
    }
    return false_alarms | {"drop caught": "metric-drop" in alarms[-1]}


SIZES = [(300, 0.3), (2000, 0.05), (10_000, 0.05)]
STUDIES = {
    "models": [partial(equal_models, *size) for size in SIZES],
    "f1": [partial(f1_optimism, *size) for size in [(100, 0.2), (500, 0.05), *SIZES[1:]]],
    "history": [partial(nights, *size) for size in SIZES],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--study", choices=STUDIES, action="append")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for trial in (trial for name in arguments.study or STUDIES for trial in STUDIES[name]):
            outcomes = list(pool.map(trial, map(np.random.default_rng, range(arguments.draws)), chunksize=10))
            means = (f"{name} {np.mean([each[name] for each in outcomes]):.3f}" for name in outcomes[0])
            print(f"{trial.func.__name__}{trial.args}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
