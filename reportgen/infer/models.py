"""Putting predictions and scores together into named models."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, sums_to_one
from reportgen.infer.evidence import association, follows, may_be_confidence
from reportgen.infer.output import Output
from reportgen.infer.reading import Labels, Model
from reportgen.table import names
from reportgen.table.names import cited

MAX_MODELS = 50


@dataclass(frozen=True)
class Roles:
    truth: Labels | None
    models: tuple[Model, ...]
    spare: list[Column]  # with no part in any model, whether evaluated or not
    labelled: list[Column]  # the truth, or what stands in for it, and the predictions
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pair:
    prediction: Output | None
    score: Output | None

    @property
    def outputs(self) -> list[Output]:
        return [output for output in (self.score, self.prediction) if output]


def paired(named: Sequence[Output], found: Sequence[Output], ignored: Collection[str]) -> list[Pair]:
    """Beside outputs that options name, only their evident partners are kept."""
    predictions, scores = (_of_kind(named, is_score) for is_score in (False, True))
    scores += [] if scores and predictions else _of_kind(found, True)
    predictions = predictions or _of_kind(found, False)
    if len(most := max(scores, predictions, key=len)) > MAX_MODELS and (not named or most[0].asked):
        raise too_many_models(len(most), most[0].first)
    pairs = _partnered(scores, predictions, ignored)
    if not (asked := [pair for pair in pairs if any(output.asked for output in pair.outputs)]):
        return sorted(pairs, key=_position)
    # Each option orders its own models. Between the two options, only the columns can.
    return list(heapq.merge([p for p in asked if p.score], [p for p in asked if not p.score], key=_position))


def _of_kind(outputs: Sequence[Output], is_score: bool) -> list[Output]:
    return [output for output in outputs if output.is_score == is_score]


def _partnered(scores: Sequence[Output], predictions: Sequence[Output], ignored: Collection[str]) -> list[Pair]:
    left, partners = list(predictions), dict[Output, Output]()

    def key(output: Output) -> tuple[str, ...]:
        """Equal for the columns of one model."""
        return names.words(output.given_name) if output.given_name else tuple(w for w in output.own if w not in ignored)

    def match(test: Callable[[Output, Output], bool]) -> None:
        for score in scores:
            found = [p for p in left if score not in partners and test(p, score)]
            if len(found) == 1:
                partners[score] = found[0]
                left.remove(found[0])

    def is_near(prediction: Output, score: Output) -> bool:
        given = {prediction.given_name, score.given_name} - {None}
        return prediction.first.origin == score.first.origin and len(given) < 2

    def is_last(prediction: Output, score: Output) -> bool:
        """The only scores and predictions of their file, under names that do not conflict."""
        if sum(each.first.origin == score.first.origin for each in (*scores, *predictions)) != 2:
            return False
        first, second = (set(output.own).difference(ignored) for output in (prediction, score))
        if first == second or follows(prediction.first, score):
            return True
        is_confidence = may_be_confidence(score.first, len(prediction.first.counts))
        is_related = is_confidence or association(score, prediction.first) > 0 or len(score.matrix) < 100
        return (first < second or second < first) and (is_related or bool(prediction.classes))

    match(lambda p, s: p.given_name is not None and p.given_name == s.given_name)
    match(lambda p, s: is_near(p, s) and key(p) == key(s))
    unnamed = [[o for o in found if o.asked and o not in partners] for found in (left, scores)]
    if len(unnamed[0]) == len(unnamed[1]):
        in_order = set(zip(*unnamed, strict=True))
        match(lambda p, s: (p, s) in in_order and not (p.given_name and s.given_name))
    match(lambda p, s: is_near(p, s) and is_last(p, s))
    match(lambda p, s: is_near(p, s) and not key(p) and follows(p.first, s))
    return [*(Pair(partners.get(score), score) for score in scores), *(Pair(p, None) for p in left)]


def _position(pair: Pair) -> int:
    return min(column.order for output in pair.outputs for column in output.columns)


def too_many_models(count: int, first: Column) -> ReportgenError:
    return ReportgenError(
        f"{count:,} columns look like one model each, starting with {cited(first.name)}, and the limit is "
        f"{MAX_MODELS}. Choose with --score, or bind them to classes with --class-score."
    )


def named_models(pairs: Sequence[Pair], labels: Callable[[Output], Labels], *, softmax: bool) -> tuple[Model, ...]:
    """`softmax` says whether a row has one class, so that its logits share one."""
    per_file = Counter(pair.outputs[0].first.origin for pair in pairs)
    models: dict[str, Model] = {}
    for pair in pairs:
        name = _name(pair, alone_in_file=per_file[pair.outputs[0].first.origin] == 1)
        if name in models and (origin := pair.outputs[0].first.origin):
            name = f"{origin}:{name}"
        if name in models:
            raise ReportgenError(f"Two models are called {cited(name)}. Name them apart, as in --score NAME=COL.")
        score = pair.score
        models[name] = Model(
            name,
            labels(pair.prediction) if pair.prediction else None,
            score.fields if score else (),
            score.classes if score else (),
            _options(pair, name, is_alone=len(pairs) == 1),
            scores_asked=bool(score and score.asked),
            hints=score.hints if score else frozenset(),
            softmax=softmax and score is not None and _are_logits(score),
        )
    return tuple(models.values())


def _options(pair: Pair, name: str, *, is_alone: bool) -> dict[str, tuple[str, ...]]:
    """The options that give this model, and no other, in any table with these columns."""
    found, score = {}, pair.score
    if score and (score.is_bound_by_hand or (is_alone and score.pattern == "*")):
        found["class_score"] = score.bindings
    for output in pair.outputs:
        selector = output.first.name if output is score and found else output.selector
        if output.first.origin and not output.given_name:
            # A joined file's name, which its model takes, may change from one night to the next.
            selector = output.pattern or output.first.header
        elif not is_alone or (output is pair.outputs[0] and (name != selector or "class_score" in found)):
            selector = f"{name}={selector}"
        found["score" if output.is_score else "prediction"] = (selector,)
    return found


def _are_logits(score: Output) -> bool:
    are_probabilities = score.is_within_unit and sums_to_one(score.matrix)
    return "logit" in score.hints and len(score.fields) > 1 and not are_probabilities


def _name(pair: Pair, alone_in_file: bool) -> str:
    given = [output.given_name for output in pair.outputs]
    file = pair.outputs[0].first.origin if alone_in_file else None
    titles = [output.title for output in pair.outputs if len(output.title) > 1 or len(output.fields) == 1]
    return next(filter(None, [*given, file, *titles]), "model")
