"""What the blocks of a table are: models on the same rows, repeats of them, or different rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.blocks import Blocks
from reportgen.infer.columns import Column
from reportgen.infer.models import MAX_MODELS
from reportgen.infer.overview import Overview
from reportgen.infer.questions import pasted, question
from reportgen.infer.reading import Design, Matching
from reportgen.options import StudyOptions
from reportgen.table.names import MODEL, cited, cited_list, has
from reportgen.wording import counted

_FEWEST_SHARED = 0.2  # of the rows. Any set of texts has a few copies


def find_design(blocks: Blocks, seen: Overview, study: StudyOptions) -> tuple[Design, list[str]]:
    """`seen` has the judged rows. Also the notes on what was made of them."""
    if not blocks.columns:
        return Design(), []
    may_ask = study.cluster is None and not study.no_cluster  # either says what recurring rows are
    key = _key(blocks, seen)
    models = _models(blocks, key, seen)
    given = models.over if models else ()
    repeats = _repeats(blocks, key, seen, given, may_ask)
    for column in blocks.suspects:
        _ask_if_stacked(column, blocks, key, seen, given, repeats.over if repeats else ())
    if may_ask and not models:
        models = _unmatched_models(blocks, key, seen)
    restarts = [] if repeats else _restarts(blocks, given, seen)
    is_repeat = "repeat" in blocks.asked or (repeats and blocks.repeat in repeats.over)
    design = Design(
        models=models and replace(models, are_settings=blocks.are_settings),
        repeats=repeats,
        repeat=blocks.repeat if is_repeat else None,
        fold=blocks.fold,
        id_restarts=bool(restarts),
    )
    return design, [*_notes(design, blocks, key, seen, study), *restarts]


def _key(blocks: Blocks, seen: Overview) -> str | None:
    """What identifies an example: the column that is called an id, unless the values of another do it better."""

    def identifies(name: str, *, may_be_regular: bool) -> bool:
        found = seen.recurrence(Matching(blocks.stacking, name))
        is_shared = found.shared > _FEWEST_SHARED and found.agrees and (found.is_telling or may_be_regular)
        return is_shared and seen.excerpts[name].is_once_in(blocks.stacking)

    if not blocks.other_keys or (blocks.id and identifies(blocks.id, may_be_regular=True)):
        return blocks.id
    in_order = seen.recurrence(Matching(blocks.stacking, None))
    if in_order.holds and in_order.is_complete and in_order.is_telling:
        return blocks.id
    # Numbers that count the rows of sorted blocks agree on the truth, whatever the rows are.
    return next(
        (c.name for c in blocks.other_keys if identifies(c.name, may_be_regular=not _counts_rows(c))), blocks.id
    )


def _counts_rows(key: Column) -> bool:
    return key.is_numeric and bool((np.diff(key.numbers) == 1).mean() > 0.5)


def _models(blocks: Blocks, key: str | None, seen: Overview) -> Matching | None:
    over: tuple[str, ...] = ()
    for name in blocks.models:
        over += (name,) * seen.varies(name, within=over)  # one that restates the others adds nothing to a name
    if not over:
        return None
    resamples, is_asked = tuple(filter(None, (blocks.repeat, blocks.fold))), "model" in blocks.asked
    matchings = dict.fromkeys(
        Matching(columns, own, resamples[:size])
        for columns in (over, *((name,) for name in over if not is_asked))
        for own in (key, None)
        for size in range(len(resamples), -1, -1)
    )
    holding = []
    for matching in matchings:
        if (found := seen.recurrence(matching)).holds and found.is_complete:
            return matching
        holding += [matching] * found.holds
    if holding or not is_asked:
        return next(iter(holding), None)
    # Matching all rows will say what is wrong.
    return Matching(over, key if key and seen.recurrence(Matching(over, key)).shared else None)


def _unmatched_models(blocks: Blocks, key: str | None, seen: Overview) -> Matching | None:
    """Copies of the same rows that nothing pairs, as some are lost or all are sorted. Unstacking says so."""
    over = tuple(name for name in blocks.models if 1 < seen.in_order.count(name) <= MAX_MODELS)
    if not over:
        return None
    is_sorted = (
        not key and any(has(name, MODEL) for name in over) and seen.recurrence(Matching(over, None)).may_be_shuffled
    )
    return Matching(over, None) if is_sorted or seen.in_order.share_stretches(over) else None


def _repeats(blocks: Blocks, key: str | None, seen: Overview, given: tuple[str, ...], may_ask: bool) -> Matching | None:
    repeat, fold = ((name,) if name and seen.varies(name, given) else () for name in (blocks.repeat, blocks.fold))
    overs = [over for over in dict.fromkeys([repeat, (*repeat, *fold), fold]) if over]
    for over in overs if key else ():
        # Repeated holdouts share only some of their rows.
        found = seen.recurrence(Matching(over, key, given))
        if found.holds or (over == repeat and found.shared and found.agrees):
            return Matching(over, key)
    for over in sorted(overs, key=len, reverse=True):
        found = seen.recurrence(Matching(over, None, given))
        # Stratified folds of a sorted table have the same truths, and yet different rows.
        if found.holds and (found.is_telling or over == repeat):
            return Matching(over, None)
    if repeat and may_ask and not key:
        _refuse_unmatched_repeats(blocks, seen, Matching(repeat, None, given))
    return None


def _refuse_unmatched_repeats(blocks: Blocks, seen: Overview, matching: Matching) -> None:
    (column,) = matching.over
    if "repeat" in blocks.asked or seen.recurrence(matching).may_be_shuffled:
        raise ReportgenError(
            f"{cited(column)} marks {seen.in_order.count(column)} repeats, but their truths are not in the same order, "
            "so nothing tells which rows are one example, and the intervals would be too narrow. Add a column of ids "
            "(--id), or keep one repeat with --where. If the rows are all different, use --no-cluster."
        )


def _ask_if_stacked(
    sampled: Column, blocks: Blocks, key: str | None, seen: Overview, models: tuple[str, ...], repeats: tuple[str, ...]
) -> None:
    """Where the same truths recur under each value of a column whose name says nothing."""
    column, given = sampled.name, (*models, *repeats)
    if not seen.varies(column, given) or seen.in_order.count(column) > MAX_MODELS:
        return
    # Where a grid lacks a cell, neither of its columns stacks the rows by itself.
    beside = models or tuple(filter(seen.varies, blocks.models))
    matchings = dict.fromkeys(
        Matching((column,), own, (*within, *repeats)) for within in (models, beside) for own in (key, None)
    )
    matching = next((each for each in matchings if _is_evident(each, seen)), None)
    if not matching and (given or not seen.in_order.share_stretches([column])):
        return
    stacked = (*(name for name in matching.given if name in beside), column) if matching else (column,)
    choices = [
        (pasted("--model-column", "+".join(stacked)), "if they are models to compare"),
        (pasted("--repeat-column", column), "if they are runs of one model"),
    ]
    within = f", within each {cited_list(stacked[:-1])}" * (len(stacked) > 1)
    raise question(
        f"The same rows recur under each of the {seen.in_order.count(column)} values of {cited(column)}{within}, going "
        f"{matching.how if matching else 'by their truths'}.",
        [*choices[:: -1 if sampled.is_numeric else 1], (pasted("--slice", column), "to pool them all")],
    )


def _is_evident(matching: Matching, seen: Overview) -> bool:
    found = seen.recurrence(matching)
    return found.holds and found.is_telling and (found.is_complete or found.shared > (0.6 if matching.given else 0.95))


def _restarts(blocks: Blocks, given: Sequence[str], seen: Overview) -> list[str]:
    """The note, where the id only numbers the rows of each fold or dataset."""
    if not (blocks.id and blocks.sources) or (own := seen.excerpts[blocks.id]).is_once_in(given):
        return []
    return [
        f"{cited(blocks.id)} starts anew in each {cited(name)}, so its repeats are different examples (--cluster)."
        for name in blocks.sources
        if own.is_once_in([*given, name]) and own.ids_are_unrelated(given)
    ][:1]


def _notes(design: Design, blocks: Blocks, key: str | None, seen: Overview, study: StudyOptions) -> Iterator[str]:
    varying = [name for name in blocks.models if has(name, MODEL) and 1 < seen.in_order.count(name) <= MAX_MODELS]
    if models := design.models:
        size = counted(seen.in_order.count(*models.over), "model")
        yield f"{cited_list(models.over)} stacks {size}, whose rows are paired {models.how} (--model-column, --id)."
    elif varying:
        yield (
            f"Nothing shows that the {counted(seen.in_order.count(*varying), 'value')} of {cited_list(varying)} cover "
            "the same rows, so the figures pool them (--model-column, --id, --where)."
        )
    if repeats := design.repeats:
        allowed = "each counts as a new row" if study.no_cluster else "the intervals allow for that"
        yield (
            f"The same examples recur over {cited_list(repeats.over)}, going {repeats.how}. The figures pool them, and "
            f"{allowed} (--repeat-column, --no-cluster)."
        )
    elif blocks.repeat and not key and seen.varies(blocks.repeat):
        yield f"The rows under each {cited(blocks.repeat)} are taken to be different examples (--repeat-column, --id)."
