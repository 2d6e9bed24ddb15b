"""Simulated predictions, handed to the analysis without a file in between."""

import numpy as np

from reportgen.analysis.analyse import analyse
from reportgen.analysis.census import count_census
from reportgen.analysis.covariance import covariances
from reportgen.analysis.figures import overall_figures
from reportgen.analysis.outcomes import count_outcomes
from reportgen.analysis.plan import make_plan
from reportgen.data.predictions import Batch, Description, InMemory, ModelInfo, Outputs, SliceColumn
from reportgen.options import DecisionOptions
from reportgen.result.document import Provenance
from reportgen.result.input import Input, RowReference


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def predictions(truth, *scores, scale="probability", groups=(), weight=None, name="simulated"):
    classes = scores[0].shape[1] if scores[0].ndim == 2 else 2
    task = "multilabel" if truth.ndim == 2 else "binary" if scores[0].ndim == 1 else "multiclass"
    description = Description(
        task=task,
        classes=tuple(map(str, range(classes))),
        positive=1 if task == "binary" else None,
        models=tuple(ModelInfo(f"m{at}", scale, False, (each.min(), each.max())) for at, each in enumerate(scores)),
        slice_columns=tuple(
            SliceColumn(f"c{at}", tuple(map(str, range(each.max() + 1))), False) for at, each in enumerate(groups)
        ),
        input=Input(name, len(truth), 0, name),
        assumptions=(),
    )
    outputs = tuple(Outputs(None, each) for each in scores)
    batch = Batch(truth, outputs, np.arange(len(truth)), weight=weight, groups=tuple(groups))
    return InMemory(description, [batch], lambda positions: [RowReference("")] * len(positions))


def result(simulated, threshold=None):
    return analyse(simulated, DecisionOptions(threshold=threshold), None, Provenance("2000-01-01T00:00:00Z", "", {}))


def estimates(simulated, threshold=None):
    """One model's metrics alone, which is several times quicker than a whole result."""
    description, batch = simulated.description, simulated.batches[0]
    census = count_census(description, batch)
    plan = make_plan(description, census, threshold)
    figures = overall_figures(description, plan.models[0], census.models[0], count_outcomes(plan, batch).models[0])
    return figures.estimates(covariances(simulated, plan, [figures]).design_effects(0, figures))
