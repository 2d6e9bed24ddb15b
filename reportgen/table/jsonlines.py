"""JSON Lines, or one JSON document that holds a table. Nested objects become columns such as 'scores.cat'."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.part import Chunk, block_rows, column_names
from reportgen.table.stored import FilePart, Stored, reading
from reportgen.wording import shortened

KEY_RECORDS = 10_000
MAX_DOCUMENT_BYTES = 200 << 20
BLOCK_CHARACTERS = 4 << 20  # as Python objects they take several times as much

Record = tuple[int, dict[str, Any], int]  # its number, its cells and the length of its line


@dataclass(frozen=True)
class JsonRecords(FilePart):
    stored: Stored
    is_document: bool
    keys: dict[str, str]  # by column

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.keys)

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"{'record' if self.is_document else 'line'} {row}" for row in rows]

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        records = _records(self.stored, self.is_document)
        while block := _block(records, block_rows(8 * len(self.keys))):
            cells = {name: _text([record.get(self.keys[name]) for _, record in block]) for name in columns}
            yield Chunk(pa.table(cells), np.array([row for row, _ in block]))


def _block(records: Iterator[Record], most_rows: int) -> list[tuple[int, dict[str, Any]]]:
    block, size = [], 0
    for row, record, characters in islice(records, most_rows):
        block.append((row, record))
        if (size := size + characters) > BLOCK_CHARACTERS:
            break
    return block


def is_json(name: str, head: str) -> bool:
    return bool(
        re.match(r'\s*(\[\s*[{\]]|\{\s*["}])', head) or (head.strip() and re.search(r"(?i)\.(nd)?jsonl?\b", name))
    )


def open_json(stored: Stored, head: str) -> JsonRecords:
    first, *others = re.split(r"[\r\n]", head.strip(), maxsplit=1)
    is_lines = re.search(r"(?i)\.(ndjson|jsonl)\b", stored.name) or (others and first.rstrip().endswith("}"))
    is_document = first.startswith("[") or (first.startswith("{") and not is_lines)
    keys = dict.fromkeys(key for _, record, _ in islice(_records(stored, is_document), KEY_RECORDS) for key in record)
    if not keys:
        raise ReportgenError(f"{stored.name} has no rows.")
    return JsonRecords(stored, is_document, dict(zip(column_names(keys, stored.name), keys, strict=True)))


def _text(values: list[Any]) -> pa.Array:
    texts = [json.dumps(value) if type(value) is list else value if value is None else str(value) for value in values]
    return pa.array(texts, pa.string())


def _rows_of(document: Any) -> list[Any]:
    """An array of objects, alone or beside details of the run; or any shape that pandas writes."""
    if not isinstance(document, dict):
        return document
    values = list(document.values())
    arrays = [value for value in values if type(value) is list and value and type(value[0]) is dict]
    with suppress(KeyError, TypeError, ValueError):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if len(arrays) == 1 and sum(type(value) is list and len(value) == len(arrays[0]) for value in values) == 1:
        return arrays[0]
    if all(type(value) is dict for value in values) and values:
        # Rows are numbered, or else there are more of them than of columns.
        if len(values) > len(values[0]) and (all(map(str.isdigit, document)) or not all(map(str.isdigit, values[0]))):
            return values
        return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
    if all(type(value) is list and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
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
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        try:
            value = json.loads(text)  # slower, but takes the NaN that Python writes
            json.dumps(value, ensure_ascii=False).encode()  # refuses half a surrogate pair
        except (ValueError, RecursionError) as error:
            raise ReportgenError(
                f"{place}: this is not valid JSON ({error}): '{shortened(text.strip(), 80)}'. "
                "Write one object on each line, or one array of objects."
            ) from error
        return value


def _refuse_own_result(document: Any, name: str) -> None:
    if isinstance(document, dict) and document.keys() >= {"schema_version", "task", "models"}:
        raise ReportgenError(
            f"{name} is a result that reportgen wrote, not a table. To make a report of it, run: "
            f"reportgen render {shlex.quote(name)} -o report.html (in Python, reportgen.load)."
        )


def _records(stored: Stored, is_document: bool) -> Iterator[Record]:
    unit = "record" if is_document else "line"
    try:
        with reading(stored.name), stored.text() as text:
            if is_document:
                content = text.read(MAX_DOCUMENT_BYTES)
                if text.read(1):
                    raise ReportgenError(
                        f"{stored.name} is one JSON document of over {MAX_DOCUMENT_BYTES >> 20} MB. "
                        "Write it as JSON Lines, which has no limit."
                    )
                document = _decode(content, stored.name)
                _refuse_own_result(document, stored.name)
                values = ((row, value, 0) for row, value in enumerate(_rows_of(document), 1))
            else:
                lines = ((row, line) for row, line in enumerate(text, 1) if not line.isspace())
                values = ((row, _decode(line, f"{stored.name}, line {row}"), len(line)) for row, line in lines)
            for row, value, characters in values:
                if type(value) is not dict:
                    raise ReportgenError(
                        f'{stored.name}, {unit} {row}: expected an object, such as {{"y_true": 1, "y_score": 0.9}}.'
                    )
                yield row, _flat(value), characters
    except UnicodeDecodeError as error:
        raise stored.undecodable() from error
