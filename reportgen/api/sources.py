"""The two ways to predictions: they are in the table, or models are fitted to it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from reportgen.errors import ReportgenError
from reportgen.options import ColumnOptions, Options
from reportgen.options.decision import GateRule, costs_of
from reportgen.options.parse import flags_given
from reportgen.result.dataset import Dataset
from reportgen.rows.builtin import DATASETS, BuiltinDataset
from reportgen.rows.predictions import OtherRows, Predictions
from reportgen.rows.source import NoPredictions, Request, Table, open_table, read_examples, read_supplied
from reportgen.table.arrays import library_of
from reportgen.turns import ONE_AT_A_TIME
from reportgen.wording import listing


class Progress:
    """Is told how the work advances, and by default tells no one."""

    def rows(self, more: int) -> None: ...

    def fits(self, done: int, total: int) -> None: ...


@dataclass(frozen=True)
class Source:
    table: Table
    columns: ColumnOptions
    builtin: BuiltinDataset | None = None
    is_scored: bool = False  # by the estimators that were given


@dataclass(frozen=True)
class Scored:
    judged: Predictions
    dataset: Dataset | None = None  # where the models were fitted here
    others: OtherRows = field(default_factory=OtherRows)


def open_source(sources: Sequence[object], options: Options, cleanup: ExitStack) -> Source:
    name = sources[0] if len(sources) == 1 else None
    if not (isinstance(name, str) and name in DATASETS and not os.path.lexists(name)):
        table = open_table(sources, options.columns, options.reading, cleanup)
        return _with_estimators(Source(table, options.columns), name, options)
    builtin = DATASETS[name]
    frame = builtin.load(options.fitting.noise, options.fitting.seed or 0)
    columns = replace(options.columns, label=options.columns.label or builtin.label)
    table = open_table([frame], columns, options.reading, cleanup, name=name)
    return _with_estimators(Source(table, columns, builtin), frame, options)


def _with_estimators(source: Source, given: Any, options: Options) -> Source:
    if options.review.estimator is None:
        return source
    from reportgen.fitting.given import scored_by

    if unused := [flag for flag in _fitting_flags(source, options) if flag not in ("--feature", "--text")]:
        raise ReportgenError(f"estimator= scores with models as they are, so {listing(unused)} cannot apply.")
    if options.scale.scheduler or library_of(given).startswith("dask"):
        raise ReportgenError("estimator= scores in this process, not on Dask. Add its scores to the table instead.")
    frame = given if library_of(given) == "pandas" else None
    table, columns = scored_by(options.review.estimator, source.table, frame, source.columns, options.fitting)
    return Source(table, columns, is_scored=True)


def _fitting_flags(source: Source, options: Options) -> list[str]:
    return [flag for flag in flags_given(options.fitting) if not (source.builtin and flag in ("--noise", "--seed"))]


def predictions_of(
    source: Source,
    options: Options,
    gates: Sequence[GateRule],
    earlier_positive: str | None,
    cleanup: ExitStack,
    progress: Progress,
) -> Scored:
    # Naming slices replaces the scan. A gate's column only joins it, or other weak groups would go unseen.
    named = options.breakdown.slice
    breakdown = replace(
        options.breakdown,
        slice=(*named, *(gate.column for gate in gates if gate.column)),
        fairness=(*options.breakdown.fairness, *(gate.column or "" for gate in gates if gate.is_between_groups)),
        no_slices=options.breakdown.no_slices or bool(named),
    )
    costs = {name: cost for name, cost in costs_of(options.decision).items() if isinstance(cost, str)}
    request = Request(source.columns, options.reading, breakdown, options.study, costs, earlier_positive)
    if options.fitting.model or (source.builtin and not source.columns.join):
        return _fitted(source, options, request, progress)
    try:
        supplied = read_supplied(source.table, request, options.scale, cleanup, progress=progress.rows)
    except NoPredictions:
        return _fitted(source, options, request, progress)
    if not source.is_scored and (unused := _fitting_flags(source, options)):
        raise ReportgenError(
            f"{listing(unused)} can be used only when models are fitted, and this table already has predictions. "
            "Leave that out, or add --model to fit anyway."
        )
    return Scored(supplied.judged, None, OtherRows(supplied.validation, supplied.training))


def _fitted(source: Source, options: Options, request: Request, progress: Progress) -> Scored:
    with ONE_AT_A_TIME:
        from reportgen.fitting.lineup import fit_lineup

    if options.scale.scheduler:
        raise ReportgenError(
            "--scheduler counts existing predictions; models are fitted on this machine. Leave it out."
        )
    if options.fitting.noise is not None and not source.builtin:
        raise ReportgenError("--noise applies only to the generated datasets (see: reportgen datasets). Leave it out.")
    examples = read_examples(source.table, request)
    fitting = options.fitting
    if source.builtin and not fitting.text:
        fitting = replace(fitting, text=source.builtin.text)
    with ONE_AT_A_TIME:
        predictions, dataset, repeated = fit_lineup(
            examples, fitting, split=options.study.split, builtin=source.builtin, progress=progress.fits
        )
    return Scored(predictions, dataset, OtherRows(repeated=repeated))
