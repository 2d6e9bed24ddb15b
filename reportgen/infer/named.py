"""The columns that options give a role beside the truth and the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.errors import ReportgenError
from reportgen.infer.blocks import named_blocks
from reportgen.infer.breakdowns import named_slices
from reportgen.infer.columns import Column, named
from reportgen.infer.reading import Slicing
from reportgen.infer.request import Request
from reportgen.table import names
from reportgen.table.names import cited
from reportgen.table.table import Table


@dataclass(frozen=True)
class Named:
    single: dict[str, Column]  # the weight, the count, the id and the split, which have no other role
    shared: dict[str, Column]  # the cluster and the costs: a cost may be a slice too, and a cluster the id
    measures: list[Column]
    blocks: dict[Column, str]
    slices: dict[Column, Slicing]
    shown: tuple[str, ...]

    @property
    def taken(self) -> set[Column]:
        """Those that are no model's output."""
        return {*self.single.values(), *self.shared.values(), *self.measures, *self.blocks}


def named_columns(table: Table, columns: Sequence[Column], request: Request) -> Named:
    options, study = request.columns, request.study
    main = {"--label": [options.label or ""], "--score": options.score, "--prediction": options.prediction}
    flags = {
        matches[0]: flag
        for flag, values in main.items()
        for typed in values
        if len(matches := names.matching(typed, [column.name for column in columns])) == 1
    }

    def found(typed: dict[str, str | None]) -> dict[str, Column]:
        own = {role: _named(name, role, columns, table.name) for role, name in typed.items() if name is not None}
        for role, column in own.items():
            if flag := flags.get(column.name):
                raise ReportgenError(f"{cited(column.name)} cannot be both {flag} and {_flag(role)}. Choose one.")
        return own

    split = None if request.fits_models else study.split  # fitting reads that itself
    count = options.count[0] if options.count else None
    single = found({"weight": options.weight, "count": count, "id": options.id or table.join_id, "split": split})
    # Only under that name, because 'weight' is often a feature.
    weights = [column for column in columns if column.folded == "sampleweight" and column not in single.values()]
    single = {"weight": weights[0]} | single if weights else single
    if "count" in single and single["count"] is single.get("weight"):
        raise ReportgenError(f"{cited(single['count'].name)} cannot be both --weight and --count. Choose one.")
    return Named(
        single,
        found({"cluster": study.cluster, **request.costs}),
        list(dict.fromkeys(named(typed, columns, "--measure", table.name) for typed in options.measure)),
        named_blocks(columns, request, table.name),
        named_slices(columns, request, table.name),
        tuple(dict.fromkeys(named(typed, columns, "--show", table.name).name for typed in request.breakdown.show)),
    )


def _flag(role: str) -> str:
    return f"--{role.replace('_', '-')}"


def _named(typed: str, role: str, columns: Sequence[Column], where: str) -> Column:
    return named(typed, columns, _flag(role) + " takes a number or a column" * role.startswith("cost"), where)
