"""This run against recent ones."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Literal

import numpy as np
from msgspec.structs import replace

from reportgen.privacy import recorded
from reportgen.result.base import Estimate, MetricInfo
from reportgen.result.document import D, Document
from reportgen.result.drift import Against
from reportgen.result.review import Gate, GateOutcome, SetApart, Shift, Trend, TrendRun
from reportgen.result.timeline import Course
from reportgen.review import levels
from reportgen.review.drift import fallen_groups, volume_shift, with_drift
from reportgen.review.history import REFERENCE_RUNS, History, Run, streak
from reportgen.stats import drift, trend
from reportgen.stats.intervals import wilson
from reportgen.stats.metrics.metric import Metric, MetricSet
from reportgen.stats.significance import holm
from reportgen.wording import probability, quoted

Code = Literal["metric-drop", "score-drift", "class-mix-shift"]
_TREND_RUNS, _SHOWN_RUNS, _SHOWN_CLASSES = 60, 90, 6
_SIDE_BY_SIDE = "gini", "ks", "oe_ratio"


def compared(result: D, history: History, metrics: MetricSet, columns: Collection[str]) -> D:
    """Returns the result with its trend and its drift. `columns` are the table's.

    A stored run whose parts disagree shows only when it is used. It is then skipped like an unreadable one.
    """

    def against(runs: Sequence[Run], damaged: Sequence[str] = ()) -> D:
        own = dataclasses.replace(history, runs=tuple(runs), unreadable=(*history.unreadable, *damaged))
        return _compared(result, own, metrics, columns)

    def is_sound(run: Run) -> bool:
        with suppress(Exception):
            return bool(against([run]))
        return False

    with suppress(Exception):
        return against(history.runs)
    damaged = [run.file for run in history.runs if not is_sound(run)]
    return against([run for run in history.runs if run.file not in damaged], damaged)  # a bug of ours raises again


def _compared(result: D, history: History, metrics: MetricSet, columns: Collection[str]) -> D:
    run, is_fitted = Run.of(result), result.dataset is not None
    saved, apart = _comparable([Run.of(history.saved)] if history.saved else [], run, metrics, is_fitted)
    stored, also_apart = _comparable(history.before(run), run, metrics, is_fitted)
    earlier = saved if history.saved else stored
    result = with_drift(result, run, earlier, stored, columns)
    watched = [_named(metrics, name) for name in result.headline_metrics]
    shifts = (*_shifts(run, earlier, stored, watched, metrics, is_fitted), *volume_shift(run, earlier, stored))
    run = Run.of(result)
    alerts = tuple(dict.fromkeys([*(shift.code for shift in shifts if shift.flagged), *run.alerts]))
    classes = sorted(run.class_balance, key=lambda name: -run.class_balance[name].share)[:_SHOWN_CLASSES]
    points = [
        *((each, ()) for each in saved),
        *((each, each.alerts) for each in stored[1 - _SHOWN_RUNS :]),
        (run, alerts),
    ]
    labelled = [each for each in (*stored, run) if not (each.no_labels or run.no_labels)][-_TREND_RUNS:]
    found = Trend(
        runs=tuple(_point(each, raised, result.headline_metrics, classes) for each, raised in points),
        reference_runs=len(_reference(earlier if run.no_labels else _labelled(earlier) or earlier, "metric-drop")),
        shifts=shifts,
        set_apart=(*apart, *also_apart),
        courses=_courses(
            labelled,
            {each.name: each.info for each in watched},
            [run.positive_class] if run.positive_class else classes,
        ),
        unreadable=history.unreadable,
    )
    return replace(result, trend=found, against=history.saved and _against(history.saved, saved, result))


def _comparable(runs: Sequence[Run], run: Run, metrics: MetricSet, is_fitted: bool) -> tuple[list[Run], list[SetApart]]:
    """Returns those that are like this run, without the figures that a setting makes unlike; and what was set apart."""
    reasons = [(each, _why_apart(each, run)) for each in runs]
    alike = [(each, _other_settings(each, run, metrics, is_fitted)) for each, reason in reasons if reason is None]
    apart = Counter((reason, False) for _, reason in reasons if reason)
    apart.update((reason, True) for _, settings in alike for reason in settings)
    kept = [_without(each, set().union(*settings.values())) for each, settings in alike]
    return kept, [SetApart(reason, count, partly) for (reason, partly), count in apart.items()]


def _against(saved: Document, comparable: Sequence[Run], result: Document) -> Against:
    """Figures that another setting makes unlike would invite a false comparison, and are left out."""
    source, figures = saved.input, comparable[0].model.metrics if comparable else {}
    names = dict.fromkeys([*result.headline_metrics, *_SIDE_BY_SIDE])
    shared = {name: figures[name] for name in names if name in figures and name in result.model().metrics}
    file = str(result.provenance.options.get("against", ""))
    name, created, threshold = recorded(source.name), saved.provenance.created, saved.model().threshold_text
    return Against(file, name, source.rows, created, shared, bool(saved.profile), source.period, threshold)


def _named(metrics: MetricSet, name: str) -> Metric:
    return next(each for each in metrics if each.name == name)


def _labelled(runs: Sequence[Run]) -> list[Run]:
    return [each for each in runs if not each.no_labels]


def _shifts(
    run: Run,
    earlier: Sequence[Run],
    stored: Sequence[Run],
    watched: Sequence[Metric],
    metrics: MetricSet,
    is_fitted: bool,
) -> Iterator[Shift]:
    """Each test comes with its own p-value, flagged if its size matters. Holm's correction then holds within a code."""
    labelled = [] if run.no_labels else _labelled(earlier)
    families: dict[Code, list[Shift]] = {
        "metric-drop": list(_drops(run, labelled, watched)),
        "score-drift": list(_drift(run, _reference(earlier, "score-drift"), is_fitted)),
        "class-mix-shift": list(_mix_changes(run, _reference(labelled, "class-mix-shift"))) if labelled else [],
    }
    for code, family in families.items():
        tested = stored if code == "score-drift" else _labelled(stored)
        lasting = streak([(each.provenance.created, code in each.alerts) for each in tested])
        for shift, adjusted in zip(family, holm([each.p_adjusted for each in family]), strict=True):
            flagged = shift.flagged and adjusted < levels.ALARM
            if flagged and code == "metric-drop":
                # Of the figures of ranking, groups have only the AUC.
                metric = _named(metrics, "roc_auc" if shift.subject in trend.OF_RANKING else shift.subject)
                shift = replace(shift, groups=fallen_groups(run, _reference(labelled, code)[-1], metric))
            yield replace(shift, p_adjusted=adjusted, flagged=flagged, streak=lasting if flagged else None)


def _without(run: Run, metrics: Collection[str]) -> Run:
    kept = {name: each for name, each in run.model.metrics.items() if name not in metrics}
    return replace(run, models=(replace(run.model, metrics=kept),))


def _courses(runs: Sequence[Run], watched: dict[str, MetricInfo], classes: Sequence[str]) -> tuple[Course, ...]:
    """One bad night is a drop and no trend, so the runs before the last must show it too."""

    def judged(runs: Sequence[Run]) -> list[Course]:
        figures = {name: [each.model.metrics.get(name) for each in runs] for name in watched}
        points = {name: _points(runs, each) for name, each in figures.items() if watched[name].better != "neither"}
        lines = [
            (name, watched[name], trend.line(each, watched[name]))
            for name, each in points.items()
            if len(each) >= levels.FEWEST_TREND_RUNS - 1
        ]
        mix = ([_share_estimate(each, name) for each in runs] for name in classes)
        return trend.judge(lines, [trend.line(_points(runs, each)) for each in mix]) if lines else []

    before = {each.metric for each in judged(runs[:-1]) if each.p_adjusted < levels.EARLIER_TREND}
    found = (each for each in judged(runs) if each.points >= levels.FEWEST_TREND_RUNS)
    return tuple(replace(each, flagged=each.flagged and each.metric in before) for each in found)


def _points(runs: Sequence[Run], figures: Sequence[Estimate | None]) -> list[trend.Point]:
    return [
        trend.Point(run.provenance.created, at, figure.value, drift.variance_of(figure), run.size)
        for at, (run, figure) in enumerate(zip(runs, figures, strict=True))
        if figure and figure.value is not None and figure.low is not None
    ]


def _share_and_size(run: Run, name: str) -> tuple[float, float]:
    own = run.class_balance.get(name)
    return (own.share, run.size / own.design_effect) if own else (0, run.size)


def _share_estimate(run: Run, name: str) -> Estimate:
    share, size = _share_and_size(run, name)
    return Estimate(share, *wilson(share, size))


def _why_apart(earlier: Run, run: Run) -> str | None:
    if earlier.task != run.task or _differ_in_classes(earlier, run):
        return "had other classes"
    if earlier.positive_class != run.positive_class:
        return f"had another positive class ({quoted(earlier.positive_class or '')})"
    if earlier.model.lower_is_positive != run.model.lower_is_positive:
        return "read the scores the other way up"
    # A sample that was labelled stands, with its weights, for rows that have none.
    if earlier.kind == run.kind and (earlier.input.effective_rows is None) != (run.input.effective_rows is None):
        return "had no weights" if run.input.effective_rows else "had weights"
    return None


def _other_settings(earlier: Run, run: Run, metrics: MetricSet, is_fitted: bool) -> dict[str, set[str]]:
    """Each setting that differs, in words, and the metrics that depend on it."""
    # What takes scores does not depend on the threshold.
    of_threshold = {each.name for each in metrics if not each.scales} | {"cost"}
    of_cost = of_threshold if run.model.threshold_point == "min_cost" else {"cost"}
    found = {}
    if earlier.no_labels != run.no_labels:  # one may have taken its threshold from the other
        return {} if earlier.model.threshold == run.model.threshold else {"used another threshold": of_threshold}
    if reason := _other_threshold(earlier, run, is_fitted):
        found[reason] = of_threshold
    if earlier.costs and run.costs and earlier.costs != run.costs:
        fp, fn = (quoted(each) if isinstance(each, str) else f"{each:g}" for each in earlier.costs)
        found[f"had another pair of costs ({fp} and {fn})"] = of_cost
    if reason := _other_abstention(earlier, run):
        found[reason] = {"coverage"}
    if earlier.prevalence != run.prevalence:
        reason = f"had another prevalence ({probability(earlier.prevalence)})"
        of_calibration = {each.name for each in metrics if each.formula.tally in ("calibration", "forecasts")}
        found[reason if earlier.prevalence else "had no prevalence"] = of_cost | of_calibration
    return found


def _other_threshold(earlier: Run, run: Run, is_fitted: bool) -> str | None:
    # The leader of a fitted line-up may give margins one night and probabilities the next.
    is_default = earlier.model.decided_by == run.model.decided_by == "default"
    if (setting := _fixed_threshold(earlier)) != _fixed_threshold(run) and not (is_fitted and is_default):
        return "had no fixed threshold" if setting is None else f"used another threshold ({setting:g})"
    if run.model.decided_by == "option" and earlier.model.thresholds != run.model.thresholds:
        return "gave the labels other thresholds"
    if (aim := _aim(earlier)) != _aim(run):
        return f"chose the threshold another way ({aim or 'predicted labels'})"
    return None


def _other_abstention(earlier: Run, run: Run) -> str | None:
    if not (then := earlier.model.abstention) or not (now := run.model.abstention):
        return None
    if then.target != now.target:
        return f"asked for another accuracy ({probability(then.target)})"
    return f"answered from another confidence ({then.given or 'chosen anew'})" if then.given != now.given else None


def _aim(run: Run) -> str | None:
    """'youden', or 'min_recall 0.9'."""
    name = "best_f1" if run.model.decided_by == "f1-peak" else run.model.threshold_point
    point = run.model.operating_points.get(name or "")
    return f"{name} {point.target:g}" if point and point.target else name


def _differ_in_classes(*runs: Run) -> bool:
    """A rare class is missing on some days, and a stray prediction adds one. Neither makes another task."""
    if any(run.no_labels for run in runs):
        return set(runs[0].classes).isdisjoint(runs[1].classes)
    old, new = (run.class_balance.keys() for run in runs)
    shares = (sum(run.class_balance[name].share for name in run.class_balance.keys() - (old & new)) for run in runs)
    return len(old & new) <= 0.95 * len(old | new) and max(shares) >= 0.01


def _fixed_threshold(run: Run) -> float | None:
    return run.model.threshold if run.model.decided_by in ("default", "option") else None


def _reference(earlier: Sequence[Run], code: Code) -> Sequence[Run]:
    """A run that raised the alarm never becomes the norm, unless only such runs are left."""
    return ([run for run in earlier if code not in run.alerts] or earlier)[-REFERENCE_RUNS:]


def _drops(run: Run, earlier: Sequence[Run], watched: Sequence[Metric]) -> Iterator[Shift]:
    for metric in watched:
        name, info = metric.name, metric.info
        figure = run.model.metrics[name]
        having = [each for each in earlier if (past := each.model.metrics.get(name)) and past.low is not None]
        known = [each.model.metrics[name] for each in _reference(having, "metric-drop")]
        if figure.value is None or figure.low is None or not known or info.better == "neither":
            continue
        is_rise_worse = info.better == "lower" if info.target is None else figure.value > info.target
        known = list(drift.since_improvement(known, info, levels.IMPROVEMENT))
        found, error = drift.figure_change(figure, known, rise=is_rise_worse), drift.usual_error(known, is_rise_worse)
        matters = -info.gain(found.value, found.usual) >= metric.least_change("runs", found.usual)
        yield Shift("metric-drop", name, *found, matters, reference_error=error)


def _drift(run: Run, reference: Sequence[Run], is_fitted: bool) -> Iterator[Shift]:
    alike = [each for each in reference if not is_fitted or each.candidate == run.candidate]
    known = [(scores, each.size / scores.design_effect) for each in alike if (scores := each.model.scores)]
    if (scores := run.model.scores) and known:
        found = drift.score_change(scores, run.size / scores.design_effect, known)
        matters = found.value >= levels.SCORE_DRIFT
        yield Shift("score-drift", "scores", *found, matters, drift.population_stability(scores, known))


def _mix_changes(run: Run, reference: Sequence[Run]) -> Iterator[Shift]:
    for name in [run.positive_class] if run.positive_class else run.class_balance:
        found = drift.share_change(*_share_and_size(run, name), [_share_and_size(each, name) for each in reference])
        rarer = min(found.value, found.usual, 1 - found.value, 1 - found.usual)
        least = min(levels.MIX_SHIFT, max(levels.MIX_SHIFT_OF_RATE * rarer, levels.LEAST_MIX_SHIFT))
        yield Shift("class-mix-shift", name, *found, abs(found.value - found.usual) >= least)


def gate_outcome(gate: Gate) -> GateOutcome:
    return GateOutcome(gate.rule, gate.passed, gate.observed, gate.passed and not gate.applies)


def _point(run: Run, alerts: tuple[str, ...], metrics: Sequence[str], classes: Sequence[str]) -> TrendRun:
    scores, quantiles = run.model.scores, ()
    if scores:
        reached = np.searchsorted(scores.cumulative, np.array([0.05, 0.25, 0.5, 0.75, 0.95]) - 1e-9)
        quantiles = tuple(np.array(scores.quantiles)[reached].tolist())
    source = PurePath(run.input.name)  # earlier releases stored the path as it was given
    return TrendRun(
        created=run.provenance.created,
        name=source.name if source.is_absolute() else run.input.name,
        rows=run.input.rows,
        metrics={name: run.model.metrics[name] for name in metrics if name in run.model.metrics},
        class_shares={name: run.class_balance[name].share for name in classes if name in run.class_balance},
        score_quantiles=quantiles,
        alerts=alerts,
        gates=tuple(map(gate_outcome, run.gates)),
        labelled=not run.no_labels,
    )
