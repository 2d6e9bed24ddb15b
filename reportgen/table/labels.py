"""When two cells name the same class, and when a cell names none."""

import ast
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from decimal import Decimal

from reportgen.errors import ReportgenError
from reportgen.table.cells import cell_text, is_gap, unwrapped
from reportgen.table.names import cited

MAX_CLASSES = 10_000
PADDING = "-100"  # the label that PyTorch's losses ignore

# Each as false/true. Spreadsheets save FALSE and TRUE in their own language.
_SPELLINGS = """
    0/1 false/true no/yes n/y f/t negative/positive neg/pos
    falsch/wahr faux/vrai falso/verdadero falso/verdadeiro falso/vero onwaar/waar ложь/истина
"""
# These match the others across columns, but make no class the positive one.
_ANSWERS = "-/+ nein/ja nee/ja nej/ja non/oui no/sí no/sì no/si não/sim nie/tak нет/да 否/是"
_BOOLEANS = [pair.split("/") for pair in f"{_SPELLINGS} {_ANSWERS}".split()]
POSITIVE_NAMES = frozenset(pair.split("/")[1] for pair in _SPELLINGS.split())
_TRUTH_VALUES = {word: bool(value) for pair in _BOOLEANS for value, word in enumerate(pair)}
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．−", "0123456789.-")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
# Leading zeros and a bare exponent ('007', '2E10') mark a code, not a number.
_RESPELLED = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]*|,0{1,2})?([eE][+-][0-9]{1,2})?|[0-9]\.[0-9]+[eE][0-9]{1,2}")


def class_name(text: str) -> str:
    """'1', '1.0', '+1' and '1.0e+00' are the class '1'."""
    spelled = unwrapped(text) if text.isascii() else text.translate(_PLAIN_DIGITS)
    if len(spelled) < 40 and _RESPELLED.fullmatch(spelled):
        value = Decimal(spelled.replace(",", "."))
        if value == value.to_integral_value():
            return str(int(value))
    return text


def is_number(label: str) -> bool:
    return _NUMBER.fullmatch(label) is not None


def ordered(classes: Iterable[str]) -> tuple[str, ...]:
    names = sorted(set(classes))
    return tuple(sorted(names, key=Decimal) if all(map(is_number, names)) else names)


def truth_value(label: str) -> bool | None:
    return _TRUTH_VALUES.get(label.casefold())


def are_boolean(labels: Collection[str]) -> bool:
    """One spelling of true and false, or half of it."""
    spelled = {label.casefold() for label in labels}
    return len(spelled) == len(labels) and any(spelled <= set(pair) for pair in _BOOLEANS)


def opposite(label: str) -> str:
    """The other class of a binary task in which only this one occurs."""
    for pair in _BOOLEANS:
        if label.casefold() in pair:
            other = pair[1 - pair.index(label.casefold())]
            return other.upper() if label.isupper() else other.title() if label.istitle() else other
    return "1" if label == "-1" else f"not {label}"


def gaps_are_missing(labels: Iterable[str]) -> bool:
    """'NA' and its like are missing among numbers and booleans, and class names elsewhere."""
    return all(
        is_gap(label) or is_number(label) or label.casefold() in ("true", "false", "yes", "no") for label in labels
    )


def is_padded(labels: Collection[str]) -> bool:
    """Whether -100 is a missing label, as it is beside classes numbered from 0. Beside just 0 and 100 it is a class."""
    is_numbered = all(label.isdigit() or label == PADDING or is_gap(label) for label in labels)
    return is_numbered and "0" in labels and ("1" in labels or "100" not in labels)


def relabelling(values: Iterable[str]) -> dict[str, str]:
    """Reads each 'FROM=TO'. The '=' of a class such as '<=50K' separates nothing."""
    found: dict[str, str] = {}
    for value in values:
        old, _, new = (
            class_name(cell_text(piece)) for piece in [*re.split(r"(?<![<>!])(=)", value, maxsplit=1), "", ""][:3]
        )
        if not (old and new):
            raise ReportgenError(f"--relabel takes FROM=TO, such as 1=fraud, not {cited(value)}.")
        if found.setdefault(old, new) != new:
            raise ReportgenError(
                f"--relabel renames {cited(old)} twice: {cited(found[old])} and {cited(new)}. Keep one."
            )
    return found


def label_set(text: str, separator: str) -> tuple[str, ...]:
    """The labels in a cell such as 'a|b', '["a", "b"]' or "['a', 'b']"."""
    if text == "set()":
        return ()
    pieces: Iterable[object] = text.split("|" if "|" in text else separator)
    if _is_list(text):
        pieces = _listed(text)
    return tuple(sorted({class_name(cell_text(piece)) for piece in pieces} - {""}))


def _is_list(text: str) -> bool:
    return text[:1] + text[-1:] in ("[]", "{}") or re.fullmatch(r"\((|['\"0-9].*)\)", text) is not None


def sets_among(cells: Collection[str], classes: Collection[str]) -> list[str]:
    """The cells that hold several of the classes, or a list of names."""
    alone = {*classes, *(own[0] for name in classes if _is_list(name) and len(own := label_set(name, "|")) == 1)}
    # Names of one class have spaces too, so those count only in plenty.
    are_spaced = 2 * sum(" " in name and alone.issuperset(name.split()) for name in classes) >= len(classes)
    found = [name for name in cells if are_spaced or _is_list(name) or re.search("[|;,]", name)]
    is_quoted = re.compile(r"\[(['\"].*['\"])?\]").fullmatch
    return sorted(
        name for name in found if is_quoted(name) or (len(own := members(name)) > 1 and alone.issuperset(own))
    )


def members(cell: str) -> tuple[str, ...]:
    """The labels in a cell, at the first separator that it has."""
    return label_set(cell, next((mark for mark in "|;," if mark in cell), " "))


def _listed(text: str) -> Iterable[object]:
    with suppress(ValueError, RecursionError):
        return list(json.loads(text))
    # Python's and numpy's spelling; numpy leaves out the commas.
    if quoted := re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", text):
        with suppress(ValueError, SyntaxError):
            return [ast.literal_eval(piece) if "\\" in piece else piece[1:-1] for piece in quoted]
    inner = text[1:-1]
    return inner.split() if all(map(is_number, inner.split())) else inner.split(",")


def respelling(truth: Collection[str], others: Iterable[Collection[str]]) -> dict[str, str]:
    """Where every column holds booleans, the truth's spelling for each of the other columns' spellings."""
    columns = [truth, *others]
    if not truth or not all(are_boolean(labels) or _mixes_digits_and_words(labels) for labels in columns):
        return {}
    spellings = sorted(truth, key=str.isdigit)
    own = {truth_value(label): label for label in (opposite(spellings[-1]), *spellings)}
    return {
        label: own[truth_value(label)] for labels in columns for label in labels if label != own[truth_value(label)]
    }


def _mixes_digits_and_words(labels: Collection[str]) -> bool:
    """As where parts were written by different tools."""
    spelled = {label.casefold() for label in labels}
    return len(spelled) == len(labels) and spelled <= {"0", "1", "false", "true"}


def find_class(typed: str, classes: Collection[str]) -> str | None:
    """The class that a user means, who may type it in another case or spelling."""
    typed = class_name(cell_text(typed))
    if typed in classes:
        return typed
    alike = [name for name in classes if typed.casefold() in (name.casefold(), unnumbered(name).casefold())]
    if not alike and are_boolean(classes) and truth_value(typed) is not None:
        alike = [name for name in classes if truth_value(name) == truth_value(typed)]
    return alike[0] if len(alike) == 1 else None


def unnumbered(label: str) -> str:
    """Weka writes the class 'yes' as '2:yes'."""
    return re.sub(r"^[0-9]+:(?=[^0-9])", "", label)
