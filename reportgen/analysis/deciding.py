"""How each model's outputs become predictions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analysis.census import ModelScores, truth_of
from reportgen.data.predictions import Batch, Description, ModelInfo
from reportgen.errors import ReportgenError
from reportgen.options import DecisionOptions
from reportgen.options.parse import flags_given
from reportgen.stats.answers import Answers
from reportgen.stats.ranking import Ranked
from reportgen.stats.thresholds import best, f1_merit, merits, threshold_text, threshold_text_at
from reportgen.wording import listing, quoted

NATURAL_THRESHOLD = {"probability": 0.5, "margin": 0.0}


@dataclass(frozen=True)
class Rule:
    model: int
    by: Literal["default", "option", "f1-peak", "prediction", "largest-score"]
    threshold: float | None = None
    threshold_text: str | None = None

    def answers(self, description: Description, batch: Batch) -> Answers:
        scores, predicted = batch.outputs[self.model].scores, batch.outputs[self.model].predicted
        if scores is not None and self.threshold is not None:
            predicted = scores >= self.threshold
        elif predicted is None:
            predicted = np.argmax(np.asarray(scores), axis=1)
        elif description.task == "binary":
            predicted = predicted == description.positive
        return Answers(description.task, len(description.classes), truth_of(batch, description), predicted, scores)


def check_options(description: Description, options: DecisionOptions) -> None:
    """Refuse an option that could do nothing here, rather than ignore it."""
    flags = flags_given(options)
    binary_only = [flag for flag in flags if flag != "--threshold" or description.task == "multiclass"]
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
    if options.cost_fp == 0 and options.cost_fn == 0:
        raise ReportgenError("--cost-fp and --cost-fn are both 0, so no threshold is cheaper than another.")
    by_scale = {model.scale: quoted(model.name) for model in description.models if model.scale}
    if options.threshold is not None and len(by_scale) > 1:
        raise ReportgenError(
            f"One --threshold cannot suit {listing([*by_scale.values()])}, whose scores are on different scales. "
            "Leave it out, or keep to models of one scale (--score, or --model where they are fitted)."
        )
    for model in description.models:
        if model.scale == "probability" and options.threshold is not None and not 0 <= options.threshold <= 1:
            raise ReportgenError(
                f"--threshold {options.threshold:g} is outside 0 to 1, and the scores of {quoted(model.name)} are "
                "probabilities. Give it as a share, such as 0.5 for 50%."
            )


def choose_rule(index: int, description: Description, scores: ModelScores, threshold: float | None) -> Rule:
    model = description.models[index]
    if threshold is not None and model.scale:
        return Rule(index, "option", threshold, exact_text(threshold))
    if model.has_predictions and not model.predicted_by_largest_score:
        return Rule(index, "prediction")
    if model.predicted_by_largest_score or scores.pooled is None:
        return Rule(index, "largest-score")
    if model.scale in NATURAL_THRESHOLD:
        return Rule(index, "default", NATURAL_THRESHOLD[model.scale], exact_text(NATURAL_THRESHOLD[model.scale]))
    ranked = Ranked.of(scores.pooled)
    peak = best(merits(ranked, f1_merit))
    return Rule(index, "f1-peak", float(ranked.lowest[peak]), threshold_text_at(ranked, peak))


def exact_text(threshold: float) -> str:
    return threshold_text(threshold, np.nextafter(threshold, -np.inf))


def assumptions(description: Description, rules: list[Rule], options: DecisionOptions) -> list[str]:
    names_by_sentence: dict[str | None, list[str]] = {}
    for rule, model in zip(rules, description.models, strict=True):
        names_by_sentence.setdefault(_rule_in_words(rule, model, description), []).append(quoted(model.name))
    sentences = [
        sentence if len(names_by_sentence) == 1 else f"For {listing(names)}, {sentence[0].lower()}{sentence[1:]}"
        for sentence, names in names_by_sentence.items()
        if sentence
    ]
    if (options.cost_fp is None) != (options.cost_fn is None):
        error, flag = ("positive", "--cost-fp") if options.cost_fp is None else ("negative", "--cost-fn")
        sentences.append(f"A false {error} costs 1 ({flag}).")
    if options.prevalence is not None and (options.min_precision or options.budget):
        sentences.append("Precision floors and budgets are met on this data’s class mix, not at --prevalence.")
    return sentences


def _rule_in_words(rule: Rule, model: ModelInfo, description: Description) -> str | None:
    match rule.by:
        case "default":
            kind = "probabilities" if model.scale == "probability" else "margins"
            return f"Scores are {kind}, and count as positive from {rule.threshold_text} upwards (--threshold)."
        case "f1-peak":
            return (
                f"Scores have no natural threshold, so the F1 peak at {rule.threshold_text} is used. "
                "It was chosen on this data, which flatters the figures (--threshold)."
            )
        case "largest-score":
            return "Each row is predicted as the class with its largest score."
        case "prediction" if model.scale and description.task != "multiclass":
            return "The predicted labels decide the counts, not a threshold on the scores (--threshold)."
    return None
