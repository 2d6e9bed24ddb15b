"""A tool that writes predictions is recognised as a whole, and its quirks live in its row of one table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from reportgen.infer.columns import Column, Declared
from reportgen.infer.evidence import is_decided_by
from reportgen.table import names


@dataclass(frozen=True)
class Producer:
    """Headers are regular expressions, in which {x} is the name of the target or the model, and {c} a class.

    A 'confidence' is in the predicted class, and a 'last class score' is of the class that sorts last. 'fold',
    'repeat', 'model' and 'aside' are no part of any model.
    """

    name: str
    marks: dict[str, str]  # header: role. The table must have them all; the first gives {x}
    others: dict[str, str] = field(default_factory=dict)
    cells: str | None = None  # what the first mark holds. A group in it is the class
    is_generic: bool = False  # others use these headers for the truth, so the scores must bear the prediction out
    truth_precedes: bool = False  # the target stands just before the prediction


PRODUCERS = (
    Producer("tidymodels", {r"\.pred_class": "prediction"}, {r"\.pred_{c}": "score", r"\.row": "id"}),
    Producer(
        "tidymodels resamples",
        {"id": "fold", r"\.pred_.+": ""},
        {"id2": "repeat", r"\.row": "id", r"\.config": "model"},
        cells=r"(?:Fold|Repeat|Resample|Bootstrap|Slice)\d*|validation|train/test split",
    ),
    Producer("caret", {"pred": "prediction", "obs": "label"}, {"rowIndex": "id", "Resample": "fold"}),
    Producer("mlr3", {"row_ids": "id", "truth": "label", "response": "prediction"}, {r"prob\.{c}": "score"}),
    Producer("H2O", {"predict": "prediction", "p0": "score", "p1": "score"}),
    Producer(
        "PyCaret",
        {"prediction_label": "prediction"},
        {"prediction_score": "confidence", "prediction_score_{c}": "score"},
        truth_precedes=True,
    ),
    Producer("Spark ML", {"rawPrediction": "aside", "probability": "score"}, {"prediction": "prediction"}),
    Producer(
        "Weka",
        {"inst#": "aside", "actual": "label", "predicted": "prediction"},
        {"error": "aside", "prediction": "confidence"},
    ),
    Producer("KNIME", {r"Prediction \({x}\)": "prediction", "{x}": "label"}, {r"P \({x}={c}\)": "score"}),
    Producer("RapidMiner", {r"prediction\({x}\)": "prediction", "{x}": "label"}, {r"confidence\({c}\)": "score"}),
    Producer("SAS", {"(?i:I_{x})": "prediction", "(?i:F_{x})": "label"}),
    Producer(
        "SAS probabilities",
        {"(?i:I_{x})": "prediction", "(?i:P_{x}{c})": "score"},
        {"(?i:[QVRU]_{x}.*)": "aside"},
    ),
    Producer(
        "Azure ML",
        {"Scored Labels": "prediction"},
        {"Scored Probabilities": "score", "Scored Probabilities_{c}": "score"},
    ),
    Producer("DataRobot", {"{x}_PREDICTION": "prediction", "{x}_{c}_PREDICTION": "score"}),
    Producer(
        "Ludwig",
        {"{x}_predictions": "prediction", "{x}_probabilities_{c}": "score"},
        {"{x}_probability": "aside", "{x}_probabilities": "aside"},
    ),
    Producer(
        "OpenML",
        {"correct": "label", "prediction": "prediction", r"confidence\.{c}": "score"},
        {"row_id": "id", "fold": "fold", "repeat": "repeat"},
    ),
    Producer(
        "ML.NET",
        {"Label": "label", "Assigned": "prediction", "Probability": "score"},
        {"Score": "aside", "Log-loss": "aside", "Instance": "id"},
    ),
    Producer("Hugging Face", {"label": "prediction", "score": "confidence"}, cells=r"LABEL_(\d+)", is_generic=True),
    Producer("CatBoost", {"RawFormulaVal": "last class score"}, {"SampleId": "id"}),
    Producer("CatBoost classes", {"RawFormulaVal:Class={c}": "logit"}, {"SampleId": "id"}),
    Producer(
        "CatBoost probabilities",
        {"Class": "prediction", "Probability:Class={c}": "score", "Label": "label"},
        {"SampleId": "id"},
    ),
    Producer("PyCaret 2", {"Label": "prediction", "Score": "confidence"}, is_generic=True, truth_precedes=True),
    Producer("PyCaret 2 classes", {"Label": "prediction", "Score_{c}": "score"}, is_generic=True, truth_precedes=True),
    Producer(
        "Orange",
        {r"{x} \((?!error\)){c}\)": "score", "{x}": "prediction"},
        {r"{x} \(error\)": "aside"},
        is_generic=True,
    ),
    Producer("Snowflake", {'"?OUTPUT_{x}"?': "prediction", '"?{x}"?': "label"}, {'"?PREDICT_PROBA_{c}"?': "score"}),
    Producer("broom", {r"\.fitted": "last class score"}, {r"\.(?:hat|sigma|cooksd|se\.fit|(?:std\.)?resid)": "aside"}),
)
_MAX_SUBJECTS = 50


def recognised(columns: Sequence[Column]) -> list[Column]:
    """The columns, with what a producer says of them. Each joined file may have a producer of its own."""
    declared: dict[Column, Declared] = {}
    for origin in dict.fromkeys(column.origin for column in columns):
        own = [column for column in columns if column.origin == origin]
        for producer in PRODUCERS:
            for found in _readings(producer, own):
                if _is_borne_out(producer, found, columns):
                    declared = found | _preceding_truth(producer, found, columns) | declared
    columns = [replace(column, declared=declared[column]) if column in declared else column for column in columns]
    return [_with_plain_codes(column, columns) for column in columns]


def _preceding_truth(
    producer: Producer, found: dict[Column, Declared], columns: Sequence[Column]
) -> dict[Column, Declared]:
    """The column before the prediction, if it holds the predicted classes and no other is called the truth."""
    prediction = next(iter(found))
    if not producer.truth_precedes or any(column.has(names.TRUTH) and not column.own for column in columns):
        return {}
    before = [c for c in columns if c.order == prediction.order - 1 and c.counts.keys() >= prediction.counts.keys()]
    return {column: Declared(producer.name, "label", column.header, None) for column in before}


def _with_plain_codes(column: Column, columns: Sequence[Column]) -> Column:
    """A producer's 'LABEL_1' is the class 1, unless another column has that spelling too."""
    if not (column.declared and column.role == "prediction" and (code := column.declared.code)):
        return column
    if any(
        column.spellings & other.spellings for other in columns[:200] if other is not column and not other.is_fractional
    ):
        return column
    matches = [match for cell in column.spellings if (match := re.fullmatch(code, cell))]
    size = min(10_000, 2 * max((int(match[1]) for match in matches), default=0) + 10)  # the sample may lack rare ones
    plain = {f"{match[0][: match.start(1)]}{at}": str(at) for match in matches[:1] for at in range(size)}
    return replace(column, relabel={old: column.relabel.get(new, new) for old, new in plain.items()} | column.relabel)


def _matches(header: str, subject: str | None, columns: Sequence[Column]) -> list[tuple[Column, re.Match[str]]]:
    x = "(?P<x>.+?)" if subject is None else re.escape(subject)
    pattern = re.compile(header.replace("{c}", "(?P<c>.+)").replace("{x}", x))
    return [(column, match) for column in columns if (match := pattern.fullmatch(column.header[:300]))]


def _readings(producer: Producer, columns: Sequence[Column]) -> Iterator[dict[Column, Declared]]:
    """One for each {x} that has all the marks."""
    first = _matches(next(iter(producer.marks)), None, columns)
    for subject in list(dict.fromkeys(match.groupdict().get("x", "") for _, match in first))[:_MAX_SUBJECTS]:
        if all(_matches(header, subject, columns) for header in producer.marks):
            found: dict[Column, Declared] = {}
            for header, role in (producer.marks | producer.others).items():
                for column, match in _matches(header, subject, columns) if role else ():
                    span = match.span("c") if "{c}" in header else None
                    code = None if found else producer.cells
                    found.setdefault(column, Declared(producer.name, role, subject, span, code))
            yield found


def _is_borne_out(producer: Producer, found: dict[Column, Declared], columns: Sequence[Column]) -> bool:
    if producer.cells and not all(re.fullmatch(producer.cells, cell) for cell in next(iter(found)).spellings):
        return False
    labels = [column for column, said in found.items() if said.role in ("label", "prediction")]
    fewest = min((len(column.counts) for column in labels), default=0)
    if any(column.is_continuous or len(column.counts) > 2 * fewest + 20 for column in labels):
        return False
    if not producer.is_generic:
        return True
    (prediction,), scores = labels, [column for column in found if column not in labels]
    if producer.truth_precedes and not _preceding_truth(producer, found, columns):
        return False
    return is_decided_by(prediction, scores, or_as_confidence=True)
