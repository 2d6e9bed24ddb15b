"""What to count for each model, decided from the census."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.counting.census import Census, ModelScores
from reportgen.analysis.counting.costs import Costs
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.curves import CURVE_CLASSES, histogram_edges
from reportgen.options import DecisionOptions
from reportgen.options.decision import GateRule, match_name
from reportgen.rows.predictions import Batch, Description, ModelInfo
from reportgen.stats.answers import Answers
from reportgen.stats.costs import class_factors
from reportgen.stats.forecasts import LogitGrid, Reweighting
from reportgen.stats.metrics.catalogue import COVERAGE
from reportgen.stats.metrics.metric import Metric, Tally

_DENSE_CLASSES = 100
# A column that was scanned unasked gets only what finding a weak group takes. So does one with more groups than anyone
# reads through, besides what its gates ask for.
_BRIEF = "accuracy", "balanced_accuracy", "hamming_loss", "roc_auc", "precision", "recall", "fpr", "selection_rate"
_MOST_GROUPS_IN_FULL = 101
_RANKED_CLASSES_IN_SLICES = 20
# Score bins for slices: per ranking at least, at most, and for all groups and models together.
_SLICE_BINS = 1 << 11, 1 << 16, 1 << 21
_DECISION_METRIC = {"binary": "balanced_accuracy", "multiclass": "accuracy", "multilabel": "hamming_loss"}


def needing(metrics: dict[str, Metric], tally: Tally) -> dict[str, Metric]:
    return {name: metric for name, metric in metrics.items() if metric.formula.tally == tally}


@dataclass(frozen=True)
class ModelPlan:
    info: ModelInfo
    rule: Rule
    metrics: dict[str, Metric]
    ruled_out: dict[str, str]  # metrics that a reader would look for, with the reason for their absence
    class_edges: tuple[np.ndarray, ...]
    logit_grid: LogitGrid | None
    slices: tuple[dict[str, Metric], ...] = ()  # by slice column; empty where the model is not counted by it
    slice_edges: tuple[np.ndarray, ...] = ()


@dataclass(frozen=True)
class Plan:
    description: Description
    metrics: dict[str, Metric]
    options: DecisionOptions
    models: tuple[ModelPlan, ...]
    majority_labels: np.ndarray
    cost_factors: tuple[float, float]  # by class, for the prevalence
    reweighting: Reweighting | None
    pair: tuple[int, int] | None = None  # the reference and the candidate
    gates: Sequence[GateRule] = ()

    @cached_property
    def costs(self) -> Costs:
        return Costs.of(self.options)

    @cached_property
    def classes(self) -> dict[str, int]:
        """In the order of the report, each class with its index in the tallies."""
        binary, positive = self.description.task == "binary", self.description.positive
        return {name: int(at == positive) if binary else at for at, name in enumerate(self.description.classes)}

    @cached_property
    def class_names(self) -> list[str]:
        """By their index in the tallies."""
        return sorted(self.classes, key=self.classes.__getitem__)

    @property
    def is_dense(self) -> bool:
        """Whether the classes are few enough for a whole matrix, and for each class's own figures in a group."""
        return len(self.description.classes) <= _DENSE_CLASSES

    @property
    def decision_metric(self) -> str:
        return _DECISION_METRIC[self.description.task]

    @property
    def tested_metrics(self) -> tuple[str, ...]:
        """Those on which a group is tested."""
        return ("roc_auc",) * (self.description.task == "binary") + (self.decision_metric,)

    def column_of(self, rule: GateRule) -> int | None:
        named = {each.name: at for at, each in enumerate(self.description.slice_columns) if each.named}
        return named.get(match_name(rule.column, list(named)) or "") if rule.column else None

    def is_in_full(self, column: int) -> bool:
        own = self.description.slice_columns[column]
        return own.named and (len(own.values) <= _MOST_GROUPS_IN_FULL or not self.gated(column))

    def gated(self, column: int) -> set[str]:
        return {rule.metric for rule in self.gates if self.column_of(rule) == column}

    def has_classes(self, column: int) -> bool:
        return self.description.slice_columns[column].named and self.is_dense

    def answers(self, model: ModelPlan, batch: Batch) -> Answers:
        answers = model.rule.answers(self.description, batch)
        if not self.costs.given:
            return answers
        return replace(answers, costs=self.costs.of_rows(batch, answers.truth) * self._factors(answers))

    def row_costs(self, rule: Rule, batch: Batch) -> np.ndarray:
        """Returns what each row costs under a rule: its review, its error, or nothing."""
        answers = rule.answers(self.description, batch)
        of_errors = self.costs.of_rows(batch, answers.truth) * ~answers.correct
        return np.where(answers.is_answered, of_errors, self.options.cost_review or 0) * self._factors(answers)

    def _factors(self, answers: Answers) -> np.ndarray:
        return np.where(answers.truth, self.cost_factors[1], self.cost_factors[0])

    def with_rules(self, rules: Sequence[Rule], census: Census) -> "Plan":
        models = zip(self.description.models, rules, census.models, strict=True)
        return replace(self, models=tuple(_plan_model(info, self.metrics, rule, own) for info, rule, own in models))

    def beside(self, description: Description, census: Census, names: Collection[str] | None = None) -> "Plan":
        """Returns the plan for other rows or only some metrics, with the rules that were chosen and no gates."""
        wanted = {name: each for name, each in self.metrics.items() if names is None or name in names}
        lenders = {each.formula.borrows for each in wanted.values()}
        metrics = {name: each for name, each in self.metrics.items() if name in wanted or name in lenders}
        plan = replace(self, description=replace(description, slice_columns=()), metrics=metrics, gates=())
        return plan.with_rules([each.rule for each in self.models], census)

    def by_groups(self, description: Description, census: Census) -> "Plan":
        """Returns the plan that also counts by the description's slice columns."""
        plan, models = replace(self, description=description), []
        for at, model in enumerate(self.models):
            # Scanned columns matter for the reference and the candidate alone, but any fitted model may lead.
            is_examined = not self.pair or at in self.pair
            columns = enumerate(description.slice_columns)
            slices = tuple(
                _in_groups(plan, model.metrics, index) if each.named or is_examined else {} for index, each in columns
            )
            are_ranked = any(needing(each, "ranking") for each in slices)
            edges = _slice_edges(description, census.models[at]) if are_ranked else ()
            models.append(replace(model, slices=slices, slice_edges=edges))
        return replace(plan, models=tuple(models))


def make_plan(
    description: Description,
    metrics: dict[str, Metric],
    rules: Sequence[Rule],
    census: Census,
    options: DecisionOptions,
) -> Plan:
    """Returns the plan for all rows together, without groups."""
    factors = class_factors(float(census.shares[-1]), options.prevalence)
    reweighting = None
    if options.prevalence and census.classes[0].all():
        reweighting = Reweighting(factors, tuple(census.classes[0].tolist()))
    plan = Plan(replace(description, slice_columns=()), metrics, options, (), census.shares > 0.5, factors, reweighting)
    return plan.with_rules(rules, census)


def _plan_model(info: ModelInfo, offered: dict[str, Metric], rule: Rule, scores: ModelScores) -> ModelPlan:
    metrics, ruled_out = {}, {}
    for name, metric in offered.items():
        needs_probabilities = bool(metric.scales and "probability" in metric.scales and "margin" not in metric.scales)
        if needs_probabilities and info.unnormalised_rows:
            ruled_out[name] = "the per-class scores do not sum to 1"
        elif metric.scales is None or info.scale in metric.scales:
            metrics[name] = replace(metric, formula=rule.coverage) if name == COVERAGE.name else metric
        elif needs_probabilities and info.scale in ("margin", "other"):
            ruled_out[name] = "the scores are not probabilities"
    class_edges = [members.edges_around_positives() for members in scores.members]
    if len(class_edges) <= CURVE_CLASSES:
        class_edges = [np.union1d(edges, histogram_edges(info)) for edges in class_edges]
    grid = LogitGrid.of(scores.pooled) if scores.pooled and needing(metrics, "forecasts") else None
    return ModelPlan(info, rule, metrics, ruled_out, tuple(class_edges), grid)


def _in_groups(plan: Plan, metrics: dict[str, Metric], column: int) -> dict[str, Metric]:
    description, wanted = plan.description, metrics if plan.is_in_full(column) else {*_BRIEF, *plan.gated(column)}
    is_few = description.slice_columns[column].named and len(description.classes) <= _RANKED_CLASSES_IN_SLICES
    left_out = ("calibration",) if description.task == "binary" or is_few else ("calibration", "ranking")
    return {name: each for name, each in metrics.items() if name in wanted and each.formula.tally not in left_out}


def _slice_edges(description: Description, scores: ModelScores) -> tuple[np.ndarray, ...]:
    tallies = scores.members or ((scores.pooled,) if scores.pooled else ())
    fewest, most, in_all = _SLICE_BINS
    groups = sum(len(column.values) for column in description.slice_columns)
    bins = min(max(in_all // (groups * len(tallies) * len(description.models)), fewest), most)
    return tuple(tally.edges_around_positives(bins) for tally in tallies)
