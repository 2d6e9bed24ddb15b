"""Which column plays which role: small, comparable, and sent to every worker. No later stage looks at a name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

# What a score's name, or its producer, says that it is. The values of all rows confirm or veto it.
Hint = Literal["probability", "confidence", "largest", "logit"]

# The roles that take one column each. Each is a field of Layout, and an option of the same name.
SINGLE_ROLES = ("weight", "count", "id")


@dataclass(frozen=True)
class Field:
    """A column, or one element of a column of vectors."""

    column: str
    decimal_comma: bool = False
    element: int | None = None
    length: int = 0
    keys: tuple[str, ...] = ()  # the elements' classes, where each row names them
    key_column: str | None = None  # where it does so, if not in this column
    stored: str | None = None  # the file's column, where this is one model's part of it

    @property
    def name(self) -> str:
        return self.column if self.element is None else f"{self.column}[{self.element}]"


@dataclass(frozen=True)
class Labels:
    """True or predicted labels: a class per row, a set per row, or one yes/no field per label."""

    fields: tuple[Field, ...]
    separator: str | None = None  # of sets
    names: tuple[str, ...] = ()  # of yes/no fields

    @property
    def column(self) -> str:
        return self.fields[0].column


@dataclass(frozen=True)
class Model:
    name: str
    prediction: Labels | None
    scores: tuple[Field, ...]
    score_classes: tuple[str, ...]  # one per score, or none for a lone score that names no class
    scores_asked: bool = False
    hints: frozenset[Hint] = frozenset()
    softmax: bool = False

    @property
    def classes(self) -> tuple[str, ...]:
        """Of the decoded scores, in which those of classes that --relabel merges are added up."""
        return tuple(dict.fromkeys(self.score_classes))


@dataclass(frozen=True)
class Fairness:
    reference: str | None = None  # as typed; by default the largest group


@dataclass(frozen=True)
class Crossing:
    """Columns that were asked for together."""

    columns: tuple[str, ...]
    fairness: Fairness | None = None


@dataclass(frozen=True)
class Timing:
    day_first: bool | None  # where the user said
    is_numeric: bool  # Unix time, or a count of steps


@dataclass(frozen=True)
class Slicing:
    field: Field
    kind: Literal["category", "number", "date"]
    named: bool
    position: int = 0  # in the table
    are_places: bool = False  # such as hospitals, which nobody works out from a score
    alone: bool = True  # false: it was named only together with others
    crossings: tuple[Crossing, ...] = ()
    fairness: Fairness | None = None
    timing: Timing | None = None


@dataclass(frozen=True)
class Clustering:
    field: Field
    has_gap_words: bool  # whether 'NA' and its like are missing ids
    named: bool = False
    within: tuple[str, ...] = ()  # the other candidates whose clusters contain its own


@dataclass(frozen=True)
class Cost:
    """A column of what an error costs."""

    field: Field
    spared: frozenset[str] | None = None  # the true labels that cannot incur it, once the positive class is known


@dataclass(frozen=True)
class Blocks:
    """The columns that may mark blocks of rows."""

    models: tuple[str, ...] = ()
    repeat: str | None = None
    fold: str | None = None
    item: str | None = None  # may identify an example across the blocks
    keys: tuple[str, ...] = ()  # these may do so too, if their values say so
    asked: frozenset[str] = frozenset()  # which of model, repeat and fold an option names
    sources: tuple[str, ...] = ()  # under each of their values, the id may count anew
    others: tuple[str, ...] = ()  # their names say nothing
    are_settings: bool = False  # the models' values need their columns' names, as in 'mtry=2'


@dataclass(frozen=True)
class Spellings:
    """The true class for an answer."""

    exact: dict[str, str]
    bare: dict[str, str]  # by its letters and digits


@dataclass(frozen=True)
class Layout:
    truth: Labels
    models: tuple[Model, ...]
    multilabel: bool
    gaps_are_missing: bool  # whether 'NA' and its like are missing labels or class names
    is_padded: bool = False  # whether -100 is a missing label
    relabel: dict[str, str] = field(default_factory=dict)  # for cells; the names in this record are the new ones
    relabel_asked: tuple[str, ...] = ()  # the keys that --relabel gave, and not a producer's codes
    weight: Field | None = None
    count: Field | None = None
    id: Field | None = None
    id_restarts: bool = False  # in each fold or dataset, so that its repeats are different examples
    clusterings: tuple[Clustering, ...] = ()  # the candidates, the likeliest first
    codes: tuple[str, ...] = ()  # columns whose values recur as a cluster's would, but whose names do not say so
    cost_fp: Cost | None = None
    cost_fn: Cost | None = None
    slices: tuple[Slicing, ...] = ()
    blocks: Blocks = Blocks()
    stacked_by: tuple[str, ...] = ()  # the columns that the models were unstacked from
    repeat: Field | None = None
    fold: Field | None = None
    spellings: Spellings | None = None  # with --free-text
    known: frozenset[str] | None = None  # where given, a row with any other label is passed over
    show: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unscanned: tuple[str, ...] = ()  # columns past the limit of the scan

    @property
    def resamples(self) -> list[Field]:
        return [field for field in (self.repeat, self.fold) if field]

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        """By the names that the file has."""
        return {
            role: tuple(dict.fromkeys(field.stored or field.column for field in found))
            for role, found in self._fields.items()
            if found
        }

    @property
    def _fields(self) -> dict[str, Sequence[Field]]:
        return {
            "label": self.truth.fields,
            "prediction": [field for model in self.models if model.prediction for field in model.prediction.fields],
            "score": [field for model in self.models for field in model.scores],
            **{role: [found] for role in SINGLE_ROLES if (found := getattr(self, role))},
        }

    @property
    def columns(self) -> list[str]:
        """The ones that a pass over the rows reads."""
        with_roles = [field.column for fields in (*self._fields.values(), self.resamples) for field in fields]
        with_roles += [field.key_column for model in self.models for field in model.scores if field.key_column]
        others = (*self.clusterings, self.cost_fp, self.cost_fn, *self.slices)
        return list(dict.fromkeys([*with_roles, *(each.field.column for each in others if each)]))
