"""What one rule saves against another, on the same rows."""

from dataclasses import dataclass
from functools import partial

from reportgen.analysis.counting.census import units_of
from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.result.base import Estimate
from reportgen.rows.predictions import Batch, Predictions
from reportgen.stats.intervals import normal
from reportgen.stats.metrics.means import PAIRED_DIFFERENCES
from reportgen.stats.tally import Additive, Moments
from reportgen.stats.variance import ClusterSums, Jackknife, Variance

SAVING_MATTERS = 0.05  # of the cost


@dataclass(frozen=True)
class _Savings(Additive):
    moments: Moments
    by_cluster: ClusterSums | None


def saving_of(rule: Rule, against: Rule, predictions: Predictions, plan: Plan) -> Estimate:
    """Returns the mean of each row's cost under `against` less that under `rule`, with Wald's paired interval."""
    found = predictions.reduce(partial(_count, plan, rule, against))
    moments, clusters = found.moments.of([0]), None
    if sums := found.by_cluster:
        influence = (sums.influence - moments.mean * sums.amounts[1:-1]) / sums.amounts[0]
        clusters = Jackknife.of(ClusterSums(influence, sums.amounts))
    inflation = Variance(moments.variance, clusters).design.inflation
    return normal(moments.mean, moments.variance * inflation, PAIRED_DIFFERENCES)


def is_clear(saving: Estimate, of_cost: float) -> bool:
    return (
        saving.value is not None
        and saving.low is not None
        and saving.low > 0
        and saving.value >= SAVING_MATTERS * of_cost
    )


def cheapest_threshold(found: Thresholds) -> tuple[Rule, float]:
    """Returns the rule of least cost among the single thresholds that keep the targets, and its cost per row."""
    cut = float(found.chooser.ranked.lowest[found.chooser.best("cost", found.allowed)])
    return Rule(found.model, "option", cut), float(found.judged.costs.per_row(found.judged.ranked.last_flagged(cut)))


def _count(plan: Plan, rule: Rule, against: Rule, batch: Batch) -> _Savings:
    saved, units = plan.row_costs(against, batch) - plan.row_costs(rule, batch), units_of(batch, plan.description)
    by_cluster = ClusterSums(units.sums(saved), units.total) if units.clusters else None
    return _Savings(Moments.count(saved, None, 1, units.rows), by_cluster)
