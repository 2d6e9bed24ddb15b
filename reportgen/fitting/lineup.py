"""From labelled rows to held-out predictions, and the record of how they came about."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from reportgen.errors import ReportgenError
from reportgen.fitting import checks
from reportgen.fitting.cases import Cases, cases_by_cluster, cases_by_content, cases_by_id
from reportgen.fitting.encoding import Recipe
from reportgen.fitting.features import FeatureSet, choose_features, find_column, read_words_as_gaps, summarise_features
from reportgen.fitting.heldout import best_balanced_accuracy, held_out_predictions, summarise_model
from reportgen.fitting.models import Model, build_models, default_specs
from reportgen.fitting.planes import decision_regions, has_plane
from reportgen.fitting.profile import profile_features
from reportgen.fitting.protocol import case_steps, describe_protocol, fitting_assumptions
from reportgen.fitting.separability import probe, separability
from reportgen.fitting.splits import Plan, Rows, can_keep_together, make_plan
from reportgen.fitting.training import TrainingData, fit_all
from reportgen.options import FittingOptions
from reportgen.result.dataset import Dataset
from reportgen.rows.builtin import BuiltinDataset
from reportgen.rows.examples import Examples
from reportgen.rows.predictions import MOST_FOLDS, InMemory, Predictions
from reportgen.wording import quoted

_CASES_TO_PROFILE = 200


def fit_lineup(
    examples: Examples,
    options: FittingOptions,
    *,
    split: str | None = None,
    builtin: BuiltinDataset | None,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[InMemory, Dataset, Predictions | None]:
    """Each model's outputs for the rows that it was not fitted to; and last, those of all repeats.

    `progress(done, total)` counts fits.
    """
    checks.check_options(options, split)
    classes = examples.description.classes
    sources = _rows_to_fit(examples)
    frame = examples.features.iloc[sources].reset_index(drop=True)
    truth, weight = examples.batch.truth[sources].astype(np.intp), examples.batch.weight
    marks = None if split is None else frame.pop(find_column(frame, split, "--split"))
    text = None if options.text is None else find_column(frame, options.text, "--text")
    gaps = read_words_as_gaps(frame, text)
    features, left_out = choose_features(frame, options.feature, text)
    # The copy joins the columns into blocks, without which a wide table is slow to split.
    table = TrainingData(frame[features.columns].copy(), truth, None if weight is None else weight[sources])
    recipe = Recipe(
        features, options.seed or 0, not options.no_scale, options.reduce, options.components or 2, options.rebalance
    )
    recurring, cases = _find_cases(examples, sources, table, features)
    whole_cases = cases if cases and can_keep_together(cases, truth, options) else None
    plan = make_plan(truth, classes, options, marks, whole_cases)
    models = _choose_models(options, recipe, table, plan)

    fits = fit_all(table, plan.splits, recipe, models, keep_first=has_plane(recipe), progress=progress)

    distinct = _one_row_a_case(table, whole_cases, recurring, recipe.seed)
    probes = probe(distinct, classes, features, recipe.seed, best_balanced_accuracy(fits, table, plan))
    with threadpool_limits(1):
        # A toy's coordinate may well separate its classes, and that is no leak.
        profile = profile_features(distinct, classes, recipe, seek_giveaways=builtin is None)
        regions = decision_regions(table, fits, recipe) if has_plane(recipe) else None
    about_cases = case_steps(recurring, cases, plan)
    dataset = Dataset(
        separability=separability(probes) if probes else None,
        probes=probes,
        rows=len(truth),
        class_rows=dict(zip(classes, np.bincount(truth).tolist(), strict=True)),
        features=summarise_features(frame, features, left_out),
        protocol=describe_protocol(table, plan, recipe, fits, about_cases, examples.batch.count is not None),
        models=tuple(summarise_model(model, model_fits, table, plan) for model, model_fits in fits.by_model.items()),
        profile=profile,
        failed=fits.failures,
        regions=regions,
        credit=builtin.credit if builtin else None,
    )
    assumptions = fitting_assumptions(fits, bool(options.model), plan, recipe, left_out, gaps)
    if whole_cases and plan.validation in ("cv", "holdout"):
        assumptions.append(f"Rows that {whole_cases.alike} stay on one side of every split (--split to choose).")
    assumed = replace(examples.description, assumptions=(*assumptions, *examples.description.assumptions))
    # Further repeats are not new rows, and so serve only the spread over folds.
    repeats = min(len(plan.repeats), MOST_FOLDS // len(plan.repeats[0]))
    held_out = partial(held_out_predictions, replace(examples, description=assumed), sources, plan, fits)
    return held_out(1), dataset, held_out(repeats) if repeats > 1 else None


def _rows_to_fit(examples: Examples) -> Rows:
    """Indices into the examples. A row that stands for several is repeated, so that those can be split."""
    description, batch = examples.description, examples.batch
    counts = np.ones(len(batch.truth)) if batch.count is None else batch.count
    checks.check_size(int(counts.sum()), len(description.classes))
    present = np.unique(batch.truth)
    if len(present) < 2:
        only = quoted(description.classes[present[0]])
        raise ReportgenError(f"Every row is of class {only}, so there is nothing for a model to learn. Check --label.")
    return np.repeat(np.arange(len(counts)), counts.astype(np.intp))


def _find_cases(
    examples: Examples, sources: Rows, table: TrainingData, features: FeatureSet
) -> tuple[Cases | None, Cases | None]:
    """The rows that recur; and the clusters, or without any the same again."""
    given = examples.description.input
    if given.duplicates:
        ids = [reference.id for reference in examples.cite(examples.batch.positions.tolist())]
        recurring: Cases | None = cases_by_id([ids[row] for row in sources], given.duplicates.column)
    else:
        recurring = cases_by_content(table.frame, table.truth, features)
    if examples.cluster_keys is None:
        return recurring, recurring
    return recurring, cases_by_cluster(examples.cluster_keys[sources], given.columns["cluster"][0], recurring)


def _one_row_a_case(table: TrainingData, cases: Cases | None, recurring: Cases | None, seed: int) -> TrainingData:
    """For the probes and the profile, which cross-validate by themselves. A few large clusters keep all their rows."""
    drawn = recurring if cases and cases.of_row.max() < _CASES_TO_PROFILE else cases
    distinct = table.take(np.sort(drawn.representatives(seed))) if drawn else table
    return distinct if len(np.unique(distinct.truth)) == len(np.unique(table.truth)) else table


def _choose_models(options: FittingOptions, recipe: Recipe, table: TrainingData, plan: Plan) -> list[Model]:
    """A default model that cannot be fitted here is passed over; one that was asked for is refused."""
    rows = len(plan.splits[0].train)
    checks.check_recipe(recipe, table, rows)
    specs = options.model or default_specs(recipe, len(table.truth), int(table.truth.max()) + 1)
    models = []
    for model in build_models(specs, recipe):
        incompatibility = checks.incompatibility(model, recipe, table, rows)
        if incompatibility is None:
            models.append(model)
        elif options.model:
            raise ReportgenError(f"The model {quoted(model.name)} {incompatibility}")
    return models
