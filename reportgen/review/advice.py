"""The recommended threshold, in words."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.result.document import Result
from reportgen.result.model import OperatingPoint, Recommendation
from reportgen.review import levels, standing
from reportgen.review.phrases import at_prevalence, capitalised, metric_name, metric_value, named
from reportgen.review.standing import BROKEN, defined, has_validation_rows, is_under, missed_targets, prevalence
from reportgen.wording import counted, given_percent, listing, number, percent

FLOORED = {"min_precision": "precision", "min_recall": "recall", "min_specificity": "specificity"}


def effect(result: Result, point: OperatingPoint) -> str:
    """After a model's name: what it does at that point."""
    positive = result.positive_class or ""
    is_nameless = positive.casefold() in ("1", "true", "yes", "positive")
    sought = "positives" if is_nameless else f"{named(result, positive)} rows"
    if point.precision.value is None:
        return f"flags no row, and so finds none of the {sought}"
    if not point.tp:
        return f"finds none of the {sought}, so all its flags are wrong"
    false_flags, found = defined(point.fp), f"finds {percent(point.recall.value)} of the {sought}"
    if false_flags >= levels.NEARLY_ALL * (false_flags + defined(point.tn)):
        found = f"flags {percent(point.flagged_share)} of all rows" if point.fn or point.tn else "flags every row"
    if (flags := point.tp + false_flags) < levels.VERY_FEW_ROWS and not result.input.effective_rows:
        return f"{found}, with only {counted(flags, 'flag')} ({percent(point.precision.value)} right)"
    words = f"{found}, and {percent(point.precision.value)} of its flags are right"
    if point.restated and (share := prevalence(result)):
        words += f" ({percent(point.restated.precision.value)} at a prevalence of {given_percent(share)})"
    return words


def targets(result: Result, floors: Sequence[str]) -> list[str]:
    def target(name: str) -> str:
        share = given_percent(defined(result.model().operating_points[name].target))
        where = " in production" * bool(prevalence(result) and name in ("min_precision", "budget"))
        if name == "budget":
            return f"at most {share} of rows flagged{where}"
        return f"a {metric_name(result, FLOORED[name])} of {share}{' or more' * (share != '100%')}{where}"

    return [target(name) for name in floors]


def demands(result: Result, found: Recommendation) -> list[str]:
    return [*targets(result, found.floors), *(f"the gate {rule}" for rule in found.gates)]


def cost_of(point: OperatingPoint) -> float:
    return -point.merit("cost")


def price(result: Result, found: Recommendation) -> str | None:
    """What the change does to the objective: 'the cost per row falls from 3.1 to 2.2'."""
    now, point = result.model().operating_points["in_use"], found.point
    if not point or not found.changes:
        return None
    if found.objective == "cost":
        way = "falls" if cost_of(point) < cost_of(now) else "rises"
        before, after = (metric_value(result, "cost", cost_of(each)) for each in (now, point))
        return f"the cost per row {way} from {before} to {after}{at_prevalence(result)}"
    if found.gains and point.expected_f1:
        return f"F1 rises from {number(now.f1.value)} to about {number(point.expected_f1.value)} on new data"
    return None


def with_advice(result: Result) -> Result:
    found = result.recommendation
    if not found or standing.has_finding(result, *BROKEN, "hard-scores") or standing.ignores_threshold(result):
        return result
    if not found.floors and not standing.shows_skill(result.model()):
        return result
    return replace(result, recommendation=replace(found, advice=_in_words(result, found)))


def _in_words(result: Result, found: Recommendation) -> str:
    wanted = listing(demands(result, found), 3)
    if not found.point:
        return f"No threshold meets {wanted}{' together' if len(found.floors + found.gates) > 1 else ''}."
    if missed_targets(result):
        return (
            f"The threshold chosen for {wanted}, {found.point.threshold_text}, does not keep to that on the test "
            f"rows: it {effect(result, found.point)}."
        )
    aim = f"for {wanted}, " if wanted else ""
    side, doubt = " (flag at or below it)" * result.model().lower_is_positive, _doubt(result, found)
    if found.changes:
        does = "; ".join(filter(None, [f"it then {effect(result, found.point)}", price(result, found)]))
        return capitalised(f"{aim}use a threshold of {found.point.threshold_text}{side}{doubt}: {does}.")
    if not wanted and found.objective == "f1" and prevalence(result):
        return "F1 on this data is no guide at another share of positives, so it takes costs or a floor to choose."
    now = found.point.threshold_text
    kept = f"the threshold of {now}{side}" if now else "the predicted labels as they are"
    return capitalised(f"{aim}keep {kept}{doubt}{'' if found.floors else f': {_why_kept(result, found)}'}.")


def _doubt(result: Result, found: Recommendation) -> str:
    if found.unsafe:
        return ", though these rows are too few to be sure of that on new data"
    if missed_targets(result, clearly=False):
        return ", which falls short on the test rows by no more than noise"
    # A gate is only just met, and test rows may fall a little short of what the validation rows promised.
    has_margin = found.changes and set(found.floors) - {"budget"} and not (found.gates or has_validation_rows(result))
    return ", which leaves a margin for new data" if has_margin and found.point and found.point.tn else ""


def _why_kept(result: Result, found: Recommendation) -> str:
    """A gain that is too small to matter is not an unclear one."""
    points = result.model().operating_points
    now, best = points["in_use"], points.get("min_cost" if found.objective == "cost" else "best_f1")
    if found.gates or not best or best.threshold is None:
        return f"no other threshold{' that passes' * bool(found.gates)} is shown to gain enough to matter"
    if found.objective == "cost":
        gain = 1 - cost_of(best) / cost_of(now) if cost_of(now) else 0
        least, gained = levels.COST_SAVING, f"saves {percent(gain)} of the cost"
    else:
        flagging_all, peak = result.baseline.no_skill["f1"], defined((best.expected_f1 or best.f1).value)
        if peak < flagging_all + levels.F1_GAIN and is_under(now.f1.value, flagging_all):
            return "no threshold reaches a much higher F1 than flagging every row does"
        gain = peak - defined(now.f1.value)
        least, gained = levels.F1_GAIN, f"adds about {number(gain)} to F1"
    if gain < 0.0005:
        return "no other threshold can be expected to do better"
    return f"the best other {gained}, which {'is too little to matter' if gain < least else 'noise could explain'}"
