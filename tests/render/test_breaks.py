import math

import pytest

from reportgen.render.pdf.breaks import Block, page_gaps


def depths(blocks, depth=100):
    pages = []
    for block, gap in zip(blocks, page_gaps(blocks, depth, ends_document=True), strict=True):
        if gap is None:
            pages.append(block.overhead + block.height)
        else:
            pages[-1] += gap + block.height
    return pages


def test_an_early_break_spares_the_next_page_a_hole():
    # Filled greedily, the pages would be 100, 60 and 90 deep.
    assert depths([Block(height, 0, 0) for height in (80, 20, 60, 90)]) == [80, 80, 90]


def test_gaps_shrink_to_save_a_last_page_and_stretch_to_fill_any_other():
    assert depths([Block(45, 0, 0), Block(40, 10, 0), Block(0.5, 10, 0)]) == pytest.approx([100])
    assert depths([Block(40, 0, 0), Block(40, 10, 0), Block(40, 10, 0), Block(20, 10, 0)]) == pytest.approx([100, 70])


def test_a_heading_stays_with_its_text_at_the_same_distance():
    blocks = [Block(85, 0, 0), Block(5, 4, 0), Block(60, 2, math.inf), Block(10, 5, 0), Block(90, 5, 0)]
    assert page_gaps(blocks, 100, ends_document=True)[:3] == [None, None, 2]


def test_a_broken_table_leaves_room_for_its_repeated_heading():
    pages = depths([Block(10, 0, 1, overhead=5)] * 20)
    assert len(pages) == 3
    assert max(pages) <= 100


def test_a_block_taller_than_a_page_starts_one():
    assert depths([Block(20, 0, 0), Block(250, 5, 0), Block(60, 5, 0)]) == [20, 250, 60]
