"""One column's distribution against earlier ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reportgen.result.drift import Change, ColumnProfile, Drift, Profile, Spike, worst_first
from reportgen.stats.drift import share_change, stability_index
from reportgen.wording import MINUS

ALPHA = 0.01  # for all columns together; the scores and the predictions share another
# What matters in a column. These are conventions, and benchmarks/monitoring.py gives their false alarms and power.
_LEAST_GAP, _LARGE_GAP, _RATIO, _RATIO_OF_BLANKS, _UNSTABLE = 0.015, 0.1, 1.5, 1.25, 0.1
_OF_ITSELF = 0.25  # of a predicted class's share
_NEARLY_ALL, _CONTINUOUS = 0.99, 0.2

Sized = tuple[ColumnProfile, float]  # with the number of rows that it is worth


class _Move(NamedTuple):
    group: str
    kind: Change  # what it means if the group has grown
    share: float
    usual: float
    p_value: float
    is_bound: bool = False


def coarsened(profile: ColumnProfile, like: ColumnProfile) -> np.ndarray:
    """Returns its shares in the groups of `like`, whose edges or categories are among its own."""
    if profile.is_numeric:
        into = [0, *np.searchsorted(like.edges, profile.edges, side="right").tolist()]
    else:
        into = [0, *(like.values.index(name) + 1 if name in like.values else 0 for name in profile.values)]
    size = len(like.edges) + len(like.values) + 2
    return np.bincount([*into, size - 1], profile.shares, size)


def column_drift(now: Sized, earlier: Sequence[Sized], tests: int) -> Drift:
    """Tests each group's share (see `share_change`), with Bonferroni's correction for all groups of `tests` columns."""
    found, moves = _compared(now, earlier)
    is_unstable = (found.stability_index or 0) >= _UNSTABLE

    def matters(move: _Move) -> bool:
        (low, high), ratio = sorted((move.share, move.usual)), _RATIO_OF_BLANKS if move.kind == "blank" else _RATIO
        return is_unstable or high - low >= _LARGE_GAP or (high - low >= _LEAST_GAP and high >= ratio * low)

    return _judged(found, moves, matters, tests)


def prediction_drift(now: Sized, earlier: Sequence[Sized], tests: int) -> Drift:
    """A class's share matters once it moves by a quarter of itself; among many classes, by a point too."""
    found, moves = _compared(now, earlier)
    least = 0.01 * (len(now[0].values) > 1)

    def matters(move: _Move) -> bool:
        return abs(move.share - move.usual) >= max(_OF_ITSELF * move.usual, least)

    named = [move._replace(kind="shifted") for move in moves if move.group in now[0].values]
    return _judged(replace(found, of="predictions"), named, matters, tests)


def _compared(now: Sized, earlier: Sequence[Sized]) -> tuple[Drift, list[_Move]]:
    (own, size), (profiles, sizes) = now, zip(*earlier, strict=True)
    edges = tuple(sorted(set(own.edges).intersection(*(each.edges for each in profiles))))
    values = tuple(name for name in own.values if all(name in each.values for each in profiles))
    spikes = tuple(each for each in own.spikes if each.low in edges and each.high in edges)
    common = replace(own, edges=edges, values=values, spikes=spikes, commonest_other=0.0)
    after, before = coarsened(own, common), np.array([coarsened(each, common) for each in profiles])
    usual = np.average(before, axis=0, weights=sizes)
    moves = [
        _Move(title, kind, *share_change(after[at], size, list(zip(before[:, at], sizes, strict=True))))
        for at, (title, kind) in enumerate(zip(common.titles, _kinds(common, usual, after), strict=True))
        if after[at] or usual[at]
    ]
    moves += _new_spikes(now, earlier, spikes)
    if new := [(own.shares[at + 1], name) for at, name in enumerate(own.values) if name not in values]:
        # The rare categories' group has grown by these, so the largest gives it its name.
        moves = [each._replace(group=max(new)[1]) if each.kind == "new-category" else each for each in moves]
    found = Drift(own.column, stability_index(after, usual), 1.0, earlier=replace(common, shares=_rounded(usual)))
    return replace(found, shares=_rounded(after)), moves


def _new_spikes(now: Sized, earlier: Sequence[Sized], known: Sequence[Spike]) -> Iterator[_Move]:
    """Where a number got no group of its own, it had at most the share of the commonest one without."""

    def share_of(spike: Spike, profile: ColumnProfile) -> float:
        if not {spike.low, spike.high} <= set(profile.edges):
            return profile.commonest_other
        return coarsened(profile, replace(profile, edges=(spike.low, spike.high)))[1]

    own, size = now
    for spike in (each for each in own.spikes if each not in known):
        share, bounds = share_of(spike, own), [(share_of(spike, each), rows) for each, rows in earlier]
        if share > max(bounds)[0]:
            yield _Move(f"{spike.value:.6g}".replace("-", MINUS), "stuck", *share_change(share, size, bounds), True)


def _kinds(common: ColumnProfile, usual: np.ndarray, after: np.ndarray) -> list[Change]:
    kinds: list[Change] = ["shifted"] * (len(usual) - 1)
    if not common.is_numeric and usual[0] < _LEAST_GAP:
        kinds[0] = "new-category"
    own = [at + 1 for at, edge in enumerate(common.edges) if any(s.low <= edge < s.high for s in common.spikes)]
    is_continuous = common.is_numeric and usual[:-1].sum() - usual[own].sum() >= _CONTINUOUS
    # Among a few values, as grades are, more of one is a change of mix, until it is all that is left.
    for at in own or range(1, len(common.values) + 1):
        kinds[at] = "stuck" if is_continuous or after[at] >= _NEARLY_ALL else "shifted"
    return [*kinds, "blank"]


def _judged(found: Drift, moves: Sequence[_Move], matters: Callable[[_Move], bool], tests: int) -> Drift:
    tried = len(moves) * tests
    found = replace(found, p_adjusted=float(min(min((each.p_value for each in moves), default=1) * max(tried, 1), 1)))
    if not (clear := [each for each in moves if each.p_value * tried < ALPHA and matters(each)]):
        return found
    # A group that has grown says more than those that lost rows to it. One that has vanished may say more still.
    worst = max(clear, key=lambda each: (each.share > each.usual, _index(each)))
    if worst.kind == "shifted":
        worst = max([worst, *(each for each in clear if not each.share)], key=_index)
    kind: Change = worst.kind if worst.share > worst.usual else "shifted"
    found = replace(found, change=kind, group=worst.group, is_bound=worst.is_bound)
    return replace(found, share=float(worst.share), earlier_share=float(worst.usual))


def _index(move: _Move) -> float:
    return stability_index([move.share], [move.usual])


def _rounded(shares: np.ndarray) -> tuple[float, ...]:
    return tuple(shares.round(7).tolist())


def profile_drift(now: Profile, earlier: Callable[[str, str], Sequence[Profile]], among: int = 1) -> list[Drift]:
    """Of the scores, the predictions and each column. `earlier` gives the profiles to compare each of those with.

    `among` is the number of profiles that are tried like this one.
    """
    parts = [("scores", now.scores), ("predictions", now.predictions), *(("column", each) for each in now.columns)]
    found = []
    for of, own in ((of, own) for of, own in parts if own):
        known = [(past, each.size) for each in earlier(of, own.column) if (past := each.part(of, own.column))]
        if not (known := [each for each in known if each[0].is_numeric == own.is_numeric]):
            continue
        test, tests = (
            prediction_drift if of == "predictions" else column_drift,
            len(now.columns) if of == "column" else 2,
        )
        found.append(replace(test((own, now.size), known, tests * among), of=of))
    return worst_first(found)
