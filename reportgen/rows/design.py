"""What the blocks of a table are: models on the same rows, repeats of them, or different rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, Sampled
from reportgen.infer.models import MAX_MODELS
from reportgen.infer.questions import pasted, question
from reportgen.infer.record import Blocks, Layout
from reportgen.options import StudyOptions
from reportgen.rows.passes import Scan
from reportgen.rows.recurrence import Excerpt, Recurrence
from reportgen.rows.survey import Survey
from reportgen.rows.suspects import counts_rows, suspected_blocks, suspected_keys
from reportgen.table.names import MODEL, cited, cited_list, has
from reportgen.table.part import Chunk
from reportgen.table.table import Table
from reportgen.wording import counted

_FEWEST_SHARED = 0.2  # of the rows. Any set of texts has a few copies


@dataclass(frozen=True)
class Matching:
    """How the rows of one example are found in the blocks of `over`."""

    over: tuple[str, ...]
    item: str | None  # by this id, or else by order
    given: tuple[str, ...] = ()  # among the rows that agree in these columns

    @property
    def how(self) -> str:
        return f"by {cited(self.item)}" if self.item else "by their order"


@dataclass(frozen=True)
class Design:
    models: Matching | None = None
    repeats: Matching | None = None  # where examples recur over repeats or folds
    repeat: str | None = None
    id_restarts: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Excerpts:
    in_order: Excerpt
    by_id: dict[str, Excerpt]

    @classmethod
    def of(cls, truth: Sequence[str], items: Sequence[str], columns: Sequence[str], chunk: Chunk) -> Self:
        by_id = {item: Excerpt.of(chunk, truth, item, columns) for item in items}
        return cls(Excerpt.of(chunk, truth, None, columns), by_id)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.in_order + other.in_order, {i: own + other.by_id[i] for i, own in self.by_id.items()})

    def judge(self, matching: Matching) -> Recurrence:
        return (self.by_id[matching.item] if matching.item else self.in_order).recurrence(matching.over, matching.given)

    def first_that_holds(self, matchings: Sequence[Matching]) -> Matching | None:
        """A complete one before any other."""
        holding = []
        for matching in dict.fromkeys(matchings):
            found = self.judge(matching)
            if found.holds and found.is_complete:
                return matching
            holding += [matching] * found.holds
        return next(iter(holding), None)


def shared_columns(layout: Layout) -> list[str]:
    """What an example has the same under every model."""
    return [*layout.roles["label"], *layout.roles.get("weight", ()), *layout.roles.get("count", ())]


def find_design(
    table: Table, layout: Layout, sample: Sampled, survey: Survey, scan: Scan, study: StudyOptions
) -> Design:
    blocks = layout.blocks
    may_ask = study.cluster is None and not study.no_cluster  # either says what recurring rows are
    suspects = suspected_blocks(layout, sample, survey) if may_ask and blocks.others else []
    named = tuple(name for name in (*blocks.models, blocks.repeat) if name)
    stacking = (*named, *(column.name for column in suspects))
    sources = blocks.sources if may_ask and survey.ids and len(survey.ids.repeats) else ()
    columns = list(dict.fromkeys([*stacking, *filter(None, [blocks.fold]), *sources]))
    if not columns:
        return Design()
    keys = suspected_keys(layout, sample, survey, stacking)
    truth, items = shared_columns(layout), [*filter(None, [blocks.item]), *(key.name for key in keys)]
    wanted = list(dict.fromkeys([*truth, *columns, *items]))
    seen: _Excerpts = scan(table, wanted, partial(_Excerpts.of, truth, items, columns))
    blocks = replace(blocks, item=_item(blocks.item, keys, seen, stacking))
    models = _models(blocks, seen)
    given = models.over if models else ()
    repeats = _repeats(blocks, seen, given, may_ask)
    for column in suspects:
        _ask_if_stacked(column, blocks, seen, given, repeats.over if repeats else ())
    models = models or _unmatched_models(blocks, seen, may_ask)
    is_repeat = "repeat" in blocks.asked or (repeats and blocks.repeat in repeats.over)
    notes = list(_pooling_notes(blocks, seen, models, repeats))
    restarts = _restarts(str(layout.blocks.item), sources, given, seen) if not repeats else []
    return Design(models, repeats, blocks.repeat if is_repeat else None, bool(restarts), (*notes, *restarts))


def _item(called: str | None, keys: Sequence[Column], seen: _Excerpts, over: tuple[str, ...]) -> str | None:
    """What identifies an example: the column that is called an id, unless the values of another do it better."""

    def identifies(name: str, *, may_be_regular: bool) -> bool:
        found = seen.judge(Matching(over, name))
        is_shared = found.shared > _FEWEST_SHARED and found.agrees and (found.is_telling or may_be_regular)
        return is_shared and seen.by_id[name].is_once_in(over)

    if not keys or (called and identifies(called, may_be_regular=True)):
        return called
    in_order = seen.judge(Matching(over, None))
    if in_order.holds and in_order.is_complete and in_order.is_telling:
        return called
    # Numbers that count the rows of sorted blocks agree on the truth, whatever the rows are.
    return next((key.name for key in keys if identifies(key.name, may_be_regular=not counts_rows(key))), called)


def _restarts(item: str, sources: Sequence[str], given: tuple[str, ...], seen: _Excerpts) -> list[str]:
    """The note, where the id only numbers the rows of each fold or dataset."""
    if not sources or (own := seen.by_id[item]).is_once_in(given) or not own.ids_are_unrelated(given):
        return []
    return [
        f"{cited(item)} starts anew in each {cited(name)}, so rows that share it are different examples (--cluster)."
        for name in sources
        if own.is_once_in([*given, name])
    ][:1]


def _items(blocks: Blocks) -> tuple[str | None, ...]:
    return (blocks.item, None) if blocks.item else (None,)


def _models(blocks: Blocks, seen: _Excerpts) -> Matching | None:
    over: tuple[str, ...] = ()
    for name in blocks.models:
        # A column that only restates the earlier ones adds nothing to a model's name.
        over += (name,) * (seen.in_order.count(*over, name) > seen.in_order.count(*over))
    if not over:
        return None
    resamples = tuple(filter(None, (blocks.repeat, blocks.fold)))
    matchings = [
        Matching(columns, item, resamples[:size])
        for columns in (over, *((name,) for name in over if "model" not in blocks.asked))
        for item in _items(blocks)
        for size in range(len(resamples), -1, -1)
    ]
    if (found := seen.first_that_holds(matchings)) or "model" not in blocks.asked:
        return found
    # Matching all rows will say what is wrong.
    is_shared = blocks.item and seen.judge(Matching(over, blocks.item)).shared > 0
    return Matching(over, blocks.item if is_shared else None)


def _unmatched_models(blocks: Blocks, seen: _Excerpts, may_ask: bool) -> Matching | None:
    """Copies of the same rows that nothing pairs, as some are lost or all are sorted. Unstacking says so."""
    over = tuple(name for name in blocks.models if 1 < seen.in_order.count(name) <= MAX_MODELS)
    if not (over and may_ask):
        return None
    found = seen.judge(Matching(over, None))
    is_sorted = found.has_equal_classes and found.is_telling and not found.is_balanced
    is_sorted = is_sorted and not blocks.item and any(has(name, MODEL) for name in over)
    return Matching(over, None) if is_sorted or seen.in_order.share_stretches(over) else None


def _repeats(blocks: Blocks, seen: _Excerpts, given: tuple[str, ...], may_ask: bool) -> Matching | None:
    def if_varying(name: str | None) -> tuple[str, ...]:
        return (name,) if name and seen.in_order.count(*given, name) > seen.in_order.count(*given) else ()

    repeat, fold = if_varying(blocks.repeat), if_varying(blocks.fold)
    overs = [over for over in dict.fromkeys([repeat, (*repeat, *fold), fold]) if over]
    if blocks.item:
        # Repeated holdouts share only some of their rows.
        for over in overs:
            found = seen.judge(Matching(over, blocks.item, given))
            if found.shared > 0 and found.agrees and (over == repeat or found.holds):
                return Matching(over, blocks.item)
    for over in sorted(overs, key=len, reverse=True):
        found = seen.judge(Matching(over, None, given))
        # Stratified folds of a sorted table have the same truths, and yet different rows.
        if found.holds and (found.is_telling or over == repeat):
            return Matching(over, None)
    if repeat and may_ask and not blocks.item:
        _refuse_unmatched_repeats(blocks, seen.judge(Matching(repeat, None, given)))
    return None


def _refuse_unmatched_repeats(blocks: Blocks, found: Recurrence) -> None:
    if "repeat" not in blocks.asked and not (found.has_equal_classes and found.is_telling):
        return
    column = str(blocks.repeat)
    raise ReportgenError(
        f"{cited(column)} marks {found.blocks} repeats, but their truths are not in the same order, so nothing tells "
        "which rows are one example, and the intervals would be too narrow. Add a column of ids (--id), or keep one "
        f"repeat with {pasted('--where', f'{column} = VALUE')}. If the rows are all different, use --no-cluster."
    )


def _ask_if_stacked(
    sampled: Column, blocks: Blocks, seen: _Excerpts, models: tuple[str, ...], repeats: tuple[str, ...]
) -> None:
    column, is_numbered = sampled.name, sampled.is_numeric and not sampled.is_fractional
    given = (*models, *repeats)
    if seen.in_order.count(*given, column) == seen.in_order.count(*given):
        return
    # Where a grid lacks a cell, neither of its columns stacks the rows by itself.
    grid = (*(models or (name for name in blocks.models if seen.in_order.count(name) > 1)), column)
    matchings = [Matching((column,), item, given) for item in _items(blocks)]
    matchings += [Matching(grid, item, repeats) for item in _items(blocks) if grid[1:]]

    def is_evident(found: Recurrence) -> bool:
        return found.holds and found.is_telling and (found.is_complete or found.shared > 0.95)

    matching = next((each for each in matchings if is_evident(seen.judge(each))), None)
    if not matching and (given or not seen.in_order.share_stretches([column])):
        return
    stacked = grid if models or (matching and matching.over == grid) else (column,)
    readings = [
        (pasted("--model-column", "+".join(stacked)), "if they are models to compare"),
        (pasted("--repeat-column", column), "if they are runs of one model"),
    ]
    within = f", within each {cited_list(stacked[:-1])}" * (len(stacked) > 1)
    raise question(
        f"The same rows recur under each of the {seen.in_order.count(column)} values of {cited(column)}{within}, going "
        f"{matching.how if matching else 'by their truths'}.",
        [*(readings[::-1] if is_numbered else readings), (pasted("--slice", column), "to pool them all")],
    )


def _pooling_notes(blocks: Blocks, seen: _Excerpts, models: Matching | None, repeats: Matching | None) -> Iterator[str]:
    varying = [name for name in blocks.models if has(name, MODEL) and 1 < seen.in_order.count(name) <= MAX_MODELS]
    if varying and not models:
        yield (
            f"Nothing shows that the {counted(seen.in_order.count(*varying), 'value')} of {cited_list(varying)} cover "
            "the same rows, so the figures pool them (--model-column, --id, --where)."
        )
    if blocks.repeat and not repeats and not blocks.item and seen.in_order.count(blocks.repeat) > 1:
        yield f"The rows under each {cited(blocks.repeat)} are taken to be different examples (--repeat-column, --id)."
