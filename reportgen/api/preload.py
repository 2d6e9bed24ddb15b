"""Slow imports, done on another core while NumPy counts."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path


@contextmanager
def preloading(outputs: Sequence[Path]) -> Iterator[None]:
    """Only for work that imports little itself: two threads inside one package's imports can deadlock."""
    draws = any(path.suffix.lower() in (".html", ".pdf") for path in outputs)
    with ThreadPoolExecutor(1) as importer:
        for module in ["scipy.special", *(["matplotlib.figure", "jinja2"] if draws else [])]:
            importer.submit(import_module, module)  # a failure shows again where the module is used
        yield
