"""What a run takes over from the reading of an earlier one, so that a table means tonight what it meant before."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.options import Options
from reportgen.options.parse import given_options
from reportgen.result.document import Document
from reportgen.table.names import UnknownColumn, cited_list, matching

_TRUTH = "label", "multilabel", "relabel", "ordinal"
_OUTPUTS = "prediction", "score", "class_score", "scale", "lower_is_positive", "free_text", "answer_pattern"
_BLOCKS = "split", "model_column", "repeat_column", "fold_column"
_ROWS = "weight", "count", "id", "cluster"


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
    found = {name: reading[name] for name in wanted if name in reading and name not in given}
    if options.study.no_cluster:
        found.pop("cluster", None)
    lacking = [name for name in (*_ROWS, *_BLOCKS) if name in found and not _are_there(found[name], columns)]
    return {name: value for name, value in found.items() if name not in lacking or (is_same_export and name != "id")}


def _are_there(typed: Any, columns: Sequence[str]) -> bool:
    named = [typed] if isinstance(typed, str) else [each.rpartition("=")[2] for each in typed]
    return all(matching(each, columns) or all(matching(part, columns) for part in each.split("+")) for each in named)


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


def inherited_note(taken: dict[str, Any]) -> list[str]:
    named = [
        f"{'truth' if role == 'label' else role} {cited_list([value] if isinstance(value, str) else value, 3)}"
        for role, value in taken.items()
        if role in ("label", "prediction", "score", "weight", "count", "cluster", "split", "reference", "candidate")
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
