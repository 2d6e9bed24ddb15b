"""Where pages end. A renderer fills each page greedily; weighing all breaks together leaves none a third empty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

# How far the space between blocks may give, as shares of its natural size.
_SHRINK = 0.3
_STRETCH = 1.4
# Costs are on a scale where a page that is a tenth short costs 1.
_PAGE_COST = 4
_FULL_ENOUGH_TO_END = 0.5

_Plan = tuple[float, list[float | None]]  # a cost, and the gaps that have it


@dataclass(frozen=True)
class Block:
    height: float
    gap: float  # the space above it
    break_cost: float  # of starting a page with it; infinite where it belongs to the block before
    overhead: float = 0  # room lost on a page that starts with it, as to a repeated table heading

    @property
    def elastic_gap(self) -> float:
        """A heading stays as close to its text, and a caption to its figure, on every page."""
        return self.gap if self.break_cost < math.inf else 0


def page_gaps(blocks: Sequence[Block], depth: float, *, ends_document: bool) -> list[float | None]:
    """The space to leave above each block, or None where it starts a page."""
    stops = [0, *(place for place in range(1, len(blocks)) if blocks[place].break_cost < math.inf), len(blocks)]
    best: dict[int, _Plan] = {0: (0, [])}
    for index, end in enumerate(stops[1:], 1):
        choices: list[_Plan] = []
        for start in reversed(stops[:index]):
            page = blocks[start:end]
            if choices and not fits(page, depth):  # what cannot be broken gets a page even if it is too tall
                break
            cost, give = _justified(page, depth, is_last=ends_document and end == len(blocks))
            cost += best[start][0] + _PAGE_COST + (page[0].break_cost if start else 0)
            choices.append(
                (cost, [*best[start][1], None, *(block.gap + give * block.elastic_gap for block in page[1:])])
            )
        best[end] = min(choices, key=lambda choice: choice[0])
    return best[len(blocks)][1]


def fits(page: Sequence[Block], depth: float, *, squeezed: bool = True) -> bool:
    spare, gaps = _room(page, depth)
    return spare + squeezed * _SHRINK * gaps >= 0


def _room(page: Sequence[Block], depth: float) -> tuple[float, float]:
    """The depth that the page leaves spare, and the sum of its elastic gaps."""
    used = page[0].overhead + page[0].height + sum(block.gap + block.height for block in page[1:])
    return depth - used, sum(block.elastic_gap for block in page[1:])


def _justified(page: Sequence[Block], depth: float, *, is_last: bool) -> tuple[float, float]:
    """The page's cost, and the share by which its gaps grow."""
    spare, gaps = _room(page, depth)
    give = min(max(spare / gaps, -_SHRINK), _STRETCH) if gaps else 0
    if spare < 0:
        return 2 * (give / _SHRINK) ** 2, give
    if is_last:
        return 400 * max(0, spare / depth + _FULL_ENOUGH_TO_END - 1) ** 2, 0
    left_empty = spare - give * gaps
    return 100 * (spare / depth) ** 2 + 300 * (left_empty / depth) ** 2, give
