"""--free-text: a language model's raw answers as the true classes that they spell."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column
from reportgen.infer.questions import pasted
from reportgen.infer.record import Layout, Spellings
from reportgen.table import cells
from reportgen.table.labels import MAX_CLASSES, PADDING, are_boolean, class_name, ordered, truth_value
from reportgen.table.names import cited, cited_list
from reportgen.table.part import Chunk
from reportgen.wording import counted, shortened

NO_ANSWER = "(no answer)"
HINT = " If these are a language model's raw answers, use --free-text."
_MOST_KEPT, _LONGEST_KEPT = 2000, 200


def bare(text: str) -> str:
    """Its letters and digits, without case."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    if folded.isascii():
        return "".join(filter(str.isalnum, folded))
    # Many scripts write their vowels as marks; an emoji's variation selector is one too.
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LMN" and each != "\ufe0f")


def answer(spellings: Spellings, text: str) -> str:
    return spellings.exact.get(class_name(text)) or spellings.bare.get(bare(text), NO_ANSWER)


def count_labels(column: str, chunk: Chunk) -> Counter[str]:
    totals = cells.coded(cells.plain(chunk.cells[column]), class_name).totals()
    return Counter(list(totals)[: MAX_CLASSES + 1])


def with_spellings(layout: Layout, written: Collection[str]) -> Layout:
    """`written` are the truth's values."""
    if layout.multilabel or not any(model.prediction for model in layout.models):
        fault = "does not apply to --multilabel" if layout.multilabel else "needs a column of answers (--prediction)"
        raise ReportgenError(f"--free-text reads one class from each answer, so it {fault}.")
    is_missing = cells.is_gap if layout.gaps_are_missing else "".__eq__
    true = {layout.relabel.get(label, label) for label in written if not is_missing(label)}
    true -= {PADDING} if layout.is_padded else set()
    if NO_ANSWER in true:
        raise ReportgenError(f"--free-text keeps the name {cited(NO_ANSWER)} for itself. Rename that with --relabel.")
    exact = {label: label for label in true} | {old: new for old, new in layout.relabel.items() if new in true}
    by_letters = defaultdict(set)
    for spelling, label in exact.items():
        by_letters[bare(spelling)].add(label)
    alike = sorted(label for labels in by_letters.values() if len(labels) > 1 for label in labels)
    notes = ["Answers are matched to the true classes by their letters and digits; any other is wrong (--free-text)."]
    if alike:
        notes.append(f"{cited_list(alike)} differ in nothing else, so only an exact answer matches them.")
    spellings = Spellings(exact, {key: min(labels) for key, labels in by_letters.items() if key and len(labels) == 1})
    return replace(layout, spellings=spellings, notes=(*layout.notes, " ".join(notes)))


def refuse_other_booleans(layout: Layout, columns: Sequence[Column]) -> None:
    """'Yes.' does not spell 'True', so a table of such answers would be wrong throughout."""
    assert layout.spellings
    true = set(layout.spellings.exact.values())
    if not are_boolean(true):
        return
    by_value, answering = {truth_value(label): label for label in true}, layout.roles.get("prediction", ())
    said = sum((Counter(column.counts) for column in columns if column.name in answering), Counter[str]())
    unmatched = {text: rows for text, rows in said.items() if answer(layout.spellings, text) == NO_ANSWER}
    others = {text: rows for text, rows in unmatched.items() if truth_value(bare(text)) in by_value}
    if sum(others.values()) > said.total() / 2:
        pairs = sorted({f"{bare(text)}={by_value[truth_value(bare(text))]}" for text in others})
        raise ReportgenError(
            f"Most answers, such as {cited(min(others))}, spell true and false otherwise than the true classes "
            f"{cited_list(ordered(true))}, and would count as wrong. If they mean the same, add:\n"
            f"  {pasted('--relabel', *pairs)}"
        )


@dataclass(frozen=True)
class Unmatched:
    """The commonest answers that match no class. Where there are very many, the counts are lower bounds."""

    rows: Counter[str]

    @classmethod
    def of(cls, totals: Mapping[str, float], spellings: Spellings) -> Self:
        rows: Counter[str] = Counter()
        for text in filter(lambda text: answer(spellings, text) == NO_ANSWER, totals):
            rows[shortened(" ".join(text.split()), _LONGEST_KEPT)] += round(totals[text])
        return cls(rows)

    def __add__(self, other: Self) -> Self:
        return type(self)(Counter(dict(type(self)(self.rows + other.rows).commonest(_MOST_KEPT))))

    def commonest(self, most: int) -> list[tuple[str, int]]:
        return sorted(self.rows.items(), key=lambda item: (-item[1], item[0]))[:most]


def looks_like_raw_answers(column: str, true: Collection[str], said: Mapping[str, float]) -> str | None:
    """The evidence, if there is any: respelled classes, or sentences that are no class."""
    strangers = sorted((text for text in said if text not in true), key=lambda text: (-said[text], text))
    known = set(map(bare, true))
    respelled = [text for text in strangers if bare(text) in known]
    wordiest = max(len(label.split()) for label in true) if true else 0
    sentences = sum(len(text.split()) > wordiest + 1 for text in strangers)
    if len(respelled) < 2 and not sentences:
        return None
    example = f", such as {cited(respelled[0])}" if respelled else ""
    return f"{cited(column)} holds {counted(len(strangers), 'answer')} that no true class equals{example}"
