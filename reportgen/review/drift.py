"""This run's columns, outputs, volume and groups against those of earlier runs."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from operator import itemgetter
from statistics import median

import numpy as np
from msgspec.structs import replace

from reportgen.result.document import D
from reportgen.result.drift import ColumnProfile, Drift, Profile, worst_first
from reportgen.result.review import KeyFigure, Shift
from reportgen.review import levels
from reportgen.review.history import REFERENCE_RUNS, Run, streak
from reportgen.stats.drift import figure_change
from reportgen.stats.intervals import implied_size, standard_error
from reportgen.stats.metrics.metric import Metric
from reportgen.stats.profiles import profile_drift
from reportgen.stats.significance import all_alike, below_zero

_WEEK, _MOST_GROUPS = 7, 3


def with_drift(result: D, run: Run, earlier: Sequence[Run], stored: Sequence[Run], columns: Collection[str]) -> D:
    """`earlier` are the runs to compare with, and `stored` those of the history."""

    def usual(of: str, column: str) -> list[Profile]:
        """A run in which it had changed never becomes the norm, unless only such runs are left."""
        alike = [each for each in earlier if of != "predictions" or each.model.threshold == run.model.threshold]
        having = [(each, own) for each in alike if (own := _profile(each)) and own.part(of, column)]
        sound = [own for each, own in having if not _had_changed(each, of, column)]
        return (sound or [own for _, own in having])[-REFERENCE_RUNS:]

    if not result.profile:
        return result
    found = [*profile_drift(result.profile, usual), *_gone(run, stored, columns)]
    lasting = [
        replace(
            each, streak=streak([(own.provenance.created, _had_changed(own, each.of, each.column)) for own in stored])
        )
        if each.change
        else each
        for each in worst_first(found)
    ]
    of_columns = tuple(each for each in lasting if each.of == "column")
    return replace(result, drift=of_columns, output_drift=tuple(each for each in lasting if each.of != "column"))


def _profile(run: Run) -> Profile | None:
    """The releases stored no profile, but the share flagged."""
    flagged = run.model.metrics.get("selection_rate")
    if run.profile or not flagged or flagged.value is None or run.positive_class is None:
        return run.profile
    predictions = ColumnProfile("predictions", (1 - flagged.value, flagged.value, 0), values=(run.positive_class,))
    return Profile(implied_size(flagged), predictions=predictions)


def _had_changed(run: Run, of: str, column: str) -> bool:
    return any(each.change and each.column == column for each in (run.drift if of == "column" else run.output_drift))


def _gone(run: Run, stored: Sequence[Run], columns: Collection[str]) -> list[Drift]:
    """Only of the same export: a labelled sample need not have the columns of the nights, nor they its own."""
    alike = [each for each in stored if each.kind == run.kind and each.profile][-_WEEK:]
    known = dict.fromkeys(column.column for each in alike if each.profile for column in each.profile.columns)
    return [Drift(name, None, 0.0, "gone") for name in known if name not in columns]


def volume_shift(run: Run, earlier: Sequence[Run], stored: Sequence[Run]) -> list[Shift]:
    """Against the range of the runs of its kind. The run of a week ago counts even if it was alarming."""
    alike = [each for each in stored if each.kind == run.kind][-REFERENCE_RUNS:]
    usual = [
        each.input.rows
        for age, each in enumerate(reversed(alike), 1)
        if "volume-shift" not in each.alerts or age == _WEEK
    ]
    if len(usual) < 2 and run.no_labels and run.input.rows < levels.FEW_ROWS:
        # So few could show no other change, so a run of any kind will do.
        usual = [each.input.rows for each in earlier if "volume-shift" not in each.alerts]
    elif len(usual) < 2:
        usual = []
    if not usual:
        return []
    rows, factor = run.input.rows, levels.VOLUME if len(alike) >= _WEEK else levels.EARLY_VOLUME
    nearest = min(max(rows, min(usual)), max(usual))
    # As Poisson counts, whose square roots have a variance of a quarter.
    p_value = min(2 * below_zero(-abs(math.sqrt(rows) - math.sqrt(nearest)), 0.5), 1)
    flagged = not nearest / factor < rows < nearest * factor and p_value < levels.ALARM
    lasting = streak([(each.provenance.created, "volume-shift" in each.alerts) for each in alike]) if flagged else None
    return [Shift("volume-shift", "rows", rows, median(usual), p_value, flagged, streak=lasting)]


def fallen_groups(run: Run, earlier: Run, metric: Metric) -> tuple[KeyFigure, ...] | None:
    """Returns the groups in which a figure has fallen, in the column where it has held best in the others.

    The falls in that column must differ beyond noise, or a fall in all rows would be laid on the unluckiest groups.
    None where no column has two groups that both runs judged. Bonferroni's correction allows for all such groups.
    """
    now, then = (
        {
            (group.column, group.value): figure
            for group in each.slices
            if group.model == each.candidate
            and group.judged
            and (figure := group.metrics.get(metric.name))
            and figure.low is not None
        }
        for each in (run, earlier)
    )
    shared = now.keys() & then.keys()
    fallen, held = (defaultdict[str, list[tuple[float, KeyFigure]]](list) for _ in range(2))
    changes = defaultdict[str, list[tuple[float, float]]](list)
    for column, value in sorted(shared):
        found = figure_change(now[column, value], [then[column, value]], rise=metric.better == "lower")
        fall = -metric.info.gain(found.value, found.usual)
        is_clear = found.p_value * len(shared) < levels.NAMED_GROUP and fall >= metric.least_change("runs", found.usual)
        (fallen if is_clear else held)[column].append((fall, KeyFigure(metric.name, column, value, False, *found[:2])))
        variance = sum(standard_error(each[column, value]) ** 2 for each in (now, then))
        changes[column].append((fall, max(variance, 1e-18)))
    contrasts = {
        column: min(own, key=itemgetter(0))[0] - 2 * max(0, *map(itemgetter(0), held[column]))
        for column, own in fallen.items()
        if column in held and all_alike(*np.array(changes[column]).T) * len(changes) < levels.NAMED_GROUP
    }
    if not contrasts or max(contrasts.values()) <= 0:
        return () if len(shared) > len({column for column, _ in shared}) else None
    worst = sorted(fallen[max(contrasts, key=contrasts.__getitem__)], key=itemgetter(0), reverse=True)
    return tuple(figure for _, figure in worst[:_MOST_GROUPS])
