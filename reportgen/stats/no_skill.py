"""What a model that knows nothing about the rows would score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.stats.confusion import Counts


@dataclass(frozen=True)
class Guesser:
    """Answers without looking at a row. Its confusion counts go through a metric's own formula."""

    rule: str
    answer_shares: Callable[[Counts], np.ndarray]

    def counts(self, model: Counts) -> Counts:
        shares, others = self.answer_shares(model), model.fp + model.tn
        return Counts(model.true * shares, others * shares, model.true * (1 - shares), others * (1 - shares))


@dataclass(frozen=True)
class Known:
    """A value that follows from each class's share of the rows."""

    rule: str
    value: Callable[[np.ndarray], float]


GUESSING = Guesser("guessing in proportion to the classes", lambda counts: counts.true / counts.rows)
FLAGGING_AT_RANDOM = Guesser("flagging as many rows at random", lambda counts: counts.predicted / counts.rows)
FLAGGING_ALL = Guesser("flagging every row", lambda counts: np.ones(len(counts.tp)))

RANDOM_ORDER = "scoring at random"
CLASS_SHARES = "always stating the class shares"


def entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return float(shares @ np.log(1 / shares))
