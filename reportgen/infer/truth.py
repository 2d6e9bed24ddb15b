"""Finding the true classes. Names rank the columns, the values break a tie, and any doubt that is left is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named, one_hot_classes
from reportgen.infer.evidence import association, covering, is_decided_by, is_worked_out
from reportgen.infer.output import Output
from reportgen.infer.questions import (
    MAX_CHOICES,
    MULTILABEL,
    NO_LABELS,
    Choice,
    continuous_target,
    no_labels,
    pasted,
    question,
)
from reportgen.infer.strength import Rules, Strength, strength_of
from reportgen.table import names
from reportgen.table.labels import are_boolean
from reportgen.table.names import cited, cited_list

_MAX_RIVALS, _FEW_CLASSES = 200, 20
_SURE_TARGET = names.TARGET - names.EITHER_SIDE - {"y"}  # pandas gives a merged column the ending _y
_NO_ANSWER = names.TRUTH | _SURE_TARGET | (names.FAINT_TRUTH - names.ANSWER) | {"category"}  # no model's is called so
_MARKS = frozenset(["tp", "fp", "tn", "fn", "correct", "right", "incorrect", "wrong", "error"])


def truth_column(columns: Sequence[Column], typed: str | None, asked: Sequence[Column], where: str) -> Column:
    """`asked` are the columns that options name as predictions or scores."""
    truth = named(typed, columns, "--label", where) if typed else _inferred(Clues(columns, asked), where)
    if not truth.counts:
        raise no_labels(truth.name)
    if truth.is_continuous:
        raise continuous_target(truth.name, list(truth.counts))
    return truth


def with_one_class(truth: Column) -> Column:
    """A one-hot vector is the class of its 1. Any other cell of several values is asked about."""
    flags = truth.matrix[np.isfinite(truth.matrix).all(axis=1)] if truth.vector_length > 1 else np.empty((0, 0))
    are_flags = bool(flags.size) and bool(np.isin(flags, (0, 1)).all())
    if are_flags and (flags.sum(axis=1) == 1).all():
        return replace(truth, sample=one_hot_classes(truth.sample, flags.shape[1]), one_hot=flags.shape[1])
    if are_flags or truth.sample.type.num_fields:
        example = cited_list(list(truth.counts)[:1])
        raise question(f"{cited(truth.name)} holds several values in each row, such as {example}.", [MULTILABEL])
    return truth


def names_an_output(column: Column) -> bool:
    """'risk' and 'decision' may be targets, and so may a 'review_score' of one to five stars."""
    if column.role:
        return column.is_declared_output
    is_plain_score = column.has(names.PLAIN_SCORE) and not (column.own or column.has(names.TRUTH))
    is_called = names.is_prediction(column.header) or column.has((names.PROBABILITY - {"p"}) | names.LOGIT)
    return is_called or is_plain_score or (column.has(names.SCORE) and column.is_fractional)


class Clues:
    """What the columns that are named like outputs say about the truth."""

    def __init__(self, columns: Sequence[Column], asked: Sequence[Column]) -> None:
        self.columns = columns
        self.outputs = list(dict.fromkeys([*asked, *filter(names_an_output, columns)]))
        taken = set(self.outputs)
        self.pool = [column for column in columns if column not in taken and not _is_bookkeeping(column)]
        # A feature such as 'predicted_income' must not decide what the classes are.
        usual = [column for column in self.outputs if column in asked or names.only_name_a_model(column.own)]
        self.telling = usual or self.outputs
        self.predictions = list(filter(_holds_classes, self.telling[:_MAX_RIVALS]))
        self.scores = [column for column in self.telling if column not in self.predictions]

    @cached_property
    def any_scores(self) -> list[Column]:
        return [column for column in self.columns[:2000] if column.is_probability or column in self.scores]

    @cached_property
    def witnesses(self) -> list[Output]:
        columns = list(dict.fromkeys(self.telling + self.outputs)) or self.any_scores
        return [Output.whole(column, is_score=not _holds_classes(column)) for column in columns[:12]]

    @cached_property
    def mentions(self) -> list[set[str]]:
        """The names of outputs that may repeat the truth's. A confidence repeats its prediction's."""
        called = names.PREDICTION | names.PROBABILITY
        sure = (c for c in self.outputs[:_MAX_RIVALS] if c.has(called) or (c.is_probability and c in self.telling))
        return [names.roots(column.words) for column in sure if not column.has(names.CONFIDENCE)]

    @cached_property
    def joined_twins(self) -> set[str]:
        return {column.folded for column in self.columns if column.origin and column.name != column.header}


@dataclass(frozen=True, eq=False)
class Candidate:
    column: Column
    clues: Clues

    @cached_property
    def strength(self) -> Strength:
        return self.by_name or strength_of(self, _BY_VALUES)

    @cached_property
    def by_name(self) -> Strength:
        return strength_of(self, _BY_NAME)

    @cached_property
    def is_mentioned(self) -> bool:
        """As 'churned' is by 'churn_score', or by a joined file's column of the same name."""
        column = self.column
        own = set() if names.only_name_a_model(column.own) else names.roots(column.own)
        is_repeated = bool(own) and any(own <= words for words in self.clues.mentions)
        return is_repeated or column.folded in self.clues.joined_twins

    @property
    def is_called_true(self) -> bool:
        """Alone, or beside a word that the outputs repeat. 'expected' is as good as its twin 'actual'."""
        column = self.column
        if "expected" in column.words and not self.clues.predictions:
            return self.has_expected_twin
        is_bare = not column.own or self.is_mentioned or self.has_expected_twin
        return column.has(names.TRUTH) and is_bare and column.words[0] not in ("is", "has")

    @property
    def has_expected_twin(self) -> bool:
        return any(names.are_expected_and_actual(self.column.header, c.header) for c in self.clues.pool[:_MAX_RIVALS])

    @property
    def may_be_a_mark(self) -> bool:
        """Of right and wrong answers, by its name or its values."""
        marks = {label.casefold() for label in self.column.counts}
        return (names.may_be_verdict(self.column.header) and are_boolean(marks)) or (bool(marks) and marks <= _MARKS)

    @cached_property
    def fits(self) -> bool:
        """Whether its values may be the classes: those predicted, those that score columns name, or just two."""
        column, clues = self.column, self.clues
        if clues.predictions:
            # A count such as 0..8 holds the classes 0 and 1 too.
            return any(
                other.shares_classes(column)
                and column.shares_classes(other)
                and (not column.is_numeric or len(column.counts) <= 2 * len(other.counts) + 1)
                for other in clues.predictions
            )
        # A night without a positive has only one class.
        is_binary = len(column.counts) == 2 or (len(column.counts) == 1 and are_boolean(column.counts))
        return (
            is_binary or self.is_named_by_scores or (column.has(names.ROLES | names.FAINT_TRUTH) and self.is_answered)
        )

    @property
    def is_amount(self) -> bool:
        """'obs' may number the rows, and 'actual' be a price."""
        return self.column.is_numeric and len(self.column.counts) > _FEW_CLASSES and not self.fits

    @cached_property
    def is_answered(self) -> bool:
        """Whether another column holds the same classes, and they are words or it is called an answer."""
        others = (other for other in self.clues.pool[:_MAX_RIVALS] if other is not self.column)
        answers = others if self.column.has_distinctive_classes else filter(_is_answer, others)
        return any(other.holds_classes_of(self.column) for other in answers)

    @cached_property
    def is_named_by_scores(self) -> bool:
        longest = max((other.vector_length for other in self.clues.scores[:20]), default=0)
        return 1 < len(self.column.counts) <= longest or bool(covering(self.column, self.clues.any_scores))

    def is_decided(self, *, or_as_confidence: bool = False) -> bool:
        """By the scores, as a prediction is."""
        scores = self.clues.scores if len(self.clues.scores) == 1 else self.clues.any_scores
        return self.column.filled >= 20 and is_decided_by(self.column, scores, or_as_confidence=or_as_confidence)

    @cached_property
    def skill(self) -> float:
        """The most that any other output says about it."""
        others = (output for output in self.clues.witnesses if output.first is not self.column)
        return max((association(output, self.column) for output in others), default=0.0)

    @property
    def choice(self) -> Choice:
        return pasted("--label", self.column.name), f"which holds {cited_list(sorted(self.column.counts), 3)}"


_BY_NAME: Rules[Candidate] = (
    (Strength.DECLARED, lambda it: it.column.role == "label"),
    (Strength.VALUES, lambda it: it.column.has(names.TRUTH) and not it.column.is_fractional and it.may_be_a_mark),
    (Strength.CERTAIN, lambda it: it.is_called_true or (it.column.has(_SURE_TARGET) and it.is_mentioned)),
    (Strength.USUAL, lambda it: it.column.has(names.TARGET) and not it.column.own and not _is_answer(it.column)),
    (Strength.USUAL, lambda it: it.is_mentioned and not it.column.is_fractional),
    (Strength.LIKELY, lambda it: it.column.has(names.TRUTH) and not it.column.is_fractional),
)
_BY_VALUES: Rules[Candidate] = (
    (Strength.NONE, lambda it: it.column.is_fractional or not it.fits),
    (Strength.FAINT, lambda it: it.column.has(names.TARGET - {"y"} | names.FAINT_TRUTH) and not it.may_be_a_mark),
    # Among features alone, having two values does not make a column the target.
    (
        Strength.VALUES,
        lambda it: it.clues.outputs or it.is_named_by_scores or len(it.clues.any_scores) == len(it.clues.pool) - 1 > 0,
    ),
)
# Of equally strong names, those are kept that pass, in this order. An empty column may be the one.
_TIE_BREAKS: Sequence[Callable[[Candidate], object]] = (
    lambda it: it.is_named_by_scores,
    lambda it: it.fits or not it.column.counts,
    # A model may be perfect, so the name must speak for a prediction too.
    lambda it: (
        not (it.column.has(names.EITHER_SIDE | names.FAINT_PREDICTION | {"expected", "actual"}) and it.is_decided())
    ),
)


def _inferred(clues: Clues, where: str) -> Column:
    found = _candidates(clues)
    candidates = [each for each in found if not any(_is_worked_out(each, truth) for truth in found[:20])]
    top = max((each.strength for each in candidates), default=Strength.NONE)
    if not top:
        if len(clues.pool) == 1 and clues.outputs:
            return clues.pool[0]
        raise _question([], clues, where)
    tied = [each for each in candidates if each.strength == top]
    tied += _in_words(tied[0], clues)
    for passes in _TIE_BREAKS:
        tied = (tied[1:] and list(filter(passes, tied))) or tied
    best = min(tied, key=lambda each: (-each.strength, not each.column.is_numeric, each.column.name))
    rivals = [each for each in candidates if each is not best and _is_rival(best, each, is_tied=each in tied)]
    if rivals:
        raise _question([best, *rivals], clues, where)
    return best.column


def _candidates(clues: Clues) -> list[Candidate]:
    """With some claim, or no value at all."""
    # Usually the joined file holds the predictions, but it may be the other way round.
    are_joined = bool(clues.outputs) and all(column.origin is None for column in clues.outputs)
    found = [Candidate(column, clues) for column in clues.pool if column.name == column.header]
    found = [each for each in found if are_joined or not each.column.origin or each.by_name >= Strength.CERTAIN]
    named, unnamed = [each for each in found if each.by_name], [each for each in found if not each.by_name]
    if not any(each.by_name >= Strength.CERTAIN and each.fits for each in named):
        named += [each for each in unnamed[:_MAX_RIVALS] if each.strength or not each.column.counts]
    return named


def _in_words(found: Candidate, clues: Clues) -> list[Candidate]:
    """A table may hold the classes' names beside their numbers, and name its scores after those."""
    words = [c for c in clues.pool[:_MAX_RIVALS] if found.column.is_numeric and not c.is_numeric]
    alike = (Candidate(column, clues) for column in words if found.column.is_recoding_of(column))
    return [each for each in alike if each.is_named_by_scores]


def _is_worked_out(flag: Candidate, truth: Candidate) -> bool:
    """As 'is_correct' and 'actual_caught' are, from the truth and an output."""
    if flag is truth or truth.may_be_a_mark or not (flag.may_be_a_mark or flag.strength == Strength.LIKELY):
        return False
    return any(is_worked_out(flag.column, truth.column, output) for output in flag.clues.witnesses[:4])


def _is_rival(best: Candidate, other: Candidate, *, is_tied: bool) -> bool:
    """Whether a column could be the truth as well: its name is as strong, or it suits the outputs better."""
    if best.strength == Strength.DECLARED or other.column.is_recoding_of(best.column):
        return False
    if is_tied or not other.column.counts:
        return is_tied or best.strength <= Strength.FAINT
    if best.is_amount and not other.column.has_values_of(best.column):
        return other.fits or bool(other.by_name)
    if not other.fits or not best.column.counts:
        return False
    if not best.fits or (other.skill and not best.skill and not other.is_decided()):
        return best.strength < Strength.CERTAIN or other.strength >= Strength.LIKELY
    return best.strength < Strength.CERTAIN and _may_be_an_answer_to(best, other.column)


def _may_be_an_answer_to(best: Candidate, other: Column) -> bool:
    """'label' and 'class' are also what many tools call their prediction."""
    if best.clues.predictions or not (best.column.has(names.EITHER_SIDE) and other.has_values_of(best.column)):
        return False
    return best.is_decided(or_as_confidence=True) or (other.has(_NO_ANSWER) and other.has_distinctive_classes)


def _question(rivals: Sequence[Candidate], clues: Clues, where: str) -> ReportgenError:
    """It offers the rivals, and any other column that has few values."""
    others = filter(_may_be_offered, (Candidate(column, clues) for column in clues.columns[-_MAX_RIVALS:]))
    filled = {each.column: each for each in (*others, *rivals[:20]) if each.column.counts}
    offered = sorted(filled.values(), key=_likelihood, reverse=True)
    choices = [each.choice for each in offered[: MAX_CHOICES - 1]]
    if empty := [each.column.name for each in rivals if not each.column.counts]:
        doubt = f"{cited_list(empty)} has no value in any row, and may be where the true classes belong."
        return question(doubt, [*choices, NO_LABELS] if offered and offered[0].is_answered else [NO_LABELS, *choices])
    if rivals:
        doubt = (
            f"{cited_list(each.column.name for each in offered if each in rivals)} could each hold the true classes."
        )
        return question(doubt, _as_labels(rivals) + choices)
    listed = cited_list([column.name for column in clues.columns], 12)
    doubt = f"Which column of {where} holds the true classes? The columns are {listed}."
    doubt += " If they are in another file, add it with --join." * (not choices and bool(clues.outputs))
    choices = [MULTILABEL] * (len(clues.joined_twins) > 1) + choices + [NO_LABELS] * bool(clues.outputs)
    return question(doubt, choices) if choices else ReportgenError(f"{doubt} Name it with --label.")


def _may_be_offered(it: Candidate) -> bool:
    column, clues = it.column, it.clues
    if column.is_continuous or not 1 < len(column.counts) <= column.filled / 2:
        return False
    is_free = column in clues.pool and (
        it.fits or (len(column.counts) <= _FEW_CLASSES and (clues.predictions or not clues.outputs))
    )
    return bool(is_free or (column.has(_NO_ANSWER) and not column.role))


def _likelihood(it: Candidate) -> tuple[object, ...]:
    """A target comes after its features, but before a lone prediction."""
    column, clues = it.column, it.clues
    suits = (it.fits and bool(clues.any_scores)) or any(len(column.counts) == len(c.counts) for c in clues.predictions)
    is_plausible = not it.is_decided(), it.skill > 0 or it.is_answered, not it.may_be_a_mark, suits
    is_called = "expected" in column.words, column.has(_NO_ANSWER)
    return *is_plausible, *is_called, it.skill, column.order * (-1 if len(clues.pool) == 2 else 1)


def _as_labels(flags: Sequence[Candidate]) -> list[Choice]:
    """Where each has an output of its own. Two versions of one truth share theirs."""
    columns, outputs = [each.column for each in flags], flags[0].clues.any_scores + flags[0].clues.outputs
    prefix, *others = {column.header[: column.header.find("_") + 1] for column in columns}
    option, case = MULTILABEL
    if all(are_boolean(c.counts) and c.own and any(set(c.own) <= set(o.words) for o in outputs) for c in columns):
        return [(f"{option} {pasted('--label', f'{prefix}*')}" if prefix and not others else option, case)]
    return []


def _holds_classes(output: Column) -> bool:
    is_score = output.has(names.SCORE - names.FAINT_SCORE | names.CONFIDENCE) and output.role != "prediction"
    return not (is_score or output.is_fractional or output.vector_length)


def _is_answer(column: Column) -> bool:
    return column.has(names.FAINT_PREDICTION) and not column.own


def _is_bookkeeping(column: Column) -> bool:
    if column.role:
        return column.role != "label"
    is_id = names.is_some_id(column.header) and not column.has(names.TRUTH | names.TARGET)
    is_class_score = column.words == ("true",) and column.is_probability
    is_other = names.is_row_number(column.header) or names.is_runner_up(column.header)
    return is_id or is_class_score or is_other or column.has(names.RESAMPLING)
