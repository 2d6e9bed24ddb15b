"""The file of rows that a run writes, and how it reads back with no option."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.infer.answers import NO_ANSWER
from reportgen.table import cells
from reportgen.table.table import Table

# These follow from the label and the outputs, and go stale when a label is corrected.
DERIVED = "row", "correct", "margin", "change", "action"
COLUMNS = *DERIVED, "label", "prediction", "score", "reference_prediction", "sample_weight", "count", "cluster"


def is_own(table: Table) -> bool:
    if not {"row", "label", "prediction"} <= set(table.columns) or table.joins:
        return False
    return bool(cells.matches(_texts(table, "row"), r"(^|, )[a-z]+ [0-9]+$").all())


def own_options(table: Table) -> dict[str, Any]:
    """Returns the options that say what each column of such a file is."""
    said = set(_texts(table, "prediction").to_pylist())
    found: dict[str, Any] = {name: name for name in ("label", "count", "cluster") if name in table.columns}
    found["multilabel"] = all(cell and cell.startswith("[") for cell in said)
    found["free_text"] = NO_ANSWER in said
    is_compared = "reference_prediction" in table.columns
    name = "candidate" if is_compared else "model"
    found["prediction"] = ["reference=reference_prediction"] * is_compared + [f"{name}=prediction"]
    if "score" not in table.columns:
        return found
    if len((said | set(_texts(table, "label").to_pylist())) - {None, "", NO_ANSWER}) <= 2:
        return found | {"score": f"{name}=score"}
    written = _texts(table, "score")
    scores = cells.numbers(written, cells.has_decimal_commas(written))
    is_confidence = not (np.abs(scores - 0.5) > 0.5).any()
    return found | {"score": f"{name}=score", "scale": {name: "confidence"}} if is_confidence else found


def without_derived(table: Table, asked: Collection[str]) -> Table:
    return replace(table, columns=tuple(name for name in table.columns if name not in DERIVED or name in asked))


def _texts(table: Table, column: str) -> pa.Array:
    first = next((chunk for chunk in table.chunks([column]) if len(chunk.rows)), None)
    return cells.as_text(cells.plain(first.cells[column])) if first else pa.array([""])
