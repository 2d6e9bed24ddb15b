"""What the scan of pairs adds to that of five single columns, on two models, with a weak pair to be measured.

python benchmarks/pairs.py [ROWS]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def write(path, rows):
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    random = np.random.default_rng(0)
    truth = random.random(rows) < 0.1
    table = {
        name: random.integers(size, size=rows, dtype=np.int8)
        for name, size in (("region", 4), ("channel", 3), ("plan", 10))
    }
    table |= {"age": random.integers(18, 90, rows), "tenure": random.gamma(2, 12, rows).round(1)}
    distance = np.where((table["region"] == 0) & (table["plan"] == 0), 1, 2)
    for name in ("score_old", "score_new"):
        table[name] = (1 / (1 + np.exp(3 - random.normal(size=rows) - distance * truth))).round(6)
    parquet.write_table(pa.table({"y_true": truth, **table}), path)


def scan(path, with_pairs):
    import reportgen
    from reportgen.analysis.groups import screen

    screen._MOST_PAIRS *= with_pairs
    started = time.process_time()
    found = reportgen.evaluate(path).result.slice_scan
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return time.process_time() - started, gigabytes, found.pairs, found.found_pairs


def apart(function, *arguments):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scores.parquet"
        apart(write, path, int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
        runs = [apart(scan, path, with_pairs) for with_pairs in (False, True)]
    for seconds, gigabytes, tried, found in runs:
        print(f"{tried} pairs, measured {found}: {seconds:.1f} s of CPU, {gigabytes:.2f} GB")
    print(f"{runs[1][0] / runs[0][0]:.2f}× (target 2×, in 1.2 GB)")
