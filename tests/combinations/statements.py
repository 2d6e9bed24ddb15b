"""Where a result's words disagree with its figures, or with each other. Each rule yields its complaints."""

import re

import msgspec

from reportgen.review.findings.scores import fault_of_reference
from tests.simulate import numbers

_NUMBER = re.compile(r"(?<![\w.<>])\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?%?")
_THRESHOLD = re.compile(r"(?:use a|keep the) threshold of (−?-?[\d.e-]*\d)", re.IGNORECASE)
_OPENINGS = {
    "Switch to": {"better"},
    "Do not switch yet": {"trade-off"},
    "A trade-off": {"trade-off"},
    "Either model": {"same"},
    "No case for switching": {"unclear"},
}


def disagreements(result, markdown):
    for rule in (_headline, _decision, _outcome, _judgements, _gates, _quoted_numbers, _counts, _intervals):
        yield from rule(result)
    yield from _one_threshold(result, markdown)
    yield from _marks(result, markdown)
    yield from leaks(markdown)


def leaks(text):
    if found := re.search(r".{0,50}(\b(nan|inf|None(?![. ])|Undefined)\b|n/a to n/a|[a-z] n/a[,.)]).{0,30}", text):
        yield f"a value leaks into the text: {found[0]}"


def _headline(result):
    headline, outcome = result.verdict.headline, result.verdict.outcome
    if bool(re.match(r"Gate fail|\d+ gates failed", headline)) == all(gate.passed for gate in result.gates):
        yield f"the headline belies the gates: {headline}"
    for opening, outcomes in _OPENINGS.items():
        if opening in headline and outcome not in outcomes:
            yield f"the headline belies the outcome: {outcome}, {headline}"
    is_glad = headline.startswith(("Switch to", "Either model")) or "nothing found against" in headline
    grave = [each.code for each in result.findings if each.severity == "critical" and each.model == result.candidate]
    if is_glad and grave:
        yield f"the headline passes over a critical finding: {grave[0]}, {headline}"
    advised = result.recommendation
    if is_glad and advised and advised.floors and not advised.point:
        yield f"the headline passes over floors that cannot be met: {headline}"


def _decision(result):
    verdict = result.verdict
    outcomes = {"switch": {"better"}, "keep-reference": {"worse", "trade-off"}}.get(verdict.decision)
    if outcomes and verdict.outcome not in outcomes:
        yield f"the decision belies the outcome: {verdict.outcome}, {verdict.decision}"
    if (verdict.decision == "stop") == all(gate.passed for gate in result.gates):
        yield f"the decision belies the gates: {verdict.decision}"
    figure = verdict.figure
    if verdict.decision == "switch" and None not in (figure.observed, figure.against):
        gain = result.info(figure.metric).gain(figure.observed, figure.against)
        yield from [f"a switch rests on no gain: {figure}"] * (gain <= 0)


def _outcome(result):
    verdict, codes = result.verdict, {each.code for each in result.findings}
    if "candidate-worse" in codes and verdict.outcome not in ("worse", "trade-off"):
        yield f"candidate-worse belies the outcome: {verdict.outcome}"
    is_sound = not any(each.severity == "critical" for each in result.findings)
    if verdict.outcome == "worse" and is_sound and "candidate-worse" not in codes:
        yield "the outcome is worse, without candidate-worse"
    if codes & {"slice-regression", "class-regression"} and verdict.outcome in ("better", "same"):
        yield f"a regression belies the outcome: {verdict.outcome}"
    for each in _against_reference(result):
        is_main = each.metric == result.ranking.metric and not (result.retuned and result.retuned.judgement)
        if is_main and verdict.decision != "check-data" and {each.judgement, verdict.outcome} == {"better", "worse"}:
            yield f"the outcome belies the main comparison: {verdict.outcome}"


def _against_reference(result):
    return [
        each for each in result.comparisons if (each.reference, each.candidate) == (result.reference, result.candidate)
    ]


def _judgements(result):
    for each in result.comparisons:
        old, new = (result.model(name).metrics[each.metric].value for name in (each.reference, each.candidate))
        gap = each.difference
        if gap.value is None:
            continue
        if abs(new - old - gap.value) > 1e-7 * max(1, abs(new), abs(old)):
            yield f"a difference is not that of the figures: {each.metric}"
        if each.judgement in ("better", "worse"):
            if (result.info(each.metric).gain(new, old) > 0) != (each.judgement == "better"):
                yield f"a judgement has the wrong sign: {each.metric}"
            if gap.low is not None and gap.low < 0 < gap.high:
                yield f"a clear difference has 0 in its interval: {each.metric}, {gap.low} to {gap.high}"


def _gates(result):
    for gate in result.gates:
        if gate.limit is None:
            continue
        if gate.observed is None:
            holds = False
        else:
            holds = gate.observed >= gate.limit if ">=" in gate.rule else gate.observed <= gate.limit
        if holds != gate.passed:
            yield f"a gate belies what it observed: {gate.rule}"
        is_restated = result.decision and result.decision.prevalence and gate.metric in ("precision", "npv")
        if (
            gate.on_value
            and not is_restated
            and gate.observed is not None
            and gate.observed != result.model().metrics[gate.metric].value
        ):
            yield f"a gate observed another value than the model's: {gate.rule}"
        advised = result.recommendation
        is_void = ".diff" in gate.rule and result.reference and fault_of_reference(result)
        if advised and not is_void and gate.rule in advised.gates and (gate.rule in advised.failing) == gate.passed:
            yield f"the recommendation belies a gate: {gate.rule}, {gate.detail}"


def _one_threshold(result, markdown):
    point = result.recommendation and result.recommendation.point
    advised = {point.threshold_text if point else None}
    for text in _THRESHOLD.findall(markdown.replace("\\", "")):
        if text.replace("−", "-") not in advised:
            yield f"the text advises another threshold: {text}, not {advised}"


def _counts(result):
    for model in result.models:
        point = model.operating_points.get("in_use")
        if not point:
            continue
        for name in ("precision", "recall", "f1", "fpr"):
            if not _near(getattr(point, name).value, model.metrics[name].value):
                yield f"the point in use belies the metrics: {name}"
        if "cost" in model.metrics and not _near((point.restated or point).cost_per_row, model.metrics["cost"].value):
            yield f"the point in use belies the metrics: cost, {(point.restated or point).cost_per_row}"


def _near(one, other):
    return one == other or (None not in (one, other) and abs(one - other) <= 1e-6 * max(abs(one), abs(other)) + 1e-9)


def _intervals(result):
    found = numbers(msgspec.to_builtins(result))
    for path, low in found.items():
        stem = path.removesuffix("/low")
        value, high = found.get(f"{stem}/value"), found.get(f"{stem}/high")
        if stem != path and None not in (value, high) and not (low <= value or _near(low, value)):
            yield f"a value is below its interval: {re.sub(r'[0-9]+/', '', stem)}"
        if stem != path and None not in (value, high) and not (value <= high or _near(high, value)):
            yield f"a value is above its interval: {re.sub(r'[0-9]+/', '', stem)}"


def _marks(result, markdown):
    for each in _against_reference(result):
        title = result.info(each.metric).title
        for line in markdown.replace("\\", "").splitlines():
            if line.startswith(f"| {title} | **") and not result.is_line_up:
                marked = {way for way in ("better", "worse") if f"**{way}**" in line}
                if marked != {each.judgement} & {"better", "worse"}:
                    yield f"a mark belies the judgement: {each.judgement}, {line}"


def _quoted_numbers(result):
    """Curves and the like are left out, or nearly any number would be found."""
    models = [
        (each.metrics, each.per_class, each.operating_points, each.grading, each.training, each.baseline_test)
        for each in result.models
    ]
    flagged = [
        (each.rows, test)
        for each in result.slices
        for test in (each.weakness, each.regression, each.shift)
        if test and test.flagged
    ]
    parts = [
        models,
        flagged,
        result.retuned,
        result.input,
        result.class_balance,
        result.baseline,
        result.gates,
        result.decision,
        [result.verdict.figure, *(each.figure for each in result.findings)],
    ]
    parts += [result.rule, [(each.abstention, each.review_band) for each in result.models]]
    parts += [result.recommendation, [each for each in result.fairness if each.flagged], result.timeline, result.trend]
    parts += [[(each.difference, each.fixed, each.broken) for each in result.comparisons], result.slice_scan]
    known = [abs(each) for each in numbers(msgspec.to_builtins(parts)).values()]
    known += [abs(each.observed - each.limit) for each in result.gates if None not in (each.observed, each.limit)]
    known += [1 - each.metrics["accuracy"].value for each in result.models]
    point = result.recommendation and result.recommendation.point
    if point and (cost := result.model().metrics.get("cost")) and cost.value:
        known.append(1 - (point.restated or point).cost_per_row / cost.value)
    names = [*(each.value for each in result.slices), *(each.rule for each in result.gates)]
    best = [each.threshold_text for each in result.retuned.points.values() if each] if result.retuned else []
    texts = best + [each.threshold_text for model in result.models for each in model.operating_points.values()]
    elsewhere = set(_NUMBER.findall(" ".join([*names, *filter(None, texts), *(e.message for e in result.findings)])))
    if point:
        elsewhere.update(_NUMBER.findall(point.threshold_text or ""))
    for sentence in (result.verdict.headline, *result.verdict.sentences):
        # Totals and shares that a sentence works out for itself.
        plain = re.sub(
            r"since \d+ \w+ \d+|cost (over )?\d+% (less|more)|cost \S+ times|"
            r": \S+ (more|less) over|About \S+ more|By weight, it fixes.*",
            "",
            sentence,
        )
        for text in set(_NUMBER.findall(plain)) - elsewhere:
            if not any(_reads_as(text, each) for each in known) and not (text.isdigit() and int(text) < 10):
                yield f"the verdict quotes an unknown number: {text} in {sentence}"


def _reads_as(text, value):
    digits = text.rstrip("%").replace(",", "")
    decimals = len(digits.partition(".")[2])
    slack = max(0.5001 * 10**-decimals, 0.005 * float(digits) if float(digits) >= 1000 else 0)
    return any(abs(scale * value - float(digits)) <= slack for scale in ((100,) if "%" in text else (1, 100)))
