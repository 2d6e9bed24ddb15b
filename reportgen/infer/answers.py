"""--free-text: a language model's raw replies as the true classes that they give."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column
from reportgen.infer.questions import pasted, question
from reportgen.infer.reading import Answers
from reportgen.table.labels import are_boolean, class_name, is_number, ordered, truth_value
from reportgen.table.names import cited, cited_list
from reportgen.wording import counted

NO_ANSWER = "(no answer)"
_LONGEST = 1000  # characters of an answer, once it is cut from its reply
_CLOSING_TAG = re.compile(r"</[A-Za-z][\w:-]*>")
_CLOSING_PHRASE = re.compile(r"\banswer[*_]{0,2}(?:\sis\b[*_]{0,2}\s?:?|\s?:)", re.IGNORECASE)
_QUOTES = "\"'`“”‘’„«»「」*_$~"
_OPENINGS = (
    r"```\w+\n",
    rf"[\s{_QUOTES}(\[{{]",
    r"<(?=[^\W\d])",
    r"\\(?:boxed|text|textbf)?[{(\[]",
    "[#>]+ ",
    r"- (?=\D)",
)
_BEFORE = re.compile(f"(?:{'|'.join(_OPENINGS)})*")
_AFTER = re.compile(rf"(?:[\s{_QUOTES}.。>]|[)\]}}]\\?)*")  # of the reversed text


def _unwrapped(text: str) -> str:
    """Without the quotes, brackets, markup and full stops around it."""
    start, end = (found.end() if found else 0 for found in (_BEFORE.match(text), _AFTER.match(text[::-1])))
    return text[start : len(text) - end]


def loosely(text: str) -> str:
    """Equal for texts that differ only in those, in letter case, or in the spaces or underscores between words."""
    text = " ".join(_unwrapped(unicodedata.normalize("NFKC", text)).casefold().replace("_", " ").split())
    number = class_name(text).replace("−", "-")
    is_code = re.match("[+-]?0[0-9]", number) or "e" in number
    return f"{Decimal(number).normalize():f}" if is_number(number) and not is_code else text


def _class_of(answers: Answers, text: str) -> str | None:
    if len(text) > _LONGEST:
        return None
    exact = answers.exact.get(class_name(text.strip())) or answers.exact.get(_unwrapped(text))
    return exact or answers.loose.get(loosely(text))


def answer(answers: Answers, reply: str) -> str:
    """The class that a reply gives. One that only mentions a class gives none."""
    if answers.pattern:
        *_, last = None, *re.finditer(answers.pattern, reply)
        return (last and _class_of(answers, last[min(1, last.re.groups)] or "")) or NO_ANSWER
    if found := _class_of(answers, reply):
        return found
    # What follows the reasoning; or, where the reply ends in a tag, what that holds.
    *tagged, rest = _CLOSING_TAG.split(reply)
    if tagged and not _unwrapped(rest):
        opening, _, rest = tagged[-1].rpartition(">")
        rest = rest if re.search(r"<(?!think|reason|thought|scratch|analysis)[\w:-]+$", opening) else ""
    if (values := _json_values(rest)) is not None:
        given = {_class_of(answers, value) for value in values} - {None}
        return (given.pop() if len(given) == 1 else None) or NO_ANSWER
    return _class_of(answers, _CLOSING_PHRASE.split(rest)[-1]) or NO_ANSWER


def _json_values(text: str) -> list[str] | None:
    """Of a JSON object, which may stand in a code fence."""
    with suppress(ValueError, RecursionError):
        found = json.loads(re.sub(r"^```\w*|```$", "", text.strip()))
        if isinstance(found, dict):
            return [str(value) for value in found.values() if isinstance(value, str | int | float)]
    return None


def answers_for(true: Collection[str], relabel: dict[str, str], pattern: str | None) -> tuple[Answers, str]:
    """Also the note on how they are read."""
    if NO_ANSWER in true:
        raise ReportgenError(f"--free-text keeps the name {cited(NO_ANSWER)} for itself. Rename that with --relabel.")
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ReportgenError(f"--answer-pattern is no regular expression: {error}.") from error
    exact = {label: label for label in true} | {old: new for old, new in relabel.items() if new in true}
    by_key = defaultdict(set)
    for spelling, label in exact.items():
        by_key[loosely(spelling)].add(label)
    how = "the last match of the pattern" if pattern else "the whole reply, its closing “the answer is X” or its JSON"
    note = f"An answer is {how}; one that is no true class is wrong (--free-text, --answer-pattern)."
    if alike := sorted(label for labels in by_key.values() if len(labels) > 1 for label in labels):
        note += f" {cited_list(alike)} differ only in spelling, so only an exact answer matches them."
    return Answers(exact, {key: min(own) for key, own in by_key.items() if key and len(own) == 1}, pattern), note


def refuse_other_booleans(answers: Answers, replies: Sequence[Column]) -> None:
    """'Yes.' does not spell 'True', so a table of such answers would be wrong throughout."""
    true = set(answers.exact.values())
    if not are_boolean(true):
        return
    by_value = {truth_value(label): label for label in true}
    said = sum((Counter(column.counts) for column in replies), Counter[str]())
    others = [t for t in said if truth_value(loosely(t[:_LONGEST])) in by_value and answer(answers, t) == NO_ANSWER]
    if sum(said[text] for text in others) > said.total() / 2:
        pairs = sorted({f"{loosely(text)}={by_value[truth_value(loosely(text))]}" for text in others})
        raise question(
            f"Most answers, such as {cited(min(others))}, spell true and false otherwise than the true classes "
            f"{cited_list(ordered(true))}, and would count as wrong.",
            [(pasted("--relabel", *pairs), "if they mean the same")],
        )


def mostly_gives_classes(replies: Column, truth: Column) -> bool:
    """Whether most of the first replies answer with a true class."""
    if replies.is_numeric or replies.equals(truth):
        return False
    answers, _ = answers_for(truth.counts.keys() - {NO_ANSWER}, {}, None)
    first = list(replies.counts.items())[:200]
    return sum(rows if answer(answers, reply) != NO_ANSWER else -rows for reply, rows in first) > 0


def looks_like_raw_answers(column: str, true: Collection[str], said: Collection[str]) -> str | None:
    """The evidence, if there is any: respelled classes, or sentences that are no class."""
    strangers = sorted(text for text in said if text not in true)
    if not (strangers and true):
        return None
    answers, _ = answers_for(set(true) - {NO_ANSWER}, {}, None)
    respelled = [text for text in strangers if answer(answers, text) != NO_ANSWER]
    wordiest = max(len(label.replace("_", " ").split()) for label in true)
    sentences = [text for text in strangers if len(text.split()) > wordiest + 1]
    if len(respelled) < 2 and not sentences:
        return None
    example = cited((respelled or sentences)[0])
    return f"{cited(column)} holds {counted(len(strangers), 'answer')} that no true class equals, such as {example}"
