"""Which columns are features, and of what kind."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.result.dataset import Features, LeftOut
from reportgen.table import cells
from reportgen.table.names import find, is_row_number, is_some_id
from reportgen.wording import listing, quoted

SPLIT_MARKS = {"train": False, "training": False, "test": True, "testing": True}  # whether the row is held out
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?|\d\d?[-/.]\d\d?[-/.]\d{4}( .*)?"
_SAMPLE = 2_000

EMPTY = "empty"
CONSTANT = "constant"
IDS = "ids or row numbers"
DATES = "dates"
MARKS = "marks of a split, which --split would use"
UNIQUE_TEXT = "text that rarely repeats, which --text would use"


@dataclass(frozen=True)
class FeatureSet:
    numeric: tuple[str, ...]
    categorical: tuple[str, ...]
    text: str | None = None
    text_is_prose: bool = False  # sentences, rather than single words or names

    @property
    def tabular(self) -> list[str]:
        return [*self.numeric, *self.categorical]

    @property
    def columns(self) -> list[str]:
        return self.tabular if self.text is None else [*self.tabular, self.text]


def find_column(frame: pd.DataFrame, typed: str, option: str) -> str:
    return find(typed, frame.columns, option, "the table, without its label, id, weight, count and split,")


def read_words_as_gaps(frame: pd.DataFrame, text: str | None) -> dict[str, int]:
    """Makes numbers of the columns in which a few cells are words such as "unknown". Returns how many, by column."""
    gaps = {}
    for name, column in list(frame.items()):
        if _is_numeric(column) or name == text or column.nunique() <= 10:
            continue
        texts = pa.array(column, pa.string())
        decimal_comma = cells.has_decimal_commas(texts[:_SAMPLE])
        is_code = cells.matches(texts[:_SAMPLE], r"^0[0-9]").any()
        if is_code or not np.isfinite(cells.numbers(texts[:_SAMPLE], decimal_comma)).any():
            continue
        values = cells.numbers(texts, decimal_comma)
        words = column[~np.isfinite(values)].dropna()
        if 0 < len(words) <= column.count() / 10 and not words.str.contains(r"\d").any():
            frame[name], gaps[str(name)] = np.where(np.isfinite(values), values, np.nan), len(words)
    return gaps


def choose_features(
    frame: pd.DataFrame, typed: Sequence[str], text: str | None
) -> tuple[FeatureSet, dict[str, list[str]]]:
    """The features, and the other columns by the reason that they are left out. `typed` is --feature."""
    named = dict.fromkeys(find_column(frame, each, "--feature") for each in typed)
    by_reason = _by_reason(frame, [name for name in named or frame.columns if name != text], guess=not named)
    kept = by_reason.pop("", [])
    if not kept and text is None and len(by_reason.get(UNIQUE_TEXT, ())) == 1:
        text = by_reason.pop(UNIQUE_TEXT)[0]
    if (named and by_reason) or (not kept and text is None):
        raise _no_features(by_reason, bool(named))
    if text is not None and (_is_numeric(frame[text]) or frame[text].nunique() < 2):
        raise ReportgenError(f"--text {quoted(text)} holds numbers or nothing that varies. Name a column of text.")
    numeric = tuple(name for name in kept if _is_numeric(frame[name]))
    categorical = tuple(name for name in kept if not _is_numeric(frame[name]))
    return FeatureSet(numeric, categorical, text, text is not None and _is_prose(frame[text])), by_reason


def _by_reason(frame: pd.DataFrame, names: list[str], *, guess: bool) -> dict[str, list[str]]:
    """The columns by why they are no features, and under "" those that are."""
    found = defaultdict(list)
    for name in names:
        found[(guess and _suspect(name, frame[name])) or _unusable(frame[name]) or ""].append(name)
    return dict(found)


def _no_features(left_out: dict[str, list[str]], were_named: bool) -> ReportgenError:
    if not left_out:
        return ReportgenError("The table holds neither predictions nor features to fit a model on. Add either.")
    reasons = "; ".join(f"{listing([*map(quoted, names)])} ({reason})" for reason, names in left_out.items())
    return ReportgenError(
        f"No model can learn from {reasons}. Take that out of --feature."
        if were_named
        else f"There is no feature to fit a model on. Left out: {reasons}. Name the features with --feature or --text."
    )


def summarise_features(frame: pd.DataFrame, features: FeatureSet, left_out: dict[str, list[str]]) -> Features:
    missing = frame[features.columns].isna().to_numpy()
    return Features(
        numeric=len(features.numeric),
        categorical=len(features.categorical),
        text=features.text,
        with_gaps=int(missing.any(axis=0).sum()),
        missing_share=float(missing.mean()),
        left_out=tuple(LeftOut(reason, tuple(names[:20]), len(names)) for reason, names in left_out.items()),
    )


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind == "f"


def _is_prose(column: pd.Series) -> bool:
    return bool(column.dropna().head(_SAMPLE).str.count(r"\S+").mean() >= 4)


def _unusable(column: pd.Series) -> str | None:
    distinct, present = column.nunique(), column.count()
    if present == 0:
        return EMPTY
    if distinct == 1 and present == len(column):
        return CONSTANT
    return UNIQUE_TEXT if not _is_numeric(column) and distinct > max(10, present / 2) else None


def _suspect(name: str, column: pd.Series) -> str | None:
    """Guesses, which naming the column in --feature overrules."""
    values = column.dropna()
    if values.empty:
        return None
    if (is_some_id(name) or is_row_number(name)) and values.nunique() > 2:  # two values are a flag, as in "has_id"
        return IDS
    if _is_numeric(column):
        return IDS if _counts_rows(values.to_numpy()) else None
    if values.head(_SAMPLE).str.fullmatch(_DATE).all():
        return DATES
    return MARKS if {value.strip().casefold() for value in values.unique()} <= SPLIT_MARKS.keys() else None


def _counts_rows(values: np.ndarray) -> bool:
    """Distinct whole numbers with almost no gaps; or, in rising order, with the gaps that filtering leaves."""
    if len(values) < 10 or (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    steps = np.diff(values)
    if (steps == steps[0]).all():
        return True
    return bool(np.ptp(values) < len(values) * (3 if (steps > 0).all() else 1.1))
