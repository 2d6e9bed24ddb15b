"""Which columns may say that rows belong together. The sample proposes, and all rows decide (rows/clusters.py)."""

from collections.abc import Sequence

import pyarrow as pa

from reportgen.infer.columns import Column
from reportgen.infer.named import Named
from reportgen.infer.reading import Clustering, Design, Field
from reportgen.infer.request import Request
from reportgen.infer.slices import slicing_of
from reportgen.table import cells, names
from reportgen.table.names import cited_list

FEWEST_UNASKED = 20
MAX_CANDIDATES = 3  # each is hashed in every row
_NUMBERED = frozenset(["no", "nr", "nbr", "number", "key"])
_NO_UNIT = names.ROLES | names.RESAMPLING | frozenset(["model", "run", "seed", "split", "intent", "category"])


def clusterings_of(
    spare: Sequence[Column],
    row_id: Column | None,
    named: Named,
    labelled: Sequence[Column],
    design: Design,
    request: Request,
) -> tuple[tuple[Clustering, ...], list[str]]:
    """The candidates, and a note on codes that recur under a name that does not make them one.

    `labelled` are the truth and the predictions, of which a column may be the code.
    """
    if column := named.shared.get("cluster"):
        return (Clustering(column.field, _has_gap_words(column), named=True),), []
    if request.study.no_cluster:
        return (), []
    found = _proposed(spare, None if design.id_restarts else row_id, labelled)
    if design.repeats:
        # An example lies within any other cluster, which is then taken instead.
        others = tuple(each for each in found if each.field.column != design.repeats.example_column)
        within = tuple(each.field.column for each in others)
        return (Clustering(Field(design.repeats.example_column), False, named=True, within=within), *others), []
    if request.fits_models or design.models or any(each.field.column != (row_id and row_id.name) for each in found):
        return found, []
    codes = [c for c in spare[:200] if c not in named.slices and not c.role and _holds_recurring_codes(c)]
    listed = cited_list((c.name for c in codes if not any(map(c.is_recoding_of, labelled))), 3)
    return found, [f"The intervals do not allow for the codes in {listed}, which recur (--cluster)."] * bool(listed)


def _proposed(spare: Sequence[Column], row_id: Column | None, labelled: Sequence[Column]) -> tuple[Clustering, ...]:
    """The likeliest first."""
    found = [
        column
        for column in spare
        if _identifies_something(column) and not any(column.is_recoding_of(other) for other in labelled)
    ]
    found += [row_id] if row_id else []  # it may recur past the sample
    if len(found) > 1:
        found.sort(
            key=lambda c: (
                not _recurs(c),
                not names.is_unit(c.header),
                len(c.counts) < FEWEST_UNASKED,
                len(c.counts),
                c.name,
            )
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


def _identifies_something(column: Column) -> bool:
    if column.role or column.sample.type.num_fields:
        return False
    if names.is_unit(column.header) or (names.is_some_id(column.header) and not column.has(_NO_UNIT)):
        return not column.is_fractional
    if column.has(_NO_UNIT):
        return False
    if names.is_short_for_unit(column.header):
        return not column.is_fractional and _recurs(column)
    # 'card_number' is an id, and 'visit_number' a count.
    return not _NUMBERED.isdisjoint(column.words[1:][-1:]) and _holds_recurring_codes(column)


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
    return len(column.sample.unique()) < len(column.sample) and max(column.counts.values(), default=0) > 1


def _is_within(column: Column, other: Column) -> bool:
    """As patients are within hospitals, give or take a few who moved."""
    return column.pairs_with(other) <= 1.05 * len(column.labels.values)


def _has_gap_words(column: Column) -> bool:
    """Beside 'P017', 'NA' is a missing id. Beside 'EU' it is a place."""
    return not cells.is_text(column.sample) or bool(cells.matches(column.sample, "[0-9]").sum() > column.filled / 2)
