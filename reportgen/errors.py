"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class ReportgenError(Exception):
    """Bad usage, bad input or an output that cannot be written. The message gives the place and the way out."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, with a leading space; empty where none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
