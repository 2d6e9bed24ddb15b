"""Scores that are bound to classes by name: 'prob_cat' and 'prob_dog', or 'P (late=1)' and 'P (late=0)'."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from reportgen.infer.binding import unbound
from reportgen.infer.columns import Column, own_words, side_by_side, sums_to_one
from reportgen.infer.output import Output, Stem
from reportgen.infer.questions import pasted, question
from reportgen.stats.association import rank_correlation
from reportgen.table import names
from reportgen.table.labels import are_boolean, is_number, ordered, truth_value
from reportgen.table.names import cited, cited_list

_BOOLEAN_WORDS = {False: ("0", "false", "no", "negative", "neg"), True: ("1", "true", "yes", "positive", "pos")}
_MAX_STEMS = 200  # that are tried; each costs a look at every name
_SUMMARIES = frozenset(["min", "mean", "avg", "sum", "std", "top", "entropy", "diff"])


def stems(columns: Sequence[Column], classes: Collection[str]) -> dict[Stem, dict[str, Column]]:
    """Every way in which the names contain classes; the stems that cover the most classes come first."""
    loose = _loose_spellings(classes)
    exact = set(classes)
    initials = {"0", *(name[0] for name in (*exact, *loose) if name)}  # a number may have leading zeros
    longest = max(map(len, (*exact, *loose)), default=0)
    found: dict[Stem, dict[str, Column]] = defaultdict(dict)
    for column in columns:
        header = column.header
        span = column.declared.class_span if column.declared else None
        declared = [(*span, names.folded(header[slice(*span)]))] if span else None
        for start, end, key in declared or _spans(header[:300], initials, longest):
            text = header[start:end]
            plain = text.lstrip("0") or "0" if text.isdigit() else text
            name = text if text in exact else plain if plain in exact else loose.get(key) if key else None
            if name is not None:
                found[Stem(column.origin, header[:start], header[end:])].setdefault(name, column)

    def order(stem: Stem) -> tuple[object, ...]:
        return -len(found[stem]), not names.has(stem.text, names.ROLES), len(stem.text), stem.text

    return {stem: found[stem] for stem in sorted(found, key=order)}


def _loose_spellings(classes: Collection[str]) -> dict[str, str]:
    """Each class by the folded texts that may stand for it in a name."""
    spellings = Counter(map(names.folded, classes))
    loose = {key: name for name in classes if spellings[key := names.folded(name)] == 1 and not is_number(name)}
    loose |= {f"x{key}": name for key, name in loose.items() if key[:1].isdigit()}  # R's names start with a letter
    if are_boolean(classes):
        loose |= {word: name for name in classes for word in _BOOLEAN_WORDS[bool(truth_value(name))]}
    return loose


def _spans(header: str, initials: set[str], longest: int) -> Iterator[tuple[int, int, str]]:
    """Each stretch that cuts no word, with its folded text if it begins and ends with a word.

    To stay linear in the words, it leaves out those that begin as no class does, or are longer than any.
    """
    edges = names.word_edges(header)
    for first, start in enumerate(edges[:-1]):
        key = opening = names.folded(header[start : edges[first + 1]])
        if header[start] in initials or opening[:1] in initials:
            yield start, edges[first + 1], key
            for cut, end in pairwise(edges[first + 1 :]):
                key += (piece := names.folded(header[cut:end]))
                if end - start > longest and (len(key) > longest or not opening):
                    break
                yield start, end, key if opening and piece else ""


def class_groups(
    columns: Sequence[Column], classes: Collection[str], guide: Column, *, asked: bool = False
) -> list[Output]:
    """Sets of columns with one score per class. They may bring classes that the labels lack.

    `guide` holds the predictions or else the truth, by which a question orders the columns.
    """
    groups: list[Output] = []
    used: set[Column] = set()
    for stem, named in islice(stems(columns, classes).items(), _MAX_STEMS):
        bound = {name: column for name, column in named.items() if column.is_numeric}
        is_called = asked or names.has(stem.text, names.SCORE) or any(column.role for column in bound.values())
        says_score = is_called or names.has(stem.text, names.PREDICTION)
        if bound and used.isdisjoint(bound.values()) and (is_called or _may_be_scores([*bound.values()], says_score)):
            others = _same_stem(stem, bound, [c for c in columns if c not in used], classes, says_score)
            group = _completed(stem, bound, others, classes, guide) or _group(
                stem, bound, others, classes, says_score, asked
            )
            if group and (asked or not _are_numbered_models(stem, group, classes)):
                groups.append(Output.of(stem, group))
                used.update(group.values())
    return groups


def _may_be_scores(columns: Sequence[Column], says_score: bool) -> bool:
    """Whole numbers are one-hot features or several models' predictions, unless they mark one class between them."""
    is_one_hot = says_score and len(columns) > 2 and sums_to_one(side_by_side(columns))
    return is_one_hot or any(column.is_fractional for column in columns)


def _is_numbered(stem: Stem, bound: dict[str, Column]) -> bool:
    return all(is_number(stem.inside(column) or "") for column in bound.values())


def _same_stem(
    stem: Stem, bound: dict[str, Column], columns: Sequence[Column], classes: Collection[str], says_score: bool
) -> dict[str, Column]:
    """The other columns with that stem, by what may be a class that no label has."""
    taken, numbered = set(bound.values()), all(map(is_number, classes)) or _is_numbered(stem, bound)
    alike = {name: c for c in columns if c not in taken and (name := stem.inside(c)) and name not in bound}
    if not says_score and len(alike) > 10 * len(classes) + 20:
        return {}  # features such as x0 to x999
    return {
        name: column
        for name, column in alike.items()
        if (is_number(name) if numbered else own_words(name, names.MODEL | _SUMMARIES))
        if (column.is_numeric if stem.title else column.is_probability)
    }


def _completed(
    stem: Stem, bound: dict[str, Column], others: dict[str, Column], classes: Collection[str], guide: Column
) -> dict[str, Column] | None:
    if not (missing := _filling_up(bound, others, is_called=bool(stem.title))):
        return None
    whole = bound | missing
    if set(classes) - bound.keys() and (len(bound) < 0.8 * len(classes) or "0" in missing):
        raise unbound(sorted(whole.values(), key=lambda column: column.order), classes, "sum to 1", guide)
    return whole


def _group(
    stem: Stem,
    bound: dict[str, Column],
    others: dict[str, Column],
    classes: Collection[str],
    says_score: bool,
    asked: bool,
) -> dict[str, Column] | None:
    if len(bound) < 2:
        return None
    if sums_to_one(side_by_side(list(bound.values()))):
        return bound
    # Features and models are numbered too, so numbers prove little.
    is_numbered = all(map(is_number, classes)) or _is_numbered(stem, bound)
    if asked or names.says_logits(stem.text) or (says_score and stem.title and (len(classes) > 2 or not is_numbered)):
        return bound | others
    if is_numbered:
        return bound if says_score and not others else None
    is_likely = not stem.title or all(column.is_within_unit for column in bound.values())
    return bound if says_score or (is_likely and len(bound) == len(classes)) else None


def _filling_up(bound: dict[str, Column], others: dict[str, Column], *, is_called: bool) -> dict[str, Column]:
    """The scores of classes that no label has: they make up what the rest lack of 1. Being small is not enough."""
    total = side_by_side(list(bound.values())).sum(axis=1)
    valid = np.isfinite(total)
    if not (others and valid.any()):
        return {}
    whole = 100 if total[valid].max() > 1.5 else 1
    lacking = 1 - total[valid] / whole
    parts = {name: np.nan_to_num(column.numbers[valid]) / whole for name, column in others.items()}
    parts = {name: part for name, part in parts.items() if (np.abs(part) <= lacking + 0.02).mean() > 0.95}
    if not parts or not sums_to_one(side_by_side([*bound.values(), *(others[name] for name in parts)])):
        return {}
    before, after = np.abs(lacking).mean(), np.abs(lacking - sum(parts.values())).mean()
    return {name: others[name] for name in parts} if after < before / 2 or (is_called and after < before + 1e-6) else {}


def _are_numbered_models(stem: Stem, group: dict[str, Column], classes: Collection[str]) -> bool:
    """The scores of two classes move apart. 'score_0' and 'score_1' that rise together are two models."""
    columns = list(group.values())
    if len(classes) > 2 or len(group) != 2 or not _is_numbered(stem, group) or sums_to_one(side_by_side(columns)):
        return False
    together = rank_correlation(columns[0].numbers, columns[1].numbers)
    if together < -0.5 or names.says_logits(stem.text) or columns[0].role:
        return False
    if together > 0.15 and all(column.is_within_unit for column in columns):
        return True
    choices = [
        (Output.of(stem, group).option, "if they score a class each"),
        (pasted("--score", *(column.name for column in columns)), "if they are two models"),
    ]
    doubt = f"{cited_list(column.name for column in columns)} do not sum to 1."
    raise question(doubt, choices[:: -1 if columns[0].is_within_unit else 1])


def named_class(column: Column, classes: Collection[str], siblings: Sequence[Column], truth: Column) -> str | None:
    """The class that a lone score is named after. The digit in 'score_v1' or beside 'score_2' is a model's."""
    if column.role == "last class score" and len(classes) == 2:
        return ordered(classes)[-1]
    for stem, (name,) in sorted(stems([column], classes).items(), key=lambda item: len(item[0].text)):
        spelled, (*_, before) = stem.inside(column) or "", ("", *names.words(stem.before))
        if is_number(spelled):
            numbered = any(is_number(stem.inside(other) or "") for other in siblings if other is not column)
            # A bare 0 is what pandas calls a column without a name.
            follows_role = before in names.ROLES or before in truth.words or column.header == "1"
            if follows_role and not numbered and not own_words(stem.after):
                return name
        elif before or spelled.casefold() not in ("y", "p"):
            is_negated = before in names.NEGATIONS and len(classes) == 2
            return next(other for other in classes if other != name) if is_negated else name
    return _negated_event(column, classes, truth)


def _negated_event(column: Column, classes: Collection[str], truth: Column) -> str | None:
    """'p_not_churn' scores the class 0 of 'churn'."""
    is_negated = any(word in names.NEGATIONS and after in truth.words for word, after in pairwise(column.words))
    return (
        next((name for name in classes if not truth_value(name)), None) if is_negated and are_boolean(classes) else None
    )


def event_and_opposite(pair: Sequence[Column], classes: Collection[str], truth: Column) -> Output | None:
    """'p_fraud' and 'p_legit', which sum to 1 where 'is_fraud' is true or false."""
    subject = names.roots(truth.own) - {"flag"}
    events = [column for column in pair if subject and names.roots(column.own) == subject]
    if len(events) != 1 or not (len(pair) == len(classes) == 2 and are_boolean(classes)) or truth.has(names.NEGATIONS):
        return None
    columns = (*events, *(column for column in pair if column not in events))
    bound = tuple(sorted(classes, key=lambda name: not truth_value(name)))
    note = (
        f"{cited(events[0].name)} is taken to score {cited(bound[0])}, as it repeats the truth's name (--class-score)."
    )
    fields = tuple(column.field for column in columns)
    return Output(events[0].header, columns, fields, bound, is_bound_by_hand=True, note=note)
