"""The columns that --prediction, --score and --class-score name."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.infer.binding import unbound, vector_scores
from reportgen.infer.class_scores import class_groups, named_class, stems
from reportgen.infer.columns import Column, as_pattern, named, selected
from reportgen.infer.output import Output
from reportgen.infer.reading import Field
from reportgen.table import names
from reportgen.table.cells import cell_text
from reportgen.table.labels import class_name, find_class, ordered
from reportgen.table.names import cited, cited_list


@dataclass(frozen=True)
class Selection:
    """One model's columns."""

    name: str | None
    columns: list[Column]


def selections(values: Sequence[str], columns: Sequence[Column], option: str, where: str) -> list[Selection]:
    """Reads '[NAME=]COL'. A header that several joined files have gives a model for each."""
    found = []
    for value in values:
        name, typed = None, value
        if "=" in value and not selected(value, columns):
            name, typed = (piece.strip() for piece in value.split("=", 1))
        typed = as_pattern(typed, columns)
        chosen = selected(typed, columns) or [named(typed, columns, option, where)]
        if "*" not in typed and len({column.origin for column in chosen}) < len(chosen):
            chosen = [named(typed, columns, option, where)]
        for origin in dict.fromkeys(column.origin for column in chosen):
            found.append(Selection(name or None, [column for column in chosen if column.origin == origin]))
    return found


def without_truth(asked: Sequence[Selection], truth: Column, option: str) -> list[Selection]:
    """The truth's header may be a prediction's in a joined file, and a pattern may catch it by the way."""
    rest = [replace(selection, columns=[c for c in selection.columns if c is not truth]) for selection in asked]
    kept = [selection for selection in rest if selection.columns]
    if len(kept) < len(rest) and all(selection.columns[0].header != truth.header for selection in kept):
        raise ReportgenError(f"{option}: {cited(truth.name)} is the column of true classes. Name another, or --label.")
    return kept


def asked_prediction(selection: Selection) -> Output:
    column, *others = selection.columns
    if others:
        raise ReportgenError(
            f"--prediction takes one column per model, but {cited_list(c.name for c in selection.columns)} all match. "
            "Repeat the option for each."
        )
    if column.is_continuous:
        raise ReportgenError(
            f"--prediction: {cited(column.name)} holds numbers such as {column.finite[0]:g}, not classes. "
            "If they are scores, use --score."
        )
    return replace(Output.lone(column), given_name=selection.name, asked=True)


def asked_scores(
    selected: Sequence[Selection], by_hand: Output | None, score: Callable[[Selection], Output]
) -> list[Output]:
    """A --score whose columns --class-score binds is that model, and gives it its name and its place."""
    if by_hand is None:
        return list(map(score, selected))
    same = [each for each in selected if set(each.columns) <= set(by_hand.columns)][:1]
    found = [replace(by_hand, given_name=each.name) if each in same else score(each) for each in selected]
    return found if same else [*found, by_hand]


def asked_score(truth: Column, classes: Collection[str], everything: Sequence[Column], selection: Selection) -> Output:
    columns = selection.columns
    if len(columns) > 1:
        groups = class_groups(columns, classes, truth, asked=True)
        if not groups:
            raise unbound(columns, classes, "match the pattern", truth)
        if len(groups) > 1:
            raise ReportgenError(
                f"--score: the pattern takes the columns of {len(groups)} models, "
                f"{cited_list([group.title for group in groups])}. Give a narrower pattern for each."
            )
        output = groups[0]
    elif columns[0].vector_length:
        output = vector_scores(columns[0], classes)
    elif columns[0].filled and not len(columns[0].finite):
        raise ReportgenError(
            f"--score: {cited(columns[0].name)} holds {cited_list(list(columns[0].counts)[:3])}, not numbers. "
            "If they are classes, use --prediction."
        )
    else:
        output = Output.lone(columns[0], _class_of_lone(selection, truth, classes, everything), is_score=True)
    return replace(output, given_name=selection.name, asked=True)


def _class_of_lone(
    selection: Selection, truth: Column, classes: Collection[str], everything: Sequence[Column]
) -> str | None:
    (column,) = selection.columns
    # Beside its complement, 'p0' is surely a class's score; beside 'score_2', 'score_1' is a model's.
    if not stems([column], classes):
        return named_class(column, classes, [], truth)
    siblings = [other for other in everything if other is not truth]
    with suppress(ReportgenError):  # the option has settled what the other names leave open
        if any(column in group.columns for group in class_groups(siblings, classes, truth)):
            siblings = []
    found = named_class(column, classes, siblings, truth)
    # In 'a=score_a' the letter names the model.
    return None if selection.name and find_class(selection.name, classes) == found else found


def bindings(values: Sequence[str], columns: Sequence[Column], where: str) -> list[tuple[str, Column, Field]]:
    """Reads 'CLASS=COL', where both may contain '=' and COL may be a vector's element: 'probability[0]'."""
    found = []
    for value in values:
        cuts = [match.start() for match in re.finditer("=", value) if match.start()]
        if not cuts:
            raise ReportgenError(f"--class-score takes CLASS=COL, such as cat=prob_0, not {cited(value)}.")
        known = [column.name for column in columns]
        cut = next((cut for cut in cuts if names.matching(value[cut + 1 :], known)), cuts[0])
        label, typed = value[:cut], value[cut + 1 :]
        element = re.fullmatch(r"(.+)\[([0-9]+)\]", typed) if typed not in known else None
        column = named(element[1] if element else typed, columns, "--class-score", where)
        if element and int(element[2]) >= column.vector_length:
            raise ReportgenError(f"--class-score: the cells of {cited(column.name)} have no element {element[2]}.")
        found.append((label, column, column.elements()[int(element[2])] if element else column.field))
    return found


def bound_by_hand(bound: Sequence[tuple[str, Column, Field]], classes: Collection[str]) -> Output:
    typed, columns, fields = zip(*bound, strict=True)
    labels = tuple(find_class(label, classes) or class_name(cell_text(label)) for label in typed)
    if len(set(labels)) < len(labels) or len(set(fields)) < len(fields):
        raise ReportgenError("--class-score binds one model's columns: each class and each column may occur once.")
    strangers = [label for label in labels if label not in classes]
    if strangers and set(classes) - set(labels) and len(classes) > 1:
        raise ReportgenError(
            f"--class-score: there is no class {cited(strangers[0])}.{did_you_mean(strangers[0], classes)} "
            f"The classes are {cited_list(ordered(classes))}."
        )
    return Output(
        columns[0].header if len(set(columns)) == 1 else "", columns, fields, labels, asked=True, is_bound_by_hand=True
    )
