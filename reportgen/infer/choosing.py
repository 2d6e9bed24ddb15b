"""Which claims are taken for models, passed over, or asked about.

The strongest claims are models. A weaker one joins them as their partner or their kin, and is otherwise asked about if
its name is likely, or passed over and named if it is faint. A job passes over no such column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.claims import MAX_COLUMNS, OVERRULED, Claim
from reportgen.infer.columns import Column
from reportgen.infer.evidence import association, follows, is_calibrated, may_be_confidence
from reportgen.infer.models import MAX_MODELS, too_many_models
from reportgen.infer.output import Output, without
from reportgen.infer.questions import FIT, pasted, question
from reportgen.infer.strength import Strength
from reportgen.stats.association import rank_correlation
from reportgen.table import names
from reportgen.table.names import cited, cited_list

Ruling = Literal["take", "ask", "pass"]
_MOST_DOUBTS = 10  # more than that are a family of features
_STEMS = names.ROLES | names.ANSWER | {"oof", "model", "clf"}


@dataclass(frozen=True)
class Chosen:
    taken: list[Output]
    passed: list[Output]  # they look like a model's, so the report names them
    restated: list[Output]  # a model that is taken, written in another way


def chosen(
    found: Sequence[Claim], asked: Sequence[Output], truth: Column, columns: Sequence[Column], is_job: bool
) -> Chosen:
    """`columns` are those without a role so far. Beside outputs that options name, nothing is asked."""
    named = [Claim(output, Strength.USUAL, output.own) for output in asked]
    has_features = any(map(_is_feature, without(columns[:2000], (claim.output for claim in found))))
    strongest = _strongest(found, truth, has_features, is_job, settled=bool(asked))
    if len(strongest) > 4 * MAX_MODELS and not asked:
        raise too_many_models(len(strongest), strongest[0].column)
    taken, restated = _without_restatements(named + strongest[: 4 * MAX_MODELS])
    taken = _one_of_each_bare_name(taken)
    doubts = _weigh_the_rest(found, taken, restated, truth)
    passed = [c for c in found if c not in taken and c not in restated and _is_worth_naming(c, truth, has_features)]
    doubts = list(dict.fromkeys([*doubts, *filter(_stops_a_job, passed)])) if is_job and taken else doubts
    if doubts and not asked and (is_job or len(doubts) <= _MOST_DOUBTS):
        raise _beside_the_models(doubts, taken, truth)
    return Chosen(*([claim.output for claim in own if not claim.output.asked] for own in (taken, passed, restated)))


def _weigh_the_rest(found: Sequence[Claim], taken: list[Claim], restated: list[Claim], truth: Column) -> list[Claim]:
    """Adds to the two lists, the stronger claims first, and returns those in doubt."""
    doubts = []
    for claim in sorted(found, key=lambda claim: (-claim.strength, not claim.is_plain))[:MAX_COLUMNS]:
        if claim in taken or claim in restated or not claim.strength:
            continue
        if any(_restates(claim, other) for other in taken):
            restated.append(claim)
        elif (ruling := _weighed(claim, taken, truth)) == "take" and len(taken) <= 2 * MAX_MODELS:
            taken.append(claim)
        elif ruling == "ask":
            doubts.append(claim)
    return doubts


def _stops_a_job(claim: Claim) -> bool:
    """It is named like an output, and holds probabilities or the truth's classes."""
    return claim.strength != Strength.VALUES and (not claim.is_score or claim.column.is_probability)


def _is_feature(column: Column) -> bool:
    return column.is_numeric and not (
        column.role or names.is_some_id(column.header) or names.is_row_number(column.header)
    )


def _is_evaluation(truth: Column) -> bool:
    """A table of features would not give its target such a name."""
    return truth.has(names.TRUTH) or truth.folded in ("ytest", "yval")


def _strongest(
    found: Sequence[Claim], truth: Column, has_features: bool, is_job: bool, *, settled: bool
) -> list[Claim]:
    """The claims that need no support from others: those of the top strength, and the best of each joined file."""
    top = Strength.USUAL if settled else max((claim.strength for claim in found), default=Strength.NONE)
    best = [claim for claim in found if claim.strength == top and top and not claim.column.origin]
    if len(truth.counts) > 2 and top < Strength.USUAL:  # one score is then at most a prediction's partner
        best = [claim for claim in best if not claim.is_lone_score] or best
    if joined := _best_of_each_file(found):
        return best + joined if top > Strength.FAINT else joined
    if top == Strength.VALUES:
        return _by_values(best, truth, has_features, is_job)
    if top == Strength.FAINT and not _will_do_though_faint(best, truth, has_features):
        raise _model_or_feature(best, truth)
    return best


def _will_do_though_faint(found: Sequence[Claim], truth: Column, has_features: bool) -> bool:
    """They are one model's, or all under models' names; and nothing suggests a table to fit models to."""
    are_few = len({claim.is_score for claim in found}) == len(found) or all(claim.is_plain for claim in found)
    answers = (claim for claim in found if set(claim.own) <= names.ANSWER | {"pd"})
    has_answer = any(claim.column.is_probability or truth.has_distinctive_classes for claim in answers)
    return are_few and (has_answer or _is_evaluation(truth) or not has_features)


def _best_of_each_file(found: Sequence[Claim]) -> list[Claim]:
    tops = {claim.column.origin: claim.strength for claim in sorted(found, key=lambda claim: claim.strength)}
    return [claim for claim in found if claim.column.origin and 0 < claim.strength == tops[claim.column.origin]]


def _by_values(found: Sequence[Claim], truth: Column, has_features: bool, is_job: bool) -> list[Claim]:
    """Where no name marks an output. Features may be 0 and 1, or lie between them, so more is needed."""
    in_words = [claim for claim in found if not claim.is_score and truth.has_distinctive_classes]
    is_alone = len(found) == 1 and not has_features
    if _is_evaluation(truth):
        evident = in_words if has_features else list(found)
    else:
        evident = list(found) if is_alone and (in_words or found[0].is_score) else []
    if evident and not is_job:
        return evident
    if doubts := evident or in_words or _like_outputs(found, truth, is_expected=is_alone or _is_evaluation(truth)):
        raise _model_or_feature(doubts, truth)
    return []


def _like_outputs(found: Sequence[Claim], truth: Column, *, is_expected: bool) -> list[Claim]:
    """Fitting on a model's own output would make no sense, and a feature is rarely the very chance of a class."""
    telling = [claim for claim in found if association(claim.output, truth)]
    return [claim for claim in telling if is_expected or (claim.is_score and is_calibrated(claim.column, truth))]


def _one_of_each_bare_name(taken: Sequence[Claim]) -> list[Claim]:
    """Of 'y_prob' and 'score', which name no model and differ, the second may be a feature."""

    def preference(claim: Claim) -> tuple[object, ...]:
        return (
            not claim.column.role,
            -len(claim.output.fields),
            not claim.output.is_within_unit,
            -len(claim.column.words),
        )

    bare = [c for c in taken if not (c.own or c.output.asked or any(map(str.isdigit, c.output.own)))]
    best = {(claim.column.origin, claim.is_score): claim for claim in sorted(bare, key=preference)[::-1]}
    return [claim for claim in taken if claim not in bare or claim in best.values()]


def _weighed(claim: Claim, taken: Sequence[Claim], truth: Column) -> Ruling:
    near = [other for other in taken if other.column.origin == claim.column.origin]
    peers = [other for other in near if other.is_score == claim.is_score]
    rulings: set[Ruling] = set()
    if not any(peer.own in (claim.own, ()) for peer in peers):
        rulings = {_as_partner(claim, other, truth) for other in near if other not in peers}
    classes = max([len(truth.counts), *(len(other.output.fields) for other in taken)])
    if taken and not (claim.is_lone_score and classes > 2):
        rulings.add(_as_rival(claim, peers))
    return "take" if "take" in rulings else "ask" if "ask" in rulings else "pass"


def _as_rival(claim: Claim, peers: Sequence[Claim]) -> Ruling:
    """Whether it is another model, beside those of its kind."""
    if claim.strength > Strength.VALUES and claim.names_a_model and any(peer.names_a_model for peer in peers):
        return "take"
    # Points are no kin of probabilities.
    alike = [peer for peer in peers if not claim.is_score or claim.output.is_within_unit == peer.output.is_within_unit]
    if kinship := max((_kinship(claim, peer) for peer in alike), default=0):
        return "take" if kinship == 2 else "ask"
    return (
        "ask" if claim.strength >= Strength.LIKELY and (alike or not peers or claim.column.is_probability) else "pass"
    )


def _as_partner(claim: Claim, other: Claim, truth: Column) -> Ruling:
    """Whether a prediction and a score are evidently one model's."""
    score, prediction = (claim, other) if claim.is_score else (other, claim)
    is_named, classes = claim.strength > Strength.VALUES, len(truth.counts)
    # A named score may have been overruled on some rows. A flag under any name may have been cut from a score.
    if (is_named or claim is score) and follows(
        prediction.column, score.output, OVERRULED * (is_named and claim is score)
    ):
        return "take"
    if is_named and claim.own and claim.own == other.own:
        return "take"
    if not score.is_lone_score or score.output.classes:
        return "pass"
    if claim is score:
        return "take" if is_named and _is_confidence(claim.column, classes) else "pass"
    if not may_be_confidence(score.column, classes):
        return "pass"
    return "take" if truth.has_distinctive_classes or (is_named and not claim.own) else "ask"


def _is_confidence(column: Column, classes: int) -> bool:
    """Under a moved threshold, or in percent, a confidence is still high. Of many classes it need not be."""
    if may_be_confidence(column, classes):
        return True
    if not (column.has(names.CONFIDENCE) and (column.is_probability or 50 < column.finite.max(initial=0) <= 100)):
        return False
    return classes > 2 or bool(np.median(column.finite) > (0.6 if column.is_within_unit else 60))


def _kinship(claim: Claim, peer: Claim) -> int:
    """2 where the names share a model's stem, as 'score_tuned' and 'score_old' do; 1 where a feature's might too."""
    own, other = ([word for word in each.column.words if not word.isdigit()] or [""] for each in (claim, peer))
    if len(peer.output.fields) > 1 or peer.column.role:
        return 0
    if not peer.own:
        return min(2, len(other)) if own[: len(other)] == other else 0
    if own[0] == other[0] and own[0] in _STEMS:
        return 2
    if own[-1] == other[-1] and own[-1] in _STEMS:
        return 2 if own[-1] not in names.SCORE | names.TARGET else int(not claim.column.has(names.PLAIN_SCORE))
    # Beside 'lgb' and 'xgb', any name may be a model's.
    return int(_STEMS.isdisjoint(other))


def _is_worth_naming(claim: Claim, truth: Column, has_features: bool) -> bool:
    column = claim.column
    if claim.strength == Strength.VALUES:
        return column.is_probability and not has_features if claim.is_score else truth.has_distinctive_classes
    is_called = column.has(names.SCORE) or names.is_prediction(column.header)
    return bool(claim.strength or (is_called and (not (claim.own and claim.is_score) or claim.output.is_within_unit)))


def _beside_the_models(doubts: Sequence[Claim], taken: Sequence[Claim], truth: Column) -> ReportgenError:
    doubted = cited_list(claim.column.name for claim in doubts)
    choices = [(_options(taken, truth), f"to leave {doubted} out")]
    if more := [claim for claim in doubts if not claim.is_lone_score or len(truth.counts) <= 2]:
        skills = [max(association(claim.output, truth) for claim in own) for own in (taken, more)]
        everything = sorted([*taken, *more], key=lambda claim: claim.column.order)
        is_likelier = skills[1] > skills[0] / 2 and max(claim.strength for claim in more) != Strength.FAINT
        choices.insert(not is_likelier, (_options(everything, truth), "to use them all"))
        if skills[1] and not skills[0]:
            choices.insert(0, (_options(more, truth), f"to leave {cited(taken[0].column.name)} out"))
    beside = cited_list([claim.output.title or claim.column.name for claim in taken], 3)
    return question(f"{doubted} may be a feature, or a model's output like {beside}.", choices)


def _model_or_feature(doubts: Sequence[Claim], truth: Column) -> ReportgenError:
    skills = {claim: association(claim.output, truth) for claim in doubts[:MAX_MODELS]}
    choices = [
        (_options([claim], truth), "if it is a model's") for claim in sorted(skills, key=skills.__getitem__)[::-1][:3]
    ]
    if len(skills) > 1:
        choices.insert(
            len(choices) * (not all(skills.values())), (_options(list(skills), truth), "if each is a model's")
        )
    choices.insert(len(choices) * any(skills.values()), FIT)
    return question(
        f"{cited_list(claim.column.name for claim in doubts)} may be a model's output, or a feature.", choices
    )


def _options(claims: Sequence[Claim], truth: Column) -> str:
    # A pattern may catch the truth too.
    label = [pasted("--label", truth.name)] * any(claim.output.pattern is not None for claim in claims)
    return " ".join([*label, *(claim.output.option for claim in claims)])


def _without_restatements(taken: Sequence[Claim]) -> tuple[list[Claim], list[Claim]]:
    """A model may be written several times over: as logits, as probabilities, and as the largest of those."""

    def preference(claim: Claim) -> tuple[object, ...]:
        output = claim.output
        return not output.asked, len(output.fields) == 1, not output.is_within_unit, bool(output.note), output.title

    kept: list[Claim] = []
    for claim in sorted(taken, key=preference):
        if claim.output.asked or not any(_restates(claim, better) for better in kept):
            kept.append(claim)
    # A runner-up's score goes with it.
    ranks = {claim.own for claim in taken if not claim.is_score} - {claim.own for claim in kept if not claim.is_score}
    kept = [claim for claim in kept if claim.output.asked or claim.own not in ranks]
    return [claim for claim in taken if claim in kept], [claim for claim in taken if claim not in kept]


def _restates(claim: Claim, better: Claim) -> bool:
    if claim.column.origin != better.column.origin or claim.is_score != better.is_score:
        return False
    if claim.is_score:
        return _restates_scores(claim, better)
    # A runner-up never agrees with the first, as no other model would manage. Nor does a class's name with its code.
    column, first = claim.column, better.column
    is_apart = first.filled >= 20 and claim.own != better.own and not column.matches(first).any()
    return is_apart and (len(first.counts) > 2 or column.is_recoding_of(first))


def _restates_scores(claim: Claim, better: Claim) -> bool:
    output, matrix = claim.output, better.output.matrix
    is_same_name = claim.own == better.own
    if len(output.fields) > 1 or (matrix.shape[1] > 2 and is_same_name):
        return is_same_name
    if not is_same_name and (claim.column.has(names.MODEL) or better.own or matrix.shape[1] == 1):
        return False
    twins = matrix[:, -1], matrix.max(axis=1), np.abs(matrix[:, -1] - 0.5), better.output.one_score
    least = 0.99 if output.is_within_unit else 0.8  # calibration may differ by fold
    return any(abs(rank_correlation(output.matrix[:, 0], twin)) > least for twin in twins)
