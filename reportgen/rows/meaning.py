"""From decoded rows to the batches of analysis, once the survey has settled what they mean."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.record import Labels, Layout
from reportgen.options import ColumnOptions
from reportgen.rows import decode
from reportgen.rows.answers import NO_ANSWER
from reportgen.rows.classes import Classes, settle_classes
from reportgen.rows.clusters import Clusters, settle_clusters
from reportgen.rows.decode import Decoded, Said
from reportgen.rows.folds import Folds, settle_folds
from reportgen.rows.groups import Grouping, grouping
from reportgen.rows.order import listed_classes
from reportgen.rows.predictions import Batch
from reportgen.rows.scores import Scoring, settle_scores, turned_scores
from reportgen.rows.survey import Survey
from reportgen.table.cells import Coded
from reportgen.table.names import cited_list


@dataclass(frozen=True)
class Meaning:
    layout: Layout
    classes: Classes
    scorings: tuple[Scoring, ...]
    groupings: tuple[Grouping | None, ...]
    clusters: Clusters | None
    folds: Folds | None

    def batches(self, rows: Decoded) -> Iterator[Batch]:
        # A set of labels takes one cell in the file, but one for each label here.
        size = max(1, 4 * decode.BATCH_CELLS // len(self.classes.names)) if self.layout.multilabel else len(rows)
        for start in range(0, len(rows), size or 1):
            yield self._batch(rows if len(rows) <= size else rows[start : start + size])

    def _batch(self, rows: Decoded) -> Batch:
        outputs, truth = [], self._indices(rows.truth, self.layout.truth)
        for model, scoring, said, raw in zip(
            self.layout.models, self.scorings, rows.predicted, rows.scores, strict=True
        ):
            predicted = self._indices(said, model.prediction) if model.prediction and said is not None else None
            unanswered = None
            if self.layout.spellings and isinstance(said, Coded) and predicted is not None:
                unanswered = said.lookup(NO_ANSWER.__eq__, bool)
                # Two classes stay two: the answer that is wrong is the other one.
                predicted = np.where(unanswered, 1 - truth, predicted) if self.classes.task == "binary" else predicted
            outputs.append(replace(scoring.outputs(predicted, raw, self.classes), unanswered=unanswered))
        sliced = zip(self.groupings, rows.slices, strict=True)
        groups = tuple(found.indices(values) for found, values in sliced if found and values is not None)
        cluster = self.clusters.indices(rows.clusters[self.clusters.candidate]) if self.clusters else None
        cost_fp, cost_fn = rows.costs
        positions = rows.position_array()
        fold = self.folds.indices(rows.folds) if self.folds and rows.folds else None
        return Batch(truth, tuple(outputs), positions, rows.weight, rows.count, groups, cluster, cost_fp, cost_fn, fold)

    def _indices(self, said: Said, labels: Labels) -> np.ndarray:
        index, size = self.classes.index, len(self.classes.names)
        if not self.layout.multilabel and isinstance(said, Coded):
            # A value that is no class belongs to a row that was left out.
            return said.lookup(lambda label: index.get(label, 0), np.intp)
        if isinstance(said, Coded):
            used, codes = np.unique(said.codes, return_inverse=True)
            sets = np.zeros((len(used), size), bool)
            for row, code in enumerate(used.tolist()):
                sets[row, [index[label] for label in said.values[code]]] = True
            return sets[codes]
        flags = np.zeros((len(said), size), bool, order="F")
        flags[:, [index[name] for name in labels.names]] = said
        return flags


def _as_answered(survey: Survey) -> Survey:
    """Raw answers bring no class of their own, and a missing one says nothing about what a score means."""
    scores = tuple(
        own
        and replace(own, by_prediction={said: span for said, span in own.by_prediction.items() if said != NO_ANSWER})
        for own in survey.scores
    )
    return replace(survey, predicted=(None,) * len(survey.predicted), scores=scores)


def settle(layout: Layout, survey: Survey, options: ColumnOptions, earlier_positive: str | None) -> Meaning:
    lacks_answers = bool(layout.spellings) and any(said and NO_ANSWER in said.mass for said in survey.predicted)
    survey = _as_answered(survey) if layout.spellings else survey
    classes = settle_classes(layout, survey, options.positive, earlier_positive, listed_classes(options.ordinal))
    if options.ordinal and lacks_answers and classes.task != "binary":
        raise ReportgenError("Some answers match no class, so --ordinal cannot say how far off they are. Leave it out.")
    if options.lower_is_positive and not any(survey.scores):
        raise ReportgenError("--lower-is-positive needs a column of scores. Name one with --score, or leave it out.")
    if lacks_answers and classes.task != "binary":
        index = classes.index | {NO_ANSWER: len(classes.names)}
        classes = replace(classes, names=(*classes.names, NO_ANSWER), index=index)
    for model in layout.models:
        flagged = model.prediction.names if model.prediction else ()
        if flagged and (lacking := [name for name in classes.names if name not in flagged]):
            raise ReportgenError(f"The predictions have no column for the label {cited_list(lacking)}. Add it.")
    scorings = tuple(
        turned_scores(model, seen, classes)
        if options.lower_is_positive
        else settle_scores(model, seen, classes, layout.truth.column)
        for model, seen in zip(layout.models, survey.scores, strict=True)
    )
    clusters = settle_clusters(layout.clusterings, survey.clusters)
    # A group that is one cluster cannot be told from chance, so the scan passes over the clusters' own column.
    groupings = tuple(
        None
        if clusters and slicing.field.column == clusters.column and not slicing.named
        else grouping(slicing, seen, survey.unlabelled)
        for slicing, seen in zip(layout.slices, survey.slices, strict=True)
    )
    return Meaning(layout, classes, scorings, groupings, clusters, settle_folds(layout, survey.folds))
