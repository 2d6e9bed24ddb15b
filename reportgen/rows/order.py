"""The order that --ordinal gives to the classes."""

from collections.abc import Collection, Sequence

from reportgen.errors import ReportgenError, did_you_mean
from reportgen.table import labels
from reportgen.table.cells import cell_text
from reportgen.table.names import cited, cited_list


def listed_classes(typed: Sequence[str]) -> list[str]:
    """One text is split at its commas. Of several, each is a class, and may hold commas."""
    names = [labels.class_name(cell_text(each)) for each in (typed[0].split(",") if len(typed) == 1 else typed)]
    if typed and (len(names) < 2 or not all(names)):
        raise ReportgenError("--ordinal takes two or more classes from lowest to highest, such as low,medium,high.")
    return names


def in_order(found: Collection[str], listed: Sequence[str]) -> tuple[str, ...]:
    """A listed class that no row has still counts as a step."""
    names = [labels.find_class(each, found) or each for each in listed]
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise ReportgenError(f"--ordinal lists {cited_list(twice)} more than once. Give each class one place.")
    if outside := labels.ordered(set(found) - set(names)):
        hint = did_you_mean(outside[0], [name for name in names if name not in found])
        raise ReportgenError(
            f"--ordinal does not list the class{'es' * (len(outside) > 1)} {cited_list(outside)}.{hint} "
            f"List every class from lowest to highest, or rename {cited(outside[0])} with --relabel."
        )
    return tuple(names)
