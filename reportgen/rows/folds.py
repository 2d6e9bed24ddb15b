"""The folds or repeats that the figures' spread is taken over."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from reportgen.infer.reading import Reading
from reportgen.rows.predictions import MOST_FOLDS, Resampling
from reportgen.table import cells
from reportgen.table.cells import Coded
from reportgen.table.labels import class_name, ordered
from reportgen.table.names import cited, cited_list
from reportgen.wording import counted

Fold = tuple[str, ...]  # its repeat and its own name, as far as the table has them


@dataclass(frozen=True)
class Folds:
    resampling: Resampling | None
    index: dict[Fold, int]
    note: str

    def indices(self, folds: Coded[Fold]) -> np.ndarray | None:
        return folds.lookup(lambda fold: self.index.get(fold, 0), np.intp) if self.resampling else None


def fold_values(columns: Sequence[pa.Array]) -> Coded[Fold] | None:
    if not columns:
        return None
    first, *others = (cells.coded(column, class_name) for column in columns)
    if not others:
        return Coded(first.codes, [(value,) for value in first.values])
    size = len(others[0].values)
    pairs, codes = np.unique(first.codes.astype(np.int64) * size + others[0].codes, return_inverse=True)
    values: list[Fold] = [(first.values[pair // size], others[0].values[pair % size]) for pair in pairs.tolist()]
    return Coded(codes.astype(np.min_scalar_type(len(values))), values)


def settle_folds(reading: Reading, seen: Counter[Fold] | None) -> Folds | None:
    """`seen` is None past the survey's limit."""
    columns = reading.resamples
    if not columns or (seen is not None and len(seen) < 2):
        return None
    over: Literal["folds", "repeats"] = "folds" if reading.design.fold else "repeats"
    option = f"--{over[:-1]}-column"
    if seen is None or len(seen) > MOST_FOLDS or seen.total() < 2 * len(seen):
        return Folds(None, {}, f"The {over} of {cited_list(columns)} are too many to give a spread over ({option}).")
    orders = [{value: at for at, value in enumerate(ordered(values))} for values in zip(*seen, strict=True)]
    folds = sorted(seen, key=lambda fold: [order[value] for order, value in zip(orders, fold, strict=True)])
    within = f" within {cited(columns[0])}" * (len(columns) > 1)
    note = f"{cited(columns[-1])}{within} marks {counted(len(folds), over[:-1])}, which the figures pool ({option})."
    return Folds(Resampling(over, len(folds)), {fold: at for at, fold in enumerate(folds)}, note)
