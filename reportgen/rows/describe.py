"""The description of what was read, with every inference as a sentence."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

from reportgen.infer.answers import NO_ANSWER
from reportgen.infer.reading import Reading, Split
from reportgen.infer.request import Request
from reportgen.infer.splits import marked
from reportgen.result.input import Duplicates, Input, InputFile, RawAnswers, UnmatchedAnswer
from reportgen.rows.encoding import Encoding
from reportgen.rows.faults import dropped_rows
from reportgen.rows.ids import IdSketch
from reportgen.rows.predictions import Description
from reportgen.rows.survey import Survey, Surveys
from reportgen.table.cells import is_gap
from reportgen.table.names import cited, cited_list
from reportgen.table.table import Table
from reportgen.wording import counted, listing

_ANSWERS_SHOWN = 8


def describe(
    table: Table, reading: Reading, request: Request, encoding: Encoding, surveys: Surveys, digests: Sequence[str]
) -> Description:
    """`digests` are those of `table.all_members`."""
    classes, clusters, folds, options = encoding.classes, encoding.clusters, encoding.folds, request.columns
    notes = [
        *(_split_notes(reading.design.split, encoding, surveys) if reading.design.split else ()),
        *table.notes,
        *_inferred_roles(reading, request, table),
        *reading.notes,
        *([folds.note] if folds else []),
        *classes.notes,
        *(clusters.notes if clusters else ()),
        *(found.note for found in (*encoding.scorings, *encoding.groupings) if found and found.note),
        *_row_notes(encoding, surveys["judged"]),
    ]
    named = max(len(options.score), len(options.prediction), len(options.join))
    return Description(
        classes.task,
        classes.names,
        classes.positive,
        tuple(scoring.info for scoring in encoding.scorings),
        tuple(found.column for found in encoding.groupings if found),
        _input(table, reading, request, encoding, surveys["judged"], digests),
        tuple(notes),
        clusters.size if clusters else 0,
        folds.resampling if folds else None,
        in_file_order=reading.design.models is not None or named < len(reading.models),
    )


def _input(
    table: Table, reading: Reading, request: Request, encoding: Encoding, survey: Survey, digests: Sequence[str]
) -> Input:
    clusters, design = encoding.clusters, reading.design
    model_of = {column: model.name for model in encoding.reading.models for column in model.columns}
    dropped = dropped_rows(survey.faults, table, model_of)
    files = [InputFile(member.part.name, digest) for member, digest in zip(table.all_members, digests, strict=True)]
    files = list(dict.fromkeys(files)) if table.from_files else files  # a workbook has a part for each sheet
    study = ({"cluster": (clusters.column,)} if clusters else {}) | design.roles
    return Input(
        name=table.name,
        rows=survey.rows,
        rows_dropped=sum(found.rows for found in dropped),
        sha256=digests[0] if len(files) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest(),
        files=tuple(files if table.from_files else files[len(table.members) :]),
        columns=reading.roles | {role: own for role, own in study.items() if role != "fold" or encoding.folds},
        clusters=clusters.count if clusters else None,
        effective_rows=survey.weights**2 / survey.squared_weights if survey.squared_weights else None,
        dropped=dropped,
        duplicates=_duplicates(reading, survey),
        where=table.where,
        split=design.split.judged if design.split else None,
        answers=_answers(encoding, survey) if reading.answers else None,
        missing_like_classes=() if request.columns.ordinal else tuple(filter(is_gap, encoding.classes.names)),
        shown=reading.show,
        invalid_by_class={
            name: rows for name in encoding.classes.names if (rows := (survey.invalid or Counter())[name])
        },
        currency=reading.currency,
    )


def _id_sketch(reading: Reading, survey: Survey) -> IdSketch | None:
    among = (own for each, own in zip(reading.clusterings, survey.clusters, strict=True) if each.field == reading.id)
    return next(among, survey.ids)


def _duplicates(reading: Reading, survey: Survey) -> Duplicates | None:
    ids = _id_sketch(reading, survey)
    if not (reading.id and ids and ids.repeats):
        return None
    return Duplicates(reading.id.column, ids.repeats, ids.count - ids.alone, (), reading.design.id_restarts)


def _answers(encoding: Encoding, survey: Survey) -> RawAnswers:
    unmatched = {
        model.name: tuple(UnmatchedAnswer(*each) for each in own.commonest(_ANSWERS_SHOWN))
        for model, own in zip(encoding.reading.models, survey.unmatched, strict=True)
        if own and own.rows
    }
    return RawAnswers(NO_ANSWER if NO_ANSWER in encoding.classes.names else None, unmatched)


def validation_chooses(encoding: Encoding, surveys: Surveys) -> bool:
    """Whether there are validation rows beside the judged ones, and they can choose a threshold."""
    if "validation" not in surveys:
        return False
    known = surveys["validation"].truth.mass.keys() & encoding.classes.index
    return len(known) > 1 and any(scoring.info.scale for scoring in encoding.scorings)


def _split_notes(split: Split, encoding: Encoding, surveys: Surveys) -> Iterator[str]:
    def size(survey: Survey) -> int:
        return survey.rows + sum(rows for rows, _ in survey.faults.found.values())

    judged = f"{marked(split, split.judged, size(surveys['judged']))} in {cited(split.column)}"
    if split.judged == "training":
        yield f"The {judged} are all there are, and are judged."
        return
    said = [f"Only the {judged} are judged"]
    if "validation" in surveys:
        use = "choose any threshold" if validation_chooses(encoding, surveys) else "are left out"
        said.append(f"the {marked(split, 'validation', size(surveys['validation']))} {use}")
    if "training" in surveys:
        said.append(f"the {marked(split, 'training', size(surveys['training']))} only show overfitting")
    yield f"{'; '.join(said)} (--split, --where)."
    if "validation" in surveys and len(surveys["validation"].truth.mass) == 1:
        yield "The validation rows hold only one class, and so cannot choose a threshold."


def _inferred_roles(reading: Reading, request: Request, table: Table) -> Iterator[str]:
    options = request.columns
    given = {role: getattr(options, role) for role in reading.roles}
    given |= {"score": options.score or options.class_score, "id": options.id or table.join_id}
    if inferred := {role: columns for role, columns in reading.roles.items() if not given[role]}:
        phrases = [
            f"{'truth' if role == 'label' else f'{role}s'} from {cited_list(own, 3)}" for role, own in inferred.items()
        ]
        joined = "; ".join(phrases) if any(len(columns) > 1 for columns in inferred.values()) else listing(phrases)
        yield f"Read the {joined} ({', '.join(f'--{role}' for role in inferred)})."
    if table.keep_blank:
        yield "A row of empty cells counts as an example with no labels."


def _row_notes(encoding: Encoding, survey: Survey) -> Iterator[str]:
    if scanned := [found.column.name for found in encoding.groupings if found and not found.column.named]:
        aim = "weak groups" if encoding.reading.truth else "changes"
        yield f"Scanned {cited_list(scanned, 4)} for {aim} (--slice, --no-slices)."
    if survey.weightless:
        yield f"{counted(survey.weightless, 'row')} with a weight or count of 0 had no effect."
    ids = _id_sketch(encoding.reading, survey)
    if ids and ids.repeats and ids.halvings:
        yield f"The repeats of the id are estimated from 1 in {1 << ids.halvings:,} ids."
