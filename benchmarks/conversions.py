"""Whether the conversions on raw buffers in table/cells.py save a tenth of a whole run, in CPU-seconds.

    python benchmarks/conversions.py

They spare a run the import of pandas, which pyarrow's own conversions bring about.
"""

import os
import resource
import subprocess
import sys
import tempfile
from statistics import median

import tables

_IMPORTS = "import pyarrow as pa; from reportgen.table import cells\n"
_BY_PYARROW = """
cells.to_arrow = pa.array
cells.to_numpy = lambda own: (own.fill_null(False) if own.type == pa.bool_() else own).to_numpy(zero_copy_only=False)
"""
_BUILD = "from reportgen.cli.main import main; main()"


def cpu_seconds(script, path):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", _IMPORTS + script, "build", path, "-o", "report.html", "--quiet"], check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    for rows, repeats in ((10_000, 21), (1_000_000, 9), (10_000_000, 3)):
        path = tables.binary(rows)
        runs = [(cpu_seconds(_BUILD, path), cpu_seconds(_BY_PYARROW + _BUILD, path)) for _ in range(repeats)]
        ours, theirs = map(median, zip(*runs, strict=True))
        saved = median(1 - own / other for own, other in runs)  # within pairs, since a machine's speed drifts
        print(f"{rows:,} rows: {ours:.2f} s; with pyarrow's conversions {theirs:.2f} s; {saved:.0%} saved")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
