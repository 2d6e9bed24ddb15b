import numpy as np
import pytest

from reportgen.infer import resolve
from reportgen.infer.producers import PRODUCERS, recognised
from tests.data.samples import (
    ROWS,
    answer,
    fate,
    flag,
    hard,
    in_cells,
    kind,
    margin,
    p,
    p2,
    q,
    share,
    surety,
    y,
)
from tests.data.test_layouts import BINARY

fold = np.char.add("Fold0", kind.astype(str))
SAMPLES = {
    "tidymodels": BINARY["tidymodels"],
    "tidymodels resamples": {"id": fold, ".pred_stay": q, ".pred_churn": p, ".row": range(ROWS), "status": fate[y]},
    "caret": {"cp": 0.004, **BINARY["caret"]},
    "mlr3": BINARY["mlr3"],
    "H2O": BINARY["h2o"],
    "PyCaret": BINARY["pycaret"],
    "Spark ML": {"rawPrediction": in_cells(np.c_[-margin, margin]), **BINARY["spark"]},
    "Weka": BINARY["weka"],
    "KNIME": BINARY["knime"],
    "RapidMiner": {"left": answer[y], "confidence(yes)": p, "confidence(no)": q, "prediction(left)": answer[hard]},
    "SAS": BINARY["sas"],
    "SAS probabilities": {"fate": fate[y], "I_fate": fate[hard], "P_fatestay": q, "P_fatechurn": p, "V_fatestay": p2},
    "Azure ML": BINARY["azure"],
    "DataRobot": BINARY["datarobot"],
    "Ludwig": BINARY["ludwig"],
    "OpenML": BINARY["openml"],
    "ML.NET": BINARY["ml.net"],
    "Hugging Face": {"spam": y, "label": np.char.add("LABEL_", hard.astype(str)), "score": surety},
    "CatBoost": {"SampleId": range(ROWS), "Label": y, "RawFormulaVal": margin},
    "CatBoost classes": {"Label": y, "RawFormulaVal:Class=0": share, "RawFormulaVal:Class=1": share + margin},
    "CatBoost probabilities": BINARY["catboost"],
    "PyCaret 2": BINARY["pycaret 2"],
    "PyCaret 2 classes": BINARY["pycaret 2 per class"],
    "Orange": BINARY["orange"],
    "Snowflake": BINARY["snowflake"],
    "broom": BINARY["broom"],
}


@pytest.mark.parametrize("name", [producer.name for producer in PRODUCERS])
def test_every_producer_has_a_sample_that_is_recognised_and_read(read, write, monkeypatch, name):
    seen = []
    monkeypatch.setattr(resolve, "recognised", lambda columns: seen.extend(recognised(columns)) or seen)
    rows = read(write(SAMPLES[name]))
    assert name in {column.declared.producer for column in seen if column.declared}
    assert (len(rows.models), len(rows.classes), rows.input.duplicates) == (1, 2, None)
    assert [label == rows.positive_class for label in rows.truth()] == (y == 1).tolist()
    assert rows.scores() == pytest.approx(margin if name == "CatBoost" else p, abs=1e-6)
    if rows.models[0].has_predictions:
        assert [label == rows.positive_class for label in rows.predicted()] == (hard == 1).tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"member": flag, "Label": y, "Score": p},
        {"member": flag, "Label": y, "Score_0": q, "Score_1": p},
    ],
)
def test_a_producer_s_headers_with_other_values_are_not_its_layout(read, write, columns):
    assert read(write(columns)).truth() == y.astype(str).tolist()


def test_a_truth_in_the_pipeline_s_spelling_keeps_it(read, write):
    codes = np.array(["LABEL_0", "LABEL_1"])
    assert read(write({"gold": codes[y], "label": codes[hard], "score": surety})).classes == tuple(codes)


@pytest.mark.parametrize("header", ["RawFormulaVal", ".fitted"])
def test_a_margin_is_of_the_class_that_sorts_last(read, header):
    rows = read({"Label": np.array(["stay", "churn"])[y], header: -margin}, positive="churn")
    assert rows.scores() == pytest.approx(margin)


def test_orange_s_error_is_no_model(read):
    rows = read(BINARY["orange"] | {"Tree (error)": np.abs(y - p)})
    assert (len(rows.models), rows.scores().tolist()) == (1, p.tolist())


@pytest.mark.parametrize("quote", ["", '"'])
def test_snowflake_without_probabilities(read, quote):
    rows = read({"FLAG": flag, f"{quote}CHURN{quote}": y, f"{quote}OUTPUT_CHURN{quote}": hard})
    assert (rows.truth(), rows.predicted()) == (y.astype(str).tolist(), hard.astype(str).tolist())
