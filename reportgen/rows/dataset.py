"""A table whose every row has been checked against its reading."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from reportgen.errors import ReportgenError
from reportgen.infer.reading import Reading
from reportgen.result.document import Setting
from reportgen.result.input import RowReference
from reportgen.rows.decode import Subset, batches
from reportgen.rows.describe import validation_chooses
from reportgen.rows.encoding import Encoding
from reportgen.rows.groups import Grouping
from reportgen.rows.passes import Passes, read_ahead
from reportgen.rows.predictions import Batch, Description, Located, OtherRows, T
from reportgen.rows.survey import Surveys
from reportgen.table import cells
from reportgen.table.table import Table


@dataclass(frozen=True)
class Dataset:
    description: Description
    reading: Reading
    stated: dict[str, Setting]  # the reading, as options
    table: Table  # as it was given
    wide: Table  # with each example once
    positions: tuple[np.ndarray, ...]  # where models are stacked: by model, those of the same examples
    encoding: Encoding
    surveys: Surveys
    passes: Passes
    subset: Subset = "judged"

    def reduce(self, count: Callable[[Batch], T]) -> T:
        total = self.passes.reduce(self.subset, self.encoding, count)
        if total is None:
            raise ReportgenError(f"{self.table.name} changed while it was being read. Run again.")
        return total

    def in_order(self, columns: Sequence[str], model: int) -> Iterator[Located]:
        """Yields the batches in the input's order, parsed anew, with that model's rows as they stand in the table."""
        decoder = self.encoding.decoder
        if self.positions:  # stacked, and so in memory already
            own = self.table.take(self.positions[model], columns)
        wanted = dict.fromkeys([*decoder.reading.columns, *(() if self.positions else columns)])
        for chunk in read_ahead(batches(self.wide.chunks(list(wanted)), decoder.reading)):
            for decoded in (valid for _, valid, _ in decoder.subsets(chunk, self.subset)):
                for batch in self.encoding.batches(decoded, self.subset):
                    if self.positions:
                        rows = np.searchsorted(self.positions[0], batch.positions)
                        positions, shown = self.positions[model][rows], own
                    else:
                        rows = np.searchsorted(chunk.rows, batch.positions)
                        positions, shown = batch.positions, chunk.cells.select(list(columns))
                    yield Located(
                        batch, self.table.place_cells(positions), shown.take(cells.to_arrow(rows)) if columns else shown
                    )

    def cite(self, positions: Sequence[int], *, with_ids: bool = False) -> list[RowReference]:
        show, ids = self.reading.show, self.reading.roles.get("id", ())
        rows = self.table.texts(positions, list(dict.fromkeys([*ids[:with_ids], *show])))
        return [
            RowReference(place, (row.get(ids[0]) if ids else None) or None, {name: row[name] for name in show})
            for place, row in zip(self.table.places(positions), rows, strict=True)
        ]

    def grouped(self, groupings: Mapping[str, Grouping]) -> "Dataset":
        """Returns the rows with these groups of these columns, in the reading's order, in place of their slices."""
        own = tuple(groupings.get(each.field.column) for each in self.encoding.reading.slices)
        description = replace(self.description, slice_columns=tuple(each.column for each in own if each))
        return replace(self, description=description, encoding=replace(self.encoding, groupings=own))

    def own_position(self, model: int, position: int) -> int:
        return int(self.positions[model][np.searchsorted(self.positions[0], position)]) if self.positions else position

    @property
    def others(self) -> OtherRows:
        chooses = validation_chooses(self.encoding, self.surveys)
        return OtherRows(self.beside("validation") if chooses else None, self.beside("training"))

    def beside(self, subset: Subset) -> "Dataset | None":
        """Other rows of the table, read as the judged ones are, without those of a class that these lack."""
        survey, known = self.surveys.get(subset), self.encoding.classes.index
        if not (survey and survey.lines) or (survey.truth.mass and known.keys().isdisjoint(survey.truth.mass)):
            return None
        own = self.description
        columns = own.slice_columns if subset == "unlabelled" else ()
        own = replace(
            own, input=structs.replace(own.input, rows=survey.rows), slice_columns=columns, clusters=0, resampling=None
        )
        return replace(self, description=own, subset=subset)
