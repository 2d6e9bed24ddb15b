"""The columns that --slice, --fairness and --time name, alone or crossed."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named
from reportgen.infer.record import Crossing, Fairness, Slicing, Timing
from reportgen.infer.request import Request
from reportgen.infer.slices import slicing_of
from reportgen.table import dates, names
from reportgen.table.names import cited

_DAY_FIRST = {"day-first": True, "month-first": False}


def named_slices(columns: Sequence[Column], request: Request, where: str) -> dict[Column, Slicing]:
    asked: dict[tuple[Column, ...], Fairness | None] = {}
    for typed in request.breakdown.slice:
        asked[_parts(typed, columns, "--slice or a gate's 'by'", where)] = None
    for typed in request.breakdown.fairness:
        name, reference = _with_setting(typed, columns)
        parts = _parts(name, columns, "--fairness", where)
        earlier = (asked.get(parts) or Fairness()).reference
        if earlier and reference and earlier != reference:
            raise ReportgenError(f"--fairness gives {cited(name)} two reference groups. Keep one of them.")
        asked[parts] = Fairness(earlier or reference)

    found = {column: replace(slicing_of(column, named=True), alone=False) for parts in asked for column in parts}
    for (first, *others), fairness in asked.items():
        if others:
            crossing = Crossing(tuple(each.name for each in (first, *others)), fairness)
            found[first] = replace(found[first], crossings=(*found[first].crossings, crossing))
        else:
            found[first] = replace(found[first], alone=True, fairness=fairness)
    if request.study.time is not None:
        name, order = _with_setting(request.study.time, columns)
        if order and order not in _DAY_FIRST:
            raise ReportgenError(
                f"--time takes a column, then =day-first or =month-first if need be, not {cited(order)}."
            )
        column = named(name, columns, "--time", where)
        slicing = found.get(column) or slicing_of(column, named=True)
        is_count = slicing.kind != "date" and column.is_numeric and not dates.are_day_numbers(column.finite)
        timing = Timing(_DAY_FIRST.get(order or ""), is_count)
        found[column] = replace(slicing, kind="date", alone=True, timing=timing)
    return found


def _with_setting(typed: str, columns: Sequence[Column]) -> tuple[str, str | None]:
    """COL=SETTING, unless a column has that very name."""
    name, _, setting = typed.partition("=")
    return (typed, None) if any(typed == each.name for each in columns) else (name, setting.strip() or None)


def _parts(typed: str, columns: Sequence[Column], option: str, where: str) -> tuple[Column, ...]:
    """A name with a plus in it is one column where the table has it."""
    known = [each.name for each in columns]
    has_parts = all(names.matching(part, known) for part in typed.split("+"))
    if typed.strip() in known or (not has_parts and names.matching(typed, known)):
        return (named(typed, columns, option, where),)
    return tuple(dict.fromkeys(named(part, columns, option, where) for part in typed.split("+")))
