"""Finding the true classes. Names rank the columns (rule 3), and the values confirm or veto the first (rule 5)."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache
from itertools import islice, product

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named
from reportgen.infer.doubts import marks_a_split
from reportgen.infer.evidence import bearing, covering, is_decided_by, is_function_of
from reportgen.infer.per_class import Output
from reportgen.infer.questions import MULTILABEL_HINT, continuous_target, pasted, question
from reportgen.table import names
from reportgen.table.labels import are_boolean, truth_value
from reportgen.table.names import cited, cited_list

_MAX_RIVALS = 200
_CELLS = frozenset(["tp", "fp", "tn", "fn"])
_OUTCOMES = _CELLS | {"correct", "right", "incorrect", "wrong", "error"}


class Rank(IntEnum):
    NONE = 0
    FITS = 1  # any name, with the right values
    HINTED = 2  # 'category', 'target_group'
    CONTAINS = 3  # 'actual_churn', but also 'is_gold'
    USUAL = 4  # 'label' or 'target', or a name that the outputs' names repeat
    CERTAIN = 5  # 'y_true', 'actual'
    DECLARED = 6  # by its producer


def truth_column(columns: Sequence[Column], typed: str | None, asked: Sequence[Column], where: str) -> Column:
    """`asked` are the columns that options name as predictions or scores."""
    truth = named(typed, columns, "--label", where) if typed else _Search(columns, asked).truth(where)
    if truth.sample.type.num_fields or (truth.vector_length > 1 and np.isin(truth.matrix, (0, 1)).all()):
        raise ReportgenError(
            f"{cited(truth.name)} holds several values in each row, such as {cited_list(list(truth.counts)[:1])}. "
            f"Give one class per row.{MULTILABEL_HINT}"
        )
    if truth.is_continuous:
        raise continuous_target(truth.name, list(truth.counts))
    return truth


def names_an_output(column: Column) -> bool:
    """'risk' and 'decision' may be targets, and so may a 'review_score' of one to five stars."""
    if column.role:
        return column.is_declared_output
    is_plain_score = column.has(names.PLAIN_SCORE) and not (column.own or column.has(names.TRUTH))
    is_called = names.is_prediction(column.header) or column.has((names.PROBABILITY - {"p"}) | names.LOGIT)
    return is_called or is_plain_score or (column.has(names.SCORE) and column.is_fractional)


class _Search:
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
        self.mentions = [
            {word[:5] for word in column.words}
            for column in self.outputs[:_MAX_RIVALS]
            if column.is_probability or column.has(names.PREDICTION | names.PROBABILITY)
        ]
        self.twins = {c.folded for c in columns if c.origin and c.name != c.header}
        self.fractions = cache(lambda: [column for column in columns if column.is_probability])
        self.predicted = cache(lambda column: max((bearing(one, column) for one in self.witnesses), default=0.0))

    def truth(self, where: str) -> Column:
        main = [column for column in self.pool if column.origin is None]
        # Usually the joined file holds the predictions, but it may be the other way round.
        labels_joined = bool(self.outputs) and all(column.origin is None for column in self.outputs)
        derived = self._derived()
        ranks = {c: self._rank_by_name(c) for c in self.pool if c.name == c.header and c not in derived}
        ranks = {c: rank for c, rank in ranks.items() if rank >= Rank.CERTAIN or labels_joined or c.origin is None}
        if max(ranks.values(), default=0) < Rank.CERTAIN:
            for column in [column for column, rank in ranks.items() if not rank][:_MAX_RIVALS]:
                ranks[column] = self._rank_by_values(column, len(ranks))
        if top := max(ranks.values(), default=Rank.NONE):
            choice = self._only([column for column, rank in ranks.items() if rank == top])
            choice = self._better_borne_out(choice, ranks)
            self._refuse_rivals(choice, ranks)
            return choice
        if len(main) == 1 and len(self.columns) > 1 and (self.outputs or main[0].filled):
            return main[0]
        raise self._open_question(where)

    def _derived(self) -> set[Column]:
        """Flags such as 'true_positive', which were worked out from another column and a model's output."""
        whole = [column for column in self.pool[:_MAX_RIVALS] if not column.is_fractional]
        # 'match' and 'hit' are too often the truth itself.
        called = [c for c in whole if c.has(names.TRUTH | names.DERIVED | _CELLS | {"false"}) and not c.role]
        verdicts = [column for column in called if names.may_be_verdict(column.header)][:10]
        others = [c for c in called if not (names.ROLES.issuperset(c.words) or self._is_mentioned(c))][:5]
        if not (self.witnesses and (verdicts or others)):
            return set()
        rest = (column for column in whole if column not in verdicts and self._fits(column))
        truths = list(islice((c for c in rest if c.has(names.TRUTH | names.TARGET) or self.predicted(c)), 8))

        def is_derived(flag: Column, truth: Column, output: Output) -> bool:
            if flag in verdicts:
                return is_function_of(flag, truth, output, least=0 if flag.has(names.TRUTH) else 1)
            # The truth follows from a flag of right answers too, so without a name the values must point one way.
            return is_function_of(flag, truth, output, least=5) and not is_function_of(truth, flag, output)

        trials = product({*verdicts, *others}, truths, self.witnesses[:4])
        return {flag for flag, truth, output in trials if is_derived(flag, truth, output)}

    def _rank_by_name(self, column: Column) -> Rank:
        if column.role == "label":
            return Rank.DECLARED
        is_mentioned = self._is_mentioned(column)
        if column.has(names.TRUTH) and (not column.own or is_mentioned) and column.words[0] not in ("is", "has"):
            rank = Rank.CERTAIN
        elif column.has(names.TARGET) and not column.own and not column.has(names.FAINT_PREDICTION):
            rank = Rank.USUAL
        elif (is_mentioned or column.has(names.TRUTH)) and not column.is_fractional:
            rank = Rank.USUAL if is_mentioned else Rank.CONTAINS
        else:
            return Rank.NONE
        # 'obs' may number the rows and 'actual' be a price. An amount that the outputs follow is a regression's.
        is_amount = column.is_fractional or (column.is_numeric and len(column.counts) > max(20, column.filled / 10))
        if is_amount and not self._fits(column) and not any(w.moves_with(column) for w in self.witnesses):
            return Rank.CONTAINS if not column.is_probability else Rank.HINTED
        return rank

    def _rank_by_values(self, column: Column, among: int) -> Rank:
        if column.is_fractional or marks_a_split(column) or not self._fits(column):
            return Rank.NONE
        if column.has(names.TARGET | names.FAINT_TRUTH) and not _is_verdict(column):
            return Rank.HINTED
        if self.outputs or (self.fractions() and among <= len(self.fractions()) + 1):
            return Rank.FITS
        # Among features, having two values does not make a column the target.
        return Rank.FITS if self._is_named_by_scores(column) else Rank.NONE

    def _is_mentioned(self, column: Column) -> bool:
        # By their first letters, so that 'churn_score' mentions 'churned'.
        own = set() if names.only_name_a_model(column.own) else {word[:5] for word in column.own}
        is_repeated = bool(own) and any(own <= words for words in self.mentions)
        return is_repeated or column.folded in self.twins

    def _fits(self, column: Column) -> bool:
        """Whether its values are the classes: those predicted, those that score columns name, or just two."""
        if self.predictions:
            # A count such as 0..8 holds the classes 0 and 1 too.
            return any(
                other.shares_classes(column)
                and column.shares_classes(other)
                and (not column.is_numeric or len(column.counts) <= 2 * len(other.counts) + 1)
                for other in self.predictions
            )
        answers = filter(_is_answer, self.pool if column.has(names.FAINT_TRUTH) else ())
        is_answered = any(not self.outputs or answer.holds_classes_of(column) for answer in answers)
        return len(column.counts) == 2 or is_answered or self._is_named_by_scores(column)

    def _is_named_by_scores(self, column: Column) -> bool:
        if 1 < len(column.counts) <= max((other.vector_length for other in self.scores[:20]), default=0):
            return True
        return bool(covering(column, list(dict.fromkeys([*self.fractions(), *self.scores]))[:2000]))

    def _is_decided(self, column: Column, *, or_as_confidence: bool = False) -> bool:
        scores = self.scores if len(self.scores) == 1 else list(dict.fromkeys([*self.fractions(), *self.scores]))
        return column.filled >= 20 and is_decided_by(column, scores, or_as_confidence=or_as_confidence)

    def _only(self, tied: Sequence[Column]) -> Column:
        """Of columns with equal claims, the one that the values leave."""
        tests: list[Callable[[Column], bool]] = [
            lambda column: not column.is_continuous,
            lambda column: column.filled > 0,
            self._fits,
            self._is_named_by_scores,
            lambda column: any(map(column.has_values_of, self.predictions)),
            # A model may be perfect, so the name or the classes must speak for a prediction too.
            lambda column: not (_is_answer(column) and (not self.outputs or self._is_decided(column))),
            lambda c: not (c.has_distinctive_classes and not c.has(names.ROLES) and self._is_decided(c)),
            lambda c: not (c.has(names.EITHER_SIDE) and any(map(c.tracks, tied[:20])) and self._is_decided(c)),
            lambda column: self._is_favourite(column) and column is max(tied, key=self.predicted),
        ]
        for test in tests:
            if len(tied) > 1:
                tied = [column for column in tied if test(column)] or tied
        first, *others = sorted(tied, key=lambda column: (not column.is_numeric, column.name))
        if all(first.is_recoding_of(other) for other in others):
            return first
        if not all(are_boolean(c.counts) and c.own and (c.has(names.ROLES) or self._is_mentioned(c)) for c in tied):
            raise self._question(tied, "")
        if (np.sum([column.labels.lookup(truth_value, bool) for column in tied], axis=0) == 1).all():
            remark = " Each row has exactly one of them: to judge all classes at once, write them in one column."
            raise self._question(tied, remark)
        # Labels have an output each; two versions of one truth share theirs.
        outputs = [*self.outputs, *self.fractions()][:2000]
        are_labels = any(o.vector_length for o in outputs[:20]) or all(
            self._is_mentioned(c) or any(set(c.own) <= set(o.words) for o in outputs) for c in tied[:20]
        )
        raise self._question(tied, "", multilabel_at=0 if are_labels else len(tied))

    def _is_favourite(self, column: Column) -> bool:
        """Where its producer puts the target; or under the commonest names, and the only one that is predicted."""
        if any(c.declared and c.declared.truth_precedes and c.order == column.order + 1 for c in self.predictions):
            return True
        rivals = [other for other in self.pool if other is not column and other.has(names.TRUTH | names.TARGET)]
        is_common = column.folded in ("ytrue", "truelabel", "groundtruth", "target", "label", "y")
        return is_common and self.predicted(column) > 0 and not any(map(self.predicted, rivals[:20]))

    def _better_borne_out(self, choice: Column, ranks: dict[Column, Rank]) -> Column:
        """The column that takes the place of the best name, where the outputs leave no doubt."""
        others = [c for c in islice(ranks, _MAX_RIVALS) if c is not choice and not c.is_fractional]
        if choice.role:
            return choice
        for other in others if not self.predictions else ():
            if names.are_expected_and_actual(other.header, choice.header):
                return self._expected_or_actual(other, choice)
        # The classes' names beside their numbers, where the scores go by the names.
        if choice.is_numeric and not self._is_named_by_scores(choice):
            for other in filter(choice.is_recoding_of, others):
                is_predicted = not self.predictions or any(map(other.shares_classes, self.outputs[:_MAX_RIVALS]))
                if is_predicted and self._is_named_by_scores(other):
                    return other
        # An airline's 'class' holds words that are never predicted.
        if self.predictions and ranks[choice] < Rank.CERTAIN and choice.has_distinctive_classes:
            said = self.predictions[0]
            exact = [c for c in others if not c.is_numeric and c.has_values_of(said)]
            is_foreign = set(map(names.folded, choice.counts)).isdisjoint(map(names.folded, said.counts))
            if is_foreign and len(exact) == 1 and self.predicted(exact[0]) > 2 * self.predicted(choice):
                return exact[0]
        return choice

    def _expected_or_actual(self, expected: Column, actual: Column) -> Column:
        is_expected_decided, is_actual_decided = self._is_decided(expected), self._is_decided(actual)
        if is_expected_decided or (self.outputs and not bearing(Output.lone(expected), actual)):
            return actual
        if is_actual_decided or actual.has(frozenset(["output", "response"])):
            return expected
        doubt = f"{cited_list([expected.name, actual.name])} could each hold the true classes."
        raise question(doubt, map(_as_label, (expected, actual)))

    def _refuse_rivals(self, choice: Column, ranks: dict[Column, Rank]) -> None:
        """A column of lower rank that the values favour."""
        rank, stem = ranks[choice], choice.header[:-2]
        # A pandas merge leaves 'label_x' and 'label_y'.
        twins = [f"{stem}_x", f"{stem}_y"] if choice.header.endswith(("_x", "_y")) else []
        if rivals := [c for c in ranks if c is not choice and c.header in twins and not c.is_fractional]:
            raise self._question(sorted([choice, *rivals], key=lambda column: column.header), "")
        if rank < Rank.CONTAINS:
            return
        least = Rank.CONTAINS if rank >= Rank.CERTAIN else Rank.FITS
        rivals = [c for c in ranks if least <= ranks[c] < rank and self._fits(c) and not c.is_recoding_of(choice)]
        if rivals and {label.casefold() for label in choice.counts} <= _OUTCOMES:
            raise self._question([*rivals, choice], f" {cited(choice.name)} may only say whether the model was right.")
        own = self.predicted(choice)
        # The scores say much about a feature too, but then they also say something about the truth.
        better = [c for c in rivals if self.predicted(c) > own and not self._is_decided(c)]
        if better := [c for c in better if not own or (rank == Rank.USUAL and ranks[c] == Rank.CONTAINS)]:
            raise self._question([*better, choice], "")
        if rank >= Rank.CERTAIN:
            return
        if self.predictions:
            said = self.predictions[0].counts.keys()
            is_covered = said <= choice.counts.keys() or (are_boolean(said) and are_boolean(choice.counts))
            if not is_covered and (exact := [column for column in rivals if column.counts.keys() == said]):
                raise self._question([*exact, choice], "")
        elif choice.has(names.EITHER_SIDE):
            self._refuse_a_prediction(choice, ranks)

    def _refuse_a_prediction(self, choice: Column, ranks: dict[Column, Rank]) -> None:
        """'label' and 'class' are also what many tools call their answer."""
        alike = [c for c in islice(ranks, _MAX_RIVALS) if not c.is_fractional and c.has_values_of(choice)]
        alike = [column for column in alike if len(column.counts) > 1 and not column.equals(choice)]
        close = [column for column in alike if column.tracks(choice)]
        is_decided = bool(alike) and self._is_decided(choice)
        if (close and is_decided) or (alike and not is_decided and self._is_decided(choice, or_as_confidence=True)):
            remark = f" {cited(choice.name)} goes with the scores, as a prediction would."
            raise self._question([*(close or alike), choice], remark)
        hinted = names.TRUTH | (names.FAINT_TRUTH - names.FAINT_PREDICTION if choice.has_distinctive_classes else set())
        if not (self.outputs or self.fractions()) and (called := [column for column in close if column.has(hinted)]):
            raise self._question([*called, choice], "")

    def _open_question(self, where: str) -> ReportgenError:
        """Where nothing marks a column: offer those with few values, first the ones that a probability follows."""

        def likelihood(column: Column) -> tuple[bool, float, int]:
            scores = [*self.witnesses, *(Output.whole(each, is_score=True) for each in self.fractions()[:12])]
            said = max((bearing(one, column) for one in scores), default=0.0) if self._fits(column) else 0.0
            return self._fits(column) and bool(scores), said, column.order

        doubt = f"Which column of {where} holds the true classes?"
        listed = f"The columns are {cited_list([column.name for column in self.columns], 12)}."
        if sum(column.name != column.header for column in self.columns) > 1:
            return ReportgenError(f"{doubt} Name it with --label. {listed}{MULTILABEL_HINT}")
        whole = [column for column in self.pool[-_MAX_RIVALS:] if not column.is_fractional]
        if few := [column for column in whole if 1 < len(column.counts) <= min(20, column.filled / 2)]:
            return question(f"{doubt} {listed}", map(_as_label, sorted(few, key=likelihood, reverse=True)))
        hint = "" if self.pool else " If they are in another file, add it with --join."
        return ReportgenError(f"{doubt} Name it with --label. {listed}{hint}")

    def _question(self, columns: Sequence[Column], remark: str, *, multilabel_at: int | None = None) -> ReportgenError:
        def likelihood(column: Column) -> tuple[bool, float]:
            return not self._is_decided(column), self.predicted(column)

        columns = sorted(columns[:20], key=likelihood, reverse=True)
        readings = [_as_label(column) for column in columns]
        if multilabel_at is not None:
            readings.insert(multilabel_at, ("--multilabel", "if a row can have several labels"))
        doubt = f"{cited_list([column.name for column in columns])} could each hold the true classes.{remark}"
        return question(doubt, readings)


def _as_label(column: Column) -> tuple[str, str]:
    return pasted("--label", column.name), f"which holds {cited_list(sorted(column.counts), 3)}"


def _holds_classes(output: Column) -> bool:
    is_score = output.has(names.SCORE - names.FAINT_SCORE) and output.role != "prediction"
    return not (is_score or output.is_fractional or output.vector_length)


def _is_answer(column: Column) -> bool:
    return column.has(names.FAINT_PREDICTION) and not column.own


def _is_verdict(column: Column) -> bool:
    """'correct' may hold the true class, or say whether the prediction was right."""
    return column.has(names.DERIVED) and are_boolean(column.counts)


def _is_bookkeeping(column: Column) -> bool:
    if column.role:
        return column.role != "label"
    is_id = names.is_some_id(column.header) and not column.has(names.TRUTH | names.TARGET)
    is_other = names.is_row_number(column.header) or names.is_runner_up(column.header)
    is_class_score = column.words == ("true",) and column.is_probability
    is_cell = column.has(names.TARGET) and len(column.counts) > 2 and column.counts.keys() <= {"TP", "FP", "TN", "FN"}
    return is_id or is_other or is_class_score or is_cell or column.has(names.RESAMPLING)
