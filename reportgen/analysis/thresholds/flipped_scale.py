"""Back to the user's scale, for scores that were flipped so that higher means positive.

Nothing else in the analysis knows of --lower-is-positive, but for the thresholds that the user gives.
"""

from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.curves import score_profile
from reportgen.result.charts import Curves, Histogram
from reportgen.result.model import Mistake, ModelOutputs, ModelResult, OperatingPoint, Recommendation
from reportgen.rows.predictions import ModelInfo, flipped
from reportgen.stats.scores import ScoreTally

M = TypeVar("M", bound=ModelOutputs)


@dataclass(frozen=True)
class UsersScale:
    info: ModelInfo

    def score(self, value: float) -> float:
        """Turning twice gives the score back, so this also turns a threshold on its way in."""
        return self._scores([value])[0] if self.info.is_flipped else value

    def text(self, text: str | None) -> str | None:
        if text is None or not self.info.is_flipped:
            return text
        with localcontext(prec=400):
            own = (int(self.info.scale == "probability") - Decimal(text)).normalize()
        return f"{own:f}" if -7 < own.adjusted() < 16 else f"{own:e}"

    def model(self, model: ModelResult, scores: ScoreTally | None) -> ModelResult:
        if not self.info.is_flipped or not scores or not model.scores:
            return model
        return replace(
            self.outputs(model, scores),
            operating_points={name: self.point(each) for name, each in model.operating_points.items()},
            curves={name: self._curves(each) for name, each in model.curves.items()},
            mistakes=self._mistakes(model.mistakes),
            examples=tuple(replace(each, mistakes=self._mistakes(each.mistakes)) for each in model.examples),
        )

    def outputs(self, model: M, scores: ScoreTally | None) -> M:
        if not self.info.is_flipped or not scores or not model.scores:
            return model
        lowest, highest = (np.array(self._scores(each[::-1])) for each in (scores.highest, scores.lowest))
        mirrored = ScoreTally(lowest, highest, scores.positive[:, ::-1], scores.negative[:, ::-1])
        return replace(
            model,
            lower_is_positive=True,
            threshold=self._optional(model.threshold),
            threshold_text=self.text(model.threshold_text),
            scores=replace(score_profile(mirrored, None), design_effect=model.scores.design_effect),
        )

    def _mistakes(self, found: tuple[Mistake, ...]) -> tuple[Mistake, ...]:
        return tuple(replace(each, score=self._optional(each.score)) for each in found)

    def recommendation(self, found: Recommendation | None) -> Recommendation | None:
        return replace(found, point=self.point(found.point)) if found and found.point else found

    def _scores(self, values: np.ndarray | tuple[float, ...] | list[float]) -> tuple[float, ...]:
        return tuple(flipped(np.asarray(values), self.info.scale).tolist())

    def _optional(self, value: float | None) -> float | None:
        return None if value is None else self.score(value)

    def point(self, point: OperatingPoint) -> OperatingPoint:
        ends = point.as_good_range and sorted(map(self.score, point.as_good_range))
        return replace(
            point,
            threshold=self._optional(point.threshold),
            threshold_text=self.text(point.threshold_text),
            as_good_range=(ends[0], ends[1]) if ends else None,
            safe_threshold=self._optional(point.safe_threshold),
            safe=point.safe and self.point(point.safe),
        )

    def _curves(self, curves: Curves) -> Curves:
        bars = curves.histogram
        return replace(
            curves,
            thresholds=self._scores(curves.thresholds),
            threshold_texts=tuple(self.text(each) or each for each in curves.threshold_texts),
            histogram=Histogram(self._scores(bars.edges[::-1]), bars.positive[::-1], bars.negative[::-1]),
        )
