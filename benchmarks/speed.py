"""Whole-process time and peak memory, as ratios within this run.

    python benchmarks/speed.py [--study plain] [--folder DIR] [--peers PYTHON]

The data takes 4 GB in a temporary folder, or in --folder to keep it. --peers is a Python with Evidently, skore
and, for Evidently's sake, pandas 2.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

REPORTGEN = [sys.executable, "-m", "reportgen"]
PLAIN = Path(__file__).with_name("plain.py").resolve()
MILLION = 1_000_000
PEER_LIMIT = 200


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def measure(command, repeats=3):
    """The quickest of a few runs. A run of over ten seconds is not repeated."""
    costs = []
    while len(costs) < repeats and not any(cost.seconds > 10 for cost in costs):
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 1e6))
    return min(costs, key=lambda cost: cost.seconds)


def build(*arguments):
    return measure([*REPORTGEN, "build", *arguments, "-o", "report.html", "--quiet"])


def data(kind, *sizes):
    """Made in another process, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(make, kind, *sizes).result()


def make(kind, *sizes):
    import tables

    return getattr(tables, kind)(*sizes)


def against_plain(arguments):
    for rows, target in [(10_000, 2), (MILLION, 3), (10 * MILLION, 12)]:
        source = data("binary", rows)
        # In turns, since a shared machine's speed drifts from minute to minute.
        commands = (
            [*REPORTGEN, "build", source, "-o", "report.html"],
            [sys.executable, PLAIN, "plain", source, "plain.png"],
        )
        turns = [[measure(command, 1) for command in commands] for _ in range(5 if rows <= MILLION else 3)]
        ours, theirs = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*turns, strict=True))
        print(f"{rows:,} rows: {ours}; plain script {theirs}; {theirs.seconds / ours.seconds:.1f}× (target {target}×)")
        for peer in ("evidently", "skore") if arguments.peers else ():
            try:
                print(
                    f"    {peer}:",
                    measure(["timeout", str(PEER_LIMIT), arguments.peers, PLAIN, peer, source, "peer.html"], 1),
                )
            except subprocess.CalledProcessError as error:
                print(f"    {peer}:", f"over {PEER_LIMIT} s" if error.returncode == 124 else error)


def fixed_costs(_):
    source = data("binary", 10_000)
    html = build(source)
    for words in (["--help"], ["build", "--help"]):
        print(f"{' '.join(words)}: {measure([*REPORTGEN, *words]).seconds:.2f} s (target 0.4 s)")
    print(f"a PDF adds {build(source, '-o', 'report.pdf').seconds - html.seconds:.2f} s (target 2.5 s)")
    print(f"a million rows take {build(data('binary', MILLION)).seconds / html.seconds:.2f}× ten thousand (target 2×)")
    print(f"their HTML has {Path('report.html').stat().st_size / 1000:.0f} KB (target 500 KB)")
    print(
        f"a year of history adds {build(source, '--history', data('year')).seconds - html.seconds:.2f} s (target 1 s)"
    )


def two_models(_):
    source, columns = data("contest", 10 * MILLION), ("region", "channel", "plan", "age", "tenure")
    one = build(source, "--score", "score_old", "--no-slices")
    for title, flags in [("scanned", []), ("named", [word for name in columns for word in ("--slice", name)])]:
        both = build(source, *flags)
        print(
            f"two models, five columns {title}: {both}; one model {one}; {both.seconds / one.seconds:.1f}× (target 5×)"
        )


def five_models(_):
    without, scanned = (build(data("five_models", 50_000), *flags) for flags in (["--no-slices"], []))
    ratio = scanned.seconds / without.seconds
    print(f"five models, ten columns of 30 values: {scanned}; none {without}; {ratio:.1f}× (target 3×)")


def rules(_):
    source, costs = data("payments", 10 * MILLION), ["--cost-fp", "8", "--cost-fn", "amount", "--no-slices"]
    plain, costed = build(source, "--no-slices"), build(source, *costs[:3], "60", "--no-slices")
    for title, flags, without in [
        ("--min-accuracy", ["--no-slices", "--min-accuracy", "0.97"], plain),
        ("a band within a budget", [*costs[:3], "60", "--no-slices", "--cost-review", "1", "--budget", "5%"], costed),
        ("a column of costs, with its rule", costs, costed),
        ("that within a budget", [*costs, "--threshold", "expected_cost", "--budget", "2%"], costed),
    ]:
        own = build(source, *flags)
        print(f"{title}: {own}; without {without}; {own.seconds / without.seconds:.2f}× (target 1.5×)")


def rows(_):
    plain, both = (build(data("binary", 10 * MILLION), *flags) for flags in ([], ["-o", "rows.parquet"]))
    print(f"with the rows: {both}; without {plain}; {both.seconds / plain.seconds:.2f}× (targets 2×, 1 GB)")


def profile(_):
    with ProcessPoolExecutor(1) as pool:
        for rows in (5000, MILLION):
            share, size = pool.submit(profile_cost, rows).result()
            print(f"{rows:,} rows: the profile adds {share:.0%} and {size / 1000:.0f} KB (targets 20%, 50 KB)")


def profile_cost(rows):
    """Within the library, so that no import dilutes it."""
    import json
    from unittest.mock import patch

    import numpy as np
    from monitoring import night

    import reportgen

    table = night(np.random.default_rng(0), rows)
    earlier = reportgen.evaluate(table).save("earlier.json")[0]

    def seconds():
        return min(timeit.repeat(lambda: reportgen.evaluate(table), number=1, repeat=3))

    own = seconds()
    with patch("reportgen.api.monitoring.profile_of", return_value=(None, [])):
        without = seconds()
    stored = reportgen.evaluate(table, against=earlier).to_dict()
    return own / without - 1, len(
        json.dumps([stored[key] for key in ("profile", "drift", "output_drift")], separators=",:")
    )


def memory(_):
    small, large = build(data("binary", 10 * MILLION)), build(data("binary", 100 * MILLION))
    print(f"100 million rows: {large} (target 1 GB); {large.seconds / small.seconds:.1f}× the time of ten million")


def clusters(_):
    source = data("clustered", 10 * MILLION, MILLION)
    plain, both = (build(source, "--no-slices", *flags) for flags in (["--no-cluster"], ["--cluster", "user_id"]))
    print(f"a million clusters: {both}; without {plain}; {both.seconds / plain.seconds:.1f}× (targets 2×, 1 GB)")


def dask(_):
    source = data("parts", 20, MILLION)
    alone, spread = build(source), build(source, "--scheduler", "local")
    print(f"20 million rows in 20 parts: {alone.seconds:.1f} s in one process, {spread.seconds:.1f} s on local Dask")


def classes(_):
    source = data("classes", 50_000, 1000)
    cost, size = build(source), Path("report.html").stat().st_size
    print(f"50,000 rows × 1,000 classes: {cost}, HTML {size / 1e6:.2f} MB (targets 20 s, 2 GB, 1.5 MB)")


def fitting(_):
    print(f"iris: {build('iris')} (target 10 s); adjectives: {build('adjectives')} (target 60 s)")


STUDIES = {
    each.__name__.removeprefix("against_"): each
    for each in (
        against_plain,
        fixed_costs,
        two_models,
        five_models,
        rules,
        rows,
        profile,
        memory,
        clusters,
        dask,
        classes,
        fitting,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", choices=STUDIES, action="append")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(arguments.folder or scratch)
        for name in arguments.study or STUDIES:
            STUDIES[name](arguments)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
