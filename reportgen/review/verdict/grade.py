"""How good one model is: a headline, and the sentence that bears it out."""

from typing import Literal, NamedTuple

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure
from reportgen.review import levels, standing
from reportgen.review.phrases import cannot_settle, guessing, interval, with_interval
from reportgen.review.standing import auc_of, defined, exceeds, is_lead_unsettled, key_figure, shows_skill
from reportgen.wording import in_sentence, number, percent

# From each AUC upwards: the headline, and how the model separates the classes.
_GRADES = (
    (0.9, "A strong model", "very well"),
    (0.8, "A good model", "well"),
    (0.7, "A moderate model", "moderately well"),
    (0.6, "A weak model", "poorly"),
    (0.0, "Barely better than chance", "only faintly"),
)


class Grade(NamedTuple):
    kind: Literal["unsettled", "no-skill", "weak", "usable"]
    headline: str
    sentence: str
    figure: KeyFigure


def grade(result: Result, subject: str, *, has_ranking: bool) -> Grade:
    if result.task == "multilabel":
        return _by_micro_f1(result, subject)
    if result.task == "binary" and has_ranking and auc_of(result.model()).low is not None:
        return _by_ranking(result, subject)
    return _by_accuracy(result, subject)


def _by_ranking(result: Result, subject: str) -> Grade:
    auc, figure = auc_of(result.model()), key_figure(result, "roc_auc", 0.5)
    assert auc.value is not None and auc.low is not None
    evidence = with_interval(result, "roc_auc", auc)
    if standing.is_ranking_unsettled(result) or standing.has_tiny_class(result):
        sentence = f"{cannot_settle(result)} how well {in_sentence(subject)} ranks ({evidence})."
        return Grade("unsettled", "", sentence, figure)
    if auc.low <= 0.5:
        headline = "No better than chance" if auc.value < levels.NEAR_CHANCE_AUC else "Not clearly better than chance"
        return Grade(
            "no-skill", headline, f"{subject} cannot be shown to rank better than chance ({evidence}).", figure
        )
    step, at_worst = (sum(value < least for least, *_ in _GRADES) for value in (auc.value, auc.low))
    _, headline, how = _GRADES[step]
    is_usable = auc.value >= levels.USABLE_AUC
    if is_usable and standing.lags_where_it_counts(result):
        headline = f"Ranks {how}"  # the praise is for its scores, and not for its predictions
    if at_worst > step + 1:
        headline = f"Probably {in_sentence(headline)}"
    sentence = f"{subject} separates the two classes {how} ({evidence})."
    return Grade("usable" if is_usable else "weak", headline, sentence, figure)


def _by_accuracy(result: Result, subject: str) -> Grade:
    model, guessed = result.model(), defined(result.baseline.accuracy.value)
    accuracy, kappa = model.metrics["accuracy"], model.metrics.get("quadratic_kappa")
    figure = key_figure(result, "accuracy", guessed)
    sentence = (
        f"{subject} is right on {percent(accuracy.value)} of rows ({interval(accuracy, percent)}), "
        f"against {percent(guessed)} for {guessing(result)}"
    )

    def by_kappa(headline: str, remark: str) -> Grade:
        evidence = with_interval(result, "quadratic_kappa", model.metrics["quadratic_kappa"])
        return Grade("usable", headline, f"{sentence}; {remark} ({evidence}).", key_figure(result, "quadratic_kappa"))

    if model.baseline_test.beaten:
        avoided = (defined(accuracy.value) - guessed) / (1 - guessed)
        headline = _against_chance(avoided)
        if kappa and kappa.value is not None and (lower := _against_chance(min(kappa.value, avoided))) != headline:
            return by_kappa(lower, "but its errors are far off")
        return Grade("usable", headline, f"{sentence}.", figure)
    if standing.shows_order(result):
        return by_kappa("Orders the rows well", "it keeps their order")
    if standing.tells_classes_apart(result) and not standing.has_tiny_class(result):
        figure = key_figure(result, "balanced_accuracy", result.baseline.no_skill["balanced_accuracy"])
        sentence += f"; its balanced accuracy is {percent(figure.observed)}, against {percent(figure.against)}."
        return Grade("usable", "Tells the classes apart", sentence, figure)
    if is_lead_unsettled(result) or standing.has_tiny_class(result) or standing.is_wide(accuracy):
        return Grade("unsettled", "", f"{sentence}.", figure)
    headline = "Some signal, but no more accurate than guessing" if shows_skill(model) else "No better than guessing"
    return Grade("no-skill", headline, f"{sentence}.", figure)


def _by_micro_f1(result: Result, subject: str) -> Grade:
    """Exact match says little here: with many labels, even a strong model rarely gets a whole row right."""
    model = result.model()
    f1, shares = model.metrics["micro_f1"], [each.share for each in result.class_balance.values()]
    chance = sum(share * share for share in shares) / (sum(shares) or 1)  # of giving each label at random, at its rate
    figure = key_figure(result, "micro_f1", chance)
    sentence = (
        f"{subject} reaches a micro F1 of {number(f1.value)} ({interval(f1)}), "
        f"against {number(chance)} for guessing each label at its rate, and gets every label right on "
        f"{percent(model.metrics['accuracy'].value)} of rows."
    )
    if shows_skill(model) and exceeds(f1.low, chance):
        rival = "chance" if standing.lags_guessing(result) else "guessing"
        return Grade("usable", _against_chance((defined(f1.value) - chance) / (1 - chance), rival), sentence, figure)
    if is_lead_unsettled(result) or standing.is_wide(f1):
        return Grade("unsettled", "", sentence, figure)
    headline = "Some signal, but no clear gain over guessing" if shows_skill(model) else "No better than guessing"
    if not shows_skill(model) and exceeds(f1.low, chance):
        headline = "No better than guessing, though giving many labels lifts its F1"
    return Grade("no-skill", headline, sentence, figure)


def _against_chance(errors_avoided: float, rival: str = "guessing") -> str:
    how = "Far better" if errors_avoided >= 0.6 else "Better" if errors_avoided >= 0.2 else "Slightly better"
    return f"{how} than {rival}"
