"""What a column's sample shows, worked out only when a rule asks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa

from reportgen.infer.reading import Field
from reportgen.table import cells, names, vectors
from reportgen.table.labels import PADDING, are_boolean, class_name, gaps_are_missing, is_padded, respelling
from reportgen.table.table import Table

# How far rounding may carry a probability outside 0..1.
ROUNDING = 1e-3
_RECORD = re.compile(r"\s*[\[{]", re.ASCII)
_CLASS_LISTS = frozenset(["labels", "classes", "names", "categories", "indices"])


@dataclass(frozen=True)
class Declared:
    """What the producer of a table says of one of its columns."""

    producer: str
    role: str
    subject: str  # the target or the model that its header names
    class_span: tuple[int, int] | None  # where its header names a class
    code: str | None = None  # how its cells spell a class


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # unique in the table
    header: str  # as its file has it
    origin: str | None  # the joined file's model name
    order: int
    sample: pa.Array
    among_commas: bool  # some column of the table has decimal commas
    relabel: dict[str, str]
    key_column: "Column | None" = None  # lists, in each row, the classes of this column's scores
    declared: Declared | None = None
    one_hot: int = 0  # the length of the vectors that its cells were, before each became its class

    @property
    def role(self) -> str | None:
        return self.declared.role if self.declared else None

    @property
    def is_declared_output(self) -> bool:
        return self.role in ("prediction", "score", "last class score", "confidence", "logit")

    @cached_property
    def own(self) -> tuple[str, ...]:
        return own_words(self.declared.subject if self.declared else self.header)

    @property
    def words(self) -> tuple[str, ...]:
        return names.words(self.header)

    @property
    def folded(self) -> str:
        return names.folded(self.header)

    def has(self, vocabulary: frozenset[str]) -> bool:
        return names.has(self.header, vocabulary)

    @cached_property
    def field(self) -> Field:
        if self.one_hot:
            return Field(self.name, one_hot=self.one_hot)
        if cells.has_decimal_commas(self.sample):
            return Field(self.name, decimal_comma=True)
        # Where its only marks are those of '1,250' or '1.000', the other columns decide.
        if self.among_commas and cells.is_text(self.sample):
            marked = cells.matches(self.sample, "[.,]")
            unclear = cells.matches(self.sample, rf"^\s*{cells.TWO_READINGS.pattern}\s*$")
            return Field(self.name, bool(unclear.any() and (marked == unclear).all()))
        return Field(self.name)

    @cached_property
    def numbers(self) -> np.ndarray:
        if self.sample.type.num_fields or pa.types.is_temporal(self.sample.type):
            return np.full(len(self.sample), np.nan)
        return cells.numbers(self.sample, self.field.decimal_comma)

    @cached_property
    def finite(self) -> np.ndarray:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def _written(self) -> cells.Coded[str]:
        return cells.coded(self.sample, class_name)

    @cached_property
    def labels(self) -> cells.Coded[str]:
        return cells.Coded(self._written.codes, [self.relabel.get(label, label) for label in self._written.values])

    @cached_property
    def counts(self) -> dict[str, float]:
        """Rows by value, without the missing ones."""
        totals = self.labels.totals()
        if PADDING in totals and is_padded(totals):
            del totals[PADDING]
        missing = cells.is_gap if gaps_are_missing(totals) else "".__eq__
        return {label: rows for label, rows in totals.items() if not missing(label)}

    @cached_property
    def spellings(self) -> set[str]:
        """Those values as they are written, before --relabel."""
        return {label for label in self._written.values if self.relabel.get(label, label) in self.counts}

    @cached_property
    def filled(self) -> int:
        if len(self.finite) == len(self.sample) or pa.types.is_floating(self.sample.type):
            return len(self.finite)
        return int(sum(rows for label, rows in self.counts.items() if not cells.is_gap(label)))

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers. The other cells are reported once the column has a role."""
        return len(self.finite) > self.filled / 2

    @cached_property
    def is_fractional(self) -> bool:
        return self.is_numeric and bool((self.finite != np.round(self.finite)).any())

    @cached_property
    def is_within_unit(self) -> bool:
        return self.is_numeric and bool((np.abs(self.finite - 0.5) <= 0.5 + ROUNDING).mean() >= 0.98)

    @property
    def is_probability(self) -> bool:
        return self.is_within_unit and self.is_fractional

    @cached_property
    def is_continuous(self) -> bool:
        """Half-star ratings and codes such as 250.1 are fractional, but classes."""
        if not self.is_fractional:
            return False
        distinct = len(np.unique(self.finite))
        return distinct > len(self.finite) / 2 or (distinct > 20 and distinct > len(self.finite) / 20)

    @property
    def may_hold_records(self) -> bool:
        """A quick look at the first cells, to spare a wide table the parsing of every column."""
        first = self.sample[:20].to_pylist() if cells.is_text(self.sample) else []
        return bool(self.sample.type.num_fields) or any(map(_RECORD.match, filter(None, first)))

    @property
    def _listed(self) -> pa.Array | None:
        return self.key_column.sample if self.key_column else None

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return vectors.keys(self.sample[:200], self._listed)

    @cached_property
    def vector_length(self) -> int:
        return len(self.keys) or vectors.length(self.sample[:200])

    @cached_property
    def matrix(self) -> np.ndarray:
        if self.keys:
            return vectors.by_name(self.sample, self._listed, self.keys)
        return vectors.by_position(self.sample, self.vector_length)

    def elements(self) -> tuple[Field, ...]:
        key_column = self.key_column.name if self.key_column else None
        whole = replace(self.field, length=self.vector_length, keys=self.keys, key_column=key_column)
        return tuple(replace(whole, element=at) for at in range(self.vector_length))

    def has_values_of(self, other: "Column") -> bool:
        return self.counts.keys() == other.counts.keys()

    def shares_classes(self, other: "Column") -> bool:
        """Whether most rows of one of the two hold values that the other has too."""
        respelled = respelling(other.counts, [self.counts])
        common = {label for label in self.counts if respelled.get(label, label) in other.counts}
        own = sum(self.counts[label] for label in common)
        return bool(common) and (own > self.filled / 2 or len(common) > len(other.counts) / 2)

    def holds_classes_of(self, truth: "Column") -> bool:
        """As predictions would. A language model's answers vary in letter case, and some are no class at all."""
        if self.is_fractional and not truth.is_fractional:
            return False
        is_held = self.shares_classes(truth) and len(self.counts) <= 2 * len(truth.counts)
        if not is_held and truth.has_distinctive_classes and not self.is_numeric:
            classes = set(map(names.folded, truth.counts))
            held = sum(rows for cell, rows in self.counts.items() if names.folded(cell[:200]) in classes)
            is_held = held > self.filled / 2
        return is_held and not self.equals(truth)

    def is_recoding_of(self, other: "Column") -> bool:
        """Such as a class's number and its name."""
        alike = self.pairs_with(other) == len(self.labels.values) == len(other.labels.values)
        return alike and (self.equals(other) or not self.counts.keys() & other.counts.keys())

    def pairs_with(self, other: "Column") -> int:
        """How many different pairs of values the two have."""
        return len(np.unique(self.labels.codes.astype(np.int64) << 32 | other.labels.codes))

    def matches(self, other: "Column") -> np.ndarray:
        return self.labels.lookup(str, object) == other.labels.lookup(str, object)

    @property
    def has_distinctive_classes(self) -> bool:
        """Unlike numbers and yes/no, which any feature may hold."""
        return not (self.is_numeric or are_boolean(self.counts))

    def equals(self, other: "Column") -> bool:
        return bool(self.matches(other).all())

    @property
    def comes_in_blocks(self) -> bool:
        """As appended tables do. A feature's values are mixed."""
        codes = self.labels.codes
        by_chance = len(codes) * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum())
        return bool(np.count_nonzero(codes[1:] != codes[:-1]) <= max(len(self.labels.values) - 1, by_chance / 4))


def profile(table: Table, sample: pa.Table, relabel: dict[str, str]) -> list[Column]:
    found, arrays = [], [cells.plain(column) for column in sample.columns]
    among_commas = any(cells.has_decimal_commas(array[:1000]) for array in arrays[:100])
    for order, name in enumerate(table.columns):
        header, origin = table.joined.get(name, (name, None))
        found.append(Column(name, header, origin, order, arrays[order], among_commas, relabel))
    return _with_key_columns(found)


def _with_key_columns(columns: list[Column]) -> list[Column]:
    """A list of classes beside a list of scores, often sorted by score in each row, is part of those scores."""
    lists = [column for column in columns if column.has(_CLASS_LISTS)][:5]
    scores = [column for column in columns if column.has(names.SCORE)][:20] if lists else []
    for score, listed in product(scores, lists):
        keyed = replace(score, key_column=listed)
        # A truth such as [1, 0] would pass for a list of two classes.
        is_flags = listed.vector_length == 2 and np.isin(listed.matrix, (0, 1)).all()
        if score is not listed and not is_flags and score.vector_length == len(keyed.keys) > 0:
            columns = [keyed if column is score else column for column in columns if column is not listed]
    return columns


def named(typed: str, columns: Sequence[Column], option: str, where: str) -> Column:
    name = names.find(typed, [column.name for column in columns], option, where)
    return next(column for column in columns if column.name == name)


def as_pattern(typed: str, columns: Sequence[Column]) -> str:
    """'score' also stands for 'score[cat]' and 'score[dog]'."""
    is_family = not selected(typed, columns) and any(column.header.startswith(f"{typed}[") for column in columns)
    return f"{typed}[*]" if is_family else typed


def selected(typed: str, columns: Sequence[Column]) -> list[Column]:
    """The columns of that header, in any of the files; or else those that fit a pattern with '*'."""
    if "*" in typed and all(typed not in (column.name, column.header) for column in columns):
        pattern = re.compile(".*".join(map(re.escape, typed.strip().split("*"))), re.IGNORECASE)
        return [column for column in columns if pattern.fullmatch(column.header) or pattern.fullmatch(column.name)]
    spellings = set(names.matching(typed, {text for column in columns for text in (column.header, column.name)}))
    return [column for column in columns if column.header in spellings or column.name in spellings]


def own_words(text: str, truth: Collection[str] = ()) -> tuple[str, ...]:
    """The words that tell one model's columns from another's: 'xgb' in 'xgb_churn_prob'."""
    common = (names.ROLES, names.FAINT_PREDICTION, names.FILLER, truth)
    return tuple(word for word in names.words(text) if not any(word in vocabulary for vocabulary in common))


def sums_to_one(matrix: np.ndarray) -> bool:
    """Or to 100, in nearly every row and give or take rounding."""
    sums = matrix.sum(axis=1, where=np.isfinite(matrix))[np.isfinite(matrix).all(axis=1)]
    slack = min(0.1, 0.005 * matrix.shape[1]) + 1e-9
    return len(sums) > 0 and any((np.abs(sums / whole - 1) <= slack).mean() > 0.95 for whole in (1, 100))


def combinations(columns: Sequence[Column]) -> int:
    """How many different ones the sample has of these columns' values."""
    return len(np.unique(np.column_stack([column.labels.codes for column in columns]), axis=0))


def side_by_side(columns: Sequence[Column]) -> np.ndarray:
    return np.column_stack([column.numbers for column in columns])


def one_hot_classes(column: pa.Array, length: int) -> pa.Array:
    """The place of each vector's only 1, and null where there is no such place."""
    flags = vectors.by_position(column, length)
    is_one_hot = ((flags == 1).sum(axis=1) == 1) & ((flags == 0).sum(axis=1) == length - 1)
    return pa.array(np.nan_to_num(flags).argmax(axis=1), mask=~is_one_hot)
