"""The verdict on rows without labels: whether anything has changed, and where."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.options.decision import GateRule
from reportgen.result.document import Document, SampleToLabel, UnlabelledResult
from reportgen.result.review import Verdict
from reportgen.review.phrases import named
from reportgen.review.verdict.decisions import Row
from reportgen.review.verdict.failed_gate import failure
from reportgen.wording import counted, in_sentence, listing, points, quoted

# The first whose finding is raised gives the verdict.
_DECISIONS = (
    Row("feature-drift", "check-data", "Check the inputs: {}"),
    Row("constant-scores", "check-data", "Check the model: {}"),
    Row("duplicate-ids", "check-data", "Check the export: rows recur"),
    Row("volume-shift", "check-data", "Check the export: {}"),
    Row("score-drift", "investigate", "Look for a change: {}"),
    Row("history-set-apart", "check-data", "Not checked: {}"),
    Row("history-damaged", "check-data", "Not checked: {}"),
)
_CAVEAT = "Without labels, nothing here says how often the model is right."


def unlabelled_verdict(result: Document, rules: Sequence[GateRule | str]) -> Verdict:
    raised = {each.code: each for each in reversed(result.findings) if each.severity != "note"}
    rows = [row for row in _DECISIONS if row.reason in raised]
    sample = result.sample if isinstance(result, UnlabelledResult) else None
    if rows:
        row, headline = rows[0], rows[0].headline.format(in_sentence(raised[rows[0].reason].title))
        sentences = [raised[each.reason].message for each in rows[: 1 if sample else 2]]
    else:
        row, sentence = _quiet(result)
        headline = f"Label these {counted(sample.rows, 'row')}" if sample else row.headline
        sentences = [] if sample else [sentence]
    if sample:
        sentences.append(_foresight(sample))
    found = Verdict(
        headline, (*sentences, _CAVEAT), rests_on=row.reason if rows else None, decision=row.decision, reason=row.reason
    )
    if all(gate.passed for gate in result.gates):
        return found
    headline, figure = failure(result, rules, row, headline, None)
    return replace(found, headline=headline, figure=figure, decision="stop", reason="failed-gate")


def _quiet(result: Document) -> tuple[Row, str]:
    columns = {each.column for each in result.all_drift if each.of == "column"}
    shifts = {each.code for each in (result.trend.shifts if result.trend else ())}
    outputs = {each.of for each in result.all_drift} | ({"scores"} if "score-drift" in shifts else set())
    checked = [f"the {name}" for name in ("scores", "predictions") if name in outputs]
    checked = (
        ["the number of rows"] * ("volume-shift" in shifts)
        + checked
        + [counted(len(columns), "column")] * bool(columns)
    )
    if not checked:
        kept = " The next run will be compared with this one." * bool(result.trend)
        sentence = f"No earlier run shows what is usual.{kept}"
        return Row("first-run", "label-more", "Nothing to compare with yet"), sentence
    earlier = "the earlier periods"
    if result.trend and result.trend.reference_runs:
        earlier = quoted(result.against.name) if result.against else counted(result.trend.reference_runs, "earlier run")
    if any(each.finding.section == "trend" for each in result.muted_findings):
        sentence = f"Compared with {earlier}: {listing(checked)}."
        return Row("muted", "use-with-care", "No change found but what is muted"), sentence
    sentence = f"Against {earlier}, there is no change beyond noise and large enough to matter in {listing(checked)}."
    if result.models[1:]:
        sentence += f" Of the models, only {named(result, result.candidate)} is watched."
    return Row("no-change", "use", "No change found"), sentence


def _foresight(sample: SampleToLabel) -> str:
    if not sample.margins:
        return "The scores are no probabilities, so the rows were drawn evenly."
    margins = [f"±{points(margin).lstrip('+')} points for {name}" for name, margin in sample.margins.items()]
    return f"If the model’s probabilities hold, the sample will give intervals of about {listing(margins)}."
