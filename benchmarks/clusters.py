"""Intervals and paired tests where rows come in clusters.

    python benchmarks/clusters.py [--draws 200] [--study binary] [--cells METRIC] [--heavy-tails]

Each draw has two equally good models. A cluster's rows share a part of the noise in their classes and in each model's
scores: the intraclass correlation. That leaves a single row's distribution, and so the true values, as they are.
"""

import argparse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from coverage import Binary, Multilabel, ThreeClasses
from scipy.stats import norm
from simulated import figures, predictions, sigmoid, softmax
from sklearn.metrics import average_precision_score

GRID = list(product([15, 30, 100, 500], ["equal", "unequal"], [0.0, 0.3, 0.8]))
ROWS_EACH = 10


def clusters_of(random, count, sizes):
    """Unequal sizes are log-normal: the largest of 100 clusters has some 10% of the rows, and a tenth have one row."""
    rows = np.full(count, ROWS_EACH) if sizes == "equal" else np.ceil(5 * random.lognormal(0, 1.2, count))
    return np.repeat(np.arange(count), rows.astype(int))


def noise(random, cluster, correlation, *shape):
    shared = random.normal(size=(cluster[-1] + 1, *shape))[cluster]
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * random.normal(size=(len(cluster), *shape))


def binary(setting, draw):
    truth = draw() < norm.ppf(setting.share)

    def scores():
        latent = np.where(truth, setting.distance + draw(), draw())
        return sigmoid(setting.distance * (latent - setting.distance / 2) + np.log(setting.share / (1 - setting.share)))

    return truth.astype(int), scores(), scores()


def multiclass(setting, draw):
    truth = np.searchsorted(np.cumsum(setting.shares)[:-1], norm.cdf(draw()))
    lift = setting.distance * np.eye(setting.classes)[truth]
    return truth, *(softmax(setting.distance * (draw(setting.classes) + lift) + np.log(setting.shares)) for _ in "ab")


def multilabel(setting, draw):
    truth = draw(6) < setting.cuts
    return truth, *(sigmoid(setting.distance * (draw(6) + setting.distance * (truth - 0.5)) - 1) for _ in "ab")


STUDIES = {
    "binary": (Binary(0, 0.3, 1.5, 1), binary),
    "3": (ThreeClasses(0, 3, 3, 1.5), multiclass),
    "multilabel": (Multilabel(0, 2.0, 0.0), multilabel),
}


def run_cell(study, cell, draws, true_values):
    """By metric: coverage, the share of draws that tell the models apart, and the width over that without clusters."""
    (setting, sample), (count, sizes, correlation) = STUDIES[study], cell
    random, seen = np.random.default_rng(GRID.index(cell)), defaultdict(lambda: ([], [], []))
    threshold = getattr(setting, "threshold", None)
    for _ in range(draws):
        cluster = clusters_of(random, count, sizes)
        truth, *scores = sample(setting, lambda *shape, cluster=cluster: noise(random, cluster, correlation, *shape))
        both = figures(predictions(truth, *scores, cluster=cluster), threshold)
        plain = figures(predictions(truth, scores[0]), threshold).of(0) if count >= 100 and not correlation else None
        for name in true_values.keys() & both.of(0).metrics.keys():
            covered, apart, widths = seen[name]
            found = [each for model in (0, 1) if (each := both.of(model).estimate(name)).value is not None]
            covered += [each.low - 1e-12 <= true_values[name] <= each.high + 1e-12 for each in found]
            if difference := both.change(name):
                apart.append(difference.p_value < 0.05)
            if plain and found:
                alone = plain.estimate(name)
                widths.append((found[0].high - found[0].low) / (alone.high - alone.low))
    return {name: [np.mean(each) if each else np.nan for each in lists] for name, lists in seen.items()}


def heavy_tails(seed):
    """60 unequal clusters, whose shared noise has Student's tails: whether the interval of average precision holds."""

    def sample(random, count):
        cluster = clusters_of(random, count, "unequal")
        risk, habit = (random.standard_t(3, count)[cluster] for _ in "ab")
        truth = random.random(len(cluster)) < sigmoid(0.7 * risk - 1.8)
        return truth.astype(int), sigmoid(1.5 * truth + 0.5 * habit + random.normal(size=len(truth)) - 2), cluster

    if seed is None:
        return average_precision_score(*sample(np.random.default_rng(0), 300_000)[:2])
    truth, scores, cluster = sample(np.random.default_rng(seed), 60)
    found = figures(predictions(truth, scores, cluster=cluster), names=["average_precision"])
    return found.of(0).estimate("average_precision")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--study", choices=STUDIES, action="append")
    parser.add_argument("--cells", metavar="METRIC", action="append", default=[], help="list every cell for it")
    parser.add_argument("--heavy-tails", action="store_true", help="only average precision, with heavy tails")
    arguments, missed = parser.parse_args(), []
    if arguments.heavy_tails:
        true_value, found = heavy_tails(None), map(heavy_tails, range(arguments.draws))
        print(f"covered in {np.mean([each.low <= true_value <= each.high for each in found]):.1%}")
        raise SystemExit
    for study in arguments.study or STUDIES:
        true_values = STUDIES[study][0].true_values(np.random.default_rng(0))
        with ProcessPoolExecutor() as pool:
            jobs = [pool.submit(run_cell, study, cell, arguments.draws, true_values) for cell in GRID]
            outcomes = [job.result() for job in jobs]
        print(
            f"\n{study}: metric, mean and lowest coverage, equal models told apart, most widening without correlation"
        )
        for name in (name for name in true_values if name in outcomes[0]):
            coverage, apart, widths = np.transpose([each[name] for each in outcomes])
            told, widening = apart.mean(), np.nanmax(widths) - 1
            print(f"{name:20}{coverage.mean():7.1%}{coverage.min():7.1%}{told:7.1%}{widening:7.1%}", flush=True)
            for cell, each in zip(GRID, outcomes, strict=True) if name in arguments.cells else ():
                print(f"    {cell!s:28}" + "".join(f"{figure:7.3f}" for figure in each[name]))
            missed += [f"{name} ({study})"] * bool(coverage.mean() < 0.93 or told > 0.07 or widening > 0.15)
        by_count = {
            f"{count} {sizes}": np.mean(
                [
                    own[0]
                    for cell, each in zip(GRID, outcomes, strict=True)
                    for own in each.values()
                    if cell[:2] == (count, sizes)
                ]
            )
            for count, sizes, _ in GRID
        }
        print("mean coverage by clusters: " + ", ".join(f"{key} {value:.1%}" for key, value in by_count.items()))
    raise SystemExit(f"\nOff target: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
