"""The classes of a task, and which of two is the positive one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.infer.questions import MULTILABEL_HINT, continuous_target, pasted
from reportgen.infer.record import Layout
from reportgen.result.base import Task
from reportgen.rows.answers import HINT, looks_like_raw_answers
from reportgen.rows.order import in_order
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


def settle_classes(
    layout: Layout, survey: Survey, typed_positive: str | None, earlier_positive: str | None, order: Sequence[str] = ()
) -> Classes:
    if order and layout.multilabel:
        raise ReportgenError("--ordinal orders the one class that each row has, and these rows have sets of labels.")
    true = survey.truth.mass
    predicted = [found.mass for found in survey.predicted if found]
    scored = [model.classes for model in layout.models if model.classes]
    respelled = {} if layout.multilabel else labels.respelling(true, [*predicted, *scored])
    found = {respelled.get(label, label) for group in (true, *predicted, *scored) for label in group}
    # A label that has a column of its own is renamed in no cell.
    renamed = {old: new for old, new in layout.relabel.items() if old in survey.relabelled or layout.truth.names}
    notes = _relabel_notes(layout, renamed, found)
    if respelled:
        pairs = [f"{cited(theirs)} as {cited(ours)}" for theirs, ours in sorted(respelled.items())[:2]]
        notes.append(f"The columns spell true and false differently; read {' and '.join(pairs)}.")
    if not layout.multilabel:
        _check_labels(layout, survey, respelled)
    if len(found) == 1 and not layout.multilabel and not order:
        (only,) = found
        is_new = typed_positive is not None and labels.find_class(typed_positive, [only, labels.opposite(only)]) is None
        other = labels.class_name(str(typed_positive).strip()) if is_new else labels.opposite(only)
        found.add(other)
        notes.append(f"Only the class {cited(only)} occurs; the other is taken to be {cited(other)} (--positive).")
    if not found:
        raise ReportgenError(f"No row has any label in {cited(layout.truth.column)}. Name another column with --label.")
    if len(found) > labels.MAX_CLASSES:
        raise ReportgenError(f"There are {len(found):,} classes in all, and the limit is {labels.MAX_CLASSES:,}.")
    names = in_order(found, order) if order else labels.ordered(found)
    index = {name: at for at, name in enumerate(names)}
    index |= {theirs: index[ours] for theirs, ours in respelled.items()}
    if layout.multilabel or len(names) > 2:
        if typed_positive is not None:
            kind = "labels" if layout.multilabel else "classes"
            raise ReportgenError(
                f"--positive picks one of two classes, but this task has {len(names):,} {kind}: {cited_list(names)}. "
                "Leave it out: each of them is also reported against the rest."
            )
        return Classes("multilabel" if layout.multilabel else "multiclass", names, index, None, tuple(notes))
    lone = {names[index[group[0]]] for group in scored if len(group) == 1}
    stated = _stated_positive(names, typed_positive, lone, renamed)
    positive, why = stated or _guessed_positive(names, survey, earlier_positive)
    notes.append(f"The positive class is {cited(positive)}, {why}.")
    return Classes("binary", names, index, index[positive], tuple(notes))


def _relabel_notes(layout: Layout, renamed: dict[str, str], classes: Collection[str]) -> list[str]:
    pairs = [f"{cited(old)} as {cited(new)}" for old, new in renamed.items() if new in classes]
    notes = [f"Read the class {listing(pairs, 3)} (--relabel)."] if pairs else []
    if unused := [old for old in layout.relabel_asked if old not in renamed or renamed[old] not in classes]:
        notes.append(f"No row has the class {cited_list(unused, 3)} (--relabel).")
    return notes


def _check_labels(layout: Layout, survey: Survey, respelled: dict[str, str]) -> None:
    true = dict.fromkeys(respelled.get(label, label) for label in survey.truth.mass)
    fractions = [label for label in true if labels.is_number(label) and not float(label).is_integer()]
    if len(fractions) > max(20, survey.rows / 20) and all(map(labels.is_number, true)):
        raise continuous_target(layout.truth.column, fractions)
    for found in filter(None, survey.predicted):
        said = {respelled.get(label, label) for label in found.mass}
        # With one class each, a model that is always wrong is as likely as a mismatch.
        is_opposite = len(true) == len(said) == 1 and labels.are_boolean({*true, *said})
        if said.isdisjoint(true) and not is_opposite:
            fault = "have no class in common"
        elif survey.rows >= 10 * len(true) and _are_numbered_apart(true, said):
            fault = "number the classes differently"
        elif found.column in true and layout.truth.column in said:
            raise ReportgenError(
                f"The header recurs among the rows with {cited(layout.truth.column)} and {cited(found.column)} "
                "swapped, as when files are pasted together. Pass the files themselves, which are matched by name."
            )
        else:
            continue
        is_raw = looks_like_raw_answers(found.column, true, found.mass)
        is_sets = labels.looks_multilabel(layout.truth.column, {*true, *said})
        raise ReportgenError(
            f"The truth and the predictions {fault}: {cited(layout.truth.column)} holds "
            f"{cited_list(labels.ordered(true))}, and {cited(found.column)} holds "
            f"{cited_list(labels.ordered(said))}. {_way_out(true, said)}, or name other columns with --label "
            f"and --prediction.{MULTILABEL_HINT if is_sets else HINT if is_raw else ''}"
        )


def _way_out(true: Collection[str], said: Collection[str]) -> str:
    """Codes are usually given to classes in sorted order, but only the user knows."""
    if not set(true).isdisjoint(said):
        return "Write both the same way"
    codes, words = sorted((labels.ordered(said), labels.ordered(true)), key=lambda side: not labels.is_number(side[0]))
    if len(codes) != len(words) or len(codes) > 10:
        return "Say which are the same with --relabel FROM=TO"
    return f"If they match in that order, add {pasted('--relabel', *map('='.join, zip(codes, words, strict=True)))}"


def _are_numbered_apart(true: Collection[str], said: Collection[str]) -> bool:
    """One counts from 0 and the other from 1; or only one has leading zeros, or −1 and 1 for two classes."""
    size = len(true)
    if size < 2 or len(said) != size or set(true) == set(said):
        return False
    if {label.lstrip("0") for label in true} == {label.lstrip("0") for label in said}:
        return True
    numberings = [{str(start + at) for at in range(size)} for start in (0, 1)] + [{"-1", "1"}] * (size == 2)
    return set(true) in numberings and set(said) in numberings


def _stated_positive(
    names: tuple[str, ...], typed: str | None, scored: Collection[str], renamed: dict[str, str]
) -> tuple[str, str] | None:
    if typed is not None:
        found = labels.find_class(typed, names) or renamed.get(labels.find_class(typed, renamed) or "")
        if found is None or found not in names:
            raise ReportgenError(
                f"--positive: there is no class {cited(typed)}.{did_you_mean(typed, names)} "
                f"The classes are {cited_list(names)}."
            )
        return found, "as --positive says"
    if len(scored) == 1:
        return next(iter(scored)), "which the score column names (--positive)"
    # A class that was positive by its name stays so under --relabel, unless it was merged with another.
    former = {new: old for old, new in renamed.items() if list(renamed.values()).count(new) == 1}
    for written in ([former.get(name, name) for name in names], names):
        spoken = [labels.unnumbered(name).casefold() for name in written]
        is_boolean = labels.are_boolean(spoken)
        by_name = [
            name
            for name, word in zip(names, spoken, strict=True)
            if word in ("1", "true", "yes", "positive") or (is_boolean and word in labels.POSITIVE_NAMES)
        ]
        if len(by_name) == 1:
            return by_name[0], "going by its name (--positive)"
    return None


def _guessed_positive(names: tuple[str, ...], survey: Survey, earlier: str | None) -> tuple[str, str]:
    if earlier is not None and earlier in names:
        return earlier, "as in the earlier runs (--positive)"
    first, last = (survey.truth.mass[name] for name in names)
    if abs(first - last) <= 1e-12 * last:
        return names[1], "the last of two equally common classes (--positive)"
    return names[0] if first < last else names[1], "the rarer class (--positive)"
