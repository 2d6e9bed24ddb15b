"""Which columns are watched for drift."""

from collections.abc import Mapping

import numpy as np

from reportgen.infer.columns import Column
from reportgen.infer.reading import Slicing
from reportgen.infer.slices import amount_field

_CALENDAR = frozenset(["date", "day", "weekday", "dow", "week", "weekend", "month", "quarter", "year", "time", "ts"])
_COUNTERS = frozenset(["batch", "run", "seq", "sequence", "counter", "index", "offset", "partition"])
_FILLERS = frozenset(["of", "is", "the", "name", "number", "no", "nr", "id", "at"])
_UNIX_TIMES = 1e9, 4e9  # in seconds: 2001 to 2096
_MANY = 200


def still_watched(
    earlier: Mapping[str, bool], found: Mapping[str, Slicing], by_name: Mapping[str, Column]
) -> dict[str, Slicing]:
    """A column that has gone blank or stuck is no longer worth scanning, which is just when it must be watched."""
    return {
        name: Slicing(amount_field(by_name[name]), "number" if is_numeric else "category", False, is_only_watched=True)
        for name, is_numeric in earlier.items()
        if name in by_name
        and not (name in found and (found[name].named or (found[name].kind == "number") == is_numeric))
    }


def advances(column: Column, slicing: Slicing) -> bool:
    """Whether it is a date or a counter: by its whole name, or by whole numbers that never recur or tell the time."""
    words = set(column.words) - _FILLERS
    if slicing.kind == "date" or (words and words <= _CALENDAR | _COUNTERS):
        return True
    values = column.finite
    if slicing.kind != "number" or slicing.is_only_watched or len(values) < _MANY:
        return False
    are_times = any(
        _UNIX_TIMES[0] < values.min() / unit and values.max() / unit < _UNIX_TIMES[1] for unit in (1, 1e3, 1e6, 1e9)
    )
    if are_times or column.is_fractional:
        return are_times
    ordered = np.sort(values)
    # Amounts in cents would meet by chance, if they lay as close together as a counter's values do.
    is_dense = bool(np.diff(ordered).all()) and np.median(np.diff(ordered)) * 10 < len(values)
    return bool(is_dense or ((values == ordered).all() and len(np.unique(values)) > len(values) / 10))
