"""The models on offer, and the way from `svm:kernel=poly,degree=3` to an estimator."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from sklearn import config_context, linear_model
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, LinearSVC

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.fitting.encoding import Recipe
from reportgen.wording import listing, printable

# scikit-learn 1.8 folded passive-aggressive learning into SGDClassifier, and a logistic `penalty` into `l1_ratio`.
_BEFORE_1_8 = LogisticRegression().l1_ratio is None

CATALOGUE: dict[str, Callable[[], Any]] = {
    "logistic": partial(LogisticRegression, max_iter=1_000),
    "lda": LinearDiscriminantAnalysis,
    "naive-bayes": GaussianNB,
    "ridge": RidgeClassifier,
    "linear-svm": partial(LinearSVC, max_iter=5_000),
    "svm": partial(SVC, max_iter=10_000_000),  # unbounded, it can run for ever on unscaled features
    "sgd": SGDClassifier,
    "perceptron": Perceptron,
    "passive-aggressive": (
        linear_model.PassiveAggressiveClassifier
        if _BEFORE_1_8
        else partial(SGDClassifier, penalty=None, learning_rate="pa1", eta0=1.0)
    ),
    "knn": KNeighborsClassifier,
    "random-forest": RandomForestClassifier,
    "gradient-boosting": HistGradientBoostingClassifier,
}
_WORDS = {"true": True, "false": False, "none": None}
_L1_RATIOS = {"l1": 1.0, "l2": 0.0, "elasticnet": 0.5, None: 0.0}


@dataclass(frozen=True, eq=False)  # hashed by identity, as an estimator may have no hash
class Model:
    name: str
    estimator: Any

    @property
    def reads(self) -> Literal["matrix", "columns", "text"]:
        """A pipeline that starts by picking columns or by counting words prepares its own input."""
        first = self.estimator[0] if isinstance(self.estimator, Pipeline) else None
        if isinstance(first, CountVectorizer | HashingVectorizer):
            return "text"
        return "columns" if isinstance(first, ColumnTransformer) else "matrix"

    @property
    def source(self) -> str:
        """The estimator as Python would build it, without the addresses that differ from run to run."""
        with config_context(print_changed_only=True):
            return without_folders(re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(self.estimator).split())))


def without_folders(text: str) -> str:
    """With each quoted absolute path, such as a pipeline's `memory`, cut to its last name."""
    return re.sub(r"""(?<=['"])(?:[A-Za-z]:)?[/\\][^'"]*[/\\](?=[^'"/\\])""", "", text)


def default_specs(recipe: Recipe, rows: int, classes: int) -> list[str]:
    """A linear model first, as the reference, and then others that differ from it in kind and finish soon."""
    if recipe.is_sparse:
        return ["logistic", "ridge", "naive-bayes"]
    # Gaussian naive Bayes is misled by one-hot columns.
    specs = ["logistic", "lda" if recipe.features.categorical else "naive-bayes"]
    if rows <= 5_000:
        specs.append("svm")
    if rows <= 20_000 and rows * classes <= 1_000_000:  # every node of every tree holds a count per class
        specs.append("random-forest")
    if rows > 2_000 and classes <= 20:  # it grows trees for each class
        specs.append("gradient-boosting")
    return specs


def build_models(specs: Sequence[Any], recipe: Recipe) -> list[Model]:
    """Each under its short name, unless another shares that."""
    models = [_from_text(spec, recipe) if isinstance(spec, str) else _from_object(spec) for spec in specs]
    uses = Counter(model.name for model in models)
    named = []
    for number, (spec, model) in enumerate(zip(specs, models, strict=True), start=1):
        _seed(model.estimator, recipe.seed)
        full_name = spec.replace(" ", "") if isinstance(spec, str) else f"{model.name} {number}"
        named.append(model if uses[model.name] == 1 else replace(model, name=full_name))
    for name, times in Counter(model.name for model in named).items():
        if times > 1:
            raise ReportgenError(f"--model {printable(name)} is given {times} times. Give it once.")
    return named


def _seed(estimator: Any, seed: int) -> None:
    settings = estimator.get_params()
    estimator.set_params(**{key: seed for key in settings if key.endswith("random_state") and settings[key] is None})


def _from_object(estimator: Any) -> Model:
    if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in ("fit", "predict", "get_params")):
        raise ReportgenError(
            "A model is a name such as 'logistic', or a scikit-learn classifier such as LogisticRegression(), "
            f"not {estimator!r:.80}."
        )
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return Model(type(last).__name__, clone(estimator))


def _from_text(spec: str, recipe: Recipe) -> Model:
    typed, _, settings = spec.partition(":")
    name = re.sub("[_ ]", "-", typed.strip().lower())
    try:
        if name not in CATALOGUE:
            raise ValueError(
                f"there is no such model.{did_you_mean(name, CATALOGUE)} The models are {listing([*CATALOGUE], 20)}"
            )
        return Model(name, _estimator(name, _parameters(settings), recipe))
    except ValueError as error:
        raise ReportgenError(printable(f"--model {spec}: {str(error).rstrip('.?')}.")) from error


def _parameters(settings: str) -> dict[str, Any]:
    parameters = {}
    for setting in filter(str.strip, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if not key or not value or key in parameters:
            raise ValueError("write each parameter once as key=value, as in svm:kernel=poly,degree=3")
        parameters[key] = _value(value)
    return parameters


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text.strip("'\""))


def _estimator(name: str, parameters: dict[str, Any], recipe: Recipe) -> Any:
    """Also takes the parameters that tutorials teach and scikit-learn has since retired."""
    estimator = _naive_bayes(recipe) if name == "naive-bayes" else CATALOGUE[name]()
    wrap: Callable[[Any], Any] | None = None
    if name == "logistic":
        scheme = parameters.pop("multi_class", "multinomial")
        if scheme not in ("multinomial", "ovr"):
            raise ValueError("multi_class is multinomial or ovr")
        wrap = OneVsRestClassifier if scheme == "ovr" else None
        _translate_penalty(parameters)
    elif name == "svm" and parameters.get("probability") is True:
        del parameters["probability"]
        wrap = partial(CalibratedClassifierCV, ensemble=False)
    elif name == "passive-aggressive" and "C" in parameters and not _BEFORE_1_8:
        parameters["eta0"] = parameters.pop("C")

    known = estimator.get_params()
    for key in parameters:
        if key not in known:
            raise ValueError(
                f"{type(estimator).__name__} has no parameter '{key}'.{did_you_mean(key, known)} "
                f"It has {listing([*known], 30)}"
            )
    estimator.set_params(**parameters)._validate_params()  # scikit-learn itself would wait until `fit`
    return wrap(estimator) if wrap else estimator


def _translate_penalty(parameters: dict[str, Any]) -> None:
    if "penalty" in parameters:
        penalty = parameters.pop("penalty")
        if penalty not in _L1_RATIOS:
            raise ValueError("penalty is l1, l2, elasticnet or none")
        if (penalty is None and "C" in parameters) or (penalty != "elasticnet" and "l1_ratio" in parameters):
            raise ValueError("penalty=none takes no C, and only penalty=elasticnet takes l1_ratio")
        parameters.setdefault("l1_ratio", _L1_RATIOS[penalty])
        if penalty is None:
            parameters["C"] = math.inf
    if parameters.get("l1_ratio"):
        parameters.setdefault("solver", "saga")
    if _BEFORE_1_8 and "l1_ratio" in parameters:
        parameters["penalty"] = {0: "l2", 1: "l1"}.get(parameters["l1_ratio"], "elasticnet")
        if parameters["penalty"] != "elasticnet":
            del parameters["l1_ratio"]


def _naive_bayes(recipe: Recipe) -> Any:
    features = recipe.features
    if recipe.is_sparse:
        return BernoulliNB() if features.numeric else MultinomialNB()  # which takes no negative numbers
    return GaussianNB() if features.numeric or recipe.reduce else BernoulliNB()
