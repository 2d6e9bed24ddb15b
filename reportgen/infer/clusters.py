"""Which columns may say that rows belong together. The sample proposes, and all rows decide (rows/clusters.py)."""

import re
from collections.abc import Sequence

import pyarrow as pa

from reportgen.infer.columns import Column
from reportgen.infer.doubts import combinations
from reportgen.infer.record import Clustering
from reportgen.infer.slices import slicing_of
from reportgen.table import cells, names

FEWEST_UNASKED = 20
MAX_CANDIDATES = 3  # each is hashed in every row
# What a test set has several rows of.
_UNITS = """
    patient subject participant person user customer client member account household family student respondent
    speaker author writer driver animal device session conversation dialogue document doc article prompt question query
    video recording slide mrn usubjid subjid borrower obligor cardholder
"""
_UNIT_NAMES = frozenset(
    unit + suffix
    for unit in _UNITS.split()
    for suffix in ("", "id", "uuid", "name", "no", "nr", "num", "number", "key", "code", "hash", "idx")
)
# As people shorten them, or run them together: 'subj', 'cust_no', 'patientunitstayid', 'pid'.
_SHORT_NAME = re.compile(
    f"(subj|cust|pat|pt|acct|case)(id|no|nr|nbr|num|number)?|({'|'.join(_UNITS.split())})[a-z]*id|[cegpqrs]id"
)
_NUMBERED = frozenset(["no", "nr", "nbr", "number", "key"])
_NO_UNIT = names.ROLES | names.RESAMPLING | frozenset(["model", "run", "seed", "split", "intent", "category"])


def named_clustering(column: Column) -> tuple[Clustering, ...]:
    return (Clustering(column.field, _has_gap_words(column), named=True),)


def proposed_clusterings(
    spare: Sequence[Column], row_id: Column | None, labelled: Sequence[Column]
) -> tuple[Clustering, ...]:
    """The likeliest first. `labelled` are the truth and the predictions, of which a column may be the code."""
    found = [
        column
        for column in spare
        if _identifies_something(column) and not any(column.is_recoding_of(other) for other in labelled)
    ]
    found += [row_id] if row_id and _recurs(row_id) else []
    found.sort(
        key=lambda c: (not _recurs(c), not _names_a_unit(c), len(c.counts) < FEWEST_UNASKED, len(c.counts), c.name)
    )
    found = found[:MAX_CANDIDATES]
    return tuple(
        Clustering(
            column.field,
            _has_gap_words(column),
            within=tuple(other.name for other in found if other is not column and _is_within(column, other)),
        )
        for column in found
    )


def _names_a_unit(column: Column) -> bool:
    return column.folded in _UNIT_NAMES


def _identifies_something(column: Column) -> bool:
    if column.role or column.sample.type.num_fields:
        return False
    if _names_a_unit(column) or (names.is_some_id(column.header) and not column.has(_NO_UNIT)):
        return not column.is_fractional
    if column.has(_NO_UNIT):
        return False
    if _SHORT_NAME.fullmatch(column.folded) or column.words[-1:] == ("uid",):
        return not column.is_fractional and _recurs(column)
    # 'card_number' is an id, and 'visit_number' a count.
    return not _NUMBERED.isdisjoint(column.words[1:][-1:]) and _holds_recurring_codes(column)


def recurring_codes(spare: Sequence[Column], blocks: Sequence[Column], labelled: Sequence[Column]) -> tuple[str, ...]:
    """The columns that may be clusters by their values alone. `blocks` are those over which any row recurs."""
    found = [column for column in spare[:200] if not column.role and _holds_recurring_codes(column)]
    return tuple(
        column.name
        for column in found
        if combinations([column, *blocks]) < 0.7 * len(column.sample)
        and not any(column.is_recoding_of(other) for other in labelled)
    )


def _holds_recurring_codes(column: Column) -> bool:
    """Such as 'A1043' or 10432, but no years, dates or round amounts."""
    sample = column.sample
    if not (cells.is_text(sample) or pa.types.is_integer(sample.type)):
        return False
    if cells.matches(cells.id_text(sample[:200]), r"^([0-9]{4,}|[\w+/=-]*[A-Za-z][\w+/=-]*|)$").mean() < 0.95:
        return False
    values = sample.unique()
    if not FEWEST_UNASKED <= len(values) <= len(sample) / 2 or slicing_of(column, named=False).kind == "date":
        return False
    if not column.is_numeric:
        return bool(cells.matches(values, "[0-9]").mean() > 0.9)
    numbers = column.finite
    return bool((numbers % 10 > 0).mean() > 0.7 and not ((numbers > 1800) & (numbers < 2100)).all())


def _recurs(column: Column) -> bool:
    return max(column.counts.values(), default=0) > 1


def _is_within(column: Column, other: Column) -> bool:
    """As patients are within hospitals, give or take a few who moved."""
    return column.pairs_with(other) <= 1.05 * len(column.labels.values)


def _has_gap_words(column: Column) -> bool:
    """Beside 'P017', 'NA' is a missing id. Beside 'EU' it is a place."""
    return not cells.is_text(column.sample) or bool(cells.matches(column.sample, "[0-9]").sum() > column.filled / 2)
