"""The one evaluator of gates: which groups and classes each must hold for, and what is observed in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures, Group, Subset
from reportgen.analysis.groups.fairness import between_groups, reference_of
from reportgen.errors import did_you_mean
from reportgen.options.decision import GateRule, match_name
from reportgen.result.base import Estimate
from reportgen.result.review import Gate, GateGroup
from reportgen.stats.calibration import restated_rate
from reportgen.stats.disparity import apart
from reportgen.stats.estimates import Estimates
from reportgen.stats.tally import as_count
from reportgen.wording import counted, quoted

# A group with enough positives is not excused from a gate on precision because the model flags few of its rows.
_OR_ENOUGH_FOR = {"precision": "recall", "npv": "specificity"}


class Case(NamedTuple):
    """One set of rows and one class, or none, that a gate is about."""

    name: str
    subset: Subset
    of_class: int | None
    is_judged: bool = True


@dataclass(frozen=True)
class Check:
    """One gate on one model."""

    rule: GateRule
    figures: Figures
    model: int

    @cached_property
    def reference(self) -> Group | None:
        """The group that a gap or a ratio is taken from."""
        column = self.figures.plan.column_of(self.rule)
        if column is None or not self.rule.is_between_groups:
            return None
        return self.figures.groups(column)[reference_of(self.figures, column)]

    @cached_property
    def cases(self) -> list[Case]:
        plan, typed, column = self.figures.plan, self.rule.of_class, self.figures.plan.column_of(self.rule)
        classes: dict[str, int | None] = {"": plan.classes.get(match_name(typed or "", plan.class_names) or "")}
        if typed == "*":
            classes = {name: at for name, at in plan.classes.items() if self.figures.census.classes[0, at]}
        if not self.rule.column:
            return [Case(name, None, at) for name, at in classes.items()]
        return [] if column is None else [each for name, at in classes.items() for each in self._by(column, name, at)]

    def _by(self, column: int, class_name: str, of_class: int | None) -> list[Case]:
        """Returns each group that is large enough by itself, and the smaller ones together if they then are."""

        def case(name: str, group: Group) -> Case:
            sides = (self.figures.of(self.model, each) for each in (group, self.reference) if each)
            is_large = all(self._is_large(each, of_class) for each in sides)
            return Case(" / ".join(filter(None, [name, class_name])), group, of_class, is_large)

        groups = {name: group for name, group in self.figures.groups(column).items() if group != self.reference}
        cases = [case(*each) for each in groups.items()]
        small = [group.codes[0] for group, each in zip(groups.values(), cases, strict=True) if not each.is_judged]
        # Where no group can be judged, their pool would only repeat the overall figure.
        if len(small) < 2 or (len(small) == len(cases) and not self.reference):
            return cases
        pool = case(f"({counted(len(small), 'smaller group')} together)", Group(column, tuple(small)))
        return [*(each for each in cases if each.is_judged), pool] if pool.is_judged else cases

    def _is_large(self, own: Estimates, of_class: int | None) -> bool:
        names = [name for name in (self.rule.metric, _OR_ENOUGH_FOR.get(self.rule.metric)) if name]
        if not own.has(names[0], of_class):
            return True  # support needs no rows, and a figure that does not exist must fail
        of_class = 1 if of_class is None and len(names) > 1 else of_class
        return any(own.can_judge(name, of_class) for name in names)

    @cached_property
    def gate(self) -> Gate:
        """Without its words: `detail` has only the reason, where the worst figure is undefined."""
        rule, figures = self.rule, [self.figure(case) for case in self.cases]
        observed = [getattr(each, rule.bound) for each in figures]
        groups = [
            GateGroup(case.name, value, bool(rule.holds(value)) if case.is_judged else None)
            for case, value in zip(self.cases, observed, strict=True)
        ]
        judged = [at for at, each in enumerate(groups) if each.passed is not None]
        worst = min(judged, key=lambda at: rule.severity(observed[at]), default=None)
        return Gate(
            rule.text,
            passed=worst is not None and bool(groups[worst].passed),
            detail="" if worst is None else figures[worst].reason or "",
            observed=None if worst is None else observed[worst],
            groups=tuple(groups) if rule.column or rule.of_class == "*" else (),
            limit=rule.limit,
            metric=rule.metric,
            contrast=rule.contrast,
            on_value=rule.bound == "value" and not (rule.of_class or rule.contrast or rule.column),
        )

    def figure(self, case: Case) -> Estimate:
        own = self._own(self.model, case)
        if not self.rule.contrast or own.value is None:
            return own
        if self.reference:
            return self._apart(case, self.reference)
        if not (pair := self.figures.plan.pair):
            return Estimate.undefined("there is no reference model to take a difference from")
        if found := self.figures.change(self.rule.metric, case.subset, case.of_class):
            return found.estimate
        if (other := self._own(pair[0], case)).value is None:
            return Estimate.undefined(f"for the reference, {other.reason}")
        return Estimate(own.value - other.value, None, None, reason="this difference has no interval")

    def _apart(self, case: Case, reference: Group) -> Estimate:
        found = between_groups(self.figures, self.model, self.rule.metric, case.of_class, case.subset, reference)
        if not found:
            return Estimate.undefined(f"this {self.rule.metric} is not compared between groups")
        as_ratio = self.rule.contrast == "ratio"
        signed = found.ratio if as_ratio else found.difference
        if signed.value is None:
            is_zero = as_ratio and found.against.value == 0 and (found.figure.value or 0) > 0
            return Estimate(0.0, 0.0, None, reason=signed.reason) if is_zero else signed
        value, low, high = apart(np.array([signed.value, signed.low, signed.high], float), as_ratio).tolist()
        return replace(signed, value=value) if signed.low is None else Estimate(value, low, high)

    def restating(self, of_class: int | None) -> tuple[float, float] | None:
        """Returns the factors that take a predictive value to --prevalence, where the gate is on one."""
        plan = self.figures.plan
        if not self.rule.is_on_a_predictive_value or self.rule.contrast or not plan.reweighting:
            return None
        of_negative, of_positive = plan.cost_factors
        is_of_positive = self.rule.metric == "precision" and of_class != 0
        return (of_negative, of_positive) if is_of_positive else (of_positive, of_negative)

    def _own(self, model: int, case: Case) -> Estimate:
        plan, own = self.figures.plan, self.figures.of(model, case.subset)
        name, typed = self.rule.metric, self.rule.of_class
        if typed and case.of_class is None:
            suggestion = did_you_mean(typed, plan.description.classes)
            return Estimate.undefined(f"there is no class {quoted(typed)}{'.' + suggestion if suggestion else ''}")
        if typed and case.subset and not plan.is_dense:
            return Estimate.undefined(f"this input gives no {name} per class and group")
        if name == "support":
            return Estimate(as_count(own.counts.true[case.of_class]), None, None)
        if own.has(name, case.of_class):
            found = own.estimate(name, case.of_class)
            factors = None if found.value is None else self.restating(case.of_class)
            return restated_rate(found, factors) if factors else found
        if f"macro_{name}" in own.metrics:
            return Estimate.undefined(f"with several classes, use macro_{name} or {name}[CLASS]")
        lacking = f"this input gives no {name}{' per class' if typed else ' by group' if case.subset else ''}"
        return Estimate.undefined(plan.models[model].ruled_out.get(name, lacking))


def checks_of(figures: Figures, model: int) -> list[Check]:
    return [Check(rule, figures, model) for rule in figures.plan.gates]


def pools_of(figures: Figures) -> set[Group]:
    """Returns the pools of small groups that the gates will judge. In a fitted line-up, any model may be gated."""
    models = figures.plan.pair[1:] if figures.plan.pair else range(len(figures.plan.models))
    subsets = (case.subset for model in models for check in checks_of(figures, model) for case in check.cases)
    return {subset for subset in subsets if subset and len(subset.codes) > 1}
