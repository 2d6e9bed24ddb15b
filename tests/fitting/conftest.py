import numpy as np
import pandas as pd
import pytest

from reportgen.fitting import lineup
from reportgen.options import FittingOptions
from reportgen.result.input import Input, RowReference
from reportgen.rows.builtin import DATASETS
from reportgen.rows.examples import Examples
from reportgen.rows.predictions import Batch, Description


@pytest.fixture
def fit(monkeypatch):
    """Fits to a frame whose label is "y". Gives the predictions, their one batch, and the dataset's record."""

    def fit(frame, *models, weight=None, count=None, positive=1, progress=None, probe=False, split=None, **options):
        if not probe:  # the probes take longer than most line-ups here
            monkeypatch.setattr(lineup, "probe", lambda *_: None)
        classes, truth = np.unique(frame["y"].astype(str), return_inverse=True)
        binary = len(classes) <= 2
        task = "binary" if binary else "multiclass"
        source = Input("table", len(frame), 0, "")
        description = Description(task, tuple(classes), positive if binary else None, (), (), source, ("As read.",))
        batch = Batch(truth, (), np.arange(len(frame)) + 2, weight, count)
        features = frame.drop(columns="y")
        features = features.astype(dict.fromkeys(features.select_dtypes("number"), float))
        examples = Examples(
            description, batch, features, lambda lines: [RowReference(f"line {n}") for n in lines], None
        )
        predictions, dataset, _ = lineup.fit_lineup(
            examples, FittingOptions(model=models, **options), split=split, builtin=None, progress=progress
        )
        return predictions, predictions.batches[0], dataset

    return fit


@pytest.fixture
def iris():
    return DATASETS["iris"].load(None, 0).rename(columns={"species": "y"})


@pytest.fixture
def customers():
    """A number and a category that matter, a number that does not, and gaps."""
    random = np.random.default_rng(0)
    spend, plan = random.normal(size=200), random.choice(["basic", "plus", "pro"], 200)
    y = (1.5 * spend + (plan == "basic") + random.normal(size=200) > 1.5).astype(int)
    frame = pd.DataFrame({"spend": spend, "age": random.integers(18, 80, 200), "plan": plan, "y": y})
    frame.loc[::9, "spend"] = frame.loc[::11, "plan"] = None
    return frame


@pytest.fixture
def words():
    return DATASETS["adjectives"].load(None, 0).iloc[::150].rename(columns={"kind": "y"}).reset_index(drop=True)
