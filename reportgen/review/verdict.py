"""The two or three sentences that a reviewer reads first."""

from reportgen.result.document import Result
from reportgen.result.review import Verdict
from reportgen.review.contest_verdict import contest_verdict, leader_in_words
from reportgen.review.findings.breakdown import flagged_slices, gap_in_words
from reportgen.review.findings.data import has_one_class, occurring
from reportgen.review.findings.decisions import better_threshold, cost_of, lagging_classes, ranks_well, shows_skill
from reportgen.review.findings.scores import auc_of
from reportgen.review.findings.trend import drop_in_words, flagged_shifts
from reportgen.review.phrases import capitalised, group_name, metric_name, named, with_interval
from reportgen.wording import counted, number, percent

# From each AUC upwards: what to call the model, and how it ranks.
_GRADES = ((0.9, "strong", "very well"), (0.8, "good", "well"), (0.7, "fair", "moderately well"), (0, "weak", "poorly"))
# An interval this wide spans too many grades to name one.
_TOO_WIDE = 0.25
_TOO_LITTLE = "Too little data to judge"


def verdict(result: Result) -> Verdict:
    codes = {each.code for each in result.findings if each.model in (None, result.candidate)}
    if broken := _broken(result, codes):
        return broken
    subject = named(result, result.candidate) if len(result.models) > 1 or result.dataset else "The model"
    headline, quality = _quality(result, subject)
    is_contest = len(result.models) > 1 and not result.dataset
    if is_contest:
        headline, sentences = contest_verdict(result)
        is_usable = result.task == "binary" and shows_skill(result)
        sentences.append(_decisions(result, codes, subject) if is_usable else quality)
    elif len(result.models) > 1:
        sentences = [quality, leader_in_words(result), _decisions(result, codes, subject)]
    else:
        sentences = [quality, _decisions(result, codes, "It")]
    if caveat := _caveat(result, codes):
        headline = caveat[0].format(headline) if shows_skill(result) and not is_contest else headline
        sentences = [*sentences[:2], caveat[1]]
    if "metric-drop" in codes and (drops := flagged_shifts(result, "metric-drop")):
        drop = f"This run is worse than recent ones: {drop_in_words(result, drops[0])}."
        headline, sentences = "Worse than in recent runs", [drop, *sentences]
    return Verdict(headline, tuple(filter(None, sentences))[:3])


def _broken(result: Result, codes: set[str]) -> Verdict | None:
    """Where nothing else is worth saying."""
    model = result.model()
    whose = f"The scores of {named(result, model.name)}" if len(result.models) > 1 else "The scores"
    accuracy = with_interval(result, "accuracy", model.metrics["accuracy"])
    if has_one_class(result):
        only = named(result, occurring(result)[0])
        first = f"Every row is {only}, so this data cannot show whether the model is good."
        return Verdict("Cannot be judged on this data", (first, f"It measures only that class ({accuracy})."))
    if "reversed-scores" in codes:
        first = f"{whose} rank worse than chance ({with_interval(result, 'roc_auc', auc_of(model))})."
        second = "That usually means that they belong to another class, so settle this before using any figure here."
        return Verdict("The scores are the wrong way round", (first, second))
    if "constant-scores" in codes:
        first = f"{whose} are the same for every row, so they say nothing about any of them."
        return Verdict("The scores carry no information", (first, _against_guessing(result)))
    return None


def _quality(result: Result, subject: str) -> tuple[str, str]:
    """A headline and a sentence: by ranking for two classes with scores, and otherwise by accuracy."""
    auc = auc_of(result.model())
    if result.task != "binary" or auc.value is None or auc.low is None or auc.high is None:
        return _quality_by_accuracy(result, subject)
    evidence, rows = with_interval(result, "roc_auc", auc), counted(result.input.rows, "row")
    if auc.high - auc.low > _TOO_WIDE:
        return _TOO_LITTLE, f"These {rows} cannot settle how well {_lower(subject)} ranks ({evidence})."
    if auc.low <= 0.5:
        return "No better than chance", f"{subject} cannot be shown to rank better than chance ({evidence})."
    grade, how = next((grade, how) for least, grade, how in _GRADES if auc.value >= least)
    return f"A {grade} model", f"{subject} separates the two classes {how} ({evidence})."


def _quality_by_accuracy(result: Result, subject: str) -> tuple[str, str]:
    model = result.model()
    accuracy, test = model.metrics["accuracy"], model.baseline_test
    done = "gets every label right on" if result.task == "multilabel" else "is right on"
    sentence = (
        f"{subject} {done} {percent(accuracy.value)} of rows (interval {percent(accuracy.low)} to "
        f"{percent(accuracy.high)}), against {percent(result.baseline.accuracy.value)} for {_guess(result)}."
    )
    if test.beaten:
        errors_avoided = (test.difference.value or 0) / (1 - (result.baseline.accuracy.value or 0))
        grade = "Far better" if errors_avoided >= 0.6 else "Better" if errors_avoided >= 0.2 else "Slightly better"
        return f"{grade} than guessing", sentence
    if (test.difference.value or 0) >= 0.05:
        return _TOO_LITTLE, sentence
    if shows_skill(result):
        return "Some signal, but no more accurate than guessing", sentence
    return "No better than guessing", sentence


def _lower(subject: str) -> str:
    return subject[0].lower() + subject[1:]


def _guess(result: Result) -> str:
    majority = result.baseline.majority_class
    return "always guessing " + ("each label’s majority" if majority is None else named(result, majority))


def _against_guessing(result: Result) -> str:
    own, guessed = percent(result.model().metrics["accuracy"].value), percent(result.baseline.accuracy.value)
    return f"{capitalised(metric_name(result, 'accuracy'))} is {own}, against {guessed} for {_guess(result)}."


def _decisions(result: Result, codes: set[str], subject: str) -> str:
    """What the predictions do, class by class."""
    model = result.model()
    if result.task != "binary":
        return _class_range(result)
    now, positive = model.operating_points["in_use"], result.positive_class or ""
    is_nameless = positive.casefold() in ("1", "true", "yes", "positive")
    targets = "positives" if is_nameless else f"{named(result, positive)} rows"
    if model.threshold_text:
        chosen = ", chosen on this data," if model.decided_by == "f1-peak" else ""
        subject = f"At the threshold of {model.threshold_text}{chosen} {_lower(subject)}"
    if now.precision.value is None:
        sentence = f"{subject} flags no row, and so finds none of the {targets}"
    else:
        sentence = (
            f"{subject} finds {percent(now.recall.value)} of the {targets}, "
            f"and {percent(now.precision.value)} of its flags are right"
        )
    if "threshold-suboptimal" not in codes or not (better := better_threshold(result)):
        return sentence + "."
    if better.expected_f1:
        gain = f"raise F1 from {number(now.f1.value)} to about {number(better.expected_f1.value)}"
    else:
        gain = f"cut the cost by {percent(1 - cost_of(better) / cost_of(now))}"
    return f"{sentence}; a threshold of {better.threshold_text} would {gain}."


def _class_range(result: Result) -> str:
    model, names = result.model(), occurring(result)
    if not names:
        return "No label occurs in the truth."
    macro = f"Macro F1 is {number(model.metrics['macro_f1'].value)}"
    kind = "labels" if result.task == "multilabel" else "classes"
    if lagging := lagging_classes(result)[0]:
        worst, name = model.per_class[lagging[0]], named(result, lagging[0])
        by_f1 = result.task == "multilabel"
        figure = f"F1 {number(worst.f1.value)}" if by_f1 else f"recall {percent(worst.recall.value)}"
        if len(lagging) == 1:
            return f"{macro}, and {name} lags far behind the rest ({figure})."
        return f"{macro}, and {len(lagging):,} {kind} lag far behind, most clearly {name} ({figure})."
    recalls = [model.per_class[name].recall.value or 0 for name in names]
    if min(recalls) == max(recalls):
        return f"{macro}, and recall is {percent(recalls[0])} throughout."
    few = ", many of them too small to judge" if sum(result.class_balance[n].rows < 10 for n in names) > 2 else ""
    return f"{macro}; recall runs from {percent(min(recalls))} to {percent(max(recalls))} across the {kind}{few}."


def _caveat(result: Result, codes: set[str]) -> tuple[str, str] | None:
    """The one reservation that matters most: how it changes the headline, and its sentence."""
    if "evaluated-on-training-data" in codes:
        return "{}, on its own training rows", "These are the rows that it was fitted to, so expect less on new data."
    if "suspiciously-perfect" in codes:
        return "Too good to take on trust", "Results this good often come from leakage, so rule that out first."
    weak = flagged_slices(result, lambda each: each.weakness) if "weak-slice" in codes else None
    if weak and "slice-regression" not in codes:
        group, test = weak[0]
        more = f", and in {counted(len(weak) - 1, 'other group')}" if weak[1:] else ""
        return (
            "{}, but not everywhere",
            f"It is weaker in {group_name(group)} ({gap_in_words(result, test)} elsewhere){more}.",
        )
    if "duplicate-ids" in codes:
        return "{}", "Rows recur in this file, so all of this is less certain than the intervals say."
    if len(result.models) > 1:
        return None
    needs_threshold = "threshold-suboptimal" in codes and ranks_well(result)
    headline = "{}, but it needs another threshold" if needs_threshold else "{}"
    if "miscalibrated" in codes and "hard-scores" not in codes and shows_skill(result):
        return headline, "Its probabilities are off, and need recalibrating before they are read as risks."
    return headline, _against_guessing(result) if result.task == "binary" and result.model().scale else ""
