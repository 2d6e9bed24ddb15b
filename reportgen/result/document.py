"""The whole result, and its JSON form."""

from typing import TypeVar

import msgspec

from reportgen.result.base import Count, Estimate, MetricInfo, Record, Task
from reportgen.result.breakdown import Comparison, Ranking, Slice, SliceScan
from reportgen.result.dataset import Dataset
from reportgen.result.drift import Against, Drift, Explanation, Profile
from reportgen.result.fairness import Disparity, FairnessColumn
from reportgen.result.input import Input
from reportgen.result.model import ModelOutputs, ModelResult, Recommendation, Retuned
from reportgen.result.review import About, Finding, Gate, MutedFinding, Trend, Verdict
from reportgen.result.rules import DecisionRule
from reportgen.result.timeline import Timeline

SCHEMA_VERSION = 1
Setting = str | bool | int | float | tuple[str, ...] | dict[str, str]  # an option's value


class Baseline(Record, frozen=True):
    majority_class: str | None  # null for multilabel, where each label has its own majority
    accuracy: Estimate
    no_skill: dict[str, float]  # by metric: what a model that knows nothing of the rows would get
    no_skill_rules: dict[str, str]  # by metric: that model in a few words, such as "flagging every row"


class ClassShare(Record, frozen=True):
    rows: int
    support: Count  # differs from rows under sampling weights
    share: float
    design_effect: float = 1.0  # what clusters divide the share's sample size by


class Decision(Record, frozen=True):
    cost_fp: float  # from a column, its mean over the negative rows
    cost_fn: float
    costs_given: bool
    prevalence: float | None = None
    cost_fp_column: str | None = None
    cost_fn_column: str | None = None
    validation_rows: int | None = None  # where other rows than the judged ones chose the thresholds
    cost_flagging_none: float | None = None  # per row, at the prevalence if there is one
    cost_flagging_all: float | None = None


class Provenance(Record, frozen=True):
    created: str  # ISO 8601, UTC
    command: str
    versions: dict[str, str]
    options: dict[str, Setting] = {}  # as given, but for the outputs


class Document(Record, frozen=True, kw_only=True):
    """What every run gives, with labels or without."""

    schema_version: int
    title: str
    task: Task
    classes: tuple[str, ...]
    positive_class: str | None
    verdict: Verdict
    findings: tuple[Finding, ...]  # worst first
    gates: tuple[Gate, ...]
    input: Input
    assumptions: tuple[str, ...]
    candidate: str  # the model that is judged: the only one, the challenger, or a fitted line-up's leader
    reference: str | None = None
    headline_metrics: tuple[str, ...]
    models: tuple[ModelOutputs, ...]
    slices: tuple[Slice, ...]
    fairness_columns: tuple[FairnessColumn, ...] = ()
    decision: Decision | None = None  # binary with scores
    dataset: Dataset | None = None
    trend: Trend | None = None
    against: Against | None = None
    profile: Profile | None = None
    drift: tuple[Drift, ...] = ()  # of the columns against the earlier runs, the worst first
    output_drift: tuple[Drift, ...] = ()  # of the scores and the predictions
    recent_drift: tuple[Drift, ...] = ()  # of both, in the newest periods of --time that lack labels
    muted_findings: tuple[MutedFinding, ...] = ()
    checks_passed: tuple[str, ...] = ()  # a short sentence each
    about: About = About()
    glossary: dict[str, MetricInfo]  # every metric in this result, in the order to list them
    provenance: Provenance
    reading: dict[str, Setting] = {}  # what the table was taken to mean, as the options that say so

    @property
    def all_drift(self) -> tuple[Drift, ...]:
        return *self.recent_drift, *self.output_drift, *self.drift

    def info(self, metric: str) -> MetricInfo:
        """Of a metric of the models, or of a rate that only their classes have."""
        return self.glossary.get(metric) or MetricInfo(metric.capitalize(), "", "higher", is_share=metric != "f1")

    def model(self, name: str | None = None) -> ModelOutputs:
        """The model of that name; by default the candidate."""
        return next(model for model in self.models if model.name == (name or self.candidate))


class Result(Document, frozen=True, kw_only=True):
    """Of labelled rows."""

    models: tuple[ModelResult, ...]
    class_balance: dict[str, ClassShare]
    baseline: Baseline
    ranking: Ranking | None = None
    comparisons: tuple[Comparison, ...]
    recommendation: Recommendation | None = None  # for the candidate
    rule: DecisionRule | None = None
    retuned: Retuned | None = None  # binary, where both have scores
    slice_scan: SliceScan | None = None
    fairness: tuple[Disparity, ...] = ()  # the candidate's, then the reference model's
    timeline: Timeline | None = None
    explanations: tuple[Explanation, ...] = ()

    @property
    def is_line_up(self) -> bool:
        """Fitted models to which no option gave roles: the candidate is the leader, the reference the runner-up."""
        return self.dataset is not None and not (self.ranking and self.ranking.has_reference)

    def model(self, name: str | None = None) -> ModelResult:
        return next(model for model in self.models if model.name == (name or self.candidate))


class SampleToLabel(Record, frozen=True):
    rows: int
    seed: int
    # By metric, about half the width of its interval once they are labelled. Empty where the draw was even.
    margins: dict[str, float]


class UnlabelledResult(Document, frozen=True, kw_only=True):
    """Of rows without labels. It has no figure that needs the truth."""

    no_labels: bool  # always true, and marks the kind
    sample: SampleToLabel | None = None


D = TypeVar("D", bound=Document)


def to_json(result: Document) -> bytes:
    return msgspec.json.encode(result) + b"\n"


def json_schema() -> str:
    kinds, definitions = msgspec.json.schema_components([Result, UnlabelledResult])
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "anyOf": kinds, "$defs": definitions}
    return msgspec.json.format(msgspec.json.encode(schema), indent=1).decode()
