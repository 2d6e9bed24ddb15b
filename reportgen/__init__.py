"""Evaluation reports for classifiers. The names below are the whole public library."""

from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api.library import Report, evaluate, load

__all__ = ["Report", "ReportgenError", "__version__", "evaluate", "load"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loads NumPy and Arrow on first use, so that `reportgen --help` does not wait for them."""
        if name not in __all__:
            raise AttributeError(f"module 'reportgen' has no attribute '{name}'")
        return getattr(import_module("reportgen.api.library"), name)

    def __dir__() -> list[str]:
        return __all__
