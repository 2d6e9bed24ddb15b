"""Alarms against earlier runs, on tables of 20 columns.

    python benchmarks/monitoring.py [quiet] [broken] [mix]

A quiet night is drawn like the ones before it. Each night's volume varies by a tenth, and a weekend has 40% of it.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from simulated import sigmoid

import reportgen

ALARMS = {"feature-drift", "score-drift", "volume-shift"}
BREAKS = {
    "blank": ("normal_0", lambda column: np.nan),
    "stuck at the median": ("normal_0", lambda column: 0.0),
    "stuck at -1": ("amount_0", lambda column: -1.0),
    "stuck, of whole numbers": ("whole_0", lambda column: 40),
    "another unit": ("amount_0", lambda column: column * 100),
    "a new category": ("category_0", lambda column: "unknown"),
}


def night(random, rows, new=0.15, distances=(2.4, 1.0)):
    """The model is weaker for new customers."""
    is_new, truth = random.random(rows) < new, (random.random(rows) < 0.1).astype(int)
    scores = sigmoid(2 * (random.normal(size=rows) + np.where(is_new, *distances[::-1]) * (truth - 0.5)) - 2.2)
    table = {"y_true": truth, "y_score": scores, "segment": pd.Categorical.from_codes(is_new * 1, ["known", "new"])}
    for at in range(5):
        table[f"normal_{at}"] = random.normal(size=rows)
        table[f"amount_{at}"] = random.lognormal(3, 1, rows).round(2) * (random.random(rows) > 0.05 * at)
        table[f"whole_{at}"] = random.integers(18, 90, rows) if at % 2 == 0 else random.poisson(2, rows)
    for at, size in enumerate((3, 6, 12, 30)):
        codes = random.choice(size, rows, p=(shares := 1 / np.arange(1, size + 1)) / shares.sum())
        table[f"category_{at}"] = pd.Categorical.from_codes(codes, [f"kind {each}" for each in range(size)])
    return pd.DataFrame(table)


def codes(table, **options):
    return {each.code for each in reportgen.evaluate(table, **options).result.findings}


def quiet(random, folder):
    for rows, histories, nights in ((500, 8, 29), (5000, 4, 29), (50_000, 2, 22), (1_000_000, 1, 9)):
        alarms, raised = [], Counter()
        for history in range(histories):
            for day in range(nights):
                size = int(rows * random.normal(1, 0.1) * (0.4 if (day + history) % 7 > 4 else 1))
                found = codes(night(random, size), no_labels=True, history=folder / f"{rows}-{history}") & ALARMS
                alarms += [bool(found)] * (day > 0)
                raised.update(found)
        print(f"{rows:9,} rows: {np.mean(alarms):.1%} of {len(alarms)} quiet nights alarm {dict(raised)}", flush=True)


def saved(table, folder):
    return reportgen.evaluate(table).save(folder / "earlier.json")[0]


def broken(random, folder, draws=30):
    named = Counter()
    for _ in range(draws):
        earlier = saved(night(random, 5000), folder)
        for name, (column, value) in BREAKS.items():
            table = night(random, 5000).astype({"category_0": str})
            table[column] = table[column].mask(random.random(5000) < 0.04, value(table[column]))
            findings = reportgen.evaluate(table, no_labels=True, against=earlier).result.findings
            named[name] += any((each.code, each.column) == ("feature-drift", column) for each in findings)
    print(
        "named, broken on 4% of 5,000 rows:",
        {name: f"{found / draws:.0%}" for name, found in named.items()},
        flush=True,
    )


def mix(random, folder):
    causes = {"mix": {"new": 0.46}, "decay": {"distances": (2.0, 0.7)}, "both": {"new": 0.46, "distances": (2.0, 0.7)}}
    for rows, draws in ((2000, 60), (5000, 40), (50_000, 10)):
        right = {cause: [] for cause in causes}
        for _ in range(draws):
            earlier = saved(night(random, rows), folder)
            for cause, options in causes.items():
                found = codes(night(random, rows, **options), against=earlier)
                right[cause] += [("population-shift" in found) == (cause == "mix")] * ("metric-drop" in found)
        print(
            f"{rows:6,} rows, falls told rightly:",
            {cause: f"{sum(own)} of {len(own)}" for cause, own in right.items()},
            flush=True,
        )


if __name__ == "__main__":
    for study in (quiet, broken, mix):
        with tempfile.TemporaryDirectory() as scratch:
            if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
                study(np.random.default_rng(0), Path(scratch))
