"""The rule that each model is judged at: a threshold that was given, chosen by name or natural, or its predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.counting.census import Census, check_weights
from reportgen.analysis.counting.costs import Costs, metric_of
from reportgen.analysis.counting.passes import take_census
from reportgen.analysis.counting.plan import Plan, make_plan
from reportgen.analysis.counting.rule import NATURAL_THRESHOLD, Rule
from reportgen.analysis.roles import model_index
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.tradeoff import Tradeoff
from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options import DecisionOptions
from reportgen.options.decision import match_name, thresholds_of
from reportgen.options.parse import flags_given
from reportgen.result.model import DecidedBy
from reportgen.rows.predictions import Description, ModelInfo, Predictions
from reportgen.stats.metrics.metric import MetricSet
from reportgen.stats.thresholds import threshold_text, threshold_text_at
from reportgen.wording import listing, model_names, probability, quoted

Typed = tuple[str | None, float | str]  # a --threshold: the model or label that it names, and its value


def planned(
    predictions: Predictions, metrics: MetricSet, options: DecisionOptions, validation: Predictions | None = None
) -> tuple[Plan, Census]:
    """Returns what to count, and the census that it was decided from. `validation` rows choose the thresholds."""
    description, census = predictions.description, take_census(predictions, options)
    check_weights(census)
    choosing = take_census(validation, options) if validation and description.task == "binary" else None
    census = replace(census, validation=choosing) if choosing and choosing.class_rows.all() else census
    if Costs.of(options).given:
        metrics = metrics.including(metric_of(census.stakes, census.classes[0], options.prevalence))
    offered = metrics.for_task(description.task, len(description.classes))
    rules = choose_rules(description, census, options)
    return make_plan(description, offered, rules, census, options), census


def check_options(description: Description, options: DecisionOptions) -> None:
    """Refuse an option that could do nothing here, rather than ignore it."""
    flags = [flag for flag in flags_given(options) if flag not in ("--reference", "--candidate")]
    points = {given for _, given in thresholds_of(options) if isinstance(given, str)}
    suited = {
        "binary": flags,
        "multiclass": ["--min-accuracy", *["--threshold"] * bool(options.min_accuracy and not points)],
        "multilabel": ["--threshold"] * (points <= {"best_f1"}),
    }
    if unsuited := [flag for flag in flags if flag not in suited[description.task]]:
        needs = "one class a row" if unsuited == ["--min-accuracy"] else "two classes"
        raise ReportgenError(
            f"{listing(unsuited)} can be used only with {needs}, and this task is {description.task} "
            f"({len(description.classes):,} classes). Leave that out, or evaluate one class against the rest."
        )
    need_scores = [flag for flag in flags if flag not in ("--cost-fp", "--cost-fn", "--prevalence")]
    if need_scores and not any(model.scale for model in description.models):
        raise ReportgenError(
            f"{listing(need_scores)} can be used only with scores, and there are only predicted labels. "
            "Name the score column with --score."
        )


def thresholds_asked(models: Sequence[ModelInfo], typed: Sequence[Typed]) -> list[float | str | None]:
    """For each model: a number, the name of an operating point, or nothing."""
    asked: dict[int | None, float | str] = {}
    for name, given in typed:
        index = None if name is None else model_index(name, [model.name for model in models], "--threshold")
        if index is not None and not models[index].scale:
            raise ReportgenError(f"--threshold: {quoted(models[index].name)} has no scores, only predicted labels.")
        if asked.setdefault(index, given) != given:
            raise ReportgenError(
                f"--threshold is given twice for one model, as {asked[index]} and as {given}. "
                "Keep one, or give each model or label its own, as in --threshold NAME=X."
            )
    shared = asked.get(None)
    by_scale = {model.scale: quoted(model.name) for at, model in enumerate(models) if model.scale and at not in asked}
    if isinstance(shared, float) and len(by_scale) > 1:
        raise ReportgenError(
            f"One --threshold cannot suit {listing([*by_scale.values()])}, whose scores are on different scales. "
            "Give each its own, as in --threshold NAME=X, or name an operating point, as in --threshold best_f1."
        )
    return [_checked(asked.get(at, shared), model) if model.scale else None for at, model in enumerate(models)]


def _checked(asked: float | str | None, model: ModelInfo) -> float | str | None:
    if model.scale in ("probability", "confidence") and isinstance(asked, float) and not 0 <= asked <= 1:
        raise ReportgenError(
            f"--threshold {asked:g} is outside 0 to 1, and the scores of {quoted(model.name)} are "
            "probabilities. Give it as a share, such as 0.5 for 50%."
        )
    return asked


def choose_rules(description: Description, census: Census, options: DecisionOptions) -> list[Rule]:
    if description.task == "multilabel":
        return _rules_by_label(description, thresholds_of(options))
    typed = thresholds_of(options) if description.task == "binary" else ()  # of more classes, it cuts the confidence
    return [
        _by_expected_cost(at, description.models[at], census, options)
        if asked == "expected_cost"
        else _choose_rule(at, description.models[at], asked, census, options)
        for at, asked in enumerate(thresholds_asked(description.models, typed))
    ]


def _rules_by_label(description: Description, typed: Sequence[Typed]) -> list[Rule]:
    """A threshold that is NaN is left to `rules.per_label`, since a label's peak takes a pass of its own."""
    labels, models = description.classes, description.models
    if len(typed) == len(labels) > 1 and all(name is None for name, _ in typed):
        order = next(model.score_classes for model in models if model.scale)
        typed = [(label, given) for label, (_, given) in zip(order, typed, strict=True)]
    own: dict[str, float | str] = {}
    others = []
    for name, given in typed:
        label = name and match_name(name, labels)
        if not label and name and len(models) == 1 and name != models[0].name:
            raise ReportgenError(f"--threshold: there is no label {quoted(name)}.{did_you_mean(name, labels)}")
        if not label:
            others.append((name, given))
        elif own.setdefault(label, given) != given:
            raise ReportgenError(f"--threshold is given twice for {quoted(label)}. Keep one.")
    return [
        _by_label(at, models[at], [own.get(label, shared) for label in labels])
        for at, shared in enumerate(thresholds_asked(models, others))
    ]


def _by_label(index: int, model: ModelInfo, asked: list[float | str | None]) -> Rule:
    natural = NATURAL_THRESHOLD.get(model.scale or "")
    if not model.scale or (model.has_predictions and set(asked) == {None}):
        return Rule(index, "prediction")
    given = [_checked(natural if each is None else each, model) for each in asked]
    cuts = [each if isinstance(each, float) else np.nan for each in given]
    if np.isnan(cuts).any():
        return Rule(
            index, "operating-point" if "best_f1" in asked else "f1-peak", point="best_f1", by_label=tuple(cuts)
        )
    by: DecidedBy = "default" if set(asked) == {None} else "option"
    return Rule(index, by, by_label=tuple(cuts)) if np.ptp(cuts) else Rule(index, by, cuts[0], exact_text(cuts[0]))


def _by_expected_cost(index: int, model: ModelInfo, census: Census, options: DecisionOptions) -> Rule:
    (judged, by_saving), cut = (each.models[index].by_saving for each in (census, census.validation or census)), None
    if not judged or not by_saving:
        problem = "its scores are not probabilities"
    elif census.costs_betray_the_truth:
        problem = "the costs are filled in mainly for the rows of one class, and would give the truth away"
    else:
        chooser, problem = Tradeoff.of(by_saving, options), "no cut meets the floors and the budget"
        cut = chooser.least_saving(chooser.meeting_targets(), judged.ranked)
    if cut is None:
        raise ReportgenError(f"--threshold expected_cost does not exist for {quoted(model.name)}: {problem}.")
    return Rule(index, "operating-point", point="expected_cost", least_saving=cut, costs=Costs.of(options))


def _choose_rule(
    index: int, model: ModelInfo, asked: float | str | None, census: Census, options: DecisionOptions
) -> Rule:
    scores = (census.validation or census).models[index], census.models[index]
    if isinstance(asked, float):
        own = UsersScale(model).score(asked)
        return Rule(index, "option", own, UsersScale(model).text(exact_text(asked)))
    if asked is None:
        if model.has_predictions and not model.predicted_by_largest_score:
            return Rule(index, "prediction")
        if model.predicted_by_largest_score or scores[0].pooled is None:
            return Rule(index, "largest-score")
        if (natural := NATURAL_THRESHOLD.get(model.scale or "")) is not None:
            return Rule(index, "default", natural, exact_text(natural))
    chooser = Tradeoff.of(scores[0], options)
    found = chooser.choose_within_targets(asked) if asked else chooser.choose("best_f1")
    if isinstance(found, str) and asked:
        raise ReportgenError(f"--threshold {asked} does not exist for {quoted(model.name)}: {found}. Give a number.")
    if isinstance(found, str):  # one class: F1 is best where all of it is flagged, or as little of the other as can be
        found = len(chooser.ranked.lowest) - 1 if chooser.ranked.tp[-1] else 0
    threshold = float(chooser.ranked.lowest[found])
    text = threshold_text_at(threshold, *(each.ranked for each in scores))
    return Rule(index, "operating-point" if asked else "f1-peak", threshold, text, asked or "best_f1")


def exact_text(threshold: float) -> str:
    return threshold_text(threshold, np.nextafter(threshold, -np.inf))


def assumptions(description: Description, rules: list[Rule], options: DecisionOptions, validated: bool) -> list[str]:
    shown = model_names([model.name for model in description.models])
    names_by_sentence: dict[str | None, list[str]] = {}
    for rule, model in zip(rules, description.models, strict=True):
        sentence = _rule_in_words(rule, model, description, validated)
        names_by_sentence.setdefault(sentence, []).append(quoted(shown[model.name]))
    sentences = [
        sentence if len(names_by_sentence) == 1 else f"For {listing(names)}, {sentence[0].lower()}{sentence[1:]}"
        for sentence, names in names_by_sentence.items()
        if sentence
    ]
    if (options.cost_fp is None) != (options.cost_fn is None):
        error, flag = ("positive", "--cost-fp") if options.cost_fp is None else ("negative", "--cost-fn")
        sentences.append(f"A false {error} costs 1 ({flag}).")
    if options.prevalence is not None and any(model.scale == "probability" for model in description.models):
        sentences.append(
            f"Calibration is judged at a prevalence of {probability(options.prevalence)}, which takes each class’s "
            "rows as a random sample of that class in production (--prevalence)."
        )
    if options.prevalence is not None and (options.min_precision or options.budget):
        sentences.append(
            "The recommended threshold keeps a precision floor or a budget at --prevalence. The operating points that "
            "just meet them are for this data’s class mix."
        )
    return sentences


def _rule_in_words(rule: Rule, model: ModelInfo, description: Description, validated: bool) -> str | None:
    chosen = "on the validation rows" if validated else "on this data, which makes the figures optimistic"
    text, way = UsersScale(model).text(rule.threshold_text), "downwards" if model.is_flipped else "upwards"
    match rule.by:
        case "default":
            kind = "probabilities" if model.scale == "probability" else "margins"
            return f"Scores are {kind}, and count as positive from {text} {way} (--threshold)."
        case "f1-peak" | "operating-point" if rule.by_label:
            return f"Labels without a threshold of their own take their F1 peak, chosen {chosen} (--threshold)."
        case "operating-point" if rule.least_saving == 0:
            return None
        case "f1-peak":
            return (
                f"Scores have no natural threshold, so the F1 peak at {text} is used. "
                f"It was chosen {chosen} (--threshold)."
            )
        case "operating-point":
            return f"The threshold was chosen {chosen}{'' if validated else ' (--split)'}."
        case "largest-score":
            return "Each row is predicted as the class with its largest score."
        case "prediction" if model.scale and description.task != "multiclass":
            return "The predicted labels decide the counts, not a threshold on the scores (--threshold)."
    return None
