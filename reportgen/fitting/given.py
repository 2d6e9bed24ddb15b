"""`estimator=`: models that are already fitted score the table. Nothing is refitted."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from reportgen.errors import ReportgenError
from reportgen.options import ColumnOptions, FittingOptions
from reportgen.rows.examples import MAX_FITTING_BYTES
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
    held = {} if frame is None else {cells.cell_text(key): own.iloc[whole.rows] for key, own in frame.items()}
    series = {name: held[name] if name in held else _as_pandas(table, name, whole.cells[name]) for name in wanted}
    features = pd.concat([own.reset_index(drop=True) for own in series.values()], axis=1)
    added, notes = {}, []
    named = {"prediction": columns.prediction, "score": columns.score}
    for number, (name, estimator) in enumerate(estimators.items(), 1):
        own: Any = features.iloc[:, [*map(wanted.index, inputs[name])]]
        if known := _feature_names(estimator):
            own = own.set_axis([known[column] for column in inputs[name]], axis=1)
        elif options.text and not options.feature:
            own = own.iloc[:, 0].fillna("").astype(str)
        elif _learnt(estimator, "n_features_in_") or (frame is not None and frame.attrs.get("was_array")):
            own = own.to_numpy()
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


def _unwrapped(estimator: Any, end: int) -> Iterator[Any]:
    """The estimator, then what it hands its input to (end 0) or takes its output from (end -1), and so on inwards."""
    yield estimator
    steps = [step for _, step in getattr(estimator, "steps", ()) if step not in (None, "passthrough")]
    inner = steps[end] if steps else getattr(estimator, "best_estimator_", getattr(estimator, "estimator_", None))
    if inner is not None:
        yield from _unwrapped(inner, end)


def _learnt(estimator: Any, attribute: str) -> Any:
    return next((getattr(each, attribute) for each in _unwrapped(estimator, 0) if hasattr(each, attribute)), None)


def _feature_names(estimator: Any) -> dict[str, str]:
    """As the estimator spells them and in its order, by the table's spelling. Empty where it learnt none."""
    known = _learnt(estimator, "feature_names_in_")
    return {} if known is None else {cells.cell_text(each): each for each in known}


def _inputs(name: str, estimator: Any, table: Table, columns: ColumnOptions, options: FittingOptions) -> list[str]:
    """The table's columns, in the order that the estimator learnt them. It may drop those that the table lacks."""
    if known := _feature_names(estimator):
        if found := [each for each in known if each in table.columns]:
            return found
        raise ReportgenError(f"estimator=: {cited(name)} was fitted to {cited_list(known)}, which the table lacks.")
    if typed := options.feature or ([options.text] if options.text else []):
        return [names.find(each, table.columns, "feature=", table.name) for each in typed]
    counts = [each.split("=")[-1] for each in columns.count]
    roles = filter(None, (columns.label, columns.weight, columns.id, *counts))
    taken = {column for each in roles for column in names.matching(each, table.columns)}
    rest = [column for column in table.columns if column not in taken]
    if not columns.label or not rest or _learnt(estimator, "n_features_in_") not in (len(rest), None):
        raise ReportgenError(
            f"estimator=: {cited(name)} does not know its features' names. List their columns in its order with "
            "feature=[…], or name a column of text with text=."
        )
    return rest


def _as_pandas(table: Table, name: str, column: pa.ChunkedArray) -> pd.Series:
    """The column as pandas would read it from its file. Only text that has no type is parsed."""
    untyped = getattr(table.file_of(name).members[0].part, "untyped", None)
    if untyped:
        # The second column keeps an empty cell from being a blank line.
        pyarrow.csv.write_csv(pa.table([column, column], ["cell", "again"]), text := io.BytesIO())
        decimal = "," if cells.has_decimal_commas(cells.plain(column)) else "."
        parsed = pd.read_csv(io.BytesIO(text.getvalue()), usecols=[0], decimal=decimal, low_memory=False)["cell"]
        if untyped == "delimited" or parsed.dtype.kind in "biuf":
            return parsed.rename(name)
    return column.to_pandas().rename(name)


def _outputs(name: str, estimator: Any, features: Any) -> dict[str, pa.Array]:
    """Scores are bound to `classes_` by name. Those of one class against another are left out."""
    methods = {"probability": "predict_proba", "margin": "decision_function"}
    shapes = [getattr(each, "decision_function_shape", None) for each in _unwrapped(estimator, -1)]
    if "ovo" in shapes and len(estimator.classes_) > 2:
        del methods["margin"]
    kind = next((kind for kind, method in methods.items() if hasattr(estimator, method)), None)
    try:
        predicted = np.asarray(estimator.predict(features))
        scores = np.asarray(getattr(estimator, methods[kind])(features)) if kind else None
    except Exception as error:
        reason = shortened(printable(" ".join(str(error).split())), 300)
        lacking = [each for each in _feature_names(estimator).values() if each not in features.columns]
        hint = f" It was fitted to {cited_list(lacking)}, which the table lacks." if lacking else ""
        raise ReportgenError(f"estimator=: {cited(name)} could not score the table: {reason}{hint}") from error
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
