"""What to count for each model, decided from the census."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.census import Census, ModelScores
from reportgen.analysis.costs import Costs
from reportgen.analysis.curves import CURVE_CLASSES, histogram_edges
from reportgen.analysis.deciding import Rule, choose_rule, thresholds_asked
from reportgen.options import DecisionOptions
from reportgen.rows.predictions import Batch, Description, ModelInfo, SliceColumn
from reportgen.stats.answers import Answers
from reportgen.stats.costs import class_factors
from reportgen.stats.forecasts import LogitGrid, Reweighting
from reportgen.stats.metrics.metric import Metric, Tally

# Columns that were scanned unasked get only what finding a weak group takes.
_SCANNED_METRICS = {
    "accuracy",
    "balanced_accuracy",
    "hamming_loss",
    "roc_auc",
    "precision",
    "recall",
    "fpr",
    "selection_rate",
}
_RANKED_CLASSES_IN_SLICES = 20
# Score bins for slices: per ranking at least, at most, and for all groups and models together.
_SLICE_BINS = 1 << 11, 1 << 16, 1 << 21
_NOT_PROBABILITIES = "the scores are not probabilities"


@dataclass(frozen=True)
class Measures:
    metrics: dict[str, Metric]

    def need(self, tally: Tally) -> dict[str, Metric]:
        return {name: metric for name, metric in self.metrics.items() if metric.formula.tally == tally}


@dataclass(frozen=True)
class ModelPlan:
    info: ModelInfo
    rule: Rule
    overall: Measures
    ruled_out: dict[str, str]  # metrics that a reader would look for, with the reason for their absence
    slices: tuple[Measures | None, ...]
    class_edges: tuple[np.ndarray, ...]
    slice_edges: tuple[np.ndarray, ...]
    logit_grid: LogitGrid | None


@dataclass(frozen=True)
class Plan:
    description: Description
    metrics: dict[str, Metric]
    models: tuple[ModelPlan, ...]
    pair: tuple[int, int] | None  # the reference and the candidate
    majority_labels: np.ndarray
    costs: Costs
    cost_factors: tuple[float, float]  # by class, for the prevalence
    reweighting: Reweighting | None = None

    def answers(self, model: ModelPlan, batch: Batch) -> Answers:
        answers = model.rule.answers(self.description, batch)
        if not self.costs.given:
            return answers
        factors = np.where(answers.truth, self.cost_factors[1], self.cost_factors[0])
        return replace(answers, costs=self.costs.of_rows(batch, answers.truth) * factors)


def make_plan(
    description: Description,
    metrics: dict[str, Metric],
    census: Census,
    choosing: Census,
    options: DecisionOptions,
    pair: tuple[int, int] | None,
) -> Plan:
    """`choosing` is the census of the rows that choose thresholds."""
    models = []
    for index, asked in enumerate(thresholds_asked(description.models, options)):
        scores = choosing.models[index], census.models[index]
        rule = choose_rule(index, description.models[index], asked, scores, options)
        # Scanned columns matter for the reference and the candidate alone, but any fitted model may turn out to lead.
        models.append(_plan_model(description, metrics, rule, census.models[index], not pair or index in pair))
    factors = class_factors(float(census.shares[-1]), options.prevalence)
    reweighting = None
    if options.prevalence and census.classes[0].all():
        reweighting = Reweighting(factors, tuple(census.classes[0].tolist()))
    return Plan(description, metrics, tuple(models), pair, census.shares > 0.5, Costs.of(options), factors, reweighting)


def plan_beside(plan: Plan, description: Description, census: Census) -> Plan:
    """For other rows, or other groups of rows, with the rules that were chosen."""
    models = tuple(
        _plan_model(description, plan.metrics, model.rule, scores, is_judged=True)
        for model, scores in zip(plan.models, census.models, strict=True)
    )
    return replace(plan, description=description, models=models, pair=None)


def _plan_model(
    description: Description, offered: dict[str, Metric], rule: Rule, scores: ModelScores, is_judged: bool
) -> ModelPlan:
    info = description.models[rule.model]
    metrics, ruled_out = {}, {}
    for name, metric in offered.items():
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
    are_ranked = any(each and each.need("ranking") for each in slices)
    return ModelPlan(
        info=info,
        rule=rule,
        overall=Measures(metrics),
        ruled_out=ruled_out,
        slices=slices,
        class_edges=tuple(class_edges),
        slice_edges=_slice_edges(description, scores) if are_ranked else (),
        logit_grid=_logit_grid(scores) if Measures(metrics).need("forecasts") else None,
    )


def _logit_grid(scores: ModelScores) -> LogitGrid:
    """Over the scores that have a logit."""
    assert scores.pooled
    lowest, highest = scores.pooled.lowest, scores.pooled.highest
    first, last = np.searchsorted(lowest, 0, side="right"), np.searchsorted(highest, 1) - 1
    return LogitGrid.over(lowest[first], highest[last]) if first <= last else LogitGrid.over(0, 1)


def _slice_measures(metrics: dict[str, Metric], column: SliceColumn, description: Description) -> Measures:
    can_rank = description.task == "binary" or (column.named and len(description.classes) <= _RANKED_CLASSES_IN_SLICES)
    return Measures(
        {
            name: metric
            for name, metric in metrics.items()
            if (column.named or name in _SCANNED_METRICS)
            and (can_rank or metric.formula.tally != "ranking")
            and metric.formula.tally != "calibration"
        }
    )


def _slice_edges(description: Description, scores: ModelScores) -> tuple[np.ndarray, ...]:
    tallies = scores.members or ((scores.pooled,) if scores.pooled else ())
    fewest, most, in_all = _SLICE_BINS
    groups = sum(len(column.values) for column in description.slice_columns)
    bins = min(max(in_all // (groups * len(tallies) * len(description.models)), fewest), most)
    return tuple(tally.edges_around_positives(bins) for tally in tallies)
