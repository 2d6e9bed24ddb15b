"""The tests of the cells of two crossed columns: against the rest of each column, and against the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.counting.figures import Group
from reportgen.analysis.groups.peers import Peers
from reportgen.result.base import SliceTest
from reportgen.stats.groups import Shortfall, judge

ALPHA = 0.01  # one-sided, over all cells; for weakness and for regression


def judge_cells(crossed: Sequence[Peers], tried: int) -> Iterator[tuple[Group, SliceTest | None, SliceTest | None]]:
    """Yields the flagged cells and those in line with them, each with its tests of weakness and of regression.

    All the cells that the screen `tried` count among the tests.
    """
    cells, lines, weak, steps_back = [], [], [], []
    for peers in crossed:
        across = peers.figures.description.slice_columns[peers.slice_column.parts[1]]
        first, second = np.divmod([each.codes[0] for each in peers.groups], len(across.values))
        for at, cell in enumerate(peers.groups):
            same_first, same_second = first == first[at], second == second[at]
            sides = np.flatnonzero(same_first & ~same_second), np.flatnonzero(same_second & ~same_first)
            cells.append(cell)
            lines.append({(cell.column, "first", first[at]), (cell.column, "second", second[at])})
            weak.append(_weakness(peers, at, sides, np.flatnonzero(~same_first & ~same_second)))
            steps_back.append(peers.regressions(at, sides) if all(peers.judged[side].any() for side in sides) else [])

    def judged(evidence: list[list[Shortfall]]) -> list[SliceTest | None]:
        in_all = tried * max(map(len, evidence), default=0)
        return judge(evidence, max(in_all - sum(map(len, evidence)), 0), ALPHA)

    found = list(zip(cells, lines, judged(weak), judged(steps_back), strict=True))
    flagged = {line for _, own, *tests in found if any(each and each.flagged for each in tests) for line in own}
    return ((cell, weakness, regression) for cell, own, weakness, regression in found if own & flagged)


def _weakness(peers: Peers, cell: int, sides: Sequence[np.ndarray], rest: np.ndarray) -> list[Shortfall]:
    """Neither column explains a cell that is below the other cells of each, so the larger p-value is the test's.

    Nor must the two columns' own shortfalls add up to it.
    """
    if len(both := [each for side in sides for each in peers.weakness(cell, side)]) < 2:
        return []
    (one, other), matters = both, all(each.matters for each in both)
    for elsewhere in peers.weakness(cell, rest) if matters else ():
        metric = peers.figures.plan.metrics[one.metric]
        added = one.against + other.against - elsewhere.against
        matters = metric.info.gain(added, one.value) >= metric.least_change("groups")
    nearer = min(both, key=lambda each: abs(each.against - each.value))
    return [replace(nearer, p_value=max(one.p_value, other.p_value), matters=matters)]
