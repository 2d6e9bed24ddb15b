"""False alarms and power of the findings about slices, pairs, fairness and time.

    python benchmarks/groups.py [REPORTS] [PATTERN]

A true model outputs each row's real probability. Every report scans five columns and their pairs, and has a fairness
column and twelve months, along which up to five figures are watched.
Only the settings whose name matches PATTERN are run.
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr
from simulated import only, predictions, sigmoid, softmax

from reportgen.analysis.analyse import Questions, measure
from reportgen.analysis.groups.fairness import fairness
from reportgen.analysis.groups.slices import slices_of
from reportgen.analysis.groups.timeline import timeline
from reportgen.options import DecisionOptions
from reportgen.rows.predictions import Calendar, Fairness, InMemory, Outputs

SLICE_CODES = "weak-slice", "shifted-slice", "slice-regression"
USED = "roc_auc", "balanced_accuracy", "precision", "recall", "accuracy"
SIZES = 4, 4, 5, 3, 6, 2, 12  # two bands of numbers, three categories, the fairness column, the months


@dataclass(frozen=True)
class Setting:
    name: str
    rows: int = 6000
    intercept: float = -1.5
    other: float = 1.5  # the spread of the log odds that no column explains
    columns: float = 0  # and of those that each of the first three does
    season: float = 0  # how far the log odds move over the year
    clusters: int = 0
    unequal: bool = False
    of_clusters: bool = False  # whether the columns are attributes of the cluster
    answers: str = "scores"  # or "labels", "classes", "two models"
    planted: str | None = None


NULLS = (
    Setting("columns predict nothing"),
    Setting("600 rows", 600),
    Setting("3% positive", 10_000, -4.3),
    Setting("columns predict", columns=0.8),
    Setting("columns predict, 50,000 rows", 50_000, columns=0.8),
    Setting("columns predict nearly all, 20,000 rows", 20_000, other=0.4, columns=1),
    Setting("the share of positives falls", 20_000, season=-1.5),
    Setting("columns predict, labels only", 20_000, columns=0.8, answers="labels"),
    Setting("columns predict, four classes", 20_000, columns=0.8, answers="classes"),
    Setting("columns predict, two models", columns=0.8, answers="two models"),
    *(
        Setting(
            f"{clusters} {'unequal' if unequal else 'equal'} clusters{', columns of the cluster' * of_clusters}",
            columns=0.5,
            clusters=clusters,
            unequal=unequal,
            of_clusters=of_clusters,
        )
        for clusters in (15, 60, 500)
        for unequal in (False, True)
        for of_clusters in (False, True)
    ),
    Setting("60 unequal clusters, two models", clusters=60, unequal=True, of_clusters=True, answers="two models"),
)
PLANTED = (
    Setting("planted slice", planted="slice"),
    Setting("planted slice, columns predict", columns=0.8, planted="slice"),
    Setting("planted slice, 500 clusters", clusters=500, planted="slice"),
    Setting("planted pair", 12_000, planted="pair"),
    Setting("planted disparity", planted="disparity"),
    Setting("planted decline", planted="decline"),
)
SOUGHT = {
    "slice": ("weak-slice", "c2"),
    "pair": ("weak-slice", "c2+c4"),
    "disparity": ("group-disparity", "c5"),
    "decline": ("worsens-over-time", "c6"),
}


def clusters_of(random, setting):
    if not setting.clusters:
        return None
    sizes = random.lognormal(0, 1.5, setting.clusters) if setting.unequal else np.ones(setting.clusters)
    return np.unique(random.choice(setting.clusters, setting.rows, p=sizes / sizes.sum()), return_inverse=True)[1]


def simulate(random, setting):
    rows, cluster = setting.rows, clusters_of(random, setting)

    def normal():
        """With clusters, half of the variance is theirs."""
        own = random.normal(size=rows)
        return own if cluster is None else (own + random.normal(size=setting.clusters)[cluster]) / np.sqrt(2)

    units = setting.clusters if setting.of_clusters else rows
    age, income = random.normal(size=units), random.lognormal(0, 0.8, units)
    groups = [np.searchsorted(np.quantile(each, [0.25, 0.5, 0.75]), each) for each in (age, income)]
    groups += [random.integers(size, size=units) for size in SIZES[2:]]
    explained = np.stack([age, (income - 1.38) / 1.3, (groups[2] - 2) / np.sqrt(2)])
    if setting.of_clusters:
        groups, explained = [each[cluster] for each in groups], explained[:, cluster]
    logits = setting.intercept + setting.other * normal() + setting.columns * explained.sum(axis=0)
    logits += setting.season * (groups[6] / 11 - 0.5)
    if setting.answers == "classes":
        scores = softmax(
            setting.other * random.normal(size=(rows, 4)) + setting.columns * np.vstack([explained, 0 * age]).T
        )
        return (scores.cumsum(axis=1) < random.random((rows, 1))).sum(axis=1), [scores], groups, cluster

    # Luck is shared within a cluster too, and each row's probability stays the true one.
    truth = (ndtr(normal()) < sigmoid(logits)).astype(int)
    noise = {
        "slice": 0.7 * (groups[2] == 0),
        "pair": 0.9 * ((groups[2] == 0) & (groups[4] == 0)),
        "decline": 0.6 * np.sqrt(groups[6] / 11),
    }.get(setting.planted, 0)
    said = logits.mean() + np.sqrt(1 - noise**2) * (logits - logits.mean()) + noise * logits.std() * normal()
    said += 0.5 * (groups[5] == 1) * (setting.planted == "disparity")
    models = [said + 0.5 * normal(), said + 0.5 * normal()] if setting.answers == "two models" else [said]
    return truth, [sigmoid(each) for each in models], groups, cluster


def report(random, setting):
    truth, scores, groups, cluster = simulate(random, setting)
    found = predictions(truth, *scores, groups=groups, cluster=cluster)
    description, batch = found.description, found.batches[0]
    age, income, *others, sex, month = (replace(each, position=at) for at, each in enumerate(description.slice_columns))
    unlabelled = random.poisson(0.05 * np.bincount(groups[6]))
    calendar = Calendar("month", ("", ""), tuple(np.maximum(unlabelled, 1).tolist()))
    columns = (
        *(replace(each, are_ranges=True) for each in (age, income)),
        *others,
        replace(sex, named=True, fairness=Fairness()),
        replace(month, named=True, calendar=calendar),
    )
    description = replace(description, slice_columns=columns)
    if setting.answers == "labels":
        models = (replace(description.models[0], scale=None, has_predictions=True, score_range=None),)
        description = replace(description, models=models)
        batch = replace(batch, outputs=(Outputs((scores[0] >= 0.3).astype(int), None),))
    return flags(InMemory(description, [batch], found.cite), ("0.3",) * (setting.answers == "scores"))


def flags(found, threshold):
    """What the findings are written from. The rest of a result would take several times as long."""
    figures, _, screen, _ = measure(found, Questions(DecisionOptions(threshold=threshold), only(USED)))
    candidate = len(found.description.models) - 1
    slices, scan = slices_of(figures, candidate, screen)
    along = timeline(figures, candidate, list(figures.of(candidate).metrics))
    gaps = [each for each in fairness(figures, candidate)[1] if each.model == f"m{candidate}"]
    return {
        *(
            (code, each.column)
            for each in slices
            for code, test in zip(SLICE_CODES, (each.weakness, each.shift, each.regression), strict=True)
            if test and test.flagged and each.model == f"m{candidate}"
        ),
        *(("pooling-flatters", each.column) for each in scan.pooling if each.flagged),
        *(("group-disparity", each.column) for each in gaps if each.flagged and each.metric != "base_rate"),
        *(("worsens-over-time", along.column) for each in along.courses if each.flagged),
        *(("labels-incomplete", along.column) for each in along.periods if each.incomplete),
    }


def main(reports=200, word=""):
    for seed, setting in enumerate((*NULLS, *PLANTED)):
        if not re.search(word, setting.name):
            continue
        random = np.random.default_rng(seed)
        raised = [report(random, setting) for _ in range(int(reports))]
        codes = Counter(code for each in raised for code in {code for code, _ in each})
        share = np.mean([SOUGHT[setting.planted] in each if setting.planted else bool(each) for each in raised])
        print(f"{setting.name:48} {'found' if setting.planted else 'false'} {share:6.1%}  {dict(codes)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
