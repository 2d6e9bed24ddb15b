"""The truth and the models of a table with one class in each row."""

from collections.abc import Sequence
from functools import partial

from reportgen.errors import ReportgenError
from reportgen.infer import asked
from reportgen.infer.binding import check_order
from reportgen.infer.choosing import Chosen, chosen
from reportgen.infer.claims import claims
from reportgen.infer.class_scores import stems
from reportgen.infer.columns import Column, sums_to_one
from reportgen.infer.evidence import z_score
from reportgen.infer.models import Pair, Roles, named_models, paired
from reportgen.infer.output import without
from reportgen.infer.questions import FIT, NoPredictions, pasted, question
from reportgen.infer.reading import Labels
from reportgen.infer.request import Request
from reportgen.infer.truth import truth_column, with_one_class
from reportgen.infer.unlabelled import stand_in_truth, with_opposite
from reportgen.table import names
from reportgen.table.labels import respelling, truth_value
from reportgen.table.names import cited, cited_list

_SURELY_OUTPUT = names.PREDICTION | names.LOGIT | (names.PROBABILITY - names.FAINT_SCORE) | {"resps"}
_CLEARLY = 3.5  # standard errors


def single_label_roles(columns: Sequence[Column], request: Request, where: str) -> Roles:
    options = request.columns
    predictions = asked.selections(options.prediction, columns, "--prediction", where)
    scores = asked.selections(options.score, columns, "--score", where)
    bound = asked.bindings(options.class_score, columns, where)
    truth, others = _truth(columns, [*predictions, *scores], [column for _, column, _ in bound], request, where)

    named = [asked.asked_prediction(each) for each in asked.without_truth(predictions, truth, "--prediction")]
    classes = _classes(truth, [output.first for output in named], others)
    by_hand = asked.bound_by_hand(bound, classes) if bound else None
    scores = asked.without_truth(scores, truth, "--score")
    named += asked.asked_scores(scores, by_hand, partial(asked.asked_score, truth, classes, columns))

    # Even beside options, the other outputs tell whose the predictions are and what not to scan.
    free = without(others, named)
    found = chosen(claims(free, truth, classes, named), named, truth, free, request.is_job)
    pairs = paired(named, [] if named and request.scales else found.taken, truth.words)
    idle = _files_without_a_model(columns, pairs, truth)
    if not pairs:
        raise _no_models(others, truth, idle, where)
    _check_bindings(pairs, truth, request)
    return Roles(
        None if options.no_labels else Labels((truth.field,), truth.name),
        named_models(pairs, lambda output: Labels(output.fields, output.selector), softmax=True),
        without(free, [*found.taken, *found.restated]),
        [truth, *(pair.prediction.first for pair in pairs if pair.prediction)],
        _notes(pairs, found, idle),
    )


def _truth(
    columns: Sequence[Column],
    selections: Sequence[asked.Selection],
    bound: Sequence[Column],
    request: Request,
    where: str,
) -> tuple[Column, list[Column]]:
    """Also the other columns."""
    wanted = [column for each in selections for column in each.columns]
    # The main file's column of a header that a joined file repeats may still be the truth.
    repeated = {column.header for column in wanted if column.origin}
    wanted = [*(column for column in wanted if column.origin or column.header not in repeated), *bound]
    if request.columns.no_labels:
        return stand_in_truth(columns, wanted, request)
    truth = truth_column(columns, request.columns.label, wanted, where)
    return with_one_class(truth) if truth.may_hold_records else truth, [c for c in columns if c is not truth]


def _notes(pairs: Sequence[Pair], found: Chosen, idle_files: Sequence[str]) -> tuple[str, ...]:
    used = [output for pair in pairs for output in pair.outputs]
    notes = [output.note for output in used if output.note]
    for role, is_score in () if any(o.asked and o.is_score for o in used) else (("score", True), ("prediction", False)):
        if passed := [output.selector for output in found.passed if output.is_score == is_score]:
            notes.append(f"Not taken for a model's {role}: {cited_list(passed, 3)} (--{role}).")
    if idle_files:
        notes.append(f"No column of {cited_list(idle_files)} was taken for a model (--prediction, --score).")
    return tuple(notes)


def _files_without_a_model(columns: Sequence[Column], pairs: Sequence[Pair], truth: Column) -> list[str]:
    """The file with the truth need not bring one."""
    served = {truth.origin, *(output.first.origin for pair in pairs for output in pair.outputs)}
    return list(dict.fromkeys(column.origin for column in columns if column.origin and column.origin not in served))


def _predictions(truth: Column, others: Sequence[Column]) -> list[Column]:
    called = [c for c in others[:2000] if c.role == "prediction" or (not c.role and names.is_prediction(c.header))]
    usual = [column for column in called if column.role or names.only_name_a_model(set(column.own) - set(truth.own))]
    return [c for c in usual or called if not c.is_fractional and len(c.counts) <= 2 * len(truth.counts) + 1]


def _classes(truth: Column, named: Sequence[Column], others: Sequence[Column]) -> set[str]:
    """The classes as the score columns spell them: before --relabel, or after."""
    said = [column for column in named or _predictions(truth, others) if column.shares_classes(truth)]
    respelled = respelling(truth.counts, [column.counts for column in said])
    classes = with_opposite({respelled.get(label, label) for column in (truth, *said) for label in column.counts})
    if not truth.relabel:
        return classes
    written = [with_opposite(column.spellings) | (classes - column.counts.keys()) for column in (truth, *said)]
    return max(*written, classes, key=lambda each: max(map(len, stems(others, each).values()), default=0) / len(each))


def _check_bindings(pairs: Sequence[Pair], truth: Column, request: Request) -> None:
    options = request.columns
    for pair in pairs:
        if pair.score and pair.score.first.vector_length and (pair.prediction or not options.no_labels):
            check_order(
                pair.score, pair.prediction.first if pair.prediction else truth, is_prediction=bool(pair.prediction)
            )
    (first, *others), is_stated = pairs[0].outputs, options.lower_is_positive or options.positive or options.no_labels
    if not (others or pairs[1:] or first.asked or is_stated or first.classes) and len(truth.counts) == 2:
        _check_direction(first.first, truth)


def _check_direction(score: Column, truth: Column) -> None:
    """'p_good' falls as 'bad' rises. A score that names no other outcome is the model's fault, which is reported."""
    if score.role or not (score.is_probability and truth.own) or names.only_name_a_model(score.own):
        return
    event = min(truth.counts, key=lambda label: (not truth_value(label), truth.counts[label]))
    if names.roots(score.own).isdisjoint(names.roots(truth.own)) and z_score(score, truth, event) < -_CLEARLY:
        raise question(
            f"{cited(score.name)} is lower where {cited(truth.name)} is {cited(event)}.",
            [
                ("--lower-is-positive", "if it is the probability of the other class"),
                (pasted("--score", score.name), "if the model is wrong"),
            ],
        )


def _no_models(others: Sequence[Column], truth: Column, idle_files: Sequence[str], where: str) -> ReportgenError:
    """`NoPredictions` has models fitted, which makes no sense on what are another model's results."""
    if joined := [column.name for column in others if column.origin in idle_files]:
        return ReportgenError(
            f"No joined column looks like predictions or scores among {cited_list(joined, 8)}. "
            "Name one with --prediction or --score."
        )
    if 1 < len(truth.counts) == truth.filled and truth.counts.keys() <= {column.header for column in others}:
        return ReportgenError(
            f"{where} seems to be a confusion matrix. Write a row for each of its cells, with the columns y_true, "
            "y_pred and n, and use --count n."
        )
    if doubt := next(filter(None, (_unread_output(column, truth) for column in others[:2000])), None):
        return doubt
    among = f" among {cited_list([column.name for column in others], 8)}. Name one with --prediction or --score"
    return NoPredictions(f"No column of {where} looks like predictions or scores{among if others else ''}.")


def _unread_output(column: Column, truth: Column) -> ReportgenError | None:
    """The question about a column that no rule could read as this truth's output, and that is no evident feature."""
    name = cited(column.name)
    if column.may_hold_records and column.vector_length >= len(truth.counts) > 1 and sums_to_one(column.matrix):
        return question(
            f"{name} holds a probability for each class.", [(pasted("--score", column.name), "to judge it"), FIT]
        )
    if column.may_hold_records and (column.has(_SURELY_OUTPUT) or names.is_runner_up(column.header)):
        doubt = f"Cannot read {name}, with cells such as {cited_list(list(column.counts)[:1])}."
        return question(f"{doubt} Write a column of predicted classes, or a score for every class.", [FIT])
    if column.has(names.PREDICTION) and not column.is_numeric and 1 < len(column.counts) <= column.filled / 2:
        said, true = (cited_list(list(each.counts), 3) for each in (column, truth))
        doubt = f"{name} is named like predictions, but holds {said}, and {cited(truth.name)} holds {true}."
        return question(f"{doubt} To judge it, name it with --prediction, and match the classes with --relabel.", [FIT])
    return None
