"""The candidate against the reference in one word, from the judgements that the comparisons hold."""

from collections.abc import Collection

from reportgen.result.breakdown import Ranking
from reportgen.result.document import Result
from reportgen.result.review import KeyFigure, Outcome, Verdict
from reportgen.review import levels, standing
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.retuned import pair_of
from reportgen.review.standing import is_under, tested_figure, versus_reference


def outcome(result: Result, mute: Collection[str]) -> Verdict:
    """A verdict that has no decision and no words yet."""
    ranking = result.ranking
    if not ranking or not ranking.has_reference:
        return Verdict("", ())
    if standing.has_tiny_class(result):
        return Verdict("", (), "unclear")
    names = ranking.metric, *(name for name in ranking.watched if not _misleads(result, name))
    judged = {name: each.judgement for name in names if (each := versus_reference(result, name))}
    main = judged.get(ranking.metric)
    gains, losses = (
        [*_at_targets(result, way), *(paired_figure(result, name) for name in judged if judged[name] == way)]
        for way in ("better", "worse")
    )
    # Groups and classes come after a loss in what decides, and before the others.
    deciding = len(_at_targets(result, "worse")) + (main == "worse")
    losses[deciding:deciding] = _in_parts(result, mute)
    if not _gains_count(result, ranking, bool(losses)):
        gains = []
    found: Outcome = "same" if main == "equivalent" else "unclear"
    if gains or losses:
        found = "trade-off" if gains and losses else "better" if gains else "worse"
    return Verdict("", (), found, tuple(gains), tuple(losses), accepted=None if losses else _accepted(result))


def paired_figure(result: Result, metric: str) -> KeyFigure:
    return standing.key_figure(result, metric, result.model(result.reference).metrics[metric].value)


def _misleads(result: Result, metric: str) -> bool:
    """Whether a watched metric would reward the wrong thing here."""
    if result.task != "binary" or not standing.needs_threshold(metric):
        return False
    # The targets ask for thresholds of their own, and the models are compared there.
    is_retuned = result.retuned and result.retuned.floors and result.model().decided_by not in ("option", "prediction")
    return bool(is_retuned) or (metric == "accuracy" and standing.is_imbalanced(result))


def _at_targets(result: Result, way: str) -> list[KeyFigure]:
    if not (tuned := result.retuned) or tuned.judgement != way:
        return []
    old, new = (abs(point.merit(tuned.objective)) if point else None for point in pair_of(result))
    return [KeyFigure(tuned.objective, at_targets=True, observed=new, against=old)]


def _in_parts(result: Result, mute: Collection[str]) -> list[KeyFigure]:
    """The groups and classes in which the candidate has fallen behind."""
    groups = None if "slice-regression" in mute else standing.flagged_slices(result, "regression")
    classes = None if "class-regression" in mute else standing.regressed_classes(result)
    return [tested_figure(test, part) for part, test in (*(groups or ()), *(classes or ()))]


def _gains_count(result: Result, ranking: Ranking, has_losses: bool) -> bool:
    """The user's floor, budget or cost decides. Other gains make up neither for a loss there, nor for doubt."""
    # A lucky threshold can make scores that know nothing the cheaper ones.
    if not standing.shows_skill(result.model()) or is_under(result.input.clusters, levels.FEWEST_CLUSTERS):
        return False
    if not has_losses and fault_of_reference(result):
        return False
    if (tuned := result.retuned) and tuned.judgement:
        return tuned.judgement == "better"
    if not has_losses and is_behind_at_targets(result):
        return False
    main = versus_reference(result, ranking.metric)
    if not main or main.judgement == "better" or ranking.decides:
        return bool(main and main.judgement == "better")
    return has_losses or not is_under(main.difference.low, -levels.NON_INFERIORITY)


def is_behind_at_targets(result: Result) -> bool:
    """On these rows, whether or not that is beyond noise."""
    tuned, (old, new) = result.retuned, pair_of(result)
    if not tuned or not tuned.floors or not old or result.reference in tuned.short:
        return False
    return not new or new.merit(tuned.objective) < old.merit(tuned.objective)


def _accepted(result: Result) -> KeyFigure | None:
    """The first of the figures that a reader knows best to fall by much, at the thresholds that decide."""
    if result.task != "binary":
        figures = [paired_figure(result, name) for name in ("accuracy", "macro_f1")]
    else:
        at_targets = bool(result.retuned and result.retuned.floors)
        in_use = (result.model(name).operating_points["in_use"] for name in (result.reference, result.candidate))
        old, new = pair_of(result) if at_targets else in_use
        if not old or not new:
            return None
        rates = [("recall", new.recall, old.recall)]
        rates += [("precision", (new.restated or new).precision, (old.restated or old).precision)]
        figures = [KeyFigure(name, None, None, at_targets, now.value, then.value) for name, now, then in rates]
    return next((e for e in figures if e.against and is_under(e.observed, e.against - levels.LARGE_GAP)), None)
