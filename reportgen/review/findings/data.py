"""Findings about the rows and their labels, whatever the model."""

import re
import unicodedata

from reportgen.result.document import Result
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import named
from reportgen.wording import count, counted, listing, percent, quoted

_IMBALANCE = 3
_FEW_ROWS, _VERY_FEW_ROWS = 30, 10
_MANY_DROPPED = 0.01


def occurring(result: Result) -> list[str]:
    """The classes in the truth, smallest first."""
    balance = result.class_balance
    return sorted((name for name in balance if balance[name].support), key=lambda name: balance[name].support)


def has_one_class(result: Result) -> bool:
    return result.task != "multilabel" and len(occurring(result)) == 1


@check("one-class", "data")
def one_class(result: Result) -> Outcome:
    if not has_one_class(result):
        return None
    rows, only = counted(result.input.rows, "row"), named(result, occurring(result)[0])
    message = f"All {rows} are {only}, so nothing shows whether the model tells classes apart."
    advice = "Evaluate on data that holds every class, and check any filter that made this file."
    return [Raised("critical", "Only one class occurs", message, advice)]


@check(
    "class-absent", "data", "Every class that the model knows occurs in the data.", ("one-class", "lookalike-labels")
)
def class_absent(result: Result) -> Outcome:
    absent = [named(result, name) for name, share in result.class_balance.items() if not share.support]
    if not absent:
        return []
    return [
        Raised(
            "warning",
            f"{counted(len(absent), 'class has', 'classes have')} no rows",
            f"The truth never holds {listing(absent, 3)}. Recall is undefined there, and macro means leave that out.",
            "Add rows for every class, or check that the truth and the predictions spell it alike.",
        )
    ]


@check("duplicate-ids", "data")
def duplicate_ids(result: Result) -> Outcome:
    if not (found := result.input.duplicates):
        return None
    return [
        Raised(
            "warning",
            "Rows recur, so the intervals are too narrow",
            f"{quoted(found.column)} has {counted(found.ids, 'distinct value')} and {counted(found.rows, 'repeat')}, "
            f"such as {listing([quoted(each) for each in found.examples[:3]])}. Each repeat counts as a new row.",
            "Keep one row per case: one resample and one tuning setting.",
        )
    ]


@check("lookalike-labels", "data", "No two class names differ only in case or punctuation.")
def lookalike_labels(result: Result) -> Outcome:
    spellings: dict[str, list[str]] = {}
    for name in result.classes:
        letters = "".join(each for each in name.casefold() if unicodedata.category(each)[0] not in "PZ")
        # A sign or a decimal point makes another number, not another spelling.
        if letters and not re.fullmatch(r"[-+]?\d*[.,]?\d+", name):
            spellings.setdefault(letters, []).append(named(result, name))
    alike = [" / ".join(names[:4]) for names in spellings.values() if len(names) > 1]
    if not alike:
        return []
    return [
        Raised(
            "warning",
            "Some labels look like one class spelt two ways",
            f"{listing(alike, 2)} differ only in case or punctuation, and are counted as separate classes.",
            "If they mean the same, unify them in the data; until then they count as errors.",
        )
    ]


@check("missing-like-labels", "data")
def missing_like_labels(result: Result) -> Outcome:
    if not (names := result.input.missing_like_classes):
        return None
    rows = sum(result.class_balance[name].rows for name in names if name in result.class_balance)
    return [
        Raised(
            "warning",
            "Labels that may mean “missing” count as classes",
            f"{listing([named(result, name) for name in names])}, the truth of {counted(rows, 'row')}, "
            f"{'is' if len(names) == 1 else 'are'} evaluated like any other class.",
            "If those rows have no label, leave their cells empty.",
        )
    ]


@check("looks-multilabel", "data")
def looks_multilabel(result: Result) -> Outcome:
    if not (evidence := result.input.looks_multilabel):
        return None
    message = f"{evidence.rstrip('.')}, and each combination was counted as a class of its own."
    return [Raised("warning", "Rows may have several labels", message, "If they do, add --multilabel.")]


@check("rows-dropped", "data", "No row was left out.")
def rows_dropped(result: Result) -> Outcome:
    dropped = result.input.rows_dropped
    if not dropped:
        return []
    share = dropped / (dropped + result.input.rows)
    reasons = [f"{count(each.rows)} {each.reason}" for each in result.input.dropped]
    return [
        Raised(
            "warning" if share >= _MANY_DROPPED else "note",
            f"{counted(dropped, 'row was', 'rows were')} left out",
            f"That is {percent(share)} of the input: {listing(reasons, 3)}.",
            "Check that they are not the hard cases, which would flatter every figure.",
        )
    ]


@check("few-examples", "classes", f"Every class has at least {_FEW_ROWS} rows.", ("one-class",))
def few_examples(result: Result) -> Outcome:
    rows = {name: result.class_balance[name].rows for name in occurring(result)}
    small = sorted((name for name in rows if rows[name] < _FEW_ROWS), key=rows.__getitem__)
    if not small:
        return []
    recall = result.model().per_class[small[0]].recall
    others = f"{count(len(small))} of {counted(len(rows), 'class', 'classes')} have under {_FEW_ROWS} rows. "
    return [
        Raised(
            "warning" if rows[small[0]] < _VERY_FEW_ROWS else "note",
            "Too few rows to trust " + ("some classes’ figures" if len(small) > 1 else "one class’s figures"),
            f"{others if len(small) > 1 else ''}{named(result, small[0])} has {counted(rows[small[0]], 'row')}, so its "
            f"recall could be anything from {percent(recall.low)} to {percent(recall.high)}.",
            "Go by the intervals, and collect more rows of the small classes.",
        )
    ]


@check("class-imbalance", "data", "The classes are of comparable size.")
def class_imbalance(result: Result) -> Outcome:
    names, balance = occurring(result), result.class_balance
    if result.task == "multilabel":
        skewed = [name for name in names if abs(balance[name].share - 0.5) >= 0.5 - 1 / (_IMBALANCE + 1)]
        message = (
            f"{count(len(skewed))} of {counted(len(balance), 'label')} are on at most a quarter of the rows, or on "
            f"nearly all: {listing([f'{named(result, name)} {percent(balance[name].share)}' for name in skewed], 2)}."
        )
        advice = "Hamming loss and exact match reward silence here; go by each label’s precision and recall."
        return [Raised("note", "The labels are imbalanced", message, advice)] if skewed else []
    if len(names) < 2:
        return None
    smallest, largest = balance[names[0]], balance[names[-1]]
    if largest.support < _IMBALANCE * smallest.support:
        return []
    better = "precision and recall" if result.task == "binary" else "balanced accuracy and macro F1"
    return [
        Raised(
            "note",
            "The classes are imbalanced",
            f"{named(result, names[-1])} is {percent(largest.share)} of the data and {named(result, names[0])} "
            f"{percent(smallest.share)}, so accuracy mostly reflects the larger.",
            f"Go by {better}.",
        )
    ]
