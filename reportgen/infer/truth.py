"""Finding the true classes. Names rank the columns, the values break a tie, and any doubt that is left is asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named, one_hot_classes
from reportgen.infer.evidence import association, covering, is_decided_by, is_worked_out
from reportgen.infer.output import Output
from reportgen.infer.questions import MULTILABEL, Choice, continuous_target, no_labels, pasted, question
from reportgen.infer.strength import Rules, Strength, strength_of
from reportgen.stats.association import rank_correlation
from reportgen.table import names
from reportgen.table.labels import are_boolean, truth_value
from reportgen.table.names import cited, cited_list

_MAX_RIVALS = 200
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
        usual = [*asked, *(column for column in self.outputs if column.role or names.only_name_a_model(column.own))]
        telling = list(dict.fromkeys(usual)) or self.outputs
        self.predictions = [column for column in telling[:_MAX_RIVALS] if _holds_classes(column)]
        self.scores = [column for column in telling if column not in self.predictions]
        self.witnesses = [Output.whole(c, is_score=c not in self.predictions) for c in (usual + self.outputs)[:12]]

    @cached_property
    def fractions(self) -> list[Column]:
        return [column for column in self.columns if column.is_probability]

    @cached_property
    def any_scores(self) -> list[Column]:
        return list(dict.fromkeys([*self.fractions, *self.scores]))[:2000]

    @cached_property
    def mentions(self) -> list[set[str]]:
        called = names.PREDICTION | names.PROBABILITY
        return [names.roots(c.words) for c in self.outputs[:_MAX_RIVALS] if c.is_probability or c.has(called)]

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
        own = set() if names.only_name_a_model(self.column.own) else names.roots(self.column.own)
        is_repeated = bool(own) and any(own <= words for words in self.clues.mentions)
        return is_repeated or self.column.folded in self.clues.joined_twins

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
    def is_stray_amount(self) -> bool:
        """'obs' may number the rows and 'actual' be a price. An amount that the outputs follow is a regression's."""
        column = self.column
        if not column.has(names.TRUTH | names.TARGET) or not column.is_numeric:
            return False
        is_amount = column.is_fractional or len(column.counts) > max(20, column.filled / 10)
        follow = (abs(rank_correlation(each.matrix[:, -1], column.numbers)) > 0.5 for each in self.clues.witnesses)
        return is_amount and not self.fits and not any(follow)

    @property
    def may_be_a_mark(self) -> bool:
        """Of right and wrong answers, by its name or its values."""
        if self.column.role or self.column.is_fractional:
            return False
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
        others = [other for other in clues.pool[:_MAX_RIVALS] if other is not column and column.has(names.FAINT_TRUTH)]
        is_answered = any(
            _is_answer(other) and (not clues.outputs or other.holds_classes_of(column)) for other in others
        )
        is_answered = is_answered or any(
            other.folded in names.EITHER_SIDE and other.has_values_of(column) for other in others
        )
        # A night without a positive has only one class.
        is_binary = len(column.counts) == 2 or (len(column.counts) == 1 and are_boolean(column.counts))
        return is_binary or is_answered or self.is_named_by_scores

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
        """The most that any output says about it."""
        outputs = self.clues.witnesses or [Output.whole(each) for each in self.clues.fractions[:12]]
        return max((association(output, self.column) for output in outputs), default=0.0)

    @property
    def choice(self) -> Choice:
        return pasted("--label", self.column.name), f"which holds {cited_list(sorted(self.column.counts), 3)}"


_BY_NAME: Rules[Candidate] = (
    (Strength.DECLARED, lambda it: it.column.role == "label"),
    (Strength.FAINT, lambda it: it.is_stray_amount),
    (Strength.VALUES, lambda it: it.column.has(names.TRUTH) and it.may_be_a_mark),
    (Strength.CERTAIN, lambda it: it.is_called_true or ("target" in it.column.words and it.is_mentioned)),
    (Strength.USUAL, lambda it: it.column.has(names.TARGET) and not it.column.own and not _is_answer(it.column)),
    (Strength.USUAL, lambda it: it.is_mentioned and not it.column.is_fractional),
    (Strength.LIKELY, lambda it: it.column.has(names.TRUTH) and not it.column.is_fractional),
)
_BY_VALUES: Rules[Candidate] = (
    (Strength.NONE, lambda it: it.column.is_fractional or not it.fits),
    (Strength.FAINT, lambda it: it.column.has(names.TARGET | names.FAINT_TRUTH) and not it.may_be_a_mark),
    (Strength.VALUES, lambda it: it.clues.outputs or 1 < len(it.clues.pool) <= len(it.clues.fractions) + 1),
    # Among features, having two values does not make a column the target.
    (Strength.VALUES, lambda it: it.is_named_by_scores),
)
# Of equally strong names, those are kept that pass, in this order. An empty column may be the one.
_TIE_BREAKS: Sequence[Callable[[Candidate], object]] = (
    lambda it: not it.column.is_continuous,
    lambda it: it.fits or not it.column.counts,
    lambda it: it.is_named_by_scores,
    lambda it: any(it.column.has_values_of(said) or len(it.column.counts) < 2 for said in it.clues.predictions[:20]),
    lambda it: not (_is_answer(it.column) and not it.clues.outputs),
    # A model may be perfect, so the name or the classes must speak for a prediction too.
    lambda it: not (_may_be_a_prediction(it.column) and it.is_decided()),
)


def _inferred(clues: Clues, where: str) -> Column:
    found = _candidates(clues)
    candidates = [each for each in found if not any(_is_worked_out(each, truth) for truth in found[:20])]
    top = max((each.strength for each in candidates), default=Strength.NONE)
    if not top:
        main = [column for column in clues.pool if column.origin is None]
        if len(main) == 1 and len(clues.columns) > 1 and (clues.outputs or main[0].filled):
            return main[0]
        raise _open_question(clues, where)
    tied = _tie_broken([each for each in candidates if each.strength == top])
    best, *others = sorted(tied, key=lambda each: (not each.column.is_numeric, each.column.name))
    if not all(best.column.is_recoding_of(other.column) for other in others):
        raise _question(tied)
    if rivals := _rivals(best, [each for each in candidates if each not in tied]):
        raise _question([*rivals, best])
    return _as_the_scores_spell_it(best).column


def _tie_broken(tied: list[Candidate]) -> list[Candidate]:
    for passes in _TIE_BREAKS:
        if len(tied) > 1:
            tied = list(filter(passes, tied)) or tied
    return tied


def _candidates(clues: Clues) -> list[Candidate]:
    """With some claim, or no value at all."""
    # Usually the joined file holds the predictions, but it may be the other way round.
    are_joined = bool(clues.outputs) and all(column.origin is None for column in clues.outputs)
    found = [Candidate(column, clues) for column in clues.pool if column.name == column.header]
    found = [each for each in found if are_joined or not each.column.origin or each.by_name >= Strength.CERTAIN]
    named, unnamed = [each for each in found if each.by_name], [each for each in found if not each.by_name]
    if all(each.by_name < Strength.CERTAIN for each in named):
        named += [each for each in unnamed[:_MAX_RIVALS] if each.strength or not each.column.counts]
    return named


def _is_worked_out(flag: Candidate, truth: Candidate) -> bool:
    """The truth follows from a mark of right answers too, so a name or the values must point one way."""
    if flag is truth or truth.may_be_a_mark or not (flag.may_be_a_mark or flag.strength == Strength.LIKELY):
        return False
    return any(
        is_worked_out(flag.column, truth.column, output)
        and (flag.may_be_a_mark or not is_worked_out(truth.column, flag.column, output))
        for output in flag.clues.witnesses[:4]
    )


def _rivals(best: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    """Columns under weaker names that could be the truth all the same."""
    column = best.column
    if best.strength == Strength.DECLARED or not column.counts:
        return []
    merged = {column.header[:-1] + end for end in "xy" if column.header.endswith(("_x", "_y"))}  # by pandas
    twins = [Candidate(c, best.clues) for c in best.clues.pool if c.header in merged - {column.header}]
    return [each for each in twins if not each.column.is_fractional] or [e for e in others if _is_rival(best, e)]


def _is_rival(best: Candidate, other: Candidate) -> bool:
    column, clues = best.column, best.clues
    if best.strength == Strength.CERTAIN and other.strength < Strength.LIKELY:
        return False
    if not other.column.counts:
        return best.strength <= Strength.FAINT or bool(clues.outputs and not (clues.predictions or best.skill))
    if not other.fits or other.column.is_recoding_of(column):
        return False
    if other.skill and not best.skill and not other.is_decided():
        return True
    return best.strength < Strength.CERTAIN and _suits_the_outputs_better(best, other.column)


def _suits_the_outputs_better(best: Candidate, other: Column) -> bool:
    column = best.column
    if best.clues.predictions:
        said = best.clues.predictions[0].counts.keys()
        is_covered = said <= column.counts.keys() or (are_boolean(said) and are_boolean(column.counts))
        return not is_covered and other.counts.keys() == said
    # 'label' and 'class' are also what many tools call their answer.
    if not (column.has(names.EITHER_SIDE) and other.has_values_of(column)):
        return False
    is_hinted = other.has(names.TRUTH | names.FAINT_TRUTH - names.ANSWER | {"category"})
    return best.is_decided(or_as_confidence=True) or (is_hinted and column.has_distinctive_classes)


def _as_the_scores_spell_it(best: Candidate) -> Candidate:
    """A table may hold the classes' names beside their numbers."""
    if best.strength == Strength.DECLARED or not best.column.is_numeric or best.is_named_by_scores:
        return best
    clues = best.clues
    for column in clues.pool[:_MAX_RIVALS]:
        if not column.is_numeric and best.column.is_recoding_of(column):
            is_predicted = not clues.predictions or any(map(column.shares_classes, clues.outputs[:_MAX_RIVALS]))
            if is_predicted and (other := Candidate(column, clues)).is_named_by_scores:
                return other
    return best


def _likelihood(candidate: Candidate) -> tuple[object, ...]:
    is_expected = "expected" in candidate.column.words
    is_plausible = not candidate.is_decided(), candidate.skill > 0, not candidate.may_be_a_mark
    return *is_plausible, is_expected, candidate.skill, candidate.column.order


def _question(candidates: Sequence[Candidate]) -> ReportgenError:
    filled = sorted((each for each in candidates[:20] if each.column.counts), key=_likelihood, reverse=True)
    choices = [each.choice for each in filled]
    if empty := [each.column.name for each in candidates if not each.column.counts]:
        doubt = f"{cited_list(empty)} has no value in any row, and may be where the true classes belong."
        return question(doubt, [("--no-labels", "if the labels are still to come"), *choices])
    doubt = f"{cited_list(each.column.name for each in filled)} could each hold the true classes."
    if _have_an_output_each(filled):
        choices.insert(0, MULTILABEL)
    return question(doubt, choices)


def _have_an_output_each(flags: Sequence[Candidate]) -> bool:
    """As labels do. Two versions of one truth share theirs."""
    clues = flags[0].clues
    outputs = [*clues.outputs, *clues.fractions][:2000]
    if not all(are_boolean(each.column.counts) and each.column.own for each in flags):
        return False
    if (np.sum([each.column.labels.lookup(truth_value, bool) for each in flags], axis=0) == 1).all() and len(flags) > 2:
        raise ReportgenError(
            f"Each row has exactly one of {cited_list(each.column.name for each in flags)}. To judge all classes at "
            "once, write them in one column."
        )
    return all(any(set(each.column.own) <= set(output.words) for output in outputs) for each in flags)


def _open_question(clues: Clues, where: str) -> ReportgenError:
    """Where nothing marks a column, those with few values are offered."""
    doubt = f"Which column of {where} holds the true classes?"
    listed = f"The columns are {cited_list([column.name for column in clues.columns], 12)}."
    if sum(column.name != column.header for column in clues.columns) > 1:
        return question(f"{doubt} Both files have several of the same columns.", [MULTILABEL])
    whole = [Candidate(column, clues) for column in clues.pool[-_MAX_RIVALS:] if not column.is_fractional]
    few = [each for each in whole if 1 < len(each.column.counts) <= min(20, each.column.filled / 2)]
    few = [each for each in few if each.fits or not clues.outputs or clues.predictions]
    # A target comes after its features, but before a lone prediction.
    direction = -1 if len(clues.pool) == 2 else 1
    few.sort(key=lambda each: (each.fits and each.skill, direction * each.column.order), reverse=True)
    unlabelled = [("--no-labels", "if the labels are still to come")] * bool(clues.outputs)
    if few or unlabelled:
        hint = "" if few else " If they are in another file, add it with --join."
        return question(f"{doubt} {listed}{hint}", [*(each.choice for each in few[:4]), *unlabelled])
    return ReportgenError(f"{doubt} Name it with --label. {listed}")


def _holds_classes(output: Column) -> bool:
    is_score = output.has(names.SCORE - names.FAINT_SCORE) and output.role != "prediction"
    is_confidence = output.has(names.CONFIDENCE) and output.is_numeric
    return not (is_score or is_confidence or output.is_fractional or output.vector_length)


def _is_answer(column: Column) -> bool:
    return column.has(names.FAINT_PREDICTION) and not column.own


def _may_be_a_prediction(column: Column) -> bool:
    is_unnamed = column.has_distinctive_classes and not column.has(names.ROLES)
    return is_unnamed or _is_answer(column) or column.has(names.EITHER_SIDE | {"expected", "actual"})


def _is_bookkeeping(column: Column) -> bool:
    if column.role:
        return column.role != "label"
    is_id = names.is_some_id(column.header) and not column.has(names.TRUTH | names.TARGET)
    is_other = names.is_row_number(column.header) or names.is_runner_up(column.header)
    is_class_score = column.words == ("true",) and column.is_probability
    return is_id or is_other or is_class_score or column.has(names.RESAMPLING)
