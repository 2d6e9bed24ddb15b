"""One scale for how strongly a column's name proposes it for a role."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TypeVar

T = TypeVar("T")


class Strength(IntEnum):
    NONE = 0
    VALUES = 1  # the name says nothing, but the values would do
    FAINT = 2  # features are called so too: 'category', 'credit_score', 'response'
    LIKELY = 3  # a role's word among others: 'actual_churn', 'fraud_prob'
    USUAL = 4  # 'target', 'y_score', 'pred_xgb'
    CERTAIN = 5  # 'y_true'
    DECLARED = 6  # by the tool that wrote the table


Rules = Sequence[tuple[Strength, Callable[[T], object]]]


def strength_of(subject: T, rules: Rules[T]) -> Strength:
    """That of the first rule that holds."""
    return next((strength for strength, holds in rules if holds(subject)), Strength.NONE)
