"""`estimator=`: models that are already fitted score the table. Nothing is refitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.options import ColumnOptions, FittingOptions
from reportgen.rows.examples import MAX_FITTING_BYTES, as_feature
from reportgen.table import cells, names
from reportgen.table.arrays import to_column
from reportgen.table.names import cited, cited_list
from reportgen.table.table import Table, in_memory
from reportgen.wording import counted, printable, shortened


def scored_by(
    given: object, table: Table, frame: pd.DataFrame | None, columns: ColumnOptions, options: FittingOptions
) -> tuple[Table, ColumnOptions]:
    """The table with each estimator's outputs, and the options that name them.

    `frame` is the table as pandas holds it, if it does: a pipeline may rely on its types.
    """
    if columns.multilabel:
        raise ReportgenError("estimator= scores one class a row. For --multilabel, pass its scores as score=.")
    estimators = _by_name(given)
    inputs = {name: _inputs(name, each, table, columns, options) for name, each in estimators.items()}
    wanted = list(dict.fromkeys(column for own in inputs.values() for column in own))
    whole = in_memory(table, wanted, MAX_FITTING_BYTES, "estimator=. Score it in parts, and pass the scores.")
    features = pd.DataFrame({name: _feature(name, whole.cells[name], frame, whole.rows) for name in wanted})
    added, notes = {}, []
    named = {"prediction": columns.prediction, "score": columns.score}
    for number, (name, estimator) in enumerate(estimators.items(), 1):
        own: Any = features[inputs[name]]
        if not hasattr(estimator, "feature_names_in_"):
            own = own.iloc[:, 0].fillna("").astype(str) if options.text and not options.feature else own.to_numpy()
        for kind, column in _outputs(name, estimator, own).items():
            added[title := f"{kind} of estimator {number}"] = column
            named["prediction" if kind == "prediction" else "score"] += (f"{name}={title}",)
        notes.append(f"{cited(name)} was given already fitted, and scored {cited_list(inputs[name], 4)} (estimator=).")
    table = replace(table.adding(whole.rows, added), notes=(*table.notes, *notes))
    return table, msgspec.structs.replace(columns, **named)


def _by_name(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        given = {type(given.steps[-1][1] if hasattr(given, "steps") else given).__name__: given}
    if not given:
        raise ReportgenError("estimator= is an empty dict. Give a fitted estimator, or a dict of them by name.")
    for name, each in given.items():
        if not hasattr(each, "predict") or isinstance(each, type):
            raise ReportgenError(
                f"estimator= takes a fitted classifier, or a dict of them by name; {cited(str(name))} is none."
            )
        if not hasattr(each, "classes_"):
            raise ReportgenError(
                f"estimator=: {cited(str(name))} has no classes_, so it is not a fitted classifier. Fit it first, or "
                "pass it as model= to have it cross-validated."
            )
    return {str(name).replace("=", ":").strip(): each for name, each in given.items()}


def _inputs(name: str, estimator: Any, table: Table, columns: ColumnOptions, options: FittingOptions) -> list[str]:
    """The table's columns, in the order that the estimator learnt them."""
    if (known := getattr(estimator, "feature_names_in_", None)) is not None:
        found = [cells.cell_text(each) for each in known]
        if lacking := [each for each in found if each not in table.columns]:
            raise ReportgenError(
                f"estimator=: {cited(name)} was fitted to {cited_list(lacking)}, which the table lacks."
            )
        return found
    if typed := options.feature or ([options.text] if options.text else []):
        return [names.find(each, table.columns, "feature=", table.name) for each in typed]
    roles = filter(None, (columns.label, columns.weight, columns.count, columns.id))
    taken = {column for each in roles for column in names.matching(each, table.columns)}
    rest = [column for column in table.columns if column not in taken]
    if not columns.label or len(rest) != getattr(estimator, "n_features_in_", None):
        raise ReportgenError(
            f"estimator=: {cited(name)} does not know its features' names. List their columns in its order with "
            "feature=[…], or name a column of text with text=."
        )
    return rest


def _feature(name: str, column: pa.ChunkedArray, frame: pd.DataFrame | None, rows: np.ndarray) -> pd.Series:
    """A file's text is typed as pandas would read it."""
    if frame is not None and name in frame.columns:
        return frame[name].iloc[rows].reset_index(drop=True)
    if not cells.is_text(own := cells.plain(column)):
        return own.to_pandas()
    values = pd.Series(as_feature(name, own)[name])
    if values.dtype.kind == "f":
        return values.astype(np.int64) if cells.matches(own, r"^-?[0-9]{1,15}$").all() else values
    flags = values.str.lower()
    return flags == "true" if flags.isin(["true", "false"]).all() else values.where(values.notna(), np.nan)


def _outputs(name: str, estimator: Any, features: Any) -> dict[str, pa.Array]:
    """Scores are bound to `classes_` by name."""
    methods = {"probability": "predict_proba", "margin": "decision_function"}
    kind = next((kind for kind, method in methods.items() if hasattr(estimator, method)), None)
    if kind == "margin" and getattr(estimator, "decision_function_shape", "") == "ovo" and len(estimator.classes_) > 2:
        kind = None  # it scores pairs of classes
    if hasattr(estimator, "feature_names_in_"):
        features = features.set_axis(list(estimator.feature_names_in_), axis=1)
    try:
        predicted = np.asarray(estimator.predict(features))
        scores = np.asarray(getattr(estimator, methods[kind])(features)) if kind else None
    except Exception as error:
        reason = shortened(printable(" ".join(str(error).split())), 300)
        raise ReportgenError(f"estimator=: {cited(name)} could not score the table: {reason}") from error
    if predicted.size != len(features):
        raise ReportgenError(f"estimator=: {cited(name)} predicts several outputs. Pass one of them as prediction=.")
    outputs = {"prediction": cells.plain(to_column(predicted.ravel(), name))}
    if kind and scores is not None:
        outputs[kind] = _by_class(name, scores, estimator.classes_)
    return outputs


def _by_class(name: str, scores: np.ndarray, classes: Sequence[Any]) -> pa.Array:
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    scores = cells.widened(scores) if scores.dtype == np.float32 else scores.astype(np.float64)
    if scores.shape[1:] != (len(classes),):
        raise ReportgenError(
            f"estimator=: {cited(name)} has {counted(len(classes), 'class', 'classes')}, but not a score for each."
        )
    return pa.StructArray.from_arrays(list(map(pa.array, scores.T)), [cells.cell_text(each) for each in classes])
