"""The one door through which a saved result comes back, for `render`, `load` and the history alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import msgspec
from msgspec.structs import replace

from reportgen.errors import ReportgenError
from reportgen.result.breakdown import Comparison
from reportgen.result.document import SCHEMA_VERSION, Document, Result, UnlabelledResult


class _Versioned(msgspec.Struct):
    schema_version: int
    no_labels: bool = False


def from_json(content: bytes, name: str) -> Document:
    try:
        kind = msgspec.json.decode(content, type=_Versioned)
        if (version := kind.schema_version) > SCHEMA_VERSION:
            raise ReportgenError(
                f"{name} has format version {version}, and this reportgen reads up to {SCHEMA_VERSION}. Upgrade it."
            )
        result: Document = msgspec.json.decode(content, type=UnlabelledResult if kind.no_labels else Result)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ReportgenError(
            f"{name} is not a reportgen result ({error}). Write one with: reportgen build DATA -o result.json"
        ) from error
    with suspecting(name):
        # Every reader starts from the candidate and the date.
        if result.candidate not in [model.name for model in result.models]:
            raise LookupError(f"there is no model {result.candidate!r}")
        datetime.fromisoformat(result.provenance.created)
        return _migrated(result) if isinstance(result, Result) else result


@contextmanager
def suspecting(name: str) -> Iterator[None]:
    """Blames the stored file for whatever fails while it is used.

    The schema cannot say that the parts of a result agree. The code that relies on them can, so using a file tests it.
    """
    try:
        yield
    except ReportgenError:
        raise
    except Exception as error:
        raise ReportgenError(
            f"{name} was edited or damaged ({type(error).__name__}: {error}). Write it again with: reportgen build "
            "DATA -o result.json. If nobody changed the file, this is a bug in reportgen."
        ) from error


def _migrated(result: Result) -> Result:
    """Release 0.1 said in words alone that a gate did not apply, and judged a comparison only as it was shown."""
    gates = (
        replace(gate, applies=False) if gate.detail == "does not apply to this run" else gate for gate in result.gates
    )
    comparisons = (each if each.judgement else _judged(each, result) for each in result.comparisons)
    return replace(result, gates=tuple(gates), comparisons=tuple(comparisons))


def _judged(comparison: Comparison, result: Result) -> Comparison:
    info = result.info(comparison.metric)
    if info.better == "neither":
        return comparison
    gain, is_clear = (
        info.gain(comparison.difference.value or 0, 0),
        comparison.p_adjusted is not None and comparison.p_adjusted < 0.05,
    )
    return replace(comparison, judgement="unclear" if not (gain and is_clear) else "better" if gain > 0 else "worse")
