"""The models' answers for held-out rows, in the form that any other predictions have."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np

from reportgen.errors import ReportgenError
from reportgen.fitting.models import Model
from reportgen.fitting.splits import Plan, Rows
from reportgen.fitting.training import Fit, Fits, Predicted, TrainingData, pooled
from reportgen.result.dataset import FittedModel, Spread
from reportgen.result.input import RowReference
from reportgen.rows.examples import Examples
from reportgen.rows.predictions import MOST_FOLDS, Batch, InMemory, Located, ModelInfo, Outputs, Resampling
from reportgen.wording import quoted


def held_out_predictions(examples: Examples, sources: Rows, plan: Plan, fits: Fits, repeats: int) -> InMemory:
    """Those of the first so many repeats. `sources` maps fitted rows to examples."""
    splits = [split for repeat in plan.repeats[:repeats] for split in repeat]
    tested = sources[np.concatenate([split.test for split in splits])]
    folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    # Back into the table's order. Copies of a counted row got the same answer within a fold, so they merge again.
    _, order, copies = np.unique(tested * len(splits) + folds, return_index=True, return_counts=True)
    rows = tested[order]

    whole, description = examples.batch, examples.description
    outputs = {
        model: _outputs(pooled(model_fits[: len(splits)]), order, description.positive)
        for model, model_fits in fits.by_model.items()
    }
    cluster, clusters = None, None
    if whole.cluster is not None and examples.cluster_keys is not None:
        cluster, clusters = whole.cluster[rows], len(np.unique(examples.cluster_keys[rows]))
        if clusters < 2:
            raise ReportgenError(
                f"The held-out rows all have one value of {quoted(description.input.columns['cluster'][0])}, and one "
                "cluster cannot show how clusters vary. Hold out more, cross-validate, or use --no-cluster."
            )
    batch = Batch(
        truth=whole.truth[rows],
        outputs=tuple(outputs.values()),
        positions=np.arange(len(rows), dtype=np.int64),
        weight=None if whole.weight is None else whole.weight[rows],
        count=None if whole.count is None else copies.astype(np.float64),
        groups=tuple(groups[rows] for groups in whole.groups),
        cluster=cluster,
        fold=folds[order],
        cost_fp=None if whole.cost_fp is None else whole.cost_fp[rows],
        cost_fn=None if whole.cost_fn is None else whole.cost_fn[rows],
    )
    models = tuple(
        ModelInfo(
            model.name,
            fits.by_model[model][0].output.scale,
            has_predictions=own.predicted is not None,
            score_range=None if own.scores is None else (float(own.scores.min()), float(own.scores.max())),
        )
        for model, own in outputs.items()
    )
    weights = None if whole.weight is None else whole.weight[tested]
    effective_rows = None if weights is None else float(weights.sum() ** 2 / np.square(weights).sum())
    evaluated = msgspec.structs.replace(
        description.input, rows=len(tested), effective_rows=effective_rows, clusters=clusters
    )

    def cite(positions: Sequence[int]) -> list[RowReference]:
        return examples.cite(whole.positions[rows[list(positions)]].tolist())

    def in_order(columns: Sequence[str], model: int) -> Iterator[Located]:
        positions = whole.positions[rows]
        yield Located(batch, examples.table.place_cells(positions), examples.table.take(positions, columns))

    over: Literal["folds", "repeats"] = "folds" if plan.validation == "cv" else "repeats"
    resampling = Resampling(over, len(splits)) if 1 < len(splits) <= MOST_FOLDS else None
    return InMemory(
        replace(description, models=models, input=evaluated, resampling=resampling), [batch], cite, in_order
    )


def summarise_model(model: Model, fits: Sequence[Fit], table: TrainingData, plan: Plan) -> FittedModel:
    folds = len(plan.repeats[0])
    held_out = []
    for number, splits in enumerate(plan.repeats):
        tested = table.take(np.concatenate([split.test for split in splits]))
        held_out.append(pooled(fits[number * folds : (number + 1) * folds]).figure(tested))
    figures = np.array(held_out, dtype=float)
    return FittedModel(
        name=model.name,
        estimator=model.source,
        metric=fits[0].output.metric,
        training=float(np.mean([fit.training_figure for fit in fits[:folds]])),
        held_out=None if plan.validation == "training" else held_out[0],
        fits=len(fits),
        unconverged_fits=sum(not fit.converged for fit in fits),
        repeats=Spread(*map(float, (figures.mean(), figures.std(ddof=1), figures.min(), figures.max())))
        if len(figures) > 1
        else None,
    )


def best_balanced_accuracy(fits: Fits, table: TrainingData, plan: Plan) -> float:
    """On the first split's held-out rows; 0 where there are none."""
    truth = table.truth[plan.splits[0].test]
    share = 1 / np.bincount(truth)[truth]
    figures = (np.average(own[0].output.predicted == truth, weights=share) for own in fits.by_model.values())
    return 0.0 if plan.validation == "training" else float(max(figures))


def _outputs(output: Predicted, order: Rows, positive: int | None) -> Outputs:
    """The estimator's own predictions go along only where its scores, ties aside, would decide otherwise."""
    predicted = output.predicted[order]
    if output.scores is None:
        return Outputs(predicted, None)
    scores = output.scores[order]
    follows_scores = (scores[np.arange(len(scores)), predicted] >= scores.max(axis=1) - 1e-9).all()
    return Outputs(
        None if follows_scores else predicted,
        np.asfortranarray(scores) if positive is None else np.ascontiguousarray(scores[:, positive]),
    )
