"""Which columns may mark blocks of rows: a model, a repeat or a fold each. The rows decide (rows/design.py)."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.infer.columns import Column, named
from reportgen.infer.record import Blocks, Model
from reportgen.infer.request import Request
from reportgen.table import names
from reportgen.table.names import cited
from reportgen.table.table import Table


def _called(stems: str, *suffixes: str) -> frozenset[str]:
    return frozenset(stem + suffix for stem in stems.split() for suffix in ("", "id", *suffixes))


_MODELS = _called(
    "model classifier clf algorithm algo estimator learner method system architecture arch checkpoint wflow llm sheet",
    "name",
    "version",
    "type",
)
_REPEATS = _called(
    "seed randomseed randomstate repeat rep repetition replicate run trial iteration iter", "no", "nr", "number", "idx"
)
# A language model's tries at one prompt. Elsewhere a 'sample' is a specimen, or a part of the data.
_TRIES = _called("sample attempt generation completion draw rollout", "no", "nr", "number", "idx", "index") - {
    "sampleid"
}
_MOST_TRIES = 100
_FOLDS = _called("fold kfold cvfold testfold outerfold cvsplit resample", "no", "nr", "num", "number", "idx", "index")
# Under these, the same patient or item is seen anew.
_OCCASIONS = _called(
    "visit day week month quarter year time timepoint date period wave round session step slice frame view side eye "
    "rater reader annotator",
    "no",
    "number",
)
# Under these, rows are numbered anew.
_SOURCES = _called("dataset benchmark corpus subset split source file shard chunk batch", "name", "no", "idx")
_MOST_OTHERS = 200


def named_blocks(columns: Sequence[Column], request: Request, where: str) -> dict[Column, str]:
    """With their roles. Several columns may name a model together, as 'model+prompt'."""
    study, found = request.study, dict[Column, str]()
    known = [column.name for column in columns]
    taken = request.named_among(known)
    model = study.model_column or ""
    parts = [study.model_column] if model.strip() in known or not all(model.split("+")) else model.split("+")
    for role, typed in (
        *(("model", part) for part in parts),
        ("repeat", study.repeat_column),
        ("fold", study.fold_column),
    ):
        if typed is None:
            continue
        column = named(typed, columns, f"--{role}-column", where)
        is_only_sliced = role != "model" and any(names.matching(t, [column.name]) for t in request.breakdown.slice)
        is_cluster = role == "fold" and bool(names.matching(study.cluster or "", [column.name]))
        if column in found or (column.name in taken and not (is_only_sliced or is_cluster)):
            raise ReportgenError(f"--{role}-column: another option gives {cited(column.name)} a role too. Choose one.")
        found[column] = role
    return found


def proposed_blocks(
    asked: dict[Column, str], spare: Sequence[Column], row_id: Column | None, request: Request
) -> Blocks:
    taken = request.named_among([column.name for column in spare])
    flat = [column for column in spare[:2000] if not column.sample.type.num_fields]
    plain = [column for column in flat if not names.is_row_number(column.header)]
    roles = {column: _role(column) for column in plain}
    # A slice that is asked for is no model, but its rows may still recur.
    free = [column for column in plain if column.name not in taken]
    models = [column for column in free if roles[column] == "model"]
    if row_id and row_id.declared and row_id.declared.producer == "caret":
        models += [column for column in free if not roles[column]]  # its tuning settings
    asked_models = [column for column, role in asked.items() if role == "model"]
    repeat, fold = (
        next((column for column, own in (asked | roles).items() if own == role), None) for role in ("repeat", "fold")
    )
    item = row_id or next((column for column in plain if not roles[column] and names.is_some_id(column.header)), None)
    stacking = asked_models or models[:8]
    others = [
        c for c in free if roles[c] in (None, "model") and c not in (item, *stacking) and c.folded not in _OCCASIONS
    ]
    keys = [] if request.columns.id else [c for c in flat[:_MOST_OTHERS] if not roles.get(c) and c is not item]
    may_restart = row_id and names.is_id(row_id.header) and row_id.is_numeric and not request.columns.id
    sources = [column for column in (fold, *(c for c in plain if c.folded in _SOURCES)) if column and may_restart]
    return Blocks(
        models=tuple(column.name for column in stacking),
        repeat=repeat.name if repeat else None,
        fold=fold.name if fold else None,
        item=item.name if item else None,
        keys=tuple(column.name for column in keys),
        asked=frozenset(asked.values()),
        sources=tuple(column.name for column in sources),
        others=tuple(column.name for column in others[:_MOST_OTHERS]),
        are_settings=bool(models) and not asked_models and not roles[models[-1]],
    )


def named_after_filter(models: tuple[Model, ...], stacking: Sequence[Column], table: Table) -> tuple[Model, ...]:
    """The one model that `--where 'model = forest'` leaves is called so, unless an option names it."""
    picked = [c for c in stacking if any(each.startswith(f"{c.name} = ") for each in table.where) and c.counts]
    if len(models) != 1 or not picked or picked[0].is_numeric or models[0].name not in table.columns:
        return models
    return (replace(models[0], name=next(iter(picked[0].counts))),)


def _role(column: Column) -> str | None:
    if column.role in ("fold", "repeat") and column.counts:
        # tidymodels has the repeat in 'id' and the fold in 'id2', or else the fold in 'id'.
        first = next(iter(column.counts))
        return "repeat" if first.startswith("Repeat") else "fold" if first.startswith("Fold") else column.role
    called = column.folded
    if column.role or called in _MODELS:
        return column.role or "model"
    if called in _REPEATS | _FOLDS and not column.is_fractional:
        return "fold" if called in _FOLDS else "model" if _holds_model_names(column) else "repeat"
    if called in _TRIES and _counts_up(column):
        return "repeat"
    return "model" if _holds_model_names(column) else None


def _counts_up(column: Column) -> bool:
    """0, 1, 2… or 1, 2, 3…, each on several rows."""
    if not column.is_numeric or column.is_fractional or not 1 < len(column.counts) <= _MOST_TRIES:
        return False
    low, high = column.finite.min(), column.finite.max()
    return low in (0, 1) and high - low + 1 == len(column.counts) and min(column.counts.values()) > 1


def _holds_model_names(column: Column) -> bool:
    if not names.has(str(column.sample[0].as_py())[:100], names.MODEL) or len(column.counts) > 50:
        return False
    # 'old' and 'new' are as often customers.
    telling = names.MODEL - {"old", "new"}
    return sum(names.has(value[:100], telling) for value in column.counts) > len(column.counts) / 2
