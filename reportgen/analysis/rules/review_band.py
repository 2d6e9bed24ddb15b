"""Approve, review, block: the two cut-offs of least cost."""

import numpy as np

from reportgen.analysis.counting.plan import Plan
from reportgen.analysis.counting.rule import Rule
from reportgen.analysis.rules.saving import cheapest_threshold, is_clear, saving_of
from reportgen.analysis.thresholds.flipped_scale import UsersScale
from reportgen.analysis.thresholds.operating_points import Thresholds
from reportgen.analysis.thresholds.tradeoff import Tradeoff
from reportgen.result.rules import ReviewBand
from reportgen.rows.predictions import Predictions
from reportgen.stats.review_band import cheapest_band
from reportgen.stats.thresholds import threshold_text_at


def review_band(
    found: Thresholds, plan: Plan, budget: float | None, predictions: Predictions
) -> tuple[ReviewBand, Rule] | None:
    """Returns None where only one class occurs, or no band keeps the floors."""
    of_review, chooser, judged = plan.options.cost_review, found.chooser, found.judged
    if of_review is None or not (chooser.ranked.has_both and judged.ranked.has_both):
        return None
    if not (taken := cheapest_band(*_allowed_costs(found), _shares(chooser), of_review, budget or 1)):
        return None
    high, low = (float(np.append(np.inf, chooser.ranked.lowest)[bins]) for bins in taken)
    rule = Rule(found.model, "option", high, review_from=low)
    flagged, reached = judged.ranked.last_flagged([high, low]) + 1
    (if_flagged, if_missed), shares = judged.costs.by_cut, _shares(judged)
    reviewed = float(shares[reached] - shares[flagged])
    single, single_cost = cheapest_threshold(found)
    saving = saving_of(rule, single, predictions, plan)

    scale = UsersScale(found.info)
    ends = [
        (scale.score(cut), scale.text(threshold_text_at(cut, judged.ranked, chooser.ranked)))
        if cut < np.inf
        else (None, None)
        for cut in (low, high)
    ]
    (lower, lower_text), (upper, upper_text) = ends[::-1] if found.info.is_flipped else ends
    band = ReviewBand(
        low=lower,
        high=upper,
        share=reviewed,
        cost_per_row=float(if_flagged[flagged] + if_missed[reached] + of_review * reviewed),
        flagged_share=float(shares[flagged]),
        cost_of_review=of_review,
        single_cost_per_row=single_cost,
        saving=saving,
        saves=reviewed > 0 and is_clear(saving, single_cost),
        low_text=lower_text,
        high_text=upper_text,
        budget=budget,
    )
    return band, rule


def _shares(tradeoff: Tradeoff) -> np.ndarray:
    """Of the rows in the highest bins, from none to all, at the prevalence if there is one."""
    rows = tradeoff.flagged
    return np.append(0, rows / rows[-1])


def _allowed_costs(found: Thresholds) -> tuple[np.ndarray, np.ndarray]:
    """A floor on recall binds the lower cut-off, as a review finds what is there. The others bind the upper one."""
    if_flagged, if_missed = found.chooser.costs.by_cut
    for name, kept in found.kept_floors()[0].items():
        if name == "min_recall":
            if_missed = np.where(np.append(False, kept), if_missed, np.inf)
        else:
            if_flagged = np.where(np.append(True, kept), if_flagged, np.inf)
    return if_flagged, if_missed
