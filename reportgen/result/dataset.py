"""A labelled dataset, and how models were fitted to it."""

from typing import Literal

from reportgen.result.base import Record


class Dataset(Record, frozen=True):
    separability: Literal["linear", "non-linear", "overlapping"]
