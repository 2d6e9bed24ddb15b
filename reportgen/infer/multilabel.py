"""The truth and the models of a table whose rows have any number of labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer import asked
from reportgen.infer.columns import Column, as_pattern, named, own_words, selected
from reportgen.infer.models import Roles, named_models, paired, spare_columns
from reportgen.infer.per_class import Output, Stem, holds_class_scores, stems, unbound, vector_scores
from reportgen.infer.record import Labels
from reportgen.infer.truth import names_an_output
from reportgen.options import ColumnOptions
from reportgen.table import names
from reportgen.table.labels import class_name, label_set, ordered, truth_value
from reportgen.table.names import cited_list

_FORMS = (
    "--multilabel reads sets in a cell ('a|b' in y_true and y_pred), paired columns (true_a with score_a or pred_a), "
    "or two files with a column per label (--join)"
)


def multilabel_roles(columns: Sequence[Column], options: ColumnOptions, known: Collection[str], where: str) -> Roles:
    columns = [column for column in columns if not names.is_row_number(column.header)]
    truth = _truth(columns, options.label, where)
    free = spare_columns(columns, [truth])
    separator = _separators(columns, truth)
    in_truth = separator(truth.first)
    in_cells = (label for cell in truth.first.spellings for label in label_set(cell, in_truth))
    labels = truth.classes or ordered([*in_cells, *known])

    def from_options(values: Sequence[str], option: str, as_scores: bool) -> list[Output]:
        outputs = []
        for request in asked.requests(values, free, option, where):
            groups = _groups(request.columns, labels, truth)
            groups = groups or [_whole_column(column, labels, as_scores) for column in request.columns]
            if len(groups) > 1 or (as_scores and not groups[0].classes):
                raise unbound(request.columns, labels, "should be one model's columns, named after")
            outputs.append(replace(groups[0], given_name=request.name, asked=True, is_score=as_scores))
        return outputs

    predictions = from_options(options.prediction, "--prediction", False)
    scores = from_options(options.score, "--score", True)
    if options.class_score:
        scores.append(asked.bound_by_hand(asked.bindings(options.class_score, free, where), labels))
    found = _groups(spare_columns(free, [*predictions, *scores]), labels, truth)
    for column in spare_columns(free, [*predictions, *scores, *found]):
        is_twin = column.folded == truth.first.folded
        if holds_class_scores(column, labels) and not _is_whole(column):
            found.append(vector_scores(column, labels))
        elif (column.has(names.PREDICTION) or is_twin) and not column.is_fractional and not column.has(names.DERIVED):
            said = {label for cell in column.spellings for label in label_set(cell, separator(column))}
            if is_twin or names.only_name_a_model(column.own) or column.vector_length or not said.isdisjoint(labels):
                found.append(_whole_column(column, labels, as_scores=False))
    found = [replace(output, is_score=_holds_scores(output)) for output in found]
    # Logits beside the probabilities of the same model are no second one.
    best = {(o.first.origin, o.own): o for o in sorted(found, key=_preference, reverse=True) if o.is_score}
    best |= {(score.first.origin, score.own): score for score in scores}
    kept = [output for output in found if not output.is_score or best[output.first.origin, output.own] is output]
    pairs = paired([*predictions, *scores], kept, ())
    if not pairs:
        raise ReportgenError(f"{where} has the labels {cited_list(labels)}, but no predictions for them. {_FORMS}.")

    def as_labels(output: Output) -> Labels:
        return Labels(output.fields, None if output.classes else separator(output.first), output.classes)

    notes = [output.note for output in (truth, *(o for pair in pairs for o in pair.outputs)) if output.note]
    in_sets = [output for output in (truth, *(pair.prediction for pair in pairs)) if output and not output.classes]
    if marks := sorted({separator(output.first) for output in in_sets} - {"|"}):
        notes.append(f"The labels in a cell are separated by {cited_list(marks)}.")
    spare = spare_columns(free, [*predictions, *scores, *found])
    return Roles(as_labels(truth), named_models(pairs, as_labels, softmax=False), spare, tuple(notes))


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
    if typed:
        typed = as_pattern(typed, main)
        chosen = selected(typed, main) or [named(typed, columns, "--label", where)]
        if "*" in typed and len(chosen) > 1:
            before, after = typed.strip().split("*")[0], typed.strip().split("*")[-1]
            return _flags({class_name(c.header[len(before) : len(c.header) - len(after)]): c for c in chosen})
        return _whole_column(chosen[0], (), as_scores=False)
    pool = [column for column in main if not column.is_fractional and not names_an_output(column)]
    # A label's own name may hold a score's word, as 'true_conf' does.
    flags = [column for column in main if _is_flag(column) and not column.has(names.PREDICTION)]
    candidates = list(dict.fromkeys(pool + flags))
    for vocabulary in (names.TRUTH, names.TARGET, names.FAINT_TRUTH):
        called = [column for column in pool if column.has(vocabulary)]
        if found := _flags_around([c for c in flags if c.has(vocabulary)], candidates, vocabulary):
            return found
        called = [column for column in called if not own_words(column.header, names.FAINT_TRUTH)] or called
        if len(called) == 1 and not _is_flag(called[0]):
            return _whole_column(called[0], (), as_scores=False)
    # Columns under the labels' own names, which the predictions' names repeat.
    bare = {class_name(column.header): column for column in pool if _is_flag(column)}
    outputs = [column for column in columns if column.origin or column.is_fractional or names_an_output(column)]
    repeated = next(iter(stems(outputs, bare).values()), {})
    if len(repeated) > 1:
        others = [column.name for name, column in bare.items() if name not in repeated]
        note = f"Not taken for labels, as nothing predicts them: {cited_list(others, 3)} (--label)." if others else None
        return replace(_flags({name: bare[name] for name in repeated}), note=note)
    twins = {column.folded for column in columns if column.origin}
    mentioned = [c for c in pool if c.folded in twins] or [c for c in pool if not names.is_some_id(c.header)]
    if len(mentioned) == 1:
        return Output.lone(mentioned[0])
    raise ReportgenError(f"Which columns of {where} hold the true labels? {_FORMS}. Name them as in --label 'true_*'.")


def _flags(bound: dict[str, Column]) -> Output:
    return Output.of(Stem(None, "", ""), bound, is_score=False)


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
    return _flags({name: column for column in columns if (name := stem.inside(column))})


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
        usable = spare_columns(usable, groups[-1:])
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
