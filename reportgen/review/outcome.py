"""The candidate against the reference in one word, from the judgements that the comparisons hold."""

from collections.abc import Collection

from reportgen.result.document import Result
from reportgen.result.review import KeyFigure, Outcome, Verdict
from reportgen.review.findings.scores import fault_of_reference
from reportgen.review.standing import flagged_slices, has_tiny_class, regressed_classes, shows_skill, versus_reference

_FEWEST_CLUSTERS = 5  # with fewer, one of several metrics easily looks clear


def outcome(result: Result, mute: Collection[str]) -> Verdict:
    """A verdict that has no words yet."""
    ranking = result.ranking
    if not ranking or not ranking.has_reference:
        return Verdict("", ())
    if has_tiny_class(result):
        return Verdict("", (), "unclear")
    comparisons = (versus_reference(result, name) for name in (ranking.metric, *ranking.watched))
    judged = {each.metric: each.judgement for each in comparisons if each}
    main = judged.get(ranking.metric)
    gains, losses = ([KeyFigure(name) for name in judged if judged[name] == way] for way in ("better", "worse"))
    # Groups and classes come after a loss in the main metric, and before the others.
    leading = 1 if main == "worse" else 0
    losses = [*losses[:leading], *_in_parts(result, mute), *losses[leading:]]
    if (retuned := result.retuned) and retuned.judgement:
        there = KeyFigure(retuned.objective, at_targets=True)
        gains, losses = ([*gains, there], losses) if retuned.judgement == "better" else (gains, [there, *losses])
    # A lucky threshold can make scores that know nothing the cheaper ones.
    is_unproven = not shows_skill(result.model()) or 0 < (result.input.clusters or 0) < _FEWEST_CLUSTERS
    if (ranking.decides and main != "better") or is_unproven:
        gains = []
    # Beating a broken reference shows nothing.
    if gains and not losses and fault_of_reference(result):
        return Verdict("", (), "unclear")
    found: Outcome = "same" if main == "equivalent" else "unclear"
    if gains or losses:
        found = "trade-off" if gains and losses else "better" if gains else "worse"
    return Verdict("", (), found, tuple(gains), tuple(losses))


def _in_parts(result: Result, mute: Collection[str]) -> list[KeyFigure]:
    """The groups and classes in which the candidate has fallen behind."""
    groups = None if "slice-regression" in mute else flagged_slices(result, "regression")
    classes = None if "class-regression" in mute else regressed_classes(result)
    return [
        *(KeyFigure(test.metric, group.column, group.value) for group, test in groups or ()),
        *(KeyFigure(test.metric, value=name) for name, test in classes or ()),
    ]
