"""Findings about the rows and their labels, whatever the model."""

import re
import unicodedata
from collections import Counter

from reportgen.result.document import Document, Result
from reportgen.review import levels
from reportgen.review.findings.check import Outcome, Raised, check
from reportgen.review.phrases import any_of, metric_name, named
from reportgen.review.standing import concern, has_costs, has_one_class, is_imbalanced, occurring
from reportgen.wording import class_nouns, count, counted, listing, percent, quoted, requoted


@check("one-class", "data")
def one_class(result: Result) -> Outcome:
    if not has_one_class(result):
        return []
    only = named(result, occurring(result)[0])
    message = f"Every row is {only}, so nothing shows whether the model tells classes apart."
    advice = "Evaluate on data that holds every class, and check any filter that made this file."
    return [Raised("critical", "Only one class occurs", message, advice)]


@check(
    "class-absent",
    "data",
    "Every class that the model knows occurs in the data.",
    ("one-class", "lookalike-labels"),
)
def class_absent(result: Result) -> Outcome:
    placeholder = result.input.no_answer_class
    absent = [name for name, share in result.class_balance.items() if not share.support and name != placeholder]
    if not absent:
        return []
    kind, kinds = class_nouns(result.task)
    return [
        Raised(
            "warning",
            f"{counted(len(absent), kind, kinds)} {'have' if absent[1:] else 'has'} no rows",
            f"The truth never holds {any_of(result, absent)}. Recall is undefined there, and left out of macro means.",
            f"Add rows for every {kind}, or check that the truth and the predictions spell it alike.",
        )
    ]


@check("duplicate-ids", "data", needs="a column of ids (--id)", needs_labels=False)
def duplicate_ids(result: Document) -> Outcome:
    columns, found = result.input.columns, result.input.duplicates
    if not (found or result.dataset or "id" in columns):
        return None
    message = requoted(concern(result, "recurring-rows") or "")
    advice = "Keep one row per case, or allow for wider intervals."
    if not message and found:
        if found.restarts:
            message = f"{quoted(found.column)} numbers the rows of each part anew, so they count as different examples."
            return [Raised("note", "Ids recur", message, "If they are the same examples, name the id with --cluster.")]
        message = (
            f"{quoted(found.column)} has {counted(found.ids, 'distinct value')} and {counted(found.rows, 'repeat')}. "
            "Each repeat counts as a new row in the figures."
        )
        advice = "Keep one row per case. If the file holds several resamples or tuning settings, filter it to one."
        # Without labels, or in a cluster that was named, repeats narrow no interval. Many of them show a broken export.
        is_expected = "cluster" in result.provenance.options and columns.get("cluster") == (found.column,)
        is_harmless = is_expected or not isinstance(result, Result)
        if found.rows < found.ids * (levels.MANY_REPEATS if is_harmless else levels.FEW_REPEATS):
            return [Raised("note", "A few rows recur", message, "If they are copies by mistake, keep one of each.")]
    if "cluster" not in columns:
        return [Raised("warning", "Rows recur, so the intervals are too narrow", message, advice)] if message else []
    # Repeats, and folds that hold them, recur by design.
    if not message or "repeat" in columns or ("fold" in columns and found and found.rows >= found.ids / 2):
        return []
    message += f" The intervals allow for rows that share a value of {quoted(columns['cluster'][0])}."
    return [Raised("warning", "Rows recur", message, "If the repeats are copies by mistake, keep one row per case.")]


@check("few-clusters", "data", "There are enough clusters for the intervals to hold.", needs="clusters")
def few_clusters(result: Result) -> Outcome:
    clusters, worth = result.input.clusters, result.input.effective_clusters
    if not clusters or worth is None:
        return None
    if worth >= levels.FEW_CLUSTERS:
        return []
    size = f"The rows come from {counted(clusters, 'cluster')}"
    if worth < 0.8 * clusters:
        which = "for the rarer class " if result.task == "binary" else ""
        size += f", so unevenly that {which}they are worth {count(round(worth))} of equal size"
    trust = "The intervals are widened for that, so only a large difference can show."
    if clusters < levels.SIMULATED_CLUSTERS:
        trust += f" They are known to hold from {levels.SIMULATED_CLUSTERS} clusters on, and are a rough guide below."
    advice = "Add clusters. More rows from the same ones help little."
    return [
        Raised(
            "warning" if clusters < levels.SIMULATED_CLUSTERS else "note", "Few clusters", f"{size}. {trust}", advice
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
        return []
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


@check("rows-dropped", "data", "No row was left out.", ("lopsided-losses",), needs_labels=False)
def rows_dropped(result: Document) -> Outcome:
    dropped = result.input.rows_dropped
    if not dropped:
        return []
    share = dropped / (dropped + (result.dataset or result.input).rows)
    reasons = [f"{count(each.rows)} {requoted(each.reason)}" for each in result.input.dropped]
    return [
        Raised(
            "warning" if share >= levels.MANY_DROPPED else "note",
            f"{counted(dropped, 'row was', 'rows were')} left out",
            f"That is {percent(share)} of the input: {listing(reasons, 3)}.",
            "Check that they are not the hard cases, which would flatter every figure.",
        )
    ]


@check("lopsided-losses", "data")
def lopsided_losses(result: Result) -> Outcome:
    """Rows that a model could not score are seldom a fair sample, least of all where they are mostly of one class."""
    source, lacking = result.input, Counter[str]()
    for each in source.dropped:
        if each.lacking:
            lacking[each.lacking] += each.rows
    losses = {
        f"rows lack an output of {named(result, name)}": (rows, source.rows) for name, rows in lacking.most_common(1)
    }
    overall = sum(source.invalid_by_class.values()) / source.rows
    for name, rows in source.invalid_by_class.items():
        if rows > 2 * overall * (kept := result.class_balance[name].rows):
            losses[f"{named(result, name)} rows were left out"] = rows, kept
    # Where each row has a cost of its own, a few may hold most of the money.
    is_priced = result.decision and (result.decision.cost_fp_column or result.decision.cost_fn_column)
    least = levels.MANY_DROPPED if is_priced else levels.LOPSIDED_LOSS
    advice = "Find out why, and give them the output that production would."
    return [
        Raised(
            "warning",
            f"{percent(share)} of the {what}",
            f"No figure counts these {count(rows)} rows. If they are the hard ones, the figures flatter the model.",
            advice,
        )
        for what, (rows, kept) in losses.items()
        if rows >= levels.VERY_FEW_ROWS and (share := rows / (rows + kept)) >= least
    ]


@check("uneven-weights", "data", "No small set of rows carries most of the weight.", needs="weights")
def uneven_weights(result: Result) -> Outcome:
    rows, effective = result.input.rows, result.input.effective_rows
    if not effective or rows < levels.UNEVEN_WEIGHTS * effective:
        return [] if effective else None
    message = f"The {count(rows)} weighted rows tell as much as {count(round(effective))} equal ones would."
    advice = "Check that the column holds sampling weights, and look for outliers in it."
    return [Raised("warning", "A few rows carry most of the weight", message, advice)]


@check("few-examples", "classes", f"Every class that occurs has at least {levels.FEW_ROWS} rows.", ("one-class",))
def few_examples(result: Result) -> Outcome:
    rows = {name: result.class_balance[name].rows for name in occurring(result)}
    small = sorted((name for name in rows if rows[name] < levels.FEW_ROWS), key=rows.__getitem__)
    if not small:
        return []
    recall = result.model().per_class[small[0]].recall
    smallest, (kind, kinds) = named(result, small[0]), class_nouns(result.task)
    how_many = f"{count(len(small))} of {count(len(rows))}"
    if len(small) == len(rows):
        how_many = "Both" if len(rows) == 2 else f"All {count(len(rows))}"
    others = f"{how_many} {kinds} have under {levels.FEW_ROWS} rows. " if small[1:] else ""
    return [
        Raised(
            "warning" if rows[small[0]] < levels.VERY_FEW_ROWS else "note",
            f"Too few rows to trust the figures {f'per {kind}' if small[1:] else f'for {smallest}'}",
            f"{others}{smallest} has {counted(rows[small[0]], 'row')}, so its {metric_name(result, 'recall')} could "
            f"be anything from {percent(recall.low)} to {percent(recall.high)}.",
            f"Go by the intervals, and collect more rows of {f'the small {kinds}' if small[1:] else 'it'}.",
        )
    ]


@check("class-imbalance", "data", "The classes are of comparable size.", needs="two classes")
def class_imbalance(result: Result) -> Outcome:
    names, balance = occurring(result), result.class_balance
    if result.task == "multilabel":
        return _imbalanced_labels(result)
    if not is_imbalanced(result):
        return [] if names[1:] else None
    smallest, largest = balance[names[0]], balance[names[-1]]
    better = (
        f"{metric_name(result, 'precision')} and {metric_name(result, 'recall')}"
        if result.task == "binary"
        else "balanced accuracy and macro F1"
    )
    if has_costs(result):
        better = "the cost"
    elif result.model().grading:
        better = "quadratic kappa and each class’s recall"
    elif names[-1] == result.positive_class:
        better = "balanced accuracy, as precision and recall describe the larger class too (--positive)"
    return [
        Raised(
            "note",
            "The classes are imbalanced",
            f"{named(result, names[-1])} is {percent(largest.share)} of the data and {named(result, names[0])} "
            f"{percent(smallest.share)}, so accuracy mostly reflects the larger.",
            f"Go by {better}.",
        )
    ]


def _imbalanced_labels(result: Result) -> Outcome:
    shares = {name: result.class_balance[name].share for name in occurring(result)}
    skewed = {name: share for name, share in shares.items() if min(share, 1 - share) <= 1 / (levels.IMBALANCE + 1)}
    sides = sorted({"rare" if share < 0.5 else "on most rows" for share in skewed.values()}, reverse=True)
    message = (
        f"{count(len(skewed))} of {counted(len(result.classes), 'label')} {'is' if len(skewed) == 1 else 'are'} "
        f"{' or '.join(sides)}: {listing([f'{named(result, name)} {percent(skewed[name])}' for name in skewed], 2)}."
    )
    advice = "Hamming loss and exact match reward silence here; go by each label’s precision and recall."
    return [Raised("note", "The labels are imbalanced", message, advice)] if skewed else []
