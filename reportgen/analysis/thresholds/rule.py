"""How each model's outputs become predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.comparison.roles import model_index
from reportgen.analysis.counting.census import Census, ModelScores, truth_of
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.tradeoff import Tradeoff
from reportgen.errors import ReportgenError
from reportgen.options import DecisionOptions
from reportgen.options.decision import thresholds_of
from reportgen.options.parse import flags_given
from reportgen.result.model import DecidedBy
from reportgen.rows.predictions import Batch, Description, ModelInfo
from reportgen.stats.answers import Answers
from reportgen.stats.thresholds import threshold_text, threshold_text_at
from reportgen.wording import listing, model_names, probability, quoted

NATURAL_THRESHOLD = {"probability": 0.5, "margin": 0.0}


@dataclass(frozen=True)
class Rule:
    model: int
    by: DecidedBy
    threshold: float | None = None
    threshold_text: str | None = None
    point: str | None = None  # the operating point that gave the threshold

    def answers(self, description: Description, batch: Batch) -> Answers:
        scores, predicted = batch.outputs[self.model].scores, batch.outputs[self.model].predicted
        if scores is not None and self.threshold is not None:
            predicted = scores >= self.threshold
        elif predicted is None:
            predicted = np.argmax(np.asarray(scores), axis=1)
        elif description.task == "binary":
            predicted = predicted == description.positive
        truth, unanswered = truth_of(batch, description), batch.outputs[self.model].unanswered
        return Answers(description.task, len(description.classes), truth, predicted, scores, unanswered=unanswered)


def check_options(description: Description, options: DecisionOptions) -> None:
    """Refuse an option that could do nothing here, rather than ignore it."""
    flags = [flag for flag in flags_given(options) if flag not in ("--reference", "--candidate")]
    are_numbers = not any(isinstance(given, str) for _, given in thresholds_of(options))
    suits_labels = description.task == "multilabel" and are_numbers
    binary_only = [flag for flag in flags if flag != "--threshold" or not suits_labels]
    if binary_only and description.task != "binary":
        raise ReportgenError(
            f"{listing(binary_only)} can be used only with two classes, and this task is {description.task} "
            f"({len(description.classes):,} classes). Leave that out, or evaluate one class against the rest."
        )
    need_scores = [flag for flag in flags if flag not in ("--cost-fp", "--cost-fn", "--prevalence")]
    if need_scores and not any(model.scale for model in description.models):
        raise ReportgenError(
            f"{listing(need_scores)} can be used only with scores, and there are only predicted labels. "
            "Name the score column with --score."
        )


def _thresholds_asked(models: Sequence[ModelInfo], options: DecisionOptions) -> list[float | str | None]:
    """For each model: a number, the name of an operating point, or nothing."""
    asked: dict[int | None, float | str] = {}
    for name, given in thresholds_of(options):
        index = None if name is None else model_index(name, [model.name for model in models], "--threshold")
        if index is not None and not models[index].scale:
            raise ReportgenError(f"--threshold: {quoted(models[index].name)} has no scores, only predicted labels.")
        if asked.setdefault(index, given) != given:
            raise ReportgenError(
                f"--threshold is given twice for one model, as {asked[index]} and as {given}. "
                "Keep one, or give each model its own, as in --threshold NAME=X."
            )
    shared = asked.get(None)
    by_scale = {model.scale: quoted(model.name) for at, model in enumerate(models) if model.scale and at not in asked}
    if isinstance(shared, float) and len(by_scale) > 1:
        raise ReportgenError(
            f"One --threshold cannot suit {listing([*by_scale.values()])}, whose scores are on different scales. "
            "Give each its own, as in --threshold NAME=X, or name an operating point, as in --threshold best_f1."
        )
    each = [asked.get(at, shared) if model.scale else None for at, model in enumerate(models)]
    for model, own in zip(models, each, strict=True):
        if model.scale == "probability" and isinstance(own, float) and not 0 <= own <= 1:
            raise ReportgenError(
                f"--threshold {own:g} is outside 0 to 1, and the scores of {quoted(model.name)} are "
                "probabilities. Give it as a share, such as 0.5 for 50%."
            )
    return each


def choose_rules(description: Description, census: Census, options: DecisionOptions) -> list[Rule]:
    choosing = census.validation or census
    return [
        _choose_rule(at, description.models[at], asked, (choosing.models[at], census.models[at]), options)
        for at, asked in enumerate(_thresholds_asked(description.models, options))
    ]


def _choose_rule(
    index: int,
    model: ModelInfo,
    asked: float | str | None,
    scores: tuple[ModelScores, ModelScores],
    options: DecisionOptions,
) -> Rule:
    """`scores` are those of the rows that choose thresholds, and of the judged rows."""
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
    found = chooser.choose(asked or "best_f1")
    if isinstance(found, str) and asked:
        raise ReportgenError(f"--threshold {asked} does not exist for {quoted(model.name)}: {found}. Give a number.")
    if isinstance(found, str):  # one class: F1 is best where all of it is flagged, or as little of the other as can be
        found = len(chooser.ranked.lowest) - 1 if chooser.ranked.tp[-1] else 0
    threshold = float(chooser.ranked.lowest[found])
    text = threshold_text_at(threshold, *(each.ranked for each in scores))
    return Rule(index, "operating-point" if asked else "f1-peak", threshold, text, asked or "best_f1")


def exact_text(threshold: float) -> str:
    return threshold_text(threshold, np.nextafter(threshold, -np.inf))


def assumptions(description: Description, rules: list[Rule], options: DecisionOptions, census: Census) -> list[str]:
    shown = model_names([model.name for model in description.models])
    names_by_sentence: dict[str | None, list[str]] = {}
    for rule, model in zip(rules, description.models, strict=True):
        sentence = _rule_in_words(rule, model, description, validated=bool(census.validation))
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
    text, way = UsersScale(model).text(rule.threshold_text), "downwards" if model.is_turned else "upwards"
    match rule.by:
        case "default":
            kind = "probabilities" if model.scale == "probability" else "margins"
            return f"Scores are {kind}, and count as positive from {text} {way} (--threshold)."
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
