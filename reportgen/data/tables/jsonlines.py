"""JSON Lines, or one JSON array of objects. Nested objects become columns such as 'scores.cat'."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from reportgen.data.tables.part import Chunk, block_rows, column_names
from reportgen.data.tables.stored import FilePart, Stored, reading
from reportgen.errors import ReportgenError
from reportgen.wording import shortened

KEY_RECORDS = 10_000
MAX_ARRAY_BYTES = 200 << 20


@dataclass(frozen=True)
class JsonRecords(FilePart):
    stored: Stored
    is_array: bool
    keys: dict[str, str]  # by column

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.keys)

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"{'record' if self.is_array else 'line'} {row}" for row in rows]

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        records = _records(self.stored, self.is_array)
        while block := list(islice(records, block_rows(8 * len(self.keys)))):
            cells = {name: _text([record.get(self.keys[name]) for _, record in block]) for name in columns}
            yield Chunk(pa.table(cells), np.array([row for row, _ in block]))


def open_json(stored: Stored, is_array: bool) -> JsonRecords:
    keys = dict.fromkeys(key for _, record in islice(_records(stored, is_array), KEY_RECORDS) for key in record)
    if not keys:
        raise ReportgenError(f"{stored.name} has no rows.")
    return JsonRecords(stored, is_array, dict(zip(column_names(keys, stored.name), keys, strict=True)))


def _text(values: list[Any]) -> pa.Array:
    texts = [json.dumps(value) if type(value) is list else value if value is None else str(value) for value in values]
    return pa.array(texts, pa.string())


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    for key in [key for key, value in record.items() if type(value) is dict]:
        record.update({f"{key}.{inner}": value for inner, value in _flat(record.pop(key)).items()})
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


def _records(stored: Stored, is_array: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    unit = "record" if is_array else "line"
    try:
        with reading(stored.name), stored.text() as text:
            if is_array:
                content = text.read(MAX_ARRAY_BYTES)
                if text.read(1):
                    raise ReportgenError(
                        f"{stored.name} is a JSON array of over {MAX_ARRAY_BYTES >> 20} MB. "
                        "Write it as JSON Lines, which has no limit."
                    )
                values: Iterator[tuple[int, Any]] = enumerate(_decode(content, stored.name), 1)
            else:
                lines = ((row, line) for row, line in enumerate(text, 1) if not line.isspace())
                values = ((row, _decode(line, f"{stored.name}, line {row}")) for row, line in lines)
            for row, value in values:
                if type(value) is not dict:
                    raise ReportgenError(
                        f'{stored.name}, {unit} {row}: expected an object, such as {{"y_true": 1, "y_score": 0.9}}.'
                    )
                yield row, _flat(value)
    except UnicodeDecodeError as error:
        raise stored.undecodable() from error
