"""A reading as the options that leave nothing to infer. A result stores them, and a config file prints them."""

from reportgen.infer.reading import Reading
from reportgen.infer.request import Request
from reportgen.result.document import Setting
from reportgen.rows.encoding import Encoding
from reportgen.table.table import Table


def stated(table: Table, reading: Reading, request: Request, encoding: Encoding) -> dict[str, Setting]:
    classes, columns = encoding.classes, request.columns
    found: dict[str, Setting | None] = {
        "label": reading.truth.selector if reading.truth else columns.label,
        "multilabel": reading.multilabel,
        "relabel": request.reading.relabel,
        "ordinal": columns.ordinal,
        "positive": None if classes.positive is None else classes.names[classes.positive],
        **_outputs(reading, request, encoding),
        "weight": reading.weight.column if reading.weight else None,
        "count": (reading.count.column,) if reading.count else (),
        **_study(table, reading, encoding),
    }
    return {name: value for name, value in found.items() if value}


def _outputs(reading: Reading, request: Request, encoding: Encoding) -> dict[str, Setting | None]:
    found: dict[str, Setting | None] = {
        option: tuple(dict.fromkeys(value for model in reading.models for value in model.options.get(option, ())))
        for option in ("prediction", "score", "class_score")
    }
    classes, is_flipped = encoding.classes, request.columns.lower_is_positive
    if len(encoding.scorings) == 1 and encoding.scorings[0].conversion == "flip" and not is_flipped:
        # Only the predictions may have shown whose score it is, and a night's may be all of one class.
        found["class_score"] = (f"{classes.names[1 - (classes.positive or 0)]}={reading.models[0].scores[0].name}",)
    return found | {
        "scale": {scoring.info.name: scoring.scale for scoring in encoding.scorings},
        "lower_is_positive": is_flipped,
        "free_text": request.reading.free_text,
        "answer_pattern": request.reading.answer_pattern,
    }


def _study(table: Table, reading: Reading, encoding: Encoding) -> dict[str, Setting | None]:
    design, clusters = reading.design, encoding.clusters
    key = next((each.key for each in (design.models, design.repeats) if each and each.key), None)
    row_id = key or (reading.id.column if reading.id else None)
    # Repeats make their own clusters, and an id is one only on a night when it recurs.
    is_own = clusters and clusters.column not in (row_id, design.repeats and design.repeats.example_column)
    return {
        "id": row_id if row_id == table.join_id or not table.joins else None,
        "cluster": clusters.column if clusters and is_own else None,
        "split": design.split.column if design.split and design.split.judged != "training" else None,
        "model_column": "+".join(design.roles.get("model", ())),
        "repeat_column": design.repeat,
        "fold_column": design.fold,
    }
