"""Which columns propose themselves as predictions or scores, and how strongly. Skill plays no part."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.answers import mostly_gives_classes
from reportgen.infer.binding import holds_class_scores, unbound, vector_scores
from reportgen.infer.class_scores import class_groups, event_and_opposite, named_class
from reportgen.infer.columns import Column, side_by_side, sums_to_one
from reportgen.infer.evidence import covering, follows, is_worked_out, largest_by_class, scores_the_true_class
from reportgen.infer.output import Output, without
from reportgen.infer.strength import Rules, Strength, strength_of
from reportgen.table import names
from reportgen.table.labels import is_number
from reportgen.table.names import cited, cited_list

MAX_COLUMNS = 200  # whose values are looked at, where the name says nothing
_FEW_WORDS = 4  # in the name of a model's replies
_OUTPUT = names.PREDICTION | names.SCORE
_SURE_SCORE = (names.SCORE - names.FAINT_SCORE - names.PLAIN_SCORE) | names.PREDICTION
_ABOUT_OUTPUTS = frozenset("std sd variance lower upper lwr upr ci correct incorrect wrong misclassified".split())  # noqa: SIM905
_MADE_FROM_OUTPUTS = names.DERIVED | names.RESAMPLING | {"rank", "decile", "bin", "bucket", "date", "time"}
OVERRULED = 0.25  # of the rarer prediction's rows, which may stray from a cut on their own score


@dataclass(frozen=True, eq=False)
class Claim:
    output: Output
    strength: Strength  # none: it is about an output, as 'score_rank' is, or another target's
    own: tuple[str, ...]  # the words of its name that are no role, no class and not the truth's

    @property
    def column(self) -> Column:
        return self.output.first

    @property
    def is_score(self) -> bool:
        return self.output.is_score

    @property
    def is_lone_score(self) -> bool:
        return self.is_score and len(self.output.fields) == 1

    @property
    def is_plain(self) -> bool:
        """Its own words, if any, only name a model."""
        return names.only_name_a_model(self.own)

    @property
    def names_a_model(self) -> bool:
        return bool(self.own) and (self.is_plain or self.column.has(names.SURE_MODEL))


class _Context:
    """What a name is read against: the truth's name, the classes, and the other names."""

    def __init__(self, columns: Sequence[Column], truth: Column, classes: Collection[str]) -> None:
        self.truth, self.classes = truth, classes
        self.known = {*truth.words, *(word for label in list(classes)[:1000] for word in names.words(label))}
        self.columns = [column for column in columns if not self._is_bookkeeping(column)]
        self.keys = {self.own(column) for column in self.columns if column.has(_OUTPUT)}
        subject = set(truth.own)
        self.names_the_truth = bool(subject) and any(c.has(_OUTPUT) and subject <= set(c.own) for c in self.columns)
        others = [column for column in columns if column.origin == truth.origin and column.own != truth.own]
        self.targets = {c.own: c.has(names.TRUTH | names.TARGET) for c in others if _may_be_target(c)}

    def _is_bookkeeping(self, column: Column) -> bool:
        if column.role:
            return not column.is_declared_output
        is_id = names.is_some_id(column.header) and not column.has(names.ROLES) and self.known.isdisjoint(column.words)
        return is_id or names.is_row_number(column.header) or names.is_runner_up(column.header)

    def own(self, column: Column) -> tuple[str, ...]:
        subject = names.roots(self.truth.words)
        return tuple(word for word in column.own if word not in self.known and word[:5] not in subject)

    def claim(self, output: Output, strength: Strength) -> Claim:
        column, is_lone = output.first, len(output.fields) == 1
        own = self.own(column) if is_lone else tuple(word for word in output.own if word not in self.known)
        may_be_its_own = is_lone and (strength == Strength.VALUES or _may_be_target(column))
        is_foreign = not may_be_its_own and self._is_for_another_target(column.own if is_lone else output.own)
        if is_foreign or (is_lone and self._is_derived(column)):
            return Claim(output, Strength.NONE, own)
        return Claim(output, min(strength, Strength.USUAL), own)

    def _is_derived(self, column: Column) -> bool:
        """'xgb_score_rank' is; 'score_rank_model', 'on_time_prob' and 'pred_fold2' are models."""
        if column.role:
            return False
        words = [word for word in column.words if word not in self.known] or [""]
        rest = tuple(word for word in self.own(column) if word not in _MADE_FROM_OUTPUTS | {"log", "abs"})
        is_made = words[-1] in _MADE_FROM_OUTPUTS and column.words[-1] == words[-1] and (not rest or rest in self.keys)
        # 'true_class_prob' knows the answer. 'P (true_class=1)' and 'prob_true' name a class.
        bare = [word for word in column.words if word not in (names.SCORE | names.FILLER) - {"pos", "positive"}]
        is_of_truth = len(bare) == 2 and bare[0] in names.TRUTH and bare[1] in ("class", "label")
        return is_made or (is_of_truth and column.has(names.SCORE)) or not _ABOUT_OUTPUTS.isdisjoint(words)

    def _is_for_another_target(self, own: tuple[str, ...]) -> bool:
        """'pred_3c_svm' belongs to 'true_3c'; and beside 'churn_prob', 'upsell_prob' to the column 'upsell'."""
        if not own or (self.truth.own and set(self.truth.own) <= set(own)):
            return False
        is_twin = self.names_the_truth and own in self.targets
        return is_twin or any(
            target and is_called and set(target) <= set(own) for target, is_called in self.targets.items()
        )


def _may_be_target(column: Column) -> bool:
    return not (names.is_prediction(column.header) or column.has(_OUTPUT | names.MODEL | names.ANSWER - names.TARGET))


@dataclass(frozen=True, eq=False)
class _Candidate:
    column: Column
    context: _Context

    def has(self, vocabulary: frozenset[str]) -> bool:
        return self.column.has(vocabulary)

    @cached_property
    def own(self) -> tuple[str, ...]:
        return self.context.own(self.column)

    @property
    def is_plain(self) -> bool:
        return names.only_name_a_model(self.own)

    @property
    def is_twin(self) -> bool:
        """Of the truth, as in a joined submission."""
        return self.column.folded == self.context.truth.folded

    @property
    def is_called_prediction(self) -> bool:
        return self.is_twin or names.is_prediction(self.column.header)

    @property
    def is_called_answer(self) -> bool:
        if names.are_expected_and_actual(self.column.header, self.context.truth.header):
            return True
        is_bare = self.has(names.ANSWER) and set(self.own) <= names.ANSWER
        return not self.has(names.TRUTH) and (is_bare or self.has(names.FAINT_PREDICTION))

    @property
    def may_hold_classes(self) -> bool:
        is_score = self.has(names.SCORE - names.FAINT_PREDICTION - set(self.context.truth.words))
        return not ((is_score and self.column.is_numeric) or self.is_score_sized or self.column.vector_length)

    @property
    def shares_classes(self) -> bool:
        return self.column.shares_classes(self.context.truth)

    @property
    def overlaps(self) -> bool:
        """On a few rows, a poor model mostly answers with classes that the truth lacks."""
        return not self.column.counts.keys().isdisjoint(self.context.truth.counts)

    @property
    def is_flawless(self) -> bool:
        return self.column.equals(self.context.truth)

    @cached_property
    def holds_classes(self) -> bool:
        column, truth = self.column, self.context.truth
        if column.holds_classes_of(truth):
            return True
        is_called = self.has(names.ANSWER | names.FAINT_PREDICTION | names.SURE_MODEL)
        return is_called and len(column.words) <= _FEW_WORDS and mostly_gives_classes(column, truth)

    @cached_property
    def is_score_sized(self) -> bool:
        column, truth = self.column, self.context.truth
        if column.is_fractional:
            return not (truth.is_fractional and column.shares_classes(truth))
        return column.is_numeric and len(truth.counts) <= 2 and len(column.counts) > 5

    @property
    def is_called_score(self) -> bool:
        """Under a word that no feature has, and with no other but a model's name."""
        is_hedged = self.has(names.FAINT_SCORE - {"p", "pr", "decision"}) and not self.own
        return self.has(_SURE_SCORE | names.PLAIN_SCORE) and self.is_plain and not is_hedged

    @property
    def varies_like_a_probability(self) -> bool:
        """A learning rate, 'lr', has a few small values."""
        values = self.column.finite
        return self.column.is_probability and len(np.unique(values)) > (1 if values.max() > 0.1 else 10)

    @property
    def is_sized_as_called(self) -> bool:
        return self.is_score_sized if self.has(names.SCORE) else self.varies_like_a_probability

    @property
    def has_a_score_s_scale(self) -> bool:
        """A doubtful name needs that: 'credit_score' runs from 300 to 850."""
        column = self.column
        if column.is_within_unit:
            return column.is_fractional or self.has(_SURE_SCORE)
        if not self.is_score_sized:
            return False
        low, high = column.finite.min(), column.finite.max()
        is_margin = (
            low < 0 < high and self.has(names.PREDICTION | {"score", "decision", "fitted"}) and "z" not in self.own
        )
        is_percent = 0 <= low <= high <= 100 and self.has(names.PROBABILITY - {"p", "pr"})
        is_bare = not self.own and (low < 0 < high or not self.has(frozenset(["margin", "p", "pr"])))
        is_called = self.has(names.LOGIT | names.MODEL) or column.words[0] in names.PLAIN_SCORE
        return is_margin or is_percent or is_bare or is_called or bool(column.origin)

    @property
    def is_chance_of_truth(self) -> bool:
        """'pclick', or a trade's own word: lenders' 'pd' and advertisers' 'pctr'."""
        is_called = "pd" in self.column.words or self.column.folded in ("pctr", f"p{self.context.truth.folded}")
        is_called = is_called or (self.column.header in self.context.classes and not is_number(self.column.header))
        return len(self.context.classes) == 2 and is_called and self.varies_like_a_probability


_PREDICTION: Rules[_Candidate] = (
    (Strength.DECLARED, lambda it: it.column.role == "prediction"),
    (Strength.NONE, lambda it: it.column.role or not it.may_hold_classes),
    (Strength.USUAL, lambda it: it.is_called_prediction and it.is_plain and it.shares_classes),
    (Strength.USUAL, lambda it: it.is_called_prediction and it.is_plain and it.has(names.SURE_MODEL) and it.overlaps),
    (Strength.LIKELY, lambda it: it.is_called_prediction and it.shares_classes),
    (Strength.LIKELY, lambda it: it.has(names.SURE_MODEL) and (it.holds_classes or it.is_flawless)),
    (Strength.FAINT, lambda it: it.is_called_answer and (it.holds_classes or it.is_flawless)),
    (Strength.FAINT, lambda it: it.is_called_prediction and it.overlaps and it.context.truth.has_distinctive_classes),
    (Strength.VALUES, lambda it: it.holds_classes and not it.has(names.SCORE)),
)
_SCORE: Rules[_Candidate] = (
    (Strength.DECLARED, lambda it: it.column.role and it.column.is_numeric),
    (Strength.USUAL, lambda it: it.is_twin and it.is_score_sized),
    # A model whose scores were lost is a fault to report, not a reason to leave it out or to fit another.
    (Strength.USUAL, lambda it: it.is_called_score and it.own and it.has(names.SCORE) and not it.column.is_numeric),
    (Strength.FAINT, lambda it: it.is_called_score and not it.column.filled),
    (Strength.NONE, lambda it: it.column.role or it.is_twin or not it.column.is_numeric),
    (Strength.NONE, lambda it: it.has(names.CONFIDENCE) and not np.ptp(it.column.finite)),
    (Strength.USUAL, lambda it: it.is_called_score and (it.is_score_sized or (it.has(names.SCORE) and not it.own))),
    (Strength.USUAL, lambda it: it.is_called_score and it.has(names.SCORE) and it.column.is_within_unit),
    (Strength.USUAL, lambda it: it.has(names.SURE_MODEL) and it.is_plain and it.is_sized_as_called),
    (Strength.LIKELY, lambda it: it.has(names.SURE_MODEL) and it.column.is_probability),
    (
        Strength.LIKELY,
        lambda it: it.has(names.MODEL) and it.is_plain and not it.has(_OUTPUT) and it.varies_like_a_probability,
    ),
    (Strength.VALUES, lambda it: it.column.folded == "pvalue"),
    (Strength.LIKELY, lambda it: it.has(_SURE_SCORE) and it.has_a_score_s_scale),
    (Strength.LIKELY, lambda it: it.column.words[:1] in [("score",), ("p",)] and it.own and it.has_a_score_s_scale),
    (Strength.FAINT, lambda it: it.has(names.SCORE) and it.has_a_score_s_scale),
    (Strength.FAINT, lambda it: it.has(names.CONFIDENCE) and not it.own),
    (Strength.FAINT, lambda it: it.has(names.FAINT_PREDICTION) and it.is_plain and it.varies_like_a_probability),
    (Strength.FAINT, lambda it: it.is_chance_of_truth),
    (Strength.VALUES, lambda it: it.has(_OUTPUT) and it.is_score_sized),
    (Strength.VALUES, lambda it: it.column.is_probability and len(it.context.classes) == 2),
)


def claims(columns: Sequence[Column], truth: Column, classes: Collection[str], asked: Sequence[Output]) -> list[Claim]:
    """Scores that cannot be bound to the classes are asked about, unless options name outputs, which are `asked`."""
    context = _Context(columns, truth, classes)
    found = _prediction_claims(context)
    said = [output for output in asked if not output.is_score]
    said += [claim.output for claim in found if claim.strength >= Strength.LIKELY][:10]
    try:
        whole = _class_scores(context.columns, context, said)
    except ReportgenError:
        if not any(output.is_score for output in asked):
            raise
        whole = []
    sure = [claim.output for claim in found if claim.strength > Strength.VALUES]
    lone = _rated(without(context.columns, [*whole, *sure]), context, _SCORE)
    predictions = set(without(context.columns, whole)) - lone.keys()
    found = [claim for claim in found if claim.column in predictions] + _score_claims(lone, whole, context)
    faint = [claim.output for claim in found if claim.strength == Strength.FAINT and not claim.is_score][:10]
    return [replace(c, strength=Strength.NONE) if _is_no_output(c, truth, said, faint) else c for c in found]


def _score_claims(lone: dict[Column, Strength], whole: Sequence[Output], context: _Context) -> list[Claim]:
    def output(column: Column) -> Output:
        return Output.lone(column, named_class(column, context.classes, list(lone)[:200], context.truth), is_score=True)

    strengths = {output(column): strength for column, strength in lone.items()} | dict.fromkeys(whole, Strength.USUAL)
    return [context.claim(*each) for each in strengths.items()]


def _rated(columns: Sequence[Column], context: _Context, rules: Rules[_Candidate]) -> dict[Column, Strength]:
    def is_telling(column: Column) -> bool:
        """A questionnaire has thousands of long names with 'answer' in them."""
        return column.has(_OUTPUT | names.MODEL) or (column.has(names.ANSWER) and len(column.words) <= _FEW_WORDS)

    wanted = [c for at, c in enumerate(columns) if at < MAX_COLUMNS or c.role or c.origin or is_telling(c)]
    return {column: strength for column in wanted if (strength := strength_of(_Candidate(column, context), rules))}


def answers_among(features: Sequence[Column], truth: Column) -> tuple[tuple[str, ...], list[str]]:
    """A column of the truth's classes that is named like an answer is no feature. Also the note on those."""
    found = tuple(
        claim.column.name
        for claim in _prediction_claims(_Context(features, truth, truth.counts))
        if claim.strength >= Strength.FAINT and names.only_name_a_model(set(claim.own) - names.ANSWER)
    )
    note = f"No model is fitted on {cited_list(found)}, which looks like another's answers (--feature)."
    return found, [note] * bool(found)


def _prediction_claims(context: _Context) -> list[Claim]:
    rated = _rated(context.columns, context, _PREDICTION)
    for column in context.columns:
        candidate = _Candidate(column, context)
        if candidate.is_twin and context.truth.has(names.TRUTH):
            _refuse_other_truth(column, context.columns)
        # 'y_pred' with other classes than the truth's is a fault to report, unless 'pred_name' has the right ones.
        is_called = candidate.is_called_prediction and not (column.role or candidate.own) and candidate.may_hold_classes
        if is_called and max(rated.values(), default=0) < Strength.LIKELY:
            rated[column] = Strength.USUAL
    return [context.claim(Output.lone(column), strength) for column, strength in rated.items()]


def _refuse_other_truth(twin: Column, columns: Sequence[Column]) -> None:
    if twin.origin and any(other.origin == twin.origin and other.has(_OUTPUT) for other in columns):
        raise ReportgenError(
            f"Both files have the column {cited(twin.header)}, and they disagree, so their rows do not seem to be "
            "the same. Match them with --id, or remove the column from the joined file."
        )


def _class_scores(columns: Sequence[Column], context: _Context, said: Sequence[Output]) -> list[Output]:
    """The models with a score for each class: by name, or as the columns whose largest is the prediction."""
    truth, classes = context.truth, context.classes
    guide = said[0].first if said and said[0].first.shares_classes(truth) else truth
    found = [vector_scores(column, classes) for column in columns if holds_class_scores(column, classes)]
    by_largest = [] if found or guide is truth else _by_largest(guide, columns, classes)
    try:
        found += class_groups(columns, classes, guide)
    except ReportgenError:
        if not by_largest:
            raise
    is_complete = any(len(output.fields) >= len(classes) for output in found)
    return found if is_complete else by_largest or found or _summing_to_one(columns, context, guide)


def _by_largest(prediction: Column, columns: Sequence[Column], classes: Collection[str]) -> list[Output]:
    size = len(classes)
    fractions = [column for column in columns[: size + MAX_COLUMNS] if column.is_fractional and np.ptp(column.finite)]
    for start in range(len(fractions) - size + 1 if len(prediction.counts) == size and prediction.filled >= 20 else 0):
        run = fractions[start : start + size]
        bound = largest_by_class(prediction, side_by_side(run))
        # Where the names say otherwise, the smallest may win, as a distance does.
        if bound and all(own == {name: run[at] for name, at in bound.items()} for own in covering(prediction, run)[:1]):
            listed = sorted(bound, key=bound.__getitem__)
            note = (
                f"{cited_list(column.name for column in run)} are taken to score {cited_list(listed)}, as the largest "
                f"is {cited(prediction.name)} on every row (--class-score)."
            )
            fields = tuple(column.field for column in run)
            return [Output("", tuple(run), fields, tuple(listed), own=prediction.own, is_bound_by_hand=True, note=note)]
    return []


def _summing_to_one(columns: Sequence[Column], context: _Context, guide: Column) -> list[Output]:
    """Such scores are one model's, and are asked about unless the truth's name binds them."""
    truth, classes = context.truth, context.classes
    called = [c for c in columns if c.has(_OUTPUT) and c.is_numeric and (c.is_fractional or c.has(names.SCORE))]
    groups = [called, [column for column in called if column.is_probability]]
    if not called and len(columns) <= len(classes) + MAX_COLUMNS:
        groups.append(_unnamed_shares(columns, truth, len(classes)))
    for group in groups:
        if len(group) > 1 and sums_to_one(side_by_side(group)):
            if pair := event_and_opposite(group, classes, truth):
                return [pair]
            raise unbound(group, classes, "sum to 1", guide)
    return []


def _unnamed_shares(columns: Sequence[Column], truth: Column, classes: int) -> list[Column]:
    """One probability for each class, unless they may well be features."""
    numeric = [column for column in columns if column.is_numeric]
    shares = [column for column in numeric if column.is_probability]
    names_the_truth = any(names.roots(column.own) & names.roots(truth.own) for column in shares)
    is_evident = shares == numeric or truth.has(names.TRUTH) or names_the_truth
    return shares if len(shares) == classes and is_evident else []


def _is_no_output(claim: Claim, truth: Column, sure: Sequence[Output], faint: Sequence[Output]) -> bool:
    """Beside the predictions, its values show that it marks them right or wrong, or is none of theirs."""
    column = claim.column
    others = [other for other in (*sure, *faint) if other is not claim.output and other.first.origin == column.origin]
    if column.role or len(claim.output.fields) > 1 or not claim.strength:
        return False
    if column.is_fractional:
        return claim.is_score and any(scores_the_true_class(column, truth, other.first) for other in others)
    # Votes, stars and a judge's marks are called 'score' too.
    is_bare = claim.is_score and set(column.words) <= names.PLAIN_SCORE
    if is_bare and any(other in sure for other in others):
        return not any(follows(other.first, claim.output, OVERRULED) for other in others)
    may_mark = is_bare or names.may_be_verdict(column.header)
    return may_mark and any(is_worked_out(column, truth, other) for other in others)
