"""What a run asks of reading."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.errors import ReportgenError
from reportgen.options import BreakdownOptions, ColumnOptions, ReadingOptions, StudyOptions
from reportgen.table.names import matching


@dataclass(frozen=True)
class Request:
    columns: ColumnOptions = field(default_factory=ColumnOptions)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    breakdown: BreakdownOptions = field(default_factory=BreakdownOptions)
    study: StudyOptions = field(default_factory=StudyOptions)
    costs: dict[str, str] = field(default_factory=dict)  # the columns of `cost_fp` and `cost_fn`
    gated: dict[str, str | None] = field(default_factory=dict)  # a gate's column: "values" or "bands", if it says
    scales: dict[str, str] = field(default_factory=dict)  # by model, where a config or an earlier run states them
    earlier_positive: str | None = None
    earlier_classes: tuple[str, ...] = ()
    watched: dict[str, bool] = field(default_factory=dict)  # columns of an earlier profile: whether each is numeric
    is_job: bool = False  # it has a gate, so it asks where a first look would assume
    fits_models: bool = False

    def __post_init__(self) -> None:
        if self.study.cluster is not None and self.study.no_cluster:
            raise ReportgenError("--cluster and --no-cluster contradict each other. Leave out one of them.")

    @property
    def is_free_text(self) -> bool:
        return self.reading.free_text or self.reading.answer_pattern is not None

    def named_among(self, columns: Sequence[str]) -> set[str]:
        """Those that an option gives a role, which no rule may then give another."""
        own, study, breakdown = self.columns, self.study, self.breakdown
        typed = [own.label, own.weight, own.id, study.cluster, study.split, study.time, *own.measure]
        typed += [*self.costs.values(), *(value.split("=")[-1] for value in (*own.prediction, *own.score, *own.count))]
        for value in (*breakdown.slice, *self.gated, *(value.split("=")[0] for value in breakdown.fairness)):
            typed += [value, *value.split("+")]
        return {name for each in typed if each for name in matching(each, columns)}
