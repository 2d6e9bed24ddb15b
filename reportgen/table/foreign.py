"""Formats that reportgen does not read, known by their first bytes so that the refusal can name them."""

import re
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.wording import printable

_EXPORT = "Export the table as Parquet or CSV."
_UNPACK = "Unpack it first, or compress it with gzip or Zstandard."
_SIGNATURES = {
    rb"Obj\x01": ("an Avro file", _EXPORT),
    rb"ORC[\x00-\x08\x0a\x0e-\x1f].*\x00": ("an ORC file", _EXPORT),
    rb"FEA1.*\x00": ("a Feather file of version 1", _EXPORT),
    rb"SQLite format 3\x00": ("an SQLite database", _EXPORT),
    rb".{8}DUCK.\x00": ("a DuckDB database", _EXPORT),
    rb"\x89HDF": ("an HDF5 file", _EXPORT),
    rb"(RD[XA][23]\n)?X\n\x00": ("an R data file", _EXPORT),
    rb"<stata_dta>": ("a Stata file", _EXPORT),
    rb"\$FL[23]@": ("an SPSS file", _EXPORT),
    rb"\x00{12}\xc2\xea\x81\x60": ("a SAS data set", _EXPORT),
    rb"\x80[\x02-\x05]": ("a Python pickle", "Load it in Python, and pass it to reportgen.evaluate."),
    rb"%PDF-": ("a PDF document", "Name the table of labels and predictions instead."),
    rb"\xff\x06\x00\x00sNaPpY": ("compressed with Snappy", _UNPACK),
    rb"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    rb".{257}ustar(\x0000|  \x00)": ("a tar archive", _UNPACK),
}
SIGNATURE_BYTES = 512


def refuse_foreign_file(name: str, head: bytes) -> None:
    found = [said for signature, said in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)]
    if name.lower().endswith(".snappy"):  # as Hadoop and Spark write it, it has no signature
        found.append(("compressed with Snappy", _UNPACK))
    if found:
        raise ReportgenError(f"{name} is {found[0][0]}, which reportgen does not read. {found[0][1]}")


def refuse_foreign_folder(folder: Path) -> None:
    """Like Delta Lake, these keep files whose rows were replaced."""
    for pattern, kind in ((".hoodie", "Hudi"), ("metadata/*.metadata.json", "Iceberg")):
        if any(folder.glob(pattern)):
            raise ReportgenError(
                f"{printable(str(folder))} is an Apache {kind} table, which reportgen does not read. {_EXPORT}"
            )
