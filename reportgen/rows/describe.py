"""The description of what was read, with every inference as a sentence."""

import hashlib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reportgen.infer.record import Layout
from reportgen.infer.slices import MAX_SCANNED_COLUMNS
from reportgen.options import ColumnOptions
from reportgen.result.input import Input, InputFile, RawAnswers, UnmatchedAnswer
from reportgen.rows.answers import NO_ANSWER, looks_like_raw_answers
from reportgen.rows.faults import dropped_rows
from reportgen.rows.meaning import Meaning
from reportgen.rows.predictions import Description
from reportgen.rows.survey import Survey
from reportgen.table.cells import is_gap
from reportgen.table.labels import looks_multilabel
from reportgen.table.names import cited, cited_list
from reportgen.table.table import Table
from reportgen.wording import counted, listing

_ANSWERS_SHOWN = 8


def describe(
    table: Table, options: ColumnOptions, meaning: Meaning, survey: Survey, digests: Sequence[str]
) -> Description:
    """`digests` are those of `table.all_members`."""
    layout, classes, clusters = meaning.layout, meaning.classes, meaning.clusters
    folds = meaning.folds
    dropped = dropped_rows(survey.faults, table)
    duplicates = survey.ids.duplicates(layout.id.column, table) if survey.ids and layout.id else None
    duplicates = duplicates and replace(duplicates, restarts=layout.id_restarts)
    files = [InputFile(member.part.name, digest) for member, digest in zip(table.all_members, digests, strict=True)]
    files = list(dict.fromkeys(files)) if table.from_files else files  # a workbook has a part for each sheet
    study = {
        "cluster": (clusters.column,) if clusters else (),
        "model": layout.stacked_by,
        "repeat": (layout.repeat.column,) if layout.repeat else (),
        "fold": (layout.fold.column,) if layout.fold and folds else (),
    }
    summary = Input(
        name=table.name,
        rows=survey.rows,
        rows_dropped=sum(found.rows for found in dropped),
        sha256=digests[0] if len(files) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest(),
        files=tuple(files if table.from_files else files[len(table.members) :]),
        columns=layout.roles | {role: columns for role, columns in study.items() if columns},
        clusters=clusters.count if clusters else None,
        effective_rows=survey.weights**2 / survey.squared_weights if survey.squared_weights else None,
        dropped=dropped,
        duplicates=duplicates,
        where=table.where,
        answers=_answers(meaning, survey) if layout.spellings else None,
        looks_free_text=None if layout.spellings or layout.multilabel else raw_answers(survey),
        missing_like_classes=() if options.ordinal else tuple(filter(is_gap, classes.names)),
        looks_multilabel=None if layout.multilabel else looks_multilabel(layout.truth.column, classes.names),
    )
    notes = [
        *table.notes,
        *_roles(layout, options, table),
        *layout.notes,
        *([folds.note] if folds else []),
        *classes.notes,
        *(clusters.notes if clusters else ()),
        *(found.note for found in (*meaning.scorings, *meaning.groupings) if found and found.note),
        *_scan(meaning),
    ]
    if layout.codes and not clusters:
        notes.append(
            f"Rows are taken to be independent, though the codes in {cited_list(layout.codes, 3)} recur (--cluster)."
        )
    if survey.weightless:
        notes.append(f"{counted(survey.weightless, 'row')} with a weight or count of 0 had no effect.")
    if duplicates and survey.ids and survey.ids.halvings:
        notes.append(
            f"The repeats in {cited(duplicates.column)} are estimated from 1 in {1 << survey.ids.halvings:,} ids."
        )
    return Description(
        classes.task,
        classes.names,
        classes.positive,
        tuple(scoring.info for scoring in meaning.scorings),
        tuple(found.column for found in meaning.groupings if found),
        summary,
        tuple(notes),
        clusters.size if clusters else 0,
        folds.resampling if folds else None,
        in_file_order=bool(layout.stacked_by)
        or max(len(options.score), len(options.prediction), len(options.join)) < len(layout.models),
    )


def _answers(meaning: Meaning, survey: Survey) -> RawAnswers:
    unmatched = {
        model.name: tuple(UnmatchedAnswer(*each) for each in own.commonest(_ANSWERS_SHOWN))
        for model, own in zip(meaning.layout.models, survey.unmatched, strict=True)
        if own and own.rows
    }
    return RawAnswers(NO_ANSWER if NO_ANSWER in meaning.classes.names else None, unmatched)


def raw_answers(survey: Survey) -> str | None:
    found = (looks_like_raw_answers(said.column, survey.truth.mass, said.mass) for said in survey.predicted if said)
    return next(filter(None, found), None)


def _roles(layout: Layout, options: ColumnOptions, table: Table) -> Iterator[str]:
    given = {role: getattr(options, role) for role in layout.roles}
    given |= {"score": options.score or options.class_score, "id": options.id or table.join_id}
    nouns = {"label": "truth"}
    inferred = {role: columns for role, columns in layout.roles.items() if not given[role]}
    if inferred:
        phrases = [f"{nouns.get(role, f'{role}s')} from {cited_list(columns, 3)}" for role, columns in inferred.items()]
        joined = "; ".join(phrases) if any(len(columns) > 1 for columns in inferred.values()) else listing(phrases)
        yield f"Read the {joined} ({', '.join(f'--{role}' for role in inferred)})."
    if table.keep_blank:
        yield "A row of empty cells counts as an example with no labels."


def _scan(meaning: Meaning) -> Iterator[str]:
    scanned = [found.column.name for found in meaning.groupings if found and not found.column.named]
    if scanned:
        yield f"Scanned {listing(list(map(cited, scanned)), 4)} for weak groups (--slice, --no-slices)."
    if unscanned := meaning.layout.unscanned:
        yield f"The scan stops at {MAX_SCANNED_COLUMNS} columns and left out {cited_list(unscanned, 3)} (--slice)."
