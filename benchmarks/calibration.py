"""Intervals of the figures for risk models and ordered classes, and false alarms of `miscalibrated`.

    python benchmarks/calibration.py [--draws 200] [--study coverage|clusters|alarms]

True logits are normal. Rows share one of 400 scores, so that ten million of them are a table of 800 counts.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import statsmodels.api as sm
from scipy.stats import norm
from simulated import only, predictions, sigmoid
from sklearn import metrics as sk

from reportgen.analysis.analyse import Questions, measure
from reportgen.analysis.performance.calibration import calibration_result
from reportgen.options import DecisionOptions
from reportgen.review.findings.calibration import has_large_error

CALIBRATION = "oe_ratio", "calibration_intercept", "calibration_slope"
BINARY = *CALIBRATION, "lr_positive", "lr_negative", "gini", "partial_auc"
ORDERED = "quadratic_kappa", "mean_absolute_error"
ROWS = 200, 2_000, 100_000, 10_000_000
MIDDLES = -3.0, -0.5  # of the true logits: some 8% and 40% are positive
CUTS = norm.ppf([0.35, 0.65, 0.85, 0.95])


def true_logits(middle, levels=400):
    return middle + 1.2 * norm.ppf((np.arange(levels) + 0.5) / levels)


def measured(truth, scores, names, count=None, cluster=None, **options):
    """One model's figures, and its calibration as a report has it."""
    simulated = predictions(truth, scores, cluster=cluster)
    simulated = replace(simulated, batches=[replace(simulated.batches[0], count=count)])
    found = measure(simulated, Questions(DecisionOptions(**options), only(names)))[0]
    return found.of(0), calibration_result(found.of(0), found.scores(0), found.threshold_grids.get(0))


def as_cells(risks, scores):
    """The truth, the score and the share of the population, for each score's negative and positive rows."""
    return np.repeat([0, 1], len(risks)), np.tile(scores, 2), np.append(1 - risks, risks) / len(risks)


def counted(random, rows, truth, scores, shares, by_class=False):
    """`by_class` draws as many positives as negatives."""
    count = random.multinomial(rows, shares)
    if by_class:
        count = np.concatenate([random.multinomial(rows // 2, part / part.sum()) for part in np.split(shares, 2)])
    return truth[count > 0], scores[count > 0], count[count > 0].astype(float)


def binary_values(truth, scores, shares, threshold):
    logits, shared = np.log(scores / (1 - scores)), {"family": sm.families.Binomial(), "var_weights": 1e4 * shares}
    values = (
        shares @ truth / (shares @ scores),
        sm.GLM(truth, np.ones(len(truth)), offset=logits, **shared).fit().params[0],
        sm.GLM(truth, sm.add_constant(logits), **shared).fit().params[1],
        *sk.class_likelihood_ratios(truth, scores >= threshold, sample_weight=shares),
        2 * sk.roc_auc_score(truth, scores, sample_weight=shares) - 1,
        sk.roc_auc_score(truth, scores, sample_weight=shares, max_fpr=0.1),
    )
    return dict(zip(BINARY, values, strict=True))


def graded(latent, error, spread):
    return np.searchsorted(CUTS, latent), np.searchsorted(CUTS, (latent + spread * error) / np.hypot(1, spread))


def ordered_population(spread):
    truth, predicted = graded(*np.random.default_rng(0).normal(size=(2, 2_000_000)), spread)
    shares = np.bincount(truth * 5 + predicted, minlength=25) / len(truth)
    truth, predicted = np.divmod(np.arange(25), 5)
    kappa = sk.cohen_kappa_score(truth, predicted, weights="quadratic", sample_weight=shares)
    values = dict(zip(ORDERED, (kappa, shares @ np.abs(truth - predicted)), strict=True))
    return (truth, np.eye(5)[predicted], shares), values


def noise(random, cluster, correlation=0.3):
    shared = random.normal(size=cluster[-1] + 1)[cluster]
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * random.normal(size=len(cluster))


def clusters_of(random, count):
    return np.repeat(np.arange(count), np.ceil(10 * random.lognormal(0, 0.8, count)).astype(int))


def clustered_rows(random, count, risks, scores):
    """A cluster's rows have like scores, and share a part of their luck."""
    cluster = clusters_of(random, count)
    level = (norm.cdf(noise(random, cluster)) * len(risks)).astype(int)
    return (norm.cdf(noise(random, cluster)) < risks[level]).astype(int), scores[level], cluster


class Coverage:
    def __init__(self):
        self.seen = defaultdict(lambda: defaultdict(list))

    def add(self, cell, figures, values, suffix=""):
        for name in figures.metrics:
            if (found := figures.estimate(name)).value is not None:
                self.seen[name + suffix][cell].append(found.low <= values[name] <= found.high)

    def show(self):
        for name, cells in self.seen.items():
            shares = {cell: np.mean(each) for cell, each in cells.items()}
            worst = min(shares, key=shares.get)
            print(f"{name:38} mean {np.mean(list(shares.values())):.1%}, worst {shares[worst]:.1%} at {worst}")


def binary_populations():
    for middle, (shift, stretch) in product(MIDDLES, [(0, 1), (0.2, 1.5)]):
        risks, scores = sigmoid(true_logits(middle)), sigmoid(shift + stretch * true_logits(middle))
        threshold = float(np.quantile(scores, 0.8))
        values = binary_values(*as_cells(risks, scores), threshold)
        yield (middle, stretch), risks, scores, {"threshold": (str(threshold),)}, values


def coverage(random, draws):
    found = Coverage()
    for setting, risks, scores, options, values in binary_populations():
        for rows, _ in product(ROWS, range(draws)):
            truth, given, count = counted(random, rows, *as_cells(risks, scores))
            found.add((rows, *setting), measured(truth, given, BINARY, count, **options)[0], values)
            truth, given, count = counted(random, rows, *as_cells(risks, scores), by_class=True)
            figures = measured(truth, given, CALIBRATION, count, prevalence=float(risks.mean()))[0]
            found.add((rows, *setting), figures, values, ", case-control")
    for spread in (0.3, 1.0):
        cells, values = ordered_population(spread)
        for rows, _ in product(ROWS, range(draws)):
            truth, given, count = counted(random, rows, *cells)
            found.add((rows, spread), measured(truth, given, ORDERED, count)[0], values)
    found.show()


def clusters(random, draws):
    found = Coverage()
    for setting, risks, scores, options, values in binary_populations():
        for count, _ in product((15, 50, 200), range(draws)):
            truth, given, cluster = clustered_rows(random, count, risks, scores)
            found.add((count, *setting), measured(truth, given, BINARY, cluster=cluster, **options)[0], values)
    for spread in (0.3, 1.0):
        values = ordered_population(spread)[1]
        for count, _ in product((15, 50, 200), range(draws)):
            cluster = clusters_of(random, count)
            truth, predicted = graded(noise(random, cluster), noise(random, cluster), spread)
            found.add((count, spread), measured(truth, np.eye(5)[predicted], ORDERED, cluster=cluster)[0], values)
    found.show()


def alarms(random, draws):
    def is_raised(truth, scores, count=None, **options):
        found = measured(truth, scores, (*CALIBRATION, "ece"), count, **options)[1]
        return any(each.flagged for each in (*found.departures, *found.grades)) or has_large_error(
            found.restated or found
        )

    print("rows or clusters:", *ROWS, "|", 15, 50, 200)
    for middle, levels, by_class in product(MIDDLES, (400, 20), (False, True)):
        risks = sigmoid(true_logits(middle, levels))
        cells, options = as_cells(risks, risks), {"prevalence": float(risks.mean())} if by_class else {}
        shares = [
            np.mean([is_raised(*counted(random, rows, *cells, by_class), **options) for _ in range(draws)])
            for rows in ROWS
        ]
        for count in () if by_class else (15, 50, 200):
            samples = (clustered_rows(random, count, risks, risks) for _ in range(draws))
            shares.append(np.mean([is_raised(truth, scores, cluster=cluster) for truth, scores, cluster in samples]))
        setting = f"{risks.mean():.0%} positive, {levels} scores{', case-control' * by_class}"
        print(f"{setting:42}", *(f"{each:6.1%}" for each in shares), flush=True)


if __name__ == "__main__":
    studies = {"coverage": coverage, "clusters": clusters, "alarms": alarms}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--study", choices=studies)
    arguments = parser.parse_args()
    for name in [arguments.study] if arguments.study else studies:
        print(name)
        studies[name](np.random.default_rng(0), arguments.draws)
