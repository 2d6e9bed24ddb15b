"""Rows without labels: the figures that need no truth, by the same passes that count labelled rows."""

import dataclasses
from functools import partial

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.analyse import Analysis, Questions, figures_of, input_of
from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.gates.evaluate import checks_of
from reportgen.analysis.groups.fairness import reference_of
from reportgen.analysis.performance.model import outputs_of
from reportgen.analysis.roles import roles_of
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.in_use import assumptions, check_options, planned
from reportgen.errors import ReportgenError
from reportgen.options.decision import GateRule, thresholds_of
from reportgen.options.groups import DecisionOptions
from reportgen.result.document import SCHEMA_VERSION, Document, Provenance, UnlabelledResult
from reportgen.result.fairness import FairnessColumn
from reportgen.result.model import ModelOutputs
from reportgen.result.review import Gate, Verdict
from reportgen.rows.crossing import with_batches, with_named_crossings
from reportgen.rows.predictions import Batch, Description, Predictions
from reportgen.wording import listing

_WITHOUT_TRUTH = "selection_rate", "pass_rate", "no_answer_rate"
_POINTS_WITHOUT_TRUTH = "expected_cost", "budget"


def analyse_unlabelled(
    predictions: Predictions, questions: Questions, provenance: Provenance, earlier: Document | None
) -> Analysis:
    """Every row is counted as one class, which no figure that is kept depends on."""
    description = predictions.description
    options, notes = _decision_without_truth(description, questions.decision, earlier)
    rows = with_named_crossings(with_stand_in_truth(predictions))
    check_options(description, options)
    plan, census = planned(rows, questions.metrics, options)
    plan = _as_deployed(plan, census, earlier)
    roles = roles_of(description, options, False, lambda: list(range(len(description.models)))[::-1])
    reference, candidate = roles.pair or (None, 0)
    names = _metrics_without_truth(plan, candidate)
    gates = [rule for rule in questions.gates if rule.metric in names and not rule.of_class]
    plan = dataclasses.replace(plan.beside(description, census, names), pair=roles.pair, gates=gates)
    figures = figures_of(rows, plan, census)
    checked = {check.rule: check.gate for check in checks_of(figures, candidate)}
    rules = [each.rule for each in plan.models]
    if not options.threshold and all(rule.by != "f1-peak" for rule in rules):
        notes += assumptions(description, rules, DecisionOptions(), False)
    result = UnlabelledResult(
        schema_version=SCHEMA_VERSION,
        no_labels=True,
        title=f"Check of {description.input.name}",
        task=description.task,
        classes=description.classes,
        positive_class=plan.class_names[1] if description.task == "binary" else None,
        input=replace(input_of(figures, candidate), effective_clusters=None),
        assumptions=(*description.assumptions, *filter(None, [roles.assumption]), *notes),
        candidate=description.models[candidate].name,
        reference=None if reference is None else description.models[reference].name,
        headline_metrics=tuple(name for name in names if name != "pass_rate"),
        models=tuple(_outputs(figures, at) for at in range(len(plan.models))),
        slices=(),
        fairness_columns=_fairness_columns(figures) if names else (),
        glossary={name: plan.metrics[name].info for name in names},
        provenance=provenance,
        verdict=Verdict("", ()),
        findings=(),
        gates=tuple(checked.get(rule) or _unchecked(rule) for rule in questions.gates),
    )
    return Analysis(result, plan, candidate, reference, None)


def _metrics_without_truth(plan: Plan, model: int) -> list[str]:
    """Scores without a natural threshold flag nothing until one is given."""
    has_rule = plan.models[model].rule.by != "f1-peak"
    return [name for name, each in plan.metrics.items() if each.is_measure or (has_rule and name in _WITHOUT_TRUTH)]


def _fairness_columns(figures: Figures) -> tuple[FairnessColumn, ...]:
    return tuple(
        FairnessColumn(each.name, reference_of(figures, at), bool(each.fairness.reference))
        for at, each in enumerate(figures.description.slice_columns)
        if each.fairness
    )


def with_stand_in_truth(predictions: Predictions) -> Predictions:
    return with_batches(predictions, partial(_of_one_class, int(predictions.description.positive == 0)))


def _of_one_class(index: int, batch: Batch) -> Batch:
    return dataclasses.replace(batch, truth=np.full(len(batch.positions), index, np.intp))


def _decision_without_truth(
    description: Description, asked: DecisionOptions, earlier: Document | None
) -> tuple[DecisionOptions, list[str]]:
    """A threshold that labels would choose is the earlier run's. What else needs them is left for the labelled runs."""
    if description.task == "multiclass" and asked.min_accuracy:  # its --threshold is of an accuracy, too
        asked = replace(asked, threshold=())
    typed = thresholds_of(asked)
    kept = DecisionOptions(asked.reference, asked.candidate, asked.threshold)
    points = {given for _, given in typed if isinstance(given, str)}
    if points and points <= set(_POINTS_WITHOUT_TRUTH):
        return replace(kept, cost_fp=asked.cost_fp, cost_fn=asked.cost_fn, budget=asked.budget), []
    if typed and not points:
        return kept, []
    taken = _earlier_choices(description, earlier) if earlier else {}
    if points and not taken:
        raise ReportgenError(
            f"--threshold {min(points)} is chosen by labels, and these rows have none. Give a number, or a labelled "
            "run to take it from (--against, --history)."
        )
    cuts = listing(list(dict.fromkeys(str(each.threshold_text) for each in taken.values())))
    notes = [f"The threshold of {cuts} is the earlier run's (--threshold)."]
    thresholds = tuple(f"{name}={each.threshold!r}" for name, each in taken.items())
    return replace(kept, threshold=thresholds), notes if taken else []


def _past(description: Description, earlier: Document) -> dict[str, ModelOutputs]:
    """The earlier run's models, by their names in this run."""
    first, *others = description.models
    return {each.name: each for each in earlier.models} if others else {first.name: earlier.model()}


def _as_deployed(plan: Plan, census: Census, earlier: Document | None) -> Plan:
    """A floor or a budget has moved the earlier run's rule of expected cost, and tonight's rows meet that same cut."""
    if not earlier or plan.options.budget:
        return plan
    cuts = {name: each.least_saving for name, each in _past(plan.description, earlier).items()}
    rules = [
        model.rule
        if model.rule.least_saving is None
        else dataclasses.replace(model.rule, least_saving=cuts.get(model.info.name) or model.rule.least_saving)
        for model in plan.models
    ]
    return plan.with_rules(rules, census)


def _earlier_choices(description: Description, earlier: Document) -> dict[str, ModelOutputs]:
    """The earlier run's models whose threshold somebody chose."""
    past = _past(description, earlier)
    return {
        model.name: own
        for model in description.models
        if model.scale
        and (own := past.get(model.name))
        and own.threshold is not None
        and own.decided_by not in ("default", "prediction")
    }


def _outputs(figures: Figures, at: int) -> ModelOutputs:
    model, found = figures.plan.models[at], outputs_of(figures, at)
    if model.rule.by == "f1-peak":
        measures = {name: each for name, each in found.metrics.items() if figures.plan.metrics[name].is_measure}
        found = replace(found, threshold=None, threshold_text=None, threshold_point=None, metrics=measures)
    return UsersScale(model.info).outputs(found, figures.census.models[at].pooled)


def _unchecked(rule: GateRule) -> Gate:
    needs = "a --threshold" if rule.metric in _WITHOUT_TRUTH[:2] else "labels"
    return Gate(rule.text, False, f"{rule.metric} needs {needs}", limit=rule.limit, metric=rule.metric)
