"""Which of the columns that claim to be a model's are taken for one, passed over, or asked about.

The claims of the highest standing are models. Every other claim is weighed against those, by `Judge.weighed`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.claims import Claim, Standing
from reportgen.infer.columns import Column
from reportgen.infer.evidence import bearing, follows, may_be_confidence
from reportgen.infer.models import MAX_MODELS, too_many_models
from reportgen.infer.per_class import Output
from reportgen.infer.questions import pasted, question
from reportgen.stats.association import rank_correlation
from reportgen.table import names
from reportgen.table.names import cited, cited_list

Ruling = Literal["take", "ask", "pass"]
MAX_COLUMNS = 200  # whose values are weighed, the likeliest names first
MAX_DOUBTS = 10  # more than that are a family of features
# Shares of the best model's skill: what a likely name needs to be taken, and a faint one to be asked about.
SOME_SKILL, LIKE_SKILL = 0.3, 0.75
_FEW_ROWS = 50  # in which even a good model may show no skill beyond chance
_FIT = ("--model logistic", "to fit a model, if the table has no predictions")


@dataclass(frozen=True)
class Chosen:
    taken: list[Output]
    passed: list[Output]  # they look like a model's, so the report names them (rule 6)
    restated: list[Output]  # a model that is taken, written in another way


def chosen(found: Sequence[Claim], asked: Sequence[Output], truth: Column, columns: Sequence[Column]) -> Chosen:
    """`columns` are those without a role so far. Beside outputs that options name, nothing is asked."""
    judge = Judge(truth, columns)
    eligible = [claim for claim in found if claim.standing and judge.is_plausible(claim)]
    named = [Claim(output, Standing.USUAL, output.own) for output in asked]
    taken = named + judge.anchors(eligible, settled=bool(asked))
    if len(taken) > 4 * MAX_MODELS and not asked:
        raise too_many_models(len(taken), taken[0].column)
    taken = taken[: len(named) + 4 * MAX_MODELS]
    taken, restated = _without_restatements(taken, judge)
    doubts, settled = [], {*taken, *restated}
    for claim in sorted(found, key=lambda claim: (-claim.standing, not claim.is_plain))[:MAX_COLUMNS]:
        if claim in settled or not claim.standing:
            continue
        if any(_restates(claim, other) for other in taken):
            restated.append(claim)
        elif (ruling := judge.weighed(claim, taken)) == "take" and len(taken) <= 2 * MAX_MODELS:
            taken.append(claim)
        elif ruling == "ask":
            doubts.append(claim)
    if not asked and 0 < len(doubts) <= MAX_DOUBTS:
        raise judge.question(doubts, taken)
    if not taken and (last := [claim for claim in found[:MAX_COLUMNS] if judge.is_last_hope(claim)]):
        if len(columns) > 1 or not last[0].standing:
            raise judge.question(last, [])
        taken = last
    settled = {*taken, *restated}
    passed = [claim for claim in found if claim not in settled]
    passed = [c for c in passed if c.standing or not (c.own and c.output.is_score) or c.output.is_within_unit]
    outputs = ([claim.output for claim in group] for group in (passed, restated))
    return Chosen([claim.output for claim in taken if claim not in named], *outputs)


class Judge:
    def __init__(self, truth: Column, columns: Sequence[Column]) -> None:
        self.truth, self.columns = truth, columns
        # A table of features would not give its target such a name.
        self.is_evaluation = truth.has(names.TRUTH) or truth.words in (("y", "test"), ("y", "val"))
        self.has_few_rows = len(truth.sample) < _FEW_ROWS
        self.skill = cache(lambda claim: bearing(claim.output, truth))

    def is_plausible(self, claim: Claim) -> bool:
        """A score under a doubtful name needs the scale of one: 'credit_score' runs from 300 to 850."""
        column = claim.column
        if claim.standing == Standing.USUAL or not claim.output.is_score or not column.filled or column.origin:
            return True
        low, high = column.finite.min(), column.finite.max()
        is_margin = low < 0 < high and column.has(names.PREDICTION | {"score", "decision", "fitted"})
        is_percent = 0 <= low <= high <= 100 and column.has(names.PROBABILITY - {"p", "pr"})
        is_bare = not claim.own and (low < 0 < high or not column.has(frozenset(["margin", "p", "pr"])))
        is_called = column.has(names.LOGIT | names.MODEL) or column.words[0] in names.PLAIN_SCORE
        return column.is_within_unit or is_percent or is_bare or is_called or (is_margin and "z" not in claim.own)

    def is_last_hope(self, claim: Claim) -> bool:
        """Fitting models would make no sense if this were one."""
        if len(self.columns) == 1:
            return True
        return self.skill(claim) > 0 and ((self.is_evaluation and not self.truth.own) or claim.column.is_probability)

    def anchors(self, found: Sequence[Claim], *, settled: bool) -> list[Claim]:
        """The claims that need no support from others."""
        top = Standing.USUAL if settled else max((claim.standing for claim in found), default=Standing.USUAL)
        best = [claim for claim in found if claim.standing == top]
        served = {claim.column.origin for claim in best}
        joined = [claim for claim in found if claim.column.origin and claim.column.origin not in served]
        skilled = [claim for claim in best if self.skill(claim)]
        if top == Standing.USUAL:
            return [c for c in best if not any(self._outshines(other, c) for other in skilled[:20])] + joined
        if best and not skilled and top == Standing.FAINT and not self.is_evaluation and not self.has_few_rows:
            claimed = {claim.column for claim in found}
            if any(c not in claimed and c.is_numeric and not names.is_some_id(c.header) for c in self.columns):
                raise self.question(best, [])
        return (skilled or best) + joined

    def _outshines(self, skilled: Claim, claim: Claim) -> bool:
        """Of 'y_prob' and 'score', one that says nothing about the truth, or is no probability, may be a feature."""
        first, second = skilled.output, claim.output
        if skilled.own or claim.own or first.first.origin != second.first.origin or first.is_score != second.is_score:
            return False
        is_raw = first.is_score and first.is_within_unit and len(second.fields) == 1 and not second.is_within_unit
        return is_raw or not self.skill(claim)

    def weighed(self, claim: Claim, taken: Sequence[Claim]) -> Ruling:
        is_score, column = claim.output.is_score, claim.column
        near = [other for other in taken if other.column.origin == column.origin]
        peers = [other for other in near if other.output.is_score == is_score]
        partners = [other for other in near if other not in peers]
        is_spoken_for = any(peer.own in (claim.own, ()) for peer in peers)
        if not is_spoken_for and any(self._belong_together(claim, other) for other in partners):
            return "take"
        stem = max((_shared_stem(claim, peer) for peer in peers), default=0)
        is_likely = (claim.is_plain and (claim.own or not peers)) or (stem and self.skill(claim))
        if not is_score and claim.standing == Standing.FAINT and not is_likely:
            return "pass"
        if not (taken and self.is_plausible(claim)) or (is_score and len(self.truth.counts) > 2):
            return "pass"
        is_alike = not is_score or column.is_probability or column.has(names.LOGIT)
        is_alike = is_alike or any(_same_scale(column, peer.column) for peer in peers)
        skill, best = self.skill(claim), max(map(self.skill, taken))
        if stem == 2 and (is_alike or skill):
            return "take"
        if skill and not best:
            return "ask"  # the column under the usual name may be the feature
        if is_alike and (claim.standing > Standing.FAINT or stem):
            return "take" if skill > SOME_SKILL * best or self.has_few_rows else "ask"
        if skill and is_score and (claim.is_plain if is_alike or claim.own else not peers):
            return "take"
        if skill and not peers and claim.standing > Standing.FAINT:
            return "take"
        return "ask" if skill and is_alike and (claim.is_plain or skill >= LIKE_SKILL * best) else "pass"

    def _belong_together(self, claim: Claim, other: Claim) -> bool:
        """Whether a prediction and a score are evidently one model's."""
        score, prediction = (claim, other) if claim.output.is_score else (other, claim)
        if follows(prediction.column, score.output) or (claim.own and claim.own == other.own):
            return True
        if len(score.output.fields) > 1 or score.output.classes:
            return False
        classes = len(self.truth.counts)
        if claim is prediction:
            return may_be_confidence(score.column, classes) and (not claim.own or claim.column.tracks(self.truth))
        if may_be_confidence(score.column, classes) and (classes <= 10 or claim.standing > Standing.FAINT):
            return True
        # Under a moved threshold, or in percent, a confidence is still high, or at least higher where it is right.
        column, rows = claim.column, len(self.truth.sample)
        is_called = column.has(names.CONFIDENCE) or (not claim.own and column.has(names.PROBABILITY))
        if not (is_called and (column.is_probability or (50 < column.finite.max(initial=0) <= 100))):
            return False
        is_high = np.median(column.finite) > (0.6 if column.is_within_unit else 60)
        is_right = other.column.matches(self.truth) * 1.0
        return self.has_few_rows or is_high or rank_correlation(column.numbers, is_right) > 3 / rows**0.5

    def _options(self, outputs: Sequence[Output]) -> str:
        # A pattern may catch the truth too.
        label = [pasted("--label", self.truth.name)] * any(output.pattern is not None for output in outputs)
        return " ".join(label + [pasted("--score" if o.is_score else "--prediction", o.selector) for o in outputs])

    def question(self, doubts: Sequence[Claim], taken: Sequence[Claim]) -> ReportgenError:
        doubted = cited_list([claim.column.name for claim in doubts])
        if not taken:
            likeliest = sorted(doubts, key=self.skill)[::-1][:3]
            readings = [(self._options([claim.output]), "if it is a model's") for claim in likeliest]
            readings.insert(0, (self._options([claim.output for claim in doubts]), "if each is a model's"))
            readings.insert(len(readings) * any(map(self.skill, doubts)), _FIT)
            return question(f"{doubted} may be a model's output, or a feature.", readings)
        sure, more = [claim.output for claim in taken], [claim.output for claim in doubts]
        readings = [(self._options(sure), f"to leave {doubted} out"), (self._options(sure + more), "to use them all")]
        if max(map(self.skill, doubts)) > max(map(self.skill, taken)):
            readings.insert(0, (self._options(more), f"to leave {cited(taken[0].column.name)} out"))
        beside = cited_list([output.title or output.first.name for output in sure], 3)
        return question(f"Beside {beside}, {doubted} may be a model's output too, or a feature.", readings)


def _same_scale(first: Column, second: Column) -> bool:
    if not (len(first.finite) and len(second.finite)) or first.is_within_unit != second.is_within_unit:
        return False
    sizes = sorted(np.abs(column.finite).max() for column in (first, second))
    return bool((first.finite.min() < 0) == (second.finite.min() < 0) and sizes[1] <= 5 * sizes[0])


def _shared_stem(claim: Claim, peer: Claim) -> int:
    """2 for 'score_tuned' beside 'score_old' or 'y_score_tuned' beside 'y_score'; 1 where features share it too."""
    own, other = (
        [word for word in each.column.words if word not in each.own and word != "model"] for each in (claim, peer)
    )
    if own != other or not claim.own or len(peer.output.fields) > 1:
        return 0
    leads, peer_leads = (list(each.column.words[:1]) == own[:1] for each in (claim, peer))
    if not peer.own:
        return 2 if len(own) > 1 else int(leads)
    if claim.is_plain and peer.is_plain:
        return 2
    return (2 if leads else 1) if leads == peer_leads else 0


def _without_restatements(taken: Sequence[Claim], judge: Judge) -> tuple[list[Claim], list[Claim]]:
    """A model may be written several times over: as logits, as probabilities, and as the largest of those."""

    def preference(claim: Claim) -> tuple[object, ...]:
        output = claim.output
        is_lone = len(output.fields) == 1
        return not output.asked, is_lone, not output.is_within_unit, bool(output.note), not judge.skill(claim)

    kept: list[Claim] = []
    for claim in sorted(taken, key=lambda claim: (*preference(claim), claim.output.title)):
        if claim.output.asked or not any(_restates(claim, better) for better in kept):
            kept.append(claim)
    # A runner-up's score goes with it.
    ranks = {c.own for c in taken if not c.output.is_score} - {c.own for c in kept if not c.output.is_score}
    kept = [claim for claim in kept if claim.output.asked or claim.own not in ranks]
    return [claim for claim in taken if claim in kept], [claim for claim in taken if claim not in kept]


def _restates(claim: Claim, better: Claim) -> bool:
    output, other = claim.output, better.output
    if claim.column.origin != better.column.origin or output.is_score != other.is_score:
        return False
    if claim.column in other.columns or better.column in output.columns:
        return True
    if not output.is_score:
        # 'pred_2' never agrees with 'pred_1', as no other model would manage.
        is_runner_up = len(better.column.counts) > 2 and better.column.filled >= 20 and claim.own != better.own
        return is_runner_up and not claim.column.matches(better.column).any()
    if len(output.fields) > 1:
        return len(other.fields) > 1 and claim.own == better.own
    matrix = other.matrix
    if matrix.shape[1] > 2:
        return claim.own == better.own or not (better.own or claim.column.has(names.MODEL))
    if claim.own != better.own and (claim.column.has(names.MODEL) or better.own or matrix.shape[1] == 1):
        return False
    twins = matrix[:, -1], np.abs(matrix[:, -1] - 0.5), matrix[:, -1] - matrix[:, 0]
    least = 0.8 if other.is_within_unit and not output.is_within_unit else 0.99  # calibration may differ by fold
    return any(abs(rank_correlation(output.matrix[:, 0], twin)) > least for twin in twins)
