"""The tests of the cells of two crossed columns: against the rest of each column, and against the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.samples import Place
from reportgen.analysis.slice_tests import (
    MATTERS,
    Peers,
    regressions,
)
from reportgen.result.base import SliceTest
from reportgen.rows.predictions import Description
from reportgen.stats import groups
from reportgen.stats.figures import Subset
from reportgen.stats.groups import Shortfall

ALPHA = 0.01  # one-sided, over all cells; for weakness and for regression

Column = tuple[list[tuple[int, int]], Peers]  # the places of its groups, and their figures
Tests = tuple[SliceTest | None, SliceTest | None, None]  # weakness, regression, shift


def judge_cells(
    description: Description,
    subsets: dict[Place, Subset],
    crossed: Sequence[Column],
    pair: tuple[int, int] | None,
    tried: int,
) -> Iterator[tuple[tuple[int, int], Tests]]:
    """The flagged cells and those in line with them. All cells that the screen looked at count among the tests."""
    places, weak, steps_back = [], [], []
    for own, peers in crossed:
        first, second = np.transpose([_halves(description, place) for place in own])
        for at, place in enumerate(own):
            same_first, same_second = first == first[at], second == second[at]
            sides = np.flatnonzero(same_first & ~same_second), np.flatnonzero(same_second & ~same_first)
            places.append(place)
            weak.append(_weakness(peers, at, sides, np.flatnonzero(~same_first & ~same_second)))
            wider = [[subsets[None]], *([subsets[own[each]] for each in side] for side in sides)]
            is_apart = all(peers.judged[side].any() for side in sides)
            steps_back.append(regressions(description, subsets[place], wider, pair) if pair and is_apart else [])

    def judged(evidence: list[list[Shortfall]]) -> list[SliceTest | None]:
        in_all = tried * max(map(len, evidence), default=0)
        return groups.judge(evidence, max(in_all - sum(map(len, evidence)), 0), ALPHA)

    tests = list(zip(judged(weak), judged(steps_back), strict=True))
    flagged = [place for place, both in zip(places, tests, strict=True) if any(each and each.flagged for each in both)]
    for place, (weakness, regression) in zip(places, tests, strict=True):
        if any(_are_neighbours(description, place, each) for each in flagged):
            yield place, (weakness, regression, None)


def _halves(description: Description, place: tuple[int, int]) -> tuple[int, int]:
    """A cell's group in each of its two columns."""
    columns = description.slice_columns
    return divmod(place[1], len(columns[columns[place[0]].parts[1]].values))


def _are_neighbours(description: Description, one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] == other[0] and bool(np.equal(_halves(description, one), _halves(description, other)).any())


def _weakness(peers: Peers, cell: int, sides: Sequence[np.ndarray], rest: np.ndarray) -> list[Shortfall]:
    """Neither column explains a cell that is below the other cells of each, so the larger p-value is the test's.

    Nor must the two columns' own shortfalls add up to it.
    """
    one, other = (peers.weakness(cell, side) for side in sides)
    if not one or not other:
        return []
    elsewhere = peers.weakness(cell, rest)
    added = one.against + other.against - (elsewhere or one).against
    beyond = (added - one.value) * (-1 if one.metric == "hamming_loss" else 1)
    matters = one.matters and other.matters and (not elsewhere or beyond >= MATTERS[one.metric])
    nearer = min(one, other, key=lambda each: abs(each.against - each.value))
    return [replace(nearer, p_value=max(one.p_value, other.p_value), matters=matters)]
