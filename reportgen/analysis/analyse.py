"""From the predictions to the Result: the passes over the rows in order, and then the answer to each question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.analysis.comparison.at_targets import at_targets
from reportgen.analysis.comparison.contest import Contest, best_first
from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.influences import with_influences
from reportgen.analysis.counting.passes import count
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.curves import curves
from reportgen.analysis.gates.evaluate import Check, checks_of, pools_of
from reportgen.analysis.groups.fairness import fairness
from reportgen.analysis.groups.screen import Screen, screen_pairs
from reportgen.analysis.groups.slices import slices_of
from reportgen.analysis.groups.timeline import timeline, without_biased_tests
from reportgen.analysis.headlines import headlines
from reportgen.analysis.performance.baseline import baseline
from reportgen.analysis.performance.classes import class_balance, with_changes
from reportgen.analysis.performance.model import model_results
from reportgen.analysis.roles import Roles, roles_of
from reportgen.analysis.rules.abstention import with_abstention, with_classes_passed_on
from reportgen.analysis.rules.deploy import rule_to_deploy, with_cost_rules
from reportgen.analysis.rules.per_label import with_label_peaks
from reportgen.analysis.rules.recommendation import recommend
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.in_use import assumptions, check_options, planned
from reportgen.analysis.thresholds.operating_points import Thresholds, decision_of, thresholds_of
from reportgen.options import DecisionOptions
from reportgen.options.decision import GateRule, for_thresholds
from reportgen.result.base import MetricInfo
from reportgen.result.charts import Coverage
from reportgen.result.dataset import Dataset
from reportgen.result.document import SCHEMA_VERSION, Baseline, Document, Provenance, Result
from reportgen.result.input import Input
from reportgen.result.model import ModelResult, Recommendation
from reportgen.result.review import Verdict
from reportgen.result.rules import Abstention
from reportgen.rows.crossing import with_columns, with_named_crossings
from reportgen.rows.predictions import OtherRows, Predictions
from reportgen.stats.metrics.catalogue import BUILT_IN
from reportgen.stats.metrics.metric import MetricSet
from reportgen.stats.variance import effective_clusters

_NO_OTHER_ROWS = OtherRows()


@dataclass(frozen=True)
class Questions:
    """What a run asks of the predictions."""

    decision: DecisionOptions = field(default_factory=DecisionOptions)
    metrics: MetricSet = BUILT_IN
    gates: Sequence[GateRule] = ()
    headline: tuple[str, ...] = ()  # by default those that suit the task


class Measured(NamedTuple):
    figures: Figures
    roles: Roles
    screen: Screen
    abstentions: list[tuple[Abstention, Coverage]]  # by model, with --min-accuracy


class Analysis(NamedTuple):
    """The result, and what a later pass over the rows needs in order to agree with it."""

    result: Document
    plan: Plan
    candidate: int
    reference: int | None
    deployed: Rule | None


def measure(
    predictions: Predictions, questions: Questions, validation: Predictions | None = None, fitted: bool = False
) -> Measured:
    """Returns what the passes find: the census, the screen of pairs, the outcomes, and the influence values."""
    predictions = with_named_crossings(predictions)
    check_options(predictions.description, questions.decision)
    plan, census = planned(predictions, questions.metrics, for_thresholds(questions.decision), validation)
    plan = with_label_peaks(predictions, validation, plan, census)
    plan, abstentions = with_abstention(predictions, validation, plan, census)
    roles = roles_of(plan.description, plan.options, fitted, lambda: best_first(predictions, plan, census))
    plan = changed(plan, pair=roles.pair, gates=questions.gates)
    screen = screen_pairs(predictions, plan, census)
    return Measured(figures_of(with_columns(predictions, screen.suspects), plan, census), roles, screen, abstentions)


def figures_of(predictions: Predictions, plan: Plan, census: Census) -> Figures:
    """Returns the figures on all rows, in each group and in the gates' pools, with what influence values show."""
    figures = count(predictions, plan.by_groups(predictions.description, census), census)
    return with_influences(predictions, figures.including(pools_of(figures)))


def analyse(
    predictions: Predictions,
    questions: Questions,
    dataset: Dataset | None,
    provenance: Provenance,
    others: OtherRows = _NO_OTHER_ROWS,
) -> Analysis:
    """Returns all figures and gates, not yet put into words. With a `dataset`, the models are a fitted line-up."""
    figures, roles, screen, abstentions = measure(predictions, questions, others.validation, fitted=bool(dataset))
    plan, description = figures.plan, figures.description
    decision = decision_of(plan.options, figures.census) if description.task == "binary" else None
    thresholds = thresholds_of(figures, decision) if decision else {}
    models, by_cost = model_results(figures, thresholds, decision, predictions, others), {}
    for at, (found, curve) in enumerate(abstentions):
        models[at] = replace(models[at], abstention=with_classes_passed_on(found, figures, at), coverage=curve)
    for at, own in thresholds.items():
        models[at], by_cost[at] = with_cost_rules(models[at], own, figures, questions.decision.budget, predictions)

    contest = Contest(figures, tuple(models))
    candidate, reference = contest.candidate, contest.pairs[0][0] if contest.pairs else None
    examined = replace(models[candidate], per_class=with_changes(figures, models[candidate].per_class))
    watched = headlines(description.task, examined, plan.metrics, questions.headline)
    slices, scan = slices_of(figures, candidate, screen)
    fairness_columns, disparities = fairness(figures, candidate)
    along_time = timeline(figures, candidate, watched)
    guessing, checks = baseline(figures, candidate), checks_of(figures, candidate)
    examined, advised = _advised(examined, thresholds.get(candidate), checks, guessing)
    deployed = rule_to_deploy(examined, candidate, by_cost.get(candidate), advised, figures, predictions, others)
    is_by_threshold = not abstentions and (not deployed or deployed.record.kind == "threshold")
    models[candidate], scales = examined, [UsersScale(info) for info in description.models]
    is_validated = bool(figures.census.validation if decision else others.validation)
    result = Result(
        schema_version=SCHEMA_VERSION,
        title=f"Evaluation of {description.input.name}",
        task=description.task,
        classes=description.classes,
        positive_class=plan.class_names[1] if decision else None,
        input=input_of(figures, candidate),
        assumptions=(
            *description.assumptions,
            *filter(None, [roles.assumption]),
            *assumptions(description, [each.rule for each in plan.models], plan.options, is_validated),
        ),
        class_balance=class_balance(figures, candidate),
        baseline=guessing,
        candidate=examined.name,
        reference=None if reference is None else models[reference].name,
        headline_metrics=watched,
        models=tuple(scales[at].model(model, figures.census.models[at].pooled) for at, model in enumerate(models)),
        ranking=contest.ranking(roles.by_order),
        comparisons=contest.comparisons(),
        decision=decision,
        recommendation=scales[candidate].recommendation(advised) if is_by_threshold else None,
        rule=deployed.record if deployed else None,
        retuned=at_targets(thresholds, plan.pair),
        slices=without_biased_tests(slices, along_time),
        slice_scan=scan,
        fairness=disparities,
        fairness_columns=fairness_columns,
        timeline=along_time,
        dataset=dataset,
        glossary=_glossary(plan, models),
        provenance=provenance,
        verdict=Verdict("", ()),
        findings=(),
        gates=tuple(check.gate for check in checks),
    )
    return Analysis(result, plan, candidate, reference, deployed.rule if deployed else None)


def _glossary(plan: Plan, models: Sequence[ModelResult]) -> dict[str, MetricInfo]:
    return {name: each.info for name, each in plan.metrics.items() if any(name in own.metrics for own in models)}


def _advised(
    model: ModelResult, found: Thresholds | None, checks: Sequence[Check], guessing: Baseline
) -> tuple[ModelResult, Recommendation | None]:
    """Returns the model with the recommended threshold on its curves, and that threshold."""
    if not (model.curves and found and found.chooser.ranked.has_both):
        return model, None
    advised = recommend(model, found, checks, guessing.no_skill.get("f1", 0))
    if not advised.changes or not advised.point or advised.point.threshold is None:
        return model, advised
    ((positive, drawn),) = model.curves.items()
    redrawn = curves(found.judged.ranked, found.info, [*drawn.thresholds, advised.point.threshold], found.judged.costs)
    return replace(model, curves={positive: redrawn}), advised


def input_of(figures: Figures, model: int) -> Input:
    description, clustered, clusters = figures.description, figures.of(model).clustered, None
    if clustered:
        parts = clustered.true.T if description.task == "binary" else [clustered.rows[:, 0]]
        clusters = min(effective_clusters(amount) for amount in parts if amount[0])
    period = next((each.calendar.span for each in description.slice_columns if each.calendar), None)
    return replace(description.input, effective_clusters=clusters, period=period)
