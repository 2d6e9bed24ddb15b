"""The table of grades."""

import math

from reportgen.result.charts import Grade
from reportgen.result.document import Result

_ROWS_A_GRADE = 10  # on average. With fewer, the scores are those of a small sample and no grades
_IN_ONE_TABLE = 14


def has_grades(result: Result) -> bool:
    found = result.model().calibration
    return bool(found and 1 < len(found.grades) <= result.input.rows / _ROWS_A_GRADE)


def marked_grades(result: Result) -> list[Grade]:
    """The candidate's grades that are off by themselves, or that a finding names."""
    found = result.model().calibration
    named = {score for each in result.findings if each.model in (None, result.candidate) for score in each.grades}
    return [one for one in found.grades if one.flagged or one.score in named] if found and has_grades(result) else []


def grade_tables(result: Result) -> list[tuple[Grade, ...]]:
    """One table, or the two halves of a long one to stand side by side."""
    found = result.model().calibration
    if not found or not has_grades(result):
        return []
    half = math.ceil(len(found.grades) / 2)
    return [found.grades] if len(found.grades) <= _IN_ONE_TABLE else [found.grades[:half], found.grades[half:]]
