"""Samples that --sample draws, once they are labelled.

    python benchmarks/sampling.py [DRAWS]

Each is drawn from 100,000 rows, whose own figures are the true values. The overconfident model's log odds are 1.6
times what they should be, so that its surest rows hide errors.
"""

import sys
from contextlib import ExitStack
from itertools import product

import numpy as np
import pandas as pd
from simulated import estimates, predictions, sigmoid

from reportgen.analysis.analyse import Questions
from reportgen.analysis.export.sample import draw
from reportgen.analysis.unlabelled import analyse_unlabelled
from reportgen.infer.request import Request
from reportgen.options import ColumnOptions, ReadingOptions, ScaleOptions
from reportgen.result.document import Provenance
from reportgen.rows.read import read
from reportgen.rows.source import open_table

POPULATION, DISTANCE = 100_000, 3.0  # an AUC of 0.98
NAMES = "precision", "recall", "accuracy"


def population(random, rate, stretch):
    truth = (random.random(POPULATION) < rate).astype(int)
    logits = DISTANCE * (random.normal(size=POPULATION) + DISTANCE * (truth - 0.5)) + np.log(rate / (1 - rate))
    return truth, sigmoid(stretch * logits)


def main(draws=100):
    random, columns = np.random.default_rng(0), ColumnOptions(no_labels=True)
    print("positives, model, labels: coverage of precision, recall and accuracy; plain labels for its error in recall")
    for rate, (model, stretch) in product((0.005, 0.01, 0.3), {"calibrated": 1, "overconfident": 1.6}.items()):
        truth, scores = population(random, rate, stretch)
        true = estimates(predictions(truth, scores), names=NAMES)
        with ExitStack() as cleanup:
            table = open_table([pd.DataFrame({"y_score": scores})], columns, ReadingOptions(), cleanup)
            dataset = read(table, Request(columns), ScaleOptions(), cleanup)
            analysis = analyse_unlabelled(dataset, Questions(), Provenance("", "", {}), None)
            for labels in (300, 1000, 3000):
                samples = (draw(dataset, analysis, labels, seed) for seed in range(int(draws)))
                found = [
                    estimates(
                        predictions(truth[each.positions], scores[each.positions], weight=each.weight),
                        names=(*NAMES, "roc_auc"),
                    )
                    for each in samples
                ]
                held = [
                    np.mean(
                        [e[name].low <= true[name].value <= e[name].high for e in found if e[name].value is not None]
                    )
                    for name in NAMES
                ]
                recall = true["recall"].value
                error = np.mean(
                    [(each["recall"].value - recall) ** 2 for each in found if each["recall"].value is not None]
                )
                plain = recall * (1 - recall) / (error * truth.mean())
                print(
                    f"{rate:6.1%} {model:14}{labels:5}"
                    + "".join(f"{each:8.1%}" for each in held)
                    + f"{plain / labels:7.1f}×",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
