"""What is refused before any time is spent on fitting."""

from typing import Any

from sklearn.svm import SVC
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from reportgen.errors import ReportgenError
from reportgen.fitting.encoding import MOST_CATEGORIES, Recipe
from reportgen.fitting.models import Model
from reportgen.fitting.training import TrainingData
from reportgen.options import FittingOptions
from reportgen.options.parse import flags_given
from reportgen.wording import count, quoted

MOST_ROWS = 1_000_000
MOST_CLASSES = 1_000
MOST_CELLS = 100_000_000  # of the encoded features, and of one model's scores
MOST_SVM_ROWS = 40_000
MOST_KERNEL_PCA_ROWS = 10_000
_LARGEST_VALUE = 1e30
_SAMPLE_OR_SCORE = "Fit on a sample of the rows, or evaluate the scores of a model fitted elsewhere."


def check_options(options: FittingOptions, split: str | None) -> None:
    """Options that contradict one another, or that would have no effect."""
    given = [*flags_given(options), f"--validate {options.validate}"]
    if split is not None:
        given.append("--split")
    conflicts = {
        "--split": (
            "takes the one split from the table",
            ["--validate training", "--validate cv", "--folds", "--test-size", "--repeats"],
        ),
        "--validate training": ("holds out no rows", ["--folds", "--test-size", "--repeats"]),
        "--folds": ("is for cross-validation", ["--validate holdout", "--test-size"]),
        "--test-size": ("is for a holdout", ["--validate cv"]),
    }
    for option, (effect, others) in conflicts.items():
        for other in others:
            if option in given and other in given:
                raise ReportgenError(f"{option} {effect}, so it cannot go with {other}. Leave out one of them.")
    if options.components is not None and options.reduce is None:
        raise ReportgenError("--components says how many components --reduce keeps. Add --reduce pca, or leave it out.")


def check_size(rows: int, classes: int) -> None:
    if rows > MOST_ROWS:
        raise ReportgenError(f"Models are fitted to at most {MOST_ROWS:,} rows, not {count(rows)}. {_SAMPLE_OR_SCORE}")
    if classes > MOST_CLASSES:
        raise ReportgenError(
            f"Models are fitted to at most {MOST_CLASSES:,} classes, not {classes:,}. Check --label, or merge classes."
        )
    if rows * classes > MOST_CELLS:
        raise ReportgenError(
            f"{rows:,} rows of {classes:,} classes need more than {MOST_CELLS:,} scores per model. {_SAMPLE_OR_SCORE}"
        )


def check_recipe(recipe: Recipe, table: TrainingData, training_rows: int) -> None:
    features = recipe.features
    width = len(features.numeric) + sum(
        min(MOST_CATEGORIES, table.frame[name].nunique()) for name in features.categorical
    )
    if len(table.truth) * width > MOST_CELLS:
        raise ReportgenError(
            f"{len(table.truth):,} rows of {width:,} encoded features are more than the {MOST_CELLS:,} cells that "
            f"models are fitted to. Name fewer columns with --feature. {_SAMPLE_OR_SCORE}"
        )
    sizes = table.frame[list(features.numeric)].abs().max()
    if (sizes > _LARGEST_VALUE).any():
        raise ReportgenError(
            f"{quoted(str(sizes.idxmax()))} holds a number of size {sizes.max():.3g}, which would overflow in fitting. "
            "If it stands for a missing value, leave those cells empty; otherwise rescale the column."
        )
    if not recipe.scale and not features.numeric:
        raise ReportgenError("--no-scale would change nothing, as no feature is a number. Leave it out.")
    if recipe.reduce == "kernel-pca" and training_rows > MOST_KERNEL_PCA_ROWS:
        raise ReportgenError(
            f"--reduce kernel-pca compares every pair of rows, so it takes at most {MOST_KERNEL_PCA_ROWS:,} training "
            f"rows, not {training_rows:,}. Use --reduce pca."
        )
    if recipe.rebalance == "smote" and table.weight is not None:
        raise ReportgenError("--rebalance smote makes up rows, which have no weight. Use --rebalance weights or over.")


def incompatibility(model: Model, recipe: Recipe, table: TrainingData, training_rows: int) -> str | None:
    """Why this model cannot be fitted here, and the way out. Completes 'The model …'."""
    estimator = model.estimator
    takes_weights = has_fit_parameter(estimator, "sample_weight")
    if model.reads != "matrix" and (recipe.reduce or recipe.rebalance or not recipe.scale):
        return "prepares its own features, so --reduce, --rebalance and --no-scale cannot apply. Make them its steps."
    if model.reads == "text" and recipe.features.text is None:
        return "reads text. Name that column with --text."
    if table.weight is not None and not takes_weights:
        return "cannot be fitted with weights. Choose another, such as logistic or random-forest."
    if recipe.rebalance == "weights" and not takes_weights:
        return "cannot be fitted with weights. Use --rebalance over, under or smote."
    if recipe.is_sparse and model.reads == "matrix" and _needs_dense_input(estimator):
        return "cannot take n-grams as they are. Add --reduce pca --components 100, or choose another model."
    return _unsuitable_settings(estimator, table, training_rows)


def _unsuitable_settings(estimator: Any, table: TrainingData, training_rows: int) -> str | None:
    settings = estimator.get_params()
    if any(key.endswith("decision_function_shape") and value == "ovo" for key, value in settings.items()):
        return "would score pairs of classes, where a score per class is needed. Leave out decision_function_shape."
    if settings.get("solver") == "liblinear" and table.truth.max() > 1:
        return "tells only two classes apart with solver=liblinear. Add multi_class=ovr."
    if training_rows > MOST_SVM_ROWS and any(isinstance(part, SVC) for part in (estimator, *settings.values())):
        return (
            f"takes at most {MOST_SVM_ROWS:,} training rows, not {training_rows:,}, as its time grows with their "
            "square. Use linear-svm or gradient-boosting."
        )
    return None


def _needs_dense_input(estimator: object) -> bool:
    """Only scikit-learn's own estimators can be relied on to say so."""
    return type(estimator).__module__.startswith("sklearn.") and not get_tags(estimator).input_tags.sparse
