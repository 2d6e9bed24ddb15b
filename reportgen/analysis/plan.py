"""What to count for each model, decided from the census."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.census import Census, ModelScores
from reportgen.analysis.curves import CURVE_CLASSES, histogram_edges
from reportgen.analysis.deciding import Rule, choose_rule
from reportgen.data.predictions import Description, ModelInfo, SliceColumn
from reportgen.stats.metrics import Metric, OfCalibration, RankMean, metrics_for

# Columns that were scanned unasked get only what finding a weak group takes.
_SCANNED_METRICS = {"accuracy", "balanced_accuracy", "precision", "recall", "fpr", "hamming_loss", "roc_auc"}
_RANKED_CLASSES_IN_SLICES = 20
# Score bins for slices: per ranking at least, at most, and for all groups and models together.
_SLICE_BINS = 1 << 11, 1 << 16, 1 << 21
_NOT_PROBABILITIES = "the scores are not probabilities"


@dataclass(frozen=True)
class Measures:
    metrics: dict[str, Metric]

    @property
    def ranks(self) -> bool:
        return any(isinstance(metric.formula, RankMean) for metric in self.metrics.values())


@dataclass(frozen=True)
class ModelPlan:
    info: ModelInfo
    rule: Rule
    overall: Measures
    ruled_out: dict[str, str]  # metrics that a reader would look for, with the reason for their absence
    slices: tuple[Measures | None, ...]
    class_edges: tuple[np.ndarray, ...]
    slice_edges: tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Plan:
    description: Description
    models: tuple[ModelPlan, ...]
    majority_labels: np.ndarray


def make_plan(description: Description, census: Census, threshold: float | None, fitted: bool = False) -> Plan:
    # Scanned columns matter for the reference and the candidate alone, but any fitted model may turn out to lead.
    last = len(census.models) - 1
    models = tuple(
        _plan_model(index, description, scores, threshold, fitted or index in (0, last))
        for index, scores in enumerate(census.models)
    )
    return Plan(description, models, census.shares > 0.5)


def _plan_model(
    index: int, description: Description, scores: ModelScores, threshold: float | None, is_judged: bool
) -> ModelPlan:
    info = description.models[index]
    metrics, ruled_out = {}, {}
    for name, metric in metrics_for(description.task, len(description.classes)).items():
        needs_probabilities = bool(metric.scales and "probability" in metric.scales and "margin" not in metric.scales)
        if needs_probabilities and info.unnormalised_rows:
            ruled_out[name] = "the per-class scores do not sum to 1"
        elif metric.scales is None or info.scale in metric.scales:
            metrics[name] = metric
        elif needs_probabilities and info.scale in ("margin", "other"):
            ruled_out[name] = _NOT_PROBABILITIES

    slices = tuple(
        _slice_measures(metrics, column, description) if column.named or is_judged else None
        for column in description.slice_columns
    )
    class_edges = [members.edges_around_positives() for members in scores.members]
    if len(class_edges) <= CURVE_CLASSES:
        class_edges = [np.union1d(edges, histogram_edges(info)) for edges in class_edges]
    return ModelPlan(
        info=info,
        rule=choose_rule(index, description, scores, threshold),
        overall=Measures(metrics),
        ruled_out=ruled_out,
        slices=slices,
        class_edges=tuple(class_edges),
        slice_edges=_slice_edges(description, scores) if any(each and each.ranks for each in slices) else (),
    )


def _slice_measures(metrics: dict[str, Metric], column: SliceColumn, description: Description) -> Measures:
    can_rank = description.task == "binary" or (column.named and len(description.classes) <= _RANKED_CLASSES_IN_SLICES)
    return Measures(
        {
            name: metric
            for name, metric in metrics.items()
            if (column.named or name in _SCANNED_METRICS)
            and (can_rank or not isinstance(metric.formula, RankMean))
            and not isinstance(metric.formula, OfCalibration)
        }
    )


def _slice_edges(description: Description, scores: ModelScores) -> tuple[np.ndarray, ...]:
    tallies = scores.members or ((scores.pooled,) if scores.pooled else ())
    fewest, most, in_all = _SLICE_BINS
    groups = sum(len(column.values) for column in description.slice_columns)
    bins = min(max(in_all // (groups * len(tallies) * len(description.models)), fewest), most)
    return tuple(tally.edges_around_positives(bins) for tally in tallies)
