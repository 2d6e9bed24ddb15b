"""The truth and the models of a table with one class in each row."""

from collections.abc import Collection, Sequence

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer import asked
from reportgen.infer.claims import claims
from reportgen.infer.columns import Column
from reportgen.infer.models import Roles, named_models, paired, spare_columns
from reportgen.infer.outputs import chosen
from reportgen.infer.per_class import CLEARLY, Output, leaning, stems, with_opposite
from reportgen.infer.questions import NoPredictions, pasted, question
from reportgen.infer.record import Labels
from reportgen.infer.truth import truth_column
from reportgen.infer.unnamed import by_values, siblings, with_predicted_class
from reportgen.options import ColumnOptions
from reportgen.table import names
from reportgen.table.labels import POSITIVE_NAMES, are_boolean, respelling
from reportgen.table.names import cited, cited_list

_SURELY_OUTPUT = names.PREDICTION | names.LOGIT | (names.PROBABILITY - names.FAINT_SCORE) | {"resps"}


def single_label_roles(columns: Sequence[Column], options: ColumnOptions, known: Collection[str], where: str) -> Roles:
    """`known` are true classes that the sample may have missed."""
    wanted_predictions = asked.requests(options.prediction, columns, "--prediction", where)
    wanted_scores = asked.requests(options.score, columns, "--score", where)
    bound = asked.bindings(options.class_score, columns, where)
    wanted = [column for request in (*wanted_predictions, *wanted_scores) for column in request.columns]
    # The main file's column of a header that a joined file repeats may still be the truth.
    repeated = {column.header for column in wanted if column.origin}
    wanted = [column for column in wanted if column.origin or column.header not in repeated]
    truth = truth_column(columns, options.label, [*wanted, *(column for _, column, _ in bound)], where)

    named = [asked.asked_prediction(r) for r in asked.without_truth(wanted_predictions, truth, "--prediction")]
    wanted_scores = asked.without_truth(wanted_scores, truth, "--score")
    others = [column for column in columns if column is not truth]
    classes = _classes(truth, [output.first for output in named], others, known)
    named += [asked.asked_score(request, truth, classes, columns) for request in wanted_scores]
    named += [asked.bound_by_hand(bound, classes)] if bound else []

    # Even beside options, the other outputs tell whose the predictions are and what not to scan.
    free = spare_columns(others, named)
    found = chosen(claims(free, truth, classes, named), named, truth, free)
    taken, passed = found.taken, found.passed
    if not named:
        unclaimed = spare_columns(free, [*taken, *passed, *found.restated])
        unclaimed = [column for column in unclaimed if not (column.role or names.is_bookkeeping(column.header))]
        for origin in _files_without_a_model(columns, taken, truth):
            taken += by_values([column for column in unclaimed if column.origin == origin], truth, classes)
        taken = with_predicted_class(taken, unclaimed, truth)
        more, similar = siblings(taken, spare_columns(unclaimed, taken), truth)
        taken, passed = taken + more, passed + similar
    pairs = paired(named, taken, truth.words)
    used = [output for pair in pairs for output in pair.outputs]
    idle = [origin for origin in _files_without_a_model(columns, used, truth) if origin]
    if not pairs:
        raise _no_models(columns, truth, idle, where)
    if len(used) == 1 and not (named or options.lower_is_positive or options.positive):
        _check_direction(used[0], truth)
    for pair in pairs:
        if pair.score and pair.prediction and pair.score.first.vector_length and not options.class_score:
            _check_vector_order(pair.score, pair.prediction.first)
    spare = spare_columns(others, [*named, *taken, *found.restated])
    notes = [output.note for output in used if output.note]
    if not any(output.is_score for output in named):
        notes += _passed_over(passed, spare, len(classes))
    if idle:
        notes.append(f"No column of {cited_list(idle)} was taken for a model (--prediction, --score).")
    models = named_models(pairs, lambda output: Labels(output.fields), softmax=True)
    return Roles(Labels((truth.field,)), models, spare, tuple(notes))


def _passed_over(passed: Sequence[Output], spare: Sequence[Column], classes: int) -> list[str]:
    """Rule 6. With no features in sight, any column of probabilities may be a model."""
    scores = [output.selector for output in passed if output.is_score]
    if classes == 2 and all(c.is_probability or c.name in scores or not c.is_numeric for c in spare[:200]):
        scores += [column.name for column in spare[:200] if column.is_probability and not column.role]
    found = {"score": scores, "prediction": [output.selector for output in passed if not output.is_score]}
    return [
        f"Not taken for a model's {role}: {cited_list(dict.fromkeys(columns), 3)} (--{role})."
        for role, columns in found.items()
        if columns
    ]


def _files_without_a_model(columns: Sequence[Column], outputs: Sequence[Output], truth: Column) -> list[str | None]:
    """Of several files, the one with the truth need not bring one."""
    origins = dict.fromkeys(column.origin for column in columns)
    served = {output.first.origin for output in outputs} | ({truth.origin} if len(origins) > 1 else set())
    return [origin for origin in origins if origin not in served]


def _classes(truth: Column, named: Sequence[Column], others: Sequence[Column], known: Collection[str]) -> set[str]:
    """The classes as the score columns spell them: before --relabel, or after."""
    called = [c for c in others[:2000] if c.role == "prediction" or (not c.role and names.is_prediction(c.header))]
    usual = [column for column in called if column.role or names.only_name_a_model(set(column.own) - set(truth.own))]
    said = named or [c for c in usual or called if not c.is_fractional and len(c.counts) <= 2 * len(truth.counts) + 1]
    said = [column for column in said if column.shares_classes(truth)]
    true = {*truth.counts, *known}
    respelled = respelling(true, [column.counts for column in said])
    classes = with_opposite({respelled.get(c, c) for labels in (true, *(c.counts for c in said)) for c in labels})
    if not truth.relabel:
        return classes
    written = [with_opposite(column.spellings) | (classes - column.counts.keys()) for column in (truth, *said)]
    coverage = [max(map(len, stems(others, each).values()), default=0) / len(each) for each in (*written, classes)]
    return (*written, classes)[coverage.index(max(coverage))]


def _check_direction(score: Output, truth: Column) -> None:
    """'p_good' falls as 'bad' rises. A score that names no other outcome is the model's fault, which is reported."""
    column, events = score.first, [label for label in truth.counts if label.casefold() in POSITIVE_NAMES]
    is_lone = len(score.fields) == 1 and not score.classes and column.is_probability and not column.role
    if not (is_lone and truth.own and are_boolean(truth.counts) and events):
        return
    is_foreign = {word[:5] for word in column.own}.isdisjoint(word[:5] for word in truth.own)
    if is_foreign and not names.only_name_a_model(column.own) and leaning(column, truth, events[0]) < -CLEARLY:
        raise question(
            f"{cited(column.name)} is lower where {cited(truth.name)} is {cited(events[0])}.",
            [
                ("--lower-is-positive", "if it is the probability of the other class"),
                (pasted("--score", column.name), "if the model is wrong"),
            ],
        )


def _check_vector_order(score: Output, prediction: Column) -> None:
    """A vector is bound by position, so the predictions must bear the order out."""
    classes = [prediction.relabel.get(name, name) for name in score.classes]
    if score.first.keys or score.fields != score.first.elements() or not set(classes) >= prediction.counts.keys():
        return
    largest = np.array(classes, object)[np.nan_to_num(score.matrix).argmax(axis=1)]
    # A threshold moves only the doubtful rows, so the surest tenth is judged.
    surety = np.nan_to_num(score.matrix).max(axis=1)
    surest = surety >= np.quantile(surety, 0.9)
    judged = surest & prediction.labels.lookup(prediction.counts.__contains__, bool)
    if np.count_nonzero(judged & (largest != prediction.labels.lookup(str, object))) > 0.2 * judged.sum():
        raise ReportgenError(
            f"Taken in the order {cited_list(score.classes)}, the scores in {cited(score.first.name)} contradict "
            f"{cited(prediction.name)}. Bind each to its class, as in --class-score 'CLASS={score.fields[0].name}'."
        )


def _no_models(columns: Sequence[Column], truth: Column, idle_files: Sequence[str], where: str) -> ReportgenError:
    """`NoPredictions` has models fitted, which makes no sense on what are another model's results."""
    if joined := [column.name for column in columns if column.origin in idle_files]:
        return ReportgenError(
            f"No joined column looks like predictions or scores among {cited_list(joined, 8)}. "
            "Name one with --prediction or --score."
        )
    if 1 < len(truth.counts) == truth.filled and truth.counts.keys() <= {column.header for column in columns}:
        return ReportgenError(
            f"{where} seems to be a confusion matrix. Write a row for each of its cells, with the columns y_true, "
            "y_pred and n, and use --count n."
        )
    others = [column for column in columns if column is not truth]
    for column in others:
        is_called = column.has(_SURELY_OUTPUT) or names.is_runner_up(column.header)
        if is_called and any(cell.startswith(("[", "{")) for cell in column.counts):
            return ReportgenError(
                f"Cannot read {cited(column.name)}, with cells such as {cited_list(list(column.counts)[:1])}. Write "
                "a column of predicted classes, or a score for every class. To fit models instead, use --model."
            )
    advice = f" among {cited_list([column.name for column in others], 8)}. Name one with --prediction or --score."
    return NoPredictions(
        f"{where} has true classes in {cited(truth.name)}, but no column looks like predictions or scores"
        + (advice if others else ".")
    )
