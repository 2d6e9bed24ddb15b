"""Each class against the rest, for one model and between two."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from reportgen.result.base import Estimate
from reportgen.result.model import ClassResult
from reportgen.rows.predictions import Description
from reportgen.stats import groups
from reportgen.stats.figures import Figures, Subset
from reportgen.stats.groups import FEWEST_PER_CLASS
from reportgen.stats.metrics.rates import CLASS_RATES
from reportgen.stats.paired import Difference
from reportgen.stats.tally import as_count, at_least, effective_size

_RANKINGS = "roc_auc", "average_precision"
_REGRESSION_MATTERS = 0.05


def class_indices(description: Description) -> dict[str, int]:
    """In the order of the report, each class with its index in the tallies."""
    if description.task == "binary":
        return {name: int(index == description.positive) for index, name in enumerate(description.classes)}
    return {name: index for index, name in enumerate(description.classes)}


def names_by_index(description: Description) -> list[str]:
    indices = class_indices(description)
    return sorted(indices, key=indices.__getitem__)


def class_result(figures: Figures, index: int) -> ClassResult:
    amounts = figures.amounts.at(index)
    counts = figures.sample.confusion.counts.at(index)
    fields: dict[str, Any] = {name: as_count(mass) for name, mass in counts._asdict().items()}
    fields |= {name: rate.estimate(amounts) for name, rate in CLASS_RATES.items()}
    fields |= {name: _ranking(figures, name, index) for name in _RANKINGS if name in figures.metrics}
    return ClassResult(support=as_count(counts.true), **fields)


def _ranking(figures: Figures, name: str, index: int) -> Estimate:
    rankings, formula = figures.sample.rankings, figures.metrics[name].formula
    if len(rankings) > 1:
        return figures.estimate(name, index)
    if index or name == "roc_auc" or figures.sample.confusion.multilabel:
        return figures.estimate(name)
    # The negative class of two borrows the AUC's design effect.
    return formula.of_negative_class(rankings[0], figures.variance("roc_auc").design.inflation)


def with_differences(
    per_class: dict[str, ClassResult], description: Description, subset: Subset, pair: tuple[int, int], test: bool
) -> dict[str, ClassResult]:
    """The candidate's classes, each with its differences from the reference and, if asked for, their test."""
    indices, binary = class_indices(description), description.task == "binary"
    differences: dict[str, dict[str, Difference]] = {}
    for name, index in indices.items():
        # Of two classes, the model's own ranking figures stand for the positive one's.
        rankings = [metric for metric in _RANKINGS if not binary or index or metric == "roc_auc"]
        keys = dict.fromkeys(CLASS_RATES, index) | dict.fromkeys(rankings, None if binary else index)
        differences[name] = {
            metric: each for metric, at in keys.items() if (each := subset.difference(*pair, metric, at))
        }
    evidence: Sequence[Sequence[groups.Shortfall]] = [[] for _ in indices]
    if test and len(indices) >= 3:
        evidence = [_regressions(subset, pair, index, differences[name]) for name, index in indices.items()]
    return {
        name: replace(
            per_class[name],
            differences={key: each.estimate for key, each in differences[name].items()},
            regression=found,
        )
        for name, found in zip(indices, groups.judge(evidence), strict=True)
    }


def _regressions(
    subset: Subset, pair: tuple[int, int], index: int, differences: dict[str, Difference]
) -> list[groups.Shortfall]:
    old, new = (subset.of(model) for model in pair)
    tried = []
    for name in ("recall", "precision"):
        rate, amounts = CLASS_RATES[name], [each.sample.confusion.amounts.at(index) for each in (old, new)]
        if name in differences and all(at_least(effective_size(rate.rows(each)), FEWEST_PER_CLASS) for each in amounts):
            before, after = (float(rate.at_thresholds(each.masses())) for each in amounts)
            overall = (new.fit(f"macro_{name}").value or 0) - (old.fit(f"macro_{name}").value or 0)
            tried.append(groups.regression(name, before, after, differences[name], -1, overall, _REGRESSION_MATTERS))
    return tried
