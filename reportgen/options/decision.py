"""What the options about a decision say, once their text is read."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.options.groups import DecisionOptions

FLOORS = "min_precision", "min_recall", "min_specificity"
OPERATING_POINTS = "best_f1", "youden", "min_cost", "expected_cost", *FLOORS, "budget"
OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "==": operator.eq}
# The fourth power of a cost must stay finite, with room for weights.
LARGEST_COST = 1e30
_ROUNDING = 1e-12  # relative: more than sums of weights lose, and less than one row in a hundred billion


@dataclass(frozen=True)
class GateRule:
    text: str
    metric: str
    of_class: str | None  # "*" for every class
    contrast: str | None  # "diff": the candidate minus the reference; "gap", "ratio": between groups
    bound: str  # value, low or high
    operator: str
    limit: float
    column: str | None
    in_percent: bool = False  # as the limit was written
    grouping: Literal["values", "bands"] | None = None  # of the column's numbers, as in `by store=values`

    @property
    def is_between_groups(self) -> bool:
        return self.contrast in ("gap", "ratio")

    @property
    def is_on_a_predictive_value(self) -> bool:
        return self.metric in ("precision", "npv")

    def holds(self, observed: Any) -> Any:
        """Whether a value, or each of an array, meets the rule. An undefined one does not."""
        return observed is not None and OPERATORS[self.operator](self.lead(observed), 0)

    def severity(self, observed: float | None) -> tuple[bool, float]:
        """Returns a key that sorts the worst of several observed values first."""
        distance = -math.inf if observed is None else observed if self.operator.startswith(">") else -observed
        return bool(self.holds(observed)), distance

    def lead(self, observed: Any) -> Any:
        """Returns `observed` less the limit, and 0 where only floating-point error lies between them."""
        lead = observed - self.limit
        # A difference of two figures carries the error of their own size, even where its limit is 0.
        return lead * (abs(lead) > _ROUNDING * max(abs(self.limit), float(self.contrast is not None)))


def match_name(typed: str, names: Sequence[str]) -> str | None:
    """A gate's class or column as typed, or else the only one that differs in case, spacing or a trailing .0."""

    def loosely(name: str) -> str:
        return re.sub(r"[\s_]+|(?<=\d)\.0+$", "", name.casefold())

    alike = [name for name in names if loosely(name) == loosely(typed)]
    return typed if typed in names else alike[0] if len(alike) == 1 else None


def _number(text: str) -> float | None:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return None


def _cost(text: str, place: str) -> float | str:
    number = _number(text)
    if number is not None and number != 0 and not 1 / LARGEST_COST <= number <= LARGEST_COST:
        raise ReportgenError(
            f"{place} cannot be {text}. Give a column, or a number between {1 / LARGEST_COST:g} and {LARGEST_COST:g}."
        )
    return text if number is None else number


def _threshold(text: str, place: str) -> tuple[str | None, float | str]:
    model, _, given = (part.strip() for part in text.rpartition("="))
    number, point = _number(given), given.lower().replace("-", "_")
    if number is not None and math.isfinite(number):
        return model or None, number
    if point not in OPERATING_POINTS:
        hint = did_you_mean(point, OPERATING_POINTS) or f" The points are {', '.join(OPERATING_POINTS)}."
        raise ReportgenError(f"{place} cannot be '{text}'. Give a finite number or an operating point.{hint}")
    return model or None, point


# By option: what reads its text, given that and the place to name in an error.
READERS: dict[str, Callable[[str, str], object]] = {"threshold": _threshold, "cost_fp": _cost, "cost_fn": _cost}


def costs_of(options: DecisionOptions) -> dict[str, float | str]:
    """By `cost_fp` and `cost_fn`, where given: a number, or the name of a column."""
    given = {"cost_fp": options.cost_fp, "cost_fn": options.cost_fn}
    return {name: _cost(text, name) for name, text in given.items() if text is not None}


def thresholds_of(options: DecisionOptions) -> list[tuple[str | None, float | str]]:
    """The model that each is for, if it names one, and a number or the name of an operating point."""
    return [_threshold(text, "--threshold") for text in options.threshold]


def for_thresholds(options: DecisionOptions) -> DecisionOptions:
    """Returns what bears on a single threshold: with --cost-review, the budget is for the rows reviewed."""
    return options if options.cost_review is None else replace(options, budget=None)


def has_targets(options: DecisionOptions) -> bool:
    return any(getattr(options, name) for name in (*FLOORS, "budget"))


def check_decision(options: DecisionOptions) -> None:
    """That the options suit one another."""
    if list(costs_of(options).values()) == [0, 0]:
        raise ReportgenError("--cost-fp and --cost-fn are both 0, so no threshold is cheaper than another.")
    if options.cost_review is not None and len(costs_of(options)) < 2:
        raise ReportgenError("--cost-review weighs a review against both kinds of error. Add --cost-fp and --cost-fn.")
    others = ("cost_fp", "cost_fn", *FLOORS, "budget", "prevalence")
    if options.min_accuracy and (other := next((name for name in others if getattr(options, name)), None)):
        raise ReportgenError(
            f"--min-accuracy and --{other.replace('_', '-')} ask for different rules. Keep one. To weigh a person's "
            "review against the errors, use --cost-review."
        )
    for _, point in thresholds_of(options):
        if point == "expected_cost" and not any(isinstance(cost, str) for cost in costs_of(options).values()):
            raise ReportgenError(
                "--threshold expected_cost needs a column of costs, as in --cost-fn amount. Where all rows cost the "
                "same, use min_cost."
            )
        if point == "budget" and options.cost_review is not None:
            raise ReportgenError("With --cost-review, --budget bounds the share reviewed, and so gives no threshold.")
        if point == "min_cost" and not costs_of(options):
            raise ReportgenError("--threshold min_cost needs costs. Add --cost-fp and --cost-fn.")
        if isinstance(point, str) and getattr(options, point, True) is None:
            raise ReportgenError(f"--threshold {point} needs its target. Add --{point.replace('_', '-')} X.")
