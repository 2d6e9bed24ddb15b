"""ARFF, as Weka and OpenML write it."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.table.part import Chunk, Frame, column_names
from reportgen.table.stored import FilePart, Stored
from reportgen.wording import shortened


@dataclass(frozen=True)
class Arff(FilePart):
    stored: Stored
    content: Frame

    @property
    def columns(self) -> tuple[str, ...]:
        return self.content.columns

    def places(self, rows: Sequence[int]) -> list[str]:
        return self.content.places(rows)

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        return self.content.chunks(columns, keep_blank)


def is_arff(head: str) -> bool:
    first = next((line for line in map(str.strip, head.splitlines()) if line and not line.startswith("%")), "")
    return re.match(r"(?i)@relation\s", first) is not None


def open_arff(stored: Stored) -> Arff:
    from scipy.io import arff

    limit = csv.field_size_limit()
    try:
        with stored.text() as text:
            # SciPy would pass over a row's weight in silence.
            if any(line.rstrip().endswith("}") and not line.lstrip().startswith(("@", "%")) for line in text):
                raise NotImplementedError("its rows are sparse or have weights")
        with stored.text() as text:
            rows, attributes = arff.loadarff(text)
    except (arff.ArffError, NotImplementedError, ValueError, IndexError, StopIteration) as error:
        raise ReportgenError(
            f"{stored.name} is an ARFF file that reportgen cannot read ({shortened(str(error), 120)}). Save it as CSV."
        ) from error
    finally:
        csv.field_size_limit(limit)  # SciPy lifts it for the whole process
    columns = [_column(rows[name]) for name in attributes.names()]
    return Arff(stored, Frame(stored.name, pa.table(columns, names=column_names(attributes.names(), stored.name))))


def _column(values: np.ndarray) -> pa.Array:
    if values.dtype.kind == "f":
        return pa.array(values, from_pandas=True)
    texts = values.astype(str)
    return pa.array(texts.tolist(), pa.string(), mask=np.isin(texts, ["?", "NaT"]))
