"""Rows that belong together, such as one patient's: from their ids to the indices that analysis sums by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.infer.clusters import FEWEST_UNASKED
from reportgen.infer.reading import Clustering
from reportgen.rows.ids import ALONE, IdSketch
from reportgen.rows.predictions import MOST_CLUSTERS
from reportgen.table.hashing import GAP_HASHES, id_hashes, mixed
from reportgen.table.names import cited, cited_list
from reportgen.wording import counted


def cluster_keys(ids: pa.Array, has_gap_words: bool, positions: np.ndarray) -> np.ndarray:
    """A hash of each row's id, or of its position where it has none."""
    hashes, present = id_hashes(ids)
    if has_gap_words:
        present = present & ~np.isin(hashes, GAP_HASHES)
    keys = hashes & ~ALONE
    keys[~present] = mixed(positions[~present].astype(np.uint64)) | ALONE
    return keys


@dataclass(frozen=True)
class Clusters:
    candidate: int  # which of the reading's
    column: str
    count: int
    keys: np.ndarray | None  # ascending; None where they are too many to keep apart
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return MOST_CLUSTERS if self.keys is None else len(self.keys)

    def indices(self, keys: np.ndarray) -> np.ndarray:
        return (keys % MOST_CLUSTERS).astype(np.intp) if self.keys is None else np.searchsorted(self.keys, keys)


def settle_clusters(candidates: Sequence[Clustering], seen: Sequence[IdSketch]) -> Clusters | None:
    """The column that was named; or the likeliest that recurs, unless it lies within a coarser one."""
    usable = [
        at
        for at, (candidate, own) in enumerate(zip(candidates, seen, strict=True))
        if candidate.named or (own.repeats and own.count - own.alone >= FEWEST_UNASKED)
    ]
    if not usable:
        return None
    around = [at for at in usable if at == usable[0] or candidates[at].field.column in candidates[usable[0]].within]
    chosen = min(around, key=lambda at: seen[at].count)
    own, column = seen[chosen], candidates[chosen].field.column
    if own.count < 2:
        raise ReportgenError(
            f"--cluster: {cited(column)} has the same value in every row, and one cluster cannot show how clusters "
            "vary. Name a finer column, or leave the option out."
        )
    notes = []
    if not candidates[chosen].named:
        notes.append(
            f"Rows that share a value of {cited(column)} are taken to belong together, and the intervals allow for "
            f"its {counted(own.count, 'cluster')} (--cluster, --no-cluster)."
        )
    others = [candidates[at] for at in usable if at != chosen and column not in candidates[at].within]
    if others:
        crossed = cited_list([other.field.column for other in others])
        notes.append(f"The intervals do not allow for the repeats of {crossed} across those clusters (--cluster).")
    if own.alone:
        notes.append(f"{counted(own.alone, 'row')} without a value in {cited(column)} counted as a cluster each.")
    if own.halvings:
        notes.append(f"The number of clusters is estimated from 1 in {1 << own.halvings:,} ids.")
    return Clusters(chosen, column, own.count, own.keys if own.count <= MOST_CLUSTERS else None, tuple(notes))
