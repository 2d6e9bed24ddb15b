"""ARFF, as Weka and OpenML write it. SciPy's reader refuses strings, late quotes, non-ASCII values and many dates."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.table.names import cited
from reportgen.table.part import table_of
from reportgen.table.source_file import LoadedFile, SourceFile

# As in Weka, commas and spaces both separate, and % starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's SimpleDateFormat as strptime's.
_DATE_CODES = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"}
_DATE_CODES |= {"E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"}

Attribute = tuple[Callable[[str], object], str]  # what reads a value, and the value that a sparse row leaves out


def is_arff(head: str) -> bool:
    return re.match(r"(?i)(?:\s|%[^\r\n]*+)*+@relation\s", head) is not None


def open_arff(stored: SourceFile) -> LoadedFile:
    attributes: list[Attribute] = []
    header, rows, in_data = [], {}, False
    for number, tokens in _lines(stored):
        try:
            if in_data:
                rows[number] = _row(tokens, attributes)
            elif tokens[0].lower() == "@attribute":
                header.append(_unquoted(tokens[1]))
                attributes.append(_attribute(tokens[2].lower(), [*map(_unquoted, tokens[3:])]))
            in_data = in_data or tokens[0].lower() == "@data"
        except (ValueError, IndexError, re.error) as error:
            why = "it is incomplete" if isinstance(error, IndexError) else str(error)[:120]
            raise ReportgenError(
                f"{stored.name}, line {number}: cannot read this ARFF: {why}. Correct the line, or save it as CSV."
            ) from error
    if any(row[-1] != 1 for row in rows.values()):
        header.append("sample_weight")
    columns = [[row[at] for row in rows.values()] for at in range(len(header))]
    return LoadedFile(stored, table_of(header, columns, stored.name), np.fromiter(rows, int), "line")


def _lines(stored: SourceFile) -> Iterator[tuple[int, list[str]]]:
    with stored.text() as text:
        for number, line in enumerate(text, 1):
            if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
                yield number, tokens


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1]) if token[0] in "'\"" else token


def _attribute(kind: str, details: list[str]) -> Attribute:
    def nominal(value: str) -> str:
        if value not in details:
            raise ValueError(f"{cited(value)} is not among its attribute's values")
        return value

    def code(match: re.Match[str]) -> str:
        return match[1] or _DATE_CODES.get(match[0]) or _DATE_CODES.get(match[2], match[0])

    if kind == "date":
        layout = re.sub(r"'([^']+)'|([A-Za-z])\2*", code, details[0] if details else "yyyy-MM-dd'T'HH:mm:ss")
        return lambda value: datetime.strptime(value, layout).isoformat(), "?"
    if kind in ("numeric", "real", "integer"):
        return float, "0"
    if kind not in ("{", "string"):
        raise ValueError(f"attributes of the type {cited(kind)} are not read")
    return (nominal, details[0]) if kind == "{" else (str, "?")


def _row(tokens: list[str], attributes: list[Attribute]) -> list[object]:
    """The values, and then the row's weight."""
    weight = 1.0
    if tokens[-3::2] == ["{", "}"]:
        tokens, weight = tokens[:-3], float(tokens[-2])
    if tokens[0] == "{":
        listed, tokens = tokens[1:-1], [zero for _, zero in attributes]
        for at, token in zip(listed[::2], listed[1::2], strict=True):
            tokens[int(at)] = token
    if len(tokens) != len(attributes):
        raise ValueError(f"{len(tokens)} values stand for {len(attributes)} attributes")
    pairs = zip(tokens, attributes, strict=True)
    return [*(None if token == "?" else read(_unquoted(token)) for token, (read, _) in pairs), weight]
