"""The two ways to predictions: they are in the table, or models are fitted to it."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from reportgen.api.questions import questions_of
from reportgen.errors import ReportgenError
from reportgen.infer.questions import FIT, NoPredictions, question
from reportgen.infer.request import Request
from reportgen.options import Options
from reportgen.options.decision import GateRule, costs_of
from reportgen.options.parse import flags_given, given_options, with_options
from reportgen.result.dataset import Dataset as FittedDataset
from reportgen.result.document import Document, Setting
from reportgen.result.drift import Profile
from reportgen.rows.builtin import DATASETS, BuiltinDataset
from reportgen.rows.dataset import Dataset
from reportgen.rows.examples import read_examples
from reportgen.rows.own_rows import is_own, own_options, without_derived
from reportgen.rows.predictions import InOrder, OtherRows, Predictions
from reportgen.rows.read import read
from reportgen.rows.source import open_table
from reportgen.table.arrays import library_of
from reportgen.table.class_counts import are_by_class, with_a_row_for_each_class
from reportgen.table.table import Table
from reportgen.turns import ONE_AT_A_TIME
from reportgen.wording import listing


class Progress:
    """Is told how the work advances, and by default tells no one."""

    def rows(self, more: int) -> None: ...

    def fits(self, done: int, total: int) -> None: ...


@dataclass(frozen=True)
class Source:
    table: Table
    given: Any  # the one frame or path, if there is only one
    builtin: BuiltinDataset | None = None


@dataclass(frozen=True)
class Scored:
    judged: Predictions
    stated: dict[str, Setting]  # the reading, as options
    in_order: InOrder | None  # the judged rows, for a file of them
    others: OtherRows = field(default_factory=OtherRows)
    supplied: Dataset | None = None  # where the table had the predictions
    fitted: FittedDataset | None = None  # where the models were fitted here


def open_source(sources: Sequence[object], options: Options, cleanup: ExitStack) -> Source:
    name = sources[0] if len(sources) == 1 else None
    if not (isinstance(name, str) and name in DATASETS and not os.path.lexists(name)):
        return Source(open_table(sources, options.columns, options.reading, cleanup), name)
    builtin = DATASETS[name]
    frame = builtin.load(options.fitting.noise, options.fitting.seed or 0)
    return Source(open_table([frame], options.columns, options.reading, cleanup, name=name), frame, builtin)


def predictions_of(
    source: Source,
    options: Options,
    request_for: Callable[[Options], Request],
    cleanup: ExitStack,
    progress: Progress,
) -> Scored:
    if options.columns.no_labels and options.columns.multilabel:
        raise ReportgenError(
            "--no-labels and --sample take one class a row. Check each label's score by itself (--score)."
        )
    if source.builtin and not options.columns.label:
        options = with_options(options, {"label": source.builtin.label})
    if are_by_class(source.table, counts := options.columns.count):
        if options.columns.label or options.columns.no_labels:
            raise ReportgenError(
                "A column of counts for each class takes the place of the truth. Leave out --label and --no-labels."
            )
        table, label, count = with_a_row_for_each_class(source.table, counts)
        options = with_options(options, {"label": label, "count": count})
        scored = predictions_of(replace(source, table=table), options, request_for, cleanup, progress)
        return replace(scored, stated={k: v for k, v in scored.stated.items() if k != "label"} | {"count": counts})
    if options.review.estimator is not None:
        source, options = _with_estimators(source, options)
    request = request_for(options)
    is_unscored = source.builtin and not (options.columns.join or options.review.estimator is not None)
    if options.fitting.model or is_unscored:
        return _fitted(source, options, request, progress)
    try:
        return _supplied(source, options, request, cleanup, progress)
    except NoPredictions as error:
        if options.columns.no_labels:
            raise
        if options.jobs.is_job and not flags_given(options.fitting):
            raise question(f"{error} A job fits no models unasked, as its export may have lost them.", [FIT]) from error
        return _fitted(source, options, request, progress)


def as_own_rows(source: Source, options: Options) -> tuple[Source, Options]:
    """A file of rows that a run wrote says what its columns are, unless options name other outputs."""
    given = given_options(options)
    if given.keys() & {"prediction", "score", "class_score", "model", "estimator"} or not is_own(source.table):
        return source, options
    own = {name: value for name, value in own_options(source.table).items() if name not in given}
    asked = request_of(options, questions_of(options).gates, None, ()).named_among(source.table.columns)
    table = without_derived(source.table, {*asked, *options.breakdown.show})
    own = {name: value for name, value in own.items() if name != "cluster" or not options.study.no_cluster}
    return replace(source, table=table), with_options(options, own)


def request_of(
    options: Options, gates: Sequence[GateRule], earlier: Document | None, profiles: Sequence[Profile]
) -> Request:
    # Naming slices replaces the scan. A gate's column only joins it, or other weak groups would go unseen.
    breakdown = structs.replace(
        options.breakdown,
        fairness=(*options.breakdown.fairness, *(gate.column or "" for gate in gates if gate.is_between_groups)),
        no_slices=options.breakdown.no_slices or bool(options.breakdown.slice),
    )
    gated: dict[str, str | None] = {}
    for gate in gates:
        if gate.column and gated.setdefault(gate.column, gate.grouping) != gate.grouping:
            raise ReportgenError(
                f"The gates group '{gate.column}' in two ways. End them alike, with =values or =bands."
            )
    no_answer = earlier and earlier.input.no_answer_class
    return Request(
        options.columns,
        options.reading,
        breakdown,
        options.study,
        costs={name: cost for name, cost in costs_of(options.decision).items() if isinstance(cost, str)},
        gated=gated,
        scales=dict(options.review.scale),
        earlier_positive=earlier.positive_class if earlier else None,
        earlier_classes=tuple(name for name in earlier.classes if name != no_answer) if earlier else (),
        watched={each.column: each.is_numeric for own in profiles for each in own.columns},
        is_job=options.jobs.is_job,
    )


def _with_estimators(source: Source, options: Options) -> tuple[Source, Options]:
    from reportgen.fitting.given import scored_by

    if unused := [flag for flag in _fitting_flags(source, options) if flag not in ("--feature", "--text")]:
        raise ReportgenError(f"estimator= scores with models as they are, so {listing(unused)} cannot apply.")
    if options.scale.scheduler or library_of(source.given).startswith("dask"):
        raise ReportgenError("estimator= scores in this process, not on Dask. Add its scores to the table instead.")
    frame = source.given if library_of(source.given) == "pandas" else None
    table, columns = scored_by(options.review.estimator, source.table, frame, options.columns, options.fitting)
    return replace(source, table=table), structs.replace(options, columns=columns)


def _fitting_flags(source: Source, options: Options) -> list[str]:
    in_use = ["--noise", "--seed"] if source.builtin else ["--seed"] if options.output.sample else []
    return [flag for flag in flags_given(options.fitting) if flag not in in_use]


def _supplied(source: Source, options: Options, request: Request, cleanup: ExitStack, progress: Progress) -> Scored:
    dataset, is_scored = (
        read(source.table, request, options.scale, cleanup, progress.rows),
        options.review.estimator is not None,
    )
    if not is_scored and (unused := _fitting_flags(source, options)):
        raise ReportgenError(
            f"{listing(unused)} can be used only when models are fitted, and this table already has predictions. "
            "Leave that out, or add --model to fit anyway."
        )
    # An estimator's outputs are no columns of the table.
    stated = {
        k: v
        for k, v in dataset.stated.items()
        if not (is_scored and k in ("prediction", "score", "class_score", "scale"))
    }
    return Scored(dataset, stated, dataset.in_order, dataset.others, supplied=dataset)


def _fitted(source: Source, options: Options, request: Request, progress: Progress) -> Scored:
    with ONE_AT_A_TIME:
        from reportgen.fitting.lineup import fit_lineup

    if options.scale.scheduler:
        raise ReportgenError(
            "--scheduler counts existing predictions; models are fitted on this machine. Leave it out."
        )
    if options.fitting.noise is not None and not source.builtin:
        raise ReportgenError("--noise applies only to the generated datasets (see: reportgen datasets). Leave it out.")
    fitting = options.fitting
    examples = read_examples(source.table, request, [*fitting.feature, *filter(None, [fitting.text])])
    if source.builtin and not fitting.text:
        fitting = structs.replace(fitting, text=source.builtin.text)
    with ONE_AT_A_TIME:
        predictions, dataset, repeated = fit_lineup(
            examples, fitting, split=options.study.split, builtin=source.builtin, progress=progress.fits
        )
    models = {} if fitting.model else {"model": tuple(model.name for model in dataset.models)}
    return Scored(
        predictions, examples.stated | models, predictions.in_order, OtherRows(repeated=repeated), fitted=dataset
    )
