"""Rule 4: scores are bound to classes by name: 'prob_cat' and 'prob_dog', or 'P (late=1)' and 'P (late=0)'."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, pairwise

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.infer.columns import ROUNDING, Column, own_words, stacked, sums_to_one
from reportgen.infer.questions import pasted
from reportgen.infer.record import Field, Hint
from reportgen.stats.association import rank_correlation
from reportgen.table import names
from reportgen.table.labels import are_boolean, class_name, find_class, is_number, opposite, ordered, truth_value
from reportgen.table.names import cited, cited_list

_BOOLEAN_WORDS = {False: ("0", "false", "no", "negative", "neg"), True: ("1", "true", "yes", "positive", "pos")}
_MAX_STEMS = 200  # that are tried; each costs a look at every name
CLEARLY = 3.5  # standard errors
_NEGATIONS = frozenset(["not", "non", "no"])
_SUMMARIES = frozenset(["min", "mean", "avg", "sum", "std", "top", "entropy", "diff"])


@dataclass(frozen=True)
class Stem:
    """What stands around the class in a column's name."""

    origin: str | None
    before: str
    after: str

    @property
    def text(self) -> str:
        return f"{self.before} {self.after}"

    @property
    def title(self) -> str:
        joined = self.before.rstrip(" _.-:=") + self.after.removesuffix(".0")
        return re.sub(r'\(\)|\[\]|""', "", joined).strip(" _.-:=")

    def inside(self, column: Column) -> str | None:
        header = column.header
        fits = column.origin == self.origin and header.startswith(self.before) and header.endswith(self.after)
        header = header.removesuffix("]") if self.before.endswith("[") and not self.after else header
        return (class_name(header[len(self.before) : len(header) - len(self.after)]) or None) if fits else None


@dataclass(frozen=True, eq=False)
class Output:
    """One model's scores, or its predictions."""

    title: str
    columns: tuple[Column, ...]
    fields: tuple[Field, ...]
    classes: tuple[str, ...] = ()
    is_score: bool = True
    own: tuple[str, ...] = ()  # the words that tell this model's columns from another's
    pattern: str | None = None  # that selects its columns
    given_name: str | None = None
    asked: bool = False
    note: str | None = None

    @classmethod
    def of(cls, stem: Stem, bound: dict[str, Column], *, is_score: bool = True) -> "Output":
        classes, columns = zip(*sorted(bound.items(), key=lambda item: item[1].order), strict=True)
        own = columns[0].own if columns[0].role else own_words(stem.title)
        fields = tuple(column.field for column in columns)
        return cls(stem.title, columns, fields, classes, is_score, own, f"{stem.before}*{stem.after}")

    @classmethod
    def lone(cls, column: Column, named_class: str | None = None, *, is_score: bool = False) -> "Output":
        own = tuple(word for word in column.own if word not in names.words(named_class or ""))
        return cls(column.header, (column,), (column.field,), (named_class,) if named_class else (), is_score, own)

    @classmethod
    def whole(cls, column: Column, classes: Sequence[str] = (), *, is_score: bool = True) -> "Output":
        """All of a column that may hold vectors."""
        fields = column.elements() or (column.field,)
        return cls(column.header, (column,), fields, tuple(classes), is_score, column.own)

    @property
    def selector(self) -> str:
        return self.pattern or self.first.name

    @property
    def hints(self) -> frozenset[Hint]:
        title, role = self.title, self.first.role
        said: dict[Hint, bool] = {
            "logit": role == "logit" or names.says_logits(title),
            "confidence": role == "confidence" or names.has(title, names.CONFIDENCE),
            "probability": role == "confidence" or names.has(title, names.PROBABILITY | names.PREDICTION),
            "largest": names.has(title, frozenset(["max", "top"])),
        }
        return frozenset(hint for hint, holds in said.items() if holds)

    @cached_property
    def is_within_unit(self) -> bool:
        values = self.matrix[np.isfinite(self.matrix)]
        return bool(np.count_nonzero(np.abs(values - 0.5) > 0.5 + ROUNDING) <= 0.02 * len(values))

    def moves_with(self, amount: Column) -> bool:
        return abs(rank_correlation(self.matrix[:, -1], amount.numbers)) > 0.5

    @property
    def first(self) -> Column:
        return self.columns[0]

    @cached_property
    def matrix(self) -> np.ndarray:
        if self.fields[0].element is None:
            return stacked(self.columns)
        return self.first.matrix[:, [field.element or 0 for field in self.fields]]


def stems(columns: Sequence[Column], classes: Collection[str]) -> dict[Stem, dict[str, Column]]:
    """Every way in which the names contain classes; the stems that cover the most classes come first."""
    spellings = Counter(map(names.folded, classes))
    loose = {key: name for name in classes if spellings[key := names.folded(name)] == 1 and not is_number(name)}
    loose |= {f"x{key}": name for key, name in loose.items() if key[:1].isdigit()}  # R's names start with a letter
    if are_boolean(classes):
        loose |= {word: name for name in classes for word in _BOOLEAN_WORDS[bool(truth_value(name))]}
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


def unbound(
    columns: Sequence[Column], classes: Collection[str], remark: str, truth: Column | None = None
) -> ReportgenError:
    fault = f"{cited_list([column.name for column in columns])} {remark} the classes {cited_list(ordered(classes))}."
    if truth and len(columns) == len(classes) <= 20:
        # Each class's rows should favour its own column. Where they do not say, the columns' order is likeliest.
        favoured = [max(columns, key=partial(leaning, truth=truth, label=label)) for label in ordered(classes)]
        bound = zip(ordered(classes), favoured if len(set(favoured)) == len(columns) else columns, strict=True)
        options = pasted("--class-score", *(f"{label}={column.name}" for label, column in bound))
        return ReportgenError(f"{fault} Bind each column to its class. The likeliest is:\n  {options}")
    example = f"--class-score {cited(f'{ordered(classes)[0]}={columns[0].name}')}" if classes else "--class-score"
    return ReportgenError(
        f"{fault} Bind each column to its class, such as {example}, or name one model's score with --score."
    )


def leaning(score: Column, truth: Column, label: str) -> float:
    """How far a score rises with a class, in standard errors."""
    is_own = truth.labels.lookup(lambda each: each == label if each in truth.counts else np.nan, float)
    return float(rank_correlation(score.numbers, is_own) * min(score.filled, truth.filled) ** 0.5)


def class_groups(
    columns: Sequence[Column], classes: Collection[str], truth: Column, *, asked: bool = False
) -> list[Output]:
    """Sets of columns with one score per class. They may bring classes that the labels lack."""
    groups: list[Output] = []
    used: set[Column] = set()
    for stem, named in islice(stems(columns, classes).items(), _MAX_STEMS):
        bound = {name: column for name, column in named.items() if column.is_numeric}
        if bound and used.isdisjoint(bound.values()):
            alike = [c for c in columns if c.header.startswith(stem.before) and c.header.endswith(stem.after)]
            group = _group(stem, bound, [column for column in alike if column not in used], classes, truth, asked)
            if group and (asked or len(classes) > 2 or not _are_numbered_models(stem, group, truth)):
                groups.append(Output.of(stem, group))
                used.update(group.values())
    return groups


def _group(
    stem: Stem,
    bound: dict[str, Column],
    columns: Sequence[Column],
    classes: Collection[str],
    truth: Column,
    asked: bool,
) -> dict[str, Column] | None:
    is_called = asked or names.has(stem.text, names.SCORE) or any(column.role for column in bound.values())
    if not is_called and not any(column.is_fractional for column in bound.values()):
        return None  # one-hot features, or several models' predictions
    says_score = is_called or names.has(stem.text, names.PREDICTION)
    numbered = all(map(is_number, classes)) or all(map(is_number, filter(None, map(stem.inside, bound.values()))))
    taken = set(bound.values())
    if not says_score and len(columns) > 10 * len(classes) + 20:
        columns = []  # features such as x0 to x999
    others = {
        name: column
        for column in columns
        if column not in taken and (name := stem.inside(column)) and name not in bound
        if (is_number(name) if numbered else own_words(name, names.MODEL | _SUMMARIES))
        if (column.is_numeric if stem.title else column.is_probability)
    }
    if missing := _filling_up(bound, others, is_called=bool(stem.title)):
        whole = bound | missing
        if set(classes) - bound.keys() and (len(bound) < 0.8 * len(classes) or "0" in missing):
            in_order = sorted(whole.values(), key=lambda column: column.order)
            raise unbound(in_order, classes, "sum to 1, but their names do not match", truth)
        return whole
    if len(bound) < 2:
        return None
    if sums_to_one(stacked(list(bound.values()))):
        return bound
    if says_score and stem.title and len(classes) > 2:
        return bound | others
    # Features and models are numbered too, so numbers prove little.
    if numbered:
        return bound | others if asked or (says_score and not others) else None
    is_likely = not stem.title or all(column.is_within_unit for column in bound.values())
    return bound if says_score or (is_likely and len(bound) == len(classes)) else None


def _filling_up(bound: dict[str, Column], others: dict[str, Column], *, is_called: bool) -> dict[str, Column]:
    """The scores of classes that no label has: they make up what the rest lack of 1. Being small is not enough."""
    total = stacked(list(bound.values())).sum(axis=1)
    valid = np.isfinite(total)
    if not (others and valid.any()):
        return {}
    whole = 100 if total[valid].max() > 1.5 else 1
    lacking = 1 - total[valid] / whole
    parts = {name: np.nan_to_num(column.numbers[valid]) / whole for name, column in others.items()}
    parts = {name: part for name, part in parts.items() if (np.abs(part) <= lacking + 0.02).mean() > 0.95}
    if not parts or not sums_to_one(stacked([*bound.values(), *(others[name] for name in parts)])):
        return {}
    before, after = np.abs(lacking).mean(), np.abs(lacking - sum(parts.values())).mean()
    return {name: others[name] for name in parts} if after < before / 2 or (is_called and after < before + 1e-6) else {}


def _are_numbered_models(stem: Stem, group: dict[str, Column], truth: Column) -> bool:
    """The scores of two classes move apart; 'score_0' and 'score_1' that rise with the same class are two models."""
    if not all(is_number(stem.inside(column) or "") for column in group.values()) or names.has(stem.text, names.LOGIT):
        return False
    if len(group) < 2 or sums_to_one(stacked(list(group.values()))):
        return False
    first, second, *_ = (column.numbers for column in group.values())
    is_one_class = truth.labels.lookup(min(truth.counts, default="").__eq__, float)
    leanings = rank_correlation(first, is_one_class) * rank_correlation(second, is_one_class)
    return leanings > 0.02 or (leanings >= 0 and rank_correlation(first, second) > 0.3)


def holds_class_scores(column: Column, classes: Collection[str]) -> bool:
    """A vector in each cell, under a score's name or with the classes' names in it."""
    is_called = column.has(names.SCORE | names.PREDICTION)
    if not (is_called or column.may_hold_records) or column.is_numeric:
        return False
    if is_called:
        return bool(column.keys) or (column.vector_length > 0 and not _is_ranking(column, classes))
    return bool(column.keys) and set(column.keys) >= set(classes) and not column.has(names.DERIVED)


def _is_ranking(vector: Column, classes: Collection[str]) -> bool:
    """The best classes of each row, or their scores from the best down: position says nothing about the class."""
    rows = vector.matrix[np.isfinite(vector.matrix).all(axis=1)][:200]
    if vector.vector_length < 3 or len(rows) < 20:
        return False
    is_sorted = (np.diff(rows) <= 0).all() and (vector.vector_length > 3 or vector.has(frozenset(["top", "topk"])))
    are_classes = (rows == rows.round()).all() and np.diff(np.sort(rows)).all() and not vector.has(names.SCORE)
    return bool(is_sorted or (are_classes and all(map(is_number, classes))))


def vector_scores(column: Column, classes: Collection[str]) -> Output:
    """Without names, its elements are the classes 0, 1, 2, or else the classes in sorted order."""
    fields = column.elements()
    if column.keys:
        named = tuple(find_class(key, classes) or key for key in column.keys)
        if set(named).isdisjoint(classes):
            raise ReportgenError(
                f"{cited(column.name)} holds scores for {cited_list(named)}, but the classes are "
                f"{cited_list(ordered(classes))}. Bind each, as in --class-score 'CLASS={fields[0].name}'."
            )
        return Output.whole(column, named)
    indices = tuple(map(str, range(len(fields))))
    if len(fields) == 1 or set(classes) <= set(indices):
        return Output.whole(column, indices if len(fields) > 1 else ())
    if len(classes) != len(fields):
        raise ReportgenError(
            f"{cited(column.name)} holds {len(fields)} scores in each row, but the classes are "
            f"{cited_list(ordered(classes))}. Bind each, as in --class-score 'CLASS={fields[0].name}'."
        )
    note = f"The scores in {cited(column.name)} are taken in the order {cited_list(ordered(classes))} (--class-score)."
    return replace(Output.whole(column, ordered(classes)), note=note)


def named_class(column: Column, classes: Collection[str], siblings: Sequence[Column], truth: Column) -> str | None:
    """The class that a lone score is named after. The digit in 'score_v1' or beside 'score_2' is a model's."""
    for stem, bound in sorted(stems([column], classes).items(), key=lambda item: len(item[0].text)):
        (name,) = bound
        spelled = stem.inside(column) or ""
        before = names.words(stem.before)
        if not is_number(spelled):
            if not before and spelled.casefold() in ("y", "p"):
                continue
            if before and before[-1] in _NEGATIONS and len(classes) == 2:
                return next(other for other in classes if other != name)
            return name
        numbered = any(is_number(stem.inside(other) or "") for other in siblings if other is not column)
        after_role = bool(before) and (before[-1] in names.ROLES or before[-1] in truth.words)
        # A bare 0 is what pandas calls a column without a name.
        if not numbered and not own_words(stem.after) and (after_role or column.header == "1"):
            return name
    # 'p_not_churn' where 'churn' is 0 or 1.
    negated = any(word in _NEGATIONS and after in truth.words for word, after in pairwise(column.words))
    if negated and are_boolean(classes):
        return next(name for name in classes if not truth_value(name))
    # 'prob_benign' where the classes are B and M. A first letter may match by chance, so the values must agree.
    if len(classes) == 2 and all(len(name) == 1 and name.isalpha() for name in classes) and not are_boolean(classes):
        initials = {word[0] for word in column.own if word not in truth.words and not names.only_name_a_model([word])}
        return next((c for c in classes if c.casefold() in initials and leaning(column, truth, c) > CLEARLY), None)
    return None


def event_and_opposite(pair: Sequence[Column], classes: Collection[str], truth: Column) -> Output | None:
    """'p_fraud' and 'p_legit', which sum to 1 where 'is_fraud' is true or false."""
    subject = {word[:5] for word in truth.own} - {"flag"}
    if len(pair) != 2 or len(classes) != 2 or not are_boolean(classes) or truth.has(_NEGATIONS):
        return None
    events = [column for column in pair if subject and {word[:5] for word in column.own} == subject]
    if len(events) != 1:
        return None
    columns = (*events, *(column for column in pair if column not in events))
    bound = tuple(sorted(classes, key=lambda name: not truth_value(name)))
    note = (
        f"{cited(events[0].name)} is taken to score {cited(bound[0])}, as it repeats the truth's name (--class-score)."
    )
    return Output(events[0].header, columns, tuple(column.field for column in columns), bound, note=note)


def with_opposite(classes: Collection[str]) -> set[str]:
    """One boolean implies the other."""
    return {*classes, *map(opposite, classes)} if len(classes) == 1 and are_boolean(classes) else set(classes)
