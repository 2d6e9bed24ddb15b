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
    earlier_positive: str | None = None  # of the history

    def __post_init__(self) -> None:
        if self.study.cluster is not None and self.study.no_cluster:
            raise ReportgenError("--cluster and --no-cluster contradict each other. Leave out one of them.")

    def named_among(self, columns: Sequence[str]) -> set[str]:
        """Those that an option gives a role, which no rule may then give another."""
        own, study = self.columns, self.study
        typed = [own.label, own.weight, own.count, own.id, study.cluster, study.split, *self.costs.values()]
        typed += [*self.breakdown.slice, *(value.split("=")[-1] for value in (*own.prediction, *own.score))]
        typed += [study.time, *(value.split("=")[0] for value in self.breakdown.fairness)]
        typed += [part for value in self.breakdown.slice for part in value.split("+")]
        return {name for each in typed if each for name in matching(each, columns)}
