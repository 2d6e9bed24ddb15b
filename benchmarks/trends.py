"""False declines along --time where months differ at random, and real ones that are found.

    python benchmarks/trends.py [REPORTS]

Each month has 2,000 rows, 20% positive. The classes lie 1.8 apart (an AUC of 0.90), give or take the month's luck.
"""

import sys
from dataclasses import replace

import numpy as np
from simulated import figures, predictions, sigmoid

from reportgen.analysis.groups.timeline import timeline
from reportgen.rows.predictions import Calendar

WATCHED = "roc_auc", "average_precision", "precision", "recall", "f1", "accuracy"
ROWS, DISTANCE = 2000, 1.8


def declines(random, distances):
    month = np.repeat(np.arange(len(distances)), ROWS)
    truth = (random.random(len(month)) < 0.2).astype(int)
    scores = sigmoid(DISTANCE * (random.normal(size=len(month)) + distances[month] * (truth - 0.5)) - 1.4).round(3)
    drawn = predictions(truth, scores, groups=[month])
    calendar = Calendar("month", ("", ""), (0,) * len(distances))
    column = replace(drawn.description.slice_columns[0], named=True, calendar=calendar)
    drawn = replace(drawn, description=replace(drawn.description, slice_columns=(column,)))
    return any(each.flagged for each in timeline(figures(drawn, names=WATCHED), 0, WATCHED).courses)


def main(reports=100):
    random = np.random.default_rng(0)
    print("months, luck: false alarms; found: a steady fall to an AUC of 0.76, a collapse to 0.64 in the last two")
    for months in (3, 4, 6, 12):
        falls = np.zeros(months), np.linspace(0, 0.8, months), 1.3 * (np.arange(months) >= months - 2)
        for luck in (0, 0.15, 0.3):
            shares = [
                np.mean([declines(random, random.normal(DISTANCE - fall, luck)) for _ in range(int(reports) // times)])
                for fall, times in zip(falls, (1, 4, 4), strict=True)
            ]
            print(f"{months:3}{luck:6}" + "".join(f"{share:8.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
