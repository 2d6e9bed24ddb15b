"""The table of grades."""

from reportgen.result.charts import Grade
from reportgen.result.document import Result

_ROWS_A_GRADE = 10  # on average. With fewer, the scores are those of a small sample and no grades


def shown_grades(result: Result) -> tuple[Grade, ...]:
    found = result.model().calibration
    return found.grades if found and 1 < len(found.grades) <= result.input.rows / _ROWS_A_GRADE else ()


def marked_grades(result: Result) -> list[Grade]:
    """The candidate's grades that are off by themselves, or that a finding names."""
    named = {score for each in result.findings if each.model in (None, result.candidate) for score in each.grades}
    return [one for one in shown_grades(result) if one.flagged or one.score in named]
