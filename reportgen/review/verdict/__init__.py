"""What a reviewer reads first: the decision with its reason, and two or three sentences that bear it out."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.options.decision import GateRule
from reportgen.result.document import Result
from reportgen.result.review import Verdict
from reportgen.review.verdict.case import Case
from reportgen.review.verdict.decisions import DECISIONS, FAILED_GATE, Row
from reportgen.review.verdict.failed_gate import failure

_MOST_SENTENCES = 3


def verdict(result: Result, rules: Sequence[GateRule | str]) -> Verdict:
    """For a result that has its outcome, findings and gates. Each gate has a rule, or a code of --fail-on."""
    case = Case(result)
    first, *later = (row for row in DECISIONS if row.applies(case))
    # A failed gate takes the headline, and leaves the sentences to the row after it.
    told, *later = later if first is FAILED_GATE else (first, *later)
    headline, figure = told.headline_of(case), told.figure_of(case)
    if first is FAILED_GATE:
        headline, figure = failure(result, rules, told, headline, figure)
    return replace(
        result.verdict,
        decision=first.decision,
        reason=first.reason,
        figure=figure,
        rests_on=told.reason if case.finding(told.reason) else None,
        headline=headline,
        sentences=_sentences(case, told, later),
    )


def _sentences(case: Case, row: Row, later: Sequence[Row]) -> tuple[str, ...]:
    """The row's evidence, the standing, the advice and the next caveat. Details get what room is left."""
    evidence = row.evidence(case)
    if row.is_final:
        return tuple(filter(None, [evidence, "Settle this before using any figure here."]))
    summary, *details = case.summary()
    if row.reason != "miscalibrated" and case.cause("miscalibrated"):
        details.append("Its probabilities are off, and need recalibrating before they are read as risks.")
    opening = [evidence, summary] if row.leads(case) else [summary, evidence]
    caveat = next((each.evidence(case) for each in later if each.is_caveat(case) and each.evidence(case)), None)
    closing = [] if row.decision == "choose-another" else [case.advice(row.decision), caveat]
    if case.outcome:  # what speaks against a switch outweighs the threshold to switch at
        closing.reverse()
    needed = dict.fromkeys(filter(None, [*opening, *closing]))
    room = max(_MOST_SENTENCES - len(needed), 0)
    fitting = [each for each in details if each and each not in needed][:room]
    return tuple(dict.fromkeys(filter(None, [*opening, *fitting, *closing])))[:_MOST_SENTENCES]
