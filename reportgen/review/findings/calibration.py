"""Findings about probabilities that do not come true as often as they say."""

from collections.abc import Mapping, Sequence
from itertools import chain

from reportgen.result.base import Estimate
from reportgen.result.charts import Calibration, CalibrationTest, Grade
from reportgen.result.document import Result
from reportgen.result.review import KeyFigure
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.findings.drift import broken_input
from reportgen.review.phrases import capitalised, interval, where
from reportgen.review.standing import concern, decline_behind, defined, key_figure, shows_skill
from reportgen.stats.calibration import FEWEST_ROWS
from reportgen.wording import count, counted, listing, number, p_value, percent, probability

# By metric: what probabilities are where it is below 1, and where it is above.
_FAULTS = {"oe_ratio": ("too high", "too low"), "calibration_slope": ("too extreme", "too timid")}
_RECALIBRATE = "Recalibrate on held-out rows (Platt, isotonic or temperature scaling) before using them as risks."
_RECALIBRATE_GROUP = "The same score means another risk there. Recalibrate for that group, or add what the model lacks."
_RECALIBRATE_ALL = "The whole model is off the same way, so recalibrate that first."


def _can_be_judged(result: Result) -> bool:
    """Scores that tell nothing have other findings, and no recalibration would help them."""
    return bool(result.model().calibration) and shows_skill(result.model()) and result.input.rows >= FEWEST_ROWS


def _flagged(departures: Sequence[CalibrationTest], metrics: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {each.metric: metrics[each.metric] for each in departures if each.flagged}


def _ways(flagged: Mapping[str, Estimate]) -> list[str]:
    return [_FAULTS[name][defined(figure.value) > 1] for name, figure in flagged.items()]


def _faults(flagged: Mapping[str, Estimate]) -> str:
    return " and ".join(_ways(flagged))


def _bounded(figure: Estimate) -> str:
    return f"{number(figure.value)}, {interval(figure)}"


def _level_in_words(ratio: Estimate, positives: float | None) -> str:
    """`positives` is None where a count of these rows would not show it."""
    value = defined(ratio.value)
    if not value:
        return f"none is positive, against what the scores expect (observed over expected {_bounded(ratio)})"
    size = f"{value:.1f} times as many" if value >= 2 else f"{abs(value - 1):.0%} {'more' if value > 1 else 'fewer'}"
    evidence = f"(observed over expected {_bounded(ratio)})"
    if positives is None:
        return f"there are {size} positives {'as' if value >= 2 else 'than'} the model expects {evidence}"
    expected = count(round(positives / value, 0 if positives / value >= 10 else 1))
    return f"there are {counted(positives, 'positive')} where the model expects {expected}: {size} {evidence}"


def _slope_in_words(slope: Estimate) -> str:
    way = "less" if defined(slope.value) < 1 else "more"
    return f"the true risk varies {way} between low and high scores than they say (slope {_bounded(slope)})"


def _in_words(flagged: Mapping[str, Estimate], positives: float | None) -> list[str]:
    return [
        _level_in_words(figure, positives) if name == "oe_ratio" else _slope_in_words(figure)
        for name, figure in flagged.items()
    ]


def _grades_off(found: Calibration) -> dict[str, list[Grade]]:
    """The grades to name, by the way in which their probabilities are off. The way of most comes first."""
    ways: dict[str, list[Grade]] = {}
    for grade in found.grades:
        less, more = sorted([grade.positives, grade.expected])
        is_clear = grade.p_value is not None and min(grade.p_value, 1 - grade.p_value) < levels.NAMED_GRADE
        if grade.flagged or (is_clear and more >= levels.GRADE_RATIO * less):
            ways.setdefault("too low" if grade.positives > grade.expected else "too high", []).append(grade)
    return dict(sorted(ways.items(), key=lambda each: -len(each[1])))


def _how_many(off: Sequence[Grade], found: Calibration) -> str:
    return f"{'all' if len(off) == len(found.grades) else f'{len(off)} of'} {counted(len(found.grades), 'grade')}"


def _grades_in_words(ways: Mapping[str, Sequence[Grade]], found: Calibration) -> list[str]:
    if not ways:
        return []
    named = [
        f"{way} in {_how_many(off, found)} ({listing([probability(each.score) for each in off], 9)})"
        for way, off in ways.items()
    ]
    worst = max(chain(*ways.values()), key=lambda each: (each.flagged, -each.p_adjusted))
    return [
        f"they are {', and '.join(named)}",
        f"of rows scored {probability(worst.score)}, {probability(worst.observed.value)} are positive "
        f"({p_value(worst.p_adjusted)}, allowing for all grades)",
    ]


def has_large_error(found: Calibration) -> bool:
    matters = levels.ECE
    if found.of != "top-label":
        matters = min(matters, levels.ECE_OF_RATE * min(found.observed, 1 - found.observed))
    return found.p_value < levels.ALARM and found.ece - found.ece_if_calibrated >= matters


def _error_in_words(found: Calibration) -> list[str]:
    worst = max(found.bins, key=lambda each: abs(each.mean_score - defined(each.observed.value)) * each.rows)
    outcome = "are right" if found.of == "top-label" else "are positive"
    share = "only" if defined(worst.observed.value) < worst.mean_score else "as many as"
    observed = f"{share} {percent(worst.observed.value)}" if worst.observed.value else "none"
    return [
        f"of rows scored around {percent(worst.mean_score)}, {observed} {outcome}",
        f"the calibration error is {number(found.ece)}, against {number(found.ece_if_calibrated)} from noise",
    ]


def _message(found: Calibration, clauses: Sequence[str]) -> str:
    first, *others = clauses
    opening = f"at a prevalence of {probability(found.restated.observed)}, " if found.restated else ""
    return " ".join(f"{capitalised(each)}." for each in (opening + first, *others))


@check(
    "miscalibrated",
    "calibration",
    "The probabilities are not clearly off by enough to matter.",
    ("reversed-scores", "hard-scores"),
    needs="enough rows with probabilities that beat chance",
)
def miscalibrated(result: Result) -> Outcome:
    model = result.model()
    if not (found := model.calibration) or not _can_be_judged(result):
        return None
    flagged, ways = _flagged(found.departures, model.metrics), _grades_off(found)
    clauses, metric = _grades_in_words(ways, found), next(iter(flagged), "oe_ratio" if ways else "ece")
    if flagged:
        title = f"The probabilities are {_faults(flagged)}"
        positives = result.class_balance[result.positive_class or ""].support
        clauses = [*_in_words(flagged, positives if _is_counted(result, found) else None), *clauses[:1]]
    elif any(each.flagged for each in found.grades):
        way = "off" if len(ways) > 1 else next(iter(ways))
        title = f"The probabilities are {way} in {_how_many([*chain(*ways.values())], found)}"
        clauses.reverse()
    elif has_large_error(found.restated or found):
        title, metric = "The probabilities cannot be taken at face value", "ece"
        clauses = [*_error_in_words(found.restated or found), *clauses[:1]]
    else:
        return []
    figure = key_figure(result, metric) if metric in model.metrics else None
    grades = tuple(sorted(each.score for each in chain(*ways.values())))
    message, advice = _message(found, clauses), _advice(result, found, flagged.get("oe_ratio"))
    cause = "feature-drift" if broken_input(result) else None  # a mere shift leaves true probabilities true
    return [Raised("warning", title, message, advice, model.name, figure=figure, grades=grades, cause=cause)]


def _is_counted(result: Result, found: Calibration) -> bool:
    return not found.restated and not result.input.effective_rows


def _advice(result: Result, found: Calibration, ratio: Estimate | None) -> str:
    if concern(result, "rebalancing"):
        return "--rebalance does this. Where the probabilities matter, leave it out and lower the threshold instead."
    if ratio and not found.restated and not 0.5 < defined(ratio.value) < 2:
        return "If the rows were sampled by class, give --prevalence. If not, recalibrate before using them as risks."
    return _RECALIBRATE


@check(
    "miscalibrated-slice",
    "slices",
    "Probabilities hold in each named group.",
    ("reversed-scores", "hard-scores", "miscalibrated"),
    needs="probabilities that beat chance, in named groups of enough rows",
)
def miscalibrated_slice(result: Result) -> Outcome:
    tested = [each for each in result.slices if each.model == result.candidate and each.departures]
    if not tested or not (found := result.model().calibration) or not _can_be_judged(result):
        return None
    raised, overall = [], _flagged(found.departures, result.model().metrics)
    for group in sorted(tested, key=lambda group: min(each.p_adjusted for each in group.departures)):
        if flagged := _flagged(group.departures, group.metrics):
            metric, there = next(iter(flagged)), where(result, group.column, group.value)
            first, *others = _in_words(flagged, group.positives if _is_counted(result, found) else None)
            among = f"among the {counted(group.rows, 'row')} {there}, "
            raised.append(
                Raised(
                    "warning",
                    f"The probabilities are {_faults(flagged)} {there}",
                    _message(found, [among + first, *others]),
                    _RECALIBRATE_ALL if set(_ways(flagged)) <= set(_ways(overall)) else _RECALIBRATE_GROUP,
                    group.model,
                    group.column,
                    group.value,
                    decline_behind(result, group),
                    KeyFigure(metric, group.column, group.value, observed=flagged[metric].value, against=1),
                )
            )
    return raised
