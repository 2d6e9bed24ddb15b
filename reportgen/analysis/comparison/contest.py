"""Models against each other, on the same rows. Which is better is judged here, and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.census import Census
from reportgen.analysis.counting.figures import Figures
from reportgen.analysis.counting.passes import count
from reportgen.analysis.counting.plan import Plan
from reportgen.options.decision import has_targets
from reportgen.result.base import Task
from reportgen.result.breakdown import Cheaper, Comparison, Judgement, Leader, Ranking
from reportgen.result.model import ModelResult
from reportgen.rows.predictions import Predictions
from reportgen.stats.intervals import margins, standard_error
from reportgen.stats.metrics.metric import Metric
from reportgen.stats.planning import times_to_settle
from reportgen.stats.significance import holds_over_repeats, holm, mcnemar
from reportgen.stats.tally import as_count, remainder

ALPHA = 0.05
_MOST_GIVEN_UP = 0.05  # for a lower price, at the far end of the interval; of a loss, as a share
# The first that every model has, unless a metric decides.
_RANK_BY: dict[Task, tuple[str, ...]] = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("accuracy",),
    "multilabel": ("roc_auc", "macro_f1", "accuracy"),
}
# Beside the metric that ranks the models: what else must not get worse.
_ALSO_WATCHED: dict[Task, tuple[str, ...]] = {
    "binary": ("f1", "average_precision", "accuracy", "log_loss"),
    "multiclass": ("macro_f1", "balanced_accuracy", "log_loss"),
    "multilabel": ("macro_f1", "micro_f1", "log_loss"),
}


def best_first(predictions: Predictions, plan: Plan, census: Census) -> list[int]:
    """Returns the order of the models, from a pass that counts only what ranks them."""
    deciding = (name for name, each in plan.metrics.items() if each.decides)
    names = {*_RANK_BY[plan.description.task], "accuracy", *deciding}
    contest = Contest(count(predictions, plan.beside(plan.description, census, names), census))
    return contest.order(contest.ranked_by[0])


@dataclass(frozen=True)
class Contest:
    figures: Figures
    models: Sequence[ModelResult] = ()  # which the order alone does not need

    @property
    def metrics(self) -> dict[str, Metric]:
        return self.figures.plan.metrics

    @property
    def task(self) -> Task:
        return self.figures.description.task

    @cached_property
    def candidate(self) -> int:
        """In a fitted line-up, the leader."""
        if pair := self.figures.plan.pair:
            return pair[1]
        return self.order(self.ranked_by[0])[0] if self.models[1:] else 0

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Each model against the reference; or without one, the leader against each, the runner-up first."""
        if pair := self.figures.plan.pair:
            return [(pair[0], other) for other in range(len(self.models)) if other != pair[0]]
        return [(other, self.candidate) for other in self.order(self.ranked_by[0])[1:]] if self.models[1:] else []

    def ranking(self, by_order: bool) -> Ranking | None:
        if not self.pairs:
            return None
        metric, pair = self.ranked_by[0], self.figures.plan.pair
        return Ranking(
            metric=metric,
            order=tuple(self.models[index].name for index in self.order(metric)),
            leaders={name: self._leader(name) for name in self._compared if self.metrics[name].better != "neither"},
            watched=self._watched,
            has_reference=pair is not None,
            decides=self.metrics[metric].decides,
            settled_by=self._times_to_settle(metric, pair) if pair else None,
            by_order=by_order,
            cheaper=self._cheaper(metric),
        )

    def _cheaper(self, metric: str) -> Cheaper | None:
        """By the first measure that parts them: the lowest of the leaders, against the first or else the dearest."""
        leader = self._leader(metric)
        first, *others = self.order(metric)
        behind = zip(others, self._family(metric, [(first, other) for other in others]), strict=True)
        best = [first, *(at for at, found in behind if found.candidate in leader.tied and self._is_near(found, first))]
        for name in (name for name in self._compared if self.metrics[name].is_measure and best[1:]):
            lowest, *others = (at for at in self.order(name) if at in best)
            family = self._family(name, [(other, lowest) for other in others])
            beaten = {each.reference for each in family if each.judgement == "better"}
            than = leader.model if leader.model != self.models[lowest].name else family[-1].reference
            if than in beaten:
                return Cheaper(self.models[lowest].name, than, name)
        return None

    def _is_near(self, found: Comparison, leader: int) -> bool:
        """On few rows a far worse model is not clearly behind, and no price makes up for that."""
        if self.metrics[found.metric].better == "higher":
            return -(found.difference.low or 0) <= _MOST_GIVEN_UP
        return (found.difference.high or 0) <= _MOST_GIVEN_UP * (self.figures.of(leader).value(found.metric) or 0)

    def comparisons(self) -> tuple[Comparison, ...]:
        """For each metric and each (reference, candidate) that both have it."""
        return tuple(
            comparison
            for name in self._compared
            for comparison in self._family(name, [pair for pair in self.pairs if set(pair) <= set(self.order(name))])
        )

    @cached_property
    def _compared(self) -> list[str]:
        return [name for name in self.metrics if (None, (name, None)) in self.figures.covariances and self.order(name)]

    @cached_property
    def ranked_by(self) -> list[str]:
        """The metric that decides, if there is one, and the one that ranks the models otherwise."""

        def first(names: Sequence[str]) -> list[str]:
            return [name for name in names if len(self.order(name)) == len(self.figures.plan.models)][:1]

        return first([name for name, each in self.metrics.items() if each.decides]) + first(_RANK_BY[self.task])

    @cached_property
    def _watched(self) -> tuple[str, ...]:
        if self.metrics[self.ranked_by[0]].decides:
            # Costs hold for today's threshold and amounts alone, so a worse ranking still counts against a candidate.
            return tuple(self.ranked_by[1:]) if self.task == "binary" else ()
        names = _ALSO_WATCHED[self.task]
        if self.figures.plan.options.prevalence:
            # F1, accuracy and log loss on this mix would reward probabilities that are too high for production.
            checks = [each.calibration.departures for each in self.models if each.calibration]
            are_off = {any(one.flagged and one.metric == "oe_ratio" for one in each) for each in checks}
            names = "average_precision", "oe_ratio" if len(are_off) > 1 else "balanced_accuracy"
        if has_targets(self.figures.plan.options) and all(
            each.decided_by in ("default", "f1-peak", "operating-point") for each in self.models
        ):
            # The targets say what a threshold is for, so the models are compared there, and not on accuracy or F1.
            names = tuple(name for name in names if self.metrics[name].scales)
        return tuple(name for name in names if name in self._compared and name not in self.ranked_by)

    def order(self, name: str) -> list[int]:
        """Returns the models that have this metric, best first. Accuracy settles a tie."""
        own = [self.figures.of(at) for at in range(len(self.figures.plan.models))]
        values = {at: value for at, each in enumerate(own) if (value := each.value(name)) is not None}
        info = self.metrics[name].info
        return sorted(values, key=lambda at: (info.gain(0, values[at]), -(own[at].value("accuracy") or 0)))

    def _leader(self, name: str) -> Leader:
        first, *others = self.order(name)
        family = self._family(name, [(other, first) for other in others])
        return Leader(self.models[first].name, tuple(each.reference for each in family if each.judgement != "better"))

    def _family(self, name: str, pairs: Sequence[tuple[int, int]]) -> list[Comparison]:
        family = [self._compare(name, *pair) for pair in pairs]
        adjusted = holm([1.0 if each.p_value is None else each.p_value for each in family])
        return [
            replace(each, p_adjusted=p_value, judgement=self._judgement(each, p_value, *pair))
            for each, p_value, pair in zip(family, adjusted, pairs, strict=True)
        ]

    def _compare(self, name: str, reference: int, candidate: int) -> Comparison:
        difference = self.figures.contrast(name, None, (candidate, None), (reference, None))
        assert difference
        names = self.models[reference].name, self.models[candidate].name
        found = difference.estimate
        # A list price is the same in every row, and needs no test.
        is_certain = self.metrics[name].is_measure and found.value and found.low == found.high
        comparison = Comparison(*names, name, found, 0.0 if is_certain else difference.p_value, None)
        comparison = replace(comparison, repeats_agreeing=self._repeats_agreeing(comparison, reference, candidate))
        if not self.metrics[name].formula.is_accuracy:
            return comparison
        right = self.figures.both_right
        fixed = remainder(right[:, candidate, candidate], right[:, reference, candidate])
        broken = remainder(right[:, reference, reference], right[:, reference, candidate])
        p_value = mcnemar(fixed, broken, difference.design.inflation)
        return replace(comparison, p_value=p_value, fixed=as_count(fixed[0]), broken=as_count(broken[0]))

    def _repeats_agreeing(self, found: Comparison, *pair: int) -> int | None:
        """How many have the sign of the pooled difference, where the runs differ by too much to bear that out."""
        spreads = [spread for at in pair if (spread := self.models[at].spread) and spread.over == "repeats"]
        values = [
            own.values for each in spreads if (own := each.metrics.get(found.metric)) and len(own.values) == each.count
        ]
        if len(values) < 2 or not found.difference.value or (found.p_value or 0) >= ALPHA:
            return None
        leads = np.sign(found.difference.value) * np.subtract(values[1], values[0])
        return None if holds_over_repeats(leads, ALPHA) else int((leads > 0).sum())

    def _judgement(self, found: Comparison, p_adjusted: float, reference: int, candidate: int) -> Judgement | None:
        metric, difference = self.metrics[found.metric], found.difference
        if metric.better == "neither":
            return None
        old, new = (self.figures.of(model).value(metric.name) or 0 for model in (reference, candidate))
        if max(abs(difference.low or 0), abs(difference.high or 0)) < metric.least_change("models", old):
            return "equivalent"
        # The metric that ranks the models is one test. The others get Bonferroni's correction for being several.
        among = 1 if metric.name in self.ranked_by else len(_ALSO_WATCHED[self.task])
        gain = metric.info.gain(new, old)
        # Two figures either side of a target may differ clearly, and yet be about as far from it.
        is_clear = abs(gain) > abs(new - old) * (1 - 1e-9) or abs(gain) > max(margins(difference))
        # Only the interval allows for heavy rows that the sample may have missed, and McNemar's test does not.
        is_clear = is_clear and (difference.low or 0) * (difference.high or 0) >= 0
        if p_adjusted * among >= ALPHA or not gain or not is_clear or found.repeats_agreeing is not None:
            return "unclear"
        return "better" if gain > 0 else "worse"

    def _times_to_settle(self, name: str, pair: tuple[int, int]) -> float | None:
        (found,) = self._family(name, [pair])
        error = standard_error(found.difference)
        if found.judgement != "unclear" or error <= 0 or found.repeats_agreeing is not None:
            return None
        margin = self.metrics[name].least_change("models", self.figures.of(pair[0]).value(name) or 0)
        return times_to_settle(found.difference.value or 0, error, margin)
