"""From a sample and the options to the reading. What the options name comes first, and inference fills the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.answers import answers_for, refuse_other_booleans
from reportgen.infer.blocks import Blocks, named_after_filter, proposed_blocks
from reportgen.infer.claims import answers_among
from reportgen.infer.clusters import clusterings_of
from reportgen.infer.columns import Column
from reportgen.infer.counts import count_notes
from reportgen.infer.design import find_design
from reportgen.infer.models import Roles
from reportgen.infer.multilabel import multilabel_roles
from reportgen.infer.named import named_columns
from reportgen.infer.overview import Overview, Scan, overview
from reportgen.infer.producers import recognised
from reportgen.infer.reading import Answers, Design, Labels, Model, Reading, Slicing
from reportgen.infer.request import Request
from reportgen.infer.single_label import single_label_roles
from reportgen.infer.slices import amount_field, scanned_slices
from reportgen.infer.split_words import is_called_a_split
from reportgen.infer.splits import find_split, split_marks
from reportgen.infer.truth import truth_column, with_one_class
from reportgen.infer.watched import advances, still_watched
from reportgen.table import cells, money, names
from reportgen.table.labels import PADDING, gaps_are_missing, is_padded, ordered
from reportgen.table.names import cited, cited_list
from reportgen.table.table import Table


class Inference:
    """Making one finds the truth and the models in a sample. `reading` adds what only all rows can show."""

    def __init__(self, table: Table, columns: Sequence[Column], request: Request, *, is_whole: bool) -> None:
        self.table, self.request, self.is_whole = table, request, is_whole
        is_plain = request.fits_models or request.columns.multilabel
        self.columns = list(columns) if is_plain else recognised(columns)
        self.by_name = {column.name: column for column in self.columns}
        self.named = named_columns(table, self.columns, request)
        taken = self.named.taken
        self.marks = {c: marks for c in self.columns[:2000] if c not in taken and (marks := split_marks(c))}
        self.asked = request.named_among(list(self.by_name))
        splits = [column for column, marks in self.marks.items() if marks.is_sure and column.name not in self.asked]
        self.roles = _roles([c for c in self.columns if c not in taken and c not in splits], request, table.name)
        self.truth = self.roles.labelled[0]
        shared = [column for column in self.named.shared.values() if column not in self.named.single.values()]
        spare = sorted({*self.roles.spare, *splits, *shared}, key=lambda column: column.order)
        self.id = self.named.single.get("id") or _row_id(spare, self.truth)
        self.spare = [column for column in spare if column is not self.id]

    @property
    def seems_sorted(self) -> bool:
        """Whether the sample has long runs of one class, or outputs that are all alike."""
        codes = self.truth.labels.codes
        if np.count_nonzero(codes[1:] != codes[:-1]) < min(2 * len(self.truth.labels.values), len(codes) / 2):
            return True
        outputs = [column for column in self.columns[:200] if column.has(names.SCORE | names.PREDICTION)]
        return len(outputs) < 20 and any(not c.filled or (c.is_numeric and not np.ptp(c.finite)) for c in outputs)

    def reading(self, scan: Scan) -> Reading:
        request, roles, named = self.request, self.roles, self.named
        splits = self._splits()
        blocks = self._blocks(splits)
        truth = [field.column for field in roles.truth.fields] if roles.truth else []
        counted = [*(column.name for column in splits), *truth[: request.is_free_text]]
        seen = overview(scan, counted, [*(column.name for column in splits), *blocks.columns], blocks.keys, truth)
        split, split_notes = find_split(splits, seen, asked="split" in named.single)
        judged = seen.among(split.column, split.values[split.judged]) if split else seen
        design, design_notes = find_design(blocks, judged, request.study)
        design = replace(design, split=split)
        spare = self._spare(design, blocks)
        clusterings, cluster_notes = clusterings_of(spare, self.id, named, roles.labelled, design, request)
        slices, slice_notes = self._slices(spare)
        answers, answer_notes = self._answers(seen)
        set_aside, aside_notes = answers_among(self.spare, self.truth) if request.fits_models else ((), [])
        relabel = {old: new for column in roles.labelled for old, new in column.relabel.items()}
        notes = [*split_notes, *roles.notes, *self._doubts(spare), *answer_notes, *design_notes, *aside_notes]
        return Reading(
            _renamed_labels(roles.truth, relabel),
            self._models(blocks, relabel),
            request.columns.multilabel,
            gaps_are_missing=self._gaps_are_missing,
            is_padded=self._is_padded,
            classes=() if roles.truth else ordered(self.truth.counts),
            relabel=relabel,
            answers=answers,
            weight=named.single["weight"].field if "weight" in named.single else None,
            count=named.single["count"].field if "count" in named.single else None,
            id=self.id.field if self.id else None,
            clusterings=clusterings,
            costs={role: amount_field(named.shared[role]) for role in request.costs},
            currency=_currency([named.shared[role] for role in request.costs]),
            design=design,
            slices=slices,
            show=named.shown,
            set_aside=set_aside,
            notes=(*notes, *cluster_notes, *slice_notes),
        )

    @property
    def _gaps_are_missing(self) -> bool:
        if any(cells.is_gap(name.strip()) for each in self.request.columns.ordinal for name in each.split(",")):
            return False
        labelled = self.roles.labelled[: 1 if self.request.is_free_text else None]
        return self.request.columns.multilabel or all(gaps_are_missing(column.labels.values) for column in labelled)

    @property
    def _is_padded(self) -> bool:
        classes = {label for column in self.roles.labelled for label in column.counts}
        return not self.request.columns.multilabel and is_padded(classes.union(*(m.classes for m in self.roles.models)))

    def _splits(self) -> list[Column]:
        if "split" in self.named.single:
            return [self.named.single["split"]]
        found = [c for c in self.spare if c in self.marks and c.name not in self.asked and not self.request.fits_models]
        return sorted(found, key=lambda column: not is_called_a_split(column.header))[:3]

    def _blocks(self, splits: Sequence[Column]) -> Blocks:
        if self.request.fits_models:
            return Blocks()
        spare = [column for column in self.spare if not (column in splits and self.marks[column].is_sure)]
        return proposed_blocks(self.named.blocks, spare, self.truth, self.id, self.request, self.is_whole)

    def _spare(self, design: Design, blocks: Blocks) -> list[Column]:
        """The columns that the design leaves without a role."""
        taken = {name for own in design.roles.values() for name in own} | set(blocks.models if design.models else ())
        return [column for column in self.spare if column.name not in taken]

    def _models(self, blocks: Blocks, relabel: dict[str, str]) -> tuple[Model, ...]:
        """With --relabel applied to the classes that their columns are named after."""
        models = named_after_filter(self.roles.models, [self.by_name[name] for name in blocks.models], self.table)
        return tuple(
            replace(
                model,
                score_classes=_renamed(model.score_classes, relabel, may_merge=not self.request.columns.multilabel),
                prediction=_renamed_labels(model.prediction, relabel),
                measures=tuple(map(amount_field, self.named.measures)),
            )
            for model in models
        )

    def _slices(self, spare: Sequence[Column]) -> tuple[tuple[Slicing, ...], list[str]]:
        spare = [c for c in spare if c not in self.named.slices and c.role not in ("aside", "fold", "repeat")]
        if self.request.fits_models:
            # Some range of a numeric feature always straddles the boundary between classes, which is no news.
            spare = [column for column in spare if not (column.is_numeric or column in self.marks)]
        spare = [] if self.request.breakdown.no_slices else spare
        scanned, notes = scanned_slices(spare, self.truth, self.roles.models, self.by_name)
        found = {each.field.column: each for each in (*self.named.slices.values(), *scanned)}
        if not (self.request.breakdown.no_slices or self.request.fits_models):
            found |= still_watched(self.request.watched, found, self.by_name)
        columns = ((self.by_name[name], each) for name, each in found.items())
        return tuple(replace(each, position=own.order, advances=advances(own, each)) for own, each in columns), notes

    def _doubts(self, spare: Sequence[Column]) -> list[str]:
        if self.request.fits_models or self.request.columns.multilabel:
            return []
        notes = [
            f"The figures include the training rows that {cited(column.name)} marks, as it is a slice (--split)."
            for column, marks in self.marks.items()
            if column in self.named.slices and marks.is_sure and "training" in marks.uses.values()
        ]
        if self.id or self.named.single.keys() & {"weight", "count"}:
            return notes
        outputs = [self.by_name[name] for model in self.roles.models for name in model.columns if name in self.by_name]
        return notes + count_notes([self.truth, *outputs], [c for c in spare if c not in self.named.slices])

    def _answers(self, seen: Overview) -> tuple[Answers | None, list[str]]:
        if not self.request.is_free_text:
            return None, []
        truth, *replies = self.roles.labelled
        if not replies:
            fault = (
                "does not apply to --multilabel"
                if self.request.columns.multilabel
                else "needs a column of answers (--prediction)"
            )
            raise ReportgenError(f"--free-text reads one class from each answer, so it {fault}.")
        written = {truth.relabel.get(label, label) for label in seen.values.get(truth.name, truth.counts)}
        is_missing = cells.is_gap if self._gaps_are_missing else "".__eq__
        true = {label for label in written if not (is_missing(label) or (label == PADDING and self._is_padded))}
        answers, note = answers_for(true, truth.relabel, self.request.reading.answer_pattern)
        refuse_other_booleans(answers, replies)
        return answers, [note]


def _roles(columns: Sequence[Column], request: Request, where: str) -> Roles:
    if request.columns.multilabel:
        return multilabel_roles(columns, request, where)
    columns = _without_copies(columns)
    if not request.fits_models:
        return single_label_roles(columns, request, where)
    found = truth_column(columns, request.columns.label, [], where)
    truth = with_one_class(found) if found.may_hold_records else found
    return Roles(Labels((truth.field,), truth.name), (), [column for column in columns if column is not found], [truth])


def _row_id(spare: Sequence[Column], truth: Column) -> Column | None:
    """'id' even where it repeats; 'order_id' only where each of its values seems to be one example."""
    called = [c for c in spare if c.role == "id" or (not c.role and names.is_some_id(c.header) and not c.is_fractional)]
    for column in sorted(called, key=lambda column: (not names.is_id(column.header), not column.role, column.name)):
        distinct = len(column.counts)
        is_stacked = distinct > 50 and column.pairs_with(truth) == len(column.labels.values)
        is_stacked = is_stacked and len(truth.counts) < distinct / 2
        if distinct > 1 and (names.is_id(column.header) or distinct >= 0.9 * column.filled or is_stacked):
            return column
    return None


def _currency(costs: Sequence[Column]) -> str | None:
    found = {sign for column in costs if cells.is_text(column.sample) for sign in money.currencies(column.sample)}
    return found.pop() if len(found) == 1 else None


def _renamed_labels(labels: Labels | None, relabel: dict[str, str]) -> Labels | None:
    return labels and replace(labels, names=_renamed(labels.names, relabel, may_merge=False))


def _renamed(classes: Sequence[str], relabel: dict[str, str], *, may_merge: bool) -> tuple[str, ...]:
    found = tuple(relabel.get(name, name) for name in classes)
    if not may_merge and (merged := cited_list(name for name, times in Counter(found).items() if times > 1)):
        raise ReportgenError(f"--relabel cannot merge labels that have a column each, as {merged} would.")
    return found


def _without_copies(columns: Sequence[Column]) -> list[Column]:
    """A joined file may repeat the truth or the features beside its predictions."""
    main = {column.folded: column for column in columns if column.origin is None}

    def is_copy(column: Column) -> bool:
        twin = main.get(column.folded)
        return column.origin is not None and twin is not None and twin.equals(column)

    copies = {column for column in columns if is_copy(column) and not column.has(names.PREDICTION | names.SCORE)}
    # A file with nothing else is a perfect submission.
    with_more = {c.origin for c in columns if c not in copies and not names.is_row_number(c.header)}
    return [column for column in columns if column not in copies or column.origin not in with_more]
