"""The columns that --slice, --fairness and --time name, alone or crossed."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named
from reportgen.infer.reading import Crossing, Fairness, Slicing, Timing
from reportgen.infer.request import Request
from reportgen.infer.slices import MAX_LISTED_NUMBERS, slicing_of
from reportgen.table import dates, names
from reportgen.table.names import cited

_DAY_FIRST = {"day-first": True, "month-first": False}


def named_slices(columns: Sequence[Column], request: Request, where: str) -> dict[Column, Slicing]:
    asked: dict[tuple[Column, ...], Fairness | None] = {}
    gated = {_parts(typed, columns, "A gate's 'by'", where): how for typed, how in request.gated.items()}
    for typed in request.breakdown.slice:
        asked[_parts(typed, columns, "--slice", where)] = None
    asked |= dict.fromkeys(gated)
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
    for parts, how in gated.items():
        found |= {column: _for_a_gate(found[column], column, how) for column in parts}
    if request.study.time is not None:
        name, order = _with_setting(request.study.time, columns)
        column = named(name, columns, "--time", where)
        found[column] = _along_time(found.get(column) or slicing_of(column, named=True), column, order)
    return found


def _for_a_gate(slicing: Slicing, column: Column, how: str | None) -> Slicing:
    """A range of codes would hide a failing store among its neighbours."""
    if how == "bands" and not (slicing.kind == "number" or column.is_numeric):
        raise ReportgenError(f"A gate's 'by {column.name}=bands' needs numbers, and {cited(column.name)} holds none.")
    if how:
        return replace(slicing, kind="number" if how == "bands" else "category", is_gated=True)
    may_be_codes = slicing.kind == "number" and column.is_numeric and not column.is_fractional
    if may_be_codes and MAX_LISTED_NUMBERS < len(column.counts) <= column.filled / 2:
        name = column.name
        raise ReportgenError(
            f"The whole numbers in {cited(name)} may be codes or amounts. End the gate with 'by {name}=values' to "
            f"judge each by itself, or with 'by {name}=bands' to judge ranges."
        )
    return replace(slicing, is_gated=True)


def _along_time(slicing: Slicing, column: Column, order: str | None) -> Slicing:
    if order and order not in _DAY_FIRST:
        raise ReportgenError(f"--time takes a column, then =day-first or =month-first if need be, not {cited(order)}.")
    is_count = slicing.kind != "date" and column.is_numeric and not dates.are_day_numbers(column.finite)
    return replace(slicing, kind="date", alone=True, timing=Timing(_DAY_FIRST.get(order or ""), is_count))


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
