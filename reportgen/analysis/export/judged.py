"""Every judged row, with its outcome, its margin and what changed against the reference."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from reportgen.analysis.analyse import Analysis
from reportgen.infer.answers import NO_ANSWER
from reportgen.result.document import Result
from reportgen.result.input import Input
from reportgen.result.rules import RuleKind
from reportgen.rows.own_rows import COLUMNS
from reportgen.rows.predictions import Batch, InOrder, ModelInfo, flipped
from reportgen.stats.answers import Answers
from reportgen.table.cells import as_text, plain, to_arrow


def judged_rows(analysis: Analysis, in_order: InOrder) -> Iterator[pa.Table]:
    source = analysis.result.input
    asked = asked_columns(source)
    for batch, places, cells in in_order(list(asked), analysis.candidate):
        # A column's type may differ from part to part.
        shown = {title: plain(cells[name]) for name, title in asked.items()}
        shown = {title: as_text(each).cast(pa.string()) for title, each in shown.items()} if source.files[1:] else shown
        yield pa.table(
            {
                "row": places,
                **shown,
                **_outcomes(analysis, batch),
                **sampling_columns(source, batch.weight, batch.count, batch.cluster),
            }
        )


def asked_columns(source: Input) -> dict[str, str]:
    """Returns the id and the columns of --show, each with a title that none of ours has."""
    names = dict.fromkeys([*source.columns.get("id", ())[:1], *source.shown])
    return {name: f"{name} (input)" if name.casefold() in COLUMNS else name for name in names}


def sampling_columns(
    source: Input, weight: np.ndarray | None, count: np.ndarray | None, cluster: np.ndarray | None
) -> dict[str, pa.Array]:
    """Returns what the intervals need when the file is read back. Clusters are only numbered."""
    is_by_id = source.columns.get("cluster") == source.columns.get("id")
    found = {
        "sample_weight": weight,
        "count": None if count is None else count.astype(np.int64),
        "cluster": None if is_by_id else cluster,
    }
    return {name: pa.array(values) for name, values in found.items() if values is not None}


def words(choices: Sequence[str | None], index: np.ndarray) -> pa.Array:
    return pa.array(choices, pa.string()).take(to_arrow(index.astype(np.int32)))


def predictions(answers: Answers, names: Sequence[str]) -> pa.Array:
    if answers.unanswered is None:
        return _classes(answers.predicted, names)
    return words([*names, NO_ANSWER], np.where(answers.unanswered, len(names), answers.predicted))


def users_scores(answers: Answers, model: ModelInfo) -> np.ndarray:
    """Of the positive class, or with more classes of the predicted one."""
    if answers.task != "binary":
        return answers.confidence
    return flipped(answers.scores, model.scale) if model.is_flipped else answers.scores


def _outcomes(analysis: Analysis, batch: Batch) -> dict[str, pa.Array]:
    plan, names = analysis.plan, analysis.plan.class_names
    model = plan.models[analysis.candidate]
    answers = model.rule.answers(plan.description, batch)
    found = {
        "label": _classes(answers.truth, names),
        "prediction": predictions(answers, names),
        "correct": to_arrow(answers.correct),
    }
    if model.info.scale and answers.task != "multilabel":
        found["score"] = pa.array(users_scores(answers, model.info))
    if model.info.scale == "probability":
        found["margin"] = pa.array(answers.label_margin)
    if analysis.reference is not None:
        before = plan.models[analysis.reference].rule.answers(plan.description, batch)
        found["reference_prediction"] = predictions(before, names)
        found["change"] = words([None, "broken", "fixed", None], 2 * answers.correct + before.correct)
    rule = analysis.result.rule if isinstance(analysis.result, Result) else None
    if analysis.deployed and rule and rule.kind != "threshold" and (rule.changes or answers.deferred is not None):
        found["action"] = _actions(analysis.deployed.answers(plan.description, batch), names, rule.kind)
    return found


def _actions(answers: Answers, names: Sequence[str], kind: RuleKind) -> pa.Array:
    """What the rule to deploy does with each row."""
    if kind == "per-label":
        return _classes(answers.predicted, names)
    if kind == "abstention":
        return words(["review", "answer"], answers.is_answered)
    return words(["pass", "flag", "review"], np.where(answers.is_answered, answers.predicted, 2))


def _classes(index: np.ndarray, names: Sequence[str]) -> pa.Array:
    """Sets of labels are written as JSON lists, so that an empty one is not a missing one."""
    if index.ndim == 1:
        return words(names, index)
    sets, codes = np.unique(np.packbits(index, axis=1), axis=0, return_inverse=True)
    members = (np.flatnonzero(np.unpackbits(each)).tolist() for each in sets)
    return words([json.dumps([names[at] for at in own], ensure_ascii=False) for own in members], codes.ravel())
