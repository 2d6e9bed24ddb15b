"""The truth and the models of a table whose rows have any number of labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer import asked
from reportgen.infer.binding import holds_class_scores, unbound, vector_scores
from reportgen.infer.class_scores import stems
from reportgen.infer.columns import Column, as_pattern, named, own_words, selected
from reportgen.infer.models import Roles, named_models, paired
from reportgen.infer.output import Output, Stem, without
from reportgen.infer.reading import Labels
from reportgen.infer.request import Request
from reportgen.infer.truth import names_an_output
from reportgen.options import ColumnOptions
from reportgen.table import names
from reportgen.table.labels import class_name, label_set, ordered, truth_value
from reportgen.table.names import cited_list

_FORMS = (
    "--multilabel reads sets in a cell ('a|b' in y_true and y_pred), paired columns (true_a with score_a or pred_a), "
    "or two files with a column per label (--join)"
)


def multilabel_roles(columns: Sequence[Column], request: Request, where: str) -> Roles:
    columns = [column for column in columns if not names.is_row_number(column.header)]
    truth = _truth(columns, request.columns.label, where)
    free = without(columns, [truth])
    separator = _separators(columns, truth)
    labels = truth.classes or ordered(_members(truth.first, separator))
    named = _asked(free, request.columns, labels, truth, where)
    found = _found(without(free, named), labels, truth, separator)
    # Logits beside the probabilities of the same model are no second one.
    best = {(o.first.origin, o.own): o for o in (*sorted(found, key=_preference, reverse=True), *named) if o.is_score}
    kept = [output for output in found if not output.is_score or best[output.first.origin, output.own] is output]
    pairs = paired(named, [] if request.scales else kept, ())
    if not pairs:
        raise ReportgenError(f"{where} has the labels {cited_list(labels)}, but no predictions for them. {_FORMS}.")

    def as_labels(output: Output) -> Labels:
        return Labels(
            output.fields, output.selector, None if output.classes else separator(output.first), output.classes
        )

    models, true = named_models(pairs, as_labels, softmax=False), as_labels(truth)
    notes = [output.note for output in (truth, *(o for pair in pairs for o in pair.outputs)) if output.note]
    if marks := {each.separator or "|" for each in (true, *(model.prediction for model in models)) if each} - {"|"}:
        notes.append(f"The labels in a cell are separated by {cited_list(sorted(marks))}.")
    return Roles(true, models, without(free, [*named, *found]), [truth.first], tuple(notes))


def _members(column: Column, separator: Callable[[Column], str]) -> set[str]:
    mark = separator(column)
    return {label for cell in column.spellings for label in label_set(cell, mark)}


def _asked(
    columns: Sequence[Column], options: ColumnOptions, labels: Collection[str], truth: Output, where: str
) -> list[Output]:
    def output(selection: asked.Selection, is_score: bool = True) -> Output:
        groups = _groups(selection.columns, labels, truth)
        groups = groups or [_whole_column(column, labels, is_score) for column in selection.columns]
        if len(groups) > 1 or (is_score and not groups[0].classes):
            raise unbound(selection.columns, labels, "should be one model's columns")
        return replace(groups[0], given_name=selection.name, asked=True, is_score=is_score)

    bound = asked.bindings(options.class_score, columns, where)
    by_hand = asked.bound_by_hand(bound, labels) if bound else None
    predictions = [output(each, False) for each in asked.selections(options.prediction, columns, "--prediction", where)]
    return predictions + asked.asked_scores(asked.selections(options.score, columns, "--score", where), by_hand, output)


def _found(
    columns: Sequence[Column], labels: Collection[str], truth: Output, separator: Callable[[Column], str]
) -> list[Output]:
    found = _groups(columns, labels, truth)
    for column in without(columns, found):
        is_twin = column.folded == truth.first.folded
        if holds_class_scores(column, labels) and not _is_whole(column):
            found.append(vector_scores(column, labels))
        elif (column.has(names.PREDICTION) or is_twin) and not column.is_fractional and not column.has(names.DERIVED):
            is_plain = is_twin or names.only_name_a_model(column.own) or column.vector_length
            if is_plain or not _members(column, separator).isdisjoint(labels):
                found.append(_whole_column(column, labels, as_scores=False))
    return [replace(output, is_score=_holds_scores(output)) for output in found]


def _preference(output: Output) -> tuple[bool, str]:
    return not (output.is_score and output.is_within_unit), output.title


def _is_flag(column: Column) -> bool:
    """Mostly yes and no. The other cells are reported once the column has a role."""
    if column.is_fractional:
        return False
    return sum(rows for cell, rows in column.counts.items() if truth_value(cell) is not None) > 0.7 * column.filled


def _is_whole(vector: Column) -> bool:
    values = vector.matrix[np.isfinite(vector.matrix)]
    return bool((values == np.round(values)).all())


def _is_flag_vector(column: Column) -> bool:
    """'[0, 1, 0]' marks the second label; '[0, 1]' might list two."""
    if column.vector_length < 2:
        return False
    values = column.matrix[np.isfinite(column.matrix).all(axis=1)]
    return bool(np.isin(values, (0, 1)).all() and (column.vector_length > 2 or (values.sum(axis=1) != 1).any()))


def _whole_column(column: Column, labels: Collection[str], as_scores: bool) -> Output:
    if _is_flag_vector(column) or (as_scores and column.vector_length):
        return vector_scores(column, labels)
    return Output.lone(column)


def _holds_scores(output: Output) -> bool:
    if not output.classes:
        return False
    if output.first.vector_length:
        return not _is_flag_vector(output.first)
    return names.has(output.title, names.SCORE) or any(column.is_fractional for column in output.columns)


def _truth(columns: Sequence[Column], typed: str | None, where: str) -> Output:
    main = [column for column in columns if column.origin is None]
    pool = [column for column in main if not column.is_fractional and not names_an_output(column)]
    if typed and typed.strip() != "*":
        return _named_truth(as_pattern(typed, main), main, columns, where)
    if found := (None if typed else _called_true(main, pool)) or _repeated_by_outputs(columns, pool):
        return found
    twins = {column.folded for column in columns if column.origin}
    mentioned = [c for c in pool if c.folded in twins] or [c for c in pool if not names.is_some_id(c.header)]
    if len(mentioned) == 1:
        return Output.lone(mentioned[0])
    raise ReportgenError(f"Which columns of {where} hold the true labels? {_FORMS}. Name them as in --label 'true_*'.")


def _named_truth(typed: str, main: Sequence[Column], columns: Sequence[Column], where: str) -> Output:
    chosen = selected(typed, main) or [named(typed, columns, "--label", where)]
    if "*" not in typed or len(chosen) == 1:
        return _whole_column(chosen[0], (), as_scores=False)
    stem = Stem(None, typed.strip().split("*")[0], typed.strip().split("*")[-1])
    inner = {class_name(c.header[len(stem.before) : len(c.header) - len(stem.after)]): c for c in chosen}
    return Output.of(stem, inner, is_score=False)


def _called_true(main: Sequence[Column], pool: Sequence[Column]) -> Output | None:
    # A label's own name may hold a score's word, as 'true_conf' does.
    flags = [column for column in main if _is_flag(column) and not column.has(names.PREDICTION)]
    for vocabulary in (names.TRUTH, names.TARGET, names.FAINT_TRUTH):
        if found := _flags_around(
            [c for c in flags if c.has(vocabulary)], list(dict.fromkeys([*pool, *flags])), vocabulary
        ):
            return found
        called = [column for column in pool if column.has(vocabulary)]
        called = [column for column in called if not own_words(column.header, names.FAINT_TRUTH)] or called
        if len(called) == 1 and not _is_flag(called[0]):
            return _whole_column(called[0], (), as_scores=False)
    return None


def _repeated_by_outputs(columns: Sequence[Column], pool: Sequence[Column]) -> Output | None:
    """Columns under the labels' own names, which the predictions' names repeat."""
    bare = {class_name(column.header): column for column in pool if _is_flag(column)}
    outputs = [column for column in columns if column.origin or column.is_fractional or names_an_output(column)]
    repeated = next(iter(stems(outputs, bare).values()), {})
    if len(repeated) < 2:
        return None
    others = [column.name for name, column in bare.items() if name not in repeated]
    note = f"Not taken for labels, as nothing predicts them: {cited_list(others, 3)} (--label)." if others else None
    return replace(Output.of(Stem(None, "", ""), {name: bare[name] for name in repeated}, is_score=False), note=note)


def _flags_around(flags: Sequence[Column], columns: Sequence[Column], vocabulary: frozenset[str]) -> Output | None:
    """Columns such as 'true_a' and 'true_b', or 'a_label' and 'b_label'."""
    found: Counter[Stem] = Counter()
    for column in flags:
        header = column.header
        for edge in names.word_edges(header)[1:-1]:
            for stem in (Stem(None, header[:edge], ""), Stem(None, "", header[edge:])):
                if names.has(stem.text, vocabulary) and not own_words(stem.text, names.FAINT_TRUTH):
                    found[stem] += 1
    if not found or max(found.values()) < 2:
        return None
    stem = max(found, key=lambda stem: (found[stem], len(stem.text)))
    return Output.of(stem, {name: column for column in columns if (name := stem.inside(column))}, is_score=False)


def _groups(columns: Sequence[Column], labels: Collection[str], truth: Output) -> list[Output]:
    """Sets of columns with one score or one yes/no for each label."""
    usable = [column for column in columns if column.is_numeric or _is_flag(column)]
    groups: list[Output] = []
    for stem, bound in stems(usable, labels).items():
        if len(bound) < max(min(2, len(labels)), len(labels) / 2) or not set(bound.values()) <= set(usable):
            continue
        if names.has(stem.text, names.SCORE | names.PREDICTION) and not truth.classes:
            # A label may be scored although no row has it.
            taken = set(bound.values())
            extra = {name: column for column in usable if column not in taken and (name := stem.inside(column))}
            bound = {name: column for name, column in extra.items() if own_words(name)} | bound
        elif names.has(stem.text, names.DERIVED | names.TRUTH):
            continue
        groups.append(Output.of(stem, bound))
        usable = without(usable, groups[-1:])
    return groups


def _separators(columns: Sequence[Column], truth: Output) -> Callable[[Column], str]:
    """A bar; or, where no cell has one, a semicolon, a comma or a space. A column may show that it has its own."""
    in_sets = [truth.first] if not truth.classes else []
    in_sets += [column for column in columns[:200] if column.has(names.PREDICTION) and not column.is_numeric]
    cells = {cell for column in in_sets for cell in column.counts if not re.match(r"[\[({]", cell)}
    # Labels recur in many combinations; the words of 'science fiction' do not.
    are_combined = len({word for cell in cells for word in cell.split()}) < len(cells)
    usual = next((mark for mark in "|;," + " " * are_combined if any(mark in cell for cell in cells)), "|")
    labels = {label for cell in cells for label in label_set(cell, usual)}

    def of(column: Column) -> str:
        own = cells.intersection(column.counts)
        if any(usual in cell for cell in own):
            return usual
        joins = (mark for mark in ";, " for cell in own if mark in cell and labels.issuperset(label_set(cell, mark)))
        return next(joins, usual)

    return of
