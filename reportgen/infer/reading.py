"""The reading: what a table is taken to mean. It is made once, and no later stage looks at a column's name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from reportgen.table.names import cited

# What a score's name, or its producer, says that it is. The values of all rows confirm or veto it.
Hint = Literal["probability", "confidence", "largest", "logit"]
Use = Literal["training", "validation", "test"]


@dataclass(frozen=True)
class Field:
    """A column, or one element of a column of vectors."""

    column: str
    decimal_comma: bool = False
    element: int | None = None
    length: int = 0
    keys: tuple[str, ...] = ()  # the elements' classes, where each row names them
    key_column: str | None = None  # where it does so, if not in this column
    one_hot: int = 0  # the length of its vectors, where each stands for the class of its 1

    @property
    def name(self) -> str:
        return self.column if self.element is None else f"{self.column}[{self.element}]"


@dataclass(frozen=True)
class Labels:
    """True or predicted labels: a class per row, a set per row, or one yes/no field per label."""

    fields: tuple[Field, ...]
    selector: str  # as an option would name it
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
    options: dict[str, tuple[str, ...]]  # that name its columns: prediction, score and class_score
    scores_asked: bool = False
    hints: frozenset[Hint] = frozenset()
    softmax: bool = False
    measures: tuple[Field, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        """Of the decoded scores, in which those of classes that --relabel merges are added up."""
        return tuple(dict.fromkeys(self.score_classes))

    @property
    def columns(self) -> list[str]:
        fields = [*(self.prediction.fields if self.prediction else ()), *self.scores, *self.measures]
        return list(dict.fromkeys(name for each in fields for name in (each.column, each.key_column) if name))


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
    is_gated: bool = False  # every group that is large enough must then stand by itself
    advances: bool = False  # it moves by its nature, as a date or a counter does
    is_only_watched: bool = False  # for drift, and makes no slices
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
class Split:
    column: str
    values: dict[Use, frozenset[str]]

    @property
    def judged(self) -> Use:
        return "test" if "test" in self.values else "validation" if "validation" in self.values else "training"


@dataclass(frozen=True)
class Matching:
    """How the rows of one example are found in the blocks that the columns `over` mark."""

    over: tuple[str, ...]
    key: str | None  # by this id, or else by order
    given: tuple[str, ...] = ()  # among the rows that agree in these columns
    are_settings: bool = False  # a block's name needs its columns' names, as in 'mtry=2'

    @property
    def how(self) -> str:
        return f"by {cited(self.key)}" if self.key else "by their order"

    @property
    def example_column(self) -> str:
        """The key, or the column that is added in its place."""
        return self.key or f"row within {self.over[0]}"


@dataclass(frozen=True)
class Design:
    """What the blocks of a table are: parts of a split, models on the same rows, or repeats of those rows."""

    split: Split | None = None
    models: Matching | None = None
    repeats: Matching | None = None  # where examples recur over repeats or folds
    repeat: str | None = None
    fold: str | None = None
    id_restarts: bool = False  # in each fold or dataset, so that its repeats are different examples

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        single = {"repeat": self.repeat, "fold": self.fold, "split": self.split and self.split.column}
        return ({"model": self.models.over} if self.models else {}) | {k: (v,) for k, v in single.items() if v}


@dataclass(frozen=True)
class Answers:
    """How a raw answer becomes a class."""

    exact: dict[str, str]  # the true class for a spelling
    loose: dict[str, str]  # and for one without its case, markup and word breaks
    pattern: str | None = None


@dataclass(frozen=True)
class Reading:
    truth: Labels | None  # none with --no-labels
    models: tuple[Model, ...]  # of a stacked table, those in each block
    multilabel: bool
    gaps_are_missing: bool  # whether 'NA' and its like are missing labels or class names
    is_padded: bool = False  # whether -100 is a missing label
    classes: tuple[str, ...] = ()  # without a truth: those that are expected
    relabel: dict[str, str] = field(default_factory=dict)  # for cells; the names in this record are the new ones
    answers: Answers | None = None  # with --free-text
    weight: Field | None = None
    count: Field | None = None
    id: Field | None = None
    clusterings: tuple[Clustering, ...] = ()  # the candidates, the likeliest first
    costs: dict[str, Field] = field(default_factory=dict)  # by cost_fp and cost_fn
    currency: str | None = None
    design: Design = Design()
    slices: tuple[Slicing, ...] = ()
    show: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()  # another model's outputs, on which none is fitted
    notes: tuple[str, ...] = ()

    @property
    def resamples(self) -> list[str]:
        return [name for name in (self.design.repeat, self.design.fold) if name]

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        """The columns of the truth, the outputs, the weights, the counts and the id."""
        fields: dict[str, Sequence[Field]] = {
            "label": self.truth.fields if self.truth else (),
            "prediction": [each for model in self.models if model.prediction for each in model.prediction.fields],
            "score": [each for model in self.models for each in model.scores],
            **{role: [found] for role in ("weight", "count", "id") if (found := getattr(self, role))},
        }
        return {role: tuple(dict.fromkeys(each.column for each in own)) for role, own in fields.items() if own}

    @property
    def columns(self) -> list[str]:
        """The ones that a pass over the rows reads."""
        found = [name for own in (*self.roles.values(), *(model.columns for model in self.models)) for name in own]
        fields = [*(each.field for each in self.clusterings), *self.costs.values(), *(e.field for e in self.slices)]
        split = [self.design.split.column] if self.design.split else []
        return list(dict.fromkeys([*found, *self.resamples, *split, *(each.column for each in fields)]))
