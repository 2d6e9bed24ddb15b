"""Rule 3: which columns propose themselves as predictions or scores, and how strongly their names do so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import combinations, permutations

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, stacked, sums_to_one
from reportgen.infer.evidence import follows, is_function_of, scores_the_true_class
from reportgen.infer.per_class import (
    Output,
    class_groups,
    event_and_opposite,
    holds_class_scores,
    named_class,
    unbound,
    vector_scores,
)
from reportgen.stats.association import rank_correlation
from reportgen.table import names
from reportgen.table.names import cited

_OUTPUT = names.PREDICTION | names.SCORE
_SURELY_SCORE = (names.SCORE - names.FAINT_SCORE - names.PLAIN_SCORE) | names.PREDICTION
ABOUT_OUTPUTS = frozenset("std sd variance lower upper lwr upr ci correct incorrect wrong misclassified".split())  # noqa: SIM905
_MADE_FROM_OUTPUTS = names.DERIVED | names.RESAMPLING | {"rank", "decile", "bin", "bucket", "date", "time"}


class Standing(IntEnum):
    DERIVED = 0  # 'prediction_error', 'score_rank', or an output for another target
    FAINT = 1  # 'credit_score', 'agent_assigned', 'response'
    LIKELY = 2  # 'fraud_prob', 'score_tuned', 'xgb'
    USUAL = 3  # 'y_score', 'pred_a', 'xgb_prob'; a score for each class; a producer's


@dataclass(frozen=True, eq=False)
class Claim:
    output: Output
    standing: Standing
    own: tuple[str, ...]  # the words of its name that are no role, no class and not the truth's

    @property
    def column(self) -> Column:
        return self.output.first

    @property
    def is_plain(self) -> bool:
        return names.only_name_a_model(self.own)


def claims(columns: Sequence[Column], truth: Column, classes: Collection[str], asked: Sequence[Output]) -> list[Claim]:
    """Scores that cannot be bound to the classes are refused, unless options name outputs, which are `asked`."""
    context = _Context(columns, truth, classes)
    found = [claim for column in context.columns if (claim := context.prediction(column))]
    if not any(claim.standing >= Standing.LIKELY and claim.column.shares_classes(truth) for claim in found):
        found += [claim for column in context.columns if (claim := context.unreadable_prediction(column, found))]
    taken = {claim.column for claim in found}
    rest = [column for column in context.columns if column not in taken]
    try:
        found += context.scores(rest)
    except ReportgenError:
        if not asked:
            raise
        lone = [column for column in rest if column.has(names.SCORE) and column.is_fractional]
        found += [Claim(Output.lone(column, is_score=True), Standing.DERIVED, ()) for column in lone]
    named = [Claim(output, Standing.USUAL, ()) for output in asked]
    said = [claim for claim in (*named, *found) if claim.standing and not claim.output.is_score][:10]
    vetoed = {claim for claim in found[:200] if _is_no_output(claim, truth, said)}
    return [replace(claim, standing=Standing.DERIVED) if claim in vetoed else claim for claim in found]


def _is_no_output(claim: Claim, truth: Column, predictions: Sequence[Claim]) -> bool:
    """Rule 5: beside the predictions, its values show that it marks them right or wrong, or is none of theirs."""
    column, output = claim.column, claim.output
    others = [other for other in predictions if other is not claim]
    if not others or column.role or len(output.fields) > 1:
        return False
    if output.is_score and any(follows(other.column, output) for other in others):
        return False
    is_bare = output.is_score and not claim.own and column.has(names.PLAIN_SCORE)
    is_bare = is_bare and not column.has(names.PREDICTION | names.PROBABILITY | names.MODEL | {"y"})
    may_mark = (is_bare or names.may_be_verdict(column.header)) and not column.is_fractional
    if may_mark and any(is_function_of(column, truth, o.output) and not column.equals(o.column) for o in others):
        return True
    if output.is_score and any(scores_the_true_class(column, truth, other.column) for other in others):
        return True
    sure = [other.column for other in others if other.standing == Standing.USUAL]
    if not (is_bare and sure and len(truth.counts) == 2) or column.origin != sure[0].origin or column.is_fractional:
        return False
    # Votes and stars are called 'score' too. A model's own goes more with its predictions than with the truth.
    true, *said = (abs(rank_correlation(column.numbers, each.labels.codes * 1.0)) for each in (truth, *sure))
    return max(said) <= max(true, 0.3) and bool(column.filled)


class _Context:
    """What a name is read against: the truth's name, the classes, and the other names."""

    def __init__(self, columns: Sequence[Column], truth: Column, classes: Collection[str]) -> None:
        self.truth, self.classes = truth, classes
        self.known = {*truth.words, *(word for label in list(classes)[:1000] for word in names.words(label))}
        self.columns = [column for column in columns if not self._is_bookkeeping(column)]
        self.keys = {self.own(column) for column in self.columns if column.has(_OUTPUT)}
        subject = set(truth.own)
        self.names_the_truth = bool(subject) and any(c.has(_OUTPUT) and subject <= set(c.own) for c in self.columns)
        self.targets = {
            column.own: column.role == "label" or column.has(names.TRUTH | names.TARGET)
            for column in columns
            if column.origin == truth.origin and column.own != truth.own
            if column.role or not names.is_prediction(column.header)
            if column.role == "label" or not (column.role or column.has(_OUTPUT | names.MODEL | names.FAINT_PREDICTION))
        }

    def _is_bookkeeping(self, column: Column) -> bool:
        if column.role:
            return not column.is_declared_output
        is_id = names.is_some_id(column.header) and not column.has(names.ROLES) and self.known.isdisjoint(column.words)
        return is_id or names.is_row_number(column.header) or names.is_runner_up(column.header)

    def own(self, column: Column) -> tuple[str, ...]:
        # By their first letters, so that 'churn_score' has no word of its own beside 'churned'.
        subject = {word[:5] for word in self.truth.words}
        return tuple(word for word in column.own if word not in self.known and word[:5] not in subject)

    def _claim(self, output: Output, standing: Standing) -> Claim:
        column, is_lone = output.first, len(output.fields) == 1
        own = self.own(column) if is_lone else tuple(w for w in output.own if w not in self.known)
        if self._is_for_another_target(column.own if is_lone else output.own) or (is_lone and self._is_derived(column)):
            standing = Standing.DERIVED
        return Claim(output, Standing.USUAL if column.origin and standing and not is_lone else standing, own)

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
        return is_made or (is_of_truth and column.has(names.SCORE)) or not ABOUT_OUTPUTS.isdisjoint(words)

    def _is_for_another_target(self, own: tuple[str, ...]) -> bool:
        """'upsell_prob' belongs to the column 'upsell', and 'pred_3c_svm' to 'true_3c'."""
        subject = set(self.truth.own)
        for start, end in combinations(range(min(len(own), 12) + 1), 2):
            if (is_target := self.targets.get(own[start:end])) is not None:
                is_ours = bool(subject) and subject <= set(own) and not subject < set(own[start:end])
                is_whole = end - start == len(own) and not names.only_name_a_model(own)
                if not is_ours and (is_target or (is_whole and (self.names_the_truth or () in self.keys))):
                    return True
        return False

    def prediction(self, column: Column) -> Claim | None:
        if column.role:
            return self._claim(Output.lone(column), Standing.USUAL) if column.role == "prediction" else None
        is_twin = column.folded == self.truth.folded
        if is_twin and self.truth.has(names.TRUTH):
            self._refuse_other_truth(column)
        is_called = is_twin or names.is_prediction(column.header)
        is_paired = any(
            names.are_expected_and_actual(*pair) for pair in permutations((column.header, self.truth.header))
        )
        if is_paired and (column.holds_classes_of(self.truth) or column.equals(self.truth)):
            return Claim(replace(Output.lone(column), own=()), Standing.FAINT, ())
        if not (is_called or column.has(names.FAINT_PREDICTION | names.TARGET)) or not self._may_hold_classes(column):
            return None
        own = self.own(column)
        if is_called and column.shares_classes(self.truth):
            return self._claim(Output.lone(column), Standing.USUAL if names.only_name_a_model(own) else Standing.LIKELY)
        is_faint = not column.has(names.TRUTH) and (column.has(names.FAINT_PREDICTION | names.MODEL) or not own)
        if not is_called and is_faint and column.holds_classes_of(self.truth):
            return self._claim(Output.lone(column), Standing.FAINT)
        return None

    def unreadable_prediction(self, column: Column, found: Sequence[Claim]) -> Claim | None:
        """'y_pred' with other classes than the truth's is a fault to report, unless 'pred_name' has the right ones."""
        is_called = names.is_prediction(column.header) or column.folded == self.truth.folded
        if is_called and not column.role and not self.own(column) and self._may_hold_classes(column):
            return None if any(c.column is column for c in found) else self._claim(Output.lone(column), Standing.USUAL)
        return None

    def _may_hold_classes(self, column: Column) -> bool:
        is_score = column.has(names.SCORE - names.FAINT_PREDICTION - set(self.truth.words)) and column.is_numeric
        return not (is_score or column.vector_length or self._is_score_sized(column))

    def _is_score_sized(self, column: Column) -> bool:
        if column.is_fractional:
            return not (self.truth.is_fractional and column.shares_classes(self.truth))
        return column.is_numeric and len(self.truth.counts) <= 2 and len(column.counts) > 5

    def _refuse_other_truth(self, twin: Column) -> None:
        if twin.origin and any(other.origin == twin.origin and other.has(_OUTPUT) for other in self.columns):
            raise ReportgenError(
                f"Both files have the column {cited(twin.header)}, and they disagree, so their rows do not seem to be "
                "the same. Match them with --id, or remove the column from the joined file."
            )

    def scores(self, columns: Sequence[Column]) -> list[Claim]:
        whole = [vector_scores(column, self.classes) for column in columns if holds_class_scores(column, self.classes)]
        whole += class_groups(columns, self.classes, self.truth)
        used = {column for output in whole for column in output.columns}
        rest = [column for column in columns if column not in used]
        lone = {column: standing for column in rest if (standing := self._score_standing(column)) is not None}
        if not whole and (whole := self._unnamed_classes(list(lone), rest)):
            lone = {column: standing for column, standing in lone.items() if column not in whole[0].columns}
        siblings = list(lone)[:200]
        found = [self._claim(output, Standing.USUAL) for output in whole]
        for column, standing in lone.items():
            output = Output.lone(column, named_class(column, self.classes, siblings, self.truth), is_score=True)
            found.append(self._claim(output, standing))
        return found

    def _score_standing(self, column: Column) -> Standing | None:
        if column.role:
            return Standing.USUAL if column.is_numeric else None
        if column.folded == self.truth.folded:
            return Standing.USUAL if self._is_score_sized(column) else None
        own = self.own(column)
        is_plain = names.only_name_a_model(own)
        if not column.has(_OUTPUT) or column.folded == "pvalue":
            if is_plain and column.has(names.MODEL | names.FAINT_PREDICTION) and self._varies_like_a_score(column):
                return Standing.LIKELY if column.has(names.MODEL) else Standing.FAINT
            # A lender's probability of default.
            if "pd" in column.words and self._varies_like_a_score(column):
                return Standing.FAINT
            return None
        is_strong = column.has(_SURELY_SCORE | names.PLAIN_SCORE)
        if not column.is_numeric:
            # An empty score column is a fault to report, not a reason to fit models.
            return Standing.FAINT if is_strong and not own and not column.filled else None
        if is_strong and not own and (column.has(names.SCORE) or self._is_score_sized(column)):
            return Standing.FAINT if column.has(names.FAINT_SCORE - {"p", "pr", "decision"}) else Standing.USUAL
        if not (self._is_score_sized(column) or (column.has(names.SCORE) and column.is_within_unit and is_strong)):
            return Standing.FAINT if not own and column.has(names.CONFIDENCE) else None
        if not column.is_fractional and column.is_within_unit and not (is_plain or column.has(_SURELY_SCORE)):
            return None
        if is_plain and is_strong:
            return Standing.USUAL
        leads = column.words[0] in names.PLAIN_SCORE or (column.words[0] == "p" and column.is_probability)
        return Standing.LIKELY if leads or column.has(_SURELY_SCORE) else Standing.FAINT

    def _varies_like_a_score(self, column: Column) -> bool:
        # R's 'fitted' holds log-odds, unless it is asked for the response.
        is_fitted = column.words == ("fitted",) and column.is_fractional and len(self.classes) == 2
        if is_fitted or not column.is_probability:
            return is_fitted
        # As a learning rate, 'lr' has a few small values.
        distinct = len(np.unique(column.finite))
        return distinct > 1 and (column.finite.max() > 0.1 or distinct > min(10, column.filled / 10))

    def _unnamed_classes(self, lone: Sequence[Column], columns: Sequence[Column]) -> list[Output]:
        """Scores that sum to 1 are one model's, and are refused unless the truth's name binds them."""
        groups = [lone, [column for column in lone if column.is_probability]]
        if not lone and len(columns) <= len(self.classes) + 200:
            numeric = [column for column in columns if column.is_numeric]
            shares = [column for column in numeric if column.is_probability]
            if len(shares) == len(self.classes) and (len(shares) == len(numeric) or self.truth.has(names.TRUTH)):
                groups.append(shares)
        for group in groups:
            if len(group) > 1 and sums_to_one(stacked(group)):
                if pair := event_and_opposite(group, self.classes, self.truth):
                    return [pair]
                raise unbound(group, self.classes, "sum to 1, but their names do not match", self.truth)
        return []
