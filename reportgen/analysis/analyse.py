"""From what the passes counted to the Result."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from reportgen.analysis import deciding
from reportgen.analysis.baseline import baseline
from reportgen.analysis.calibration import with_departures
from reportgen.analysis.census import Census
from reportgen.analysis.class_results import class_indices, names_by_index, with_differences
from reportgen.analysis.comparison import Contest
from reportgen.analysis.counting import count
from reportgen.analysis.demands import demands_of
from reportgen.analysis.fairness import fairness
from reportgen.analysis.headlines import headlines
from reportgen.analysis.mistakes import cite_mistakes
from reportgen.analysis.model_result import Counted, model_result, with_mark
from reportgen.analysis.other_rows import with_other_rows
from reportgen.analysis.pairing import pairing
from reportgen.analysis.recommendation import recommend
from reportgen.analysis.retuning import retuned
from reportgen.analysis.slices import slices_of
from reportgen.analysis.timeline import timeline, without_biased_tests
from reportgen.analysis.turning import UsersScale
from reportgen.options import DecisionOptions
from reportgen.options.decision import GateRule
from reportgen.result.dataset import Dataset
from reportgen.result.document import SCHEMA_VERSION, ClassShare, Provenance, Result
from reportgen.result.model import Retuned
from reportgen.result.review import Verdict
from reportgen.rows.crossing import with_named_crossings
from reportgen.rows.predictions import Description, OtherRows, Predictions
from reportgen.stats.figures import Figures
from reportgen.stats.metrics.catalogue import BUILT_IN
from reportgen.stats.metrics.metric import MetricSet
from reportgen.stats.metrics.rates import CLASS_SHARE
from reportgen.stats.tally import as_count
from reportgen.stats.variance import effective_clusters

_NO_OTHER_ROWS = OtherRows()


@dataclass(frozen=True)
class Questions:
    """What a run asks of the predictions."""

    decision: DecisionOptions = field(default_factory=DecisionOptions)
    metrics: MetricSet = BUILT_IN
    gates: Sequence[GateRule] = ()  # the recommended threshold must meet them
    headline: tuple[str, ...] = ()  # by default those that suit the task


def analyse(
    predictions: Predictions,
    questions: Questions,
    dataset: Dataset | None,
    provenance: Provenance,
    others: OtherRows = _NO_OTHER_ROWS,
) -> Result:
    """All figures, not yet judged. With a `dataset`, the models are a fitted line-up and have no order."""
    predictions, options = with_named_crossings(predictions), questions.decision
    deciding.check_options(predictions.description, options)
    roles = pairing([model.name for model in predictions.description.models], options, fitted=bool(dataset))
    found = count(predictions, others.validation, questions.metrics, options, roles.pair)
    predictions, plan, census, tallies, measured = (
        found.predictions,
        found.plan,
        found.census,
        found.tallies,
        found.measured,
    )
    description, offered, overall = plan.description, plan.metrics, measured.subsets[None]
    decision, counted = found.decision, found.models

    names = names_by_index(description)
    mistakes = cite_mistakes([tally.mistakes for tally in tallies.models], description, names, predictions)
    models = [
        replace(model_result(plan, each, decision), mistakes=own) for each, own in zip(counted, mistakes, strict=True)
    ]
    models = with_other_rows(models, plan, others.training, others.repeated or predictions)

    contest = Contest(description.task, models, offered, overall, measured.both_right, options)
    ranking = replace(contest.ranking(plan.pair), by_order=roles.by_order) if len(models) > 1 else None
    if plan.pair:
        reference, candidate = plan.pair
        pairs = [(reference, other) for other in range(len(models)) if other != reference]
        per_class = with_differences(models[candidate].per_class, description, overall, plan.pair, test=True)
        models[candidate] = replace(models[candidate], per_class=per_class)
    else:
        candidate, *behind = ([each.name for each in models].index(name) for name in ranking.order) if ranking else [0]
        pairs = [(other, candidate) for other in behind]
    slices, scan = slices_of(plan, tallies, measured.subsets, candidate, found.screen)
    compared = [candidate, *(plan.pair or ())[:1]]
    fairness_columns, disparities = fairness(description, measured.subsets, compared, questions.gates)
    watched = headlines(description.task, models[candidate], offered, questions.headline)
    along_time = timeline(description, tallies, measured.subsets, candidate, watched)

    balance = _class_balance(description, census, overall.of(candidate))
    majority = None if description.task == "multilabel" else max(balance, key=lambda name: balance[name].support)
    guessing = baseline(overall.of(candidate), tallies.models[candidate], census, majority)
    recommendation = None
    thresholds = counted[candidate].thresholds
    if thresholds and models[candidate].curves and thresholds.chooser.ranked.has_both:
        demands = demands_of(questions.gates, description, measured.subsets)
        pair = plan.pair[0] if plan.pair else None, candidate
        recommendation = recommend(models[candidate], thresholds, demands, pair, guessing.no_skill.get("f1", 0))
        if recommendation.changes and recommendation.point and recommendation.point.threshold is not None:
            models[candidate] = with_mark(models[candidate], counted[candidate], recommendation.point.threshold)
    scales = [UsersScale(info) for info in description.models]
    models = [scales[at].model(model, census.models[at].pooled) for at, model in enumerate(models)]
    rules = [model.rule for model in plan.models]
    return Result(
        schema_version=SCHEMA_VERSION,
        title=f"Evaluation of {description.input.name}",
        task=description.task,
        classes=description.classes,
        positive_class=names[1] if description.task == "binary" else None,
        input=replace(
            description.input,
            effective_clusters=_effective_clusters(description, overall.of(candidate)),
            period=next((each.calendar.span for each in description.slice_columns if each.calendar), None),
        ),
        assumptions=(
            *description.assumptions,
            *filter(None, [roles.assumption]),
            *deciding.assumptions(description, rules, options, validated=found.is_validated),
        ),
        class_balance=balance,
        baseline=guessing,
        candidate=models[candidate].name,
        reference=models[pairs[0][0]].name if pairs else None,
        headline_metrics=watched,
        models=tuple(models),
        ranking=ranking,
        comparisons=contest.comparisons(pairs) if pairs else (),
        decision=decision,
        recommendation=scales[candidate].recommendation(recommendation),
        retuned=_retuned(counted, plan.pair) if plan.pair else None,
        slices=without_biased_tests(with_departures(slices, description, measured.subsets), along_time),
        slice_scan=scan,
        fairness=disparities,
        fairness_columns=fairness_columns,
        timeline=along_time,
        dataset=dataset,
        glossary={name: each.info for name, each in offered.items() if any(name in model.metrics for model in models)},
        provenance=provenance,
        verdict=Verdict("", ()),
        findings=(),
        gates=(),
    )


def _retuned(counted: Sequence[Counted], pair: tuple[int, int]) -> Retuned | None:
    scales = {each.plan.info.name: UsersScale(each.plan.info) for each in counted}
    models = {
        name: found
        for name, each in zip(scales, counted, strict=True)
        if (found := each.thresholds) and found.judged.ranked.has_both and found.chooser.ranked.has_both
    }
    reference, candidate = (counted[at].plan.info.name for at in pair)
    if not {reference, candidate} <= models.keys():
        return None
    tuned = retuned(models, reference, candidate)
    return replace(tuned, points={name: point and scales[name].point(point) for name, point in tuned.points.items()})


def _class_balance(description: Description, census: Census, figures: Figures) -> dict[str, ClassShare]:
    shares, clustered = census.shares, figures.clustered
    return {
        name: ClassShare(
            round(census.class_rows[index]),
            as_count(census.classes[0, index]),
            float(shares[index]),
            CLASS_SHARE.inflation(clustered.at(index)) if clustered and shares[index] else 1.0,
        )
        for name, index in class_indices(description).items()
    }


def _effective_clusters(description: Description, figures: Figures) -> float | None:
    if not figures.clustered:
        return None
    parts = figures.clustered.true.T if description.task == "binary" else [figures.clustered.rows[:, 0]]
    return min(effective_clusters(amount) for amount in parts if amount[0])
