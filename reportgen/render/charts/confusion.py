"""The confusion matrix as a chart."""

from matplotlib.patches import Rectangle

from reportgen.render.charts.canvas import FONT_SIZE, HALF, Drawing, new_axes, room_for
from reportgen.render.palette import INK, MUTED, tint
from reportgen.render.views.classes import class_view
from reportgen.result.document import Result
from reportgen.wording import count, short_names

_LETTER = 0.64  # of the font's size, for a digit
_LEAST_FONT = 4


def confusion_charts(result: Result) -> list[Drawing]:
    view = class_view(result)
    if view.matrix is None:
        return []
    size, names = len(view.matrix.classes), list(short_names(view.matrix.classes, 16).values())
    digits = view.matrix.digits
    heads = names
    if _LETTER * FONT_SIZE * max(map(len, names)) > (HALF[0] - 15 - room_for(names)) / size:
        heads = [str(place) for place in range(1, size + 1)]
        names = [f"{name} ({head})" for name, head in zip(names, heads, strict=True)]
    left = 11 + room_for(names)
    width = max(HALF[0], int(left + 4 + size * _LEAST_FONT * (_LETTER * digits + 0.3)))
    axes = new_axes(
        "Predicted", "True", (width, max(120, min(HALF[1], 40 + 24 * size), 37 + 9 * size)), left=left, right=4
    )
    font = min(FONT_SIZE, (width - left - 4) / size / (_LETTER * digits + 0.3))
    for row, cells in enumerate(view.matrix.rows):
        for column, cell in enumerate(cells):
            share = cell.of_row or 0
            if cell.count or size <= 6:
                axes.add_artist(Rectangle((column - 0.48, row - 0.47), 0.96, 0.94, color=tint(share), linewidth=0))
                colour = "white" if share >= 0.6 else INK if cell.count else MUTED
                axes.text(column, row, count(cell.count), color=colour, size=font, ha="center", va="center_baseline")
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    axes.set_xticks(range(size), heads)
    axes.set_yticks(range(size), names)
    axes.grid(False)
    caption = f"{view.commonest_error} Counts are shaded by their share of the true class.".strip()
    title = f"The {size} most confused classes" if size < len(result.classes) else "Confusion matrix"
    return [Drawing("confusion", axes, title, caption)]
