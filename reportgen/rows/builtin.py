"""The datasets that come with reportgen. All work offline, and none is loaded until it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.wording import listing

if TYPE_CHECKING:
    import pandas as pd

TOY_POINTS = 200
THINNED_POINTS = 20


@dataclass(frozen=True)
class BuiltinDataset:
    summary: str
    label: str
    credit: str
    make: Callable[[str, float, int], "pd.DataFrame"]  # from the label's name, the noise and the seed
    text: str | None = None
    takes_noise: bool = False

    def load(self, noise: float | None, seed: int) -> "pd.DataFrame":
        if noise is not None and not self.takes_noise:
            toys = listing([name for name, dataset in DATASETS.items() if dataset.takes_noise])
            raise ReportgenError(f"--noise applies only to the generated datasets {toys}. Leave it out.")
        return self.make(self.label, 1.0 if noise is None else noise, seed)


def _bundled(loader: str, label: str, _noise: float, _seed: int) -> "pd.DataFrame":
    from sklearn import datasets

    bunch = getattr(datasets, loader)(as_frame=True)
    return bunch.data.assign(**{label: bunch.target_names[bunch.target]})


def _generated(shape: str, label: str, noise: float, seed: int) -> "pd.DataFrame":
    import pandas as pd
    from sklearn.datasets import make_blobs, make_circles, make_moons

    if shape == "circles":
        points, classes = make_circles(TOY_POINTS, noise=0.1 * noise, factor=0.3, random_state=seed)
    elif shape.startswith("moons"):
        points, classes = make_moons(TOY_POINTS, noise=0.12 * noise, random_state=seed)
    else:
        # Fixed centres: random ones would overlap for some seeds.
        centres = [(-2, -2), (2, 2), (3.5, -3.5)][: 3 if shape == "blobs-3" else 2]
        points, classes = make_blobs(TOY_POINTS, centers=centres, cluster_std=0.8 * noise, random_state=seed)
    frame = pd.DataFrame({"x1": points[:, 0], "x2": points[:, 1], label: classes})
    if shape == "moons-imbalanced":
        frame = frame.drop(np.flatnonzero(classes == 1)[THINNED_POINTS:]).reset_index(drop=True)
    return frame


def _adjectives(_label: str, _noise: float, _seed: int) -> "pd.DataFrame":
    import pandas as pd

    package = Path(__file__).parents[1]
    # A wheel holds sample_data inside the package, a checkout beside it.
    home = package if (package / "sample_data").is_dir() else package.parent
    return pd.read_csv(home / "sample_data/adjectives/words.csv.gz", keep_default_na=False)  # "nan" is a word


def _toy(shape: str, summary: str) -> BuiltinDataset:
    return BuiltinDataset(
        summary, "class", "Generated with scikit-learn.", partial(_generated, shape), takes_noise=True
    )


DATASETS: dict[str, BuiltinDataset] = {
    "iris": BuiltinDataset(
        "Species of iris from four measurements of the flower: 150 rows, 3 classes",
        "species",
        "From R. A. Fisher (1936), as shipped with scikit-learn.",
        partial(_bundled, "load_iris"),
    ),
    "wine": BuiltinDataset(
        "Cultivar of a wine from 13 chemical measurements: 178 rows, 3 classes",
        "cultivar",
        "From M. Forina and others, through the UCI Machine Learning Repository and scikit-learn.",
        partial(_bundled, "load_wine"),
    ),
    "breast-cancer": BuiltinDataset(
        "Malignant or benign, from 30 measurements of cell nuclei: 569 rows, 2 classes",
        "diagnosis",
        "From W. H. Wolberg, W. N. Street and O. L. Mangasarian, through the UCI Machine Learning Repository "
        "and scikit-learn.",
        partial(_bundled, "load_breast_cancer"),
    ),
    "digits": BuiltinDataset(
        "Handwritten digits as 8 × 8 pixels: 1,797 rows, 10 classes",
        "digit",
        "From E. Alpaydin, through the UCI Machine Learning Repository and scikit-learn.",
        partial(_bundled, "load_digits"),
    ),
    "blobs": _toy("blobs", "Two clouds of points that a line separates: 200 rows, 2 classes"),
    "blobs-3": _toy("blobs-3", "Three clouds of points that lines separate: 200 rows, 3 classes"),
    "circles": _toy("circles", "One ring of points inside another: 200 rows, 2 classes"),
    "moons": _toy("moons", "Two interlocking half-moons: 200 rows, 2 classes"),
    "moons-imbalanced": _toy("moons-imbalanced", "Half-moons, one thinned to a fifth: 120 rows, 2 classes"),
    "adjectives": BuiltinDataset(
        "Whether an English word is an adjective, from its spelling alone: 74,162 rows, 2 classes",
        "kind",
        "Derived from WordNet 3.0, Copyright 2006 by Princeton University. All rights reserved.",
        _adjectives,
        text="word",
    ),
}
