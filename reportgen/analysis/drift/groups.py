"""The groups in which a column is counted: those of the earlier runs, and what is new."""

from collections import Counter

import numpy as np
from msgspec.structs import replace

from reportgen.infer.slices import MAX_LISTED_NUMBERS
from reportgen.privacy import FEWEST_TO_NAME, is_personal
from reportgen.result.drift import ColumnProfile, Spike
from reportgen.rows.groups import MISSING, Grouping, NumberCounts, ValueCounts
from reportgen.rows.histogram import Histogram
from reportgen.rows.predictions import SliceColumn
from reportgen.table.labels import ordered

_CUTS = 0.01, *np.arange(1, 10) / 10, 0.99  # the deciles, and both tails
_COMMON = 0.01
_MOST_VALUES, _MOST_SPIKES = 50, 16


def empty_profile(name: str, seen: ValueCounts, earlier: ColumnProfile | None, *, named: bool = False) -> ColumnProfile:
    """Returns the groups, without their shares. One that is too small to judge is named only in a `named` column."""
    fewest, is_numeric = 1 if named else FEWEST_TO_NAME, isinstance(seen, NumberCounts)
    earlier = earlier if earlier and earlier.is_numeric == is_numeric else None
    if isinstance(seen, NumberCounts):
        return _of_numbers(name, seen.histogram, earlier, fewest)
    by_size = sorted((seen or Counter()).items(), key=lambda each: (-each[1], each[0]))
    common = [value for value, rows in by_size if value and rows >= fewest and (named or not is_personal([value]))]
    known = earlier.values if earlier else ()
    new = [value for value in common if value not in known][: max(_MOST_VALUES - len(known), 0)]
    return ColumnProfile(name, (), values=(*known, *ordered(new)))


def _of_numbers(name: str, seen: Histogram, earlier: ColumnProfile | None, fewest: int) -> ColumnProfile:
    is_few, lows, highs = len(seen.keys) <= MAX_LISTED_NUMBERS, seen.values, seen.ends
    if earlier:
        # The newest spike makes room, so that a value which is stuck tonight always gets a group.
        spikes = list(earlier.spikes[: _MOST_SPIKES - 1])
        dropped = {edge for each in earlier.spikes[_MOST_SPIKES - 1 :] for edge in (each.low, each.high)}
        edges = set(earlier.edges) - dropped
    else:
        spikes, edges = [], set(() if is_few else seen.edges(_CUTS))
    rows = seen.rows.copy()
    for spike in spikes:
        rows[(highs > spike.low) & (lows < spike.high)] = 0
    total = seen.rows.sum()
    for at in np.argsort(-rows, kind="stable")[: min(len(rows) if is_few else 1, _MOST_SPIKES - len(spikes))]:
        # A value of a column that has many is a spike only where it stands out.
        if rows[at] >= fewest and (
            is_few or rows[at] >= max(_COMMON * total, 2 * np.median(seen.rows), FEWEST_TO_NAME)
        ):
            spikes.append(Spike(_plainest(lows[at], highs[at]), float(lows[at]), float(highs[at])))
            rows[at] = 0
    edges |= {edge for each in spikes for edge in (each.low, each.high)}
    return ColumnProfile(
        name, (), True, tuple(sorted(edges)), tuple(spikes), round(float(rows.max(initial=0) / (total or 1)), 7)
    )


def _plainest(low: float, high: float) -> float:
    """Returns the number with the fewest digits from `low` up to, but without, `high`."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return 0.0 if low <= 0 < high else next((each for each in rounded if low <= each < high), float(low))


def grouping_of(profile: ColumnProfile) -> Grouping:
    """Its groups are in the order of the profile's shares."""
    size = len(profile.edges) + len(profile.values) + 1
    column = SliceColumn(profile.column, (*map(str, range(size)), MISSING), named=False)
    by_value = {} if profile.is_numeric else {"": size} | {name: at + 1 for at, name in enumerate(profile.values)}
    return Grouping(column, by_value, profile.edges)


def with_shares(profile: ColumnProfile, weights: np.ndarray) -> ColumnProfile:
    return replace(profile, shares=tuple((weights / weights.sum()).round(7).tolist()))
