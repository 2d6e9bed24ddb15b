"""Choosing a threshold, and what the choice is worth on new data. Each choice is an index into a `Ranked`."""

from collections.abc import Callable
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats.intervals import difference, estimate, lowest_ratio, mapped, margins, proportion
from reportgen.stats.ranking import ONE_CLASS, Ranked
from reportgen.stats.tally import effective_size, ratio
from reportgen.stats.variance import Z

# Sums of weights that are equal on paper may differ by this share in floating point.
ROUNDING = 1e-12
_FOLDS, _REPEATS, _VALIDATION_BINS = 10, 20, 250

Objective = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # of tp, fp, positives, negatives


def f1_objective(tp: np.ndarray, fp: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    return ratio(2 * tp, tp + fp + positives, 0)


def youden_objective(tp: np.ndarray, fp: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    return ratio(tp, positives, 0) - ratio(fp, negatives, 0)


def objectives(ranked: Ranked, objective: Objective) -> np.ndarray:
    return objective(ranked.tp, ranked.fp, ranked.tp[-1], ranked.fp[-1])


def best(values: np.ndarray) -> int:
    """The highest threshold among those with the largest value."""
    top = values.max()
    return int(np.argmax(values >= top - ROUNDING * abs(top)))


def most_recall(ranked: Ranked, precision: float) -> int | None:
    allowed = ranked.tp >= (ranked.tp + ranked.fp) * precision * (1 - ROUNDING)
    return best(np.where(allowed, ranked.tp, -1)) if allowed.any() else None


def most_recall_at_specificity(ranked: Ranked, specificity: float) -> int | None:
    allowed = ranked.fp[-1] - ranked.fp >= ranked.fp[-1] * specificity * (1 - ROUNDING)
    return best(np.where(allowed, ranked.tp, -1)) if allowed.any() else None


def most_precision(ranked: Ranked, recall: float) -> int:
    allowed = ranked.tp >= ranked.tp[-1] * recall * (1 - ROUNDING)
    return best(np.where(allowed, ranked.tp / (ranked.tp + ranked.fp), -1))


def most_flagged(ranked: Ranked, share: float) -> int | None:
    flagged = ranked.tp + ranked.fp
    within = int(np.searchsorted(flagged, flagged[-1] * share * (1 + ROUNDING), side="right"))
    return within - 1 if within else None


def predictive_value(right: Estimate, wrong: Estimate, prevalence: float, if_empty: str) -> Estimate:
    """Of the rows given one answer, the share that it is right for.

    By Bayes' rule, with the interval of `lowest_ratio` for the ratio of the two rates.
    `right` is how often the class with this `prevalence` gets the answer, and `wrong` how often the other does.
    """
    if right.value is None or wrong.value is None:
        return Estimate.undefined(ONE_CLASS)
    if not right.value and not wrong.value:
        return Estimate.undefined(if_empty)
    hit, miss = mapped(right, lambda rate: prevalence * rate), mapped(wrong, lambda rate: (1 - prevalence) * rate)
    assert hit.value is not None and miss.value is not None
    value = hit.value / (hit.value + miss.value)
    low, inverse_high = lowest_ratio(hit, miss), lowest_ratio(miss, hit)
    return estimate(value, low / (1 + low), 1 / (1 + inverse_high), "Wilson, ratio of rates", (0, 1))


def optimism(ranked: Ranked, objective: Objective) -> float:
    """How much of the peak is owed to choosing and scoring on the same rows.

    Repeated cross-validation on the tally: each bin's rows are dealt to folds, the threshold is chosen without one
    fold, and that fold is counted at it.
    """
    values = objectives(ranked, objective)
    peak = best(values)
    # Only a bin with positives can be a peak, so the negatives above it join it.
    ends = np.flatnonzero(ranked.positive[0])
    if len(ends) > _VALIDATION_BINS:
        # The stretch of thresholds that noise could make the best grows as the rows to the power 2/3.
        contenders = ends[np.argsort(-values[ends], kind="stable")][: int(8 * len(ends) ** (2 / 3))]
        ends = contenders[:: -(-len(contenders) // _VALIDATION_BINS)]
    starts = np.union1d([0], np.union1d(ends, [peak]) + 1)
    starts = starts[starts < len(values)]
    generator = np.random.default_rng(0)

    def dealt(amounts: np.ndarray) -> np.ndarray:
        """Cumulative weight by repeat, fold and bin."""
        merged = np.add.reduceat(amounts, starts, axis=1)
        rows = np.ceil(effective_size(merged) * (1 - ROUNDING)).astype(np.int64)
        folds = generator.multinomial(rows, np.full(_FOLDS, 1 / _FOLDS), size=(_REPEATS, len(rows)))
        return np.cumsum(folds.transpose(0, 2, 1) * ratio(merged[0], rows, 0), axis=2)

    held_tp, held_fp = dealt(ranked.positive), dealt(ranked.negative)
    tp, fp = held_tp.sum(axis=1, keepdims=True) - held_tp, held_fp.sum(axis=1, keepdims=True) - held_fp
    chosen = np.round(objective(tp, fp, tp[..., -1:], fp[..., -1:]), 12).argmax(axis=2, keepdims=True)
    new_tp, new_fp = (np.take_along_axis(held, chosen, axis=2).sum(axis=(1, 2)) for held in (held_tp, held_fp))
    return max(float(values[peak] - objective(new_tp, new_fp, ranked.tp[-1], ranked.fp[-1]).mean()), 0.0)


def expected_f1(ranked: Ranked, peak: Estimate) -> Estimate:
    assert peak.value is not None
    value, (down, up) = peak.value - optimism(ranked, f1_objective), margins(peak)
    return estimate(value, value - down, value + up, "cross-validated choice of threshold", (0, 1))


def as_good_range(ranked: Ranked, peak: Estimate) -> tuple[float, float]:
    """The outermost thresholds whose F1 is within a standard error of the peak, or within 0.005."""
    values = objectives(ranked, f1_objective)
    close = np.flatnonzero(values >= values.max() - max(margins(peak)[0] / Z, 0.005))
    return float(ranked.lowest[close[-1]]), float(ranked.lowest[close[0]])


def kolmogorov_smirnov(ranked: Ranked, inflation: float = 1) -> Estimate:
    """The largest |recall − false-positive rate|. Newcombe's interval at that threshold, moved down by its optimism."""
    if not ranked.has_both:
        return Estimate.undefined(ONE_CLASS)
    gaps = objectives(ranked, youden_objective)
    if -gaps.min() > gaps.max():
        ranked, gaps = Ranked(ranked.lowest, ranked.highest, ranked.negative, ranked.positive), -gaps
    at = ranked.amounts_at(best(gaps))
    recall, fpr = (proportion(*pair, inflation=inflation) for pair in [(at.tp, at.fn), (at.fp, at.tn)])
    gap = difference(recall, fpr, 0, "")
    assert gap.value is not None
    # The true maximum lies between the observed one and what its threshold achieves on new data.
    excess, (down, up) = optimism(ranked, youden_objective), margins(gap)
    low, high = gap.value - down - 0.75 * excess, gap.value + up - 0.25 * excess
    return estimate(gap.value, low, high, "Newcombe, less the optimism of a maximum", (0, 1))


def threshold_text(threshold: float, next_lower: float) -> str:
    """The fewest digits that flag the same rows, but no fewer than two, so that it still resembles the threshold."""
    exact = Decimal(repr(float(threshold)))
    for digits in range(2, 18):
        short = Context(digits, ROUND_FLOOR).plus(exact).normalize()
        if float(short) > next_lower:
            break
    return f"{short:f}" if -7 < short.adjusted() < 16 else f"{short:e}"


def threshold_text_at(threshold: float, *rankings: Ranked) -> str:
    """The fewest digits that flag the same rows of each ranking."""
    below = (ranked.highest[ranked.last_flagged(threshold) + 1 :] for ranked in rankings)
    next_lower = max((float(each[0]) for each in below if len(each)), default=-np.inf)
    return threshold_text(threshold, min(next_lower, np.nextafter(threshold, -np.inf)))
