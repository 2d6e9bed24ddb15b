"""Which columns are features, and of what kind."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.options import FittingOptions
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


def read_words_as_gaps(frame: pd.DataFrame, keep: str | None) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """A few cells such as "unknown" should not turn a measurement into text. Also gives those cells, by column."""
    numbers, words = {}, {}
    for name, column in frame.items():
        if _is_numeric(column) or name == keep or column.nunique() <= 10:
            continue
        texts = pa.array(column, pa.string())
        decimal_comma = cells.has_decimal_commas(texts[:_SAMPLE])
        is_code = cells.matches(texts[:_SAMPLE], r"^0[0-9]").any()
        if is_code or not np.isfinite(cells.numbers(texts[:_SAMPLE], decimal_comma)).any():
            continue
        values = cells.numbers(texts, decimal_comma)
        stray = column[~np.isfinite(values)].dropna()
        if 0 < len(stray) <= column.count() / 10 and not stray.str.contains(r"\d").any():
            numbers[str(name)], words[str(name)] = np.where(np.isfinite(values), values, np.nan), stray
    return frame.drop(columns=[*numbers]).join(pd.DataFrame(numbers, frame.index))[frame.columns], words


def choose_features(frame: pd.DataFrame, options: FittingOptions) -> tuple[FeatureSet, dict[str, list[str]]]:
    """The features, and the other columns by the reason that they are left out."""
    text = None if options.text is None else find_column(frame, options.text, "--text")
    named = dict.fromkeys(find_column(frame, typed, "--feature") for typed in options.feature)
    kept: list[str] = []
    left_out: dict[str, list[str]] = defaultdict(list)
    for name in named or frame.columns:
        if name == text:
            continue
        reason = _unusable(frame[name]) if named else _suspect(name, frame[name]) or _unusable(frame[name])
        (left_out[reason] if reason else kept).append(name)

    if not kept and text is None and len(left_out.get(UNIQUE_TEXT, ())) == 1:
        text = left_out.pop(UNIQUE_TEXT)[0]
    reasons = "; ".join(f"{listing([*map(quoted, names)])} ({reason})" for reason, names in left_out.items())
    if named and left_out:
        raise ReportgenError(f"No model can learn from {reasons}. Take that out of --feature.")
    if not kept and text is None:
        raise ReportgenError(
            f"There is no feature to fit a model on. Left out: {reasons}. Name the features with --feature or --text."
            if left_out
            else "The table holds neither predictions nor features to fit a model on. Add columns of either."
        )
    if text is not None and (_is_numeric(frame[text]) or frame[text].nunique() < 2):
        raise ReportgenError(f"--text {quoted(text)} holds numbers or nothing that varies. Name a column of text.")
    numeric = tuple(name for name in kept if _is_numeric(frame[name]))
    categorical = tuple(name for name in kept if not _is_numeric(frame[name]))
    return FeatureSet(numeric, categorical, text, text is not None and _is_prose(frame[text])), dict(left_out)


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
