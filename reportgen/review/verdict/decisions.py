"""The table of decisions. The first row that applies gives the verdict.

A row whose reason is a finding's code applies only where that finding is raised. In a headline, {it} is the `Case`,
and {title} that finding's title.
"""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.result.review import Action, KeyFigure, Outcome
from reportgen.review import levels, standing
from reportgen.review.findings import CHECKS
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.findings.trend import mix_explains_drop
from reportgen.review.retuned import held_back
from reportgen.review.verdict import comparison
from reportgen.review.verdict.case import Case
from reportgen.review.verdict.evidence import EVIDENCE
from reportgen.wording import in_sentence

_BUT = "{it.standing}, but {title}"
_LEADING = (
    "metric-drop",
    "population-shift",
    "feature-drift",
    "behind-guessing",
    "automates",
    "target-not-met",
    "unread-answers",
    "rule-decides",
)


@dataclass(frozen=True)
class Row:
    reason: str
    decision: Action
    headline: str = _BUT
    when: Callable[[Case], object] = lambda it: True
    alone: str | None = None  # the headline where there is no reference
    is_final: bool = False  # no figure can be used, so nothing but its evidence is worth saying

    def applies(self, case: Case) -> bool:
        return bool((self.reason not in CHECKS or case.finding(self.reason)) and self.when(case))

    def is_caveat(self, case: Case) -> bool:
        """Whether its evidence is worth a sentence under another row's headline."""
        return bool(case.cause(self.reason)) and self.reason != "miscalibrated"

    def leads(self, case: Case) -> bool:
        """Whether the headline is about something else than the standing, so that its evidence comes first."""
        return bool(self.alone and not case.outcome) or self.reason in _LEADING

    def headline_of(self, case: Case) -> str:
        finding = case.finding(self.reason)
        template = self.alone if self.alone and not case.outcome else self.headline
        return template.format(it=case, title=finding and in_sentence(finding.title))

    def evidence(self, case: Case) -> str | None:
        return EVIDENCE[self.reason](case, case.finding(self.reason)) if self.reason in EVIDENCE else None

    def figure_of(self, case: Case) -> KeyFigure | None:
        if self.is_final:
            return None
        if self.reason == "behind-guessing":
            return standing.key_figure(case.result, "accuracy", case.result.baseline.accuracy.value)
        finding = case.finding(self.reason)
        return (finding and finding.figure) or case.figure


def _is_critical(code: str) -> Callable[[Case], object]:
    return lambda it: (found := it.finding(code)) and found.severity == "critical"


def _is_graded(kind: str) -> Callable[[Case], bool]:
    return lambda it: not it.outcome and it.grade.kind == kind


def _loses_in_part(it: Case) -> bool:
    return it.duel == "trade-off" and not it.result.verdict.losses[0].is_overall


def _answers_alike(it: Case) -> bool:
    """Whether a binary candidate flags every row or none, and no floor or budget asks for another threshold."""
    point, advised = it.result.model().operating_points.get("in_use"), it.result.recommendation
    return bool(it.outcome and point and point.flagged_share in (0, 1) and not (advised and advised.floors))


def _is_too_small(it: Case) -> bool:
    """To compare models on."""
    result = it.result
    has_few_clusters = standing.is_under(result.input.clusters, levels.FEWEST_CLUSTERS) and it.outcome == "unclear"
    is_unsettled = _has_no_skill(it) and it.grade.kind == "unsettled"
    return bool(it.outcome) and (standing.has_tiny_class(result) or has_few_clusters or is_unsettled)


def _has_no_skill(it: Case) -> bool:
    return bool(it.outcome) and not any(map(standing.shows_skill, it.result.models))


def _none_meets_the_targets(it: Case) -> bool:
    tuned = it.result.retuned
    return bool(tuned and tuned.floors and not any(tuned.points.values()))


def _barely_pays(it: Case) -> bool:
    figure = (found := it.finding("model-does-not-pay")) and found.figure
    return bool(figure and standing.is_under(figure.observed, standing.defined(figure.against) * (1 - 1e-9)))


def _is_at_fault(it: Case) -> bool:
    """With several classes a reader goes by the labels, and with a cause it is that which needs mending."""
    return it.result.task == "binary" and bool(it.cause("miscalibrated"))


def _is_tied(it: Case) -> bool:
    ranking = it.result.ranking
    return bool(ranking and ranking.leaders[ranking.metric].tied)


def _is_advised(it: Case, what: str) -> bool:
    """Whether there is a threshold to recommend, and that field of the recommendation is set."""
    return bool(it.threshold and getattr(it.result.recommendation, what))


def _lags_for_nothing(it: Case) -> bool:
    """Costs and floors may call for a threshold that makes many errors."""
    return standing.lags_where_it_counts(it.result) and not standing.has_aim(it.result)


def _is_bargain(role: str, outcome: Outcome = "same") -> Callable[[Case], object]:
    """Whether the two models have that outcome, and the one in that role is clearly lower on a measure."""
    return lambda it: it.duel == outcome and (found := it.cheaper) and found.model == getattr(it.result, role)


def _is_clean(it: Case) -> bool:
    return {each.code for each in it.result.findings} <= {"class-imbalance"}


FAILED_GATE = Row("failed-gate", "stop", when=lambda it: not all(gate.passed for gate in it.result.gates))
_UNJUDGED, _MORE_ROWS = "Cannot be judged on this data", "Too little data to judge: {it.more}"
_LEAK = "Too good to take on trust: rule out leakage first"

DECISIONS = (
    FAILED_GATE,
    # The figures cannot be taken as they are.
    Row("no-label", "check-data", _UNJUDGED, lambda it: not standing.occurring(it.result), is_final=True),
    Row("only-one-class", "check-data", _UNJUDGED, lambda it: standing.has_one_class(it.result), is_final=True),
    Row(
        "reversed-scores",
        "check-data",
        "The scores are the wrong way round",
        _is_critical("reversed-scores"),
        is_final=True,
    ),
    Row("constant-scores", "check-data", "The scores carry no information", is_final=True),
    Row("mismatched-predictions", "check-data", "The predictions do not match the truth", is_final=True),
    Row("mismatched-scores", "check-data", "The scores do not match the predictions", is_final=True),
    Row("feature-drift", "check-data", "Check the inputs: {title}", _is_critical("feature-drift")),
    Row("score-drift", "check-data", "Check the model: {title}", _is_critical("score-drift")),
    Row("population-shift", "use-with-care", "The rows have changed: {title}"),
    Row(
        "miscalibrated",
        "check-data",
        "Check the rows, then recalibrate: the class mix has changed, and {title}",
        lambda it: it.finding("metric-drop") and mix_explains_drop(it.result) and _is_at_fault(it),
    ),
    Row(
        "metric-drop",
        "check-data",
        "Check the rows: the class mix has changed, and figures with it",
        lambda it: mix_explains_drop(it.result),
    ),
    Row("metric-drop", "investigate", "Look for a change: {it.drop}"),
    Row("label-giveaway", "check-data", _LEAK),
    Row("suspiciously-perfect", "check-data", _LEAK, lambda it: not it.finding("evaluated-on-training-data")),
    # Against other models, there is no case for the candidate.
    Row("too-small", "label-more", _MORE_ROWS, _is_too_small),
    Row(
        "unfit-reference",
        "check-data",
        "The reference needs a look first",
        lambda it: it.outcome and fault_of_reference(it.result),
    ),
    Row("none-has-skill", "do-not-use", "No model is shown to beat guessing", _has_no_skill),
    Row(
        "unread-answers",
        "check-data",
        "No model can be recommended: the ranking rests on answers of {it.unread} that could not be read",
        lambda it: comparison.held_back_by_answers(it.result),
    ),
    Row("rule-decides", "move-threshold", "Choose the rule before the model: {title}"),
    Row(
        "target-not-met",
        "do-not-use",
        "Do not automate: {title}",
        lambda it: it.result.model().abstention and it.outcome != "worse" and not it.is_outdone,
    ),
    Row("target-not-met", "do-not-use", "No model meets what was asked: {it.targets}", _none_meets_the_targets),
    Row("cheaper", "either", "{it.bargain}", lambda it: it.is_open_field and it.cheaper),
    Row(
        "outdone",
        "choose-another",
        "{it.pick}",
        lambda it: it.is_outdone and it.is_open_field,
    ),
    Row(
        "outdone",
        "choose-another",
        "Do not switch to {it.subject}: it is behind {it.best} {it.lead}",
        lambda it: it.is_outdone,
    ),
    Row(
        "held-back",
        "move-threshold",
        "Do not switch at this threshold: {it.loss}",
        lambda it: it.duel and held_back(it.result) == it.result.candidate,
    ),
    Row(
        "held-back",
        "move-threshold",
        "Move the threshold of {it.reference} first: that gains about as much as switching, or more",
        lambda it: it.duel and held_back(it.result),
    ),
    Row("worse", "keep-reference", "Do not switch to {it.subject}: {it.loss}", lambda it: it.duel == "worse"),
    Row("worse-in-part", "keep-reference", "Do not switch yet: {it.loss}", _loses_in_part),
    Row("trade-off", "weigh-trade-off", "A trade-off: {it.gain}, but {it.loss}", lambda it: it.duel == "trade-off"),
    Row(
        "cheaper",
        "weigh-trade-off",
        "Consider {it.subject}: not clearly behind {it.lead}, and {it.saving}",
        _is_bargain("candidate", "unclear"),
    ),
    Row(
        "unclear",
        "label-more",
        "No case for switching yet: this data cannot tell which is better",
        lambda it: it.duel == "unclear",
    ),
    # Alone, it is not shown to work.
    Row("too-few-rows", "label-more", _MORE_ROWS, _is_graded("unsettled")),
    Row("no-skill", "do-not-use", "{it.standing}: do not rely on it", _is_graded("no-skill")),
    # Caveats that outweigh any standing.
    Row("model-does-not-pay", "do-not-use", when=_barely_pays, alone="Not shown to pay at these costs: {title}"),
    Row("model-does-not-pay", "do-not-use", alone="Do not use it at these costs: {title}"),
    Row("pooling-flatters", "use-with-care", alone="Do not rely on it within a group: {title}"),
    Row("worsens-over-time", "investigate", alone="Look for drift: {title}"),
    Row("group-disparity", "investigate", alone="Review before use: {title}"),
    Row("weak", "do-not-use", "{it.standing}: improve it before relying on it", _is_graded("weak")),
    Row("evaluated-on-training-data", "check-data", "{it.standing}, but only on its own training rows"),
    Row("marked-as-training", "check-data"),
    Row("lopsided-losses", "check-data"),
    Row("split-leakage", "check-data", "{it.standing}, but on a split that leaks"),
    Row("reversed-scores", "check-data"),
    Row("unstable-repeats", "investigate"),
    Row("target-not-met", "do-not-use"),
    Row("feature-drift", "investigate", when=lambda it: not it.outcome),
    Row("score-drift", "investigate", when=lambda it: not it.outcome and it.cause("score-drift")),
    Row("volume-shift", "check-data", "{it.standing}, but on {title}"),
    Row(
        "answers-alike",
        "move-threshold",
        "{it.standing}, but as it stands it gives every row the same answer",
        _answers_alike,
    ),
    # Against other models, the candidate is the one to take.
    Row(
        "leads-with-loss",
        "weigh-trade-off",
        "{it.standing}, but loses to {it.reference}: {it.loss}",
        lambda it: it.is_open_field and it.result.verdict.losses,
    ),
    Row("leads", "either", "{it.pick}", lambda it: it.is_open_field and it.leaders[1:]),
    Row("leads", "use", "{it.pick}", lambda it: it.is_open_field),
    Row("better", "switch", "Switch to {it.subject}: {it.gain}{it.accepted}", lambda it: it.duel == "better"),
    Row("cheaper", "switch", "Switch to {it.subject}: as good {it.lead}, and {it.saving}", _is_bargain("candidate")),
    Row(
        "cheaper", "keep-reference", "Keep {it.reference}: as good {it.lead}, and {it.saving}", _is_bargain("reference")
    ),
    Row(
        "same",
        "either",
        "Either model will do: no difference {it.lead} that matters{it.accepted}",
        lambda it: it.duel == "same",
    ),
    # Whoever asks for an accuracy wants to know how much can be automated.
    Row("automates", "use", "{it.automation}", lambda it: it.rule and it.rule.kind == "abstention"),
    # Lesser caveats.
    Row("weak-slice", "use-with-care", "{it.standing}, but {it.weakness}"),
    Row("shifted-slice", "use-with-care"),
    # Whoever gives costs wants a threshold, more than probabilities.
    Row(
        "threshold-suboptimal",
        "move-threshold",
        "{it.standing}, but {it.move}",
        lambda it: it.threshold and standing.has_costs(it.result),
    ),
    Row("other-rule", "move-threshold", "{it.standing}, but {it.change}", lambda it: it.rule and it.rule.changes),
    Row("miscalibrated", "recalibrate", when=_is_at_fault, alone="Recalibrate first: {title}"),
    Row("miscalibrated-slice", "recalibrate"),
    Row("threshold-suboptimal", "move-threshold", "{it.standing}, but {it.move}", lambda it: it.threshold),
    Row("far-off-grades", "use-with-care"),
    Row("one-sided-grades", "use-with-care"),
    Row("class-never-predicted", "use-with-care"),
    Row("weak-class", "use-with-care"),
    Row(
        "behind-guessing",
        "use-with-care",
        "{it.standing}, but always guessing the majority gets more rows right",
        _lags_for_nothing,
    ),
    Row("no-answer", "use-with-care"),
    Row("labels-incomplete", "use-with-care"),
    Row(
        "duplicate-ids",
        "use-with-care",
        "{it.standing}, but less certain than it looks",
        lambda it: not it.result.input.clusters,
    ),
    # Of fitted models, where to start.
    Row(
        "pooling-lowers-auc",
        "investigate",
        "{it.standing}, but compare the models fold by fold: pooling may have changed their order",
        lambda it: it.result.models[1:],
    ),
    Row("leads", "either", "{it.standing}: {it.subject} is as good a start as any", _is_tied),
    Row("leads", "use", "{it.standing}: start from {it.subject}", lambda it: it.result.models[1:]),
    # Of one model, at which threshold.
    Row(
        "unsafe-threshold",
        "use-with-care",
        "{it.standing}, but no threshold is sure to meet the target on new data",
        lambda it: _is_advised(it, "unsafe"),
    ),
    Row(
        "other-threshold",
        "move-threshold",
        "{it.standing}: use a threshold of {it.threshold}",
        lambda it: _is_advised(it, "changes"),
    ),
    Row(
        "same-threshold",
        "use",
        "{it.standing}: keep the threshold of {it.threshold}",
        lambda it: it.threshold and (standing.has_aim(it.result) or not standing.prevalence(it.result)),
    ),
    Row(
        "no-aim",
        "move-threshold",
        "{it.standing}: choose its threshold by costs or a floor",
        lambda it: it.threshold and it.result.model().decided_by != "option",
    ),
    Row(
        "same-rule",
        "use",
        "{it.standing}: keep flagging by expected cost",
        lambda it: it.rule and it.rule.kind == "expected-cost",
    ),
    Row("nothing-found", "use", "{it.standing}, with nothing found against it", _is_clean),
    Row("grade", "use", "{it.standing}"),
)
