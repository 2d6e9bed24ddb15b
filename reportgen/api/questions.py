"""What the options ask of the predictions: the metrics, the gates and the headline figures."""

from reportgen.analysis.analyse import Questions
from reportgen.analysis.headlines import chosen_headlines
from reportgen.options.decision import costs_of
from reportgen.options.groups import Options
from reportgen.review.gates.parse import parse_gates
from reportgen.stats.metrics.catalogue import BUILT_IN, COVERAGE, OF_ORDERED_CLASSES
from reportgen.stats.metrics.custom import user_metrics
from reportgen.stats.metrics.measures import measure_metrics


def questions_of(options: Options) -> Questions:
    metrics = BUILT_IN.including(*user_metrics(options.review.metric, BUILT_IN))
    if options.reading.free_text or options.reading.answer_pattern is not None:
        metrics = metrics.including(*(each for each in BUILT_IN if each.name == "no_answer_rate"))
    if options.columns.ordinal:
        metrics = metrics.including(*OF_ORDERED_CLASSES)
    if options.decision.min_accuracy:
        metrics = metrics.including(COVERAGE)
    # A price is often called cost, and may keep that name unless errors have costs.
    taken = [each.name for each in metrics if each.name != "cost" or costs_of(options.decision)]
    metrics = metrics.including(*measure_metrics(options.columns.measure, taken))
    headline, metrics = chosen_headlines(options.review.headline, metrics)
    return Questions(options.decision, metrics, parse_gates(options, metrics), headline)
