"""What the rows of the table of decisions ask of a result, and the phrases that their headlines are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.result.breakdown import Cheaper
from reportgen.result.document import Result
from reportgen.result.review import Action, Finding, KeyFigure, Outcome
from reportgen.result.rules import DecisionRule
from reportgen.review import standing
from reportgen.review.advice import cost_of
from reportgen.review.findings.breakdown import is_unusable
from reportgen.review.findings.trend import first_drop
from reportgen.review.gains import briefly
from reportgen.review.outcome import paired_figure
from reportgen.review.phrases import (
    is_short_of_clusters,
    metric_name,
    metric_value,
    named,
    saving,
    where,
    with_interval,
)
from reportgen.review.retuned import wanted
from reportgen.review.standing import defined
from reportgen.review.verdict import comparison, predictions
from reportgen.review.verdict.grade import Grade, grade
from reportgen.wording import counted, day, given_percent, listing, number, percent


@dataclass(frozen=True)
class Case:
    result: Result

    def finding(self, code: str) -> Finding | None:
        """The first of that code that is about the candidate or the data, and more than a note."""
        own = (each for each in self.result.findings if each.model in (None, self.result.candidate))
        return next((each for each in own if each.code == code and each.severity != "note"), None)

    def cause(self, code: str) -> Finding | None:
        """That finding, unless it is only the effect of another."""
        found = self.finding(code)
        return None if found and found.follows_from else found

    @property
    def outcome(self) -> Outcome | None:
        return self.result.verdict.outcome

    @property
    def is_open_field(self) -> bool:
        """Of three or more models without roles, the question is which to take, and not whether to switch."""
        ranking = self.result.ranking
        return bool(self.outcome and ranking and ranking.by_order and len(self.result.models) > 2)

    @property
    def duel(self) -> Outcome | None:
        """The outcome, where the question is whether to switch."""
        return None if self.is_open_field else self.outcome

    @cached_property
    def leaders(self) -> Sequence[str]:
        return comparison.leaders(self.result)

    @property
    def is_outdone(self) -> bool:
        """By a third model, or in an open field by any."""
        if not self.outcome or self.result.candidate in self.leaders:
            return False
        return self.is_open_field or (self.leaders[0] != self.result.reference and self.outcome != "worse")

    @cached_property
    def grade(self) -> Grade:
        return grade(self.result, self.subject, has_ranking=not self.finding("hard-scores"))

    @property
    def threshold(self) -> str | None:
        """The recommended one, where the scores are fit to take one."""
        advised = self.result.recommendation
        is_given = advised and advised.advice and standing.ranks_well(self.result)
        return advised.point.threshold_text if is_given and advised and advised.point else None

    @property
    def rule(self) -> DecisionRule | None:
        """The one to deploy, where it is more than a threshold and the scores are fit to take it."""
        rule = self.result.rule
        return rule if rule and rule.text and rule.kind != "threshold" else None

    @property
    def cheaper(self) -> Cheaper | None:
        return self.result.ranking.cheaper if self.result.ranking else None

    @property
    def figure(self) -> KeyFigure:
        """The one that the outcome rests on, or without a reference the grade."""
        result = self.result
        if not self.outcome or not result.ranking:
            return standing.key_figure(result, "coverage") if result.model().abstention else self.grade.figure
        main = paired_figure(result, result.ranking.metric)
        return main if self.is_open_field else next(iter(result.verdict.losses or result.verdict.gains), main)

    def summary(self) -> list[str | None]:
        """The sentence that every verdict on such a result has, and then details."""
        result = self.result
        if not self.outcome:
            leader = comparison.leader_in_words(result) if result.models[1:] else None
            return [self.grade.sentence, self._on_training_rows, predictions.in_words(result, "It"), leader]
        is_usable = (result.task == "binary" or result.model().grading) and standing.shows_skill(result.model())
        own = predictions.in_words(result, self.subject) if is_usable else self.grade.sentence
        if self.is_open_field:
            own = None if self.is_outdone else own  # it would be taken for the leader's
            return [comparison.leader_in_words(result), comparison.against_reference(result), own]
        return [comparison.against_reference(result), comparison.on_measures(result), *comparison.details(result), own]

    @property
    def _on_training_rows(self) -> str | None:
        """Where the two intervals are apart. For a scorecard, this is development against out-of-time."""
        found = (model := self.result.model()).training
        if not found or not standing.is_under(model.metrics[found.metric].high, found.estimate.low or 0):
            return None
        there = with_interval(self.result, found.metric, found.estimate)
        return f"It did clearly better on the {counted(found.rows, 'training row')} ({there})."

    def advice(self, decision: Action) -> str | None:
        """On the threshold: where it was asked for or needs mending, and the candidate is still in the running."""
        found = self.result.recommendation
        is_refused = decision == "keep-reference" or self.outcome == "worse" or self.grade.kind == "unsettled"
        if is_refused or any(map(self.finding, ("thresholds-decide", "rule-decides", "model-does-not-pay"))):
            return None
        if not found:
            return self.rule.advice if self.rule else None
        return found.advice if found.floors or found.failing or self.cause("threshold-suboptimal") else None

    # The phrases

    @property
    def subject(self) -> str:
        result = self.result
        return named(result, result.candidate) if result.models[1:] or result.dataset else "The model"

    @property
    def reference(self) -> str:
        return named(self.result, self.result.reference)

    @property
    def best(self) -> str:
        return listing([named(self.result, name) for name in self.leaders], 3)

    @property
    def lead(self) -> str:
        """'on AUC', 'given a recall of 90% or more'."""
        assert self.result.ranking
        at_targets = comparison.is_settled_at_targets(self.result)
        return f"given {self.targets}" if at_targets else f"on {metric_name(self.result, self.result.ranking.metric)}"

    @property
    def targets(self) -> str:
        return wanted(self.result)

    @property
    def more(self) -> str:
        return "add more clusters" if is_short_of_clusters(self.result) else "label more rows"

    @property
    def pick(self) -> str:
        if len(self.leaders) == len(self.result.models):
            return f"No model is shown to lead {self.lead}"
        words = "Shortlist {}: they lead {}" if self.leaders[1:] else "Start from {}: it leads {}"
        return words.format(self.best, self.lead)

    @property
    def standing(self) -> str:
        """What is said before a caveat."""
        if self.is_open_field:
            return f"{self.subject} {'is among the leaders' if self.leaders[1:] else 'leads'} {self.lead}"
        if self.outcome:
            return f"{self.subject} {'is better' if self.outcome == 'better' else 'does as well'}"
        return self.grade.headline

    @property
    def gain(self) -> str:
        first, advised = self.result.verdict.gains[0], self.result.recommendation
        is_elsewhere = first.is_overall and first.metric == "cost" and advised and advised.floors and advised.changes
        return briefly(self.result, first, "better") + " at the thresholds in use" * bool(is_elsewhere)

    @property
    def loss(self) -> str:
        return briefly(self.result, self.result.verdict.losses[0], "worse")

    @property
    def accepted(self) -> str:
        if not (loss := self.result.verdict.accepted):
            return ""
        before, after = (metric_value(self.result, loss.metric, each) for each in (loss.against, loss.observed))
        return f", though {metric_name(self.result, loss.metric)} falls from {before} to {after}"

    @property
    def drop(self) -> str:
        """'AUC has dropped', 'cost per row has risen since 5 Mar 2026'."""
        drop = first_drop(self.result)
        words = f"{metric_name(self.result, drop.subject)} has {'risen' if drop.value > drop.reference else 'dropped'}"
        return f"{words} since {day(drop.streak.since)}" if drop.streak else words

    @property
    def weakness(self) -> str:
        group, _ = (standing.flagged_slices(self.result, "weakness") or [])[0]
        there = where(self.result, group.column, group.value)
        if standing.is_past(self.result, group):
            return f"it was weak {there}, and has recovered"
        return f"do not rely on it {there}" if is_unusable(group) else f"it is weaker {there}"

    @property
    def move(self) -> str:
        model, advised = self.result.model(), self.result.recommendation
        assert advised and advised.point
        words = f"{'use a threshold of' if model.threshold is None else 'move the threshold to'} {self.threshold}"
        if advised.objective == "cost" and advised.gains and (now := cost_of(model.operating_points["in_use"])):
            words += f" to cut the cost by {saving(cost_of(advised.point) / now)}"
        return words

    @property
    def change(self) -> str:
        """To another rule: what to do, and what it gains."""
        rule, model = self.result.rule, self.result.model()
        assert rule
        if rule.micro_f1:
            return f"give each label its own threshold, for a micro F1 of {number(rule.micro_f1.value)}"
        now = cost_of(model.operating_points["in_use"])
        if rule.kind == "review-band" and (band := model.review_band):
            words, cost = f"send {percent(band.share)} of rows to review", band.cost_per_row
        else:
            words, cost = "flag by expected cost", cost_of(model.operating_points["expected_cost"])
        return words + (f" to cut the cost by {saving(cost / now)}" if cost < now else "")

    @property
    def automation(self) -> str:
        model = self.result.model()
        assert model.abstention
        share, target = defined(model.metrics["coverage"].value), f"{given_percent(model.abstention.target)} accuracy"
        if share == 1:
            return f"{self.subject} can answer every row at {target}"
        return f"{self.subject} can answer {percent(share)} of rows at {target}: pass the rest to a person"

    @property
    def unread(self) -> str:
        return listing([named(self.result, name) for name in comparison.held_back_by_answers(self.result)], 2)

    @property
    def saving(self) -> str:
        """'93% lower on price'."""
        found = self.cheaper
        assert found
        low, high = (defined(self.result.model(name).metrics[found.metric].value) for name in (found.model, found.than))
        return f"{f'{saving(low / high)} ' if low >= 0 else ''}lower on {metric_name(self.result, found.metric)}"

    @property
    def bargain(self) -> str:
        assert self.cheaper
        return f"Start from {named(self.result, self.cheaper.model)}: among the leaders {self.lead}, and {self.saving}"
