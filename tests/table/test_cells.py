import numpy as np
import pyarrow as pa

from reportgen.table.cells import numbers


def test_a_number_with_two_readings_goes_by_its_columns_decimal_mark():
    """Whatever its digits and its sign look like."""
    cells = pa.array(["１．５８６", "−1.586", "−1,586", "０．５"])
    np.testing.assert_equal(numbers(cells, decimal_comma=False), [1.586, -1.586, np.nan, 0.5])
    np.testing.assert_equal(numbers(cells, decimal_comma=True), [np.nan, np.nan, -1.586, 0.5])
