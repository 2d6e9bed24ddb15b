"""Each class against the rest, for one model and between two."""

from typing import Any

from msgspec.structs import replace

from reportgen.analysis.counting.figures import Figures, Subset
from reportgen.result.document import ClassShare
from reportgen.result.model import ClassResult
from reportgen.stats import groups
from reportgen.stats.metrics.rates import CLASS_RATES, CLASS_SHARE
from reportgen.stats.paired import Difference
from reportgen.stats.tally import as_count

_OF_A_CLASS = *CLASS_RATES, "roc_auc", "average_precision"


def class_balance(figures: Figures, model: int) -> dict[str, ClassShare]:
    census, shares, clustered = figures.census, figures.census.shares, figures.of(model).clustered
    return {
        name: ClassShare(
            round(census.class_rows[index]),
            as_count(census.classes[0, index]),
            float(shares[index]),
            CLASS_SHARE.inflation(clustered.at(index)) if clustered and shares[index] else 1.0,
        )
        for name, index in figures.plan.classes.items()
    }


def class_results(figures: Figures, model: int, subset: Subset = None) -> dict[str, ClassResult]:
    own, results = figures.of(model, subset), {}
    for name, index in figures.plan.classes.items():
        counts = own.counts.at(index)
        fields: dict[str, Any] = {cell: as_count(mass) for cell, mass in counts._asdict().items()}
        fields |= {metric: own.estimate(metric, index) for metric in _OF_A_CLASS if own.has(metric, index)}
        results[name] = ClassResult(support=as_count(counts.true), **fields)
    return results


def with_changes(figures: Figures, per_class: dict[str, ClassResult], subset: Subset = None) -> dict[str, ClassResult]:
    """Returns the candidate's classes with their differences from the reference, tested on all rows."""
    indices = {name: figures.plan.classes[name] for name in per_class}
    changes = {
        name: {metric: each for metric in _OF_A_CLASS if (each := figures.change(metric, subset, index))}
        for name, index in indices.items()
    }
    is_tested = not subset and len(indices) >= 3
    tests = groups.judge(
        [_regressions(figures, at, changes[name]) if is_tested else [] for name, at in indices.items()]
    )
    return {
        name: replace(own, differences={key: each.estimate for key, each in changes[name].items()}, regression=test)
        for (name, own), test in zip(per_class.items(), tests, strict=True)
    }


def _regressions(figures: Figures, index: int, changes: dict[str, Difference]) -> list[groups.Shortfall]:
    pair, tried = [figures.of(model) for model in figures.plan.pair or ()], []
    for name in ("recall", "precision"):
        if name in changes and all(each.can_judge(name, index) for each in pair):
            before, after = (each.estimate(name, index).value or 0 for each in pair)
            old, new = (each.value(f"macro_{name}") or 0 for each in pair)
            matters = figures.plan.metrics[f"macro_{name}"].least_change("regression")
            tried.append(groups.regression(name, before, after, changes[name], -1, new - old, matters))
    return tried
