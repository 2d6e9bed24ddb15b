"""Random tables under random options, for as long as is given.

    python -m benchmarks.combinations [--seconds N] [--first SEED] [--seed SEED]...

Prints the first case of each kind of fault, and exits with 1 if there is any. tests/combinations has the checks.
"""

import argparse
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from itertools import count
from pathlib import Path

import dask
from distributed import LocalCluster

from tests.combinations.cases import case_of
from tests.combinations.trials import Trial

PAGE_EVERY, DASK_EVERY, HISTORY_EVERY = 12, 15, 8


def faults_of(case, address, folder, tally, thorough):
    trial = Trial(case)
    tally["cases"] += 1
    tally["cases refused"] += not trial.result
    try:
        if not trial.result:
            yield from trial.refusal()
            return
        yield from trial.words()
        yield from trial.advice_holds()
        yield from trial.each_option_counts(99 if thorough else 1)
        if thorough or case.seed % 2:
            yield from trial.row_order()
        if thorough or case.seed % 4 == 0:
            yield from trial.batches()
        if thorough or case.seed % 5 == 1:
            yield from trial.rows_read_back(folder)
            (folder / "rows.parquet").unlink(missing_ok=True)
        if (thorough or case.seed % 5 == 2) and case.seed % DASK_EVERY:
            yield from trial.without_labels(folder)
        if case.seed % DASK_EVERY == 0:
            tally["on Dask"] += 1
            yield from trial.dask(address, folder)
        if case.seed % HISTORY_EVERY == 0:
            tally["with a history"] += 1
            yield from trial.history(folder / "history")
        elif thorough or case.seed % 3 == 0:
            yield from trial.a_fall(folder)
        if case.seed % PAGE_EVERY == 0:
            tally["in HTML"] += 1
            yield from trial.page()
    finally:
        tally["runs"] += trial.runs
        tally["runs refused"] += len(trial.refusals)
        if not trial.result:
            print(f"refused {case.seed}: {trial.refusals[0]!r}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--seed", type=int, nargs="+", help="try only these, and every option of each")
    given = parser.parse_args()
    end, tally, kinds = time.monotonic() + given.seconds, Counter(), Counter()
    dask.config.set({"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"})
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        warnings.simplefilter("error")
        for seed in given.seed or count(given.first):
            if time.monotonic() > end:
                break
            case, faults = case_of(seed), []
            with tempfile.TemporaryDirectory() as folder:
                try:
                    faults.extend(faults_of(case, cluster.scheduler_address, Path(folder), tally, bool(given.seed)))
                except Exception as error:
                    place = traceback.extract_tb(error.__traceback__)[-1]
                    faults.append(f"crash in {place.name}: {error!r}, \n{traceback.format_exc(-4)}")
            for kind, fault in {each.split(", ")[0][:70]: each for each in faults}.items():
                kinds[kind] += 1
                if given.seed or kinds[kind] == 1:
                    print(f"{fault}\n    {case}", flush=True)
    print(dict(tally), *(f"{times:5} {kind}" for kind, times in kinds.most_common()), sep="\n")
    return bool(kinds)


if __name__ == "__main__":
    sys.exit(main())
