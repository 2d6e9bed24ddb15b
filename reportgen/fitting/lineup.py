"""From labelled rows to held-out predictions, and the record of how they came about."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from reportgen.errors import ReportgenError
from reportgen.fitting import checks
from reportgen.fitting.cases import Cases, cases_by_cluster, cases_by_content, cases_by_id
from reportgen.fitting.encoding import Recipe
from reportgen.fitting.features import FeatureSet, choose_features, find_column, read_words_as_gaps, summarise_features
from reportgen.fitting.heldout import all_repeats, best_balanced_accuracy, held_out_predictions, summarise_model
from reportgen.fitting.models import Model, build_models, default_specs
from reportgen.fitting.planes import decision_regions, has_plane
from reportgen.fitting.profile import profile_features
from reportgen.fitting.protocol import case_steps, describe_protocol, fitting_assumptions, gap_caveats
from reportgen.fitting.separability import probe, separability
from reportgen.fitting.splits import Plan, Rows, can_keep_together, make_plan
from reportgen.fitting.training import Table, fit_all
from reportgen.options import FittingOptions
from reportgen.result.dataset import Dataset, FailedModel
from reportgen.rows.builtin import BuiltinDataset
from reportgen.rows.examples import Examples
from reportgen.rows.predictions import Predictions
from reportgen.wording import printable, quoted

_CASES_TO_PROFILE = 200


def fit_lineup(
    examples: Examples,
    options: FittingOptions,
    *,
    split: str | None = None,
    builtin: BuiltinDataset | None,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Predictions, Dataset, Predictions | None]:
    """Each model's outputs for the rows that it was not fitted to; and last, those of all repeats.

    `progress(done, total)` counts fits.
    """
    checks.check_options(options, split)
    classes = examples.description.classes
    sources = _rows_to_fit(examples)
    frame = examples.features.iloc[sources].reset_index(drop=True)
    truth, weight = examples.batch.truth[sources].astype(np.intp), examples.batch.weight
    marks = None if split is None else frame.pop(find_column(frame, split, "--split"))
    frame, words = read_words_as_gaps(
        frame, None if options.text is None else find_column(frame, options.text, "--text")
    )
    features, left_out = choose_features(frame, options)
    # The copy joins the columns into blocks, without which a wide table is slow to split.
    table = Table(frame[features.columns].copy(), truth, None if weight is None else weight[sources])
    recipe = Recipe(
        features, options.seed or 0, not options.no_scale, options.reduce, options.components or 2, options.rebalance
    )
    cases = recurring = _find_cases(examples, sources, table, features)
    if examples.cluster_keys is not None:
        column = examples.description.input.columns["cluster"][0]
        cases = cases_by_cluster(examples.cluster_keys[sources], column, recurring)
    whole_cases = cases if cases and can_keep_together(cases, truth, options) else None
    plan = make_plan(truth, classes, options, marks, whole_cases)
    models = _choose_models(options, recipe, table, plan)

    fits = fit_all(table, plan.splits, recipe, models, keep_first=has_plane(recipe), progress=progress)
    if not fits.by_model:
        reasons = " ".join(f"{name}: {reason}." for name, reason in fits.failures.items())
        raise ReportgenError(printable(f"No model could be fitted. {reasons}"))
    models = [model for model in models if model.name in fits.by_model]

    # These cross-validate by themselves, so they get one row of each case, unless a few large clusters are all.
    drawn = whole_cases if whole_cases and whole_cases.of_row.max() >= _CASES_TO_PROFILE else whole_cases and recurring
    distinct = table.take(np.sort(drawn.representatives(recipe.seed))) if drawn else table
    if len(np.unique(distinct.truth)) < len(np.unique(truth)):
        distinct = table
    probes = probe(distinct, classes, features, recipe.seed, best_balanced_accuracy(fits, table, plan))
    with threadpool_limits(1):
        # A toy's coordinate may well separate its classes, and that is no leak.
        profile = profile_features(distinct, classes, recipe, seek_giveaways=builtin is None)
        regions = decision_regions(table, fits, models, recipe) if has_plane(recipe) else None
    dataset = Dataset(
        separability=separability(probes) if probes else None,
        probes=probes,
        rows=len(truth),
        class_rows=dict(zip(classes, np.bincount(truth).tolist(), strict=True)),
        features=summarise_features(frame, features, left_out),
        protocol=describe_protocol(
            table,
            plan,
            recipe,
            fits.encoder,
            models,
            case_steps(recurring, cases, plan),
            examples.batch.count is not None,
        ),
        models=tuple(summarise_model(model, fits.by_model[model.name], table, plan) for model in models),
        profile=profile,
        failed=tuple(FailedModel(*failure) for failure in fits.failures.items()),
        regions=regions,
        credit=builtin.credit if builtin else None,
    )
    assumptions = fitting_assumptions([*fits.by_model], bool(options.model), plan, recipe, left_out)
    words = {name: cells for name, cells in words.items() if name in features.numeric}
    assumptions += gap_caveats(words)
    if whole_cases and plan.validation in ("cv", "holdout"):
        assumptions.append(f"Rows that {whole_cases.alike} stay on one side of every split (--split to choose).")
    assumed = replace(examples.description, assumptions=(*assumptions, *examples.description.assumptions))
    held_out = held_out_predictions(replace(examples, description=assumed), sources, plan, fits, features.text)
    return held_out, dataset, all_repeats(examples, sources, plan, fits)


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


def _find_cases(examples: Examples, sources: Rows, table: Table, features: FeatureSet) -> Cases | None:
    if not (repeated := examples.description.input.duplicates):
        return cases_by_content(table.frame, table.truth, features)
    ids = [reference.id for reference in examples.cite(examples.batch.positions.tolist())]
    return cases_by_id([ids[row] for row in sources], repeated.column)


def _choose_models(options: FittingOptions, recipe: Recipe, table: Table, plan: Plan) -> list[Model]:
    """A default model that cannot be fitted here is passed over; one that was asked for is refused."""
    rows = len(plan.splits[0].train)
    checks.check_recipe(recipe, table, rows)
    specs = options.model or default_specs(recipe, len(table.truth), int(table.truth.max()) + 1)
    models = []
    for model in build_models(specs, recipe):
        obstacle = checks.obstacle(model, recipe, table, rows)
        if obstacle is None:
            models.append(model)
        elif options.model:
            raise ReportgenError(f"The model {quoted(model.name)} {obstacle}")
    return models
