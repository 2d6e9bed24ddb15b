"""NumPy's .npy and .npz files. A matrix is a column of vectors, and nothing is ever unpickled."""

from typing import Any

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.table.names import cited_list
from reportgen.table.part import table_of
from reportgen.table.source_file import LoadedFile, SourceFile


def open_numpy(stored: SourceFile, stem: str) -> LoadedFile:
    """A lone array is named after its file, and an array of records gives a column for each field."""
    try:
        with stored.path.open("rb") as file:
            content = np.load(file, allow_pickle=False)
            loaded = {stem: content} if isinstance(content, np.ndarray) else dict(content)
    except (ValueError, MemoryError) as error:
        raise ReportgenError(
            f"Cannot read {stored.name} ({str(error)[:120]}). Save arrays of numbers or of text, as with "
            "labels.astype(str): reportgen does not load Python objects."
        ) from error
    arrays: dict[str, Any] = {}
    for name, array in loaded.items():
        arrays |= {field: array[field] for field in array.dtype.names} if array.dtype.names else {name: array}
    # Beside the rows, an archive often holds settings, images or the names of a matrix's columns.
    lengths = [array.shape[:1] for array in arrays.values() if array.ndim] or [()]
    spare = {array.shape[1:] for array in arrays.values() if array.ndim == 2} - {max(lengths, key=lengths.count)}
    columns = {name: array for name, array in arrays.items() if array.ndim in (1, 2) and array.shape not in spare}
    unread = [name for name in arrays if name not in columns]
    note = f"Left out of {stored.name}, as holding neither a value nor a vector for each row: {cited_list(unread)}."
    cells = table_of(columns, columns.values(), stored.name)
    return LoadedFile(stored, cells, np.arange(len(cells)) + 1, notes=(note,) if unread else ())
