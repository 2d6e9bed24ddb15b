"""Whether the conversions in data/cells.py and the hash in rows/ids.py beat the library calls that they replace.

python benchmarks/conversions.py
"""

import subprocess
import sys
import time
import timeit

import numpy as np
import pyarrow as pa
from pandas.util import hash_array

from reportgen.rows.ids import Ids, id_hashes

_CONVERSION = """
import time, numpy as np, pyarrow as pa
from reportgen.table.cells import to_arrow, to_numpy
started = time.process_time()
{}
print(time.process_time() - started)
"""


def first_conversion(statement):
    """In a new process, since the cost is an import."""
    command = [sys.executable, "-c", _CONVERSION.format(statement)]
    return min(float(subprocess.check_output(command)) for _ in range(3))


def quickest(function):
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=3))


def main():
    ours, theirs = map(first_conversion, ["to_numpy(to_arrow(np.arange(9)))", "pa.array(np.arange(9)).to_numpy()"])
    print(f"the first conversion: {ours:.3f} s; by pyarrow, which imports pandas, {theirs:.3f} s")
    positions = np.arange(1_000_000)
    for title, pattern in [("short", "C{}"), ("UUID-sized", "{:036}")]:
        ids = pa.array(map(pattern.format, positions.tolist()))
        ours = quickest(lambda ids=ids: Ids.of(id_hashes(ids), positions))
        theirs = quickest(lambda ids=ids: hash_array(ids.to_numpy(zero_copy_only=False), categorize=False))
        print(f"a million {title} ids: {ours:.2f} s; by pandas {theirs:.2f} s; {theirs / ours:.1f}×")


if __name__ == "__main__":
    main()
