"""The classes of a task, and the doubts that all rows' labels may raise."""

from collections.abc import Collection
from dataclasses import dataclass

from reportgen.errors import ReportgenError
from reportgen.infer.reading import Reading
from reportgen.infer.request import Request
from reportgen.result.base import Task
from reportgen.rows.order import in_order, listed_classes
from reportgen.rows.positive import positive_class
from reportgen.rows.survey import Survey
from reportgen.table import labels
from reportgen.table.names import cited, cited_list
from reportgen.wording import listing


@dataclass(frozen=True)
class Classes:
    task: Task
    names: tuple[str, ...]
    index: dict[str, int]  # also by the other columns' spellings
    positive: int | None
    notes: tuple[str, ...]


def settle_classes(reading: Reading, survey: Survey, request: Request) -> Classes:
    true = survey.truth.mass or dict.fromkeys(reading.classes, 0)
    predicted = [found.mass for found in survey.predicted if found]
    scored = [model.classes for model in reading.models if model.classes]
    respelled = {} if reading.multilabel else labels.respelling(true, [*predicted, *scored])
    found = {respelled.get(label, label) for group in (true, *predicted, *scored) for label in group}
    # A label that has a column of its own is renamed in no cell.
    has_columns = reading.truth and reading.truth.names
    renamed = {old: new for old, new in reading.relabel.items() if has_columns or old in survey.relabelled}
    notes = _spelling_notes(renamed, respelled, found, request)
    names = _names(found, reading, request, notes)
    index = {name: at for at, name in enumerate(names)}
    index |= {theirs: index[ours] for theirs, ours in respelled.items()}
    if reading.multilabel or len(names) > 2:
        return Classes(_task_of_many(names, reading, request), names, index, None, tuple(notes))
    lone = {names[index[group[0]]] for group in scored if len(group) == 1}
    rows = next(filter(None, [survey.truth.mass, *predicted]), survey.truth.mass)
    positive, why = positive_class(names, rows, lone, renamed, request)
    return Classes(
        "binary", names, index, index[positive], (*notes, f"The positive class is {cited(positive)}, {why}.")
    )


def _names(found: set[str], reading: Reading, request: Request, notes: list[str]) -> tuple[str, ...]:
    """In their order. Where only one class occurs, it adds the other and a note."""
    order, typed = listed_classes(request.columns.ordinal), request.columns.positive
    if order and reading.multilabel:
        raise ReportgenError("--ordinal orders the one class that each row has, and these rows have sets of labels.")
    if not found:
        raise ReportgenError("No row has any label, true or predicted. Name another column with --label.")
    if len(found) > labels.MAX_CLASSES:
        raise ReportgenError(f"There are {len(found):,} classes in all, and the limit is {labels.MAX_CLASSES:,}.")
    if len(found) == 1 and not reading.multilabel and not order:
        (only,) = found
        earlier = [name for name in request.earlier_classes if name != only]
        other = earlier[0] if len(earlier) == 1 else labels.opposite(only)
        if typed is not None and labels.find_class(typed, [only, other]) is None:
            other = labels.class_name(typed.strip())
        notes.append(f"Only the class {cited(only)} occurs; the other is taken to be {cited(other)} (--positive).")
        found = {only, other}
    return in_order(found, order) if order else labels.ordered(found)


def _task_of_many(names: tuple[str, ...], reading: Reading, request: Request) -> Task:
    if request.columns.positive is not None:
        raise ReportgenError(
            f"--positive picks one of two classes, but this task has {len(names):,} "
            f"{'labels' if reading.multilabel else 'classes'}: {cited_list(names)}. "
            "Leave it out: each of them is also reported against the rest."
        )
    return "multilabel" if reading.multilabel else "multiclass"


def _spelling_notes(
    renamed: dict[str, str], respelled: dict[str, str], classes: Collection[str], request: Request
) -> list[str]:
    pairs = [f"{cited(old)} as {cited(new)}" for old, new in renamed.items() if new in classes]
    notes = [f"Read the class {listing(pairs, 3)} (--relabel)."] if pairs else []
    if unused := [old for old in labels.relabelling(request.reading.relabel) if renamed.get(old) not in classes]:
        notes.append(f"No row has the class {cited_list(unused, 3)} (--relabel).")
    if pairs := [f"{cited(theirs)} as {cited(ours)}" for theirs, ours in sorted(respelled.items())[:2]]:
        notes.append(f"The columns spell true and false differently; read {' and '.join(pairs)}.")
    return notes
