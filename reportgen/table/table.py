"""Parts and joined files as one table, read in chunks of the columns asked for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.result.input import DroppedRows
from reportgen.table.cells import as_text, cell_text, plain, to_arrow
from reportgen.table.files import OpenFile
from reportgen.table.names import cited_list, folded, is_row_number
from reportgen.table.part import Chunk, Part, prefixed

# A position is a part's number, then this many bits for the row's number within the part.
ROW_BITS = 40
_MOST_NOTES = 5


@dataclass(frozen=True)
class Member:
    """A part with its place in the table."""

    number: int
    part: Part
    own_names: dict[str, str]  # by the table's name for a column, where they differ
    constants: dict[str, str]

    def chunks(self, columns: Sequence[str], keep_blank: bool) -> Iterator[Chunk]:
        stored = [name for name in columns if name not in self.constants]
        own = [self.own_names.get(name, name) for name in stored] or list(self.part.columns[:1])
        start = self.number << ROW_BITS
        for chunk in self.part.chunks(own, keep_blank):
            cells = chunk.cells.rename_columns(stored or own)
            for name in self.constants.keys() & columns:
                cells = cells.append_column(name, pa.repeat(self.constants[name], len(cells)))
            strays = tuple((reason, start + row) for reason, row in chunk.strays)
            yield Chunk(cells.select(columns) if self.constants else cells, chunk.rows + start, strays)


class Filter(Protocol):
    @property
    def column(self) -> str: ...

    def keeps(self, column: pa.Array) -> np.ndarray: ...


@dataclass(frozen=True)
class Origin:
    """Where the cells of an added column stand."""

    positions: np.ndarray
    table: "Table | None" = None  # a joined file; or else these are other rows of the same table


@dataclass(frozen=True)
class Added:
    """Columns that are held in memory: joined, unstacked or worked out. The table has only these rows."""

    positions: np.ndarray  # ascending
    cells: dict[str, pa.Array]
    origins: dict[str, Origin]


@dataclass(frozen=True)
class Table:
    name: str
    stem: str
    paths: tuple[Path, ...]
    members: tuple[Member, ...]
    columns: tuple[str, ...]
    from_files: bool
    notes: tuple[str, ...] = ()
    joins: tuple["Table", ...] = ()
    joined: dict[str, tuple[str, str]] = field(default_factory=dict)  # by column: its header and its file's model
    join_id: str | None = None
    dropped: tuple[DroppedRows, ...] = ()  # rows that found no match
    keep_blank: bool = False
    filters: tuple[Filter, ...] = ()
    where: tuple[str, ...] = ()  # those that the user gave, in words
    added: Added | None = None

    @property
    def all_members(self) -> list[Member]:
        return [member for table in (self, *self.joins) for member in table.members]

    def chunks(self, columns: Sequence[str], members: Iterable[Member] | None = None) -> Iterator[Chunk]:
        """Their `rows` are positions."""
        wanted = list(dict.fromkeys([*columns, *(each.column for each in self.filters)]))
        stored = [name for name in wanted if not (self.added and name in self.added.cells)] or list(self.columns[:1])
        for member in self.members if members is None else members:
            for chunk in member.chunks(stored, self.keep_blank):
                chunk = self._with_added(chunk, wanted)
                yield chunk.select(columns).where(self._kept(chunk)) if self.filters else chunk

    def _with_added(self, chunk: Chunk, columns: Sequence[str]) -> Chunk:
        if not (added := self.added):
            return chunk
        indices = np.searchsorted(added.positions, chunk.rows)
        kept = added.positions.take(indices, mode="clip") == chunk.rows
        own, taken = chunk.cells.filter(to_arrow(kept)), to_arrow(indices[kept])
        cells = {name: added.cells[name].take(taken) if name in added.cells else own[name] for name in columns}
        return Chunk(pa.table(cells), chunk.rows[kept], chunk.strays)

    def _kept(self, chunk: Chunk) -> np.ndarray:
        kept = np.ones(len(chunk.rows), bool)
        for each in self.filters if len(kept) else ():
            kept &= each.keeps(plain(chunk.cells[each.column]))
        return kept

    def adding(
        self, positions: np.ndarray, cells: dict[str, pa.Array], origins: dict[str, Origin] | None = None
    ) -> "Table":
        """With these columns too, and only these of its rows."""
        columns, origins = (*self.columns, *cells), origins or {}
        if earlier := self.added:
            indices = np.searchsorted(earlier.positions, positions)
            cells = {name: column.take(to_arrow(indices)) for name, column in earlier.cells.items()} | cells
            origins = {
                name: Origin(own.positions[indices], own.table) for name, own in earlier.origins.items()
            } | origins
        return replace(self, columns=columns, added=Added(positions, cells, origins))

    def file_of(self, column: str) -> "Table":
        """The joined file that has it, or else this table."""
        origin = self.added.origins.get(column) if self.added else None
        return (origin.table if origin else None) or self

    def places(self, positions: Sequence[int], column: str | None = None, *, name_file: bool = False) -> list[str]:
        """Where these rows are; with a column, in the file that the column came from."""
        if self.added and (origin := self.added.origins.get(column or "")):
            there = origin.positions[np.searchsorted(self.added.positions, positions)].tolist()
            return origin.table.places(there, name_file=True) if origin.table else self.places(there)
        return (
            self.place_cells(np.array(positions, np.int64), name_file=name_file).to_pylist() if len(positions) else []
        )

    def place_cells(self, positions: np.ndarray, *, name_file: bool = False) -> pa.Array:
        wanted, back = np.unique(positions, return_inverse=True)
        found = []
        for member, own in self._by_member(wanted):
            places = member.part.places(own % (1 << ROW_BITS))
            found.append(prefixed(f"{member.part.name}, ", places) if name_file or len(self.members) > 1 else places)
        return pa.concat_arrays(found).take(to_arrow(back))

    def take(self, positions: np.ndarray, columns: Sequence[str]) -> pa.Table:
        """The cells of these rows, in the order asked. Each part is read only as far as it must be."""
        if not columns:
            return pa.table({})
        found = []
        for member, wanted in self._by_member(np.unique(positions)):
            for chunk in self.chunks(columns, [member]):
                found.append(chunk.where(np.isin(chunk.rows, wanted)))
                if len(chunk.rows) and chunk.rows[-1] >= wanted[-1]:
                    break
        whole = concatenated(found)
        return whole.cells.take(to_arrow(np.searchsorted(whole.rows, positions)))

    def texts(self, positions: Sequence[int], columns: Sequence[str]) -> list[dict[str, str]]:
        """The cells of a few rows."""
        rows = self.take(np.array(positions), columns).to_pylist() if columns else [{}] * len(positions)
        return [{name: cell_text(cell) for name, cell in row.items()} for row in rows]

    def _by_member(self, ascending: np.ndarray) -> Iterator[tuple[Member, np.ndarray]]:
        for own in np.split(ascending, np.flatnonzero(np.diff(ascending >> ROW_BITS)) + 1):
            yield self.members[own[0] >> ROW_BITS], own


def assemble(files: Sequence[OpenFile], name: str, stem: str, *, from_files: bool) -> Table:
    """Parts may order and spell their columns differently, but must have the same ones."""
    names = [[*file.part.columns, *file.constants] for file in files]
    # Only some parts may have been written with an index column.
    columns = tuple(name for name in names[0] if not is_row_number(name) or all(name in other for other in names))
    members = [
        Member(number, file.part, _own_names(file, own, columns, files[0]), file.constants)
        for number, (file, own) in enumerate(zip(files, names, strict=True))
    ]
    paths = tuple(file.path for file in files if file.path)
    notes = list(dict.fromkeys(note for file in files for note in file.notes))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more such notes on the parts are left out."]
    return Table(name, stem, paths, tuple(members), columns, from_files, tuple(notes))


def _own_names(file: OpenFile, own: Sequence[str], columns: Sequence[str], first: OpenFile) -> dict[str, str]:
    """A part's spellings of the columns that it spells otherwise than the first."""
    present = set(own)
    by_folded = {} if present.issuperset(columns) else {folded(name): name for name in own}
    respelled = {name: by_folded.get(folded(name), "") for name in columns if name not in present}
    lacking = [name for name, found in respelled.items() if not found]
    extra = [name for name in sorted(present - {*columns, *respelled.values()}) if not is_row_number(name)]
    if lacking or extra:
        difference = f"lacks {cited_list(lacking)}" if lacking else f"also has {cited_list(extra)}"
        raise ReportgenError(
            f"{file.part.name} has other columns than {first.part.name}: it {difference}. Several files are "
            "read as parts of one table; for labels in one file and predictions in another, use --join."
        )
    return respelled


def concatenated(chunks: Sequence[Chunk]) -> Chunk:
    """A column whose type differs between parts becomes text."""
    tables = [chunk.cells for chunk in chunks]
    if any(not table.schema.equals(tables[0].schema) for table in tables):
        for index, name in enumerate(tables[0].column_names):
            if len({table.schema.field(index).type for table in tables}) > 1:
                texts = [as_text(plain(table.column(index))).cast(pa.large_string()) for table in tables]
                tables = [table.set_column(index, name, text) for table, text in zip(tables, texts, strict=True)]
    return Chunk(
        pa.concat_tables(tables, promote_options="default"),
        np.concatenate([chunk.rows for chunk in chunks]),
        tuple(stray for chunk in chunks for stray in chunk.strays),
    )


def no_rows(table: Table) -> ReportgenError:
    return ReportgenError(f"{table.name} has no rows, only the header {cited_list(table.columns)}.")


def in_memory(table: Table, columns: Sequence[str], most_bytes: int, refusal: str) -> Chunk:
    chunks, size = [], 0
    for chunk in table.chunks(columns):
        chunks.append(chunk)
        if (size := size + chunk.cells.nbytes + chunk.rows.nbytes) > most_bytes:
            raise ReportgenError(f"{table.name} needs over {most_bytes >> 20:,} MB of memory, the limit for {refusal}")
    if not any(len(chunk.rows) for chunk in chunks):
        raise no_rows(table)
    return concatenated(chunks)
