"""The raw answers that match no class, which a report lists where --show names their column."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from reportgen.infer.answers import NO_ANSWER, answer
from reportgen.infer.reading import Answers
from reportgen.wording import shortened

_MOST_KEPT, _LONGEST_KEPT = 2000, 200


@dataclass(frozen=True)
class Unmatched:
    """The commonest answers that match no class. Where there are very many, the counts are lower bounds."""

    rows: Counter[str]

    @classmethod
    def of(cls, totals: Mapping[str, float], answers: Answers) -> Self:
        rows: Counter[str] = Counter()
        for text in filter(lambda text: answer(answers, text) == NO_ANSWER, totals):
            rows[shortened(" ".join(text.split()), _LONGEST_KEPT)] += round(totals[text])
        return cls(rows)

    def __add__(self, other: Self) -> Self:
        return type(self)(Counter(dict(type(self)(self.rows + other.rows).commonest(_MOST_KEPT))))

    def commonest(self, most: int) -> list[tuple[str, int]]:
        return sorted(self.rows.items(), key=lambda item: (-item[1], item[0]))[:most]
