"""Rows that are worth labelling, with the weights that make them stand for all."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from reportgen.analysis.analyse import Analysis
from reportgen.analysis.counting.passes import count
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.export.judged import asked_columns, sampling_columns, users_scores, words
from reportgen.analysis.thresholds.in_use import planned
from reportgen.analysis.unlabelled import with_stand_in_truth
from reportgen.errors import ReportgenError
from reportgen.options.groups import DecisionOptions
from reportgen.result.document import SampleToLabel
from reportgen.rows.dataset import Dataset
from reportgen.rows.predictions import Batch, InMemory, ModelInfo, Outputs
from reportgen.stats.answers import Answers
from reportgen.stats.metrics.catalogue import BUILT_IN
from reportgen.stats.metrics.metric import MetricSet
from reportgen.stats.tally import TopRows, ratio
from reportgen.table.hashing import mixed
from reportgen.wording import counted

_EVEN = 0.2  # of the draw, so that no row weighs more than five times what it would in a plain sample
_TRIALS = 15
_FORESEEN = "accuracy", "precision", "recall"


@dataclass(frozen=True)
class Drawn:
    positions: np.ndarray  # ascending
    weight: np.ndarray
    predicted: np.ndarray  # as in `Answers`
    score: np.ndarray  # on the user's scale, or 0 without scores
    confidence: np.ndarray
    cluster: np.ndarray


def sample_to_label(dataset: Dataset, analysis: Analysis, size: int, seed: int) -> tuple[pa.Table, SampleToLabel]:
    source, model = analysis.result.input, analysis.plan.models[analysis.candidate]
    if dataset.reading.count:
        raise ReportgenError(
            "--sample draws single rows, and with --count a row stands for several. Give one for each."
        )
    if size > source.rows:
        raise ReportgenError(f"--sample {size} is more than the {counted(source.rows, 'row')} that there are.")
    if model.rule.by == "f1-peak":
        raise ReportgenError(
            "These scores have no natural threshold, and a sample needs their predictions. Add --threshold."
        )
    drawn, asked = draw(dataset, analysis, size, seed), asked_columns(source)
    positions = np.array([dataset.own_position(analysis.candidate, each) for each in drawn.positions.tolist()])
    cells = dataset.table.take(positions, list(asked))
    columns = {"row": dataset.table.place_cells(positions), **{title: cells[name] for name, title in asked.items()}}
    columns |= {"label": pa.nulls(size, pa.string()), "prediction": words(analysis.plan.class_names, drawn.predicted)}
    columns |= {"score": pa.array(drawn.score)} if model.info.scale else {}
    columns |= sampling_columns(source, drawn.weight, None, drawn.cluster if source.clusters else None)
    margins = _foreseen_margins(drawn, analysis) if _has_confidence(model.info) else {}
    return pa.table(columns), SampleToLabel(size, seed, margins)


def _has_confidence(model: ModelInfo) -> bool:
    return model.scale in ("probability", "confidence")


def draw(dataset: Dataset, analysis: Analysis, size: int, seed: int) -> Drawn:
    """Priority sampling (Duffield, Lund and Thorup, 2007), which draws an exact number of rows in one pass.

    A row of size s has the priority s / u, with u uniform. The largest are kept, and with τ the next one, each stands
    for max(1, τ / s) rows. That estimates every total without bias.
    """
    rows, model = with_stand_in_truth(dataset), analysis.candidate
    totals = rows.reduce(partial(_total_sizes, analysis.plan, model))
    top = rows.reduce(partial(_priorities, analysis.plan, model, totals, size + 1, seed))
    cutoff, order = top.keys[size] if len(top.keys) > size else 0, np.argsort(top.positions[:size])
    sizes, weight, predicted, score, confidence, cluster = top.details[order].T
    stands_for = np.maximum(1, cutoff / sizes)
    return Drawn(
        top.positions[order], weight * stands_for, predicted.astype(int), score, confidence, cluster.astype(int)
    )


def _doubt(plan: Plan, model: int, batch: Batch) -> tuple[Answers, np.ndarray]:
    """Returns the answers, and each row's weight alone and times √(c(1 − c)), where c is the confidence."""
    answers = plan.models[model].rule.answers(plan.description, batch)
    weight = np.ones(len(batch.positions)) if batch.weight is None else batch.weight
    sure = np.clip(answers.confidence, 0, 1) if _has_confidence(plan.models[model].info) else 0.5
    return answers, np.stack([weight, weight * np.sqrt(sure * (1 - sure))])


def _total_sizes(plan: Plan, model: int, batch: Batch) -> np.ndarray:
    return _doubt(plan, model, batch)[1].sum(axis=1)


def _priorities(plan: Plan, model: int, totals: np.ndarray, keep: int, seed: int, batch: Batch) -> TopRows:
    answers, parts = _doubt(plan, model, batch)
    sizes = np.array([_EVEN, 1 - _EVEN]) @ ratio(parts, totals[:, np.newaxis], 0)
    # From the row's position, so that the draw is the same however the rows are batched.
    uniform = (mixed(mixed(batch.positions.astype(np.uint64)) + mixed(np.array([seed + 1], np.uint64))) + 1.0) / 2**64
    info, zeros = plan.models[model].info, np.zeros(len(sizes))
    score, cluster = (
        users_scores(answers, info) if info.scale else zeros,
        zeros if batch.cluster is None else batch.cluster,
    )
    details = np.column_stack([sizes, parts[0], answers.predicted, score, answers.confidence, cluster])
    return TopRows.count(sizes / uniform, batch.positions, details, keep)


def _foreseen_margins(drawn: Drawn, analysis: Analysis) -> dict[str, float]:
    """Returns the median margins of error over labels that are drawn from the model's own probabilities."""
    description, random = analysis.plan.description, np.random.default_rng(0)
    is_binary = description.task == "binary"
    scores = np.where(drawn.predicted, drawn.confidence, 1 - drawn.confidence) if is_binary else None
    model = ModelInfo("sample", "probability" if is_binary else None, True)
    description = replace(description, models=(model,), positive=1 if is_binary else None, clusters=0)
    metrics = MetricSet(tuple(each for each in BUILT_IN if each.name in (*_FORESEEN, "roc_auc")))
    widths: dict[str, list[float]] = {}
    for _ in range(_TRIALS):
        is_wrong = random.random(len(drawn.weight)) > drawn.confidence
        truth = (drawn.predicted + is_wrong) % len(description.classes)
        rows = InMemory(
            description,
            [Batch(truth, (Outputs(drawn.predicted, scores),), drawn.positions, drawn.weight)],
            lambda _: [],
        )
        for name, figure in count(rows, *planned(rows, metrics, DecisionOptions())).of(0).of_metrics().items():
            if name in _FORESEEN and figure.low is not None and figure.high is not None:
                widths.setdefault(name, []).append((figure.high - figure.low) / 2)
    return {name: float(np.median(own)) for name, own in widths.items()}
