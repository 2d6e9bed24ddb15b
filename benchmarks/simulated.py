"""Simulated predictions, handed to the analysis without a file in between."""

import numpy as np

from reportgen.analysis.analyse import Questions, analyse, measure
from reportgen.options import DecisionOptions
from reportgen.result.document import Provenance
from reportgen.result.input import Input, RowReference
from reportgen.rows.predictions import MOST_CLUSTERS, Batch, Description, InMemory, ModelInfo, Outputs, SliceColumn
from reportgen.stats.metrics.catalogue import BUILT_IN, COVERAGE, OF_ORDERED_CLASSES
from reportgen.stats.metrics.metric import MetricSet


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def predictions(
    truth, *scores, scale="probability", groups=(), weight=None, cluster=None, cost_fn=None, name="simulated"
):
    classes = scores[0].shape[1] if scores[0].ndim == 2 else 2
    task = "multilabel" if truth.ndim == 2 else "binary" if scores[0].ndim == 1 else "multiclass"
    clusters = 0 if cluster is None else int(cluster.max()) + 1
    description = Description(
        task=task,
        classes=tuple(map(str, range(classes))),
        positive=1 if task == "binary" else None,
        models=tuple(ModelInfo(f"m{at}", scale, False, (each.min(), each.max())) for at, each in enumerate(scores)),
        slice_columns=tuple(
            SliceColumn(f"c{at}", tuple(map(str, range(each.max() + 1))), False) for at, each in enumerate(groups)
        ),
        input=Input(name, len(truth), 0, name, clusters=clusters or None),
        assumptions=(),
        clusters=min(clusters, MOST_CLUSTERS),
    )
    outputs = tuple(Outputs(None, each) for each in scores)
    cluster = None if cluster is None else cluster % MOST_CLUSTERS
    batch = Batch(truth, outputs, np.arange(len(truth)), weight, groups=tuple(groups), cluster=cluster, cost_fn=cost_fn)
    return InMemory(description, [batch], lambda positions: [RowReference("")] * len(positions))


def _options(threshold, **more):
    return DecisionOptions(threshold=() if threshold is None else (str(threshold),), **more)


def result(simulated, threshold=None, **options):
    questions = Questions(_options(threshold, **options), BUILT_IN.including(*[COVERAGE] * ("min_accuracy" in options)))
    return analyse(simulated, questions, None, Provenance("2000-01-01T00:00:00Z", "", {})).result


def only(names):
    return MetricSet(tuple(each for each in BUILT_IN.including(*OF_ORDERED_CLASSES) if each.name in names))


def figures(simulated, threshold=None, names=None, **options):
    """The models' figures, of all metrics or some, which is several times quicker than a whole result."""
    return measure(simulated, Questions(_options(threshold, **options), only(names) if names else BUILT_IN))[0]


def estimates(simulated, threshold=None, **options):
    return figures(simulated, threshold, **options).of(0).of_metrics()
