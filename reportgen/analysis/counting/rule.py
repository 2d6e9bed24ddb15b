"""A rule from one model's outputs to an action: a prediction, or passing the row to a person."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.analysis.counting.census import truth_of
from reportgen.analysis.counting.costs import Costs
from reportgen.result.model import DecidedBy
from reportgen.rows.predictions import Batch, Description
from reportgen.stats.answers import Answers
from reportgen.stats.metrics.coverage import ChosenCoverage

NATURAL_THRESHOLD = {"probability": 0.5, "margin": 0.0}


@dataclass(frozen=True)
class Rule:
    """Scores and thresholds are as the batches hold them, so that higher is positive."""

    model: int
    by: DecidedBy
    threshold: float | None = None
    threshold_text: str | None = None
    point: str | None = None  # the operating point that gave the threshold
    by_label: tuple[float, ...] = ()  # thresholds
    least_saving: float | None = None  # flags where the expected saving at these `costs` reaches it
    costs: Costs = field(default_factory=Costs)
    review_from: float | None = None  # a person decides from this score up to the threshold
    least_confidence: float | None = None  # a person decides below it
    coverage: ChosenCoverage = field(default_factory=ChosenCoverage)  # of that confidence

    def answers(self, description: Description, batch: Batch) -> Answers:
        own, truth = batch.outputs[self.model], truth_of(batch, description)
        predicted = self._predicted(description, batch)
        found = Answers(description.task, len(description.classes), truth, predicted, own.scores, None, own.unanswered)
        deferred = None
        if self.least_confidence is not None:
            deferred = found.confidence < self.least_confidence
        elif self.review_from is not None:
            deferred = (found.scores >= self.review_from) & ~predicted
        return replace(found, deferred=deferred, measures=own.measures)

    def _predicted(self, description: Description, batch: Batch) -> np.ndarray:
        scores, predicted = batch.outputs[self.model].scores, batch.outputs[self.model].predicted
        if scores is not None and self.least_saving is not None:
            return self.costs.expected_saving(batch, scores) >= self.least_saving
        if scores is not None and (self.by_label or self.threshold is not None):
            return scores >= np.array(self.by_label or self.threshold)
        if predicted is None:
            return np.argmax(np.asarray(scores), axis=1)
        return predicted == description.positive if description.task == "binary" else predicted
