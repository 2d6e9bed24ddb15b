"""Which columns say that a row of one file belongs to a row of another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.table import names
from reportgen.table.cells import id_text, is_text, matches, numbers, plain, to_numpy
from reportgen.table.labels import are_boolean
from reportgen.table.names import cited
from reportgen.table.part import UNNAMED_INDEX, Chunk
from reportgen.table.sample import first_rows
from reportgen.table.table import Table

Pair = tuple[str, str]  # a column's names in the two files
_FOLDER, _EXTENSION = r"^.*[/\\]", r"\.[A-Za-z][A-Za-z0-9]{1,4}$"
_MOST_PARTS = 4


@dataclass(frozen=True)
class Key:
    pairs: tuple[Pair, ...]
    ours: pa.Array
    theirs: pa.Array

    @classmethod
    def of(cls, pair: Pair, left: Chunk, right: Chunk) -> "Key":
        """'test/7.jpg' is '7.jpg' and '7', but not 'train/7.jpg'."""
        written = both = [id_text(plain(chunk.cells[name])) for chunk, name in zip((left, right), pair, strict=True)]
        for part in (_FOLDER, _EXTENSION):
            have = [matches(ids[:100].drop_null(), part) for ids in both]
            if any(own.all() and not other.any() for own, other in (have, have[::-1])):
                both = [pc.replace_substring_regex(ids, part, "") for ids in both]
        key, bare = cls((pair,), *written), cls((pair,), *both)
        return bare if both is not written and not key.may_be_a_count and bare.shared > key.shared else key

    def __add__(self, other: "Key") -> "Key":
        comma = pa.scalar(", ", pa.large_string())
        ours, theirs = (
            pc.binary_join_element_wise(*both, comma, null_handling="replace")
            for both in ((self.ours, other.ours), (self.theirs, other.theirs))
        )
        return Key((*self.pairs, *other.pairs), ours, theirs)

    @cached_property
    def distinct(self) -> int:
        return pc.count_distinct(self.ours).as_py()

    @cached_property
    def shared(self) -> int:
        return pc.sum(pc.is_in(self.ours, self.theirs)).as_py()

    @property
    def may_be_a_count(self) -> bool:
        """One file's column just counts its rows, under another name than the other's, so they may agree by chance."""
        return not _is_alike(self) and (_counts_up(self.ours) or _counts_up(self.theirs))

    @property
    def is_shuffled(self) -> bool:
        return not self.ours.equals(self.theirs) and self.ours.sort().equals(self.theirs.sort())


def _counts_up(ids: pa.Array) -> bool:
    return bool((np.diff(numbers(ids[:3], False)) == 1).all() and (np.diff(numbers(ids, False)) == 1).all())


def candidates(main: Table, other: Table, id_option: str | None) -> list[Pair]:
    """Columns that might be the id, or part of it, the likeliest first."""
    if id_option:
        return [(_named_id(id_option, main), _named_id(id_option, other))]
    by_folded = {_folded(name): name for name in other.columns}
    shared = [name for name in main.columns if _folded(name) in by_folded]
    shared = [name for name in shared if names.is_some_id(name) or not names.has(name, names.ROLES)]
    shared.sort(key=lambda name: (not names.is_id(name), not names.is_some_id(name), names.is_row_number(name)))
    pairs = [(name, by_folded[_folded(name)]) for name in shared[:20]]
    # Under other names, such as 'image' and 'filename', an id is called so, comes early or is evident by its values.
    return list(dict.fromkeys([*pairs, *product(_id_like(main), _id_like(other))]))


def _folded(name: str) -> str:
    """pandas' unnamed index has one name in CSV and another in Parquet."""
    return names.folded("Unnamed: 0" if name == UNNAMED_INDEX else name)


def _named_id(typed: str, table: Table) -> str:
    alike = [name for name in table.columns if _folded(name) == _folded(typed)]
    return alike[0] if len(alike) == 1 else names.find(typed, table.columns, "--id", table.name)


def _id_like(table: Table) -> list[str]:
    free = [name for name in table.columns if not names.has(name, names.ROLES) and len(table.columns) > 1]
    called = dict.fromkeys([*filter(names.is_some_id, table.columns), *(n for n in table.columns[:2] if n in free)])
    sample = first_rows(table).cells
    unique = [name for name in free[:200] if name not in called and _tells_rows_apart(plain(sample[name]))]
    return [*list(called)[:3], *unique[:3]]


def _tells_rows_apart(column: pa.Array) -> bool:
    """Words, or numbers too far apart to be a rank or a count of the rows."""
    if not (is_text(column) or pa.types.is_integer(column.type)) or len(column.unique()) < max(3, 0.9 * len(column)):
        return False
    values = numbers(column, False)
    return bool(np.isnan(values).all() or ((values == values.round()).all() and np.ptp(values) > 10 * len(values)))


def find_key(pairs: Sequence[Pair], left: Chunk, right: Chunk, *, is_named: bool) -> Key | None:
    """None where nothing speaks against the rows' order."""
    keys = [Key.of(pair, left, right) for pair in pairs]
    if is_named:
        return keys[0]
    keys.sort(key=lambda key: key.may_be_a_count)
    alike = [key for key in keys if _is_alike(key) and not names.is_row_number(key.pairs[0][0])]
    key = next(filter(_is_evident, keys), None) or next(filter(_rules_out_row_order, alike), None)
    if key and key.distinct == len(key.ours):
        return key
    key = _compound(key, alike, len(right.cells.columns)) or key
    for each in keys if key is None else ():
        _refuse_respelled(each)
    return key


def _is_alike(key: Key) -> bool:
    return all(_folded(own) == _folded(theirs) for own, theirs in key.pairs)


def _is_evident(key: Key) -> bool:
    """A column that tells the rows apart, and either is called an id or holds the same values in both files."""
    ((own, theirs),), ours, others = key.pairs, key.ours, key.theirs
    if _is_alike(key) and (names.is_id(own) or (names.is_some_id(own) and key.distinct > len(ours) / 2)):
        return True
    # Two row numberings overlap even where they mean different things, and a fresh one means nothing.
    numberings = [ids for name, ids in ((own, ours), (theirs, others)) if names.is_row_number(name)]
    is_fresh = any(map(_counts_up, numberings))
    needed = len(ours) if numberings else min(len(ours), len(others)) / 2
    if (is_fresh and not _is_alike(key)) or key.distinct < max(3, 0.9 * len(ours)) or key.shared < needed:
        return False
    if is_fresh and len(ours) == len(others) and not ours.equals(others):
        raise ReportgenError(
            f"One file's index, {cited(own)}, is shuffled and the other's merely counts the rows. To match on "
            f"it, use --id {cited(own)}; to match by row order, write one file without its index."
        )
    return True


def _rules_out_row_order(key: Key) -> bool:
    """A shared column that is no key, but shows that the order is none either. Matching on it then says why."""
    ours, others = key.ours, key.theirs
    if ours.equals(others):
        return False
    is_respelled = key.distinct == len(ours) == len(others) > 20 and np.isnan(numbers(ours[:20], False)).all()
    is_odd = is_respelled or (key.distinct > 10 and key.is_shuffled)
    return names.is_some_id(key.pairs[0][0]) or (is_odd and to_numpy(pc.equal(ours, others)).mean() < 0.2)


def _compound(first: Key | None, alike: Sequence[Key], width: int) -> Key | None:
    """Such as a patient and a visit. A yes or no may be the truth in one file and a prediction in the other."""
    parts = [key for key in alike if key.distinct > 2 or not are_boolean(key.ours.drop_null().unique().to_pylist())]
    parts = [key for key in parts if key.shared >= len(key.ours) / 2]
    if not (key := first or next(iter(parts), None)):
        return None
    for part in parts:
        if key.distinct < len(key.ours) and (longer := key + part).distinct > key.distinct:
            key = longer
    if not 1 < len(key.pairs) <= min(_MOST_PARTS, width - 1) or key.distinct < len(key.ours):
        return None
    # Where the order may be right, only the very same rows overrule it.
    is_needed = first and not first.ours.equals(first.theirs) and key.shared >= min(len(key.ours), len(key.theirs)) / 2
    return key if is_needed or key.is_shuffled else None


def _refuse_respelled(key: Key) -> None:
    """Such as 'a/7.png' and 'b/7.jpg', or 'img_7' and '7', in another order."""
    if key.distinct < max(10, len(key.ours)) or any(map(names.is_row_number, key.pairs[0])):
        return
    both = key.ours, key.theirs
    are_words = [np.isnan(numbers(ids[:20], False)).all() for ids in both]
    if not (all(are_words) or (any(are_words) and names.is_some_id(key.pairs[0][are_words.index(False)]))):
        return
    stems = [pc.replace_substring_regex(ids, f"{_FOLDER}|{_EXTENSION}", "") for ids in both]
    digits = [pc.replace_substring_regex(ids, r"(^|[^0-9]+)0*([0-9])|[^0-9]+$", r"\2") for ids in stems]
    cores = (Key(key.pairs, *own) for own in (stems, digits))
    if any(core.distinct == len(core.ours) and core.is_shuffled for core in cores):
        own, theirs = key.pairs[0]
        raise ReportgenError(
            f"{cited(own)} and {cited(theirs)} seem to list the same examples in another order, but spell them "
            f"differently, as {cited(key.ours[0].as_py())} and {cited(key.theirs[0].as_py())} do. Spell them alike, "
            "or remove one of the columns to match by row order."
        )
