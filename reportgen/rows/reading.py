"""The way from a table to predictions: decide the layout on a sample, check it on every row, describe the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Sampled, profile
from reportgen.infer.questions import MULTILABEL_HINT
from reportgen.infer.record import Clustering, Layout
from reportgen.infer.request import Request
from reportgen.infer.resolve import resolve, seems_sorted
from reportgen.result.input import RowReference
from reportgen.rows.answers import HINT, count_labels, refuse_other_booleans, with_spellings
from reportgen.rows.describe import describe, raw_answers
from reportgen.rows.design import Design, find_design
from reportgen.rows.faults import dropped_rows, refuse_invalid
from reportgen.rows.meaning import Meaning, settle
from reportgen.rows.order import listed_classes
from reportgen.rows.passes import LocalPasses, Passes
from reportgen.rows.predictions import Batch, Description, T
from reportgen.rows.reshape import Stack, reshape
from reportgen.rows.survey import Survey
from reportgen.table.cells import is_gap
from reportgen.table.labels import PADDING, is_padded, looks_multilabel, relabelling
from reportgen.table.names import UnknownColumn, cited
from reportgen.table.sample import first_rows, spread_rows
from reportgen.table.table import Table, no_rows
from reportgen.wording import counted, listing


@dataclass(frozen=True)
class Read:
    """A table whose every row has been checked."""

    description: Description
    table: Table
    meaning: Meaning
    passes: Passes
    stack: Stack | None = None

    def reduce(self, count: Callable[[Batch], T]) -> T:
        total = self.passes.reduce(self.meaning, count)
        if total is None:
            raise ReportgenError(f"{self.table.name} changed while it was being read. Run again.")
        return total

    def cite(self, positions: Sequence[int]) -> list[RowReference]:
        layout, table = self.meaning.layout, self.stack.table if self.stack else self.table
        ids = layout.roles.get("id", ())
        columns = list(dict.fromkeys([*ids, *layout.show]))
        return [
            RowReference(
                place, (row.get(ids[0]) if ids else None) or None, {name: row.get(name, "") for name in layout.show}
            )
            for place, row in zip(table.places(positions), table.texts(positions, columns), strict=True)
        ]

    def own_position(self, model: int, position: int) -> int:
        return self.stack.own_position(model, position) if self.stack else position


def read(table: Table, sample: Sampled, request: Request, start: Callable[[], Passes], *, with_models: bool) -> Read:
    layout, sample = first_layout(table, sample, request, with_models=with_models)
    if layout.truth.separator and len(table.columns) == len(layout.roles["label"] + layout.roles.get("prediction", ())):
        table = replace(table, keep_blank=True)  # with nothing but sets, an empty row is an example too
    passes = start()
    if request.reading.free_text:
        written = passes.scan(table, [layout.truth.column], partial(count_labels, layout.truth.column))
        layout = with_spellings(layout, written or ())
        refuse_other_booleans(layout, sample.columns)
    survey = _survey(passes, table, layout)
    if PADDING in survey.truth.mass and not layout.multilabel and is_padded(survey.truth.mass):
        layout = replace(layout, is_padded=True)  # the sample had no class 0
        survey = _survey(passes, table, layout)
    has_words = bool(survey.other_words) or any(map(is_gap, listed_classes(request.columns.ordinal)))
    if survey.gap_words and layout.gaps_are_missing == has_words:
        layout = replace(layout, gaps_are_missing=not has_words)
        survey = _survey(passes, table, layout)
    if not sample.is_whole and any(model.scores for model in layout.models):
        # Classes that the sample missed may have score columns of their own.
        revised = resolve(table, sample.columns, request, survey.truth.mass.keys(), with_models=with_models)
        if revised.models != layout.models:
            layout = replace(revised, gaps_are_missing=layout.gaps_are_missing, is_padded=layout.is_padded)
            layout = with_spellings(layout, written or ()) if request.reading.free_text else layout
            survey = _survey(passes, table, layout)
    stack, design = None, find_design(table, layout, sample, survey, passes.scan, request.study)
    if design != Design():
        table, layout, stack = reshape(table, layout, design, request, is_local=isinstance(passes, LocalPasses))
        if design.models or design.repeats or design.repeat or design.id_restarts:
            survey = _survey(passes, table, layout)
    if _has_late_repeats(layout, survey, request):
        assert layout.id
        layout = replace(layout, clusterings=(*layout.clusterings, Clustering(layout.id, has_gap_words=False)))
        survey = _survey(passes, table, layout)
    meaning = _settled(table, layout, survey, request)
    if survey.unpriced and (positive := meaning.classes.positive) is not None:
        layout = with_spared(layout, meaning.classes.index, positive)
        survey = _survey(passes, table, layout)
        meaning = _settled(table, layout, survey, request)
        if meaning.classes.positive != positive:
            raise ReportgenError("Leaving out the rows without a cost makes the other class the rarer. Add --positive.")
    return Read(describe(table, request.columns, meaning, survey, passes.digests()), table, meaning, passes, stack)


def _has_late_repeats(layout: Layout, survey: Survey, request: Request) -> bool:
    """Whether the id recurs, but not within the sample."""
    if (
        request.study.no_cluster
        or layout.id_restarts
        or any(each.named or each.field == layout.id for each in layout.clusterings)
    ):
        return False
    return survey.ids is not None and len(survey.ids.repeats) > 0


def with_spared(layout: Layout, classes: dict[str, int], positive: int) -> Layout:
    """A positive row cannot be a false positive, so it needs no cost for that."""
    positives = frozenset(label for label, at in classes.items() if at == positive)
    return replace(
        layout,
        cost_fp=layout.cost_fp and replace(layout.cost_fp, spared=positives),
        cost_fn=layout.cost_fn and replace(layout.cost_fn, spared=frozenset(classes) - positives),
    )


def _settled(table: Table, layout: Layout, survey: Survey, request: Request) -> Meaning:
    if survey.faults.found and not request.reading.drop_invalid:
        is_sets = not layout.multilabel and looks_multilabel(layout.truth.column, survey.truth.mass)
        is_raw = not layout.spellings and raw_answers(survey)
        refuse_invalid(survey.faults, table, MULTILABEL_HINT if is_sets else HINT if is_raw else "")
    if not survey.lines:
        reasons = [f"{counted(found.rows, 'row')} {found.reason}" for found in dropped_rows(survey.faults, table)]
        reasons += [f"{counted(survey.weightless, 'row')} had a weight or count of 0"] * bool(survey.weightless)
        raise ReportgenError(
            f"{table.name} has no rows left to evaluate: {listing(reasons)}. "
            f"The truth was read from {cited(layout.truth.column)} (--label)."
        )
    return settle(layout, survey, request.columns, request.earlier_positive)


def first_columns(table: Table, request: Request) -> Sampled:
    sample = first_rows(table)
    return Sampled(profile(table, sample.cells, relabelling(request.reading.relabel)), sample.is_whole)


def first_layout(table: Table, sample: Sampled, request: Request, *, with_models: bool) -> tuple[Layout, Sampled]:
    """From the first rows, unless they are too much alike to speak for the rest."""
    try:
        layout = resolve(table, sample.columns, request, (), with_models=with_models)
        if sample.is_whole or not seems_sorted(layout, sample.columns):
            return layout, sample
    except ReportgenError as error:
        if sample.is_whole or isinstance(error, UnknownColumn):
            raise
    sample = Sampled(profile(table, spread_rows(table), relabelling(request.reading.relabel)), is_whole=False)
    return resolve(table, sample.columns, request, (), with_models=with_models), sample


def _survey(passes: Passes, table: Table, layout: Layout) -> Survey:
    survey = passes.survey(table, layout)
    if survey is None:
        raise no_rows(table)
    return survey
