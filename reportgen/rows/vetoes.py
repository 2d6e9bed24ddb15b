"""What all rows may show against a reading that a sample made. The run then stops, and never reads on otherwise."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.answers import looks_like_raw_answers
from reportgen.infer.binding import best_order
from reportgen.infer.questions import FREE_TEXT, MULTILABEL, Choice, continuous_target, no_labels, pasted, question
from reportgen.infer.reading import Reading
from reportgen.rows.faults import dropped_rows, refuse_invalid
from reportgen.rows.survey import LabelSurvey, Survey
from reportgen.table import cells, labels
from reportgen.table.names import cited, cited_list
from reportgen.table.sample import first_rows
from reportgen.table.table import Table
from reportgen.wording import counted, listing

_MOST_OFFERED = 30  # classes to rename


def check_survey(table: Table, reading: Reading, survey: Survey, *, drop_invalid: bool) -> None:
    is_plain = reading.truth and not reading.multilabel
    if is_plain and not reading.answers:
        _ask_about_sets(reading, survey)
        _ask_about_raw_answers(survey)
    if not drop_invalid:
        answers = () if reading.multilabel else reading.roles.get("prediction", ())
        blank = any(fault.column in answers for fault in survey.faults.found)
        refuse_invalid(
            survey.faults, table, " If a blank is a model's failure to answer, --free-text counts it as wrong." * blank
        )
    if not survey.lines:
        raise _nothing_left(table, reading, survey)
    if is_plain:
        _check_missing_labels(reading, survey)
        for said in filter(None, () if reading.answers else survey.predicted):
            _check_predictions(table, survey, said)


def _nothing_left(table: Table, reading: Reading, survey: Survey) -> ReportgenError:
    faulty = {fault.column for fault in survey.faults.found}
    if reading.truth and not survey.weightless and faulty == {reading.truth.column}:
        return no_labels(reading.truth.column)
    reasons = [f"{counted(found.rows, 'row')} {found.reason}" for found in dropped_rows(survey.faults, table, {})]
    reasons += [f"{counted(survey.weightless, 'row')} had a weight or count of 0"] * bool(survey.weightless)
    return ReportgenError(f"{table.name} has no rows left to evaluate: {listing(reasons)}. Correct them.")


def _ask_about_sets(reading: Reading, survey: Survey) -> None:
    """Scores that are named after the combinations show that those are the classes."""
    scored = {name for model in reading.models for name in model.classes}
    found = {label for own in (survey.truth, *survey.predicted) if own for label in own.mass}
    in_sets = labels.sets_among(found - scored, found)
    if in_truth := [name for name in in_sets if name in survey.truth.mass]:
        joined = (f"{name}={'+'.join(labels.members(name)) or 'none'}" for name in in_sets)
        choices = [MULTILABEL] * bool(reading.models)
        if len(in_sets) <= _MOST_OFFERED or not choices:
            choices.append((pasted("--relabel", *joined), "if each combination is a class of its own"))
        raise question(f"{cited(survey.truth.column)} holds sets such as {cited(in_truth[0])}.", choices)
    if in_sets and any(name.count("|") or name.startswith("[") for name in in_sets):
        raise question(f"The predictions hold sets such as {cited(in_sets[0])}.", [MULTILABEL, FREE_TEXT])


def _ask_about_raw_answers(survey: Survey) -> None:
    for said in filter(None, survey.predicted):
        if evidence := looks_like_raw_answers(said.column, survey.truth.mass, said.mass):
            raise question(f"{evidence}.", [FREE_TEXT])


def _check_missing_labels(reading: Reading, survey: Survey) -> None:
    """Whether 'NA' and -100 are missing labels or classes depends on the other labels."""
    gaps = sorted(label for label in survey.labels if label and cells.is_gap(label))
    if gaps and reading.gaps_are_missing and not labels.gaps_are_missing(survey.labels):
        word = min(label for label in survey.labels if not labels.gaps_are_missing([label]))
        raise ReportgenError(
            f"{cited(gaps[0])} is a missing label among numbers, but later rows hold {cited(word)}, beside which it "
            "would be a class. Correct that label, or leave missing labels empty."
        )
    if labels.PADDING in survey.truth.mass and labels.is_padded(survey.truth.mass):
        raise question(
            f"Beside the class 0, which the first rows lack, {labels.PADDING} is a missing label.",
            [(pasted("--where", f"{survey.truth.column} != {labels.PADDING}"), "to leave those rows out")],
        )
    true = survey.truth.mass
    fractions = [label for label in true if labels.is_number(label) and not float(label).is_integer()]
    if len(fractions) > max(20, survey.rows / 20) and all(map(labels.is_number, true)):
        raise continuous_target(survey.truth.column, fractions)


def _check_predictions(table: Table, survey: Survey, found: LabelSurvey) -> None:
    truth = survey.truth.column
    respelled = labels.respelling(survey.truth.mass, [found.mass])
    true, said = ({respelled.get(label, label) for label in own.mass} for own in (survey.truth, found))
    if found.column in true and truth in said:
        raise ReportgenError(
            f"The header recurs among the rows with {cited(truth)} and {cited(found.column)} swapped, as when files "
            "are pasted together. Pass the files themselves, which are matched by name."
        )
    # With one class each, a model that is always wrong is as likely as a mismatch.
    is_apart = said.isdisjoint(true) and not len(true) == len(said) == 1
    if not is_apart and not (survey.rows >= 10 * len(true) and _are_numbered_apart(true, said)):
        return
    doubt = (
        f"The truth and the predictions {'have no class in common' if is_apart else 'number the classes differently'}: "
        f"{cited(truth)} holds {cited_list(labels.ordered(true))}, and {cited(found.column)} holds "
        f"{cited_list(labels.ordered(said))}."
    )
    if is_apart and len(true) == len(said) <= _MOST_OFFERED:
        raise question(doubt, _relabellings(table, truth, found.column, true, said))
    way_out = "Say which are the same with --relabel FROM=TO" if is_apart else "Write both the same way"
    raise ReportgenError(f"{doubt} {way_out}, or name other columns with --label and --prediction.")


def _relabellings(
    table: Table, truth: str, prediction: str, true: Collection[str], said: Collection[str]
) -> list[Choice]:
    """First the one under which the two columns agree best, then the one by their sorted order."""
    sides = [(truth, labels.ordered(true)), (prediction, labels.ordered(said))]
    sides.sort(key=lambda side: not labels.is_number(side[1][0]))
    (_, codes), (_, words) = sides
    sample, tallies = first_rows(table).cells, np.zeros((len(codes) + 1, len(words) + 1))
    np.add.at(tallies, tuple(_indices(sample[column], own) for column, own in sides), 1)
    orders = {"under which they agree best": best_order(tallies[:-1, :-1]), "by their sorted order": range(len(words))}
    choices = [
        (pasted("--relabel", *(f"{code}={words[at]}" for code, at in zip(codes, order, strict=True))), why)
        for why, order in orders.items()
    ]
    return choices[:1] if choices[0][0] == choices[1][0] else choices


def _indices(column: pa.ChunkedArray, classes: Sequence[str]) -> np.ndarray:
    index = {name: at for at, name in enumerate(classes)}
    return cells.coded(cells.plain(column), labels.class_name).lookup(lambda name: index.get(name, -1), int)


def _are_numbered_apart(true: set[str], said: set[str]) -> bool:
    """One counts from 0 and the other from 1; or only one has leading zeros, or −1 and 1 for two classes."""
    size = len(true)
    if size < 2 or len(said) != size or true == said:
        return False
    if {label.lstrip("0") for label in true} == {label.lstrip("0") for label in said}:
        return True
    numberings = [{str(start + at) for at in range(size)} for start in (0, 1)] + [{"-1", "1"}] * (size == 2)
    return true in numberings and said in numberings
