"""From decoded rows to the batches of analysis, once the survey has settled the classes, scales and groups."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.answers import NO_ANSWER
from reportgen.infer.reading import Labels, Reading
from reportgen.infer.request import Request
from reportgen.rows import decode
from reportgen.rows.cell_reader import LabelCells
from reportgen.rows.classes import Classes, settle_classes
from reportgen.rows.clusters import Clusters, settle_clusters
from reportgen.rows.decode import Decoded, Decoder, Subset
from reportgen.rows.folds import Folds, settle_folds
from reportgen.rows.groups import Grouping, grouping
from reportgen.rows.predictions import Batch, Outputs
from reportgen.rows.scores import Scoring, flipped_scores, settle_scores
from reportgen.rows.survey import Survey, Surveys
from reportgen.table.cells import Coded
from reportgen.table.names import cited_list


@dataclass(frozen=True)
class Encoding:
    decoder: Decoder
    classes: Classes
    scorings: tuple[Scoring, ...]
    groupings: tuple[Grouping | None, ...]
    clusters: Clusters | None
    folds: Folds | None

    @property
    def reading(self) -> Reading:
        return self.decoder.reading

    def batches(self, rows: Decoded, subset: Subset) -> Iterator[Batch]:
        rows = rows if subset == "judged" else self._of_known_classes(rows)
        # A set of labels takes one cell in the file, but one for each label here.
        size = max(1, 4 * decode.BATCH_CELLS // len(self.classes.names)) if self.reading.multilabel else len(rows)
        for start in range(0, len(rows), size or 1):
            yield self._batch(rows if len(rows) <= size else rows[start : start + size], subset == "judged")

    def _of_known_classes(self, rows: Decoded) -> Decoded:
        known = {*self.classes.index, *[NO_ANSWER] * (self.classes.task == "binary")}
        is_known = known.issuperset if self.reading.multilabel else known.__contains__
        masks = [own.lookup(is_known, bool) for own in (rows.truth, *rows.predicted) if isinstance(own, Coded)]
        return rows[np.all(masks, axis=0)] if masks else rows

    def _batch(self, rows: Decoded, is_judged: bool) -> Batch:
        truth = self._indices(rows.truth, self.reading.truth)
        sliced = zip(self.groupings, rows.slices, strict=False)  # validation and training rows have none
        return Batch(
            np.empty(0, np.intp) if truth is None else truth,
            tuple(self._outputs(at, rows, truth) for at in range(len(self.scorings))),
            rows.position_array(),
            rows.weight,
            rows.count,
            tuple(found.indices(values) for found, values in sliced if found and values is not None),
            self.clusters.indices(rows.clusters[self.clusters.candidate]) if self.clusters and is_judged else None,
            cost_fp=rows.costs[0],
            cost_fn=rows.costs[1],
            fold=self.folds.indices(rows.folds) if self.folds and rows.folds else None,
        )

    def _outputs(self, model: int, rows: Decoded, truth: np.ndarray | None) -> Outputs:
        said, unanswered = rows.predicted[model], None
        predicted = self._indices(said, self.reading.models[model].prediction)
        if self.reading.answers and isinstance(said, Coded) and predicted is not None:
            unanswered = said.lookup(NO_ANSWER.__eq__, bool)
            if self.classes.positive is not None:  # two classes stay two: the answer that is wrong is the other one
                predicted = np.where(unanswered, 1 - (self.classes.positive if truth is None else truth), predicted)
        outputs = self.scorings[model].outputs(predicted, rows.scores[model], self.classes)
        return replace(outputs, unanswered=unanswered, measures=rows.measures[model])

    def _indices(self, said: LabelCells | None, labels: Labels | None) -> np.ndarray | None:
        index, size = self.classes.index, len(self.classes.names)
        if said is None or labels is None:
            return None
        if not self.reading.multilabel and isinstance(said, Coded):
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


def settle(decoder: Decoder, surveys: Surveys, request: Request) -> Encoding:
    reading, survey = decoder.reading, surveys["judged"]
    classes = _classes(reading, survey, request)
    for model in reading.models:
        flagged = model.prediction.names if model.prediction else ()
        if flagged and (lacking := [name for name in classes.names if name not in flagged]):
            raise ReportgenError(f"The predictions have no column for the label {cited_list(lacking)}. Add it.")
    clusters = settle_clusters(reading.clusterings, survey.clusters)
    unlabelled = surveys["unlabelled"].slices if "unlabelled" in surveys else [None] * len(reading.slices)
    # A group that is one cluster cannot be told from chance, so the scan passes over the clusters' own column.
    groupings = tuple(
        None if clusters and slicing.field.column == clusters.column and not slicing.named else grouping(slicing, *seen)
        for slicing, *seen in zip(reading.slices, survey.slices, unlabelled, strict=True)
    )
    scorings = _scorings(reading, survey, classes, request)
    return Encoding(decoder, classes, scorings, groupings, clusters, settle_folds(reading, survey.folds))


def _classes(reading: Reading, survey: Survey, request: Request) -> Classes:
    if not reading.answers:
        return settle_classes(reading, survey, request)
    # Raw answers bring no class of their own.
    classes = settle_classes(reading, replace(survey, predicted=()), request)
    if classes.task == "binary" or not any(said and NO_ANSWER in said.mass for said in survey.predicted):
        return classes
    if request.columns.ordinal:
        raise ReportgenError("Some answers match no class, so --ordinal cannot say how far off they are. Leave it out.")
    return replace(classes, names=(*classes.names, NO_ANSWER), index=classes.index | {NO_ANSWER: len(classes.names)})


def _scorings(reading: Reading, survey: Survey, classes: Classes, request: Request) -> tuple[Scoring, ...]:
    pairs = zip(reading.models, survey.scores, strict=True)
    if not request.columns.lower_is_positive:
        return tuple(
            settle_scores(*pair, classes, survey.truth.column, request.scales.get(pair[0].name)) for pair in pairs
        )
    if not any(survey.scores):
        raise ReportgenError("--lower-is-positive needs a column of scores. Name one with --score, or leave it out.")
    return tuple(flipped_scores(*pair, classes, request.scales.get(pair[0].name)) for pair in pairs)
