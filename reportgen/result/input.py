"""What was read, and what in it needs a look."""

from typing import Literal

from reportgen.result.base import Record


class InputFile(Record, frozen=True):
    name: str
    sha256: str


class DroppedRows(Record, frozen=True):
    reason: str  # completes "12 rows …", such as "had no label in 'y_true'"
    rows: int
    examples: tuple[str, ...]  # the first places, such as "line 4"
    lacking: str | None = None  # the model that had no usable output for them


class Duplicates(Record, frozen=True):
    column: str
    rows: int  # rows beyond the first of each id
    ids: int  # distinct ids in the column
    examples: tuple[str, ...]
    restarts: bool = False  # the id counts anew in each fold or dataset, so its repeats are different examples


class UnmatchedAnswer(Record, frozen=True):
    text: str
    rows: int


class RawAnswers(Record, frozen=True):
    no_answer_class: str | None  # the class that stands for none; of two classes, no answer counts as the wrong one
    unmatched: dict[str, tuple[UnmatchedAnswer, ...]]  # by model, commonest first; only where --show names the column


class Input(Record, frozen=True):
    name: str  # of the file, folder or dataset
    rows: int  # evaluated; with --count, the rows that they stand for
    rows_dropped: int
    sha256: str  # of the one file, or of all parts and joined files together, or of a frame's content
    files: tuple[InputFile, ...] = ()
    columns: dict[
        str, tuple[str, ...]
    ] = {}  # by role: label, prediction, score, weight, count, id, cluster, split, model, repeat, fold
    effective_rows: float | None = None  # with sampling weights: Kish's effective sample size
    dropped: tuple[DroppedRows, ...] = ()
    duplicates: Duplicates | None = None
    missing_like_classes: tuple[str, ...] = ()  # such as "NA", taken as class names
    clusters: int | None = None  # distinct values of the cluster column
    effective_clusters: float | None = None  # as many equal clusters as these are worth, for the rarer of two classes
    period: tuple[str, str] | None = None  # the first and the last day of --time, or else its first and last period
    looks_multilabel: str | None = None  # the evidence, such as "'y_true' holds sets such as 'a|b'"
    where: tuple[str, ...] = ()  # the conditions that every row met, such as "model = forest"
    split: Literal["training", "validation", "test"] | None = None  # which rows of a split table are judged
    answers: RawAnswers | None = None  # with --free-text
    looks_free_text: str | None = None  # without it: the evidence
    shown: tuple[str, ...] = ()  # the columns of --show, whose cells may be quoted
    is_sample: bool = False  # drawn by --sample and then labelled, so that its weights stand for a run's rows
    invalid_by_class: dict[str, int] = {}  # the rows that --drop-invalid left out, by their true class
    currency: str | None = None  # the sign or code in the column of costs, such as "$" or "EUR"

    @property
    def no_answer_class(self) -> str | None:
        return self.answers.no_answer_class if self.answers else None


class RowReference(Record, frozen=True):
    """How a reader finds one row again."""

    place: str  # such as "line 17", "part-2.csv, line 17" or "row 17"
    id: str | None = None
    shown: dict[str, str] = {}  # the --show columns
