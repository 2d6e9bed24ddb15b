"""What was done, in words."""

import numpy as np

from reportgen.fitting.cases import Cases
from reportgen.fitting.encoding import MOST_CATEGORIES, Recipe
from reportgen.fitting.splits import Plan
from reportgen.fitting.training import Fits, TrainingData
from reportgen.result.dataset import Concern, Protocol, Step
from reportgen.wording import count, counted, listing, percent, quoted

_REBALANCING = {
    "weights": "Training rows are weighted so that every class counts alike.",
    "under": "Training rows of the larger classes are dropped at random, down to the size of the smallest.",
    "over": "Training rows of the smaller classes are repeated at random, up to the size of the largest.",
    "smote": "SMOTE makes up training rows between neighbours in the smaller classes, up to the size of the largest.",
}
_CONCERNS: dict[str, Concern] = {"Recurring rows": "recurring-rows", "Leakage": "leakage", "Rebalancing": "rebalancing"}


def describe_protocol(
    table: TrainingData, plan: Plan, recipe: Recipe, fits: Fits, about_cases: dict[str, str], counted_rows: bool
) -> Protocol:
    features, encoder = recipe.features, fits.encoder
    steps = {"Validation": _validation(plan, recipe.seed)}
    if counted_rows:
        steps["Counts"] = "Each row is repeated as often as its count says, before the rows are split."
    steps |= about_cases
    if table.weight is not None:
        steps["Weights"] = "The weights apply in fitting, scaled to a mean of 1, as well as in judging."
    if features.numeric:
        has_gaps = table.frame[list(features.numeric)].isna().any(axis=None)
        steps["Numbers"] = "Gaps are filled with the median, and marked in a column of their own. " * bool(has_gaps) + (
            "Standardised to mean 0 and variance 1." if recipe.scale else "Not scaled."
        )
    if features.categorical:
        steps["Categories"] = (
            f"One column per value, with a gap as a value. Past {MOST_CATEGORIES} values, the rarest share a column."
        )
    if features.text is not None:
        units = "words and pairs of words" if features.text_is_prose else "runs of 2 to 4 characters"
        ngrams = len(encoder.columns.named_transformers_["text"].vocabulary_)
        steps["Text"] = f"{quoted(features.text)} becomes the {units} that it holds, in lower case: {ngrams:,} in all."
    lost = None if encoder.variance_kept is None else 1 - encoder.variance_kept
    if recipe.reduce:
        method, space = ("PCA", "") if recipe.reduce == "pca" else ("Kernel PCA (RBF)", " in the kernel’s space")
        steps["Reduction"] = (
            f"{method} takes {counted(encoder.width, 'encoded feature')} to {counted(recipe.components, 'component')}, "
            f"which loses {percent(round(lost or 0, 12))} of the variance{space}."
        )
    if recipe.rebalance:
        steps["Rebalancing"] = f"{_REBALANCING[recipe.rebalance]} Probabilities then overstate the rare classes."
    if own := [quoted(model.name) for model in fits.by_model if model.reads != "matrix"]:
        steps["Pipelines"] = f"The columns go as they are to {listing(own)}, without the steps above."
    return Protocol(
        validation=plan.validation,
        repeats=len(plan.repeats),
        seed=recipe.seed,
        scaled=recipe.scale,
        steps=tuple(Step(name, text, _CONCERNS.get(name)) for name, text in steps.items()),
        components=recipe.components if recipe.reduce else None,
        variance_lost=lost,
    )


def fitting_assumptions(
    fits: Fits, asked: bool, plan: Plan, recipe: Recipe, left_out: dict[str, list[str]], gaps: dict[str, int]
) -> list[str]:
    models = [model.name for model in fits.by_model]
    fitted = f"reportgen fitted {listing(models, 8)} and judged {'it' if len(models) == 1 else 'them'} {plan.summary}"
    features = recipe.features
    sentences = [
        f"As --model asks, {fitted}." if asked else f"The table holds no predictions, so {fitted} (--model to choose).",
        f"The {'feature is' if len(features.columns) == 1 else 'features are'} "
        + listing([quoted(name) + " (as text)" * (name == features.text) for name in features.columns], 4)
        + " (--feature to choose).",
    ]
    for reason, names in left_out.items():
        sentences.append(f"Left out of the features as {reason}: {listing([*map(quoted, names)], 4)}.")
    for name in filter(features.numeric.__contains__, gaps):
        sentences.append(
            f"{quoted(name)} is taken for numbers, with gaps for the words in {counted(gaps[name], 'cell')}."
        )
    return sentences


def case_steps(recurring: Cases | None, cases: Cases | None, plan: Plan) -> dict[str, str]:
    """`cases` are the clusters, or without any the `recurring` rows."""
    steps = {
        name: f"Some rows {each.alike}: the {count(len(each.of_row))} rows are "
        f"{counted(each.of_row.max() + 1, 'case')}."
        for name, each in {"Recurring rows": recurring, "Clusters": cases}.items()
        if each and not (name == "Clusters" and recurring and each.alike == recurring.alike)
    }
    if not cases or plan.validation == "training":
        return steps
    if seen := sum(np.isin(cases.of_row[split.test], cases.of_row[split.train]).sum() for split in plan.repeats[0]):
        held_out = counted(seen, "held-out row has", "held-out rows have")
        return steps | {
            "Leakage": f"Rows that {cases.alike} lie on both sides: {held_out} a twin among the training rows."
        }
    return {name: f"{text} Each case stays on one side of every split." for name, text in steps.items()}


def _validation(plan: Plan, seed: int) -> str:
    sentences = [f"Models are judged {plan.summary}, with seed {seed}."]
    if plan.validation != "training":
        rows = count(len(plan.repeats[0][0].train))
        source = f"each fold’s training rows (about {rows})" if plan.validation == "cv" else f"the other {rows} rows"
        sentences.append(f"They, and the steps below, learn only from {source}.")
    if len(plan.repeats) > 1:
        sentences.append(
            f"This is done {len(plan.repeats)} times on new splits. Repeats add no rows, so all figures and intervals "
            "but the spread over repeats are from the first."
        )
    return " ".join(sentences)
