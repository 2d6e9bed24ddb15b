"""JSON Lines, or one JSON document that holds a table. Nested objects become columns such as 'scores.cat'."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.eval_logs import HARNESS_KEYS, harness_log, inspect_log, is_inspect_log
from reportgen.table.part import Chunk, block_rows, column_names, table_of
from reportgen.table.source_file import FilePart, LoadedFile, SourceFile
from reportgen.wording import shortened

KEY_RECORDS = 10_000
MAX_DOCUMENT_BYTES = 200 << 20
BLOCK_CHARACTERS = 4 << 20  # as Python objects they take several times as much

Record = dict[str, Any]


@dataclass(frozen=True)
class JsonLines(FilePart):
    stored: SourceFile
    columns: tuple[str, ...]
    keys: tuple[str, ...]  # of those columns
    untyped = "json"

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        keys = dict(zip(self.columns, self.keys, strict=True))
        for block in _blocks(self.stored, min(BLOCK_CHARACTERS, 32 * block_rows(len(keys)))):
            records = [*map(_flat, block.values())]
            yield Chunk(pa.table({name: _texts(records, keys[name]) for name in columns}), np.array([*block], int))


class JsonDocument(LoadedFile):
    untyped = "json"


def is_json(name: str, head: str) -> bool:
    return bool(
        re.match(r'\s*(\[\s*[{\]]|\{\s*["}])', head) or (head.strip() and re.search(r"(?i)\.(nd)?jsonl?\b", name))
    )


def open_json(stored: SourceFile, head: str) -> JsonLines | LoadedFile:
    first, *others = re.split(r"[\r\n]", head.strip(), maxsplit=1)
    is_lines = re.search(r"(?i)\.(ndjson|jsonl)\b", stored.name) or (others and first.rstrip().endswith("}"))
    if first.startswith("[") or (first.startswith("{") and not is_lines):
        return _open_document(stored)
    if any(record.keys() >= HARNESS_KEYS for _, record in islice(_lines(stored), 1)):
        return harness_log(stored, _lines(stored), "line")
    keys = _keys((_flat(record) for _, record in _lines(stored)), stored.name)
    return JsonLines(stored, column_names(keys, stored.name), keys)


def _open_document(stored: SourceFile) -> LoadedFile:
    with stored.text() as text:
        content = text.read(MAX_DOCUMENT_BYTES)
        if text.read(1):
            raise ReportgenError(
                f"{stored.name} is one JSON document of over {MAX_DOCUMENT_BYTES >> 20} MB. "
                "Write it as JSON Lines, or an Inspect log as .eval, which have no limit."
            )
    document = _decode(content, stored.name)
    if is_inspect_log(document):
        return inspect_log(stored, document)
    if isinstance(document, dict) and document.keys() >= {"schema_version", "task", "models"}:
        raise ReportgenError(
            f"{stored.name} is a result that reportgen wrote, not a table. To make a report of it, run: "
            f"reportgen render {shlex.quote(stored.name)} -o report.html (in Python, reportgen.load)."
        )
    rows = _rows_of(document) if isinstance(document, dict) else document
    records = [_record(row, f"{stored.name}, record {number}") for number, row in enumerate(rows, 1)]
    if records and records[0].keys() >= HARNESS_KEYS:
        return harness_log(stored, enumerate(records, 1), "record")
    records = [*map(_flat, records)]
    keys = _keys(records, stored.name)
    cells = table_of(keys, (_texts(records, key) for key in keys), stored.name)
    return JsonDocument(stored, cells, np.arange(len(cells)) + 1, "record")


def _keys(records: Iterable[Record], name: str) -> tuple[str, ...]:
    if not (keys := dict.fromkeys(key for record in islice(records, KEY_RECORDS) for key in record)):
        raise ReportgenError(f"{name} has no rows.")
    return tuple(keys)


def _texts(records: list[Record], key: str) -> pa.Array:
    values = (record.get(key) for record in records)
    texts = (json.dumps(value) if type(value) is list else value if value is None else str(value) for value in values)
    return pa.array([text and text.encode(errors="backslashreplace") for text in texts], pa.string())


def _rows_of(document: Record) -> list[Any]:
    """An array of objects, alone or beside details of the run; or any shape that pandas writes."""
    with suppress(KeyError, TypeError, ValueError):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    values = list(document.values())
    if {*map(type, values)} == {dict}:
        # Rows are numbered, or else there are more of them than of columns.
        if len(values) > len(values[0]) and (all(map(str.isdigit, document)) or not all(map(str.isdigit, values[0]))):
            return values
        return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
    lengths = [len(value) if type(value) is list else None for value in values]
    arrays = [value for value, length in zip(values, lengths, strict=True) if length and type(value[0]) is dict]
    if len(arrays) == 1 and lengths.count(len(arrays[0])) == 1:
        return arrays[0]
    if None not in lengths and len(set(lengths)) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _flat(record: Record) -> Record:
    for key in [key for key, value in record.items() if type(value) in (dict, list)]:
        value = record[key]
        if type(value) is list and len(value) == 1 and type(value[0]) is dict and value[0].keys() == {"label", "score"}:
            value = value[0]  # the answer of a Hugging Face pipeline
        if type(value) is dict and value.get("type") == 1 and "values" in value:
            record[key] = value["values"]  # a dense vector of Spark's
        elif type(value) is dict:
            del record[key]
            record.update({f"{key}.{name}": inner for name, inner in _flat(value).items()})
    return record


def _decode(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ReportgenError(
            f"{place}: this is not valid JSON ({error}): '{shortened(text.strip(), 80)}'. "
            "Write one object on each line, or one array of objects."
        ) from error


def _record(value: Any, place: str) -> Record:
    if type(value) is not dict:
        raise ReportgenError(f'{place}: expected an object, such as {{"y_true": 1, "y_score": 0.9}}.')
    return value


def _blocks(stored: SourceFile, characters: int) -> Iterator[dict[int, Record]]:
    """The records by line, about so many characters at a time."""
    done = 0
    with stored.text() as text:
        while lines := text.readlines(characters):
            numbered = ((number, line) for number, line in enumerate(lines, done + 1) if not line.isspace())
            yield {at: _record(_decode(line, place := f"{stored.name}, line {at}"), place) for at, line in numbered}
            done += len(lines)


def _lines(stored: SourceFile) -> Iterator[tuple[int, Record]]:
    return (line for block in _blocks(stored, 1 << 16) for line in block.items())
