"""What a run takes over from the reading of an earlier one, so that a table means tonight what it meant before."""

import fnmatch
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.options import Options
from reportgen.options.parse import given_options
from reportgen.result.document import Document, Result
from reportgen.table.names import UnknownColumn, cited_list, matching

_TRUTH = "label", "multilabel", "relabel", "ordinal"
_OUTPUTS = "prediction", "score", "class_score", "scale", "lower_is_positive", "free_text", "answer_pattern"
_BLOCKS = "split", "model_column", "repeat_column", "fold_column"
_ROWS = "weight", "count", "id", "cluster"
_EXPECTED_COST = "threshold", "cost_fp", "cost_fn"
_NOTED = "label", "prediction", "score", "weight", "count", "cluster", "split", "reference", "candidate", "threshold"


def inherited(
    options: Options, earlier: Document | None, columns: Sequence[str], *, is_same_export: bool
) -> dict[str, Any]:
    """The earlier run's options for what this run's own leave open.

    Another sample, or rows without labels, need not have the earlier weights, ids and blocks. The same export must.
    """
    if earlier is None:
        return {}
    reading, given = earlier.reading or _of_a_release(earlier), given_options(options)
    is_fitted = options.review.estimator is not None or bool(given_options(options, "fitting"))
    wanted = [*_ROWS, *_BLOCKS * (not is_fitted)]
    wanted += _TRUTH * ("label" not in given)
    wanted += _OUTPUTS * (not is_fitted and given.keys().isdisjoint(_OUTPUTS[:3]))
    wanted += _EXPECTED_COST * (options.columns.no_labels and "threshold" not in given)
    found = {name: reading[name] for name in wanted if name in reading and name not in given}
    if not is_same_export:
        found = _without_retired_models(found, earlier.candidate, columns)
    if options.study.no_cluster:
        found.pop("cluster", None)
    lacking = [name for name in (*_ROWS, *_BLOCKS) if name in found and not _are_there(found[name], columns)]
    return {name: value for name, value in found.items() if name not in lacking or (is_same_export and name != "id")}


def _without_retired_models(found: dict[str, Any], candidate: str, columns: Sequence[str]) -> dict[str, Any]:
    """Once the candidate is promoted, the others need score no more rows."""
    outputs = {role: found[role] for role in ("prediction", "score") if role in found}
    named = [each.split("=", 1) for own in outputs.values() for each in own if "=" in each]
    retired = {
        name
        for name, typed in named
        if name != candidate and not (matching(typed, columns) or fnmatch.filter(columns, typed))
    }
    kept = {role: tuple(e for e in own if e.split("=", 1)[0] not in retired) for role, own in outputs.items()}
    return {name: value for name, value in (found | kept).items() if value != ()}


def _are_there(typed: Any, columns: Sequence[str]) -> bool:
    named = _columns_in(typed)
    return all(matching(each, columns) or all(matching(part, columns) for part in each.split("+")) for each in named)


def _columns_in(typed: Any) -> list[str]:
    return [typed] if isinstance(typed, str) else [each.rpartition("=")[2] for each in typed]


def _of_a_release(earlier: Document) -> dict[str, Any]:
    """The releases stored only which columns had which role. That is enough for one model with one score."""
    roles = {role: columns[0] for role, columns in earlier.input.columns.items() if len(columns) == 1}
    is_simple = len(earlier.models) == 1 and len(earlier.input.columns.get("score", ())) < 2
    is_plain = earlier.task != "multilabel" and not earlier.input.answers
    wanted = ["label", "weight", "count", *["score", "prediction"] * is_simple] * is_plain
    return {role: roles[role] for role in wanted if role in roles}


def inherited_roles(options: Options, earlier: Document | None, models: Collection[str]) -> dict[str, Any]:
    """The reference and the candidate, while the models are the same."""
    own = options.decision
    if not earlier or own.reference or own.candidate or {model.name for model in earlier.models} != set(models):
        return {}
    return {role: earlier.reading[role] for role in ("reference", "candidate") if role in earlier.reading}


def for_later_runs(result: Document, options: Options) -> dict[str, Any]:
    """What the analysis adds to the reading: the models' roles, and a rule that reads columns of its own."""
    is_line_up = isinstance(result, Result) and result.is_line_up
    found = (
        {"reference": result.reference, "candidate": result.candidate} if result.reference and not is_line_up else {}
    )
    if options.decision.threshold == ("expected_cost",):
        found |= {name: value for name, value in given_options(options).items() if name in _EXPECTED_COST}
    return found


def recommended_roles(result: Document) -> dict[str, Any]:
    """Where a first look prefers a cheaper model to the leader, that is the one for a job to gate."""
    ranking = result.ranking if isinstance(result, Result) else None
    if not (ranking and ranking.by_order and ranking.cheaper and result.verdict.reason == "cheaper"):
        return {}
    return {"reference": ranking.cheaper.than, "candidate": ranking.cheaper.model}


def inherited_note(taken: dict[str, Any]) -> list[str]:
    named = [
        f"{'truth' if role == 'label' else role} {cited_list(_columns_in(value), 3)}"
        for role, value in taken.items()
        if role in _NOTED
    ]
    return [f"Read as in the earlier run: {'; '.join(named)} (--label, --score)."] * bool(named)


@contextmanager
def naming_the_earlier_run(taken: dict[str, Any]) -> Iterator[None]:
    """An option that the user did not type must not be blamed on them."""
    try:
        yield
    except UnknownColumn as error:
        values = [each for own in taken.values() for each in (own if isinstance(own, tuple) else [own])]
        if not any(isinstance(each, str) and each.endswith(error.typed) for each in values):
            raise
        raise ReportgenError(
            f"The earlier run used a column that is gone. {error} If the export has changed on purpose, name the new "
            "column with that option, or start a new history."
        ) from error
