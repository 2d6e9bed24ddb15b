"""A failed gate, as the headline that it leads."""

from collections.abc import Sequence

from reportgen.options.decision import GateRule
from reportgen.result.document import Document
from reportgen.result.review import Gate, KeyFigure
from reportgen.review.gating import tripping, why_unchecked
from reportgen.review.phrases import metric_name, metric_value, where
from reportgen.review.verdict.decisions import Row
from reportgen.wording import count, day, given_percent, in_sentence, number, points, quoted, shortened, signed

_OF_THE_OUTCOME = "candidate-worse", "slice-regression", "class-regression"
_CONTRASTS = {"diff": "the difference in {}", "gap": "the gap in {}", "ratio": "the ratio in {}"}
_BOUNDS = {"low": "the lower bound of {}", "high": "the upper bound of {}"}


def failure(
    result: Document, rules: Sequence[GateRule | str], row: Row, headline: str, figure: KeyFigure | None
) -> tuple[str, KeyFigure | None]:
    """The headline and the figure. It gets those of the next row, and keeps them where they say why it failed."""
    (gate, rule), *others = ((gate, rule) for gate, rule in zip(result.gates, rules, strict=True) if not gate.passed)
    opening = f"{len(others) + 1} gates failed" if others else "Gate failed"
    opening = f"Gate failing since {day(gate.streak.since)}" if gate.streak else opening
    if row.is_final or (gate.metric == "coverage" and gate.observed is None and row.reason == "target-not-met"):
        return f"{opening}. {headline}", figure
    if not isinstance(rule, str):
        return f"{opening}: {_shortfall(result, gate, rule)}", _figure(gate, rule)
    if not (findings := tripping(result, rule)):
        return f"{opening}: --fail-on {rule} {why_unchecked(result, rule)}", None
    is_against = row.decision in ("keep-reference", "weigh-trade-off") or row.reason == "held-back"
    if findings[0].code == row.reason or (is_against and findings[0].code in _OF_THE_OUTCOME):
        return f"{opening}. {headline}", figure
    return f"{opening}: {in_sentence(findings[0].title)}", findings[0].figure


def _figure(gate: Gate, rule: GateRule) -> KeyFigure:
    worst = next((each.value for each in gate.groups if each.passed is False and each.observed == gate.observed), None)
    column = rule.column if worst is not None else None
    return KeyFigure(rule.metric, column, worst or rule.of_class, observed=gate.observed, against=rule.limit)


def _shortfall(result: Document, gate: Gate, rule: GateRule) -> str:
    """'recall is 34.1%, 45.9 points short of 80%'."""
    if gate.observed is None:
        return f"{shortened(rule.text)} cannot be checked on this data"
    name, figure = metric_name(result, rule.metric), _figure(gate, rule)
    subject = _BOUNDS.get(rule.bound, "{}").format(_CONTRASTS.get(rule.contrast or "", "{}").format(name))
    if figure.column:
        subject = f"{where(result, figure.column, figure.value)}, {subject}"
    if of_class := rule.of_class if rule.of_class != "*" else None if rule.column else figure.value:
        subject += f" for {quoted(of_class)}"
    return f"{subject} is {_against_limit(result, gate.observed, rule)}"


def _against_limit(result: Document, value: float, rule: GateRule) -> str:
    miss, limit = abs(value - rule.limit), f"{rule.limit:g}"
    if rule.metric == "support":
        observed, by = count(value), count(miss)
    elif rule.contrast == "ratio" or not result.info(rule.metric).is_share:
        observed, by = (signed if rule.contrast == "diff" else number)(value), signed(miss).lstrip("+")
    elif rule.contrast:
        observed, by = f"{points(value)} points", points(miss).lstrip("+")
        observed, limit = observed if rule.contrast == "diff" else observed.lstrip("+"), f"{100 * rule.limit:g}"
    else:
        observed, by = metric_value(result, rule.metric, value), f"{points(miss).lstrip('+')} points"
        limit = given_percent(rule.limit)
    limit = limit.replace("-", "−")
    if miss < 1e-12:
        return f"exactly {limit}"
    is_short = value < rule.limit
    if not rule.limit:
        return f"{observed}, {'below' if is_short else 'above'} the limit of 0"
    limit = f"the limit of {limit}" if rule.contrast else limit
    return f"{observed}, {by} {'short of' if is_short else 'over'} {limit}"
