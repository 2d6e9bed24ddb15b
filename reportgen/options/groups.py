"""Every option, declared once. The command line, the config file and `evaluate` are all derived from these."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Share = Annotated[float, Meta(gt=0, le=1)]
Fraction = Annotated[float, Meta(gt=0, lt=1)]


@dataclass(frozen=True)
class Help:
    text: str
    metavar: str | None = None
    short: str | None = None
    is_path: bool = False  # in a config file it is relative to that file


class OutputOptions(Struct, frozen=True):
    output: Annotated[
        tuple[str, ...],
        Help(
            "Write .html, .pdf, .json, .md, .xml (JUnit), .toml (a config), or the rows as .csv or .parquet; "
            "may hold {date}.",
            "PATH",
            short="-o",
            is_path=True,
        ),
    ] = ()
    title: Annotated[str | None, Help("Title of the report.", "TEXT")] = None
    template: Annotated[str | None, Help("Folder of templates that override ours.", "DIR", is_path=True)] = None
    quiet: Annotated[bool, Help("Print no summary and no progress.")] = False
    sample: Annotated[
        Annotated[int, Meta(ge=1, le=100_000)] | None, Help("Write only this many rows, drawn to be labelled.", "N")
    ] = None


class ColumnOptions(Struct, frozen=True):
    label: Annotated[str | None, Help("Column of true classes.", "COL")] = None
    prediction: Annotated[tuple[str, ...], Help("Column of predicted classes, one per model.", "[NAME=]COL")] = ()
    score: Annotated[
        tuple[str, ...], Help("Score column, one per model; 'old_*' takes a model's per-class columns.", "[NAME=]COL")
    ] = ()
    class_score: Annotated[tuple[str, ...], Help("Bind a score column to a class.", "CLASS=COL")] = ()
    positive: Annotated[str | None, Help("The class to detect, of two.", "CLASS")] = None
    weight: Annotated[str | None, Help("Column of sampling weights.", "COL")] = None
    count: Annotated[
        tuple[str, ...],
        Help("Column that says how many rows each row stands for; or one for each class.", "[CLASS=]COL"),
    ] = ()
    id: Annotated[str | None, Help("Column that identifies a row.", "COL")] = None
    no_labels: Annotated[bool, Help("The rows have no truth yet: only check them for changes.")] = False
    measure: Annotated[
        tuple[str, ...], Help("Column whose mean is a metric, such as a price or a latency.", "COL")
    ] = ()
    join: Annotated[tuple[str, ...], Help("File with predictions for the same rows.", "FILE", is_path=True)] = ()
    multilabel: Annotated[bool, Help("A row may have any number of labels.")] = False
    lower_is_positive: Annotated[bool, Help("A lower score means positive, as with a credit score.")] = False
    ordinal: Annotated[tuple[str, ...], Help("The classes are grades, in this order from the lowest.", "CLASS,…")] = ()


class ReadingOptions(Struct, frozen=True):
    encoding: Annotated[str | None, Help("Text encoding, if not UTF-8.", "NAME")] = None
    drop_invalid: Annotated[bool, Help("Leave out rows with an unusable score, prediction or weight.")] = False
    relabel: Annotated[tuple[str, ...], Help("Rename a class in the truth and the predictions.", "FROM=TO")] = ()
    where: Annotated[tuple[str, ...], Help("Keep only such rows, as in 'model = forest'.", "'COL OP VALUE'")] = ()
    free_text: Annotated[bool, Help("Match raw answers to the true classes; count the rest as wrong.")] = False
    answer_pattern: Annotated[str | None, Help("The answer is the first group of its last match.", "REGEX")] = None


class StudyOptions(Struct, frozen=True):
    cluster: Annotated[str | None, Help("Column shared by rows that belong together, as a patient's.", "COL")] = None
    no_cluster: Annotated[bool, Help("Take all rows as independent, even where an id recurs.")] = False
    model_column: Annotated[str | None, Help("Column that says which model each row is from.", "COL[+COL]")] = None
    fold_column: Annotated[str | None, Help("Column of cross-validation folds.", "COL")] = None
    repeat_column: Annotated[str | None, Help("Column of seeds or repeats, over which rows recur.", "COL")] = None
    split: Annotated[str | None, Help("Column that marks rows as train, validation or test.", "COL")] = None
    time: Annotated[str | None, Help("Column of dates, along which to look for a decline.", "COL")] = None


class DecisionOptions(Struct, frozen=True):
    reference: Annotated[str | None, Help("The model to measure against.", "NAME")] = None
    candidate: Annotated[str | None, Help("The model to judge.", "NAME")] = None
    threshold: Annotated[
        tuple[str, ...],
        Help("Predict positive from this score or a point such as min_cost; NAME is a model or a label.", "[NAME=]X"),
    ] = ()
    cost_fp: Annotated[str | None, Help("Cost of one false positive: a number or a column.", "X|COL")] = None
    cost_fn: Annotated[str | None, Help("Cost of one false negative: a number or a column.", "X|COL")] = None
    min_precision: Annotated[Share | None, Help("Find the most recall at this precision or more.", "X")] = None
    min_recall: Annotated[Share | None, Help("Find the most precision at this recall or more.", "X")] = None
    min_specificity: Annotated[Share | None, Help("Find the most recall at this specificity or more.", "X")] = None
    min_accuracy: Annotated[Share | None, Help("Answer only where sure enough for this accuracy.", "X")] = None
    cost_review: Annotated[
        Annotated[float, Meta(ge=0)] | None, Help("Cost of having a person decide one row.", "X")
    ] = None
    budget: Annotated[Share | None, Help("Flag, or else send to review, at most this share of rows.", "SHARE")] = None
    prevalence: Annotated[Fraction | None, Help("Share of positives in production.", "X")] = None


class BreakdownOptions(Struct, frozen=True):
    slice: Annotated[tuple[str, ...], Help("Report every group of this column, or of several.", "COL[+COL]")] = ()
    fairness: Annotated[
        tuple[str, ...], Help("Compare this column's groups with one of them, or the largest.", "COL[=REFERENCE]")
    ] = ()
    no_slices: Annotated[bool, Help("Do not scan the other columns for weak groups.")] = False
    show: Annotated[
        tuple[str, ...], Help("Show this column beside the worst mistakes, and in a file of rows.", "COL")
    ] = ()


class FittingOptions(Struct, frozen=True):
    # Text, or in Python an estimator object.
    model: Annotated[tuple[Any, ...], Help("Model to fit, such as svm:kernel=poly,degree=3.", "NAME[:k=v,…]")] = ()
    feature: Annotated[tuple[str, ...], Help("Fit on this column only.", "COL")] = ()
    text: Annotated[str | None, Help("Column of text, to be turned into n-grams.", "COL")] = None
    validate: Annotated[
        Literal["cv", "holdout", "training"] | None, Help("cv (default), holdout or training.", "HOW")
    ] = None
    folds: Annotated[Annotated[int, Meta(ge=2)] | None, Help("Folds of cross-validation (default 5).", "N")] = None
    repeats: Annotated[Annotated[int, Meta(ge=1, le=100)] | None, Help("Repeat on new splits.", "N")] = None
    test_size: Annotated[Fraction | None, Help("Share of rows to hold out (default 0.25).", "X")] = None
    seed: Annotated[Annotated[int, Meta(ge=0, lt=2**31)] | None, Help("Random seed (default 0).", "N")] = None
    rebalance: Annotated[
        Literal["weights", "under", "over", "smote"] | None, Help("weights, under, over or smote.", "HOW")
    ] = None
    reduce: Annotated[
        Literal["pca", "kernel-pca"] | None, Help("pca or kernel-pca: fit on principal components.", "HOW")
    ] = None
    components: Annotated[Annotated[int, Meta(ge=1)] | None, Help("Components to keep (default 2).", "N")] = None
    no_scale: Annotated[bool, Help("Do not standardise numeric features.")] = False
    noise: Annotated[Annotated[float, Meta(ge=0)] | None, Help("Multiply a toy dataset's spread.", "X")] = None


class JobOptions(Struct, frozen=True):
    gate: Annotated[tuple[str, ...], Help("Exit with 3 unless this holds, such as 'recall >= 0.8'.", "EXPR")] = ()
    fail_on: Annotated[tuple[str, ...], Help("Exit with 3 on this finding code or severity.", "CODE")] = ()
    history: Annotated[str | None, Help("Keep runs here and compare with them.", "DIR", is_path=True)] = None
    against: Annotated[str | None, Help("Compare with this saved result.", "RESULT.json", is_path=True)] = None

    @property
    def is_job(self) -> bool:
        return bool(self.gate or self.fail_on)


class ScaleOptions(Struct, frozen=True):
    scheduler: Annotated[str | None, Help("Count on Dask: 'local' or a scheduler's address.", "ADDRESS")] = None


class ReviewOptions(Struct, frozen=True):
    """What a model review needs. These belong in a config file, so they have no flags."""

    model_name: str | None = None
    model_version: str | None = None
    owner: str | None = None
    intended_use: str | None = None
    limits: str | None = None
    notes: str | None = None
    sign_off: tuple[str, ...] = ()
    page_size: Literal["A4", "letter"] = "A4"
    logo: Annotated[str | None, Help("PNG, JPEG or SVG for the first page.", is_path=True)] = None
    estimator: Any = None  # in Python: a fitted classifier, or a dict of them by name
    headline: tuple[str, ...] = ()  # the metrics on the first page, which a history watches
    metric: dict[str, Any] = {}  # in Python: functions by name
    mute: dict[str, Annotated[str, Meta(min_length=1)]] = {}  # finding code: reason
    # By model, what its outputs are. A run whose values contradict that is refused.
    scale: dict[str, Literal["probability", "confidence", "margin", "other", "labels"]] = {}


class Options(Struct, frozen=True):
    output: OutputOptions
    columns: ColumnOptions
    reading: ReadingOptions
    study: StudyOptions
    decision: DecisionOptions
    breakdown: BreakdownOptions
    fitting: FittingOptions
    jobs: JobOptions
    scale: ScaleOptions
    review: ReviewOptions
    config: str | None = None  # the file that gave some of them
