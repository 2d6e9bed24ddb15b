"""What a model's score columns mean, and how they become the scores that analysis expects."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.answers import NO_ANSWER
from reportgen.infer.columns import ROUNDING
from reportgen.infer.questions import continuous_target, pasted, question
from reportgen.infer.reading import Model
from reportgen.result.base import Scale
from reportgen.rows.classes import Classes
from reportgen.rows.predictions import ModelInfo, Outputs, flipped
from reportgen.rows.survey import ScoreSurvey, Span
from reportgen.table.labels import is_number
from reportgen.table.names import cited, cited_list
from reportgen.wording import counted

# Probabilities of which so few lie so little outside 0..1 are clipped. An ensemble or a linear model gives such.
STRAY_SHARE, STRAY_REACH = 0.05, 0.1
_LOST_BESIDE_1 = 1e-15


@dataclass(frozen=True)
class Scoring:
    info: ModelInfo
    fields: tuple[int, ...] = ()  # the field for each class, or -1; one field where the scores are 1-D
    conversion: Literal["flip", "confidence"] | None = None
    divisor: int = 1  # 100 for a confidence in percent
    note: str | None = None
    clips: bool = False

    @property
    def scale(self) -> str:
        """What the model's columns hold, in a config file's words."""
        return "confidence" if self.conversion == "confidence" else self.info.scale or "labels"

    def outputs(self, predicted: np.ndarray | None, raw: np.ndarray | None, classes: Classes) -> Outputs:
        if raw is None or not self.fields:
            return Outputs(predicted, None)
        raw = raw.clip(0, 1) if self.clips else raw
        if classes.task == "binary" and len(self.fields) == 2:
            if self.info.predicted_by_largest_score:
                predicted = (raw[:, self.fields[1]] > raw[:, self.fields[0]]).astype(np.intp)
            return Outputs(predicted, np.ascontiguousarray(raw[:, self.fields[classes.positive or 0]]))
        if len(self.fields) == 1 and classes.task != "multilabel":
            return Outputs(predicted, self._converted(raw[:, 0], predicted, classes.positive))
        if self.fields == tuple(range(raw.shape[1])):
            return Outputs(predicted, np.asfortranarray(raw))
        scores = np.asfortranarray(raw.T[list(self.fields)].T)
        scores[:, np.array(self.fields) < 0] = 0
        return Outputs(predicted, scores)

    def _converted(self, score: np.ndarray, predicted: np.ndarray | None, positive: int | None) -> np.ndarray:
        score = _divided(score, self.divisor)
        if self.conversion == "confidence":
            return np.where(predicted == positive, score, _complement(score))
        if self.conversion == "flip":
            return _complement(score) if self.info.scale == "probability" else -score
        return score


def _complement(probability: np.ndarray) -> np.ndarray:
    return flipped(probability, "probability")


def _divided(score: np.ndarray, divisor: int) -> np.ndarray:
    return score if divisor == 1 else (score / divisor).round(14)


def _scale(low: float, high: float) -> Scale:
    if -low <= ROUNDING * high and high <= 1 + ROUNDING:
        return "probability"
    return "margin" if low < 0 < high else "other"


def settle_scores(model: Model, seen: ScoreSurvey | None, classes: Classes, truth: str, stated: str | None) -> Scoring:
    """`stated` is the scale that a config or the earlier runs give the model."""
    if seen is None or (stated == "labels" and model.prediction):
        return _held_to(Scoring(ModelInfo(model.name, None, model.prediction is not None)), stated)
    if stated == "confidence":
        model = replace(model, hints=model.hints | {"confidence", "probability"})
    return _held_to(_with_strays(model, seen, classes, truth, stated), stated)


def _held_to(scoring: Scoring, stated: str | None) -> Scoring:
    """A night's margins may all have one sign, and its points may all be small. Probabilities never leave 0..1."""
    if stated in (None, scoring.scale):
        return scoring
    info = scoring.info
    is_one_sided = stated == "margin" and scoring.scale == "other"
    if is_one_sided or (stated == "other" and scoring.scale in ("margin", "probability") and not scoring.conversion):
        return replace(scoring, info=replace(info, scale="margin" if is_one_sided else "other"))
    span = f", from {info.score_range[0]:g} to {info.score_range[1]:g}" if info.score_range else ""
    raise ReportgenError(
        f"The config or the earlier runs give {cited(info.name)} the scale '{stated}', but these rows have "
        f"'{scoring.scale}'{span}. Correct the export. If the change is meant, change `scale` in the config, or "
        "name the column with --score."
    )


def _with_strays(model: Model, seen: ScoreSurvey, classes: Classes, truth: str, stated: str | None) -> Scoring:
    low, high = float(seen.lows.min()), float(seen.highs.max())
    are_few = 0 < seen.outside <= max(STRAY_SHARE * seen.size, 2 * (seen.size >= 20))
    has_strays = are_few and high >= 0.5 and "logit" not in model.hints
    clips = has_strays and low >= -STRAY_REACH and high <= 1 + STRAY_REACH
    if clips:
        seen = replace(seen, lows=seen.lows.clip(0, 1), highs=seen.highs.clip(0, 1))
    scoring = _scoring(model, seen, classes, truth, stated)
    strays = f"{counted(seen.outside, 'score')} of {cited(model.name)} lay outside 0..1, from {low:g} to {high:g}"
    if clips:
        scoring, note = replace(scoring, clips=True), f"{strays}: clipped to that range."
    elif has_strays and scoring.info.scale == "margin":
        # A few codes such as -1 among probabilities make no margin, whose threshold would be 0.
        scoring = replace(scoring, info=replace(scoring.info, scale="other"))
        note = f"{strays}, so it is read as a ranking with no natural threshold (--threshold)."
    else:
        return scoring
    return replace(scoring, note=f"{note} {scoring.note or ''}".strip())


def flipped_scores(model: Model, seen: ScoreSurvey | None, classes: Classes, stated: str | None) -> Scoring:
    """Under --lower-is-positive, which says what the score means, so that nothing is inferred."""
    if seen is None:
        return Scoring(ModelInfo(model.name, None, model.prediction is not None))
    if classes.task != "binary" or len(model.scores) > 1:
        raise ReportgenError(
            f"--lower-is-positive takes two classes and one score column a model, but there are {len(classes.names):,} "
            f"classes, and {cited(model.name)} has {counted(len(model.scores), 'score column')}. Leave it out."
        )
    low, high = float(seen.lows[0]), float(seen.highs[0])
    scale, positive = _scale(low, high), cited(classes.names[classes.positive or 0])
    note = f"A lower {cited(model.scores[0].name)} means {positive}"
    if stated == "other":
        scale = "other"
    elif scale == "probability" and 0 < low < _LOST_BESIDE_1:
        scale, note = "other", f"{note}; it comes too near 0 to take from 1, so it is read as a ranking"
    elif scale == "probability":
        note += ", so 1 minus it is that class's probability"
    lowest, highest = flipped(np.array([high, low]), scale).tolist()
    info = ModelInfo(model.name, scale, model.prediction is not None, (lowest, highest), is_flipped=True)
    return _held_to(Scoring(info, (0,), "flip", note=f"{note} (--lower-is-positive)."), stated)


def _scoring(model: Model, seen: ScoreSurvey, classes: Classes, truth: str, stated: str | None) -> Scoring:
    if len(model.scores) > 1 or classes.task == "multilabel":
        return _per_class(model, seen, classes)
    if classes.task == "binary":
        return _binary(model, seen, classes, stated)
    return _top_label(model, seen, classes, truth)


def _per_class(model: Model, seen: ScoreSurvey, classes: Classes) -> Scoring:
    by_class = {classes.index[name]: at for at, name in enumerate(model.classes)}
    fields = tuple(by_class.get(at, -1) for at in range(len(classes.names)))
    span = float(seen.lows.min()), float(seen.highs.max())
    scale = _scale(*span)
    note = f"The logits of {cited(model.name)} went through a softmax (--class-score)." if model.softmax else None
    is_normalised = scale == "probability" and not seen.off_sum and classes.task != "multilabel"
    lacking = [name for name, at in zip(classes.names, fields, strict=True) if at < 0]
    _check_columns(model, lacking, is_normalised)
    if lacking:
        span = min(0.0, span[0]), span[1]
        note = f"{cited_list(lacking, 3)} has no score column and gets 0, as the others sum to 1 (--class-score)."
    by_largest = classes.task == "binary" and not is_normalised and model.prediction is None
    if classes.positive is not None:
        span = float(seen.lows[fields[classes.positive]]), float(seen.highs[fields[classes.positive]])
    if by_largest:
        note = f"The two scores of {cited(model.name)} do not sum to 1, so the larger one decides (--threshold)."
    off_sum = seen.off_sum if scale == "probability" else 0
    info = ModelInfo(
        model.name,
        scale,
        by_largest or model.prediction is not None,
        span,
        off_sum,
        by_largest,
        score_classes=model.classes,
    )
    return Scoring(info, fields, note=note)


def _check_columns(model: Model, lacking: list[str], is_normalised: bool) -> None:
    if len(model.classes) < len(model.scores) and not is_normalised:
        raise ReportgenError(
            f"--relabel merges classes, but the scores of {cited(model.name)} are no probabilities, so they cannot be "
            "added up. Give probabilities or logits, or only --prediction."
        )
    if set(lacking) - {NO_ANSWER} and (model.softmax or not is_normalised):
        raise ReportgenError(
            f"{cited_list(dict.fromkeys(field.column for field in model.scores), 3)} give no score for "
            f"{cited_list(lacking)}. Name all of the model's columns, as in --score 'prob_*', or correct the label."
        )


def _binary(model: Model, seen: ScoreSurvey, classes: Classes, stated: str | None) -> Scoring:
    column, positive = cited(model.scores[0].name), classes.positive or 0
    low, high = float(seen.lows[0]), float(seen.highs[0])
    scale, has_predictions = _scale(low, high), model.prediction is not None
    spans = {classes.index[label] == positive: span for label, span in seen.by_prediction.items() if label != NO_ANSWER}
    divisor = 1 if scale == "probability" else 100
    is_high = low >= (0.5 - ROUNDING) * divisor and high <= 100
    may_be_confidence = not model.score_classes and low >= 0 and high <= 100 and stated in (None, "confidence")
    if may_be_confidence and spans and stated:
        return _from_confidence(model, spans, classes, divisor)
    if _is_for_the_other_class(model, spans, classes, may_be_confidence=is_high):
        return _from_the_other_class(model, low, high, classes)
    if may_be_confidence and _is_confidence(model, spans, low, divisor):
        return _from_confidence(model, spans, classes, divisor)
    if is_high and "confidence" in model.hints and not (has_predictions or model.score_classes or model.scores_asked):
        raise question(
            f"{column} never falls below one half, so it seems to be the confidence in a predicted class. If it is, "
            "name that column with --prediction.",
            [(pasted("--score", model.scores[0].name), f"if it is the score for {cited(classes.names[positive])}")],
        )
    return Scoring(ModelInfo(model.name, scale, has_predictions, (low, high)), (0,))


def _from_the_other_class(model: Model, low: float, high: float, classes: Classes) -> Scoring:
    scale, positive = _scale(low, high), classes.positive or 0
    lowest, highest = flipped(np.array([high, low]), scale).tolist()
    how = "1 minus it" if scale == "probability" else "its negative"
    own, wanted = cited(classes.names[1 - positive]), cited(classes.names[positive])
    note = f"{cited(model.scores[0].name)} scores {own}, so {how} is the score for {wanted} (--positive)."
    info = ModelInfo(model.name, scale, model.prediction is not None, (lowest, highest))
    return Scoring(info, (0,), "flip", note=note)


def _from_confidence(model: Model, spans: dict[bool, Span], classes: Classes, divisor: int) -> Scoring:
    reached = []
    for is_positive, span in spans.items():
        own = _divided(np.array([span.low, span.high]), divisor)
        reached += (own if is_positive else _complement(own)).tolist()
    note = (
        f"{cited(model.scores[0].name)} is read as the confidence in the predicted class and converted to the "
        f"probability of {cited(classes.names[classes.positive or 0])} (--class-score)."
    )
    info = ModelInfo(model.name, "probability", True, (min(reached), max(reached)))
    return Scoring(info, (0,), "confidence", divisor, note)


def _is_for_the_other_class(model: Model, spans: dict[bool, Span], classes: Classes, may_be_confidence: bool) -> bool:
    """Its name says so; or every row that is predicted positive has the lower score."""
    if model.score_classes:
        return classes.index[model.score_classes[0]] != classes.positive
    is_reversed = len(spans) == 2 and spans[True].high <= spans[False].low and spans[True].low < spans[False].high
    return is_reversed and not may_be_confidence


def _is_confidence(model: Model, spans: dict[bool, Span], low: float, whole: int) -> bool:
    """High for rows predicted negative too, and not merely cut at a high threshold."""
    if False not in spans:
        return False
    is_called = "confidence" in model.hints
    if True in spans and spans[False].high <= spans[True].low:
        return False
    if low >= (0.5 - ROUNDING) * whole:
        return whole == 1 or is_called or "probability" in model.hints
    # Under another threshold than 0.5, a confidence can be below it.
    return is_called and all(span.total / span.rows > whole / 2 for span in spans.values())


def _top_label(model: Model, seen: ScoreSurvey, classes: Classes, truth: str) -> Scoring:
    column, size = model.scores[0].name, len(classes.names)
    low, high = float(seen.lows[0]), float(seen.highs[0])
    divisor = 100 if 1 + ROUNDING < high <= 100 and "probability" in model.hints else 1
    # The model may know more classes than occur here.
    is_high = low >= (1 / size - 0.005) * divisor or size > 10 or bool(model.hints & {"confidence", "largest"})
    is_probability = _scale(low / divisor, high / divisor) == "probability"
    if model.prediction and not model.score_classes and is_high and is_probability:
        lowest, highest = _divided(np.array([low, high]), divisor).tolist()
        note = f"{cited(column)} is read as the confidence in the predicted class (--score)."
        return Scoring(ModelInfo(model.name, "confidence", True, (lowest, highest)), (0,), divisor=divisor, note=note)
    if model.prediction and not model.scores_asked:
        note = (
            f"{cited(column)} is not used: it is no confidence, and {size:,} classes need a score each (--class-score)."
        )
        return Scoring(
            ModelInfo(model.prediction.column if model.name == column else model.name, None, True), note=note
        )
    advice = "For more classes, give a score column for each (--score 'prob_*') or the predicted class (--prediction)."
    if size > 20 and high > 1 + ROUNDING and all(map(is_number, classes.names)):
        raise continuous_target(truth, classes.names)
    raise ReportgenError(
        f"{cited(column)} is one score, which suits two classes, but {cited(truth)} has {size:,}: "
        f"{cited_list(classes.names, 6)}. Correct any stray label, or name another column with --label. " + advice
    )
